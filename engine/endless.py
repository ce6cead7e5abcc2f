"""At γ = 1 an episode that never ends may have no finite value. This finds where, exactly."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.bellman import action_values, best_pairs, best_values, first_of
from engine.graph import Graph
from engine.model import Model, restrict

_NO_GAIN = 1e-10
"""A loop breaks even if its reward per move is below this share of its largest reward."""
_MOST_SWEEPS = 100_000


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
    rewards[np.abs(rewards) <= 1e-14 * model.expectation(np.abs(model.reward))] = 0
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
    """A pair for each state in a loop that gains for ever, and the states in ones that tie."""
    states = graph.model.choices.states
    earning, even = np.full(states, NONE, np.int32), np.zeros(states, np.bool_)
    if (graph.closed(~graph.ends) & (rewards > 0)).any():
        looping, labels = graph.loops()
        looping &= np.isin(labels, labels[graph.owner[looping & (rewards > 0)]])[graph.owner]
        if looping.any():
            inside = restrict(graph.model, looping)
            signs, pairs = _gain_signs(inside, labels)
            earning[signs > 0] = np.flatnonzero(looping)[pairs[signs > 0]]
            even = (signs == 0) & inside.choices.live()
    return earning, even


def _gain_signs(model: Model, labels: Ints) -> tuple[Floats, Ints]:
    """The sign of the best reward per move in each state's loop, and a policy that earns it.

    The gain lies between the least and the most that a sweep adds (Odoni, 1969). Half steps keep
    a periodic loop from swinging.
    """
    live = model.choices.live()
    loop = np.unique(labels[live], return_inverse=True)[1]
    grouped, firsts = np.argsort(loop), np.cumsum(np.bincount(loop)) - np.bincount(loop)
    values, small = np.zeros(len(live)), _NO_GAIN * np.abs(model.reward).max()
    for _ in range(_MOST_SWEEPS):
        q = action_values(model, values, 1)
        added = best_values(model.choices, q) - values
        low, high = (way.reduceat(added[live][grouped], firsts) for way in (np.minimum, np.maximum))
        if ((low > small) | (high < -small) | (high - low <= small)).all():
            break
        values += added / 2
    signs = np.zeros(len(live))
    signs[live] = np.where(np.abs(low + high) > 2 * small, np.sign(low + high), 0)[loop]
    return signs, first_of(model.choices, best_pairs(model.choices, q, 0))
