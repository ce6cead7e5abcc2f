"""The names by which people call the algorithms, in their code and on the command line."""

import re

from engine.checking.report import ALGORITHMS
from engine.errors import unknown

_PATTERNS = {
    "expected-sarsa": r"exp(ected)?_?sarsa|sarsa_?exp",
    "q-learning": r"q_?learn|sarsa_?max",
    "sarsa": r"sarsa",
    "td-evaluation": r"(^|_)td_?(0|zero)?(_|$)",
    "mc-control": r"(mc|carlo)_?control",
    "mc-evaluation": r"(^|_)mc(_|$)|monte_?carlo",
    "vi": r"val(ue)?_?iter|(^|_)vi(_|$)",
    "pi": r"pol(icy)?_?(iter|improve)|^pi$",
    "policy-evaluation": r"pol(icy)?_?eval|eval(uate)?_?policy",
}


def algorithm_in(name: str) -> str | None:
    """Returns the algorithm that the name of a function or a file speaks of."""
    plain = re.sub(r"[\W_]+", "_", name.lower())
    return next((algo for algo, pattern in _PATTERNS.items() if re.search(pattern, plain)), None)


def algorithm_named(name: str) -> str:
    if algo := algorithm_in(name):
        return algo
    raise unknown("algorithm to check", name, ALGORITHMS)
