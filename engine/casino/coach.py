"""The exact cost of every decision at the table, and the probabilities behind it."""

from collections import defaultdict
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.casino.deal import Deal, Decision
from engine.compiled import call
from engine.dp.bellman import pair_value
from engine.dp.finite_horizon import back_up_to_horizon
from engine.dp.markov_chain import induced_chain
from engine.model import Model
from engine.problems.blackjack import ACTIONS, BLACKJACK, HIT, STATES, dealer_probabilities


class Odds(NamedTuple):
    """The prospects of one action, with perfect play after it."""

    win: float
    draw: float
    loss: float
    value: float


class Explanation(NamedTuple):
    bust: float
    """The probability that one more card busts the player."""
    dealer: dict[str, float]
    """The probability of each final total of the dealer, and of `bust`."""
    odds: list[Odds]
    """The odds of each action."""


class Coach:
    """Runs the engine's backups as Python, so that the first hand never waits for the compiler."""

    def __init__(self, rules: str) -> None:
        self.rules = rules
        self.problem = BLACKJACK.problem({"rules": rules})
        self._model = self.problem.model
        values, q = _solve(self._model)
        self.q = q.reshape(len(STATES), -1)
        """Q*, by state and action."""
        self.best = self.q.argmax(axis=1)
        self.optimal: Floats = np.eye(len(ACTIONS))[self.best]
        """The optimal policy, as the probability of each action in each state."""
        self.costs: Floats = self.q.max(axis=1, keepdims=True) - self.q
        """V* − Q*, by state and action."""
        self.optimal_return = self._model.at_start(values)
        """The expected return of a hand under perfect play."""

    def expected_return(self, policy: Floats) -> float:
        """Returns the exact expected return of a hand under a policy."""
        return self._model.at_start(_policy_values(self._model, policy))

    def cost(self, decision: Decision) -> float:
        return float(self.costs[decision])

    def cost_of(self, deal: Deal) -> float:
        return sum(map(self.cost, deal.decisions), 0.0)

    def review(self, deal: Deal) -> list[Decision]:
        """Returns a hand's decisions, the costliest first. Among equals, the latest is first."""
        return sorted(deal.decisions, key=self.cost)[::-1]

    @cached_property
    def _results(self) -> list[tuple[Model, Floats]]:
        """For a win, a draw and a loss: a model that pays 1 for it, and the optimal policy's V.

        A value in such a model is the probability of that result.
        """
        ended, result = self._model.terminated, np.sign(self._model.reward)
        rewards = [(ended & (result == sign)).astype(np.float64) for sign in (1, 0, -1)]
        models = [self._model._replace(reward=reward) for reward in rewards]
        return [(model, _policy_values(model, self.optimal)) for model in models]

    def _odds(self, pair: int) -> Odds:
        win, draw, loss = (float(pair_value(model, pair, v, 1.0)) for model, v in self._results)
        return Odds(win, draw, loss, float(self.q.flat[pair]))

    def explain(self, state: int) -> Explanation:
        model = self._model
        pairs = model.choices.pairs_of(state)
        dealer: defaultdict[str, float] = defaultdict(float)
        for hand, probability in sorted(dealer_probabilities(STATES[state][1]).items()):
            dealer["bust" if hand.bust else str(hand.total)] += probability
        bust = float(model.expectation(model.terminated)[pairs[HIT]])
        return Explanation(bust, dict(dealer), [self._odds(pair) for pair in pairs])


def _solve(model: Model) -> tuple[Floats, Floats]:
    """Returns V* and Q*, by backward induction.

    No state occurs twice in a hand, so a horizon of one move for each state is exact.
    """
    values, later = np.zeros((2, len(STATES)))
    q = np.zeros(model.choices.pairs)
    # `call` runs a kernel as Python if an argument is a Python object, such as a memoryview.
    call(back_up_to_horizon, model, values, later.data, q, len(STATES))
    return values, q


def _policy_values(model: Model, policy: Floats) -> Floats:
    return _solve(induced_chain(model, policy.ravel()))[0]


@cache
def coach_for(rules: str) -> Coach:
    return Coach(rules)
