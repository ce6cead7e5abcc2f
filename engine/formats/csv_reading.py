"""CSV as spreadsheets save it: any usual delimiter, titles above the header, columns by name."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cached_property
from itertools import chain, islice, product
from operator import itemgetter
from typing import NamedTuple

from engine.files import Source
from engine.formats.text import FIRST_LINES, decoded, fault
from engine.typed_text import quoted

_DELIMITERS = ",;\t| "
_IGNORED_IN_A_HEADING = re.compile(r"\([^()]*\)|[\s_\-.:#]")

_DECIMAL_POINT = re.compile(r"\b0\.|\.(?!\d{3}\b)")


@dataclass(frozen=True)
class CsvColumns:
    """The columns of one kind of file."""

    required: tuple[str, ...]
    optional: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)
    """Other headings for a column, in lower case and without spaces or underscores."""

    def named(self, cells: Sequence[str]) -> list[str]:
        """Returns the column that each heading names. An unknown heading is only normalised."""
        return [self._known.get(heading, heading) for heading in map(_plain, cells)]

    @cached_property
    def _known(self) -> dict[str, str]:
        return {_plain(name): name for name in (*self.required, *self.optional)} | {**self.aliases}


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]
    found: int
    """How many of the required columns it has."""


def find_header(source: Source, columns: CsvColumns) -> Header | None:
    """Returns the line near the top that names the most required columns, if there is one."""
    best = None
    lines = list(enumerate(islice(decoded(source), FIRST_LINES), 1))
    for delimiter, (line, text) in product(_DELIMITERS, lines):
        if len(text) < csv.field_size_limit() and re.search(r"[A-Za-z]", text):
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
            found = len({*columns.named(cells)} & {*columns.required})
            if found > (best.found if best else 0):
                best = Header(line, delimiter, cells, found)
            if found == len(columns.required):
                break
    return best


def read_rows(
    source: Source, columns: CsvColumns, header: Header | None = None
) -> Iterator[tuple[int, Sequence[str]]]:
    """Yields each row's line number and its cells, ordered as `columns`. Absent cells are empty."""
    header = header or find_header(source, columns)
    if header is None:
        raise fault(source, None, f"there is no header. It must be {','.join(columns.required)}")
    width = len(header.cells)
    pick = itemgetter(*_places(source, header, columns))
    # Only a quotation that is never closed swallows the two empty lines at the end.
    body = chain(islice(decoded(source), header.line, None), "\n\n")
    reader = csv.reader(body, delimiter=header.delimiter, skipinitialspace=True)
    line = header.line + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith("\n\n"):
                raise fault(source, line, "a quotation mark is opened and never closed")
            if len(cells) > width and any(map(str.strip, cells[width:])):
                hint = f"Put quotes around a name or number that holds {header.delimiter!r}"
                cause = f"this row has {len(cells)} cells, and the header {width}. {hint}"
                raise fault(source, line, cause)
            if _has_data(cells) and cells != header.cells:
                cells += [""] * (width + 1 - len(cells))
                yield line, pick(cells)
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise fault(source, line, f"this is not valid CSV ({error}). Check its quotes") from None


def decimal_mark(header: Header, numbers: str) -> str:
    """Semicolons go with decimal commas, unless a number such as 1.5 shows otherwise."""
    return "," if header.delimiter == ";" and not _DECIMAL_POINT.search(numbers) else "."


def _has_data(cells: Sequence[str]) -> bool:
    """Returns False for an empty row, and for a lone comment or Markdown fence."""
    if cells and cells[0][:1].isalnum():
        return True
    comment = bool(cells) and cells[0].startswith(("#", "```"))
    return bool("".join(cells[1:] if comment else cells).strip())


def _plain(heading: str) -> str:
    return _IGNORED_IN_A_HEADING.sub("", heading).lower()


def _places(source: Source, header: Header, columns: CsvColumns) -> Iterator[int]:
    """Yields each column's index. An absent optional one gets the empty cell after the row."""
    names = columns.named(header.cells)
    for column in (*columns.required, *columns.optional):
        if names.count(column) > 1:
            raise fault(source, header.line, f"there is more than one {column} column")
        if column in names:
            yield names.index(column)
            continue
        others = [name for name in names if name not in (*columns.required, *columns.optional)]
        if close := get_close_matches(column, others, n=1, cutoff=0.75):
            heading = quoted(header.cells[names.index(close[0])].strip())
            raise fault(source, header.line, f"there is a column {heading}. Did you mean {column}?")
        if column in columns.required:
            cause = f"there is no {column} column. The header needs {','.join(columns.required)}"
            raise fault(source, header.line, cause)
        yield len(names)
