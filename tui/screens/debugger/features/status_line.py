"""The status line: a message, an active mode's advice, or how the run is doing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tui.render.debugger.pane_layout import Box
from tui.render.debugger.status import comparison, prose, sentences
from tui.render.text import Line
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.screens.page import GETTING_READY, StatusMessage


@dataclass
class StatusLine(Feature):
    host: Host
    run: LiveRun
    message: Callable[[], StatusMessage | None]
    features: Callable[[], Sequence[Feature]]

    needs_frame = False

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        if pane != "status":
            return None
        text, warning = self.message() or ("", False)
        shown = [text] if text else self._news()
        return prose(shown, box.width, box.height, self.host.palette, warning)

    def _news(self) -> list[str]:
        run = self.run
        mode = next((feature for feature in self.features() if feature.active), None)
        if not run.frame or (run.opening and not mode):
            return [GETTING_READY, "The first run ever compiles for some seconds."]
        news = comparison(*run.views) if len(run.views) > 1 else sentences(run.view)
        if run.frame.travelling:
            return ["On the way there; space stops.", *news]
        if run.runner.running:
            return [f"▶ {run.runner.speed.name(run.family).capitalize()}. {news[0]}", *news[1:]]
        return (mode and mode.sentences()) or news
