"""The engine in a few calls, for scripts and notebooks."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike

from engine import catalog
from engine.algorithm import GAMMA, Family
from engine.errors import InputError
from engine.evaluation.grading import Grade, grade_file, grade_policy
from engine.evaluation.policies import locate_policy, probs_of_actions
from engine.files import Source
from engine.formats.from_python import from_arrays as from_arrays
from engine.formats.from_python import from_outcomes as from_outcomes
from engine.problem import Problem
from engine.runs.result import Result
from engine.runs.run import Run, Snapshot
from engine.runs.spec import RunSpec
from engine.settings import as_text

if TYPE_CHECKING:
    from engine.environment import ProblemEnv

Named: TypeAlias = str | os.PathLike[str] | Problem
"""A problem, or its built-in name, `gym:ID` or path."""


def load(problem: Named, *, format: str | None = None, **settings: object) -> Problem:
    """Returns a problem, built with the given settings."""
    if isinstance(problem, Problem):
        if settings:
            raise InputError(f"{problem.name} is already loaded, so its settings cannot change.")
        return problem
    if not isinstance(problem, str | os.PathLike):
        raise InputError("A problem is a name such as 'gym:Taxi-v4', a path or a loaded problem.")
    catalog.trust_module_of(name := os.fspath(problem))
    return catalog.load(catalog.locate(name, format), _texts(settings))


def solve(
    problem: Named, algo: str | None = None, *, price: bool = False, **settings: object
) -> Result:
    """Runs a planner to the end. Without `algo`, it takes the fastest way to the exact answer."""
    return _finished(_run(problem, algo or "fastest", "planner", settings), price)


def train(
    problem: Named, algo: str = "q-learning", *, price: bool = False, **settings: object
) -> Result:
    """Runs a learner for all of its episodes."""
    return _finished(_run(problem, algo, "learner", settings), price)


def snapshots(problem: Named, algo: str, every: int = 1, **settings: object) -> Iterator[Snapshot]:
    """Yields a snapshot after each `every` sweeps or episodes, and one at the end."""
    run = _run(problem, algo, None, settings)
    while True:
        run.advance(until_round=run.process.rounds + max(1, every))
        yield run.snapshot()
        if run.process.finished:
            return


def grade(
    problem: Named, policy: str | os.PathLike[str] | ArrayLike, gamma: float | None = None
) -> Grade:
    """Grades a policy: a name, a file's path, or a sequence with the action of each state."""
    loaded = load(problem)
    gamma = loaded.gamma if gamma is None else GAMMA.read(as_text(gamma))
    if isinstance(policy, str | os.PathLike):
        return grade_file(loaded, locate_policy(os.fspath(policy)), gamma)
    return grade_policy(loaded, probs_of_actions(loaded, policy), gamma)


def make_env(problem: Named, **settings: object) -> "ProblemEnv":
    """Returns a problem as a Gymnasium environment."""
    from engine.environment import ProblemEnv

    return ProblemEnv(load(problem, format=None, **settings))


def _run(problem: Named, algo: str, family: Family | None, settings: dict[str, object]) -> Run:
    loaded, texts = load(problem), _texts(settings)
    policy = locate_policy(texts.pop("policy")) if "policy" in texts else None
    name = catalog.algorithm_named(str(algo), family).name
    if isinstance(problem, str) and (kind := catalog.PROBLEMS.get(problem)):
        for key in texts.keys() & {setting.name for setting in kind.settings}:
            raise InputError(f"{key} is the problem's setting: use load({problem!r}, {key}=…).")
    return Run(RunSpec(Source(loaded.name), name, {}, texts, policy), problem=loaded)


def _finished(run: Run, price: bool) -> Result:
    run.finish()
    return Result(run, price)


def _texts(settings: dict[str, object]) -> dict[str, str]:
    """`lambda_` stands for `lambda`, which is a Python keyword."""
    return {name.removesuffix("_"): as_text(value) for name, value in settings.items()}
