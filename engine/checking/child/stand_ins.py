"""Stand-ins for modules that are not installed, or that would open a window."""

from __future__ import annotations

import builtins
import dis
import inspect
import random
import re
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

from .source import GUARD

DISPLAY = re.compile(
    r"(?i)(?<![a-z])(plt|sns|fig|figure|axs?|axes|pylab|seaborn|cv2|PIL|imageio|pygame|turtle|print"
    r"|tqdm|progress|ipython|ipywidgets|jdc|tabulate|termcolor|colorama|wandb|pyvirtualdisplay|mpl)"
    r"(?![a-z])|plot|render|draw|display|show|visuali[sz]|animat|heatmap|tensorboard|tkinter"
)
"""Words of code that only shows results."""
PLOTTING = ("matplotlib", "mpl_toolkits", "pylab", "seaborn", "plotly")
"""They take a second to import, and nobody would see their pictures."""
REPLACED = (
    "tkinter",
    "Tkinter",
    "turtle",
    "PIL.ImageTk",
    "pyvirtualdisplay",
    "wandb",
    "tqdm.notebook",
    "numba",
)
"""They need a screen, a notebook or a network. Code that numba compiles could not be recorded."""


class _Base:
    """What a class inherits from a stand-in. As a window of Tk, it runs what is scheduled."""

    _scheduled: deque[Callable[[], Any]] = deque()  # noqa: RUF012

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Takes anything."""

    def __getattr__(self, name: str) -> Any:
        return getattr(Anything(), name)

    def after(self, delay: int, function: Any = None, *arguments: Any) -> None:
        if function:
            self._scheduled.append(lambda: function(*arguments))

    def mainloop(self) -> None:
        while self._scheduled:
            self._scheduled.popleft()()
        wait_for_threads(daemons=True)


def wait_for_threads(daemons: bool = False) -> None:
    for thread in threading.enumerate():
        if thread is not threading.current_thread() and (daemons or not thread.daemon):
            thread.join()


class Anything:
    """Accepts whatever is asked of it. As a progress bar it yields its items."""

    def __init__(self, items: Any = None) -> None:
        self._items = items

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        first = arguments[0] if arguments else options.get("iterable")
        if inspect.isfunction(first):  # As a decorator.
            return first
        return Anything(first if hasattr(first, "__iter__") else None)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if name in ("trange", "tnrange", "prange"):
            return lambda *limits, **options: Anything(range(*limits))
        return Anything()

    def __iter__(self) -> Iterator[Any]:
        """Yields as many as the caller unpacks, as in `figure, (left, right) = subplots(1, 2)`."""
        caller = sys._getframe(1)
        operation, length = caller.f_code.co_code[caller.f_lasti :][:2]
        if dis.opname[operation] == "UNPACK_SEQUENCE":
            return iter([Anything()] * length)
        return iter([Anything()] * 2 if self._items is None else self._items)

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        return (type("StandIn", (_Base,), {}),)

    def _itself(self, *arguments: Any) -> Anything:
        return self

    def _no(self, *arguments: Any) -> bool:
        return False

    __getitem__ = __setitem__ = __enter__ = __add__ = __radd__ = __sub__ = __rsub__ = _itself
    __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __floordiv__ = __or__ = __neg__ = _itself
    __exit__ = __bool__ = __lt__ = __gt__ = __le__ = __ge__ = _no


class _Canvas(_Base):
    """Keeps where its items are, since many mazes have no other record of the agent's place."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self._items: list[list[float]] = [[]]

    def _create(self, *place: Any, **options: Any) -> int:
        self._items.append([])
        self.coords(len(self._items) - 1, *place)
        return len(self._items) - 1

    create_rectangle = create_oval = create_image = create_text = create_polygon = _create

    def coords(self, item: int, *place: Any) -> list[float]:
        if place:
            parts = (part if hasattr(part, "__iter__") else [part] for part in place)
            self._items[item] = [float(number) for part in parts for number in part]
        return list(self._items[item])

    def move(self, item: int, *by: float) -> None:
        self._items[item] = [x + float(by[n % 2]) for n, x in enumerate(self._items[item])]


class _Button(_Base):
    """Is pressed a few times by the main loop, if it is one that starts some work."""

    def __init__(self, *arguments: Any, command: Any = None, text: Any = "", **options: Any):
        if command and re.search(r"(?i)train|learn|start|run|solve|step|iter|eval|calc", str(text)):
            self._scheduled.extend([command] * 3)


class Counter(dict):  # type: ignore[type-arg]
    """CS188's dictionary, in which every key starts at 0."""

    def __missing__(self, key: Any) -> int:
        return self.setdefault(key, 0)  # type: ignore[no-any-return]

    def copy(self) -> Counter:
        return Counter(self)

    def argMax(self) -> Any:
        return max(self, key=self.__getitem__, default=None)

    def __mul__(self, other: Any) -> Any:
        return sum(self[key] * other[key] for key in self if key in other)


class _ReinforcementAgent(_Base):
    """CS188's base class of learners."""

    def __init__(self, actionFn: Any, epsilon: float, alpha: float, gamma: float, **_: Any) -> None:
        self.getLegalActions = actionFn
        self.epsilon, self.alpha, self.discount = epsilon, alpha, gamma


_TK = {"Tk": _Base, "Canvas": _Canvas, "Button": _Button, "mainloop": _Base().mainloop}
_PARTS: dict[str, dict[str, Any]] = {
    "tkinter": _TK,
    "Tkinter": _TK,
    "tkinter.ttk": _TK,
    "IPython": {"get_ipython": lambda: None},
    "util": {"Counter": Counter, "flipCoin": lambda p: random.random() < p},
    "learningAgents": {"ReinforcementAgent": _ReinforcementAgent},
}


def fill(module: ModuleType) -> None:
    """Makes an empty module a stand-in."""

    def attribute(name: str) -> Any:
        if module.__name__.endswith("pylab") and name[0] != "_":  # It has NumPy's names too.
            return getattr(import_module("numpy"), name, Anything())
        if name != "__all__":
            return getattr(Anything(), name)
        # For `import *`: every name that the program uses, and the importer does not have yet.
        frame = sys._getframe(1)
        while "importlib" in frame.f_code.co_filename and frame.f_back:
            frame = frame.f_back
        names = getattr(builtins, GUARD).names - {*frame.f_globals, *vars(builtins)}
        return [each for each in names if each[0] != "_" and DISPLAY.search(module.__name__)]

    vars(module).update(_PARTS.get(module.__name__, {}), __getattr__=attribute)
