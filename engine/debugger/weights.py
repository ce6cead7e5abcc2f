"""The weights behind a run's estimates: which a state reads, and what the last move did to them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import best_values
from engine.learners.estimate import LearnerEstimate
from engine.learners.feature_settings import (
    FEATURE_SETTINGS,
    feature_names,
    linear_features,
    uses_features,
)
from engine.learners.linear import ByObservation, Linear
from engine.model import StateActions, every_action
from engine.planners.estimate import PlannerEstimate
from engine.problem import Problem
from engine.runs.run import Run, Snapshot

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MAX_OBSERVATIONS = 250


class ActiveFeature(NamedTuple):
    """One term of the sum w · x."""

    place: int
    """The number of its weight."""
    name: str
    x: float
    weight: float
    before: float
    """The weight before the last move, or as it is now if that is not known."""


class _FeatureChoice(NamedTuple):
    """All that decides X, as a key for caches."""

    problem: Problem
    settings: tuple[tuple[str, Hashable], ...]
    holds_q: bool

    @property
    def features(self) -> Linear:
        return linear_features(self.problem, dict(self.settings))


@dataclass(frozen=True, eq=False)
class Weights:
    """A linear estimate X w. X has a row for each pair if it `holds_q`, and else for each state."""

    _choice: _FeatureChoice
    choices: StateActions
    matrix: "csr_array"
    now: Floats
    before: Floats | None = None
    """The weights before the last move, if that move was made on its own."""
    observations: Floats = field(default_factory=lambda: np.zeros((0, 0)))
    """The latest real observations of the episode, if features read those and they are known."""
    last_state: int = NONE
    """The state that the last move left, if its observation is among those."""

    @property
    def holds_q(self) -> bool:
        return self._choice.holds_q

    @cached_property
    def features(self) -> Linear:
        return self._choice.features

    @cached_property
    def names(self) -> Sequence[str]:
        return feature_names(self._choice.problem, dict(self._choice.settings))

    @property
    def reads_observations(self) -> bool:
        return isinstance(self.features.rows, ByObservation)

    def at(self, observations: Floats) -> "Weights":
        """Returns the same weights, with a state for each of some real observations."""
        choices, matrix = _matrix_at(self._choice, observations.tobytes(), len(observations))
        return replace(self, choices=choices, matrix=matrix, last_state=NONE)

    def active(self, state: int, pair: int) -> list[ActiveFeature]:
        """Returns the terms of a state's V, or of a pair's Q.

        A bin has those of its centre, unless the last move was made from a point within it.
        """
        if state == self.last_state:
            return self.at(self.observations[-2:-1]).active(0, self.choices.action.item(pair))
        index, matrix, names = pair if self.holds_q else state, self.matrix, self.names
        row = slice(*matrix.indptr[index : index + 2])
        before = self.now if self.before is None else self.before
        return [
            ActiveFeature(i, names[i % len(names)], x, self.now.item(i), before.item(i))
            for i, x in zip(matrix.indices[row].tolist(), matrix.data[row].tolist(), strict=True)
        ]

    @cached_property
    def step(self) -> Floats:
        """What the last move added to each weight, which is 0 if that is not known."""
        return np.zeros(len(self.now)) if self.before is None else self.now - self.before

    @cached_property
    def change(self) -> Floats:
        """What the last move added to each state's estimate."""
        return self.by_state(self.step)

    @property
    def moved(self) -> Flags:
        return np.asarray(self.change != 0)

    def spread(self, active: Sequence[ActiveFeature]) -> Floats:
        """Returns the step of the weights that adds 1 to the estimate with these features."""
        step, norm = np.zeros(len(self.now)), sum(feature.x**2 for feature in active)
        for feature in active:
            step[feature.place] = feature.x / norm
        return step

    def unit(self, place: int) -> Floats:
        """Returns the weights with which each estimate is the value of one feature."""
        return np.eye(1, len(self.now), place)[0, :]

    def states_with(self, place: int) -> Ints:
        """Returns the states in which a weight's feature is active."""
        entries = np.flatnonzero(self.matrix.indices == place)
        rows = np.searchsorted(self.matrix.indptr, entries, "right") - 1
        if self.holds_q:
            rows = np.searchsorted(self.choices.first_pair, rows, "right") - 1
        return rows.astype(np.int32)

    def by_state(self, weights: Floats) -> Floats:
        """Returns X w. Of a state's several pairs, the one that is furthest from 0 counts."""
        estimates: Floats = self.matrix @ weights
        if not self.holds_q:
            return estimates
        high, low = best_values(self.choices, estimates), -best_values(self.choices, -estimates)
        return np.where(high >= -low, high, low)


def weights_of(run: Run, snapshot: Snapshot) -> Weights | None:
    """Returns the weights of a run that stands at a snapshot, or None if it keeps a plain table."""
    estimate, before = snapshot.estimate, snapshot.weights_before
    if isinstance(estimate, LearnerEstimate) and isinstance(estimate.features, Linear):
        weights = _weights(run, estimate.weights, estimate.q is not None, before)
        return _with_observations(weights, estimate)
    if isinstance(estimate, PlannerEstimate) and estimate.weights is not None:
        return _weights(run, estimate.weights, holds_q=False)
    return None


def policy_weights_of(run: Run, snapshot: Snapshot) -> Weights | None:
    """Returns the weights θ of a learner whose policy is the softmax of preferences θ · x."""
    estimate = snapshot.estimate
    if not (isinstance(estimate, LearnerEstimate) and uses_features(run.settings)):
        return None
    theta = run.learner.agent.policies.preferences.copy()
    return _with_observations(_weights(run, theta, holds_q=True), estimate) if len(theta) else None


def _weights(run: Run, now: Floats, holds_q: bool, before: Floats | None = None) -> Weights:
    settings = tuple((each.name, run.settings[each.name]) for each in FEATURE_SETTINGS)
    choice = _FeatureChoice(run.problem, settings, holds_q)
    return Weights(choice, run.problem.choices, _matrix(choice), now, before)


def _with_observations(weights: Weights, estimate: LearnerEstimate) -> Weights:
    """Copies the episode's observations, unless a rewind to its end may have left them stale."""
    features, clock = estimate.features, estimate.clock
    if not (isinstance(features, Linear) and isinstance(rows := features.rows, ByObservation)):
        return weights
    if not clock.length and weights.before is None:
        return weights
    points = rows.points[: clock.steps - clock.began_at + 1][-_MAX_OBSERVATIONS:]
    observations = rows.low + points * rows.width
    return replace(weights, observations=observations, last_state=estimate.last_state)


@lru_cache(maxsize=2)
def _matrix(choice: _FeatureChoice) -> "csr_array":
    return choice.features.matrix(choice.holds_q)


@lru_cache(maxsize=8)
def _matrix_at(
    choice: _FeatureChoice, observations: bytes, count: int
) -> tuple[StateActions, "csr_array"]:
    features, choices = choice.features, every_action(count, len(choice.problem.action_names))
    assert isinstance(features.rows, ByObservation)
    vectors = features.rows.at(np.frombuffer(observations).reshape(count, -1))
    moved = features._replace(
        rows=features.rows._replace(vectors=vectors),
        first_pair=choices.first_pair,
        first_weight=choices.action * np.int32(features.size),
    )
    return choices, moved.matrix(choice.holds_q)
