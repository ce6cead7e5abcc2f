"""What a policy earns: exactly where the model is known, and otherwise by Monte Carlo."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import UNLIMITED, Stage
from engine.arrays import Counts, Floats
from engine.compiled import kernel
from engine.dp.bellman import one_hot
from engine.dp.finite_horizon import Expectations, expectations_by_stage, expectations_within
from engine.dp.linear_system import solve_values
from engine.dp.markov_chain import chain_values
from engine.dp.reachability import graph_of
from engine.learners.agent import Agent, Move
from engine.learners.learner import agent_following
from engine.learners.linear import LinearPolicy, calls_python
from engine.learners.loop import bind_play
from engine.model import Model
from engine.problem import Problem
from engine.simulator import Seedable

RARELY_STUCK = 1e-5
"""A policy that gets stuck less often than this is given its return within the step cap."""
MIN_TRIALS = 100
_TRIAL_MOVES, _UNCOMPILED_TRIAL_MOVES = 200_000, 15_000
_UNCOMPILED_COST = 5000
"""A move in a Gymnasium environment takes about as long as so many outcomes of a model."""
_TRIAL_SEED = 1 << 40
"""Larger than any seed that a learner can have, so trials never repeat its training."""


@dataclass(frozen=True, eq=False)
class ReturnStats:
    """Undiscounted, and averaged over the start states. NaN where a number has no meaning."""

    expected_return: float
    steps: float
    finishes: float
    """The probability that an episode ends by itself."""
    visits: Floats
    """By state, the expected number of moves made from it."""
    cost: int
    """The work that this evaluation took, in outcomes visited."""
    standard_error: float | None = None
    """The standard error of the return, if it was measured."""
    cut_off: bool = False
    """Whether the numbers leave out episodes that are still going at the step cap or time limit."""
    magnitude: float = 0.0
    """The return if every reward counted as positive, which rounding errors are a share of."""


def finite_horizon_return(model: Model, probs: Floats, moves: int) -> ReturnStats:
    """Returns the exact statistics of episodes that are cut off after so many moves."""
    return stats_of(expectations_within(model, probs, moves))


def staged_return(model: Model, stages: Sequence[Stage]) -> ReturnStats:
    """Returns the exact statistics of a policy that watches the clock."""
    policies = ((moves, one_hot(model.choices, policy)) for moves, policy in stages)
    return stats_of(expectations_by_stage(model, policies))


def stats_of(expected: Expectations) -> ReturnStats:
    return ReturnStats(
        expected.total_reward,
        steps=float(expected.visits.sum()),
        finishes=max(0.0, 1 - expected.unfinished),
        visits=expected.visits,
        cost=expected.outcomes_visited,
        cut_off=expected.cut_off,
        magnitude=expected.magnitude,
    )


def total_return(chain: Model, capped: ReturnStats) -> ReturnStats:
    """Returns the exact statistics with no time limit, given those that a cap has cut off.

    `chain` is the policy's, with only the states that it reaches.
    """
    graph, reached = graph_of(chain), chain.choices.nonterminal()
    may_end = graph.backward_search(np.ones_like(graph.ends), np.zeros_like(reached), or_end=True)
    is_proper = may_end.reached[reached].all()

    def total(rewards: np.ndarray) -> float:
        paying = chain._replace(reward=rewards.astype(np.float64))
        found = solve_values(paying, reached, 1) if is_proper else chain_values(paying, 1)
        return chain.at_start(found.values) if found.reliable else math.nan

    steps = total(np.ones(len(chain.reward))) if may_end.reached.any() else math.inf
    finishes = float(math.isfinite(steps))
    if not finishes and may_end.reached.any():
        finishes = total(chain.terminated)
    exact = replace(capped, expected_return=total(chain.reward), finishes=finishes, cut_off=False)
    if math.isfinite(steps) or 1 - capped.finishes > RARELY_STUCK:
        return replace(exact, steps=steps)
    if math.isfinite(exact.expected_return):
        return exact
    return replace(capped, finishes=finishes if math.isfinite(finishes) else capped.finishes)


class _Tally(NamedTuple):
    """An update rule that learns nothing, and counts the episodes that end by themselves."""

    ended: Counts

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        self.ended[0] += move.terminated


def monte_carlo_return(problem: Problem, policy: Floats | LinearPolicy) -> ReturnStats:
    """Returns means over trials in the simulator. Every policy gets the same random numbers."""
    agent, tally = agent_following(problem, policy, _TRIAL_SEED), _Tally(np.zeros(1, np.int64))
    simulator, clock = problem.simulator(), agent.clock
    compiled = not (isinstance(simulator, Seedable) or calls_python(agent.features))
    run = bind_play(agent, tally, simulator)
    run(_TRIAL_MOVES if compiled else _UNCOMPILED_TRIAL_MOVES, UNLIMITED)
    run(UNLIMITED, max(MIN_TRIALS, clock.episodes + 1))
    trials = clock.episodes
    mean = clock.total_return / trials
    return ReturnStats(
        mean,
        clock.steps / trials,
        int(tally.ended[0]) / trials,
        agent.experience.visits / trials,
        clock.steps * (20 + 8 * (agent.features.max_active - 1) if compiled else _UNCOMPILED_COST),
        math.sqrt(max(0.0, clock.total_squares / trials - mean**2) / (trials - 1)),
    )
