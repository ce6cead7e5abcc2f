"""How fast a run goes while it is watched."""

import math
from typing import NamedTuple

from engine.algorithm import UNITS, Family
from engine.debugger.session import Unit
from tui.render.numbers import count


class Speed(NamedTuple):
    unit: Unit
    base: float
    """Units a second."""
    growth: float = 0.0
    """The rate rises by this fraction of the units done so far."""

    def rate(self, ticks: int, rounds: int) -> float:
        return self.base + self.growth * (ticks if self.unit == "tick" else rounds)

    def name(self, family: Family) -> str:
        if self.growth or math.isinf(self.base):
            return "gathering pace" if self.growth else "flat out"
        unit = UNITS[family].tick if self.unit == "tick" else UNITS[family].round
        plural = "s" if self.base > 1 else ""
        return f"{count(self.base)} {unit}{plural}/s"


FLAT_OUT = Speed("tick", math.inf)
DEFAULT_SPEEDS: dict[Family, Speed] = {
    "planner": Speed("round", 3, 0.25),
    "learner": Speed("tick", 15, 0.5),
}
"""Most is learned early, and some runs are millions of moves long. A growing speed suits both."""
LADDERS: dict[Family, tuple[Speed, ...]] = {
    "planner": (
        *(Speed("tick", rate) for rate in (2, 12)),
        *(Speed("round", rate) for rate in (1, 2, 10, 50, 500)),
        FLAT_OUT,
    ),
    "learner": (*(Speed("tick", r) for r in (2, 8, 40, 300, 3e3, 3e4, 3e5, 3e6)), FLAT_OUT),
}


def shifted(speed: Speed, by: int, family: Family, ticks: int, rounds: int) -> Speed:
    """Returns the next speed up or down the ladder."""
    ladder = LADDERS[family]
    if speed in ladder:
        place = ladder.index(speed) + by
    else:
        rate = speed.rate(ticks, rounds)
        slower = [n for n, s in enumerate(ladder) if s.unit == speed.unit and s.base < rate]
        place = max(slower, default=0) + (by > 0)
    return ladder[min(max(place, 0), len(ladder) - 1)]
