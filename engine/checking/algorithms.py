"""The algorithms that can be checked, and what people call them in their code."""

import re

from engine.errors import unknown

ALGORITHMS = {
    "q-learning": "Q-learning",
    "sarsa": "SARSA",
    "expected-sarsa": "Expected SARSA",
    "td-evaluation": "TD(0)",
    "mc-control": "Monte Carlo control",
    "mc-evaluation": "Monte Carlo evaluation",
    "vi": "value iteration",
    "pi": "policy iteration",
    "policy-evaluation": "policy evaluation",
}
PLANNERS = ("vi", "pi", "policy-evaluation")

SPELLINGS = {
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
    return next((algo for algo, pattern in SPELLINGS.items() if re.search(pattern, plain)), None)


def algorithm_named(name: str) -> str:
    if algo := algorithm_in(name):
        return algo
    raise unknown("checkable algorithm", name, ALGORITHMS)
