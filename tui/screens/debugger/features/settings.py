"""Changing the settings of the algorithm and the problem."""

from dataclasses import dataclass

from tui.actions import Action
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.widgets.settings_form import run_form


@dataclass
class Settings(Feature):
    host: Host
    run: LiveRun

    def actions(self) -> list[Action]:
        help = "Change the settings of the algorithm and the problem."
        return [Action("s", "setup", help, self._open_form, 2)]

    def _open_form(self) -> None:
        self.host.show_dialog(run_form(self.run.setup, self.run.view.problem, self.run.start))
