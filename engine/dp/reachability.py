"""What can lead where in a model, whatever the chances and rewards."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Ints
from engine.compiled import call, kernel
from engine.compiled.stopwatch import off_the_clock
from engine.dp.bellman import first_of
from engine.model import Model


class SearchResult(NamedTuple):
    """The result of a search backwards."""

    reached: Flags
    order: Ints
    """The states reached, nearest first."""
    route: Ints
    """By state, a pair that may lead one step nearer. NONE at a target."""


class Graph(NamedTuple):
    """A model's arrows, reversed. Methods take the pairs that are `allowed`."""

    model: Model
    owner: Ints
    ends: Flags
    """Which pairs may end the episode."""
    first_source: Ints
    source: Ints
    """The pairs that may lead on to state s stand from `first_source[s]` to the next."""

    def backward_search(self, allowed: Flags, targets: Flags, or_end: bool) -> SearchResult:
        """The states that may reach a target or, if `or_end`, the end of the episode."""
        route = first_of(self.model.choices, allowed & self.ends & or_end)
        route[targets] = NONE
        reached = targets | (route != NONE)
        order, seeds = np.empty_like(route), np.flatnonzero(reached)
        order[: len(seeds)] = seeds
        count = call(_search, self, allowed, SearchResult(reached, order, route), len(seeds))
        return SearchResult(reached, order[:count], route)

    def closed(self, allowed: Flags, targets: Flags | bool = False) -> Flags:
        """Without the pairs that may lead to a state which has none left and is no haven."""
        allowed = allowed.copy()
        left = np.bincount(self.owner[allowed], minlength=self.model.choices.states) + targets
        call(_peel, self, allowed, left, np.empty(len(left), np.int32))
        return allowed

    def almost_surely_reach(self, allowed: Flags, targets: Flags) -> tuple[SearchResult, Flags]:
        """The states that can be sure to end or reach a target, and the pairs that keep it so."""
        while True:
            found = self.backward_search(allowed, targets, or_end=True)
            kept = self.closed(allowed & found.reached[self.owner], targets)
            if np.array_equal(kept, allowed):
                return found, allowed
            allowed = kept

    def end_components(self, allowed: Flags) -> tuple[Flags, Ints]:
        """The pairs that can be taken again and again for ever, and a label for each state's loop.

        These are the maximal end components of de Alfaro (1997).
        """
        with off_the_clock():
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

        model, allowed = self.model, self.closed(allowed & ~self.ends)
        pairs, shape = model.outcome_pairs(), (model.choices.states,) * 2
        while True:
            kept = allowed[pairs]
            tails, heads = self.owner[pairs[kept]], model.next_state[kept]
            arrows = coo_array((np.ones(len(tails)), (tails, heads)), shape)
            labels = connected_components(arrows.tocsr(), connection="strong")[1]
            if not len(leaving := pairs[kept][labels[tails] != labels[heads]]):
                return allowed, labels
            allowed[leaving] = False
            allowed = self.closed(allowed)


def graph_of(model: Model) -> Graph:
    choices = model.choices
    graph = Graph(
        model,
        choices.state_of_pair(),
        np.zeros(choices.pairs, np.bool_),
        np.zeros(choices.states + 2, np.int32),
        np.empty(len(model.next_state), np.int32),
    )
    call(_reverse, graph)
    return graph


@kernel
def _reverse(graph: Graph) -> None:
    """A counting sort of the outcomes by next state."""
    model, first = graph.model, graph.first_source
    for outcome in range(len(model.next_state)):
        first[model.next_state[outcome] + 2] += not model.terminated[outcome]
    for state in range(1, len(first)):
        first[state] += first[state - 1]
    for pair in range(len(graph.owner)):
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            if model.terminated[outcome]:
                graph.ends[pair] = True
            else:
                slot = model.next_state[outcome] + 1
                graph.source[first[slot]] = pair
                first[slot] += 1


@kernel
def _search(graph: Graph, allowed: Flags, found: SearchResult, count: int) -> int:
    done = 0
    while done < count:
        target = found.order[done]
        done += 1
        for place in range(graph.first_source[target], graph.first_source[target + 1]):
            pair = graph.source[place]
            state = graph.owner[pair]
            if not found.reached[state] and allowed[pair]:
                found.reached[state], found.route[state], found.order[count] = True, pair, state
                count += 1
    return count


@kernel
def _peel(graph: Graph, allowed: Flags, left: np.ndarray, stack: Ints) -> None:
    count = 0
    for state in range(len(left)):
        if left[state] == 0:
            stack[count] = state
            count += 1
    while count:
        count -= 1
        stranded = stack[count]
        for place in range(graph.first_source[stranded], graph.first_source[stranded + 1]):
            pair = graph.source[place]
            if allowed[pair]:
                allowed[pair] = False
                left[graph.owner[pair]] -= 1
                if left[graph.owner[pair]] == 0:
                    stack[count] = graph.owner[pair]
                    count += 1
