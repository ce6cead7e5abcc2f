"""Judges one-step updates against an environment's moves: their states, endings and gaps."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise

from engine.checking.learning.coefficients import has_fixed_reward
from engine.checking.learning.findings import SKIPS, Doubt, Fault, Terms
from engine.checking.learning.line import ENOUGH, MIN_UPDATES, Finding, UpdateLine
from engine.checking.learning.pairing import is_state, leads_to
from engine.checking.learning.updates import Update, is_close
from engine.checking.recorded import Key, RecordedMove, flat
from engine.checking.weights import total


def state_findings(line: UpdateLine) -> Iterator[Finding]:
    learner, drawing = line.learner, line.drawing
    if line.real and line.is_swept:
        yield Doubt("It goes through its table in sweeps, not along moves. Try it on episodes.")
    if line.is_online and _spans_moves(line):
        yield Doubt(
            "One update stands for several moves, as with options. That cannot be checked. If it "
            "is not meant, step the environment once for each update."
        )
    is_paired = learner.is_direct and line.is_online  # Else an update may span several moves.
    direct = [(u, m) for u, m in line.real if is_paired and m.state is not None]
    tolerance = 0 if line.is_trusted else 0.3 * len(direct)
    ends = {m.episode: m.number for m in learner.recording.moves[::-1] if m.terminated}
    late = [u for u, m in line.real if m.number > ends.get(m.episode, m.number)]
    text = "It steps on, and learns, after the episode has ended."
    yield Fault("unknown", late, lambda u: Terms(0.0, u.reward), text)
    elsewhere = [u for u, m in direct if not is_state(learner.state(u.key), m.state)]
    if len(elsewhere) > tolerance:
        yield Fault("wrong-state-updated", elsewhere, line.from_next_state)
    moved = [u for u in drawing if u.following and not leads_to(learner, u, u.following)]
    within = [u for u in moved if u.episode == (u.following or u).episode]
    is_stuck = len({learner.state(update.key) for update in drawing}) < 2
    reads_own_row = not is_stuck and all(leads_to(learner, u, u) for u in drawing)
    if reads_own_row and len(within) >= MIN_UPDATES:
        yield Fault("wrong-row", moved, line.from_next_state)
    inner = [(u, m) for u, m in direct if u.next_entries and not (m.terminated or m.truncated)]
    astray = [u for u, m in inner if not is_state(line.drawn_state(u), m.next_state)]
    if len(astray) > max(tolerance, len(direct) / 2):
        text = "It reads the values of another state than the next."
        yield Fault("wrong-row", astray, line.from_next_state, text)
    yield _drawn_from_obstacles(line, within)
    yield from _planned(line)
    yield from _unplayed(line)
    if drawing[MIN_UPDATES:] and not any(line.drawn_state(u) in learner.tried for u in drawing):
        yield Doubt(
            "It never draws on a state that it updates, so no value is passed back. See that the "
            "update is made after every move."
        )
    is_finished = learner.recording.follows_ending(learner.stores[-1])
    if is_finished and len({move.episode for _, move in line.real}) == 1:
        tables = {s.table for s in learner.recording.stores if s.site in learner.sites and s.key}
        if len(tables) > MIN_UPDATES:
            yield Doubt("It starts a new table in each episode. Make it once, before the loop.")
    if len(learner.tried) == 1 and len(drawing) >= ENOUGH:
        advice = "It never left it: explore more." if direct else "See that it moves on."
        yield Doubt(f"It only ever updates one state, which does not show its rule. {advice}")


def _spans_moves(line: UpdateLine) -> bool:
    """Whether updates that come after several moves are of the state where the first one began."""
    learner, moves = line.learner, line.learner.recording.moves
    spans = [
        is_state(learner.state(later.key), first.state)
        for (update, _), (later, last) in pairwise(line.real)
        if update.stretch == later.stretch
        if (first := moves[update.place + 1]).episode == last.episode and first.state != last.state
    ]
    return len(spans) >= MIN_UPDATES and all(spans)


def _drawn_from_obstacles(line: UpdateLine, broken: list[Update]) -> Fault:
    """Finds updates that draw on a state that is never updated, while the agent stays put.

    After an ending it may start again where it was, but not in several states and in no other.
    """
    state = line.learner.state
    unseen = [u for u in broken if line.drawn_state(u) not in line.learner.tried]
    stays = [u for u in unseen if state(u.key) == state((u.following or u).key)]
    is_usual = len({state(u.key) for u in stays}) > 2 and len(stays) > max(ENOUGH, len(unseen) / 2)
    text = "After a blocked move it stays where it was, but draws on the state that it ran into."
    return Fault("wrong-row", stays if is_usual else [], line.from_next_state, text)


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
    planned = [u for u in line.drawing if not u.move and len(u.rewards) == 1]
    outcomes: defaultdict[Key, dict[Key, float]] = defaultdict(dict)
    is_random = False  # Whether one outcome has had several rewards.
    for move in moves if learner.is_direct and planned else ():
        reached = outcomes[flat((move.state, move.action))]
        is_random |= reached.setdefault(flat(move.next_state), move.reward) != move.reward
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
    if is_latest and len(others) >= MIN_UPDATES and not (is_random or has_fixed_reward(known)):
        text = "It plans with the reward of the latest real move, not with its model's."
        yield Fault("unknown", list(others), lambda u: line.terms(u, reward=others[u]), text)


def ending_findings(line: UpdateLine) -> Iterator[Finding]:
    moves, learner = line.learner.recording.moves, line.learner
    ended = [(u, m) for u, m in line.real if m.terminated and not is_close(total(u.ahead), 0)]
    if ended and not line.is_trusted:  # Its `done` may be a time limit.
        longest = max(move.number for move in moves)
        own = moves[line.real[0][0].place : line.real[-1][0].place]  # Not another experiment's.
        passed = {_arrival(move) for move in own if not move.terminated}
        ended = [(u, m) for u, m in ended if m.number < longest - 1 and _arrival(m) not in passed]
    if not learner.is_direct and len(line.drawing) < len(line.updates):
        ended = []
    bare = [(u, m) for u, m in line.real if not u.next_weight and not m.terminated]
    going = [u for u, m in bare if not m.truncated]
    is_ignored = all(u.ahead for u in going) and 0 not in line.named("gamma")
    if len(going) > 0.9 * len(line.real) and line.is_trusted and is_ignored:
        text = "It leaves out the next state's value while the episode goes on."
        yield Fault("unknown", going, line.from_next_state, text)
    last = [update for update, _ in ended]
    yield Fault("terminal-bootstrap", last, lambda u: line.terms(u, next_value=None))
    own_ends = {m.next_state for _, m in bare if not m.truncated}
    limited = [(u, m) for u, m in bare if m.next_state not in own_ends and not m.flags_merged]
    cut = [u for u, m in limited if line.gamma and (not going or is_close(u.reward, m.reward))]
    lost = {u: terms for u in cut if (terms := _after_limit(line, u)) and terms.next_value}
    yield Fault("truncation-as-terminal", list(lost), lost.get)
    may_be_shared = line.is_trusted and not learner.is_direct  # As a bin or a tile is.
    if (may_be_shared or not line.starts_at_zero) and not any(m.terminated for _, m in line.real):
        yield from line.unseen_endings()


def _arrival(move: RecordedMove) -> tuple[object, ...]:
    return move.action, move.next_state, move.state == move.next_state


def _after_limit(line: UpdateLine, update: Update) -> Terms | None:
    if update.ahead:
        value = sum(term.leaf.value for term in update.ahead) / len(update.ahead)
        return line.terms(update, next_value=value)
    state = line.next_state(update) if line.learner.is_direct else None
    row = {} if state is None else line.learner.row(state, update)
    return line.terms(update, next_value=max(row.values())) if row else None


def _shares_moves(line: UpdateLine, before: list[Update]) -> bool:
    """Whether another table gets just the moves after some updates, and not strictly in turn."""
    own, skipped = {update.place for update, _ in line.real}, {u.place + 1 for u in before}
    for stores in line.learner.recording.stores_by_table.values():
        places = {s.moves - 1 for s in stores if s.key and type(s.formula) is int}
        if skipped <= places and not own & places:
            return any(place + 1 in own for place in own)
    return False


def skip_findings(line: UpdateLine) -> Iterator[Finding]:
    """Finds the moves of an episode that taught nothing, although those around them did."""
    if not line.is_online:
        return
    moves, stored = line.learner.recording.moves, {s.moves - 1 for s in line.learner.stores}
    last, middle, blocked = [], [], []
    for (update, move), (later, _) in pairwise(line.real):
        skipped = moves[update.place + 1]
        is_seen = update.stretch == later.stretch and skipped.episode == move.episode
        if (
            is_seen
            and update.place + 1 not in stored
            and not (move.terminated or skipped.truncated)
        ):
            if skipped.terminated:
                last += [update] if line.is_trusted or skipped.reward else []
            elif skipped.state != skipped.next_state:
                middle.append(update)
            elif skipped.reward:
                blocked.append(update)
    if len(last) > 1 and not any(move.terminated for _, move in line.real):
        yield Fault("last-move-skipped", last)
    if len(blocked) >= ENOUGH > len(middle) and line.learner.is_direct:
        text = "It skips the update of a move that is blocked, so it never learns what that costs."
        yield Fault("unknown", blocked, text=text)
    if len(middle) >= ENOUGH:
        if _shares_moves(line, middle):
            text = (
                "It shares its moves between two tables, and each draws on itself. In Double "
                "Q-learning one table picks the next action, and the other says what it is worth."
            )
            yield Fault("unknown", middle, text=text)
        if line.learner.is_direct and line.is_trusted:
            yield Fault("unknown", middle, text=SKIPS)
        yield Doubt("Some of its moves have no update. See that one is made after every move.")
