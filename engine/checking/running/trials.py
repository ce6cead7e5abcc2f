"""The small problems that a function is tried on, which are chosen to bring faults out."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Trial(NamedTuple):
    env_id: str
    options: Mapping[str, Any] = {}


_COSTLY = {"success_rate": 0.8, "reward_schedule": (10, -5, -1)}

LAKE = Trial("FrozenLake-v1", _COSTLY)
"""Slip, negative rewards and endings."""
TIMED_LAKE = Trial("FrozenLake-v1", {**_COSTLY, "max_episode_steps": 12})
"""The same, with a time limit that is often reached."""
CLIFF = Trial("CliffWalking-v1")
"""The goal's own row goes on, so `done` matters, and all values fall."""
BLACKJACK = Trial("Blackjack-v1")
"""For a learner that takes its states apart, and so fails on a lake."""

TELLING_REWARDS = {"reward_schedule": (1, -1, -0.1)}
"""For a script's own lake, if with its usual rewards every value stays at 0."""
