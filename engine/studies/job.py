"""Making runs, and what is kept of each."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from time import monotonic

import numpy as np

from engine.algorithm import UNLIMITED
from engine.arrays import Floats
from engine.compiled import compiling_at_once
from engine.errors import InputError
from engine.evaluation.summary import Summary
from engine.plugins import import_code
from engine.reports.figures.map_data import MapData, map_data_of
from engine.runs.curve import Columns
from engine.runs.measures import final_values
from engine.runs.result import Result
from engine.runs.run import SLICE, Run
from engine.runs.spare import SpareLearner
from engine.runs.wanted import USUAL, Wanted
from engine.studies.experiment import END, Job
from engine.studies.job_keys import files_used_by
from engine.typed_text import printable

CRASHED = "The process that ran it died, perhaps for lack of memory."

_BATCH_SECONDS = 0.2
_AXES = ("round", "iteration")


@dataclass(frozen=True, eq=False)
class JobResult:
    key: str
    summary: Summary = field(default_factory=dict)
    curve: Columns = field(default_factory=dict)
    maps: Mapping[int, MapData] = field(default_factory=dict)
    """The data for the run's maps, by moment."""
    failure: str = ""
    """The reason why the run failed, if it did. The other fields are then empty."""
    wanted: Wanted = USUAL
    """What it was asked to record."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The digests of the files that the user's own code had used, by their paths."""


def perform_batch(
    jobs: Iterable[Job], modules: Collection[str] = (), stopped: Callable[[], bool] = lambda: False
) -> list[JobResult]:
    """Makes runs for a moment, so that sending and saving them takes little of their time.

    It makes at least the first job, unless it is stopped.
    """
    results: list[JobResult] = []
    deadline, spare = monotonic() + _BATCH_SECONDS, SpareLearner()
    for job in jobs:
        if results and monotonic() > deadline:
            break
        if not (result := perform(job, modules, stopped, spare)):
            break
        results.append(result)
    return results


def perform(
    job: Job,
    modules: Collection[str] = (),
    stopped: Callable[[], bool] = lambda: False,
    spare: SpareLearner | None = None,
) -> JobResult | None:
    """Returns the run's result, or None if it was stopped. `modules` are imported first."""
    try:
        for module in modules:
            import_code(module)
        if stopped():
            return None
        run, maps = Run(job.spec, errors=True, wanted=job.wanted, spare=spare), {}
        for moment in sorted(job.moments | {END}):
            while not run.process.finished and (goal := _round_towards(run, moment)):
                with compiling_at_once():
                    run.advance_for(SLICE, until_round=goal)
                if stopped():
                    return None
            if moment in job.moments:
                maps[moment] = map_data_of(run)
        result = Result(run, stays=True)
        summary, curve = result.summary, result.study_curves
        summary = summary | final_values(result, only_in_study=True)
        kept = {name: curve[name] for name in curve if name in _AXES or job.wanted.curve(name)}
        kept["round"] = shared_rounds(kept["round"].tobytes())
        return JobResult(
            job.key, summary, kept, maps, wanted=job.wanted, files=files_used_by(job.spec)
        )
    except InputError as error:
        return JobResult(job.key, failure=str(error))
    except Exception as error:  # Whatever one run meets, the others go on.
        return JobResult(job.key, failure=printable(f"{type(error).__name__}: {error}"))


@lru_cache(maxsize=4)
def shared_rounds(content: bytes) -> Floats:
    """Returns one array for the curve `round` of all the seeds that have the same points."""
    return np.frombuffer(content)


def _round_towards(run: Run, moment: int) -> int:
    """Returns the next round on the way to a moment, or 0 once the run has reached it."""
    process = run.process
    if moment == END:
        return UNLIMITED
    if run.algorithm.units.iteration == run.algorithm.units.round:
        return moment if process.rounds < moment else 0
    # An iteration may take several rounds, so go one round at a time.
    return process.rounds + 1 if process.estimate().iterations < moment else 0
