"""How figures vary over seeds: their median, and an interval that assumes no distribution."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.runs.curve import Columns, iterations_of

MIN_SEEDS_FOR_INTERVAL = 6
"""With fewer seeds, even their whole range holds the true median under 95% of the time."""
_MERGED = 5
"""So many points of a mean by episode become one, or overlaid curves would be a blur."""


class MedianInterval(NamedTuple):
    median: float
    low: float
    high: float


class Band(NamedTuple):
    """A curve over seeds. `x` counts iterations or episodes."""

    x: Floats
    median: Floats
    low: Floats
    high: Floats


def interval_name(seeds: int) -> str:
    return "range" if seeds < MIN_SEEDS_FOR_INTERVAL else "95% interval"


def median_interval(figures: Sequence[float]) -> MedianInterval:
    return MedianInterval(*map(float, _spread(np.array(figures, np.float64))))


def common_value(figures: Sequence[float | None]) -> float | None:
    """The figure that all those that are known agree on, but for rounding."""
    known = [figure for figure in figures if figure is not None]
    return known[0] if known and math.isclose(min(known), max(known)) else None


def band_of(curves: Sequence[Columns], column: str) -> Band | None:
    """Over runs that differ only in their seed. None where they have no such curve."""
    lines = [_line(curve, column) for curve in curves if column in curve]
    if not (lines := [(x, y) for x, y in lines if len(x)]):
        return None
    # A costly curve is priced at some points only, and not at the same ones for every seed.
    x = np.unique(np.concatenate([x for x, _ in lines]))
    return Band(x, *_spread(np.array([np.interp(x, *line) for line in lines])))


def _line(curve: Columns, column: str) -> tuple[Floats, Floats]:
    """One point for each iteration, which may take several sweeps."""
    x, y = iterations_of(curve), curve[column]
    if column in ("return", "steps"):
        ends = np.union1d(np.arange(len(x))[::-_MERGED], np.arange(len(x))[:2])
        x, y = x[ends][1:], np.diff(curve[f"total_{column}"][ends]) / np.diff(x[ends])
    x, firsts = np.unique(x, return_index=True)
    if len(x) < len(y):
        lasts = np.maximum.reduceat(np.where(np.isfinite(y), np.arange(len(y)), 0), firsts)
        summed = column == "arrows_changed"
        y = np.add.reduceat(np.nan_to_num(y), firsts) if summed else y[np.maximum(lasts, firsts)]
    return x[np.isfinite(y)], y[np.isfinite(y)]


def _spread(by_seed: Floats) -> tuple[Floats, Floats, Floats]:
    ordered, seeds = np.sort(by_seed, axis=0), len(by_seed)
    with np.errstate(invalid="ignore"):
        median = (ordered[(seeds - 1) // 2] + ordered[seeds // 2]) / 2
    return median, ordered[_left_out(seeds)], ordered[-1 - _left_out(seeds)]


@cache
def _left_out(seeds: int) -> int:
    """At each end. How many seeds fall below the true median is binomial with p = 1/2."""
    left_out, ways = 0, 1 + seeds
    while 40 * ways <= 2**seeds:
        left_out += 1
        ways += math.comb(seeds, left_out + 1)
    return left_out
