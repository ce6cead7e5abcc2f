"""Keys that choose the view, the curves and the layout."""

from functools import partial
from typing import TYPE_CHECKING

from tui.actions import Action
from tui.render.debugger.curves import PLOTS
from tui.render.debugger.pane_layout import FOCUSES
from tui.render.debugger.views import views_of
from tui.widgets.dialogs import Option, Picker

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen


def looking_actions(lab: "DebuggerScreen") -> list[Action]:
    viewing, plots = lab.viewing, PLOTS[lab.family]
    views = views_of(lab.run_view)

    def next_view() -> None:
        view = views[(views.index(viewing.view_of(lab.run_view)) + 1) % len(views)]
        lab.show_view(view.name)
        lab.tell(f"{view.summary} V lists the views.")

    def pick_view() -> None:
        options = [Option(view.name, view.summary, view.name) for view in views]
        lab.ask(Picker("View", options, viewing.view), lab.show_view)

    def show_plot(number: int) -> None:
        viewing.plot = number % len(plots)
        lab.tell(f"{plots[viewing.plot].summary} C lists the curves.")

    def pick_plot() -> None:
        options = [Option(plot.title, plot.summary, number) for number, plot in enumerate(plots)]
        lab.ask(Picker("Curve", options, viewing.plot), show_plot)

    def next_focus() -> None:
        names = list(FOCUSES)
        viewing.focus = names[(names.index(viewing.focus) + 1) % len(names)]
        lab.tell(f"{FOCUSES[viewing.focus]} Press f for the next layout.")

    def flip(name: str, told: tuple[str, str]) -> None:
        setattr(viewing, name, not getattr(viewing, name))
        lab.tell(told[getattr(viewing, name)])

    smoothing = partial(flip, "smooth", ("Curves are as measured.", "Noisy curves are smoothed."))
    logarithm = partial(
        flip,
        "flip_log",
        ("Time is on its usual axis.", "Time's axis is switched between plain and log."),
    )
    return [
        Action(
            "v", "view", "Next view: policy, action values, error, visits and more.", next_view, 1
        ),
        Action("V", "views", "List the views.", pick_view),
        Action(
            "enter",
            "rollout",
            "Play an episode with the present policy.",
            partial(lab.show_view, "rollout"),
            3 if lab.run_view.problem.approximate else 8,
        ),
        Action("c", "curve", "Next curve.", lambda: show_plot(viewing.plot + 1), 5),
        Action("C", "curves", "List the curves.", pick_plot),
        Action(
            "f",
            "layout",
            "Give the whole screen to the map, the sums or the curves.",
            next_focus,
            5,
        ),
        *[Action("S", "smooth", "Smooth the noisy curves, or stop.", smoothing)]
        * (lab.family == "learner"),
        Action("L", "log", "Put the curves' time on a log axis, or take it off.", logarithm),
    ]
