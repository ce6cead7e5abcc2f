"""Judges the updates against the course of the episodes: their states, endings and gaps."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from engine.checking.learning.findings import Doubt, Fault, Terms
from engine.checking.learning.line import ENOUGH, MIN_UPDATES, Finding, UpdateLine
from engine.checking.learning.pairing import is_state, leads_to, share
from engine.checking.learning.updates import (
    Update,
    is_close,
)
from engine.checking.recorded import flat
from engine.checking.report import shown_state
from engine.checking.weights import total


def state_findings(line: UpdateLine) -> Iterator[Finding]:
    learner, drawing = line.learner, line.drawing
    direct = [(u, m) for u, m in line.real if learner.is_direct and m.state is not None]
    tolerance = 0 if line.is_trusted else 0.3 * len(direct)
    if line.steps == 1:
        moves = learner.recording.moves
        late = [
            u
            for u, m in line.real
            if m.number > 1
            and moves[u.place - 1].terminated
            and moves[u.place - 1].episode == m.episode
        ]
        if line.is_trusted:
            text = "It steps on, and learns, after the episode has ended."
            yield Fault("unknown", late, lambda u: Terms(0.0, u.reward), text)
        elsewhere = [u for u, m in direct if not is_state(learner.state(u.key), m.state)]
        if len(elsewhere) > tolerance:
            yield Fault("wrong-state-updated", elsewhere, line.from_next_state)
    moved = [u for u in drawing if u.following and not leads_to(learner, u, u.following)]
    if len(moved) >= MIN_UPDATES and all(leads_to(learner, u, u) for u in drawing):
        yield Fault("wrong-row", moved, line.from_next_state)
    if line.steps > 1:
        return
    astray = [
        update
        for update, move in direct
        if update.next_weight and update.next_entries and not (move.terminated or move.truncated)
        if not is_state(line.drawn_state(update), move.next_state)
    ]
    if len(astray) > max(tolerance, len(direct) / 2):
        text = "It reads the values of another state than the next."
        yield Fault("wrong-row", astray, line.from_next_state, text)
    yield from _planned(line)
    unplayed = [learner.action(u.key) != m.action for u, m in direct]
    if line.is_trusted and learner.action_axis is not None and 0.01 < share(unplayed) < 0.5:
        yield Doubt("It sometimes updates another action than it played. Use the same for both.")
    stores, site = learner.recording.stores, line.updates[0].store.site
    if len({move.episode for _, move in line.real}) == 1:
        tables = {store.table for store in stores if store.site == site}
        if len(tables) > MIN_UPDATES:
            yield Doubt("It starts a new table in each episode. Make it once, before the loop.")
    if len(learner.tried) == 1 and len(drawing) >= ENOUGH:
        advice = "It never left it: explore more." if direct else "See that it moves on."
        yield Doubt(f"It only ever updates one state, which does not show its rule. {advice}")
    if not line.real and line.chain > 0.5:
        yield from _gaps(line)
        if learner.action_axis is not None:
            yield from _moved_by_best_action(line)


def _planned(line: UpdateLine) -> Iterator[Finding]:
    """Yields a fault if planning updates use next states that their moves never led to."""
    learner, outcomes = line.learner, defaultdict(set)
    planned = [update for update in line.drawing if not update.move and update.next_entries]
    for move in learner.recording.moves if learner.is_direct and planned else ():
        outcomes[flat((move.state, move.action))].add(flat(move.next_state))
    invented = [
        update
        for update in planned
        if (seen := outcomes.get(flat((learner.state(update.key), learner.action(update.key)))))
        if flat(line.drawn_state(update)) not in seen
    ]
    if len(invented) > max(ENOUGH, len(planned) / 2):
        text = "It reads the values of a state that this move has never led to."
        yield Fault("wrong-row", invented, text=text)


def _gaps(line: UpdateLine) -> Iterator[Finding]:
    """Yields a doubt if an episode's updates do not form a chain, as when moves are skipped."""
    gaps = [n for update, n in _chain_ends(line) if line.drawn_state(update) in line.learner.tried]
    if len(gaps) >= ENOUGH and len(set(gaps)) > 5:  # A time limit gives them all one length.
        yield Doubt(
            f"After {len(gaps):,} of its updates, the next state's did not follow, as if moves "
            "were skipped. See that the update is made after every move."
        )


def _chain_ends(line: UpdateLine) -> Iterator[tuple[Update, int]]:
    """Yields each update that draws on a state whose own does not follow, and its number."""
    length = 0
    for update in line.updates:
        length += 1
        if not (update.next_weight and line.goes_on(update)):
            if update.following and update.next_weight and update.next_entries:
                yield update, length
            length = 0


def _implied_endings(line: UpdateLine) -> Iterator[Finding]:
    """Finds the last updates of episodes that draw on what the table was first filled with.

    Without an environment, a terminal state is one where chains end and that is never updated. A
    value that was set for it alone may stand for the last reward, and is allowed.
    """
    learner, ends = line.learner, list(_chain_ends(line))
    stored = learner.recording.stores_by_table[line.updates[0].store.table]
    updated = {learner.state(s.key) for s in stored if s.key and s.site in learner.sites}
    longest = max((length for _, length in ends), default=0)  # It may be a time limit.
    last = [u for u, length in ends if length < longest and line.drawn_state(u) not in updated]
    counts = Counter(map(line.drawn_state, last))
    first = [update for update in line.updates if update.stretch == line.updates[0].stretch]
    initial = Counter({update.key: update.old for update in reversed(first)}.values())
    usual, times = initial.most_common(1)[0]

    def is_initial(update: Update) -> bool:
        row = set(learner.row(line.drawn_state(update), update).values())
        return row == {usual} if times > initial.total() / 2 else len(row) > 1

    wrong = [u for u in last if counts[line.drawn_state(u)] > 1 and u.next_value and is_initial(u)]
    yield Fault("terminal-bootstrap", wrong, lambda u: line.terms(u, next_value=None))
    finals = {line.drawn_state(update) for update, _ in ends}
    arriving = line.where(lambda update: line.drawn_state(update) in finals - updated)
    if len(finals) == 1 < len(arriving) and all(u.next_value and is_initial(u) for u in arriving):
        yield Doubt(
            f"Its episodes stop in state {shown_state(*finals)}, and it draws on that state's "
            "initial value. That is right only at a time limit. If the state is terminal, set "
            "its values to 0."
        )


def _moved_by_best_action(line: UpdateLine) -> Iterator[Finding]:
    """Yields a fault if exploring moves lead where the best action does, and not their own."""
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
    if len(astray) >= max(ENOUGH, 0.9 * len(telling)):
        text = "When it explores, it updates the action that it drew, but moves by the best one."
        yield Fault("action-not-played", astray, text=text)


def ending_findings(line: UpdateLine) -> Iterator[Finding]:
    if line.steps > 1:
        return
    moves, learner = line.learner.recording.moves, line.learner
    ended = [(u, m) for u, m in line.real if m.terminated and not is_close(total(u.ahead), 0)]
    if ended and not line.is_trusted:  # Its `done` may be a time limit.
        longest = max(move.number for move in moves)
        passed = {(m.action, m.next_state) for m in moves if not m.terminated}
        passed -= {(m.action, m.next_state) for m in moves if m.state == m.next_state}
        ended = [
            (u, m)
            for u, m in ended
            if m.number < longest - 1 and (m.action, m.next_state) not in passed
        ]
    if not learner.is_direct and len(line.drawing) < len(line.updates):
        ended = []
    bare = [(u, m) for u, m in line.real if not u.next_weight and not m.terminated]
    going = [u for u, m in bare if not m.truncated]
    is_ignored = all(u.ahead for u in going) and 0 not in line.named("gamma")
    if len(going) > 0.9 * len(line.real) and line.is_trusted and is_ignored:
        text = "It leaves out the next state's value while the episode goes on."
        yield Fault("unknown", going, line.from_next_state, text)
    if not line.real and line.chain > 0.5 and all(u.rewards for u in line.drawing):
        yield from _implied_endings(line)
    last = [update for update, _ in ended]
    yield Fault("terminal-bootstrap", last, lambda u: line.terms(u, next_value=None))
    if not line.drawing and 0 not in line.named("gamma"):
        yield Doubt("It gives the next value no weight. If that is meant, set gamma to 0.")
    cut = [u for u, m in bare if m.truncated and not m.flags_merged and line.gamma]
    cut = [u for u in cut if not going or (u.move and is_close(u.reward, u.move.reward))]
    lost = {u: terms for u in cut if (terms := _after_limit(line, u)) and terms.next_value}
    yield Fault("truncation-as-terminal", list(lost), lost.get)


def _after_limit(line: UpdateLine, update: Update) -> Terms | None:
    if update.ahead:
        value = sum(term.leaf.value for term in update.ahead) / len(update.ahead)
        return line.terms(update, next_value=value)
    state = line.next_state(update) if line.learner.is_direct else None
    row = {} if state is None else line.learner.row(state, update)
    return line.terms(update, next_value=max(row.values())) if row else None


def skip_findings(line: UpdateLine) -> Iterator[Finding]:
    """Finds the moves of an episode that taught nothing, although those around them did."""
    if not line.is_online or line.steps > 1 or line.learner.lag:
        return
    moves, stores = line.learner.recording.moves, line.learner.recording.stores
    stored = {s.moves - 1 for s in stores if s.table in line.learner.tables}
    last, middle = [], []
    for (update, move), (later, _) in pairwise(line.real):
        skipped = moves[update.place + 1]
        is_seen = update.stretch == later.stretch and skipped.episode == move.episode
        if is_seen and update.place + 1 not in stored and not (move.terminated or move.truncated):
            if skipped.terminated and (line.is_trusted or skipped.reward):
                last.append(update)
            elif not skipped.truncated and skipped.state != skipped.next_state:
                middle.append(update)
    if len(last) > 1 and not any(move.terminated for _, move in line.real):
        yield Fault("last-move-skipped", last)
    if len(middle) >= ENOUGH:
        if line.is_trusted and line.learner.is_direct:
            yield Fault("unknown", middle, text="It skips the update of some of its moves.")
        yield Doubt("Some of its moves have no update. See that one is made after every move.")
