import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.formats.shipped_grids import SHIPPED_GRIDS
from engine.layout import Terrain
from engine.problems.grid.kind import GENERATED_GRID, grid_kind
from engine.problems.grid.map import Cell, Grid

GOAL = {"G": Cell(10, terminal=True)}
SHIPPED = {kind.name: kind for kind in SHIPPED_GRIDS}


def problem_of(*rows, cells=GOAL, **settings):
    return grid_kind("mine", "", Grid(rows, cells, **settings)).problem({})


def outcomes(problem, state, action):
    model, names = problem.model, problem.state_names
    pair = model.choices.pairs_of(names.index(state))[problem.action_names.index(action)]
    return {
        (names[model.next_state[o]], model.reward[o]): pytest.approx(model.probability[o])
        for o in model.outcomes_of(pair)
    }


@pytest.mark.parametrize(
    ("name", "states"),
    [("grid-easy", 70), ("grid-hard", 283), ("maze-small", 16), ("maze-large", 359)],
)
def test_shipped_map_has_its_states_and_a_way_to_the_goal(name, states):
    problem = SHIPPED[name].problem({})
    assert problem.choices.states == states
    assert grid_kind(name, "", problem.layout.grid).problem({}).notes == ()


@pytest.mark.parametrize(("gamma", "value"), [(1, -13), (0.99, -12.247898)])
def test_cliff_has_gymnasiums_value(gamma, value):
    assert engine.solve("cliff", gamma=gamma).start_value == pytest.approx(value, abs=1e-6)


def test_slip_is_shared_by_the_other_ways_and_blocked_ways_stay_put():
    problem = problem_of("#..", ".SG", slip=0.3)
    expected = {("r1c2", 10): 0.7, ("r0c1", -1): 0.1, ("r1c0", -1): 0.1, ("r1c1", -1): 0.1}
    assert outcomes(problem, "r1c1", "right") == expected


def test_sideways_slip_never_goes_backwards():
    problem = problem_of(".SG", slip=0.3, slip_to="sideways")
    assert outcomes(problem, "r0c1", "right") == {("r0c2", 10): 0.7, ("r0c1", -1): 0.3}


def test_staying_put_pays_the_cell_again():
    problem = problem_of("SaG", cells={**GOAL, "a": Cell(-7)})
    assert outcomes(problem, "r0c1", "up") == {("r0c1", -7): 1}


def test_restart_goes_to_each_start_alike():
    problem = problem_of("SXS", "..G", cells={**GOAL, "X": Cell(-9, restart=True)})
    assert outcomes(problem, "r0c0", "right") == {("r0c0", -9): 0.5, ("r0c2", -9): 0.5}


@pytest.mark.parametrize(
    ("row", "notes"),
    [
        ("S.G", ()),
        ("S..", ("The map has no goal.",)),
        ("S#G", ("The goal cannot be reached from the start.",)),
        ("S#SG", ("The goal cannot be reached from the start at r0c0.",)),
    ],
)
def test_unreachable_goal_is_said_in_words(row, notes):
    assert problem_of(row).notes == notes


def test_edits_make_a_new_grid_and_forget_unused_cells():
    grid = Grid(("S.G",), GOAL)
    edited = grid.with_cell(0, 1, Cell(-5, terminal=True)).with_wall(0, 2)
    assert edited == Grid(("SH#",), {"H": Cell(-5, terminal=True)})
    assert grid.with_start(0, 1).with_floor(0, 0).map == (".SG",)
    with pytest.raises(InputError, match="needs a start"):
        grid.with_floor(0, 0)


def test_generated_grid_is_crossed_from_corner_to_corner():
    problem = GENERATED_GRID.problem({"size": "5", "slip": "0"})
    assert np.argwhere(problem.layout.terrain == Terrain.GOAL).tolist() == [[0, 4]]
    assert engine.solve(problem, gamma=1).start_value == pytest.approx(100 - 7)


def test_generated_grid_past_the_limit_is_refused():
    with pytest.raises(InputError, match="size cannot be"):
        GENERATED_GRID.problem({"size": "1000000000"})
