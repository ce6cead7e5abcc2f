"""Examines a program in a fork of this process, which saves starting Python and Gymnasium."""

import os
import signal
import warnings
from multiprocessing import Pipe
from tempfile import TemporaryDirectory

import gymnasium.envs.toy_text  # noqa: F401

from engine.checking.child import recorder
from engine.checking.child.main import RecordedProgram
from engine.checking.child_process import OWN_PYTHON, started, task_of
from engine.checking.examination import examine


def examined_in_fork(request, free_seconds=0.05, stretch=8000):
    if not hasattr(os, "fork"):
        with started(request, OWN_PYTHON) as ask:
            return examine(request, ask)
    ours, theirs = Pipe()

    def ask(*message):
        ours.send(message or ["script"])
        return ours.recv()

    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        task = task_of(request, scratch)
        if not (child := os.fork()):
            try:
                recorder.STRETCH, recorder.FREE_SECONDS = stretch, free_seconds
                session = RecordedProgram(task)
                while True:
                    theirs.send(session.answer(*theirs.recv()))
            finally:
                os._exit(1)
        theirs.close()
        try:
            return examine(request, ask)
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
