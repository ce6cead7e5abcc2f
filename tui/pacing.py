"""Keeps a running screen's output within what a slow link carries, so that keys stay quick."""

from time import monotonic

BYTES_A_SECOND = 18_000
SHORTEST_FRAME = 0.08
"""Seconds."""


class Pacer:
    def __init__(self) -> None:
        self.bytes_a_second: float = BYTES_A_SECOND
        self._clear_at = 0.0

    def sent(self, size: int) -> None:
        self._clear_at = max(self._clear_at, monotonic()) + size / self.bytes_a_second

    @property
    def backlog(self) -> float:
        """Seconds until the link has carried all that was sent."""
        return max(0.0, self._clear_at - monotonic())
