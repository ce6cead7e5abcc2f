import io
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep

import psutil
import pytest

from engine import catalog
from engine.errors import InputError
from engine.studies import cluster, finished_runs
from engine.studies.job import CRASHED

STUDY = """problem = "lake.txt"
algo = ["vi", "sarsa"]
episodes = 300
seeds = 15
"""
UNLIMITED = 'problem = "cliff"\nalgo = "sarsa"\nepisodes = 1e12\nseeds = 4'
# As on Windows, a worker's parent id stays the same when the parent dies.
PARENT = """
import os, pathlib, sys
from engine.studies import finished_runs, read_study
from engine.studies import workers

def perform_batch(jobs, modules):
    os.getppid = lambda parent=os.getppid(): parent
    return [os.getpid()]

workers.perform_batch = perform_batch
for pid in finished_runs(read_study(pathlib.Path(sys.argv[1])).jobs, workers=2):
    print(pid, flush=True)
    sys.stdin.read()
"""
FATAL = """
import os

import gymnasium


class Fatal(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Discrete(2)

    def __init__(self, fatal=False):
        self.fatal = fatal

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        if self.fatal:
            os._exit(1)
        return 1, float(action), True, False, {}
"""


@pytest.fixture
def study(study_of, tmp_path):
    """Its problem's file is gone before any run starts, as it is for a worker elsewhere."""
    (tmp_path / "lake.txt").write_text("SFF\nFHF\nFFG\n")
    study = study_of(STUDY)
    (tmp_path / "lake.txt").unlink()
    return study


def test_two_workers_give_what_one_gives(study, untimed):
    alone = untimed(finished_runs(study.jobs, workers=1))
    assert len(alone) == 16 and not any(failure for failure, *_ in alone.values())
    assert untimed(finished_runs(study.jobs, workers=2)) == alone


@pytest.fixture
def parent(study_of, tmp_path):
    """Starts a study in its own folder, and waits after the first run."""
    study_of(UNLIMITED)
    command = [sys.executable, "-P", "-c", PARENT, "study.toml"]
    variables = os.environ | {"PYTHONPATH": str(Path(catalog.__file__).parents[1])}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return lambda: subprocess.Popen(command, cwd=tmp_path, env=variables, **pipes)


def test_workers_run_no_file_in_the_working_folder(parent, tmp_path):
    for module in ("random", "signal", "joblib", "numpy"):
        (tmp_path / f"{module}.py").write_text(f"open('{module}.ran', 'w')")
    with parent() as process:
        runs = process.communicate()[0].split()
    assert list(tmp_path.glob("*.ran")) == []
    assert (process.returncode, len(runs)) == (0, 4)


def test_workers_end_when_their_parent_is_killed(parent):
    with parent() as process:
        worker = psutil.Process(int(process.stdout.readline()))
        process.kill()
    # A container's first process may never collect it.
    with suppress(psutil.NoSuchProcess):
        deadline = monotonic() + 60
        while worker.status() != psutil.STATUS_ZOMBIE:
            if monotonic() > deadline:
                worker.kill()
                pytest.fail("The worker outlived its parent")
            sleep(0.01)


def test_a_cluster_gives_the_same_though_a_worker_is_killed(study, untimed, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
        silence_logs=50,
    ) as local:
        runs = finished_runs(study.jobs, cluster=local.scheduler_address)
        first = next(runs)
        unfinished = sum(task.state != "memory" for task in local.scheduler.tasks.copy().values())
        os.kill(local.workers[0].pid, signal.SIGKILL)
        records = [first, *runs]
    assert unfinished > 1
    assert len(records) == len(study.jobs)
    assert untimed(records) == untimed(finished_runs(study.jobs, workers=1))


def test_a_scheduler_that_does_not_answer_is_one_message(study, monkeypatch):
    monkeypatch.setattr(cluster, "_TIMEOUT", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="Cannot reach a Dask scheduler"):
            next(finished_runs(study.jobs, cluster=f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))


def test_an_address_of_no_known_kind_is_refused(study):
    with pytest.raises(InputError, match="looks like tcp://"):
        next(finished_runs(study.jobs, cluster="typo://127.0.0.1:1"))


@pytest.mark.parametrize("workers", [1, 2])
def test_the_stop_flag_ends_runs_that_would_never_end(study_of, workers, monkeypatch):
    class Captured(io.StringIO):
        """As an app's standard error is."""

        def fileno(self):
            return -1

    monkeypatch.setattr(sys, "stderr", Captured())
    jobs, stop, before = (
        study_of(UNLIMITED).jobs,
        threading.Event(),
        multiprocessing.active_children(),
    )
    threading.Timer(0.3, stop.set).start()
    assert list(finished_runs(jobs, stop, workers=workers)) == []
    assert set(multiprocessing.active_children()) <= set(before)


def test_a_run_that_kills_its_process_fails_alone(study_of, tmp_path, monkeypatch):
    (tmp_path / "fatal_env.py").write_text(FATAL)
    monkeypatch.syspath_prepend(tmp_path)
    catalog.trust("fatal_env")
    study = study_of(
        'problem = "gym:fatal_env:Fatal"\nalgo = "sarsa"\nepisodes = 2\nset.fatal = [true, false]'
    )
    failures = {
        r.key: r.failure for r in finished_runs(study.jobs, workers=2, modules=["fatal_env"])
    }
    assert [failures[job.key] for job in study.jobs] == [CRASHED, ""]


def test_loky_still_has_the_limit_that_workers_lift():
    from joblib.externals.loky import process_executor

    assert hasattr(process_executor, "_MAX_MEMORY_LEAK_SIZE")
