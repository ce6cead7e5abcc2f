import re
from pathlib import Path

import pytest

from engine.checking import judgement
from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork
from tui.render.check import situation

INPUTS = Path(__file__).parents[1] / "inputs"
FAULTS = {
    "verdicts/alarm_own_time_limit.py": (None, None),
    "verdicts/dotenv2.py": (None, None),
    "verdicts/infokey.py": (None, None),
    "verdicts/miss_most_updates_skipped.py": ("unknown", 15),
    "verdicts/miss_second_learner.py": ("argmax-for-max", 19),
    "verdicts/minus_for_times.py": ("unknown", 20),
    "verdicts/state_not_advanced.py": ("wrong-state-updated", 9),
    "verdicts/mc_inside_loop.py": ("unknown", 18),
    "verdicts/table_named_returns.py": ("argmax-for-max", 9),
    "verdicts/message_other_rewards.py": ("unknown", 10),
    "verdicts/message_max_from_zero.py": ("max-from-zero", 13),
    "verdicts/message_called_monte_carlo.py": (None, None),
    "verdicts/message_stopped_before_learning.py": (None, None),
    "behaviour/pick_from_zero.py": ("max-from-zero", 10),
    "behaviour/steps_after_end.py": ("unknown", 9),
    "behaviour/eps_inverted.py": (None, None),
    "behaviour/eps_per_move.py": (None, None),
    "behaviour/big_alpha.py": (None, None),
}
NOTES = {
    "behaviour/eps_inverted.py": "explored in (89|90|91)% .*turn the comparison round",
    "behaviour/eps_per_move.py": "0.01 within 178 moves.* (1[7-9]|20) of 20 runs never.*ties",
    "behaviour/big_alpha.py": "V. is 0.0689,.*A constant α of 0.81 cannot settle",
}
LONG = "eps_per_move", "big_alpha", "message_called_monte_carlo"


def examined(name):
    budget = (0.4, 8000) if Path(name).stem in LONG else (0.005, 3000)
    return examined_in_fork(Request(INPUTS / name), *budget)


@pytest.mark.parametrize("name", FAULTS)
def test_a_learner_as_people_write_it_gets_its_verdict(name):
    report, (cause, line) = examined(name), FAULTS[name]
    expected = "wrong" if cause else "right", cause, line
    assert (report.verdict, report.cause, report.line) == expected, report.explanation
    assert re.search(NOTES.get(name, ""), " ".join(report.notes)), report.notes
    if report.update:
        assert report.update.yours != pytest.approx(report.update.right, rel=1e-7)


def test_the_right_sum_has_the_codes_own_step_size():
    report = examined("verdicts/minus_for_times.py")
    assert report.algo == "sarsa"
    update = report.update
    assert (update.right, update.right_sum) == (-0.25, "0 + 0.25 × (−1 + 0.95 × 0 − 0)")


def test_a_fault_in_a_judge_costs_only_the_verdict(monkeypatch):
    monkeypatch.setattr(judgement, "verdicts_on_learners", lambda *_: [][0])
    report = examined("forms/inline_world.py")
    assert report.verdict == "unsure" and "IndexError" in report.explanation


def test_an_update_of_features_without_a_move_names_no_state(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        "import numpy as np\n"
        "w, x, s, gamma = np.ones(5), np.eye(5) / 2 + 0.1, 0, 0.9\n"
        "for move in range(60):\n"
        "    t = (s + np.random.randint(1, 3)) % 5\n"
        "    w += 0.1 * (-1 + w @ x[t] - w @ x[s]) * x[s]\n"
        "    s = t\n"
    )
    report = examined_in_fork(Request(path))
    assert (report.cause, report.update.state) == ("no-discount", None)
    assert "features" in situation(report.update)
