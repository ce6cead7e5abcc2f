"""The status sentences: what a run is doing, what its policy earns, and how two runs compare."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from engine import catalog
from engine.algorithm import Family
from engine.debugger.run_view import PolicyReport, RunView
from engine.evaluation.returns import ReturnStats
from engine.learners.estimate import LearnerEstimate
from engine.learners.feature_settings import FEATURES, uses_features
from engine.planners.estimate import PlannerEstimate
from engine.problem import Problem
from tui.render.numbers import count, counted, duration, format_number, percent
from tui.render.palette import Palette
from tui.render.text import Line, flowed, line, sentence_case, width_of, wrapped

_MAX_TITLE = 22
"""An algorithm with a longer title goes by its name."""

_MANY_MOVES = 0.01
"""With this share of its moves in undecided states, a policy's return rests on its tie-breaking."""


def where(run_view: RunView) -> str:
    """Returns a position such as `sweep 12`. A round that has begun is counted."""
    rounds, extra = run_view.position
    if run_view.algorithm.criterion == "finite horizon":
        return f"{counted(rounds + (extra > 0), 'move')} left"
    return f"{run_view.algorithm.units.round} {rounds + (extra > 0):,}"


def is_greedy(run_view: RunView) -> bool:
    """Returns whether the policy that is graded is the greedy one, not a given or a learned π."""
    return run_view.target_policy is None and run_view.estimate.stochastic_policy is None


def sentences(run_view: RunView) -> list[str]:
    """Returns sentences on what is happening, the most important first."""
    algorithm, notes = run_view.algorithm, run_view.problem.notes
    if not run_view.snapshot.ticks and not run_view.snapshot.finished:
        unit = algorithm.units.round
        article = "an" if unit[0] in "aeiou" else "a"
        return [
            *notes,
            f"Press space to run, or n for {article} {unit}.",
            f"{sentence_case(algorithm.title)}: {algorithm.summary}",
        ]
    if algorithm.criterion != "discounted" and not algorithm.learns:
        return [*notes, *_CRITERIA[algorithm.criterion](run_view, run_view.estimate)]
    first, *rest = _PROGRESS[algorithm.family](run_view, run_view.estimate)
    greedy = algorithm.learns and is_greedy(run_view)
    earnings = describe_return(run_view, "The greedy policy" if greedy else "The policy")
    if math.isfinite(run_view.value_error):
        # What a given policy earns says nothing of how well its values are known.
        earnings, *rest = _errors(run_view)
    if run_view.advice and run_view.estimate.failed:
        return [*notes, *run_view.advice, earnings, run_view.problem.model_note]
    if run_view.advice:
        return [*notes, first, *run_view.advice, run_view.problem.model_note]
    estimate = run_view.estimate
    divergence = estimate.divergence
    if divergence or (run_view.snapshot.finished and estimate.failed):
        # Why it cannot converge matters most, and a small screen has room for little else.
        return [first, divergence, *notes, earnings, *rest, run_view.problem.model_note]
    return [*notes, first, earnings, *rest, run_view.problem.model_note]


def _errors(run_view: RunView) -> list[str]:
    """Returns sentences on the value error, beside those of the best fit and the fixed point."""
    error = f"Its value error is {format_number(run_view.value_error, 3)}"
    if run_view.approximation and run_view.approximation.stable is False:
        return [f"{error}.", "Its updates are unstable: no step size is small enough."]
    others = (f"the {name}'s is {format_number(f.error, 3)}" for name, f in run_view.fits.items())
    return [f"{error}; {' and '.join(others)}." if run_view.fits else f"{error}."]


def label_among(run_view: RunView, others: Sequence[RunView | None], short: bool = False) -> str:
    """Names a run by what sets it apart from the others: by its position, if nothing else does."""
    run_views = [other for other in others if other]
    if sum(other.spec == run_view.spec for other in run_views) > 1:
        return where(run_view)
    spec, algorithm = run_view.spec, run_view.algorithm
    alike = [other.spec for other in run_views if other.spec.algo == spec.algo]
    words = []
    if any(other.spec.source != spec.source for other in run_views):
        words.append(run_view.problem.name)
    if len(alike) < len(run_views):
        words.append(
            algorithm.name if short or len(algorithm.title) > _MAX_TITLE else algorithm.title
        )
    if spec.policy and any(other.policy != spec.policy for other in alike):
        words.append(spec.policy.title)
    given = [{**other.settings, **other.problem_settings} for other in alike]
    own = {**spec.settings, **spec.problem_settings}
    idle = {s.name for s in algorithm.settings if not s.applies.holds(run_view.settings)}
    for name in dict.fromkeys(name for settings in given for name in settings):
        if name not in idle and any(settings.get(name) != own.get(name) for settings in given):
            words.append(_assignment(run_view, name, own.get(name)))
    if any(other.moves != spec.moves for other in alike):
        words.append("driven" if spec.moves else "undriven")
    return " ".join(words) or algorithm.title


def _assignment(run_view: RunView, name: str, given: str | None) -> str:
    """Returns a setting with its given or default value, such as γ=0.9."""
    kind = catalog.kind_of(run_view.spec.source)
    settings = run_view.algorithm.settings_for(run_view.problem, run_view.spec.settings)
    if not (setting := {each.name: each for each in (*settings, *kind.settings)}.get(name)):
        return f"{name}={given or 'default'}"
    if name == FEATURES.name:
        return given or setting.default
    return f"{setting.symbol or name}={given or setting.default or 'default'}"


def comparison(left: RunView, right: RunView) -> list[str]:
    places = dict.fromkeys(where(run_view) for run_view in (left, right))
    differ = int(left.disagrees_with(right).sum())
    choice = (
        f"their actions differ in {counted(differ, 'state')}"
        if differ
        else "they take the same actions"
    )
    named = [(label_among(run_view, (left, right)), run_view) for run_view in (left, right)]
    stopped = [
        f"{sentence_case(name)} has diverged, and stopped."
        for name, run_view in named
        if run_view.algorithm.learns and run_view.estimate.divergence
    ]
    errors, measure = [left.value_error, right.value_error], "value error"
    if not all(map(math.isfinite, errors)):
        errors, measure = [left.rms_error, right.rms_error], "root mean square"
    if (
        left.target_policy is not None
        and right.target_policy is not None
        and not differ
        and all(map(math.isfinite, errors))
    ):
        choice = " and ".join(
            f"{name} is off by {format_number(error, 2)}"
            for (name, _), error in zip(named, errors, strict=True)
        )
        return [*stopped, f"{' beside '.join(places).capitalize()}: {choice} ({measure})."]
    both_finished = left.snapshot.finished and right.snapshot.finished
    return [
        *stopped,
        *left.problem.notes,
        f"{' beside '.join(places).capitalize()}: {choice}.",
        *(
            f"{sentence_case(name)} has {'given up' if run_view.estimate.gave_up else 'finished'}."
            for name, run_view in named
            if run_view.estimate.gave_up
            or (run_view.snapshot.finished and not (both_finished or stopped))
        ),
        *(describe_return(run_view, sentence_case(name)) for name, run_view in named),
    ]


def _planning(run_view: RunView, estimate: PlannerEstimate) -> list[str]:
    status, (rounds, extra) = estimate.status, run_view.position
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
    policy_changes = f"{counted(estimate.policy_changes, 'arrow')} turned"
    if extra:
        progress = f"{extra:,} of {len(estimate.order):,} states backed up"
    elif not estimate.largest_change:
        progress = policy_changes
    else:
        progress = f"largest change {format_number(estimate.largest_change, 3)}"
        if status.phase.compares:
            progress += f", {policy_changes}"
    return [f"{where(run_view).capitalize()}{kind}: {progress}.", status.phase.meaning]


def _by_moves_left(run_view: RunView, estimate: PlannerEstimate) -> list[str]:
    if run_view.position.extra:
        return _planning(run_view, estimate)
    start = format_number(run_view.problem.model.at_start(estimate.values))
    worth = f"With {where(run_view)}, the start is worth {start}."
    if run_view.snapshot.finished:
        return [f"Solved. {worth}", "The arrows are for the first move; b shows later ones."]
    return [worth, f"{counted(estimate.policy_changes, 'arrow')} turned.", "n adds a move."]


def _by_average_reward(run_view: RunView, estimate: PlannerEstimate) -> list[str]:
    first, *rest = _planning(run_view, estimate)
    if run_view.position.extra or (run_view.snapshot.finished and not estimate.converged):
        return [first, *rest]
    gain = format_number(run_view.problem.model.at_start(estimate.values))
    if estimate.converged:
        return [
            f"{first} The best average reward is {gain} a move.",
            "The map shows it plus each state's advantage over the start.",
        ]
    return [first, f"The average reward is estimated at {gain} a move."]


_CRITERIA: dict[str, Callable[[RunView, Any], list[str]]] = {
    "finite horizon": _by_moves_left,
    "average reward": _by_average_reward,
}


def _learning(run_view: RunView, estimate: LearnerEstimate) -> list[str]:
    clock, (rounds, extra) = estimate.clock, run_view.position
    if run_view.snapshot.finished:
        seconds = run_view.snapshot.seconds
        took = "" if math.isnan(seconds) else f" in {duration(seconds)}"
        first = f"Finished {counted(rounds, 'episode')}{took}."
    elif extra:
        first = f"Move {extra:,} of episode {rounds + 1:,} of {count(estimate.episodes)}."
    else:
        earned = format_number(clock.episode_return)
        first = f"Episode {rounds:,} of {count(estimate.episodes)} earned {earned}."
    how = " from random starts" if run_view.settings["exploring_starts"] else ""
    match run_view.settings.get("explore"):
        case "epsilon" if estimate.epsilon or run_view.settings["epsilon"].first:
            how += f" while exploring (now ε = {format_number(estimate.epsilon, 2)})"
        case "softmax":
            how += f" while exploring (now τ = {format_number(estimate.temperature, 2)})"
        case "ucb":
            how += " while exploring by upper confidence bounds"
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
    if uses_features(run_view.settings) and run_view.estimate.stochastic_policy is not None:
        return ""  # Where states look alike, the best policy may be a random one.
    if not math.isfinite(run_view.problem.model.at_start(run_view.optimum.values)):
        return ""  # Values that are not finite rank no actions.
    wrong, undecided = int(run_view.wrong.sum()), int(run_view.undecided.sum())
    if not undecided:
        return f"It is wrong in {counted(wrong, 'state')}."
    if not wrong:
        return f"It is undecided in {counted(undecided, 'state')}."
    return f"It is wrong in {counted(wrong, 'state')} and undecided in {undecided:,}."


def prose(
    texts: Sequence[str], width: int, height: int, palette: Palette, warning: bool = False
) -> list[Line]:
    """Returns the first sentence and, less brightly, each other one that fits whole."""
    first, *others = [text for text in texts if text] or [""]
    kept, added = first, []
    for text in others:
        if len(wrapped(f"{kept} {text}", width)) <= height:
            kept += f" {text}"
            added.append(text)
    if warning or kept == first:
        return wrapped(kept, width, palette.warning if warning else None)[:height]
    # Sentences read best unbroken, if that takes no more rows than there are.
    whole = flowed([line(first), *(line((text, palette.muted)) for text in added)], width, 1)
    if len(whole) <= height and all(width_of(row) <= width for row in whole):
        return whole
    rows, bright = [], len(first)
    for (row,) in wrapped(kept, width)[:height]:
        rows.append(line(row.text[:bright], (row.text[bright:], palette.muted)))
        bright = max(0, bright - len(row.text) - 1)
    return rows


def describe_return(run_view: RunView, who: str = "The policy") -> str:
    if run_view.untrained:
        return f"{who} is undecided: all actions still tie."
    if not run_view.policy_report:
        return ""
    earnings = _earnings(run_view, run_view.policy_report)
    visits = run_view.policy_report.return_stats.visits
    if run_view.algorithm.learns and visits[run_view.undecided].sum() > _MANY_MOVES * visits.sum():
        return f"{who}, taking the first of tied actions, {earnings}."
    return f"{who} {earnings}."


def _earnings(run_view: RunView, policy_report: PolicyReport) -> str:
    return_stats, predicted = policy_report.return_stats, policy_report.predicted_return
    earns = f"earns {format_number(return_stats.expected_return)}"
    if run_view.problem.log:
        promise = predicted if math.isfinite(predicted) else return_stats.expected_return
        return f"earns {format_number(promise)} by the estimated model, which may flatter it"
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
            text += f", yet is optimal for {_discount(run_view.settings['gamma'])}"
        return text
    if not math.isfinite(run_view.targets.best):
        return earns
    if math.isfinite(allowed := run_view.targets.with_features):
        return f"{earns}; its features allow {format_number(allowed)}"
    best = format_number(run_view.targets.best)
    return f"{earns} of a possible {best}{_why_short(run_view, return_stats)}"


def _why_short(run_view: RunView, return_stats: ReturnStats) -> str:
    """Returns are undiscounted and cut off in time, but a run aims at the optimum for its γ."""
    best, for_gamma, _ = run_view.targets
    if format_number(return_stats.expected_return) == format_number(best):
        return ""
    aim, contrast = aim_of(run_view.settings["gamma"], run_view.problem)
    if run_view.optimal_for_gamma:
        return f": it is optimal for {aim}{contrast}"
    if math.isfinite(for_gamma) and format_number(for_gamma) != format_number(best):
        return f" (the optimum for {aim} earns {format_number(for_gamma)})"
    return ""


def aim_of(gamma: float, problem: Problem) -> tuple[str, str]:
    """Returns what a run's optimum is for, and words that contrast it with the return's."""
    if gamma == 1:
        return "unlimited time", ""
    if problem.time_limit:
        return f"{_discount(gamma)} and unlimited time", ""
    return _discount(gamma), ", not 1"


def _discount(gamma: float) -> str:
    return f"γ = {format_number(gamma, 8)}"


def caption(
    run_views: Sequence[RunView], status: Sequence[Line], width: int, palette: Palette
) -> list[Line]:
    """Returns a title that says what is running, above the lines of the status, all centred."""
    first = run_views[0]
    algorithms = " and ".join(dict.fromkeys(view.algorithm.title for view in run_views))
    gammas = dict.fromkeys(format_number(view.settings["gamma"], 8) for view in run_views)
    title = f"{algorithms} on {first.problem.name}, with γ = {' and '.join(gammas)}"
    rows = [line((sentence_case(title), palette.accent)), *status]
    return [line(" " * max(0, (width - width_of(row)) // 2)) + row for row in rows]
