from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import MountainCarEnv
from gymnasium.envs.toy_text import blackjack

import engine


@pytest.mark.parametrize(("natural", "sab"), [(False, True), (True, False), (False, False)])
def test_blackjack_twin_plays_the_same_cards_as_gymnasium(monkeypatch, natural, sab):
    problem = engine.load("gym:Blackjack-v1", natural=natural, sab=sab)
    twin, real = problem.simulator(), blackjack.BlackjackEnv(natural=natural, sab=sab)
    rng, dealt = np.random.default_rng(0), []

    def deal(_):
        dealt.append(rng.random())
        return blackjack.deck[int(13 * dealt[-1])]

    monkeypatch.setattr(blackjack, "draw_card", deal)
    again = SimpleNamespace(random=lambda: dealt.pop(0))
    for _ in range(1000):
        seen, _ = real.reset()
        state, over = twin.reset(again), False
        while not over:
            assert problem.state_names[state] == ",".join(map(str, seen))
            action = int(rng.random() < 0.4)
            seen, reward, over, _, _ = real.step(action)
            state, *outcome, _ = twin.step(2 * state + action, again)
            assert outcome == [reward, over]
        assert not dealt


@pytest.mark.parametrize("name", ["CartPole-v1", "MountainCar-v0"])
def test_physics_twin_moves_as_gymnasium_does(name):
    problem = engine.load(f"gym:{name}")
    twin, real = problem.simulator(), gymnasium.make(name).unwrapped
    live = engine.load(gymnasium.make(name)).simulator()
    actions = len(problem.action_names)
    assert isinstance(twin, tuple)
    for seed in range(5):
        seen, _ = real.reset(seed=seed)
        live.reseed(seed)
        state, over = twin.reset(np.random.default_rng(seed)), False
        assert twin.observation == pytest.approx(seen, abs=1e-6)
        while not over:
            action = actions - 1 if seen[1] >= 0 else 0
            seen, reward, over, _, _ = real.step(action)
            state, *outcome, _ = twin.step(actions * state + action, None)
            assert twin.observation == pytest.approx(seen, abs=1e-6)
            assert (state, *outcome) == (live._state_of(seen), reward, over)


def test_altered_environment_runs_live(monkeypatch):
    assert not isinstance(
        engine.load("gym:CartPole-v1", sutton_barto_reward=True).simulator(), tuple
    )
    step = MountainCarEnv.step
    monkeypatch.setattr(MountainCarEnv, "step", lambda env, action: step(env, 2 - action))
    assert not isinstance(engine.load("gym:MountainCar-v0", bins=7).simulator(), tuple)
