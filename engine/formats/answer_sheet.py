"""An answer that was worked by hand: the values or action values of one sweep, or of several."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import Source
from engine.formats.document import cells_in, heading_in, without_subscripts
from engine.formats.given_table import Holds
from engine.formats.numpy_files import is_archive, is_array
from engine.formats.policy_file import read_policy_file
from engine.formats.text import NumberedLine, fault, lines_of
from engine.problem import Problem

WALL = "wall"
"""What a map shows in a cell that holds no state."""
_SWEEP = re.compile(r"(?:v[_^({]*|k ?= ?|(?:sweep|iteration) ?)(\d{1,6})[)}]*(?: ?\(s\))?:?", re.I)
_DECIMALS = re.compile(r"(?=(?<![\d.])(\d{0,20})[.,](\d{1,20})(?![\d.eE]))")


class Answer(NamedTuple):
    """The numbers that are given for one sweep, with NaN where there is none."""

    numbers: Floats
    by_pair: bool
    decimals: Sequence[int]
    """How many decimal places each was written with."""


class _Row(NamedTuple):
    line: int
    cells: Sequence[str]


def read_answers(
    source: Source, problem: Problem, sweep: int, holds: Holds | None = None
) -> dict[int, Answer]:
    """Returns the answers by sweep. A table that names no sweep is that of `sweep`."""
    if is_array(source) or is_archive(source):
        return {sweep: _answer(source, problem, holds)}
    lines = [*lines_of(source)]
    parts = [*_under_headings(source, lines)] or [*_side_by_side(source, lines)]
    found: dict[int, Answer] = {}
    for number, part in parts or [(sweep, _table_in(source, lines))]:
        if number in found:
            raise fault(source, None, f"sweep {number} is given twice")
        blank = Answer(np.full(problem.choices.states, np.nan), False, [0] * problem.choices.states)
        found[number] = _answer(part, problem, holds) if part else blank
    return found


def _sweep_named(text: str) -> int | None:
    found = _SWEEP.fullmatch(without_subscripts(text).strip())
    return int(found[1]) if found else None


def _under_headings(
    source: Source, lines: Sequence[NumberedLine]
) -> Iterator[tuple[int, Source | None]]:
    """Yields the tables that stand under headings such as "Sweep 2" or "V2:"."""
    sections: list[tuple[int | None, list[NumberedLine]]] = [(None, [])]
    for line in lines:
        heading = heading_in(line.text)
        sweep = _sweep_named(heading or line.text)
        if heading or sweep is not None:
            sections.append((sweep, []))
        else:
            sections[-1][1].append(line)
    for sweep, section in sections:
        if sweep is not None:
            yield sweep, _table_in(source, section)


def _side_by_side(
    source: Source, lines: Sequence[NumberedLine]
) -> Iterator[tuple[int, Source | None]]:
    """Returns the sweeps of one table that has a column for each, or a row for each."""
    rows = _typeset_rows(lines) or _delimited_rows(lines)
    for place, (line, headings) in enumerate(rows):
        sweeps = [*map(_sweep_named, headings)]
        if None in sweeps and any(sweep is not None for sweep in sweeps[1:]):
            return _by_column(source, line, sweeps, rows[place + 1 :])
    for place, ((_, headings), (_, below)) in enumerate(pairwise(rows)):
        counts = bool(headings) and headings[0].lower() in ("k", "sweep", "iteration")
        if counts or (below and _sweep_named(below[0]) is not None):
            return _by_row(source, headings, rows[place + 1 :])
    return iter(())


def _by_column(
    source: Source, line: int, sweeps: Sequence[int | None], body: Sequence[_Row]
) -> Iterator[tuple[int, Source | None]]:
    """The states are in the first column that is no sweep's."""
    names = sweeps.index(None)
    filled = [_Row(number, [*cells, *[""] * len(sweeps)]) for number, cells in body if any(cells)]
    for column, sweep in enumerate(sweeps):
        if sweep is not None:
            rows = [_Row(number, [cells[names], cells[column]]) for number, cells in filled]
            yield sweep, _as_csv(source, [_Row(line, ["state", "value"]), *rows])


def _by_row(
    source: Source, headings: Sequence[str], body: Sequence[_Row]
) -> Iterator[tuple[int, Source | None]]:
    for line, (label, *values) in (row for row in body if row.cells):
        if (sweep := _sweep_named(f"V{label}" if label.isdecimal() else label)) is not None:
            states = headings[1:] if len(headings) > len(values) else headings
            rows = [_Row(line, each) for each in zip(states, values, strict=False)]
            yield sweep, _as_csv(source, [_Row(line, ["state", "value"]), *rows])


def _typeset_rows(lines: Sequence[NumberedLine]) -> list[_Row]:
    rows = (_Row(number, cells_in(text) or ()) for number, text in lines)
    return [row for row in rows if row.cells and not re.fullmatch(r":?-+:?", row.cells[0])]


def _delimited_rows(lines: Sequence[NumberedLine]) -> list[_Row]:
    delimiter = next(
        (each for each in "\t;," if 2 * sum(each in t for _, t in lines) > len(lines)), " "
    )
    with suppress(csv.Error):  # The reader of policy files reports it.
        cells = csv.reader((t for _, t in lines), delimiter=delimiter, skipinitialspace=True)
        return [_Row(line.number, row) for line, row in zip(lines, cells, strict=False)]
    return []


def _table_in(source: Source, lines: Sequence[NumberedLine]) -> Source | None:
    """Returns a file with only the table in these lines, or None if nothing is filled in."""
    if rows := _typeset_rows(lines):
        return _as_csv(source, rows)
    return _with_lines(source, lines) if lines else None


def _as_csv(source: Source, rows: Sequence[_Row]) -> Source | None:
    def written(cells: Sequence[str]) -> str:
        csv.writer(text := io.StringIO(), delimiter=";", lineterminator="").writerow(cells)
        return text.getvalue()

    if all({*row.cells[1:]} <= {"", WALL} for row in rows[1:] or rows):
        return None
    return _with_lines(source, [NumberedLine(line, written(cells)) for line, cells in rows])


def _with_lines(source: Source, lines: Sequence[NumberedLine]) -> Source:
    """Returns a file with only these lines, each in its old place as far as it can be."""
    texts: list[str] = []
    for number, text in lines:
        texts += [*[""] * (number - 1 - len(texts)), text]
    return replace(source, content="\n".join(texts).encode())


def _answer(source: Source, problem: Problem, holds: Holds | None) -> Answer:
    """Reads values or else action values. Small whole numbers must not be taken for actions."""
    try:
        table = read_policy_file(source, problem, holds or "values")
    except InputError as error:
        try:
            table = read_policy_file(source, problem, holds or "q")
        except InputError:
            raise error from None
    numbers = table.values if table.q is None else table.q
    if numbers is None:
        raise fault(source, None, "this is a policy, and a sweep's answer is values or a Q-table")
    # A number forgets its trailing zeros, so they are looked up in the text.
    typed = _DECIMALS.findall((source.content or b"").decode(errors="ignore"))
    places = {float(f"{a}.{b}"): len(b) for a, b in sorted(typed, key=lambda each: len(each[1]))}
    decimals = [
        places.get(size, len(np.format_float_positional(size).partition(".")[2]))
        for size in np.abs(numbers).tolist()
    ]
    return Answer(numbers, table.q is not None, decimals)
