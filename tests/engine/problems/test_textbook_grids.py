"""The grids of Sutton and Barto, Berkeley's CS188, and Russell and Norvig. Solved elsewhere."""

import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map

import engine
from engine.debugger.run_view import RunView
from engine.errors import InputError
from engine.evaluation.evaluator import evaluator_for
from engine.evaluation.policies import policy_probs_of
from engine.files import Source
from tests.engine.running import bits, start


def exactly(expected):
    return pytest.approx(expected, abs=1e-6)


def optimum(name, gamma=None, **settings):
    problem = engine.load(name, **settings)
    return problem, evaluator_for(problem).optimum(problem.gamma if gamma is None else gamma)


def start_value(name, gamma=None, **settings):
    problem, best = optimum(name, gamma, **settings)
    return problem.model.at_start(best.values)


def random_values(name, gamma):
    problem = engine.load(name)
    probs = policy_probs_of(Source("random"), problem, gamma)
    return evaluator_for(problem).values_of(probs, gamma).values


def policy(name, gamma=None, **settings):
    """Returns the first letter of the optimal action, by state name."""
    problem, best = optimum(name, gamma, **settings)
    letters = [problem.action_names[a][0] for a in problem.choices.actions_of(best.policy)]
    return dict(zip(problem.state_names, letters, strict=True))


def test_the_five_by_five_gridworld_has_the_values_of_figures_3_2_and_3_5():
    assert random_values("gridworld-5x5", 0.9).reshape(5, 5) == exactly(
        np.array(
            [
                [3.308996, 8.789292, 4.427619, 5.322368, 1.492179],
                [1.521588, 2.992318, 2.250140, 1.907572, 0.547403],
                [0.050822, 0.738171, 0.673113, 0.358186, -0.403141],
                [-0.973592, -0.435495, -0.354882, -0.585605, -1.183075],
                [-1.857701, -1.345231, -1.229267, -1.422918, -1.975179],
            ]
        )
    )
    _, best = optimum("gridworld-5x5")
    assert best.values.reshape(5, 5) == exactly(
        np.array(
            [
                [21.977485, 24.419428, 21.977485, 19.419428, 17.477485],
                [19.779737, 21.977485, 19.779737, 17.801763, 16.021587],
                [17.801763, 19.779737, 17.801763, 16.021587, 14.419428],
                [16.021587, 17.801763, 16.021587, 14.419428, 12.977485],
                [14.419428, 16.021587, 14.419428, 12.977485, 11.679737],
            ]
        )
    )
    ties = ["".join(np.array(list("NESW"))[row]) for row in best.best.reshape(25, 4)]
    assert " ".join(ties) == "E NESW W NESW W NE N NW W W" + " NE N NW NW NW" * 3


def test_the_four_by_four_gridworld_has_the_sweeps_of_figure_4_1():
    cells, run = [1, 2, 3, 5, 6], start("gridworld-4x4", "policy-evaluation")
    for sweeps, values in {
        1: [-1, -1, -1, -1, -1],
        2: [-1.75, -2, -2, -2, -2],
        3: [-2.4375, -2.9375, -3, -2.875, -3],
        10: [-6.137970, -8.352356, -8.967316, -7.737396, -8.427826],
    }.items():
        run.advance(until_round=sweeps)
        assert run.snapshot().estimate.values[cells] == exactly(values)
    assert random_values("gridworld-4x4", 1.0)[cells] == exactly([-14, -20, -22, -18, -20])


@pytest.mark.parametrize(
    ("gusts", "steps"),
    [
        ("none", [15, 7, 7]),
        ("windy", [20.628258, 10.964609, 10.964609]),
        ("everywhere", [23.043340, 11.660791, 11.660791]),
    ],
)
def test_the_windy_gridworld_takes_the_known_steps(gusts, steps):
    found = [-start_value("windy", moves=m, gusts=gusts) for m in ("four", "king", "king-stay")]
    assert found == exactly(steps)


@pytest.mark.parametrize(("scale", "cells", "path"), [(1, 47, 14), (2, 188, 27), (3, 423, 40)])
def test_the_dyna_maze_has_the_known_cells_and_path_at_each_scale(scale, cells, path):
    assert engine.load("dyna-maze", scale=scale).choices.states == cells
    assert start_value("dyna-maze", scale=scale) == exactly(0.95 ** (path - 1))


def test_a_random_walk_through_the_dyna_maze_takes_869_steps():
    problem = engine.load("dyna-maze")
    stats = evaluator_for(problem).return_stats(np.full(problem.choices.pairs, 0.25))
    assert stats.steps == exactly(868.725428)


@pytest.mark.parametrize(
    ("name", "moves", "before", "after"),
    [("blocking-maze", 1000, 0.630249, 0.463291), ("shortcut-maze", 3000, 0.463291, 0.630249)],
)
def test_a_changing_maze_has_an_exact_answer_on_each_side_of_its_change(name, moves, before, after):
    maze = engine.load(name)
    assert start_value(maze.at_move(moves - 1)) == exactly(before)
    assert start_value(name, change_at=None) == exactly(before)
    assert start_value(maze.at_move(moves)) == exactly(after)


@pytest.mark.parametrize(
    ("name", "noisy", "noiseless", "others"),
    [
        (
            "book-grid",
            0.490684,
            0.590490,
            {
                "r0c0": 0.644969,
                "r0c1": 0.744380,
                "r0c2": 0.847766,
                "r1c2": 0.571859,
                "r2c3": 0.277296,
            },
        ),
        (
            "bridge-grid",
            -17.28,
            5.9049,
            {"r1c2": -30.4416, "r1c3": -36.55872, "r1c4": -25.776, "r1c5": -10.8},
        ),
        ("discount-grid", 2.928910, 5.9049, {"r0c0": 4.476508, "r3c2": 3.307385, "r3c4": 8.477663}),
    ],
)
def test_berkeleys_grids_have_the_known_values(name, noisy, noiseless, others):
    problem, best = optimum(name)
    assert [start_value(name), start_value(name, slip=0)] == exactly([noisy, noiseless])
    assert {s: best.values[problem.state_names.index(s)] for s in others} == exactly(others)


def test_the_four_by_three_world_has_russell_and_norvigs_values():
    top, middle = [0.811558, 0.867808, 0.917808, 1], [0.761558, 0.660274, -1]
    bottom = [0.705308, 0.655308, 0.611416, 0.387925]
    assert optimum("world-4x3")[1].values == exactly(top + middle + bottom)


THRESHOLDS = {
    ("book-grid", "slip"): "0.180698 r2c1 rl, 0.229278 r2c3 ld, 0.306396 r1c2 ul",
    ("book-grid", "gamma"): "0.179140 r1c2 lu, 0.704232 r2c3 dl, 0.886813 r2c1 rl, "
    "0.943501 r2c2 ul, 0.955308 r2c3 ld, 0.964125 r1c2 ul",
    ("bridge-grid", "slip"): "0.016955 r1c1 rl, 0.038638 r1c2 rl",
    ("discount-grid", "slip"): "0.040838 r2c0 du, 0.075949 r3c0 ru, 0.180232 r3c1 ru, "
    "0.303632 r3c2 ru, 0.350933 r3c3 ru, 0.395128 r1c2 ru",
    ("discount-grid", "gamma"): "0.110862 r0c3 dr, 0.158490 r2c0 du, 0.182071 r3c3 ur, "
    "0.368992 r0c2 dr, 0.381144 r1c2 dr, 0.644719 r3c2 ur, 0.954949 r1c2 ru, 0.985418 r3c1 ul",
    ("world-4x3", "step_reward"): "-1.649707 r1c2 ru, -1.564259 r2c2 ru, -0.731138 r2c0 ru, "
    "-0.452624 r2c3 ul, -0.084989 r2c1 rl, -0.044833 r2c2 ul, -0.027357 r1c2 ul, -0.022145 r2c3 ld",
}
"""The value of a setting, the state whose action changes there, and the actions on each side."""


@pytest.mark.parametrize(("name", "setting"), THRESHOLDS)
def test_the_optimal_action_changes_at_the_known_thresholds(name, setting):
    for threshold, state, actions in map(str.split, THRESHOLDS[name, setting].split(",")):
        sides = [policy(name, **{setting: float(threshold) + by})[state] for by in (-1e-6, 1e-6)]
        assert "".join(sides) == actions, threshold


def test_without_noise_the_discount_grid_prefers_the_far_prize_from_the_root_of_a_tenth():
    sides = [policy("discount-grid", 0.316228 + by, slip=0)["r3c2"] for by in (-1e-6, 1e-6)]
    assert sides == ["u", "r"]


def test_the_lake_is_the_map_that_gymnasium_generates():
    ours = engine.load("lake", size=6, frozen=0.7, map_seed=3)
    rows = generate_random_map(6, 0.7, 3)
    assert [row.replace(".", "F") for row in ours.layout.grid.map] == rows


def test_a_lake_that_could_never_be_generated_is_refused():
    with pytest.raises(InputError, match="almost never has a way across"):
        engine.load("lake", size=100, frozen=0.4)


def test_the_walls_change_at_their_move_and_change_back_on_rewinding():
    run = start("shortcut-maze", "q-learning", history=10**6, epsilon=1, exploring_starts=False)
    door = run.problem.state_names.index("r3c8")
    run.seek(3000)
    shut = bits(run)
    assert not run.snapshot().estimate.visits[door]
    assert RunView.of(run).exact_values.values[run.problem.model.start > 0] == exactly([0.630249])
    run.seek(6000)
    opened = bits(run)
    assert run.snapshot().estimate.visits[door]
    run.seek(2999)
    assert RunView.of(run).exact_values.values[run.problem.model.start > 0] == exactly([0.463291])
    run.seek(3000)
    assert bits(run) == shut
    run.seek(6000)
    assert bits(run) == opened
