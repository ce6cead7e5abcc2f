"""Tells the recorder of the moves in gym's and Gymnasium's environments, and makes those."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any, ClassVar

from .formulas import part_of
from .messages import Refusal
from .program import Program
from .recorder import Recorder

_GIVEN_ID = "Checked-v0"
_LONG_WAIT = 450
"""After so many moves with no ending, episodes are taken near to one."""
_NEAR = 5
"""Moves."""


class Environments:
    current: ClassVar[Environments]
    """The one of this process, for the old gym, which the program imports."""

    def __init__(self, recorder: Recorder, program: Program, problem: str | None) -> None:
        self._recorder, self.program, self.problem = recorder, program, problem
        self.made: list[Any] = []
        """Those made since the recording began, without their wrappers."""
        self._built_in: set[str] = set()
        self.stepped: Any = None
        self._is_inside = False
        self._given: Any = None
        self._start: tuple[Any, Any] | None = None
        """The environment that was just reset and its `s`, if that is what the agent sees."""
        self.shortcuts: list[Any] | None = None
        """The states near an ending that episodes are moved to, or None until that is decided."""
        Environments.current = self

    def adapt(self, gym: Any) -> None:
        """Adapts Gymnasium, or a real gym."""

        def watch(cls: Any) -> None:
            """Records `reset` and `step` of a class and its subclasses.

            The recorder itself follows an environment that the user wrote.
            """
            for name, watched in (("reset", self._reset), ("step", self._step)):
                file = getattr(getattr(vars(cls).get(name), "__code__", None), "co_filename", "")
                if file and (file not in self.program.files or issubclass(cls, gym.Wrapper)):
                    setattr(cls, name, self._outermost(vars(cls)[name], watched))
            for each in cls.__subclasses__():
                watch(each)

        def on_subclass(cls: Any, /, **options: Any) -> None:
            super(gym.Env, cls).__init_subclass__(**options)
            watch(cls)

        def forwarded(wrapper: Any, name: str) -> Any:
            """Returns an attribute of the environment inside a wrapper.

            Before Gymnasium 1.0, a wrapper showed its environment's attributes.
            """
            if name.startswith("_") or name == "env":
                raise AttributeError(name)
            return getattr(wrapper.env, name)

        def make(id: Any, *arguments: Any, **options: Any) -> Any:
            return self.make(gym, real_make, id, options)

        for each in gym.Env.__subclasses__():
            watch(each)
        gym.Env.__init_subclass__ = classmethod(on_subclass)
        gym.Wrapper.__getattr__ = forwarded
        self._built_in |= {*_registry(gym)}
        real_make, gym.make = gym.make, make
        gym.wrappers.RecordVideo = gym.wrappers.Monitor = lambda env, *_, **options: env

    def id_for(self, env: Any) -> str:
        """Returns an id that makes this very environment, for code that calls `make` itself."""
        self._given = env
        return _GIVEN_ID

    def make(self, gym: Any, make: Callable[..., Any], id: Any, options: dict[str, Any]) -> Any:
        """Makes an environment that draws nothing, in its newest version if this one is retired."""
        if id == _GIVEN_ID:
            return self._given
        if self.problem:
            id, options = self.problem.removeprefix("gym:"), {}
        if options.get("render_mode") != "ansi":
            options.pop("render_mode", None)
        if self.problem and not self.problem.startswith("gym:"):
            env, name = make(_catalog_spec(self.problem)), self.problem
        else:
            id = _current_id(gym, id)
            if self.problem and ":" not in id and id not in _registry(gym):
                raise Refusal(f"Gymnasium has no environment {id!r}.")
            env, name = make(id, **options), f"gym:{getattr(id, 'id', id)}"
        bare = env.unwrapped
        for size, space in (("nS", "observation_space"), ("nA", "action_space")):
            if hasattr(getattr(bare, space, None), "n"):
                vars(bare).setdefault(size, int(getattr(bare, space).n))
        if _is_built_in(bare):
            bare.render = _blank_picture if "render_mode" not in options else bare.render
        if self.problem or name.removeprefix("gym:") in self._built_in:
            bare.catalog_name = name, _as_settings(options)
        self.made.append(bare)
        return env

    def _outermost(self, method: Callable[..., Any], watched: Callable[..., Any]) -> Any:
        """Returns an environment's method, wrapped so that its calls are recorded.

        Only the outermost call is recorded, which is what the agent sees of its wrappers.
        """

        @wraps(method)
        def call(env: Any, *arguments: Any, **options: Any) -> Any:
            if self._is_inside:
                return method(env, *arguments, **options)
            self._note_own_start(env.unwrapped)
            if vars(env).get("render_mode") == "human":  # It would draw at every move.
                env.render_mode = None
            self._is_inside = True
            try:
                result = method(env, *arguments, **options)
            finally:
                self._is_inside = False
            return watched(env, [*arguments, *options.values()], result)

        vars(call)["is_watched"] = True
        return method if hasattr(method, "is_watched") else call

    def _reset(self, env: Any, arguments: list[Any], result: Any) -> Any:
        self._recorder.reset(env.unwrapped, state := state_in(result))
        is_seen = type(state) is int and part_of(vars(env.unwrapped).get("s")) == state
        self._start = (env.unwrapped, state) if is_seen else None
        return result

    def _note_own_start(self, bare: Any) -> None:
        """Follows code that sets a toy-text problem's `s` after `reset`, for exploring starts."""
        start, self._start = self._start, None
        if start and start[0] is bare and part_of(bare.s) != start[1]:
            self._recorder.reset(bare, bare.s)

    def _step(self, env: Any, arguments: list[Any], result: Any) -> Any:
        if not (arguments and isinstance(result, tuple) and 3 <= len(result) <= 5):
            return result
        state, reward, done, *rest = result
        merged = len(rest) < 2
        if merged:
            truncated = bool(rest and isinstance(rest[0], dict) and rest[0].get(TRUNCATED))
        else:
            truncated = bool(rest[0]) and not done
        terminated, self.stepped = bool(done) and not truncated, env.unwrapped
        self._recorder.step(
            self.stepped, arguments[0], state, reward, terminated, truncated, merged
        )
        self._hasten_ending(self.stepped, terminated)
        return result

    def _hasten_ending(self, bare: Any, terminated: bool) -> None:
        """Moves each episode near to an ending, once many moves have brought none.

        A mountain car may need hours to arrive, and only then does its last update show.
        """
        moves = self._recorder.moves
        if self.shortcuts is None and (terminated or len(moves) > _LONG_WAIT):
            self._is_inside, self.shortcuts = True, []
            with suppress(Exception):  # Only where the state is itself the observation.
                self.shortcuts = [] if terminated else _near_endings(bare)
            self._is_inside = False
        if self.shortcuts and len(moves) % (4 * _NEAR) == 0 and hasattr(bare, "state"):
            bare.state = self.shortcuts[len(moves) // _NEAR % len(self.shortcuts)]


def _is_built_in(bare: Any) -> bool:
    return type(bare).__module__.partition(".")[0] in ("gym", "gymnasium", "engine")


def _near_endings(bare: Any) -> list[Any]:
    """Returns states of one of Gymnasium's problems from which a few moves end the episode."""
    present, found = bare.state, []
    if not (_is_built_in(bare) and bare.observation_space.shape == (len(present),)):
        return []
    for start in (bare.observation_space.sample() for _ in range(300)):
        bare.state = start
        endings = [bare.step(bare.action_space.sample())[2] for _ in range(_NEAR)]
        found += [start] * (endings[-1] and not endings[1])
    bare.state = present
    return found


TRUNCATED = "TimeLimit.truncated"


def state_in(result: Any) -> Any:
    """Returns the state in what `reset` returned."""
    has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
    return result[0] if has_info else result


def _registry(gym: Any) -> Any:
    return getattr(gym.envs.registry, "env_specs", gym.envs.registry)


def _current_id(gym: Any, wanted: Any) -> Any:
    registry = _registry(gym)
    if not isinstance(wanted, str) or wanted in registry:
        return wanted
    family = wanted.partition("-v")[0]
    return max((id for id in registry if id.partition("-v")[0] == family), default=wanted)


def _as_settings(options: dict[str, Any]) -> dict[str, str]:
    return {
        "time_limit" if name == "max_episode_steps" else name: str(value).replace(" ", "")
        for name, value in options.items()
        if name not in ("render_mode", "disable_env_checker", "new_step_api")
    }


def _blank_picture(*arguments: Any, **options: Any) -> Any:
    return sys.modules["numpy"].zeros((8, 8, 3), "uint8")


def _catalog_spec(name: str) -> Any:
    """Returns a problem of the catalog as an entry of Gymnasium's registry."""
    from gymnasium.envs.registration import EnvSpec

    sys.path.append(str(Path(__file__).parents[3]))
    try:
        from engine import catalog
        from engine.environment import ProblemEnv
        from engine.errors import InputError
    except ImportError as error:
        raise Refusal(f"This Python cannot run the problem {name}: {error}.") from None
    try:
        problem = catalog.load(catalog.locate(name), {})
    except InputError as error:
        raise Refusal(str(error)) from None
    creator: Any = ProblemEnv
    return EnvSpec("Problem-v0", creator, kwargs={"problem": problem}, disable_env_checker=True)
