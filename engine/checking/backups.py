"""The engine's Bellman backup of one state, and the usual wrong ones."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.report import written
from engine.dp.bellman import pair_value
from engine.model import Model
from engine.problem import Names
from engine.problems.gym.model import read_outcomes, table_model

MAX_STATES = 5000


class Outcome(NamedTuple):
    probability: float
    next_state: int
    reward: float
    terminated: bool


class World:
    """An environment's table `P`, as the engine's model and as the user's code reads it."""

    def __init__(self, model: Model, table: Any) -> None:
        self.model, self._table = model, table
        self.states = model.choices.states
        ends = set(model.next_state[model.terminated].tolist())
        entered = set(model.next_state[~model.terminated].tolist())
        sources = model.choices.state_of_pair()[model.outcome_pairs()]
        # Only the states that an episode can be in are judged, since the rest may hold anything.
        self.judged = np.zeros(self.states, np.bool_)
        frontier = set(range(self.states)) - ends - entered or {0}
        while frontier:
            self.judged[list(frontier)] = True
            onwards = model.next_state[np.isin(sources, list(frontier)) & ~model.terminated]
            frontier = {state for state in onwards.tolist() if not self.judged[state]}

    def outcomes(self, state: int) -> list[list[Outcome]]:
        actions = self.model.choices.action[self.model.choices.pairs_of(state)].tolist()
        return [[Outcome(*each) for each in self._table[state][action]] for action in actions]

    def action_values(self, state: int, values: Floats, gamma: float) -> list[float]:
        pairs = self.model.choices.pairs_of(state)
        return [float(pair_value(self.model, pair, values, gamma)) for pair in pairs]

    def all_action_values(self, values: Floats, gamma: float) -> Floats:
        """Returns Q by state and action, with −∞ for an action that is not offered."""
        choices = self.model.choices
        q = np.full((self.states, int(choices.action.max()) + 1), -np.inf)
        by_pair = [pair_value(self.model, pair, values, gamma) for pair in range(choices.pairs)]
        q[choices.state_of_pair(), choices.action] = by_pair
        return q


def world_of(env: Any) -> World | None:
    states = int(getattr(env.observation_space, "n", 0))
    outcomes = read_outcomes(env) if 0 < states <= MAX_STATES else None
    if outcomes is None:
        return None
    world = World(table_model(outcomes, Names(states), Names(int(env.action_space.n))), env.P)
    starts = getattr(env.unwrapped, "initial_state_distrib", None)
    if starts is not None:
        world.judged |= np.asarray(starts) > 0
    return world


class Fault(NamedTuple):
    """A wrong backup. Each part that is left out is as in the right one."""

    cause: str
    template: str = "{p} × ({r} + {g} × {v})"
    term: Callable[[float, float, float, float], float] = lambda p, r, g, v: p * (r + g * v)
    over_outcomes: Callable[[Sequence[float]], float] = sum
    over_actions: Callable[[Sequence[float]], float] | None = None
    joiner: str = " + "

    def action_values(
        self, outcomes: list[list[Outcome]], values: Floats, gamma: float, reads_done: bool
    ) -> list[float]:
        return [
            self.over_outcomes(
                [
                    self.term(p, r, gamma, 0 if done and reads_done else values[s])
                    for p, s, r, done in each
                ]
            )
            for each in outcomes
        ]

    def written(
        self, outcomes: list[Outcome], values: Floats, gamma: float, reads_done: bool
    ) -> str:
        terms = [
            written(self.template, p=p, r=r, g=gamma, v=0 if done and reads_done else values[s])
            for p, s, r, done in outcomes
        ]
        if self.over_outcomes is max:
            return f"max({', '.join(terms)})"
        return terms[-1] if self.over_outcomes is _last else self.joiner.join(terms)


def _last(terms: Sequence[float]) -> float:
    return terms[-1]


def _unweighted(p: float, r: float, g: float, v: float) -> float:
    return r + g * v


RIGHT = Fault("")
IGNORES_DONE = Fault("ignores-done")
_UNWEIGHTED = "({r} + {g} × {v})"
FAULTS = (
    Fault("argmax-for-max", over_actions=lambda q: float(np.argmax(q))),
    Fault("min-for-max", over_actions=min),
    Fault("sum-for-max", over_actions=sum),
    Fault("max-over-outcomes", over_outcomes=max),
    Fault("max-over-outcomes", _UNWEIGHTED, _unweighted, max),
    Fault("one-outcome", over_outcomes=_last),
    Fault("ignores-probabilities", _UNWEIGHTED, _unweighted),
    Fault("ignores-probabilities", "({r} + {p} × {g} × {v})", lambda p, r, g, v: r + p * g * v),
    Fault("ignores-probabilities", "({p} × {r} + {g} × {v})", lambda p, r, g, v: p * r + g * v),
    Fault("gamma-on-reward", "{p} × ({g} × {r} + {v})", lambda p, r, g, v: p * (g * r + v)),
    Fault("gamma-on-reward", "{p} × {g} × ({r} + {v})", lambda p, r, g, v: p * g * (r + v)),
    Fault("no-discount", "{p} × ({r} + {v})", lambda p, r, g, v: p * (r + v)),
    Fault("no-reward", "{p} × {g} × {v}", lambda p, r, g, v: p * g * v),
)
