"""At γ = 1 an episode that never ends may have no finite return. This finds where that is so."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import action_values, best_pairs, first_of, taken_by
from engine.dp.linear_system import solve_values
from engine.dp.reachability import Graph
from engine.model import restrict

_NO_GAIN = 1e-14
"""A sum counts as 0 if it is below this share of the size of its terms."""


class InfiniteValues(NamedTuple):
    values: Floats
    """+∞ or −∞ where the optimal value is, NaN where the sum has no limit, and 0 elsewhere."""
    policy: Ints
    """Earns +∞ where it can. Where the value is finite, it surely ends or enters a free loop."""
    zero_reward_pairs: Flags
    """The pairs of free loops: with these alone, every reward from here on is 0 on average."""
    oscillates: bool
    """Whether some loop's gains and losses cancel, so that sweeps from 0 might never settle."""


def infinite_values(graph: Graph) -> InfiniteValues:
    model, choices = graph.model, graph.model.choices
    every_pair = np.ones(choices.pairs, np.bool_)
    if model.reward.max() < 0:
        return _when_every_move_costs(graph, every_pair)
    rewards = model.expectation(model.reward)
    if model.reward.min() < 0 < model.reward.max():
        rewards[np.abs(rewards) <= _NO_GAIN * model.expectation(np.abs(model.reward))] = 0
    zero_reward_pairs = graph.closed(rewards == 0)
    free_policy = first_of(choices, zero_reward_pairs)
    gaining_policy, zero_gain = _gains_of_end_components(graph, rewards)
    positive_gain = gaining_policy != NONE

    # A safe state can avoid paying for ever.
    safe, safe_pairs = graph.almost_surely_reach(every_pair, positive_gain | (free_policy != NONE))
    unbounded = graph.backward_search(safe_pairs, positive_gain, or_end=False)
    values = np.where(safe.reached | ~choices.nonterminal(), 0, -np.inf)
    if not safe.reached.all():
        may_gain = graph.backward_search(every_pair, positive_gain | zero_gain, or_end=False)
        values[(values < 0) & may_gain.reached] = np.nan
    values[unbounded.reached] = np.inf

    policy = first_of(choices, every_pair)
    for better in (safe.route, free_policy, unbounded.route, gaining_policy):
        policy = np.where(better != NONE, better, policy)
    return InfiniteValues(values, policy, zero_reward_pairs, bool(zero_gain.any()))


def _when_every_move_costs(graph: Graph, every_pair: Flags) -> InfiniteValues:
    """No loop is free, so a value is finite just where the episode can surely be ended."""
    choices = graph.model.choices
    safe, _ = graph.almost_surely_reach(every_pair, np.zeros(choices.states, np.bool_))
    values = np.where(safe.reached | ~choices.nonterminal(), 0, -np.inf)
    policy = np.where(safe.reached, safe.route, first_of(choices, every_pair))
    return InfiniteValues(values, policy, ~every_pair, oscillates=False)


def _gains_of_end_components(graph: Graph, rewards: Floats) -> tuple[Ints, Flags]:
    """Returns a pair for each state in a loop of positive gain, and the states of zero gain.

    A loop's gain is its average reward a move. This is policy iteration with an extra action, to
    quit with a reward of 0. If an improved policy no longer quits, the loop that it closes must
    have a positive gain. If none does, the gain of a loop is at most 0.
    """
    model, choices = graph.model, graph.model.choices
    earning, values = np.full(choices.states, NONE, np.int32), np.zeros(choices.states)
    if not (graph.closed(~graph.ends) & (rewards > 0)).any():
        return earning, np.zeros(choices.states, np.bool_)
    looping, labels = graph.end_components(~graph.ends)
    policy, tried = earning.copy(), set()
    sizes = model._replace(reward=np.abs(model.reward))
    while True:
        gains = np.where(
            looping, action_values(model, values, 1) - values[graph.state_of_pair], -np.inf
        )
        noise = _NO_GAIN * action_values(sizes, values, 1)
        better = first_of(choices, best_pairs(choices, gains - noise, 0) & (gains > noise))
        policy = np.where(better != NONE, better, policy)
        if (fingerprint := hash(policy.tobytes())) in tried:
            break
        tried.add(fingerprint)
        if len(trapped := graph.state_of_pair[graph.closed(taken_by(choices, policy))]):
            earning[trapped] = policy[trapped]
            decided = np.isin(labels, labels[trapped])
            looping[decided[graph.state_of_pair]], policy[decided] = False, NONE
        chain = restrict(model, taken_by(choices, policy))
        values = solve_values(chain, policy != NONE, 1).values
    break_even, _ = graph.end_components(gains >= -noise)
    return earning, np.bincount(
        graph.state_of_pair[break_even & (rewards != 0)], minlength=len(values)
    ) > 0
