"""Checks a table against its environment, by playing every outcome of every reachable state.

The probe sets a state by restoring the attributes that the environment had on reaching it. So what
the observation hides, such as a count of moves, is explored too.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats
from engine.model import Model
from engine.problems.gym.attributes import Attributes, set_attributes
from engine.problems.gym.branches import Branches, branching
from engine.problems.gym.isolation import GlobalGenerators, replaced
from engine.problems.gym.make import FAILURES, Env
from engine.problems.gym.spaces import first_id
from engine.problems.gym.wrappers import (
    acting_layers,
    generators_of,
    layers_of,
    mask_reader,
    time_limits,
)

DIFFERS = "The environment does things that its table leaves out."
UNCHECKED = "The table could not be checked against everything that the environment does."

MAX_MOVES = 200_000
MAX_VARIANTS = 64
"""The limit for one observed state. Storing the last action makes a few; a counter exceeds it."""
MAX_RESET_ROUNDS = 3


class _DiffersError(Exception):
    """The environment did something that the table rules out."""


class _UncheckedError(Exception):
    """The probe cannot cover all that the environment does."""


@dataclass(frozen=True, eq=False)
class Verified:
    """What the probe found out, beyond the table, about an environment that agrees with it."""

    start: Floats
    allowed: Flags
    """Whether the action masks allow each pair."""


class _Situation(NamedTuple):
    """All that decides what happens next."""

    state: int
    attributes: bytes
    mask: tuple[bool, ...] | None


class _Observed(NamedTuple):
    next_state: int
    """NONE where the episode ends."""
    reward: float
    """In single precision, since some environments compute rewards that way."""


class _Probe:
    def __init__(self, env: Env, model: Model, branches: Branches, attributes: Attributes) -> None:
        self._env, self._model, self._branches, self._attributes = env, model, branches, attributes
        self._mask_of = mask_reader(env)
        self._first_state = first_id(env.observation_space)
        self._first_action = first_id(env.action_space)
        self._moves = 0
        self._variants: defaultdict[int, set[_Situation]] = defaultdict(set)
        self._waiting: list[_Situation] = []
        """A stack, since a depth-first search finds a counter of moves soonest."""
        self._endings: dict[float, bytes] = {}
        """For each reward that can end an episode, the attributes after one such ending."""
        self._allowed = np.ones(model.choices.pairs, np.bool_)

    def run(self) -> Verified:
        """Explore from the start, then start again after endings, until nothing is new."""
        before = self._attributes.save()
        starts = self._starts_after(before)
        for _ in range(MAX_RESET_ROUNDS):
            while self._waiting:
                self._check(situation := self._waiting.pop())
                before = situation.attributes
            extremes = [pick(self._endings) for pick in (min, max) if self._endings]
            for attributes in {before, *(self._endings[reward] for reward in extremes)}:
                _require_same(starts, self._starts_after(attributes))
            if not self._waiting:
                start = np.zeros(self._model.choices.states)
                start[list(starts)] = list(starts.values())
                return Verified(start, self._allowed)
        raise _UncheckedError

    def _starts_after(self, attributes: bytes) -> dict[int, float]:
        starts: defaultdict[int, float] = defaultdict(float)
        for probability, (observation, info) in self._play(attributes, self._env.reset):
            starts[self._arrive(observation, info)] += probability
        return starts

    def _check(self, situation: _Situation) -> None:
        choices = self._model.choices
        for pair in choices.pairs_of(situation.state):
            action = int(choices.action[pair])
            if situation.mask is None or situation.mask[action]:
                _require_same(self._stated(pair), self._played(situation, action))
            else:
                self._allowed[pair] = False
        if not self._allowed[choices.pairs_of(situation.state)].any():
            raise _DiffersError

    def _stated(self, pair: int) -> dict[_Observed, float]:
        model = self._model
        outcomes: defaultdict[_Observed, float] = defaultdict(float)
        for entry in model.outcomes_of(pair):
            next_state = NONE if model.terminated[entry] else int(model.next_state[entry])
            reward = float(np.float32(model.reward[entry]))
            outcomes[_Observed(next_state, reward)] += model.probability[entry]
        return outcomes

    def _played(self, situation: _Situation, action: int) -> dict[_Observed, float]:
        outcomes: defaultdict[_Observed, float] = defaultdict(float)
        step = partial(self._env.step, self._first_action + action)
        for probability, result in self._play(situation.attributes, step):
            observation, paid, terminated, truncated, info = result
            reward = float(np.float32(paid))
            if terminated:
                self._endings[reward] = self._attributes.save()
            elif truncated:
                raise _DiffersError
            next_state = NONE if terminated else self._arrive(observation, info)
            outcomes[_Observed(next_state, reward)] += probability
        return outcomes

    def _play(self, attributes: bytes, move: Callable[[], Any]) -> Iterator[tuple[float, Any]]:
        def from_there() -> Any:
            self._moves += 1
            if self._moves > MAX_MOVES:
                raise _UncheckedError
            self._attributes.restore(attributes)
            return move()

        return self._branches.of(from_there)

    def _arrive(self, observation: Any, info: Any) -> int:
        state = int(observation) - self._first_state
        if not 0 <= state < self._model.choices.states:
            raise _DiffersError
        mask = self._mask_of(observation, info)
        flags = None if mask is None else tuple(mask.tolist())
        situation, known = _Situation(state, self._attributes.save(), flags), self._variants[state]
        if situation not in known:
            if any(other.mask != flags for other in known):
                raise _DiffersError
            if len(known) == MAX_VARIANTS:
                raise _UncheckedError
            known.add(situation)
            self._waiting.append(situation)
        return state


def _require_same(stated: Mapping[Any, float], played: Mapping[Any, float]) -> None:
    for key in stated.keys() | played.keys():
        if not math.isclose(stated.get(key, 0), played.get(key, 0), rel_tol=1e-6, abs_tol=1e-15):
            raise _DiffersError


def probe(env: Env, model: Model) -> Verified | str:
    """Returns the reason, if the table is not known to be exact. Call it within `isolated`."""
    try:
        with ExitStack() as stack:
            for layer in layers_of(env):
                stack.callback(set_attributes, layer, dict(vars(layer)))
            for limit in time_limits(env):
                stack.enter_context(replaced(limit, "_max_episode_steps", math.inf))
            branches = stack.enter_context(branching(generators_of(env)))
            attributes = Attributes(acting_layers(env))
            generators = GlobalGenerators.now()
            verified = _Probe(env, model, branches, attributes).run()
            if GlobalGenerators.now() == generators and not attributes.fixed_have_changed():
                return verified
    except _DiffersError:
        return DIFFERS
    except FAILURES:
        # The stand-in generators are the usual cause. A real bug will recur in a real episode.
        return UNCHECKED
    return UNCHECKED
