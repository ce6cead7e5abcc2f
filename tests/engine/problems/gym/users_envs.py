"""Small environments, each in a style that people really write."""

# ruff: noqa: NPY002

import random

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.envs.toy_text import FrozenLakeEnv
from gymnasium.envs.toy_text.frozen_lake import generate_random_map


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


class Bonus(FrozenLakeEnv):
    """The goal pays 100, which P does not know."""

    def __init__(self):
        super().__init__(map_name="8x8")

    def step(self, a):
        s, reward, *rest = super().step(a)
        return s, 100 * reward, *rest


class OwnLimit(Corridor):
    """Cuts every episode off after one move, so every policy earns -1."""

    def step(self, a):
        s, reward, done, _, info = super().step(a)
        return s, reward, done, True, info


class Doors(gym.Env):
    """The prize is placed once, in the constructor. Any one instance can be won every time."""

    def __init__(self):
        self.observation_space, self.action_space = spaces.Discrete(2), spaces.Discrete(4)
        self.prize = random.randrange(4)

    def reset(self, seed=None, options=None):
        return 0, {}

    def step(self, a):
        return 1, float(a == self.prize), True, False, {}


class GlobalRandom(NoTable):
    def step(self, a):
        return super().step(a if np.random.rand() < 0.7 else 1 - a)


class Masked(NoTable):
    """Going left from cell 0 is illegal."""

    def info(self):
        return {"action_mask": np.array([self.s > 0, 1], np.int8)}

    def reset(self, seed=None, options=None):
        return super().reset(seed=seed)[0], self.info()

    def step(self, a):
        if not self.info()["action_mask"][a]:
            raise ValueError("illegal action")
        return *super().step(a)[:4], self.info()


class Printing(Corridor):
    def step(self, a):
        print("moving")
        return super().step(a)


class TableOnWrapper(gym.Wrapper):
    def __init__(self):
        super().__init__(NoTable())
        self.P = Corridor().P


class Slippery(Corridor):
    """An honest table: a move fails one time in four, so the best return is -8/3."""

    def __init__(self):
        super().__init__()
        for s in (0, 1):
            for a in (0, 1):
                self.P[s][a] = [(0.75, *self.outcome(s, a)[1:]), (0.25, s, -1.0, False)]

    def slips(self):
        return self.np_random.random() < 0.25

    def step(self, a):
        self.last_action = a
        return (self.s, -1.0, False, False, {}) if self.slips() else super().step(a)


def slipping(slips):
    """`Slippery`, drawing in some other way."""

    class Other(Slippery):
        def __init__(self):
            super().__init__()
            self.rng, self.dice = np.random.default_rng(), random.Random()

    Other.slips = slips
    return Other


class Jackpot(Corridor):
    """Once in a million moves it pays what its table does not know."""

    def step(self, a):
        s, reward, *rest = super().step(a)
        return s, 1e9 if self.np_random.random() < 1e-6 else reward, *rest


class Tiring(Corridor):
    """Moves cost more after the five hundredth."""

    def reset(self, seed=None, options=None):
        self.moves = 0
        return super().reset(seed=seed)

    def step(self, a):
        self.moves += 1
        s, reward, *rest = super().step(a)
        return s, reward * (1 + (self.moves > 500)), *rest


class Curriculum(Corridor):
    """Its first hundred episodes start nearer the goal."""

    episodes = 0

    def reset(self, seed=None, options=None):
        self.episodes += 1
        self.s = int(self.episodes <= 100)
        return self.s, {}


class NearStart(FrozenLakeEnv):
    """Starts one or two moves from the goal, whatever `initial_state_distrib` says."""

    def __init__(self):
        super().__init__(is_slippery=False, reward_schedule=(-1, -100, -1))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.s = self.np_random.choice([13, 14], p=[0.25, 0.75])
        return int(self.s), {}


class RandomLake(FrozenLakeEnv):
    def __init__(self):
        super().__init__(desc=generate_random_map(5), is_slippery=False)


class SecretDoors(Doors):
    """No seed decides where the prize is, and no two instances agree for long."""

    def __init__(self):
        super().__init__()
        self.action_space = spaces.Discrete(20)
        self.prize = random.SystemRandom().randrange(20)


class Shortcut(Masked):
    """Its table has a way from cell 0 straight to the goal, which the mask forbids."""

    def __init__(self):
        super().__init__()
        self.P = Corridor().P
        self.P[0][0] = [(1.0, 2, 0.0, True)]


class MaskMethod(Masked):
    """Gives its mask as sb3-contrib asks."""

    def action_masks(self):
        return [self.s > 0, True]

    def reset(self, seed=None, options=None):
        return super().reset(seed=seed)[0], {}

    def step(self, a):
        return *super().step(a)[:4], {}


class ChangingMask(Masked):
    """Allows one action at random, so the observation does not tell which."""

    def info(self):
        return {"action_mask": np.arange(2) == self.open}

    def reset(self, seed=None, options=None):
        self.open = random.randrange(2)
        return super().reset(seed=seed)

    def step(self, a):
        result = super().step(a)
        self.open = random.randrange(2)
        return *result[:4], self.info()


class Chatty(NoTable):
    def __init__(self):
        print("made")
        super().__init__()

    def step(self, a):
        print("moving")
        return super().step(a)


class Holder(gym.Env):
    """Keeps a whole environment, and its time limit, in an attribute."""

    def __init__(self):
        self.inner = gym.make("FrozenLake-v1", is_slippery=False, max_episode_steps=5)
        self.observation_space, self.action_space = spaces.Discrete(16), spaces.Discrete(4)
        self.P = self.inner.unwrapped.P

    def reset(self, seed=None, options=None):
        return self.inner.reset(seed=seed)

    def step(self, a):
        return self.inner.step(a)


def small_lake():
    return gym.make("FrozenLake-v1", is_slippery=False)


def scaled():
    return gym.wrappers.TransformReward(gym.make("FrozenLake-v1"), lambda r: 100 * r)


def limited():
    return gym.wrappers.TimeLimit(FrozenLakeEnv(map_name="8x8"), 30)


def mirrored():
    """The start looks like the goal, where the table says that an episode is over."""
    return gym.wrappers.TransformObservation(small_lake(), lambda s: 15 - s, spaces.Discrete(16))


def policy_changes():
    return gym.wrappers.TransformAction(small_lake(), lambda a: (a + 1) % 4, spaces.Discrete(4))


def clipped():
    """The wrapper changes nothing, since every reward is within its bounds."""
    return gym.wrappers.ClipReward(gym.make("FrozenLake-v1"), -5, 5)


def recorded():
    return gym.wrappers.RecordEpisodeStatistics(gym.make("FrozenLake-v1"))
