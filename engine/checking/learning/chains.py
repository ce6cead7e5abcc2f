"""Judges updates whose moves were not seen, by the chains that they form.

In a chain, each update draws on the state that the next one writes.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import mode

from engine.checking.learning.findings import SKIPS, Doubt, Fault
from engine.checking.learning.line import ENOUGH, MIN_UPDATES, Finding, UpdateLine
from engine.checking.learning.pairing import leads_to, share
from engine.checking.learning.updates import Update
from engine.checking.report import shown_state


def chain_findings(line: UpdateLine) -> Iterator[Finding]:
    yield _led_by_planning(line)
    if line.chain > 0.5 and not line.is_swept:
        ends = dict(_chain_ends(line))
        yield _ended_by_the_move(line, ends)
        yield from _gaps(line, ends)
        yield _moved_by_best_action(line)
        if all(update.rewards for update in line.drawing):
            yield from _implied_endings(line, ends)


def _led_by_planning(line: UpdateLine) -> Fault:
    """Finds real moves that start where the planning before them left off."""
    learner, own = line.learner, set(line.drawing)
    planned = [u for u in learner.updates if u not in own]
    leading = {u.following: leads_to(learner, u, u.following or u) for u in planned}
    moved = [b for a, b in pairwise(line.drawing) if leading.get(b) and not leads_to(learner, a, b)]
    is_planning = share(list(leading.values())) < 0.6
    is_led = is_planning and len(moved) > max(ENOUGH, len(own) / 2)
    text = "It goes on from the state that its planning last reached: a variable is used twice."
    return Fault("wrong-state-updated", moved if is_led else [], text=text)


def _gaps(line: UpdateLine, ends: dict[Update, int]) -> Iterator[Finding]:
    """Finds where an episode's updates do not form a chain, as when moves are skipped."""
    learner, gaps, jumps = line.learner, [], []
    arrivals = Counter(map(line.drawn_state, line.drawing))
    stops = Counter(line.drawn_state(u) for u in ends if u.episode != (u.following or u).episode)
    for update in ends:
        state, later = line.drawn_state(update), update.following or update
        if stops[state] > 0.9 * arrivals[state] >= MIN_UPDATES:
            continue  # It is a goal, which may be a start too.
        stored = learner.stored_between(update.store.when + 1, later.store.when + 1)
        if state in learner.tried and state not in map(learner.state, stored):
            gaps.append(update)
        elif state not in learner.tried and 0 < update.episode == later.episode:
            jumps.append(update)
    lengths = {ends[update] for update in gaps}  # A time limit gives them all one length.
    if len(lengths) > MIN_UPDATES and len(gaps) >= min(ENOUGH, len(ends)):
        within = [u for u in gaps if 0 < u.episode == (u.following or u).episode]
        # Replayed moves are chains of one.
        if len(within) >= ENOUGH and share([ends[update] > 1 for update in within]) > 0.5:
            yield Fault("unknown", within, text=SKIPS)
        yield Doubt(
            f"After {len(gaps):,} of its updates, the next state's did not follow, as if moves "
            "were skipped. See that the update is made after every move."
        )
    if len(jumps) >= MIN_UPDATES:
        yield Doubt(
            f"It draws on state {shown_state(line.drawn_state(jumps[0]))}, which it never updates, "
            "and goes on from another. That is right only if the episode ends there. If it does "
            "not, draw on the state from which it goes on."
        )


def _chain_ends(line: UpdateLine) -> Iterator[tuple[Update, int]]:
    """Yields each update that draws on a state whose own does not follow, and its number.

    That is −1 if the start of its episode was not seen.
    """
    length = 0
    for update in line.updates:
        length += length >= 0
        if not (update.next_weight and line.goes_on(update)):
            if update.following and update.next_weight:
                yield update, length
            length = 0 if update.following else -1


def _implied_endings(line: UpdateLine, ends: dict[Update, int]) -> Iterator[Finding]:
    """Finds the last updates of episodes that draw on what the table was first filled with.

    Without an environment, a terminal state is one where chains end and that is never updated. A
    value that was set for it alone may stand for the last reward, and is allowed.
    """
    learner = line.learner
    updated = {learner.state(s.key) for s in learner.stores if s.key and s.site in learner.sites}
    # The usual length and the longest may be a time limit. Episodes may also run together.
    limit = mode([length for length in ends.values() if length > 1] or [2])
    early = [u for u, length in ends.items() if length % limit and length < max(ends.values())]
    last = [update for update in early if line.drawn_state(update) not in updated]
    counts = Counter(map(line.drawn_state, last))
    usual, times = line.initial.most_common(1)[0]

    def is_initial(update: Update) -> bool:
        row = set(learner.row(line.drawn_state(update), update).values())
        return row == {usual} if times > line.initial.total() / 2 else len(row) > 1

    wrong = [u for u in last if counts[line.drawn_state(u)] > 1 and u.next_value and is_initial(u)]
    yield Fault("terminal-bootstrap", wrong, lambda u: line.terms(u, next_value=None))
    finals = set(map(line.drawn_state, ends))
    arriving = line.where(lambda update: line.drawn_state(update) in finals - updated)
    if len(finals) == 1 < len(arriving) and all(u.next_value and is_initial(u) for u in arriving):
        yield Doubt(
            f"Its episodes stop in state {shown_state(*finals)}, and it draws on that state's "
            "initial value. That is right only at a time limit. If the state is terminal, set "
            "its values to 0."
        )
    unvisited = (update for update in ends if line.drawn_state(update) not in updated)
    has_ending = len(line.drawing) < len(line.updates) or not all(
        update.next_value and is_initial(update) for update in unvisited
    )
    if learner.recording.tests and not (has_ending or line.starts_at_zero):
        yield from line.unseen_endings()


def _ended_by_the_move(line: UpdateLine, ends: dict[Update, int]) -> Fault:
    """Finds moves that always end an episode, and draw on a state where others go on.

    That is so if the code tests the state that it left for the ending, and not the one it reached.
    """
    going = [u for u in line.drawing if u.following and u not in ends]
    keys, passed = {update.key for update in going}, set(map(line.drawn_state, going))
    state, counts = line.learner.state, Counter(update.key for update in ends)
    last = [u for u in ends if u.key not in keys and counts[u.key] >= MIN_UPDATES]
    # Where all episodes end from states that none goes on from, a few of them are enough.
    live = set(map(state, keys))
    if len(ends) > 2 and not any(state(update.key) in live for update in ends):
        last = list(ends)
    # At a time limit they would have one length, or its multiples if episodes run together.
    lengths = {ends[update] for update in last if ends[update] > 1}
    is_usual = any(each % min(lengths) for each in lengths) and 4 * len(last) > len(ends)
    wrong = [
        update
        for update in last
        if is_usual and update.next_value and line.drawn_state(update) in passed
        if not leads_to(line.learner, update, update.following or update)
    ]
    return Fault("terminal-bootstrap", wrong, lambda u: line.terms(u, next_value=None))


def _moved_by_best_action(line: UpdateLine) -> Fault:
    """Finds exploring moves that lead where the best action does, and not their own."""
    learner, outcomes, explored = line.learner, {}, []
    for before, update in pairwise(line.drawing[:1000]):
        state, action = learner.state(update.key), learner.action(update.key)
        if state == learner.state(before.key):  # SARSA chose before the row last changed.
            continue
        row = learner.row(state, update)
        best = max(sorted(row, key=str), key=row.__getitem__, default=action)
        if action == best:
            outcomes[state, action] = line.drawn_state(update)
        else:
            explored.append((update, (state, action), (state, best)))
    telling = [
        (update, outcomes[own], outcomes[best])
        for update, own, best in explored
        if own in outcomes and best in outcomes and outcomes[own] != outcomes[best]
    ]
    astray = [update for update, _, best in telling if line.drawn_state(update) == best]
    text = "When it explores, it updates the action that it drew, but moves by the best one."
    is_usual = len(astray) >= max(ENOUGH, 0.9 * len(telling))
    return Fault("action-not-played", astray if is_usual else [], text=text)
