"""Serves environments to the user's code: under retired ids, by the old `gym`, with no window."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any
from unittest.mock import patch

import gymnasium

from engine.checking.recorder import Recorder
from engine.checking.recording import Made
from engine.checking.report import ProblemName

_make = gymnasium.make
_DISPLAY_OPTIONS = ("render_mode", "new_step_api", "apply_api_compatibility")
_OLD_PACKAGES = (
    *("spaces", "wrappers", "utils", "core", "error", "envs", "envs.registration"),
    *("envs.toy_text", "envs.toy_text.frozen_lake"),
)


class ServedEnv(gymnasium.Wrapper[Any, Any, Any, Any]):
    """Draws nothing, and shows `P`, `nS` and `nA` on the outside.

    With `old_api`, `reset` returns only the state and `step` has one `done`, as before gym 0.26.
    """

    def __init__(self, env: Any, old_api: bool) -> None:
        super().__init__(env)
        self._old_api = old_api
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
        return state if self._old_api else (state, info)

    def step(self, action: Any) -> Any:
        state, reward, terminated, truncated, info = self.env.step(action)
        if not self._old_api:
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


def _made(env: Any, old_api: bool, name: ProblemName) -> Made:
    """The environment is seeded, so that the same program gets the same report every time."""
    env.reset(seed=0)
    env.action_space.seed(0)
    return Made(ServedEnv(env, old_api), name, int(getattr(env.observation_space, "n", 0)))


def serve(wanted: Any, old_api: bool, **options: Any) -> Made:
    """Makes a Gymnasium environment."""
    options = {name: value for name, value in options.items() if name not in _DISPLAY_OPTIONS}
    wanted = current_id(wanted) if isinstance(wanted, str) else wanted
    env = _make(wanted, **{**options, "disable_env_checker": True})
    texts = {
        "time_limit" if name == "max_episode_steps" else name: str(value).replace(" ", "")
        for name, value in options.items()
    }
    return _made(env, old_api, ProblemName(f"gym:{getattr(wanted, 'id', wanted)}", texts))


def serve_problem(name: str, old_api: bool) -> Made:
    """Makes an environment of any problem that the catalog knows."""
    if name.startswith("gym:"):
        return serve(name.removeprefix("gym:"), old_api)
    from engine import catalog
    from engine.environment import ProblemEnv

    env = ProblemEnv(catalog.load(catalog.locate(name), {}))
    return _made(env, old_api, ProblemName(name, {}))


class OldView:
    """An environment with the old API, which its `.env` and `.unwrapped` keep.

    Old code takes off the time limit with either of them.
    """

    def __init__(self, served: ServedEnv) -> None:
        vars(self)["_served"] = served

    def __getattr__(self, name: str) -> Any:
        served = vars(self)["_served"]
        if name in ("env", "unwrapped"):
            if "_bare" not in vars(self):
                vars(self)["_bare"] = OldView(ServedEnv(served.unwrapped, old_api=True))
            return vars(self)["_bare"]
        return getattr(served, name)

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)["_served"].set_wrapper_attr(name, value)


@contextmanager
def serving(recorder: Recorder, old_api: Callable[[], bool], problem: str | None) -> Iterator[None]:
    """Puts our `make` in Gymnasium, and a `gym` beside it. `problem` replaces whatever is made."""

    def make(is_old: Callable[[], bool], id: Any, **options: Any) -> Any:
        made = serve_problem(problem, is_old()) if problem else serve(id, is_old(), **options)
        recorder.recording.environments.append(made)
        return OldView(made.env) if is_old() else made.env

    gym = ModuleType("gym")
    vars(gym).update(vars(gymnasium), __name__="gym", make=partial(make, old_api))
    modules = {f"gym.{name}": import_module(f"gymnasium.{name}") for name in _OLD_PACKAGES}
    with ExitStack() as stack:
        stack.enter_context(patch.object(gymnasium, "make", partial(make, lambda: False)))
        for recording_video in ("RecordVideo", "Monitor"):
            unchanged = lambda env, *arguments, **options: env  # noqa: E731
            stack.enter_context(
                patch.object(gymnasium.wrappers, recording_video, unchanged, create=True)
            )
        for name, module in {"gym": gym, **modules}.items():
            sys.modules[name] = module
            stack.callback(sys.modules.pop, name, None)
        yield
