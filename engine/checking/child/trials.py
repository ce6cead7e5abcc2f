"""The problems that a function or class is tried on, and the ways to read its arguments."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any

from . import old_gym
from .arguments import (
    ENV,
    ENV_ID,
    LAYOUTS,
    MDP,
    MODEL,
    POLICY,
    POLICY_FORMS,
    ArgumentForms,
    parameters,
)
from .environments import Environments
from .forms import form_of, takes, takes_arrays
from .formulas import part_of
from .names import is_named

_COSTS = {b"G": 10, b"H": -5}
_WORLD = r"\w*(env|world|grid|maze|game)\w*"
_SLIPS = (0.1, 0.8, 0.1)
_OTHER_PROBLEMS = ("Blackjack-v1", "MountainCar-v0")
_TIME_LIMIT = 12
"""Moves. A learner often reaches it."""


def _lake(environments: Environments, plans: bool) -> Any:
    """Returns a lake that brings faults out: it has slip, negative rewards and endings."""
    limit = {} if plans else {"max_episode_steps": _TIME_LIMIT}
    env = old_gym.make("FrozenLake-v1", **limit)
    if environments.problem:
        return env
    # Gymnasium has options for this only from version 1.2.
    cells = env.unwrapped.desc.flat
    for outcomes in (each for row in env.P.values() for each in row.values() if len(each) > 1):
        slipping = zip(_SLIPS, outcomes)
        outcomes[:] = [(p, t, _COSTS.get(cells[t], -1), done) for p, (_, t, _, done) in slipping]
    name, settings = env.catalog_name
    costs = {"success_rate": "0.8", "reward_schedule": "(10,-5,-1)"}
    env.unwrapped.catalog_name = name, {**costs, **settings}
    return env


class _Cells(old_gym.Wrapper):
    """A lake whose states are (row, column), and which takes anything but None for an action."""

    state_shape = 4, 4

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self._numbers: dict[Any, int] = {}
        env.unwrapped.catalog_name = None

    def observation(self, state: Any) -> Any:
        return divmod(int(state), 4)

    def action(self, action: Any) -> Any:
        number = self._numbers.setdefault(part_of(action), len(self._numbers))
        return None if action is None else number % 4


def _is_environment(cls: type) -> bool:
    return hasattr(cls, "step") and (hasattr(cls, "reset") or is_named(cls.__name__, _WORLD))


def _own_worlds(namespace: dict[str, Any]) -> Iterator[Callable[[], Any]]:
    """Yields makers of the environments that the file has, or has a class for."""
    for name, each in namespace.items():
        if _is_environment(type(each)) or (is_named(name, ENV) and not callable(each)):
            yield lambda each=each: each  # type: ignore[misc]
        elif inspect.isclass(each) and _is_environment(each):
            yield each


def trials(
    definition: Any, namespace: dict[str, Any], environments: Environments, plans: bool
) -> list[tuple[Callable[[], Any], ArgumentForms]]:
    """Returns the environments and argument forms to try a definition with, in order.

    There are several, since code may work only on the problem that it was written for.
    """
    program, has_loop = environments.program, form_of(definition).has_own_loop

    def served(make: Callable[[], Any]) -> Any:
        env = make()
        is_modern = "gymnasium" in program.imports and not program.step_lengths
        length = program.step_length((5, 4, 3)) if has_loop and not is_modern else 5
        env.unwrapped._step_length = length
        if length == 3 and hasattr(env, "_max_episode_steps"):
            env._max_episode_steps = None  # It could not be told from an ending.
        # Functions often read a global environment beside the one that they are given.
        names = [name for name, each in namespace.items() if hasattr(type(each), "unwrapped")]
        namespace.update(dict.fromkeys(["env", *names], env))
        return env

    def own(make: Callable[[], Any], earlier: dict[str, Any]) -> Any:
        namespace.update(earlier)
        return make()

    worlds: list[Callable[[], Any]] = [partial(served, partial(_lake, environments, plans))]
    needs_id = any(
        is_named(p.name, ENV_ID) and p.default is p.empty for p in parameters(definition)
    )
    takes_problem = needs_id or takes(definition, f"{ENV}|{MDP}|{MODEL}")
    if has_loop and not takes_problem and not environments.problem:
        worlds.insert(0, lambda: namespace.get("env"))
    elif has_loop and not environments.problem:
        worlds += [partial(own, make, dict(namespace)) for make in _own_worlds(namespace)]
    if not (plans or environments.problem) and (takes_problem or not has_loop):
        worlds.append(partial(served, lambda: _Cells(_lake(environments, plans=True))))
        worlds += [partial(served, partial(old_gym.make, id)) for id in _OTHER_PROBLEMS]
    needs_policy = any(
        is_named(each.name, POLICY) and each.default is each.empty
        for each in parameters(definition)
    )
    policies = POLICY_FORMS if needs_policy else POLICY_FORMS[:1]
    if takes_arrays(definition):
        return [(worlds[0], ArgumentForms(*each)) for each in product(policies[:2], LAYOUTS)]
    return [(world, ArgumentForms(policy)) for world in worlds for policy in policies]
