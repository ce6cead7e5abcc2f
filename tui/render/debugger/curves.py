"""The curves of a planner and of a learner, with other runs laid over them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import Family
from engine.arrays import Floats
from engine.debugger.run_view import RunView
from engine.reports.chart import Chart, Level, Series
from engine.reports.curve_charts import (
    FIRST_STEADY_EPISODE,
    ChartOptions,
    X,
    curve_chart,
    curve_series,
    fit_levels,
)
from engine.runs.curve import POLICY_CURVES, Columns
from engine.runs.measures import CURVES
from engine.runs.statistics import interval_name, smoothed
from tui.render.debugger.status import is_greedy, label_among
from tui.render.text import sentence_case


class Plot(NamedTuple):
    """A choice of curves for one chart. With several runs, each draws only the first column."""

    title: str
    summary: str
    columns: dict[str, str]
    """The label of each column."""
    log_y: bool = False
    """Whether it takes a log axis although its measure does not."""
    log_x: bool = False

    @property
    def name(self) -> str:
        return next(iter(self.columns)).replace("_", "-")


_TARGET_POLICY_LABELS = {"exploring": "played", "greedy": "exact"}
"""The labels for a given or a learned π, which neither explores nor is greedy."""
_MIN_SHORTFALL = 1e-6
_EARLY, _MIN_LOG_EPISODES = 0.15, 200
"""Time goes on a log axis if all change is over within this share of at least so many episodes."""
_SAME_LEVEL = 0.004
"""Two levels within this share of each other would be drawn as one line."""
_ARRANGED: dict[Family, tuple[Plot, ...]] = {
    "planner": (
        Plot("Largest change", "The most that a sweep changed any value.", {"largest_change": ""}),
        Plot("Policy's return", "What the greedy policy earns.", {"policy_return": ""}),
        Plot("True error", "The largest distance from the exact values.", {"error": ""}),
        Plot("Values", "The mean and the highest V.", {"mean_value": "mean", "max_value": "max"}),
        Plot("Arrows changed", CURVES["arrows_changed"].help, {"arrows_changed": ""}),
        Plot(
            "Policy's steps",
            "How many moves the greedy policy takes.",
            {"policy_steps": ""},
            log_y=True,
        ),
        Plot("Seconds", CURVES["seconds"].help, {"seconds": ""}),
    ),
    "learner": (
        Plot(
            "Return",
            "What it earns while exploring, and what its greedy policy would.",
            {"return": "exploring", "policy_return": "greedy"},
        ),
        Plot(
            "Episode length",
            "Moves in an episode, exploring and greedy.",
            {"steps": "exploring", "policy_steps": "greedy"},
            log_y=True,
        ),
        Plot("Greedy return", "What the greedy policy would earn.", {"policy_return": ""}),
        Plot(
            "Short of the best",
            "The optimum, less the greedy return.",
            {"shortfall": ""},
            log_y=True,
        ),
        Plot(
            "Average so far",
            CURVES["average_return"].help,
            {"average_return": ""},
            log_x=True,
        ),
        Plot("Total reward", CURVES["total_return"].help, {"total_return": ""}),
        Plot(
            "RMS error", "The error in Q, or in V, over all states, visited or not.", {"error": ""}
        ),
        Plot(
            "Optimal actions",
            CURVES["optimal_share"].help,
            {"optimal_share": ""},
        ),
        Plot("Regret", CURVES["regret"].help, {"regret": ""}),
        Plot("Largest change", CURVES["largest_change"].help, {"largest_change": ""}),
        Plot(
            "Estimated value",
            "V at the start, and at the --state.",
            {"start_value": "start", "state_value": "tracked state"},
        ),
        Plot(
            "Tracked action",
            CURVES["action_share"].help,
            {"action_share": ""},
        ),
        Plot("α and ε", "The schedules, as they have been.", {"alpha": "α", "epsilon": "ε"}),
    ),
}
"""The plots that combine curves, or that word one for a family."""


def _plots(family: Family) -> tuple[Plot, ...]:
    """Returns a family's arranged plots, and then one for each offered curve that is in none."""
    arranged = {name for plots in _ARRANGED.values() for plot in plots for name in plot.columns}
    others = (
        Plot(sentence_case(m.heading), m.help, {m.name: ""})
        for m in CURVES.values()
        if m.help and family in m.curve_of and m.name not in arranged
    )
    return *_ARRANGED[family], *others


PLOTS = {family: _plots(family) for family in _ARRANGED}


def usual_plot(run_view: RunView) -> int:
    """Returns the number of the plot to open on. A given policy's return shows no learning."""
    evaluates_with_features = run_view.weights and run_view.target_policy is not None
    names = [plot.name for plot in PLOTS[run_view.algorithm.family]]
    return names.index("value-error") if evaluates_with_features and run_view.exact_values else 0


def chart_of(
    plot: Plot, run_views: Sequence[RunView | None], smooth: bool, flip_log: bool
) -> Chart:
    """Returns a chart with each run in the colour of its index. A None only skips a colour."""
    drawn = [(colour, run_view) for colour, run_view in enumerate(run_views) if run_view]
    first, series = drawn[0][1], []
    columns = {
        n: label
        for n, label in plot.columns.items()
        if n != "state_value" or first.spec.tracked.state
    }
    if first.problem.drifts:  # No policy has a return of its own there.
        columns = {n: label for n, label in columns.items() if n not in POLICY_CURVES} or columns
    if not is_greedy(first):
        columns = {
            n: _TARGET_POLICY_LABELS.get(label, label)
            for n, label in columns.items()
            if n != "epsilon"
        }
    if len(drawn) > 1:
        name, label = next(iter(columns.items()))
        for colour, run_view in reversed(drawn):
            series.append(_series(run_view, name, label_among(run_view, run_views), colour, smooth))
        title = f"{plot.title}, {label}" if len(label) > 1 else label or plot.title
    else:
        title = plot.title
        for colour, (name, label) in enumerate(columns.items()):
            series.append(_series(first, name, label, colour, smooth))
    column = next(iter(columns))
    options = ChartOptions(
        log=tuple(a for a, log in ((X, plot.log_x), (column, plot.log_y)) if log)
    )
    limit = _limit_of_average(first) if column == "average_return" else math.nan
    optimum = _optimum_levels(first) if math.isnan(limit) else [Level("exact", limit)]
    seeds = 1 + len(first.seed_curves)
    units, fits = [first.algorithm.units.round], _fit_levels(first)
    chart = replace(
        curve_chart(column, series, units, optimum, options, title, fits),
        funnel=limit,
        band_label=f"{interval_name(seeds)} of {seeds}",
        empty=_why_empty(first, plot),
    )
    theta = first.estimate.stopping_threshold
    if column == "largest_change" and theta is not None and _near(series, theta):
        chart = replace(chart, levels=[Level("θ", theta)])
    if first.algorithm.learns and not chart.log_x and _settles_early(chart):
        steady = [each.where(each.x >= FIRST_STEADY_EPISODE) for each in chart.series]
        return chart if flip_log else replace(chart, series=steady, log_x=True)
    return replace(chart, log_x=chart.log_x != flip_log)


def _near(series: Sequence[Series], theta: float) -> bool:
    """Returns whether θ is near enough to draw. A level far below the curve would flatten it."""
    return any(((s.y > 0) & (s.y < theta * 1e6)).any() for s in series)


def _column(run_view: RunView, curve: Columns, name: str, smooth: bool) -> Floats:
    if name == "shortfall":
        return _shortfall(run_view.targets.best, _column(run_view, curve, "policy_return", False))
    values = curve.get(name, np.full(len(curve["round"]), np.nan))
    is_noisy = CURVES[name].noisy or (name == "largest_change" and run_view.algorithm.learns)
    return smoothed(curve["round"], values) if smooth and is_noisy else values


def _shortfall(best: float, returns: Floats) -> Floats:
    """Returns the optimum less each return, kept just above 0 so that a log axis can show it."""
    size = abs(best) or np.max(np.abs(returns), initial=0, where=np.isfinite(returns)) or 1
    return np.maximum(best - returns, _MIN_SHORTFALL * size)


def _series(run_view: RunView, name: str, label: str, colour: int, smooth: bool) -> Series:
    curves = [
        {"round": curve["round"], "y": _column(run_view, curve, name, smooth)}
        for curve in (run_view.snapshot.curve, *run_view.seed_curves)
    ]
    return curve_series(label or ("median" if len(curves) > 1 else ""), curves, "y", colour)


def _optimum_levels(run_view: RunView) -> list[Level]:
    best, for_gamma, with_features = run_view.targets
    if math.isfinite(with_features):
        return [Level("features' best", with_features)]
    if math.isclose(for_gamma, best, rel_tol=_SAME_LEVEL):
        return [Level("best", best)]
    return [Level("best", best), Level("best for γ", for_gamma)]


def _fit_levels(run_view: RunView) -> list[Level]:
    if not (answers := run_view.approximation):
        return []
    return fit_levels(
        *(fit.error if fit else None for fit in (answers.best_fit, answers.fixed_point))
    )


def _limit_of_average(run_view: RunView) -> float:
    """Returns the exact return that a fixed policy's average closes in on, or else NaN."""
    report = run_view.policy_report
    if run_view.target_policy is None or not report or run_view.settings["exploring_starts"]:
        return math.nan
    return report.return_stats.expected_return


def _settles_early(chart: Chart) -> bool:
    """Returns whether every line has come near its final level early in the run."""
    arrivals, last = [], 0.0
    for series in chart.series:
        known = np.isfinite(series.y)
        if known.any():
            x, y = series.x[known], np.clip(series.y[known], chart.floor, chart.ceiling)
            final = np.median(y[x >= x[-1] / 2])
            arrivals.append(x[np.argmax(abs(y - final) <= np.ptp(y) / 20)] - x[0])
            last = max(last, x[-1])
    return last >= _MIN_LOG_EPISODES and FIRST_STEADY_EPISODE < max(arrivals) < _EARLY * last


def _why_empty(run_view: RunView, plot: Plot) -> str:
    column = next(iter(plot.columns))
    shows_answer = column == "shortfall" or CURVES[column].shows_answer
    needs_answer = shows_answer and column not in POLICY_CURVES
    if run_view.answers_hidden and shows_answer:
        return "Hidden. H shows it."
    if plot.name == "action-share" and not run_view.spec.tracked.action:
        return "Start with --action NAME to track one."
    if plot.name in ("optimal-share", "regret") and run_view.target_policy is not None:
        return "It follows a given policy."
    if needs_answer and not run_view.exact_values:
        return "No exact answer is at hand."
    if column == "value_error" and column not in run_view.snapshot.curve:
        return "This algorithm has none."
    if column in POLICY_CURVES and run_view.problem.drifts:
        return "The problem drifts, so a policy has no return."
    if column in POLICY_CURVES and "policy_return" not in run_view.snapshot.curve:
        return "Too large to evaluate the policy."
    return "Nothing to draw yet."
