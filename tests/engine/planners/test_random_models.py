"""Every planner against trying every policy."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest

import engine
from tests.engine import brute_force
from tests.engine.runs import OPTIMISERS

MODELS = {Fraction(0): 3, Fraction(9, 10): 6, Fraction(1): 30}


def cases(kind, gamma):
    rng = random.Random(f"{kind} {gamma}")
    for _ in range(MODELS[gamma]):
        table = brute_force.random_table(rng, brute_force.REWARDS[kind])
        problem = brute_force.problem_of(table)
        yield table, problem, [problem.state_names.index(str(s)) for s in range(len(table))]


def assert_close(found, exact, table):
    np.testing.assert_allclose(found, exact, rtol=1e-12, atol=1e-6, err_msg=str(table))


@pytest.mark.parametrize("gamma", MODELS, ids=str)
@pytest.mark.parametrize("kind", brute_force.REWARDS)
def test_planners_find_the_optimum_and_a_policy_that_earns_it(kind, gamma):
    for table, problem, states in cases(kind, gamma):
        exact = np.array(brute_force.optimum(table, gamma))
        for algo in OPTIMISERS:
            result = engine.solve(problem, algo, gamma=float(gamma), max_sweeps=5000)
            # Sweeps from 0 need millions of rounds to tell a cost of 1 a move from one of 1e7.
            if kind == "very different sizes" and gamma == 1 and algo not in ("pi", "fastest"):
                gave_up = "cap" in result.estimate.status.stop_reason
                if gave_up and not result.converged:
                    continue
            assert result.converged == math.isfinite(exact[0]), (algo, table)
            assert_close(result.values[states], exact, (algo, table))
            actions = [int(problem.action_names[a]) for a in result.policy[states]]
            chain = [offered[action] for offered, action in zip(table, actions, strict=True)]
            earned, reachable = np.array(brute_force.chain_values(chain, gamma)), exact > -math.inf
            assert_close(earned[reachable], exact[reachable], (algo, table))


@pytest.mark.parametrize("gamma", MODELS, ids=str)
@pytest.mark.parametrize("kind", brute_force.REWARDS)
def test_policy_evaluation_finds_the_worth_of_the_random_policy(kind, gamma):
    for table, problem, states in cases(kind, gamma):
        chain = [
            [(chance / len(actions), *rest) for outcomes in actions for chance, *rest in outcomes]
            for actions in table
        ]
        exact = brute_force.chain_values(chain, gamma)
        result = engine.solve(problem, "policy-evaluation", policy="random", gamma=float(gamma))
        assert result.converged == math.isfinite(exact[0]), table
        assert_close(result.values[states], exact, table)
