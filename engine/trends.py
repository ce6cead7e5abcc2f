"""Noisy curves, made easier to read."""

import numpy as np

from engine.arrays import Floats


def smoothed(rounds: Floats, means: Floats) -> Floats:
    """Each point as the mean over the episodes of the last few: a tenth of those so far."""
    episodes = np.diff(rounds, prepend=0) * np.isfinite(means)
    totals, counts = (
        np.append(0, np.cumsum(v)) for v in (np.nan_to_num(means) * episodes, episodes)
    )
    stops = np.arange(1, len(rounds) + 1)
    firsts = stops - 1 - np.minimum(stops // 10, 20)
    with np.errstate(invalid="ignore"):
        averages: Floats = (totals[stops] - totals[firsts]) / (counts[stops] - counts[firsts])
    return averages
