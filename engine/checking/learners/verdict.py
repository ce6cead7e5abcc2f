"""Chooses, among all the tables that a program wrote to, those that it learns in."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.checking.algorithms import algorithm_in
from engine.checking.learners import monte_carlo, temporal_difference
from engine.checking.learners.pairing import updates_after_each_move
from engine.checking.learners.updates import merged
from engine.checking.recording.names import BOOKKEEPING, is_named
from engine.checking.recording.records import Recording, Write
from engine.checking.report import Report, most_charitable
from engine.problems.gym.presets import known_of

_MIN_WRITES_IN_RUN = 300


class Learned(NamedTuple):
    report: Report
    writes: Sequence[Write]


def verdicts_on_learners(
    recording: Recording, stated: str | None, hinted: str | None
) -> list[Learned]:
    """Returns a report for each run of each table that is updated by the moves."""
    found: list[Learned] = []
    # Tables of counts and totals are looked at only if there is nothing else.
    for is_bookkeeping in (False, True):
        for (function, table), writes in recording.writes.items():
            if is_named(table, BOOKKEEPING) != is_bookkeeping:
                continue
            for run in _runs(merged(writes)):
                report = _of_run(run, recording, stated, algorithm_in(function) or hinted)
                if report and (report.verdict == "right" or not is_bookkeeping):
                    found.append(Learned(_with_problem(report, recording), run))
        if found:
            break
    # A second table beside a right one serves it, as step sizes or an actor's preferences do.
    return [
        each
        for each in found
        if each.report.cause not in ("unknown", "no-reward") or not _are_learned(each.writes, found)
    ]


def _are_learned(writes: Sequence[Write], found: Sequence[Learned]) -> bool:
    """Whether another table learns rightly from the same moves."""
    return any(
        (report.verdict == "right" or report.lacks_evidence)
        and others[0].move <= writes[len(writes) // 2].move <= others[-1].move
        for report, others in found
    )


def _runs(writes: Sequence[Write]) -> list[Sequence[Write]]:
    """Splits the writes where a new table takes over for good, as for another algorithm."""
    last_use = {write.table: place for place, write in enumerate(writes)}
    runs, first, reach = [], 0, 0
    for place, write in enumerate(writes):
        if place > reach and place - first >= _MIN_WRITES_IN_RUN:
            runs.append(writes[first:place])
            first = place
        reach = max(reach, last_use[write.table])
    return [*runs, writes[first:]] if writes else []


def _of_run(
    writes: Sequence[Write], recording: Recording, stated: str | None, hinted: str | None
) -> Report | None:
    if all(write.new - np.nan_to_num(write.old) == 1 for write in writes):
        return None  # It only counts.
    after_episodes = monte_carlo.judge(writes, recording, stated)
    if after_episodes and after_episodes.lacks_evidence:
        return after_episodes  # So few updates would fit some fault of a one-step rule by chance.
    if updates_after_each_move(writes, recording):
        after_episodes = None
    if after_episodes and after_episodes.verdict == "right":
        return after_episodes
    one_step = temporal_difference.judge(writes, recording, stated, hinted)
    reports = [report for report in (after_episodes, one_step) if report]
    return most_charitable(reports) if reports else None


def _with_problem(report: Report, recording: Recording) -> Report:
    bare: Any = getattr(recording.stepped, "unwrapped", None)
    for made in reversed(recording.environments):
        if made.env.unwrapped is getattr(bare, "unwrapped", bare):
            names = known_of(made.env.unwrapped).actions
            if (update := report.update) and names and update.action in range(len(names)):
                report = replace(report, update=replace(update, action_name=names[update.action]))
            return replace(report, problem=made.name)
    return report
