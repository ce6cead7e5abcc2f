"""Notes the moves that the user's code makes, in any object with `reset` and `step`."""

from collections import defaultdict
from typing import Any

import numpy as np

from engine.checking.recording.records import Recording
from engine.checking.recording.tables import Key, flattened
from engine.checking.report import Transition


def is_environment(owner: Any) -> bool:
    """An agent may have `step` and `reset` too, and is told apart by its other methods."""
    is_agent = any(hasattr(type(owner), name) for name in ("update", "learn", "select_action"))
    return hasattr(owner, "reset") and hasattr(owner, "step") and not is_agent


def _identity(env: Any) -> int:
    return id(getattr(env, "unwrapped", env))


class MoveLog:
    def __init__(self, recording: Recording, states: dict[int, Key]) -> None:
        self._recording = recording
        self._states = states
        """The state that each environment is in."""
        self._moving = 0
        """The identity of the environment of the latest move."""
        self._episode = self._length = 0
        self.successors: defaultdict[Key, set[Key]] = defaultdict(set)
        """The states that followed each state in the latest episode."""

    def reset(self, env: Any, result: Any) -> None:
        has_info = isinstance(result, tuple) and len(result) == 2 and type(result[1]) is dict
        self._states[_identity(env)] = flattened(result[0] if has_info else result)
        if _identity(env) == self._moving:
            self._length = 0

    def step(self, env: Any, arguments: list[Any], result: Any) -> None:
        """`result` has one `done` or Gymnasium's two flags, and may end with `info`."""
        is_usual = isinstance(result, tuple) and 3 <= len(result) <= 5
        action, recording = flattened(arguments), self._recording
        if not (is_usual and len(action) == 1 and isinstance(result[1], int | float | np.number)):
            return
        info = result[-1] if isinstance(result[-1], dict) else {}
        merged = len(result) < 5
        truncated = bool(info.get("TimeLimit.truncated") if merged else result[3])
        terminated = bool(result[2]) and not (merged and truncated)
        if not recording.moves:
            recording.stepped = env
            recording.actions = list(range(getattr(getattr(env, "action_space", 0), "n", 0)))
        if action[0] not in recording.actions:
            recording.actions.append(action[0])
        # Code that tests in a second environment breaks its episodes into parts.
        if not self._length or _identity(env) != self._moving:
            self._episode, self._length, self._moving = self._episode + 1, 0, _identity(env)
            self.successors.clear()
        self._length += 1
        recording.sweeping = None
        state, next_state = self._states.get(self._moving, ()), flattened(result[0])
        outcome = float(result[1]), next_state, terminated, truncated and not terminated, merged
        recording.moves.append(Transition(self._episode, self._length, state, action[0], *outcome))
        if "action_mask" in info:
            recording.masks[next_state] = info["action_mask"]
        self.successors[state].add(next_state)
        self._states[self._moving] = next_state
