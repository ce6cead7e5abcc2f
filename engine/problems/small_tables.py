"""What the problems that list their outcomes one by one have in common."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Ints
from engine.layout import FixedLayout, GridPanel
from engine.model import Model, build_model


class Outcome(NamedTuple):
    state: int
    action: int
    probability: float
    next_state: int
    reward: float = 0.0
    terminated: bool = False


class Axis(NamedTuple):
    name: str
    labels: Sequence[object]


def model_of(
    states: Sequence[str], actions: Sequence[str], outcomes: Iterable[Outcome], start: ArrayLike
) -> Model:
    columns = dict(zip(Outcome._fields, zip(*outcomes, strict=True), strict=True))
    return build_model(states, actions, start=start, **columns)


def only_at(state: int, states: int) -> Ints:
    """Returns the start weights of a problem that always begins in one state."""
    weights = np.zeros(states, np.int32)
    weights[state] = 1
    return weights


def rectangle(glyphs: str, rows: Axis, columns: Axis) -> FixedLayout:
    """Lays out states that are numbered row by row, with the first row at the bottom."""
    shape = len(rows.labels), len(columns.labels)
    row, column = np.indices(shape, np.int32)
    panel = GridPanel(
        np.zeros(shape, np.uint8),
        np.arange(row.size, dtype=np.int32),
        row[::-1].ravel(),
        column.ravel(),
        row_labels=[str(label) for label in reversed(rows.labels)],
        column_labels=[str(label) for label in columns.labels],
        row_axis=rows.name,
        column_axis=columns.name,
    )
    return FixedLayout(glyphs=glyphs, fixed=(panel,))
