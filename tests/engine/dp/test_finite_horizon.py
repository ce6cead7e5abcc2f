import numpy as np
import pytest

import engine
from engine.dp.finite_horizon import expectations_within


@pytest.mark.parametrize("moves", [1, 7, 30, 1001])
@pytest.mark.parametrize("leak", [0, 1e-3, 0.2])
def test_expectations_are_those_of_the_matrix_powers(moves, leak):
    rng = np.random.default_rng(1)
    p, r = (1 - leak) * rng.dirichlet(np.ones(5), 5), rng.normal(size=5)
    rows = [(s, "go", t, p[s, t], r[s]) for s in range(5) for t in range(5)]
    model = engine.from_outcomes(rows + [(s, "go", 5, leak, r[s]) for s in range(5)]).model
    now, visits = np.eye(5)[0], np.zeros(5)
    for _ in range(moves):
        visits += now
        now = now @ p
    found = expectations_within(model, np.ones(5), moves)
    assert found.total_reward == pytest.approx(visits @ r, rel=1e-11)
    assert found.visits[:5] == pytest.approx(visits, rel=1e-11)
    assert found.unfinished == pytest.approx(now.sum(), rel=1e-11, abs=1e-14)
    assert found.outcomes_visited < 4000


def test_a_long_slow_walk_is_summed_by_matrix_powers():
    problem = engine.load("gambler", goal=200, p=0.5, start=70)
    model, timid = problem.model, problem.policies["timid"]()
    found = expectations_within(model, timid, 50_001)
    p = (np.eye(201, k=1) + np.eye(201, k=-1)) / 2
    p[[0, 200]] = np.eye(201)[[0, 200]]
    end = np.linalg.matrix_power(p, 50_001)[70]
    assert found.total_reward == pytest.approx(end[200], rel=1e-10)
    assert found.unfinished == pytest.approx(end[1:200].sum(), rel=1e-10)
    assert found.outcomes_visited < 50_001 * 100


def test_a_certain_path_of_any_length_is_summed():
    for length in range(1, 25):
        model = engine.from_outcomes([(s, "go", s + 1, 1, -1) for s in range(length)]).model
        assert expectations_within(model, np.ones(length), 1000).total_reward == -length


def test_a_distribution_that_spreads_over_many_states_is_summed():
    model = engine.load("lake", size=20, frozen=0.97).model
    probs, going = np.full(model.choices.pairs, 0.25), ~model.terminated
    tails = model.choices.state_of_pair()[model.outcome_pairs()]
    p = np.zeros((400, 400))
    np.add.at(p, (tails, model.next_state), model.probability * going / 4)
    now, visits = model.start, np.zeros(400)
    for _ in range(301):
        visits, now = visits + now, now @ p
    found = expectations_within(model, probs, 301)
    assert found.visits == pytest.approx(visits, rel=1e-11)
    assert found.distribution == pytest.approx(now, rel=1e-11)
    earned = visits[tails] @ (model.probability * model.reward) / 4
    assert found.total_reward == pytest.approx(earned, rel=1e-11)
