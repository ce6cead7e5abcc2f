"""Breaking the gambler's ties in each of three ways."""

from dataclasses import dataclass, replace

from engine.debugger.position import END
from tui.actions import Action
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host

_TIE_SETTINGS = ("ties", "tie_tolerance")
_LARGEST = {"ties": "largest"}
_BY_ROUNDING = {"ties": "smallest", "tie_tolerance": "0"}


@dataclass
class Ties(Feature):
    host: Host
    run: LiveRun

    group = "Choose and compare"

    def actions(self) -> list[Action]:
        view = self.run.view
        if not (view.problem.layout.numeric and "ties" in view.settings):
            return []
        action = view.problem.layout.action_axis
        help = f"Take the largest tied {action}, the smallest, or what rounding gives."
        return [Action("i", "ties", help, self._next_rule, 1)]

    def _next_rule(self) -> None:
        setup = self.run.setup
        action = self.run.view.problem.layout.action_axis
        settings = dict(setup.spec.settings)
        present = {name: settings.pop(name) for name in _TIE_SETTINGS if name in settings}
        if present == _LARGEST:
            settings |= _BY_ROUNDING
            message = f"With a tie tolerance of 0, rounding picks the {action}."
        elif present == _BY_ROUNDING:
            message = f"Of tied {action}s, it takes the smallest."
        else:
            settings |= _LARGEST
            message = f"Of tied {action}s, it takes the largest."
        self.run.start(replace(setup, spec=replace(setup.spec, settings=settings), at=END))
        self.host.tell(message)
