"""The exact values of one policy, from the linear system V = R + γ P V."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.endless import prospects
from engine.graph import graph_of
from engine.model import Choices, Model, restrict
from engine.stopwatch import off_the_clock

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LONGEST_WAIT = 1e10
"""If an episode takes more moves than this, rounding swamps the solution at γ = 1."""
_ALWAYS_FACTORED = 1000


class Solution(NamedTuple):
    values: Floats
    reliable: bool
    """If not, the policy all but never finishes, and `values` only rank the states."""


def follow(model: Model, chances: Floats) -> Model:
    """The model in which each state has one action: to follow the policy."""
    taken = restrict(model, chances > 0)
    live = taken.choices.live()
    first_pair = np.append(0, np.cumsum(live)).astype(np.int32)
    firsts = np.append(taken.choices.first_pair[:-1][live], taken.choices.pairs)
    shares = np.repeat(chances[chances > 0], np.diff(taken.first_outcome))
    return taken._replace(
        choices=Choices(first_pair, np.zeros(first_pair[-1], np.int32)),
        first_outcome=taken.first_outcome[firsts],
        probability=taken.probability * shares,
    )


def from_start(chain: Model) -> Model:
    """A chain without the states that an episode never reaches."""
    from scipy.sparse.csgraph import dijkstra

    starts = np.flatnonzero(chain.start)
    distance = dijkstra(_moves(chain), indices=starts, unweighted=True, min_only=True)
    return restrict(chain, np.isfinite(distance)[chain.choices.live()])


def chain_values(chain: Model, gamma: float) -> Solution:
    """The value of each state of a model that `follow` made. At γ = 1 some may not be finite."""
    live = chain.choices.live()
    values, rewards, unknown = np.zeros(len(live)), np.zeros(len(live)), live.copy()
    rewards[live] = chain.expectation(chain.reward)
    if gamma == 1:
        outlook = prospects(graph_of(chain))
        values = outlook.values
        unknown[live] = ~outlook.rests
        unknown &= np.isfinite(values)
    if not unknown.any():
        return Solution(values, True)
    moves = _moves(chain)[unknown][:, unknown]
    solved, waits = _solve(moves * gamma, rewards[unknown])
    reliable = gamma < 1 or bool(((waits > 0.5) & (waits < LONGEST_WAIT)).all())
    if not reliable:
        solved, _ = _solve(moves * (1 - 1 / LONGEST_WAIT), rewards[unknown])
    values[unknown] = solved
    return Solution(values, reliable)


def _moves(chain: Model) -> "csr_array":
    with off_the_clock():
        from scipy.sparse import coo_array

    goes_on: Flags = ~chain.terminated
    tails = chain.choices.owners()[chain.outcome_pairs()[goes_on]]
    entries = (chain.probability[goes_on], (tails, chain.next_state[goes_on]))
    return coo_array(entries, (chain.choices.states,) * 2).tocsr()


def _solve(moves: "csr_array", rewards: Floats) -> tuple[Floats, Floats]:
    """The discounted sum of rewards, and of moves, from each state."""
    with off_the_clock():
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import bicgstab, splu

    system = (eye_array(len(rewards)) - moves).tocsc()
    sides = (rewards, np.ones(len(rewards)))
    # Factors of a large, well-mixed chain fill in densely, but iteration solves it at once.
    if len(rewards) > _ALWAYS_FACTORED:
        with np.errstate(all="ignore"):
            sums, waits = (bicgstab(system, side, rtol=1e-15, maxiter=60)[0] for side in sides)
            fits = [
                np.abs(system @ x - side).max() <= 1e-14 * np.abs(x).max()
                for x, side in zip((sums, waits), sides, strict=True)
            ]
        if all(fits):
            return sums, waits
    try:
        factors = splu(system)
    except RuntimeError:  # The chance of finishing is lost in rounding.
        return rewards, np.full(len(rewards), np.inf)
    sums = factors.solve(rewards)
    return sums + factors.solve(rewards - system @ sums), factors.solve(sides[1])
