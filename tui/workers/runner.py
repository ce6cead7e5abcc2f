"""The only code that knows threads. They are daemons, so quitting never waits for one."""

import asyncio
import contextvars
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from engine.errors import InputError
from tui.terminal.flow_control import SHORTEST_FRAME

if TYPE_CHECKING:
    from engine.debugger.run_view import RunView
    from engine.debugger.session import Session, Setup, Task, Unit
    from tui.workers.speeds import Speed

_Result = TypeVar("_Result")

_JUDGING_SHARE = 0.05
"""Of the time while running, for pricing policies. As much again may go on snapshots."""
_FLAT_OUT_FRAME = 0.2
"""Seconds. Drawing holds the interpreter, which the run needs between its slices."""
_BLINK = 0.004
"""Seconds of pricing that a frame waits for, so that it need not be drawn twice."""
_LAST_ORDERS = 0.1
"""Seconds that quitting may wait."""


def on_ui_thread() -> Callable[..., None]:
    """Call this on the UI thread. From any other, what it gives calls a function there."""
    loop, context = asyncio.get_running_loop(), contextvars.copy_context()

    def call(function: Callable[..., object], *arguments: object) -> None:
        with suppress(RuntimeError):  # The app has closed.
            loop.call_soon_threadsafe(function, *arguments, context=context.copy())

    return call


def in_background(
    work: Callable[[], _Result], done: Callable[[_Result | InputError], object]
) -> None:
    """Do some work on a thread of its own, and hand its result or refusal to the UI thread."""
    call = on_ui_thread()
    threading.Thread(target=lambda: call(done, _attempt(work)), daemon=True).start()


def _attempt(work: Callable[[], _Result]) -> _Result | InputError:
    try:
        return work()
    except InputError as error:
        return error
    except MemoryError:
        return InputError("There is not enough memory for a problem of this size.")
    except Exception as error:  # A dead worker would leave the screen waiting for ever.
        return InputError(f"Something went wrong inside mdp-tui: {error!r}")


@dataclass(frozen=True, eq=False)
class Frame:
    setup: "Setup"
    """With the present position, so that it leads back here."""
    run_views: tuple["RunView", ...]
    travelling: bool
    """Whether this is only a glimpse on the way to somewhere."""
    finished: bool


class _Steps(NamedTuple):
    unit: "Unit"
    number: int


class Runner:
    """Carries out a screen's orders in turn. It leaves the newest `frame`, and calls `changed`.

    While it runs, it makes a frame only when one is `wanted`, so a slow terminal costs no speed.
    """

    def __init__(
        self, speed: "Speed", changed: Callable[[], object], failed: Callable[[InputError], object]
    ) -> None:
        self.speed, self.running, self.wanted, self.idle = speed, False, True, True
        self.frame: Frame | None = None
        self.stepping = False
        """Whether steps were ordered that no frame shows yet."""
        self._call, self._changed, self._failed = on_ui_thread(), changed, failed
        self._orders: deque[_Steps | Callable[[], Task]] = deque()
        self._bell = threading.Condition()
        self._session: Session | None = None
        self._abandon = self._closed = False
        self._judging_is_slow, self._rollout_seed = True, 0
        self._next_frame = self._next_judging = 0.0
        threading.Thread(target=self._serve, daemon=True).start()

    def open(self, setup: "Setup", opened: Callable[[InputError | None], object]) -> None:
        """The old session stays if the new one is refused."""
        from engine.debugger.session import Session

        def job() -> "Task":
            session = _attempt(lambda: Session(setup))
            self._call(opened, session if isinstance(session, InputError) else None)
            if isinstance(session, Session):
                self._session = session
                yield from session.begin()

        self.pause()
        self._order(job)

    def do(self, job: Callable[["Session"], "Task"]) -> None:
        self.running = False
        self._order(lambda: job(self._session) if self._session else iter(()))

    def compute(
        self, work: Callable[["Session"], _Result], done: Callable[[_Result], object]
    ) -> None:
        """Calls `work` on the runner's thread, and then `done` with its result on the UI thread."""

        def task(session: "Session") -> "Task":
            self.hand_over(done, work(session))
            yield

        self.do(task)

    def step(self, unit: "Unit", number: int) -> None:
        """Steps that have to wait are added up, so that a held key leaves no backlog."""
        self.running, self.stepping = False, True
        with self._bell:
            last = self._orders[-1] if self._orders else None
            if isinstance(last, _Steps) and last.unit == unit and last.number * number > 0:
                self._orders[-1] = _Steps(unit, last.number + number)
            else:
                self._order(_Steps(unit, number))

    def play(self) -> None:
        self.running = True
        self._wake()

    def pause(self) -> None:
        """This also gives up a long journey."""
        self.running = False
        self._abandon = bool(self.frame and self.frame.travelling)
        self._wake()

    def roll_out(self, seed: int) -> None:
        """Have frames carry a rollout from this seed, or none for 0."""
        self._rollout_seed = seed
        if seed or self.running:
            self._wake()

    def hand_over(self, function: Callable[[_Result], object], result: _Result) -> None:
        """For a job to give the UI thread a result."""
        self._call(function, result)

    def come_to_rest(self) -> None:
        """Wait a moment for the orders so far, so that `frame` is where they lead."""
        if not self.idle:
            self.pause()
            with self._bell:
                self._bell.wait_for(lambda: self.idle, _LAST_ORDERS)

    def close(self) -> None:
        self._closed = True
        self.pause()

    def _wake(self) -> None:
        self._order(lambda: iter(()))

    def _order(self, order: _Steps | Callable[[], "Task"]) -> None:
        with self._bell:
            self.idle = False
            self._orders.append(order)
            self._bell.notify_all()

    def _serve(self) -> None:
        while not self._closed:
            with self._bell:
                self.idle = not self._orders
                self._bell.notify_all()
                self._bell.wait_for(lambda: self._orders)
            if isinstance(error := _attempt(self._work), InputError):
                self.running = False
                self._call(self._failed, error)
                _attempt(self._publish)

    def _work(self) -> None:
        while self._orders:
            with self._bell:
                order = self._orders.popleft()
            self._carry_out(order)
        if session := self._session:
            for side in session.sides:
                side.rollout_seed = self._rollout_seed
            if self.running:
                self._play(session)
            if not self._orders:
                self._settle(session)
            elif self.wanted:
                self._publish()

    def _carry_out(self, order: _Steps | Callable[[], "Task"]) -> None:
        if not isinstance(order, _Steps):
            job = order()
        else:
            job = self._session.step(*order) if self._session else iter(())
        self._abandon, glimpse = False, monotonic() + 3 * SHORTEST_FRAME
        for _ in job:
            if self._abandon or self._closed:
                break
            if monotonic() > glimpse and self._frame_is_due():
                self._publish(travelling=True)

    def _play(self, session: "Session") -> None:
        owed, before = 1.0, monotonic()
        while self.running and not self._orders:
            speed, process, now = self.speed, session.leader.process, monotonic()
            rate = speed.rate(process.ticks, process.rounds)
            owed = min(owed + rate * max(now - before, 1e-9), 1 + rate / 4, 1e18)
            whole, before, ticks = int(owed), now, process.ticks
            if speed.unit == "tick" and rate > 100:
                deque(session.advance_slice(whole), 0)
                owed -= process.ticks - ticks
            elif whole:
                deque(session.step(speed.unit, whole), 0)
                owed -= whole
            if session.finished:
                self.running = False
            elif whole and self._frame_is_due():
                self._judge_briefly(session)
                self._publish()
            if owed < 1 and math.isfinite(rate):
                with self._bell:
                    rest = min(max((1 - owed) / rate, 0.02), 0.1)
                    self._bell.wait_for(lambda: self._orders, rest)

    def _judging(self, session: "Session") -> Iterator[None]:
        jobs = deque(side.catch_up() for side in session.sides)
        while jobs:
            with suppress(StopIteration):
                next(job := jobs.popleft())
                jobs.append(job)
                yield

    def _judge_briefly(self, session: "Session") -> None:
        if (began := monotonic()) >= self._next_judging:
            for _ in self._judging(session):
                if monotonic() > began + _JUDGING_SHARE * SHORTEST_FRAME:
                    break
            self._next_judging = began + (monotonic() - began) / _JUDGING_SHARE

    def _settle(self, session: "Session") -> None:
        """Show where the run stopped, and then price what is still unpriced."""
        if self._judging_is_slow:
            self._publish()
        began = monotonic()
        show = began + _BLINK
        for _ in self._judging(session):
            if self._orders:
                break
            if monotonic() > show:
                self._publish()
                show = monotonic() + 1
        self._publish()
        self._judging_is_slow = monotonic() - began > 2 * _BLINK

    def _frame_is_due(self) -> bool:
        return self.wanted and monotonic() >= self._next_frame

    def _publish(self, travelling: bool = False) -> None:
        if not (session := self._session):
            return
        began = monotonic()
        run_views = tuple(side.run_view() for side in session.sides)
        for run_view in run_views:
            _ = run_view.shown_actions  # Worked out here, to spare the UI thread.
        setup = replace(session.setup, at=run_views[0].position, rival_at=run_views[-1].position)
        self.frame, self.wanted = Frame(setup, run_views, travelling, session.finished), False
        self.stepping = False
        least = _FLAT_OUT_FRAME if math.isinf(self.speed.base) else SHORTEST_FRAME
        self._next_frame = began + max(least, (monotonic() - began) / _JUDGING_SHARE)
        self._call(self._changed)
