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


def test_a_function_may_need_a_name_that_its_caller_sets(tmp_path):
    code = "def train():\n    Q = {0: 0.0}\n    Q[0] += 0.5 * (reward - Q[0])\n"
    (path := tmp_path / "mine.py").write_text(code)
    report = examined_in_fork(Request(path))
    assert report.verdict == "unsure" and "NameError" in report.traceback
