"""A run's curves. They have at most about a thousand points, however long the run is."""

import math
from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats, Ints
from engine.evaluation.evaluator import Evaluator
from engine.learners.linear import LinearPolicy
from engine.problem import Problem
from engine.runs.wanted import USUAL, Wanted

Columns: TypeAlias = Mapping[str, Floats]

POLICY_CURVES = ("policy_return", "policy_steps")
"""The curves that come from evaluating the policy of each point."""
CONTINUING = ("average_reward", "policy_value")
"""The curves that replace `POLICY_CURVES` on a problem that never ends."""
SETTLED_SHARE, SETTLED_FLOOR = 0.01, 0.001
"""The margin within which a return has settled: 1% of its last value, or 0.1% of its magnitude."""
_EVALUATION_BUDGET = 300_000_000
"""The most outcomes to visit, about a second's work, in evaluating one curve's policies."""
_CONTINUING_POINTS = range(5, 60)
"""How many policies may have their average reward found for one curve. Each takes milliseconds."""
_SHARES = {"optimal_share": "optimal_moves", "action_share": "action_moves"}
"""For each curve of a share, the count of moves that is divided by `tracked_moves` to give it."""


class _PointReturn(NamedTuple):
    expected_return: float
    steps: float
    cost: float
    magnitude: float


_UNEVALUATED = _PointReturn(math.nan, math.nan, 0.0, math.nan)
_NOT_KEPT, _GIVEN = b"", b"given"


class Curve:
    """The points recorded so far, with their policies, which are evaluated only on demand.

    A policy is kept as bytes: each state's place among its pairs, every pair's probability, or
    the weights of a `LinearPolicy`.
    """

    def __init__(
        self, evaluator: Evaluator, target_policy: Floats | None, keeps_policies: bool
    ) -> None:
        self._evaluator, self._target_policy = evaluator, target_policy
        self.keeps_policies = keeps_policies
        self._choices = evaluator.problem.choices
        self._columns: defaultdict[str, array[float]] = defaultdict(lambda: array("d"))
        self._policies: list[bytes] = []
        self._stochastic = False
        self._linear: LinearPolicy | None = None
        self._returns = {_NOT_KEPT: _UNEVALUATED}
        self._continuing: dict[bytes, tuple[float, float]] = {}

    def points_up_to(self, rounds: int) -> int:
        return bisect_right(self._columns["round"], rounds)

    @property
    def last_round(self) -> float:
        return self._columns["round"][-1] if self._columns["round"] else -1

    def add_point(self, point: Mapping[str, float]) -> None:
        for name, value in point.items():
            self._columns[name].append(value)

    def add(self, columns: Columns) -> None:
        """Adds several points. A curve that is left out is NaN at them."""
        for name in {**self._columns, **columns}:
            values = columns[name] if name in columns else np.full(len(columns["round"]), np.nan)
            self._columns[name].frombytes(values.tobytes())

    def add_policies(self, policies: Ints) -> None:
        """Keeps the policies of new points, given a row with the pair of each nonterminal state."""
        first_pairs, offset_type = _packing_for(self._evaluator.problem)
        for row in (policies - first_pairs).astype(offset_type):
            self._keep(row.tobytes())

    def add_stochastic_policies(self, probs: Floats, stride: int, ends: bool) -> None:
        """Keeps the policy of one new point in `stride`, and of the last if the run `ends`."""
        self._stochastic = True
        for number, row in enumerate(probs, 1):
            is_kept = len(self._policies) % stride == 0 or (ends and number == len(probs))
            if self._target_policy is None:
                self._keep(row.tobytes() if is_kept else _NOT_KEPT)
            else:
                self._keep(_GIVEN)

    def add_linear_policies(
        self, like: LinearPolicy, weights: Floats, stride: int, ends: bool
    ) -> None:
        """Keeps policies as `add_stochastic_policies` does, given a row of weights for each."""
        self._linear = like
        self.add_stochastic_policies(weights, stride, ends)

    def _keep(self, packed: bytes) -> None:
        """Appends a policy. Successive points with the same one share its memory."""
        is_same = self._policies and packed == self._policies[-1]
        self._policies.append(self._policies[-1] if is_same else packed)

    def forget_after(self, rounds: int) -> None:
        count = self.points_up_to(rounds)
        for points in self._columns.values():
            del points[count:]
        del self._policies[count:]

    def columns(self, rounds: int, wanted: Wanted = USUAL) -> Columns:
        """Returns the curves up to a round. A policy's curves are NaN until it is evaluated."""
        count = self.points_up_to(rounds)
        columns = {name: np.frombuffer(points[:count]) for name, points in self._columns.items()}
        if self._policies:
            returns = np.array([self._returns.get(p, _UNEVALUATED) for p in self._policies[:count]])
            columns["policy_return"], columns["policy_steps"] = returns.T[:2]
        if self._continuing:
            found = [self._continuing.get(p, (math.nan,) * 2) for p in self._policies[:count]]
            columns |= zip(CONTINUING, np.array(found).T, strict=True)
        if "total_return" in columns:
            columns |= _means(columns, wanted)
        for counts in ("tracked_moves", *_SHARES.values()):
            columns.pop(counts, None)
        return columns

    def totals(self, rounds: int) -> dict[str, float]:
        """Returns the last point up to a round, with its shares taken over the whole run."""
        point = self.points_up_to(rounds) - 1
        last = {name: points[point] for name, points in self._columns.items()}
        moves = last.get("tracked_moves") or math.nan
        return last | {share: last[part] / moves for share, part in _SHARES.items() if part in last}

    def evaluate(self, point: int) -> _PointReturn:
        """Returns the capped return and steps of a point's policy, and the cost of finding them."""
        packed = self._policies[point]
        if packed not in self._returns:
            stats = self._evaluator.capped(self._playable(packed))
            self._returns[packed] = _PointReturn(
                stats.expected_return,
                stats.steps,
                stats.cost,
                stats.magnitude,
            )
        return self._returns[packed]

    def _playable(self, packed: bytes) -> Floats | LinearPolicy:
        if self._linear:
            return self._linear._replace(weights=np.frombuffer(packed))
        return self._probs(packed)

    def _probs(self, packed: bytes) -> Floats:
        if self._target_policy is not None:
            return self._target_policy
        if self._stochastic:
            return np.frombuffer(packed).copy()
        first_pairs, offset_type = _packing_for(self._evaluator.problem)
        probs = np.zeros(self._choices.pairs)
        probs[np.frombuffer(packed, offset_type) + first_pairs] = 1
        return probs

    def evaluate_continuing(self, rounds: int, gamma: float) -> None:
        """Finds the average reward and the value at some points, if the problem never ends."""
        evaluator = self._evaluator
        policies = [each for each in self._policies[: self.points_up_to(rounds)] if each]
        if not (policies and evaluator.never_ends):
            return
        model, limits = evaluator.problem.model, _CONTINUING_POINTS
        limit = min(max(_EVALUATION_BUDGET // (200 * model.outcomes), limits.start), limits.stop)
        if len(set(policies)) > limit:
            policies = [policies[n] for n in np.linspace(0, len(policies) - 1, limit, dtype=int)]
        for packed in policies:
            if packed not in self._continuing:
                probs = self._probs(packed)
                value = model.at_start(evaluator.values_of(probs, gamma).values)
                self._continuing[packed] = evaluator.average_reward(probs), value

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
            if (found := self.evaluate(point)) is not _UNEVALUATED:
                yield point, found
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


@lru_cache(maxsize=2)
def _packing_for(problem: Problem) -> tuple[Ints, np.dtype[Any]]:
    """Returns the first pair of each nonterminal state, and a type that holds a pair's place."""
    first_pair = problem.choices.first_pair
    largest_place = np.diff(first_pair).max()
    return first_pair[:-1][problem.choices.nonterminal()], np.min_scalar_type(largest_place)


def iterations_of(columns: Columns) -> Floats:
    """Returns the iteration at each point, or for a learner the episode."""
    return columns.get("iteration", columns["round"])


def _means(columns: Columns, wanted: Wanted) -> Columns:
    """Returns a learner's means since the previous point, and its mean return so far."""
    since_previous = {
        "return": ("total_return", "round"),
        "steps": ("total_steps", "round"),
        **{share: (part, "tracked_moves") for share, part in _SHARES.items()},
    }
    with np.errstate(invalid="ignore"):
        means = {
            name: _increments(columns[total]) / _increments(columns[count])
            for name, (total, count) in since_previous.items()
            if total in columns and wanted.curve(name)
        }
        if wanted.curve("average_return"):
            means["average_return"] = columns["total_return"] / columns["round"]
    return means


def _increments(totals: Floats) -> Floats:
    """Returns the growth since the last point that has a total."""
    increments = totals.copy()
    increments[1:] -= totals[:-1]
    if math.isnan(np.add.reduce(increments)):
        known = ~np.isnan(totals)
        increments[known] = np.diff(totals[known], prepend=0)
    return increments
