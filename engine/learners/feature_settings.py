"""The settings that choose a learner's features, and the features that they stand for."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.errors import InputError, unknown
from engine.layout import Coordinates
from engine.learners.encoders import basis, tile_coding
from engine.learners.features import TABULAR, Features
from engine.learners.linear import (
    ByObservation,
    ByState,
    Encoder,
    Linear,
    Vectors,
    empty_vectors,
    encoded,
)
from engine.problem import FeatureMatrix, Names, Problem
from engine.settings import Condition, Integer, Setting, Values, when

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TABLE = "table"
ON_COORDINATES = ("groups", "tiles", "fourier", "polynomial")
BUILT_IN = (TABLE, *ON_COORDINATES)
USERS_FEATURES: dict[str, Callable[[Problem], FeatureMatrix | Encoder]] = {}
"""What makes the features of each function that the user has registered."""
MAX_WEIGHTS = 5_000_000
MAX_ENTRIES = 20_000_000
"""The most active features of all the states together."""

FEATURES = Setting(
    "features",
    str,
    TABLE,
    "What the estimates are linear in: table, groups, tiles, fourier, polynomial, or your own.",
    study_values="table tiles fourier",
)
GROUPS = Setting(
    "groups",
    Integer(1, 10_000),
    "10",
    "For features=groups, the groups along each coordinate.",
    when("features", "groups"),
    dial="1 2 3 4 5 10 20 50 100",
    study_values="2 5 20",
)
TILINGS = Setting(
    "tilings",
    Integer(1, 1000),
    "8",
    "For features=tiles, the number of tilings, each shifted by part of a tile.",
    when("features", "tiles"),
    dial="1 2 4 8 16 32 50",
    study_values="1 4 16",
)
TILES = Setting(
    "tiles",
    Integer(1, 10_000),
    "8",
    "For features=tiles, the tiles that cover each coordinate.",
    when("features", "tiles"),
    dial="1 2 3 4 5 6 8 12 16",
    study_values="2 4 8",
)
ORDER = Setting(
    "order",
    Integer(0, 1000),
    "5",
    "For features=fourier or polynomial, the highest frequency or power of each coordinate.",
    Condition(
        lambda values: values["features"] in ("fourier", "polynomial"),
        "unless features is fourier or polynomial",
    ),
    dial="0 1 2 3 5 7 10 20",
    study_values="1 3 5",
)
FEATURE_SETTINGS = (FEATURES, GROUPS, TILINGS, TILES, ORDER)


class _Request(NamedTuple):
    """The values of `FEATURE_SETTINGS`."""

    features: str
    groups: int
    tilings: int
    tiles: int
    order: int
    users: Callable[[Problem], FeatureMatrix | Encoder] | None
    """What the name stands for, if it is the user's. They may register another under it."""


class _FeatureSet(NamedTuple):
    linear: Linear
    name_of: Callable[[int], str]


def uses_features(settings: Values) -> bool:
    """Returns whether a run with these settings has anything but a plain table."""
    return bool(settings.get("features", TABLE) != TABLE)


def features_of(problem: Problem, settings: Values) -> Features:
    """Returns the features that an algorithm's settings ask for."""
    return linear_features(problem, settings).fresh() if uses_features(settings) else TABULAR


def linear_features(problem: Problem, settings: Values) -> Linear:
    """Returns the features of settings that ask for more than a table."""
    return _feature_set(problem, _request(settings)).linear


def feature_matrix(problem: Problem, settings: Values, by_pair: bool) -> "csr_array":
    """Returns X, with a row for each pair or each state, and a column for each weight."""
    if uses_features(settings):
        return linear_features(problem, settings).matrix(by_pair)
    from scipy.sparse import csr_array, diags_array

    choices = problem.choices
    ones = np.ones(choices.pairs) if by_pair else choices.nonterminal().astype(np.float64)
    return csr_array(diags_array(ones))


def feature_names(problem: Problem, settings: Values) -> Sequence[str]:
    """Returns a short name for each feature. Weight i belongs to feature i % their number."""
    linear, name_of = _feature_set(problem, _request(settings))
    return Names(linear.size, name_of)


def best_return_with(problem: Problem, settings: Values) -> float | None:
    """Returns the most that a policy on a run's features earns, if the problem knows that."""
    own = problem.features.get(settings.get("features", TABLE))
    return own().best_return if own and not problem.time_limit else None


def _request(settings: Values) -> _Request:
    values = [settings[setting.name] for setting in FEATURE_SETTINGS]
    return _Request._make([*values, USERS_FEATURES.get(settings["features"])])


@lru_cache(maxsize=4)
def _feature_set(problem: Problem, request: _Request) -> _FeatureSet:
    name = request.features
    if request.users:
        if isinstance(made := request.users(problem), FeatureMatrix):
            return _from_matrix(problem, made)
        coordinates = problem.layout.coordinates(problem.choices)
        assert coordinates is not None
        return _on_coordinates(problem, coordinates, made)
    if name in problem.features:
        return _from_matrix(problem, problem.features[name]())
    if name not in ON_COORDINATES:
        raise unknown("kind of features", name, (*BUILT_IN, *problem.features, *USERS_FEATURES))
    coordinates = problem.layout.coordinates(problem.choices)
    if coordinates is None:
        others = " or ".join((TABLE, *problem.features))
        raise InputError(
            f"The states of {problem.name} have no coordinates, which features={name} needs. "
            f"Use {others}, or a function of your own."
        )
    return _on_coordinates(problem, coordinates, _encoder(problem, coordinates, request))


def _encoder(problem: Problem, coordinates: Coordinates, request: _Request) -> Encoder:
    name, groups, tilings, tiles, order, _ = request
    dimensions = coordinates.points.shape[1]
    if name in ("groups", "tiles"):
        tilings, tiles = (1, groups) if name == "groups" else (tilings, tiles)
        encoder = tile_coding(dimensions, tilings, tiles)
        _check_size(problem, request, encoder.size * len(coordinates.parts), tilings)
        return encoder
    size = (order + 1) ** dimensions
    _check_size(problem, request, size * len(coordinates.parts), size)
    return basis(dimensions, order, name == "fourier")


def _check_size(problem: Problem, request: _Request, size: int, active: int) -> None:
    weights, entries = size * len(problem.action_names), active * problem.choices.states
    smaller = {"groups": "fewer groups", "tiles": "fewer tiles or tilings"}
    remedy = f"Use {smaller.get(request.features, 'a lower order')}."
    if weights > MAX_WEIGHTS:
        raise InputError(
            f"These features need {weights:,} weights, and the limit is {MAX_WEIGHTS:,}. {remedy}"
        )
    if entries > MAX_ENTRIES:
        raise InputError(
            f"Each of {problem.choices.states:,} states would have {active:,} features, and the "
            f"limit is {MAX_ENTRIES:,} in all. {remedy}"
            + (" Or use fewer bins, which are only drawn." if problem.layout.real_variables else "")
        )


def _on_coordinates(problem: Problem, coordinates: Coordinates, encoder: Encoder) -> _FeatureSet:
    points, part, parts, ranges = coordinates
    nonterminal, size = problem.choices.nonterminal(), encoder.size
    vectors = encoded(encoder, points.clip(0, 1))
    vectors.feature[:] += part[:, None] * size
    vectors.x[~nonterminal] = 0
    rows: ByState | ByObservation
    if ranges is None:
        rows = ByState(vectors, (nonterminal * encoder.active).astype(np.int32), False)
    else:
        low, high = np.ascontiguousarray(ranges)
        by_step, recent = np.zeros((problem.horizon + 1, len(low))), empty_vectors(2, encoder)
        rows = ByObservation(vectors, encoder, low, high - low, by_step, recent, np.full(2, NONE))
    constant = np.tile(encoder.constant(), len(parts))

    def name_of(number: int) -> str:
        return ", ".join(filter(None, (parts[number // size], encoder.name_of(number % size))))

    return _FeatureSet(_linear(problem, rows, np.zeros(len(constant)), constant), name_of)


def _from_matrix(problem: Problem, matrix: FeatureMatrix) -> _FeatureSet:
    choices, dense = problem.choices, np.array(matrix.x, np.float64)
    state = choices.state_of_pair() if matrix.by_pair else np.arange(choices.states)
    nonterminal = choices.nonterminal()[state]
    dense[~nonterminal] = 0
    count = np.zeros(choices.states, np.int32)
    np.maximum.at(count, state, np.count_nonzero(dense, axis=1))
    feature = np.argsort(dense == 0, axis=1, kind="stable")[:, : max(1, count.max())]
    vectors = Vectors(feature.astype(np.int32), np.take_along_axis(dense, feature, axis=1))
    constant = np.linalg.lstsq(dense, nonterminal.astype(np.float64))[0].astype(np.float64)
    start = np.zeros(dense.shape[1]) if matrix.weights is None else matrix.weights
    linear = _linear(problem, ByState(vectors, count, matrix.by_pair), start, constant)
    return _FeatureSet(linear, lambda n: matrix.names[n] if matrix.names else f"x{n + 1}")


def _linear(
    problem: Problem, rows: ByState | ByObservation, start: Floats, constant: Floats
) -> Linear:
    choices, block = problem.choices, 0 if rows.by_pair else len(start)
    first_weight = choices.action.astype(np.int32) * block
    return Linear(rows, choices.first_pair, first_weight, np.array(start, np.float64), constant)
