"""Wrappers for environments with Gym's older interface, or with a whole board as observation."""

import inspect
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from engine.errors import InputError
from engine.problems.gym.make import Env
from engine.problems.gym.spaces import MAX_VARIABLES
from engine.problems.gym.wrappers import mask_reader

_MAX_BOARD = 2500
"""An observation with more numbers is a picture."""
_TRIAL_MOVES = 10_000
_TRIAL_EPISODE = 500
_MAX_NEW_SHARE = 0.5
"""If a larger share of the trial's observations are new, they hardly ever repeat."""
_ROOM = 4
"""How many states there are for each observation that the trial met."""


class OldInterface(gymnasium.Wrapper[Any, Any, Any, Any]):
    """For a `reset` that returns only the observation, and a `step` that returns four things."""

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        env: Any = self.env
        if seed is not None:
            env.np_random = np.random.default_rng(seed)
            if callable(getattr(env, "seed", None)):
                env.seed(seed)
        seen = env.reset()
        has_info = isinstance(seen, tuple) and len(seen) == 2 and isinstance(seen[1], dict)
        return seen if has_info else (seen, {})

    def step(self, action: Any) -> Any:
        result: Any = self.env.step(action)
        if len(result) == 5:
            return result
        seen, reward, done, info = result
        truncated = isinstance(info, dict) and bool(info.get("TimeLimit.truncated"))
        return seen, reward, bool(done) and not truncated, truncated, info


def with_new_interface(env: Env) -> Env:
    parameters = inspect.signature(env.unwrapped.reset).parameters.values()
    takes_seed = any(p.name == "seed" or p.kind is p.VAR_KEYWORD for p in parameters)
    if takes_seed and env.unwrapped is not env:
        return env
    if takes_seed and type(env).__module__.startswith("gymnasium."):
        return env
    if takes_seed:
        seen: Any = env.reset(seed=0)
        if isinstance(seen, tuple) and len(seen) == 2 and not np.isscalar(seen[1]):
            return env
    return OldInterface(env)


class NumberedBoards(gymnasium.ObservationWrapper[Any, Any, Any]):
    """Gives each different observation a number, and leaves room for those still to be met."""

    def __init__(self, env: Env, met: set[tuple[float, ...]]) -> None:
        super().__init__(env)
        # In this order a one-hot observation gets the number of its 1.
        self._numbers = {board: n for n, board in enumerate(sorted(met, reverse=True))}
        one_hot = all(sum(board) == 1 == max(board) for board in met)
        self._size = len(next(iter(met))) if one_hot else max(1000, _ROOM * len(met))
        self.observation_space = spaces.Discrete(self._size)

    def observation(self, observation: Any) -> int:
        number = self._numbers.setdefault(_numbers_of(observation), len(self._numbers))
        if number >= self._size:
            raise InputError(f"it has shown more than {self._size:,} different observations.")
        return number


def with_numbered_boards(env: Env) -> Env:
    """Numbers observations that have too many entries for bins, if they repeat in random play."""
    space = env.observation_space
    arrays = spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete
    if not (isinstance(space, arrays) and isinstance(env.action_space, spaces.Discrete)):
        return env
    if not MAX_VARIABLES < np.prod(space.shape or ()) <= _MAX_BOARD:
        return env
    met = _met_in_random_play(env)
    return NumberedBoards(env, met) if len(met) < _MAX_NEW_SHARE * _TRIAL_MOVES else env


def _met_in_random_play(env: Env) -> set[tuple[float, ...]]:
    mask_of, met, length = mask_reader(env), set(), 0
    actions: Any = env.action_space
    actions.seed(0)
    seen, info = env.reset(seed=0)
    for _ in range(_TRIAL_MOVES):
        met.add(_numbers_of(seen))
        mask = mask_of(seen, info)
        action = actions.sample(None if mask is None else mask.astype(np.int8))
        seen, _, terminated, truncated, info = env.step(action)
        length += 1
        if terminated or truncated or length == _TRIAL_EPISODE:
            met.add(_numbers_of(seen))
            (seen, info), length = env.reset(), 0
    return met


def _numbers_of(observation: Any) -> tuple[float, ...]:
    return tuple(np.ravel(observation).tolist())
