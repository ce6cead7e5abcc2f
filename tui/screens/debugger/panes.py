"""The panes of Step and Watch. Maps are drawn at once; charts follow, one at a time."""

from collections.abc import Callable, Iterable
from time import monotonic

from tui.actions import Action
from tui.render.debugger.pane_layout import CHARTS, HEADED, PANES, Box, Places, outline
from tui.render.frame import FRAMED_FROM, as_lower_edge, framed
from tui.render.text import Line, fitted
from tui.screens.debugger.feature import Context, Feature
from tui.widgets.pane import Pane, place

_CHART_DELAY = 0.02
"""Seconds that a chart waits, so that the answer to a key is drawn first."""
_CHART_PAUSE = 0.25
"""Seconds between one chart and the next while running, since each holds up the keys."""


class DebuggerPanes:
    """Places and fills the panes, and passes their mouse events to the features."""

    def __init__(self, context: Context) -> None:
        self._host, self._run, self._viewer = context.host, context.run, context.viewer
        self._features = context.available_features
        self._panes = {name: self._new_pane(name) for name in PANES}
        self._places: Places = {}
        self._outlines: Places = {}
        """Each pane's box together with its frame."""
        self._chart_inputs: dict[str, tuple[object, ...]] = {}
        """What each chart was last drawn from, oldest first."""
        self._chart_later = self._host.debounced(self._draw_chart)
        self._next_chart = 0.0

    @property
    def widgets(self) -> Iterable[Pane]:
        return self._panes.values()

    def _new_pane(self, name: str) -> Pane:
        def inside(x: int, y: int) -> tuple[int, int]:
            """Converts a position in the frame to one in the pane's box, which features use."""
            if not (box := self._places.get(name)):
                return x, y
            outline = self._outlines[name]
            return x + outline.x - box.x, y + outline.y - box.y

        pane = Pane(
            name,
            clicked=lambda x, y: self._offer(lambda feature: feature.clicked(name, *inside(x, y))),
            wheeled=lambda down: self._offer(lambda feature: feature.wheeled(name, down)),
            dragged=lambda x, y: self._offer(lambda feature: feature.dragged(name, *inside(x, y))),
        )
        pane.add_class("placed")
        pane.display = False
        return pane

    def _offer(self, response: Callable[[Feature], Action | None]) -> None:
        """Performs the action of the first feature that responds to a mouse event."""
        if action := next(filter(None, map(response, self._features())), None):
            self._host.perform(action)

    def draw(self) -> None:
        if self._run.frame:
            body = self._viewer.body()
            self._place(body.places(*self._host.room))
            state = self._viewer.state
            state.board_view, state.scroll = body.scrolled(self._places)
            contents = body.states(self._places)
        else:
            self._place({"status": Box(0, 1, *self._host.room).inset(2)})
            contents = {}
        for feature in reversed(self._features()):
            for name, box in self._places.items():
                if (lines := feature.draw(name, box)) is not None:
                    contents[name] = lines
        for name, lines in contents.items():
            self._show(name, lines)
        self._schedule_chart(_CHART_DELAY)

    def _place(self, places: Places) -> None:
        outlines = {name: outline(name, places, self._framed) for name in places}
        for name, pane in self._panes.items():
            if (box := outlines.get(name)) != self._outlines.get(name):
                place(pane, box)
        self._places, self._outlines = places, outlines

    @property
    def _framed(self) -> bool:
        return self._host.room.width >= FRAMED_FROM

    def _show(self, name: str, lines: list[Line]) -> None:
        box, palette = self._places[name], self._host.palette
        if self._framed and name == "timeline":
            lines = [as_lower_edge(fitted(lines[0], box.width), palette)]
        elif self._framed and name in (*HEADED, "controls"):
            # A map's pane is a row short of this where the timeline is its lower edge.
            height = max(box.height + 1, self._outlines[name].height)
            lines = framed(lines, self._outlines[name].width, height, palette)
        self._panes[name].show(lines)

    def stale_charts(self) -> dict[str, tuple[object, ...]]:
        """Returns the inputs of each chart that is out of date, the longest out of date first."""
        state, drawn = self._viewer.state, self._chart_inputs
        choices = state.plot, state.smooth, state.flip_log, self._host.palette
        shared = self._run.frame, *self._viewer.pins, *choices
        names = [*(name for name in CHARTS if name not in drawn), *drawn]
        wanted = {name: (*shared, self._places[name]) for name in names if name in self._places}
        return {name: inputs for name, inputs in wanted.items() if drawn.get(name) != inputs}

    def _schedule_chart(self, delay: float) -> None:
        if self.stale_charts():
            self._chart_later(max(delay, self._next_chart - monotonic()))

    def _draw_chart(self) -> None:
        if not (stale := self.stale_charts()):
            return
        name = next(iter(stale))
        self._show(name, self._viewer.body().chart(name, self._places[name]))
        self._chart_inputs.pop(name, None)
        self._chart_inputs[name] = stale[name]
        self._next_chart = monotonic() + (_CHART_PAUSE if self._run.runner.running else 0)
        self._schedule_chart(0)
