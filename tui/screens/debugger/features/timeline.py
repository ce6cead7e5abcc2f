"""Going to a sweep or an episode by clicking or dragging the timeline or a curve."""

from collections.abc import Callable
from functools import partial

from engine.debugger.position import END, Position
from engine.runs.spec import RunSpec
from tui.actions import Action
from tui.render.debugger.pane_layout import CHARTS, Box
from tui.render.debugger.timeline import Span
from tui.render.text import Line
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host

_FIRST_SPAN = 20
"""The sweeps on the track of a planner whose end is not known yet. It doubles as they are made."""


class Timeline(Feature):
    """A drag keeps the scale on which it began, although the curve under it is redrawn."""

    def __init__(self, host: Host, run: LiveRun, viewer: Viewer) -> None:
        self._host = host
        self._run = run
        self._viewer = viewer
        self._specs: tuple[RunSpec, ...] = ()
        self._furthest = 0
        self._has_ended = False
        self._position_at: Callable[[int], Position | None] = lambda x: None

    def frame_arrived(self, moved: bool) -> None:
        run = self._run
        if (specs := tuple(view.spec for view in run.views)) != self._specs:
            self._specs, self._furthest, self._has_ended = specs, 0, False
        self._furthest = max(self._furthest, self._rounds)
        self._has_ended |= bool(run.frame and run.frame.finished)

    @property
    def _rounds(self) -> int:
        views = self._run.views[:1] if self._run.setup.held else self._run.views
        return max(view.snapshot.rounds for view in views)

    @property
    def _span(self) -> Span:
        view = self._run.view
        unit = view.algorithm.units.round
        if view.algorithm.criterion == "finite horizon":
            return Span("move", view.problem.horizon, complete=True)
        if self._has_ended:
            return Span(unit, self._furthest, complete=True)
        if episodes := view.settings.get("episodes"):
            return Span(unit, max(episodes, self._furthest), complete=True)
        rounds = _FIRST_SPAN
        while rounds <= self._furthest:
            rounds *= 2
        return Span(unit, rounds, complete=False)

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        if pane != "timeline":
            return None
        return [self._span.draw(self._rounds, box.width, self._host.palette)]

    def clicked(self, pane: str, x: int, y: int) -> Action | None:
        if pane != "timeline" and pane not in CHARTS:
            return None
        return Action.unbound("timeline", partial(self._grab, pane, x))

    def dragged(self, pane: str, x: int, y: int) -> Action | None:
        if pane != "timeline" and pane not in CHARTS:
            return None
        return Action.unbound("timeline", partial(self._go, x))

    def _grab(self, pane: str, x: int) -> None:
        body = self._viewer.body()
        box = body.places(*self._host.room)[pane]

        def on_curve(x: int) -> Position | None:
            rounds = body.round_at(pane, box, x)
            return None if rounds is None else Position(round(min(max(0, rounds), END.rounds)))

        on_timeline = partial(self._span.position_at, width=box.width)
        self._position_at = on_timeline if pane == "timeline" else on_curve
        self._go(x)

    def _go(self, x: int) -> None:
        if (position := self._position_at(x)) is not None:
            self._run.go_to(position)
