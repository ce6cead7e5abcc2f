"""A file with a policy, a Q-table or a value table, in any of the forms that people save."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_export import unescaped
from engine.formats.csv_reading import CsvColumns, find_header, read_rows
from engine.formats.entries import EntryError, StateEntry, table_of_entries
from engine.formats.given_table import GivenTable, Holds, amount
from engine.formats.numpy_files import array_of, arrays_of, is_archive, is_array
from engine.formats.readings import Reading, best_reading, table_of
from engine.formats.strategy_chart import (
    chart_in,
    chart_in_dictionaries,
    plays_blackjack,
    table_of_chart,
)
from engine.formats.table_rows import row_readings, rows_of
from engine.formats.text import fault, first_lines, literal_of
from engine.formats.variables import names_by_parts
from engine.problem import Problem
from engine.typed_text import quoted

_COLUMNS = CsvColumns(
    ("state", "action"),
    ("value", "q", "probability", "logged_moves"),
    {
        "idstate": "state",
        "idaction": "action",
        **dict.fromkeys(("qvalue", "qvalues", "actionvalue"), "q"),
        **dict.fromkeys(("prob", "p"), "probability"),
    },
)
_NAMES: dict[str, Holds] = {
    **dict.fromkeys(("q", "q_table", "qtable", "q_values"), "q"),
    **dict.fromkeys(("policy", "pi"), "policy"),
    **dict.fromkeys(("v", "values", "value"), "values"),
}
"""What the parts of an archive or of a JSON object may be called."""
_SPELLINGS: tuple[Holds, ...] = ("action-names", "action-numbers")


def variable_heading(name: str) -> str:
    """Returns a heading for a state's variable that is never read as a policy's own column."""
    (column,) = _COLUMNS.named([name])
    return f"state {name}" if column in (*_COLUMNS.required, *_COLUMNS.optional) else name


def read_policy_file(source: Source, problem: Problem, holds: Holds | None = None) -> GivenTable:
    try:
        return _read(source, problem, holds)
    except InputError as error:
        if str(error).startswith(fault(source, None, "").args[0].removesuffix(": .")):
            raise
        raise fault(source, error.line if isinstance(error, EntryError) else None, error) from None


def _read(source: Source, problem: Problem, holds: Holds | None) -> GivenTable:
    if is_array(source):
        return table_of(problem, array_of(source), holds)
    if is_archive(source):
        arrays = {name: read() for name, read in arrays_of(source).items()}
        if len(arrays) == 1 and not _parts(arrays):
            return table_of(problem, arrays.popitem()[1], holds)
        if not (parts := _parts(arrays)):
            raise InputError(f"there is no array Q, policy or V, only {quoted(', '.join(arrays))}")
        return _of_parts(problem, parts, holds)
    if not (lines := first_lines(source)):
        raise InputError("the file is empty")
    if re.match(r"//|(\w+\s*=\s*)?(\{|(np\.)?array\(|\[.*,|\[+$)", lines[0].text):
        return _of_literal(problem, literal_of(source), holds)
    header = find_header(source, _COLUMNS)
    if header and header.found == 2 and _COLUMNS.named(header.cells).count("action") == 1:
        return _of_columns(source, problem, holds, header.delimiter == ";")
    rows = rows_of(source, problem)
    if plays_blackjack(problem) and (chart := chart_in(rows)):
        return table_of_chart(problem, chart, holds)
    return best_reading(problem, row_readings(rows, problem, holds), holds)


def _parts(named: Mapping[Any, Any]) -> dict[Holds, Any]:
    found = ((_NAMES.get(str(name).lower()), part) for name, part in named.items())
    tables = (Mapping, list, np.ndarray)
    return {holds: part for holds, part in found if holds and isinstance(part, tables)}


def _of_parts(problem: Problem, parts: Mapping[Holds, Any], holds: Holds | None) -> GivenTable:
    """A policy is taken as it is, and any values beside it are checked."""
    if holds and holds in parts:
        return table_of(problem, _keyed(parts[holds]), holds)
    told: dict[Holds, Holds] = {"policy": holds} if holds in _SPELLINGS else {}
    tables = {k: table_of(problem, _keyed(part), told.get(k, k)) for k, part in parts.items()}
    main = tables.get("policy") or tables.get("q") or tables["values"]
    return main._replace(values=tables.get("values", main).values, q=tables.get("q", main).q)


def _of_literal(problem: Problem, data: Any, holds: Holds | None) -> GivenTable:
    if plays_blackjack(problem) and (chart := chart_in_dictionaries(data)):
        return table_of_chart(problem, chart, holds)
    parts = _parts(data) if isinstance(data, Mapping) else {}
    # A state may be called "q" too.
    if parts and not {*map(str, data)} <= {*problem.state_names[:1000]}:
        return _of_parts(problem, parts, holds)
    return table_of(problem, _keyed(data), holds)


def _keyed(data: Any) -> Any:
    """JSON has only text for keys, so tuples are turned back."""
    if not isinstance(data, Mapping):
        return data

    def key_of(key: object) -> object:
        if isinstance(key, str) and re.fullmatch(r"\(.{1,200}\)", key):
            with suppress(ValueError, TypeError, SyntaxError):
                hash(parsed := ast.literal_eval(key))
                return parsed
        return key

    return {key_of(key): content for key, content in data.items()}


def _of_columns(
    source: Source, problem: Problem, holds: Holds | None, semicolons: bool
) -> GivenTable:
    """Reads the columns state and action: a row for each state, or one for each of its actions."""
    variables = problem.variables.names if problem.variables else ()
    headings = _COLUMNS.named([*map(variable_heading, variables)])
    columns = replace(_COLUMNS, optional=(*_COLUMNS.optional, *headings))
    rows = [(line, [*map(unescaped, cells)]) for line, cells in read_rows(source, columns)]
    # The variables' own columns overrule the name, since a log may list them in another order.
    by_parts = names_by_parts(problem, variables)
    for _, cells in rows:
        cells[0] = by_parts.get(tuple(cells[6:]), cells[0])

    def number(line: int, cell: str) -> float:
        try:
            return amount(cell, "," if semicolons and "," in cell else ".")
        except InputError as error:
            raise EntryError(str(error), line) from None

    value, q, probability = (any(cells[c].strip() for _, cells in rows) for c in (2, 3, 4))
    from_log = any(cells[5].strip() for _, cells in rows)
    actions_by_state = Counter(state for state, _ in {(cells[0], cells[1]) for _, cells in rows})
    several = 2 * sum(count > 1 for count in actions_by_state.values()) > len(actions_by_state)
    if probability or q or (value and (several or holds == "q")):
        column = 4 if probability else 3 if q else 2
        entries = [StateEntry(c[0], {c[1]: number(line, c[column])}, line) for line, c in rows]
        table = table_of_entries(problem, entries, holds or ("policy" if probability else "q"))
        return table._replace(from_log=from_log)
    values = [StateEntry(c[0], number(line, c[2]), line) for line, c in rows if c[2].strip()]
    reading = Reading([StateEntry(c[0], c[1], line) for line, c in rows], values, "policy")
    # Under the heading "action", names come before numbers, as in every file that is exported.
    return best_reading(problem, [reading], holds)._replace(question="", from_log=from_log)
