"""Makes runs on this machine's cores or on a cluster, and gives each as it finishes.

Several workers are processes. On threads, the Python between two points of a curve leaves a short
run almost no gain, and each run's `seconds` would count its waits for the interpreter.
"""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager, redirect_stderr

from engine.run import SLICE
from engine.study.plan import Job
from engine.study.record import CRASHED, Record, perform


def finished_runs(
    jobs: Sequence[Job],
    stop: threading.Event | None = None,
    *,
    workers: int | None = None,
    cluster: str | None = None,
    modules: Collection[str] = (),
) -> Generator[Record, None, None]:
    """In the order that they finish. Setting `stop`, or closing this, ends the work at once.

    `workers` defaults to every core. `modules` are those that `gym:module:Id` may import.
    """
    from joblib import cpu_count

    stopped = (stop or threading.Event()).is_set
    if cluster and jobs:
        from engine.study.cluster import on_cluster

        yield from on_cluster(jobs, modules, stopped, cluster)
    elif (count := min(workers or cpu_count(), len(jobs))) <= 1:
        yield from filter(None, (perform(job, modules, stopped) for job in jobs))
    else:
        waiting = deque(jobs)
        while waiting and not stopped():
            lost = yield from _on_pool(waiting, modules, stopped, count)
            # A process that dies takes its pool along. Only a run that does so alone is to blame.
            for job in lost:
                if (yield from _on_pool(deque([job]), modules, stopped, 1)):
                    yield Record(job.key, failure=CRASHED)


def _on_pool(
    waiting: deque[Job], modules: Collection[str], stopped: Callable[[], bool], count: int
) -> Generator[Record, None, list[Job]]:
    """Takes jobs until there are no more or a process dies. Returns those lost with it."""
    from joblib.externals.loky import ProcessPoolExecutor

    running: dict[Future[Record], Job] = {}
    with _starting_processes():
        pool = ProcessPoolExecutor(count, initializer=_settle_in, initargs=(os.getpid(),))
        pool.submit(int)
    try:
        while (waiting or running) and not stopped():
            while waiting and len(running) <= count:
                future = pool.submit(perform, waiting[0], modules)
                running[future] = waiting.popleft()
            for future in wait(running, SLICE, FIRST_COMPLETED).done:
                yield future.result()
                del running[future]
    except BrokenExecutor:
        return list(running.values())
    finally:
        pool.shutdown(kill_workers=True)
    return []


@contextmanager
def _starting_processes() -> Iterator[None]:
    """They inherit a deaf ear to Ctrl+C, and need the real standard error, which an app hides."""
    main = threading.current_thread() is threading.main_thread()
    usual = signal.signal(signal.SIGINT, signal.SIG_IGN) if main else None
    # After a sudden end, the process that tidies up would say so on the user's terminal.
    sys.warnoptions.append("ignore:resource_tracker")
    try:
        with redirect_stderr(sys.__stderr__):
            yield
    finally:
        sys.warnoptions.pop()
        if usual is not None:
            signal.signal(signal.SIGINT, usual)


def _settle_in(parent: int) -> None:
    """A worker prints nothing into the study's output or onto its screen, and never outlives it."""
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)

    def follow() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=follow, daemon=True).start()
