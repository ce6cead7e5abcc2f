"""Decides when the user's code is recorded, and keeps its moves and its tables.

Code that runs for the first time is recorded for a stretch. After that it runs at full speed for a
while, and then its long loops are cut short, so that the file's next experiment is reached.
"""

from __future__ import annotations

import ast
import builtins
import sys
import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import islice
from math import inf
from operator import length_hint
from types import FrameType, ModuleType
from typing import Any

from .calls import Calls, Function
from .draws import Draws, hook_draws
from .formulas import KINDS, NUMBERS, entries_of, is_numeric, key_of, packed, part_of
from .instrument import RECORDER, Instrumenter

STRETCH = 40_000
"""How many nodes are recorded after a statement's first run. Other stretches are shorter."""
_MAX_NODES = 200_000
FREE_SECONDS = 0.8
"""About how long the code runs unrecorded before its loops are cut. It is counted in work, not by
the clock, so that a report repeats."""
_WORK_PER_SECOND = 5e6
_WORK_PER_MOVE, _WORK_PER_HOOK = 100, 6
"""A node is 1. Each round of a loop and each store has a hook that runs also unrecorded."""
_PATIENCE = 2.5
"""Processor seconds after which a stretch or a free run ends anyway. Later ones get less."""
_THOROUGH = 6
"""A thorough recording has so many times as long to run unrecorded, and to make its nodes."""
_FIRST_ROUNDS = 4
"""A loop's first rounds may each be another experiment: they are recorded, and never cut."""
_LONG = 2_000
"""A loop is cut if so many rounds, its own or inner ones, have passed since it was entered."""
_TERMS = 40
"""How many rounds are left of a sum that is too long to record."""
_IDLE = 100
"""So many moves show whether a loop learns from them."""
_MAX_CUTS = 200
_PROOFS = 5
_MAX_TABLES = 40
_MAX_ENTRIES = 50_000
_MAX_MOVES = 200_000


class SeenEnough(BaseException):
    """Ends a program that goes on although its loops have been cut."""


@dataclass
class _Loop:
    """The latest run of a loop: how often it was entered, and how far the recording was then."""

    entries: int
    tick: int
    nodes: int
    moves: int
    kept: int
    """Stores and appended items."""
    rounds: int = 0


class _Key:
    def __getitem__(self, key: Any) -> Any:
        return key


class Recorder(Calls):
    key = _Key()

    def __init__(self, is_thorough: bool = False) -> None:
        """A thorough recording follows whole numbers too, and lets the code run for longer."""
        self.follows_integers, self.effort = is_thorough, _THOROUGH if is_thorough else 1
        self.sites: list[tuple[Any, ...]] = []
        self.sources: dict[str, str] = {}
        self.live: list[bool] = []
        """For each site, whether its statement is to run with hooks."""
        self.ran: set[int] = set()
        self.begin()
        setattr(builtins, RECORDER, self)

    def instrument(self, tree: ast.Module, filename: str, source: str) -> ast.Module:
        self.sources[filename] = source
        hook_draws(tree, filename)
        Instrumenter(tree, filename, self.sites).visit(tree)
        self.live += [True] * (len(self.sites) - len(self.live))
        return ast.fix_missing_locations(tree)

    def begin(self) -> None:
        super().__init__()
        self.on, self.live = False, [True] * len(self.sites)
        self.seen: set[int] = set()
        self.raised: list[str] = []
        self.stretches: list[tuple[int, bool, dict[int, Any], dict[int, Any]]] = []
        self.frames: dict[int, FrameType] = {}
        """Where each statement that stores last ran, since the last stretch."""
        self.tests: dict[tuple[int, int], tuple[Any, ...]] = {}
        self.sides: deque[Any] = deque([None, None], maxlen=2)
        self.compared: dict[int, tuple[Any, ...]] = {}
        self.lasting: dict[int, Any] = {}
        self.settings: dict[tuple[int, int], dict[str, float]] = {}
        self.noted: Counter[int] = Counter()
        self.updates: Counter[int] = Counter()
        self.proofs: dict[Any, int] = {}
        self.costs: dict[Any, int] = {}
        self.steps: dict[int, int] = {}
        self.cuts: list[tuple[int, int, int]] = []
        self.loops: dict[int, _Loop] = {}
        self.worlds: dict[int, list[Any]] = {}
        """For each environment: its number, its state, and the episode's number and length."""
        self.draws = Draws(self.moves, self.nodes)
        self.latest: dict[int, tuple[int, int]] = {}
        self.lengths: dict[int, int] = {}
        self.long_sums: dict[int, int] = {}
        self.rare: Counter[Any] = Counter()
        self.answer: Any = None
        self.ticks = self.ticks_recorded = self.news = self.limit = self.episodes = 0
        self.last_update, self.patience = 0, _PATIENCE * min(self.effort, 2)
        self.phase, self.freed, self.free_until, self.woken = "free", 0.0, 0.0, (0, 0.0)
        self._wake(STRETCH, is_clean=True)

    def _spent(self) -> int:
        return len(self.nodes) + self.array_cost + self.ticks_recorded // self.effort**2

    def _work(self) -> float:
        hooked = _WORK_PER_HOOK * (self.ticks_recorded + len(self.stores))
        work = self._spent() + self.call_cost + hooked + _WORK_PER_MOVE * len(self.moves)
        return work / self.effort

    @property
    def wants_more(self) -> bool:
        """Whether the stretch that is being recorded has room left."""
        return self.on and self._spent() <= self.limit

    def _is_slow(self) -> bool:
        if time.process_time() < self.deadline:
            return False
        self.patience = max(self.patience / 2, _PATIENCE / 6)
        return True

    def _only_plays(self, loop: _Loop) -> bool:
        """Whether a loop after the learning keeps hardly any of its moves, as a policy's test."""
        moves = len(self.moves) - loop.moves
        if moves < _IDLE or min(loop.moves, loop.kept) < _IDLE or loop.tick < self.woken[0]:
            return False
        kept = len(self.stores) + len(self.trails) - loop.kept
        return kept < moves / 5 and self.last_update <= loop.nodes

    # When to record

    def at(self, site: int) -> bool:
        self.latest[site] = self.latest.get(site, (0, 0))[0] + 1, len(self.moves)
        if site not in self.seen:
            self.seen.add(site)
            if not self.sites[site][3] and not self.sites[site][6]:
                self.steps[len(self.nodes)] = site
            self._wake(STRETCH // 4 if self.moves else STRETCH)
        elif not self.on:
            self.frames[site] = sys._getframe(1)
        return self.on

    def _wake(self, nodes: int, is_clean: bool = False, is_news: bool = True) -> None:
        if not self.on:
            self._catch_up()
            self.woken = self.ticks, self._work()
            self.on, self.live = True, [True] * len(self.sites)
            self.stretches.append((len(self.nodes), is_clean, {}, {}))
        nodes = nodes if self._spent() < _MAX_NODES else STRETCH // 10
        self.limit = max(self.limit, self._spent() + nodes)
        self.deadline = time.process_time() + self.patience
        if is_news:
            self.news, self.phase = self.ticks, "free"

    def _catch_up(self) -> None:
        """Notes the tables that statements have stored to while nothing was recorded."""
        targets = {s[0]: s[1] for s in self.stores if type(s[5]) is int and not self.moves}
        self.awaited = []
        for site, frame in self.frames.items():
            self.stretches[-1][3][site], target = {}, self.sites[site][5]
            with suppress(Exception):
                name, *attributes = target.split(".")
                box = reduce(getattr, attributes, {**frame.f_globals, **frame.f_locals}[name])
                self.stretches[-1][3][site] = _content(box) if len(box) < 5000 else {}
                if site in targets and len(box) > 4:
                    self.awaited.append((targets[site], box))
        self.frames = {}

    def _sleep(self) -> None:
        """Ends a stretch. Only the tables that were updated most keep their numbers."""
        often = Counter({t: n for t, n in self.computed.items() if n > 2 and t in self.tables})
        self.lasting = {t: self.tables[t] for t, _ in often.most_common(_MAX_TABLES)}
        start = self.stretches[-1][0]
        written = {store[1] for store in self.stores if store[6] >= start}
        self.stretches[-1][2].update(
            {table: _content(box) for table, box in self.lasting.items() if table in written}
        )
        quiet = self.seen - {store[0] for store in self.stores}
        self.on, self.live = False, [site not in quiet for site in range(len(self.sites))]
        self.places = {id(box): (table, ()) for table, box in self.lasting.items()}
        self.wholes, self.homes = {}, {}
        self.tables, self.known, self.alive, self.rivals = dict(self.lasting), {}, [], {}
        full = FREE_SECONDS / 2 if self.moves else FREE_SECONDS
        free = 0.0 if self.phase == "last" else max(full / 10, full - self.freed)
        per_round = max(1, self._work() - self.woken[1]) / max(1, self.ticks - self.woken[0])
        self.free_until = self.ticks + free * _WORK_PER_SECOND / max(1 / self.effort, per_round)
        self.seconds_per_round = per_round / _WORK_PER_SECOND
        self.deadline, self.limit = time.process_time() + self.patience, 0

    def enter(self, site: int) -> bool:
        entries = self.loops[site].entries + 1 if site in self.loops else 1
        kept = len(self.stores) + len(self.trails)
        self.loops[site] = _Loop(entries, self.ticks, len(self.nodes), len(self.moves), kept)
        return True

    def side(self, value: Any) -> Any:
        """Notes one side of a comparison."""
        self.sides.append(value)
        return value

    def test(self, site: int, loop: int, leaves_on: bool, answer: Any) -> bool:
        """Notes the answer of a test that can end a loop, as a `recorded.Test`."""
        answer = bool(answer)
        if self.on:
            sides = (part_of(x) if KINDS[type(x)] in NUMBERS else None for x in self.sides)
            self.compared[site] = tuple(sides)
        if (self.on or answer == leaves_on) and loop in self.loops:
            times = self.loops[loop].nodes, len(self.nodes)
            seen = site, loop, *times, answer == leaves_on, self.compared.get(site, ())
            self.tests[site, len(self.nodes)] = seen
        return bool(answer)

    def again(self, site: int) -> bool:
        """Returns whether a loop may go another round."""
        if site not in self.loops:  # It was entered before this recording began.
            self.enter(site)
        loop = self.loops[site]
        loop.rounds += 1
        self.ticks += 1
        is_early = loop.rounds <= _FIRST_ROUNDS
        may_be_new = is_early and loop.entries == 1 and self._spent() < 2 * _MAX_NODES
        if may_be_new and (self.ticks - self.news > 1000 or not self.on):
            self._wake(STRETCH // 4)
        if self.on:
            self.ticks_recorded += 1
            if not self.wants_more or (not self.ticks % 4 and self._is_slow()):
                self._sleep()
            elif not is_early and self._only_plays(loop):
                return self._cut(site)
        elif self.phase == "cutting":
            if not is_early and self.ticks - loop.tick > min(_LONG, (self.ticks - self.news) / 2):
                return self._cut(site)
        else:
            self.freed += self.seconds_per_round
            # A stretch should not begin between two updates of one move, as Dyna's are.
            delay = _LONG if 0 < loop.moves == len(self.moves) else 0
            if self.ticks > self.free_until + delay or (not self.ticks % 16 and self._is_slow()):
                if self.phase == "free":
                    self._wake(STRETCH // 4 if self.moves else STRETCH, is_news=False)
                self.phase = "last" if self.phase == "free" else "cutting"
        return True

    def _cut(self, site: int) -> bool:
        self.cuts.append((site, self.loops[site].rounds, len(self.nodes)))
        if len(self.cuts) > _MAX_CUTS:
            raise SeenEnough
        return False

    def loop(self, site: int, items: Iterable[Any]) -> Iterator[Any]:
        self.enter(site)
        for item in items:
            if not self.again(site) or ((self.on or self.long_sums) and self._ends_long_sum(site)):
                self.lengths[site] = length_hint(items)
                return
            yield item

    def _ends_long_sum(self, site: int) -> bool:
        """Returns whether to end a loop that once went half a stretch without storing anything.

        No stretch would hold a whole backup of such sums, as those of Jack's car rental are.
        """
        loop = self.loops[site]
        if self.on and loop.nodes < (since := len(self.nodes) - STRETCH // 2) and not self.moves:
            kept = [each[6] for each in self.stores[-1:]] + [each[3] for each in self.trails[-1:]]
            if max(kept, default=0) < since and site not in self.long_sums:
                self.long_sums[site] = len(self.nodes)
                self._cut(site)
        return site in self.long_sums and self.ticks - loop.tick > _TERMS

    def stored(self, site: int, table: int) -> None:
        """Records on for a statement that keeps storing computed numbers.

        It keeps the settings in scope at a site's first such store, and at a table's third.
        """
        self.updates[site] += 1
        if self.updates[site] > _IDLE / 5:
            self.last_update = len(self.nodes)
        if self.updates[site] == 3 and self.on:
            self._wake(STRETCH)
        if (self.computed[table] == 3 or not self.noted[site]) and self.noted[site] < 20:
            self.noted[site] += 1
            frame = sys._getframe()
            while frame.f_back and frame.f_code.co_filename not in self.sources:
                frame = frame.f_back
            self.settings[site, table] = _fractions({**frame.f_globals, **frame.f_locals})

    def probed(self, function: Function) -> Function:
        """Returns a function of the user's so that it runs without hooks, once it has proved long
        and never to touch a table from outside. A model that works out its probabilities is so."""
        code = getattr(function, "__code__", None)
        proofs = self.proofs.get(code, 0)
        if code is None or code.co_filename not in self.sources or proofs < 0:
            return function

        def call(*args: Any, **options: Any) -> Any:
            start, stores, tables, live = (
                len(self.nodes),
                len(self.stores),
                self.table_count,
                self.live,
            )
            is_plain = not any(id(each) in self.known for each in (*args, *options.values()))
            if proofs >= _PROOFS and is_plain:
                self.call_cost += 8 * self.costs[code]
                self.live = quiet = [False] * len(live)
                try:
                    return function(*args, **options)
                finally:
                    self.live = live if self.live is quiet else self.live
            result, nodes = function(*args, **options), self.nodes[start:]
            used = [node[2] for node in nodes if node[0] in ("read", "cells")]
            used += [store[1] for store in self.stores[stores:]]
            sources = [node[4] for node in nodes if node[0] == "read" and node[4] is not None]
            is_apart = min(used, default=inf) > tables and min(sources, default=inf) >= start
            is_apart = is_apart and is_plain and 50 < len(nodes) < STRETCH / 4
            self.costs[code] = len(nodes)
            self.proofs[code] = proofs + 1 if is_apart else -1
            return result

        return call

    # Moves

    def reset(self, env: Any, state: Any) -> None:
        self.episodes += 1
        number = self.worlds.get(id(env), [len(self.worlds)])[0]
        self.worlds[id(env)] = [number, part_of(state), self.episodes, 0, env]

    def step(
        self,
        env: Any,
        action: Any,
        state: Any,
        reward: Any,
        terminated: Any,
        truncated: Any,
        merged: bool,
        is_own: bool = False,
    ) -> None:
        if id(env) not in self.worlds:
            self.reset(env, None)
        world, state = self.worlds[id(env)], part_of(state)
        world[3] += 1
        if len(self.moves) < _MAX_MOVES and KINDS[type(reward)] in (*NUMBERS, "flag"):
            ending = bool(terminated), bool(truncated)
            seen = world[2], world[3], world[1], part_of(action), float(reward), state
            self.moves.append((*seen, *ending, merged, is_own, world[0]))
            if not self.on and (kind := (*ending, reward > 0)) != (False, False, False):
                self.rare[kind] += 1
                if self.rare[kind] in (1, 2, 4, 100):
                    self._wake(STRETCH // 40, is_news=False)
        world[1] = state
        if is_own and (terminated or truncated):
            self.reset(env, None)

    def watched(self, function: Function) -> Function:
        """Returns a world's `step` or `reset` so that it tells of a move of the usual form."""
        env = getattr(function, "__self__", None)
        code = getattr(function, "__code__", None)
        if env is None or code is None or code.co_filename not in self.sources:
            return function

        def call(*args: Any, **options: Any) -> Any:
            before = len(self.moves), self.episodes
            result = function(*args, **options)
            if before != (len(self.moves), self.episodes):  # It wraps another environment.
                return result
            if function.__name__ == "reset":
                has_info = type(result) is tuple and len(result) == 2 and type(result[1]) is dict
                self.reset(env, result[0] if has_info else result)
            elif args and type(result) in (tuple, list) and len(result) > 2:
                state, reward, ended, *rest = result
                if KINDS[type(ended)] == "flag":
                    is_split = len(rest) == 2 and KINDS[type(rest[0])] == "flag"
                    cut = is_split and rest[0]
                    self.step(env, args[-1], state, reward, ended, cut, not is_split, True)
            return result

        return call

    # The result

    def returned(self, value: Any) -> None:
        self.answer = value

    def recording(self) -> dict[str, Any]:
        """Returns the fields of `recorded.Recording`."""
        self.ran |= self.seen
        answers = self.answer if type(self.answer) is tuple else (self.answer,)
        returned = [self._described(each) for each in answers if each is not None]
        if self.on:
            self._sleep()
        self._catch_up()
        models = {key: _content(P) for key, P in {id(P): P for _, P in self.models}.items()}
        return {
            "returned": returned,
            "statements": self.sites,
            "sources": self.sources,
            "ran": sorted(self.ran),
            "raised": self.raised,
            "nodes": self.nodes,
            "stores": self.stores,
            "moves": self.moves,
            "trails": self.trails,
            "stretches": self.stretches,
            "final": {table: _content(box) for table, box in self.lasting.items()},
            "shared": sorted(self.shared),
            "settings": self.settings,
            "cuts": self.cuts,
            "steps": self.steps,
            "lengths": self.lengths,
            "long_sums": self.long_sums,
            "latest": self.latest,
            "draws": self.draws.plain(),
            "random_actions": self.draws.actions,
            "tests": list(self.tests.values()),
            "models": [(when, models[id(P)]) for when, P in self.models],
            "loops": {site: (loop.entries, loop.rounds) for site, loop in self.loops.items()},
        }

    def _described(self, value: Any) -> tuple[int | None, Any]:
        table, path = self.places.get(id(value), (None, ()))
        return None if path else table, _content(value)


def _content(box: Any) -> Any:
    """Returns a packed array, or the entries of other containers by their keys."""
    if KINDS[type(box)] == "array" and is_numeric(box):
        return packed(box)
    entries = islice(entries_of(box), _MAX_ENTRIES)
    return {key_of(path): part_of(value) for path, value in entries}


def _members(variables: dict[str, Any], depth: int = 1) -> dict[str, Any]:
    """Returns the variables, and the attributes of those that are objects, by dotted names."""
    found = {}
    for name, value in list(variables.items()):
        if type(name) is str and not name.startswith("__"):
            found[name] = value
            is_object = not isinstance(value, (type, ModuleType)) and not KINDS[type(value)]
            if depth and is_object and type(inner := getattr(value, "__dict__", None)) is dict:
                found.update({f"{name}.{k}": v for k, v in _members(inner, depth - 1).items()})
    return found


def _fractions(variables: dict[str, Any]) -> dict[str, float]:
    members = _members(variables, depth=2).items()
    return {name: float(v) for name, v in members if KINDS[type(v)] in NUMBERS and 0 <= v <= 1}
