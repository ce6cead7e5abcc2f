"""The timeline under the map: where the run stands, between its start and its end."""

from typing import NamedTuple

from engine.debugger.position import END, Position
from tui.render.numbers import count
from tui.render.palette import Palette
from tui.render.text import Line, line

_END_WIDTH = 6


class Span(NamedTuple):
    unit: str
    rounds: int
    """The sweeps or episodes that the track covers."""
    complete: bool
    """Whether the run is known to end there. If not, the last cell stands for its end."""

    def track(self, width: int) -> range:
        return range(len(self._start_label), max(width - _END_WIDTH, len(self._start_label) + 2))

    @property
    def _start_label(self) -> str:
        return f" {self.unit} 0 "

    def position_at(self, x: int, width: int) -> Position:
        track = self.track(width)
        if x >= track[-1]:
            return END
        return Position(round(max(0, x - track.start) / (len(track) - 1) * self.rounds))

    def draw(self, rounds: int, width: int, palette: Palette) -> Line:
        cells = len(self.track(width))
        knob = round(min(1, rounds / max(1, self.rounds)) * (cells - 1))
        return line(
            (self._start_label, palette.muted),
            ("━" * knob + "●", palette.accent),
            ("─" * (cells - 1 - knob), palette.faint),
            (f" {count(self.rounds) if self.complete else 'end'}", palette.muted),
        )
