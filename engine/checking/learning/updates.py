"""Reads the stores of a table as updates: an old estimate, a reward and the next state's value."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from statistics import fmean
from typing import Any, NamedTuple

from engine.checking.recorded import Key, RecordedMove, Recording, Store, in_sweeps
from engine.checking.weights import (
    Constant,
    Entry,
    Part,
    Reader,
    Selection,
    Term,
    Written,
    entries_in,
    total,
)

_MAX_TABLES = 40
_MAX_TERMS = 3500
"""So many are read of a table's first stretch: those of some 600 updates of Q-learning."""
_SAMPLE = 40


@dataclass(eq=False)
class Update:
    store: Store
    stretch: int
    key: Key
    """With features, it stands for all of them, and `old` and `new` are the prediction's."""
    old: float | None
    new: float
    part: Part
    terms: list[Term]
    sites: set[int]
    """The statements that worked out its terms."""
    own: list[Term] = field(default_factory=list)
    ahead: list[Term] = field(default_factory=list)
    """The terms that read the next state."""
    rewards: list[Term] = field(default_factory=list)
    trace: dict[Key, float] | None = None
    """Where one error moves many entries, how much of it each gets."""
    features: dict[Key, float] | None = None
    is_linear: bool = False
    """Whether the table holds the weights of features."""
    predictions: int = 1
    """How often its error subtracts the estimate."""
    move: RecordedMove | None = None
    place: int = -1
    """That of the move."""
    following: "Update | None" = None
    """The next update of its kind, real or planned, unless the recording pauses."""
    episode: int = 0
    """Tells apart the episodes, or else the runs of the loop around it. 0 if they do not show."""

    @cached_property
    def alpha(self) -> float:
        return 1 - sum(term.weight for term in self.own)

    @cached_property
    def next_weight(self) -> float:
        """The total weight of the next values, which is αγ if the update is right."""
        return sum(term.weight for term in self.ahead)

    @cached_property
    def next_entries(self) -> list[Entry]:
        return [entry for term in self.ahead for entry in entries_in(term)]

    @property
    def choice(self) -> Selection | None:
        leaf = self.ahead[0].leaf if len(self.ahead) == 1 else None
        return leaf if type(leaf) is Selection else None

    @property
    def reward(self) -> float:
        """The reward, or the return, that it moves towards."""
        return total(self.rewards) / self.alpha if self.alpha else math.nan

    @cached_property
    def sample(self) -> float:
        """The return that it takes in, be it by a step or into a sum."""
        return total(self.rewards) if is_close(self.alpha, 0) else self.reward

    @property
    def gathers(self) -> bool:
        """Whether it adds a return to a sum or a list, whose mean is the estimate."""
        is_summed = is_close(self.alpha, 0) and any(t.weight == 1 for t in self.rewards[:1])
        return not self.ahead and ((self.old is None and not self.own) or is_summed)

    @property
    def outcome(self) -> float:
        """The new estimate or, if it gathers returns, the one that it adds."""
        return self.sample if self.gathers else self.new

    @property
    def is_step_alone(self) -> bool:
        """Whether it stores α times the error, as with `=` in place of `+=`."""
        return bool(self.own) and all(term.is_subtracted and term.factors for term in self.own)

    @property
    def is_truncated(self) -> bool:
        """Whether a table of integers has dropped its fraction."""
        return type(self.new) is int and abs(total(self.terms) - self.new) > 1e-6

    @property
    def next_value(self) -> float:
        return total(self.ahead) / self.next_weight if self.next_weight else 0.0


def is_close(a: float, b: float) -> bool:
    """Returns whether two numbers are equal, within the rounding of float32."""
    return abs(a - b) <= 1e-5 * max(abs(a), abs(b)) + 1e-9


class Packing(NamedTuple):
    """How a key of one part holds both a state and an action, as `s * 4 + a` does."""

    split: Callable[[Any], tuple[Any, Any]]
    join: Callable[[Any, Any], Any]


@dataclass
class RecordedLearner:
    """A table and its updates. Double Q-learning has two tables."""

    reader: Reader
    tables: list[int]
    updates: list[Update]
    sites: frozenset[int]
    action_axis: int | None = None
    """Which part of a key is the action, counted from the end. None in a table of state values."""
    is_direct: bool = False
    """Whether its keys are the environment's own states."""
    packing: Packing | None = None
    is_stacked: bool = False
    """Whether it holds both tables of Double Q-learning, and a key's first part says which."""
    lag: int = 0
    """How many moves late it updates."""

    @property
    def recording(self) -> Recording:
        return self.reader.recording

    @cached_property
    def is_double(self) -> bool:
        """Whether two tables take in rewards. A target table only follows the other."""
        return self.is_stacked or len({u.store.table for u in self.updates if u.rewards}) == 2

    def state(self, key: Key) -> Key:
        key = key[1:] if self.is_stacked else key
        if self.packing:
            return self.packing.split(key[0])[:1]
        if (axis := self.action_axis) is None:
            return key
        return key[:axis] + (key[axis + 1 :] if axis < -1 else ())

    def action(self, key: Key) -> Any:
        if self.packing:
            return self.packing.split(key[0])[1]
        return None if self.action_axis is None else key[self.action_axis]

    @cached_property
    def tried(self) -> dict[Key, list[Key]]:
        """For each state, the entries that were updated."""
        keys = defaultdict(list)
        for key in dict.fromkeys(update.key for update in self.updates):
            keys[self.state(key)].append(key)
        return dict(keys)

    @cached_property
    def stores(self) -> list[Store]:
        """All the stores to its tables, whether they were read as updates or not."""
        return [store for store in self.recording.stores if store.table in self.tables]

    @cached_property
    def written_tables(self) -> set[int]:
        """All the tables that its lines store to, those of other runs included."""
        return {store.table for store in self.recording.stores if store.site in self.sites}

    def stored_between(self, start: float, end: float) -> set[Key]:
        """Returns the keys of the single entries that were stored from one node up to another."""
        span = (bisect_left(self.stores, when, key=lambda s: s.when) for when in (start, end))
        return {store.key for store in self.stores[slice(*span)] if store.key}

    @cached_property
    def actions(self) -> list[Any]:
        return list(dict.fromkeys(self.action(update.key) for update in self.updates))

    @cached_property
    def plans_too(self) -> bool:
        """Whether it adds updates of its own to that of each move, as Dyna does."""
        real = [update for update in self.updates if update.move]
        is_online = sum(b.place - a.place == 1 for a, b in pairwise(real)) > len(real) / 2
        planned = [update.key for update in self.updates if not update.move]
        played = {update.key for update in real}  # Another learner's entries are no planning.
        revisits = 2 * sum(key in played for key in planned) > len(planned)
        return is_online and revisits and len(planned) > 0.9 * len(real)

    @cached_property
    def serving(self) -> frozenset[int]:
        """The statements that store to the table and its traces, if it has traces or features."""
        if not any(update.trace for update in self.updates):
            return frozenset()
        read = {t for u in self.updates for t in self.reader.tables_in(u.store.formula)}
        return frozenset(store.site for t in read for store in self.recording.stores_by_table[t])

    def key_of(self, state: Key, action: Any) -> Key:
        if self.action_axis is None:
            return state
        if self.packing:
            return (self.packing.join(state[0], action),)
        place = len(state) + 1 + self.action_axis
        return (*state[:place], action, *state[place:])

    def row(self, state: Key, update: Update, beside: Entry | None = None) -> dict[Any, float]:
        """Returns a state's values by action, as they were just before an update.

        They are from the table that it writes, or else from that of the entry `beside`.
        """
        table, key = beside[:2] if beside else (update.store.table, update.key)
        layer = key[:1] if self.is_stacked else ()
        keys = {action: layer + self.key_of(state, action) for action in self.actions}
        found = {a: self.reader.value_before(update.store, table, k) for a, k in keys.items()}
        return {action: value for action, value in found.items() if value is not None}


def value_tables(recording: Recording) -> tuple[Reader, list[list[int]]]:
    """Returns the tables that are written from themselves, together if they read each other."""
    counts = Counter(s.table for s in recording.stores if type(s.formula) is int and s.site >= 0)
    stores = recording.stores_by_table
    # A temporary table may get more stores, but all at once.
    spans = Counter({t: stores[t][-1].when - stores[t][0].when for t in counts if counts[t] > 1})
    lasting = [table for table, _ in spans.most_common(_MAX_TABLES)]
    reader = Reader(recording, lasting)
    kept = sorted(t for t in lasting if any(reader.reads(s.formula, t) for s in stores[t]))
    reader = reader if len(kept) == len(lasting) else Reader(recording, kept)
    reads = {t: set().union(*(reader.tables_in(s.formula) for s in stores[t])) for t in kept}
    groups = {tuple(u for u in kept if u in reads[t] and t in reads[u]) for t in kept}
    return reader, [list(group) for group in sorted(groups) if group]


def learners_of(reader: Reader, groups: Sequence[list[int]]) -> Iterator[RecordedLearner]:
    """Yields a learner for each group of tables that is updated from moves.

    Leaves out the tables of planners, and most of the many runs of one experiment.
    """
    recording, runs = reader.recording, Counter[frozenset[int]]()
    in_stretch = Counter[tuple[frozenset[int], int]]()
    for tables in groups:
        stores = [s for table in tables for s in recording.stores_by_table[table] if s.site >= 0]
        sites = frozenset(s.site for s in stores if reader.tables_in(s.formula) & set(tables))
        stores = sorted((s for s in stores if s.site in sites), key=lambda store: store.when)
        stores = [s for s in stores if not _has_no_trace(recording, s)] or stores
        # Each stretch may be another experiment, such as the next n or α.
        stretch = recording.stretches_before(stores[0].when)
        in_stretch[sites, stretch] += 1
        if in_stretch[sites, stretch] > (2 if runs[sites] >= 6 else 6) or runs[sites] >= 24:
            continue
        runs[sites] += 1
        sample = list(_pieces(reader, tables, _selected(recording, stores[:_SAMPLE], 4 * _SAMPLE)))
        if not sample:
            continue
        size = fmean(sum(1 + len(list(entries_in(t))) for t in u.terms) / 1.5 for u in sample)
        is_spread = any(map(_subtracts_another, sample))
        first = [] if is_spread else _updates(reader, tables, sample)
        if not is_spread and _plans(first, stores):
            continue
        # A loop over traces takes many stores for each move, and a return a whole episode.
        is_costly = not any(u.ahead for u in first) and stores[0].new is not None
        limit = int(_MAX_TERMS / size * (4 if is_costly else 1) / min(runs[sites], 4)) + _SAMPLE
        read = _selected(recording, stores, limit, 0 if is_spread or is_costly else _SAMPLE)
        if updates := _updates(reader, tables, list(_pieces(reader, tables, read))):
            yield RecordedLearner(reader, tables, updates, sites)


def _has_no_trace(recording: Recording, store: Store) -> bool:
    """Whether a store adds a product with another table's 0, as most in a loop over traces do."""
    nodes = recording.nodes
    if store.new is None or store.new != store.old or nodes[int(store.formula or 0)][0] != "add":
        return False
    factors = [nodes[int(store.formula or 0)][4]]
    for factor in factors:
        node = nodes[factor] if type(factor) is int else ("number",)
        if node[0] == "read" and not node[1] and node[2] != store.table:
            return bool(node[3] == store.key)
        factors += node[3:] if node[0] == "mul" else ()
    return False


def _selected(
    recording: Recording, stores: Sequence[Store], limit: int, endings: int = 0
) -> Iterator[tuple[Store, int]]:
    """Yields the stores to read, each with its stretch. After a gap that is a new, negative one.

    They are the first of each line and of each stretch, and some that follow endings.
    """
    starts, sites = [stretch.start for stretch in recording.stretches], set[int]()
    left, spare, latest, number = 0, limit, 0, 0
    for place, store in enumerate(stores):
        if (stretch := bisect_right(starts, store.when - 1)) != latest:
            spare += min(left, limit // 4)
            left, latest, number = min(spare, limit // 4) if sites else 0, stretch, stretch
            spare -= left
        if store.site not in sites:
            left = max(left, limit // 2 if sites else limit)
            sites.add(store.site)
        if left or (endings and recording.follows_ending(store)):
            left, endings = (left - 1, endings) if left else (0, endings - 1)
            yield store, number
        else:
            number = -1 - place


def _plans(updates: Sequence[Update], stores: Sequence[Store]) -> bool:
    if any(update.trace is not None for update in updates):
        return False
    if all(update.choice and 0 < update.alpha < 1 for update in updates[1:]) and len(updates) > 1:
        return False
    has_moves = len({store.moves for store in stores[:300]}) > 3
    keys = [store.key for store in stores if store.new is not None]
    return not has_moves and (not keys or in_sweeps(keys))


def _pieces(
    reader: Reader, tables: list[int], stores: Iterable[tuple[Store, int]]
) -> Iterator[Update]:
    """Yields an update for each store. Of a whole array, it is that of the first entry."""
    for store, stretch in stores:
        written = next(reader.written(store), None)
        if written and isinstance(written.new, int | float):
            yield _read(reader, tables, store, written, stretch)


def _updates(reader: Reader, tables: list[int], updates: list[Update]) -> list[Update]:
    spread = {u.store.site for u in updates if u.store.new is None or _subtracts_another(u)}
    updates = _joined(list(_steps(reader, tables, updates, spread)) if spread else updates)
    _sort_terms(updates)
    return _whole(reader.recording, updates)


def _read(reader: Reader, tables: list[int], store: Store, entry: Written, stretch: int) -> Update:
    sites: set[int] = set()
    terms = reader.terms(entry.part, tables, sites)
    return Update(store, stretch, entry.key, entry.old, entry.new, entry.part, terms, sites)


def _is_own(term: Term, update: Update) -> bool:
    return type(term.leaf) is Entry and term.leaf[:2] == (update.store.table, update.key)


def _joined(updates: list[Update]) -> list[Update]:
    """Makes one update of lines in a row, such as `Q[s, a] *= 1 - α` and `Q[s, a] += ...`."""
    counts = Counter(update.store.site for update in updates)
    pairs = Counter(
        (a.store.site, b.store.site)
        for a, b in pairwise(updates)
        if (a.key, a.store.moves) == (b.key, b.store.moves) and a.store.site != b.store.site
        if any(all(_is_own(term, u) for term in u.terms) for u in (a, b))
    )
    halves = {pair for pair, count in pairs.items() if count >= 0.9 * counts[pair[0]]}
    # The second half may be either branch of an `if`.
    branches = {(a, b): count for (a, b), count in pairs.items() if count >= 0.9 * counts[b]}
    followed = Counter(a for a, _ in Counter(branches).elements())
    halves |= {(a, b) for a, b in branches if followed[a] >= 0.9 * counts[a]}
    firsts, seconds = {a for a, _ in halves}, {b for _, b in halves}
    joined = {u: u for u in updates if u.store.site not in seconds}
    for a, b in pairwise(updates):
        if (a.store.site, b.store.site) in halves and a.key == b.key and a in joined:
            joined[b] = _composed(joined[a], b)
    return [joined[u] for u in updates if u in joined and u.store.site not in firsts]


def _composed(first: Update, second: Update) -> Update:
    """Returns the second update, with the first's terms in place of the entry that both write."""
    # After a move into a wall the next value is that entry too, but has γ as one more factor.
    added = [term for term in second.terms if _is_own(term, second) and not term.is_subtracted]
    kept = min(added, key=lambda term: len(term.factors), default=None)

    def expanded(term: Term) -> list[Term]:
        if not (term is kept or (term.is_subtracted and _is_own(term, second))):
            return [term]
        return [
            Term(term.weight * weight, leaf, term.factors + factors, term.is_subtracted != minus)
            for weight, leaf, factors, minus in first.terms
        ]

    store, sites = second.store._replace(when=first.store.when), first.sites | second.sites
    terms = [each for term in second.terms for each in expanded(term)]
    count = max(first.predictions, second.predictions)
    return replace(second, store=store, old=first.old, terms=terms, sites=sites, predictions=count)


def _shape(update: Update) -> tuple[Any, ...]:
    return update.store.site, *(type(term.leaf) for term in update.terms)


def _sort_terms(updates: list[Update]) -> None:
    """Sorts each update's terms into the old estimate, the rewards and the next values.

    A term is the old estimate if it always reads the entry that is written.

    After a move into a wall the next state's term reads it too, but only then.
    """
    by_shape = defaultdict(list)
    for update in updates:
        by_shape[_shape(update)].append(update)
    for alike in by_shape.values():
        terms = alike[0].terms
        own = [n for n in range(len(terms)) if all(_is_own(u.terms[n], u) for u in alike)]
        added = [n for n in own if not terms[n].is_subtracted]
        if len(added) == 2 and len(own) == sum(type(t.leaf) is not Constant for t in terms):
            own.remove(max(added, key=lambda n: (len(terms[n].factors), n)))
        for update in alike:
            for n, term in enumerate(update.terms):
                is_number = type(term.leaf) is Constant
                role = update.own if n in own else update.rewards if is_number else update.ahead
                role.append(term)
            # The 0 that a sum of next values starts from is a number too.
            update.rewards.sort(key=lambda term: (not term.factors, len(term.factors)))


def _whole(recording: Recording, updates: list[Update]) -> list[Update]:
    """Leaves out the updates whose formulas may have been recorded only in part.

    Those are each line's first in a stretch, unless later ones have the same shape or it follows
    an ending, and those that took a plain number for the old estimate, as an empty table gives.
    """
    firsts = {(u.store.site, u.stretch): u for u in reversed(updates)}.values()
    shapes = Counter(map(_shape, updates)) - Counter(map(_shape, firsts))
    most_own: Counter[int] = Counter()
    for update in updates:
        most_own[update.store.site] = max(most_own[update.store.site], bool(update.own))
    lines = Counter(update.store.site for update in updates)
    alphas = {update.alpha for update in updates if _shape(update) in shapes}
    return [
        update
        for update in updates
        if _shape(update) in shapes
        or (lines[update.store.site] == 1 and update.stretch == 1)
        or (recording.follows_ending(update.store) and update.alpha in alphas)
        if update.own or not most_own[update.store.site]
    ]


# Traces and features


def _predictions(update: Update) -> list[Term]:
    """Returns the terms of the estimate that the error is measured from."""
    entries = [term for term in update.terms if type(term.leaf) is Entry and term.factors]
    signs = {term.is_subtracted for term in update.terms if type(term.leaf) is Constant}
    # A cost is subtracted too, but then so is the estimate, which has one factor fewer than γ V.
    outermost = min(entries, key=lambda t: (len(t.factors), t.is_subtracted), default=None)
    is_descent = signs == {True} and not (outermost and outermost.is_subtracted)
    return [term for term in entries if term.is_subtracted != is_descent]


def _subtracts_another(update: Update) -> bool:
    predictions = _predictions(update)
    is_kept = any(_is_own(t, update) and t.weight == 1 and not t.factors for t in update.terms)
    return (is_kept and bool(predictions) and not any(_is_own(t, update) for t in predictions)) or (
        is_kept and len(predictions) > 1 and len({t.leaf[1] for t in predictions}) > 2
    )


def _steps(
    reader: Reader, tables: list[int], pieces: list[Update], sites: set[int]
) -> Iterator[Update]:
    """Yields one update for all the stores that share an error."""
    groups: list[list[Update]] = []
    errors: list[object] = []
    for piece in pieces:
        error = [term.leaf for term in piece.terms if term.factors], piece.store.moves
        is_same = errors and error == errors[-1] and piece.key != groups[-1][0].key
        if is_same and piece.store.site in sites:
            groups[-1].append(piece)
        else:
            groups.append([piece])
            errors.append(error)
    # The stores of a loop over the entries may have been recorded or read only in part.
    edges = {
        id(group)
        for a, b in pairwise([[], *groups, []])
        if not (a and b) or a[0].stretch != b[0].stretch
        for group in (a, b)
        if group and (group[0].store.new is not None or len(group) > 1)
    }
    steps = [
        _step(reader, tables, group) if group[0].store.site in sites else (group[0], 0)
        for group in groups
        if id(group) not in edges
    ]
    found = [step for step in steps if step]
    is_lost = len(steps) - len(found) > sum(update.store.site in sites for update, _ in found)
    if (is_lost or len(groups) > 0.95 * len(pieces)) and all(
        p.store.new is not None for p in pieces
    ):
        yield from pieces
        return
    is_linear = any(list(u.features.values()) != [1] for u, _ in found if u.features)
    for update, shared in found:
        yield _of_prediction(update, shared) if is_linear and update.features else update


def _step(reader: Reader, tables: list[int], group: list[Update]) -> tuple[Update, int] | None:
    """Returns the update of the entry that counts most, and how many factors its error has."""
    first, store = group[0], group[0].store
    predictions = _predictions(first)
    if not predictions:
        return None
    shared = _shared_factors(first, predictions[0])
    features: defaultdict[Key, float] = defaultdict(float)
    for term in predictions:
        if size := math.prod(factor.value for factor in term.factors[shared:]):
            features[term.leaf[1]] += size  # type: ignore[index]
    if not features:
        return None
    key = max(features, key=lambda each: abs(features[each]))
    if store.new is None:  # The whole table, or one row after another.
        main, trace = None, dict[Key, float]()
        for piece in group:
            for term in _predictions(piece)[:1]:
                trace |= reader.multipliers(piece.store, term.factors[:shared])
            if (index := reader.index_in(piece.store, key)) is not None:
                entry = reader.written_at(piece.store, index)
                main = _read(reader, tables, piece.store, entry, piece.stretch)
    else:
        main = next((piece for piece in group if piece.key == key), first)
        trace = {
            piece.key: size
            for piece in group
            for term in _predictions(piece)[:1]
            if (size := reader.multiplier(term.factors[:shared]))
        }
    if not (main and main.key == key and _predictions(main)):
        return None
    main.trace, main.features = trace, dict(features)
    main.predictions = sum(term.leaf[1] == key for term in predictions)
    if list(features.values()) == [1] and len(predictions) > 1:  # All other features are 0.
        main.terms = [t for t in main.terms if type(t.leaf) is not Entry or t.weight]
    return main, shared


def _shared_factors(update: Update, predicted: Term) -> int:
    """Returns how many factors the whole error has."""
    numbers = [len(term.factors) for term in update.terms if type(term.leaf) is Constant]
    return min([len(predicted.factors), *numbers])


def prediction(weights: Sequence[tuple[Any, float]]) -> Entry:
    """Returns a sum of entries times their features, as one entry whose key stands for those."""
    key = hash(frozenset((entry.key, size) for entry, size in weights if size))
    return Entry(weights[0][0].table, (key,), sum(entry.value * size for entry, size in weights))


def _of_prediction(update: Update, shared: int) -> Update:
    """Writes an update of weights as if their prediction were one entry of a table."""
    predictions = _predictions(update)
    depth = len(predictions[0].factors) - shared

    def as_entry(terms: Sequence[Term]) -> Entry:
        features = ([f.value for f in term.factors[len(term.factors) - depth :]] for term in terms)
        return prediction([(t.leaf, math.prod(f)) for t, f in zip(terms, features, strict=True)])

    own = as_entry(predictions)
    size = (update.features or {})[update.key]
    step = -sum(t.weight for t in predictions if t.leaf[1] == update.key) / size
    scale = math.copysign(min(abs(step), 0.5), step * size) / step if step else 0.0
    predicted = set(map(id, predictions))
    others = [term for term in update.terms if term.factors and id(term) not in predicted]
    sums = [term for term in others if type(term.leaf) is Entry]
    terms = [Term(1.0, own, (), False), Term(-step * scale, own, (), True)]
    for term in others:
        if type(leaf := term.leaf) is Selection:
            options = [
                [Term(1.0, as_entry(entries), (), False)]
                if (entries := [each for each in option if type(each.leaf) is Entry])
                else option
                for option in leaf.options
            ]
            term = term._replace(leaf=leaf._replace(options=options))
        if type(leaf) is not Entry:
            terms.append(term._replace(weight=term.weight * scale))
    if sums:
        factors = sums[0].factors[shared : len(sums[0].factors) - depth]
        sign = -1 if sums[0].is_subtracted == predictions[0].is_subtracted else 1
        weight = sign * step * scale * math.prod(factor.value for factor in factors)
        terms.append(Term(weight, as_entry(sums), factors, False))
    return replace(
        update, key=own.key, old=own.value, new=total(terms), terms=terms, is_linear=True
    )
