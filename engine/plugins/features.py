"""Features from a user's function of a state, or of a state and an action."""

import ast
import inspect
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.layout import MapLayout
from engine.learners.feature_settings import MAX_ENTRIES
from engine.learners.linear import Encoder, Vectors
from engine.plugins.errors import explained
from engine.problem import FeatureMatrix, Problem
from engine.typed_text import printable


class UserFeatures:
    """A function that returns a list of numbers, or a dictionary of them by name."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        parameters = inspect.signature(function).parameters.values()
        self._arguments = sum(each.default is each.empty for each in parameters)
        if self._arguments not in (1, 2):
            raise InputError(f"{function.__name__} must take (state) or (state, action).")

    def __call__(self, problem: Problem) -> FeatureMatrix | Encoder:
        if problem.layout.real_variables:
            if self._arguments == 2:
                raise InputError(
                    f"On real observations, {self.function.__name__} must take only the "
                    "observation. Each action then has weights of its own."
                )
            return _ObservationEncoder(self, problem)
        choices, actions = problem.choices, [*map(_literal, problem.action_names)]
        if self._arguments == 1:
            nonterminal = enumerate(choices.nonterminal())
            rows = (self.of(_state(problem, s)) if goes_on else {} for s, goes_on in nonterminal)
            return self.matrix(rows, choices.states)
        pairs = zip(choices.state_of_pair().tolist(), choices.action, strict=True)
        rows = (self.of(_state(problem, state), actions[action]) for state, action in pairs)
        return self.matrix(rows, choices.pairs)._replace(by_pair=True)

    def of(self, *arguments: object) -> dict[str, float]:
        """Returns the function's features by name."""
        with explained(self.function.__code__.co_filename):
            given = self.function(*arguments)
        with suppress(TypeError, ValueError):
            if not isinstance(given, Mapping):
                given = {f"x{n}": x for n, x in enumerate(np.ravel(given).tolist(), 1)}
            features = {printable(str(name)): float(x) for name, x in given.items()}
            if np.isfinite(list(features.values())).all():
                return features
        raise InputError(
            f"{self.function.__name__}({printable(', '.join(map(repr, arguments)))}) must return "
            "finite numbers, in a list or in a dictionary by name."
        )

    def matrix(self, rows: Iterable[dict[str, float]], count: int) -> FeatureMatrix:
        """Returns the matrix of `count` rows. A feature that a row lacks is 0 there."""
        columns: dict[str, Floats] = {}
        for row, features in enumerate(rows):
            for name, x in features.items():
                if name not in columns:
                    if (len(columns) + 1) * count > MAX_ENTRIES:
                        raise InputError(
                            f"{self.function.__name__} gives over {len(columns):,} features, "
                            f"which is the limit for {count:,} states or pairs."
                        )
                    columns[name] = np.zeros(count)
                columns[name][row] = x
        if not columns:
            raise InputError(f"{self.function.__name__} gives no features.")
        return FeatureMatrix(np.column_stack([*columns.values()]), names=[*columns])


class _ObservationEncoder:
    """An `Encoder` that calls the user's function. It is no tuple, so it is never compiled."""

    def __init__(self, user: UserFeatures, problem: Problem) -> None:
        coordinates = problem.layout.coordinates(problem.choices)
        assert coordinates is not None and coordinates.ranges is not None
        self._user, (self._low, self._high) = user, coordinates.ranges
        points = coordinates.points
        self._centres = user.matrix(map(self._at, points), len(points))
        self._column = {name: column for column, name in enumerate(self._centres.names)}
        self.size = self.active = len(self._column)

    def _at(self, point: Floats) -> dict[str, float]:
        return self._user.of(self._low + point * (self._high - self._low))

    @property
    def is_binary(self) -> bool:
        return False

    def constant(self) -> Floats:
        x = self._centres.x
        return np.asarray(np.linalg.lstsq(x, np.ones(len(x)))[0], np.float64)

    def name_of(self, feature: int) -> str:
        return self._centres.names[feature]

    def encode(self, points: Floats, point: int, vectors: Vectors, row: int) -> None:
        feature, x = np.asarray(vectors.feature)[row], np.asarray(vectors.x)[row]
        feature[:], x[:] = range(self.size), 0
        for name, value in self._at(np.asarray(points)[point]).items():
            if name not in self._column:
                raise InputError(
                    f"{self._user.function.__name__} gave a new feature, {name}. "
                    "Return every feature for every observation, with 0 where it is not active."
                )
            x[self._column[name]] = value


def _state(problem: Problem, state: int) -> object:
    """Returns a state as the user knows it: the value that it is named by, or its cell."""
    layout, value = problem.layout, _literal(problem.state_names[state])
    if isinstance(value, str) and isinstance(layout, MapLayout) and not layout.slice_axes:
        return layout.place(state, ()).cell
    return value


def _literal(name: str) -> object:
    """Returns the number or the tuple that a name spells, or else the name."""
    try:
        return ast.literal_eval(name)
    except (ValueError, TypeError, SyntaxError):
        return name
