"""Q-learning and SARSA as people write them: one plain loop over a Gymnasium environment."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable
from time import thread_time
from typing import Any

import gymnasium
import numpy as np

ALPHA, EPSILON, GAMMA = 0.1, 0.1, 0.99


def binned(*variables: tuple[int, float, float]) -> Callable[[Any], Hashable]:
    """From the count and the range of each variable's bins."""
    edges = [np.linspace(low, high, count + 1)[1:-1].tolist() for count, low, high in variables]
    return lambda observation: tuple(map(bisect, edges, observation.tolist()))


STATES = {
    "CartPole-v1": binned((4, -2.4, 2.4), (4, -0.5, 0.5), (6, -0.21, 0.21), (15, -2, 2)),
    "MountainCar-v0": binned((20, -1.2, 0.6), (20, -0.07, 0.07)),
}


def steps_a_second(name: str, algo: str, steps: int) -> float:
    env, rng, state_of = gymnasium.make(name), np.random.default_rng(0), STATES.get(name)
    actions = int(env.action_space.n)
    q = defaultdict(lambda: np.zeros(actions))

    def choose(state: Hashable) -> int:
        return int(rng.integers(actions) if rng.random() < EPSILON else q[state].argmax())

    env.reset(seed=0)
    began, over = thread_time(), True
    for _ in range(steps):
        if over:
            seen, _ = env.reset()
            action = choose(state := state_of(seen) if state_of else seen)
        seen, reward, terminated, truncated, _ = env.step(action)
        following = state_of(seen) if state_of else seen
        next_action = choose(following)
        future = q[following][next_action] if algo == "sarsa" else q[following].max()
        q[state][action] += ALPHA * (reward + GAMMA * future * (not terminated) - q[state][action])
        state, action, over = following, next_action, terminated or truncated
    return steps / (thread_time() - began)
