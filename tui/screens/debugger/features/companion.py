"""Where only one panel fits beside the map, showing the one that the last action was about."""

from dataclasses import dataclass

from tui.actions import Action
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer

_ABOUT_A_STATE = {"cursor", "action", "turned", "move", "backup", "steer", "take"}
_ABOUT_CURVES = {"smooth", "log"}
_ABOUT_LEARNING = {"run", "step", "finish"}
"""A learner's episodes show best in a curve, whereas a planner's sweeps show on the map."""


@dataclass
class Companion(Feature):
    run: LiveRun
    viewer: Viewer

    needs_frame = False

    def performed(self, action: Action) -> None:
        learning = self.run.family == "learner" and not self.run.is_lesson
        if action.name in _ABOUT_A_STATE:
            self.viewer.state.companion = "inspector"
        elif action.name in _ABOUT_CURVES or (learning and action.name in _ABOUT_LEARNING):
            self.viewer.state.companion = "curves"
