"""Files in the forms that people keep, each with its right answer."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import engine

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture(scope="module")
def lake():
    return engine.load(INPUTS / "sg.txt", slip=0)


@pytest.mark.parametrize("file", ["q.npy", "q.csv", "q-long.csv", "policy.json", "arrows.txt"])
def test_table_or_policy_that_goes_right_is_optimal(lake, file):
    grade = engine.grade(lake, INPUTS / file)
    assert grade.policy_value == pytest.approx(0.99)
    assert grade.read_as == ("q" if file.startswith("q") else "policy")


def test_q_table_with_headings_in_another_language_is_read_by_position(samples):
    grade = engine.grade("gym:FrozenLake-v1", samples / "more/q_table.csv")
    assert grade.policy_value == pytest.approx(0.532480, abs=1e-6)


@pytest.mark.parametrize("file", ["bj-chart.csv", "bj-tuples.csv"])
def test_blackjack_policy_as_a_chart_or_by_tuples(file):
    grade = engine.grade(engine.load("blackjack", rules="sab"), INPUTS / file)
    assert grade.policy_return == pytest.approx(-0.075852, abs=1e-6)


def test_mdp_text_needs_no_start_and_its_policy_no_states():
    assert engine.solve(INPUTS / "no-start.txt").values == pytest.approx([3, 4, 0])
    assert (
        engine.grade(INPUTS / "no-start.txt", INPUTS / "one-action-per-line.txt").policy_value == 3
    )


def test_course_files_agree_with_their_own_solution(samples):
    problem = engine.load(samples / "more/episodic-mdp-10-5.txt")
    assert engine.solve(problem).values[1] == pytest.approx(530.219822, abs=1e-6)
    solution = samples / "more/sol-rand-episodic-mdp-10-5.txt"
    policy = samples / "more/rand-episodic-mdp-10-5.txt"
    values = engine.solve(problem, "policy-evaluation", policy=policy).values
    assert values == pytest.approx(np.loadtxt(solution)[:, 0], abs=1e-6)
    check = engine.grade(problem, solution).values
    assert (check.compared_with, check.right) == ("policy", True)


@pytest.mark.parametrize(
    ("file", "settings", "value"),
    [
        ("ascii-maze.txt", {}, -3),
        ("plain-map.txt", {}, -3),
        ("zero-is-wall.csv", {"legend": "0=wall,1=free,2=start,3=goal"}, -6),
        ("start-is-4.txt", {"legend": "0=free,1=wall,4=start,3=goal"}, -2),
        ("track-zero-is-road.txt", {"format": "track"}, -3.6516),
        ("gym-p.json", {}, 0.990099),
    ],
)
def test_problem_file_has_its_start_value(file, settings, value):
    problem = engine.load(INPUTS / file, **settings)
    assert engine.solve(problem).start_value == pytest.approx(value, abs=5e-5)


def test_track_under_its_width_and_height_has_spaces_for_road():
    assert engine.load(INPUTS / "width-height.track").layout.terrain.tolist() == [[2, 0, 0, 3]]


def test_course_maps_open(samples):
    assert engine.solve(samples / "more/small_maze.txt").start_value == pytest.approx(-19)
    drawn = engine.load(samples / "more/barto-small.track").layout.terrain
    assert np.array_equal(drawn, engine.load(samples / "track/barto-small.track").layout.terrain)
    digits = engine.load(samples / "more/digit-track.txt", format="track").layout.terrain
    assert np.array_equal(digits, np.loadtxt(samples / "more/digit-track.txt"))


@pytest.mark.parametrize("name", ["sas", "ssa", "named-t", "minus-inf", "zero-row"])
def test_arrays_in_any_usual_form(name):
    assert engine.solve(INPUTS / f"{name}.npz", gamma=0.5).values == pytest.approx([2, 4, 8])


@pytest.mark.parametrize("file", ["q.pkl", "q.npy"])
def test_line_in_the_refusal_of_a_pickle_converts_it(lake, tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    table = {(np.int64(s), a): float(a == 2) / 2 for s in range(2) for a in range(4)}
    Path("q.pkl").write_bytes(pickle.dumps(table))
    np.save("q.npy", table)
    with pytest.raises(engine.InputError, match=f"^{file}: this is a Python pickle") as refusal:
        engine.grade(lake, file)
    exec(re.search(r"import engine.*'table.json'\)", str(refusal.value))[0])
    assert engine.grade(lake, "table.json").policy_value == pytest.approx(0.99)
