"""Statistics of a series of hands, and the split of their total into skill and luck."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.casino.coach import Coach
from engine.casino.deal import Deal, Decision
from engine.casino.options import BANKROLL

_Z_95 = 1.96
FEW_HANDS = 30
"""An interval from fewer hands than this says little."""
_PLOTTED_POINTS = 200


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
    """A wrong choice in a cell of the chart, how often it was made, and what that cost in all."""

    decision: Decision
    times: int
    visits: int
    """How many decisions were made in that cell."""
    cost: float
    """In units of the bet."""
    dollars: float


class Streak(NamedTuple):
    """Runs of right decisions."""

    current: int = 0
    longest: int = 0

    def after(self, costs: Iterable[float]) -> "Streak":
        current, longest = self
        for cost in costs:
            current = 0 if cost else current + 1
            longest = max(longest, current)
        return Streak(current, longest)


class Averages(NamedTuple):
    """The average return after each of some numbers of hands, and its 95% margin."""

    hands: Floats
    average: Floats
    margin: Floats


@dataclass(frozen=True, eq=False)
class HandStats:
    coach: Coach
    rewards: Floats = field(default_factory=lambda: np.zeros(0))
    """The return of each round in units of its bet, in the order played."""
    bets: Floats = field(default_factory=lambda: np.zeros(0))
    times: Counter[Decision] = field(default_factory=Counter)
    """How often each decision was made."""
    staked: Counter[Decision] = field(default_factory=Counter)
    """The sum of the bets with which each decision was made."""
    streak: Streak = field(default_factory=Streak)

    def plus(self, deal: Deal) -> "HandStats":
        times, staked = self.times.copy(), self.staked.copy()
        for decision in deal.decisions:
            times[decision] += 1
            staked[decision] += deal.bet
        rewards, bets = np.append(self.rewards, deal.reward), np.append(self.bets, deal.bet)
        streak = self.streak.after(map(self.coach.cost, deal.decisions))
        return HandStats(self.coach, rewards, bets, times, staked, streak)

    @property
    def hands(self) -> int:
        return len(self.rewards)

    @cached_property
    def total(self) -> float:
        return float(self.rewards.sum())

    @cached_property
    def winnings(self) -> float:
        """The total in dollars."""
        return float(self.rewards @ self.bets)

    @property
    def bankroll(self) -> float:
        return BANKROLL + self.winnings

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
        min_variance = np.where(hands < FEW_HANDS, 1.0, 0.0)
        variance = np.maximum(squares / np.maximum(hands - 1, 1), min_variance)
        return Averages(hands.astype(np.float64), mean, _Z_95 * np.sqrt(variance / hands))

    @cached_property
    def results(self) -> tuple[int, ...]:
        """The numbers of rounds won, pushed and lost."""
        return tuple(int((np.sign(self.rewards) == sign).sum()) for sign in (1, 0, -1))

    @cached_property
    def mistakes(self) -> Counter[Decision]:
        """How often each wrong decision was made."""
        return Counter({d: times for d, times in self.times.items() if self.coach.cost(d)})

    @property
    def accuracy(self) -> float:
        """The share of the decisions that were right."""
        return 1 - self.mistakes.total() / self.times.total() if self.times else math.nan

    @property
    def parts(self) -> Parts:
        """The total return, split into perfect play, mistakes and luck.

        Each card changes the expected return by an amount whose mean is zero, and each mistake
        lowers it by its cost. Over a round these changes lead from the game's value to the reward.
        Luck is the sum of the cards' changes, so it is what remains after the other two parts.
        """
        return self._split(self.total, self.hands, sum(habit.cost for habit in self.habits))

    @property
    def dollar_parts(self) -> Parts:
        """The winnings, split as in `parts` with each round weighted by its bet."""
        cost = sum(habit.dollars for habit in self.habits)
        return self._split(self.winnings, float(self.bets.sum()), cost)

    def _split(self, total: float, staked: float, cost: float) -> Parts:
        expected = staked * self.coach.optimal_return
        return Parts(expected + 0.0, 0.0 - cost, total - expected + cost)

    @cached_property
    def visits(self) -> Counter[int]:
        """How many decisions were made in each cell of the chart."""
        visits: Counter[int] = Counter()
        for decision, times in self.times.items():
            visits[self.coach.rules.cell(decision.state)] += times
        return visits

    @cached_property
    def habits(self) -> list[Habit]:
        """The mistakes that were made, the costliest first."""
        found: dict[Decision, Habit] = {}
        for made, times in sorted(self.mistakes.items()):
            cell, cost = self.coach.rules.cell(made.state), self.coach.cost(made)
            key = Decision(cell, made.action)
            so_far = found.get(key, Habit(key, 0, self.visits[cell], 0.0, 0.0))
            found[key] = so_far._replace(
                times=so_far.times + times,
                cost=so_far.cost + times * cost,
                dollars=so_far.dollars + self.staked[made] * cost,
            )
        return sorted(found.values(), key=lambda habit: -habit.dollars)

    @property
    def policy(self) -> Floats:
        """The frequency of each action, or the optimal action in a state not yet visited."""
        coach = self.coach
        counts = np.zeros(coach.problem.choices.pairs)
        counts[list(map(coach.pair, self.times))] = list(self.times.values())
        states = coach.problem.choices.state_of_pair()
        visits = np.bincount(states, counts)[states]
        return np.where(visits, counts / np.maximum(visits, 1), coach.optimal)
