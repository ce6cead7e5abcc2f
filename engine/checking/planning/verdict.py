"""Gives each planner of a run its report."""

import math
from dataclasses import replace

from engine.checking.algorithms import ALGORITHMS, PLANNERS
from engine.checking.planning.doubts import (
    changing_rewards,
    endless_prize,
    lost_probabilities,
    unseen_improvement,
)
from engine.checking.planning.model import ROUNDING, never_ends, solved, unsettled
from engine.checking.planning.planner import CLOSE, RecordedPlanner
from engine.checking.planning.results import (
    other_discount,
    other_result,
    unpaid_choice,
    wrong_improvement,
    wrong_policy,
)
from engine.checking.planning.stopping import (
    measures_one_state,
    never_stops,
    policy_unsettled,
    values_unsettled,
)
from engine.checking.planning.sweeps import SweepSeries
from engine.checking.recorded import Judged, is_named_values
from engine.checking.report import ProgramRun, Replay, Report, Request, Site, unsure

_FAULTS = (
    *(never_stops, other_result, values_unsettled, lost_probabilities),
    *(wrong_improvement, wrong_policy, policy_unsettled, measures_one_state),
    *(unpaid_choice, other_discount, changing_rewards, endless_prize),
)
"""Of a planner whose backups are right. An earlier one would explain the later ones."""


def verdicts_on_planners(
    found: list[SweepSeries], run: ProgramRun, request: Request, has_learners: bool
) -> list[Judged]:
    planners = []
    for series in found:
        later = (each for each in found if each.sweeps[0].start > series.last.when)
        starts = (
            each.start if each.start >= series.end else each.sweeps[0].start for each in later
        )
        until = min(starts, default=math.inf)
        planners.append(RecordedPlanner(series, run, request.algo, until))
    controlling = {each.series.last.site for each in planners if each.algo != "policy-evaluation"}
    # A loop that was cut before any sweep or move may have been building the model.
    is_partial = not has_learners and any(
        not first.last.moves and cut.when <= first.sweeps[0].start
        for first in found[:1]
        for cut in first.recording.cuts
    )
    verdicts = []
    for planner in planners:
        report = _report(planner, request.algo, is_partial)
        is_asked = request.algo or request.function == planner.site.function
        if report.verdict == "right" and not (is_asked or planner.series.last.site in controlling):
            doubt = unseen_improvement(planner)
            if doubt:
                report = replace(doubt, algo=report.algo, site=report.site, checked=report.checked)
                report = replace(report, needs_closer_look=bool(planner.recording.cuts))
        verdicts.append(Judged(report, planner.series.sites))
    return _with_side_tables_in_doubt(verdicts, [each.site for each in planners])


def _with_side_tables_in_doubt(verdicts: list[Judged], sites: list[Site]) -> list[Judged]:
    """Takes back the faults of tables that are not named as values, beside a right one that is.

    Discounted visits and the terms of a series are swept with γ too, by other rules.
    """
    pairs = list(zip(verdicts, sites, strict=True))
    if not any(each.report.verdict == "right" and is_named_values(site) for each, site in pairs):
        return verdicts

    def doubted(report: Report, site: Site) -> Report:
        if report.verdict != "wrong" or is_named_values(site):
            return report
        text = f"{site.place} is wrong if the table {site.target!r} is meant to hold values."
        return replace(unsure(f"{text} {report.explanation}"), algo=report.algo, site=site)

    return [each._replace(report=doubted(each.report, site)) for each, site in pairs]


def _report(planner: RecordedPlanner, stated: str | None, is_partial: bool) -> Report:
    faults = filter(None, (fault(planner) for fault in _FAULTS))
    if planner.series.is_unreadable:
        other = "puts values through something other than sums and one max"
        report = unsure(f"{planner.site.place} {other}, which cannot be judged. Try it without.")
    elif planner.has_long_sums:
        report = _on_first_terms(planner)
    else:
        report = planner.backups.report() or next(faults, None) or _without_fault(planner)
        report = _on_first_terms(planner) if is_partial and report.verdict != "right" else report
    algo = "vi" if report.cause in ("mean-for-max", "sum-for-max") else planner.algo
    if report.verdict == "right" and stated and stated != algo:
        report = unsure(f"It does {ALGORITHMS[algo]}, not {ALGORITHMS[stated]}. Leave out --as.")
    return replace(
        report,
        algo=stated if stated in PLANNERS and report.verdict == "wrong" else algo,
        site=report.site or planner.site,
        checked=sum(len(sweep.backups) for sweep in planner.series.sweeps),
        replay=None if is_partial or planner.has_long_sums else _replay(planner),
    )


def _replay(planner: RecordedPlanner) -> Replay:
    model = (planner.goal if planner.improves else planner.fit.right) or {}
    fixed = {s: v for s, v in planner.series.sweeps[-1].reads.items() if s not in model}
    return replace(planner.backups.replay, model=model, fixed=fixed)


def _on_first_terms(planner: RecordedPlanner) -> Report:
    """Judges sums that were cut short, by their form. They are too little to accuse."""
    place, gamma = planner.site.place, planner.backups.written_gamma
    if gamma is None or any(fit.cause for fit in planner.backups.fits):
        return unsure(f"{place} has sums that are too long to be judged. Try a smaller problem.")
    text = f"{place} does {ALGORITHMS[planner.algo]} on a model of its own, at γ = {gamma:.4g}."
    note = "Its sums are so long that only their first terms were checked, and its result was not."
    return Report("right", text, notes=(note,))


def _without_fault(planner: RecordedPlanner) -> Report:
    series, fit, values, goal = planner.series, planner.fit, planner.values, planner.goal
    place = planner.site.place
    if planner.was_stopped and never_ends(series.believed):
        endless = "at γ = 1, and from some state it never reaches an ending"
        return unsure(f"{place} sweeps on and on {endless}. Try a γ below 1.")
    if not 0 <= fit.gamma <= 1 + ROUNDING:
        return unsure(f"{place} follows no known rule. Compare it with the book's.")
    rewards = (action.reward for row in series.believed.values() for action in row)
    if values and not (fit.true or any(rewards) or any(values.values())):
        return unsure(f"{place} ends with every value at 0. See that a reward enters each sweep.")
    model = "the problem's model" if fit.true else "the model that its code spells out"
    text = f"{place} does {ALGORITHMS[planner.algo]} on {model}, at γ = {fit.gamma:.4g}."
    notes = list(planner.backups.notes())
    if planner.was_stopped or series.is_in_pieces:
        notes.append("It was cut short, so its backups were checked and its result was not.")
    elif values and goal and (exact := solved(goal, values)):
        error = max(abs(exact[state] - values.get(state, 0)) for state in goal)
        is_open = planner.improves and unsettled(goal, values) > planner.allowance(values)
        if error <= CLOSE * max(abs(exact[state]) for state in goal) + 1e-9:
            aim = "those of its policy" if planner.algo == "policy-evaluation" else "optimal"
            text += f" Its values are {aim}."
        elif is_open and not planner.improved_on:
            far = f"its values end up to {error:.3g} from the optimal ones"
            return unsure(f"{place} backs up rightly, but {far}. Give it more iterations.")
        else:
            notes.append(f"Its values end up to {error:.3g} from the exact ones: it stops early.")
    return Report("right", text, notes=tuple(notes))
