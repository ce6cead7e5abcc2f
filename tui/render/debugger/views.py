"""The ways to look at a run's states."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.debugger.run_view import RunView
from tui.render.boards.heatmap import Heatmap, Scale, scale_over


class View(NamedTuple):
    name: str
    summary: str
    paint: Callable[[RunView, int], Heatmap]
    """Its second argument is the action that is open in the inspector."""
    applies: Callable[[RunView], object] = lambda run_view: True


def _nonterminal_only(run_view: RunView, amounts: Floats) -> Floats:
    return np.where(run_view.problem.choices.nonterminal(), amounts, np.nan)


def _value_scale(run_view: RunView, amounts: Floats) -> Scale:
    layout = run_view.problem.layout
    if layout.value_range:
        return Scale(*layout.value_range, signed=True)
    return scale_over(
        amounts,
        *(
            [_nonterminal_only(run_view, run_view.exact_values.values)]
            if run_view.exact_values
            else []
        ),
    )


def _marking_wrong(paint: Heatmap) -> Heatmap:
    return replace(paint, marks={"!": ("not the best", paint.run_view.wrong)})


def _value(run_view: RunView, action: int) -> Heatmap:
    estimate = run_view.estimate
    values = _nonterminal_only(run_view, np.where(estimate.has_value, estimate.values, np.nan))
    return Heatmap(
        run_view, "Value", values, _value_scale(run_view, values), run_view.shown_actions
    )


def _policy(run_view: RunView, action: int) -> Heatmap:
    gap = np.where(run_view.estimate.known, np.nan_to_num(run_view.confidence), np.nan)
    scale = scale_over(np.append(gap, 0))._replace(low=0)
    title = "Policy" if run_view.estimate.q is None else "Policy, by lead"
    return _marking_wrong(
        Heatmap(run_view, title, gap, scale, run_view.shown_actions, numbers=False)
    )


def _action(run_view: RunView, action: int) -> Heatmap:
    values, title = run_view.action_value(action), f"Q of {run_view.problem.action_names[action]}"
    shown_actions = np.where(np.isnan(values), NONE, action).astype(np.int32)
    return Heatmap(
        run_view, title, values, _value_scale(run_view, values), shown_actions, blank="no value"
    )


def _signed(run_view: RunView, title: str, amounts: Floats) -> Heatmap:
    return Heatmap(
        run_view, title, amounts, scale_over(amounts, signed=True), run_view.shown_actions
    )


def _error(run_view: RunView, action: int) -> Heatmap:
    paint = _signed(run_view, "Error", run_view.error)
    return _marking_wrong(paint) if run_view.target_policy is None else paint


def _exact(run_view: RunView, action: int) -> Heatmap:
    assert run_view.exact_values
    values, shown_actions = (
        _nonterminal_only(run_view, run_view.exact_values.values),
        run_view.problem.choices.actions_of(run_view.exact_values.policy),
    )
    title = "Exact value" if run_view.target_policy is None else "Exact value under π"
    return Heatmap(run_view, title, values, _value_scale(run_view, values), shown_actions)


def _loss(run_view: RunView, action: int) -> Heatmap:
    loss = (
        run_view.loss if run_view.target_policy is not None else run_view.where_known(run_view.loss)
    )
    return _marking_wrong(_signed(run_view, "Loss by choice", -loss))


def _counted(run_view: RunView, title: str, counts: Floats, blank: str) -> Heatmap:
    amounts = np.where(counts > 1e-6, counts, np.nan)
    return Heatmap(
        run_view,
        title,
        amounts,
        scale_over(amounts, log=True),
        run_view.shown_actions,
        blank,
        summed=True,
    )


def _visits(run_view: RunView, action: int) -> Heatmap:
    visits = run_view.estimate.visit_counts
    assert visits is not None
    return _counted(run_view, "Visits", visits.astype(np.float64), "unvisited")


def _time(run_view: RunView, action: int) -> Heatmap:
    moves = (
        run_view.policy_report.return_stats.visits
        if run_view.policy_report
        else np.zeros(len(run_view.policy))
    )
    return _counted(run_view, "Moves an episode", moves, "seldom or never")


VIEWS = (
    View("value", "Each state's estimated value, with the action that it takes.", _value),
    View("policy", "Each state's best actions, and their lead over the next.", _policy),
    View(
        "action",
        "The value of one action everywhere. Tab changes the action.",
        _action,
        lambda run_view: run_view.estimate.q is not None,
    ),
    View(
        "change",
        "What each state gained in its own latest update.",
        lambda run_view, _: _signed(
            run_view, "Last change", run_view.where_known(run_view.estimate.change)
        ),
    ),
    View(
        "error",
        "The estimate less the exact value, with wrong choices marked.",
        _error,
        lambda run_view: run_view.exact_values,
    ),
    View(
        "exact",
        "The exact values: the optimal ones, or a given policy's.",
        _exact,
        lambda run_view: run_view.exact_values,
    ),
    View(
        "loss",
        "What each state's choice gives up, against the optimum.",
        _loss,
        lambda run_view: run_view.optimum,
    ),
    View(
        "visits",
        "How often the learner has been in each state.",
        _visits,
        lambda run_view: run_view.estimate.visit_counts is not None,
    ),
    View(
        "time",
        "Where the greedy policy spends its time.",
        _time,
        lambda run_view: run_view.policy_report,
    ),
    View(
        "rollout",
        "One episode of the greedy policy, with those of pinned runs.",
        lambda run_view, action: replace(_value(run_view, action), title="Rollout"),
    ),
)
VIEW_NAMES = tuple(view.name for view in VIEWS)


def views_of(run_view: RunView) -> list[View]:
    return [view for view in VIEWS if view.applies(run_view)]
