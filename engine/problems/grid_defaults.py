"""Learner settings that work on grids, whatever the scale of their rewards."""

from engine.problem import Defaults

# With large steps or much exploring, an on-policy learner settles on a safe detour for good.
_ON_POLICY = {"episodes": "100000", "alpha": "0.1..0.005", "epsilon": "0.3..0.02"}

GRID_DEFAULTS: Defaults = {
    "learner": {"episodes": "50000", "alpha": "0.5..0.005", "epsilon": "1..0.02"},
    "sarsa": _ON_POLICY,
    "expected-sarsa": _ON_POLICY,
    "sarsa-lambda": _ON_POLICY | {"alpha": "0.04..0.003"},
    "double-q": {"episodes": "80000", "alpha": "0.2..0.005"},
    "dyna-q": {"episodes": "12000"},
    # Whole returns are noisy, and a policy that turns greedy early is caught in loops.
    "mc-control": {"episodes": "150000", "alpha": "0.01..0.0005", "epsilon": "0.5..0.05:linear"},
}
