"""The summary that `solve` and `train` print."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from engine.algorithm import Family
from engine.debugger.run_group import RunGroup
from engine.dp.bellman import RESOLUTION
from engine.evaluation.grading import ending
from engine.learners.estimate import LearnerEstimate
from engine.learners.feature_settings import best_return_with
from engine.planners.estimate import PlannerEstimate
from engine.runs.measures import FINALS, final_named
from engine.runs.result import Result, advice_on
from tui.render.boards import board_for
from tui.render.chart import draw_chart
from tui.render.debugger.curves import PLOTS, chart_of
from tui.render.debugger.status import aim_of
from tui.render.debugger.views import VIEWS
from tui.render.numbers import counted, duration, format_number, percent, right_digits
from tui.render.palette import Palette
from tui.render.reports.log import log_rows
from tui.render.table import labelled
from tui.render.text import Line, wrapped

Fact: TypeAlias = tuple[str, str]
"""A label and its text."""

_FEW_CHANGES, _FEW_STAGES = 4, 10
_LABELS = 20
_SAME_RETURN = 1e-8
_CHART_HEIGHT = 12
_WEIGHTS = {"planner": "all states weighted equally", "learner": "states weighted by time spent"}
_STABILITY = {
    True: "yes: small enough steps lead to the fixed point",
    False: "no: the weights diverge, however small the steps",
}


def report_lines(
    results: Sequence[Result], summary: Mapping[str, Any], width: int, palette: Palette
) -> list[Line]:
    run, problem = results[0].run, results[0].problem
    about = [
        problem.name,
        run.algorithm.title,
        f"γ {format_number(run.gamma, 8)}",
        counted(summary["states"], "state"),
    ]
    if len(results) > 1:
        about.append(f"medians of {len(results)} seeds")
    lines = wrapped(" · ".join(about), width, palette.strong)
    return_stats = results[0].return_stats
    should_finish = (
        return_stats and problem.exact and not problem.time_limit and problem.model.terminated.any()
    )
    for note in (
        *problem.notes,
        problem.model_note,
        ending(return_stats.finishes) if return_stats and should_finish else "",
        " ".join(advice_on(results)),
    ):
        lines += wrapped(note, width, palette.warning)
    lines.append([])
    rows = [((label, palette.muted), text) for label, text in _rows(results[0], summary)]
    lines += labelled(rows, _LABELS, width)

    group = RunGroup([result.run for result in results])
    learns = run.algorithm.learns
    if learns:
        if not (run.algorithm.evaluates and run.answers.approximation):
            for result in results:
                result.evaluate_for_chart(width)
        group.find_targets()
    run_view = group.run_view()
    board = board_for(problem)
    lines += [[], *board.printed(VIEWS[0].paint(run_view, 0), width, palette)]
    if learns and summary["episodes"]:
        # A given policy's return says nothing of what was learned.
        name = "value-error" if run_view.approximation and run.algorithm.evaluates else "return"
        plot = next(plot for plot in PLOTS["learner"] if plot.name == name)
        chart = chart_of(plot, [run_view], smooth=True, flip_log=False)
        lines += [[], *draw_chart(chart, width, _CHART_HEIGHT, palette)]
    return lines


def _rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    algorithm = result.run.algorithm
    rows = _FAMILY_ROWS[algorithm.family](result, result.estimate, summary)
    rows += (log_rows if result.problem.log else _return_rows)(result, summary)
    if "seeds" in summary and "ends_optimal" in summary:
        seeds, share = summary["seeds"], summary["ends_optimal"]
        rows.append(
            ("Optimal policy", f"in {round(share * seeds)} of {seeds} seeds, {percent(share)}")
        )
    rows += _tracked_rows(result, summary)
    rows += _value_error_rows(result, summary) + _declared_rows(result, summary)
    if summary.get("stable") is not None:
        rows.append(("Stable", _STABILITY[summary["stable"]]))
    finds_policy = result.run.target_policy is None and result.run.process.rounds > 1
    if finds_policy and summary["settled_at"] is not None:
        rows.append(
            ("Policy settled", f"at {algorithm.units.iteration} {summary['settled_at']:,.0f}")
        )
    return [*rows, ("Time", duration(summary["seconds"]))]


def _planner_rows(
    result: Result, estimate: PlannerEstimate, summary: Mapping[str, Any]
) -> list[Fact]:
    status, start, mean = estimate.status, summary["start_value"], summary["mean_value"]
    verdict = "Converged" if status.converged else "Did not converge"
    if status.stopped_as_asked:
        verdict = "Stopped"
    reason = f"{status.stop_reason} {status.divergence}".strip()
    rows = [(verdict, reason), ("Iterations", f"{status.iterations:,}")]
    if summary["error_bound"] is not None:
        rows.append(("Error bound", format_number(summary["error_bound"], 2)))
    start_error, mean_error = status.start_error, status.mean_error
    if estimate.stages:
        rows += _stage_rows(result, estimate)
    if status.stopped_as_asked:  # The values after so many sweeps are what was asked for.
        start_error = mean_error = None
    elif not status.converged:
        start_error = mean_error = status.error_bound
    text = "not finite" if start is None else right_digits(start, start_error)
    if start is not None and (samples := result.problem.start_samples):
        variance = result.problem.model.at_start((result.values - start) ** 2)
        text = f"{format_number(start, 4)} ± {format_number(math.sqrt(variance / samples), 2)}"
    text += _discounted(summary)
    if result.problem.approximate:
        text += ", by the model"
    if result.problem.start_samples:
        text += f" and {result.problem.start_samples:,} sampled starts"
    if start is not None and (start_error is None or not math.isfinite(start_error)):
        text += ", as estimated"
    return [
        *rows,
        ("Value at the start", text),
        ("Mean over states", right_digits(mean, mean_error)),
    ]


def _tracked_rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    state, action, reference = result.run.spec.tracked
    rows, moves = [], f"of the moves from {state}" if state else "of the moves"
    if state:
        value = format_number(summary["state_value"], 8)
        rows.append(
            ("Tracked state", f"{state} has the value {value}, and takes {summary['action']}")
        )
    if summary.get("action_share") is not None:
        rows.append(("Tracked action", f"{action} in {percent(summary['action_share'])} {moves}"))
    if summary.get("optimal_share") is not None and len(result.problem.action_names) > 1:
        rows.append(("Optimal actions", f"{percent(summary['optimal_share'])} {moves} in training"))
    if summary.get("error") is not None:
        against = f"the estimates of {reference.algo}" if reference else "the exact values"
        text = f"{format_number(summary['error'], 4)}, against {against}"
        if summary.get("mse") is not None:
            text += f" (MSE {format_number(summary['mse'], 4)})"
        rows.append(("RMS error", text))
    return rows


def _value_error_rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    """Returns the error that the best fit's is compared with, if the run has features."""
    if "best_fit_error" not in summary:
        return []
    if summary["best_fit_error"] is None:
        return [("Best fit", "not found: too many states and features, or values are not finite")]
    weighted = _WEIGHTS[result.algorithm.family]
    if summary.get("value_error") is None or result.run.target_policy is None:
        return []
    return [("Value error", f"{format_number(summary['value_error'], 4)}, with {weighted}")]


def _declared_rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    """Returns the row of each measure that declares one."""
    rows = []
    for measure in (*FINALS.values(), *map(final_named, result.problem.measures)):
        if measure.row and (value := summary.get(measure.name)) is not None:
            label, text = measure.row.split(": ", 1)
            written = percent(value) if measure.format == "share" else format_number(value)
            rows.append((label, text.format(written)))
    return rows


def _stage_rows(result: Result, estimate: PlannerEstimate) -> list[Fact]:
    """Lists where the policy changes as the clock runs down. The map shows its first move."""
    problem, stages = result.problem, estimate.stages
    rows, left = [], sum(stage.moves for stage in stages)
    for earlier, later in pairwise(stages):
        left -= earlier.moves
        changed = np.flatnonzero(earlier.policy != later.policy)
        actions = problem.choices.actions_of(later.policy[changed])
        turns = [
            f"{problem.state_names[state]}: {problem.action_names[action]}"
            for state, action in zip(changed[:_FEW_CHANGES], actions, strict=False)
        ]
        if len(changed) > _FEW_CHANGES:
            turns.append(f"{len(changed) - _FEW_CHANGES:,} more")
        rows.append((f"{counted(left, 'move')} left", ", ".join(turns)))
    if len(rows) > _FEW_STAGES:
        rows[_FEW_STAGES:] = [("", "--out writes every change to moves-left.csv.")]
    how = "as shown below at first, then changing" if rows else "the same with any moves left"
    return [("Policy", how), *rows]


def _learner_rows(
    result: Result, estimate: LearnerEstimate, summary: Mapping[str, Any]
) -> list[Fact]:
    training = f"{format_number(summary['average_return'], 6)} on average"
    if result.run.settings.get("exploring_starts"):
        training += ", from random starts"
    rows = [
        ("Episodes", f"{summary['episodes']:,}, of {summary['steps']:,.0f} moves in all"),
        ("Return in training", training),
    ]
    if summary.get("regret") is not None and len(result.problem.action_names) > 1:
        rows.append(("Regret in training", format_number(summary["regret"], 6)))
    if result.problem.exact:
        start = format_number(summary["start_value"], 8)
        rows.append(("Value at the start", f"{start}{_discounted(summary)}, as estimated"))
    return [*rows, ("Mean over states", format_number(summary["mean_value"], 8))]


_FAMILY_ROWS: dict[Family, Callable[[Result, Any, Mapping[str, Any]], list[Fact]]] = {
    "planner": _planner_rows,
    "learner": _learner_rows,
}
"""Each takes its own family's estimate."""


def _discounted(summary: Mapping[str, Any]) -> str:
    return ", discounted" if summary["gamma"] < 1 else ""


def _continuing_rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    """Compares with the optimum on a problem that never ends, where returns may have no limit."""

    def beside_best(name: str, best: str) -> str:
        return f"{format_number(summary[name], 7)}; the best is {format_number(summary[best], 7)}"

    rows = [("Average reward", beside_best("average_reward", "optimal_average_reward"))]
    if summary["policy_value"] is not None:
        at_gamma = f"at γ {format_number(result.run.value_gamma, 8)}"
        rows.append(
            ("Policy's value", f"{beside_best('policy_value', 'optimal_value')}, {at_gamma}")
        )
    return rows


def _return_rows(result: Result, summary: Mapping[str, Any]) -> list[Fact]:
    problem, return_stats = result.problem, result.return_stats
    if problem.drifts:
        return []
    if not return_stats:
        return [("Policy's return", "not evaluated on a problem this large; add --evaluate")]
    if "optimal_average_reward" in summary:
        return _continuing_rows(result, summary)
    earned, error = summary["policy_return"], summary["policy_return_error"]
    limited = problem.time_limit or return_stats.cut_off
    limit = f" within {counted(problem.horizon, 'move')}" if limited else ""
    if earned is None:
        capped = (
            f"{format_number(summary['capped_return'], 6)} in the first {problem.horizon:,} moves"
        )
        text = f"none, since it may go on for ever; {capped}"
    elif error is None:
        text = f"{right_digits(earned, RESOLUTION * return_stats.magnitude)}, exactly{limit}"
    else:
        text = f"{format_number(earned, 5)} ± {format_number(error, 2)}, measured in trials{limit}"
    rows = [("Policy's return", text)]
    if problem.exact and problem.time_limit and (ends := summary["policy_finishes"] or 0) < 0.99:
        rows.append(("Ends in time", f"in {percent(ends)} of episodes"))
    if summary.get("predicted_return") is not None:
        rows.append(("Model's prediction", format_number(summary["predicted_return"], 5)))
    if summary["optimal_return"] is not None:
        error_bound = RESOLUTION * return_stats.magnitude
        if not problem.time_limit:
            error_bound = result.run.evaluator.optimum(1.0).start_error
        best = right_digits(summary["optimal_return"], error_bound)
        rows.append(("Best possible", best + _why_short(result, summary)))
    if summary["policy_steps"] is not None:
        rows.append(("Policy's moves", format_number(summary["policy_steps"], 5)))
    return rows


def _why_short(result: Result, summary: Mapping[str, Any]) -> str:
    """Says why a policy may earn less than the best: its features, or another aim."""
    run, earned = result.run, summary["policy_return"]
    if (allowed := best_return_with(result.problem, run.settings)) is not None:
        return f"; its features allow {format_number(allowed, 8)}"
    if earned is None or run.target_policy is not None or run.algorithm.criterion != "discounted":
        return ""
    if math.isclose(earned, summary["optimal_return"], rel_tol=_SAME_RETURN):
        return ""
    if not math.isclose(result.capped_return or 0, run.evaluator.stationary_return(run.gamma)):
        return ""
    aim, contrast = aim_of(run.gamma, result.problem)
    return f"; the policy is optimal for {aim}{contrast}"
