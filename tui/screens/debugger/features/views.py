"""Keys that choose the view, the curves and the layout."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

from tui.actions import Action
from tui.render.debugger.curves import PLOTS
from tui.render.debugger.pane_layout import FOCUSES
from tui.render.debugger.views import views_of
from tui.screens.command_palette import entry
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host
from tui.widgets.dialogs import Option, Picker


@dataclass
class Views(Feature):
    host: Host
    run: LiveRun
    viewer: Viewer
    show_view: Callable[[str], object]

    def actions(self) -> list[Action]:
        actions = [
            Action(
                "v",
                "view",
                "Next view: policy, action values, error, visits and more.",
                self._next_view,
                1,
            ),
            Action("V", "views", "List the views.", self._pick_view),
            Action(
                "enter",
                "play",
                "Play an episode with the present policy.",
                partial(self.show_view, "rollout"),
                3 if self.run.runner.running else 1,
                synonyms="rollout episode animate",
            ),
            Action(
                "c",
                "curve",
                "Show the curve, or the next one.",
                self._next_plot,
                3,
                synonyms="chart plot graph",
            ),
            Action("C", "curves", "List the curves.", self._pick_plot),
            Action(
                "f",
                "layout",
                "Give the whole screen to the map, the sums or the curves.",
                self._next_focus,
                5,
            ),
        ]
        if self.run.family == "learner":
            actions.append(
                Action("S", "smooth", "Smooth the noisy curves, or stop.", self._toggle_smoothing)
            )
        log = "Put the curves' time on a log axis, or take it off."
        return [*actions, Action("L", "log", log, self._toggle_log_axis)]

    def findable(self) -> list[Option[Action]]:
        plots = enumerate(PLOTS[self.run.family])
        return [
            *(
                entry(view.name, view.summary, partial(self.show_view, view.name), "Views")
                for view in views_of(self.run.view)
            ),
            *(
                entry(plot.title, plot.summary, partial(self._show_plot, number), "Curves")
                for number, plot in plots
            ),
        ]

    def _next_view(self) -> None:
        views = views_of(self.run.view)
        present = views.index(self.viewer.state.view_of(self.run.view))
        view = views[(present + 1) % len(views)]
        self.show_view(view.name)
        self.host.tell(f"{view.summary} V lists the views.")

    def _pick_view(self) -> None:
        options = [Option(view.name, view.summary, view.name) for view in views_of(self.run.view)]
        self.host.ask(Picker("View", options, self.viewer.state.view), self.show_view)

    def _show_plot(self, number: int) -> None:
        self.viewer.state.plot, self.viewer.state.companion = number, "curves"
        if self.viewer.state.focus != "present" and not self._curve_in_view:
            self.viewer.state.focus = "curves"
        keys = (
            "f brings the map back."
            if self.viewer.state.focus == "curves"
            else "C lists the curves."
        )
        self.host.tell(f"{PLOTS[self.run.family][number].summary} {keys}")

    @property
    def _curve_in_view(self) -> bool:
        return "chart1" in self.viewer.body().places(*self.host.room)

    def _next_plot(self) -> None:
        """Where no curve is in view, it brings the present one back."""
        number = self.viewer.state.plot + (1 if self._curve_in_view else 0)
        self._show_plot(number % len(PLOTS[self.run.family]))

    def _pick_plot(self) -> None:
        plots = PLOTS[self.run.family]
        options = [Option(plot.title, plot.summary, number) for number, plot in enumerate(plots)]
        self.host.ask(Picker("Curve", options, self.viewer.state.plot), self._show_plot)

    def _next_focus(self) -> None:
        state, names = self.viewer.state, list(FOCUSES)
        state.focus = dict(pairwise([*names, names[0]])).get(state.focus, names[0])
        self.host.tell(f"{FOCUSES[state.focus]} Press f for the next layout.")

    def _toggle_smoothing(self) -> None:
        state = self.viewer.state
        state.smooth = not state.smooth
        self.host.tell("Noisy curves are smoothed." if state.smooth else "Curves are as measured.")

    def _toggle_log_axis(self) -> None:
        state = self.viewer.state
        state.flip_log = not state.flip_log
        if state.flip_log:
            self.host.tell("Time's axis is switched between plain and log.")
        else:
            self.host.tell("Time is on its usual axis.")
