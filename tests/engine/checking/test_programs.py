import tomllib
from pathlib import Path

import pytest

from engine.checking.examination import examine
from engine.checking.report import Request

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8"))


def cases(kind):
    return [
        pytest.param(program, change, id=f"{name}-{number}")
        for name, program in PROGRAMS.items()
        for number, change in enumerate(program.get(kind, []))
    ]


def changed(program, texts):
    code = program["code"]
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    return code


def examined(folder, program, code):
    (path := folder / "mine.py").write_text(code, "utf-8")
    return examine(Request(path, program.get("function")), moves=400)


@pytest.mark.parametrize(
    ("program", "change"),
    [*(pytest.param(each, [], id=name) for name, each in PROGRAMS.items()), *cases("variants")],
)
def test_right_code_is_right_and_its_algorithm_is_told(program, change, tmp_path):
    report = examined(tmp_path, program, changed(program, change))
    assert (report.verdict, report.algo) == ("right", program["algo"]), report.explanation


@pytest.mark.parametrize(("program", "change"), cases("others"))
def test_another_method_is_not_accused(program, change, tmp_path):
    report = examined(tmp_path, program, changed(program, change))
    assert (report.verdict, report.traceback) == ("unsure", None), report.explanation


@pytest.mark.parametrize(("program", "fault"), cases("faults"))
def test_a_fault_is_caught_at_its_line_and_named(program, fault, tmp_path):
    cause, right, wrong, *mark = fault
    code = changed(program, [right, wrong])
    line = code[: code.index(*mark or ["# here"])].count("\n") + 1
    report = examined(tmp_path, program, code)
    assert (report.verdict, report.cause, report.line) == ("wrong", cause, line), report.explanation
    assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)
