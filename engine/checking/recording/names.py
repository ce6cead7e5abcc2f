"""What people call the variables of these algorithms. Each pattern matches a whole name."""

import re
from functools import cache

GAMMA = r"γ|gamm?a|discount(ing)?(_?(factor|rate))?(_g)?"
ALPHA = r"α|alpha|lr|eta|learn(ing)?_?rate(_a)?|step_?size"
EPSILON = r"ε|eps|epsilon|explor(e|ation)_?(rate|prob)"
TOLERANCE = r"(\w*_)?(θ|tol|tolerance|theta|threshold|thresh|eps|epsilon|small_enough|precision)"
VALUES = r"(\w*_)?(v|u|j|vs|val|vals|values?|utility|utilities|value_?\w+)(_\w*|\d|new)?|newv"
ACTION_VALUES = r"q|q_?(table|values?|init)"
ESTIMATES = rf"{VALUES}|(\w*_)?q\w*|\w*(table|values?|estimates?)"
POLICY = r"(?!old|prev|random|init)(\w*_)?(policy|pi|π)(_(?!v|eval)\w*)?"
REWARD = r"r|rew|rwd|reward|(new|shaped|custom|modified|adjusted)_?(r|reward)"
BOOKKEEPING = (
    r"[nceb]|[nc]_?s_?a?|\w*(count|visit|trace|elig|sum|total|alpha|rate|eps|prob|model|hist|err"
    r"|reward|return|length|step|delta|freq|seen|num|mask)\w*"
)
OF_OTHER_ALGORITHMS = (
    r"(\w*_)?(lam|lambda|lmbda|lambd|traces?|eligibility|importance|rho|n_?step|double|dyna|replay"
    r"|tau|kappa|temperature|exp|log|softmax|grad\w*|off_?policy|horizon|avg|average|r_?bar|gain"
    r"|bonus|penalty|cost|potential|shap(ed|ing))(_\w*)?"
)
"""Words of methods that cannot be checked, such as SARSA(λ), and of rewards that are changed."""


@cache
def is_named(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, name.rpartition(".")[2].strip("_").lower()))
