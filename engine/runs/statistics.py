"""Measures and curves over seeds, and the smoothing of curves.

A median comes with an interval that assumes no distribution, and a mean with its standard error.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.evaluation.summary import Summary, finite
from engine.runs.curve import Columns, iterations_of
from engine.runs.measures import CURVES, final_named

MIN_SEEDS_FOR_INTERVAL = 6
"""The fewest seeds whose range holds the true median 95% of the time."""
_POINTS_ALONG_A_CURVE = 500
"""The most points of a band whose horizontal axis is a curve, where no two seeds share any."""


class Interval(NamedTuple):
    """A median within its interval, or a mean with one standard error to each side."""

    centre: float
    low: float
    high: float


class Band(NamedTuple):
    """A curve over seeds, as an `Interval` at each point."""

    x: Floats
    centre: Floats
    low: Floats
    high: Floats


class CurvesBySeed(NamedTuple):
    x: Floats
    y: Floats
    """The curves' values, with a row for each seed and a column for each point."""


def centre_name(mean: bool) -> str:
    return "mean" if mean else "median"


def interval_name(seeds: int, mean: bool = False) -> str:
    if mean:
        return "standard error"
    return "range" if seeds < MIN_SEEDS_FOR_INTERVAL else "95% interval"


def interval_of(values: ArrayLike, mean: bool = False) -> Interval:
    return Interval(*map(float, _over_seeds(np.array(values, np.float64), mean)))


def measure_over_seeds(
    summaries: Sequence[Summary], name: str, mean: bool = False
) -> Interval | None:
    """Returns a measure's median or mean over seeds, or None if no seed has a value for it."""
    measure = final_named(name)
    worst = -math.inf if measure.higher_is_better else math.inf
    values = [
        worst if each[name] is None else each[name]
        for each in summaries
        if name in each and (each[name] is not None or measure.worst_if_missing(each))
    ]
    return interval_of(values, mean or measure.mean_over_seeds) if values else None


def over_seeds(summaries: Sequence[Summary]) -> Summary:
    """Returns one summary of medians, with each seed's own summary under `runs`."""

    def combined(key: str) -> object:
        if all(summary[key] == summaries[0][key] for summary in summaries):
            return summaries[0][key]
        if key in ("gave_up", "diverged"):
            return True
        if texts := [each[key] for each in summaries if isinstance(each[key], str)]:
            return Counter(texts).most_common(1)[0][0]
        interval = measure_over_seeds(summaries, key)
        return finite(interval.centre) if interval else None

    medians = {key: combined(key) for key in summaries[0] if key != "seed"}
    return medians | {"seeds": len(summaries), "runs": list(summaries)}


def common_value(values: Sequence[float | None]) -> float | None:
    """Returns the value on which all the known ones agree, apart from rounding, or else None."""
    known = [value for value in values if value is not None]
    return known[0] if known and math.isclose(min(known), max(known)) else None


def smoothed(rounds: Floats, means: Floats) -> Floats:
    """Returns a trailing mean by episode, over the last tenth of the points and 21 at most."""
    episodes = np.diff(rounds, prepend=0) * np.isfinite(means)
    totals, counts = (
        np.insert(np.cumsum(v, axis=-1), 0, 0, axis=-1)
        for v in (np.nan_to_num(means) * episodes, episodes)
    )
    stops = np.arange(1, len(rounds) + 1)
    firsts = stops - 1 - np.minimum(stops // 10, 20)
    with np.errstate(invalid="ignore"):
        total, count = (each[..., stops] - each[..., firsts] for each in (totals, counts))
        averages: Floats = total / count
    return averages


def band_of(
    curves: Sequence[Columns], column: str, mean: bool = False, x: str = "", smooth: bool = True
) -> Band | None:
    """Returns a curve over seeds, or None if no run has it. The rest is as for `curves_by_seed`."""
    found = curves_by_seed(curves, column, x, smooth)
    return found and Band(found.x, *_over_seeds(found.y, mean))


def curves_by_seed(
    curves: Sequence[Columns],
    column: str,
    x: str = "",
    smooth: bool = True,
    within: tuple[int, int] | None = None,
) -> CurvesBySeed | None:
    """Returns every seed's curve at the same points, or None if no run has that curve.

    `x` is a curve to go along the axis, in place of iterations or episodes. A seed that ends
    before the others keeps its last value. Points that are not needed to read the curve `within` a
    range of episodes may be left out.
    """
    curves = [curve for curve in curves if column in curve and (not x or x in curve)]
    smooth = smooth and column in CURVES and CURVES[column].noisy
    if curves and not x and (stacked := _stacked(curves, column, smooth, within)):
        return stacked
    lines = [_line(curve, column, x, smooth) for curve in curves]
    if not (lines := [line for line in lines if len(line[0])]):
        return None
    # A costly curve is evaluated at some points only, and not at the same ones for every seed.
    points = np.unique(np.concatenate([along for along, _ in lines]))
    if x and len(points) > _POINTS_ALONG_A_CURVE:
        points = points[np.linspace(0, len(points) - 1, _POINTS_ALONG_A_CURVE).astype(int)]
    return CurvesBySeed(points, np.array([np.interp(points, *line) for line in lines]))


def _stacked(
    curves: Sequence[Columns], column: str, smooth: bool, within: tuple[int, int] | None
) -> CurvesBySeed | None:
    """Returns the curves if all have the same points. Thousands are too slow to interpolate."""
    x, *others = {id(curve["round"]): curve["round"] for curve in curves}.values()
    if "iteration" in curves[0] or any(x.tobytes() != other.tobytes() for other in others):
        return None
    if within and not smooth:
        near = slice(max(0, x.searchsorted(within[0], "right") - 1), x.searchsorted(within[1]) + 1)
        if np.isfinite(y := np.array([curve[column][near] for curve in curves])).all():
            return CurvesBySeed(x[near], y)
    y = np.array([curve[column] for curve in curves], np.float64)
    y = smoothed(x, y) if smooth else y
    finite = np.isfinite(y)
    if not finite.any() or (finite != finite[0]).any():
        return None
    return CurvesBySeed(x[finite[0]], y[:, finite[0]])


def _line(curve: Columns, column: str, along: str, smooth: bool) -> tuple[Floats, Floats]:
    """Returns a curve's x and y, with one point for each iteration, even of several sweeps."""
    x, y = curve[along] if along else iterations_of(curve), curve[column]
    y = smoothed(iterations_of(curve), y) if smooth else y
    x, firsts = np.unique(x, return_index=True)
    if len(x) < len(y):
        lasts = np.maximum.reduceat(np.where(np.isfinite(y), np.arange(len(y)), 0), firsts)
        summed = column == "arrows_changed"
        y = np.add.reduceat(np.nan_to_num(y), firsts) if summed else y[np.maximum(lasts, firsts)]
    return x[np.isfinite(y)], y[np.isfinite(y)]


def _over_seeds(by_seed: Floats, mean: bool) -> tuple[Floats, Floats, Floats]:
    return _mean_and_error(by_seed) if mean else _order_statistics(by_seed)


def _mean_and_error(by_seed: Floats) -> tuple[Floats, Floats, Floats]:
    with np.errstate(invalid="ignore"):
        mean, variance = by_seed.mean(axis=0), by_seed.var(axis=0)
    # Seeds that agree have no error, whatever rounding or an infinity makes of their variance.
    varies = (by_seed != by_seed[0]).any(axis=0) & np.isfinite(mean)
    error = np.where(varies, np.sqrt(variance / max(len(by_seed) - 1, 1)), 0)
    return mean, mean - error, mean + error


def _order_statistics(by_seed: Floats) -> tuple[Floats, Floats, Floats]:
    ordered, seeds = np.sort(by_seed, axis=0), len(by_seed)
    with np.errstate(invalid="ignore"):
        median = (ordered[(seeds - 1) // 2] + ordered[seeds // 2]) / 2
    return median, ordered[_left_out(seeds)], ordered[-1 - _left_out(seeds)]


@cache
def _left_out(seeds: int) -> int:
    """Returns how many seeds the interval leaves out at each end.

    The number of seeds that fall below the true median is binomial with p = 1/2.
    """
    left_out, ways, newest, allowed = 0, 1 + seeds, seeds, 2**seeds
    while 40 * ways <= allowed:
        left_out += 1
        newest = newest * (seeds - left_out) // (left_out + 1)
        ways += newest
    return left_out
