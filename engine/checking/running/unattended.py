"""Lets a script run with nobody watching: it neither waits, prompts, prints nor needs a display."""

import builtins
import io
import os
import random
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from itertools import count
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from unittest.mock import patch

import numpy as np

from engine.checking.recording.instrument import instrumented
from engine.checking.recording.program import Program

_FOR_DISPLAY = {
    *("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly", "imageio", "PIL", "cv2"),
    *("tqdm", "IPython", "tabulate", "termcolor", "colorama", "pandas", "tensorboardX"),
}
_ALWAYS_REPLACED = {"pygame", "pyvirtualdisplay", "wandb", "tkinter", "turtle"}


class _Anything:
    """Accepts whatever is asked of a library for display. As a progress bar it yields its items."""

    def __init__(self, items: Any = None) -> None:
        self._items = items

    def __call__(self, *arguments: Any, **options: Any) -> "_Anything":
        return _Anything()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name == "tqdm":
            return lambda iterable=None, *arguments, **options: _Anything(iterable)
        if name == "trange":
            return lambda *limits, **options: _Anything(range(*limits))
        return _Anything()

    def __getitem__(self, key: Any) -> "_Anything":
        return _Anything()

    def __setitem__(self, key: Any, value: Any) -> None:
        """Keeps nothing."""

    def __iter__(self) -> Iterator[Any]:
        # Two, for `figure, axes = subplots()`.
        return iter((_Anything(), _Anything()) if self._items is None else self._items)

    def __enter__(self) -> "_Anything":
        return self

    def __exit__(self, *error: object) -> None:
        """Lets an exception pass."""


class _StandIns(MetaPathFinder, Loader):
    """Stands in for libraries that open windows, and for those that draw and are not installed."""

    def __init__(self) -> None:
        self.served: set[str] = set()

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        package = name.partition(".")[0]
        missing = name in _FOR_DISPLAY and not PathFinder.find_spec(name)
        if not (missing or package in _ALWAYS_REPLACED or package in self.served):
            return None
        self.served.add(name)
        return ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _Anything().__getattr__


class _NoWindows(MetaPathFinder, Loader):
    """Gives matplotlib the canvas that only draws to memory, whichever backend is asked for."""

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        has_window = re.fullmatch(r"matplotlib.backends.backend_(tk|qt|gtk|wx|macosx)\w*", name)
        return ModuleSpec(name, self) if has_window else None

    def exec_module(self, module: ModuleType) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg

        vars(module)["FigureCanvas"] = FigureCanvasAgg


class _OwnModules(MetaPathFinder):
    """Instruments the modules that lie beside the script."""

    def __init__(self, program: Program, folder: Path) -> None:
        self._program, self._folder = program, folder
        self.served: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        if path and name.partition(".")[0] not in self.served:
            return None
        spec = PathFinder.find_spec(name, path or [str(self._folder)])
        if not spec or not (spec.origin or "").endswith(".py"):
            return None
        program, file = self._program, Path(spec.origin or "")

        class Instrumenting(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                tree = instrumented(self.get_source(fullname) or "", file, program)
                return compile(tree, file, "exec", dont_inherit=True)

        spec.loader = Instrumenting(name, str(file))
        self.served.add(name)
        return spec


def _seeded_generators() -> Callable[..., np.random.Generator]:
    new_generator, seeds = np.random.default_rng, count(1)
    return lambda seed=None: new_generator(next(seeds) if seed is None else seed)


@contextmanager
def unattended(program: Program, module: ModuleType) -> Iterator[None]:
    """Every prompt is answered with Enter, and randomness is seeded."""
    path, earlier = Path(module.__file__ or ""), sys.modules.get(module.__name__, module)
    finders = _OwnModules(program, path.parent), _StandIns()
    replacements: list[tuple[Any, str, Any]] = [
        (time, "sleep", lambda seconds: None),
        (builtins, "input", lambda prompt="": ""),
        (builtins, "breakpoint", lambda *arguments, **options: None),
        # An exported notebook calls these two.
        (builtins, "get_ipython", _Anything()),
        (builtins, "display", _Anything()),
        # NumPy has dropped these two.
        (np, "float", float),
        (np, "int", int),
        (np.random, "default_rng", _seeded_generators()),
        (sys, "argv", [str(path)]),
        (sys, "stdin", io.StringIO()),
        (sys, "path", [str(path.parent), *sys.path]),
        (sys, "meta_path", [*finders, _NoWindows(), *sys.meta_path]),
    ]
    with ExitStack() as stack:
        for owner, name, replacement in replacements:
            stack.enter_context(patch.object(owner, name, replacement, create=True))
        nowhere = stack.enter_context(Path(os.devnull).open("w", encoding="utf-8"))
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        sys.modules[module.__name__] = module  # Dataclasses and pickle look it up by its name.
        try:
            yield
        finally:
            sys.modules[module.__name__] = earlier
            for name in finders[0].served | finders[1].served:
                sys.modules.pop(name, None)
