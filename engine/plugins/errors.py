"""Turns an exception in the user's code, or a kernel that cannot compile, into one line."""

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from engine.errors import InputError
from engine.typed_text import printable

_MAX_CAUSE_LENGTH = 200
_COMPILER_CAUSES = (
    (
        r"setattr|No definition for lowering .*\.\w+ =",
        "it assigns to self, not into an array",
    ),
    (r"Untyped global name '(\w+)'", "it uses {}, which is not a kernel"),
    (r"Unknown attribute '(\w+)'", "it uses .{}, which compiled code does not have"),
    (r"Use of unsupported NumPy function '([\w.]+)'", "it uses {}, which cannot be compiled"),
    (r"(?s).*>>> (\w+)\(", "compiled code cannot apply {} to these types"),
    (r"(?m)^((?:Cannot|Can't|Unsupported|Use of unsupported) .*)", "{}"),
)


@contextmanager
def explained(file: str) -> Iterator[None]:
    """Reports an exception with the last line of `file` that it passed through."""
    try:
        yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(printable(_message(file, error))) from error


def _message(file: str, error: BaseException) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    if frames and "numba" in Path(frames[-1].filename).parts:
        return _compiler_message(file, str(error))
    lines = [f.lineno for f in frames if f.filename == file]
    said = str(error)
    if isinstance(error, SyntaxError):
        file, lines, said = error.filename or file, [error.lineno], error.msg
    cause = " ".join(said.split())[:_MAX_CAUSE_LENGTH]
    return f"{_place(file, lines[-1] if lines else None)}: {type(error).__name__}: {cause}"


def _compiler_message(file: str, report: str) -> str:
    report = re.sub(r"\x1b\[[0-9;]*m", "", report)
    line = re.search(rf'{re.escape(Path(file).name)}(?:", line | \()(\d+)', report)
    cause = "numba does not support this"
    for pattern, sentence in _COMPILER_CAUSES:
        if found := re.search(pattern, report):
            cause = sentence.format(*found.groups())[:_MAX_CAUSE_LENGTH]
            break
    place = _place(file, int(line[1]) if line else None)
    return f"{place}: this cannot be compiled: {cause}. Without @engine.kernel it runs as Python."


def _place(file: str, line: int | None) -> str:
    return Path(file).name if line is None else f"{Path(file).name}, line {line}"
