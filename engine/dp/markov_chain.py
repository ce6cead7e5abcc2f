"""The exact values of one policy, from the linear system V = R + γ P V."""

import numpy as np

from engine.arrays import Floats
from engine.dp.linear_system import LONGEST_WAIT, Solution, totals
from engine.dp.reach import reached
from engine.dp.reachability import graph_of
from engine.dp.undiscounted import prospects
from engine.model import Choices, Model, offsets, restrict


def follow(model: Model, chances: Floats) -> Model:
    """The model in which each state has one action: to follow the policy."""
    taken = restrict(model, chances > 0)
    live = taken.choices.live()
    first_pair = offsets(live)
    firsts = np.append(taken.choices.first_pair[:-1][live], taken.choices.pairs)
    shares = np.repeat(chances[chances > 0], np.diff(taken.first_outcome))
    return taken._replace(
        choices=Choices(first_pair, np.zeros(first_pair[-1], np.int32)),
        first_outcome=taken.first_outcome[firsts],
        probability=taken.probability * shares,
    )


def from_start(chain: Model) -> Model:
    """A chain without the states that an episode never reaches."""
    met = np.zeros(chain.choices.states, np.bool_)
    met[reached(chain)] = True
    return restrict(chain, met[chain.choices.live()])


def chain_values(chain: Model, gamma: float, longest: float = LONGEST_WAIT) -> Solution:
    """The value of each state of a model that `follow` made. At γ = 1 some may not be finite."""
    unknown = chain.choices.live()
    if gamma < 1:
        return totals(chain, unknown, gamma, np.inf)
    outlook = prospects(graph_of(chain))
    unknown[unknown.copy()] = ~outlook.rests
    solution = totals(chain, unknown & np.isfinite(outlook.values), 1, longest)
    return solution._replace(values=outlook.values + solution.values)
