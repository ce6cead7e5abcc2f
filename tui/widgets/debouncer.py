"""A timer that merges repeated requests."""

import asyncio
from collections.abc import Callable

from textual.message_pump import MessagePump


class Debouncer:
    """Calls a function once after a delay, however often it is asked to in the meantime.

    Textual's own timer never fires if its time has passed before it starts, as a short one's may.
    """

    def __init__(self, owner: MessagePump, function: Callable[[], object]) -> None:
        self._owner, self._function = owner, function
        self._timer: asyncio.TimerHandle | None = None

    def __call__(self, delay: float) -> None:
        if not self._timer:
            loop = asyncio.get_running_loop()
            self._timer = loop.call_later(delay, self._owner.call_later, self._fire)

    @property
    def due(self) -> bool:
        return self._timer is not None

    def cancel(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _fire(self) -> None:
        self.cancel()
        self._function()
