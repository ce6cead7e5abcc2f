"""The ways to look at a run's states."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.debugger.run_view import Sight
from engine.layout import SheetLayout
from engine.learners.learner import Experience
from tui.render.boards.heatmap import Paint, Scale, scale_over


class View(NamedTuple):
    name: str
    summary: str
    paint: Callable[[Sight, int], Paint]
    """Given the action that is open in the inspector."""
    applies: Callable[[Sight], object] = lambda sight: True


def _live(sight: Sight, amounts: Floats) -> Floats:
    return np.where(sight.problem.choices.live(), amounts, np.nan)


def _value_scale(sight: Sight, amounts: Floats) -> Scale:
    layout = sight.problem.layout
    if isinstance(layout, SheetLayout) and layout.value_range:
        return Scale(*layout.value_range, signed=True)
    return scale_over(amounts, *([_live(sight, sight.truth.values)] if sight.truth else []))


def _marking_wrong(paint: Paint) -> Paint:
    return replace(paint, marks={"!": ("not the best", paint.sight.wrong)})


def _value(sight: Sight, action: int) -> Paint:
    learns = isinstance(sight.estimate, Experience)
    values = (
        sight.where_known(sight.estimate.values) if learns else _live(sight, sight.estimate.values)
    )
    return Paint(sight, "Value", values, _value_scale(sight, values), sight.arrows)


def _policy(sight: Sight, action: int) -> Paint:
    gap = np.where(sight.estimate.known, np.nan_to_num(sight.confidence), np.nan)
    scale = scale_over(np.append(gap, 0))._replace(low=0)
    title = "Policy" if sight.estimate.q is None else "Policy, by lead"
    return _marking_wrong(Paint(sight, title, gap, scale, sight.arrows, numbers=False))


def _action(sight: Sight, action: int) -> Paint:
    values, title = sight.action_value(action), f"Q of {sight.problem.action_names[action]}"
    arrows = np.where(np.isnan(values), NONE, action).astype(np.int32)
    return Paint(sight, title, values, _value_scale(sight, values), arrows, blank="no value")


def _signed(sight: Sight, title: str, amounts: Floats) -> Paint:
    return Paint(sight, title, amounts, scale_over(amounts, signed=True), sight.arrows)


def _error(sight: Sight, action: int) -> Paint:
    paint = _signed(sight, "Error", sight.error)
    return _marking_wrong(paint) if sight.given is None else paint


def _exact(sight: Sight, action: int) -> Paint:
    assert sight.truth
    values, arrows = (
        _live(sight, sight.truth.values),
        sight.problem.choices.actions_of(sight.truth.policy),
    )
    title = "Exact value" if sight.given is None else "Exact value under π"
    return Paint(sight, title, values, _value_scale(sight, values), arrows)


def _loss(sight: Sight, action: int) -> Paint:
    loss = sight.loss if sight.given is not None else sight.where_known(sight.loss)
    return _marking_wrong(_signed(sight, "Loss by choice", -loss))


def _counted(sight: Sight, title: str, counts: Floats, blank: str) -> Paint:
    amounts = np.where(counts > 1e-6, counts, np.nan)
    return Paint(
        sight, title, amounts, scale_over(amounts, log=True), sight.arrows, blank, summed=True
    )


def _visits(sight: Sight, action: int) -> Paint:
    assert isinstance(sight.estimate, Experience)
    return _counted(sight, "Visits", sight.estimate.visits.astype(np.float64), "unvisited")


def _time(sight: Sight, action: int) -> Paint:
    moves = sight.appraisal.worth.visits if sight.appraisal else np.zeros(len(sight.policy))
    return _counted(sight, "Moves an episode", moves, "seldom or never")


VIEWS = (
    View("value", "Each state's estimated value, with the action that it takes.", _value),
    View("policy", "Each state's best actions, and their lead over the next.", _policy),
    View(
        "action",
        "The value of one action everywhere. Tab changes the action.",
        _action,
        lambda sight: sight.estimate.q is not None,
    ),
    View(
        "change",
        "What each state gained in its own latest update.",
        lambda sight, _: _signed(sight, "Last change", sight.where_known(sight.estimate.change)),
    ),
    View(
        "error",
        "The estimate less the exact value, with wrong choices marked.",
        _error,
        lambda sight: sight.truth,
    ),
    View(
        "exact",
        "The exact values: the optimal ones, or a given policy's.",
        _exact,
        lambda sight: sight.truth,
    ),
    View(
        "loss",
        "What each state's choice gives up, against the optimum.",
        _loss,
        lambda sight: sight.optimum,
    ),
    View(
        "visits",
        "How often the learner has been in each state.",
        _visits,
        lambda sight: isinstance(sight.estimate, Experience),
    ),
    View("time", "Where the greedy policy spends its time.", _time, lambda sight: sight.appraisal),
    View(
        "rollout",
        "One episode of the greedy policy, with those of pinned runs.",
        lambda sight, action: replace(_value(sight, action), title="Rollout"),
    ),
)
VIEW_NAMES = tuple(view.name for view in VIEWS)


def views_of(sight: Sight) -> list[View]:
    return [view for view in VIEWS if view.applies(sight)]
