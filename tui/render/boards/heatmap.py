"""What a board shows of each state, with its colour scale and the style of its numbers."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.debugger.run_view import RunView
from engine.debugger.weights import ActiveFeature
from engine.typed_text import with_minus
from tui.render.numbers import count, format_number, short
from tui.render.palette import Palette
from tui.render.text import Line, Part, line

MOVED = "•"
"""The mark of a state whose estimate the last move changed, through its features."""
_OUTLIERS = 0.02
"""The share of low values that may fall off a scale, so that a few do not squash the rest."""
_MAX_STRETCH = 1.5
"""They stay on it if that makes it at most so many times as long."""
_MAX_SWATCHES = 12
_MAX_EXTRA_DECIMALS = 2
_MIN_SPAN = 1e-290
"""Dividing by anything smaller may overflow."""


class Scale(NamedTuple):
    low: float
    high: float
    signed: bool = False
    log: bool = False
    more_below: bool = False
    """With `more_above`, whether some amounts lie beyond that end."""
    more_above: bool = False

    def levels(self, amounts: Floats, steps: int) -> Ints:
        """Returns a level below `steps` for each amount, or NONE for NaN."""
        low, high, scaled = self.low, self.high, np.clip(amounts, self.low, self.high)
        if self.log:
            low, high, scaled = math.log(low), math.log(high), np.log(scaled)
        shares = np.nan_to_num((scaled - low) / (high - low))
        levels = np.minimum((shares * steps).astype(np.int32), steps - 1)
        return np.where(np.isnan(amounts), NONE, levels)

    def shades(self, amounts: Floats, steps: int) -> Ints:
        """Returns levels on a colour ramp. The shorter side of zero gets more than its share."""
        if (zero := self._place_of_zero()) is None:
            return self.levels(amounts, steps)
        shares = np.interp(amounts, (self.low, 0, self.high), (0, zero, 1))
        return Scale(0, 1).levels(shares, steps)

    def _place_of_zero(self) -> float | None:
        """Returns how far along a ramp zero lies, if the ramp is stretched on one side of it."""
        if not self.low < 0 < self.high or self.low == -self.high:
            return None
        below, above = math.sqrt(-self.low), math.sqrt(self.high)
        return below / (below + above)

    def union(self, other: "Scale") -> "Scale":
        return self._replace(
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            more_below=self.more_below or other.more_below,
            more_above=self.more_above or other.more_above,
        )

    def noting(self, amounts: Floats) -> "Scale":
        """Returns the same scale, with a note of the ends that some of these amounts lie beyond."""
        slack = 1e-6 * (self.high - self.low)
        below, above = amounts < self.low - slack, amounts > self.high + slack
        return self._replace(more_below=bool(below.any()), more_above=bool(above.any()))

    def legend(self, palette: Palette) -> Line:
        low, high = (
            count(v) if abs(v) >= 1000 else format_number(v, 3) for v in (self.low, self.high)
        )
        low, high = f"≤{low}" if self.more_below else low, f"≥{high}" if self.more_above else high
        fills = palette.ramp(self.signed)
        fills = fills[:: 1 + len(fills) // _MAX_SWATCHES]
        ramp: list[Part] = [(" ", style) for style in fills] if palette.colours else ["0…9"]
        if palette.colours and (zero := self._place_of_zero()) is not None:
            place = int(zero * len(fills))
            ramp[place] = "0", fills[place]
        return line(
            (f"{low} ", palette.muted),
            *ramp,
            (f" {high} log" if self.log else f" {high}", palette.muted),
        )


def scale_over(*amounts: Floats, signed: bool = False, log: bool = False) -> Scale:
    """Returns a scale for these amounts. Its ends are round, so it seldom changes in a run."""
    sample = np.concatenate([some[:: 1 + len(some) // 20_000] for some in amounts])
    sample = sample[np.isfinite(sample) & (sample > 0 if log else True)]
    if not len(sample):
        return Scale(1, 10, log=True) if log else Scale(-1 if signed else 0, 1, signed)
    tops = [np.max(some, initial=-np.inf, where=np.isfinite(some)) for some in amounts]
    low, high = float(np.quantile(sample, _OUTLIERS, method="lower")), float(max(tops))
    if not log and high - sample.min() <= _MAX_STRETCH * (high - low):
        low = float(sample.min())
    if log:
        high = 10.0 ** math.ceil(math.log10(high))
        return Scale(
            min(max(10.0 ** math.floor(math.log10(low)), high / 1e6), high / 10), high, log=True
        )
    size = max(-float(sample.min()), high) if signed else high - low
    if size <= 1e-13 * max(abs(low), abs(high)) or size < _MIN_SPAN:
        span = abs(low) if abs(low) >= _MIN_SPAN else 1
        return Scale(-1, 1, True) if signed else Scale(low, low + span)
    unit = 10.0 ** math.floor(math.log10(size / 4))
    if signed:
        size = math.ceil(size / unit) * unit
        return Scale(-size, size, True)
    scale = Scale(math.floor(low / unit + 1e-9) * unit, math.ceil(high / unit - 1e-9) * unit)
    return scale.noting(sample)


class RolloutPath(NamedTuple):
    """The states of a rollout, in one of the series' colours."""

    colour: int
    states: Sequence[int]
    """The last is NONE if the episode ended without a move to another state."""
    name: str = "path"


@dataclass(frozen=True, eq=False)
class Heatmap:
    run_view: RunView
    title: str
    amounts: Floats
    """The number of each state, or NaN where there is nothing to show."""
    scale: Scale
    shown_actions: Ints
    blank: str = "unvisited"
    """What NaN means."""
    heading: str = ""
    """The text above the board, if that is not the title."""
    shows: Literal["amounts", "policy", "action values", "world"] = "amounts"
    """What fills a cell. A policy has hues and no numbers. The world is the problem alone."""
    summed: bool = False
    """Whether a cell that holds several states shows their total, not the best of them."""
    marks: Mapping[str, tuple[str, Flags]] = field(default_factory=dict)
    """Each mark's character, with its meaning and the states that have it."""
    muted: Flags | None = None
    """The states in which two compared runs agree."""
    route: Sequence[int] = ()
    """The states on the policy's likeliest way from the start."""
    agent: int = NONE
    trail: Sequence[int] = ()
    """The states that the agent has just left, oldest first."""
    paths: Sequence[RolloutPath] = ()
    """Rollouts to show in place of the amounts."""
    features: Sequence[ActiveFeature] = ()
    """The active features at the cursor."""

    @property
    def caption(self) -> str:
        return self.heading or self.title

    @property
    def quantity(self) -> str:
        """The name of the amounts, in one word."""
        if self.shows == "amounts":
            word = self.title.removeprefix("Last ").split()[0]
            return word if word == "Q" else word.lower()
        return "lead" if self.shows == "policy" else "value"

    def mark(self, state: int) -> str:
        if state == self.agent:
            return "@"
        return next((mark for mark, (_, states) in self.marks.items() if states[state]), "")


class NumberStyle(NamedTuple):
    """The decimals of the numbers on a scale. Small ones get more, if they would show one digit."""

    room: int
    decimals: int | None
    """None where each number is as precise as fits."""
    factor: float = 1.0
    """Numbers that are too small to write are multiplied by this."""
    below_one: bool = False
    """Whether the zero before the point is left out."""

    @classmethod
    def of(cls, scale: Scale, room: int) -> "NumberStyle | None":
        """Returns None if the numbers on a scale cannot be told apart in so little room."""
        if scale.log:
            return cls(room, None) if room >= 3 else None
        size = max(abs(scale.low), abs(scale.high))
        factor = 10.0 ** (2 - math.ceil(math.log10(size))) if size < 0.05 else 1.0
        size *= factor
        digits = len(f"{size * 0.99:.0f}") if size > 1 else 0
        spare = room - digits - (scale.low < 0)
        if spare < 0 or (size <= 3 and spare < 2):
            return cls(room, None) if room >= 4 else None
        wanted = 2 if 1 < size <= 10 else 3 - digits
        return cls(room, max(0, min(spare - 1, wanted)), factor, not digits)

    def write(self, amount: float, taken: int = 0) -> str:
        """Returns an amount as text. Extra decimals leave `taken` characters of the room free."""
        amount *= self.factor
        if self.decimals is None or not math.isfinite(amount):
            return short(amount, self.room)
        decimals = self.decimals
        text = self._with_decimals(amount, decimals, self.room)
        while decimals < _MAX_EXTRA_DECIMALS and abs(amount) < 10 ** (1 - decimals):
            decimals += 1
            if (
                len(finer := self._with_decimals(amount, decimals, self.room - taken))
                > self.room - taken
            ):
                break
            if round(amount, decimals) != round(amount, decimals - 1):
                text = finer
        return text if len(text) <= self.room else short(amount, self.room)

    def _with_decimals(self, amount: float, decimals: int, room: int) -> str:
        if not (rounded := round(amount, decimals)):
            return "0"
        text = with_minus(f"{rounded:.{decimals}f}")
        if abs(rounded) < 1 and (self.below_one or len(text) > room):
            return text.replace("0.", ".")
        return short(rounded, room) if self.below_one else text
