"""The exact cost of every decision at the table, and the probabilities behind it."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.casino.deal import Deal, Decision
from engine.casino.rules import Rules, rules_named
from engine.dp.markov_chain import induced_chain
from engine.model import Model
from engine.problems.blackjack import CARD_PROBABILITIES
from engine.problems.casino.rules import DOUBLE, SPLIT, STAND

_ROUNDING = 1e-12
"""Action values that differ by less than this are equal."""


class Odds(NamedTuple):
    """The prospects of one action, with perfect play after it.

    For a split, the three shares are those of all the hands that are still to be played.
    """

    action: int
    win: float
    push: float
    loss: float
    value: float
    """The expected return, less that of any split hands that are waiting their turn."""


class Explanation(NamedTuple):
    bust: float
    """The probability that one more card busts the player."""
    dealer: dict[str, float]
    """The probability of each final total of the dealer, and of `bust`."""
    odds: list[Odds]
    """The odds of each action on offer."""


class Coach:
    """Works with numpy alone, so that the first hand never waits for the compiler.

    Values and costs are in units of the bet. Arrays and policies are by pair.
    """

    def __init__(self, rules: Rules) -> None:
        self.rules, self.problem = rules, rules.problem
        self._model = model = self.problem.model
        choices = model.choices
        values, self.q = _solve(model)
        costs = values[choices.state_of_pair()] - self.q
        self.costs: Floats = np.where(costs > _ROUNDING, costs, 0.0)
        """V* − Q*."""
        best = np.flatnonzero(self.costs == 0)
        best = best[np.searchsorted(best, choices.first_pair[:-1])]
        self.best: list[int] = choices.action[best].tolist()
        """The best action in each state."""
        self.optimal: Floats = np.bincount(best, minlength=choices.pairs).astype(np.float64)
        self.optimal_return = model.at_start(values)
        """The expected return of a round under perfect play."""
        self._results = self._expected_results()
        self.cost = cache(self._cost)

    def actions(self, state: int) -> tuple[int, ...]:
        return self.rules.parts_of(state)[0].actions

    def pair(self, decision: Decision) -> int:
        state, action = decision
        return int(self._model.choices.first_pair[state]) + self.actions(state).index(action)

    def expected_return(self, policy: Floats) -> float:
        """Returns the exact expected return of a round under a policy."""
        if policy is self.optimal:
            return self.optimal_return
        return self._model.at_start(_solve(induced_chain(self._model, policy))[0])

    def _cost(self, decision: Decision) -> float:
        return float(self.costs[self.pair(decision)])

    def cost_of(self, deal: Deal) -> float:
        return sum(map(self.cost, deal.decisions), 0.0)

    def runner_up(self, state: int) -> Decision:
        """Returns the second best choice. Its cost is the margin by which the best one wins."""
        others = (Decision(state, a) for a in self.actions(state) if a != self.best[state])
        return min(others, key=self.cost)

    def review(self, deal: Deal) -> list[Decision]:
        """Returns a round's decisions, the costliest first. Among equals, the latest is first."""
        return sorted(deal.decisions, key=self.cost)[::-1]

    def _expected_results(self) -> Floats:
        """Returns, by pair, how many hands are expected to be won, pushed and lost from there on.

        Each is the action value, under perfect play, of a model that pays 1 for that result.
        """
        model = self._model
        action = model.choices.action[model.outcome_pairs()]
        finishes = (model.reward != 0) | (action == STAND) | (action == DOUBLE)
        results = []
        for sign in (1, 0, -1):
            counting = model._replace(reward=1.0 * (finishes & (np.sign(model.reward) == sign)))
            later = _solve(induced_chain(counting, self.optimal))[0][model.next_state]
            results.append(model.expectation(counting.reward + later * ~model.terminated))
        return np.column_stack(results)

    def _odds(self, state: int, action: int) -> Odds:
        alone = self.rules.unsplit(state)
        results = self._results[self.pair(Decision(state if action == SPLIT else alone, action))]
        q_here, q_alone = (self.q[self.pair(Decision(s, STAND))] for s in (state, alone))
        value = self.q[self.pair(Decision(state, action))] - (q_here - q_alone)
        win, push, loss = (results / results.sum()).tolist()
        return Odds(action, win, push, loss, float(value))

    def explain(self, state: int) -> Explanation:
        (hand, actions, _), showing = self.rules.parts_of(state)
        dealer: defaultdict[str, float] = defaultdict(float)
        for ending, probability in sorted(self.rules.dealer_probabilities(showing).items()):
            dealer["bust" if ending.bust else str(ending.total)] += probability
        bust = sum(p for card, p in CARD_PROBABILITIES.items() if hand.plus(card).bust)
        return Explanation(bust, dict(dealer), [self._odds(state, action) for action in actions])


def _solve(model: Model) -> tuple[Floats, Floats]:
    """Returns V* and Q*. No state occurs twice in a round, so value iteration ends exactly."""
    going_on = ~model.terminated
    pairs = model.outcome_pairs()[going_on].astype(np.intp)
    probability = model.probability[going_on]
    next_state = model.next_state[going_on].astype(np.intp)
    rewards = model.expectation(model.reward)
    values = np.zeros(model.choices.states)
    while True:
        q = rewards + np.bincount(pairs, probability * values[next_state], len(rewards))
        values, before = np.maximum.reduceat(q, model.choices.first_pair[:-1]), values
        if np.array_equal(values, before):
            return values, q


@cache
def coach_for(rules: str) -> Coach:
    return Coach(rules_named(rules))
