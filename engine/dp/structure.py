"""What a planner needs to know of a model. The costly parts are worked out only if it asks."""

from functools import cached_property

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import bellman_of, one_hot, rewards_of
from engine.dp.error_bound import ErrorBound
from engine.dp.markov_chain import chain_values, induced_chain
from engine.dp.reachability import Graph, graph_of, plainly_ends, topological_order
from engine.dp.undiscounted import InfiniteValues, infinite_values
from engine.model import Model

_HUGE = 10_000_000
_MIN_DENSE = 10_000
"""With fewer outcomes, a search costs nothing."""


class Structure:
    def __init__(self, model: Model, gamma: float) -> None:
        self.model, self.gamma, self.rewards = model, gamma, rewards_of(model)
        self.bellman = bellman_of(model, self.rewards.expected, gamma)
        self.bound = ErrorBound(model, self.rewards, gamma)

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.model)

    def release_graph(self) -> None:
        """Frees a huge graph, whose memory matters more than the time to build it again."""
        if self.model.outcomes > _HUGE:
            vars(self).pop("graph", None)

    @cached_property
    def always_ends(self) -> bool:
        """Whether every policy is known to be proper."""
        return plainly_ends(self.model, np.ones(self.model.choices.pairs, np.bool_))

    @cached_property
    def infinite_values(self) -> InfiniteValues:
        """Where values are not finite at γ = 1."""
        choices = self.model.choices
        if self.rewards.highest < 0 or not self.always_ends:
            return infinite_values(self.graph)
        policy = np.where(choices.nonterminal(), choices.first_pair[:-1], np.int32(NONE))
        no_pairs = np.zeros(choices.pairs, np.bool_)
        return InfiniteValues(np.zeros(choices.states), policy, no_pairs, oscillates=False)

    def sweep_order(self, states: Ints) -> Ints:
        """Returns these states in an order in which each depends mostly on those before it.

        Without cycles it depends on those alone. Otherwise, states nearer the end come first.
        """
        model, swept = self.model, np.zeros(self.model.choices.states, np.bool_)
        swept[states] = True
        if (order := topological_order(model)) is not None:
            return order[swept[order]]
        if model.outcomes > max(len(swept) ** 2 / 4, _MIN_DENSE):  # All are about equally near.
            return states
        pairs = np.repeat(swept, np.diff(model.choices.first_pair))
        found = self.graph.backward_search(pairs, np.zeros_like(swept), or_end=True)
        return np.append(found.order, np.flatnonzero(swept & ~found.reached).astype(np.int32))

    def lower_bound(self) -> Floats:
        """At γ = 1, the values of a policy that surely ends or stays in a free loop."""
        chain = induced_chain(self.model, one_hot(self.model.choices, self.infinite_values.policy))
        known = self.infinite_values.values
        return np.where(np.isfinite(known), chain_values(chain, 1).values, known)
