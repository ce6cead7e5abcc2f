"""How curves and sweeps are drawn. This imports no matplotlib, so a study file can be checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.runs.metrics import CURVES

X = "x"
"""Names the horizontal axis, wherever a curve or a measure names a vertical one."""
_UNSMOOTHED = {"return": "return of an episode", "steps": "steps in an episode"}


@dataclass(frozen=True)
class ChartOptions:
    mean: bool = False
    """Whether seeds are summed up by their mean and its standard error, and not by their median."""
    x: str = ""
    """A curve to go along the horizontal axis, in place of iterations or episodes."""
    smooth: bool = True
    log: tuple[str, ...] = ()
    """The axes that are logarithmic."""
    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    """The two ends of an axis, by its name."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """The label of an axis, by its name."""
    levels: Mapping[str, float] = field(default_factory=dict)
    """The height of a horizontal line, by its label."""
    marks: Mapping[str, float] = field(default_factory=dict)
    """The place of a vertical line, by its label."""


def curve_title(column: str, smooth: bool = True) -> str:
    if not smooth and column in _UNSMOOTHED:
        return _UNSMOOTHED[column]
    return "episodes" if column == "round" else CURVES[column].long
