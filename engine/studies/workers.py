"""Makes runs on this machine's cores or on a cluster, and yields them as they finish.

Several workers are processes. On threads, the Python between two points of a curve leaves a short
run almost no gain, and each run's `seconds` would count its waits for the interpreter.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import closing, contextmanager, redirect_stderr, suppress
from itertools import groupby, islice
from multiprocessing.connection import Connection, Pipe
from pathlib import Path
from typing import Any

from engine.plugins import defined_in_session, imported
from engine.problems.gym.make import PREFIX as GYM
from engine.runs.run import SLICE
from engine.studies.experiment import Job
from engine.studies.job import CRASHED, JobResult, perform_batch
from engine.studies.job_keys import names_in

_SAFE_PATH = "PYTHONSAFEPATH"
"""Without it, a new Python process imports from the working folder before the standard library."""

_MAX_BATCH = 1000


def finished_runs(
    jobs: Sequence[Job], stop: threading.Event | None = None, **options: Any
) -> Generator[JobResult, None, None]:
    """`finished_batches`, one run at a time."""
    with closing(finished_batches(jobs, stop, **options)) as batches:
        for batch in batches:
            yield from batch


def finished_batches(
    jobs: Sequence[Job],
    stop: threading.Event | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    modules: Collection[str] = (),
) -> Generator[list[JobResult], None, None]:
    """Yields results as runs finish, many at a time if they are short.

    Setting `stop`, or closing this, ends the work at once. The first batch is empty, and comes once
    the workers are started. They start sooner if this process has no other thread until then.

    `workers` defaults to every core. `modules` are those that `gym:module:Id` may import.
    Workers also import what this process was told to. Classes from a notebook stay in this one.
    """
    from joblib import cpu_count

    modules = [*imported(), *modules]
    names = {name for job in jobs for name in names_in(job.spec)}
    if any(map(defined_in_session, names)):
        workers = 1
    stopped = (stop or threading.Event()).is_set
    if cluster and jobs:
        from engine.studies.cluster import on_cluster

        yield []
        yield from on_cluster(jobs, modules, stopped, cluster)
    elif (count := min(workers or cpu_count(), len(jobs))) <= 1:
        yield []
        waiting = deque(jobs)
        while waiting and (batch := perform_batch(_alike(waiting), modules, stopped)):
            for _ in batch:
                waiting.popleft()
            yield batch
    else:
        waiting = _one_of_each_first(jobs)
        # Forked workers would share whatever a user's code or an environment has open.
        forks = not (modules or any(name.startswith(GYM) for name in names))
        while waiting:
            lost = deque((yield from _on_pool(waiting, modules, stopped, count, _MAX_BATCH, forks)))
            if stopped():
                return
            # A process that dies takes its pool along. Only a run that does so alone is to blame.
            while lost and not stopped():
                crashed = yield from _on_pool(lost, modules, stopped, 1, 1)
                yield [JobResult(job.key, failure=CRASHED) for job in crashed]


def _alike(waiting: deque[Job]) -> Iterator[Job]:
    """Returns the first jobs that take about the same time, so that none waits for a long one."""

    def length(job: Job) -> object:
        return _loop_of(job), job.spec.settings.get("episodes")

    return next(groupby(waiting, length))[1]


def _one_of_each_first(jobs: Sequence[Job]) -> deque[Job]:
    """Workers then compile different loops, and later find each other's in the cache."""
    firsts: dict[object, Job] = {}
    others = [job for job in jobs if firsts.setdefault(_loop_of(job), job) is not job]
    return deque([*firsts.values(), *others])


def _loop_of(job: Job) -> object:
    """Returns what may decide a job's compiled loop. Numbers do not."""
    words = [text for text in job.spec.settings.values() if text[:1].isalpha()]
    return job.spec.source.name, job.spec.algo, *words


def _on_pool(
    waiting: deque[Job],
    modules: Collection[str],
    stopped: Callable[[], bool],
    count: int,
    max_batch: int,
    may_fork: bool = False,
) -> Generator[list[JobResult], None, list[Job]]:
    """Takes jobs until there are no more or a process dies. Returns those lost with it."""
    from joblib.externals.loky import ProcessPoolExecutor

    running: dict[Future[list[JobResult]], list[Job]] = {}
    # A spare batch keeps the workers busy, but would share the blame for a lone worker's death.
    size, most_running = 1, count + (count > 1)
    # Only this process holds the writing end, so the pipe closes however this process ends.
    from_parent, to_workers = Pipe(duplex=False)
    # A forked worker has nothing to import again.
    fork = multiprocessing.get_context("fork") if may_fork and _has_one_thread() else None
    arguments = (from_parent, to_workers if fork else None, os.environ.get(_SAFE_PATH))
    with _starting_processes():
        # The pool may replace a worker later, so it needs the variable too.
        pool = ProcessPoolExecutor(
            count,
            context=fork,
            initializer=_prepare_worker,
            initargs=arguments,
            env={_SAFE_PATH: "1"},
        )
        pool.submit(int)
    try:
        yield []
        while (waiting or running) and not stopped():
            while waiting and len(running) < most_running:
                jobs = [*islice(_alike(waiting), min(size, 1 + len(waiting) // most_running))]
                running[pool.submit(perform_batch, jobs, modules)] = jobs
                for _ in jobs:
                    waiting.popleft()
            for future in wait(running, SLICE, FIRST_COMPLETED).done:
                batch = future.result()
                waiting.extendleft(reversed(left := running.pop(future)[len(batch) :]))
                # Jobs that there was no time for must be sent again.
                size = min(len(batch) + 1 if left else max(size, 4 * len(batch)), max_batch)
                yield batch
    except BrokenExecutor:
        return [job for jobs in running.values() for job in jobs]
    finally:
        pool.shutdown(kill_workers=True)
        to_workers.close()
        from_parent.close()
    return []


def _has_one_thread() -> bool:
    """Whether it is known that no other thread, even of a C library, could hold a lock."""
    with suppress(OSError):
        return sys.platform == "linux" and len([*Path("/proc/self/task").iterdir()]) == 1
    return False


@contextmanager
def _starting_processes() -> Iterator[None]:
    """Sets what the workers and the pool's resource trackers inherit.

    They ignore SIGINT, so that only the parent handles Ctrl+C. They import nothing from the working
    folder. They get the real standard error, which an app hides.
    """
    main = threading.current_thread() is threading.main_thread()
    usual_handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if main else None
    usual_safe_path = os.environ.get(_SAFE_PATH)
    _set_safe_path("1")
    # After a sudden end, a resource tracker would print a warning on the user's terminal.
    sys.warnoptions.append("ignore:resource_tracker")
    try:
        with redirect_stderr(sys.__stderr__):
            yield
    finally:
        sys.warnoptions.pop()
        _set_safe_path(usual_safe_path)
        if usual_handler is not None:
            signal.signal(signal.SIGINT, usual_handler)


def _set_safe_path(value: str | None) -> None:
    if value is None:
        os.environ.pop(_SAFE_PATH, None)
    else:
        os.environ[_SAFE_PATH] = value


def _prepare_worker(
    from_parent: Connection, inherited: Connection | None, usual_safe_path: str | None
) -> None:
    """A worker prints nothing into the study's output or onto its screen, and never outlives it."""
    from joblib.externals.loky import process_executor

    # Loky would take a large model for a leak, restart the worker and print a warning. It has no
    # public setting for this. If the name goes, this line does nothing, and no result changes.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    if inherited:
        inherited.close()
    gc.freeze()  # Collections need not visit the study's jobs.
    _set_safe_path(usual_safe_path)  # For any program that a user's environment starts.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            from_parent.recv_bytes()
        os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()
