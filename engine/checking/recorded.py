"""What the recorder saw of a run: statements, stores, formulas and moves.

A formula is an *operand*: a float, which is a number of unknown origin, or the index of a node.
A node's value is a float, or an array as (shape, bytes of float64). The nodes are tuples:

    ("read", value, table, key, source)        an entry. `source` is the node of the number stored
    ("cells", value, table, path, shape, cells)   part of an array, as flat indices or None for all
    ("stack", None, -1, *operands)             a list
    (name, value, site, left, right)           add, sub, mul, truediv, pow, dot, matmul, maximum...
    (name, value, site, operand, axis)         max, min, sum, mean, argmax, argmin
    ("joined", value, site, (places, starts), *operands)   entries of arrays, laid end to end
    (name, value, site, operand)               "same" for a copy or a cast, abs, clip, int...
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from copy import copy
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats
from engine.checking.child.names import SETTINGS, is_named
from engine.checking.report import Report, Site

Key: TypeAlias = tuple[Any, ...]
Operand: TypeAlias = int | float
Packed: TypeAlias = tuple[tuple[int, ...], bytes]
Content: TypeAlias = Packed | dict[Key, Any]

_MAX_LEADING_LINES = 4
_TABLE = r"[qv]($|[\d_t])|\w*_[qv]$|val|weights?$"


class Statement(NamedTuple):
    file: str
    line: int
    last_line: int
    function: str
    kind: str
    """"update" if it looks like one, "assignment", "for", "while", "if", "other", or "start" for
    the assignment that gives a search for a max its first value."""
    target: str
    """What it assigns or appends to."""
    loop: tuple[int, int] | None
    """The first and last line of the innermost loop around it."""


class Store(NamedTuple):
    """An assignment to one entry of a table, or to many entries of an array."""

    site: int
    """A place in `Recording.statements`, or -1 for a copy."""
    table: int
    key: Key | None
    old: float | int | None
    """The entry's value if it had one. For an array, the "cells" node of what was overwritten."""
    new: Any
    """The entry as it is stored. None for an array."""
    formula: Operand | None
    when: int
    """How many nodes there were."""
    moves: int
    """How many moves had been made."""


class RecordedMove(NamedTuple):
    episode: int
    number: int
    """Both count from 1."""
    state: Any
    """None if the world was not seen to be reset."""
    action: Any
    reward: float
    next_state: Any
    terminated: bool
    truncated: bool
    flags_merged: bool
    """Whether the code was given one `done` for both."""
    is_own: bool
    """Whether the world is the user's class, so that `terminated` may be any kind of ending."""
    world: int


class Trail(NamedTuple):
    """An item that was appended to a list, as the moves of an episode are."""

    site: int
    place: int
    item: Any
    when: int


class Stretch(NamedTuple):
    """A part of the run in which everything was recorded."""

    start: int
    """Its first node."""
    is_first: bool
    contents: Mapping[int, Content]
    """At its end, the tables that were most stored to."""
    after: Mapping[int, Content]
    """For the statements that went on storing unrecorded, what their tables held in the end."""


class Test(NamedTuple):
    """One answer of a test that can end a loop. Between the stretches, only those that did."""

    site: int
    loop: int
    entered: int
    """How many nodes there were when the loop was entered."""
    when: int
    leaves: bool
    sides: tuple[float | int | None, ...]
    """The two numbers that were last compared."""


class Cut(NamedTuple):
    """A loop that the recorder ended, since it ran for long."""

    site: int
    rounds: int
    when: int


class Judged(NamedTuple):
    """A report on one algorithm, and the statements that it covers."""

    report: Report
    sites: frozenset[int]
    serving: frozenset[int] = frozenset()
    """The statements that keep its traces, which are no algorithm of their own."""
    may_plan: bool = False
    """Whether a learner that is in doubt may be a planner instead."""


class TooLongError(Exception):
    """Reading a recording's formulas has taken more operations than it may."""


class Recording:
    def __init__(self, data: Mapping[str, Any], max_operations: float = math.inf) -> None:
        self.statements = [Statement(*each) for each in data["statements"]]
        self.sources: dict[str, str] = data["sources"]
        self.code = "\n".join(self.sources.values())
        self._lines = {file: text.split("\n") for file, text in self.sources.items()}
        self.ran = set(data["ran"])
        self.raised: list[str] = data["raised"]
        """The tracebacks of its exceptions, also of those that a cut may have caused."""
        self.nodes: list[tuple[Any, ...]] = data["nodes"]
        self.stores = [Store(*each) for each in data["stores"]]
        self.moves = [RecordedMove(*each) for each in data["moves"]]
        """All of them, also between the stretches."""
        self.trails = [Trail(*each) for each in data["trails"]]
        self.stretches = [Stretch(*each) for each in data["stretches"]]
        self.cuts = [Cut(*each) for each in data["cuts"]]
        self.lengths: dict[int, int] = data["lengths"]
        """By site, how many rounds a `for` loop that was cut would have gone, or 0."""
        self.long_sums: dict[int, int] = data["long_sums"]
        """By the site of a loop, the node from which only its first rounds were run."""
        self.latest: dict[int, tuple[int, int]] = data["latest"]
        """By the site of a store, how often it ran, and after how many moves it last did."""
        self.draws: dict[int, tuple[bool, float]] = data["draws"]
        """By the place of the next move, whether a random number fell below a bound, and that."""
        self.random_actions: dict[tuple[str, int, int, int], int] = data["random_actions"]
        """How often an action was drawn, by file, line, the number of nodes then, and action."""
        self._step_sites: dict[int, int] = data["steps"]
        self.steps = list(self._step_sites)
        """How many nodes there were at each statement that is in no function and no loop."""
        self.tests = [Test(*each) for each in data["tests"]]
        self.models: list[tuple[int, Content]] = data["models"]
        """The tables P of Gymnasium's form, each after the node from which it was read."""
        self.loops: dict[int, tuple[int, int]] = data["loops"]
        """By site, how often a loop was entered, and its rounds the last time."""
        self.final: dict[int, Content] = data["final"]
        self.shared: list[int] = data["shared"]
        """The tables that hold one row under several keys."""
        self.settings: dict[tuple[int, int], dict[str, float]] = data["settings"]
        """By site and table, the variables in scope that were between 0 and 1."""
        self.returned: list[tuple[int | None, Content]] = data["returned"]
        self._operations_left = max_operations

    def count_operation(self) -> None:
        """Counts a step of reading its formulas. A count, unlike a clock, ignores the load."""
        self._operations_left -= 1
        if self._operations_left < 0:
            raise TooLongError

    def stretches_before(self, node: int) -> int:
        """Returns how many stretches of the recording began before a node."""
        return bisect_left(self.stretches, node, key=lambda stretch: stretch.start)

    def follows_ending(self, store: Store) -> bool:
        """Returns whether the last move before a store ended its episode."""
        move = self.moves[store.moves - 1] if store.moves else None
        return bool(move and (move.terminated or move.truncated))

    def without(self, sites: Container[int]) -> "Recording":
        """Returns the recording as if some statements had stored nothing."""
        rest = copy(self)
        rest.stores = [store for store in self.stores if store.site not in sites]
        vars(rest).pop("stores_by_table", None)
        return rest

    @cached_property
    def stores_by_table(self) -> dict[int, list[Store]]:
        by_table = defaultdict(list)
        for store in self.stores:
            by_table[store.table].append(store)
        return dict(by_table)

    def table_names(self, verdicts: Iterable[Judged]) -> set[str]:
        """Returns what the code calls the tables that some verdicts are about."""
        return {self.statements[site].target for each in verdicts for site in each.sites}

    def updating_sites(self, names: Container[str] = ()) -> list[int]:
        """Returns the statements that look like updates of a table of values, by its name.

        `names` are those of tables that are known to hold values.
        """
        return [
            site
            for site, each in enumerate(self.statements)
            if each.kind == "update"
            if each.target in names or _names_values(each.target)
        ]

    def discounting_sites(self) -> list[int]:
        """Returns the statements that multiply by something with a usual name for γ."""
        sites = range(len(self.statements))
        return [site for site in sites if _has_factor(self.site(site).statement, "gamma")]

    def code_of(self, statement: Statement) -> str:
        """Returns the statements of the function that one is in, without their comments."""
        own = (
            self.site(site).statement
            for site, each in enumerate(self.statements)
            if (each.file, each.function) == (statement.file, statement.function)
            and each.kind != "start"
        )
        header = re.search(rf"def {statement.function}\(.*", self.sources[statement.file])
        return "\n".join([header[0] if header else "", *own])

    def passing(self, name: str, store: Store) -> int | None:
        """Returns the statement of the top level that made a store, if it hands a function over.

        In `learn(np.argmax)`, the name `argmax` is in that statement, and not in `learn`.
        """
        begun = [site for when, site in self._step_sites.items() if when < store.when]
        is_given = begun and re.search(rf"\b{name}\s*[,)]", self.site(begun[-1]).statement)
        return begun[-1] if is_given else None

    def site_at(self, file: str, line: int) -> int | None:
        """Returns the first statement that has a line of a file."""
        statements = enumerate(self.statements)
        return next(
            (n for n, s in statements if s.file == file and s.line <= line <= s.last_line), None
        )

    def is_overwritten(self, site: int) -> bool:
        """Whether a statement assigns to a name in a loop that has no other use of that name."""
        own = self.statements[site]
        if not (own.loop and re.match(rf"{re.escape(own.target)} *=", self.site(site).statement)):
            return False
        body = "\n".join(self._lines[own.file][own.loop[0] - 1 : own.loop[1]])
        return len(re.findall(rf"(?<![\w.]){re.escape(own.target)}\b", body)) == 1

    def guard_of(self, site: int) -> int | None:
        """Returns the `if` whose body a statement is in, unless a loop comes between."""
        own = self.statements[site]
        lines = self._lines[own.file][: own.line]
        depths = [len(line) - len(line.lstrip()) for line in lines]
        outer = [
            (each.line, each.kind, place)
            for place, each in enumerate(self.statements)
            if each.file == own.file and each.line < own.line and depths[each.line - 1] < depths[-1]
        ]
        return max(outer)[2] if outer and max(outer)[1] == "if" else None

    def site(self, site: int, leading: Iterable[int] = ()) -> Site:
        """Returns a statement with its source, under the nearest of those that lead to it."""
        own = self.statements[site]
        others = {self.statements[each] for each in leading if each >= 0}
        near = [
            each
            for each in others
            if (each.file, each.function) == (own.file, own.function) and each.line < own.line
        ]
        shown = [*sorted(near)[-_MAX_LEADING_LINES:], own]
        numbers = sorted({n for each in shown for n in range(each.line, each.last_line + 1)})
        lines = self._lines[own.file]
        source = tuple((n, lines[n - 1].rstrip()) for n in numbers if n <= len(lines))
        length = own.last_line - own.line + 1
        return Site(Path(own.file).name, own.line, own.function, own.target, source, length)


def _names_values(target: str) -> bool:
    return bool(re.match(_TABLE, target.rpartition(".")[2].lower()))


def _has_factor(code: str, *settings: str) -> bool:
    """Whether code multiplies by something that has a usual name of one of the settings."""
    factors = re.findall(r"\w+(?=\)? *\*)|(?<=\*) *\(?[\w.]+", code)
    return any(is_named(f.lstrip(" ("), SETTINGS[each]) for f in factors for each in settings)


def is_named_values(site: Site) -> bool:
    return _names_values(site.target) or bool(re.search(r"(?i)val|util|return", site.target))


def speaks_of_values(site: Site) -> bool:
    """Whether an assignment has a usual name for values or returns, or is made with α or γ."""
    code = "\n".join(text for _, text in site.source)
    return is_named_values(site) or _has_factor(code, "alpha", "gamma")


def unpacked(packed: Packed) -> Floats:
    return np.frombuffer(packed[1]).reshape(packed[0])


def entries(content: Content) -> dict[Key, Any]:
    if isinstance(content, dict):
        return content
    array = unpacked(content)
    return dict(zip(np.ndindex(array.shape), array.ravel().tolist(), strict=True))


def flat(key: Any) -> Key:
    """Returns the parts of a key or a state, however they are nested."""
    return tuple(_parts(key))


def _parts(key: Any) -> Iterator[Any]:
    if type(key) is tuple:
        for part in key:
            yield from _parts(part)
    else:
        yield key


def in_sweeps(keys: Sequence[Any]) -> bool:
    """Whether the keys come in one order again and again, as a planner's do."""
    order = [key for place, key in enumerate(keys) if not place or key != keys[place - 1]]
    period = len(set(order))
    if len(order) == period:
        return _ascends(order)
    if mostly_ascend(order):
        return True
    first, second = order[:period], order[period : 2 * period]
    return period > 2 and len(set(first)) == period and second == first[: len(second)]


def mostly_ascend(keys: Sequence[Any]) -> bool:
    """Whether many keys come nearly all in order, as in the recorded pieces of long sweeps."""
    try:
        return len(set(keys)) > 20 and sum(a < b for a, b in pairwise(keys)) > 0.9 * len(keys)
    except TypeError:
        return False


def _ascends(order: Sequence[Any]) -> bool:
    try:
        return len(order) > 3 and sorted(order) == list(order)
    except TypeError:
        return False
