"""A result depends on the spec alone: not on the size of the steps, nor on going back."""

import itertools
import random
import weakref

import gymnasium
import numpy as np
import pytest

import engine
from engine import catalog
from engine.errors import InputError
from engine.runs.keyframes import BUDGET
from tests.engine.running import bits, start

LAKE = "gym:FrozenLake-v1"
DETOUR = [
    ("a", "wait", "b", 1, 0),
    ("b", "wait", "a", 1, 0),
    ("a", "grab", "debt", 1, 10),
    ("debt", "pay", "end", 1, -20),
]
"""At γ = 1, sweeps from 0 pass a wrong value round the free loop, and must start again."""


def short(algo, history=0, problem=LAKE):
    if catalog.ALGORITHMS[algo].family == "learner":
        return start(problem, algo, history, episodes=80, initial_q=0.5, seed=7)
    if problem is DETOUR:
        return start(engine.from_outcomes(DETOUR, gamma=1), algo, history)
    return start(problem, algo, history, gamma=0.7)


def tick_by_tick(run, looks):
    """What the run shows after each of some numbers of ticks, going one tick at a time."""
    shown = {0: bits(run)}
    for ticks in range(1, max(looks) + 1):
        assert not run.process.finished
        run.advance(1)
        assert run.process.ticks == ticks
        if ticks in looks:
            shown[ticks] = bits(run)
    assert run.process.finished
    return shown


CASES = [(algo, LAKE) for algo in catalog.ALGORITHMS] + [("vi", DETOUR), ("pi", DETOUR)]


@pytest.mark.parametrize(("algo", "problem"), CASES)
def test_single_steps_full_speed_and_rewinding_all_agree(algo, problem):
    (straight := short(algo, problem=problem)).finish()
    end = straight.process.ticks
    looks = [*random.Random(0).choices(range(end + 1), k=8), 0, 1, end - 1]
    shown = tick_by_tick(short(algo, problem=problem), {*looks, end})
    roomy = short(algo, BUDGET, problem)
    cramped = short(algo, 3 * roomy.keyframes.size, problem)
    for run in (roomy, cramped, straight):
        run.finish()
        assert bits(run) == shown[end]
        for ticks in looks:
            run.seek(ticks)
            assert bits(run) == shown[ticks], ticks
        run.advance()
        assert bits(run) == shown[end]
    assert 0 < cramped.keyframes.size <= cramped.keyframes.budget
    assert cramped.keyframes.size < roomy.keyframes.size or roomy.process.rounds < 3


@pytest.mark.parametrize("algo", ["vi", "sarsa"])
def test_going_back_to_a_round_lands_where_it_ended(algo):
    run, straight = short(algo, BUDGET), short(algo)
    run.advance(until_round=20)
    run.advance(1)
    run.seek(rounds=20)
    straight.advance(until_round=20)
    assert run.process.between_rounds
    assert bits(run) == bits(straight)


@pytest.mark.parametrize("algo", ["vi-in-place", "q-learning"])
def test_a_snapshot_stays_as_it_was(algo):
    run = short(algo)
    run.advance(30)
    snapshot = run.snapshot()
    values, q = snapshot.estimate.values.copy(), snapshot.estimate.q.copy()
    run.finish()
    assert (snapshot.estimate.values == values).all()
    assert (snapshot.estimate.q == q).all()
    assert (run.snapshot().estimate.q != q).any()


def test_seeds_differ():
    first, second = (engine.train(LAKE, episodes=50, seed=seed).summary for seed in (1, 2))
    assert first["steps"] != second["steps"]


def test_curves_and_keyframes_do_not_grow_with_the_episodes():
    run = start("blackjack", "q-learning", BUDGET, episodes=10**12)
    rounds, points = 0, 0
    while rounds < 10**12:
        rounds, points = run.process.checkpoint_after(rounds), points + 1
    assert points < 1000


def test_a_budget_too_small_for_one_keyframe_still_rewinds():
    run = short("sarsa", history=10)
    run.advance(50)
    halfway = bits(run)
    run.finish()
    run.seek(50)
    assert (run.keyframes.size, bits(run)) == (0, halfway)


class Coin(gymnasium.Env):
    """Three tosses, each paying what it shows."""

    observation_space, action_space = gymnasium.spaces.Discrete(4), gymnasium.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.tosses = 0
        return 0, {}

    def step(self, action):
        self.tosses += 1
        return self.tosses, self.luck(), self.tosses == 3, False, {}

    def luck(self):
        return self.np_random.random()


class Unseeded(Coin):
    draws = itertools.count()

    def luck(self):
        return np.sin(next(self.draws))


class Wandering(Coin):
    """Pays nothing, so only the visits tell one run from another."""

    moves = itertools.count()

    def step(self, action):
        _, _, *ends = super().step(action)
        return int(next(self.moves) < 100), 0.0, *ends


@pytest.fixture
def nonterminal(monkeypatch):
    def run_on(kind):
        name = f"{kind.__name__}-v0"
        monkeypatch.setitem(
            gymnasium.registry, name, gymnasium.envs.registration.EnvSpec(name, kind)
        )
        return start(f"gym:{name}", "sarsa", BUDGET, episodes=60)

    return run_on


def test_a_live_environment_rewinds_through_its_seed(nonterminal):
    looks = (179, 100, 101, 5, 180)
    shown, run = tick_by_tick(nonterminal(Coin), looks), nonterminal(Coin)
    run.finish()
    for ticks in looks:
        run.seek(ticks)
        assert bits(run) == shown[ticks]


@pytest.mark.parametrize("kind", [Unseeded, Wandering])
def test_an_environment_that_does_not_repeat_refuses_to_rewind_and_loses_nothing(nonterminal, kind):
    run = nonterminal(kind)
    run.advance(100)
    before = bits(run)
    with pytest.raises(InputError, match=r"Going back is off: .* does not repeat itself"):
        run.seek(99)
    assert bits(run) == before
    run.finish()
    assert run.process.rounds == 60


def test_a_run_that_is_dropped_frees_its_keyframes_at_once():
    (run := short("sarsa", BUDGET)).finish()
    keyframes = weakref.ref(run.keyframes)
    del run
    assert keyframes() is None


def test_a_keyframe_does_not_grow_with_the_longest_episode_allowed():
    problems = (engine.load("cliff", time_limit=limit) for limit in (1000, 60_000))
    short_limit, long_limit = (start(each, "reinforce").process.save() for each in problems)
    assert len(short_limit) == len(long_limit)
