"""The rows of a CSV file of moves, as arrays. Each different text is then converted only once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import count, islice
from operator import call
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.errors import InputError
from engine.files import Source
from engine.formats.move_columns import MoveColumns
from engine.formats.text import decoded, fault

_Parse: TypeAlias = Callable[[str], float]
_Texts: TypeAlias = defaultdict[str, int]


class MoveTable(NamedTuple):
    source: Source
    lines: Ints
    """By row, its line in the file."""
    columns: Mapping[str, Floats]
    """A column of text holds each cell's place among its `texts`."""
    texts: Mapping[str, _Texts]
    """In order of appearance. The state and the next state share theirs."""

    def converted(self, convert: Callable[[str], object], *names: str) -> np.ndarray:
        """Returns a row of converted cells for each of some columns that share their texts."""
        cells, values = np.array([self.columns[name] for name in names], np.int32), []
        for place, text in enumerate(self.texts[names[0]]):
            try:
                values.append(convert(text))
            except InputError as error:
                self.refuse((cells == place).any(axis=0), error)
        return np.asarray(np.array(values)[cells])

    def blank(self, name: str) -> Flags:
        return self.converted(lambda text: not text.strip(), name).ravel()

    def refuse(self, rows: Flags, cause: object) -> None:
        """Raises the fault of the first of these rows, if there are any."""
        if rows.any():
            raise fault(self.source, self.lines[rows.argmax()], cause) from None


def read_moves(
    source: Source, found: MoveColumns, numbers: Mapping[str, _Parse], mark: str
) -> MoveTable:
    """`numbers` has the parsers of the columns that are not text, and `mark` their decimal mark."""
    table = _by_numpy(source, found, numbers) if mark == "." else None
    table = table or _row_by_row(source, found, numbers)
    if not len(table.lines):
        raise fault(source, None, "there are no rows below the header")
    return table


def _new_texts(found: MoveColumns) -> dict[str, _Texts]:
    others = (*found.columns.required, *found.columns.optional)[len(found.parts) or 2 :]
    states: _Texts = defaultdict(count().__next__)
    return {"state": states, "next_state": states} | {
        name: defaultdict(count().__next__) for name in others
    }


def _row_by_row(source: Source, found: MoveColumns, numbers: Mapping[str, _Parse]) -> MoveTable:
    texts, lines, cells = _new_texts(found), array("i"), array("d")
    parsers = [numbers.get(name, own.__getitem__) for name, own in texts.items()]
    for line, row in found.rows(source):
        lines.append(line)
        try:
            cells.extend(map(call, parsers, row))
        except InputError as error:
            raise fault(source, line, error) from None
    columns = dict(zip(texts, np.frombuffer(cells).reshape(-1, len(texts)).T, strict=True))
    return MoveTable(source, np.frombuffer(lines, np.int32), columns, texts)


def _by_numpy(
    source: Source, found: MoveColumns, numbers: Mapping[str, _Parse]
) -> MoveTable | None:
    """Reads a file as programs write it, in a third of the time. Returns None for any other.

    Such a file has a full row on every line, with plain numbers, and quotes only around cells.
    """
    header, texts, content = found.header, _new_texts(found), (source.content or b"").rstrip()
    names, rows = found.columns.named(header.cells), content.count(b"\n") + 1 - header.line
    if (
        rows < 2
        or found.parts
        or found.missing
        or header.delimiter == " "
        or names.index("next_state") < names.index("state")
        or b' "' in content
        or content.count(b'"') % 2
    ):
        return None
    next(found.rows(source), None)  # This refuses a header that is at fault.
    converters: dict[int | str, _Parse] = {
        place: texts[name].__getitem__ if name in texts else len
        for place, name in enumerate(names)
        if name not in numbers
    }
    try:
        body = islice(decoded(source), header.line, None)
        table = np.loadtxt(
            body, delimiter=header.delimiter, comments=None, quotechar='"', converters=converters
        )
    except ValueError:
        return None
    if table.shape != (rows, len(names)) or not np.isfinite(table).all():
        return None
    columns = {
        name: table[:, names.index(name)] if name in names else np.full(rows, own[""])
        for name, own in texts.items()
    }
    return MoveTable(source, np.arange(rows, dtype=np.int32) + header.line + 1, columns, texts)
