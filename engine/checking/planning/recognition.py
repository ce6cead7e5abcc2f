"""Tells the tables that a planner sweeps from all the others that are computed from themselves."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Container
from itertools import groupby, pairwise, permutations
from math import inf
from statistics import median

from engine.checking.planning.model import ROUNDING, is_same
from engine.checking.planning.sweeps import SweepSeries, added, is_copy, linear_system, sample
from engine.checking.recorded import Recording, Store, in_sweeps, mostly_ascend
from engine.checking.weights import Reader


def planners_in(recording: Recording, taken: Container[int]) -> list[SweepSeries]:
    """Returns the sweeps of each table that is computed from itself, apart from a learner's.

    Each statement of the script that sets them off has its own series. Where several
    are computed from each other, as V and Q are, the smallest holds the values.
    """
    groups: list[list[Store]] = []
    learned: list[Store] = []
    for group in _groups(recording):
        # A planner may step an environment too, to get its model.
        has_moves = len({store.moves for store in group}) > 1 + len(group) / 4
        if (has_moves and not _is_in_order(group)) or any(s.site in taken for s in group):
            learned += group
        else:
            groups.append(group)
    if not groups:
        return []

    first_values = {id(each): _first_values(recording, each) for each in groups}

    def reader_of(stops: list[list[Store]]) -> Reader:
        tables = {t: n for n, each in enumerate(stops) for t in first_values[id(each)]}
        tables |= {s.table: n for n, each in enumerate([*stops, learned]) for s in each}
        return Reader(recording, tables)

    reader = reader_of(groups)
    sources = {n: _sources(reader, groups, each) for n, each in enumerate(groups)}
    everything, chosen = dict(sources), []
    sizes = [(_size(reader, each), len({store.table for store in each})) for each in groups]
    for n in sorted(sources, key=lambda n: (is_copy(reader, groups[n]), sizes[n])):
        if n in _reached(sources, n) or linear_system(reader, groups[n][-1].formula):
            chosen.append(n)
            sources[n] = set()
    reader = reader_of([groups[n] for n in chosen]) if chosen else reader
    found = []
    for n in chosen:
        users = [m for m in sources if m == n or (m not in chosen and n in _reached(everything, m))]
        sites = frozenset(store.site for m in users for store in groups[m])
        runs = groupby(groups[n], key=lambda store: bisect_left(recording.steps, store.when))
        found += [SweepSeries(reader, list(stores), sites) for _, stores in runs]
    return sorted((s for s in found if _is_planning(s)), key=lambda series: series.last.when)


def _first_values(recording: Recording, stores: list[Store]) -> list[int]:
    """Returns the table that a group was compared with, if a test then ended a loop's first round.

    Where a planner with an old and a new table stops so, the old one was never computed.
    """
    if recording.moves:
        return []
    ended = (t for t in recording.tests if t.leaves and t.entered < stores[0].when <= t.when)
    test = next((t for t in ended if recording.loops[t.loop][1] == 1), None)
    if not test:
        return []
    nodes, own = recording.nodes, {store.table for store in stores}
    formulas, compared = {store.formula for store in stores}, Counter[int | None]()

    def table(place: int) -> int | None:
        return nodes[place][2] if nodes[place][0] in ("read", "cells") else None

    for node in nodes[test.entered : test.when]:
        if node[0] == "sub" and type(node[3]) is type(node[4]) is int:
            pairs = permutations(node[3:])
            compared.update(
                table(old) for new, old in pairs if new in formulas or table(new) in own
            )
    return [each for each, _ in compared.most_common(1) if each is not None]


def _is_in_order(stores: list[Store]) -> bool:
    return in_sweeps([store.key for store in stores if store.key and type(store.formula) is int])


def seems_to_plan(recording: Recording) -> bool:
    """Whether no move is made, and the table of most stores is swept, or stored as a whole."""
    longest = max(_groups(recording), key=len, default=[])
    return not recording.moves and (_is_in_order(longest) or not any(s.key for s in longest))


def _groups(recording: Recording) -> list[list[Store]]:
    """Returns the stores to tables that get computed numbers, where those that share a table or a
    site go together. One function may make both a table of rewards and the first values."""
    stores = [s for s in recording.stores if s.site >= 0 and s.formula is not None]
    computed = {store.table for store in stores if type(store.formula) is int}
    stores = [store for store in stores if store.table in computed]
    leader: dict[int, int] = {}
    first_site: dict[int, int] = {}

    def find(site: int) -> int:
        while leader.get(site, site) != site:
            site = leader[site]
        return site

    for store in stores:
        leader[find(store.site)] = find(first_site.setdefault(store.table, store.site))
    groups = defaultdict(list)
    for store in stores:
        groups[find(store.site)].append(store)
    return list(groups.values())


def _sources(reader: Reader, groups: list[list[Store]], stores: list[Store]) -> set[int]:
    """Returns the groups that a group is computed from. To add to an entry is not to read it."""
    formulas = []
    for store in sample(stores):
        if entry := next(reader.written(store), None):
            formulas.append((added(reader, store, entry) or entry.part)[0])
    return {n for n, g in enumerate(groups) if any(reader.reads(f, g[0].table) for f in formulas)}


def _reached(sources: dict[int, set[int]], start: int) -> set[int]:
    reached, pending = set[int](), [start]
    while pending:
        new = sources[pending.pop()] - reached
        reached |= new
        pending += new
    return reached


def _size(reader: Reader, stores: list[Store]) -> int:
    """Returns how many entries were written. Adding to the same one counts once."""
    singles = [(store.table, store.key) for store in stores if store.new is not None]
    arrays = (reader.array(store.formula).size for store in stores if store.new is None)
    return sum(a != b for a, b in pairwise([None, *singles])) + sum(arrays)


def _is_planning(series: SweepSeries) -> bool:
    """Whether states are backed up again and again in the same way, unlike a learner's entries."""
    if not series.sweeps or linear_system(series.reader, series.last.formula):
        return bool(series.sweeps)
    if _is_expected_update(series):
        return True
    others = [len(b.reads.keys() - {s}) for each in series.sweeps for s, b in each.backups.items()]
    return _has_backups(series, any(others)) and _is_swept(series, others)


def _is_expected_update(series: SweepSeries) -> bool:
    """Whether it weights several next states by γ or by a table P, and keeps no old estimate.

    Only a planner does, in whatever order it takes its states.
    """
    last, gammas = series.sweeps[-1], set(series.named("gamma"))
    has_several = any(len(backup.reads) > 1 for backup in last.backups.values())
    is_discounted = any(gammas.intersection(each) for each in series.opened(last, "value_factors"))
    is_expected = has_several and (is_discounted or _reads_model(series))
    return is_expected and not (series.has_step_size or series.last.moves)


def _reads_model(series: SweepSeries) -> bool:
    return bool(series.recording.models) and not series.last.moves


def _has_backups(series: SweepSeries, reads_others: bool) -> bool:
    """Whether its formulas may be backups of values."""
    last, choice = series.sweeps[-1].backups, series.sweeps[-1].choice
    # A position that is kept within a grid has a max too, of its two coordinates.
    if not (reads_others or (len(last) > 2 and (choice or _reads_model(series)))):
        return False
    if not (choice or any(backup.reward_factors for backup in last.values())):
        if not any(any(backup.value_factors) for backup in last.values()):
            return False  # It only moves numbers about.
        if len(series.writes) == 1:
            return False  # It smooths a curve.
        if abs(sum(series.results[-1].values()) - 1) < ROUNDING:
            return False  # It is the distribution of a Markov chain.
    actions = [(state, action) for state, backup in last.items() for action in backup.options]
    kept = sum(abs(action.weights.get(s, 0) - 1) < ROUNDING for s, action in actions)
    # Most entries keep their whole value where traces add one error to all, or a matrix is filled.
    return 2 * kept < len(actions) or bool(choice and not series.has_step_size)


def _is_swept(series: SweepSeries, others: list[int]) -> bool:
    """Whether its backups come in sweeps, and not along a walk or as a running sum.

    `others` has for each backup how many other states it reads.
    """
    sweep = series.sweeps[-1]
    last = sweep.backups
    order = {key: n for n, key in enumerate(series.results[sweep.number])}
    is_running_sum = not sweep.choice and all(
        [*backup.options[0].weights.values()] == [1]
        and all(order.get(t, -1) == order.get(s, 0) - 1 for t in backup.reads)
        for s, backup in last.items()
        if backup.options
    )
    if len(series.sweeps) == 1:  # To fill a table once, in order, is no sweep.
        ahead = [any(order.get(t, inf) > order.get(s, -1) for t in last[s].reads) for s in last]
        return sum(ahead) > max(1, len(last) / 4)
    if is_running_sum:
        return False
    keys = [each.keys() for each in series.results[-3:]]
    repeats = len(keys[-1]) > 1 and all(keys[-1] <= each for each in keys)
    if max(others) < 2 and not in_sweeps([*order]):  # A walk may go round a few states.
        repeats &= 2 * median(map(len, series.writes)) > len(series.states)
    repeats |= mostly_ascend([key for each in series.results for key in each])
    is_steady = any(
        2 * sum(is_same({s: a.backups[s].options}, b.model) for s in both) > len(both)
        for a, b in pairwise(series.sweeps)
        if (both := list(a.backups.keys() & b.backups.keys())[:20])
    )
    if is_steady:
        return repeats or _reads_model(series) or bool(sweep.choice and not series.is_of_pairs)
    return repeats and 2 * sum(count > 1 for count in others) > len(others)
