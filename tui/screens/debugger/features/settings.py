"""Changing the settings of the algorithm and the problem."""

from dataclasses import dataclass
from functools import partial

from engine import catalog
from tui.actions import Action
from tui.render.labels import setting_label
from tui.screens.command_palette import entry
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.widgets.dialogs import Option
from tui.widgets.settings_form import run_form


@dataclass
class Settings(Feature):
    host: Host
    run: LiveRun

    group = "Choose and compare"

    def actions(self) -> list[Action]:
        help = "Change the settings of the algorithm and the problem."
        return [
            Action("s", "setup", help, self._open_form, 3, synonyms="settings options parameters")
        ]

    def findable(self) -> list[Option[Action]]:
        view = self.run.view
        settings = (*view.algorithm.settings, *catalog.kind_of(view.spec.source).settings)
        return [
            entry(
                setting_label(each.name),
                each.help,
                partial(self._open_form, each.name),
                "Settings",
                each.name,
            )
            for each in settings
        ]

    def _open_form(self, first_setting: str = "") -> None:
        form = run_form(self.run.setup, self.run.view.problem, self.run.start)
        form.first_setting = first_setting
        self.host.show_dialog(form)
