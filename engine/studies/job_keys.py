"""The key under which a run is stored, and the user's own code on which the run depends.

Two runs share one only if their results must agree, given the same content in the files that the
user's code uses. Those are known only after a run, so `JobStore` checks them.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.metadata import version

from engine import catalog
from engine.compiled.fingerprint import digest
from engine.evaluation.policies import OWN_POLICIES
from engine.files import Source
from engine.plugins import imported_modules, module_of
from engine.plugins.used_files import file_of, follow, used_files
from engine.problems.gym.make import PREFIX, find_spec, is_stock
from engine.runs.spec import RunSpec
from engine.runs.tracking import tracked_texts


def job_keys(
    inputs: Sequence[str],
    settings: Mapping[str, str],
    problem_settings: Mapping[str, str],
    seeds: Iterable[int | None],
) -> list[str]:
    """Returns, for each seed, the digest of a JSON list: `fingerprints`, settings and the seed."""
    shared = json.dumps([inputs, settings, problem_settings]).removesuffix("]")
    return [digest(f"{shared}, {'null' if seed is None else seed}]".encode()) for seed in seeds]


def fingerprints(spec: RunSpec) -> list[str]:
    """Returns all that decides a run's results, apart from its settings and its seed."""
    sources = [_fingerprint(source) for source in (spec.source, spec.policy) if source]
    return [
        _version(),
        *sources,
        *_definition_of(spec),
        *map("=".join, tracked_texts(spec).items()),
    ]


def _fingerprint(source: Source) -> str:
    return f"{source.format} {source.content and digest(source.content)}"


@cache
def _version() -> str:
    return version("mdp-tui")


def names_in(spec: RunSpec) -> list[str]:
    """Returns the names of a run's problem, its features, its algorithm and its reference's."""
    specs = filter(None, (spec, spec.tracked.reference))
    algorithms = (catalog.algorithm_named(each.algo).name for each in specs)
    return [spec.source.name, spec.settings.get("features", ""), *algorithms]


def _definition_of(spec: RunSpec) -> list[str]:
    """Returns what is known before a run: where its own code is, and its entry in Gymnasium."""
    return [*sorted(map(file_of, _modules(spec))), _environment(spec)[0]]


def files_used_by(spec: RunSpec) -> dict[str, str]:
    """Returns the digests of the files that a finished run may depend on, by their paths."""
    return used_files() if _modules(spec) else {}


def _modules(spec: RunSpec) -> set[str]:
    """Returns the modules that define a run's own code, and follows the files that they use."""
    modules = {*filter(None, map(module_of, names_in(spec))), *_environment(spec)[1]}
    if spec.policy and spec.policy.name in OWN_POLICIES:
        modules.add(spec.policy.name.partition(":")[0])
    if modules:
        modules.update(imported_modules())  # Any of them may have changed another.
    for module in modules:
        follow(module)
    return modules


def _environment(spec: RunSpec) -> tuple[str, list[str]]:
    """Returns a Gymnasium environment's definition, and its modules unless it is a stock one."""
    name = spec.source.name
    if spec.source.content is not None or not name.startswith(PREFIX):
        return "", []
    import gymnasium

    modules = name.split(":")[1:-1]
    entry = find_spec(name, modules)
    if not is_stock(entry):
        maker = getattr(entry.entry_point, "func", entry.entry_point)  # It may be a `partial`.
        modules.append(maker.partition(":")[0] if isinstance(maker, str) else maker.__module__)
    without_addresses = re.sub(r" at 0x\w+", "", repr(entry))
    return f"{gymnasium.__version__} {without_addresses}", modules
