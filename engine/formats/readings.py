"""The choice among the ways to read a table, by how many of the problem's states each explains."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.formats.entries import StateEntry, is_wide, table_of_entries
from engine.formats.given_table import GivenTable, Holds, ambiguous, table_of_numbers
from engine.formats.keys import StateFinder, axes_of, cells_of, counts, grid_of
from engine.problem import Problem

_GYM_BLACKJACK = (11, 2)
"""The dealer's card and the usable ace, as axes of an array. The player's sum comes first."""


class Reading(NamedTuple):
    """One way to assign a table's contents to states."""

    entries: Sequence[StateEntry]
    values: Sequence[StateEntry] = ()
    """The values that stand beside a policy's actions."""
    holds: Holds | None = None
    """What a heading says that it holds."""


def best_reading(problem: Problem, readings: Sequence[Reading], holds: Holds | None) -> GivenTable:
    """Returns the table of the reading that explains the most states.

    A fault in that reading is reported: it is no reason to take one that explains fewer. Among
    equals that hold the same kind of table, the first is taken.
    """
    readings = [each for each in readings if _can_hold(each, holds)] or readings
    if len(readings) > 1:
        explained = [_states_explained(problem, each) for each in readings]
        readings = [r for r, n in zip(readings, explained, strict=True) if n == max(explained)]
    tables: dict[Holds, GivenTable] = {}
    faults = []
    for reading in readings:
        try:
            table = _table(problem, reading, holds)
            tables.setdefault(table.holds, table)
        except InputError as error:
            faults.append(error)
    if len(tables) > 1:
        raise InputError(ambiguous(*tables))
    if not tables:
        raise faults[0]
    return tables.popitem()[1]


def _can_hold(reading: Reading, holds: Holds | None) -> bool:
    wide = is_wide(entry.content for entry in reading.entries)
    return holds in (None, "policy") or wide == (holds == "q")


def _states_explained(problem: Problem, reading: Reading) -> int:
    find = StateFinder(problem, (entry.state for entry in reading.entries))
    states = {state for entry in reading.entries for state in find.get(entry.state) or ()}
    return int(problem.choices.nonterminal()[[*states]].sum())


def _table(problem: Problem, reading: Reading, holds: Holds | None) -> GivenTable:
    if reading.values and holds == "values":
        return table_of_entries(problem, reading.values, holds)
    table = table_of_entries(problem, reading.entries, holds or reading.holds)
    if not reading.values:
        return table
    return table._replace(values=table_of_entries(problem, reading.values, "values").values)


def table_of(problem: Problem, data: Any, holds: Holds | None = None) -> GivenTable:
    """Reads an array, a dictionary or a pandas table. Without `holds`, its numbers tell."""
    if hasattr(data, "to_dict"):
        data = data.to_dict("index") if hasattr(data, "columns") else data.to_dict()
    elif isinstance(data, Mapping):
        data = _rows_first(problem, data)
    if isinstance(data, Mapping):
        return best_reading(problem, [*_dictionary_readings(problem, data)], holds)
    try:
        array = np.asarray(data)
    except ValueError:  # Rows of different lengths, as when states offer different actions.
        array = np.fromiter(data, object)
    if array.ndim == 0:
        raise InputError("A policy or a table is a name, a path, an array or a dictionary.")
    if array.shape[1:3] == _GYM_BLACKJACK and np.prod(array.shape[:3]) != problem.choices.states:
        keys = np.ndindex(array.shape[:3])
        return table_of_entries(problem, [StateEntry(key, array[key]) for key in keys], holds)
    array = _by_state(problem, array, holds)
    if array.dtype.kind in "biuf":
        return table_of_numbers(problem, array, holds)
    return table_of_entries(problem, [*map(StateEntry, problem.state_names, array.tolist())], holds)


def _rows_first(problem: Problem, data: Mapping[Any, Any]) -> Mapping[Any, Any]:
    """Returns nested dictionaries by row. pandas' `to_dict` and `to_json` write them by column."""
    inner = [dict(enumerate(each)) if isinstance(each, list) else each for each in data.values()]
    if not (inner and all(isinstance(d, Mapping) and d.keys() == inner[0].keys() for d in inner)):
        return data
    turned = {row: {key: d[row] for key, d in zip(data, inner, strict=True)} for row in inner[0]}
    grid = grid_of(problem)
    if grid is not None and grid.shape == (len(turned), len(data)) and counts(data):
        if len(turned) == len(data) and counts(turned):
            raise InputError(
                "This square map could be by row or by column. Give it as a list of rows, "
                "as pandas' to_json(orient='values') does."
            )
        return turned if counts(turned) else data
    is_by_action = len(data) == len(problem.action_names) != problem.choices.states == len(turned)
    return turned if is_by_action else data


def _by_state(problem: Problem, array: np.ndarray, holds: Holds | None) -> np.ndarray:
    """Returns the array as (S,) or (S, A). It may be laid out by cell, or by bin."""
    states, actions = problem.choices.states, len(problem.action_names)
    if array.shape == (states, actions) and holds != "values":
        return array
    cells, axes = cells_of(problem), axes_of(problem)
    # Where the axes are not known, as in Taxi, any that multiply to the number of states will do.
    any_axes = cells is None and axes is None
    for rest in ((), (actions,)):
        leading = array.shape[: array.ndim - len(rest)]
        if (*leading, *rest) != array.shape:
            continue
        in_order = states in leading or leading == axes or any_axes
        if in_order and np.prod(leading) == states:
            return array.reshape(states, *rest)
        if cells is not None and leading in (cells.shape, (cells.size,)):
            order = np.argsort(cells, axis=None)[-states:]
            return array.reshape(cells.size, *rest)[order]
    if array.shape == (actions, states):
        return array.T
    raise InputError(
        f"A policy needs one action number for each of {states:,} states, and a Q-table the shape "
        f"{(states, actions)}. This has the shape {array.shape}."
    )


def _dictionary_readings(problem: Problem, data: Mapping[Any, Any]) -> Iterable[Reading]:
    """Yields the readings by state, by (state, action), and by row and then column."""
    yield Reading([StateEntry(state, content) for state, content in data.items()])
    if all(
        isinstance(key, tuple) and len(key) > 1 and not (isinstance(q, str) or is_wide([q]))
        for key, q in data.items()
    ):
        pairs = ((key[0] if len(key) == 2 else key[:-1], key[-1], q) for key, q in data.items())
        yield Reading([StateEntry(state, {action: q}) for state, action, q in pairs])
    grid = grid_of(problem)
    if grid is None or len(data) != len(grid) or not counts(data):
        return
    rows = [[*r.values()] if isinstance(r, Mapping) and counts(r) else r for r in data.values()]
    if all(isinstance(row, list | np.ndarray) and len(row) == grid.shape[1] for row in rows):
        yield Reading(
            [
                StateEntry(problem.state_names[int(state)], rows[row][column])
                for (row, column), state in np.ndenumerate(grid)
                if state >= 0
            ]
        )
