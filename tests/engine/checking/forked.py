"""Examines a program in a fork of a warm process, which saves starting Python and Gymnasium.

That process is a small server, since a fork of pytest's own takes longer than most programs do.
"""

import atexit
import gc
import os
import pkgutil
import signal
import subprocess
import sys
import warnings
from functools import cache
from importlib import import_module
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path

from engine.checking import child
from engine.checking.child import recorder
from engine.checking.child.main import RecordedProgram
from engine.checking.child_process import OWN_PYTHON, started, task_of
from tests.in_memory import folder_in_memory

CHILD_MODULES = [
    import_module(each.name) for each in pkgutil.iter_modules(child.__path__, f"{child.__name__}.")
]


def examined_in_fork(request, free_seconds=0.05, stretch=8000):
    from engine.checking.examination import examine  # The server has no use for the judges.

    if not hasattr(os, "fork"):
        with started(request, OWN_PYTHON) as ask:
            return examine(request, ask)
    server, (ours, theirs) = _server(), Pipe()

    def ask(*message):
        ours.send(message or ["script"])
        return ours.recv()

    with ours, folder_in_memory() as scratch, warnings.catch_warnings(action="ignore"):
        with theirs:
            send_handle(server, theirs.fileno(), None)
        try:
            numbers = _numbers()
            numbers[recorder.__name__].update(STRETCH=stretch, FREE_SECONDS=free_seconds)
            ours.send((task_of(request, scratch), Path.cwd(), dict(os.environ), numbers))
            return examine(request, ask)
        finally:
            server.send("end it")
            server.recv()


def _numbers():
    """Returns the numeric constants of the child's modules, which a test may have patched."""
    return {
        module.__name__: {name: v for name, v in vars(module).items() if type(v) in (int, float)}
        for module in CHILD_MODULES
    }


@cache
def _server():
    ours, theirs = Pipe()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-m", __name__, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            cwd=Path(__file__).parents[3],
            pass_fds=[theirs.fileno()],
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _serve(tests):
    """Forks once for each connection that it is sent, until the tests end."""
    import gymnasium

    warnings.simplefilter("ignore")
    gymnasium.make("FrozenLake-v1").reset()
    gc.freeze()  # A collection in a fork would copy every page that it visits.
    gc.set_threshold(50_000)
    while True:
        try:
            program = Connection(recv_handle(tests))
        except EOFError:
            return
        if not (fork := os.fork()):
            try:
                tests.close()
                _answer(program)
            finally:
                os._exit(1)
        program.close()
        try:
            tests.recv()
        finally:
            os.kill(fork, signal.SIGKILL)
            os.waitpid(fork, 0)
        tests.send("ended")


def _answer(connection):
    task, folder, variables, numbers = connection.recv()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(variables)
    for name, constants in numbers.items():
        vars(sys.modules[name]).update(constants)
    session = RecordedProgram(task)
    while True:
        connection.send(session.answer(*connection.recv()))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
