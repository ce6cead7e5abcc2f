import os
import subprocess
import sys
from typing import NamedTuple

import numba
import numpy as np
import pytest

from engine import catalog, compiled
from engine.compiled import binding, compiler
from tests.engine.running import bits, start

CASES = [
    *((algo, "gym:FrozenLake-v1") for algo in catalog.ALGORITHMS),
    ("sarsa", "cartpole"),
    ("q-learning", "blackjack"),
    ("mc-control", "blackjack"),
]
USE_A_KERNEL = """
import numba.core.event, numpy
from engine.compiled import compiling_at_once
from engine.dp.bellman import greedy
from engine.model import every_action
with compiling_at_once(), numba.core.event.install_recorder("numba:compile") as recorder:
    policy = greedy(every_action(2, 2), numpy.array([1.0, 2.0, 4.0, 3.0]))
print(*policy, "compiled" if recorder.buffer else "loaded")
"""


@pytest.mark.parametrize(("algo", "name"), CASES)
def test_compiled_and_uncompiled_give_the_same_bits(algo, name, monkeypatch):
    learns = catalog.ALGORITHMS[algo].family == "learner"
    settings = {"episodes": 150, "initial_q": 0.5} if learns else {"gamma": 0.8}
    monkeypatch.setattr(binding, "_SECONDS_AN_OUTCOME", 1.0)
    quick = start(name, algo, **settings)
    quick.finish()
    monkeypatch.setattr(numba.config, "DISABLE_JIT", True)
    slow = start(name, algo, **settings)
    slow.finish()
    assert bits(slow) == bits(quick)


def use_a_kernel(cache, **variables):
    # Otherwise numba falls back on a cache beside the source, which outlives the test.
    only_ours = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment = {**os.environ, **only_ours, **variables, "XDG_CACHE_HOME": str(cache)}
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


def test_kernels_run_as_python_when_numba_is_told_not_to_compile(tmp_path):
    assert use_a_kernel(tmp_path, NUMBA_DISABLE_JIT="1") == "1 2 loaded\n"
    assert not list(tmp_path.rglob("*.nb?"))


def test_each_processor_has_a_cache_folder_of_its_own(monkeypatch):
    here = compiler._toolchain_digest.__wrapped__()
    codegen = compiler.cpu_target.target_context.codegen()
    system, _, features = codegen.magic_tuple()
    monkeypatch.setattr(codegen, "magic_tuple", lambda: (system, "another", features))
    assert compiler._toolchain_digest.__wrapped__() != here


def test_a_record_may_have_postponed_annotations():
    source = "from __future__ import annotations\nclass Tally(Record):\n count: int\n mean: float"
    exec(source, names := {"Record": compiled.Record})
    tally = names["Tally"](3, 0.5)
    assert (tally.count, tally.mean) == (3, 0.5)


def test_a_record_names_a_field_that_it_cannot_hold():
    with pytest.raises(TypeError, match=r"Tally\.label must be declared as int, float or bool"):

        class Tally(compiled.Record):
            label: str


def test_naming_problems_and_algorithms_loads_no_numba():
    check = "import sys, engine.catalog; print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", check], text=True) == "False\n"


@pytest.mark.parametrize("name", ["cliff", "blackjack"])
def test_a_small_solve_loads_neither_numba_nor_scipy(name):
    solves = f"[engine.solve({name!r}, algo).summary for algo in ('fastest', 'vi', 'pi')]"
    code = f"import sys, engine; {solves}; print(*sys.modules)"
    # With no time counted, the test does not depend on the machine's speed.
    code = "from engine.compiled import binding; binding.perf_counter = lambda: 0\n" + code
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "engine.planners.fastest" in loaded
    assert not {"numba", "scipy"} & {*loaded}


def test_a_run_that_changes_over_to_compiled_code_gives_the_same_bits(monkeypatch):
    whole, mixed = (start("cliff", "q-learning", episodes=20) for _ in range(2))
    whole.finish()
    monkeypatch.setattr(binding, "_ALLOWANCE_EACH", 1e9)
    mixed.advance(500)
    mixed.finish()
    assert bits(mixed) == bits(whole)


class Choice(NamedTuple):
    doubles: bool
    extra: np.ndarray
    rng: np.random.Generator


@compiled.kernel
def drawn(choice):
    return choice.rng.random() * (2 if choice.doubles else 1) + len(choice.extra)


def test_code_for_one_value_of_a_flag_or_an_empty_array_is_not_used_for_another():
    u = np.random.default_rng(0).random()
    for doubles, length in [(False, 0), (True, 0), (True, 3)]:
        choice = Choice(doubles, np.zeros(length), np.random.default_rng(0))
        assert compiled.call(drawn, choice) == u * (1 + doubles) + length


def test_a_call_keeps_no_hold_on_the_generator():
    choice = Choice(False, np.zeros(0), np.random.default_rng(0))
    draw = compiled.bind(drawn, choice)
    before = sys.getrefcount(choice.rng)
    draw()
    after = sys.getrefcount(choice.rng)
    assert after == before
