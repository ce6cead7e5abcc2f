"""How a board writes its numbers."""

import math
from typing import NamedTuple

from tui.render.boards.heatmap import Scale
from tui.render.numbers import short


class NumberStyle(NamedTuple):
    """All the numbers on a scale have the same decimals."""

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

    def write(self, amount: float) -> str:
        amount *= self.factor
        if self.decimals is None or not math.isfinite(amount):
            return short(amount, self.room)
        if not (rounded := round(amount, self.decimals)):
            return "0"
        text = f"{rounded:.{self.decimals}f}".replace("-", "−")
        if self.below_one:
            text = text.replace("0.", ".") if abs(rounded) < 1 else short(rounded, self.room)
        return text if len(text) <= self.room else short(amount, self.room)
