"""Every measure of a run, declared once. Results, studies, screens and figures all read these."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, reduce
from operator import or_
from typing import Literal

from engine.algorithm import Family
from engine.arrays import Floats
from engine.evaluation.approximation import Approximation
from engine.evaluation.summary import Summary, finite
from engine.learners.feature_settings import uses_features
from engine.runs.curve import CONTINUING, POLICY_CURVES
from engine.runs.finished_run import FinishedRun
from engine.runs.learner_points import LearnerPoints
from engine.runs.wanted import Wanted

PLANNERS: tuple[Family, ...] = ("planner",)
LEARNERS: tuple[Family, ...] = ("learner",)
BOTH = PLANNERS + LEARNERS


def _always(run: FinishedRun) -> bool:
    return True


def _never(_: object) -> bool:
    return False


@dataclass(frozen=True)
class Measure:
    """A number that describes a run: at its end, as a curve over its course, or both."""

    name: str
    """Its key in JSON, in CSV files, in studies and in Python."""
    heading: str
    """A word or two, for a table's column."""
    label: str
    """A phrase, for an axis."""
    help: str = ""
    """A sentence with which screens offer its curve. Without one, only a study can ask for it."""

    # How it is computed, and who has it

    final: Callable[[FinishedRun], float | None] | Literal["last point", "reported"] | None = None
    """Its value at the end: a function, its curve's last point, or what the estimate reports."""
    applies: Callable[[FinishedRun], object] = _always
    """Whether a run has a final value. If not, the run's summary lacks the key."""
    curve_of: tuple[Family, ...] = ()
    """The families whose runs have it as a curve."""
    points: Callable[[LearnerPoints], Floats | None] | None = None
    """A learner's curve. None for one that `Curve`, `LearnerCurves` or a planner records itself."""

    # When it is computed

    free: bool = False
    """Whether its final value costs nothing, so that every run records it."""
    only_in_study: bool = False
    usual_if: Callable[[FinishedRun], bool] = _always
    """Whether a run records it without being asked for it by name."""
    group: str = ""
    """The work that it shares with other measures. Asking for one of them records the rest."""
    needs: tuple[str, ...] = ()
    """The measures that must be recorded with it."""
    needs_curves: tuple[str, ...] = ()
    needs_policies: bool = False
    """Whether its final value takes the policy of each point, which a run must then keep."""
    tracked: Literal["state", "action", ""] = ""
    """What the user must name for it to have a meaning."""

    # How it is compared and shown

    higher_is_better: bool = False
    worst_if_missing: Callable[[Summary], bool] = _never
    """Whether a seed lacks a value because it did so badly. It then counts, as the worst."""
    mean_over_seeds: bool = False
    """Whether seeds are always averaged, as a yes or no must be to give a share of the seeds."""
    format: Literal["number", "count", "share", "seconds", "wait", "yes or no"] = "number"
    """A `wait` is the work until something happens, and is shown as "never" if infinite."""
    log_axis: bool = False
    is_return: bool = False
    """Whether the best possible return is drawn beside its curve."""
    unsmoothed_label: str = ""
    noisy: bool = False
    """Whether each point is a mean over only a few episodes, so that its curve needs smoothing."""
    shows_answer: bool = False
    """Whether its curve gives the exact answer away, and so is hidden along with it."""
    across_problems: bool = False
    """Whether several problems can share an axis for it, unlike for returns and values."""
    row: str = ""
    """A row of its own in the printed report, as "Label: text", with {} for its value."""


def _may_not_finish(summary: Summary) -> bool:
    return _has_optimum(summary) and (summary.get("policy_finishes") or 0) < 1


def _has_optimum(summary: Summary) -> bool:
    return summary.get("optimal_return") is not None


def _is_continuing(run: FinishedRun) -> bool:
    return run.is_continuing


def _has_exact_values(run: FinishedRun) -> bool:
    return run.is_continuing or run.answers.exact_values is not None


def _seeks_known_optimum(run: FinishedRun) -> bool:
    return run.target_policy is None and run.answers.exact_values is not None


def _until_solved(
    name: str, heading: str, label: str, final: Callable[[FinishedRun], int | None]
) -> Measure:
    """Returns a measure of the work that a learner does until its path is short."""
    return Measure(
        name,
        heading,
        label,
        final=final,
        applies=lambda run: (
            run.algorithm.learns and run.optimal_return is not None and run.recorded.keeps_policies
        ),
        only_in_study=True,
        usual_if=_never,
        needs=("total_updates", "solved_at", "moves_to_solve", "updates_to_solve"),
        needs_policies=True,
        worst_if_missing=lambda summary: True,
        format="wait",
    )


def _of_features(
    name: str,
    heading: str,
    label: str,
    final: Callable[[Approximation], float | None],
    row: str = "",
) -> Measure:
    """Returns an exact answer for a run's features, which does not depend on its samples."""
    return Measure(
        name,
        heading,
        label,
        final=lambda run: final(found) if (found := run.answers.approximation) else None,
        applies=lambda run: "features" in run.settings and run.answers.approximation,
        usual_if=lambda run: uses_features(run.settings),
        row=row,
    )


# The order is that of the columns in CSV files.
MEASURES = (
    Measure(
        "policy_return",
        "return",
        "return of the policy",
        "What the policy earns.",
        final=lambda run: run.policy_return,
        curve_of=BOTH,
        group="policy",
        higher_is_better=True,
        worst_if_missing=_may_not_finish,
        is_return=True,
        shows_answer=True,
    ),
    Measure(
        "policy_steps",
        "steps",
        "steps of the policy",
        "How many moves the policy takes.",
        final=lambda run: run.return_stats.steps if run.return_stats else None,
        curve_of=BOTH,
        group="policy",
        worst_if_missing=_may_not_finish,
        shows_answer=True,
    ),
    Measure(
        "average_reward",
        "average reward",
        "average reward a move of the policy",
        final=lambda run: run.average_reward,
        applies=lambda run: run.is_continuing or run.algorithm.criterion == "average reward",
        curve_of=BOTH,
        group="policy",
        higher_is_better=True,
    ),
    Measure(
        "policy_value",
        "value",
        "discounted value of the policy",
        final=lambda run: run.policy_value,
        applies=_has_exact_values,
        curve_of=BOTH,
        usual_if=_is_continuing,
        group="policy",
        needs=("optimal_value",),
        higher_is_better=True,
        worst_if_missing=_may_not_finish,
    ),
    Measure(
        "average_return",
        "average return",
        "average return while training",
        "The mean return of all episodes.",
        final="reported",
        curve_of=LEARNERS,
        free=True,
        higher_is_better=True,
        is_return=True,
    ),
    Measure(
        "total_return",
        "total return",
        "total return while training",
        "The sum of all rewards.",
        final="reported",
        curve_of=LEARNERS,
        free=True,
        higher_is_better=True,
    ),
    Measure(
        "start_value",
        "start V",
        "V at the start",
        "The algorithm's own V at the start.",
        final=lambda run: run.start_value,
        curve_of=BOTH,
        points=LearnerPoints.start_value,
        group="values",
        higher_is_better=True,
    ),
    Measure(
        "mean_value",
        "mean V",
        "mean V over states",
        "The mean of the algorithm's own V.",
        final=lambda run: run.mean_value,
        curve_of=PLANNERS,
        group="values",
        higher_is_better=True,
    ),
    Measure(
        "max_value",
        "max V",
        "max V over states",
        "The highest of the algorithm's own V.",
        final=lambda run: run.values[run.problem.choices.nonterminal()].max(initial=-math.inf),
        curve_of=PLANNERS,
        only_in_study=True,
        higher_is_better=True,
    ),
    Measure(
        "error",
        "error",
        "distance from the exact values",
        "How far the estimates are from the exact values.",
        final="last point",
        curve_of=BOTH,
        points=LearnerPoints.rms_error,
        log_axis=True,
        shows_answer=True,
    ),
    Measure(
        "mse",
        "MSE",
        "mean squared error",
        final="last point",
        curve_of=LEARNERS,
        points=lambda points: points.mse,
        shows_answer=True,
    ),
    Measure(
        "value_error",
        "value error",
        "RMS value error, weighted by time",
        "The error where time is spent, and the least that its features allow.",
        final="last point",
        curve_of=BOTH,
        points=LearnerPoints.value_error,
        needs=("best_fit_error", "fixed_point_error", "stable"),
        log_axis=True,
        shows_answer=True,
    ),
    Measure(
        "projected_error",
        "projected error",
        "RMS projected Bellman error",
        final="last point",
        curve_of=BOTH,
        points=LearnerPoints.projected_error,
        only_in_study=True,
        usual_if=_never,
        log_axis=True,
    ),
    _of_features(
        "best_fit_error",
        "best fit",
        "error of the best fit",
        lambda answers: answers.best_fit and answers.best_fit.error,
        "Best fit: {}, the least error that these features allow",
    ),
    _of_features(
        "fixed_point_error",
        "fixed point",
        "error of the fixed point",
        lambda answers: answers.fixed_point and answers.fixed_point.error,
        "Fixed point: {}, the error at which its updates cancel",
    ),
    replace(
        _of_features("stable", "stable", "stability", lambda answers: answers.stable),
        format="yes or no",
    ),
    Measure(
        "optimal_share",
        "optimal share",
        "share of optimal actions",
        "The share of the moves that were optimal.",
        final="last point",
        curve_of=LEARNERS,
        group="moves",
        higher_is_better=True,
        format="share",
        noisy=True,
        shows_answer=True,
    ),
    Measure(
        "action_share",
        "action share",
        "share of the tracked action",
        "The share of the moves that took the --action.",
        final="last point",
        curve_of=LEARNERS,
        group="moves",
        tracked="action",
        format="share",
        noisy=True,
    ),
    Measure(
        "regret",
        "regret",
        "total regret while training",
        "What its moves have cost so far, by the exact Q.",
        final="last point",
        curve_of=LEARNERS,
        points=LearnerPoints.regret,
        needs=("optimal_share",),
        shows_answer=True,
    ),
    Measure(
        "state_value",
        "state V",
        "V at the tracked state",
        "The algorithm's own V at the --state.",
        final=lambda run: run.values[run.focus.state].item(),
        applies=lambda run: run.focus.state is not None,
        curve_of=LEARNERS,
        points=LearnerPoints.tracked_value,
        tracked="state",
        higher_is_better=True,
    ),
    Measure(
        "squared_error",
        "squared error",
        "squared error of V at one state",
        final="last point",
        curve_of=LEARNERS,
        points=LearnerPoints.squared_error,
        shows_answer=True,
    ),
    Measure(
        "total_updates",
        "updates",
        "updates made",
        final="last point",
        curve_of=LEARNERS,
        format="count",
    ),
    Measure(
        "seconds_per_iteration",
        "time per iteration",
        "seconds per iteration or episode",
        final=lambda run: run.seconds / done if (done := run.iterations) else None,
        curve_of=BOTH,
        free=True,
        only_in_study=True,
        format="seconds",
        log_axis=True,
        across_problems=True,
    ),
    Measure(
        "seconds",
        "total time",
        "seconds in all",
        "The time that the algorithm has taken.",
        final=lambda run: run.seconds,
        curve_of=BOTH,
        free=True,
        format="seconds",
        across_problems=True,
    ),
    Measure(
        "return",
        "training return",
        "mean return of recent episodes",
        "What it earns while exploring.",
        curve_of=LEARNERS,
        higher_is_better=True,
        is_return=True,
        unsmoothed_label="return of an episode",
        noisy=True,
    ),
    Measure(
        "steps",
        "training steps",
        "mean steps of recent episodes",
        "Moves in an episode, while exploring.",
        curve_of=LEARNERS,
        unsmoothed_label="steps in an episode",
        noisy=True,
    ),
    Measure(
        "total_steps",
        "total steps",
        "total steps while training",
        curve_of=LEARNERS,
    ),
    Measure(
        "largest_change",
        "largest change",
        "largest change of V or Q",
        "The most that an estimate has lately changed.",
        curve_of=BOTH,
        points=LearnerPoints.largest_change,
        log_axis=True,
    ),
    Measure(
        "arrows_changed",
        "actions changed",
        "states that changed their action",
        "How many states changed their action.",
        curve_of=PLANNERS,
    ),
    Measure("alpha", "α", "step size α", "The step size in use.", curve_of=LEARNERS),
    Measure("epsilon", "ε", "exploration ε", "The exploration rate in use.", curve_of=LEARNERS),
    Measure(
        "iterations",
        "iterations",
        "iterations or episodes run",
        final=lambda run: run.iterations,
        free=True,
        only_in_study=True,
        format="count",
        across_problems=True,
    ),
    Measure(
        "settled_at",
        "settled at",
        "iterations or episodes to settle",
        final=lambda run: run.settled_at,
        needs_policies=True,
        format="count",
        across_problems=True,
    ),
    Measure(
        "good_at",
        "good at",
        "iterations or episodes to a good policy",
        final=lambda run: run.good_at,
        applies=lambda run: run.best_on_curve is not None,
        only_in_study=True,
        needs_curves=("policy_return",),
        worst_if_missing=_has_optimum,
        format="wait",
        across_problems=True,
    ),
    _until_solved(
        "solved_at", "solved at", "episodes to a short path", lambda run: run.work_to_solve.episodes
    ),
    _until_solved(
        "moves_to_solve",
        "moves to solve",
        "moves made until the path is short",
        lambda run: run.work_to_solve.moves,
    ),
    _until_solved(
        "updates_to_solve",
        "updates to solve",
        "updates made until the path is short",
        lambda run: run.work_to_solve.updates,
    ),
    Measure(
        "mean_error",
        "mean error",
        "error, averaged over the episodes",
        final=lambda run: run.mean_over_rounds("error"),
        applies=lambda run: run.iterations and "error" in run.last_point,
        only_in_study=True,
        needs=("error",),
    ),
    Measure(
        "optimal_average_reward",
        "best average",
        "best possible average reward",
        final=lambda run: run.evaluator.optimal_average_reward,
        applies=_is_continuing,
        group="policy",
        higher_is_better=True,
    ),
    Measure(
        "optimal_value",
        "best value",
        "best possible discounted value",
        final=lambda run: run.optimal_value,
        applies=_has_exact_values,
        usual_if=_is_continuing,
        group="policy",
        needs=("policy_value",),
        higher_is_better=True,
    ),
    Measure(
        "optimal_return",
        "best possible",
        "best possible return",
        final=lambda run: run.optimal_return,
        higher_is_better=True,
    ),
    Measure(
        "shortfall",
        "short of best",
        "return short of the best possible",
        final=lambda run: run.shortfall,
        only_in_study=True,
        needs=("policy_return",),
        worst_if_missing=_may_not_finish,
    ),
    Measure(
        "ends_optimal",
        "ends optimal",
        "share of seeds that end with an optimal policy",
        final=lambda run: float(run.policy_is_optimal),
        applies=lambda run: (
            run.algorithm.learns
            and run.target_policy is None
            and run.problem.exact
            and run.evaluator.affordable
        ),
        higher_is_better=True,
        mean_over_seeds=True,
        format="share",
        across_problems=True,
    ),
    Measure(
        "predicted_return",
        "model predicts",
        "return that the model predicts",
        final=lambda run: run.evaluator.predicted_return(run.probs),
        applies=lambda run: (
            run.return_stats and run.problem.approximate and not run.algorithm.learns
        ),
        group="policy",
        higher_is_better=True,
    ),
    Measure(
        "policy_return_error",
        "standard error",
        "standard error of the return",
        final=lambda run: run.return_stats.standard_error if run.return_stats else None,
        group="policy",
    ),
    Measure(
        "policy_finishes",
        "finishes",
        "probability that an episode finishes",
        final=lambda run: run.return_stats.finishes if run.return_stats else None,
        group="policy",
        higher_is_better=True,
    ),
    Measure(
        "late_return",
        "late return",
        "return over the last tenth of training",
        final=lambda run: run.late_return,
        applies=lambda run: run.iterations and "total_return" in run.last_point,
        only_in_study=True,
        higher_is_better=True,
    ),
    Measure(
        "steps",
        "moves made",
        "moves made while training",
        final="reported",
        free=True,
        format="count",
    ),
    Measure(
        "states",
        "states",
        "states",
        final=lambda run: run.problem.choices.states,
        free=True,
        format="count",
        across_problems=True,
    ),
    Measure("error_bound", "error bound", "bound on the error of V", final="reported", free=True),
    Measure(
        "tied_states",
        "tied states",
        "states with several best actions",
        final=lambda run: run.tied_states,
        applies=lambda run: run.target_policy is None,
        only_in_study=True,
        group="ties",
        format="count",
    ),
    Measure(
        "wrong_states",
        "wrong states",
        "states whose action is not optimal",
        final=lambda run: run.wrong_states,
        applies=_seeks_known_optimum,
        only_in_study=True,
        group="ties",
        format="count",
    ),
    Measure(
        "wrong_greedy_states",
        "wrong greedy",
        "states where a greedy action is not optimal",
        final=lambda run: run.wrong_greedy_states,
        applies=lambda run: (
            run.target_policy is not None and not run.algorithm.learns and run.answers.exact_values
        ),
        only_in_study=True,
        format="count",
    ),
    Measure(
        "later_ties",
        "later ties",
        "states that take a best action but not the first",
        final=lambda run: run.later_ties,
        applies=_seeks_known_optimum,
        only_in_study=True,
        group="ties",
        format="count",
    ),
)

FINALS = {measure.name: measure for measure in MEASURES if measure.final}
"""The measures that have a final value. A problem may add its own."""
CURVES = {measure.name: measure for measure in MEASURES if measure.curve_of}
"""The measures that have a curve. Only `steps` means one thing here and another in `FINALS`."""
WITHOUT_POLICY_CURVES = Wanted(
    frozenset(
        name
        for name, measure in FINALS.items()
        if measure.usual_if is _always and not (measure.needs_policies or measure.needs_curves)
    )
    | {"action"},
    frozenset(CURVES) - {*POLICY_CURVES, *CONTINUING},
)
"""The usual measures, except those that evaluate the policy at points along the way."""


def final_named(name: str) -> Measure:
    """Returns a declared measure, or else a problem's own: a share of the policy's moves."""
    words = name.replace("_", " ")
    row = f"{words.capitalize()}: {{}}"
    return FINALS.get(name) or Measure(name, words, words, format="share", row=row)


def curve_named(name: str) -> Measure:
    """Returns a declared curve, or else the count of episodes or a final value followed in time."""
    if name == "round":
        return Measure(name, "episodes", "episodes")
    return CURVES.get(name) or final_named(name)


def suited(names: Sequence[str], never_end: Collection[bool]) -> tuple[str, ...]:
    """Returns the usual measures as they suit problems, given whether each of them never ends."""
    replacements = dict(zip(POLICY_CURVES, CONTINUING, strict=True))
    if all(never_end):
        return tuple(replacements.get(name, name) for name in names)
    if any(never_end):
        return (*names, *(replacements[name] for name in names if name in replacements))
    return tuple(names)


@lru_cache(maxsize=16)
def with_needs(wanted: Wanted) -> Wanted:
    """Returns what is wanted, with the final value of each curve and all that these need."""
    needs = (
        Wanted(frozenset(measure.needs), frozenset(measure.needs_curves))
        for measure in MEASURES
        if measure.name in wanted.finals
    )
    more = reduce(or_, needs, wanted | Wanted(wanted.curves))
    return wanted if more == wanted else with_needs(more)


@lru_cache(maxsize=16)
def needs_policies(wanted: Wanted) -> bool:
    """Returns whether a run must keep the policy of each point of its curves."""
    finals = (measure.name for measure in MEASURES if measure.needs_policies)
    return wanted.curve(*POLICY_CURVES, *CONTINUING) or wanted.final(*finals)


def covers(recorded: Wanted, wanted: Wanted) -> bool:
    """Returns whether a run that recorded the one has all of the other."""
    missing = [*map(final_named, wanted.finals - recorded.finals)]
    if recorded.usual:
        return all(measure.usual_if is _always for measure in missing)
    return not wanted.usual and wanted.curves <= recorded.curves and all(m.free for m in missing)


def final_values(run: FinishedRun, only_in_study: bool = False) -> Summary:
    """Returns the wanted measures that a run has: those of any run, or those that a study adds."""
    values: Summary = {}
    for measure in _candidates(run.wanted, only_in_study, bool(run.problem.measures)):
        name, final = measure.name, measure.final
        if not ((name in run.wanted.finals or measure.usual_if(run)) and measure.applies(run)):
            continue
        if callable(final):
            values[name] = _for_json(measure, final(run))
        elif final == "last point" and name in run.last_point:
            values[name] = _for_json(measure, run.last_point[name])
    return values


@lru_cache(maxsize=32)
def _candidates(wanted: Wanted, only_in_study: bool, problem_has_own: bool) -> list[Measure]:
    """Returns the measures that are free, wanted, or in a group with one that is wanted."""
    groups = {FINALS[name].group for name in wanted.finals & FINALS.keys()} - {""}
    if problem_has_own and wanted.finals - FINALS.keys() - CURVES.keys():
        groups.add("policy")
    if "policy" in groups:
        wanted |= Wanted(frozenset({"optimal_return"}))
    return [
        measure
        for measure in FINALS.values()
        if measure.only_in_study == only_in_study
        and (measure.free or measure.group in groups or wanted.final(measure.name))
    ]


def _for_json(measure: Measure, value: float | None) -> float | None:
    value = finite(value)
    if value is not None and measure.format == "yes or no":
        return bool(value)
    return int(value) if value is not None and measure.format in ("count", "wait") else value


@lru_cache(maxsize=16)
def _of_points(wanted: Wanted) -> list[tuple[Measure, Callable[[LearnerPoints], Floats | None]]]:
    return [
        (m, m.points)
        for m in MEASURES
        if m.points and (m.name in wanted.finals or (wanted.usual and m.usual_if is not _never))
    ]


def curve_values(points: LearnerPoints, wanted: Wanted) -> dict[str, Floats]:
    """Returns the wanted curves that a learner has, at some points."""
    found = {measure.name: find(points) for measure, find in _of_points(wanted)}
    return {name: values for name, values in found.items() if values is not None}
