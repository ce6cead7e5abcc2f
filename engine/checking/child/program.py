"""The user's program: compiles its files with the recorder in them, and keeps it going."""

from __future__ import annotations
import __future__

import ast
import builtins
import linecache
import marshal
import sys
import traceback
from collections import Counter
from pathlib import Path
from types import CodeType
from typing import Any

from .messages import Refusal
from .recorder import Recorder, SeenEnough
from .source import GUARD, Guards, Leniency, parsed
from .stand_ins import DISPLAY, Anything

_PACKAGE = str(Path(__file__).parent)
_MAX_SHOWINGS = 3


class OutOfTime(BaseException):
    """Raised in the user's code at the time limit."""


class Program:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.files: set[str] = set()
        self.failure: str | None = None
        """The traceback of the first exception that counts."""
        self.skipped: str | None = None
        """That of the first which only spoiled a display."""
        self.only_loads = False
        """Whether it is run for its definitions, so that it goes on after training is stopped."""
        self.step_lengths: set[int] = set()
        """Into how many variables the result of `step` is unpacked."""
        self.unpacks_reset = False
        self.steps = False
        """Whether it calls a method `step` at all."""
        self.imports: set[str] = set()
        self.names: set[str] = set()
        """Those of all its variables."""
        self.optional_imports: set[tuple[str, int]] = set()
        """The file and line of each import that the program can do without."""
        self._shown: Counter[str] = Counter()
        setattr(builtins, GUARD, self)

    def compiled(self, text: str, filename: str) -> CodeType:
        """Returns the user's source as instrumented code.

        Annotations are never evaluated, as from Python 3.14.
        """
        self.files.add(filename)
        linecache.cache[filename] = (len(text), None, text.splitlines(True), filename)
        tree = Leniency().visit(parsed(text, filename))
        for node in ast.walk(tree):
            self._note(node, filename)
        tree = Guards().visit(self._recorder.instrument(tree, filename, text))
        code: CodeType = compile(tree, filename, "exec", __future__.annotations.compiler_flag, True)
        return code

    def _note(self, node: ast.AST, filename: str) -> None:
        self.steps |= _method_called(node) == "step"
        if isinstance(node, ast.Try) and node.handlers:
            imports = [each for each in node.body if isinstance(each, (ast.Import, ast.ImportFrom))]
            self.optional_imports |= {(filename, each.lineno) for each in imports}
        elif isinstance(node, ast.Name):
            self.names.add(node.id)
        elif isinstance(node, ast.Import):
            self.imports |= {each.name for each in node.names}
        elif isinstance(node, ast.Subscript):
            self.unpacks_reset |= _method_called(node.value) == "reset"
        elif isinstance(node, ast.Assign) and isinstance(node.targets[0], (ast.Tuple, ast.List)):
            parts, method = node.targets[0].elts, _method_called(node.value)
            self.unpacks_reset |= method == "reset" and len(parts) == 2
            if method == "step" and not any(isinstance(part, ast.Starred) for part in parts):
                self.step_lengths.add(len(parts))

    def step_length(self, usual: tuple[int, ...] = (5, 4)) -> int:
        """Returns how many results the program expects of `step`. With 5, `reset` gives two."""
        unpacked = [length for length in usual if length in self.step_lengths]
        return unpacked[0] if unpacked else 5 if self.unpacks_reset else 4

    def note_failure(self, error: BaseException) -> None:
        """Keeps the traceback of the program's first exception.

        Once the recorder has cut a loop short, an exception may be caused by that. It then
        counts only if it kept an update from being reached, which the judgement decides.
        """
        if not self._is_of_display(error):
            self._recorder.raised.append(traceback_of(error))
        if self._recorder.cuts:
            return
        if self._is_of_display(error):
            self.skipped = self.skipped or traceback_of(error)
        else:
            self.failure = self.failure or traceback_of(error)

    def _is_of_display(self, error: BaseException) -> bool:
        """Whether the last of the user's lines that it passed through draws or prints."""
        frames = traceback.extract_tb(error.__traceback__)
        own = [n for n, frame in enumerate(frames) if frame.filename in self.files]
        if not own:
            return False
        last, *below = frames[own[-1] :]
        words = [last.name, (last.line or "").partition("#")[0], *(f.filename for f in below)]
        return any(map(DISPLAY.search, words))

    # The rewritten code calls the rest.

    def fails(self) -> None:
        """Handles an exception of a top-level statement. The next one runs, as in a notebook."""
        error: Any = sys.exc_info()[1]
        if isinstance(error, (SeenEnough, SystemExit)) and self.only_loads:
            self._recorder.begin()
        elif isinstance(error, (*self.stops(), SystemExit)):
            raise
        else:
            self.note_failure(error)

    def skips(self) -> None:
        """Handles an exception of a call: notes one from drawing or printing, and raises others."""
        error: Any = sys.exc_info()[1]
        if isinstance(error, Exception) and self._is_of_display(error):
            self.note_failure(error)
        else:
            self.skips_uneven()

    def lacks_picture(self) -> bool:
        """Returns whether drawing raised because it got a stand-in, as for a figure's pixels."""
        error: Any = sys.exc_info()[1]
        return repr(Anything.__name__) in str(error) and self._is_of_display(error)

    picture = Anything

    def skips_uneven(self) -> None:
        """Raises an exception, unless a loop that was cut may have left an array too short."""
        error: Any = sys.exc_info()[1]
        if not (self._recorder.cuts and type(error) is ValueError and "shape" in str(error)):
            raise
        self.note_failure(error)

    def stops(self) -> tuple[type[BaseException], ...]:
        return SeenEnough, OutOfTime, Refusal

    def shows(self, call: str) -> bool:
        self._shown[call] += 1
        return self._shown[call] <= _MAX_SHOWINGS

    unpacked = staticmethod(marshal.loads)

    def scalar(self, value: Any) -> Any:
        is_array = type(value).__name__ in ("ndarray", "matrix") and value.size == 1
        return value.item() if is_array else value


def _method_called(node: ast.AST) -> str | None:
    return getattr(node.func, "attr", None) if isinstance(node, ast.Call) else None


def traceback_of(error: BaseException) -> str:
    """Returns the traceback without the checker's own frames."""
    told = traceback.TracebackException.from_exception(error)
    is_syntax = isinstance(error, SyntaxError)
    # A line whose exception a guard raised again is there twice.
    is_guard = [frame.filename == __file__ for frame in told.stack[1:]] + [False]
    frames = [frame for frame, again in zip(told.stack, is_guard) if not (is_syntax or again)]
    frames = [frame for frame in frames if not frame.filename.startswith(_PACKAGE)]
    told.stack = traceback.StackSummary.from_list(frames)
    return "".join(told.format(chain=False))
