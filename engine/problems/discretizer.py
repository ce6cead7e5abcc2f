"""Bins turn a few real numbers into one state. The first variable changes slowest."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from engine.arrays import Counts, Floats
from engine.compiled import kernel
from engine.errors import InputError
from engine.layout import Coordinates, GridPanel, PanelLayout, Place, Slice, SliceAxis
from engine.model import StateActions
from engine.problem import Names
from engine.settings import Integer, Number

MAX_BINS = 10_000
_MAX_TICKS = 10
SPELLING = "a count (6), a count and range (6:-1..1) or rising edges (-1,-0.1,0.1,1)"


class Binning(NamedTuple):
    """How a user asked for one variable to be binned."""

    size: int
    edges: tuple[float, ...] = ()
    """Every edge, or the two ends of equal bins, or none for the variable's own range."""


def read_cut(text: str) -> Binning:
    """Parses a bins setting, in any of the forms that `SPELLING` lists."""
    count, colon, span = text.partition(":")
    parts = span.split("..") if colon else re.split(r"[,\s]+", text.strip("[]() "))
    try:
        if not colon and len(parts) == 1:
            return Binning(Integer(1, MAX_BINS)(parts[0]))
        edges = tuple(map(Number(), parts))
        size = Integer(1, MAX_BINS)(count if colon else str(len(edges) - 1))
        if all(low < high for low, high in pairwise(edges)) and (len(edges) == 2 or not colon):
            return Binning(size, edges)
    except InputError:
        pass
    raise InputError(f"it must be {SPELLING}, for 1 to {MAX_BINS:,} bins.")


@dataclass(frozen=True, eq=False)
class Variable:
    """A bin holds its lower edge. The outer bins also hold all that lies beyond them."""

    name: str
    edges: Floats
    whole: bool = False
    """Whether each bin is one whole number, which is its lower edge."""

    @classmethod
    def binned(cls, name: str, cut: Binning, low: float, high: float) -> Self:
        """`low` and `high` are the range to use if the cut has none."""
        edges = cut.edges or (low, high)
        if len(edges) == 2:
            return cls(name, np.linspace(edges[0], edges[1], cut.size + 1))
        return cls(name, np.array(edges))

    @property
    def size(self) -> int:
        return len(self.edges) - 1

    @property
    def centres(self) -> Floats:
        """The number that stands for each bin."""
        return self.edges[:-1] if self.whole else (self.edges[:-1] + self.edges[1:]) / 2

    @cached_property
    def ticks(self) -> tuple[str, ...]:
        """A short label for each bin, on an axis.

        Each of a few bins has its centre. Of many, only those that hold a round number have one.
        """
        if self.whole:
            return tuple(f"{edge:.0f}" for edge in self.edges[:-1])
        if self.size > _MAX_TICKS:
            return self._round_ticks()
        centres = self.centres
        rounded = np.array([float(f"{centre:.2g}") for centre in centres])
        inside = (self.edges[:-1] < rounded) & (rounded < self.edges[1:])
        return self._formatted(rounded if inside.all() else centres)

    def _round_ticks(self) -> tuple[str, ...]:
        low, high = self.edges[0], self.edges[-1]
        least = max((high - low) / _MAX_TICKS, 1e-12)
        power = 10.0 ** math.floor(math.log10(least))
        step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)
        # The slack keeps a round number that is also an edge in the bin above, despite rounding.
        slack = 1e-9
        numbers = step * np.arange(math.ceil(low / step - slack), high / step + slack)
        bins = np.searchsorted(self.edges[1:-1], numbers + slack * step, "right")
        labels = dict(zip(bins.tolist(), self._formatted(numbers), strict=True))
        return tuple(labels.get(number, "") for number in range(self.size))

    @cached_property
    def spans(self) -> tuple[str, ...]:
        """The range of each bin, in words."""
        if self.whole:
            return self.ticks
        if not (inner := self._formatted(self.edges[1:-1])):
            return ("any",)
        between = (f"{low} to {high}" for low, high in pairwise(inner))
        return (f"below {inner[0]}", *between, f"from {inner[-1]}")

    def _formatted(self, numbers: Floats) -> tuple[str, ...]:
        """Formats numbers to two digits of the narrowest bin's width, so that no two look alike."""
        narrowest = max(float(np.diff(self.edges).min()), 1e-12)
        decimals = 1 - math.floor(math.log10(narrowest))
        return tuple(f"{round(number, decimals) + 0.0:.12g}" for number in numbers.tolist())


class Edges(NamedTuple):
    """The inner edges of every variable, end to end, as compiled code takes them."""

    inner: Floats
    first: Counts
    low: Floats
    bins_a_unit: Floats
    """With `low`, this gives the bin at once if bins are equal, and otherwise a place to start."""

    @kernel
    def state_of(self, numbers: Floats) -> int:
        state = 0
        for variable in range(len(numbers)):
            first, number = self.first[variable], numbers[variable]
            last = self.first[variable + 1] - first
            guess = (number - self.low[variable]) * self.bins_a_unit[variable]
            found = int(min(guess, last)) if guess > 0 else 0  # Even NaN stays in range.
            while found < last and number >= self.inner[first + found]:
                found += 1
            while found > 0 and number < self.inner[first + found - 1]:
                found -= 1
            state = state * (last + 1) + found
        return state


@dataclass(frozen=True, eq=False)
class Bins:
    variables: tuple[Variable, ...]

    @cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(variable.size for variable in self.variables)

    @property
    def states(self) -> int:
        return math.prod(self.shape)

    @property
    def are_real(self) -> bool:
        """Whether any variable is a real number, so that a state is less than an observation."""
        return not all(variable.whole for variable in self.variables)

    @property
    def names(self) -> Names:
        return Names(self.states, self._name)

    @property
    def edges(self) -> Edges:
        inner = [variable.edges[1:-1] for variable in self.variables]
        low, high = np.array([variable.edges[[0, -1]] for variable in self.variables], float).T
        first, width = np.cumsum([0, *map(len, inner)]), np.maximum(high - low, 1e-12)
        return Edges(np.concatenate(inner), first, low.copy(), self.shape / width)

    def of(self, state: int) -> tuple[int, ...]:
        """Returns a state's bin in each variable."""
        return tuple(map(int, np.unravel_index(state, self.shape)))

    def _name(self, state: int) -> str:
        held = zip(self.variables, self.of(state), strict=True)
        return ",".join(v.ticks[number] if v.whole else str(number) for v, number in held)


@dataclass(frozen=True, eq=False, kw_only=True)
class SlicedLayout(PanelLayout):
    """Two variables on a panel, rising to the right and upwards, at chosen values of the others.

    The first two slice axes choose those that go across and up. With more than two variables, each
    then has an axis that chooses its value, which has no effect while it is shown.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of values of each variable."""
        raise NotImplementedError

    def shown(self, chosen: Slice) -> tuple[int, int]:
        """Returns the variables that go across and up. They differ, unless there is only one."""
        across, up = chosen[:2] or (0, 0)
        return across, (up + (up == across)) % len(self.shape)

    def active_axes(self, chosen: Slice) -> list[int]:
        shown = self.shown(chosen)
        return [axis for axis in range(len(self.slice_axes)) if axis - 2 not in shown]

    def next_slice(self, chosen: Slice, axis: int, by: int) -> Slice:
        """Skips the option that would put one variable both across and up."""
        following = super().next_slice(chosen, axis, by)
        if following[0] == following[1]:
            return super().next_slice(following, axis, by)
        return following

    def describe_slice(self, chosen: Slice) -> list[str]:
        return [self._describe_axis(axis, chosen) for axis in self.active_axes(chosen)[2:]]


@dataclass(frozen=True, eq=False, kw_only=True)
class BinsLayout(SlicedLayout):
    """A cell for every bin. Two variables or fewer have no slice axes."""

    bins: Bins

    @classmethod
    def showing(cls, bins: Bins, glyphs: Sequence[str], across: int = 0, up: int = 1) -> Self:
        names = tuple(variable.name for variable in bins.variables)
        slice_axes = (
            SliceAxis("across", names, across),
            SliceAxis("up", names, up),
            *(SliceAxis(v.name, v.spans, v.size // 2) for v in bins.variables),
        )
        return cls(bins=bins, glyphs=glyphs, slice_axes=slice_axes if len(names) > 2 else ())

    @property
    def shape(self) -> tuple[int, ...]:
        return self.bins.shape

    @property
    def real_variables(self) -> int:
        return len(self.bins.variables) if self.bins.are_real else 0

    def coordinates(self, choices: StateActions) -> Coordinates:
        """Returns the bins' centres. The ith of n whole numbers, from 1, is at i / n."""
        variables = self.bins.variables
        low, high = ranges = np.array([v.edges[[0, -1]] - v.whole for v in variables]).T
        centres = np.stack(np.meshgrid(*(v.centres for v in variables), indexing="ij"), axis=-1)
        points = (centres.reshape(-1, len(variables)) - low) / np.maximum(high - low, 1e-300)
        part = np.zeros(len(points), np.int32)
        return Coordinates(points, part, ranges=ranges if self.bins.are_real else None)

    def panels(self, chosen: Slice) -> tuple[GridPanel, ...]:
        across, up = self.shown(chosen)
        columns_by, rows_by = self.bins.variables[across], self.bins.variables[up]
        flat = across == up
        shape = (1 if flat else rows_by.size, columns_by.size)
        rows, columns = np.indices(shape, np.int32).reshape(2, -1)
        held = dict(enumerate(chosen[2:])) | {up: shape[0] - 1 - rows, across: columns}
        states = np.ravel_multi_index([held[v] for v in sorted(held)], self.bins.shape)
        panel = GridPanel(
            np.zeros(shape, np.uint8),
            np.asarray(states, np.int32),
            rows,
            columns,
            row_labels=() if flat else rows_by.ticks[::-1],
            column_labels=columns_by.ticks,
            row_axis="" if flat else rows_by.name,
            column_axis=columns_by.name,
        )
        return (panel,)

    def place(self, state: int, chosen: Slice) -> Place:
        across, up = self.shown(chosen)
        held = self.bins.of(state)
        return Place(0, 0 if across == up else self.bins.shape[up] - 1 - held[up], held[across])

    def slice_showing(self, state: int, chosen: Slice) -> Slice:
        return chosen and (*chosen[:2], *self.bins.of(state))
