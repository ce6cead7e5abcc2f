"""CSV that a spreadsheet opens without running anything, and that reads back unchanged."""

import csv
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

from engine.folders import writing
from engine.formats.text import printable

# Text that already has apostrophes before the sign gets one more, so the escape can be undone.
_FORMULA = re.compile(r"[' ]*[=+\-@]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII)


def write_csv(
    file_or_path: TextIO | Path | str, header: Iterable[str], rows: Iterable[Iterable[object]]
) -> None:
    """None and NaN are written as empty cells."""
    if isinstance(file_or_path, Path | str):
        path = Path(file_or_path)
        with writing(path), path.open("w", encoding="utf-8", newline="") as file:
            write_csv(file, header, rows)
        return
    writer = csv.writer(file_or_path, lineterminator="\n")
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
