import re
import tomllib
from pathlib import Path

import pytest

from engine.checking import judgement
from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

PROGRAMS = tomllib.loads(Path(__file__).with_name("students.toml").read_text("utf-8"))


def examined(name, folder):
    (path := folder / name).write_text(PROGRAMS[name]["code"], "utf-8")
    budget = (0.4, 8000) if PROGRAMS[name].get("is_long") else (0.005, 3000)
    return examined_in_fork(Request(path), *budget)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_learner_as_people_write_it_gets_its_verdict(name, tmp_path):
    report, cause = examined(name, tmp_path), PROGRAMS[name].get("cause")
    expected = "wrong" if cause else "right", cause, PROGRAMS[name].get("line")
    assert (report.verdict, report.cause, report.line) == expected, report.explanation
    assert re.search(PROGRAMS[name].get("notes", ""), " ".join(report.notes)), report.notes
    if report.update:
        assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)


def test_the_right_sum_has_the_codes_own_step_size(tmp_path):
    report = examined("minus_for_times.py", tmp_path)
    assert report.algo == "sarsa"
    update = report.update
    assert (update.right, update.right_sum) == (-0.25, "0 + 0.25 × (−1 + 0.95 × 0 − 0)")


def test_a_fault_in_a_judge_costs_only_the_verdict(tmp_path, monkeypatch):
    monkeypatch.setattr(judgement, "verdicts_on_learners", lambda *_: [][0])
    report = examined("inline_world.py", tmp_path)
    assert report.verdict == "unsure" and "IndexError" in report.explanation
