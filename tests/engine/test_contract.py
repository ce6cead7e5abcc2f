"""What every algorithm in the catalog promises on every built-in problem."""

import json
from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.linalg import spsolve

import engine
from engine import catalog
from engine.compiled import never_compiling
from engine.learners import lstd
from engine.learners.feature_settings import ON_COORDINATES
from engine.runs.result import Result
from tests.engine.running import DISCOUNTED_LEARNERS, OPTIMISERS, POLICY_GRADIENTS, start

WITH_MODELS = [name for name in catalog.PROBLEMS if name != "mountain-car"]
load = cache(engine.load)


@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_built_in_model_is_well_formed(name):
    problem = load(name)
    model, nonterminal = problem.model, problem.choices.nonterminal()
    assert len(set(problem.state_names)) == model.choices.states == problem.choices.states
    assert model.expectation(np.ones(len(model.reward))) == pytest.approx(1, abs=1e-12)
    assert (model.probability > 0).all()
    assert model.start[nonterminal].sum() == pytest.approx(1)
    assert model.terminated[~nonterminal[model.next_state]].all()
    assert model.choices.action.max() < len(problem.action_names)


@pytest.mark.parametrize("name", catalog.PROBLEMS)
def test_a_problem_has_defaults_only_for_settings_that_exist(name):
    for owner, defaults in load(name).defaults.items():
        users = [a for a in catalog.ALGORITHMS.values() if owner in (a.name, a.family)]
        if owner in ON_COORDINATES:
            users = [a for a in catalog.ALGORITHMS.values() if a.learns]
        assert defaults.keys() <= {setting.name for user in users for setting in user.settings}


def transition_matrix(model):
    """Returns P by pair and next state, without the outcomes that terminate, and R by pair."""
    shape = model.choices.pairs, model.choices.states
    pairs = np.repeat(np.arange(shape[0]), np.diff(model.first_outcome))
    continuing = model.probability * ~model.terminated
    transitions = sparse.csr_array((continuing, (pairs, model.next_state)), shape)
    return transitions, np.bincount(pairs, model.probability * model.reward)


def by_state(model, weights):
    """Returns the matrix that sums a weighted quantity over each state's pairs."""
    choices = model.choices
    entries = weights, np.arange(choices.pairs), choices.first_pair
    return sparse.csr_array(entries, (choices.states, choices.pairs))


def policy_values(model, policy_probs, gamma):
    """Solves (I − γ P) V = R for a policy, with none of the engine's solvers."""
    transitions, rewards = transition_matrix(model)
    policy = by_state(model, policy_probs)
    system = sparse.eye_array(model.choices.states) - gamma * policy @ transitions
    return spsolve(system.tocsc(), policy @ rewards)


def optimal_values(problem, gamma):
    """Solves the linear program: minimise Σ V subject to V(s) ≥ R + γ P V for every pair."""
    model = problem.model
    transitions, rewards = transition_matrix(model)
    own_state = by_state(model, np.ones(model.choices.pairs)).T
    bounds = [(None, None) if acts else (0, 0) for acts in model.choices.nonterminal()]
    costs = np.ones(model.choices.states)
    solution = linprog(costs, gamma * transitions - own_state, -rewards, bounds=bounds)
    assert solution.success
    return solution.x


def finished(problem, algo, as_python=False, **settings):
    """Runs an algorithm to its end, and checks what holds for planners and learners alike."""
    with never_compiling() if as_python else nullcontext():
        run = start(problem, algo, **settings)
    before = run.snapshot()
    while not run.process.finished:  # Unlike `finish`, this does not compile for a short run.
        run.advance(100 + run.process.ticks)
    result, choices = Result(run), run.problem.choices
    nonterminal = choices.nonterminal()

    assert (before.rounds, before.ticks, before.finished) == (0, 0, False)
    assert not before.estimate.known[nonterminal].any()
    assert np.isfinite(result.values).all()
    assert not result.values[~nonterminal].any()
    owners = choices.state_of_pair()[result.estimate.policy[nonterminal]]
    assert np.array_equal(owners, np.flatnonzero(nonterminal))
    assert (result.policy[~nonterminal] == -1).all()
    return result


@pytest.mark.parametrize("name", WITH_MODELS)
def test_backward_induction_gives_the_values_of_so_many_bellman_backups(name):
    result = engine.solve(load(name, time_limit=4), "finite-horizon")
    choices, (transitions, rewards) = (
        result.problem.choices,
        transition_matrix(result.problem.model),
    )
    values, nonterminal = np.zeros(choices.states), choices.nonterminal()
    for _ in range(4):
        q = rewards + transitions @ values
        values[nonterminal] = np.maximum.reduceat(q, choices.first_pair[:-1][nonterminal])
    assert result.values == pytest.approx(values, abs=1e-9)


@pytest.mark.parametrize("name", ["blackjack", "grid-easy"])
def test_relative_values_solve_the_average_reward_equation(name):
    result = engine.solve(name, "relative-vi")
    choices, (transitions, rewards) = (
        result.problem.choices,
        transition_matrix(result.problem.model),
    )
    gain, nonterminal = result.summary["average_reward"], choices.nonterminal()
    q = rewards + transitions @ (result.values - gain)
    best = np.maximum.reduceat(q, choices.first_pair[:-1][nonterminal])
    assert result.values[nonterminal] == pytest.approx(best, abs=1e-9)


@pytest.mark.parametrize("algo", [*OPTIMISERS, "policy-evaluation"])
@pytest.mark.parametrize("name", WITH_MODELS)
def test_a_planners_values_solve_the_bellman_equations(name, algo):
    result = finished(load(name), algo)
    model, gamma = result.problem.model, result.run.gamma
    values = policy_values(model, result.probs, gamma)
    assert result.converged
    assert result.values == pytest.approx(values, abs=1e-6)
    if not catalog.ALGORITHMS[algo].evaluates:
        # A policy is optimal if no single action improves on its own values.
        transitions, rewards = transition_matrix(model)
        advantages = rewards + gamma * transitions @ values - values[model.choices.state_of_pair()]
        assert advantages.max() < 1e-8


@pytest.mark.parametrize("algo", catalog.names_of("learner"))
@pytest.mark.parametrize("name", catalog.PROBLEMS)
def test_a_learner_updates_the_states_that_it_visits_and_no_others(name, algo):
    problem = load(name, time_limit=50)
    if algo == "lstd" and problem.choices.states > lstd.MAX_WEIGHTS:
        pytest.skip("LSTD refuses so many weights.")
    # A learner would be compiled anew for each kind of simulator and of features.
    result = finished(problem, algo, as_python=True, episodes=3)
    estimate = result.estimate
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert summary["episodes"] == 3
    assert 3 <= summary["steps"] == estimate.visits.sum() <= 3 * problem.horizon
    assert set(map(len, result.curve.values())) == {4}
    updates = estimate.updates
    if estimate.q is not None:
        updates = np.bincount(problem.choices.state_of_pair(), updates, problem.choices.states)
    assert not updates[estimate.visits == 0].any()
    # These skip a state whose return has no weight, or whose values are on target.
    if not algo.startswith(("off-policy", "prioritized")):
        assert updates[estimate.visits > 0].all()


# The best action has the lower reward in a, and in b it changes if γ is taken for 1.
DETOUR = engine.from_outcomes(
    [
        ("a", "stop", "end", 1, 1),
        ("a", "on", "b", 0.8, 0),
        ("a", "on", "a", 0.2, -1),
        ("b", "stop", "end", 0.5, 8),
        ("b", "stop", "end", 0.5, 4),
        ("b", "on", "c", 1, -1),
        ("c", "stop", "end", 1, 8),
        ("c", "on", "a", 1, 0),
    ],
    gamma=0.7,
)


@pytest.mark.parametrize("algo", DISCOUNTED_LEARNERS)
def test_a_learner_converges_to_the_exact_values(algo):
    settings = {"episodes": 50_000, "alpha": "0.1..0.0005", "exploring_starts": True}
    if catalog.ALGORITHMS[algo].evaluates:
        exact = policy_values(DETOUR.model, np.full(6, 0.5), 0.7)
    else:
        exact = optimal_values(DETOUR, 0.7)
        settings["epsilon"] = "0.5..0.001"
    if algo == "lstd":
        del settings["alpha"]
    if algo in POLICY_GRADIENTS:
        settings = {"episodes": 50_000, "alpha": 0.05, "exploring_starts": True}
    result = finished(DETOUR, algo, **settings)
    assert result.values == pytest.approx(exact, abs=0.15)
    assert policy_values(DETOUR.model, result.probs, 0.7) == pytest.approx(
        exact,
        abs=0.01 if algo in POLICY_GRADIENTS else 1e-6,  # Its policy is never quite certain.
    )


@pytest.mark.parametrize("algo", OPTIMISERS)
@pytest.mark.parametrize("name", ["blackjack", "cliff", "grid-hard"])
def test_a_planner_agrees_with_the_linear_program(name, algo):
    result = finished(load(name), algo)
    assert result.values == pytest.approx(
        optimal_values(result.problem, result.run.gamma), abs=1e-6
    )
