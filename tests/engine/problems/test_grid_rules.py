"""Wind, king's moves, jumps, exits, bumps and changing walls."""

from dataclasses import replace

import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.files import Source
from engine.formats.grid_toml import grid_text, read_grid
from engine.formats.shipped_grids import MAPS
from engine.problems.grid.kind import grid_of, grid_problem


def grid_from(rows, keys):
    return read_grid(Source("my.toml", f"map = {rows.split()}\n{keys}".encode()))


def outcomes(grid, state, action):
    problem = grid_problem(grid, {}, connected=True)
    model, names = problem.model, problem.state_names
    pair = problem.choices.pairs_of(names.index(state))[problem.action_names.index(action)]
    return [(names[model.next_state[o]], model.reward[o]) for o in model.outcomes_of(pair)]


@pytest.mark.parametrize("name", ["grid-hard", "cliff", "lake"])
def test_a_wind_of_zero_changes_no_outcome(name):
    grid = grid_of(engine.load(name, slip=0.3))

    def table(grid):
        model = grid_problem(grid, {}, connected=True).model
        found = np.zeros((3, model.choices.pairs, model.choices.states))
        for layer, weight in zip(found, (1, model.reward, model.terminated), strict=True):
            np.add.at(layer, (model.outcome_pairs(), model.next_state), model.probability * weight)
        return found

    assert np.allclose(table(replace(grid, wind=(0,) * grid.shape[1])), table(grid))


def test_wind_does_not_blow_through_a_wall():
    grid = grid_from(". # . S", "wind = [3]\nbump_reward = -5")
    assert outcomes(grid, "r3c0", "up") == [("r2c0", -5)]


def test_a_jump_into_a_wall_stays_put():
    grid = grid_from("SA.", "[cells]\nA = { reward = 3, jump = [0, 2] }")
    assert outcomes(grid, "r0c0", "right") == [("r0c1", -1)]
    assert outcomes(grid, "r0c1", "left") == [("r0c2", 3)]
    assert outcomes(grid.with_wall(0, 2), "r0c1", "left") == [("r0c1", 3)]


def test_an_exit_that_cannot_be_reached_is_noted():
    grid = grid_from("S#G", "[cells]\nG = { reward = 1, exit = true }")
    assert "cannot be reached" in grid_problem(grid, {}, connected=False).notes[0]
    assert not grid_problem(grid.with_floor(0, 1), {}, connected=False).notes


@pytest.mark.parametrize("path", sorted(MAPS.iterdir()), ids=lambda path: path.stem)
def test_an_edited_grid_is_saved_with_all_its_rules(path):
    edited = read_grid(Source.read(path)).with_wall(1, 2)
    assert read_grid(Source("draft.toml", grid_text(edited).encode())) == edited


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("wind = [1]", "line 2: The wind has 1 numbers, but the map has 2 columns"),
        ("wind = [1, 0.5]", "line 2: .*a whole number"),
        ("[cells]\nA = { jump = [0, 2] }", "line 3: A jumps off the map"),
        ("[cells]\nA = { jump = 3 }", "line 3: .*a row and a column"),
        ("[cells]\nA = { exit = true, terminal = true }", "line 3: .*both terminal and exit"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused_with_its_line(keys, message):
    with pytest.raises(InputError, match=message):
        grid_from("S.", keys)
