"""Faults in where a learner's updates go, rather than in their arithmetic."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.checking.causes import CAUSES, explanation
from engine.checking.learners.pairing import is_about_latest_move
from engine.checking.learners.steps import Steps, steps_of
from engine.checking.learners.updates import (
    AT_THE_END,
    MIN_EVIDENCE,
    RIGHT,
    Discounts,
    discounts_of,
    initial_rows,
    usual_rate,
)
from engine.checking.recording.records import Recording, Write
from engine.checking.report import RecordedUpdate, Replay, Report, at_move, shown_state, written


def wrong_state(writes: Sequence[Write], recording: Recording, algo: str) -> Report | None:
    """Reports updates that all go to the next state, or all to the episode's first."""
    moves = recording.moves
    one_a_move = len({write.move for write in writes}) == len(writes)
    only_at_ends = len({moves[write.move].episode for write in writes}) == len(writes)
    if not (one_a_move and recording.environments) or only_at_ends:
        return None
    if not all(w.action in (None, moves[w.move].action) for w in writes):
        return None
    to_next = all(w.state == moves[w.move].next_state for w in writes)
    to_first = all(w.state == moves[w.move + 1 - moves[w.move].number].state for w in writes)
    wrong = [write for write in writes if write.state != moves[write.move].state]
    if not (to_next or to_first) or len(wrong) < MIN_EVIDENCE or "*" not in wrong[0].site.code:
        return None
    first, cause = wrong[0], "wrong-state-updated"
    steps = steps_of(wrong, [(n, write.move) for n, write in enumerate(wrong)], recording, False)
    move, old = moves[first.move], steps.row[0, steps.action[0]]
    alpha, gamma = _rates_that_fit(steps, discounts_of(wrong, recording), algo)
    terms = {"old": old, "alpha": alpha, "reward": move.reward, "gamma": gamma}
    terms["next"] = steps.next_values(algo)[0, 0]
    yours = f"unchanged (it updates state {shown_state(first.state)})"
    right = float(RIGHT.apply(*terms.values()))
    update = at_move(move, old, old, right, yours, written(RIGHT.template, **terms))
    # An entry that the move was not about should have kept its value.
    should = [w.new if w.state == moves[w.move].state else w.old for w in writes]
    changes = [
        RecordedUpdate(w.move, *w.entry, w.old, w.new, value, alpha, w.site)
        for w, value in zip(writes, should, strict=True)
    ]
    replay = Replay(gamma, changes, moves, initial_rows(writes), first_wrong=writes.index(first))
    hint = "It never sets the state to the next one." if to_first else "It moves on too early."
    text, counts = f"{CAUSES[cause]} {hint}", (len(writes), len(wrong))
    return Report("wrong", text, algo, cause, first.site, update, *counts, replay=replay)


def _rates_that_fit(steps: Steps, discounts: Discounts, algo: str) -> tuple[float, float]:
    """Returns the first update's α and γ, told apart by which of them explain its arithmetic."""
    next_values = steps.next_values(algo)
    gamma = max(discounts.acceptable, key=lambda g: steps.fits(RIGHT, next_values, g).sum())
    fitting = np.asarray(steps.fitting(RIGHT, next_values, gamma).any(axis=1))
    return float(usual_rate(steps.rates, fitting)[0]), float(gamma[0])


def shared_row(writes: Sequence[Write], recording: Recording, algo: str) -> Report | None:
    """Reports a table whose states have one row between them."""
    shared = [write for write in writes if write.shares_row and write.new != write.old]
    if len(shared) < MIN_EVIDENCE:
        return None
    first, cause = shared[0], "shared-row"
    move = recording.moves[first.move]
    other = f"state {shown_state(move.next_state)}"
    sums = f"{other} changes too", f"{other} keeps its value"
    update = at_move(move, first.old, first.new, first.old, *sums)
    counts = len(writes), len(shared)
    return Report("wrong", CAUSES[cause], algo, cause, first.site, update, *counts)


def skipped_ending(
    right: Report, writes: Sequence[Write], steps: Steps, recording: Recording
) -> Report | None:
    """Reports that no update follows the moves that end episodes. Its other updates are `right`."""
    moves, first, replay = recording.moves, writes[0], right.replay
    learning = {moves[place].episode for place in steps.move}
    ends = [n for n, move in enumerate(moves[:-1]) if move.terminated and move.episode in learning]
    updated_elsewhere = {
        write.move
        for others in recording.writes.values()
        for write in others
        if write.table == first.table and is_about_latest_move(write, recording)
    }
    if not replay or steps.terminated.any() or len(ends) < MIN_EVIDENCE:
        return None
    if not updated_elsewhere.isdisjoint(ends):
        return None
    place = next((end for end in ends if moves[end].reward), ends[0])
    move, alpha = moves[place], replay.changes[0].alpha
    entry = move.state, None if first.action is None else move.action
    old = next((w.new for w in writes[::-1] if w.entry == entry and w.move < place), 0.0)
    should = old + alpha * (move.reward - old)
    right_sum = written(AT_THE_END, old=old, alpha=alpha, reward=move.reward)
    update = at_move(move, old, old, should, "no update", right_sum)
    missing = RecordedUpdate(place, *entry, old, old, should, alpha, first.site)
    changes = sorted([*replay.changes, missing], key=lambda change: change.when)
    replay = replace(replay, changes=changes, first_wrong=changes.index(missing))
    cause, counts = "last-move-skipped", (len(writes) + len(ends), len(ends))
    text = explanation(cause, len(ends))
    return Report("wrong", text, right.algo, cause, first.site, update, *counts, replay=replay)
