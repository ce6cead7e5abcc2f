import sys
from types import ModuleType

import numpy as np
import pytest

from engine.compiled import call, compiler
from engine.compiled.fingerprint import Fingerprint

SOURCE = """
from typing import NamedTuple
import numpy as np
from engine.compiled import kernel

BONUS = 1
WEIGHTS = np.zeros(2000)
WEIGHTS[1000] = 2
UNUSED = 3

class Pair(NamedTuple):
    left: int
    right: int = 4

@kernel
def helper(x, scale=5):
    return scale * x + BONUS + WEIGHTS[1000] + Pair(0, 4).right

class Rule(NamedTuple):
    first: int
    second: int

    @kernel
    def learn(self):
        return helper(self.first) + 6

@kernel
def unreached():
    return 7
"""
LOOP = "from engine.compiled import kernel\n@kernel\ndef loop(rule):\n    return rule.learn()\n"


def module_of(source, **names):
    module = ModuleType("rules")
    vars(module).update(names)
    exec(source, vars(module))
    return module


def digest_of(source):
    rule = module_of(source).Rule
    return Fingerprint([rule], {rule.learn}).digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("BONUS = 1", "BONUS = 1.0"),
        ("] = 2", "] = 9"),
        ("int = 4", "int = 9"),
        ("scale=5", "scale=9"),
        ("+ 6", "+ 9"),
        ("scale * x", "scale + x"),
        ("first: int\n    second: int", "second: int\n    first: int"),
    ],
)
def test_an_edit_to_anything_that_a_kernel_reaches_changes_its_fingerprint(old, new):
    assert digest_of(SOURCE.replace(old, new)) != digest_of(SOURCE)


@pytest.mark.parametrize(
    ("old", "new"), [("= 3", "= 9"), ("return 7", "return 9"), ("BONUS = 1", "\n\nBONUS = 1")]
)
def test_an_edit_to_anything_else_leaves_the_fingerprint_alone(old, new):
    assert digest_of(SOURCE.replace(old, new)) == digest_of(SOURCE)


def test_a_constant_is_followed_through_modules_and_closures():
    def digest_with(constant, enclosed):
        package = module_of("", inner=module_of("", LIMIT=constant))
        outer = module_of("def make(n): return lambda: n + np.sum(package.inner.LIMIT)")
        vars(outer).update(package=package, np=np)
        return Fingerprint([outer.make(enclosed)], ()).digest

    assert digest_with(1, 1) == digest_with(1, 1)
    assert len({digest_with(1, 1), digest_with(2, 1), digest_with(1, 2)}) == 3


@pytest.fixture
def loop(tmp_path, monkeypatch):
    """A kernel whose file never changes, with an empty cache."""
    monkeypatch.setattr(compiler, "user_cache_path", lambda name: tmp_path)
    (file := tmp_path / "loop.py").write_text(LOOP)
    module = module_of(compile(LOOP, file, "exec"))
    monkeypatch.setitem(sys.modules, "rules", module)
    return module


def test_an_edited_kernel_outside_the_engine_runs_its_new_code(loop, tmp_path):
    exec(SOURCE, vars(loop))
    assert call(loop.loop, loop.Rule(1, 0)) == 18
    exec(SOURCE.replace("+ 6", "+ 106"), vars(loop))
    assert call(loop.loop, loop.Rule(1, 0)) == 118
    assert len(list(tmp_path.rglob("*.nbi"))) == 2


def test_a_helper_that_is_defined_anew_in_a_running_process_takes_effect(loop):
    exec(SOURCE, vars(loop))
    assert call(loop.loop, loop.Rule(1, 0)) == 18
    exec("@kernel\ndef helper(x):\n    return 100", vars(loop))
    assert call(loop.loop, loop.Rule(1, 0)) == 106
