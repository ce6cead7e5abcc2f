"""Runs in words and figures: what one is doing, and several side by side."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from engine.algorithm import Family
from engine.arrays import NONE
from engine.debugger.run_view import PolicyReport, RunView
from engine.evaluation.returns import ReturnStats
from engine.evaluation.rollout import Rollout
from engine.learners.estimate import LearnerEstimate
from engine.planners.estimate import PlannerEstimate
from tui.render.chart import MARKERS
from tui.render.debugger.inspector import state_title
from tui.render.debugger.notation import exact_label
from tui.render.numbers import count, counted, duration, format_number, percent
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, wrapped

_MANY_MOVES = 0.01
"""With this share of its moves in undecided states, a policy's return rests on its tie-breaking."""


def where(run_view: RunView) -> str:
    """Such as `sweep 12`. A round that has begun is counted."""
    rounds, extra = run_view.position
    return f"{run_view.algorithm.units.round} {rounds + (extra > 0):,}"


def sentences(run_view: RunView) -> list[str]:
    """What is happening, the most needed first."""
    algorithm, notes = run_view.algorithm, run_view.problem.notes
    if not run_view.snapshot.ticks and not run_view.snapshot.finished:
        unit = algorithm.units.round
        article = "an" if unit[0] in "aeiou" else "a"
        return [*notes, f"Press space to run, or n for {article} {unit}.", algorithm.summary]
    first, *rest = _PROGRESS[algorithm.family](run_view, run_view.estimate)
    greedy = run_view.target_policy is None and algorithm.learns
    return_stats = describe_return(run_view, "The greedy policy" if greedy else "The policy")
    if run_view.advice and run_view.estimate.gave_up:
        return [*notes, *run_view.advice, return_stats, run_view.problem.model_note]
    if run_view.advice:
        return [*notes, first, *run_view.advice, run_view.problem.model_note]
    return [*notes, first, return_stats, *rest, run_view.problem.model_note]


def label_among(run_view: RunView, others: Sequence[RunView | None]) -> str:
    """A run is told from itself at another moment by where it stands."""
    twins = [other for other in others if other and other.spec == run_view.spec]
    return where(run_view) if len(twins) > 1 else run_view.label


def comparison(left: RunView, right: RunView) -> list[str]:
    places = dict.fromkeys(where(run_view) for run_view in (left, right))
    differ = int(left.disagrees_with(right).sum())
    choice = f"they differ in {counted(differ, 'state')}" if differ else "they do not differ"
    marked = list(zip(MARKERS, (left, right), strict=False))
    errors = [run_view.rms_error for run_view in (left, right)]
    if (
        left.target_policy is not None
        and right.target_policy is not None
        and not differ
        and all(map(math.isfinite, errors))
    ):
        choice = " and ".join(
            f"{m} is off by {format_number(e, 2)}" for m, e in zip(MARKERS, errors, strict=False)
        )
        return [f"{' beside '.join(places).capitalize()}: {choice} (root mean square)."]
    both_finished = left.snapshot.finished and right.snapshot.finished
    return [
        *left.problem.notes,
        f"{' beside '.join(places).capitalize()}: {choice}.",
        *(
            f"{marker} has {'given up' if run_view.estimate.gave_up else 'finished'}."
            for marker, run_view in marked
            if run_view.estimate.gave_up or (run_view.snapshot.finished and not both_finished)
        ),
        *(describe_return(run_view, f"{marker}'s policy") for marker, run_view in marked),
    ]


def _planning(run_view: RunView, plan: PlannerEstimate) -> list[str]:
    status, (rounds, extra) = plan.status, run_view.position
    if status.stop_reason:
        bound = (
            f"No value is off by over {format_number(status.error_bound, 2)}."
            if status.error_bound
            else ""
        )
        verb = "Converged" if status.converged else "Stopped, not converged,"
        stopped = f"{verb} after {counted(rounds, 'sweep')}."
        # Once it has converged, what the policy earns matters more than why it stopped.
        if status.converged:
            return [stopped, status.stop_reason, "" if run_view.problem.approximate else bound]
        return [f"{stopped} {status.stop_reason}", bound]
    assert status.phase
    kind = "" if status.phase.name == "sweep" else f", {status.phase.name}"
    policy_changes = f"{counted(plan.policy_changes, 'arrow')} turned"
    if extra:
        progress = f"{extra:,} of {len(plan.order):,} states backed up"
    elif not plan.largest_change:
        progress = policy_changes
    else:
        progress = f"largest change {format_number(plan.largest_change, 3)}"
        if status.phase.compares:
            progress += f", {policy_changes}"
    return [f"{where(run_view).capitalize()}{kind}: {progress}.", status.phase.meaning]


def _learning(run_view: RunView, seen: LearnerEstimate) -> list[str]:
    clock, (rounds, extra) = seen.clock, run_view.position
    if run_view.snapshot.finished:
        first = f"Finished {counted(rounds, 'episode')} in {duration(run_view.snapshot.seconds)}."
    elif extra:
        first = f"Move {extra:,} of episode {rounds + 1:,} of {count(seen.episodes)}."
    else:
        earned = format_number(clock.episode_return)
        first = f"Episode {rounds:,} of {count(seen.episodes)} earned {earned}."
    how = " from random starts" if run_view.settings["exploring_starts"] else ""
    if run_view.target_policy is None:
        how += f" while exploring (now ε = {format_number(seen.epsilon, 2)})"
    average = (
        f"It has averaged {format_number(clock.total_return / rounds, 3)}{how}." if rounds else ""
    )
    return [first, average, _mistakes(run_view)]


_PROGRESS: dict[Family, Callable[[RunView, Any], list[str]]] = {
    "planner": _planning,
    "learner": _learning,
}
"""Each takes its own family's estimate, and returns sentences on how far the run has come."""


def _mistakes(run_view: RunView) -> str:
    if not run_view.optimum or run_view.untrained:
        return ""
    wrong, undecided = int(run_view.wrong.sum()), int(run_view.undecided.sum())
    if not undecided:
        return f"It is wrong in {counted(wrong, 'state')}."
    if not wrong:
        return f"It is undecided in {counted(undecided, 'state')}."
    return f"It is wrong in {counted(wrong, 'state')} and undecided in {undecided:,}."


def describe_return(run_view: RunView, who: str = "The policy") -> str:
    if run_view.untrained:
        return f"{who} is undecided: all actions still tie."
    if not run_view.policy_report:
        return ""
    earnings, visits = (
        _earnings(run_view, run_view.policy_report),
        run_view.policy_report.return_stats.visits,
    )
    if run_view.algorithm.learns and visits[run_view.undecided].sum() > _MANY_MOVES * visits.sum():
        return f"{who}, taking the first of tied actions, {earnings}."
    return f"{who} {earnings}."


def _earnings(run_view: RunView, policy_report: PolicyReport) -> str:
    return_stats, predicted = policy_report.return_stats, policy_report.predicted_return
    earns = f"earns {format_number(return_stats.expected_return)}"
    if return_stats.standard_error is not None:
        text = f"{earns} ± {format_number(return_stats.standard_error, 2)} in trials"
        if math.isfinite(predicted):
            text += f"; the estimated model predicts {format_number(predicted)}"
        return text
    if not run_view.problem.time_limit and return_stats.finishes < 0.999:
        moves = f"{count(run_view.problem.horizon)} moves"
        if not run_view.problem.model.terminated.any():
            return f"{earns} in {moves}"
        text = f"finishes {percent(return_stats.finishes)} of the time within {moves}"
        if return_stats.finishes < 0.01:
            text = f"{'seldom' if return_stats.finishes else 'never'} finishes within {moves}"
        if run_view.optimal_for_gamma and run_view.settings["gamma"] < 1:
            text += f", yet is optimal for {_discount(run_view)}"
        return text
    if not math.isfinite(run_view.targets.best):
        return earns
    best = format_number(run_view.targets.best)
    return f"{earns} of a possible {best}{_why_short(run_view, return_stats)}"


def _why_short(run_view: RunView, return_stats: ReturnStats) -> str:
    """Returns are undiscounted and cut off in time, but a run aims at the optimum for its γ."""
    best, aimed_at = run_view.targets
    if format_number(return_stats.expected_return) == format_number(best):
        return ""
    if run_view.settings["gamma"] == 1:
        aim, contrast = "unlimited time", ""
    elif run_view.problem.time_limit:
        aim, contrast = f"{_discount(run_view)} and unlimited time", ""
    else:
        aim, contrast = _discount(run_view), ", not 1"
    if run_view.optimal_for_gamma:
        return f": it is optimal for {aim}{contrast}"
    if math.isfinite(aimed_at) and format_number(aimed_at) != format_number(best):
        return f" (the optimum for {aim} earns {format_number(aimed_at)})"
    return ""


def _discount(run_view: RunView) -> str:
    return f"γ = {format_number(run_view.settings['gamma'], 8)}"


def prose(
    texts: Sequence[str], width: int, height: int, palette: Palette, warning: bool = False
) -> list[Line]:
    """The first sentence, and each other one that fits whole."""
    kept, *others = [text for text in texts if text] or [""]
    for text in others:
        if len(wrapped(f"{kept} {text}", width)) <= height:
            kept += f" {text}"
    return wrapped(kept, width, palette.warning if warning else None)[:height]


def run_table(
    run_views: Sequence[RunView], width: int, palette: Palette, paths: bool
) -> list[Line]:
    """For `paths`, the problem's own measures stand in place of the effort."""
    measures = list(run_views[0].problem.metrics) if paths or width >= 70 else []
    effort = not (paths and measures and width < 70)
    names = ["iter", "return", "steps", "time"] if effort else ["moves"]
    rows: list[list[Part]] = [
        [(name, palette.muted) for name in ["", *names, *(m.split("_")[0] for m in measures)]]
    ]
    for number, run_view in enumerate(run_views):
        return_stats = (
            run_view.policy_report.return_stats
            if run_view.policy_report and not run_view.untrained
            else None
        )
        earned, steps = (
            (format_number(return_stats.expected_return), format_number(return_stats.steps, 3))
            if return_stats
            else ("–", "–")
        )
        done = count(run_view.estimate.iterations)
        shares = run_view.policy_report.metrics if run_view.policy_report else {}
        rows.append(
            [
                (
                    f"{MARKERS[number % len(MARKERS)]} {label_among(run_view, run_views)}",
                    palette.series(number),
                ),
                *(
                    [done, earned, steps, duration(run_view.snapshot.seconds).replace(" ", "")]
                    if effort
                    else [steps]
                ),
                *(percent(shares.get(name, math.nan)) for name in measures),
            ]
        )
    note = line(("as shares of moves", palette.muted)) if measures else None
    return [heading("Runs", width, palette, note), *columns(rows, width)]


def at_cursor(run_views: Sequence[RunView], state: int, width: int, palette: Palette) -> list[Line]:
    """Each run's value and action in one state."""
    if state == NONE:
        return []
    problem = run_views[0].problem
    rows: list[list[Part]] = [
        [
            (f"{MARKERS[number]} {label_among(run_view, run_views)}", palette.series(number)),
            problem.action_names[run_view.shown_actions[state]]
            if run_view.shown_actions[state] != NONE
            else "–",
            format_number(run_view.estimate.values[state]),
            (
                f"{exact_label(run_view)} {format_number(run_view.exact_values.values[state])}",
                palette.muted,
            )
            if run_view.exact_values
            else "",
        ]
        for number, run_view in enumerate(run_views)
    ]
    return [heading(state_title(problem, state), width, palette), *columns(rows, width)]


def story(
    run_view: RunView,
    rollout: Rollout | None,
    moves: int,
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """A rollout's latest moves, up to the one on show."""
    if not (rollout and moves):
        return [heading("Rollout", width, palette)]
    problem, shown = run_view.problem, rollout.moves[:moves]
    earned = format_number(sum(move.reward for move in shown))
    ending = (
        "so far"
        if moves < len(rollout.moves)
        else "and ended"
        if shown[-1].terminated
        else "and was cut off"
    )
    top = wrapped(f"Earned {earned} in {counted(len(shown), 'move')} {ending}.", width)
    rows: list[list[Part]] = [[(name, palette.muted) for name in ("state", "action", "reward")]]
    for move in shown[-max(1, height - 2 - len(top)) :]:
        action = problem.action_names[problem.choices.action[move.pair]]
        rows.append([problem.state_names[move.state], action, format_number(move.reward)])
    return [
        heading("Rollout", width, palette, line(("enter: another", palette.muted))),
        *top,
        *columns(rows, width),
    ]
