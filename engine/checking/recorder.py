"""Receives the calls of instrumented code, and fills a recording."""

import math
import sys
from collections import defaultdict, deque
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from engine.checking import tables
from engine.checking.instrument import Program
from engine.checking.recording import MAX_SWEEPS, Named, Recording, Sweep, Write
from engine.checking.report import Site, Transition
from engine.checking.tables import NUMBERS, Key, as_array, entry, flattened, is_named, shaped_like

MOVES = 10_000
"""The code is stopped after so many moves, or four times as many if few updates change anything."""
_ENOUGH_CHANGES = 500
_ASSIGNMENTS_PER_MOVE = 60
"""What a move is worth, in the budget of code that makes none."""
_RECENT_FACTORS = 24
_TABLES = (np.ndarray, list, dict)
_POLICY = r"(?!old|prev|random|init)\w*(policy|pi)(_\w*)?"


class Enough(BaseException):
    """Stops the user's code. It is no `Exception`, so that their handlers let it pass."""


class _Entry:
    """Stands for a table on the left of an assignment, and gathers the keys."""

    __slots__ = ("depth", "inner", "path", "recorder", "site", "table")

    def __init__(self, recorder: "Recorder", site: Site, table: Any, depth: int) -> None:
        self.recorder, self.site, self.depth = recorder, site, depth
        self.table = self.inner = table
        self.path: tuple[Any, ...] = ()

    def __getitem__(self, key: Any) -> Any:
        if len(self.path) + 1 == self.depth:
            return self.inner[key]
        self.inner, self.path = self.inner[key], (*self.path, key)
        return self

    def __setitem__(self, key: Any, value: Any) -> None:
        self.recorder.store(self, key, value, sys._getframe(1))


class _Row:
    """Stands for a table in `row = table[key]`, so that a write to the row can be traced to it."""

    __slots__ = ("rows", "table")

    def __init__(self, rows: deque[tuple[Any, Any, Any]], table: Any) -> None:
        self.rows, self.table = rows, table

    def __getitem__(self, key: Any) -> Any:
        row = self.table[key]
        if isinstance(row, _TABLES):
            self.rows.append((row, self.table, key[0] if _is_whole_row(key) else key))
        return row


def _is_whole_row(key: Any) -> bool:
    return isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], slice)


class Recorder:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._factors: deque[float] = deque(maxlen=_RECENT_FACTORS)
        self._rows: deque[tuple[Any, Any, Any]] = deque(maxlen=4)
        self._states_in: dict[int, Key] = {}
        """The state that each environment is in."""
        self.begin()

    def begin(self, moves: int = MOVES) -> Recording:
        """Starts a new recording, with a new budget."""
        self.recording = Recording(self._program)
        self._max_moves = moves
        self._assignments = self._changes = self._episode = self._length = 0
        self._moving = 0
        """The identity of the environment of the latest move."""
        self._in_environment = False
        self._successors: defaultdict[Key, set[Key]] = defaultdict(set)
        """The states that followed each state in the latest episode."""
        self._named: dict[str, Named] = {}
        return self.recording

    def stop(self) -> None:
        self.recording.stopped = True
        raise Enough

    def factor(self, value: Any) -> Any:
        if type(value) in NUMBERS and 0 < value <= 1:
            self._factors.append(float(value))
        return value

    def divisor(self, value: Any) -> Any:
        if type(value) in NUMBERS and value >= 1:
            self._factors.append(1 / float(value))
        return value

    def table(self, site: int, table: Any, depth: int) -> _Entry:
        return _Entry(self, self._program.sites[site], table, depth)

    def row_of(self, table: Any) -> _Row:
        return _Row(self._rows, table)

    def reset(self, method: Any) -> Any:
        if self._in_environment or not hasattr(getattr(method, "__self__", None), "step"):
            return method

        def reset(*arguments: Any, **options: Any) -> Any:
            result = self._call(method, arguments, options)
            has_info = isinstance(result, tuple) and len(result) == 2 and type(result[1]) is dict
            self._states_in[_identity(method.__self__)] = flattened(
                result[0] if has_info else result
            )
            if _identity(method.__self__) == self._moving:
                self._length = 0
            return result

        return reset if _is_environment(method.__self__) else method

    def step(self, method: Any) -> Any:
        if self._in_environment or not _is_environment(getattr(method, "__self__", None)):
            return method

        def step(*arguments: Any, **options: Any) -> Any:
            moves = len(self.recording.moves)
            learning = len(self.recording.writes) > 0 and self._changes < _ENOUGH_CHANGES
            if moves >= self._max_moves * (4 if learning else 1):
                self.stop()
            result = self._call(method, arguments, options)
            given = [*arguments, *options.values()]
            if len(given) == 1 and isinstance(result, tuple) and 3 <= len(result) <= 5:
                self._moved(method.__self__, flattened(given[0]), result)
            return result

        return step

    def _call(self, method: Callable[..., Any], arguments: Any, options: Any) -> Any:
        """Only the outermost call is recorded, which is what the agent sees of its wrappers."""
        self._in_environment = True
        try:
            return method(*arguments, **options)
        finally:
            self._in_environment = False

    def _moved(self, env: Any, action: Key, result: tuple[Any, ...]) -> None:
        recording = self.recording
        if len(action) != 1 or not isinstance(result[1], int | float | np.number):
            return
        info = result[-1] if isinstance(result[-1], dict) else {}
        merged = len(result) < 5
        truncated = bool(info.get("TimeLimit.truncated") if merged else result[3])
        terminated = bool(result[2]) and not (merged and truncated)
        if not recording.moves:
            recording.stepped = env
            recording.actions = list(range(getattr(getattr(env, "action_space", 0), "n", 0)))
        if action[0] not in recording.actions:
            recording.actions.append(action[0])
        # Code that tests in a second environment breaks its episodes into parts.
        if not self._length or _identity(env) != self._moving:
            self._episode, self._length, self._moving = self._episode + 1, 0, _identity(env)
            self._successors.clear()
            self._named.clear()
        self._length += 1
        recording.sweeping = False
        state, next_state = self._states_in.get(self._moving, ()), flattened(result[0])
        outcome = float(result[1]), next_state, terminated, truncated and not terminated, merged
        recording.moves.append(Transition(self._episode, self._length, state, action[0], *outcome))
        if "action_mask" in info:
            recording.masks[next_state] = info["action_mask"]
        self._successors[state].add(next_state)
        self._states_in[self._moving] = next_state

    def assigned(self, site_number: int, value: Any) -> Any:
        """Notes an assignment to a variable. It is called while that still has its old value."""
        self._count_assignment()
        site = self._program.sites[site_number]
        if type(value) in NUMBERS:
            if is_named(site.target, tables.REWARD) and not self._in_environment:
                self.recording.own_rewards[len(self.recording.moves) - 1] = float(value)
        elif isinstance(value, _TABLES):
            self._whole_table(site, value, sys._getframe(1))
        return value

    def _count_assignment(self) -> None:
        self._assignments += 1
        if self._assignments > self._max_moves * _ASSIGNMENTS_PER_MOVE:
            self.stop()

    def store(self, target: _Entry, key: Any, value: Any, frame: FrameType) -> None:
        """Carries out an assignment to a table's entry, and notes it."""
        self._count_assignment()
        site, table, path = target.site, target.table, (*target.path, key)
        if self._in_environment:
            target.inner[key] = value
            return
        is_number = type(value) in NUMBERS or (isinstance(value, np.ndarray) and value.size == 1)
        if is_named(site.target, _POLICY):
            self._wrote_policy(site, table)
        elif not is_number:
            if isinstance(key, slice | np.ndarray) and target.depth == 1:
                changed = table.copy()
                changed[key] = value
                self._whole_table(site, changed, frame)
        else:
            if target.depth == 1 and type(key) in NUMBERS and self._may_plan:
                number = value.item() if isinstance(value, np.ndarray) else value
                self._swept(site, table, int(key), float(number), frame)
            if self._may_learn(site):
                self._store_learned(target, path, value, frame)
                return
        target.inner[key] = value

    @property
    def _may_plan(self) -> bool:
        return self._program.reads_model or not self.recording.moves

    def _may_learn(self, site: Site) -> bool:
        """A planner that has played some episodes is not learning from them."""
        return bool(self.recording.moves) and site.function not in self._program.planning_functions

    def _store_learned(self, target: _Entry, path: Key, value: Any, frame: FrameType) -> None:
        site, table, key, recording = target.site, target.table, path[-1], self.recording
        if site in self._program.setters and (caller := frame.f_back):
            call = self._program.calls.get((caller.f_code.co_filename, caller.f_lineno))
            site, frame = (call._replace(target=site.target), caller) if call else (site, frame)
        for row, whole, row_key in self._rows:
            if row is table and len(path) == 1:
                table, path = whole, (row_key, key)
        parts, move = flattened(path), recording.moves[-1]
        if len(parts) - len(move.state) not in (0, 1):
            target.inner[key] = value
            return
        state, action = parts[: len(move.state)], None
        transposed = False
        if len(parts) > len(state):
            actions = len(recording.actions)
            shape: tuple[int, ...] = getattr(table, "shape", ())
            transposed = len(shape) == 2 and shape[0] == actions != shape[-1]
            state, action = (parts[1:], parts[0]) if transposed else (state, parts[-1])
        rows = {
            each: self._row(table, path, each, action is not None, transposed)
            for each in {state, move.state, move.next_state, *self._later_states(state)}
        }
        old = entry(target.inner, (key,))
        target.inner[key] = value
        new = entry(target.inner, (key,))
        self._changes += new != old and new - old != 1
        if site.function not in self._named:
            patterns = tables.GAMMA, tables.ALPHA, tables.EPSILON
            self._named[site.function] = Named(*tables.named_numbers(frame, *patterns))
        kind = table.dtype.type if isinstance(table, np.ndarray) else type(value)
        numbers = old, new, kind, self._recent_factors(), self._named[site.function], rows
        write = Write(site, id(table), len(recording.moves) - 1, state, action, *numbers)
        recording.writes[site.function, site.target].append(write)

    def _later_states(self, state: Key) -> set[Key]:
        """Returns what else may follow a state, if the update is not about the latest move."""
        move = self.recording.moves[-1]
        if state == move.state and not (move.terminated or move.truncated):
            return set()
        return self._successors.get(state, set())

    def _row(self, table: Any, path: Key, state: Key, by_action: bool, transposed: bool) -> Any:
        try:
            if not by_action:
                return [entry(table, shaped_like(path, iter(state)))]
            actions = self.recording.actions
            if isinstance(table, np.ndarray) and table.ndim == len(state) + 1:
                return (table.T if transposed else table)[state].tolist()
            return [entry(table, shaped_like(path, iter((*state, a)))) for a in actions]
        except (IndexError, StopIteration):
            return []

    def _recent_factors(self) -> tuple[float, ...]:
        return tuple(dict.fromkeys(reversed(self._factors)))

    def _states(self, table: Any) -> int:
        """Returns the number of states, if an environment has as many as a table has entries."""
        size = table.size if isinstance(table, np.ndarray) else len(table)
        sizes = [made.states for made in self.recording.environments[-8:]]
        if isinstance(table, dict) and sizes and size not in sizes:
            return int(sizes[-1])
        return size if size in sizes else 0

    def _wrote_policy(self, site: Site, table: Any) -> None:
        if self.recording.sweeps:
            self.recording.policies.pop(site, None)
            self.recording.policies[site] = table

    def _whole_table(self, site: Site, table: Any, frame: FrameType) -> None:
        if self._in_environment:
            return
        if self._may_learn(site) and is_named(site.target, tables.VALUES):
            self._averaged(site, table, frame)
        if not self._may_plan:
            return
        if is_named(site.target, _POLICY):
            self._wrote_policy(site, table)
            return
        states = self._states(table)
        values = as_array(table, states) if states else None
        if values is not None and values.ndim == 1:
            sweep = self._new_sweep(site, values, frame)
            sweep.at_once = True
            sweep.values = dict(enumerate(values.tolist()))
            sweep.factors = self._recent_factors()

    def _averaged(self, site: Site, table: Any, frame: FrameType) -> None:
        """Notes a table of state values that is worked out whole, as from lists of returns."""
        recording, move = self.recording, self.recording.moves[-1]
        if (
            isinstance(table, list)
            or getattr(table, "ndim", 1) != 1
            or not (move.terminated or move.truncated)
        ):
            return
        self._assignments += len(table)
        named = Named(*tables.named_numbers(frame, tables.GAMMA))
        for state, value in table.items() if isinstance(table, dict) else enumerate(table):
            if type(value) in NUMBERS and abs(value) > 0:
                numbers = math.nan, float(value), type(value), self._recent_factors(), named
                write = Write(
                    site, 0, len(recording.moves) - 1, flattened(state), None, *numbers, {}
                )
                recording.writes[site.function, site.target].append(write)

    def _swept(self, site: Site, table: Any, state: int, value: float, frame: FrameType) -> None:
        sweeps = self.recording.sweeps.get(site)
        sweep = sweeps[-1] if sweeps else None
        if not sweep or (state in sweep.values and state != next(reversed(sweep.values))):
            states = self._states(table) if isinstance(table, _TABLES) else 0
            if not states:
                return
            before = np.zeros(states) if not len(table) else as_array(table, states)
            if before is None or before.ndim != 1:
                return
            sweep = self._new_sweep(site, before, frame)
            scope = frame.f_locals.values()
            sweep.aliased = sum(each is table for each in scope) > 1
        if 0 <= state < len(sweep.before):
            integers = isinstance(table, np.ndarray) and table.dtype.kind == "i"
            sweep.values[state] = math.trunc(value) if integers and abs(value) < 1e18 else value
            if len(sweep.values) % 4 == 1:
                sweep.factors = self._recent_factors()

    def _new_sweep(self, site: Site, before: Any, frame: FrameType) -> Sweep:
        sweeps = self.recording.sweeps[site]
        self._assignments += _ASSIGNMENTS_PER_MOVE
        self.recording.sweeping = True
        number = sweeps[-1].number + 1 if sweeps else 1
        visible = []
        if number <= MAX_SWEEPS:
            arrays = (as_array(each, len(before)) for _, each in tables.variables(frame))
            visible = [array for array in arrays if array is not None]
        numbers = [(n, float(v)) for n, v in tables.variables(frame) if type(v) in NUMBERS]
        gamma = next((v for n, v in numbers if is_named(n, tables.GAMMA) and v <= 1), math.nan)
        limits = [
            v for n, v in numbers if n.rpartition(".")[2] in self._program.limits and v <= 0.1
        ]
        sweeps.append(Sweep(site, number, before, visible, gamma, max(limits, default=0.0)))
        del sweeps[MAX_SWEEPS:-2]
        return sweeps[-1]


def _identity(env: Any) -> int:
    return id(getattr(env, "unwrapped", env))


def _is_environment(owner: Any) -> bool:
    """An agent may have `step` and `reset` too, and is told apart by its other methods."""
    is_agent = any(hasattr(type(owner), name) for name in ("update", "learn", "select_action"))
    return hasattr(owner, "reset") and hasattr(owner, "step") and not is_agent
