"""Calls a user's function with the arguments that their names ask for."""

import inspect
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from engine.checking.algorithms import algorithm_in
from engine.checking.recording import names
from engine.checking.recording.names import is_named
from engine.checking.recording.records import Recording
from engine.errors import InputError

GAMMA = 0.9
_EPISODES = 300
_SWEEPS = 300
"""Enough for any threshold, since 0.9³⁰⁰ is below 10⁻¹³."""

_ENV = r"env|environment|\w+_env|mdp"
_MODEL = r"p|transitions?|dynamics|model|trans(ition)?_?(probs?|model|table)|env_?p"
_POLICY = r"policy|pi|pol|(target|fixed|given)_?policy|policy_?(fn|func)"
_STATES = r"n_?s|(n|num|nb|no|number)_?(of_)?states?|state_?(space_?)?(size|count|n)"
_ACTIONS = r"n_?a|(n|num|nb|no|number)_?(of_)?actions?|action_?(space_?)?(size|count|n)"
_EPISODE_COUNT = r"(\w*_|n|num)?(episodes?|n_?eps|epochs|games)(_?(count|num))?"
_SWEEP_COUNT = r"(\w*_|n|max|num)?(iters?|iterations?|sweeps)"
_STEP_COUNT = r"(max|n|num)_?(steps|moves|t)(_\w+)?"
_TABLE_V = r"v|values?|value_?(table|function)"
_TRAINING = ("train", "fit", "run", "solve", "learn", "value_iteration", "policy_iteration")
"""The methods that set an agent to work."""

POLICY_FORMS = ("probabilities", "actions", "function of actions", "function of probabilities")

Function = Callable[..., Any]


def _parameters(function: Function) -> list[inspect.Parameter]:
    named = inspect.signature(function).parameters.values()
    return [each for each in named if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)]


def _training_method(function: Function) -> str | None:
    return next((name for name in _TRAINING if hasattr(function, name)), None)


def _takes(function: Function, pattern: str) -> bool:
    """A class takes what its constructor and its training method take."""
    method = _training_method(function)
    if inspect.isclass(function) and not method:
        return False
    more = _parameters(getattr(function, method)) if method else []
    return any(is_named(each.name, pattern) for each in [*_parameters(function), *more])


def takes_problem(function: Function) -> bool:
    return _takes(function, _ENV) or takes_model(function)


def takes_model(function: Function) -> bool:
    return _takes(function, _MODEL)


def needs_policy(function: Function) -> bool:
    return any(is_named(p.name, _POLICY) and p.default is p.empty for p in _parameters(function))


def main_function(definitions: Sequence[Function], algo: str | None) -> Function | None:
    """Returns the function or class to check in a file that only defines some."""

    def rank(function: Function) -> tuple[bool, ...]:
        named = algorithm_in(function.__name__)
        trains = "train" in function.__name__ or "learn" in function.__name__
        is_whole = not (needs_policy(function) or _takes(function, _TABLE_V))
        return algo is not None and named == algo, bool(named) or trains, is_whole

    return max(filter(takes_problem, reversed(definitions)), key=rank, default=None)


class Arguments:
    """What a function may ask for on one problem. The recording notes its γ and its policy."""

    def __init__(self, env: Any, recording: Recording, plans: bool, policy_form: str) -> None:
        self._env, self._recording, self._policy_form = env, recording, policy_form
        self._states = states = int(getattr(env.observation_space, "n", 0))
        self._actions = actions = int(env.action_space.n)
        self._always: dict[str, Callable[[], Any]] = {
            _ENV: lambda: env,
            _MODEL: self._model,
            _STATES: lambda: states,
            _ACTIONS: lambda: actions,
            names.GAMMA: self._gamma,
            names.ALPHA: lambda: 0.25,
            _EPISODE_COUNT: lambda: _EPISODES,
        }
        if plans:
            self._always |= {names.TOLERANCE: lambda: 1e-6, _SWEEP_COUNT: lambda: _SWEEPS}
        else:
            self._always[names.EPSILON] = lambda: 0.3
        self._if_required: dict[str, Callable[[], Any]] = {
            _POLICY: self._policy,
            _SWEEP_COUNT: lambda: _EPISODES,
            _STEP_COUNT: lambda: 100,
            names.ACTION_VALUES: lambda: (
                np.zeros((states, actions)) if states else defaultdict(lambda: np.zeros(actions))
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

    def call(self, function: Function) -> Any:
        """A class is made into an agent, which is then trained."""
        positional, keywords = [], {}
        for parameter in _parameters(function):
            value = self._value_of(parameter, function)
            if parameter.kind is parameter.POSITIONAL_ONLY:
                positional.append(value)
            else:
                keywords[parameter.name] = value
        result, method = function(*positional, **keywords), _training_method(function)
        return self.call(getattr(result, method)) if method else result

    def _value_of(self, parameter: inspect.Parameter, function: Function) -> Any:
        required = parameter.default is parameter.empty
        offers = self._always | self._if_required if required else self._always
        for pattern, make in offers.items():
            if is_named(parameter.name, pattern):
                return make()
        if required:
            raise InputError(
                f"{function.__name__} needs {parameter.name!r}, which is not a usual name such as "
                "env, P, nS, nA, gamma, alpha, epsilon, episodes or tol. Give it a default."
            )
        return parameter.default

    def _gamma(self) -> float:
        self._recording.gamma = GAMMA
        return GAMMA

    def _model(self) -> Any:
        if not hasattr(self._env, "P"):
            raise InputError(f"This problem has no table P to give to {self._recording.function}.")
        return self._env.P

    def _policy(self) -> Any:
        rng, form = np.random.default_rng(1), self._policy_form
        if not self._states:  # Such as blackjack's, whose states are tuples.
            uniform = np.full(self._actions, 1 / self._actions)
            acts = form.endswith("actions")
            return lambda state: int(rng.integers(self._actions)) if acts else uniform
        if form.endswith("probabilities"):
            self._recording.policy = probs = rng.dirichlet([3.0] * self._actions, self._states)
            return probs.copy() if form == "probabilities" else lambda state: probs[state]
        chosen = rng.integers(self._actions, size=self._states)
        for state, row in getattr(self._env, "P", {}).items():  # So that `done` is put to the test.
            endings = (a for a, outcomes in row.items() if all(each[3] for each in outcomes))
            chosen[state] = next(endings, chosen[state])
        self._recording.policy = np.eye(self._actions)[chosen]
        return chosen if form == "actions" else lambda state: int(chosen[state])
