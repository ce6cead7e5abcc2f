"""How to read each panel of Step and Watch, for the top of the help."""

from collections.abc import Sequence

from engine import catalog
from engine.debugger.run_view import RunView
from tui.render.debugger.body import ViewState
from tui.render.debugger.curves import PLOTS
from tui.render.debugger.pane_layout import Places
from tui.render.text import sentence_case

_INSPECTOR = {
    "planner": "Each action's value Q in the state under the cursor. ▶ is the one taken. "
    "Its sum has a row for each outcome: probability p, reward r and the next state's value.",
    "learner": "What it has learned of the state under the cursor, beside the exact values, "
    "and the arithmetic of its last update.",
}


def guide_to(run_views: Sequence[RunView], state: ViewState, places: Places) -> dict[str, str]:
    run_view = run_views[0]
    algorithm, name = run_view.algorithm, run_view.problem.name
    plot = PLOTS[algorithm.family][state.plot]
    guide = {
        "Problem": f"{name}. {catalog.summaries().get(name, '')}",
        "Algorithm": f"{sentence_case(algorithm.title)}. {algorithm.summary}",
        "Map": f"{state.view_of(run_view).summary} The legend names its marks.",
        "Inspector": _INSPECTOR[algorithm.family],
        "Curve": plot.summary,
        "Runs": "How far each run has come, and what its greedy policy earns in how many moves.",
        "Timeline": f"Where the run stands. Click or drag it to go to any {algorithm.units.round}.",
    }
    if "why" not in places:
        guide["Inspector"] = "Why a state has its value. An arrow key or f brings it into view."
    if "chart1" not in places:
        guide["Curve"] = "How the run has gone so far. c brings it into view."
    for panel, pane in (("Map", "map"), ("Runs", "runs"), ("Timeline", "timeline")):
        if pane not in places:
            del guide[panel]
    return guide
