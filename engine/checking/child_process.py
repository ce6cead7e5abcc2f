"""Starts the user's Python on the package `child`, talks to it, and ends all that it began."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeAlias

from platformdirs import user_cache_path

from engine.checking.child.messages import TASK_FILE, Task
from engine.checking.report import Request
from engine.checking.sources import cells_of
from engine.errors import InputError
from engine.files import typed_path

Ask: TypeAlias = Callable[..., Any]
"""Calls a method of the child's `RecordedProgram` by name, or else awaits the file's own run."""

_LOAD = 4
"""A child that is stuck cannot be told from one that is slowed so many times by other programs."""
_GRACE = 5.0
"""Seconds beyond the time limit, for starting and for handing over the recording."""
_START = (
    "import sys, types; package = sys.modules['_check'] = types.ModuleType('_check'); "
    "package.__path__ = [sys.argv[1]]; "
    "sys.exit('It needs Python 3.9 or later.') if sys.version_info < (3, 9) else None; "
    "import _check.main; _check.main.main()"
)
_VARIABLES = {
    "MPLBACKEND": "Agg",
    "SDL_VIDEODRIVER": "dummy",
    "SDL_AUDIODRIVER": "dummy",
    "PYTHONHASHSEED": "0",
    "OPENBLAS_NUM_THREADS": "1",
    "JOBLIB_MULTIPROCESSING": "0",
    # A program that runs pip must not change the user's environment.
    "PIP_DRY_RUN": "1",
    "PIP_NO_INDEX": "1",
}


_running: set[subprocess.Popen[bytes]] = set()


class Python(NamedTuple):
    program: str
    title: str


OWN_PYTHON = Python(sys.executable, "mdp-tui's own Python")


class ChildEnded(Exception):
    """The child died or was killed. The arguments are the reason, and its last words."""


def python_for(named: str | None) -> Python:
    """Returns the Python that is named, or else that of the active environment, or else ours."""
    if named:
        path = typed_path(named)
        if program := _python_in(path) or shutil.which(path):
            return Python(str(Path(program).absolute()), f"the Python {program}")
        raise InputError(f"There is no Python at {named}.")
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        if (folder := os.environ.get(variable)) and (program := _python_in(Path(folder))):
            is_ours = Path(folder).resolve() == Path(sys.prefix).resolve()
            return OWN_PYTHON if is_ours else Python(program, f"the Python of {folder}")
    return OWN_PYTHON


def _python_in(environment: Path) -> str | None:
    places = (environment / each for each in ("bin/python", "Scripts/python.exe", "python.exe"))
    return next((str(each) for each in places if each.is_file()), None)


def task_of(request: Request, scratch: str) -> Task:
    """Returns the child process's task for a request.

    A program works in its own folder, unless it has arguments, which may name files here.
    """
    path = request.path.resolve()
    folders = [Path.cwd(), path.parent] if request.arguments else [path.parent, Path.cwd()]
    caches = [*map(user_cache_path, ("matplotlib", "mdp-tui")), Path.home() / ".matplotlib"]
    return Task(
        str(path),
        cells_of(request.path),
        not request.function,
        list(request.arguments),
        request.problem,
        request.time_limit,
        request.is_thorough,
        [str(each) for each in (*folders, *path.parents[1:3])],
        str(Path(scratch).resolve()),
        [str(each) for each in caches],
        list({sysconfig.get_path("purelib"): 0, sysconfig.get_path("platlib"): 0}),
        sys.version_info[:2],
    )


@contextmanager
def started(request: Request, python: Python) -> Iterator[Ask]:
    variables = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY")}
    with TemporaryDirectory(prefix="mdp-tui-check-", ignore_cleanup_errors=True) as folder:
        log = Path(folder, "log")
        Path(folder, TASK_FILE).write_bytes(pickle.dumps(tuple(task_of(request, folder)), 4))
        try:
            with log.open("wb") as errors:
                child = subprocess.Popen(
                    [python.program, "-c", _START, str(Path(__file__).with_name("child"))],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=errors,
                    cwd=folder,
                    env={**variables, **_VARIABLES, "TMPDIR": folder},
                    start_new_session=True,
                )
        except OSError as error:
            raise InputError(f"Cannot start {python.program}: {error.strerror}.") from None

        def ask(*message: Any) -> Any:
            assert child.stdin and child.stdout
            timer = threading.Timer(_LOAD * request.time_limit + _GRACE, _kill_tree, [child])
            timer.daemon = True
            timer.start()
            try:
                if message:
                    child.stdin.write(pickle.dumps(message, 4))
                    child.stdin.flush()
                return pickle.load(child.stdout)
            except (OSError, EOFError, pickle.UnpicklingError):
                _kill_tree(child)
                reason = f"Its process ended early, with status {child.wait()}."
                if timer.finished.is_set() or not timer.is_alive():
                    reason = f"It would not stop at the time limit of {request.time_limit:g} s."
                raise ChildEnded(reason, log.read_text(errors="replace")[-2000:]) from None
            finally:
                timer.cancel()

        _running.add(child)
        try:
            yield ask
        finally:
            _running.discard(child)
            _kill_tree(child)
            with suppress(BrokenPipeError), child:
                pass  # Leaving it closes its pipes, and waits for it.


def end_all() -> None:
    """Kills the children that other threads are waiting for."""
    for child in list(_running):
        _kill_tree(child)


def _kill_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(child.pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
