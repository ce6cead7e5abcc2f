"""Calls a user's function: the arguments that their names ask for, and the problems to try."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking import tables
from engine.checking.recording import Made, Recording
from engine.checking.tables import is_named
from engine.errors import InputError

GAMMA = 0.9
_EPISODES = 300
_SWEEPS = 2000


class Trial(NamedTuple):
    env_id: str
    options: dict[str, Any]


_LAKE = "FrozenLake-v1"
_COSTLY_LAKE = {"success_rate": 0.8, "reward_schedule": (10, -5, -1)}
LEARNER_TRIALS = (
    # Slip, negative rewards and endings, with a time limit that is often reached.
    Trial(_LAKE, {**_COSTLY_LAKE, "max_episode_steps": 12}),
)
PLANNER_TRIALS = (
    Trial(_LAKE, _COSTLY_LAKE),
    # The goal's own row goes on, so `done` matters, and all values fall.
    Trial("CliffWalking-v1", {}),
)

_ENV = r"env|environment|\w+_env|mdp"
_MODEL = r"p|transitions?|dynamics|model|trans(ition)?_?(probs?|model|table)|env_?p"
_POLICY = r"policy|pi|pol|(target|fixed|given)_?policy"
_STATES = r"n_?s|(n|num|nb|no|number)_?(of_)?states?|state_?(space_?)?(size|count|n)"
_ACTIONS = r"n_?a|(n|num|nb|no|number)_?(of_)?actions?|action_?(space_?)?(size|count|n)"
_EPISODE_COUNT = r"(\w*_|n|num)?(episodes?|n_?eps|epochs|games)(_?(count|num))?"
_SWEEP_COUNT = r"(\w*_|n|max|num)?(iters?|iterations?|sweeps)"
_STEP_COUNT = r"(max|n|num)_?(steps|moves|t)(_\w+)?"
_TABLE_V = r"v|values?|value_?(table|function)"

POLICY_FORMS = ("probabilities", "actions", "function of actions", "function of probabilities")


def parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    named = inspect.signature(function).parameters.values()
    return [each for each in named if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def takes(function: Callable[..., Any], pattern: str) -> bool:
    return any(is_named(each.name, pattern) for each in parameters(function))


def takes_problem(function: Callable[..., Any]) -> bool:
    return takes(function, _ENV) or takes(function, _MODEL)


def takes_model(function: Callable[..., Any]) -> bool:
    return takes(function, _MODEL)


def needs_policy(function: Callable[..., Any]) -> bool:
    return any(is_named(p.name, _POLICY) and p.default is p.empty for p in parameters(function))


def call(
    function: Callable[..., Any], made: Made, recording: Recording, plans: bool, policy_form: str
) -> Any:
    """Calls the function, and notes in the recording what it was given."""
    env, states = made.env, made.states
    actions = int(env.action_space.n)

    def gamma() -> float:
        recording.gamma = GAMMA
        return GAMMA

    def policy() -> Any:
        recording.policy, given = _policy(states, actions, policy_form)
        return given

    def model() -> Any:
        if not hasattr(env, "P"):
            raise InputError(f"{made.name} has no table P to give to {function.__name__}.")
        return env.P

    always: dict[str, Callable[[], Any]] = {
        _ENV: lambda: env,
        _MODEL: model,
        _STATES: lambda: states,
        _ACTIONS: lambda: actions,
        tables.GAMMA: gamma,
        tables.ALPHA: lambda: 0.25,
        _EPISODE_COUNT: lambda: _EPISODES,
    }
    if not plans:
        always[tables.EPSILON] = lambda: 0.3
    if_required: dict[str, Callable[[], Any]] = {
        _POLICY: policy,
        tables.TOLERANCE: lambda: 1e-8,
        _SWEEP_COUNT: lambda: _SWEEPS if plans else _EPISODES,
        _STEP_COUNT: lambda: 100,
        tables.ACTION_VALUES: lambda: (
            np.zeros((states, actions)) if states else _rows_of_zeros(actions)
        ),
        _TABLE_V: lambda: np.zeros(states) if states else defaultdict(float),
        r"states": lambda: list(range(states)),
        r"actions": lambda: list(range(actions)),
        r"seed|random_?(seed|state)": lambda: 0,
        r"rng": lambda: np.random.default_rng(0),
        r"(min|final|end)_?(eps|epsilon)|(eps|epsilon)_?(min|final|end)": lambda: 0.1,
        r"(max|start|initial)_?(eps|epsilon)|(eps|epsilon)_?(max|start|init\w*)": lambda: 1.0,
        r"\w*decay\w*": lambda: 0.99,
        r"render|verbose|plot|show|debug": lambda: False,
    }
    positional, keywords = [], {}
    for parameter in parameters(function):
        required = parameter.default is parameter.empty
        offers = always | if_required if required else always
        make = next((f for name, f in offers.items() if is_named(parameter.name, name)), None)
        if make is None and required:
            raise InputError(
                f"{function.__name__} needs {parameter.name!r}, which is not a usual name such as "
                "env, P, nS, nA, gamma, alpha, epsilon, episodes or tol. Give it a default."
            )
        value = make() if make else parameter.default
        if parameter.kind is parameter.POSITIONAL_ONLY:
            positional.append(value)
        else:
            keywords[parameter.name] = value
    return function(*positional, **keywords)


def _rows_of_zeros(actions: int) -> Any:
    return defaultdict(lambda: np.zeros(actions))


def _policy(states: int, actions: int, form: str) -> tuple[Floats, Any]:
    """Returns a policy as probabilities, and in the form that is asked for."""
    rng = np.random.default_rng(1)
    if form.endswith("probabilities"):
        probs = rng.dirichlet(np.full(actions, 3.0), states)
        return probs, probs.copy() if form == "probabilities" else lambda state: probs[state]
    chosen = rng.integers(actions, size=states)
    given = chosen if form == "actions" else lambda state: int(chosen[state])
    return np.eye(actions)[chosen], given
