"""The two games, as the table sees them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cache, cached_property
from typing import ClassVar, TypeAlias

from engine.casino.options import GAMES, game_and_settings
from engine.problems import blackjack
from engine.problems.blackjack import HANDS, Hand, card_name, hand_of
from engine.problems.casino.layout import CasinoLayout
from engine.problems.casino.rules import DOUBLE, HIT, STAND, UP_CARDS, Situation, Split

StrategyChart: TypeAlias = Mapping[str, Mapping[str, list[int]]]
"""By a table's title and a row's label, the states against each of UP_CARDS."""


class Rules(ABC):
    peeks: ClassVar[bool]
    """Whether the dealer looks for a blackjack before the player moves."""
    rival: ClassVar[str]
    """A simple policy to compare the player with."""
    learner: ClassVar[str]
    """An algorithm that learns the game well by default."""
    hits_soft_17 = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.game, self.settings = game_and_settings(name)
        self.problem = GAMES[self.game].kind.problem(self.settings)
        self.cell = cache(self._cell)

    @abstractmethod
    def situation(
        self, hand: Hand, cards: int, split: Split | None = None, pair: bool = False
    ) -> Situation:
        """Returns the situation of a hand of so many cards that has not bust."""

    @abstractmethod
    def state(self, situation: Situation, showing: int) -> int: ...

    @abstractmethod
    def parts_of(self, state: int) -> tuple[Situation, int]:
        """Returns a state's situation and the dealer's card."""

    @abstractmethod
    def payout(self, player: Hand, dealer: Hand) -> float:
        """Returns what a finished hand wins for each unit staked on it."""

    @abstractmethod
    def dealer_probabilities(self, showing: int) -> Mapping[Hand, float]:
        """Returns the probability of each final hand of the dealer, once the player is to move."""

    def unsplit(self, state: int) -> int:
        """Returns the state with the same hand and the same choices, and no other hand waiting."""
        situation, showing = self.parts_of(state)
        cards = 2 if situation.pair or DOUBLE in situation.actions else 3
        return self.state(self._alone(situation, cards), showing)

    def _cell(self, state: int) -> int:
        """Returns the state that stands for this one on the chart."""
        situation, showing = self.parts_of(state)
        return self.state(self._alone(situation, 2), showing)

    def _alone(self, situation: Situation, cards: int) -> Situation:
        return self.situation(situation.hand, cards, pair=situation.pair is not None)

    @cached_property
    def chart(self) -> StrategyChart:
        """The strategy card: every hand that leaves the player a choice, as it is first dealt."""
        pairs = {card_name(r): self.situation(hand_of([r, r]), 2, pair=True) for r in UP_CARDS}
        pairs = {label: situation for label, situation in pairs.items() if situation.pair}
        # Soft 12 can only be a pair of aces.
        hands = [hand for hand in HANDS if not (pairs and hand == hand_of([1, 1]))]
        tables = {
            title: {
                "BJ" if hand.natural else str(hand.total): situation
                for hand in hands
                if hand.soft == soft and len((situation := self.situation(hand, 2)).actions) > 1
            }
            for title, soft in (("Hard", False), ("Soft", True))
        }
        return {
            title: {label: [self.state(s, up) for up in UP_CARDS] for label, s in rows.items()}
            for title, rows in (tables | {"Pairs": pairs}).items()
            if rows
        }

    @cached_property
    def cells(self) -> list[int]:
        return [state for table in self.chart.values() for row in table.values() for state in row]


class TextbookRules(Rules):
    peeks, rival, learner = False, "stick-on-20", "mc-control"

    def situation(
        self, hand: Hand, cards: int, split: Split | None = None, pair: bool = False
    ) -> Situation:
        return Situation(hand, (STAND, HIT))

    def state(self, situation: Situation, showing: int) -> int:
        return blackjack.STATE_NUMBERS[situation.hand, showing]

    def parts_of(self, state: int) -> tuple[Situation, int]:
        hand, showing = blackjack.STATES[state]
        return self.situation(hand, 2), showing

    def payout(self, player: Hand, dealer: Hand) -> float:
        return blackjack.payout(self.name, player, dealer)

    def dealer_probabilities(self, showing: int) -> Mapping[Hand, float]:
        return blackjack.dealer_probabilities(showing)


class HouseRules(Rules):
    peeks, rival, learner = True, "stand-on-17", "q-learning"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        assert isinstance(self.problem.layout, CasinoLayout)
        self._casino = self.problem.layout.casino
        self.house = self._casino.rules
        self.hits_soft_17 = self.house.hits_soft_17

    def situation(
        self, hand: Hand, cards: int, split: Split | None = None, pair: bool = False
    ) -> Situation:
        return self._casino.situation(hand, cards, split, pair)

    def state(self, situation: Situation, showing: int) -> int:
        return self._casino.state(situation, showing)

    def parts_of(self, state: int) -> tuple[Situation, int]:
        return self._casino.parts_of(state)

    def payout(self, player: Hand, dealer: Hand) -> float:
        return self.house.payout(player, dealer)

    def dealer_probabilities(self, showing: int) -> Mapping[Hand, float]:
        return self.house.dealer_probabilities(showing)


@cache
def rules_named(name: str) -> Rules:
    """`name` is one that `options.rules_name` gives."""
    return TextbookRules(name) if name in blackjack.RULES else HouseRules(name)
