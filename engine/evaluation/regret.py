"""Where a policy loses against the optimum, and how much each state's choice costs."""

from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.dp.bellman import RESOLUTION, best_values
from engine.dp.linear_system import expected_visits
from engine.dp.markov_chain import induced_chain
from engine.dp.reachability import graph_of, reachable_states
from engine.evaluation.evaluator import ExactValues
from engine.model import Model, StateActions


class Costs(NamedTuple):
    """By state."""

    per_visit: Floats
    per_episode: Floats
    stays: Flags
    """Where the policy loses by staying for good, although no single move has a regret."""


def regrets(choices: StateActions, optimum: ExactValues, probs: Floats) -> Floats:
    """By state, V*(s) − Q*(s, π): what a policy's choice gives up, with perfect play afterwards."""
    state_of_pair, wrong = choices.state_of_pair(), np.flatnonzero((probs > 0) & ~optimum.best)
    best = best_values(choices, optimum.q)[state_of_pair[wrong]]
    with np.errstate(invalid="ignore"):
        shortfall = probs[wrong] * (best - optimum.q[wrong])
    # An action whose rewards add up to no limit is worse than any that has a value.
    no_limit = np.isnan(optimum.q[wrong]) & (best > -np.inf)
    shortfall = np.where(no_limit, np.inf, np.nan_to_num(shortfall, nan=0, posinf=np.inf))
    return np.bincount(state_of_pair[wrong], shortfall, choices.states).astype(np.float64)


def costs_of(
    model: Model, optimum: ExactValues, own: ExactValues, probs: Floats, gamma: float
) -> Costs:
    """Splits V* − V at the start among the states (the performance difference lemma).

    Each visit to a state costs its regret. At γ = 1 a policy can also lose with no regret at all,
    by staying for good in a loop from which the optimum moves on.
    """
    chain, choices = induced_chain(model, probs), model.choices
    per_visit, nonterminal = regrets(choices, optimum, probs), choices.nonterminal()
    reachable, recurrent = np.zeros((2, choices.states), np.bool_)
    reachable[reachable_states(chain)] = True
    if gamma < 1:
        visits = expected_visits(chain, reachable & nonterminal, gamma)
        return Costs(per_visit, _times(per_visit, visits), np.zeros_like(nonterminal))

    graph = graph_of(chain)
    looping, labels = graph.end_components(~graph.ends)
    recurrent[graph.state_of_pair[looping]] = True
    visits = expected_visits(chain, reachable & nonterminal & ~recurrent, 1)
    moves = (
        visits[graph.state_of_pair[chain.outcome_pairs()]] * chain.probability * ~chain.terminated
    )
    arrivals = chain.start + np.bincount(chain.next_state, moves, choices.states)
    visits[reachable & recurrent] = np.inf
    per_episode = _times(per_visit, visits)

    departs = nonterminal & (np.append(probs, 1)[optimum.policy] < 1) & (per_visit == 0)
    with np.errstate(invalid="ignore"):
        shortfall = np.where(np.isnan(own.values), np.inf, optimum.values - own.values)
    short = (optimum.values > -np.inf) & (shortfall > RESOLUTION * optimum.magnitudes)
    has_regret = np.bincount(labels, per_visit > 0)[labels] > 0
    unbounded = optimum.values == np.inf
    stays = departs & short & (unbounded | (recurrent & ~has_regret))
    # A loop's loss is shared among its states in which the optimum does something else.
    shares = np.bincount(labels, arrivals)[labels] / np.bincount(labels, stays)[labels].clip(1)
    per_visit[stays] = shortfall[stays]
    per_episode[stays] = _times(shortfall, np.where(unbounded, reachable, shares))[stays]
    return Costs(per_visit, per_episode, stays)


def _times(amounts: Floats, counts: Floats) -> Floats:
    """A product in which 0 × ∞ is 0."""
    product: Floats = np.where(counts == 0, 0, amounts) * np.where(amounts == 0, 0, counts)
    return product
