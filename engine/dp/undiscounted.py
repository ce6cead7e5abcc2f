"""At γ = 1 an episode that never ends may have no finite value. This finds where, exactly."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import action_values, best_pairs, first_of, one_hot
from engine.dp.linear_system import solve_values
from engine.dp.reachability import Graph
from engine.model import restrict

_NO_GAIN = 1e-14
"""A sum counts as 0 if it is below this share of the size of its terms."""


class InfiniteValues(NamedTuple):
    values: Floats
    """+∞ or −∞ where the optimal value is, NaN where the sum has no limit, and 0 elsewhere."""
    policy: Ints
    """Earns +∞ where it can. Wherever the value is finite, it rests or surely finishes."""
    zero_reward_pairs: Flags
    """The pairs with which an agent can earn nothing from here on."""
    oscillates: bool
    """Whether some loop's gains and losses cancel, so that sweeps from 0 might never settle."""


def infinite_values(graph: Graph) -> InfiniteValues:
    model, choices = graph.model, graph.model.choices
    rewards = model.expectation(model.reward)
    rewards[np.abs(rewards) <= _NO_GAIN * model.expectation(np.abs(model.reward))] = 0
    zero_reward_pairs = graph.closed(rewards == 0)
    resting, earning, even = first_of(choices, zero_reward_pairs), *_gainful_loops(graph, rewards)
    positive_gain, anything = earning != NONE, np.ones(choices.pairs, np.bool_)

    safe, safe_pairs = graph.almost_surely_reach(anything, positive_gain | (resting != NONE))
    enriched = graph.backward_search(safe_pairs, positive_gain, or_end=False)
    values = np.where(safe.reached | ~choices.nonterminal(), 0, -np.inf)
    if not safe.reached.all():
        values[
            (values < 0)
            & graph.backward_search(anything, positive_gain | even, or_end=False).reached
        ] = np.nan
    values[enriched.reached] = np.inf

    policy = first_of(choices, anything)
    for better in (safe.route, resting, enriched.route, earning):
        policy = np.where(better != NONE, better, policy)
    return InfiniteValues(values, policy, zero_reward_pairs, bool(even.any()))


def _gainful_loops(graph: Graph, rewards: Floats) -> tuple[Ints, Flags]:
    """A pair for each state in a loop that gains for ever, and the states in ones that tie.

    This is policy iteration with the option to quit for nothing. If an improvement no longer
    quits, the loop that it closes must gain. If none does, a loop can at best break even.
    """
    model, choices = graph.model, graph.model.choices
    earning, values = np.full(choices.states, NONE, np.int32), np.zeros(choices.states)
    if not (graph.closed(~graph.ends) & (rewards > 0)).any():
        return earning, np.zeros(choices.states, np.bool_)
    looping, labels = graph.end_components(~graph.ends)
    policy, tried = earning.copy(), set()
    sizes = model._replace(reward=np.abs(model.reward))
    while True:
        gains = np.where(looping, action_values(model, values, 1) - values[graph.owner], -np.inf)
        noise = _NO_GAIN * action_values(sizes, values, 1)
        better = first_of(choices, best_pairs(choices, gains - noise, 0) & (gains > noise))
        policy = np.where(better != NONE, better, policy)
        if (fingerprint := hash(policy.tobytes())) in tried:
            break
        tried.add(fingerprint)
        if len(trapped := graph.owner[graph.closed(one_hot(choices, policy) > 0)]):
            earning[trapped] = policy[trapped]
            decided = np.isin(labels, labels[trapped])
            looping[decided[graph.owner]], policy[decided] = False, NONE
        chain = restrict(model, one_hot(choices, policy) > 0)
        values = solve_values(chain, policy != NONE, 1).values
    tying, _ = graph.end_components(gains >= -noise)
    return earning, np.bincount(graph.owner[tying & (rewards != 0)], minlength=len(values)) > 0
