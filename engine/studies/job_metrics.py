"""The metrics that a study adds to a run's own summary."""

import math
from bisect import bisect_left

import numpy as np

from engine.dp.bellman import action_values, best_pairs, first_of
from engine.evaluation.summary import Summary, finite
from engine.runs.curve import SETTLED_FLOOR, Columns, iterations_of
from engine.runs.result import Result
from engine.runs.run import Run

GOOD_SHARE = 0.1
"""A policy is good if it falls short of the best possible return by no more than this share."""


def _good_at(run: Run, curve: Columns, best: float) -> int | None:
    """Returns the first iteration or episode whose policy is good, even if it worsens later."""
    enough, earned = best - max(GOOD_SHARE * abs(best), SETTLED_FLOOR), curve["policy_return"]
    if not len(good := np.flatnonzero(earned >= enough)):
        return None
    after = int(np.flatnonzero(earned[: good[0]] < enough).max(initial=-1)) + 1
    first = bisect_left(
        range(good[0]), True, after, key=lambda p: run.curve.evaluate(p)[0] >= enough
    )
    return int(iterations_of(curve)[first])


def _wrong_greedy_states(result: Result) -> int:
    """Counts the states where an action that is greedy in a policy's values is not optimal."""
    problem, run = result.problem, result.run
    q = action_values(problem.model, result.values, run.gamma)
    wrong = best_pairs(problem.choices, q) & ~run.optimum.best
    return len(np.unique(problem.choices.state_of_pair()[wrong]))


def study_metrics(result: Result, curve: Columns) -> Summary:
    """Returns the metrics that a comparison needs, beyond those that a single run reports."""
    iterations, choices = result.estimate.iterations, result.problem.choices
    nonterminal = choices.nonterminal()
    metrics: Summary = {
        "iterations": iterations,
        "seconds_per_iteration": result.seconds / iterations if iterations else None,
        "max_value": finite(result.values[nonterminal].max(initial=-np.inf)),
        "error": finite(curve["error"][-1]) if "error" in curve else None,
    }
    if result.policy_return is not None and result.optimal_return is not None:
        # Rounding must not look like a gain or a loss.
        equal = math.isclose(result.optimal_return, result.policy_return)
        metrics["shortfall"] = 0.0 if equal else result.optimal_return - result.policy_return
    if result.optimal_return is not None:
        metrics["good_at"] = _good_at(result.run, curve, result.optimal_return)
    if iterations and "total_return" in curve:
        since = np.searchsorted(curve["round"], 0.9 * iterations, side="right") - 1
        earned, episodes = (
            curve[name][-1] - curve[name][since] for name in ("total_return", "round")
        )
        metrics["late_return"] = float(earned / episodes)
    if result.run.probs is None:
        ties = np.bincount(choices.state_of_pair(), result.best, choices.states)
        metrics["tied_states"] = int((ties > 1).sum())
        if exact := result.run.exact_values:
            policy = result.estimate.policy[nonterminal]
            right, first = exact.best[policy], first_of(choices, exact.best)[nonterminal]
            metrics["wrong_states"] = int((~right).sum())
            metrics["later_ties"] = int((right & (policy != first)).sum())
    elif result.run.exact_values and not result.run.algorithm.learns:
        metrics["wrong_greedy_states"] = _wrong_greedy_states(result)
    return metrics
