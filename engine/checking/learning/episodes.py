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
from engine.checking.recorded import Key, RecordedMove, flat
from engine.checking.report import shown_state
from engine.checking.weights import total

_SKIPS = "It skips the update of some of its moves."


def state_findings(line: UpdateLine) -> Iterator[Finding]:
    learner, drawing = line.learner, line.drawing
    direct = [(u, m) for u, m in line.real if learner.is_direct and m.state is not None]
    tolerance = 0 if line.is_trusted else 0.3 * len(direct)
    if line.steps == 1:
        ends = {m.episode: m.number for m in learner.recording.moves[::-1] if m.terminated}
        late = [u for u, m in line.real if m.number > ends.get(m.episode, m.number)]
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
        if update.next_entries and not (move.terminated or move.truncated)
        if not is_state(line.drawn_state(update), move.next_state)
    ]
    if len(astray) > max(tolerance, len(direct) / 2):
        text = "It reads the values of another state than the next."
        yield Fault("wrong-row", astray, line.from_next_state, text)
    yield from _planned(line)
    yield from _unplayed(line)
    if drawing[MIN_UPDATES:] and not any(line.drawn_state(u) in learner.tried for u in drawing):
        yield Doubt(
            "It never draws on a state that it updates, so no value is passed back. See that the "
            "update is made after every move."
        )
    if len({move.episode for _, move in line.real}) == 1:
        tables = {s.table for s in learner.recording.stores if s.site in learner.sites}
        if len(tables) > MIN_UPDATES:
            yield Doubt("It starts a new table in each episode. Make it once, before the loop.")
    if len(learner.tried) == 1 and len(drawing) >= ENOUGH:
        advice = "It never left it: explore more." if direct else "See that it moves on."
        yield Doubt(f"It only ever updates one state, which does not show its rule. {advice}")
    if not line.real:
        yield _led_by_planning(line)
    if not line.real and line.chain > 0.5:
        yield from _gaps(line)
        if learner.action_axis is not None:
            yield from _moved_by_best_action(line)


def _unplayed(line: UpdateLine) -> Iterator[Finding]:
    """Yields a doubt if the action that is updated does not tell which one was played."""
    learner = line.learner
    pairs = Counter((learner.action(update.key), move.action) for update, move in line.real)
    usual = {action: count for (action, _), count in pairs.most_common()[::-1]}
    is_alike = {played for _, played in pairs} <= set(usual)
    if is_alike and sum(usual.values()) < 0.99 * len(line.real):
        yield Doubt("It sometimes updates another action than it played. Use the same for both.")


def _planned(line: UpdateLine) -> Iterator[Finding]:
    """Yields a fault if planning updates use outcomes that their moves never had."""
    learner, moves = line.learner, line.learner.recording.moves
    planned = [update for update in line.drawing if not update.move and update.next_entries]
    outcomes: defaultdict[Key, dict[Key, float]] = defaultdict(dict)
    for move in moves if learner.is_direct and planned else ():
        outcomes[flat((move.state, move.action))][flat(move.next_state)] = move.reward
    known = {
        update: seen
        for update in planned
        if (seen := outcomes.get(flat((learner.state(update.key), learner.action(update.key)))))
    }
    rewards = {u: seen.get(flat(line.drawn_state(u))) for u, seen in known.items()}
    invented = [update for update, reward in rewards.items() if reward is None]
    if len(invented) > max(ENOUGH, len(planned) / 2):
        text = "It reads the values of a state that this move has never led to."
        yield Fault("wrong-row", invented, text=text)
    others = {u: r for u, r in rewards.items() if r is not None and not is_close(u.reward, r)}
    is_latest = all(is_close(u.reward, moves[u.store.moves - 1].reward) for u in known)
    if is_latest and len(others) >= MIN_UPDATES:
        text = "It plans with the reward of the latest real move, not with its model's."
        yield Fault("unknown", list(others), lambda u: line.terms(u, reward=others[u]), text)


def _led_by_planning(line: UpdateLine) -> Fault:
    """Finds real moves that start where the planning before them left off."""
    learner, own = line.learner, set(line.drawing)
    planned = [u for u in learner.updates if u not in own and u.next_entries and u.following]
    leading = {
        u.following: leads_to(learner, u, u.following) for u in planned if u.following in own
    }
    moved = [b for a, b in pairwise(line.drawing) if leading.get(b) and not leads_to(learner, a, b)]
    is_planning = share([leads_to(learner, u, u.following or u) for u in planned]) < 0.6
    is_led = is_planning and len(moved) > max(ENOUGH, len(own) / 2)
    text = "It goes on from the state that its planning last reached: a variable is used twice."
    return Fault("wrong-state-updated", moved if is_led else [], text=text)


def _gaps(line: UpdateLine) -> Iterator[Finding]:
    """Finds where an episode's updates do not form a chain, as when moves are skipped."""
    learner, ends, gaps, jumps = line.learner, dict(_chain_ends(line)), [], []
    for update in ends:
        state, later = line.drawn_state(update), update.following or update
        stored = learner.stored_between(update.store.when + 1, later.store.when + 1)
        if state in learner.tried and state not in map(learner.state, stored):
            gaps.append(update)
        elif state not in learner.tried and 0 < update.episode == later.episode:
            jumps.append(update)
    lengths = {ends[update] for update in gaps}  # A time limit gives them all one length.
    if len(lengths) > MIN_UPDATES and len(gaps) >= min(ENOUGH, len(ends)):
        within = [u for u in gaps if u.following and 0 < u.episode == u.following.episode]
        if len(within) >= ENOUGH:
            yield Fault("unknown", within, text=_SKIPS)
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


def _implied_endings(line: UpdateLine) -> Iterator[Finding]:
    """Finds the last updates of episodes that draw on what the table was first filled with.

    Without an environment, a terminal state is one where chains end and that is never updated. A
    value that was set for it alone may stand for the last reward, and is allowed.
    """
    learner, ends = line.learner, list(_chain_ends(line))
    updated = {learner.state(s.key) for s in learner.stores if s.key and s.site in learner.sites}
    lengths = [length for _, length in ends if length > 0] or [1]
    is_limited = all(length % min(lengths) == 0 for length in lengths)  # Episodes may run together.
    shorter = [] if is_limited else [u for u, length in ends if 0 < length < max(lengths)]
    last = [update for update in shorter if line.drawn_state(update) not in updated]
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
        passed = {_arrival(move) for move in moves if not move.terminated}
        ended = [(u, m) for u, m in ended if m.number < longest - 1 and _arrival(m) not in passed]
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


def _arrival(move: RecordedMove) -> tuple[object, ...]:
    return move.action, move.next_state, move.state == move.next_state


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
    moves, stored = line.learner.recording.moves, {s.moves - 1 for s in line.learner.stores}
    last, middle = [], []
    for (update, move), (later, _) in pairwise(line.real):
        skipped = moves[update.place + 1]
        is_seen = update.stretch == later.stretch and skipped.episode == move.episode
        if is_seen and update.place + 1 not in stored and not (move.terminated or move.truncated):
            if skipped.terminated:
                last += [update] if line.is_trusted or skipped.reward else []
            elif not skipped.truncated and skipped.state != skipped.next_state:
                middle.append(update)
    if len(last) > 1 and not any(move.terminated for _, move in line.real):
        yield Fault("last-move-skipped", last)
    if len(middle) >= ENOUGH:
        if line.learner.is_direct and line.is_trusted:
            yield Fault("unknown", middle, text=_SKIPS)
        yield Doubt("Some of its moves have no update. See that one is made after every move.")
