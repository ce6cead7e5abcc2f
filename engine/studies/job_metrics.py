"""The metrics that a study adds to a run's own summary."""

import math
from bisect import bisect_left

import numpy as np

from engine.dp.bellman import action_values, best_pairs, first_of, one_hot
from engine.evaluation.summary import Summary, finite
from engine.runs.curve import SETTLED_FLOOR, Columns, iterations_of
from engine.runs.metrics import SOLVED
from engine.runs.result import Result
from engine.runs.run import Run
from engine.runs.wanted import wants

GOOD_SHARE = 0.1
"""A policy is good if it falls short of the best possible return by no more than this share."""
SHORT_PATH = 1.2
"""A path is short within so many times the optimal policy's moves."""


def study_metrics(result: Result, curve: Columns) -> Summary:
    """Returns the wanted metrics that a comparison needs, beyond those that a single run has."""
    run, iterations = result.run, result.estimate.iterations
    metrics: Summary = {
        "iterations": iterations,
        "seconds_per_iteration": result.seconds / iterations if iterations else None,
    }
    if wants(run.wanted, "max_value"):
        values = result.values[result.problem.choices.nonterminal()]
        metrics["max_value"] = finite(values.max(initial=-np.inf))
    if wants(run.wanted, "error"):
        metrics["error"] = finite(curve["error"][-1]) if "error" in curve else None
    if wants(run.wanted, "mean_error") and iterations and "error" in curve:
        metrics["mean_error"] = _mean_error(curve)
    if wants(run.wanted, "shortfall"):
        metrics |= _shortfall(result.summary)
    if wants(run.wanted, "good_at") and (best := _best_return(result)) is not None:
        metrics["good_at"] = _good_at(run, curve, _good_return(best))
    if wants(run.wanted, "late_return") and iterations and "total_return" in curve:
        metrics["late_return"] = _late_return(curve)
    if run.wanted.intersection(SOLVED) and run.algorithm.learns:
        metrics |= _until_solved(result, curve)
    if wants(run.wanted, "tied_states", "wrong_states", "later_ties") and run.probs is None:
        metrics |= _ties(result)
    evaluates_exactly = run.probs is not None and not run.algorithm.learns
    if wants(run.wanted, "wrong_greedy_states") and evaluates_exactly and run.exact_values:
        metrics["wrong_greedy_states"] = _wrong_greedy_states(result)
    return metrics


def _mean_error(curve: Columns) -> float | None:
    """Each point stands for the rounds since the last one that has an error."""
    known = ~np.isnan(curve["error"])
    rounds, errors = curve["round"][known], curve["error"][known]
    if len(rounds) < 2:
        return None
    return finite(((rounds[1:] - rounds[:-1]) * errors[1:]).sum() / (rounds[-1] - rounds[0]))


def _shortfall(summary: Summary) -> Summary:
    """It is in average reward, where a problem never ends."""
    earned, best = summary["policy_return"], summary["optimal_return"]
    if "optimal_average_reward" in summary:
        earned, best = summary["average_reward"], summary["optimal_average_reward"]
    if earned is None or best is None:
        return {"shortfall": None}
    # Rounding must not look like a gain or a loss.
    return {"shortfall": 0.0 if math.isclose(best, earned) else best - earned}


def _best_return(result: Result) -> float | None:
    """Returns the most that the curve `policy_return` could show."""
    if "optimal_average_reward" in result.summary:
        return result.run.evaluator.capped_optimum
    return result.optimal_return


def _good_return(best: float) -> float:
    return best - max(GOOD_SHARE * abs(best), SETTLED_FLOOR)


def _good_at(run: Run, curve: Columns, enough: float) -> int | None:
    """Returns the first iteration or episode whose policy is good, even if it worsens later."""
    earned = curve.get("policy_return", np.zeros(0))
    if not len(good := np.flatnonzero(earned >= enough)):
        return None
    after = int(np.flatnonzero(earned[: good[0]] < enough).max(initial=-1)) + 1
    first = bisect_left(
        range(good[0]), True, after, key=lambda p: run.curve.evaluate(p)[0] >= enough
    )
    return int(iterations_of(curve)[first])


def _late_return(curve: Columns) -> float:
    episodes, total = curve["round"], curve["total_return"]
    since = np.searchsorted(episodes, 0.9 * episodes[-1], side="right") - 1
    return float((total[-1] - total[since]) / (episodes[-1] - episodes[since]))


def _until_solved(result: Result, curve: Columns) -> Summary:
    """Returns the work until the policy is good and its path is short, as in Example 8.4."""
    run, evaluator = result.run, result.run.evaluator
    if result.optimal_return is None or not run.curve.keeps_policies:
        return {}
    optimal = evaluator.capped(one_hot(run.problem.choices, run.optimum.policy))
    enough, most_steps = _good_return(optimal.expected_return), SHORT_PATH * optimal.steps
    for point in range(len(curve["round"])):
        found = run.curve.evaluate(point)
        if found.expected_return >= enough and found.steps <= most_steps:
            totals = (int(curve[name][point]) for name in ("round", "total_steps", "total_updates"))
            return dict(zip(SOLVED, totals, strict=True))
    return dict.fromkeys(SOLVED)


def _wrong_greedy_states(result: Result) -> int:
    """Counts the states where an action that is greedy in a policy's values is not optimal."""
    problem, run = result.problem, result.run
    q = action_values(problem.model, result.values, run.gamma)
    wrong = best_pairs(problem.choices, q) & ~run.optimum.best
    return len(np.unique(problem.choices.state_of_pair()[wrong]))


def _ties(result: Result) -> Summary:
    choices = result.problem.choices
    ties = np.bincount(choices.state_of_pair(), result.best, choices.states)
    metrics = {"tied_states": int((ties > 1).sum())}
    if exact := result.run.exact_values:
        nonterminal = choices.nonterminal()
        policy = result.estimate.policy[nonterminal]
        right, first = exact.best[policy], first_of(choices, exact.best)[nonterminal]
        metrics["wrong_states"] = int((~right).sum())
        metrics["later_ties"] = int((right & (policy != first)).sum())
    return metrics
