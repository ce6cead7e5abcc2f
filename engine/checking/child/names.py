"""What people call the usual settings in their code."""

from __future__ import annotations

import re

SETTINGS = {
    "gamma": r"γ|gamm?a|discount(ing)?(_?(factor|rate))?(_\w)?|reward_decay",
    "alpha": r"α|al(ph|f)a|lr|eta|learn(ing)?_?rate(_\w)?|step_?size",
    "tol": r"(\w*_)?(θ|[ar]?tol|tolerance|theta|thresh\w*|precision|converg\w*)",
    "epsilon": r"ε|eps|epsilon|explor(e|ation)_?(rate|prob)",
    "lambda": r"λ|(td_?)?l?(la?mb?(da?|tha)?|lambd)(_?(val\w*|param\w*))?|la|trace_decay",
}
COUNT = r"(n|num|nb|no|number|total)_?(of_)?"
STATE_COUNT = rf"n_?s|{COUNT}(state|obs\w*)s?|(state|obs\w*)_?(space_?)?(size|count|n|dim)"
ACTION_COUNT = rf"n_?a|{COUNT}actions?|action_?(space_?)?(size|count|n|dim)"
PROSE = r"(?s)#[^\n]*|\"{3}.*?\"{3}|\'{3}.*?\'{3}"
"""Comments and docstrings, in which a name is not a use."""


def is_named(name: str, pattern: str) -> bool:
    """Returns whether a name matches, whatever its case, and with or without its owner's."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", re.split(r"\.|(?<=\w)__(?=\w)", name)[-1]).lower()
    return bool(re.fullmatch(pattern, words) or re.fullmatch(pattern, words.strip("_")))
