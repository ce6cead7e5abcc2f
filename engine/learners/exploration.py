"""How the behaviour policy chooses actions. No update rule knows which kind it runs under.

A way of exploring needs a branch in `choose` and one in `expected_value`.
"""

from engine.arrays import NONE, Floats
from engine.compiled import kernel
from engine.learners.agent import FROM_PROBS, Agent, best_value, first_allowed, is_allowed
from engine.learners.record import EXPLORED, GREEDY, SAMPLED
from engine.learners.schedule import by_count
from engine.simulator import draw


@kernel
def choose(agent: Agent, state: int) -> int:
    """Returns the pair that the next move takes, and chooses it if that is not yet done."""
    clock = agent.clock
    if clock.pair == NONE:
        if agent.behaviour.kind == FROM_PROBS:
            clock.pair, clock.chosen_by = _sample(agent, state), SAMPLED
        else:
            clock.pair, clock.chosen_by = _epsilon_greedy(agent, state)
    return clock.pair


@kernel
def expected_value(agent: Agent, state: int) -> float:
    """Returns Σ b(a | s) Q(s, a), for the behaviour policy b."""
    if agent.behaviour.kind == FROM_PROBS:
        return _weighted_value(agent, state)
    epsilon = _epsilon_at(agent, state)
    return epsilon * _mean_value(agent, state) + (1 - epsilon) * best_value(agent, state)


@kernel
def _epsilon_greedy(agent: Agent, state: int) -> tuple[int, int]:
    """Returns a random pair with probability ε and a greedy one otherwise, and which it was."""
    u, epsilon = agent.rng.random(), _epsilon_at(agent, state)
    if u < epsilon:
        # Given that u < ε, u / ε is uniform too, which saves a second draw.
        return uniform_pair(agent, state, u / epsilon), EXPLORED
    return argmax_random_ties(agent, agent.table.values, state), GREEDY


@kernel
def _epsilon_at(agent: Agent, state: int) -> float:
    return by_count(agent.behaviour.epsilon, agent.clock.epsilon, agent.visits[state])


@kernel
def _mean_value(agent: Agent, state: int) -> float:
    total, count = 0.0, 0
    for pair in range(agent.first_pair[state], agent.first_pair[state + 1]):
        if is_allowed(agent, pair):
            total += agent.table.values[pair]
            count += 1
    return total / count


@kernel
def _sample(agent: Agent, state: int) -> int:
    """Draws from the policy's allowed pairs, or uniformly if it takes none that is allowed."""
    probs, first, stop = agent.behaviour.probs, agent.first_pair[state], agent.first_pair[state + 1]
    drawn = draw(probs, first, stop, agent.rng)
    if is_allowed(agent, drawn):
        return drawn
    drawn, total = NONE, 0.0
    for pair in range(first, stop):
        if probs[pair] > 0 and is_allowed(agent, pair):
            total += probs[pair]
            if agent.rng.random() * total < probs[pair]:
                drawn = pair
    return uniform_pair(agent, state, agent.rng.random()) if drawn == NONE else drawn


@kernel
def _weighted_value(agent: Agent, state: int) -> float:
    """Returns the mean of Q over the pairs that `_sample` draws."""
    probs, total, weight = agent.behaviour.probs, 0.0, 0.0
    for pair in range(agent.first_pair[state], agent.first_pair[state + 1]):
        if is_allowed(agent, pair):
            total += probs[pair] * agent.table.values[pair]
            weight += probs[pair]
    return total / weight if weight else _mean_value(agent, state)


@kernel
def uniform_pair(agent: Agent, state: int, u: float) -> int:
    """Returns the allowed pair that `u`, a uniform number between 0 and 1, picks."""
    first: int = agent.first_pair[state]
    stop: int = agent.first_pair[state + 1]
    if len(agent.forbidden) == 0:
        return first + min(int(u * (stop - first)), stop - first - 1)
    count = 0
    for pair in range(first, stop):
        count += not agent.forbidden[pair]
    picked, to_skip = first, int(u * count)
    for pair in range(first, stop):
        if to_skip >= 0 and not agent.forbidden[pair]:
            picked = pair
            to_skip -= 1
    return picked


@kernel
def argmax_random_ties(agent: Agent, q: Floats, state: int) -> int:
    """Returns an allowed pair of highest value, with ties broken at random."""
    first, stop = first_allowed(agent, state), agent.first_pair[state + 1]
    best, highest, ties = first, q[first], 1
    for pair in range(first + 1, stop):
        if is_allowed(agent, pair):
            value = q[pair]
            if value > highest:
                best, highest, ties = pair, value, 0
            ties += value == highest
    if ties > 1:
        to_skip = int(agent.rng.random() * ties)
        for pair in range(best + 1, stop):
            if to_skip and q[pair] == highest and is_allowed(agent, pair):
                best = pair
                to_skip -= 1
    return best
