"""The key under which a run is stored. Two runs share one only if their results must agree."""

import json
import sys
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from engine.compiled.fingerprint import digest
from engine.files import Source
from engine.formats.legend import LEGEND
from engine.formats.maze import MAZE_LEGEND
from engine.plugins import version_of
from engine.problem import Problem
from engine.runs.spec import RunSpec
from engine.runs.tracking import tracked_texts

_USUAL_LEGEND = (LEGEND, MAZE_LEGEND)


def job_key(
    inputs: Sequence[str],
    settings: Mapping[str, str],
    problem_settings: Mapping[str, str],
    seed: int | None,
) -> str:
    """`inputs` are what `fingerprints` gives."""
    # The usual legend is left out, so that runs which were stored without one keep their keys.
    own = {name: text for name, text in problem_settings.items() if (name, text) != _USUAL_LEGEND}
    return digest(json.dumps([inputs, settings, own, seed]).encode())


def fingerprints(spec: RunSpec, problem: Problem) -> list[str]:
    """Returns all that decides a run's results, apart from its settings and its seed."""
    found = [_fingerprint(source) for source in (spec.source, spec.policy) if source]
    # An edit to the user's own code makes another run.
    found += filter(None, map(version_of, (spec.source.name, spec.algo)))
    # A stored policy goes by action numbers, so a grid that has its own is another problem.
    if problem.layout.reorders_actions:
        found += problem.action_names
    return [*found, *map("=".join, tracked_texts(spec).items())]


def _fingerprint(source: Source) -> str:
    """Identifies a file or an environment's module, and our version."""
    content = source.content
    if content is None and source.name.count(":") == 2:
        file = getattr(sys.modules.get(source.name.split(":")[1]), "__file__", None)
        content = Source.read(Path(file)).content if file else None
    return f"{_version()} {source.format} {content and digest(content)}"


@cache
def _version() -> str:
    return version("mdp-tui")
