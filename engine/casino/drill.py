"""Practice on the states that a player gets wrong."""

from itertools import product
from random import Random

from engine.casino.deal import Deal, Decision, card_of
from engine.casino.statistics import HandStats
from engine.problems.blackjack import CARD_PROBABILITIES, STATES, hand_of

_CLOSE_CALLS = 20
_MAX_WEIGHT = 8


class Drill:
    """Deals the states that the player got wrong, or the closest decisions if there are none.

    A state's weight starts as its number of mistakes. A right answer halves the weight, and a wrong
    one adds 1 to it.
    """

    def __init__(self, stats: HandStats) -> None:
        self._coach = coach = stats.coach
        self.personal = bool(stats.habits)
        close = coach.costs.max(axis=1).argsort()[:_CLOSE_CALLS].tolist()
        self._weights: dict[int, float] = {
            habit.decision.state: min(habit.times, _MAX_WEIGHT) for habit in stats.habits
        } or dict.fromkeys(close, 1)
        self.right = self.asked = 0

    def deal(self, random: Random) -> Deal:
        hand, showing = STATES[random.choices(list(self._weights), list(self._weights.values()))[0]]
        # Only a 21 that is no natural takes three cards.
        sizes = 3 if hand.total == 21 and not hand.natural else 2
        ways = [
            ranks for ranks in product(CARD_PROBABILITIES, repeat=sizes) if hand_of(ranks) == hand
        ]
        player = tuple(card_of(rank, random) for rank in random.choice(ways))
        return Deal(player, (card_of(showing, random),))

    def mark(self, decision: Decision) -> None:
        right = not self._coach.cost(decision)
        weight = self._weights.get(decision.state, 0)
        self.asked += 1
        self.right += right
        if not right:
            self._weights[decision.state] = min(weight + 1, _MAX_WEIGHT)
        elif weight:
            self._weights[decision.state] = max(weight / 2, 1 / _MAX_WEIGHT)
