"""The Markov chain that a policy induces, and its values, from the linear system V = R + γ P V."""

import numpy as np

from engine.arrays import Floats
from engine.dp.linear_system import MAX_EXPECTED_STEPS, Solution, expected_visits, solve_values
from engine.dp.reachability import graph_of, reachable_states
from engine.dp.undiscounted import infinite_values
from engine.model import Model, StateActions, offsets, restrict


def induced_chain(model: Model, probs: Floats) -> Model:
    """Returns the model in which each state has one action: to follow the policy."""
    taken = restrict(model, probs > 0)
    nonterminal = taken.choices.nonterminal()
    first_pair = offsets(nonterminal)
    firsts = np.append(taken.choices.first_pair[:-1][nonterminal], taken.choices.pairs)
    shares = np.repeat(probs[probs > 0], np.diff(taken.first_outcome))
    return taken._replace(
        choices=StateActions(first_pair, np.zeros(first_pair[-1], np.int32)),
        first_outcome=taken.first_outcome[firsts],
        probability=taken.probability * shares,
    )


def from_start(chain: Model) -> Model:
    """Returns the chain without the states that an episode never reaches."""
    reachable = np.zeros(chain.choices.states, np.bool_)
    reachable[reachable_states(chain)] = True
    return restrict(chain, reachable[chain.choices.nonterminal()])


def chain_values(chain: Model, gamma: float, max_steps: float = MAX_EXPECTED_STEPS) -> Solution:
    """Returns the values of an `induced_chain`. At γ = 1 some may not be finite."""
    unknown = chain.choices.nonterminal()
    if gamma < 1:
        return solve_values(chain, unknown, gamma, np.inf)
    infinite = infinite_values(graph_of(chain))
    unknown[unknown.copy()] = ~infinite.zero_reward_pairs
    solution = solve_values(chain, unknown & np.isfinite(infinite.values), 1, max_steps)
    return solution._replace(values=infinite.values + solution.values)


def average_reward(chain: Model) -> float:
    """Returns the long-run reward a move, from the start, of a chain that never ends.

    A recurrent class earns the reward between two visits to one of its states, divided by the moves
    between them. The start earns the mean of that over the classes in which it may end up.
    """
    chain = from_start(chain)
    graph, nonterminal = graph_of(chain), chain.choices.nonterminal()
    recurrent_pairs, labels = graph.end_components(~graph.ends)
    recurrent = graph.state_of_pair[recurrent_pairs]
    # Returns to a state that is seldom visited take too long to solve for, so take the likeliest.
    visits = expected_visits(chain, nonterminal, 1 - 1e-6, rounds=1)
    recurrent = recurrent[np.argsort(-visits[recurrent], kind="stable")]
    anchors = recurrent[np.unique(labels[recurrent], return_index=True)[1]]
    until_anchor = chain._replace(terminated=np.isin(chain.next_state, anchors))
    from_anchors = np.bincount(anchors, minlength=chain.choices.states).astype(np.float64)
    cycle = expected_visits(until_anchor._replace(start=from_anchors), nonterminal, 1)[nonterminal]
    rewards, moves = (
        np.bincount(labels[nonterminal], weights)[labels[anchors]]
        for weights in (cycle * chain.expectation(chain.reward), cycle)
    )
    if len(anchors) == 1:
        return float(rewards[0] / moves[0])
    gains = np.zeros(chain.choices.states)
    gains[anchors] = rewards / moves
    on_arrival = until_anchor._replace(reward=gains[chain.next_state])
    return chain.at_start(solve_values(on_arrival, nonterminal, 1, np.inf).values)
