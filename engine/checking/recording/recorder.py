"""Receives the calls of instrumented code, and passes each to the log that it concerns."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from types import EllipsisType, FrameType
from typing import Any

import numpy as np

from engine.checking.recording.moves import MoveLog, is_environment
from engine.checking.recording.names import POLICY, REWARD, VALUES, is_named
from engine.checking.recording.program import Program
from engine.checking.recording.records import Recording
from engine.checking.recording.sweeps import SweepLog
from engine.checking.recording.tables import NUMBERS, Key
from engine.checking.recording.writes import WriteLog
from engine.checking.report import Site

MOVES = 10_000
"""The code is stopped after so many moves."""
_ASSIGNMENTS_PER_MOVE = 60
"""What a move or a sweep is worth, in the budget of code that makes no moves."""
_RECENT_FACTORS = 24
_TABLES = (np.ndarray, list, dict)


class StopProgram(BaseException):
    """Stops the user's code. It is no `Exception`, so that their handlers let it pass."""


class _Entry:
    """Stands for a table on the left of an assignment, and gathers the keys."""

    __slots__ = ("depth", "inner", "path", "recorder", "site", "table")

    def __init__(self, recorder: "Recorder", site: Site, table: Any, depth: int) -> None:
        self.recorder, self.site, self.depth = recorder, site, depth
        self.table = self.inner = table
        self.path: Key = ()

    def __getitem__(self, key: Any) -> Any:
        if len(self.path) + 1 == self.depth:
            return self.inner[key]
        self.inner, self.path = self.inner[key], (*self.path, key)
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        self.recorder.store(self, key, value, sys._getframe(1))


class _Row:
    """Stands for a table in `row = table[key]`, so that a write to the row can be traced to it."""

    __slots__ = ("table", "writes")

    def __init__(self, writes: WriteLog, table: Any) -> None:
        self.writes, self.table = writes, table

    def __getitem__(self, key: Any) -> Any:
        row = self.table[key]
        if isinstance(row, _TABLES):
            is_whole_row = isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], slice)
            self.writes.rows.append((row, self.table, key[0] if is_whole_row else key))
        return row


def _is_one_entry(key: Any) -> bool:
    if isinstance(key, tuple):
        return all(map(_is_one_entry, key))
    return not isinstance(key, slice | list | EllipsisType) and getattr(key, "size", 1) == 1


@cache
def _writes_policy(site: Site) -> bool:
    chooses = re.search(r"arg(max|min)", site.statement) and not is_named(site.target, VALUES)
    return bool(chooses or is_named(site.target, POLICY))


class Recorder:
    """Its public methods, but for `begin` and `store`, are those that `instrument` calls."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._factors: deque[float] = deque(maxlen=_RECENT_FACTORS)
        self._states: dict[int, Key] = {}
        self.begin()

    def begin(self, moves: int = MOVES) -> Recording:
        """Starts a new recording, with a new budget."""
        self.recording = Recording(self.program)
        self._moves = MoveLog(self.recording, self._states)
        self._writes = WriteLog(self.recording, self._moves, self._recent_factors)
        self._sweeps = SweepLog(self.recording, self._recent_factors)
        self._max_moves, self._assignments = moves, 0
        self._in_environment = False
        return self.recording

    def factor(self, value: Any) -> Any:
        if type(value) in NUMBERS and 0 < value <= 1:
            self._factors.append(float(value))
        return value

    def divisor(self, value: Any) -> Any:
        if type(value) in NUMBERS and value >= 1:
            self._factors.append(1 / float(value))
        return value

    def _recent_factors(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys(reversed(self._factors)))

    def table(self, site: int, table: Any, depth: int) -> _Entry:
        return _Entry(self, self.program.sites[site], table, depth)

    def row_of(self, table: Any) -> _Row:
        return _Row(self._writes, table)

    def reset(self, method: Any) -> Any:
        def reset(*arguments: Any, **options: Any) -> Any:
            result = self._call(method, arguments, options)
            self._moves.reset(method.__self__, result)
            return result

        return reset if self._is_watched(method) else method

    def step(self, method: Any) -> Any:
        def step(*arguments: Any, **options: Any) -> Any:
            if len(self.recording.moves) >= self._max_moves:
                raise StopProgram
            result = self._call(method, arguments, options)
            self._moves.step(method.__self__, [*arguments, *options.values()], result)
            return result

        return step if self._is_watched(method) else method

    def _is_watched(self, method: Any) -> bool:
        """Only the outermost call is recorded, which is what the agent sees of its wrappers."""
        return not self._in_environment and is_environment(getattr(method, "__self__", None))

    def _call(self, method: Callable[..., Any], arguments: Any, options: Any) -> Any:
        self._in_environment = True
        try:
            return method(*arguments, **options)
        finally:
            self._in_environment = False

    def assigned(self, site_number: int, value: Any) -> Any:
        """Notes an assignment to a variable. It is called while that still has its old value."""
        self._spend()
        site = self.program.sites[site_number]
        if self._in_environment:
            return value
        if type(value) in NUMBERS and is_named(site.target, REWARD):
            self.recording.own_rewards[len(self.recording.moves) - 1] = float(value)
        elif isinstance(value, _TABLES):
            self._whole_table(site, value, sys._getframe(1))
        return value

    def store(self, target: _Entry, key: Any, value: Any, frame: FrameType) -> None:
        """Carries out an assignment to a table's entry, and notes it."""
        self._spend()
        site, table, path = target.site, target.table, (*target.path, key)
        is_number = type(value) in NUMBERS or (isinstance(value, np.ndarray) and value.size == 1)
        is_entry = _is_one_entry(key)
        if self._in_environment or not isinstance(table, _TABLES):
            target.inner[key] = value
            return
        if isinstance(key, slice) and isinstance(value, Iterator):
            value = list(value)  # It is stored twice below, and an iterator serves only once.
        if is_number and is_entry and not is_named(site.target, POLICY):
            if self._may_plan:
                self._backup(site, table, path, np.asarray(value).item(), frame)
            if self._may_learn(site):
                self._writes.store(site, table, target.inner, path, value, frame)
                return
        elif _writes_policy(site):
            self._sweeps.policy(site, table)
        elif not (is_number or is_entry) and target.depth == 1:
            changed = table.copy()
            changed[key] = value
            self._whole_table(site, changed, frame)
        target.inner[key] = value

    def _backup(self, site: Site, table: Any, path: Key, value: float, frame: FrameType) -> None:
        key: Any = path[0] if len(path) == 1 else path
        is_cell = getattr(table, "ndim", 0) == 2 and isinstance(key, tuple) and len(key) == 2
        if _writes_policy(site):
            self._sweeps.policy(site, table)
        elif type(key) in NUMBERS:
            self._sweeps.backup(site, table, int(key), value, frame)
        elif is_cell and is_named(site.target, VALUES):
            self._sweeps.backup(site, table, int(key[0] * table.shape[1] + key[1]), value, frame)

    def _whole_table(self, site: Site, table: Any, frame: FrameType) -> None:
        if self._may_learn(site) and is_named(site.target, VALUES):
            self._assignments += self._writes.store_whole(site, table, frame)
        if _writes_policy(site):
            self._sweeps.policy(site, table)
        elif self._may_plan:
            self._sweeps.whole_sweep(site, table, frame)

    def _spend(self) -> None:
        self._assignments += 1
        if self._assignments > (self._max_moves - self._sweeps.count) * _ASSIGNMENTS_PER_MOVE:
            raise StopProgram

    @property
    def _may_plan(self) -> bool:
        return self.program.reads_model or not self.recording.moves

    def _may_learn(self, site: Site) -> bool:
        """A planner that has played some episodes is not learning from them."""
        return bool(self.recording.moves) and site.function not in self.program.planning_functions
