"""The headings of a CSV file of moves, whose states have one column or one for each variable."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.files import Source
from engine.formats.csv_reading import CsvColumns, Header, find_header, read_rows
from engine.formats.names import as_whole
from engine.formats.text import fault

ALIASES = {
    **dict.fromkeys(("idstatefrom", "from", "fromstate", "currentstate"), "state"),
    **dict.fromkeys(("idstateto", "to", "tostate", "next"), "next_state"),
    "idaction": "action",
}
_STATES = ("state", "next_state")


def next_headings(heading: str) -> list[str]:
    """Returns the headings that a column may have one move later, in their normalised form."""
    stem = re.sub("^(current|state)", "", heading)
    before = ("next", "new", "nextstate")
    after = ("next", "new", "'", "′", "’", "prime", "p", "+1")
    return [
        *(word + name for word in before for name in (heading, stem) if name),
        *(heading + word for word in after),
    ]


class MoveColumns(NamedTuple):
    """A file's columns, which begin with state and next_state whatever it has in their place."""

    header: Header
    columns: CsvColumns
    parts: Sequence[str]
    """The columns of the state's variables and then of the next state's, if they have their own."""
    variables: Sequence[str]

    @property
    def missing(self) -> set[str]:
        return {*self.columns.required} - {*self.columns.named(self.header.cells)}

    def rows(self, source: Source) -> Iterator[tuple[int, Sequence[str]]]:
        """Yields rows as `read_rows` does. A state of several columns is named as a tuple."""
        rows = read_rows(source, self.columns, self.header)
        return self._joined(source, rows) if self.parts else rows

    def _joined(
        self, source: Source, rows: Iterator[tuple[int, Sequence[str]]]
    ) -> Iterator[tuple[int, Sequence[str]]]:
        count = len(self.variables)
        names: dict[Sequence[str], str] = {}

        def name_of(cells: Sequence[str], line: int) -> str:
            # A comma would part the variable in two, so a decimal comma becomes a point.
            parts = [as_whole(cell.strip().replace(",", ".")) for cell in cells]
            if any(parts) and not all(parts):
                raise fault(source, line, f"a state has no {self.variables[parts.index('')]}")
            name = f"({', '.join(parts)})" if count > 1 and any(parts) else parts[0]
            return names.setdefault(cells, name)

        for line, cells in rows:
            state, following = cells[:count], cells[count : 2 * count]
            first = names.get(state) or name_of(state, line)
            yield (
                line,
                (first, names.get(following) or name_of(following, line), *cells[2 * count :]),
            )


def move_columns(source: Source, columns: CsvColumns) -> MoveColumns | None:
    """Finds the header. Variables are pairs such as x and next_x, or listed as in state (x, y)."""
    if (header := find_header(source, columns)) is None:
        return None
    names = columns.named(header.cells)
    if {*_STATES} <= {*names}:
        listed = re.search(r"\((.+[,;].+)\)", header.cells[names.index("state")])
        return MoveColumns(header, columns, (), re.split("[,;]", listed[1]) if listed else ())
    plain = CsvColumns(()).named(header.cells)
    others = {*columns.required, *columns.optional} - {*_STATES}
    pairs = {
        heading: later
        for heading, name in zip(plain, names, strict=True)
        # A variable may have a column's short name, such as r, if that column is there as well.
        if heading and (name not in others or (heading != name and names.count(name) > 1))
        for later in next_headings(heading)
        if later in plain
    }
    if not pairs:
        return MoveColumns(header, columns, (), ())
    parts = (*pairs, *pairs.values())
    aliases = {alias: name for alias, name in columns.aliases.items() if alias not in parts}
    columns = replace(columns, required=(*parts, *columns.required[2:]), aliases=aliases)
    return MoveColumns(header, columns, parts, [header.cells[plain.index(p)] for p in pairs])
