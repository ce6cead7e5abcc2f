import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec

from engine.evaluation import returns


@pytest.fixture
def register(monkeypatch):
    """Registers a class or a function as an environment, and gives the problem's name.

    Trials are cut down to the fewest, which keeps the tests quick.
    """
    monkeypatch.setattr(returns, "_UNCOMPILED_TRIAL_MOVES", 500)

    def name_of(maker):
        monkeypatch.setitem(gymnasium.registry, "Mine-v0", EnvSpec("Mine-v0", maker))
        return "gym:Mine-v0"

    return name_of
