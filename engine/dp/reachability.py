"""Which states can lead to which, whatever the probabilities and rewards."""

from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Ints
from engine.compiled import call, kernel
from engine.compiled.stopwatch import off_the_clock
from engine.dp.bellman import first_of
from engine.model import Model

_MAX_PASSES = 4


class SearchResult(NamedTuple):
    reached: Flags
    order: Ints
    """The states reached, nearest first."""
    route: Ints
    """By state, the edge that reached it, or NONE. Backwards, a pair that leads nearer."""


class _Edges(NamedTuple):
    """The edges out of state s are `edge[first[s] : first[s + 1]]`."""

    first: Ints
    edge: Ints
    head: Ints
    """By edge, the state that it leads to."""
    allowed: Flags


def reachable_states(model: Model, taken: Flags | None = None) -> Ints:
    """Returns the states in which an episode may have to act, nearest to the start first.

    `taken` says which pairs are used. By default all are.
    """
    allowed = ~model.terminated
    if taken is not None:
        allowed &= taken[model.outcome_pairs()]
    outcomes = np.arange(len(allowed), dtype=np.int32)
    edges = _Edges(
        model.first_outcome[model.choices.first_pair], outcomes, model.next_state, allowed
    )
    return _search(edges, model.start > 0, np.full(len(model.start), NONE, np.int32)).order


def topological_order(model: Model) -> Ints | None:
    """Returns the states, each after all that it can lead to, or None if there is a cycle."""
    order, path, resume = np.empty((3, model.choices.states), np.int32)
    resume[:] = NONE
    return order if call(_sort, model, order, path, resume, work=model.outcomes) else None


def plainly_ends(model: Model, allowed: Flags) -> bool:
    """Returns whether a few passes show that episodes end, whichever allowed pairs are taken.

    That is much quicker than reversing the graph. If they do not show it, it may still be so.
    """
    ending = ~model.choices.nonterminal()
    return bool(model.terminated.any()) and call(
        _mark_ending, model, allowed, ending, work=model.outcomes
    )


class Graph(NamedTuple):
    """A model's transitions, reversed. Its methods use only the pairs that are `allowed`."""

    model: Model
    state_of_pair: Ints
    ends: Flags
    """Which pairs may end the episode."""
    first_source: Ints
    source: Ints
    """The pairs that may lead to state s are `source[first_source[s] : first_source[s + 1]]`."""

    def backward_search(self, allowed: Flags, targets: Flags, or_end: bool) -> SearchResult:
        """Finds the states that may reach a target or, if `or_end`, the end of the episode."""
        route = first_of(self.model.choices, allowed & self.ends & or_end)
        route[targets] = NONE
        edges = _Edges(self.first_source, self.source, self.state_of_pair, allowed)
        return _search(edges, targets | (route != NONE), route)

    def closed(self, allowed: Flags, targets: Flags | bool = False) -> Flags:
        """Returns the most pairs that lead only to targets, or to states with such a pair."""
        allowed = allowed.copy()
        if not allowed.any():
            return allowed
        states = self.model.choices.states
        remaining = np.bincount(self.state_of_pair[allowed], minlength=states) + targets
        stack = np.empty(states, np.int32)
        call(_remove_dead_ends, self, allowed, remaining, stack, work=self.model.outcomes)
        return allowed

    def almost_surely_reach(self, allowed: Flags, targets: Flags) -> tuple[SearchResult, Flags]:
        """Finds the states that can surely end or reach a target, and the pairs to do so."""
        nonterminal = self.model.choices.nonterminal()
        while True:
            found = self.backward_search(allowed, targets, or_end=True)
            if found.reached[nonterminal].all():
                return found, allowed
            kept = self.closed(allowed & found.reached[self.state_of_pair], targets)
            if np.array_equal(kept, allowed):
                return found, allowed
            allowed = kept

    def end_components(self, allowed: Flags) -> tuple[Flags, Ints]:
        """Returns the pairs that can be repeated for ever, and a label for each state's component.

        These are the maximal end components of de Alfaro (1997).
        """
        with off_the_clock():
            from scipy.sparse import coo_array
            from scipy.sparse.csgraph import connected_components

        model, allowed = self.model, self.closed(allowed & ~self.ends)
        pairs, shape = model.outcome_pairs(), (model.choices.states,) * 2
        while True:
            kept = allowed[pairs]
            tails, heads = self.state_of_pair[pairs[kept]], model.next_state[kept]
            edges = coo_array((np.ones(len(tails)), (tails, heads)), shape)
            labels = connected_components(edges.tocsr(), connection="strong")[1]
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
    call(_reverse, graph, work=2 * model.outcomes)
    return graph


@kernel
def _reverse(graph: Graph) -> None:
    """Fills in a graph by a counting sort of the outcomes by next state."""
    model, first = graph.model, graph.first_source
    for outcome in range(len(model.next_state)):
        first[model.next_state[outcome] + 2] += not model.terminated[outcome]
    for state in range(1, len(first)):
        first[state] += first[state - 1]
    for pair in range(len(graph.state_of_pair)):
        for outcome in range(model.first_outcome[pair], model.first_outcome[pair + 1]):
            if model.terminated[outcome]:
                graph.ends[pair] = True
            else:
                slot = model.next_state[outcome] + 1
                graph.source[first[slot]] = pair
                first[slot] += 1


def _search(edges: _Edges, seeds: Flags, route: Ints) -> SearchResult:
    order, count = np.empty_like(route), int(np.count_nonzero(seeds))
    order[:count] = np.flatnonzero(seeds)
    count = call(
        _breadth_first, edges, SearchResult(seeds, order, route), count, work=len(edges.edge)
    )
    return SearchResult(seeds, order[:count], route)


@kernel
def _breadth_first(edges: _Edges, found: SearchResult, count: int) -> int:
    """Extends a search that has reached `count` states, and returns how many it reaches in all.

    SciPy's search would need a new matrix for each set of allowed edges.
    """
    done = 0
    while done < count:
        tail = found.order[done]
        done += 1
        for place in range(edges.first[tail], edges.first[tail + 1]):
            edge = edges.edge[place]
            state = edges.head[edge]
            if not found.reached[state] and edges.allowed[edge]:
                found.reached[state] = True
                found.route[state] = edge
                found.order[count] = state
                count += 1
    return count


@kernel
def _sort(model: Model, order: Ints, path: Ints, resume: Ints) -> bool:
    """A depth-first search, which stops at the first cycle.

    `resume` has each state's next outcome to follow, which is past its last once it is placed.
    """
    first_pair, first_outcome, placed = model.choices.first_pair, model.first_outcome, 0
    for root in range(len(order)):
        if resume[root] != NONE:
            continue
        path[0], resume[root], depth = root, first_outcome[first_pair[root]], 0
        while depth >= 0:
            state = path[depth]
            outcome = resume[state]
            resume[state] += 1
            if outcome == first_outcome[first_pair[state + 1]]:
                order[placed] = state
                placed, depth = placed + 1, depth - 1
            elif not model.terminated[outcome]:
                following = model.next_state[outcome]
                if resume[following] == NONE:
                    depth += 1
                    path[depth], resume[following] = following, first_outcome[first_pair[following]]
                elif resume[following] <= first_outcome[first_pair[following + 1]]:
                    return False
    return True


@kernel
def _mark_ending(model: Model, allowed: Flags, ending: Flags) -> bool:
    """Marks each state whose every allowed pair may end, or lead to a marked state."""
    for sweep in range(_MAX_PASSES):
        left = 0
        for place in range(len(ending)):
            state = len(ending) - 1 - place if sweep % 2 else place
            if not ending[state]:
                ending[state] = _leads_to(model, allowed, ending, state)
                left += not ending[state]
        if not left:
            return True
    return False


@kernel
def _leads_to(model: Model, allowed: Flags, ending: Flags, state: int) -> bool:
    for pair in range(model.choices.first_pair[state], model.choices.first_pair[state + 1]):
        if allowed[pair]:
            outcome, stop = model.first_outcome[pair] + 0, model.first_outcome[pair + 1]
            while not (model.terminated[outcome] or ending[model.next_state[outcome]]):
                outcome += 1
                if outcome == stop:
                    return False
    return True


@kernel
def _remove_dead_ends(graph: Graph, allowed: Flags, remaining: np.ndarray, stack: Ints) -> None:
    """Disallows each pair that may lead to a state with no remaining pairs, until none does."""
    count = 0
    for state in range(len(remaining)):
        if remaining[state] == 0:
            stack[count] = state
            count += 1
    while count:
        count -= 1
        dead_end = stack[count]
        for place in range(graph.first_source[dead_end], graph.first_source[dead_end + 1]):
            pair = graph.source[place]
            if allowed[pair]:
                allowed[pair] = False
                state = graph.state_of_pair[pair]
                remaining[state] -= 1
                if remaining[state] == 0:
                    stack[count] = state
                    count += 1
