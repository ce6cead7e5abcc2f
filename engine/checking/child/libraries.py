"""Adapts libraries to a run that nobody watches, and gives them back their retired names."""

from __future__ import annotations

import builtins
import collections.abc
import concurrent.futures
import io
import linecache
import math
import multiprocessing
import os
import random
import re
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

from .instrument import RECORDER
from .stand_ins import Anything

_OLD_NUMPY = {
    "Inf": "inf",
    "Infinity": "inf",
    "infty": "inf",
    "PINF": "inf",
    "NaN": "nan",
    "NAN": "nan",
    "float_": "float64",
    "bool8": "bool_",
    "product": "prod",
    "alltrue": "all",
    "round_": "round",
    "mat": "asmatrix",
    "row_stack": "vstack",
    "in1d": "isin",
    "unicode_": "str_",
}
_FIRST_JOBS = 4
_ANSWERS = (
    (r"^(?=.*\bint\().*(episode|iter|epoch|step)", "300"),
    (r"^(?=.*\bint\().*(size|row|col|width|height|number)", "4"),
    (r"\bint\(", "1"),
    (r"^(?=.*\bfloat\().*(gamma|discount)", "0.9"),
    (r"\bfloat\(", "0.1"),
)
_DATA, _NO_DATA = (".txt", ".csv", ".json", ".in"), r"(?i)readme|requirements|licen|out"
_YES_OR_NO = ("y", "Y", "yes", "n", "N", "no", "q", "quit", "exit", "0")
questions: collections.Counter[tuple[str, int]] = collections.Counter()
"""How often input was asked for, by file and line."""


def _nothing(*arguments: Any, **options: Any) -> None:
    """Replaces a function that waits or shows."""


class _Pool:
    """Does the work of a pool of processes in this one, where it is recorded."""

    def __init__(self, processes: Any = None, initializer: Any = None, *_: Any, **options: Any):
        if initializer:
            initializer(*options.get("initargs", _[0] if _ else ()))

    def __enter__(self) -> _Pool:
        return self

    __exit__ = close = join = terminate = shutdown = _nothing

    def starmap(self, function: Any, jobs: Any, chunksize: Any = None) -> list[Any]:
        """Runs the jobs in turn. Once they are cut short, the rest repeat the last result."""
        results: list[Any] = []
        earlier = len(cuts := getattr(builtins, RECORDER).cuts)
        for job in jobs:
            is_late = len(results) >= _FIRST_JOBS and len(cuts) > earlier
            results.append(results[-1] if is_late else function(*job))
        return results

    def map(self, function: Any, *jobs: Any, chunksize: Any = None) -> list[Any]:
        return self.starmap(function, zip(*(each for each in jobs if not isinstance(each, int))))

    imap = imap_unordered = map

    def submit(self, function: Any, *arguments: Any, **options: Any) -> Any:
        future: Any = concurrent.futures.Future()
        future.set_result(function(*arguments, **options))
        future.get, future.wait = future.result, _nothing
        return future

    def apply_async(self, function: Any, args: Any = (), kwds: Any = (), **_: Any) -> Any:
        return self.submit(function, *args, **dict(kwds))


def _input(prompt: object = "") -> str:
    """Stands in for `input`: a number, a file, a menu's next choice or nothing, by its line."""
    caller = sys._getframe(1)
    while caller.f_back and caller.f_globals.get("__package__") == __package__:
        caller = caller.f_back
    place = caller.f_code.co_filename, caller.f_lineno
    line, *later = linecache.getlines(place[0])[place[1] - 1 :] or [""]
    answers = [next((a for pattern, a in _ANSWERS if re.search(pattern, line.lower())), "")]
    if re.search(r"(?i)file|path", line) and not answers[0]:
        files = (each for each in Path(place[0]).parent.iterdir() if each.suffix in _DATA)
        answers = [
            min((each.name for each in files if not re.match(_NO_DATA, each.name)), default="")
        ]
    if name := re.match(r"\s*([\w.]+) *=", line):
        compared = rf"\b{name[1]}[.\w()]* *(?:[=!]=|(?:not )?in) *[\[({{]?['\"]?(\w+)"
        choices = list(dict.fromkeys(re.findall(compared, "".join(later))))
        # An empty line is the usual answer to "Load the saved table?".
        answers = choices if choices and choices[0] not in _YES_OR_NO else [*answers, *choices]
    questions[place] += 1
    return answers[(questions[place] - 1) % len(answers)]


class _NoInput(io.StringIO):
    """An empty standard input, which notes that it was read."""

    def readline(self, size: int | None = -1, /) -> str:  # type: ignore[override]
        questions["", 0] += 1
        return ""

    read = readline


def leave_unattended() -> None:
    """Disables sleeps, prompts, shell commands and process pools, and seeds `random`."""
    vars(time).update(sleep=_nothing, clock=time.process_time)
    vars(builtins).update(input=_input, breakpoint=_nothing)
    vars(builtins).update(get_ipython=Anything(), display=_nothing)
    vars(os)["system"] = lambda command: 0
    vars(multiprocessing)["Pool"] = vars(concurrent.futures)["ProcessPoolExecutor"] = _Pool
    sys.stdin = _NoInput()
    warnings.simplefilter("ignore")
    random.seed(0)


def restore_old_python() -> None:
    """Restores the abstract classes of `collections`, a set's sample and a float's factorial."""
    sample, abc, factorial = random.sample, collections.abc, math.factorial
    vars(math)["factorial"] = lambda n: factorial(int(n) if n == int(n) else n)

    def of_any(items: Any, *arguments: Any, **options: Any) -> Any:
        return sample(tuple(items) if isinstance(items, abc.Set) else items, *arguments, **options)

    vars(random)["sample"] = of_any
    vars(collections).update(
        {name: getattr(abc, name) for name in ("Iterable", "Mapping", "Sequence", "Callable")}
    )


def _refuse_arguments(parser: Any, message: str) -> None:
    raise SystemExit(message)


def _numpy(np: Any) -> None:
    old = {name: getattr(np, new) for name, new in _OLD_NUMPY.items()}
    old.update(float=float, int=int, bool=bool, object=object, str=str, NINF=-np.inf)
    old.update(asscalar=lambda array: array.item(), math=math)
    vars(np).update({name: each for name, each in old.items() if name not in vars(np)})
    # Before NumPy 2, `from numpy import *` left these builtins alone.
    np.__all__ = [name for name in np.__all__ if name not in ("max", "min", "abs", "round", "bool")]
    np.random.seed(0)
    # Every generator that is given no seed draws one from here.
    np.random.bit_generator.randbits = random.Random(0).getrandbits


def _pandas(pd: Any) -> None:
    def append(frame: Any, rows: Any, ignore_index: bool = False, **options: Any) -> Any:
        rows = pd.DataFrame([rows] if isinstance(rows, (dict, pd.Series)) else rows)
        return pd.concat([frame, rows], ignore_index=ignore_index).infer_objects()

    def widened(table: Any, key: Any, value: Any) -> None:
        """Stores a value in a pandas table, and converts the table to floats if it must.

        Before pandas 3, a column of integers became one of floats when it was given a float.
        """
        try:
            store(table, key, value)
        except TypeError:
            table.obj._mgr = table.obj.astype(float)._mgr
            store(table, key, value)

    if not hasattr(pd.DataFrame, "append"):
        pd.DataFrame.append = append
    pd.DataFrame.ix = pd.DataFrame.loc
    for kind in (pd.DataFrame, pd.Series):
        kind.plot = kind.hist = Anything()
    indexer = pd.core.indexing._LocationIndexer
    store, indexer.__setitem__ = indexer.__setitem__, widened


def _pygame(pygame: Any) -> None:
    clock = SimpleNamespace(tick=lambda rate=0: 0, get_fps=lambda: 0.0)
    vars(pygame.time).update(wait=_nothing, delay=_nothing, Clock=lambda: clock)


ADAPTERS: dict[str, Callable[[ModuleType], None]] = {
    "argparse": lambda module: setattr(module.ArgumentParser, "error", _refuse_arguments),
    "numpy": _numpy,
    "pandas": _pandas,
    "pygame": _pygame,
    "cv2": lambda cv2: vars(cv2).update(imshow=_nothing, waitKey=lambda delay=0: -1),
}
