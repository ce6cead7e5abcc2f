"""What `import gym` gives: Gymnasium, with the parts of the old package that courses still use."""

from collections.abc import Callable
from importlib import import_module
from types import ModuleType
from typing import Any

import gymnasium
import numpy as np

_PACKAGES = (
    *("spaces", "wrappers", "utils", "core", "error", "envs", "envs.registration"),
    *("envs.toy_text", "envs.toy_text.frozen_lake", "envs.toy_text.utils", "utils.seeding"),
)


class DiscreteEnv:
    """The base class of environments that are given by a table P and a start distribution."""

    def __init__(self, nS: int, nA: int, P: Any, isd: Any) -> None:
        self.nS, self.nA, self.P, self.isd = nS, nA, P, isd
        self.observation_space = gymnasium.spaces.Discrete(nS)
        self.action_space = gymnasium.spaces.Discrete(nA, seed=0)
        self.np_random = np.random.default_rng(0)
        self.unwrapped = self
        self.reset()

    def reset(self) -> int:
        self.s = int(self.np_random.choice(self.nS, p=self.isd))
        return self.s

    def step(self, action: int) -> tuple[int, float, bool, dict[str, float]]:
        outcomes = self.P[self.s][action]
        drawn = self.np_random.choice(len(outcomes), p=[outcome[0] for outcome in outcomes])
        probability, self.s, reward, done = outcomes[drawn]
        return self.s, reward, done, {"prob": probability}

    def _do_nothing(self, *arguments: Any, **options: Any) -> None:
        """Nothing is drawn, and the seed stays."""

    seed = render = close = _do_nothing


def old_modules(make: Callable[..., Any]) -> dict[str, ModuleType]:
    gym, discrete = ModuleType("gym"), ModuleType("gym.envs.toy_text.discrete")
    vars(gym).update(vars(gymnasium), __name__="gym", make=make)
    vars(discrete).update(DiscreteEnv=DiscreteEnv)
    modules = {f"gym.{name}": import_module(f"gymnasium.{name}") for name in _PACKAGES}
    # `from gym.envs.toy_text import discrete` looks under the package's own name.
    names = discrete.__name__, "gymnasium.envs.toy_text.discrete"
    modules["gym.wrappers.monitoring"] = gymnasium.wrappers
    return {"gym": gym, **modules, **dict.fromkeys(names, discrete)}
