"""Which metrics and curves a run records. Most of a short run's time goes to finding them."""

from functools import lru_cache
from typing import TypeAlias

from engine.runs.metrics import SOLVED

Wanted: TypeAlias = frozenset[str]
"""Names of metrics, and of curves as `whole_curve` gives them."""

USUAL: Wanted = frozenset({"*"})
"""Stands for all that a run has without being asked by name."""
START_VALUES = frozenset({"policy_value", "optimal_value"})
"""These are usual only where a problem never ends."""
ALWAYS_RECORDED = frozenset(
    {"converged", "stop_reason", "iterations", "states", "steps", "average_return"}
    | {"total_return", "error_bound", "seconds", "seconds_per_iteration"}
)
"""The metrics that cost nothing."""

_CURVE = " curve"
_SOURCES = {
    "mean_error": ("error",),
    "good_at": ("policy_return", f"policy_return{_CURVE}"),
    "shortfall": ("policy_return",),
    **dict.fromkeys(SOLVED, ("total_updates",)),
}
"""What has to be recorded for a metric to be worked out."""


def whole_curve(name: str) -> str:
    """Tells a curve from the metric of the same name, which is only its last point."""
    return name + _CURVE


def wants(wanted: Wanted, *names: str) -> bool:
    """Returns whether any of these usual metrics or curves is wanted."""
    return wanted >= USUAL or not wanted.isdisjoint(names)


def covers(recorded: Wanted, wanted: Wanted) -> bool:
    """Returns whether a run that recorded these has all that is wanted."""
    missing = wanted - recorded - ALWAYS_RECORDED
    return not missing or (recorded >= USUAL and missing.isdisjoint({*SOLVED, *START_VALUES}))


@lru_cache(maxsize=16)
def with_sources(wanted: Wanted) -> Wanted:
    """Adds the metric of each wanted curve, and what the wanted metrics are worked out from."""
    needed = wanted - ALWAYS_RECORDED
    return needed.union(*(_SOURCES.get(name, [name.removesuffix(_CURVE)]) for name in needed))
