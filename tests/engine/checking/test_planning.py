import tomllib
from pathlib import Path

import pytest

from engine.checking.planning.model import ActionValue, is_same
from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

FILES = sorted(Path(__file__).parent.glob("planners*.toml"))
PROGRAMS = tomllib.loads("\n".join(each.read_text("utf-8") for each in FILES))
CASES = [
    pytest.param(program["code"], case, id=f"{name}-{fact}")
    for name, program in PROGRAMS.items()
    for fact, case in program.items()
    if fact != "code"
]


@pytest.mark.parametrize(("code", "case"), CASES)
def test_a_planner_gets_its_true_verdict(code, case, tmp_path):
    texts = case.get("change", [])
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    (path := tmp_path / "mine.py").write_text(code, "utf-8")
    report = examined_in_fork(Request(path))
    verdict = next(each for each in ("right", "wrong", "unsure") if each in case)
    assert (report.verdict, report.traceback) == (verdict, None), report.explanation
    if verdict == "unsure":
        assert case["unsure"] in report.explanation
    else:
        assert (report.cause or report.algo) == case[verdict], report.explanation
    if verdict == "wrong":
        assert case["at"] in code.split("\n")[report.line - 1]
    assert case.get("says", "") in " ".join([report.explanation, *report.notes])
    if report.update:
        assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)


def test_a_sweep_that_backs_up_only_some_of_a_states_actions_has_another_model():
    actions = [ActionValue(1, {(0,): 0.9}), ActionValue(2, {(0,): 0.9})]
    assert is_same({(0,): actions}, {(0,): actions})
    assert not is_same({(0,): actions[:1]}, {(0,): actions})


def test_a_stated_algorithm_outranks_the_name_of_the_function(tmp_path):
    code = PROGRAMS["table_values"]["code"].replace("= max(q)", "= np.mean(q)")
    code = code.replace("policy[s] = np.argmax(q)", "")
    (path := tmp_path / "mine.py").write_text(code, "utf-8")
    assert examined_in_fork(Request(path, algo="policy-evaluation")).verdict == "right"
