"""CSV that a spreadsheet opens without running anything, and that reads back unchanged."""

import csv
import io
import math
import os
import re
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from engine.files import writing
from engine.typed_text import printable

CSV_ENCODING = "utf-8-sig"
"""Without the byte-order mark, Excel reads a file in the system's code page."""

# Text that already has apostrophes before the sign gets one more, so the escape can be undone.
_FORMULA = re.compile(r"[' ]*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII)


def write_csv(
    file_or_path: TextIO | Path | str, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> None:
    """None and NaN are written as empty cells. A redirected stream is switched to UTF-8."""
    if isinstance(file_or_path, Path | str):
        path = Path(file_or_path)
        with writing(path), path.open("w", encoding=CSV_ENCODING, newline="") as file:
            _write_rows(file, header, rows)
        return
    if isinstance(file_or_path, io.TextIOWrapper) and not file_or_path.isatty():
        file_or_path.reconfigure(encoding="utf-8")
        # A pipe leads to a program, which would take the mark for part of the first heading.
        if _is_empty_file(file_or_path):
            file_or_path.write("\N{BYTE ORDER MARK}")
    _write_rows(file_or_path, header, rows)


def _is_empty_file(stream: TextIO) -> bool:
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        return stat.S_ISREG(status.st_mode) and status.st_size == 0
    return False


def _write_rows(file: TextIO, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(map(_cell, row) for row in rows)


def unescaped(cell: str) -> str:
    """A cell without the apostrophe that `write_csv` puts before a would-be formula."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def whole(figure: float) -> float | int:
    """A count, without the `.0` that it gained in an array."""
    return int(figure) if figure.is_integer() and abs(figure) < 1e15 else figure


def _cell(value: object) -> object:
    if isinstance(value, float):
        return None if math.isnan(value) else value
    if value is None:
        return None
    text = printable(str(value))
    return f"'{text}" if _FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text
