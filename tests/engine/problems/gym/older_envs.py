"""Environments in styles that course handouts use."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Corridor(gym.Env):
    """Cells 0, 1 and 2. Action 1 goes right. Each move costs 1, so the best return is -2."""

    def __init__(self):
        self.observation_space, self.action_space = spaces.Discrete(3), spaces.Discrete(2)
        self.P = {s: {a: [self.outcome(s, a)] for a in (0, 1)} for s in range(3)}

    def outcome(self, s, a):
        to = 2 if s == 2 else s + 1 if a else max(s - 1, 0)
        return 1.0, to, 0.0 if s == 2 else -1.0, to == 2

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.s = 0
        return self.s, {}

    def step(self, a):
        _, self.s, reward, done = self.outcome(self.s, a)
        return self.s, reward, done, False, {}


class NoTable(Corridor):
    def __init__(self):
        super().__init__()
        del self.P


class OldApi(Corridor):
    """Gym's earlier reset and step, which course handouts still use."""

    isd = np.array([1.0, 0, 0])

    def reset(self):
        self.s = 0
        return self.s

    def step(self, a):
        _, self.s, reward, done = self.outcome(self.s, a)
        return self.s, reward, done, {}


class TableOnWrapper(gym.Wrapper):
    def __init__(self):
        super().__init__(NoTable())
        self.P = Corridor().P


class OneHot(gym.Env):
    """5 x 5, corner to corner, seen as 25 numbers. The best return is -8."""

    def __init__(self):
        self.observation_space, self.action_space = spaces.Box(0, 1, (25,)), spaces.Discrete(4)

    def seen(self):
        return np.eye(25, dtype=np.float32)[self.at[0] * 5 + self.at[1]]

    def reset(self, seed=None, options=None):
        self.at = np.zeros(2, int)
        return self.seen(), {}

    def step(self, a):
        self.at = np.clip(self.at + [(-1, 0), (0, 1), (1, 0), (0, -1)][a], 0, 4)
        return self.seen(), -1, bool((self.at == 4).all()), False, {}
