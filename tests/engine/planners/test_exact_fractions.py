"""Every planner and `grade` against exact fractions, on random small models at every scale."""

import math
import os
import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

import engine
from engine.compiled import never_compiling
from engine.planners import fastest
from tests.engine import brute_force
from tests.engine.running import OPTIMISERS

MODELS = int(os.environ.get("MDP_TUI_MODELS", "4"))
"""For each kind and γ. Raise it for a longer search."""
GAMMAS = [Fraction(gamma) for gamma in (0.0, 0.1, 0.5, 0.9, 0.999999, 1.0)]
SCALES = [1e-9, 1e-4, 1e3, 1e9]
EXACT = ("pi", "fastest")
KINDS = {
    **{name: {"rewards": rewards} for name, rewards in brute_force.REWARDS.items()},
    "rare outcomes": {"rewards": [0, 0, 0, 0, -1, 1], "splits": brute_force.RARE_SPLITS},
    "near ties": {"rewards": [1, 1, 1.0005, 1.00000001, -1, -1.00000001]},
}
every_kind = pytest.mark.parametrize("kind", KINDS)
every_gamma = pytest.mark.parametrize("gamma", GAMMAS, ids=lambda gamma: str(float(gamma)))


@pytest.fixture(autouse=True)
def uncompiled():
    """Models of four states gain nothing from the compiler, which gives the same bits."""
    with never_compiling():
        yield


class Case:
    """A model at one scale, with its exact answers."""

    def __init__(self, table, gamma, scale=1, unscaled_values=None):
        self.table, self.gamma = brute_force.scaled(table, scale), gamma
        self.problem = brute_force.problem_of(self.table)
        self.states = [self.problem.state_names.index(str(s)) for s in range(len(table))]
        values = unscaled_values or brute_force.optimum(table, gamma)
        self.values = [value * Fraction(str(scale)) for value in values]
        self._values_of = cache(lambda chain: brute_force.chain_values(chain, gamma))
        self.largest_reward = max(float(abs(o[2])) for s in self.table for a in s for o in a)

    def __repr__(self):
        return f"γ={float(self.gamma)} {self.table}"

    def chain(self, actions):
        return [offered[action] for offered, action in zip(self.table, actions, strict=True)]

    def actions(self, result):
        return [int(self.problem.action_names[a]) for a in result.policy[self.states]]

    def best_actions(self, result):
        choices, names = self.problem.choices, self.problem.action_names
        return [
            {int(names[choices.action[p]]) for p in choices.pairs_of(state) if result.best[p]}
            for state in self.states
        ]

    def values_of(self, chain):
        return self._values_of(tuple(map(tuple, chain)))

    def magnitudes(self, chain):
        """What each value would be if no reward cancelled another."""
        positive = [[(p, to, abs(r)) for p, to, r in outcomes] for outcomes in chain]
        sizes = np.array(self.values_of(positive), float)
        return np.where(np.isfinite(sizes), sizes, self.largest_reward)

    def assert_accurate(self, found, exact, sizes, note):
        allowed = np.maximum(1e-6 * np.minimum(1, sizes), 2e-12 * sizes)
        for value, right, slack in zip(found, map(float, exact), allowed, strict=True):
            slack = slack or 1e-6 * min(1, self.largest_reward)
            assert value == pytest.approx(right, abs=slack, rel=0, nan_ok=True), (note, self)


@cache
def cases(kind, gamma):
    """Each model as it is, and with its rewards scaled."""
    rng, found = random.Random(f"{kind} {gamma}"), []
    scales = [scale for scale in SCALES if scale < 1e9 or kind != "very different sizes"]
    for _ in range(MODELS * (3 if gamma == 1 else 1)):
        table = brute_force.random_table(rng, **KINDS[kind])
        plain = Case(table, gamma)
        found.append((plain, Case(table, gamma, rng.choice(scales), plain.values)))
    return found


def solved(case, algo):
    """None if sweeps would need millions of rounds, and the planner says that it gave up."""
    result = engine.solve(case.problem, algo, gamma=float(case.gamma), max_sweeps=500)
    reason = result.estimate.status.stop_reason
    if algo not in EXACT and case.gamma > 0.99 and ("cap of" in reason or "Try pi" in reason):
        assert not result.converged
        return None
    assert result.converged == math.isfinite(case.values[0]), (algo, reason, case)
    return result


def check_values(case, result, algo):
    chain = case.chain(case.actions(result))
    sizes, values = case.magnitudes(chain), result.values[case.states]
    case.assert_accurate(values, case.values, sizes, f"{algo}'s values")

    exact = np.array(case.values, float)
    finite, status = np.isfinite(exact), result.estimate.status
    if status.error_bound is not None:
        assert np.abs(values[finite] - exact[finite]).max(initial=0) <= status.error_bound, case
    if result.converged:
        assert abs(values[0] - exact[0]) <= status.start_error, (algo, case)

    earned = np.array(case.values_of(chain), float)
    kept = exact > -math.inf
    case.assert_accurate(earned[kept], exact[kept], sizes[kept], f"{algo}'s policy")


def check_ties(case, result, algo):
    """Equal actions tie. Those that differ by more than a float can lose do not."""
    if not np.isfinite(np.array(case.values, float)).all():
        return
    sizes = case.magnitudes(case.chain(case.actions(result)))
    for state, best in enumerate(case.best_actions(result)):
        for action, outcomes in enumerate(case.table[state]):
            gap = case.values[state] - brute_force.backup(outcomes, case.values, case.gamma)
            positive = [(p, to, abs(r)) for p, to, r in outcomes]
            size = max(sizes[state], brute_force.backup(positive, sizes, case.gamma))
            if gap == 0 or gap > 1e-12 * size:
                assert (action in best) == (gap == 0), (algo, state, action, float(gap), case)


@every_gamma
@every_kind
def test_planners_find_the_values_the_ties_and_a_policy_that_earns_them(kind, gamma):
    for plain, scaled in cases(kind, gamma):
        for algo in OPTIMISERS:
            answers = []
            for case in (plain, scaled):
                if not (result := solved(case, algo)):
                    break  # Scaling the rewards would not make the sweeps any quicker.
                check_values(case, result, algo)
                check_ties(case, result, algo)
                answers.append((case.actions(result), case.best_actions(result)))
            assert all(answer == answers[0] for answer in answers), (algo, plain, scaled)


@every_kind
def test_the_bound_where_every_policy_ends_holds(kind, monkeypatch):
    """Only larger problems use this bound. Each action here ends one time in four."""
    monkeypatch.setattr(fastest, "MAX_DENSE", 0)
    rng, end = random.Random(kind), (Fraction(1, 4), brute_force.END, 0)
    for _ in range(2 * MODELS):
        table = [
            [[end, *((p * 3 / 4, *rest) for p, *rest in outcomes)] for outcomes in actions]
            for actions in brute_force.random_table(rng, **KINDS[kind])
        ]
        case = Case(table, Fraction(1))
        check_values(case, result := solved(case, "fastest"), "fastest")
        check_ties(case, result, "fastest")


@every_gamma
@every_kind
def test_policy_evaluation_finds_the_values_of_the_random_policy(kind, gamma):
    for _, case in cases(kind, gamma):
        chain = [
            [(p / len(actions), *rest) for outcomes in actions for p, *rest in outcomes]
            for actions in case.table
        ]
        exact = brute_force.chain_values(chain, gamma)
        given = {"policy": "random", "gamma": float(gamma)}
        result = engine.solve(case.problem, "policy-evaluation", **given)
        assert result.converged == math.isfinite(exact[0]), case
        case.assert_accurate(result.values[case.states], exact, case.magnitudes(chain), "values")


@every_gamma
@every_kind
def test_the_costs_of_a_grade_add_up_to_the_gap(kind, gamma):
    rng = random.Random(kind)
    for _, case in cases(kind, gamma):
        actions = [rng.randrange(len(offered)) for offered in case.table]
        numbers = np.zeros(case.problem.choices.states, int)
        numbers[case.states] = [case.problem.action_names.index(str(a)) for a in actions]
        grade = engine.grade(case.problem, numbers, float(gamma))
        value, best = brute_force.chain_values(case.chain(actions), gamma)[0], case.values[0]
        costs = sum(loss.cost for loss in grade.losses)

        if grade.policy_return is not None and grade.optimal_return is not None:
            rounding = 1e-9 * max(abs(grade.optimal_return), case.largest_reward)
            assert grade.policy_return <= grade.optimal_return + rounding, (actions, case)
        if math.isfinite(value) and math.isfinite(best):
            assert abs(grade.policy_value - value) <= grade.value_error_bound, (actions, case)
            assert abs(grade.optimal_value - best) <= grade.value_error_bound, (actions, case)
            slack = 1e-6 * (best - value) + 1e-6 * case.magnitudes(case.chain(actions))[0]
            assert abs(costs - (best - value)) <= slack, (actions, grade, case)
        elif grade.average_reward is not None and not math.isfinite(best):
            gap = grade.optimal_average_reward - grade.average_reward
            assert abs(costs - gap) <= 1e-5 * case.largest_reward, (actions, grade, case)
        elif best > -math.inf and value != best:
            assert costs == math.inf, (actions, grade, case)
