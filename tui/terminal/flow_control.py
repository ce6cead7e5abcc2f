"""How much may be sent to the terminal, so that no frame ever queues in front of a key's answer.

Each piece of output ends by asking where the cursor is. The answers tell what is still on its way,
and how long it queued. Without answers there is a fixed budget, which a slow link can carry.
"""

from collections import deque
from collections.abc import Callable
from time import monotonic
from typing import NamedTuple

SHORTEST_FRAME = 0.08
"""Seconds."""

_BUDGET, _BURST = 20_000, 8_000
"""Bytes a second, and bytes at once."""
_BUDGET_PER_CELL = 11
"""Bytes a second for running frames, on a link that is known to keep up."""
_MIN_WINDOW = 2_000
"""Bytes."""
_MAX_QUEUE_TIME = 0.1
"""Seconds for which output may queue."""
_ANSWER_TIMEOUT = 3.0
"""Seconds after which an answer counts as lost."""
_POLL_INTERVAL = 0.02
"""Seconds between checks of a full link."""


class _Question(NamedTuple):
    time: float
    size: int
    queued: int
    """The bytes that were on their way, its own included."""


class Pacer:
    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self.cells = 0
        """The number of cells on the screen."""
        self.behind = False
        """Whether some of the picture is being held back."""
        self.answers = False
        """Whether the terminal has ever answered a question."""
        self._clock = clock
        self._questions: deque[_Question] = deque()
        self._window, self._round_trip = float(_BURST) / 2, _ANSWER_TIMEOUT
        self._drained_at = 0.0

    @property
    def room(self) -> float:
        """The bytes that may be sent now. None may, unless it is positive."""
        if self.answers:
            return self._window - self._bytes_in_flight()
        return _BURST - self._time_to_drain * _BUDGET

    @property
    def backlog(self) -> float:
        """Seconds for which a running screen should put off its next frame."""
        busy = self.behind or (self.answers and self.room < self._window / 2)
        return max(self._time_to_drain, _POLL_INTERVAL if busy else 0.0)

    @property
    def awaited(self) -> bool:
        """Whether an answer is still to come."""
        return self.answers and self._bytes_in_flight() > 0

    def sent(self, size: int) -> None:
        now = self._clock()
        rate = max(_BUDGET, _BUDGET_PER_CELL * self.cells) if self.answers else _BUDGET
        self._drained_at = now + min(self._time_to_drain + size / rate, 1.0)
        self._questions.append(_Question(now, size, self._bytes_in_flight() + size))

    def answered(self) -> None:
        self.answers = True
        if not self._questions:
            return
        asked, _, queued = self._questions.popleft()
        took = max(self._clock() - asked, 1e-6)
        self._round_trip = min(self._round_trip, took)
        fitting = queued * (self._round_trip + _MAX_QUEUE_TIME) / took
        if fitting < queued:
            self._window = max(fitting, _MIN_WINDOW)
        else:
            self._window = max(self._window, min(fitting, 2 * queued))

    @property
    def _time_to_drain(self) -> float:
        return max(0.0, self._drained_at - self._clock())

    def _bytes_in_flight(self) -> int:
        while self._questions and self._questions[0].time < self._clock() - _ANSWER_TIMEOUT:
            self._questions.popleft()
        return sum(question.size for question in self._questions)
