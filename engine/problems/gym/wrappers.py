"""What an environment is made of: its wrappers, time limits, generators and action masks."""

import math
import random
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from engine.arrays import Flags
from engine.errors import InputError
from engine.problems.gym.make import Env

MaskReader: TypeAlias = Callable[[Any, Any], Flags | None]
"""From an observation and its `info`, which actions are allowed. None if there is no mask."""

GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)

_TABLE_MODULES = {
    f"gymnasium.envs.toy_text.{name}" for name in ("frozen_lake", "cliffwalking", "taxi")
}
"""Their `step` samples `P`, and their `reset` samples `initial_state_distrib`."""


def layers_of(env: Env) -> list[Any]:
    """Returns the wrappers from the outside in, and then the unwrapped environment."""
    from gymnasium import Wrapper

    layers: list[Any] = [env]
    while isinstance(layers[-1], Wrapper):
        layers.append(layers[-1].env)
    return layers


def _code_of(layer: Any, method: str) -> Any:
    """Returns the function that runs, whether the class, a base or the instance supplies it."""
    bound = getattr(layer, method)
    return getattr(bound, "__func__", bound)


def _only_watches(layer: Any) -> bool:
    """Whether a wrapper hands every step and reset on unchanged."""
    from gymnasium import Wrapper, wrappers

    watchers = (
        Wrapper,
        wrappers.OrderEnforcing,
        wrappers.PassiveEnvChecker,
        wrappers.RecordEpisodeStatistics,
    )
    return any(
        _code_of(layer, "step") is kind.step and _code_of(layer, "reset") is kind.reset
        for kind in watchers
    )


def time_limits(env: Env) -> list[Any]:
    """Returns the `TimeLimit`s that count the agent's moves and can truncate its episode."""
    from gymnasium import ActionWrapper, ObservationWrapper, RewardWrapper
    from gymnasium.wrappers import TimeLimit

    one_for_one = (ActionWrapper.step, ObservationWrapper.step, RewardWrapper.step)
    limits = []
    for layer in layers_of(env):
        if (
            _code_of(layer, "step") is TimeLimit.step
            and _code_of(layer, "reset") is TimeLimit.reset
        ):
            limits.append(layer)
        elif not (_only_watches(layer) or _code_of(layer, "step") in one_for_one):
            break
    return limits


def inner_time_limit(env: Env) -> int | None:
    return min((int(limit._max_episode_steps) for limit in time_limits(env)), default=None)


def acting_layers(env: Env) -> list[Any]:
    """Returns the layers that decide what a move does, from the outside in."""
    *wrappers, bare = layers_of(env)
    limits = time_limits(env)
    return [*(w for w in wrappers if not (_only_watches(w) or w in limits)), bare]


def runs_on_its_table(env: Env) -> bool:
    """Whether all the code that plays an episode is Gymnasium's own for sampling a table."""
    *wrappers, bare = acting_layers(env)
    if wrappers or env.has_wrapper_attr("action_masks") or has_fickle_passenger(env):
        return False
    # Weights that are not a distribution are not what `reset` draws from.
    weights = np.asarray(getattr(bare, "initial_state_distrib", 0), np.float64)
    return math.isclose(weights.sum(), 1) and all(
        getattr(_code_of(bare, method), "__globals__", {}).get("__name__") in _TABLE_MODULES
        for method in ("step", "reset")
    )


def has_fickle_passenger(env: Env) -> bool:
    return bool(getattr(env.unwrapped, "fickle_passenger", False))


def generators_of(env: Env) -> list[tuple[Any, str]]:
    """Returns where the environment keeps generators, as objects and attribute names."""
    layers = layers_of(env)
    spaces = [space for layer in layers for space in (layer.action_space, layer.observation_space)]
    usual = {id(holder): (holder, "_np_random") for holder in (env.unwrapped, *spaces)}
    others = [
        (layer, name)
        for layer in layers
        for name, value in vars(layer).items()
        if isinstance(value, GENERATORS) and name != "_np_random"
    ]
    return [*usual.values(), *others]


def mask_reader(env: Env) -> MaskReader:
    """A mask is `action_masks()`, or `action_mask` in `info` or in the observation."""
    from gymnasium import ActionWrapper

    method, layers = None, layers_of(env)
    for layer in layers:
        if method := getattr(layer, "action_masks", None):
            break
        if isinstance(layer, ActionWrapper):
            # An inner layer's mask would refer to other actions than the agent's.
            return lambda observation, info: None
    actions = int(vars(env.action_space)["n"])

    def mask_of(observation: Any, info: Any) -> Flags | None:
        if callable(method):
            mask = method()
        elif isinstance(observation, dict) and "action_mask" in observation:
            mask = observation["action_mask"]
        elif not (isinstance(info, (dict, Mapping))) or (mask := info.get("action_mask")) is None:
            return None
        allowed: Flags = np.asarray(mask, np.bool_).ravel()
        if len(allowed) != actions:
            raise InputError(f"its action mask has {len(allowed)} entries for {actions} actions.")
        return allowed

    return mask_of
