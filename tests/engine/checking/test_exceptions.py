"""An exception is a fault only if the program alone can have caused it."""

import pytest

from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork
from tests.engine.checking.test_running import notebook

WALK = """\
import numpy as np
class World:
    start = 0
def move(s, a):
    return (s + a) % 5, -1.0
Q, s = np.zeros((5, 2)), World().start
for k in range(90):
    a = np.random.randint(2)
    t, r = move(s, a)
    Q[s, a] += 0.5 * (r + 0.9 * Q[t].max() - Q[s, a])
    s = t
"""
MISSPELT = "move(s, a)\n    Q", "mvoe(s, a)\n    Q"


def examined(folder, *texts, name="mine.py"):
    code = WALK
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    (path := folder / name).write_text(notebook(code) if name.endswith("nb") else code)
    return examined_in_fork(Request(path), 0.005, 3000)


@pytest.mark.parametrize(
    ("texts", "line", "error"),
    [
        (MISSPELT, 9, "NameError"),
        (("().start", "().first"), 6, "AttributeError"),
        (("= move(s, a)", "= move(s)"), 9, "TypeError"),
        (("return (s + a) % 5", "t += a\n    return t % 5"), 5, "UnboundLocalError"),
        (("np.zeros((5, 2))", "{}"), 10, "KeyError"),
        (("for k", "print(move(s))\nfor k", "range(90)", "range(0)"), 7, "TypeError"),
    ],
)
def test_a_slip_that_stops_the_learning_is_a_fault_at_its_line(texts, line, error, tmp_path):
    report = examined(tmp_path, *texts)
    assert (report.verdict, report.cause, report.line) == ("wrong", "raises", line)
    assert error in report.explanation


@pytest.mark.parametrize(
    "texts",
    [
        pytest.param(("range(90)", "xrange(90)"), id="Python 2"),
        pytest.param(("np.random.randint(2)", "np.random.rand(2).iteritems()"), id="a library"),
        pytest.param((*MISSPELT, "as np", "as np; from absent import *"), id="a stand-in"),
        pytest.param((*MISSPELT, "as np", "as np\nif input(): mvoe = 0"), id="our answer"),
        pytest.param(("Q[s, a] +=", "Q[[s, a + 5]] +="), id="a list for an index"),
        pytest.param(("s = t", "s = t; Q[[s, k // 10]]"), id="a list for an index, later"),
        pytest.param(("np.zeros((5, 2))", "{}", "as np", "as np\nimport gym"), id="a newer gym"),
        pytest.param(("s = t", "s = t + {0: 0}[k // 50]"), id="a lookup in another table"),
    ],
)
def test_an_exception_that_may_have_another_cause_leaves_a_doubt(texts, tmp_path):
    report = examined(tmp_path, *texts)
    assert report.verdict == "unsure" and report.traceback


def test_a_name_that_a_notebook_lacks_may_be_that_of_a_deleted_cell(tmp_path):
    assert examined(tmp_path, *MISSPELT, name="mine.ipynb").verdict == "unsure"


def test_a_slip_after_the_learning_costs_nothing(tmp_path):
    report = examined(tmp_path, "    s = t\n", "    s = t\nscore = mvoe(s, 0)\n")
    assert report.verdict == "right" and "NameError" in report.traceback


def test_a_slip_after_updates_that_were_not_recognised_is_no_fault(tmp_path):
    other_rule = "(r + 0.9 * Q[t].max() - Q[s, a])", "2"
    report = examined(tmp_path, *other_rule, "    s = t\n", "    s = t\nscore = mvoe(s, 0)\n")
    assert report.verdict == "unsure" and "NameError" in report.traceback


def test_a_function_may_need_a_name_that_its_caller_sets(tmp_path):
    code = "def train():\n    Q = {0: 0.0}\n    Q[0] += 0.5 * (reward - Q[0])\n"
    (path := tmp_path / "mine.py").write_text(code)
    report = examined_in_fork(Request(path))
    assert report.verdict == "unsure" and "NameError" in report.traceback


def test_a_name_that_other_code_lacks_is_no_fault_of_a_line_with_its_number(tmp_path):
    report = examined(tmp_path, "import", "n = 5; import", "(s + a) % 5", "eval('size')")
    assert report.verdict == "unsure" and "NameError" in report.traceback
    assert "fault in mdp-tui" not in report.explanation


def test_an_entry_may_be_missing_because_a_loop_was_cut_short(tmp_path):
    more = """\
    V[k] = Q[s].max()
for k in range(9):
    last = V[10**8 - 1]
    V[k] += 0.5 * (last - V[k])
"""
    texts = (
        "for k in range(90)",
        "V = {}\nfor k in range(10**8)",
        "    s = t\n",
        f"    s = t\n{more}",
    )
    report = examined(tmp_path, *texts)
    assert report.verdict == "unsure" and "KeyError" in report.traceback


UPDATE = "Q[s, a] += 0.5 * (r - Q[s, a])"
PLAY = "for k in range(9):\n    t, r = mvoe(s, 0)\n"


@pytest.mark.parametrize(
    "more",
    [
        pytest.param(f"{PLAY}    scores[k] += r * 0.9**k", id="a score"),
        pytest.param(f"{PLAY}    Q[t] = 0", id="a row set to 0"),
        pytest.param(f"if k < 0:\n    {UPDATE}\n{PLAY}    move(t, 0)", id="an update turned off"),
        pytest.param(f"def learn():\n    {UPDATE}\n{PLAY}    s = t", id="an unused function"),
        pytest.param(
            f"def act(learns):\n    if learns:\n        {UPDATE}\n"
            "for k in range(9):\n    act(False)\n    t, r = mvoe(s, 0)",
            id="a function told not to learn",
        ),
    ],
)
def test_a_slip_in_a_later_loop_that_would_not_learn_costs_nothing(more, tmp_path):
    report = examined(tmp_path, "    s = t\n", f"    s = t\n{more}\n")
    assert report.verdict == "right" and "NameError" in report.traceback


def test_a_slip_on_the_way_to_a_second_update_is_a_fault(tmp_path):
    report = examined(
        tmp_path, "    s = t\n", f"    s = t\n{PLAY}    Q[s, 0] += (r - Q[s, 0]) / 2\n"
    )
    assert (report.verdict, report.cause, report.line) == ("wrong", "raises", 13)


def test_an_exception_in_another_cell_is_not_in_the_loop_with_its_line_number(tmp_path):
    (path := tmp_path / "mine.ipynb").write_text(notebook(WALK, "\n" * 8 + "score = 1 / 0"))
    report = examined_in_fork(Request(path), 0.005, 3000)
    assert report.verdict == "right" and "ZeroDivisionError" in report.traceback


def test_a_slip_in_a_print_costs_nothing(tmp_path):
    assert examined(tmp_path, "    s = t\n", "    s = t\nprint(scoer)\n").verdict == "right"


def test_a_slip_in_a_print_is_not_blamed_for_the_time_limit(tmp_path):
    code = f"print(tilte)\nimport threading\nthreading.Event().wait(60)\n{WALK}"
    (path := tmp_path / "mine.py").write_text(code)
    report = examined_in_fork(Request(path, time_limit=0.1))
    assert report.verdict == "unsure" and "stopped at the time limit" in report.explanation


EVALUATION = """\
V = np.zeros(5)
for k in range(90):
    t, r = move(s, policy[s])
    V[s] += 0.5 * (r + 0.9 * V[t] - V[s])
    s = t
"""


def test_a_slip_between_two_learners_is_not_blamed_for_what_stops_the_second(tmp_path):
    more = "score = mvoe(s, 0)\n" + EVALUATION.replace("range", "xrange")
    report = examined(tmp_path, "    s = t\n", f"    s = t\n{more}")
    assert report.verdict == "unsure" and "xrange" in report.traceback


def test_a_name_may_be_missing_because_an_earlier_statement_raised(tmp_path):
    more = f"policy = np.load('policy.npy')\n{EVALUATION}"
    report = examined(tmp_path, "    s = t\n", f"    s = t\n{more}")
    assert report.verdict == "unsure" and "NameError" in report.traceback


@pytest.mark.parametrize(("name", "verdict"), [("policy", "unsure"), ("plan", "wrong")])
def test_a_name_that_a_loop_sets_late_may_be_missing_because_it_was_cut(name, verdict, tmp_path):
    more = f"    if k % 10**6 == 999_999:\n        {name} = Q.argmax(axis=1)\n{EVALUATION}"
    report = examined(tmp_path, "range(90)", "range(10**7)", "    s = t\n", f"    s = t\n{more}")
    assert report.verdict == verdict and "NameError" in report.traceback


def test_an_attribute_that_a_librarys_base_class_lacks_is_no_slip(tmp_path):
    subclass = "import gymnasium\nclass World(gymnasium.Env):"
    report = examined(tmp_path, "class World:", subclass, "().start", "().reward_range[0]")
    assert report.verdict == "unsure" and "AttributeError" in report.traceback
