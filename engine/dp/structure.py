"""What can lead where in a model, worked out once and only if a planner asks."""

from functools import cached_property

import numpy as np

from engine.arrays import Floats
from engine.dp.bellman import chances_of
from engine.dp.markov_chain import chain_values, follow
from engine.dp.reachability import Graph, graph_of
from engine.dp.undiscounted import Prospects, prospects
from engine.model import Model


class Structure:
    def __init__(self, model: Model) -> None:
        self.model = model

    @cached_property
    def graph(self) -> Graph:
        return graph_of(self.model)

    @cached_property
    def prospects(self) -> Prospects:
        """Where values are not finite at γ = 1."""
        return prospects(self.graph)

    def lower_bound(self) -> Floats:
        """At γ = 1, the values of a policy that surely ends or stays in a free loop."""
        chain = follow(self.model, chances_of(self.model.choices, self.prospects.policy))
        known = self.prospects.values
        return np.where(np.isfinite(known), chain_values(chain, 1).values, known)
