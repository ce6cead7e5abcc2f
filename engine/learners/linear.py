"""Features that states share: w · x and its update, for any kind of x.

The features of a state are the same for each of its actions, and each action has weights of its
own for them (Sutton and Barto, section 10.1). Only a `FeatureMatrix` can have a row for each pair.
"""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self, TypeGuard

import numpy as np

from engine.arrays import NONE, Counts, Flags, Floats, Ints
from engine.compiled import call, kernel
from engine.errors import InputError
from engine.learners.features import Actions, Features, ValueTable
from engine.simulator import Simulator

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Vectors(NamedTuple):
    """Sparse vectors x, one in each row: the numbers of its active features, and their values."""

    feature: Ints
    x: Floats
    is_binary: bool = False
    """Whether every active x is 1, so that compiled code has nothing to multiply."""

    @kernel
    def entry(self, row: int, k: int) -> tuple[int, float]:
        """Returns the number and the x of a row's kth active feature."""
        return self.feature[row, k], 1.0 if self.is_binary else self.x[row, k]


def empty_vectors(rows: int, encoder: "Encoder") -> Vectors:
    """Returns rows to encode into. Each x is 1, so binary features write only their numbers."""
    shape = rows, encoder.active
    return Vectors(np.zeros(shape, np.int32), np.ones(shape), encoder.is_binary)


class Encoder(Protocol):
    """Turns a point, whose coordinates run from 0 to 1, into features. It is a named tuple."""

    @property
    def size(self) -> int:
        """The number of features."""

    @property
    def active(self) -> int:
        """How many of them each point has."""

    @property
    def is_binary(self) -> bool:
        """Whether each of those is 1."""

    def constant(self) -> Floats:
        """Returns weights with which every point's estimate is 1."""

    def name_of(self, feature: int) -> str: ...

    def encode(self, points: Floats, point: int, vectors: Vectors, row: int) -> None:
        """A kernel that writes the features of one row of `points` into one row of `vectors`."""


@kernel
def _encode_each(encoder: Encoder, points: Floats, vectors: Vectors) -> None:
    for point in range(len(points)):
        encoder.encode(points, point, vectors, point)


def encoded(encoder: Encoder, points: Floats) -> Vectors:
    """Returns the features of each row of `points`."""
    vectors = empty_vectors(len(points), encoder)
    call(_encode_each, encoder, np.ascontiguousarray(points), vectors, work=vectors.x.size)
    return vectors


class ByState(NamedTuple):
    """Features that depend only on the state, or on the pair, and so are worked out once."""

    vectors: Vectors
    in_use: Ints
    """By state, how many features its row lists. It is 0 in a terminal state."""
    by_pair: bool

    def fresh(self) -> Self:
        return self

    def by_state(self) -> Self:
        return self

    @kernel
    def observe(self, simulator: Simulator, t: int) -> None:
        pass

    @kernel
    def count_active(self, state: int) -> int:
        count: int = self.in_use[state]
        return count

    @kernel
    def locate(self, state: int, index: int, t: int) -> tuple[Vectors, int]:
        """Returns the vectors that hold an estimate's x, and its row in them."""
        return self.vectors, index if self.by_pair else state


class ByObservation(NamedTuple):
    """Features of real observations. Where there is none, the centre of a state's bin stands in.

    Most rules read only the last two time steps, whose features are kept. Those of an earlier step
    are worked out again from its observation.
    """

    vectors: Vectors
    """By state."""
    encoder: Encoder
    low: Floats
    width: Floats
    points: Floats
    """The episode's observations by time step, from 0 to 1. Rows never reached take no memory."""
    recent: Vectors
    """A row for an even time step, and one for an odd one."""
    recent_step: Counts
    by_pair: bool = False

    def fresh(self) -> Self:
        """Returns a copy that another episode can use at the same time."""
        recent = empty_vectors(2, self.encoder)
        points, steps = np.zeros(self.points.shape), np.full(2, NONE)
        return self._replace(points=points, recent=recent, recent_step=steps)

    def by_state(self) -> ByState:
        """Returns the features of the bins' centres."""
        states, active = self.vectors.x.shape
        return ByState(self.vectors, np.full(states, active, np.int32), by_pair=False)

    def at(self, observations: Floats) -> Vectors:
        """Returns the features of each row of `observations`."""
        return encoded(self.encoder, ((observations - self.low) / self.width).clip(0, 1))

    @kernel
    def observe(self, simulator: Any, t: int) -> None:
        observation = simulator.observation
        for axis in range(len(self.low)):
            u = (observation[axis] - self.low[axis]) / self.width[axis]
            self.points[t, axis] = min(u, 1.0) if u > 0 else 0.0  # Even NaN stays in range.
        self.recent_step[t & 1] = NONE

    @kernel
    def count_active(self, state: int) -> int:
        count: int = self.recent.x.shape[1]
        return count

    @kernel
    def locate(self, state: int, index: int, t: int) -> tuple[Vectors, int]:
        if t == NONE:
            return self.vectors, state
        if self.recent_step[t & 1] != t:
            self.encoder.encode(self.points, t, self.recent, t & 1)
            self.recent_step[t & 1] = t
        return self.recent, t & 1


class Linear(NamedTuple):
    """The `Features` of a linear estimate. Weight i belongs to feature i % `size`."""

    rows: ByState | ByObservation
    """Where the vectors x come from."""
    first_pair: Ints
    first_weight: Ints
    """By pair, where the weights of its action begin."""
    start: Floats
    """By feature, the weight that it starts with."""
    constant: Floats
    """By feature, weights with which every estimate is 1, as nearly as it can be."""

    @property
    def size(self) -> int:
        """The number of features, for one action."""
        return len(self.start)

    @property
    def max_active(self) -> int:
        return int(self.rows.vectors.x.shape[1])

    def fresh(self) -> Self:
        """Returns the same features, for another agent."""
        return self._replace(rows=self.rows.fresh())

    def new_table(self, holds_q: bool, initial: Floats) -> ValueTable:
        if self.rows.by_pair and not holds_q:
            raise InputError("These features depend on the action, so they suit Q but not V.")
        level = initial[np.abs(initial).argmax()]
        weights = np.tile(self.start + level * self.constant, self._blocks(holds_q))
        table = ValueTable(holds_q, initial, np.zeros(len(initial), np.int64), weights)
        self.fill(table)
        return table

    def _blocks(self, holds_q: bool) -> int:
        return int(self.first_weight.max()) // self.size + 1 if holds_q else 1

    def fill(self, table: ValueTable) -> None:
        actions = Actions(self.first_pair, np.zeros(0, np.bool_))
        by_state = self._replace(rows=self.rows.by_state())
        call(_refresh_rows, by_state, table, actions, work=len(table.values) * self.max_active)

    def matrix(self, by_pair: bool) -> "csr_array":
        """Returns X, with a row for each pair or each state, and a column for each weight."""
        from scipy.sparse import csr_array

        feature, x, _ = self.rows.vectors
        if by_pair and not self.rows.by_pair:
            state = np.repeat(np.arange(len(x)), np.diff(self.first_pair))
            feature, x = feature[state] + self.first_weight[:, None], x[state]
        row, k = np.nonzero(x)
        shape = len(x), self.size * self._blocks(by_pair)
        return csr_array((x[row, k], (row, feature[row, k])), shape=shape)

    def known(self, visits: Counts) -> Flags:
        """Returns which states share a feature with one that was visited."""
        feature, x, _ = self.rows.vectors
        state = np.arange(len(visits))
        if self.rows.by_pair:
            state = np.repeat(state, np.diff(self.first_pair))
        met = np.zeros(self.size, np.bool_)
        met[feature[(x != 0) & (visits[state, None] > 0)]] = True
        known: Flags = visits > 0
        known[state[(met[feature] & (x != 0)).any(axis=1)]] = True
        return known

    @kernel
    def observe(self, simulator: Simulator, t: int) -> None:
        self.rows.observe(simulator, t)

    @kernel
    def refresh_row(self, table: ValueTable, actions: Actions, state: int, t: int) -> None:
        first, stop = state, state + 1
        if table.holds_q:
            first, stop = actions.first_pair[state] + 0, actions.first_pair[state + 1] + 0
        vectors, row = self.rows.locate(state, first, t)
        for index in range(first, stop):
            own_row = index if self.rows.by_pair else row
            table.values[index] = _dot(self, table, state, index, vectors, own_row)

    @kernel
    def estimate_of(self, table: ValueTable, state: int, index: int, t: int) -> float:
        vectors, row = self.rows.locate(state, index, t)
        return _dot(self, table, state, index, vectors, row)

    @kernel
    def add_to(self, table: ValueTable, state: int, index: int, t: int, amount: float) -> float:
        vectors, row = self.rows.locate(state, index, t)
        first, total = self.first_weight[index] if table.holds_q else 0, 0.0
        for k in range(self.rows.count_active(state)):
            feature, x = vectors.entry(row, k)
            table.weights[first + feature] = new = table.weights[first + feature] + amount * x
            total += new * x
        return total

    @kernel
    def count_active(self, state: int, t: int) -> int:
        return self.rows.count_active(state)

    @kernel
    def active_feature(
        self, table: ValueTable, state: int, index: int, t: int, k: int
    ) -> tuple[int, float]:
        vectors, row = self.rows.locate(state, index, t)
        feature, x = vectors.entry(row, k)
        return (self.first_weight[index] if table.holds_q else 0) + feature, x


@kernel
def _dot(
    features: Linear, table: ValueTable, state: int, index: int, vectors: Vectors, row: int
) -> float:
    first, total = features.first_weight[index] if table.holds_q else 0, 0.0
    for k in range(features.rows.count_active(state)):
        feature, x = vectors.entry(row, k)
        total += table.weights[first + feature] * x
    return total


def reads_observations(features: Features) -> TypeGuard[Linear]:
    """Returns whether x belongs to a real observation, and not to its bin."""
    return isinstance(features, Linear) and isinstance(features.rows, ByObservation)


def calls_python(features: Features) -> bool:
    """Returns whether x comes from a Python function at every move, so that no loop compiles."""
    rows = features.rows if isinstance(features, Linear) else None
    return isinstance(rows, ByObservation) and not isinstance(rows.encoder, tuple)


class LinearPolicy(NamedTuple):
    """A policy that acts on real observations, which no probabilities by pair can describe."""

    features: Linear
    weights: Floats
    is_softmax: bool
    """Whether the weights give preferences. Otherwise they give Q, and the policy is greedy."""

    def values_at(self, observations: Floats) -> Floats:
        """Returns Q or the preference, by action and by row of `observations`."""
        rows = self.features.rows
        assert isinstance(rows, ByObservation)
        if observations.shape[1] != len(rows.low) or np.isnan(observations).any():
            raise InputError(f"An observation must be {len(rows.low)} numbers.")
        feature, x, _ = rows.at(observations)
        values: Floats = (self.weights.reshape(-1, self.features.size)[:, feature] * x).sum(axis=2)
        return values


@kernel
def _refresh_rows(features: Linear, table: ValueTable, actions: Actions) -> None:
    for state in range(len(actions.first_pair) - 1):
        features.refresh_row(table, actions, state, NONE)
