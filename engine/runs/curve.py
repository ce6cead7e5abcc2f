"""A run's curves. They have a point at each checkpoint, so they do not grow with its length."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.bellman import one_hot
from engine.evaluation.evaluator import Evaluator

Columns: TypeAlias = Mapping[str, Floats]

SETTLED_SHARE, SETTLED_FLOOR = 0.01, 0.001
"""A return has settled within 1% of its last value or, if that is more, 0.1% of its magnitude."""
_EVALUATION_BUDGET = 300_000_000
"""In outcomes visited: about a second. A costlier curve is evaluated at fewer points."""


class _PointReturn(NamedTuple):
    expected_return: float
    steps: float
    cost: float
    magnitude: float


class Curve:
    """Keeps each point's policy, and evaluates it only on demand, since that can be costly."""

    def __init__(self, evaluator: Evaluator, target_policy: Floats | None) -> None:
        self._evaluator, self._target_policy = evaluator, target_policy
        self._choices = evaluator.problem.choices
        self._columns: defaultdict[str, list[float]] = defaultdict(list)
        self._policies: list[bytes] = []
        self._returns: dict[bytes, _PointReturn] = {}
        self._offset_type = np.min_scalar_type(np.diff(self._choices.first_pair).max())

    def points_up_to(self, rounds: int) -> int:
        return bisect_right(self._columns["round"], rounds)

    @property
    def last_round(self) -> float:
        return self._columns["round"][-1] if self._columns["round"] else -1

    def add(self, metrics: Mapping[str, float], policy: Ints | None) -> None:
        for name, value in metrics.items():
            self._columns[name].append(value)
        if policy is not None:
            offsets = np.maximum(policy - self._choices.first_pair[:-1], 0)
            packed = offsets.astype(self._offset_type).tobytes()
            if self._policies and packed == self._policies[-1]:
                packed = self._policies[-1]  # Points with the same policy share its memory.
            self._policies.append(packed)

    def forget_after(self, rounds: int) -> None:
        count = self.points_up_to(rounds)
        for points in self._columns.values():
            del points[count:]
        del self._policies[count:]

    def columns(self, rounds: int) -> Columns:
        """Returns the curves up to a round. A policy's metrics are NaN until it is evaluated."""
        count = self.points_up_to(rounds)
        columns = {name: np.array(c[:count], np.float64) for name, c in self._columns.items()}
        if self._policies:
            unevaluated = (math.nan,) * 4
            returns = np.array([self._returns.get(p, unevaluated) for p in self._policies[:count]])
            columns["policy_return"], columns["policy_steps"] = returns.T[:2]
        if "total_return" in columns:
            columns |= _by_episode(columns)
        return columns

    def evaluate(self, point: int) -> _PointReturn:
        """Returns the capped return and steps of a point's policy, and the cost of finding them."""
        packed = self._policies[point]
        if packed not in self._returns:
            probs = self._target_policy
            if probs is None:
                pairs = np.frombuffer(packed, self._offset_type) + self._choices.first_pair[:-1]
                probs = one_hot(self._choices, pairs[self._choices.nonterminal()])
            stats = self._evaluator.capped(probs)
            self._returns[packed] = _PointReturn(
                stats.expected_return,
                stats.steps,
                stats.cost,
                stats.magnitude,
            )
        return self._returns[packed]

    def evaluate_one_more(self, rounds: int) -> bool:
        """Evaluates one point: the newest first, then ever more finely between the others.

        Returns False once the curve is fine enough.
        """
        count = min(self.points_up_to(rounds), len(self._policies))
        # n & -n is the largest power of two that divides n.
        coarse_first = sorted(range(count), key=lambda n: (n < count - 1, -(n & -n or count)))
        spent = 0.0
        for point in coarse_first:
            if self._policies[point] not in self._returns:
                self.evaluate(point)
                return True
            if (spent := spent + self.evaluate(point).cost) > 3 * _EVALUATION_BUDGET:
                break
        return False

    def evaluate_all(self, rounds: int, stride: int = 1, budget: int = _EVALUATION_BUDGET) -> None:
        """Evaluates as many points as the budget allows."""
        for _ in self._evaluated_backwards(rounds, stride, budget):
            pass

    def _evaluated_backwards(
        self, rounds: int, stride: int = 1, budget: int = _EVALUATION_BUDGET
    ) -> Iterator[tuple[int, _PointReturn]]:
        """Yields points and their returns from the last back, skipping more if they are costly."""
        point = count = min(self.points_up_to(rounds), len(self._policies))
        step = 1
        while point:
            point = max(0, point - step)
            yield point, (found := self.evaluate(point))
            step = max(stride, 1 + int(found.cost) * count // budget)

    def settled_at(self, rounds: int) -> int | None:
        """Returns the first iteration or episode from which the return stays near its last."""
        settled, last = None, None
        for point, found in self._evaluated_backwards(rounds):
            last = last or found
            near = max(SETTLED_SHARE * abs(last.expected_return), SETTLED_FLOOR * last.magnitude)
            if abs(found.expected_return - last.expected_return) > near:
                break
            settled = int(self._columns.get("iteration", self._columns["round"])[point])
        return settled


def iterations_of(columns: Columns) -> Floats:
    """Returns the iteration at each point, or for a learner the episode."""
    return columns.get("iteration", columns["round"])


def _by_episode(columns: Columns) -> Columns:
    """Returns the means over the episodes since the previous point, and over all so far."""
    with np.errstate(invalid="ignore"):
        episodes = np.diff(columns["round"], prepend=0)
        return {
            "return": np.diff(columns["total_return"], prepend=0) / episodes,
            "steps": np.diff(columns["total_steps"], prepend=0) / episodes,
            "average_return": columns["total_return"] / columns["round"],
        }
