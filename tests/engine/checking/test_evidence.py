"""Where a plain run shows too little, the check looks further, or says what it lacked."""

import json

import pytest

from engine.checking.process import check
from engine.checking.report import Request
from tests.engine.checking.forked import examined_in_fork

MOUNTAIN_CAR = """
import gymnasium as gym
import numpy as np
env = gym.make("MountainCar-v0")
Q = np.zeros((5, 3, 3))
def cell(x):
    return int((x[0] + 1.2) / 0.37), int((x[1] + 0.07) / 0.047)
for episode in range(10_000):
    s, done = cell(env.reset()[0]), False
    while not done:
        a = env.action_space.sample()
        x, r, terminated, truncated, _ = env.step(a)
        Q[s][a] += 0.1 * (r + 0.9 * Q[cell(x)].max() * (not terminated) - Q[s][a])
        s, done = cell(x), terminated or truncated
"""
WHOLE_NUMBERS = """
V = [0] * 6
for sweep in range(10):
    for s in range(5):
        V[s] = -1 + gamma * max(V[abs(s - 1)], V[s + 1])
"""


def examined(folder, code, name="mine.py"):
    (path := folder / name).write_text(code, "utf-8")
    return examined_in_fork(Request(path))


@pytest.mark.parametrize(
    ("factor", "cause"), [("(not terminated)", None), ("1", "terminal-bootstrap")]
)
def test_a_car_that_never_arrives_is_moved_near_the_goal(factor, cause, tmp_path):
    report = examined(tmp_path, MOUNTAIN_CAR.replace("(not terminated)", factor))
    assert (report.verdict, report.cause) == ("wrong" if cause else "right", cause)
    assert "moved near the goal" in report.notes[-1]


def test_values_that_are_whole_numbers_are_found_by_a_second_run(tmp_path):
    (path := tmp_path / "mine.py").write_text("gamma = 1" + WHOLE_NUMBERS)
    report = check(path)
    assert (report.verdict, report.algo) == ("right", "vi")


def test_an_update_that_is_not_reached_is_named(tmp_path):
    code = "gamma = 0.9" + WHOLE_NUMBERS.replace("range(10)", "range(0)")
    report = examined(tmp_path, code)
    assert "Line 5 of mine.py looks like an update, but never ran" in report.explanation
    assert not report.needs_closer_look


@pytest.mark.parametrize("asking", ["input()", "__import__('sys').stdin.read()"])
def test_a_program_that_needs_its_input_is_told_so(asking, tmp_path):
    report = examined(tmp_path, f"gamma, _ = {asking}.split(){WHOLE_NUMBERS}")
    assert report.verdict == "unsure" and "It asks for input" in report.explanation


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def test_a_cell_may_import_from_the_future_after_other_lines(tmp_path):
    cell = f"gamma = 0.9\nfrom __future__ import division{WHOLE_NUMBERS.replace('[0]', '[0.0]')}"
    assert examined(tmp_path, notebook(cell), "mine.ipynb").verdict == "right"


def test_a_doubt_in_one_cell_is_not_hidden_by_the_same_line_of_a_cell_ten_later(tmp_path):
    solver = "def solve(gamma=0.9):" + WHOLE_NUMBERS.replace("\n", "\n ").replace("[0]", "[0.0]")
    cells = solver.replace("max(", "abs(V[s]) * max("), *[""] * 8, solver.replace("solve", "run")
    report = examined(tmp_path, notebook(*cells), "mine.ipynb")
    assert (report.verdict, report.site.file) == ("unsure", "mine.ipynb, cell 1")


def test_a_star_import_from_a_stand_in_serves_later_cells(tmp_path):
    cells = "from pylab import *", "gamma = 0.9" + WHOLE_NUMBERS.replace("[0] * 6", "zeros(6)")
    assert examined(tmp_path, notebook(*cells), "mine.ipynb").verdict == "right"


LOOP_OVER_TRACES = """
import random
import numpy as np
Q, gamma, alpha = np.zeros((100, 2)), 0.9, 0.1
for episode in range(20):
    E, s, a = np.zeros((100, 2)), 50, 0
    while s > 40:
        t = s - 1 - a
        b = random.randrange(2) if random.random() < 0.2 else int(Q[t].argmax())
        error = -1 + gamma * Q[t, b] - Q[s, a]
        E[s, a] += 1
        for key in np.ndindex(100, 2):
            Q[key] += alpha * error * E[key]
            E[key] *= gamma * 0.5
        s, a = t, b
"""


def test_a_loop_over_many_traces_is_read_by_those_that_are_not_zero(tmp_path):
    (path := tmp_path / "mine.py").write_text(LOOP_OVER_TRACES)
    report = examined_in_fork(Request(path), 0.005, 20_000)
    assert (report.verdict, report.title) == ("right", "SARSA(λ)") and report.checked > 10


SWEPT_TRACES = """
import random
Q = {(s, a): 0.0 for s in range(80) for a in (0, 1)}
for episode in range(100_000):
    E, s, a = dict.fromkeys(Q, 0.0), 0, random.randrange(2)
    while s < 2:
        t, b = s + 1 + a, random.randrange(2)
        delta = 1 + (0.9 * Q[t, b] if t < 2 else 0) - Q[s, a]
        E[s, a] += 1
        for key in Q:
            Q[key] += 0.1 * delta * E[key]
            E[key] *= 0.9 * 0.5
        s, a = t, b
"""


def test_a_learner_that_was_cut_short_after_few_updates_needs_a_closer_look(tmp_path):
    report = examined(tmp_path, SWEPT_TRACES)
    assert "Let it run for longer" in report.explanation and report.needs_closer_look


SUMMED_TABLES = """
import random
A, B = ({(s, a): random.random() * (s > 2) for s in range(12) for a in range(4)} for _ in "AB")
s = 0
for move in range(70):
    both = {key: A[key] + B[key] for key in A}
    a, t = random.randrange(4), random.randrange(12)
    X, Y = random.sample((A, B), 2)
    best = max(range(4), key=lambda b: X[t, b])
    X[s, a] += 0.5 * (1 + 0.9 * Y[t, best] - X[s, a])
    s = t
"""


def test_two_tables_are_read_among_many_temporary_ones(tmp_path):
    (path := tmp_path / "mine.py").write_text(SUMMED_TABLES)
    assert "Double Q-learning" in examined_in_fork(Request(path), stretch=40_000).explanation
