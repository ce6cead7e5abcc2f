"""Runs in words and figures: what one is doing, and several side by side."""

import math
from collections.abc import Sequence

from engine.arrays import NONE
from engine.debugger.run_view import Appraisal, Sight
from engine.evaluation.returns import Worth
from engine.evaluation.rollout import Rollout
from engine.learners.learner import Experience
from engine.planners.planner import Plan
from tui.render.chart import MARKERS
from tui.render.debugger.inspector import exact_label, state_title
from tui.render.numbers import count, counted, duration, figure, percent
from tui.render.palette import Look
from tui.render.text import Line, Part, columns, heading, line, wrapped

_MANY_MOVES = 0.01
"""With this share of its moves in undecided states, a policy's return rests on its tie-breaking."""


def where(sight: Sight) -> str:
    """Such as `sweep 12`. A round that has begun is counted."""
    rounds, extra = sight.position
    unit = "sweep" if isinstance(sight.estimate, Plan) else "episode"
    return f"{unit} {rounds + (extra > 0):,}"


def sentences(sight: Sight) -> list[str]:
    """What is happening, the most needed first."""
    estimate, notes = sight.estimate, list(sight.problem.notes)
    if not sight.snapshot.ticks and not sight.snapshot.finished:
        unit = "a sweep" if isinstance(estimate, Plan) else "an episode"
        return [*notes, f"Press space to run, or n for {unit}.", sight.algorithm.summary]
    if isinstance(estimate, Plan):
        first, *rest = _planning(sight, estimate)
    else:
        assert isinstance(estimate, Experience)
        first, *rest = _learning(sight, estimate)
    greedy = sight.given is None and isinstance(estimate, Experience)
    worth = worth_of(sight, "The greedy policy" if greedy else "The policy")
    if sight.advice and _gave_up(sight):
        return [*notes, *sight.advice, worth, sight.problem.caveat]
    if sight.advice:
        return [*notes, first, *sight.advice, sight.problem.caveat]
    return [*notes, first, worth, *rest, sight.problem.caveat]


def _gave_up(sight: Sight) -> bool:
    return isinstance(sight.estimate, Experience) and sight.estimate.gave_up


def label_among(sight: Sight, others: Sequence[Sight | None]) -> str:
    """A run is told from itself at another moment by where it stands."""
    twins = [other for other in others if other and other.spec == sight.spec]
    return where(sight) if len(twins) > 1 else sight.label


def comparison(left: Sight, right: Sight) -> list[str]:
    places = dict.fromkeys(where(sight) for sight in (left, right))
    differ = int(left.disagrees_with(right).sum())
    choice = f"they differ in {counted(differ, 'state')}" if differ else "they do not differ"
    marked = list(zip(MARKERS, (left, right), strict=False))
    errors = [sight.rms_error for sight in (left, right)]
    if (
        left.given is not None
        and right.given is not None
        and not differ
        and all(map(math.isfinite, errors))
    ):
        choice = " and ".join(
            f"{m} is off by {figure(e, 2)}" for m, e in zip(MARKERS, errors, strict=False)
        )
        return [f"{' beside '.join(places).capitalize()}: {choice} (root mean square)."]
    both_finished = left.snapshot.finished and right.snapshot.finished
    return [
        *left.problem.notes,
        f"{' beside '.join(places).capitalize()}: {choice}.",
        *(
            f"{marker} has {'given up' if _gave_up(sight) else 'finished'}."
            for marker, sight in marked
            if _gave_up(sight) or (sight.snapshot.finished and not both_finished)
        ),
        *(worth_of(sight, f"{marker}'s policy") for marker, sight in marked),
    ]


def _planning(sight: Sight, plan: Plan) -> list[str]:
    status, (rounds, extra) = plan.status, sight.position
    if status.stop_reason:
        bound = (
            f"No value is off by over {figure(status.error_bound, 2)}."
            if status.error_bound
            else ""
        )
        verb = "Converged" if status.converged else "Stopped, not converged,"
        stopped = f"{verb} after {counted(rounds, 'sweep')}."
        # Once it has converged, what the policy earns matters more than why it stopped.
        if status.converged:
            return [stopped, status.stop_reason, "" if sight.problem.caveat else bound]
        return [f"{stopped} {status.stop_reason}", bound]
    assert status.phase
    kind = "" if status.phase.name == "sweep" else f", {status.phase.name}"
    turned = f"{counted(plan.turned, 'arrow')} turned"
    if extra:
        figures = f"{extra:,} of {len(plan.order):,} states backed up"
    else:
        figures = f"largest change {figure(plan.largest_change, 3)}, {turned}"
        figures = (
            turned
            if not plan.largest_change
            else figures
            if status.phase.compares
            else figures.split(", ")[0]
        )
    return [f"{where(sight).capitalize()}{kind}: {figures}.", status.phase.meaning]


def _learning(sight: Sight, seen: Experience) -> list[str]:
    clock, (rounds, extra) = seen.clock, sight.position
    if sight.snapshot.finished:
        first = f"Finished {counted(rounds, 'episode')} in {duration(sight.snapshot.seconds)}."
    elif extra:
        first = f"Move {extra:,} of episode {rounds + 1:,} of {count(seen.episodes)}."
    else:
        first = (
            f"Episode {rounds:,} of {count(seen.episodes)} earned {figure(clock.episode_return)}."
        )
    how = " from random starts" if sight.settings["exploring_starts"] else ""
    if sight.given is None:
        how += f" while exploring (now ε = {figure(seen.epsilon, 2)})"
    average = f"It has averaged {figure(clock.total_return / rounds, 3)}{how}." if rounds else ""
    return [first, average, _mistakes(sight)]


def _mistakes(sight: Sight) -> str:
    if not sight.optimum or sight.untrained:
        return ""
    wrong, undecided = int(sight.wrong.sum()), int(sight.undecided.sum())
    if not undecided:
        return f"It is wrong in {counted(wrong, 'state')}."
    if not wrong:
        return f"It is undecided in {counted(undecided, 'state')}."
    return f"It is wrong in {counted(wrong, 'state')} and undecided in {undecided:,}."


def worth_of(sight: Sight, who: str = "The policy") -> str:
    if sight.untrained:
        return f"{who} is undecided: all actions still tie."
    if not sight.appraisal:
        return ""
    earnings, visits = _earnings(sight, sight.appraisal), sight.appraisal.worth.visits
    learns = isinstance(sight.estimate, Experience)
    if learns and visits[sight.undecided].sum() > _MANY_MOVES * visits.sum():
        return f"{who}, taking the first of tied actions, {earnings}."
    return f"{who} {earnings}."


def _earnings(sight: Sight, appraisal: Appraisal) -> str:
    worth, predicted = appraisal.worth, appraisal.predicted_return
    earns = f"earns {figure(worth.expected_return)}"
    if worth.standard_error is not None:
        text = f"{earns} ± {figure(worth.standard_error, 2)} in trials"
        if math.isfinite(predicted):
            text += f"; the estimated model predicts {figure(predicted)}"
        return text
    if not sight.problem.time_limit and worth.finishes < 0.999:
        moves = f"{count(sight.problem.horizon)} moves"
        if not sight.problem.model.terminated.any():
            return f"{earns} in {moves}"
        text = f"finishes {percent(worth.finishes)} of the time within {moves}"
        if worth.finishes < 0.01:
            text = f"{'seldom' if worth.finishes else 'never'} finishes within {moves}"
        if sight.optimal_for_gamma and sight.settings["gamma"] < 1:
            text += f", yet is optimal for {_discount(sight)}"
        return text
    if not math.isfinite(sight.targets.best):
        return earns
    return f"{earns} of a possible {figure(sight.targets.best)}{_why_short(sight, worth)}"


def _why_short(sight: Sight, worth: Worth) -> str:
    """Returns are undiscounted and cut off in time, but a run aims at the optimum for its γ."""
    best, aimed_at = sight.targets
    if figure(worth.expected_return) == figure(best):
        return ""
    if sight.settings["gamma"] == 1:
        aim, contrast = "unlimited time", ""
    elif sight.problem.time_limit:
        aim, contrast = f"{_discount(sight)} and unlimited time", ""
    else:
        aim, contrast = _discount(sight), ", not 1"
    if sight.optimal_for_gamma:
        return f": it is optimal for {aim}{contrast}"
    if math.isfinite(aimed_at) and figure(aimed_at) != figure(best):
        return f" (the optimum for {aim} earns {figure(aimed_at)})"
    return ""


def _discount(sight: Sight) -> str:
    return f"γ = {figure(sight.settings['gamma'], 8)}"


def prose(
    texts: Sequence[str], width: int, height: int, look: Look, warning: bool = False
) -> list[Line]:
    """The first sentence, and each other one that fits whole."""
    kept, *others = [text for text in texts if text] or [""]
    for text in others:
        if len(wrapped(f"{kept} {text}", width)) <= height:
            kept += f" {text}"
    return wrapped(kept, width, look.warning if warning else None)[:height]


def run_table(sights: Sequence[Sight], width: int, look: Look, paths: bool) -> list[Line]:
    """For `paths`, the problem's own measures stand in place of the effort."""
    measures = list(sights[0].problem.measures) if paths or width >= 70 else []
    effort = not (paths and measures and width < 70)
    names = ["iter", "return", "steps", "time"] if effort else ["moves"]
    rows: list[list[Part]] = [
        [(name, look.muted) for name in ["", *names, *(m.split("_")[0] for m in measures)]]
    ]
    for number, sight in enumerate(sights):
        worth = sight.appraisal.worth if sight.appraisal and not sight.untrained else None
        earned, steps = (
            (figure(worth.expected_return), figure(worth.steps, 3)) if worth else ("–", "–")
        )
        plan = sight.estimate
        done = count(plan.status.iterations if isinstance(plan, Plan) else sight.snapshot.rounds)
        shares = sight.appraisal.measures if sight.appraisal else {}
        rows.append(
            [
                (
                    f"{MARKERS[number % len(MARKERS)]} {label_among(sight, sights)}",
                    look.series(number),
                ),
                *(
                    [done, earned, steps, duration(sight.snapshot.seconds).replace(" ", "")]
                    if effort
                    else [steps]
                ),
                *(percent(shares.get(name, math.nan)) for name in measures),
            ]
        )
    note = line(("as shares of moves", look.muted)) if measures else None
    return [heading("Runs", width, look, note), *columns(rows, width)]


def at_cursor(sights: Sequence[Sight], state: int, width: int, look: Look) -> list[Line]:
    """Each run's value and action in one state."""
    if state == NONE:
        return []
    problem = sights[0].problem
    rows: list[list[Part]] = [
        [
            (f"{MARKERS[number]} {label_among(sight, sights)}", look.series(number)),
            problem.action_names[sight.arrows[state]] if sight.arrows[state] != NONE else "–",
            figure(sight.estimate.values[state]),
            (f"{exact_label(sight)} {figure(sight.truth.values[state])}", look.muted)
            if sight.truth
            else "",
        ]
        for number, sight in enumerate(sights)
    ]
    return [heading(state_title(problem, state), width, look), *columns(rows, width)]


def story(
    sight: Sight, rollout: Rollout | None, moves: int, width: int, height: int, look: Look
) -> list[Line]:
    """A rollout's latest moves, up to the one on show."""
    if not (rollout and moves):
        return [heading("Rollout", width, look)]
    problem, shown = sight.problem, rollout.moves[:moves]
    earned = figure(sum(move.reward for move in shown))
    ending = (
        "so far"
        if moves < len(rollout.moves)
        else "and ended"
        if shown[-1].terminated
        else "and was cut off"
    )
    top = wrapped(f"Earned {earned} in {counted(len(shown), 'move')} {ending}.", width)
    rows: list[list[Part]] = [[(name, look.muted) for name in ("state", "action", "reward")]]
    for move in shown[-max(1, height - 2 - len(top)) :]:
        action = problem.action_names[problem.choices.action[move.pair]]
        rows.append([problem.state_names[move.state], action, figure(move.reward)])
    return [
        heading("Rollout", width, look, line(("enter: another", look.muted))),
        *top,
        *columns(rows, width),
    ]
