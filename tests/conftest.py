import errno
import gc
import os
from pathlib import Path

import pytest

from engine.compiled import never_compiling

# NumPy's idle threads would spin, and take the cores from the other tests.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Each pass of the collector would visit all of numba, Textual and the tests themselves.
gc.set_threshold(50_000, 10, 100)


@pytest.fixture(scope="module", autouse=True)
def _frozen_heap():
    """Spares later collections a visit to all that earlier files of tests have loaded or cached."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def samples():
    """The folder of other people's sample files, which are not part of the project."""
    if not (folder := os.environ.get("MDP_TUI_SAMPLES")):
        pytest.skip("MDP_TUI_SAMPLES does not name a folder of sample files")
    return Path(folder)


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keeps every test away from the user's own hands and runs."""
    folder = tmp_path / "data"
    monkeypatch.setenv("MDP_TUI_DATA", str(folder))
    return folder


@pytest.fixture
def lock(monkeypatch):
    """Makes a file refuse to be changed, moved or deleted, as Excel does on Windows."""
    locked = set()

    def guard(name):
        real = getattr(Path, name)

        def guarded(path, *arguments, **options):
            mode = arguments[0] if arguments else options.get("mode", "r")
            reads = name == "open" and mode.startswith("r")
            if not reads and locked & {path, *arguments}:
                raise PermissionError(errno.EACCES, "Permission denied", str(path))
            return real(path, *arguments, **options)

        monkeypatch.setattr(Path, name, guarded)

    for name in ("open", "rename", "replace", "unlink"):
        guard(name)
    return locked.add


@pytest.fixture
def as_python():
    """Runs kernels uncompiled, with the same results. Small runs end sooner than a compile."""
    with never_compiling():
        yield
