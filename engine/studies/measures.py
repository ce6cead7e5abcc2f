"""What a study reads from a run: a metric, or a curve at some episodes, as in `error at 1..10`."""

import re
from typing import NamedTuple

from engine.runs.metrics import CURVES, Title, metric_title
from engine.runs.wanted import whole_curve

ACTION = "action"
"""The policy's action at the study's `state`. It is the only measure that is not a number."""

_CURVE_AT = re.compile(r"(\w+) at (step )?(\d[\d_]{0,15})(?:\.\.(\d[\d_]{0,15}))?", re.ASCII)


class CurveAt(NamedTuple):
    """A curve's mean over a range of iterations or episodes, which includes both ends."""

    curve: str
    first: int
    last: int
    along: str
    """`total_steps` if the ends count moves, as in `total_return at step 1000`."""


def curve_at(measure: str) -> CurveAt | None:
    if not (found := _CURVE_AT.fullmatch(measure)):
        return None
    first, last = (int(end.replace("_", "")) for end in (found[3], found[4] or found[3]))
    return CurveAt(found[1], first, last, "total_steps" if found[2] else "")


def recorded_name(measure: str) -> str:
    """Returns the metric or curve that a run must record for a measure."""
    return whole_curve(at.curve) if (at := curve_at(measure)) else measure


def measure_title(measure: str) -> Title:
    if not (at := curve_at(measure)):
        return metric_title(measure)
    name = CURVES[at.curve].short
    if at.first == at.last:
        text = f"{name} at {'step ' if at.along else ''}{at.first:,}"
    else:
        text = f"{name} over {'steps ' if at.along else ''}{at.first:,}–{at.last:,}"
    return Title(text, text)
