"""Statistics of a series of hands, and the split of their total into skill and luck."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Counts, Floats
from engine.casino.coach import Coach
from engine.casino.deal import Deal, Decision
from engine.problems.blackjack import ACTIONS, STATES

_Z_95 = 1.96
_FEW_HANDS = 30
_PLOTTED_POINTS = 200


def zero_counts() -> Counts:
    return np.zeros((len(STATES), len(ACTIONS)), np.int64)


class Parts(NamedTuple):
    """Three amounts that add up to the total return."""

    expected: float
    """The expected total under perfect play."""
    mistakes: float
    """Minus the cost of all mistakes."""
    luck: float

    def rounded(self, digits: int) -> "Parts":
        """Returns rounded parts that still add up to the rounded total."""
        expected, mistakes = round(self.expected, digits), round(self.mistakes, digits)
        return Parts(expected, mistakes, round(sum(self) - expected - mistakes, digits))


class Habit(NamedTuple):
    """A wrong choice, how often it was made, and what that cost in all."""

    decision: Decision
    times: int
    visits: int
    """How many decisions were made in that state."""
    cost: float


class Averages(NamedTuple):
    """The average return after each of some numbers of hands, and its 95% margin."""

    hands: Floats
    average: Floats
    margin: Floats


@dataclass(frozen=True, eq=False)
class HandStats:
    coach: Coach
    rewards: Floats = field(default_factory=lambda: np.zeros(0))
    """The return of each hand, in the order played."""
    counts: Counts = field(default_factory=zero_counts)
    """How often each action was taken in each state."""

    def plus(self, deal: Deal) -> "HandStats":
        counts = self.counts.copy()
        for decision in deal.decisions:
            counts[decision] += 1
        return HandStats(self.coach, np.append(self.rewards, deal.reward(self.coach.rules)), counts)

    @property
    def hands(self) -> int:
        return len(self.rewards)

    @cached_property
    def total(self) -> float:
        return float(self.rewards.sum())

    @property
    def average(self) -> float:
        return self.total / self.hands if self.hands else math.nan

    @property
    def standard_error(self) -> float:
        enough = self.hands > 1
        return float(self.rewards.std(ddof=1)) / math.sqrt(self.hands) if enough else math.nan

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval around the average."""
        return float(self.averages.margin[-1]) if self.hands else math.nan

    @cached_property
    def averages(self) -> Averages:
        """The running average. It omits the first 2%, whose swings would flatten a plot."""
        points = np.linspace(1 + self.hands // 50, self.hands, min(self.hands, _PLOTTED_POINTS))
        hands = np.rint(points).astype(np.int64)
        mean = self.rewards.cumsum()[hands - 1] / hands
        squares = np.square(self.rewards).cumsum()[hands - 1] - hands * mean**2
        # A few equal results would give a variance of 0, while the true variance is near 1.
        min_variance = np.where(hands < _FEW_HANDS, 1.0, 0.0)
        variance = np.maximum(squares / np.maximum(hands - 1, 1), min_variance)
        return Averages(hands.astype(np.float64), mean, _Z_95 * np.sqrt(variance / hands))

    @cached_property
    def results(self) -> tuple[int, ...]:
        """The numbers of wins, draws and losses."""
        return tuple(int((np.sign(self.rewards) == sign).sum()) for sign in (1, 0, -1))

    @property
    def wrong(self) -> Counts:
        """The counts of the mistakes, with 0 for each optimal action."""
        return self.counts * (self.coach.costs > 0)

    @property
    def parts(self) -> Parts:
        """The total return, split into perfect play, mistakes and luck.

        Each card changes V* by an amount whose mean is zero, and each mistake lowers it by its
        cost. Over a hand these changes lead from the game's value to the reward. Luck is the sum of
        the cards' changes, so it is what remains after the other two parts.
        """
        expected = self.hands * self.coach.optimal_return
        cost = float((self.counts * self.coach.costs).sum())
        return Parts(expected + 0.0, 0.0 - cost, self.total - expected + cost)

    @cached_property
    def habits(self) -> list[Habit]:
        """The mistakes that were made, the costliest first."""
        made = [Decision(*choice) for choice in np.argwhere(self.wrong).tolist()]
        habits = [
            Habit(d, n := int(self.counts[d]), int(self.counts[d.state].sum()), n * cost)
            for d, cost in zip(made, map(self.coach.cost, made), strict=True)
        ]
        return sorted(habits, key=lambda habit: -habit.cost)

    @property
    def states_met(self) -> int:
        return int(self.counts.any(axis=1).sum())

    @property
    def policy(self) -> Floats:
        """The frequency of each action, or the optimal action in a state not yet visited."""
        visits = self.counts.sum(axis=1, keepdims=True)
        return np.where(visits, self.counts / np.maximum(visits, 1), self.coach.optimal)
