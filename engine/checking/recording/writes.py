"""Notes what a learner stores in its tables, with the rows that it may have read."""

import math
from collections import deque
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

import numpy as np

from engine.checking.recording import names
from engine.checking.recording.moves import MoveLog
from engine.checking.recording.records import NamedRates, Recording, Write
from engine.checking.recording.tables import (
    NUMBERS,
    Key,
    entry,
    flattened,
    named_numbers,
    shaped_like,
)
from engine.checking.report import Site


class WriteLog:
    def __init__(
        self, recording: Recording, moves: MoveLog, factors: Callable[[], tuple[float, ...]]
    ) -> None:
        self._recording, self._moves, self._factors = recording, moves, factors
        self._named: dict[str, tuple[int, NamedRates]] = {}
        """By function, with the episode in which they were read."""
        self.rows: deque[tuple[Any, Any, Any]] = deque(maxlen=4)
        """The latest rows that were given a name, each with its table and its key."""

    def store(
        self, site: Site, table: Any, inner: Any, path: Key, value: Any, frame: FrameType
    ) -> None:
        """Carries out `inner[path[-1]] = value`, where `path` leads from `table` to the entry."""
        recording, key = self._recording, path[-1]
        if site in recording.program.setters and (caller := frame.f_back):
            call = recording.program.calls.get((caller.f_code.co_filename, caller.f_lineno))
            site, frame = (call._replace(target=site.target), caller) if call else (site, frame)
        for row, whole, row_key in reversed(self.rows):
            if row is table and len(path) == 1:
                table, path = whole, (row_key, key)
        parts, move = flattened(path), recording.moves[-1]
        by_action = len(parts) > 1 and len(parts) != len(move.state)
        shape: tuple[int, ...] = getattr(table, "shape", ())
        transposed = len(shape) == 2 and shape[0] == len(recording.actions) != shape[-1]
        state, action = parts, None
        if by_action:
            state, action = (parts[1:], parts[0]) if transposed else (parts[:-1], parts[-1])
        rows = {
            each: self._row(table.T if transposed else table, path, each, by_action)
            for each in {state, *self._states_near(state)}
            if len(each) == len(state)
        }
        old = entry(inner, (key,))
        inner[key] = value
        kind = table.dtype.type if isinstance(table, np.ndarray) else type(value)
        numbers = old, entry(inner, (key,)), kind, self._factors(), self._named_in(site, frame)
        shares_row = len(path) == 2 and self._is_next_row(inner, table, path[0])
        place = len(recording.moves) - 1
        write = Write(site, id(table), place, state, action, *numbers, rows, shares_row)
        recording.writes[site.function, site.target].append(write)

    def store_whole(self, site: Site, table: Any, frame: FrameType) -> int:
        """Notes state values that are worked out all at once after an episode, as from returns.

        Returns how many there are.
        """
        recording, move = self._recording, self._recording.moves[-1]
        is_flat = isinstance(table, dict) or getattr(table, "ndim", 0) == 1
        if not (is_flat and (move.terminated or move.truncated)):
            return 0
        place, named = len(recording.moves) - 1, self._named_in(site, frame)
        for state, value in table.items() if isinstance(table, dict) else enumerate(table):
            if type(value) in NUMBERS and abs(value) > 0:
                numbers = math.nan, float(value), type(value), self._factors(), named
                write = Write(site, 0, place, flattened(state), None, *numbers, {})
                recording.writes[site.function, site.target].append(write)
        return len(table)

    def _named_in(self, site: Site, frame: FrameType) -> NamedRates:
        """They are read once an episode, since that is slow."""
        episode = self._recording.moves[-1].episode
        if self._named.get(site.function, (0,))[0] != episode:
            found = named_numbers(frame, names.GAMMA, names.ALPHA, names.EPSILON)
            self._named[site.function] = episode, NamedRates(*found)
        return self._named[site.function][1]

    def _states_near(self, state: Key) -> Iterable[Key]:
        """Returns the latest move's states, and for a later update all that followed its own."""
        move = self._recording.moves[-1]
        if state == move.state and not (move.terminated or move.truncated):
            return move.state, move.next_state
        return move.state, move.next_state, *self._moves.successors.get(state, ())

    def _row(self, table: Any, path: Key, state: Key, by_action: bool) -> Any:
        try:
            if not by_action:
                return [entry(table, shaped_like(path, iter(state)))]
            if isinstance(table, np.ndarray) and table.ndim == len(state) + 1:
                return table[state].tolist()
            actions = self._recording.actions
            return [entry(table, shaped_like(path, iter((*state, a)))) for a in actions]
        except (IndexError, StopIteration):
            return []

    def _is_next_row(self, row: Any, table: Any, key: Any) -> bool:
        move = self._recording.moves[-1]
        if flattened(key) != move.state or move.next_state == move.state:
            return False
        next_key = shaped_like(key, iter(move.next_state))
        if isinstance(table, list):
            return next_key in range(len(table)) and table[next_key] is row
        return isinstance(table, dict) and table.get(next_key) is row
