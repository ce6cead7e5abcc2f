"""Where states sit in a picture. Screens and figures both draw from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from engine.arrays import NONE, Flags, Floats, Ints


class Terrain(IntEnum):
    FLOOR = 0
    WALL = 1
    START = 2
    GOAL = 3
    PIT = 4
    """Ends the episode, and is no goal."""
    CLIFF = 5
    """Sends the agent back to a start."""
    PENALTY = 6
    BONUS = 7


class Place(NamedTuple):
    sheet: int
    row: int
    column: int


class SliceAxis(NamedTuple):
    """Chooses a slice of a problem that has more than two dimensions."""

    name: str
    options: tuple[str, ...]
    default: int = 0


Slice: TypeAlias = tuple[int, ...]
"""The chosen option of each dial."""


@dataclass(frozen=True, eq=False)
class GridPanel:
    """One rectangle of cells. `states[i]` sits at `rows[i]`, `columns[i]`; several may share."""

    terrain: NDArray[np.uint8]
    states: Ints
    rows: Ints
    columns: Ints
    title: str = ""
    row_labels: Sequence[str] = ()
    column_labels: Sequence[str] = ()
    row_axis: str = ""
    column_axis: str = ""
    letters: Mapping[tuple[int, int], str] = field(default_factory=dict)
    """One character to show on a cell, by row and column."""
    fences: Flags | None = None
    """Which cells have a thin wall on their right."""
    shared: bool = False
    """Whether some cells hold more than one state."""

    def cells(self, values: Floats) -> Ints:
        """The state shown in each cell, or NONE. Of several it is the one of highest value."""
        cells = np.full(self.terrain.shape, NONE, np.int32)
        rank = np.nan_to_num(values[self.states], nan=-np.inf) if self.shared else None
        order = slice(None) if rank is None else np.argsort(rank, kind="stable")
        cells[self.rows[order], self.columns[order]] = self.states[order]
        return cells

    def totals(self, amounts: Floats) -> Floats:
        """An amount by state, summed in each cell."""
        totals = np.zeros(self.terrain.shape)
        np.add.at(totals, (self.rows, self.columns), amounts[self.states])
        return totals


class Layout:
    """A problem with no geometry, which is shown as a table. Other layouts build on it."""


@dataclass(frozen=True, eq=False)
class LineLayout(Layout):
    """States along one axis, and actions that are amounts."""

    state_axis: str
    action_axis: str
    amounts: Ints
    """By action."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelLayout(Layout):
    """States in the cells of one or more sheets."""

    glyphs: Sequence[str]
    """One character for each action."""
    slice_axes: tuple[SliceAxis, ...] = ()
    value_range: tuple[float, float] | None = None
    """A fixed colour scale, where values have a natural one."""

    @property
    def default_slice(self) -> Slice:
        return tuple(dial.default for dial in self.slice_axes)

    def sheets(self, chosen: Slice) -> tuple[GridPanel, ...]:
        raise NotImplementedError

    def place(self, state: int, chosen: Slice) -> Place:
        """Where a state sits, or would sit if the dials were turned to it."""
        raise NotImplementedError

    def slice_showing(self, state: int, chosen: Slice) -> Slice:
        """The slice nearest to `chosen` that holds a state."""
        return chosen


@dataclass(frozen=True, eq=False, kw_only=True)
class FixedLayout(PanelLayout):
    """A few small sheets that between them hold each state once, as blackjack's tables do."""

    fixed: tuple[GridPanel, ...]

    def sheets(self, chosen: Slice) -> tuple[GridPanel, ...]:
        return self.fixed

    def place(self, state: int, chosen: Slice) -> Place:
        return next(
            Place(number, int(sheet.rows[i]), int(sheet.columns[i]))
            for number, sheet in enumerate(self.fixed)
            for i in np.flatnonzero(sheet.states == state)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class MapLayout(PanelLayout):
    """One map with a cell for each state. Dials tell apart the states that share a cell."""

    terrain: NDArray[np.uint8]
    rows: Ints
    columns: Ints
    slice_options: tuple[Ints, ...] = ()
    """For each dial, each state's option. An option that no state has shows them all."""
    fences: Flags | None = None

    def letters(self, chosen: Slice) -> Mapping[tuple[int, int], str]:
        return {}

    def sheets(self, chosen: Slice) -> tuple[GridPanel, ...]:
        shown, shared = np.ones(len(self.rows), np.bool_), False
        for options, option in zip(self.slice_options, chosen, strict=True):
            if (matching := options == option).any():
                shown &= matching
            else:
                shared = True
        sheet = GridPanel(
            self.terrain,
            np.flatnonzero(shown).astype(np.int32),
            self.rows[shown],
            self.columns[shown],
            letters=self.letters(chosen),
            fences=self.fences,
            shared=shared,
        )
        return (sheet,)

    def place(self, state: int, chosen: Slice) -> Place:
        return Place(0, int(self.rows[state]), int(self.columns[state]))

    def slice_showing(self, state: int, chosen: Slice) -> Slice:
        return tuple(
            int(options[state]) if (options == option).any() else option
            for options, option in zip(self.slice_options, chosen, strict=True)
        )
