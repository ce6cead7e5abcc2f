"""A user's own environment as a simulator.

Two instances of it may differ, so learners, trials and rollouts all take turns on one. Each episode
has a seed of its own, and a simulator that was interrupted replays its episode from that seed.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from engine.arrays import Flags
from engine.errors import InputError
from engine.model import StateActions
from engine.problems.discretizer import Bins
from engine.problems.gym.isolation import (
    GlobalGenerators,
    isolated,
    replaced,
    seed_global_generators,
)
from engine.problems.gym.make import FAILURES, Env, failure
from engine.problems.gym.simulator import BinnedGymSimulator, GymSimulator
from engine.problems.gym.wrappers import generators_of, mask_reader

_NO_MASKS = np.zeros(0, np.bool_)


@dataclass
class Instance:
    env: Env
    last_user: object = None

    @cached_property
    def generators(self) -> list[tuple[object, str]]:
        return generators_of(self.env)


class SharedGymSimulator(GymSimulator):
    def __init__(self, name: str, instance: Instance, bins: Bins, choices: StateActions) -> None:
        super().__init__(name, instance.env, bins, choices)
        self._instance, self._choices = instance, choices
        self._mask_of = mask_reader(instance.env)
        self._forbidden: Flags | None = None
        """The agent's own array, during a turn."""
        self._seeds = random.Random()
        self._generators: GlobalGenerators | None = None
        """As the last turn left them, unless its episode was over: the next one seeds them."""
        self._is_over = True
        self._episode_seed = 0
        self._moves: list[tuple[int, int]] = []
        """The pair and the next state of each move in this episode."""
        self._start = 0
        self.mask: Flags | None = None

    def reseed(self, seed: int) -> None:
        self._seeds.seed(int(seed))
        self._seeded = True

    @contextmanager
    def turn(self, forbidden: Flags = _NO_MASKS) -> Iterator[None]:
        from gymnasium import logger

        # A warning in the middle of a run would write over the screen.
        with isolated(), replaced(logger, "min_level", logger.ERROR + 1):
            if self._generators:
                self._generators.restore()
            self._forbidden = forbidden
            try:
                yield
            finally:
                self._forbidden = None
                self._generators = None if self._is_over else GlobalGenerators.now()

    def reset(self, rng: Generator) -> int:
        if self._forbidden is None:
            with self.turn():
                return self.reset(rng)
        if not self._seeded:
            self.reseed(int(rng.integers(1 << 32)))
        self._episode_seed, self._moves = self._seeds.getrandbits(32), []
        self._start, self._is_over = self._begin(rng), False
        self._read_mask(self._start, goes_on=True)
        return self._start

    def step(self, pair: int, rng: Generator) -> tuple[int, float, bool, bool]:
        if self._forbidden is None:
            with self.turn():
                return self.step(pair, rng)
        if self._instance.last_user is not self and not self._replay(rng):
            # The episode cannot be brought back, so it is cut off where it stood.
            return self._moves[-1][1] if self._moves else self._start, 0.0, False, True
        state, _, terminated, truncated = stepped = GymSimulator.step(self, pair, rng)
        self._moves.append((pair, state))
        self._is_over = terminated or truncated
        if terminated:
            self.mask = None
        else:
            self._read_mask(state, goes_on=not truncated)
        return stepped

    def _begin(self, rng: Generator) -> int:
        """Seed every generator that the environment may draw on, since its `reset` may not."""
        self._instance.last_user, self._seed = self, self._episode_seed
        seed_global_generators(self._episode_seed)
        for holder, name in self._instance.generators:
            _seed_generator(holder, name)
        return super().reset(rng)

    def _replay(self, rng: Generator) -> bool:
        """Replays the episode so far, and returns whether it went the same way."""
        if self._begin(rng) != self._start:
            return False
        for pair, expected in self._moves:
            state, _, terminated, truncated = super().step(pair, rng)
            if state != expected or terminated or truncated:
                return False
        return True

    def _read_mask(self, state: int, goes_on: bool) -> None:
        try:
            self.mask = self._mask_of(self._seen, self._info)
            if self.mask is None:
                return
            first, stop = self._choices.first_pair[state : state + 2]
            allowed = self.mask[self._choices.action[first:stop]]
            if not allowed.any():
                if goes_on:
                    raise InputError(f"its mask allows no action in {self._seen}, yet it goes on.")
            elif self._forbidden is not None and len(self._forbidden):
                self._forbidden[first:stop] = ~allowed
        except FAILURES as error:
            raise failure(self._name, "giving its action mask", error) from error


class BinnedSharedGymSimulator(SharedGymSimulator, BinnedGymSimulator):
    """Also shows the real numbers behind its state."""


def _seed_generator(holder: object, name: str) -> None:
    """Seeds a generator from `random`, in place, since the environment may share it."""
    generator = getattr(holder, name)
    if generator is None:
        setattr(holder, name, generator := np.random.default_rng(0))
    if not isinstance(generator, Generator):
        generator.seed(random.getrandbits(32))
    elif isinstance(bits := generator.bit_generator, np.random.PCG64):
        # The usual kind. Writing its state takes a tenth of the time of seeding it.
        bits.state = {
            "bit_generator": "PCG64",
            "state": {"state": random.getrandbits(128), "inc": 1 | random.getrandbits(128)},
            "has_uint32": 0,
            "uinteger": 0,
        }
    else:
        bits.state = type(bits)(random.getrandbits(32)).state
