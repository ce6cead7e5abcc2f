"""The casino's states and transitions. An episode is a round, and split hands are played in turn.

A hand is paid as soon as it is finished, against a dealer's hand of its own. At a table, split
hands meet one dealer's hand. With an infinite deck every expected return is the same either way.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats
from engine.model import Model, build_model
from engine.problem import Names
from engine.problems.blackjack import (
    CARD_PROBABILITIES,
    HANDS,
    Hand,
    card_name,
    dealer_probabilities,
    hand_of,
)
from engine.problems.casino.rules import (
    ACTIONS,
    DEALER_BLACKJACK,
    DOUBLE,
    HIT,
    PLAYER_BLACKJACK,
    SPLIT,
    STAND,
    SURRENDER,
    SURRENDER_REWARD,
    UP_CARDS,
    CasinoRules,
    Situation,
    Split,
)

_Rewards: TypeAlias = Mapping[float, Floats]
"""The probability of each reward, by the dealer's card."""

_ALWAYS = np.ones(len(UP_CARDS))
_CARDS = {card: probability * _ALWAYS for card, probability in CARD_PROBABILITIES.items()}
_PEEK_FINDS = np.array([dealer_probabilities(up).get(PLAYER_BLACKJACK.hand, 0) for up in UP_CARDS])


class _Continuation(NamedTuple):
    following: Situation | None
    """None ends the round."""
    reward: float
    probability: Floats
    """By the dealer's card."""


class Casino:
    """The states are every situation against every card of the dealer, in the order of UP_CARDS."""

    def __init__(self, rules: CasinoRules) -> None:
        self.rules = rules
        self.action_names = ACTIONS if rules.surrender else ACTIONS[:SURRENDER]
        self.situation = cache(rules.situation)
        self._dealer = [rules.dealer_probabilities(up) for up in UP_CARDS]
        self._rewards: dict[tuple[Hand, int], _Rewards] = {}
        self.situations = list(dict.fromkeys(self._unsplit_situations()))
        self.numbers = {situation: number for number, situation in enumerate(self.situations)}
        outcomes = list(self._every_outcome())
        self.state_names = Names(len(self.situations) * len(UP_CARDS), self._state_name)
        self.model = self._build(outcomes)

    def state(self, situation: Situation, showing: int) -> int:
        return self.numbers[situation] * len(UP_CARDS) + UP_CARDS.index(showing)

    def parts_of(self, state: int) -> tuple[Situation, int]:
        """Returns a state's situation and the dealer's card."""
        number, column = divmod(state, len(UP_CARDS))
        return self.situations[number], UP_CARDS[column]

    def _state_name(self, state: int) -> str:
        situation, showing = self.parts_of(state)
        name = f"{situation.hand_name} v {card_name(showing)}"
        notes = [situation.split.name] if situation.split else []
        if situation.actions[:2] == (STAND, HIT):
            if DOUBLE not in situation.actions:
                notes.append("no double")
            elif self.rules.surrender and SURRENDER not in situation.actions and not notes:
                notes.append("no surrender")
        return f"{name} ({'; '.join(notes)})" if notes else name

    def _unsplit_situations(self) -> Iterator[Situation]:
        for cards, hand in product((2, 3), HANDS):
            yield self.situation(hand, cards)
        for rank in UP_CARDS:
            yield self.situation(hand_of([rank, rank]), 2, pair=True)
        yield DEALER_BLACKJACK

    def _every_outcome(self) -> Iterator[tuple[int, int, _Continuation]]:
        """Yields a situation's number, an action and an outcome, and numbers new situations."""
        for number, situation in enumerate(self.situations):  # The list grows as splits are found.
            for action in situation.actions:
                for outcome in self._outcomes_of(situation, action):
                    yield number, action, outcome
                    if outcome.following and outcome.following not in self.numbers:
                        self.numbers[outcome.following] = len(self.situations)
                        self.situations.append(outcome.following)

    def _outcomes_of(self, situation: Situation, action: int) -> Iterator[_Continuation]:
        split = situation.split
        if action == SPLIT:
            assert situation.pair
            split = split or Split(situation.pair, 1, 1)
            yield from self._second_card(split._replace(hands=split.hands + 1))
        elif split and situation.has_one_card:
            yield from self._second_card(split)
        elif action == HIT:
            busts = 0 * _ALWAYS
            for card, probability in _CARDS.items():
                if (drawn := situation.hand.plus(card)).bust:
                    busts += probability
                else:
                    yield _Continuation(self.situation(drawn, 3, split), 0.0, probability)
            yield _Continuation(self._next_hand(split), -1.0, busts)
        else:
            for reward, probability in self._final_rewards(situation.hand, action).items():
                yield _Continuation(self._next_hand(split), reward, probability)

    def _second_card(self, split: Split) -> Iterator[_Continuation]:
        for card, probability in _CARDS.items():
            hand = Hand().plus(split.rank).plus(card)
            yield _Continuation(self.situation(hand, 2, split, card == split.rank), 0, probability)

    def _next_hand(self, split: Split | None) -> Situation | None:
        if not split or split.number == split.hands:
            return None
        following = split._replace(number=split.number + 1)
        return self.situation(Hand().plus(split.rank), 1, following)

    def _final_rewards(self, hand: Hand, action: int) -> _Rewards:
        """Returns the rewards of an action that finishes a hand."""
        if (hand, action) not in self._rewards:
            rewards: defaultdict[float, Floats] = defaultdict(lambda: 0 * _ALWAYS)
            for reward, probability in self._payouts(hand, action):
                rewards[reward] += probability
            self._rewards[hand, action] = rewards
        return self._rewards[hand, action]

    def _payouts(self, hand: Hand, action: int) -> Iterator[tuple[float, Floats]]:
        if action == SURRENDER:
            yield SURRENDER_REWARD, _ALWAYS
        elif action == DOUBLE:
            for card, drawing in _CARDS.items():
                for reward, probability in self._final_rewards(hand.plus(card), STAND).items():
                    yield 2 * reward, drawing * probability
        elif hand == DEALER_BLACKJACK.hand:
            yield self.rules.payout(hand, PLAYER_BLACKJACK.hand), _ALWAYS
        else:
            # Any other hand is played only after the peek has found nothing.
            found = _PEEK_FINDS if hand.natural else 0 * _ALWAYS
            yield self.rules.payout(hand, PLAYER_BLACKJACK.hand), found
            for dealer in dict.fromkeys(ending for each in self._dealer for ending in each):
                probability = np.array([each.get(dealer, 0.0) for each in self._dealer])
                yield self.rules.payout(hand, dealer), (1 - found) * probability

    @cached_property
    def dealt(self) -> Mapping[Situation, float]:
        """The probability of each situation that the first two cards can make."""
        dealt: defaultdict[Situation, float] = defaultdict(float)
        for (first, p), (second, q) in product(CARD_PROBABILITIES.items(), repeat=2):
            dealt[self.situation(hand_of([first, second]), 2, pair=first == second)] += p * q
        return dict(dealt)

    def _start(self) -> Floats:
        start = np.zeros((len(self.situations), len(UP_CARDS)))
        showing = np.array([CARD_PROBABILITIES[up] for up in UP_CARDS])
        for dealt, probability in self.dealt.items():
            beaten = dealt if dealt == PLAYER_BLACKJACK else DEALER_BLACKJACK
            start[self.numbers[dealt]] += probability * showing * (1 - _PEEK_FINDS)
            start[self.numbers[beaten]] += probability * showing * _PEEK_FINDS
        return start.ravel()

    def _build(self, entries: list[tuple[int, int, _Continuation]]) -> Model:
        numbers, actions, outcomes = zip(*entries, strict=True)
        following, rewards, probabilities = zip(*outcomes, strict=True)
        next_numbers = [self.numbers.get(s, n) for s, n in zip(following, numbers, strict=True)]
        columns = np.arange(len(UP_CARDS))
        return build_model(
            self.state_names,
            self.action_names,
            state=np.c_[list(numbers)] * len(columns) + columns,
            action=np.c_[list(actions)],
            probability=np.array(probabilities),
            next_state=np.c_[next_numbers] * len(columns) + columns,
            reward=np.c_[list(rewards)],
            terminated=np.c_[[situation is None for situation in following]],
            start=self._start(),
        )
