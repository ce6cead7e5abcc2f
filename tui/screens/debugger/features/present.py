"""Showing a run to a class: a large map with a caption, and the exact answers kept back."""

from dataclasses import dataclass

from tui.actions import Action
from tui.render.debugger.caption import caption
from tui.render.debugger.pane_layout import Box
from tui.render.text import Line
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host

_MAX_CAPTION_WIDTH = 110


@dataclass
class Present(Feature):
    host: Host
    run: LiveRun
    viewer: Viewer
    status_line: Feature

    group = "Hands on"

    @property
    def _presenting(self) -> bool:
        return self.viewer.state.focus == "present"

    def actions(self) -> list[Action]:
        if self._presenting:
            present = Action("F", "panels", "Bring the panels back.", self._switch_layout, 0)
        else:
            help = "Present to a class: a large map and a caption."
            present = Action("F", "present", help, self._switch_layout, 5)
        if self.run.hides_answers:
            hide = Action("H", "show answers", "Show the exact answers.", self._switch_answers, 0)
        else:
            help = "Hide every exact answer, so that a class can guess first."
            hide = Action(
                "H", "hide answers", help, self._switch_answers, 1 if self._presenting else 8
            )
        return [present, hide]

    def _switch_layout(self) -> None:
        self.viewer.state.focus = "all" if self._presenting else "present"

    def _switch_answers(self) -> None:
        self.run.hides_answers = not self.run.hides_answers
        self.run.runner.refresh()  # The curves are drawn again only for a new frame.
        if self.run.hides_answers:
            self.host.tell("The exact answers are hidden. H shows them again.")

    def draw(self, pane: str, box: Box) -> list[Line] | None:
        if pane != "caption":
            return None
        below_title = box._replace(width=min(box.width, _MAX_CAPTION_WIDTH), height=box.height - 1)
        status = self.status_line.draw("status", below_title) or []
        return caption(self.run.views, status, box.width, self.host.palette)
