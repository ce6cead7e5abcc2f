"""What `import gym` gives where it is not installed: Gymnasium, with the ways of the old package.

That changed its `reset` and `step` in version 0.26. Which of the two a program expects is read from
how it unpacks their results.
"""

from __future__ import annotations

from contextlib import suppress
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.spaces import Discrete

from .environments import TRUNCATED, Environments, state_in
from .names import ACTION_COUNT, STATE_COUNT, is_named
from .stand_ins import Anything


class _RandomState(np.random.RandomState):
    integers = np.random.RandomState.randint


def _np_random(seed: int | None = None) -> tuple[_RandomState, int | None]:
    return _RandomState(seed), seed


class Env(gymnasium.Env):
    reward_range = (-np.inf, np.inf)

    def __init_subclass__(cls) -> None:
        """Before version 0.9.6, an environment defined `_reset` and `_step`."""
        for name in ("reset", "step"):
            if f"_{name}" in vars(cls) and name not in vars(cls):
                setattr(cls, name, vars(cls)[f"_{name}"])
        super().__init_subclass__()

    def seed(self, seed: int | None = None) -> list[int | None]:
        self.np_random = np.random.default_rng(seed)
        return [seed]

    def render(self, *arguments: Any, **options: Any) -> Any:
        return ""


class Wrapper(gymnasium.Wrapper):
    """Passes on results of any length."""

    def reset(self, **options: Any) -> Any:
        result = self.env.reset(**options)
        state = self.observation(state_in(result))
        return state if state_in(result) is result else (state, result[1])

    def step(self, action: Any) -> Any:
        state, reward, *rest = self.env.step(self.action(action))
        return (self.observation(state), self.reward(reward), *rest)

    def render(self, *arguments: Any, **options: Any) -> Any:
        return ""

    def _unchanged(self, value: Any) -> Any:
        return value

    observation = action = reward = _unchanged


class TimeLimit(Wrapper):
    def __init__(self, env: Any, max_episode_steps: int | None = None) -> None:
        super().__init__(env)
        self._max_episode_steps, self._elapsed_steps = max_episode_steps, 0

    def reset(self, **options: Any) -> Any:
        self._elapsed_steps = 0
        return self.env.reset(**options)

    def step(self, action: Any) -> Any:
        result = self.env.step(action)
        self._elapsed_steps += 1
        if self._elapsed_steps < (self._max_episode_steps or np.inf) or len(result) < 4:
            return result
        if len(result) == 5:
            return (*result[:3], True, result[4])
        return (*result[:2], True, {**result[3], TRUNCATED: not result[2]})


class _TableEnv(Env):
    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space, self.action_space = Discrete(nS), Discrete(nA)
        _TableEnv.reset.__wrapped__(self)  # type: ignore[attr-defined]

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        self.s, self.lastaction = _categorical_sample(self.isd, self.np_random), None
        return self.s, {}

    def step(self, action: Any) -> Any:
        outcomes = self.P[self.s][action]
        drawn = _categorical_sample([each[0] for each in outcomes], self.np_random)
        probability, self.s, reward, done = outcomes[drawn]
        self.lastaction = action
        return self.s, reward, done, False, {"prob": probability}


def _categorical_sample(probabilities: Any, generator: Any) -> int:
    return int((np.cumsum(probabilities) > generator.random()).argmax())


class _NChain(_TableEnv):
    """Strens's chain (2000): going on pays only at its end, and going back pays a little."""

    def __init__(self, n: int = 5, slip: float = 0.2, small: float = 2, large: float = 10) -> None:
        def outcomes(state: int, on: float) -> list[Any]:
            ahead = (on, min(state + 1, n - 1), large if state == n - 1 else 0, False)
            return [ahead, (1 - on, 0, small, False)]

        P = {s: {0: outcomes(s, 1 - slip), 1: outcomes(s, slip)} for s in range(n)}
        super().__init__(n, 2, P, np.eye(n)[0])


@cache
def _as_in_gym(modern: Any) -> Any:
    """Returns a class of Gymnasium's with the `reset` and `step` that the program expects."""

    class Old(modern, Env):  # type: ignore[misc]
        _step_length: int | None = None
        """How many `step` returns, if not as the program unpacks them."""
        _resets_with_info = True
        render = Env.render
        isd = property(
            lambda self: self.initial_state_distrib,
            lambda self, start: setattr(self, "initial_state_distrib", start),
        )

        def reset(self, *, return_info: bool = False, **options: Any) -> Any:
            state, info = super().reset(**options)
            is_new = self._resets_with_info and self._expected_length() == 5
            return (state, info) if is_new or return_info else state

        def step(self, action: Any) -> Any:
            state, reward, terminated, truncated, info = result = super().step(action)
            if (length := self._expected_length()) == 5:
                return result
            info = {**info, TRUNCATED: not terminated} if truncated else info
            return (state, reward, terminated or truncated, info)[:length]

        def p(self, next_state: int, state: int, action: int) -> float:
            """The model as Queen Mary's course hands it out, with `r`."""
            return float(sum(o[0] for o in self.P[state][action] if o[1] == next_state))

        def r(self, next_state: int, state: int, action: int) -> float:
            return float(next((o[2] for o in self.P[state][action] if o[1] == next_state), 0))

        def _expected_length(self) -> int:
            return self._step_length or Environments.current.program.step_length()

        def __getattr__(self, name: str) -> Any:
            if name in ("s", "player", "dealer"):  # An episode began when it was made.
                super().reset()
                return object.__getattribute__(self, name)
            if is_named(name, STATE_COUNT):
                return int(self.observation_space.n)  # type: ignore[attr-defined]
            if is_named(name, ACTION_COUNT):
                return int(self.action_space.n)  # type: ignore[attr-defined]
            raise AttributeError(f"{modern.__name__!r} object has no attribute {name!r}")

    Old.__name__, Old.__module__ = modern.__name__, "gym"
    return Old


def _made(id: Any, max_episode_steps: int | None = None, **options: Any) -> Any:
    spec = id if isinstance(id, EnvSpec) else gymnasium.spec(id.rpartition(":")[2])
    creator: Any = spec.entry_point
    creator = _old(resolve_name(creator) if isinstance(creator, str) else creator)
    is_between = options.pop("new_step_api", False)  # Version 0.25 had the new step only.
    ignored = ("disable_env_checker", "apply_api_compatibility")
    env = creator(**{k: v for k, v in {**spec.kwargs, **options}.items() if k not in ignored})
    env.spec, env._resets_with_info = spec, not is_between
    limit = max_episode_steps or spec.max_episode_steps
    if not limit:  # From 0.21 it has a wrapper all the same, which `.env` takes off.
        vars(env).setdefault("env", env)
    return TimeLimit(env, limit) if limit else env


def make(id: Any, **options: Any) -> Any:
    if isinstance(id, str) and ":" in id:
        import_module(id.partition(":")[0])
    return Environments.current.make(gymnasium, _made, id, options)


def _register(id: str, entry_point: Any = None, **options: Any) -> None:
    limit = options.get("max_episode_steps") or options.get("timestep_limit")
    gymnasium.register(id, entry_point, max_episode_steps=limit, kwargs=options.get("kwargs", {}))


def _old(value: Any) -> Any:
    is_env = isinstance(value, type) and issubclass(value, gymnasium.Env)
    is_ours = value is _NChain or getattr(value, "__module__", "").startswith(
        ("gymnasium", "engine")
    )
    return _as_in_gym(value) if is_env and is_ours and not issubclass(value, _WRAPPER) else value


_WRAPPER = gymnasium.Wrapper
_OLD_NAMES = {
    **dict.fromkeys(("Wrapper", "ObservationWrapper", "RewardWrapper", "ActionWrapper"), Wrapper),
    "Env": Env,
    "TimeLimit": TimeLimit,
    "DiscreteEnv": _as_in_gym(_TableEnv),
    "make": make,
    "register": _register,
    "np_random": _np_random,
    "categorical_sample": _categorical_sample,
}
gymnasium.register("NChain-v0", _NChain, max_episode_steps=1000)  # type: ignore[arg-type]


def fill(module: ModuleType) -> None:
    """Makes an empty module the namesake of one of Gymnasium's. What that lacks does nothing."""
    modern = ModuleType("retired")
    with suppress(ImportError):
        modern = import_module(module.__name__.replace("gym", "gymnasium", 1))

    def attribute(name: str) -> Any:
        if name in _OLD_NAMES:
            return _OLD_NAMES[name]
        value = getattr(modern, name) if name.startswith("__") else getattr(modern, name, None)
        if isinstance(value, ModuleType) and not value.__name__.startswith("gymnasium"):
            return value
        if isinstance(value, ModuleType) or (value is None and hasattr(modern, "__path__")):
            return import_module(f"{module.__name__}.{name}") if name.islower() else Anything()
        return Anything() if value is None else _old(value)

    vars(module)["__getattr__"] = attribute
