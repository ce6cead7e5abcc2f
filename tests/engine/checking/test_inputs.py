"""The whole programs in `inputs`, each checked as it is."""

import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from engine.checking.process import check
from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

INPUTS = Path(__file__).with_name("inputs")
FAULTS = {
    "forms/colab.ipynb": ("terminal-bootstrap", 8),
    "forms/timed.ipynb": ("terminal-bootstrap", 9),
    "forms/form1_step_function_wrong.py": ("argmax-for-max", 13),
    "forms/form1_step_with_state_wrong.py": ("wrong-row", 16),
    "forms/form2_arrays_wrong.py": ("alias-for-copy", 6),
    "forms/form2_grid_planner_wrong.py": ("min-for-max", 12),
    "forms/form2_mdp_object_wrong.py": ("max-over-outcomes", 12),
    "forms/form3_agent_only_wrong.py": ("wrong-row", 10),
    "forms/form3_glue_agent_wrong.py": ("sum-for-max", 10),
    "forms/form4_other_env_names_wrong.py": ("min-for-max", 10),
    "forms/form5_arguments_wrong.py": ("max-over-outcomes", 11),
    "forms/form6 notebook wrong.ipynb": ("argmax-for-max", 13),
    "verdicts/delta_not_reset.py": ("never-stops", 19),
    "verdicts/message_wrong_cause.py": ("wrong-row", 10),
    "verdicts/miss_returns_zeros.py": ("other-result", 14),
    "verdicts/miss_returns_zeros.py:policy_iteration": ("other-result", 14),
    "verdicts/miss_second_planner.py": ("mean-for-max", 22),
    "verdicts/pi_flag.py": ("stops-too-soon", 29),
    "verdicts/pi_own_state.py": ("wrong-row", 20),
}
WITH_PROCESSES = ("running/sub.py", "running/orphan.py")
FILES = [each.relative_to(INPUTS).as_posix() for each in sorted(INPUTS.glob("[fr]*/*.*"))]
RIGHT = [name for name in FILES if name not in (*FAULTS, *WITH_PROCESSES)]


def examined(name):
    file, _, function = name.partition(":")
    arguments = ("--world", "FrozenLake-v1") if "arguments" in name else ()
    request = Request(INPUTS / file, function or None, arguments=arguments)
    # A planner's result is judged only if it has the time to finish.
    return examined_in_fork(request, *(0.3, 4000) if name.startswith("verdicts") else (0.002, 2000))


@pytest.mark.parametrize("name", [*RIGHT, "running/future_annotations.py:q_learning"])
def test_a_right_program_is_right(name):
    report = examined(name)
    assert (report.verdict, report.traceback) == ("right", None), report.explanation


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_named_at_its_line(name):
    report = examined(name)
    assert (report.cause, report.line) == FAULTS[name], report.explanation
    if report.update:
        assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)


def test_the_users_database_keeps_its_table(tmp_path):
    shutil.copy(INPUTS / "running/sqlite_log.py", tmp_path)
    with closing(sqlite3.connect(tmp_path / "runs.db")) as database:
        database.executescript("create table returns(x); insert into returns values (1)")
        assert examined_in_fork(Request(tmp_path / "sqlite_log.py"), 0.005, 4000).verdict == "right"
        assert database.execute("select x from returns").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("name", "seconds", "verdict"),
    [("running/sub.py", 20, "right"), ("running/orphan.py", 0.2, "unsure")],
)
def test_no_process_outlives_the_check(name, seconds, verdict, tmp_path, monkeypatch):
    monkeypatch.setenv("STARTED_BY", mark := str(tmp_path))
    assert check(INPUTS / name, time_limit=seconds).verdict == verdict
    monkeypatch.delenv("STARTED_BY")

    def left():
        environments = (each.info["environ"] or {} for each in psutil.process_iter(["environ"]))
        return [each for each in environments if each.get("STARTED_BY") == mark]

    deadline = time.monotonic() + 10  # A killed process takes a moment to go.
    while left() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not left()
