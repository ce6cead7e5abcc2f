"""Making one run, and what is kept of it."""

import math
from bisect import bisect_left
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from engine import catalog
from engine.algorithm import UNLIMITED
from engine.dp.bellman import first_of
from engine.errors import InputError
from engine.evaluation.summary import Summary, finite
from engine.reports.figures.map_data import MapData, map_data_of
from engine.runs.curve import SETTLED_FLOOR, Columns, iterations_of
from engine.runs.result import Result
from engine.runs.run import SLICE, Run
from engine.studies.experiment import END, Job
from engine.typed_text import printable

CRASHED = "The process that ran it died, perhaps for lack of memory."

GOOD_SHARE = 0.1
"""A policy is good if it falls short of the best possible return by no more than this share."""

# Pricing every point of a curve would cost twenty times as much as a short run itself.
_STRIDE = {"planner": 1, "learner": 6}
_EVALUATION_BUDGET = 100_000_000
"""In outcomes visited."""


@dataclass(frozen=True, eq=False)
class JobResult:
    key: str
    summary: Summary = field(default_factory=dict)
    curve: Columns = field(default_factory=dict)
    maps: Mapping[int, MapData] = field(default_factory=dict)
    """By moment."""
    failure: str = ""
    """Why there is nothing else, if there is not."""


def perform(
    job: Job, modules: Collection[str] = (), stopped: Callable[[], bool] = lambda: False
) -> JobResult | None:
    """None if it was stopped. `modules` are those that the user has allowed to be imported."""
    try:
        for module in modules:
            catalog.trust(module)
        if stopped():
            return None
        run, stills = Run(job.spec, errors=True), {}
        for moment in sorted(job.moments | {END}):
            while not run.process.finished and (goal := _round_towards(run, moment)):
                run.advance_for(SLICE, until_round=goal)
                if stopped():
                    return None
            if moment in job.moments:
                stills[moment] = map_data_of(run)
        result = Result(run)
        summary, curve = result.summary, _curve(result)
        return JobResult(job.key, summary | _measures(result, curve), curve, stills)
    except InputError as error:
        return JobResult(job.key, failure=str(error))
    except Exception as error:  # Whatever one run meets, the others go on.
        return JobResult(job.key, failure=printable(f"{type(error).__name__}: {error}"))


def _round_towards(run: Run, moment: int) -> int:
    """How far to go for a moment, or 0 once there. An iteration may take several sweeps."""
    process = run.process
    if moment == END:
        return UNLIMITED
    if run.algorithm.units.iteration == run.algorithm.units.round:
        return moment if process.rounds < moment else 0
    return process.rounds + 1 if process.metrics()["iteration"] < moment else 0


def _curve(result: Result) -> Columns:
    run, rounds = result.run, result.run.process.rounds
    run.curve.evaluate_all(rounds, _STRIDE[run.algorithm.family], _EVALUATION_BUDGET)
    curve = run.curve.columns(rounds)
    done = iterations_of(curve)
    with np.errstate(divide="ignore", invalid="ignore"):
        each = np.where(done > 0, (curve["seconds"] - curve["seconds"][0]) / done, np.nan)
    return {**curve, "seconds_per_iteration": each}


def _good_at(run: Run, curve: Columns, best: float) -> int | None:
    """The first iteration or episode whose policy comes near the best, whether or not it stays."""
    enough, earned = best - max(GOOD_SHARE * abs(best), SETTLED_FLOOR), curve["policy_return"]
    if not len(good := np.flatnonzero(earned >= enough)):
        return None
    after = int(np.flatnonzero(earned[: good[0]] < enough).max(initial=-1)) + 1
    first = bisect_left(
        range(good[0]), True, after, key=lambda p: run.curve.evaluate(p)[0] >= enough
    )
    return int(iterations_of(curve)[first])


def _measures(result: Result, curve: Columns) -> Summary:
    """Those that a comparison needs, beyond what a single run reports."""
    iterations, choices = result.estimate.iterations, result.problem.choices
    nonterminal = choices.nonterminal()
    measures: Summary = {
        "iterations": iterations,
        "seconds_per_iteration": result.seconds / iterations if iterations else None,
        "max_value": finite(result.values[nonterminal].max(initial=-np.inf)),
        "error": finite(curve["error"][-1]) if "error" in curve else None,
    }
    if result.policy_return is not None and result.optimal_return is not None:
        # Rounding must not look like a gain or a loss.
        equal = math.isclose(result.optimal_return, result.policy_return)
        measures["shortfall"] = 0.0 if equal else result.optimal_return - result.policy_return
    if result.optimal_return is not None:
        measures["good_at"] = _good_at(result.run, curve, result.optimal_return)
    if iterations and "total_return" in curve:
        since = np.searchsorted(curve["round"], 0.9 * iterations, side="right") - 1
        earned, episodes = (
            curve[name][-1] - curve[name][since] for name in ("total_return", "round")
        )
        measures["late_return"] = float(earned / episodes)
    if result.run.probs is None:
        ties = np.bincount(choices.state_of_pair(), result.best, choices.states)
        measures["tied_states"] = int((ties > 1).sum())
        if truth := result.run.exact_values:
            policy = result.estimate.policy[nonterminal]
            right, first = truth.best[policy], first_of(choices, truth.best)[nonterminal]
            measures["wrong_states"] = int((~right).sum())
            measures["later_ties"] = int((right & (policy != first)).sum())
    return measures
