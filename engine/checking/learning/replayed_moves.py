"""Makes the replay of a learner: its moves, and the place of each update among them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.checking.learning.findings import Terms
from engine.checking.learning.pairing import leads_to
from engine.checking.learning.updates import RecordedLearner, Update
from engine.checking.recorded import flat
from engine.checking.report import END, RecordedUpdate, Replay, Transition

_MAX_MOVES = 10_000


class Moves(NamedTuple):
    transitions: list[Transition]
    places: dict[Update, int]


def replay_of(
    learner: RecordedLearner,
    updates: list[Update],
    gamma: float,
    terms: Mapping[Update, Terms],
    rights: Mapping[Update, float],
    first_wrong: Update | None,
) -> Replay | None:
    """Returns the run's first stretch. `terms` are those of the right updates for wrong ones."""
    first = [update for update in updates if update.stretch == updates[0].stretch]
    recorded = _recorded_moves(learner, first)
    moves = recorded or _implied_moves(learner, first, terms)
    if not (moves and moves.places) or any(u.trace is not None for u in first):
        return None
    recording, real = learner.recording, list(moves.places)
    sites = {site: recording.site(site) for site in learner.sites}
    means: defaultdict[object, list[float]] = defaultdict(list)
    changes, epsilons = [], {}
    for update in real:
        old, new, alpha = update.old or 0.0, update.new, update.alpha
        if update.gathers:  # The estimate is the mean so far.
            (seen_returns := means[update.key]).append(update.sample)
            alpha = 1 / len(seen_returns)
            new = sum(seen_returns) * alpha
            old = (new - alpha * seen_returns[-1]) / (1 - alpha) if alpha < 1 else 0.0
        right = (
            new + (rights[update] - update.outcome) * (alpha if update.gathers else 1)
            if update in rights
            else new
        )
        state, action = flat(learner.state(update.key)), learner.action(update.key)
        when, site = moves.places[update], sites[update.store.site]
        alpha = terms[update].alpha if update.ahead and update in terms else alpha
        drawn = next((learner.action(entry.key) for entry in update.next_entries), None)
        made = when, state, action, old, new, right, alpha, site
        changes.append(RecordedUpdate(*made, update is first_wrong, drawn))
        if len(update.ahead) > 1 and update.next_weight:
            epsilons[when] = (
                min(t.weight for t in update.ahead) * len(learner.actions) / update.next_weight
            )
    states = {learner.state(e.key) for u in real for e in u.next_entries} | learner.tried.keys()
    initial = {} if real[0].gathers else {flat(s): learner.row(s, real[0]) for s in states}
    return Replay(gamma, changes, moves.transitions, initial, epsilons, is_own=not recorded)


def _recorded_moves(learner: RecordedLearner, updates: Sequence[Update]) -> Moves | None:
    """Returns an environment's moves, if the table is indexed by its states and actions."""
    real, moves = [u for u in updates if u.store.moves], learner.recording.moves
    played = {move.action for move in moves[:_MAX_MOVES]}
    if not (
        real and learner.is_direct and (played | {None}) >= {learner.action(u.key) for u in real}
    ):
        return None
    first = moves[real[0].store.moves - 1]
    start = real[0].store.moves - first.number
    transitions: list[Transition] = []
    places, episode = {}, 0
    for count, move in enumerate(moves[start : real[-1].store.moves][:_MAX_MOVES], start + 1):
        if move.world == first.world and move.state is not None:
            places[count] = len(transitions)
            episode += move.number == 1
            seen = flat(move.state), move.action, move.reward, flat(move.next_state)
            transitions.append(Transition(episode, move.number, *seen, *move[6:8]))
    return Moves(transitions, {u: places[u.store.moves] for u in real if u.store.moves in places})


def _implied_moves(
    learner: RecordedLearner, updates: Sequence[Update], rights: Mapping[Update, Terms]
) -> Moves | None:
    """Returns the moves that one-step updates imply. An episode lasts while they form a chain."""
    drawing = [update for update in updates if update.next_entries]
    if not drawing:
        return None
    reads_own_row = all(leads_to(learner, update, update) for update in drawing)
    transitions: list[Transition] = []
    for update in updates:
        state, terms = flat(learner.state(update.key)), rights.get(update)
        keys = [entry.key for entry in update.next_entries]
        if reads_own_row and update.following:
            keys = [update.following.key]
        ends = terms.next_value is None if terms else not (update.next_weight and keys)
        following = flat(learner.state(keys[0])) if keys else END
        episode, number = 1, 1
        if transitions:
            last = transitions[-1]
            goes_on = last.next_state == state and not last.terminated
            episode, number = (last.episode, last.number + 1) if goes_on else (last.episode + 1, 1)
        reward, action = (terms or update).reward, learner.action(update.key)
        transitions.append(
            Transition(episode, number, state, action, reward, following, ends, False)
        )
    return Moves(transitions, {update: place for place, update in enumerate(updates)})
