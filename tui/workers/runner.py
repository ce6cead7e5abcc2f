"""Running the engine on threads. They are daemons, so quitting never waits for one."""

import asyncio
import contextvars
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from time import monotonic
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

from engine.errors import InputError, unexpected
from tui.terminal.flow_control import SHORTEST_FRAME

if TYPE_CHECKING:
    from engine.debugger.position import Position
    from engine.debugger.run_view import RunView
    from engine.debugger.session import Session, Setup, Task, Unit
    from tui.workers.speeds import Speed

_Result = TypeVar("_Result")

_EVALUATION_SHARE = 0.05
"""The share of running time for evaluating policies. As much again may go on snapshots."""
_FLAT_OUT_FRAME = 0.2
"""Seconds. Drawing holds the interpreter, which the run needs between its slices."""
_EVALUATION_WAIT = 0.004
"""Seconds that a frame waits for policy evaluation, so that it need not be drawn twice."""
_DRAWING_TIME = 0.02
"""Seconds left to the UI thread for a frame, since evaluation would halve its speed."""
_LONG_PIECE, _KEY_PAUSE = 0.05, 0.4
"""Seconds. Evaluation in pieces this long waits until no key has come for so long."""
_QUIT_TIMEOUT = 0.1
"""Seconds that quitting may wait."""


def on_ui_thread() -> Callable[..., None]:
    """Returns a function by which any thread can make a call on the present (UI) thread."""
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
        return unexpected(error)


@dataclass(frozen=True, eq=False)
class Frame:
    setup: "Setup"
    """The setup with the present position, from which this frame can be made again."""
    run_views: tuple["RunView", ...]
    travelling: bool
    """Whether the run is still on its way to a position that was asked for."""
    finished: bool


class _Steps(NamedTuple):
    unit: "Unit"
    number: int


class _Jump(NamedTuple):
    """An order that makes the one before it pointless, if that is of the same kind."""

    kind: str
    task: Callable[[], "Task"]
    dropped: Callable[[], object] = lambda: None


_Order: TypeAlias = _Steps | _Jump | Callable[[], "Task"]


class Runner:
    """Carries out a screen's orders in turn. It leaves the newest `frame`, and calls `changed`.

    While it runs, it makes a frame only when one is `wanted`, so a slow terminal costs no speed.
    """

    def __init__(
        self,
        speed: "Speed",
        changed: Callable[[Frame], object],
        failed: Callable[[InputError], object],
    ) -> None:
        self.speed = speed
        self.running = False
        self.wanted = True
        self.idle = True
        self.frame: Frame | None = None
        self.stepping = False
        """Whether steps or jumps were ordered that no frame shows yet."""
        self.driving = False
        """Whether frames carry the episode that the user drives."""
        self._call, self._changed, self._failed = on_ui_thread(), changed, failed
        self._orders: deque[_Order] = deque()
        self._condition = threading.Condition()
        self._session: Session | None = None
        self._abandon = self._closed = False
        self._evaluation_is_slow, self._longest_piece = True, 0.0
        self._rollout_seed = 0
        self._next_frame = self._next_evaluation = 0.0
        threading.Thread(target=self._serve, daemon=True).start()

    def open(self, setup: "Setup", opened: Callable[[InputError | None], object]) -> None:
        """Opens a new session. The old one stays if the setup is refused."""
        from engine.compiled import compile_in_background
        from engine.debugger.session import Session

        compile_in_background()  # Drawing calls a kernel too, for the features at the cursor.

        def task() -> "Task":
            session = _attempt(lambda: Session(setup))
            self._call(opened, session if isinstance(session, InputError) else None)
            if isinstance(session, Session):
                self._session = session
                yield from session.begin()

        self._jump(_Jump("open", task, lambda: self._call(opened, None)))

    def go_to(self, position: "Position") -> None:
        def task() -> "Task":
            if self._session:
                yield from self._session.go_to(position)

        self._jump(_Jump("go to", task))

    def _jump(self, order: _Jump) -> None:
        """Only the newest of a series of jumps waits, so that a drag leaves no backlog."""
        self._stop()
        self.stepping = True
        with self._condition:
            last = self._orders[-1] if self._orders else None
            if isinstance(last, _Jump) and last.kind == order.kind:
                self._orders.pop()
                last.dropped()
            self._order(order)

    def do(self, task: Callable[["Session"], "Task"]) -> None:
        self.running = False
        self._order(lambda: task(self._session) if self._session else iter(()))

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
        with self._condition:
            last = self._orders[-1] if self._orders else None
            if isinstance(last, _Steps) and last.unit == unit and last.number * number > 0:
                self._orders[-1] = _Steps(unit, last.number + number)
            else:
                self._order(_Steps(unit, number))

    def play(self) -> None:
        self.running = True
        self._wake()

    def pause(self) -> None:
        """Stops running, and gives up a jump that is still on its way."""
        self._stop()
        self._wake()

    def _stop(self) -> None:
        self.running = False
        self._abandon = bool(self.frame and self.frame.travelling)

    def roll_out(self, seed: int) -> None:
        """Have frames carry a rollout from this seed, or none for 0."""
        self._rollout_seed = seed
        if seed or self.running:
            self._wake()

    def refresh(self) -> None:
        """Asks for a new frame, although the run has not moved."""
        self._wake()

    def set_driving(self, driving: bool) -> None:
        self.driving = driving
        self.pause()

    def drive(self, action: int) -> None:
        self.stepping = True
        self.do(lambda session: session.drive(action))

    def take_back(self) -> None:
        self.stepping = True
        self.do(lambda session: session.take_back())

    def hand_over(self, function: Callable[[_Result], object], result: _Result) -> None:
        """Calls a function on the UI thread with the result of a task."""
        self._call(function, result)

    def wait_until_idle(self) -> None:
        """Wait a moment for the orders so far, so that `frame` is where they lead."""
        if not self.idle:
            self.pause()
            with self._condition:
                self._condition.wait_for(lambda: self.idle, _QUIT_TIMEOUT)

    def close(self) -> None:
        self._closed = True
        self.pause()

    def _wake(self) -> None:
        self._order(lambda: iter(()))

    def _order(self, order: _Order) -> None:
        with self._condition:
            self.idle = False
            self._orders.append(order)
            self._condition.notify_all()

    def _serve(self) -> None:
        while not self._closed:
            with self._condition:
                self.idle = not self._orders
                self._condition.notify_all()
                self._condition.wait_for(lambda: self._orders)
            if isinstance(error := _attempt(self._work), InputError):
                self.running = False
                self._call(self._failed, error)
                _attempt(self._publish)

    def _work(self) -> None:
        from engine.compiled import compile_in_background

        compile_in_background()
        while self._orders:
            with self._condition:
                order = self._orders.popleft()
            self._carry_out(order)
        if session := self._session:
            for group in session.groups:
                group.rollout_seed = self._rollout_seed
            if self.running:
                self._play(session)
            if not self._orders:
                self._settle(session)
            elif self.wanted:
                self._publish()

    def _carry_out(self, order: _Order) -> None:
        if isinstance(order, _Steps):
            task = self._session.step(*order) if self._session else iter(())
        else:
            task = order.task() if isinstance(order, _Jump) else order()
        self._abandon = False
        first_progress_frame = monotonic() + 3 * SHORTEST_FRAME
        for _ in task:
            slow = monotonic() > first_progress_frame
            if self._abandon or self._closed or (slow and self._is_overtaken(order)):
                return
            if slow and self._frame_is_due():
                if self._session:
                    self._evaluate_briefly(self._session)
                self._publish(travelling=True)
        if self.wanted and self._is_overtaken(order):
            # The map follows a drag, although the orders never run out.
            self._publish(travelling=True)

    def _is_overtaken(self, order: _Order) -> bool:
        with self._condition:
            kinds = [each.kind for each in self._orders if isinstance(each, _Jump)]
        return isinstance(order, _Jump) and order.kind in kinds

    def _play(self, session: "Session") -> None:
        due, before = 1.0, monotonic()
        while self.running and not self._orders:
            speed, process, now = self.speed, session.leader.process, monotonic()
            rate = speed.rate(process.ticks, process.rounds)
            due = min(due + rate * max(now - before, 1e-9), 1 + rate / 4, 1e18)
            whole, before, ticks = int(due), now, process.ticks
            if speed.unit == "tick" and rate > 100:
                deque(session.advance_slice(whole), 0)
                due -= process.ticks - ticks
            elif whole:
                deque(session.step(speed.unit, whole), 0)
                due -= whole
            if session.finished:
                self.running = False
            elif whole and self._frame_is_due():
                self._evaluate_briefly(session)
                self._publish()
            if due < 1 and math.isfinite(rate):
                with self._condition:
                    rest = min(max((1 - due) / rate, 0.02), 0.1)
                    self._condition.wait_for(lambda: self._orders, rest)

    def _evaluate(self, session: "Session") -> Iterator[None]:
        """Evaluates each group's policies in turn, and gives way to any new order."""
        from engine.compiled import abandoned_when

        tasks = deque(group.catch_up() for group in session.groups)
        while tasks and not self._orders:
            with suppress(StopIteration), abandoned_when(lambda: self._orders):
                next(task := tasks.popleft())
                tasks.append(task)
            yield

    def _evaluate_briefly(self, session: "Session") -> None:
        """Evaluates for a share of the time. Each group gets a turn, so no return is left stale."""
        if (began := monotonic()) >= self._next_evaluation:
            deadline = began + _EVALUATION_SHARE * SHORTEST_FRAME
            for turns, _ in enumerate(self._evaluate(session), 1):
                if turns >= len(session.groups) and monotonic() > deadline:
                    break
            self._next_evaluation = began + (monotonic() - began) / _EVALUATION_SHARE

    def _settle(self, session: "Session") -> None:
        """Shows where the run stopped, and then finishes evaluating its policies.

        A piece of evaluation holds up the next key, so a long one waits for a pause in the keys.
        """
        if self._evaluation_is_slow:
            self._publish()
            pause = _KEY_PAUSE if self._longest_piece > _LONG_PIECE else _DRAWING_TIME
            with self._condition:
                if self._condition.wait_for(lambda: self._orders, pause):
                    return
        began = last = monotonic()
        show, longest = began + _EVALUATION_WAIT, 0.0
        for _ in self._evaluate(session):
            longest = max(longest, monotonic() - last)
            if monotonic() > show and not self._orders:
                self._publish()
                show = monotonic() + 1
            last = monotonic()
        self._publish()
        if (slow := monotonic() - began > 2 * _EVALUATION_WAIT) or not self._orders:
            self._evaluation_is_slow, self._longest_piece = slow, longest

    def _frame_is_due(self) -> bool:
        return self.wanted and monotonic() >= self._next_frame

    def _publish(self, travelling: bool = False) -> None:
        if not (session := self._session):
            return
        began = monotonic()
        run_views = tuple(group.run_view() for group in session.groups)
        if self.driving:
            run_views = (replace(run_views[0], driven=session.driven_episode()), *run_views[1:])
        for run_view in run_views:
            _ = run_view.shown_actions  # Worked out here, to spare the UI thread.
        setup = replace(session.setup, at=run_views[0].position, rival_at=run_views[-1].position)
        self.frame = Frame(setup, run_views, travelling, session.finished)
        self.wanted = False
        self.stepping = False
        min_interval = _FLAT_OUT_FRAME if math.isinf(self.speed.base) else SHORTEST_FRAME
        self._next_frame = began + max(min_interval, (monotonic() - began) / _EVALUATION_SHARE)
        self._call(self._changed, self.frame)
