"""Why a learner whose updates are right may still learn little."""

from collections import Counter

import numpy as np

from engine.checking.backups import world_of
from engine.checking.recording import Recording

_ONE_WAY = 0.5
"""Beyond a fair share, the part of all ties that must go to one action."""


def advice(recording: Recording) -> list[str]:
    moves, notes = recording.moves, []
    world = world_of(recording.environments[0].env) if recording.environments else None
    if not moves or not world:
        return []
    episodes = f"{moves[-1].episode:,} episode{'s' if moves[-1].episode > 1 else ''}"
    model = world.model
    best_ending = model.reward[model.terminated].max(initial=-np.inf)
    reached = any(move.terminated and move.reward >= best_ending for move in moves)
    if model.terminated.any() and not reached:
        notes.append(f"It never reached the goal in {episodes}, so it could not learn the way.")
    reachable = int(world.judged.sum())
    untried = reachable - len({move.state for move in moves})
    if untried > reachable / 4 and (not recording.stopped or notes):
        notes.append(f"It never tried {untried:,} of the {reachable:,} states. Explore more.")
    if notes and (action := _favoured_in_ties(recording)) is not None:
        notes.append(
            f"Where actions tie it takes action {action}, as argmax does. Break ties at random."
        )
    return notes


def _favoured_in_ties(recording: Recording) -> object:
    tied = Counter(
        write.action
        for writes in recording.writes.values()
        for write in writes
        if len(row := write.rows.get(write.state, [])) > 1 and len(set(row)) == 1
    )
    if tied.total() < 50:
        return None
    (action, count), fair = tied.most_common(1)[0], 1 / len(recording.actions)
    return action if count / tied.total() > fair + _ONE_WAY * (1 - fair) else None
