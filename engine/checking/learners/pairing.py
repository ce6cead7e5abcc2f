"""Finds the move that each update is about."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from engine.checking.recording.records import Recording, Write
from engine.checking.recording.tables import Key

UNKNOWN = ()
"""A next state that the code never looked up."""


def is_about_latest_move(write: Write, recording: Recording) -> bool:
    move = recording.moves[write.move]
    return write.state == move.state and write.action in (None, move.action)


def updates_after_each_move(writes: Sequence[Write], recording: Recording) -> bool:
    """Whether there is at most one update a move, and it is about that move."""
    on_time = {write.move for write in writes if is_about_latest_move(write, recording)}
    return len(on_time) >= 0.95 * len(writes)


def pairs_of(writes: Sequence[Write], recording: Recording) -> list[tuple[int, int]]:
    """Returns each write's place with those of the moves that it may be about."""
    if updates_after_each_move(writes, recording):
        return [(n, w.move) for n, w in enumerate(writes) if is_about_latest_move(w, recording)]
    moves = recording.moves
    distinct: defaultdict[Any, dict[Any, int]] = defaultdict(dict)
    for place, move in enumerate(moves):
        next_action = moves[place + 1].action if place + 1 < len(moves) else None
        outcome = move.next_state, move.reward, move.terminated, move.truncated, next_action
        is_last = place + 1 == len(moves) or moves[place + 1].number == 1
        for action in (move.action, None):
            distinct[move.episode, move.state, action].setdefault((outcome, is_last), place)
    pairs = [
        (number, place)
        for number, write in enumerate(writes)
        for place in distinct[moves[write.move].episode, write.state, write.action].values()
        if place <= write.move
    ]
    return pairs if len({number for number, _ in pairs}) >= 0.95 * len(writes) else []


def in_own_states(
    writes: Sequence[Write], recording: Recording
) -> tuple[Sequence[Write], Recording] | None:
    """Renames the states as the table does, if it has bins or another numbering of its own.

    A move's next state is then the one that the next update is about. Returns None unless each
    move is followed by one update of its action.
    """
    moves = list(recording.moves)
    names: dict[Key, Key] = {}
    if len({write.move for write in writes}) < len(writes):
        return None
    for write in writes:
        move = moves[write.move]
        if write.action != move.action or names.setdefault(move.state, write.state) != write.state:
            return None
    renamed = []
    for write, following in zip(writes, [*writes[1:], None], strict=True):
        move, rows = moves[write.move], {write.state: write.rows.get(write.state, [])}
        goes_on = (
            following and following.move == write.move + 1 and moves[following.move].number > 1
        )
        if following and goes_on:
            rows.setdefault(following.state, following.rows.get(following.state, []))
        next_state = following.state if following and goes_on else UNKNOWN
        moves[write.move] = move._replace(state=write.state, next_state=next_state)
        if goes_on or move.terminated:
            renamed.append(write._replace(rows=rows))
    return (renamed, replace(recording, moves=moves, masks={})) if renamed else None
