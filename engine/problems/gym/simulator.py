"""A live Gymnasium environment as a simulator. It runs uncompiled, so each step does little."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from engine.arrays import Floats
from engine.errors import InputError
from engine.model import MAX_REWARD, StateActions
from engine.problems.discretizer import Bins
from engine.problems.gym.make import FAILURES, Env, failure
from engine.problems.gym.spaces import encoder, first_id, flattener


class GymSimulator:
    """Draws on the environment's own generator. `rng` only seeds it, if `reseed` has not."""

    def __init__(self, name: str, env: Env, bins: Bins, choices: StateActions) -> None:
        self._name = name
        self._env = env
        self._state_of = encoder(env.observation_space, bins)
        self._action_of = (choices.action + first_id(env.action_space)).data
        self._seed: int | None = None
        self._seeded = False
        self._seen: Any = None
        self._info: Any = None

    def reseed(self, seed: int) -> None:
        self._seed, self._seeded = int(seed), True

    def reset(self, rng: Generator) -> int:
        if not self._seeded:
            self.reseed(int(rng.integers(1 << 32)))
        seed, self._seed = self._seed, None
        try:
            self._seen, self._info = self._env.reset(seed=seed)
            state = self._state_of(self._seen)
        except FAILURES as error:
            raise failure(self._name, "starting an episode", error) from error
        return state

    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        try:
            result = self._env.step(self._action_of[pair])
            self._seen, reward, terminated, truncated, self._info = result
            state = self._state_of(self._seen)
            if not abs(paid := float(reward)) <= MAX_REWARD:
                raise InputError(f"a reward must lie within ±{MAX_REWARD:g}, not {paid}.")
            return state, paid, bool(terminated), bool(truncated)
        except FAILURES as error:
            raise failure(self._name, "taking a step", error) from error


class BinnedGymSimulator(GymSimulator):
    @property
    def observation(self) -> Floats:
        """Zeros until the first episode starts."""
        if self._seen is None:
            return np.zeros(len(self._numbers_of(self._env.observation_space.sample())))
        return np.array(self._numbers_of(self._seen), np.float64)

    @cached_property
    def _numbers_of(self) -> Callable[[Any], Sequence[float]]:
        return flattener(self._env.observation_space)
