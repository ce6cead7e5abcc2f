import gymnasium
import pytest
from gymnasium.envs.registration import EnvSpec


@pytest.fixture
def register(monkeypatch):
    """Registers a class or a function as an environment, and gives the problem's name."""

    def name_of(maker):
        monkeypatch.setitem(gymnasium.registry, "Mine-v0", EnvSpec("Mine-v0", maker))
        return "gym:Mine-v0"

    return name_of
