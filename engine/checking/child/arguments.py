"""Gives a user's function the arguments that their names ask for, on one small problem."""

from __future__ import annotations

import inspect
import linecache
import re
import traceback
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from .environments import Environments
from .messages import Refusal
from .names import ACTION_COUNT, COUNT, PROSE, SETTINGS, STATE_COUNT, is_named
from .stand_ins import Anything

ENV = r"env|environment|\w+_env|world"
ENV_ID = r"(env|environment|gym)_?(id|name|str)"
MDP = r"mdp"
MODEL = r"p|t|transitions?|dynamics|model|trans(ition)?_?(prob\w*|model|table|matri\w+)|env_?p"
REWARDS = r"r|rew|rewards?(_?(matrix|table))?"
POLICY = r"policy|pi|pol|(target|fixed|given|init\w*)_?policy|policy_?(fn|func)"
LEGAL_ACTIONS = r"action_fn|get_legal_actions|legal_actions(_fn)?"
_SETTINGS = r"args|opts?|options|cfg|conf(ig\w*)?|\w*param(eter)?s|settings|\w*_info"
_PLANNING_STEPS = r"n|planning_steps|n_planning\w*"
_SWEEPS = r"(\w*_|n|max|num)?(iters?|iterations?|sweeps)"
_VALUES = {"gamma": 0.85, "alpha": 0.25, "tol": 1e-6, "epsilon": 0.3}
"""γ is no usual default, so that it shows if a function does not pass it on."""
EPISODES = 300
"""As a number of sweeps it is enough for any threshold, since 0.85³⁰⁰ is below 10⁻²¹."""
POLICY_FORMS = ("probabilities", "actions", "function of actions", "function of probabilities")
LAYOUTS = [(t, r) for t in ("sat", "ast", "sta", "tsa") for r in ("sa", t, "s")]
"""The axes of the arrays T and R: state, action and next state. CS234's are the first."""


class ArgumentForms(NamedTuple):
    """A guess at the form of the policy and the layout of the arrays that a function takes."""

    policy: str = POLICY_FORMS[0]
    layout: tuple[str, str] | None = None


def parameters(function: Any) -> list[inspect.Parameter]:
    """Returns the named parameters of a function, or of a class's constructor.

    A class that passes keywords on to its base also takes those of the base.
    """
    found: dict[str, inspect.Parameter] = {}
    is_class = inspect.isclass(function)
    for each in [vars(c).get("__init__") for c in function.__mro__] if is_class else [function]:
        if not (inspect.isfunction(each) or inspect.ismethod(each)):
            continue
        named = list(inspect.signature(each).parameters.values())[is_class:]
        plain = (p for p in named if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
        found.update({p.name: p for p in plain if p.name not in found})
        if all(p.kind is not p.VAR_KEYWORD for p in named):
            break
    return list(found.values())


def stands_for(parameter: inspect.Parameter, pattern: str) -> bool:
    """Returns whether a parameter has such a name. One like `p=0.2` or `T=100` is no model."""
    is_number = isinstance(parameter.default, (int, float))
    if hasattr(type(parameter.default), "unwrapped"):
        return is_named("env", pattern)
    return is_named(parameter.name, pattern) and not (is_number and is_named(parameter.name, MODEL))


def _finds(pattern: str, function: Any) -> list[str]:
    """Returns the matches in a function's file, without its comments and docstrings."""
    code = "".join(linecache.getlines(inspect.getfile(function)))
    return re.findall(pattern, re.sub(PROSE, "", code))


class _Mdp:
    """A table P with the methods of CS188's and Practical_RL's MDPs."""

    def __init__(self, P: Any) -> None:
        self._P = P
        self._terminal = {t for s in P for a in P[s] for _, t, _, done in P[s][a] if done}

    def get_all_states(self) -> list[int]:
        return list(self._P)

    def is_terminal(self, state: int) -> bool:
        return state in self._terminal

    def get_possible_actions(self, state: int) -> tuple[int, ...]:
        return () if self.is_terminal(state) else tuple(self._P[state])

    def get_next_states(self, state: int, action: int) -> dict[int, float]:
        probabilities: dict[int, float] = {}
        for probability, next_state, _, _ in self._P[state][action]:
            probabilities[next_state] = probabilities.get(next_state, 0.0) + probability
        return probabilities

    def get_transition_prob(self, state: int, action: int, next_state: int) -> float:
        return self.get_next_states(state, action).get(next_state, 0.0)

    def get_reward(self, state: int, action: int, next_state: int) -> float:
        return next((r for _, t, r, _ in self._P[state].get(action, ()) if t == next_state), 0.0)

    def getTransitionStatesAndProbs(self, state: int, action: int) -> list[tuple[int, float]]:
        return list(self.get_next_states(state, action).items())

    def getStartState(self) -> int:
        return 0

    getStates, isTerminal, getReward = get_all_states, is_terminal, get_reward
    getPossibleActions = get_possible_actions


class Settings(dict):  # type: ignore[type-arg]
    """An argument such as `config` or `args`, with a value for each key and each attribute."""

    def __init__(self, arguments: Arguments, function: Any) -> None:
        super().__init__(seed=0)
        self._arguments, self._function = arguments, function

    def get(self, name: str, default: Any = inspect.Parameter.empty) -> Any:
        asked = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        return self._arguments.value(asked, self._function)

    __missing__ = get

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name[0] == "_" else self[name]


class Arguments:
    def __init__(
        self, env: Any, plans: bool, reading: ArgumentForms, variables: Mapping[str, Any]
    ) -> None:
        """`variables` are those of the user's file."""
        self.env, self._plans, self._reading, self._variables = env, plans, reading, variables
        self.given: dict[str, float] = {}
        """The settings that were passed."""
        self.guesses: dict[str, list[Any]] = {}
        """For each argument of an unusual name, the value that it gets, and those to try next."""
        self.takes_legal_actions = False
        self._states = states = int(getattr(getattr(env, "observation_space", 0), "n", 0))
        self.actions = actions = int(getattr(getattr(env, "action_space", 0), "n", 0))
        shape = getattr(env, "state_shape", (states,))
        self._always: dict[str, Callable[[], Any]] = {
            ENV: lambda: env,
            MDP: lambda: _Mdp(self._model()),
            MODEL: lambda: self._arrays()[0] if reading.layout else self._model(),
            LEGAL_ACTIONS: self._legal_actions,
            STATE_COUNT: lambda: states,
            ACTION_COUNT: lambda: actions,
            r"(\w*_|n|num)?(episodes?|n_?eps|epochs|games)(_?(count|num))?": lambda: EPISODES,
        }
        self._if_required: dict[str, Callable[[], Any]] = {
            REWARDS: lambda: self._arrays()[1],
            POLICY: self._policy,
            _SWEEPS: lambda: EPISODES,
            r"(max|n|num)_?(steps|moves|t)(_\w+)?": lambda: 100,
            r"q|q_?(table|values?|init)": lambda: (
                np.zeros((*shape, actions)) if states else defaultdict(lambda: np.zeros(actions))
            ),
            r"v|(state_)?values?|value_?(table|function\w*)": lambda: (
                np.zeros(shape) if states else defaultdict(float)
            ),
            r"s|states|state_list": lambda: list(range(states)),
            r"a|actions|action_list": lambda: list(range(actions)),
            r"action_space": lambda: env.action_space,
            r"(state|observation)_space": lambda: env.observation_space,
            SETTINGS["lambda"]: lambda: 0.5,
            _PLANNING_STEPS: lambda: 3,
            r"seed|random_?(seed|state)": lambda: 0,
            r"rng": lambda: np.random.default_rng(0),
            r"(min|final|end)_?(eps|epsilon)|(eps|epsilon)_?(min|final|end)": lambda: 0.1,
            r"(max|start|initial)_?(eps|epsilon)|(eps|epsilon)_?(max|start|init\w*)": lambda: 1.0,
            r"(lr|alpha)_?(max|start|init\w*)|(max|start|initial)_?(lr|alpha)": lambda: 0.5,
            r"(lr|alpha)_?(min|final|end)|(min|final|end)_?(lr|alpha)": lambda: 0.1,
            r"episodes_(train|eval|test)\w*": lambda: EPISODES,
            r"\w*decay\w*": lambda: 0.99,
            r"(render|verbose|plot|show|debug|save|display)(ing)?": lambda: False,
            r"\w*(every|freq|frequency|interval)": lambda: 100,
            ENV_ID: lambda: Environments.current.id_for(env),
            r"\w*(name|path|dir|file|title|label)": lambda: "check",
        }

    def bound(self, function: Any, but_for: Collection[str] = ()) -> dict[str, Any]:
        wanted = [each for each in parameters(function) if each.name not in but_for]
        return {each.name: self.value(each, function) for each in wanted}

    def call(self, function: Any) -> Any:
        values = self.bound(function)
        places = [each.name for each in parameters(function) if each.kind is each.POSITIONAL_ONLY]
        return function(*map(values.pop, places), **values)

    def value(self, parameter: inspect.Parameter, function: Any) -> Any:
        name, required = parameter.name, parameter.default is parameter.empty
        for setting in _VALUES:
            if is_named(name, SETTINGS[setting]):
                return self.setting("tol" if setting == "epsilon" and self._plans else setting)
        if self._plans and is_named(name, _SWEEPS) and isinstance(parameter.default, int):
            return max(EPISODES, parameter.default)
        is_own_problem = not hasattr(getattr(self.env, "unwrapped", None), "_step_length")
        is_known = required and is_own_problem and name in self._variables
        for pattern, make in {**self._always, **(self._if_required if required else {})}.items():
            if stands_for(parameter, pattern):
                value = self._variables[name] if is_known and pattern != ENV else make()
                is_called = isinstance(value, np.ndarray) and _finds(rf"\b{name}\(", function)
                return value.item if is_called else value
        if not required:
            return parameter.default
        if is_named(name, _SETTINGS) and name not in self._variables:
            return Settings(self, function)
        if not self.guesses.setdefault(name, self._guesses_for(name, function)):
            raise Refusal(
                f"{function.__name__} needs {name!r}, which is not a usual name such as "
                "env, P, nS, nA, gamma, alpha, epsilon, episodes or tol. Give it a default."
            )
        return self.guesses[name][0]

    def fill_in(self, agent: Any) -> None:
        """Gives an agent the usual settings that it lacks, as its experiment would have done."""
        usual = "|".join([ACTION_COUNT, _PLANNING_STEPS, SETTINGS["alpha"], SETTINGS["epsilon"]])
        for name in _finds(r"self\.(\w+) *= *[^\W\d]", agent.agent_init):
            if is_named(name, usual) and not getattr(agent, name, None):
                setattr(agent, name, Settings(self, agent.agent_init)[name])

    def _guesses_for(self, name: str, function: Any) -> list[Any]:
        """Returns the file's variable of a name, a text it is compared with, and usual values."""
        own = [self._variables[name]] if name in self._variables else []
        texts = _finds(rf"""\b{name} *(?:[=!]=|in) *[\[(]?["']([^"']*)""", function)[:1]
        numbers = (30, 0.1) if is_named(name, rf"({COUNT}|max)\w*|\w*s|k") else (0.1, 30)
        actions, table = list(range(self.actions)), np.zeros((self._states, self.actions))
        return [*own, *texts, *numbers, self.actions, self.env, actions, table, None, Anything()]

    def guess_again(self, error: Exception) -> bool:
        """Moves on from the guess that an exception speaks of, and returns whether there is one."""
        lines = [frame.line or "" for frame in traceback.extract_tb(error.__traceback__)]
        for text in (str(error), *lines[::-1]):
            for name, values in self.guesses.items():
                if values and re.search(rf"\b{name}\b|'{type(values[0]).__name__}'", text):
                    del values[0]
                    return True
        return False

    def setting(self, name: str) -> float:
        return self.given.setdefault(name, _VALUES[name])

    def _model(self) -> Any:
        if not hasattr(self.env, "P"):
            raise Refusal("This problem has no table P of transitions to give to a planner.")
        return self.env.P

    def _legal_actions(self) -> Callable[[Any], Any]:
        self.takes_legal_actions = True
        if hasattr(self.env, "P"):
            return _Mdp(self.env.P).get_possible_actions
        return lambda state: tuple(range(self.actions))

    def _arrays(self) -> tuple[Any, Any]:
        P, (of_T, of_R) = self._model(), self._reading.layout or LAYOUTS[0]
        T, R = np.zeros((2, self._states, self.actions, self._states))
        for state, action in np.ndindex(*T.shape[:2]):
            for probability, next_state, reward, _ in P[state][action]:
                T[state, action, next_state] += probability
                R[state, action, next_state] = reward
        R = R if "t" in of_R else T * R / (1 if "a" in of_R else self.actions)
        return np.einsum(f"sat->{of_T}", T).copy(), np.einsum(f"sat->{of_R}", R).copy()

    def _policy(self) -> Any:
        rng, form = np.random.default_rng(1), self._reading.policy
        if not self._states:  # Such as blackjack's, whose states are tuples.
            uniform = np.full(self.actions, 1 / self.actions)
            acts = form.endswith("actions")
            return lambda state: int(rng.integers(self.actions)) if acts else uniform
        if form.endswith("probabilities"):
            probs = rng.dirichlet([3.0] * self.actions, self._states)
            return probs if form == "probabilities" else lambda state: probs[state]
        chosen = rng.integers(self.actions, size=self._states)
        return chosen if form == "actions" else lambda state: int(chosen[state])
