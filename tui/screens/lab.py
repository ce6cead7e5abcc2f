"""Step and Watch: one debugger, for planners and for learners."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TypeVar

from textual.timer import Timer
from textual.widget import Widget

from engine.algorithm import Family
from engine.errors import InputError
from engine.learners.learner import Experience
from engine.planners.planner import Plan
from engine.session import Job, Session, Setup, Unit
from engine.sight import END, Sight
from engine.spec import RunSpec, Source
from tui.actions import Action
from tui.pacing import SHORTEST_FRAME
from tui.render.arrangement import CHARTS, PANES, Box, Places
from tui.render.boards import board_for
from tui.render.boards.board import Board
from tui.render.lab import MOST_PINS, LabPicture, Viewing, has_cart
from tui.render.lines import Line
from tui.render.numbers import figure
from tui.render.runs import comparison, prose, sentences, worth_of
from tui.runner import Frame, Runner
from tui.scene import Scene
from tui.screens.dialogs import Dialog
from tui.screens.editor import Editor
from tui.screens.form import Done
from tui.screens.lab_keys import lab_actions
from tui.screens.page import Page
from tui.speeds import USUAL
from tui.store.last_run import save_last_run
from tui.widgets.pane import Pane

_Answer = TypeVar("_Answer")

_CHART_PAUSE = 0.15
"""Seconds between the drawing of one chart and the next, each of which holds up the keys."""
_SAVE_PAUSE = 1.0
_FOLLOWABLE = 60
"""Moves a second."""
_CART_MOVES = 4
"""In each frame, which is about real time."""


class Lab(Page):
    family: Family
    first: RunSpec

    def __init__(self) -> None:
        super().__init__()
        self.viewing = Viewing()
        self.setup = Setup(self.first)
        """The latest that was asked for, with the position that it has reached."""
        self.frame: Frame | None = None
        self.board: Board | None = None
        self.editor: Editor | None = None
        self.unit: Unit = "round"
        """Of the last step, which is what going back undoes."""
        self.runner = Runner(USUAL[self.family], self._frame_ready, self._failed)
        self._panes = {name: self._pane(name) for name in PANES}
        self._places: Places = {}
        self._message: tuple[str, bool] | None = None
        self._opening, self._seed = 0, 0
        self._charted: dict[str, tuple[object, ...]] = {}
        self._due: dict[str, Timer] = {}
        self._next_chart, self._replay = 0.0, False

    def _pane(self, name: str) -> Pane:
        on_map = name in ("map", "rival")
        pane = Pane(name, self._clicked if on_map else None, partial(self._wheeled, on_map))
        pane.add_class("placed")
        pane.display = False
        return pane

    def body(self) -> Iterable[Widget]:
        return self._panes.values()

    @property
    def sight(self) -> Sight:
        assert self.frame
        return self.frame.sights[0]

    def picture(self) -> LabPicture:
        assert self.frame and self.board
        return LabPicture(self.frame.sights, self.shell.pins, self.board, self.viewing, self.look)

    def actions(self) -> list[Action]:
        return lab_actions(self)

    def about(self) -> str:
        if not self.frame:
            return ""
        sight = self.sight
        parts = [
            sight.problem.name,
            sight.algorithm.title,
            f"γ {figure(sight.settings['gamma'], 8)}",
        ]
        if sight.spec.policy:
            parts[1] += f" of {sight.spec.policy.title}"
        if len(" · ".join(parts)) > self.room.width - 37:
            parts[1] = sight.algorithm.name
        return " · ".join(parts)

    def command(self) -> str:
        return Scene(self.setup, self.viewing.view).command(self.tab)

    def open(self, subject: object) -> None:
        if isinstance(subject, Scene):
            self.viewing.focus = "all"
            self.show_view(subject.view)
            self.start(subject.setup, self._typed if subject.typed else None)
        elif not self.frame and not self._opening:
            self.start(self.setup)

    def _typed(self, error: InputError | None) -> None:
        if error:
            self.shell.leave(str(error))

    def start(self, setup: Setup, done: Done | None = None) -> None:
        """Begin another run. If it is refused, the present one stays."""

        def opened(error: InputError | None) -> None:
            self._opening -= 1
            if error and self.frame and not self._opening:
                self.setup = self.frame.setup
            if done:
                done(error)
            elif error:
                self._failed(error)

        self.setup, self._opening = setup, self._opening + 1
        self.runner.open(setup, opened)

    def ask(self, dialog: Dialog[_Answer], then: Callable[[_Answer], object]) -> None:
        def answered(answer: _Answer | None) -> None:
            if answer is not None:
                self.perform(Action("", "answer", "", partial(then, answer)))

        self.app.push_screen(dialog, answered)

    def perform(self, action: Action) -> None:
        def guarded() -> None:
            try:
                action.run()
            except InputError as error:
                self._failed(error)

        self._message = None
        super().perform(replace(action, run=guarded))

    def tell(self, text: str, warning: bool = False) -> None:
        """In place of the usual sentences, until the next key."""
        self._message = text, warning
        self.redraw()

    def _failed(self, error: InputError) -> None:
        self.tell(str(error), warning=True)
        if len(str(error)) > 100 and self.is_active:
            self.notice("That did not work", str(error))

    def show_view(self, name: str) -> None:
        viewing = self.viewing
        if "rollout" in (name, viewing.view):
            self._seed += name == viewing.view
            viewing.rollout, self._replay = None, True
            self.runner.roll_out(1 + self._seed if name == "rollout" else 0)
        viewing.view = name

    def pin(self, sight: Sight) -> None:
        self.shell.pins[:] = [*self.shell.pins, sight][-MOST_PINS:]

    def pin_finished(self, specs: Sequence[RunSpec]) -> None:
        """Finish this run, and lay others over it."""

        def job(session: Session) -> Job:
            yield from session.go_to(END)
            for spec in specs:
                other = Session(Setup(spec))
                yield from other.go_to(END)
                self.runner.hand_over(self.pin, other.sides[0].keepsake())

        self.shell.pins.clear()
        self.runner.do(job)
        self.show_view("rollout")

    def _later(self, name: str, delay: float, function: Callable[[], object]) -> None:
        """Once, however often it is asked for in the meantime."""

        def fire() -> None:
            del self._due[name]
            function()

        if name not in self._due:
            self._due[name] = self.set_timer(max(delay, 0.001), fire)

    def _frame_ready(self) -> None:
        if (frame := self.runner.frame) is self.frame or frame is None:
            return
        before, self.frame = self.frame, frame
        if not self.board or self.board.problem is not self.sight.problem:
            self.board, self.viewing.action = board_for(self.sight.problem, self.board), None
        if not self._opening:
            self.setup = frame.setup
            if self.editor and not self.editor.edits(frame.setup.spec):
                self.editor = None
        if self.family == "learner" and self.sight.snapshot.ticks and self.sight.given is None:
            self.shell.learned = self.sight
        self._follow(bool(before and before.sights[0].snapshot.ticks != self.sight.snapshot.ticks))
        self._take_rollout()
        if self.is_mounted:
            self._later("save", _SAVE_PAUSE, self.save)
            self._later("frame", 0, self._want_frame)
        self.redraw()

    def _want_frame(self) -> None:
        if backlog := self.shell.pacer.backlog:
            self._later("frame", backlog, self._want_frame)
        else:
            self.runner.wanted = True

    def _follow(self, moved: bool) -> None:
        """At a pace that the eye can keep, the cursor goes to the state that just changed."""
        assert self.board
        runner, snapshot, estimate = self.runner, self.sight.snapshot, self.sight.estimate
        slow = runner.speed.unit == "tick" and runner.speed.rate(snapshot.ticks, 0) <= _FOLLOWABLE
        self.viewing.show_agent = slow or not runner.running
        if not (moved and (slow if runner.running else self.unit == "tick")):
            return
        if isinstance(estimate, Plan) and estimate.cursor:
            self.board.follow(int(estimate.order[estimate.cursor - 1]))
        elif isinstance(estimate, Experience) and snapshot.ticks:
            self.board.follow(estimate.last.state)
            if estimate.clock.length:
                self.board.reveal(estimate.clock.state)

    def _take_rollout(self) -> None:
        viewing, rollout = self.viewing, self.sight.rollout
        cart = has_cart(self.sight.problem.layout)
        playing = viewing.rollout and viewing.played < len(viewing.rollout.moves)
        if (
            rollout
            and rollout is not viewing.rollout
            and not (playing and cart and self.runner.running)
        ):
            viewing.rollout = rollout
            viewing.played = 0 if self._replay or cart else len(rollout.moves)
            self._replay = False
            self._play_on()

    def _play_on(self) -> None:
        viewing = self.viewing
        if not (
            self.board and (rollout := viewing.rollout) and viewing.played < len(rollout.moves)
        ):
            return
        moves = _CART_MOVES if has_cart(self.board.problem.layout) else 1 + len(rollout.moves) // 50
        viewing.played = min(viewing.played + moves, len(rollout.moves))
        with suppress(IndexError, ValueError):  # The problem may just have changed.
            self.board.follow(rollout.moves[viewing.played - 1].state)
        self._later("rollout", max(SHORTEST_FRAME, self.shell.pacer.backlog), self._play_on)
        self.redraw()

    def _clicked(self, x: int, y: int) -> None:
        if self.board:
            self.perform(Action("", "cursor", "", partial(self.board.click, x, y)))

    def _wheeled(self, on_map: bool, down: int) -> None:
        if self.board and on_map:
            self.board.move(down, 0)
        self.viewing.scroll += down * (not on_map)
        self.redraw()

    def draw(self) -> None:
        width, height = self.room
        if not self.frame:
            self._place({"status": Box(0, 0, width, height)})
            self._panes["status"].show(self._status(Box(0, 0, width, height)))
            return
        picture = self.picture()
        self._place(picture.places(width, height))
        for name, lines in picture.states(self._places).items():
            self._panes[name].show(lines)
        if box := self._places.get("status"):
            self._panes["status"].show(self._status(box))
        if self._stale_charts():
            self._later("chart", max(0.02, self._next_chart - monotonic()), self._draw_chart)

    def _place(self, places: Places) -> None:
        for name, pane in self._panes.items():
            if (box := places.get(name)) != self._places.get(name):
                pane.display = box is not None
                if box:
                    pane.styles.offset = box.x, box.y
                    pane.styles.width, pane.styles.height = box.width, box.height
        self._places = places

    def _stale_charts(self) -> dict[str, tuple[object, ...]]:
        """What each chart that is out of date depends on. The longest out of date comes first."""
        viewing = self.viewing
        shared = (
            self.frame,
            *self.shell.pins,
            viewing.plot,
            viewing.smooth,
            viewing.flip_log,
            self.look,
        )
        names = [*(name for name in CHARTS if name not in self._charted), *self._charted]
        keys = {name: (*shared, self._places[name]) for name in names if name in self._places}
        return {name: key for name, key in keys.items() if self._charted.get(name) != key}

    @property
    def drawn(self) -> bool:
        """Whether the charts have caught up, and no rollout is playing."""
        return not (self._stale_charts() or "rollout" in self._due)

    def _draw_chart(self) -> None:
        for name, key in list(self._stale_charts().items())[:1]:
            self._panes[name].show(self.picture().chart(name, self._places[name]))
            self._charted.pop(name, None)
            self._charted[name] = key
            self._next_chart = monotonic() + _CHART_PAUSE * self.runner.running
            self._later("chart", _CHART_PAUSE * self.runner.running, self._draw_chart)

    def _status(self, box: Box) -> list[Line]:
        text, warning = self._message or ("", False)
        return prose([text] if text else self._news(), box.width, box.height, self.look, warning)

    def _news(self) -> list[str]:
        frame, editing = self.frame, self.editor and self.editor.active
        if not frame or (self._opening and not editing):
            return ["Getting ready.", "The first run ever compiles for some seconds."]
        news = comparison(*frame.sights) if len(frame.sights) > 1 else sentences(self.sight)
        if frame.travelling:
            return ["On the way there; space stops.", *news]
        if self.runner.running:
            return [f"▶ {self.runner.speed.name(self.family).capitalize()}.", *news]
        if self.editor and editing:
            return [*self.sight.problem.notes, self.editor.advice(), worth_of(self.sight)]
        return news

    def on_screen_suspend(self) -> None:
        if self.runner.running:
            self.runner.pause()

    def on_unmount(self) -> None:
        self.runner.close()

    def save(self) -> None:
        if self.frame and (self.frame.sights[0].snapshot.ticks or self.setup.spec != self.first):
            sight = self.sight
            unit = "sweep" if self.family == "planner" else "episode"
            description = (
                f"{sight.problem.name}, {sight.algorithm.title}, {unit} {sight.snapshot.rounds:,}"
            )
            with suppress(OSError, InputError):
                save_last_run(self.tab, description, Scene(self.frame.setup, self.viewing.view))


class Step(Lab):
    tab, family, first = "step", "planner", RunSpec(Source("grid-easy"), "vi")


class Watch(Lab):
    tab, family, first = "watch", "learner", RunSpec(Source("cliff"), "q-learning")
