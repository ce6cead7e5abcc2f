"""Serves environments to the user's code: under retired ids, by the old `gym`, with no window."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from typing import Any
from unittest.mock import patch

import gymnasium

from engine.checking.recording.recorder import Recorder
from engine.checking.recording.records import NamedEnv
from engine.checking.report import ProblemName
from engine.checking.running.old_gym import old_modules

_make = gymnasium.make
_DISPLAY_OPTIONS = ("render_mode", "new_step_api", "apply_api_compatibility")


class ServedEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Draws nothing, and shows `P`, `nS` and `nA` on the outside.

    With `old_api`, `reset` returns only the state and `step` has one `done`, as before gym 0.26.
    """

    def __init__(self, env: Any, old_api: bool) -> None:
        super().__init__(env)
        self.old_api = old_api
        bare = env.unwrapped
        for name, space in (("nS", env.observation_space), ("nA", env.action_space)):
            if hasattr(space, "n"):
                setattr(bare, name, int(space.n))
        for name in ("P", "nS", "nA", "desc", "nrow", "ncol"):
            if hasattr(bare, name):
                setattr(env, name, getattr(bare, name))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "env":
            raise AttributeError(name)
        return self.env.get_wrapper_attr(name)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        state, info = self.env.reset(seed=seed, options=options)
        return state if self.old_api else (state, info)

    def step(self, action: Any) -> Any:
        state, reward, terminated, truncated, info = self.env.step(action)
        if not self.old_api:
            return state, reward, terminated, truncated, info
        info = {**info, "TimeLimit.truncated": truncated and not terminated}
        return state, reward, terminated or truncated, info

    def render(self, *arguments: Any, **options: Any) -> Any:
        return ""

    def seed(self, seed: int | None = None) -> list[int | None]:
        self.env.reset(seed=seed)
        return [seed]


def current_id(wanted: str) -> str:
    """Returns the id itself if Gymnasium has it, or else the newest version of that environment."""
    family = wanted.partition("-v")[0]
    versions = [spec for spec in gymnasium.registry.values() if spec.name == family]
    if wanted in gymnasium.registry or not versions:
        return wanted
    return max(versions, key=lambda spec: spec.version or 0).id


def _made(env: Any, old_api: bool, name: ProblemName) -> NamedEnv:
    """The environment is seeded, so that the same program gets the same report every time."""
    env.reset(seed=0)
    env.action_space.seed(0)
    return NamedEnv(ServedEnv(env, old_api), name)


def serve(wanted: Any, old_api: bool, **options: Any) -> NamedEnv:
    """Makes a Gymnasium environment."""
    options = {name: value for name, value in options.items() if name not in _DISPLAY_OPTIONS}
    wanted = current_id(wanted) if isinstance(wanted, str) else wanted
    env = _make(wanted, **{**options, "disable_env_checker": True})
    texts = {
        "time_limit" if name == "max_episode_steps" else name: str(value).replace(" ", "")
        for name, value in options.items()
    }
    return _made(env, old_api, ProblemName(f"gym:{getattr(wanted, 'id', wanted)}", texts))


def serve_problem(name: str, old_api: bool) -> NamedEnv:
    """Makes an environment of any problem that the catalog knows."""
    if name.startswith("gym:"):
        return serve(name.removeprefix("gym:"), old_api)
    from engine import catalog
    from engine.environment import ProblemEnv

    env = ProblemEnv(catalog.load(catalog.locate(name), {}))
    return _made(env, old_api, ProblemName(name, {}))


class _OldView:
    """An environment with the old API, which its `.env` and `.unwrapped` keep.

    Old code takes off the time limit with either of them.
    """

    def __init__(self, served: ServedEnv) -> None:
        vars(self)["_served"] = served

    @cached_property
    def unwrapped(self) -> "_OldView":
        served = self._served
        is_bare = served.env is served.unwrapped
        return self if is_bare else _OldView(ServedEnv(served.unwrapped, old_api=True))

    def __getattr__(self, name: str) -> Any:
        return self.unwrapped if name == "env" else getattr(vars(self)["_served"], name)

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)["_served"].set_wrapper_attr(name, value)


def as_seen(made: NamedEnv) -> Any:
    """Returns the environment as the user's code gets it."""
    return _OldView(made.env) if made.env.old_api else made.env


@contextmanager
def serving(
    recorder: Recorder, problem: str | None, lake_options: Mapping[str, Any]
) -> Iterator[None]:
    """Puts our `make` in Gymnasium, and a `gym` beside it. `problem` replaces whatever is made."""

    def make(from_gym: bool, id: Any, **options: Any) -> Any:
        old_api = from_gym and recorder.program.uses_old_api
        if "FrozenLake" in str(id):
            options |= lake_options
        made = serve_problem(problem, old_api) if problem else serve(id, old_api, **options)
        recorder.recording.environments.append(made)
        return as_seen(made)

    def unchanged(env: Any, *arguments: Any, **options: Any) -> Any:
        return env

    with ExitStack() as stack:
        for name, module in old_modules(partial(make, True)).items():
            sys.modules[name] = module
            stack.callback(sys.modules.pop, name, None)
        stack.enter_context(patch.object(gymnasium, "make", partial(make, False)))
        for films in ("RecordVideo", "Monitor"):
            stack.enter_context(patch.object(gymnasium.wrappers, films, unchanged, create=True))
        yield
