"""What a run of hands came to, and how much of that was luck."""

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


def no_choices() -> Counts:
    return np.zeros((len(STATES), len(ACTIONS)), np.int64)


class Parts(NamedTuple):
    """They add up to the total return."""

    expected: float
    """Of perfect play."""
    mistakes: float
    """Zero or less."""
    luck: float

    def rounded(self, digits: int) -> "Parts":
        """So that the rounded figures add up too."""
        expected, mistakes = round(self.expected, digits), round(self.mistakes, digits)
        return Parts(expected, mistakes, round(sum(self) - expected - mistakes, digits))


class Habit(NamedTuple):
    """A wrong choice, how often it was made, and what that cost in all."""

    decision: Decision
    times: int
    probs: int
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
    """By hand, in the order played."""
    choices: Counts = field(default_factory=no_choices)
    """How often each was made."""

    def plus(self, deal: Deal) -> "HandStats":
        choices = self.choices.copy()
        for decision in deal.decisions:
            choices[decision] += 1
        return HandStats(
            self.coach, np.append(self.rewards, deal.reward(self.coach.rules)), choices
        )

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
        """The first fiftieth is left out, since its swings would flatten the rest of a plot."""
        points = np.linspace(1 + self.hands // 50, self.hands, min(self.hands, _PLOTTED_POINTS))
        hands = np.rint(points).astype(np.int64)
        mean = self.rewards.cumsum()[hands - 1] / hands
        squares = np.square(self.rewards).cumsum()[hands - 1] - hands * mean**2
        # A few like results would claim no spread at all, where a hand's true variance is near 1.
        variance = np.maximum(squares / np.maximum(hands - 1, 1), hands < _FEW_HANDS)
        return Averages(hands.astype(np.float64), mean, _Z_95 * np.sqrt(variance / hands))

    @cached_property
    def results(self) -> tuple[int, ...]:
        """The numbers of wins, draws and losses."""
        return tuple(int((np.sign(self.rewards) == sign).sum()) for sign in (1, 0, -1))

    @property
    def wrong(self) -> Counts:
        """How often each choice was made, if it is a mistake."""
        return self.choices * (self.coach.costs > 0)

    @property
    def parts(self) -> Parts:
        """Each card moves V* by a surprise of mean zero, and each mistake by its cost.

        Over a hand those moves lead from the game's value to the reward, so luck, the sum of the
        surprises, is what the other two parts leave.
        """
        expected = self.hands * self.coach.expected
        cost = float((self.choices * self.coach.costs).sum())
        return Parts(expected + 0.0, 0.0 - cost, self.total - expected + cost)

    @cached_property
    def habits(self) -> list[Habit]:
        """The costliest first."""
        made = [Decision(*choice) for choice in np.argwhere(self.wrong).tolist()]
        habits = [
            Habit(d, n := int(self.choices[d]), int(self.choices[d.state].sum()), n * cost)
            for d, cost in zip(made, map(self.coach.cost, made), strict=True)
        ]
        return sorted(habits, key=lambda habit: -habit.cost)

    @property
    def states_met(self) -> int:
        return int(self.choices.any(axis=1).sum())

    @property
    def policy(self) -> Floats:
        """Each choice as often as it was made, and the best one in states not yet met."""
        visits = self.choices.sum(axis=1, keepdims=True)
        return np.where(visits, self.choices / np.maximum(visits, 1), self.coach.optimal)
