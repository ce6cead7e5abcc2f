"""What every text format shares: decoding, numbered lines, and errors that name the line."""

import ast
import io
import json
import re
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any, NamedTuple

from engine.errors import InputError
from engine.files import Source
from engine.typed_text import printable

FIRST_LINES = 200


class NumberedLine(NamedTuple):
    number: int
    """From 1, as an editor counts."""
    text: str


def decoded(source: Source) -> Iterator[str]:
    """Yields every line, with any kind of line ending turned into a newline."""
    # Such a file may happen to be valid UTF-8.
    if re.match(rb"MATLAB \d\.\d MAT-file", source.content or b""):
        cause = (
            "this is a MATLAB file (.mat). Save a table with writematrix(Q, 'q.csv'), or convert a "
            "model in Python with scipy.io.loadmat and numpy.savez(path, P=P, R=R)"
        )
        raise fault(source, None, cause)
    try:
        yield from io.TextIOWrapper(io.BytesIO(source.content or b""), encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise fault(source, None, _why_not_text(source.name, source.content or b"")) from None


def why_not_pickle(loading: str) -> str:
    """Returns the refusal of a pickle. `loading` is the Python expression that would open it."""
    return (
        "this is a Python pickle, which is never opened, since it can run code. If you trust it, "
        f"convert it in Python: import engine, numpy, pickle; engine.save({loading}, 'table.json')"
        " and then name table.json"
    )


def _why_not_text(name: str, content: bytes) -> str:
    zipped = content.startswith(b"PK\x03\x04")
    if zipped and (b"xl/workbook" in content or b"opendocument.spreadsheet" in content):
        return 'this is a workbook. Save the sheet as "CSV UTF-8"'
    if zipped and b".npy" in content:
        return "this is an archive of NumPy arrays (.npz), and a text file is needed here"
    if zipped:
        return "this is a zip archive. Unpack it, and name the file inside"
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        return 'this is an Excel 97-2003 workbook or other Office file. Save it as "CSV UTF-8"'
    if content.startswith(b"\x93NUMPY"):
        return (
            "this is a single NumPy array (.npy). Save a model with numpy.savez(path, P=P, R=R), "
            "and a map with numpy.savetxt"
        )
    if content.startswith(b"\x89HDF"):
        return "this is an HDF5 file. Read it with h5py, and save the table with numpy.save"
    if content.startswith(b"\x1f\x8b"):
        return "this is compressed with gzip. Unpack it, and name the file inside"
    if re.match(rb"\x80[\x02-\x05]", content):
        return why_not_pickle(f"pickle.load(open({name!r}, 'rb'))")
    return 'this is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8")'


def lines_of(source: Source) -> Iterator[NumberedLine]:
    """Yields the numbered, stripped lines, apart from blank ones and Markdown fences."""
    for number, text in enumerate(decoded(source), 1):
        if (stripped := text.strip()) and not stripped.startswith("```"):
            yield NumberedLine(number, stripped)


def first_lines(source: Source) -> list[NumberedLine]:
    """Returns enough lines to detect a file's format."""
    return list(islice(lines_of(source), FIRST_LINES))


def toml_document(source: Source) -> dict[str, Any]:
    # Text copied from a web page brings no-break spaces, and often its Markdown fence.
    text = re.sub(r"(?m)^```\w*$", "", "".join(decoded(source))).replace("\xa0", " ")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error))
        line, cause = (int(place[2]), place[1]) if place else (None, error)
        raise fault(source, line, f"this is not valid TOML: {cause}") from None


def line_of_key(lines: Iterable[NumberedLine], key: str) -> int | None:
    """Finds the line that sets a key of TOML, since the parser keeps no positions.

    A key may have dashes for underscores. Another case counts only if none has the same.
    """
    name = "[-_]".join(map(re.escape, re.split("[-_]", key)))
    setting = rf"""(^|[\[{{,.])\s*["']?-*{name}["']?\s*(\.["'\w-]+\s*)*[=\]]"""
    found = [line for line in lines if re.search(setting, line.text, re.I)]
    same_case = [line for line in found if re.search(setting, line.text)]
    return next((line.number for line in same_case or found), None)


def literal_of(source: Source) -> Any:
    """Reads JSON, or a dictionary or list as Python prints it. Nothing in it is run."""
    text = re.sub(r"(?m)^\s*(```\w*|//.*)$", "", "".join(decoded(source)))
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        printed = re.sub(r"^\s*\w+\s*=|\b(np\.\w+|array)(?=\()|,\s*dtype=\w+", "", text)
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            flags = re.sub(r"(?i)\b(?:np\.)?(true|false)_?(?=\s*[,\])])", _as_python, printed)
            return ast.literal_eval(flags.strip())
        line, cause = getattr(error, "lineno", None), getattr(error, "msg", error)
        raise fault(source, line, f"this is not valid JSON: {cause}") from None


def _as_python(flag: re.Match[str]) -> str:
    return flag[1].capitalize()


def fault(source: Source, line: int | None, cause: object) -> InputError:
    """Returns the error for a wrong file. `line` is None if no single line is the cause."""
    place = source.name if line is None else f"{source.name}, line {line}"
    sentence = str(cause) if str(cause).endswith((".", "?")) else f"{cause}."
    return InputError(printable(f"{place}: {sentence}"))


@contextmanager
def blaming(source: Source, line: int | None = None) -> Iterator[None]:
    """Adds the file and line to any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise fault(source, line, error) from None
