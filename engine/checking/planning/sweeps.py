"""Splits the stores to a table into sweeps, and reads each backup as a choice of action values."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import inf, isclose
from typing import NamedTuple

import numpy as np

from engine.checking.child.names import SETTINGS, is_named
from engine.checking.planning.model import ROUNDING, ActionValue, Model, Values, is_same, mixed
from engine.checking.recorded import Key, Store, entries
from engine.checking.weights import (
    CHOICES,
    Constant,
    Entry,
    Part,
    Reader,
    Selection,
    Term,
    Written,
    entries_in,
)

_HUGE = 1e5
"""A constant worse than this is the start of a search, or marks an action that is not offered."""
_MAX_TERMS = 25_000
"""About how many terms of one table's backups are read."""
_NEGATED = {"min": "max", "max": "min"}


class Write(NamedTuple):
    store: Store
    entry: Written
    base: "Write | None"
    """The write that it adds to, as in `V[s] += ...`."""

    @property
    def chain(self) -> "list[Write]":
        """The write and all those that it adds to, the earliest last."""
        chain = [self]
        while chain[-1].base:
            chain.append(chain[-1].base)
        return chain


class NotABackupError(Exception):
    """A formula is no choice among weighted sums of values."""


@dataclass
class Backup:
    """One state's recorded backup. In a table of action values, it covers all the actions."""

    site: int
    old: float
    new: float
    options: list[ActionValue] = field(default_factory=list)
    choice: str = ""
    """One of `CHOICES`, or nothing if it evaluates a policy."""
    reads: dict[Key, float] = field(default_factory=dict)
    reward_factors: list[tuple[Constant, ...]] = field(default_factory=list)
    value_factors: list[tuple[Constant, ...]] = field(default_factory=list)
    is_truncated: bool = False
    is_of_pairs: bool = False
    has_step_size: bool = False
    repeats_rewards: bool = False
    """Whether it adds each outcome's reward whole, beside a value that has its probability."""
    reads_partial_sum: bool = False
    """Whether it is added up in its entry, and takes the sum so far for a next state's value."""


class Sweep(NamedTuple):
    number: int
    """From 0."""
    start: int
    end: int
    """Both are places among the nodes."""
    backups: dict[Key, Backup]

    @property
    def model(self) -> Model:
        return {state: backup.options for state, backup in self.backups.items()}

    @property
    def reads(self) -> dict[Key, float]:
        """The value of each state that it read, as it last did."""
        return {s: value for each in self.backups.values() for s, value in each.reads.items()}

    @property
    def choice(self) -> str:
        return next((each.choice for each in self.backups.values() if each.choice), "")


class SweepSeries:
    """The sweeps over one table, or over the new tables that one statement keeps filling."""

    def __init__(self, reader: Reader, stores: list[Store], sites: frozenset[int]) -> None:
        """`sites` are those of all the statements that take part."""
        self.reader, self.recording, self.sites = reader, reader.recording, sites
        self.tables = {store.table for store in stores}
        self.table = [stores[0].table]
        """It names them all to the reader, for which they are one group."""
        self._terms_read, self._choices = 0, set[str]()
        steps = [0, *self.recording.steps, np.inf]
        place = max(1, bisect_left(steps, stores[0].when))
        self.start, self.end = steps[place - 1 : place + 1]
        """The nodes between which the script's statement ran that set it off."""
        by_site = defaultdict(list)
        for store in stores:
            by_site[store.site].append(store)
        computing = [own for own in by_site.values() if not is_copy(reader, own)]
        sweeping = _sweeping(reader, computing)
        self._finishing = {
            own[0].site
            for own in computing
            if own[0].site not in sweeping and reader.reads(own[0].formula, own[0].table)
        }
        """The sites that change the values outside the sweeps, as for a picture."""
        whole, pieces = self._in_sweeps([store for store in stores if store.site in sweeping])
        self.is_in_pieces = len(whole) < 2 and bool(pieces)
        """Whether its sweeps are so long that only parts of the later ones were recorded."""
        self.writes = whole + pieces if self.is_in_pieces else whole
        self.results = [{w.entry.key: w.entry.new for w in each} for each in self.writes]
        """For each sweep, the entries that it wrote, in order."""
        self.last = self.writes[-1][-1].store if self.writes else stores[-1]
        self.steps_environment = any(w[0].store.moves < w[-1].store.moves for w in self.writes)
        self._last_store, self.is_unreadable = stores[-1], False
        count = len(self.writes)
        spaced = range(0, count, count // 6 + 1)
        wanted = dict.fromkeys([1, count - 1, 0, count - 2, 2, 3, *spaced, *range(4, 30)])
        read = [self._sweep(number) for number in wanted if 0 <= number < count]
        self.sweeps = sorted((sweep for sweep in read if sweep.backups), key=lambda s: s.number)
        """Those that were read: the first, the last and some between."""
        # One table, or one function that stores, may serve for values and for actions.
        self.is_unreadable |= len(self._choices) > 1
        self.is_unreadable |= len({each.choice.startswith("arg") for each in self.sweeps}) > 1

    def changes(self, number: int, since: int) -> list[float]:
        """Returns by how much a sweep changed each entry. Its loop was entered at node `since`."""
        before: Mapping[Key, float | None] = self.results[number - 1]
        if len(self.tables) == 1 or not number or self.writes[number - 1][-1].store.when <= since:
            before = {write.entry.key: write.chain[-1].entry.old for write in self.writes[number]}
        return [abs(new - (before.get(key) or 0)) for key, new in self.results[number].items()]

    def stretch_of(self, store: Store) -> int:
        return max(0, self.recording.stretches_before(store.when) - 1)

    def _in_sweeps(self, stores: Sequence[Store]) -> tuple[list[list[Write]], list[list[Write]]]:
        """Returns the whole sweeps, and the longest part of one from each later stretch.

        A sweep ends where a key comes again.
        """
        by_stretch: dict[int, list[dict[Key, Write]]] = defaultdict(lambda: [{}])
        for store in stores:
            sweeps = by_stretch[self.stretch_of(store)]
            for entry in self.reader.written(store):
                earlier = sweeps[-1].get(entry.key)
                is_same_entry = earlier is not None and earlier.store.table == store.table
                follows = is_same_entry and next(reversed(sweeps[-1])) == entry.key
                may_add = follows or (is_same_entry and len(self.tables) > 1)
                if earlier and may_add and not follows:  # Unless the entry was set anew between.
                    may_add = self._start_of(store, entry) in (None, earlier.entry.part)
                adds = may_add and added(self.reader, store, entry) is not None
                # As in `V[s] = r + γ * V[s]`, after the next values were added up there.
                if earlier and follows and added(self.reader, earlier.store, earlier.entry):
                    adds = adds or self._scales(store, entry)
                if earlier and not (follows or adds):
                    if not self._is_fixed(earlier.entry):
                        sweeps.append({})
                    elif self._is_fixed(entry):
                        continue
                    sweeps[-1].pop(entry.key, None)
                sweeps[-1][entry.key] = Write(store, entry, earlier if adds else None)
        found: list[list[Write]] = []
        pieces: list[list[Write]] = []
        sites, stretches = {store.site for store in stores}, self.recording.stretches
        for place, sweeps in by_stretch.items():
            whole = [list(sweep.values()) for sweep in sweeps]
            pieces.append(max(whole, key=len)[1:-1])
            if sites & stretches[place].after.keys():
                # The first sweep may read only the initial values, so a part of the second is kept.
                whole[-1] = [] if len(whole) > (1 if place else 2) else whole[-1][:-1]
            if place and sites & stretches[place - 1].after.keys():
                whole = whole[1:]
            found += [each for each in whole if any(type(w.entry.part[0]) is int for w in each)]
        return found, list(filter(None, pieces[1:]))

    def _scales(self, store: Store, entry: Written) -> bool:
        """Whether a write reads no value but that of its own entry."""
        terms = self.reader.terms(entry.part, self.table)
        reads = {each[:2] for term in terms for each in entries_in(term)}
        return reads == {(store.table, entry.key)}

    def _is_fixed(self, entry: Written) -> bool:
        """Whether it is a constant, as a first value or a terminal state's is."""
        formula = entry.part[0]
        is_given = type(formula) is not int or self.reader.entry(entry.part) is not None
        return is_given and not self.reader.reads(formula, self.table[0])

    def _sweep(self, number: int) -> Sweep:
        writes, backups = self.writes[number], dict[Key, Backup]()
        found: list[tuple[Key, Backup]] = []
        for write in writes:
            if self._terms_read > _MAX_TERMS:
                break
            _, old, new, part = write.entry
            backup = Backup(write.store.site, old or 0.0, new)
            backup.is_truncated = type(new) is int and abs(new - self.reader.value(part)) > 1e-6
            try:
                backup.options = self._solution(write, backup) or self._written(write, backup)
            except NotABackupError:
                self.is_unreadable, self._terms_read = True, self._terms_read + _MAX_TERMS // 20
            found.append((write.entry.key, backup))
        self._choices |= {backup.choice for _, backup in found if backup.choice}
        is_of_pairs = any(backup.is_of_pairs for _, backup in found)
        for key, backup in found:
            row = backups.setdefault(key[:-1] if is_of_pairs else key, backup)
            if row is not backup:
                row.options, row.choice = row.options + backup.options, row.choice or backup.choice
                row.old, row.new = max(row.old, backup.old), max(row.new, backup.new)
                row.reads, row.is_of_pairs = {**backup.reads, **row.reads}, True
        backups = {state: backup for state, backup in backups.items() if backup.reads}
        return Sweep(number, writes[0].store.when, writes[-1].store.when, backups)

    def _solution(self, write: Write, backup: Backup) -> list[ActionValue]:
        """Reads one row of (I − γP) V = R as the backup that it stands for."""
        if not (system := linear_system(self.reader, write.store.formula)):
            return []
        matrix, rewards, key = *system, write.entry.key
        row = matrix[key[0]] * (sign := np.sign(np.trace(matrix)))
        weights = np.eye(len(row))[key[0]] - row
        solution = np.linalg.lstsq(matrix, rewards, rcond=None)[0] if not key[0] else None
        self._solved: list[float] = self._solved if solution is None else solution.tolist()
        states = {(int(s), *key[1:]): float(weights[s]) for s in np.flatnonzero(weights)}
        backup.reads = {state: self._solved[state[0]] for state in states}
        return [ActionValue(float(sign * rewards[key[0]]), states)]

    def _written(self, write: Write, backup: Backup) -> list[ActionValue]:
        chain = write.chain
        own, options = (write.store.table, write.entry.key), None
        if added(self.reader, write.store, chain[-1].entry) is not None:
            start = chain[-1].entry.old or 0.0
            is_fresh = len(self.tables) > 1 and (abs(start) >= 1e3 or self._starts_alike)
            if not start or is_fresh or self._adds_to_constant(chain[-1]):
                options = [ActionValue(start, {})]
        for each in reversed(chain):
            terms = self.reader.terms(each.entry.part, self.table)
            if each.base and added(self.reader, each.store, each.entry) is None:
                if any(type(term.leaf) is Selection for term in terms):
                    raise NotABackupError  # The entry held the sum of each action in turn.
                terms = [t._replace(factors=()) if type(t.leaf) is Entry else t for t in terms]
            elif options and self.reader.operation(each.entry.part)[0] == "add":
                so_far = Entry(*own, each.entry.old or 0.0)
                weight = sum(t.weight for t in terms if t.factors and t.leaf == so_far)
                error = abs(weight * (backup.new - so_far.value))
                backup.reads_partial_sum |= error > ROUNDING * abs(backup.new)
            options = self.options(terms, backup, {own: options} if options else {})
        return options or []

    @cached_property
    def _starts_alike(self) -> bool:
        """Whether the last two sweeps change the same starting numbers, as copies of R are."""
        starts = [{w.entry.key: w.chain[-1].entry.old for w in each} for each in self.writes[-2:]]
        if len(starts) < 2 or not starts[1].items() <= starts[0].items():
            return False
        return self.results[-2] != starts[0]

    def _adds_to_constant(self, write: Write) -> bool:
        """Whether a write adds to an entry that was set without the values, as by `V[s] = R[s]`."""
        start = self._start_of(write.store, write.entry)
        return start is not None and not self.reader.reads(start[0], self.table[0])

    def _start_of(self, store: Store, entry: Written) -> Part | None:
        """Returns the formula of what an entry held, if a write adds to that and it is known."""
        name, parts = self.reader.operation(entry.part)
        own = Entry(store.table, entry.key, entry.old or 0.0)
        sources = (self.reader.source(part) for part in parts if self.reader.entry(part) == own)
        return next(filter(None, sources), None) if name == "add" else None

    def options(
        self, terms: list[Term], backup: Backup, so_far: dict[tuple[int, Key], list[ActionValue]]
    ) -> list[ActionValue]:
        """Returns the action values that a sum chooses among, and notes its reads in `backup`.

        `so_far` has what stands for an entry that is still being added up.
        """
        self._terms_read += len(terms)
        backup.repeats_rewards |= _repeats_rewards(self.reader, terms)
        reward, weights = 0.0, defaultdict[Key, float](float)
        choices: list[tuple[float, list[ActionValue]]] = []
        for weight, leaf, factors, is_subtracted in terms:
            if isinstance(leaf, Constant):
                if weight and leaf.value:
                    reward += weight * leaf.value
                    is_product = self.reader.operation(leaf.part)[0] == "mul"
                    backup.reward_factors.append((*factors, leaf) if is_product else factors)
            elif isinstance(leaf, Entry) and not factors and leaf[:2] in so_far:
                choices.append((weight, so_far.pop(leaf[:2])))
            elif not weight:
                continue
            elif isinstance(leaf, Entry):
                weights[leaf.key] += weight
                backup.reads[leaf.key] = leaf.value
                backup.has_step_size |= is_subtracted
                backup.value_factors.append(factors)
            elif not isinstance(leaf, Selection):
                raise NotABackupError
            elif (state := _row_of(leaf)) and (factors or len(terms) > 1) and self._has_pairs:
                weights[state] += weight
                backup.reads[state], backup.choice = leaf.value, leaf.name
                backup.is_of_pairs = True
                backup.value_factors.append(factors)
            else:
                inner = [a for each in leaf.options for a in self.options(each, backup, so_far)]
                starts = [a for a in inner if _is_start(a, leaf.name)]
                choices.append((weight, [a for a in inner if a not in starts] or inner))
                name = _NEGATED.get(leaf.name, leaf.name) if weight < 0 else leaf.name
                if {backup.choice, name} == {"min", "max"}:
                    raise NotABackupError
                backup.choice = name
                backup.value_factors.append(factors)
        whole = [mixed([1], [ActionValue(reward, weights)])]
        for weight, inner in choices:
            if len(whole) > 1 and len(inner) > 1:
                raise NotABackupError
            whole = [mixed([1, weight], [a, b]) for a in whole for b in inner]
        return whole

    @cached_property
    def _has_pairs(self) -> bool:
        """Whether the table has action values: each max in it is of a whole row."""
        rows = {key[:-1] for key in self.results[0]}
        longest = max(self.writes[:3], key=len)
        choices = [
            term.leaf
            for write in longest[:: len(longest) // 12 + 1]
            for term in self.reader.terms(write.entry.part, self.table)
            if isinstance(term.leaf, Selection)
        ]
        return len(rows) > 1 and all(_row_of(choice) for choice in choices)

    def named(self, setting: str) -> list[float]:
        """Returns the numbers from 0 to 1 in scope at its backups under a setting's name."""
        return [
            value
            for (site, _), settings in self.recording.settings.items()
            if site == self.last.site
            for name, value in settings.items()
            if is_named(name, SETTINGS[setting])
        ]

    def opened(self, sweep: Sweep, kind: str) -> list[list[float]]:
        """Returns the numbers that multiply each of some of a sweep's rewards or values."""
        terms = [each for backup in sweep.backups.values() for each in getattr(backup, kind)]
        return [
            [number for factor in factors for number in self.reader.factors(factor.part)]
            for factors in terms[:: len(terms) // 47 + 1]
        ]

    @property
    def has_step_size(self) -> bool:
        return any(b.has_step_size for sweep in self.sweeps for b in sweep.backups.values())

    @property
    def is_of_pairs(self) -> bool:
        return any(backup.is_of_pairs for backup in self.sweeps[-1].backups.values())

    @cached_property
    def believed(self) -> Model:
        """The model that the latest backups imply."""
        model: dict[Key, Sequence[ActionValue]] = {}
        for sweep in reversed(self.sweeps[-1:] if self._made_fixed else self.sweeps):
            if not is_same(sweep.model, model):
                break
            model = {**sweep.model, **model}
        return {state: row for state, row in model.items() if state not in self._made_fixed}

    @cached_property
    def _made_fixed(self) -> Values:
        """The values of states that were swept and then set otherwise, as a goal's may be."""
        last = self.sweeps[-1]
        stretch = self.stretch_of(self.writes[last.number][0].store)
        before = [w for each in self.writes[: last.number] for w in each]
        left = {w.entry.key: w.entry.new for w in before if self.stretch_of(w.store) == stretch}
        swept = _latest(self.results[last.number :])
        written = {state: (value, swept.get(state, value)) for state, value in left.items()}
        fixed = {
            state: value
            for state, value in last.reads.items()
            if state in written
            if not any(isclose(value, each, rel_tol=ROUNDING) for each in written[state])
        }
        is_restarted = 2 * len(fixed.keys() & swept) >= len(swept)
        return {state: v for state, v in fixed.items() if not (is_restarted and state in swept)}

    @cached_property
    def latest(self) -> dict[Key, float]:
        """What each entry was last given by a sweep."""
        return _latest(self.results)

    @cached_property
    def states(self) -> set[Key]:
        return {key[:-1] if self.is_of_pairs else key for key in self.latest}

    @cached_property
    def unrecorded_after(self) -> int | None:
        """The last stretch after which it swept on, unless it is recorded to its end."""
        return self.last_seen(self.last, self.end)

    def last_seen(self, store: Store, until: float) -> int | None:
        """Returns the last stretch after which a store's statement ran unrecorded, if it did."""
        stretches = self.recording.stretches
        ends = [*(each.start for each in stretches[1:]), len(self.recording.nodes)]
        later = range(self.stretch_of(store), len(stretches))
        places = (n for n in later if store.site in stretches[n].after and ends[n] <= until)
        return max(places, default=None)

    @cached_property
    def values(self) -> Values | None:
        """The state values that it ends with, if they are known."""
        fixed, table = self.sweeps[-1].reads, {**self.latest, **self._made_fixed}
        if (place := self.unrecorded_after) is not None:
            after = self.recording.stretches[place].after
            content = entries(after[self.last.site])
            numbers = {key: v for key, v in content.items() if type(v) in (int, float)}
            is_last = self.stretch_of(self._last_store) <= place
            is_last &= self._finishing.isdisjoint(after)
            if not (is_last and table.keys() <= numbers.keys() and len({*numbers.values()}) > 1):
                return None
            table = numbers
        if not self.is_of_pairs:
            return {**fixed, **table}
        rows = defaultdict(list)
        for key, value in table.items():
            rows[key[:-1]].append(value)
        return {**fixed, **{state: max(row) for state, row in rows.items()}}

    def greedy_steps(self, start: int, end: float) -> dict[int, list[Part]]:
        """Returns by site the choices that were made from the values between two nodes."""
        nodes, steps = self.recording.nodes, defaultdict[int, dict[int, None]](dict)
        for place in range(start, int(min(end, len(nodes)))):
            node = nodes[place]
            if node[0] in CHOICES and self.reader.reads(place, self.table[0]):
                for rival in nodes[node[3]][3:] if nodes[node[3]][0] == "stack" else ():
                    if type(rival) is int:  # The best so far of a search is no result.
                        steps[node[2]].pop(rival, None)
                steps[node[2]][place] = None
        parts: dict[int, list[Part]] = {
            site: [(place, index) for place in places for index in np.ndindex(_shape(nodes[place]))]
            for site, places in steps.items()
        }
        return {site: each for site, each in parts.items() if self.some_steps(each)}

    def some_steps(self, parts: list[Part]) -> list[Backup]:
        steps = map(self.step, parts[:: len(parts) // 11 + 1])
        return [step for step in steps if step.reads]

    def step(self, part: Part) -> Backup:
        """Reads a choice. One that is not among action values reads nothing."""
        backup = Backup(self.recording.nodes[int(part[0])][2], 0, 0)
        try:
            backup.options = self.options(self.reader.terms(part, self.table), backup, {})
        except NotABackupError:
            backup.reads = {}
        weights = [w for option in backup.options for w in option.weights.values()]
        is_of_table = len(weights) >= len(self.believed) and set(weights) == {1}
        # In the search for a sweep's largest change, a value is subtracted, and may cancel out.
        is_of_changes = min(weights, default=-1) < 0
        return Backup(backup.site, 0, 0) if is_of_table or is_of_changes else backup


def _latest(results: Sequence[Values]) -> dict[Key, float]:
    return {key: value for each in results for key, value in each.items()}


def _sweeping(reader: Reader, by_site: list[list[Store]]) -> set[int]:
    """Returns the sites that store in sweeps, without those that only set up or finish the table.

    Those store once, or seldom and to few entries, as when a goal is marked for a picture.
    """
    rounds, sizes = {}, {}
    for stores in by_site:
        keys = Counter(b for a, b in pairwise([None, *(s.key for s in stores)]) if not b or a != b)
        rounds[stores[0].site] = max(keys.values())
        whole = reader.array(stores[0].old).size if type(stores[0].old) is int else inf
        sizes[stores[0].site] = whole if stores[0].new is None else len(keys)
    main = max(rounds, key=rounds.__getitem__, default=0)
    return {
        site
        for site, count in rounds.items()
        if 2 * count >= rounds[main] or (count > 1 and 2 * sizes[site] >= sizes[main])
    }


def _is_start(option: ActionValue, choice: str) -> bool:
    """Whether an option is a constant too bad to be chosen. A huge prize is an action's value."""
    gain = -option.reward if choice.endswith("min") else option.reward
    return not option.weights and not -_HUGE < gain < inf


def _shape(node: tuple[object, ...]) -> tuple[int, ...]:
    return node[1][0] if isinstance(node[1], tuple) else ()


def _repeats_rewards(reader: Reader, terms: list[Term]) -> bool:
    """Whether a sum is r + γ p V for each of several outcomes, with no p on the rewards."""
    values = [n for n, term in enumerate(terms) if type(term.leaf) is Entry]
    if len(values) < 2 or not values[0] or sum(terms[n].weight for n in values) > 1 + ROUNDING:
        return False
    rewards = [terms[n - 1] for n in values]
    is_whole = all(
        type(leaf) is Constant and not factors and len(reader.factors(leaf.part)) == 1
        for _, leaf, factors, _ in rewards
    )
    return is_whole and any(each.leaf.value for each in rewards[1:])


def _row_of(choice: Selection) -> Key | None:
    """Returns the state whose row of action values a choice is made from, if it is."""
    terms = [
        term for option in choice.options for term in option if type(term.leaf) is not Constant
    ]
    rows = {
        term.leaf.key[:-1] if isinstance(term.leaf, Entry) and not term.factors else None
        for term in terms
    }
    return rows.pop() if len(rows) == 1 and all(len(o) == 1 for o in choice.options) else None


def added(reader: Reader, store: Store, entry: Written) -> Part | None:
    """Returns what a write adds to its entry, or takes the max of with it, if it does."""
    name, parts = reader.operation(entry.part)
    if name == "same" and not reader.entry(entry.part):  # As when it is rounded.
        name, parts = reader.operation(parts[0])
    if name in ("add", "max") and len(parts) == 2:
        for own, other in (parts, parts[::-1]):
            if (read := reader.entry(own)) and read[:2] == (store.table, entry.key):
                return other
    return None


def linear_system(reader: Reader, formula: object) -> tuple[np.ndarray, np.ndarray] | None:
    """Returns A and b, if a formula is solve(A, b) or inv(A) @ b."""
    nodes = reader.recording.nodes
    while type(formula) is int and nodes[formula][0] == "same":
        formula = nodes[formula][3]
    if type(formula) is not int or nodes[formula][0] not in ("solve", "dot", "matmul"):
        return None
    name, _, _, left, right = nodes[formula]
    if name != "solve":
        if type(left) is int and nodes[left][0] == "cells":  # The inverse was given a name.
            left = reader.recording.stores_by_table.get(nodes[left][2], [None])[0]
            left = left and left.formula
        if type(left) is not int or nodes[left][0] not in ("inv", "pinv"):
            return None
        left = nodes[left][3]
    matrix, rewards = reader.array(left), reader.array(right).ravel()
    return (matrix, rewards) if matrix.shape == (len(rewards),) * 2 else None


def sample(stores: list[Store]) -> list[Store]:
    return [*stores[:: len(stores) // 97 + 1], *stores[-3:]]


def is_copy(reader: Reader, stores: list[Store]) -> bool:
    def copies(store: Store) -> Iterator[bool]:
        if type(store.formula) is int and (entry := next(reader.written(store), None)):
            part = entry.part
            while (
                not (read := reader.entry(part)) and (step := reader.operation(part))[0] == "same"
            ):
                part = step[1][0]
            yield read is not None and read.key == entry.key

    answers = [answer for store in sample(stores) for answer in copies(store)]
    return bool(answers) and all(answers)
