"""Practice on the states that a player gets wrong."""

from collections import Counter
from functools import cache
from itertools import product
from random import Random

from engine.casino.cards import card_of
from engine.casino.deal import Deal, Decision, laid_out
from engine.casino.rules import Rules
from engine.casino.statistics import HandStats
from engine.problems.blackjack import CARD_PROBABILITIES, hand_of
from engine.problems.casino.rules import Situation

_CLOSE_CALLS = 20
_MAX_WEIGHT = 8


class Drill:
    """Deals the states that the player got wrong, or the closest decisions if there are none.

    A state's weight starts as its number of mistakes. A right answer halves the weight, and a wrong
    one adds 1 to it. A mistake in a split hand is drilled without the split.
    """

    def __init__(self, stats: HandStats) -> None:
        self._coach = coach = stats.coach
        self._rules = coach.rules
        mistakes: Counter[int] = Counter()
        for decision, times in stats.mistakes.items():
            mistakes[self._to_deal(decision.state)] += times
        self.personal = bool(mistakes)
        close = sorted(self._rules.cells, key=lambda state: coach.cost(coach.runner_up(state)))
        weights = mistakes or Counter(map(self._to_deal, close[:_CLOSE_CALLS]))
        self._weights: dict[int, float] = {s: min(n, _MAX_WEIGHT) for s, n in weights.items()}
        self.right = self.asked = 0

    def _to_deal(self, state: int) -> int:
        """Returns the nearest state that can be laid on the table."""
        rules = self._rules
        situation, showing = rules.parts_of(rules.unsplit(state))
        if situation not in _ways(rules):
            # Hard 4, say, is a pair unless it comes from a split.
            situation = next(other for other in _ways(rules) if other.hand == situation.hand)
        return rules.state(situation, showing)

    def deal(self, bet: int, random: Random) -> Deal:
        state = random.choices(list(self._weights), list(self._weights.values()))[0]
        situation, showing = self._rules.parts_of(state)
        cards = [card_of(rank, random) for rank in random.choice(_ways(self._rules)[situation])]
        return laid_out(self._rules, cards, card_of(showing, random), bet)

    def mark(self, decision: Decision) -> None:
        right, state = not self._coach.cost(decision), self._to_deal(decision.state)
        weight = self._weights.get(state, 0)
        self.asked += 1
        self.right += right
        if not right:
            self._weights[state] = min(weight + 1, _MAX_WEIGHT)
        elif weight:
            self._weights[state] = max(weight / 2, 1 / _MAX_WEIGHT)


@cache
def _ways(rules: Rules) -> dict[Situation, list[tuple[int, ...]]]:
    """Returns the ranks that make each situation: two cards where that is possible, else three."""
    ways: dict[Situation, list[tuple[int, ...]]] = {}
    for size in (2, 3):
        for ranks in product(CARD_PROBABILITIES, repeat=size):
            if not (hand := hand_of(ranks)).bust:
                pair = size == 2 and ranks[0] == ranks[1]
                found = ways.setdefault(rules.situation(hand, size, pair=pair), [])
                if not found or len(found[0]) == size:
                    found.append(ranks)
    return ways
