import tomllib
from pathlib import Path

import pytest

from engine.checking.examine import examine
from engine.checking.report import Request

PROGRAMS = tomllib.loads(Path(__file__).with_name("programs.toml").read_text("utf-8"))
FAULTS = [(name, *fault) for name, each in PROGRAMS.items() for fault in each.get("faults", [])]


def examined(folder, code, function=None, algo=None, problem=None):
    (path := folder / "mine.py").write_text(code, "utf-8")
    return examine(Request(path, function, algo, problem), moves=400)


@pytest.mark.parametrize("name", PROGRAMS)
def test_right_code_is_right_and_its_algorithm_is_told(name, tmp_path):
    program = PROGRAMS[name]
    report = examined(tmp_path, program["code"], program.get("function"))
    assert (report.verdict, report.algo) == ("right", program["algo"]), report.summary


@pytest.mark.parametrize(
    ("name", "cause", "right", "wrong"), FAULTS, ids=[f"{f[0]}-{f[1]}" for f in FAULTS]
)
def test_a_fault_is_caught_at_its_line_and_named(name, cause, right, wrong, tmp_path):
    program = PROGRAMS[name]
    code = program["code"].replace(right, wrong)
    line = code[: code.index("# here")].count("\n") + 1
    report = examined(tmp_path, code, program.get("function"))
    assert (report.verdict, report.cause, report.line) == ("wrong", cause, line), report.summary
    assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)
