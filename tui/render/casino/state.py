"""What the table shows at one moment."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.casino.statistics import HandStats
from engine.casino.table import Finished, Table
from tui.render.casino.felt import Shown


@dataclass(frozen=True)
class TableState:
    """While cards are dealt, `stats` and `latest` lag behind so as not to reveal the result."""

    table: Table
    stats: HandStats
    latest: Sequence[Finished]
    coaching: str
    hidden: int = 0
    """How many of the last cards are still to be shown."""
    hinting: bool = False
    explained: int | None = None
    """The state that the coach was asked about."""
    running: bool = False
    """Whether a policy in the seat is playing on by itself."""
    remark: str = ""
    """An answer to the last key, in place of the usual sentence."""

    @property
    def shown(self) -> Shown | None:
        return Shown(self.table.deal, self.hidden) if self.table.deal else None
