"""Something for a screen to do a little later."""

import asyncio
from collections.abc import Callable

from textual.message_pump import MessagePump


class Later:
    """Done once, however often it is asked for in the meantime.

    Textual's own timer never fires if its time has passed before it starts, as a short one's may.
    """

    def __init__(self, owner: MessagePump, function: Callable[[], object]) -> None:
        self.due = False
        self._owner, self._function = owner, function

    def __call__(self, delay: float) -> None:
        if not self.due:
            self.due = True
            asyncio.get_running_loop().call_later(delay, self._owner.call_later, self._fire)

    def _fire(self) -> None:
        self.due = False
        self._function()
