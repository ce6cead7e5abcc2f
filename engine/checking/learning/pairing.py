"""Finds the move that each update learns from, and which part of a key is the action."""

import operator
import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import islice, pairwise
from typing import Any

from engine.checking.learning.updates import Packing, RecordedLearner, Update, is_close
from engine.checking.recorded import Key, RecordedMove, flat
from engine.checking.weights import entries_in

_MOSTLY = 0.9
_LAST_WORD = re.compile(r"(.*?)((?:[A-Za-z]+|-?\d+)?\W*)$", re.DOTALL)


def share(facts: Sequence[Any]) -> float:
    return sum(map(bool, facts)) / len(facts) if facts else 0.0


def is_state(key: Key, state: Any) -> bool:
    return key == (state,) or flat(key) == flat(state) or key == (str(state),)


def follow(learner: RecordedLearner) -> None:
    """Sets the learner's action axis, and each update's move and following update."""
    moves, updates = learner.recording.moves, learner.updates
    firsts = list({u.store.moves: u for u in reversed(updates) if u.store.moves}.values())[::-1]
    if len(updates) > 1.5 * len(firsts):  # A stretch may begin among the updates of one move.
        openers = {b for a, b in pairwise(updates) if a.stretch != b.stretch}
        firsts = [update for update in firsts if update not in openers]
    rows = [] if updates[0].is_linear else _searched_rows(learner)
    learner.packing = _packing(rows)
    learner.action_axis = -1 if learner.packing else _varying_axis(learner, rows)
    if learner.action_axis is None and _chains_by_state(updates[:200]):
        learner.action_axis = -1
    learner.is_stacked = _is_stacked(learner)
    if len(firsts) > 2:
        pairings = [[(u, moves[max(0, u.store.moves - 1 - lag)]) for u in firsts] for lag in (0, 1)]
        learner.lag = max((0, 1), key=lambda lag: _agreement(pairings[lag][:200]))
        pairs = pairings[learner.lag]
        if learner.action_axis is None and not updates[0].is_linear:
            learner.action_axis = _played_axis(pairs[:300])
        if _fits(learner, pairs):
            for update, move in pairs:
                update.move, update.place = move, update.store.moves - 1 - learner.lag
    real = [update for update in updates if update.move]
    entered = [] if real else _loop_entries(learner)
    for update in updates:
        when = update.store.when
        update.episode = update.move.episode if update.move else bisect_left(entered, when)
    _link(real if len(real) > len(updates) / 200 and not learner.lag else updates)
    lines = {update.store.site for update in real}
    _link([update for update in updates if real and update.store.site not in lines])


def _loop_entries(learner: RecordedLearner) -> list[int]:
    """Returns when the innermost loop that makes several updates was entered, if several times."""
    times = [update.store.when for update in learner.updates]
    entries, around = defaultdict(set), set()
    for test in learner.recording.tests:
        entries[test.loop].add(test.entered)
        if bisect_right(times, test.when) - bisect_right(times, test.entered) > 1:
            around.add(test.loop)
    innermost = max((entries[loop] for loop in around), key=len, default=set())
    return sorted(innermost) if len({bisect_left(times, when) for when in innermost}) > 2 else []


def _link(updates: Sequence[Update]) -> None:
    for update, following in pairwise(updates):
        if update.stretch == following.stretch:
            update.following = following


def _is_stacked(learner: RecordedLearner) -> bool:
    """Whether each update of `Q[k][s][a]` reads the other k, which is no part of the next state."""
    drawing = [update for update in learner.updates[:200] if update.next_entries]
    if learner.action_axis != -1 or any(len(update.key) < 3 for update in drawing):
        return False
    layers = {(update.key[0], update.next_entries[0].key[0]) for update in drawing}
    is_crossed = len(layers) == 2 and all(a != b and (b, a) in layers for a, b in layers)
    return is_crossed and share([a.key[0] == b.key[0] for a, b in pairwise(drawing)]) > 0.3


def _searched_rows(learner: RecordedLearner) -> list[set[Key]]:
    """Returns the keys of the options of its first maxima, argmaxima and expectations."""
    rows = [update.next_entries for update in learner.updates[:100]]
    for _, choice in islice(
        learner.reader.choices(learner.tables, learner.updates[0].store.when), 50
    ):
        rows.append([e for option in choice.options for term in option for e in entries_in(term)])
    return [keys for row in rows if len(keys := {entry.key for entry in row}) > 1]


def _packing(rows: Sequence[set[Key]]) -> Packing | None:
    """Returns how the keys of a flat table are made, as in `Q[s * 4 + a]` or `Q[f"{s}_{a}"]`."""
    kinds, width = {tuple(map(type, key)) for row in rows for key in row}, max([0, *map(len, rows)])
    if kinds == {(int,)}:
        packing = Packing(lambda key: divmod(key, width), lambda s, a: s * width + a)
    elif kinds == {(str,)}:
        packing = Packing(lambda key: _LAST_WORD.findall(key)[0], operator.add)
    else:
        return None
    states = [{packing.split(key)[0] for (key,) in row} for row in rows]
    return packing if all(len(each) == 1 and each != {""} for each in states) else None


def _varying_axis(learner: RecordedLearner, rows: Sequence[set[Key]]) -> int | None:
    """Returns the part of a key in which the entries of a row differ."""
    axes: Counter[tuple[int, ...]] = Counter()
    for keys in rows:
        if len(sizes := {len(key) for key in keys}) == 1:
            size = sizes.pop()
            axes[tuple(n for n in range(-size, 0) if len({key[n] for key in keys}) > 1)] += 1
    varying = axes.most_common(1)[0][0] if axes else ()
    is_row = len(varying) == 1 and all(len(u.key) > 1 for u in learner.updates)
    return varying[0] if is_row else None


def _chains_by_state(updates: Sequence[Update]) -> bool:
    """Whether each update draws on the next one's key, apart from a last part that may differ.

    After a terminal state, which is never updated, the next key may be like it by accident.
    """
    pairs = [(a.next_entries[0].key, b.key) for a, b in pairwise(updates) if a.next_entries]
    by_state = share([len(key) > 1 and drawn[:-1] == key[:-1] for drawn, key in pairs])
    updated = {update.key for update in updates}
    is_whole = share([drawn == key for drawn, key in pairs if drawn in updated]) > 0.98
    return not is_whole and by_state > max(0.7, share([drawn == key for drawn, key in pairs]) + 0.1)


def _played_axis(pairs: Sequence[tuple[Update, RecordedMove]]) -> int | None:
    size = min(len(update.key) for update, _ in pairs)
    if size < 2 or share([is_state(u.key, move.state) for u, move in pairs]) > _MOSTLY:
        return None
    states = {flat(move.state) for _, move in pairs}
    if share([flat(u.key[:-1]) in states and flat(u.key) not in states for u, _ in pairs]) > 0.7:
        return -1
    fits = (n for n in (-1, -size) if share([u.key[n] == m.action for u, m in pairs]) > _MOSTLY)
    return next(fits, None)


def _agreement(pairs: Sequence[tuple[Update, RecordedMove]]) -> int:
    return sum(
        (move.action in (update.key[-1], update.key[0]))
        + is_close(update.reward, move.reward)
        + any(is_state(key, move.state) for key in (update.key, update.key[:-1], update.key[1:]))
        for update, move in pairs
    )


def _fits(learner: RecordedLearner, pairs: Sequence[tuple[Update, RecordedMove]]) -> bool:
    """Whether each update follows its move: by their states, or else by all other signs."""
    sample = [(update, move) for update, move in pairs[:500] if move.state is not None]
    own = [(learner.state(update.key), move) for update, move in sample]
    ahead = [(learner.state(u.next_entries[0].key), move) for u, move in sample if u.next_entries]
    signs = (
        [is_state(state, move.state) for state, move in own],
        [is_state(state, move.next_state) for state, move in own],
        [is_state(state, move.next_state) for state, move in ahead],
    )
    learner.is_direct = max(map(share, signs)) > _MOSTLY
    if learner.is_direct:
        return True
    steps = [(a, b) for (a, move), (b, _) in pairwise(pairs[:500]) if a.next_entries]
    is_online = share([b.store.moves - a.store.moves == 1 for a, b in steps]) > 0.7
    within = [(a, b) for a, b in steps if learner.recording.moves[b.store.moves - 1].number > 1]
    is_paid = share([is_close(u.reward, move.reward) for u, move in pairs[:500]]) > _MOSTLY
    if is_online and is_paid and learner.updates[0].is_linear:
        return True  # A next prediction is of one action, which need not be the one played.
    return is_online and share([leads_to(learner, a, b) for a, b in within]) > _MOSTLY


def leads_to(learner: RecordedLearner, update: Update, later: Update) -> bool:
    """Whether one update reads the state that another writes."""
    state = learner.state(later.key)
    return any(learner.state(entry.key) == state for entry in update.next_entries)
