"""How rates such as α and ε change: not at all, by episode, or by the visits to a state."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Floats
from engine.compiled import kernel
from engine.errors import InputError
from engine.typed_text import number_or_nan

FIXED, LINEAR, GEOMETRIC, POWER, HALVING = range(5)
MAX_RATE = 1e12
"""The limit of a rate that is measured in rewards, and so may be above 1."""
SPELLINGS = "0.1, 0.5..0.01, 0.5..0.01:linear, 0.5..0.01:50%, 1/n, n^-0.8 or n0=100"

_NUMBER = r"(\d+(?:\.\d+)?(?:e[-+]?\d+)?|\.\d+)"
_DECAY = re.compile(rf"{_NUMBER}\.\.{_NUMBER}(?::(linear|geometric))?(?::{_NUMBER}%)?")


class Schedule(NamedTuple):
    kind: int
    first: float
    """The first rate. For POWER it is the exponent, and for HALVING the count that halves it."""
    last: float = 0.0
    share: float = 1.0
    """The share of the episodes over which the rate decays."""
    log_ratio: float = 0.0
    """ln(last / first), for a geometric decay. Short episodes would spend a tenth on it."""

    @property
    def counts_visits(self) -> bool:
        return self.kind >= POWER


ZERO = Schedule(FIXED, 0.0)


@kernel
def by_episode(schedule: Schedule, episode: int, episodes: int) -> float:
    """Returns the rate during an episode. Episodes are counted from 0."""
    if schedule.kind != LINEAR and schedule.kind != GEOMETRIC:
        return schedule.first
    done = min(1.0, episode / max(1.0, schedule.share * episodes - 1))
    if schedule.kind == LINEAR:
        return schedule.first + done * (schedule.last - schedule.first)
    return schedule.first * math.exp(done * schedule.log_ratio)


@kernel
def by_count(schedule: Schedule, episode_rate: float, earlier: float) -> float:
    """Returns the rate after `earlier` visits, or `episode_rate` if visits make no difference."""
    if schedule.kind < POWER:
        return episode_rate
    if schedule.kind == HALVING:
        return schedule.first / (schedule.first + earlier)
    if schedule.first == 1:
        return 1 / (earlier + 1)
    return math.exp(-schedule.first * math.log(earlier + 1))


@kernel
def rate_at(schedule: Schedule, episode: int, episodes: int, earlier: float) -> float:
    """Returns the rate of any kind of schedule. α and ε save time by finding it in two steps."""
    return by_count(schedule, by_episode(schedule, episode, episodes), earlier)


def typical_rates(
    schedule: Schedule, episode_rates: Floats, counts: Counts, prior: float = 0.0
) -> Floats:
    """Returns the rate for each row of counts: that of the median visit, if visits matter."""
    if not schedule.counts_visits:
        return episode_rates
    ordered = np.sort(counts, axis=1)
    totals = ordered.cumsum(axis=1)
    medians = ordered[np.arange(len(counts)), (2 * totals < totals[:, -1:]).sum(axis=1)]
    rates = [by_count(schedule, math.nan, median + prior) for median in medians.tolist()]
    return np.where(np.isnan(episode_rates), np.nan, rates)


@dataclass(frozen=True)
class Rate:
    """Parses a schedule whose rates lie from 0 to `high`."""

    high: float = 1

    def __call__(self, text: str) -> Schedule:
        text = text.lower().replace(" ", "").replace("−", "-")
        if (rate := number_or_nan(text)) >= 0:
            return self._checked(Schedule(FIXED, rate))
        if text == "1/n":
            return Schedule(POWER, 1.0)
        if (power := re.fullmatch(rf"n\^-{_NUMBER}", text)) and 0 < float(power[1]) <= 1:
            return Schedule(POWER, float(power[1]))
        if (count := re.fullmatch(rf"n0={_NUMBER}", text)) and 0 < float(count[1]) < math.inf:
            return Schedule(HALVING, float(count[1]))
        if decay := _DECAY.fullmatch(text):
            kind = LINEAR if decay[3] == "linear" else GEOMETRIC
            share = float(decay[4] or 100) / 100
            return self._checked(Schedule(kind, float(decay[1]), float(decay[2]), share))
        raise InputError(f"it must be a rate from 0 to {self.high:g}, spelled like {SPELLINGS}.")

    def _checked(self, schedule: Schedule) -> Schedule:
        if max(schedule.first, schedule.last) > self.high:
            raise InputError(f"a rate must lie from 0 to {self.high:g}.")
        if not 0 < schedule.share <= 1:
            raise InputError("a decay must take over 0% and at most 100% of the episodes.")
        if schedule.kind != GEOMETRIC:
            return schedule
        if min(schedule.first, schedule.last) == 0:
            raise InputError("a geometric decay never reaches 0. Add :linear, or use 0.001.")
        return schedule._replace(log_ratio=math.log(schedule.last / schedule.first))
