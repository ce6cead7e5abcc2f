"""Why a learner whose updates are right may still learn little."""

from collections import Counter
from typing import Any

from engine.checking.recording.records import Recording
from engine.checking.recording.tables import is_model

_ONE_WAY = 0.5
"""Beyond a fair share, the part of all ties that must go to one action."""
_MIN_TIES = 50


def advice(recording: Recording) -> list[str]:
    moves, notes = recording.moves, []
    P = getattr(getattr(recording.stepped, "unwrapped", recording.stepped), "P", None)
    visited = {move.state[0] for move in moves if len(move.state) == 1}
    if P is None or not is_model(P) or not visited <= set(range(len(P))):
        return []
    reachable, endings = _reach(P, visited, recording.actions)
    count = moves[-1].episode
    span = f"{'its first ' if recording.stopped else ''}{count:,} episode{'s' if count > 1 else ''}"
    if endings and not any(move.terminated and move.reward >= max(endings) for move in moves):
        notes.append(f"It never reached the goal in {span}, so it could not learn the way.")
    if (untried := len(reachable - visited)) > len(reachable) / 4:
        notes.append(f"It never tried {untried:,} of the {len(reachable):,} states. Explore more.")
    if notes and (action := _favoured_in_ties(recording)) is not None:
        notes.append(
            f"Where actions tie it takes action {action}, as argmax does. Break ties at random."
        )
    return notes


def _reach(P: Any, states: set[int], actions: list[int]) -> tuple[set[int], set[float]]:
    """Returns the states that can be reached from these, and the rewards that end an episode."""
    reachable, frontier, endings = set(states), list(states), set()
    while frontier:
        row = P[frontier.pop()]
        for _, next_state, reward, terminated in (each for a in actions for each in row[a]):
            if terminated:
                endings.add(reward)
            elif next_state not in reachable:
                reachable.add(next_state)
                frontier.append(next_state)
    return reachable, endings


def _favoured_in_ties(recording: Recording) -> object:
    tied = Counter(
        write.action
        for writes in recording.writes.values()
        for write in writes
        if len(row := write.rows.get(write.state, [])) > 1 and len(set(row)) == 1
    )
    if tied.total() < _MIN_TIES:
        return None
    (action, count), fair = tied.most_common(1)[0], 1 / len(recording.actions)
    return action if count / tied.total() > fair + _ONE_WAY * (1 - fair) else None
