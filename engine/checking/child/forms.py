"""Drives code that only defines something, in the forms that courses hand out."""

from __future__ import annotations

import builtins
import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping
from itertools import takewhile
from numbers import Integral
from types import CodeType, SimpleNamespace
from typing import Any, NamedTuple

from .arguments import (
    ENV,
    EPISODES,
    MDP,
    MODEL,
    REWARDS,
    Arguments,
    Settings,
    parameters,
    stands_for,
)
from .instrument import RECORDER
from .messages import RANDOM_PLAY, Refusal
from .names import SETTINGS, is_named
from .stand_ins import Counter

_TRAINING = (
    r"(\w*_)?(train\w*|fit|solve|main|learn\w*|sarsa\w*|(value|policy)_?iter\w*|monte_?carlo\w*"
    r"|mc|td|dyna|dynamic_programming)(_\w*)?|run|q_?learn\w*"
)
_GLUE = ("agent_init", "agent_start", "agent_step", "agent_end")
_CHOOSING = r"(get|take|sample)_?action|(choose|select|pick)\w*|act"
_NEXT = r"(next|new)_?({0})|({0})_?(next|new|prime|p|[12]|t1|tp1|_)|n({0})"
_STATE, _ACTION = r"s|state|obs|observation", r"a|act|action"
_PARTS_OF_A_MOVE = {
    "next_state": _NEXT.format(_STATE),
    "next_action": _NEXT.format(_ACTION),
    "state": rf"((prev\w*|old|last|cur\w*)_?)?({_STATE})(_?[t0])?",
    "action": rf"((prev\w*|old|last|cur\w*)_?)?({_ACTION})(_?[t0])?",
    "reward": r"r|rew|reward",
    "terminated": r"(is_)?(done|terminal|terminated|term)",
    "truncated": r"truncated|trunc",
}


def _names_in(code: CodeType) -> set[str]:
    """Returns the globals and attributes that the code uses."""
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*map(_names_in, inner))


def _methods(definition: Any) -> list[Any]:
    found = inspect.getmembers(definition, inspect.isfunction)
    return [each for name, each in found if name[0] != "_" and name == each.__name__]


def takes(definition: Any, pattern: str) -> bool:
    """Returns whether a definition has a parameter whose name matches the pattern.

    A class takes what its constructor and its training methods take.
    """
    functions = [definition, *_trainers(definition)]
    return any(stands_for(p, pattern) for each in functions for p in parameters(each))


def _parts_taken(function: Any) -> dict[str, str]:
    """Returns the parts of a move that a function takes, with the name that it has for each."""
    parts: dict[str, str] = {}
    for name in (each.name for each in parameters(function)):
        part = next((k for k, pattern in _PARTS_OF_A_MOVE.items() if is_named(name, pattern)), "")
        # Of `s1, a1, r, s2`, the first is the present one.
        present = part.removeprefix("next_")
        parts.setdefault(part if present in parts else present, name)
    return parts


def _is_update(function: Any) -> bool:
    return {"state", "reward", "next_state"} <= _parts_taken(function).keys()


def _updates(definition: Any) -> list[Any]:
    functions = _methods(definition) if inspect.isclass(definition) else [definition]
    found = [each for each in functions if _is_update(each)]
    return [each for each in found if is_named(each.__name__, r"\w*(update|learn)\w*")] or found


def _trainers(definition: Any) -> list[Any]:
    methods = _methods(definition)
    named = [each for each in methods if is_named(each.__name__, _TRAINING)]
    if not (named or any(map(_is_update, methods))):
        named = [each for each in methods if _discounts(each, vars(definition), arguments=1)]
    return _outermost([each for each in named if not _is_update(each)])


def _discounts(function: Any, scope: Mapping[str, Any], arguments: int = 0) -> bool:
    """Whether a function needs only so many arguments, and it or one that it calls uses γ."""
    if sum(each.default is each.empty for each in parameters(function)) > arguments:
        return False
    names, pending = set(function.__code__.co_varnames), [function]
    while pending:
        new = _names_in(pending.pop().__code__) - names
        names |= new
        pending += filter(inspect.isfunction, map(scope.get, new))
    return any(is_named(name, SETTINGS["gamma"]) for name in names)


def _outermost(definitions: list[Any]) -> list[Any]:
    """Returns the definitions that no other one uses. Inheriting from a class is not a use."""

    def uses(user: Any, name: str) -> bool:
        functions = vars(user).values() if inspect.isclass(user) else [user]
        bases = [each.__name__ for each in getattr(user, "__mro__", ())]
        used = (_names_in(each.__code__) for each in functions if inspect.isfunction(each))
        return name not in bases and any(name in names for names in used)

    others = [(each, [o for o in definitions if o is not each]) for each in definitions]
    return [each for each, rest in others if not any(uses(o, each.__name__) for o in rest)]


def _call(definition: Any, arguments: Arguments) -> Any:
    """Calls a function, or builds an agent from a class and trains it. Returns the result."""
    result = arguments.call(definition)
    for method in _trainers(definition):
        agent = result if method is _trainers(definition)[0] else arguments.call(definition)
        returned = arguments.call(getattr(agent, method.__name__))
        result = agent if returned is None else returned
    return result


def _episodes() -> Iterator[int]:
    """Returns episode numbers for as long as the agent is recorded."""
    return takewhile(lambda _: getattr(builtins, RECORDER).wants_more, range(EPISODES))


def _step(env: Any, action: Any) -> Any:
    """Plays an agent's action, and names it as the cause if it is None."""
    try:
        return env.step(action)
    except Exception:
        if action is not None:
            raise
    raise Refusal("The agent chose None. See that every branch of its choice returns an action.")


def _feed(definition: Any, arguments: Arguments) -> Any:
    """Plays episodes, and hands each move to the update.

    The agent chooses if it can, and so does an update that returns its next action.
    """
    env, is_class = arguments.env, inspect.isclass(definition)
    agent = arguments.call(definition) if is_class else None
    update = getattr(agent, _updates(definition)[0].__name__) if is_class else definition
    parts = {part: name for part, name in _parts_taken(update).items() if part}
    fixed = arguments.bound(update, but_for=parts.values())
    choosers = [each for each in _methods(definition) if is_named(each.__name__, _CHOOSING)]
    choosers = [getattr(agent, each.__name__) for each in choosers if len(parameters(each)) == 2]
    if "featExtractor" in getattr(agent, "__dict__", ()):
        agent.featExtractor = _features_for(definition)  # type: ignore[union-attr]
    if not ("terminated" in parts or arguments.takes_legal_actions):
        _go_on_for_ever(env)
    draws = any(is_named(n, _PARTS_OF_A_MOVE["next_action"]) for n in update.__code__.co_varnames)
    if not choosers:
        arguments.given[RANDOM_PLAY] = True

    def chosen(state: Any) -> Any:
        return choosers[0](state) if choosers else random.randrange(arguments.actions)

    for _ in _episodes():
        state, over = env.reset()[0], False
        action = chosen(state)
        while not over:
            next_state, reward, terminated, truncated, _ = _step(env, action)
            next_action = chosen(next_state) if "next_action" in parts and not terminated else 0
            move = dict(zip(_PARTS_OF_A_MOVE, (
                next_state, next_action, state, action, reward, terminated, truncated
            )))  # fmt: skip
            result = update(**fixed, **{name: move[part] for part, name in parts.items()})
            state, over = next_state, terminated or truncated
            if "next_action" in parts or over:
                action = next_action
            else:
                action = result if draws and isinstance(result, Integral) else chosen(state)
    return agent


def _go_on_for_ever(env: Any) -> None:
    """Makes every ending of an environment's table P lead back to state 0 instead.

    This is for an update function that has no parameter for the end of an episode.
    """
    for row in getattr(env, "P", {}).values():
        for outcomes in row.values():
            outcomes[:] = [(p, 0 if done else t, r, False) for p, t, r, done in outcomes]
    env.unwrapped.catalog_name = None


def _features_for(agent_class: Any) -> Any:
    """Returns features that overlap and are not all 1, unlike those that CS188 starts with."""
    util = vars(sys.modules[agent_class.__module__]).get("util")
    counter = getattr(util, "Counter", Counter)
    return SimpleNamespace(
        getFeatures=lambda s, a: counter({(s, a): 0.75, ("action", a): 0.25, "bias": 0.125})
    )


def _glue(definition: Any, arguments: Arguments) -> Any:
    env, agent = arguments.env, arguments.call(definition)
    arguments.fill_in(agent)
    takes_info = inspect.signature(agent.agent_init).parameters  # The older form takes nothing.
    agent.agent_init(*[Settings(arguments, definition.agent_init)] if takes_info else [])
    arguments.given.clear()  # An agent need not read them.
    for _ in _episodes():
        action, over = agent.agent_start(env.reset()[0]), False
        while not over:
            state, reward, terminated, truncated, _ = _step(env, action)
            action = agent.agent_end(reward) if terminated else agent.agent_step(reward, state)
            over = terminated or truncated
    return agent


def glue_agent_of(namespace: Mapping[str, Any]) -> dict[str, type]:
    """Returns a class by its name, if a file is itself an agent, as in the oldest RL-Glue."""
    methods = {name: staticmethod(namespace[name]) for name in _GLUE if name in namespace}
    agent = type("agent", (), {"__module__": namespace["__name__"], **methods})
    return {"agent": agent} if _has(agent, *_GLUE) else {}


def _has(definition: Any, *names: str) -> bool:
    return {*names} <= {each.__name__ for each in _methods(definition)}


def _needs_no_problem(definition: Any) -> bool:
    if inspect.isclass(definition):
        return bool(_trainers(definition))
    is_named_so = is_named(definition.__name__, _TRAINING)
    has_problem = "make" in _names_in(definition.__code__)
    return is_named_so or has_problem or _discounts(definition, definition.__globals__)


class Form(NamedTuple):
    title: str
    fits: Callable[[Any], bool]
    drive: Callable[[Any, Arguments], Any]

    @property
    def has_own_loop(self) -> bool:
        return self.drive is _call


FORMS = (
    Form("an RL-Glue agent", lambda d: _has(d, *_GLUE), _glue),
    Form("a CS188 agent", lambda d: _has(d, "getQValue", "update"), _feed),
    Form("a Practical_RL agent", lambda d: _has(d, "get_qvalue", "update"), _feed),
    Form("a planner on an MDP object, as in CS188 or Practical_RL", lambda d: takes(d, MDP), _call),
    Form("a planner on arrays, as in CS234", lambda d: takes_arrays(d), _call),
    Form("a planner on a table P, as in CS234", lambda d: takes(d, MODEL), _call),
    Form("a loop on an environment", lambda d: takes(d, ENV) and not _only_updates(d), _call),
    Form("an update of one move", lambda d: bool(_updates(d)), _feed),
    Form("a loop with a problem of its own", _needs_no_problem, _call),
)
"""The first that fits is taken."""


def takes_arrays(definition: Any) -> bool:
    return takes(definition, MODEL) and takes(definition, REWARDS) and not _updates(definition)


def _only_updates(definition: Any) -> bool:
    return bool(_updates(definition)) and not _trainers(definition)


def form_of(definition: Any) -> Form:
    """Returns the first form that a definition fits, or else the last of `FORMS`.

    A function that fits none is called all the same, since the user has named it.
    """
    return next((form for form in FORMS if form.fits(definition)), FORMS[-1])


def drive(definition: Any, arguments: Arguments) -> Any:
    """Runs a definition in its form, and again for as long as it raises on a guessed argument."""
    while True:
        try:
            return form_of(definition).drive(definition, arguments)
        except Exception as error:
            if isinstance(error, Refusal) or not arguments.guess_again(error):
                raise
        getattr(builtins, RECORDER).begin()


def drivable(namespace: Mapping[str, Any]) -> list[list[str]]:
    """Returns the names of the file's definitions that have a form: the outermost, and the rest."""
    own = {
        name: each
        for name, each in namespace.items()
        if (inspect.isfunction(each) or inspect.isclass(each))
        and not inspect.isabstract(each)
        and each.__module__ == namespace["__name__"]
        and form_of(each).fits(each)
    }
    first = [name for name, each in own.items() if each in _outermost(list(own.values()))]
    return [first, [name for name in own if name not in first]]
