import os
import subprocess
import sys

import pytest

from engine import catalog, compiled
from tests.engine.runs import bits, start

CASES = [
    *((algo, "gym:FrozenLake-v1") for algo in catalog.ALGORITHMS),
    ("sarsa", "cartpole"),
    ("q-learning", "blackjack"),
    ("mc-control", "blackjack"),
]
USE_A_KERNEL = """
import numba.core.event, numpy
from engine.bellman import greedy
from engine.model import every_action
with numba.core.event.install_recorder("numba:compile") as recorder:
    policy = greedy(every_action(2, 2), numpy.array([1.0, 2.0, 4.0, 3.0]))
print(*policy, "compiled" if recorder.buffer else "loaded")
"""


@pytest.mark.parametrize(("algo", "name"), CASES)
def test_compiled_and_uncompiled_give_the_same_bits(algo, name, monkeypatch):
    learns = catalog.ALGORITHMS[algo].family == "learner"
    settings = {"episodes": 150, "initial_q": 0.5} if learns else {"gamma": 0.8}
    quick = start(name, algo, **settings)
    quick.finish()
    monkeypatch.setattr(compiled, "_compilable", lambda value: False)
    slow = start(name, algo, **settings)
    slow.finish()
    assert bits(slow) == bits(quick)


def use_a_kernel(cache):
    # Otherwise numba falls back on a cache beside the source, which outlives the test.
    only_ours = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment = {**os.environ, **only_ours, "XDG_CACHE_HOME": str(cache)}
    return subprocess.check_output([sys.executable, "-c", USE_A_KERNEL], env=environment, text=True)


@pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only on Linux")
def test_a_damaged_cache_costs_time_once(tmp_path):
    assert use_a_kernel(tmp_path) == "1 2 compiled\n"
    files = list(tmp_path.rglob("*.nb?"))
    assert len(files) == 2
    for file in files:
        file.write_bytes(file.read_bytes()[:100])
    assert use_a_kernel(tmp_path) == "1 2 compiled\n"
    assert use_a_kernel(tmp_path) == "1 2 loaded\n"


def test_a_cache_that_cannot_be_written_only_costs_time(tmp_path):
    (file := tmp_path / "not a folder").touch()
    assert use_a_kernel(file) == "1 2 compiled\n"


def test_naming_problems_and_algorithms_loads_no_numba():
    check = "import sys, engine.catalog; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"
