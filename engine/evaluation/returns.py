"""What a policy earns: exactly where the model is known, and otherwise by trying it."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.algorithm import UNLIMITED
from engine.arrays import Counts, Floats, Ints
from engine.compiled import bind, call, kernel
from engine.dp.bellman import TINY, backup
from engine.dp.markov_chain import chain_values, from_start, induced_chain
from engine.learners.agent import Agent, Move, bind_play
from engine.learners.learner import new_agent
from engine.model import Model
from engine.problem import Problem
from engine.simulator import Seedable

NEGLIGIBLE = 1e-14
"""Episodes count as over once their next move could add no more than this share of the return."""
RARELY_STUCK = 1e-5
"""So small a chance of never finishing does not cost a policy its return: the step cap ends it."""
MIN_TRIALS = 100
_TRIAL_MOVES, _UNCOMPILED_TRIAL_MOVES = 200_000, 15_000
_UNCOMPILED_COST = 5000
"""A move in a Gymnasium environment takes about as long as so many outcomes of a model."""
_TRIAL_SEED = 1 << 40
"""Apart from every seed that a learner can have."""


@dataclass(frozen=True, eq=False)
class ReturnStats:
    """Undiscounted, and averaged over the start states. NaN where a figure has no meaning."""

    expected_return: float
    steps: float
    finishes: float
    """The chance that an episode ends by itself."""
    visits: Floats
    """By state, the expected number of moves made from it."""
    cost: int
    """Of finding this out, in outcomes visited."""
    standard_error: float | None = None
    """Of the return, if it was measured and is not exact."""
    cut_off: bool = False
    """Whether the figures leave out episodes that are still going at the step cap or time limit."""
    magnitude: float = 0.0
    """The return if every reward counted as positive, which rounding errors are a share of."""


class _StateDistribution(NamedTuple):
    """Where an episode may be at one move: the states, and the chance of each."""

    states: Ints
    probability: Floats


def finite_horizon_return(model: Model, probs: Floats, moves: int) -> ReturnStats:
    """The exact worth of an episode that is cut off after so many moves."""
    taken, states = np.flatnonzero(probs), model.choices.states
    first_taken, visits = np.searchsorted(taken, model.choices.first_pair), np.zeros(states)
    now = _StateDistribution(np.empty(states, np.int32), model.start.copy())
    following = _StateDistribution(np.empty(states, np.int32), np.zeros(states))
    spread = bind(_propagate, model, first_taken, taken, probs, now, following, visits)
    earned, magnitude, going, cut_off, cost = spread(moves)
    steps = float(visits.sum())
    return ReturnStats(earned, steps, max(0.0, 1 - going), visits, cost, None, cut_off, magnitude)


@kernel
def _propagate(
    model: Model,
    first_taken: Counts,
    taken: Counts,
    probs: Floats,
    now: _StateDistribution,
    following: _StateDistribution,
    visits: Floats,
    moves: int,
) -> tuple[float, float, float, bool, int]:
    count = cost = 0
    largest_reward = TINY
    for pair in taken:
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            largest_reward = max(largest_reward, abs(model.reward[outcome]))
    for state in range(len(visits)):
        now.states[count] = state
        count += now.probability[state] > 0
    earned, magnitude, going, negligible = 0.0, 0.0, 1.0, 0.0
    while moves and going > negligible:
        moves, going, reached = moves - 1, 0.0, 0
        for place in range(count):
            state = now.states[place]
            here, now.probability[state] = now.probability[state], 0.0
            visits[state] += here
            # What is left far behind would sink to subnormal numbers, which are slow.
            if here <= 1e-16 * negligible + TINY:
                continue
            for entry in range(first_taken[state], first_taken[state + 1]):
                pair = taken[entry]
                for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
                    probability = here * probs[pair] * model.probability[outcome]
                    earned += probability * model.reward[outcome]
                    magnitude += probability * abs(model.reward[outcome])
                    cost += 1
                    if probability and not model.terminated[outcome]:
                        there = model.next_state[outcome]
                        if not following.probability[there]:
                            following.states[reached] = there
                            reached += 1
                        following.probability[there] += probability
                        going += probability
        now, following, count = following, now, reached
        negligible = NEGLIGIBLE
        if largest_reward > TINY:
            negligible *= min(1.0, magnitude / largest_reward)
    return earned, magnitude, going, going > negligible, cost


def total_return(model: Model, probs: Floats, capped: ReturnStats) -> ReturnStats:
    """The exact worth of an episode with no time limit, given its worth within some cap."""
    if not capped.cut_off:
        return capped
    chain = from_start(induced_chain(model, probs))

    def total(rewards: np.ndarray) -> float:
        values, reliable, _ = chain_values(chain._replace(reward=rewards.astype(np.float64)), 1)
        return chain.at_start(values) if reliable else math.nan

    steps = total(np.ones(len(chain.reward)))
    finishes = 1.0 if math.isfinite(steps) else total(chain.terminated)
    exact = replace(capped, expected_return=total(chain.reward), finishes=finishes, cut_off=False)
    if math.isfinite(steps) or 1 - capped.finishes > RARELY_STUCK:
        return replace(exact, steps=steps)
    if math.isfinite(exact.expected_return):
        return exact
    return replace(capped, finishes=finishes if math.isfinite(finishes) else capped.finishes)


def backward_induction(model: Model, moves: int) -> float:
    """The most that can be earned in so many moves, by a policy that watches the clock."""
    values, later = np.zeros(model.choices.states), np.zeros(model.choices.states)
    call(_back_up_to_horizon, model, values, later, np.empty(model.choices.pairs), moves)
    return model.at_start(values)


@kernel
def _back_up_to_horizon(model: Model, values: Floats, later: Floats, q: Floats, moves: int) -> None:
    for _ in range(moves):
        for state in range(len(values)):
            later[state] = values[state]
        settled = True
        for state in range(len(values)):
            if model.choices.first_pair[state] < model.choices.first_pair[state + 1]:
                values[state] = backup(model, state, later, 1.0, q)
                settled &= values[state] == later[state]
        if settled:
            return


class _Tally(NamedTuple):
    """Learns nothing, and counts the episodes that end by themselves."""

    ended: Counts

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        self.ended[0] += move.terminated


def monte_carlo_return(problem: Problem, probs: Floats) -> ReturnStats:
    """The mean over trials in the simulator, which are the same for every policy."""
    agent, tally = new_agent(problem, {"seed": _TRIAL_SEED}, probs), _Tally(np.zeros(1, np.int64))
    simulator, clock = problem.simulator(), agent.clock
    compiled = not isinstance(simulator, Seedable)
    run = bind_play(agent, tally, simulator)
    run(_TRIAL_MOVES if compiled else _UNCOMPILED_TRIAL_MOVES, UNLIMITED)
    run(UNLIMITED, max(MIN_TRIALS, clock.episodes + 1))
    trials = clock.episodes
    mean = clock.total_return / trials
    return ReturnStats(
        mean,
        clock.steps / trials,
        int(tally.ended[0]) / trials,
        agent.visits / trials,
        clock.steps * (20 if compiled else _UNCOMPILED_COST),
        math.sqrt(max(0.0, clock.total_squares / trials - mean**2) / (trials - 1)),
    )
