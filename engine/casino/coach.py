"""The exact price of every decision at the table, and the odds behind it."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.casino.deal import Deal, Decision
from engine.problems.blackjack import ACTIONS, BLACKJACK, HIT, STATES, dealer_probabilities


class Odds(NamedTuple):
    """Of one action, with perfect play after it."""

    win: float
    draw: float
    loss: float
    value: float


class Explanation(NamedTuple):
    bust: float
    """The chance that one more card busts the player."""
    dealer: dict[str, float]
    """The chance of each total that the dealer ends on, and of `bust`."""
    odds: list[Odds]
    """By action."""


class Coach:
    def __init__(self, rules: str) -> None:
        self.rules, self.problem = rules, BLACKJACK.problem({"rules": rules})
        self._model = model = self.problem.model
        self.q = self._settled(model.reward, lambda q: q.max(axis=1))
        """Q*, by choice."""
        self.best = self.q.argmax(axis=1)
        self.optimal: Floats = np.eye(len(ACTIONS))[self.best]
        """The optimal policy, as the chance of each choice."""
        self.costs: Floats = self.q.max(axis=1, keepdims=True) - self.q
        """V* − Q*, by choice."""
        self.expected = model.at_start(self.q.max(axis=1))
        """What perfect play earns in a hand."""

    def _settled(self, gains: Floats | Flags, value_of: Callable[[Floats], Floats]) -> Floats:
        """By choice, the expected sum of a gain by outcome.

        No state comes twice in a hand, so a few sweeps are exact, and are done long before the
        compiled planners could be loaded.
        """
        model, values = self._model, np.zeros(len(STATES))
        while True:
            later = np.where(model.terminated, 0, values[model.next_state])
            q = model.expectation(gains + later).reshape(len(STATES), -1)
            values, before = value_of(q), values
            if np.array_equal(values, before):
                return q

    def _following(self, policy: Floats, gains: Floats | Flags) -> Floats:
        return self._settled(gains, lambda q: (policy * q).sum(axis=1))

    def worth(self, policy: Floats) -> float:
        """What a policy earns in a hand."""
        q = self._following(policy, self._model.reward)
        return self._model.at_start((policy * q).sum(axis=1))

    def cost(self, decision: Decision) -> float:
        return float(self.costs[decision])

    def cost_of(self, deal: Deal) -> float:
        return sum(map(self.cost, deal.decisions), 0.0)

    def review(self, deal: Deal) -> list[Decision]:
        """A hand's decisions, the costliest first and then the latest."""
        return sorted(deal.decisions, key=self.cost)[::-1]

    @cached_property
    def _endings(self) -> list[Floats]:
        """The chances to win, draw and lose, each by choice."""
        ended, result = self._model.terminated, np.sign(self._model.reward)
        return [self._following(self.optimal, ended & (result == sign)) for sign in (1, 0, -1)]

    def explain(self, state: int) -> Explanation:
        model = self._model
        dealer: defaultdict[str, float] = defaultdict(float)
        for hand, probability in sorted(dealer_probabilities(STATES[state][1]).items()):
            dealer["bust" if hand.bust else str(hand.total)] += probability
        return Explanation(
            float(model.expectation(model.terminated)[model.choices.pairs_of(state)[HIT]]),
            dict(dealer),
            [
                Odds(*(float(by[state, action]) for by in (*self._endings, self.q)))
                for action in range(len(ACTIONS))
            ],
        )


@cache
def coach_for(rules: str) -> Coach:
    return Coach(rules)
