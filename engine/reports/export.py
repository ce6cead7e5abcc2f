"""One run's results as a folder: its states, its curves, and the study file that repeats it."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import tomli_w

from engine import catalog
from engine.errors import InputError
from engine.files import check_writable, replacing, write_bytes, writing
from engine.formats.csv_export import whole, write_csv
from engine.reports.figures import check_format, save_run_figures
from engine.runs.result import Result
from engine.runs.run import Run
from engine.settings import defaults_of

RUN_FILE_HEADING = "# mdp-tui study run.toml"

_OWN_NAME = re.compile(
    r"states(-seed-\d+)?\.csv|curve\.csv|run\.toml|(curves|values|policy|paths)\.(png|svg)"
)
_POLICY_COPY = "given-policy.csv"


def check_free(folder: Path, overwrite: bool, figures: str | None = None) -> None:
    """Refuse, before a run starts, whatever would stop its results from being written."""
    check_format(figures)
    check_writable(folder)
    if not overwrite and (earlier := _earlier(folder)):
        raise InputError(
            f"{earlier[0]} holds earlier results. Choose another folder, or use --overwrite."
        )


def write_results(
    folder: Path, results: Sequence[Result], *, overwrite: bool = False, figures: str | None = None
) -> list[Path]:
    """For one run, or the same run over several seeds. `states.csv` is the first seed's."""
    check_free(folder, overwrite, figures)
    copies, study = _repeat(folder, [result.run for result in results])
    with replacing(folder, _earlier(folder)) as new:
        _write_tables(new, results)
        for file, content in {"run.toml": study, **copies}.items():
            write_bytes(new / file, content)
        if figures:
            save_run_figures(new, results, figures)
        names = [path.name for path in new.iterdir()]
    return [folder / name for name in sorted(names, key=lambda name: (name != "states.csv", name))]


def _write_tables(folder: Path, results: Sequence[Result]) -> None:
    for result in results:
        seed = "" if result is results[0] else f"-seed-{result.run.settings['seed']}"
        header = ("state", "value", "action", "best_actions")
        write_csv(folder / f"states{seed}.csv", header, _states(result))
    _write_curves(folder / "curve.csv", results)


def _earlier(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if _OWN_NAME.fullmatch(path.name))


def _states(result: Result) -> Iterator[tuple[str, float, str, str]]:
    """A policy that mixes actions in a state has none written: no one of them stands for it."""
    problem, choices = result.problem, result.problem.choices
    names = [*(problem.action_ids or problem.action_names), ""]
    listed = [*map(_list_entry, names)]
    best = np.flatnonzero(result.best)
    bounds = np.searchsorted(best, choices.first_pair).tolist()
    best_names = [listed[action] for action in choices.action[best].tolist()]
    mixes = result.run.probs is not None
    rows = zip(problem.state_names, result.values.tolist(), result.policy.tolist(), strict=True)
    for state, (name, value, action) in enumerate(rows):
        tied = best_names[bounds[state] : bounds[state + 1]]
        yield name, value, "" if mixes and len(tied) > 1 else names[action], "|".join(tied)


def _list_entry(name: str) -> str:
    """Quoted as in CSV, with a bar for the delimiter."""
    if "|" in name or '"' in name:
        return '"' + name.replace('"', '""') + '"'
    return name


def _write_curves(path: Path, results: Sequence[Result]) -> None:
    algorithm = results[0].run.algorithm
    settings = ["seed"] if algorithm.seeded else []
    names = [name for name in results[0].curve if name != "round"]
    header = [*settings, algorithm.units.round, *names]
    rows = (
        [*map(result.run.settings.get, settings), *map(whole, point)]
        for result in results
        for point in zip(*(result.curve[name].tolist() for name in ("round", *names)), strict=True)
    )
    write_csv(path, header, rows)


def _repeat(folder: Path, runs: Sequence[Run]) -> tuple[dict[str, bytes], bytes]:
    """The files to copy, by name, and the study. Defaults are written out, since they may move."""
    run, spec = runs[0], runs[0].spec
    copies: dict[str, bytes] = {}

    def copied(name: str, content: bytes) -> str:
        while _OWN_NAME.fullmatch(name) or name in copies or _differs(folder / name, content):
            name = f"copy-{name}"
        copies[name] = content
        return f"./{name}"

    source, policy = spec.source, spec.policy
    study: dict[str, object] = {
        "problem": source.name if source.content is None else copied(source.title, source.content)
    }
    if source.format:
        study["format"] = source.format
    study["algo"] = run.algorithm.name
    if policy:
        given = policy.content
        study["policy"] = policy.name if given is None else copied(_POLICY_COPY, given)
    settings = defaults_of(run.algorithm.settings_for(run.problem))
    study |= {name: _typed(text) for name, text in {**settings, **spec.settings}.items()}
    if len(runs) > 1:
        study["seed"] = [other.settings["seed"] for other in runs]
    own = defaults_of(catalog.kind_of(source).settings)
    study["set"] = {name: _typed(text) for name, text in {**own, **spec.problem_settings}.items()}
    return copies, f"{RUN_FILE_HEADING}\n{tomli_w.dumps(study)}".encode()


def _differs(path: Path, content: bytes) -> bool:
    with writing(path):
        return path.exists() and not (path.is_file() and path.read_bytes() == content)


def _typed(text: str) -> object:
    """A number, if it reads back as the very same text."""
    for kind in (int, float):
        try:
            if str(number := kind(text)) == text:
                return number
        except ValueError:
            pass
    return text
