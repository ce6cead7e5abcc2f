"""The timeline under the map: where the run stands, between its start and its end."""

from typing import NamedTuple

from engine.debugger.position import END, Position
from tui.render.numbers import count
from tui.render.palette import Palette
from tui.render.text import Line, line

_START = "0 "


class Span(NamedTuple):
    unit: str
    rounds: int
    """The sweeps or episodes that the track covers."""
    complete: bool
    """Whether the run is known to end there. If not, the last cell stands for its end."""

    def track(self, width: int) -> range:
        first = len(_START)
        return range(first, max(width - 1 - len(self._end_label), first + 2))

    @property
    def _end_label(self) -> str:
        if not self.complete:
            return f"last {self.unit}"
        return f"{count(self.rounds)} {self.unit}{'' if self.rounds == 1 else 's'}"

    def position_at(self, x: int, width: int) -> Position:
        track = self.track(width)
        if x >= track[-1]:
            return END
        return Position(round(max(0, x - track.start) / (len(track) - 1) * self.rounds))

    def draw(self, rounds: int, width: int, palette: Palette) -> Line:
        cells = len(self.track(width))
        knob = round(min(1, rounds / max(1, self.rounds)) * (cells - 1))
        return line(
            (_START, palette.muted),
            ("━" * knob + "●", palette.accent),
            ("─" * (cells - 1 - knob), palette.faint),
            (f" {self._end_label}", palette.muted),
        )
