"""What the table shows at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.casino.deal import Deal, Kind
from engine.casino.statistics import HandStats
from engine.casino.table import Table


@dataclass(frozen=True)
class TableState:
    """While the dealer draws, `stats` and `latest` lag behind so as not to reveal the result."""

    table: Table
    stats: HandStats
    latest: Sequence[tuple[Deal, Kind]]
    coaching: str
    hidden: int = 0
    """How many of the dealer's last cards are still to be shown."""
    hinting: bool = False
    explained: int | None = None
    """The state that the coach was asked about."""
    running: bool = False
    """Whether a policy in the seat is playing on by itself."""
    remark: str = ""
    """An answer to the last key, in place of the usual sentence."""
