"""Medians over seeds, with intervals that assume no distribution, and smoothing of curves."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.evaluation.summary import Summary, finite
from engine.runs.curve import Columns, iterations_of

MIN_SEEDS_FOR_INTERVAL = 6
"""With fewer seeds, even their whole range holds the true median under 95% of the time."""
NOISY_CURVES = ("return", "steps")
"""The curves that are means over only a few episodes, and so need smoothing."""
_WORST = {
    "policy_return": -math.inf,
    "policy_steps": math.inf,
    "shortfall": math.inf,
    "good_at": math.inf,
}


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


def median_interval(values: Sequence[float]) -> MedianInterval:
    return MedianInterval(*map(float, _order_statistics(np.array(values, np.float64))))


def metric_over_seeds(summaries: Sequence[Summary], metric: str) -> MedianInterval | None:
    """Returns a metric's median and interval, or None if no seed has a value for it."""
    values = [value for each in summaries if (value := _value_or_worst(each, metric)) is not None]
    return median_interval(values) if values else None


def _value_or_worst(summary: Summary, metric: str) -> float | None:
    """A seed that lacks a metric because it did so badly must still count, as the worst."""
    value: float | None = summary.get(metric)
    if value is not None or summary["optimal_return"] is None:
        return value
    may_not_finish = (summary["policy_finishes"] or 0) < 1
    return _WORST.get(metric) if may_not_finish or metric == "good_at" else None


def over_seeds(summaries: Sequence[Summary]) -> Summary:
    """Returns one summary of medians, with each seed's own summary under `runs`."""

    def combined(key: str) -> object:
        if all(summary[key] == summaries[0][key] for summary in summaries):
            return summaries[0][key]
        if key == "gave_up":
            return True
        interval = metric_over_seeds(summaries, key)
        return finite(interval.median) if interval else None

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
        np.append(0, np.cumsum(v)) for v in (np.nan_to_num(means) * episodes, episodes)
    )
    stops = np.arange(1, len(rounds) + 1)
    firsts = stops - 1 - np.minimum(stops // 10, 20)
    with np.errstate(invalid="ignore"):
        averages: Floats = (totals[stops] - totals[firsts]) / (counts[stops] - counts[firsts])
    return averages


def band_of(curves: Sequence[Columns], column: str) -> Band | None:
    """Returns a curve's median and interval over seeds, or None if no run has that curve."""
    lines = [_line(curve, column) for curve in curves if column in curve]
    if not (lines := [(x, y) for x, y in lines if len(x)]):
        return None
    # A costly curve is evaluated at some points only, and not at the same ones for every seed.
    x = np.unique(np.concatenate([x for x, _ in lines]))
    return Band(x, *_order_statistics(np.array([np.interp(x, *line) for line in lines])))


def _line(curve: Columns, column: str) -> tuple[Floats, Floats]:
    """Returns one point for each iteration, which may take several sweeps."""
    x, y = iterations_of(curve), curve[column]
    if column in NOISY_CURVES:
        y = smoothed(x, y)
    x, firsts = np.unique(x, return_index=True)
    if len(x) < len(y):
        lasts = np.maximum.reduceat(np.where(np.isfinite(y), np.arange(len(y)), 0), firsts)
        summed = column == "arrows_changed"
        y = np.add.reduceat(np.nan_to_num(y), firsts) if summed else y[np.maximum(lasts, firsts)]
    return x[np.isfinite(y)], y[np.isfinite(y)]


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
    left_out, ways = 0, 1 + seeds
    while 40 * ways <= 2**seeds:
        left_out += 1
        ways += math.comb(seeds, left_out + 1)
    return left_out
