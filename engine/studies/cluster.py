"""Runs on a Dask cluster. A job holds its files' content, so workers need no shared disk."""

import logging
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from engine.errors import InputError
from engine.runs.run import SLICE
from engine.studies.experiment import Job
from engine.studies.job import CRASHED, JobResult, perform
from engine.typed_text import printable

_TIMEOUT = 10
"""Seconds to wait for the scheduler to answer, and then for a first worker."""


def on_cluster(
    jobs: Sequence[Job], modules: Collection[str], stopped: Callable[[], bool], address: str
) -> Iterator[list[JobResult]]:
    client = _connected(address)
    finished: SimpleQueue[Any] = SimpleQueue()
    try:
        _check_workers(client, address)
        keys = [f"mdp-tui-{uuid.uuid4().hex}" for _ in jobs]
        by_key = dict(zip(keys, jobs, strict=True))
        parcels = [_Parcel(job, modules) for job in jobs]
        futures = client.map(_perform, parcels, key=keys)
        for future in futures:
            future.add_done_callback(finished.put)
        while by_key and not stopped():
            if client.status != "running":
                raise _lost(address)
            with suppress(Empty):
                future = finished.get(timeout=SLICE)
                yield [_record(future, by_key.pop(future.key), address)]
                future.release()
    finally:
        client.close()


class _Parcel:
    """A job and its modules. It is not a tuple, which Dask would search for other tasks."""

    def __init__(self, job: Job, modules: Collection[str]) -> None:
        self.job, self.modules = job, tuple(modules)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("A cluster needs Dask: pip install 'dask[distributed]'.") from None
    # It would log a traceback where we give a message.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(
            f"A scheduler's address looks like tcp://host:8786, not {address!r}."
        ) from None
    try:
        return Client(address, timeout=_TIMEOUT, set_as_default=False)
    except (OSError, ValueError, RuntimeError, TypeError) as error:
        cause = f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}."
        raise InputError(printable(cause)) from None


def _check_workers(client: Any, address: str) -> None:
    """Another version could give other results, and a missing one would fail every run."""
    try:
        client.wait_for_workers(1, timeout=_TIMEOUT)
    except TimeoutError:
        raise InputError(f"The cluster at {address} has no workers.") from None

    def installed() -> str:  # Nested, so that it is sent whole and needs none of our code.
        from importlib.metadata import distributions

        return next((found.version for found in distributions(name="mdp-tui")), "none")

    for worker, theirs in client.run(installed, on_error="ignore").items():
        if theirs != (ours := installed()):
            raise InputError(f"The worker at {worker} needs mdp-tui {ours}, and has {theirs}.")


def _record(future: Any, job: Job, address: str) -> JobResult:
    from distributed import KilledWorker

    try:
        record: JobResult = future.result()
    except KilledWorker:
        return JobResult(job.key, failure=CRASHED)
    except (CancelledError, OSError):
        raise _lost(address) from None
    return record


def _lost(address: str) -> InputError:
    return InputError(f"The cluster at {address} dropped the study. Run it again to go on.")


def _perform(parcel: _Parcel) -> JobResult | None:
    """Dask cannot stop a task that has begun, but marks one that its client no longer wants."""
    from distributed import get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    return perform(parcel.job, parcel.modules, lambda: task.state == "cancelled")
