"""Turns a recording into a report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from engine.checking import monte_carlo, planning, temporal_difference
from engine.checking.exploration import advice
from engine.checking.names import algorithm_in
from engine.checking.recording import Recording, Write
from engine.checking.report import ALGORITHMS, PLANNERS, Report, Site, most_telling, unsure
from engine.checking.tables import is_named
from engine.checking.updates import merged
from engine.errors import InputError
from engine.problems.gym.presets import known_of

_SHORTEST_RUN = 300
_BOOKKEEPING = (
    r"[nceb]|[nc]_?s_?a?|\w*(count|visit|trace|elig|sum|total|alpha|rate|eps|prob|model|hist|err"
    r"|reward|return|length|step|delta|freq|seen|num)\w*"
)


def verdict_on(recording: Recording, stated: str | None, hinted: str | None) -> Report:
    """`stated` is the algorithm that the user named, and `hinted` the one that a name suggests."""
    reports: list[Report] = []
    learning: set[Site] = set()
    with np.errstate(all="ignore"):
        # Tables of counts and totals are looked at only if there is nothing else.
        for bookkeeping in (False, True):
            for (function, table), writes in recording.writes.items():
                if is_named(table, _BOOKKEEPING) != bookkeeping:
                    continue
                hint = algorithm_in(function) or hinted
                for run in _runs(merged(writes)):
                    report = _learner(run, recording, stated, hint)
                    if report and (report.verdict == "right" or not bookkeeping):
                        reports.append(_with_problem(report, recording))
                        learning |= {write.site for write in run}
            if reports:
                break
        if reports and stated in PLANNERS:
            reports = [unsure(f"It learns from moves, which {ALGORITHMS[stated]} does not.")]
        if recording.program.reads_model or recording.given_model:
            try:
                planned = planning.judge(recording, learning, stated, hinted)
            except InputError as error:
                planned = unsure(f"Its table of transitions is not sound. {error}")
            reports += [planned] if planned else []
        report = most_telling(reports) if reports else unsure(_nothing_found(recording), stated)
        if report.verdict != "wrong" and report.algo not in PLANNERS and recording.writes:
            report = replace(report, notes=(*report.notes, *advice(recording)))
    return report


def _runs(writes: Sequence[Write]) -> list[Sequence[Write]]:
    """Splits the writes where a new table takes over for good, as for another algorithm."""
    last_use = {write.table: place for place, write in enumerate(writes)}
    runs, first, reach = [], 0, 0
    for place, write in enumerate(writes):
        if place > reach and place - first >= _SHORTEST_RUN:
            runs.append(writes[first:place])
            first = place
        reach = max(reach, last_use[write.table])
    return [*runs, writes[first:]] if writes else []


def _learner(
    writes: Sequence[Write], recording: Recording, stated: str | None, hint: str | None
) -> Report | None:
    if all(write.new - np.nan_to_num(write.old) == 1 for write in writes):
        return None  # It only counts.
    reports = []
    if not temporal_difference.updates_after_each_move(writes, recording):
        reports.append(monte_carlo.judge(writes, recording, stated))
    if not (reports and reports[0] and reports[0].verdict == "right"):
        reports.append(temporal_difference.judge(writes, recording, stated, hint))
    found = [report for report in reports if report]
    # Right by one rule outweighs wrong by another, and a known cause an unknown one.
    return min(
        found,
        key=lambda r: (r.verdict != "right", r.verdict != "wrong", r.cause == "unknown"),
        default=None,
    )


def _with_problem(report: Report, recording: Recording) -> Report:
    bare: Any = getattr(recording.stepped, "unwrapped", None)
    for made in reversed(recording.environments):
        if made.env.unwrapped is getattr(bare, "unwrapped", bare):
            names = known_of(made.env.unwrapped).actions
            if (update := report.update) and names and update.action in range(len(names)):
                report = replace(report, update=replace(update, action_name=names[update.action]))
            return replace(report, problem=made.name)
    return report


def _nothing_found(recording: Recording) -> str:
    if recording.moves:
        return (
            f"It made {len(recording.moves):,} moves, but no table was updated under their states "
            "and actions by a rule that it knows. States put into bins cannot be followed."
        )
    if recording.environments:
        return "It made no move, and no sweep over the states of its environment."
    return "It made no Gymnasium environment. To check a function, name it: FILE.py:FUNCTION."
