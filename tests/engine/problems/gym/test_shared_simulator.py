# ruff: noqa: NPY002

import random
import sys
import types

import gymnasium
import numpy as np
import pytest

import engine
from engine import catalog
from engine.compiled import never_compiling
from engine.files import Source
from engine.runs.run import Run
from engine.runs.spec import RunSpec
from tests.engine.problems.gym import users_envs as envs
from tests.engine.running import DISCOUNTED_LEARNERS, POLICY_GRADIENTS, bits, start, step_sizes

CONTROL = [n for n in DISCOUNTED_LEARNERS if not catalog.ALGORITHMS[n].evaluates]
EVALUATION = [n for n in catalog.names_of("learner") if catalog.ALGORITHMS[n].evaluates]


def without_table(kind):
    def make():
        env = kind()
        del env.P
        return env

    return make


class Reseeding(envs.Slippery):
    def reset(self, seed=None, options=None):
        self.np_random = np.random.default_rng(seed)
        self.s = 0
        return 0, {}


RANDOM = [
    envs.GlobalRandom,
    without_table(Reseeding),
    without_table(envs.slipping(lambda env: random.random() < 0.25)),
    without_table(envs.slipping(lambda env: env.rng.random() < env.dice.random())),
    without_table(envs.slipping(lambda env: env.action_space.sample())),
]


@pytest.mark.parametrize("maker", [envs.Doors, envs.SecretDoors])
def test_a_policy_is_measured_on_the_instance_that_it_was_learned_on(register, maker):
    for seed in range(3):
        result = engine.train(register(maker), episodes=100, initial_q=1, seed=seed)
        assert result.policy_return == 1


@pytest.mark.parametrize("maker", RANDOM)
def test_a_run_depends_on_its_seed_alone(register, maker):
    problem = engine.load(register(maker))
    first, again, other = (engine.train(problem, episodes=50, seed=s).q.tolist() for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("maker", RANDOM)
def test_a_run_is_the_same_when_others_use_the_environment_between_its_moves(register, maker):
    problem = engine.load(register(maker))
    run = Run(RunSpec(Source(problem.name), "sarsa", {}, {"episodes": "20"}), problem=problem)
    intruder = engine.make_env(problem)
    while not run.process.finished:
        run.advance(1)
        intruder.reset()
        intruder.step(1)
    alone = engine.train(problem, "sarsa", episodes=20)
    assert np.array_equal(run.process.estimate().q, alone.estimate.q)


def test_the_callers_global_generators_are_left_as_they_were(register):
    def draws(between):
        random.seed(5)
        np.random.seed(5)
        between()
        return random.random(), np.random.rand()

    name = register(envs.GlobalRandom)
    assert draws(lambda: engine.train(name, episodes=20)) == draws(lambda: None)


@pytest.mark.parametrize("maker", [envs.Masked, envs.MaskMethod])
@pytest.mark.parametrize("algo", CONTROL)
def test_no_learner_plays_or_values_a_masked_action(register, maker, algo):
    rates = {"alpha": 0.2, "epsilon": "0.3..0:linear:50%"}
    if algo in POLICY_GRADIENTS:
        rates = {"alpha": 5, "baseline_alpha": 0.2}
    result = engine.train(register(maker), algo, episodes=300, gamma=1, initial_q=0, **rates)
    assert result.policy[0] == 1 and result.policy_return == -2
    assert result.values[0] == pytest.approx(-2, abs=0.01)


@pytest.mark.parametrize("algo", EVALUATION)
def test_the_random_policy_takes_only_allowed_actions(register, algo):
    result = engine.train(
        register(envs.Masked),
        algo,
        policy="random",
        episodes=500,
        gamma=1,
        **step_sizes(algo, "n^-0.8"),
    )
    assert result.values[0] == pytest.approx(-4, abs=0.5)
    assert result.policy_return == pytest.approx(-4, abs=0.7)


@pytest.mark.parametrize("algo", CONTROL)
def test_a_mask_is_obeyed_where_it_differs_between_visits(register, algo):
    result = engine.train(register(envs.ChangingMask), algo, episodes=50)
    assert result.policy_return == pytest.approx(-6, abs=1.5)


def test_make_env_passes_on_the_mask(register):
    env = engine.make_env(register(envs.Masked))
    assert env.reset()[1]["action_mask"].tolist() == [0, 1]
    assert env.step(0)[4]["action"] == 1


def test_a_mask_that_allows_nothing_is_explained(register):
    class Stuck(envs.Masked):
        def info(self):
            return {"action_mask": [0, 0]}

    with pytest.raises(engine.InputError, match="mask allows no action in 0"):
        engine.train(register(Stuck))


@pytest.mark.parametrize("maker", [envs.Printing, envs.Chatty])
def test_printing_goes_to_standard_error(register, maker, capsys):
    assert engine.train(register(maker), episodes=100).policy_return == -2
    printed = capsys.readouterr()
    assert printed.out == "" and "moving" in printed.err


def test_an_id_that_is_registered_anew_gives_the_new_answer(register):
    answers = [
        engine.solve(register(m), gamma=1).policy_return for m in (envs.Corridor, envs.Slippery)
    ]
    assert answers == pytest.approx([-2, -8 / 3])


def test_a_class_that_is_defined_anew_gives_the_new_answer(monkeypatch):
    monkeypatch.setitem(sys.modules, "notebook", notebook := types.ModuleType("notebook"))
    for notebook.Mine, best in ((envs.Corridor, -2), (envs.Slippery, -8 / 3)):
        assert engine.solve("gym:notebook:Mine", gamma=1).policy_return == pytest.approx(best)


def test_a_stock_environment_is_read_only_once():
    assert engine.load("gym:Taxi-v4") is engine.load("gym:Taxi-v4")


@pytest.mark.parametrize("algo", ["sarsa", "reinforce"])
def test_relayed_moves_are_those_made_in_python_even_after_going_back(algo, monkeypatch):
    problem = engine.load(gymnasium.Wrapper(gymnasium.make("Blackjack-v1")))

    def finished(first_moves):
        monkeypatch.setattr("engine.learners.loop._MOVES_BEFORE_RELAY", first_moves)
        with never_compiling():
            run = start(problem, algo, 10**7, episodes=30)
            run.advance(35)
            run.seek(13)
            run.advance()
            return bits(run)

    assert finished(10) == finished(1000)
