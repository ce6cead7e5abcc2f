"""At γ = 1 an episode that never ends may have no finite value. This finds where, exactly."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import action_values, best_pairs, chances_of, first_of
from engine.dp.linear_system import totals
from engine.dp.reachability import Graph
from engine.model import restrict

_NO_GAIN = 1e-14
"""A sum counts as 0 if it is below this share of the size of its terms."""


class Prospects(NamedTuple):
    values: Floats
    """+∞ or −∞ where the optimal value is, NaN where the sum has no limit, and 0 elsewhere."""
    policy: Ints
    """Earns +∞ where it can. Wherever the value is finite, it rests or surely finishes."""
    rests: Flags
    """The pairs with which an agent can earn nothing from here on."""
    seesaws: bool
    """Whether some loop's gains and losses cancel, so that sweeps from 0 might never settle."""


def prospects(graph: Graph) -> Prospects:
    model, choices = graph.model, graph.model.choices
    rewards = model.expectation(model.reward)
    rewards[np.abs(rewards) <= _NO_GAIN * model.expectation(np.abs(model.reward))] = 0
    rests = graph.closed(rewards == 0)
    resting, earning, even = first_of(choices, rests), *_gainful_loops(graph, rewards)
    rich, anything = earning != NONE, np.ones(choices.pairs, np.bool_)

    safe, safe_pairs = graph.surely(anything, rich | (resting != NONE))
    enriched = graph.search(safe_pairs, rich, or_end=False)
    values = np.where(safe.reached | ~choices.live(), 0, -np.inf)
    if not safe.reached.all():
        values[(values < 0) & graph.search(anything, rich | even, or_end=False).reached] = np.nan
    values[enriched.reached] = np.inf

    policy = first_of(choices, anything)
    for better in (safe.route, resting, enriched.route, earning):
        policy = np.where(better != NONE, better, policy)
    return Prospects(values, policy, rests, bool(even.any()))


def _gainful_loops(graph: Graph, rewards: Floats) -> tuple[Ints, Flags]:
    """A pair for each state in a loop that gains for ever, and the states in ones that tie.

    This is policy iteration with the option to quit for nothing. If an improvement no longer
    quits, the loop that it closes must gain. If none does, a loop can at best break even.
    """
    model, choices = graph.model, graph.model.choices
    earning, values = np.full(choices.states, NONE, np.int32), np.zeros(choices.states)
    if not (graph.closed(~graph.ends) & (rewards > 0)).any():
        return earning, np.zeros(choices.states, np.bool_)
    looping, labels = graph.loops(~graph.ends)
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
        if len(trapped := graph.owner[graph.closed(chances_of(choices, policy) > 0)]):
            earning[trapped] = policy[trapped]
            decided = np.isin(labels, labels[trapped])
            looping[decided[graph.owner]], policy[decided] = False, NONE
        chain = restrict(model, chances_of(choices, policy) > 0)
        values = totals(chain, policy != NONE, 1).values
    tying, _ = graph.loops(gains >= -noise)
    return earning, np.bincount(graph.owner[tying & (rewards != 0)], minlength=len(values)) > 0
