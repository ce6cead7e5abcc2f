"""Moves a second of tile-coded SARSA on the mountain car, beside a loop written for it alone."""

import math
from collections.abc import Iterator
from functools import partial
from time import thread_time

import numba
import numpy as np
from numpy.random import Generator

from benchmarks.figure import Figure
from benchmarks.learners import steps_a_second
from engine.arrays import Counts, Floats
from engine.files import Source
from engine.runs.spec import RunSpec

EPISODES = 100_000


def measure() -> Iterator[Figure]:
    spec = RunSpec(Source("mountain-car"), "sarsa", {}, {"episodes": str(EPISODES)})
    ours = max(steps_a_second(spec) for _ in range(5))
    theirs = max(_by_hand_a_second() for _ in range(5))
    yield Figure("mountain-car, SARSA with 8 tilings", ours / 1e6, "M moves/s", at_least=10)
    detail = f"it makes {theirs / 1e6:.1f}M"
    yield Figure("the same, against a compiled loop for this alone", ours / theirs, "×", detail)


def _by_hand_a_second() -> float:
    weights, tiles = np.zeros(8 * 81 * 3), np.zeros((2, 8), np.int64)
    run = partial(_by_hand, weights, *tiles, np.random.default_rng(0))
    run(0)
    began = thread_time()
    return int(run(EPISODES)) / (thread_time() - began)


@numba.njit(error_model="numpy")
def _by_hand(w: Floats, tiles: Counts, earlier: Counts, rng: Generator, episodes: int) -> int:
    moves = 0
    for _ in range(episodes):
        x, v, action = -0.6 + 0.2 * rng.random(), 0.0, -1
        while True:
            best, next_action = -math.inf, 0
            for k in range(8):
                row = int((min(x, 0.5) + 1.2) * (7.999 / 1.7) + k / 8)
                column = int((v + 0.07) * (7.999 / 0.14) + 3 * k % 8 / 8)
                earlier[k], tiles[k] = tiles[k], 3 * (81 * k + 9 * row + column)
            for a in range(3):
                q = 0.0
                for k in range(8):
                    q += w[tiles[k] + a]
                if q > best:
                    best, next_action = q, a
            if action >= 0:
                delta = -1 + (0.0 if x >= 0.5 else best)
                for k in range(8):
                    delta -= w[earlier[k] + action]
                for k in range(8):
                    w[earlier[k] + action] += 0.5 / 8 * delta
            if x >= 0.5:
                break
            action, moves = next_action, moves + 1
            v = min(max(v + 0.001 * (action - 1) - 0.0025 * math.cos(3 * x), -0.07), 0.07)
            x, v = (x + v, v) if x + v > -1.2 else (-1.2, 0.0)
    return moves
