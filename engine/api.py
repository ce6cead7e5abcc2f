"""The engine in a few calls, for scripts and notebooks."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from engine import catalog
from engine.algorithm import Family
from engine.formats.arrays import from_arrays, from_outcomes
from engine.policies import locate_policy
from engine.problem import Problem
from engine.result import Result
from engine.run import Run, Snapshot
from engine.settings import as_text
from engine.spec import RunSpec, Source

if TYPE_CHECKING:
    from engine.environment import ProblemEnv

__all__ = ["from_arrays", "from_outcomes", "load", "make_env", "snapshots", "solve", "train"]

Named: TypeAlias = str | os.PathLike[str] | Problem
"""A problem, or its built-in name, `gym:ID` or path."""


def load(problem: Named, *, format: str | None = None, **settings: object) -> Problem:
    """A problem, with its own settings."""
    if isinstance(problem, Problem):
        return problem
    catalog.trust_module_of(name := os.fspath(problem))
    return catalog.load(catalog.locate(name, format), _texts(settings))


def solve(problem: Named, algo: str | None = None, **settings: object) -> Result:
    """Plan to the end. Without `algo`, by the fastest way to the exact answer."""
    return _finished(_run(problem, algo or "fastest", "planner", settings))


def train(problem: Named, algo: str = "q-learning", **settings: object) -> Result:
    """Learn for all the episodes."""
    return _finished(_run(problem, algo, "learner", settings))


def snapshots(problem: Named, algo: str, every: int = 1, **settings: object) -> Iterator[Snapshot]:
    """A snapshot after every so many sweeps or episodes, and one at the end."""
    run = _run(problem, algo, None, settings)
    while not run.process.finished:
        run.advance(until_round=run.process.rounds + max(1, every))
        yield run.snapshot()


def make_env(problem: Named, **settings: object) -> "ProblemEnv":
    """A problem as a Gymnasium environment."""
    from engine.environment import ProblemEnv

    return ProblemEnv(load(problem, format=None, **settings))


def _run(problem: Named, algo: str, family: Family | None, settings: dict[str, object]) -> Run:
    loaded, texts = load(problem), _texts(settings)
    policy = locate_policy(texts.pop("policy")) if "policy" in texts else None
    name = catalog.algorithm_named(algo, family).name
    return Run(RunSpec(Source(loaded.name), name, {}, texts, policy), problem=loaded)


def _finished(run: Run) -> Result:
    run.finish()
    return Result(run)


def _texts(settings: dict[str, object]) -> dict[str, str]:
    return {name: as_text(value) for name, value in settings.items()}
