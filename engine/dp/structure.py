"""What can lead where in a model, worked out once and only if a planner asks."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.bellman import one_hot
from engine.dp.markov_chain import chain_values, induced_chain
from engine.dp.reachability import Graph, graph_of
from engine.dp.undiscounted import InfiniteValues, infinite_values
from engine.model import Model


class Structure:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.model)

    @cached_property
    def infinite_values(self) -> InfiniteValues:
        """Where values are not finite at γ = 1."""
        return infinite_values(self.graph)

    def sweep_order(self, states: Ints) -> Ints:
        """Returns these states in an order in which each depends mostly on those before it.

        Without cycles it depends on those alone. Otherwise, states nearer the end come first.
        """
        swept = np.zeros(self.model.choices.states, np.bool_)
        swept[states] = True
        if (order := self.graph.topological_order()) is not None:
            return order[swept[order]]
        pairs = np.repeat(swept, np.diff(self.model.choices.first_pair))
        found = self.graph.backward_search(pairs, np.zeros_like(swept), or_end=True)
        return np.append(found.order, np.flatnonzero(swept & ~found.reached).astype(np.int32))

    def lower_bound(self) -> Floats:
        """At γ = 1, the values of a policy that surely ends or stays in a free loop."""
        chain = induced_chain(self.model, one_hot(self.model.choices, self.infinite_values.policy))
        known = self.infinite_values.values
        return np.where(np.isfinite(known), chain_values(chain, 1).values, known)
