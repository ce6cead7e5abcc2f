"""The caption under the large map of a presentation."""

from collections.abc import Sequence

from engine.debugger.run_view import RunView
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, line, width_of


def caption(
    run_views: Sequence[RunView], status: Sequence[Line], width: int, palette: Palette
) -> list[Line]:
    """Returns a title that says what is running, above the lines of the status, all centred."""
    first = run_views[0]
    algorithms = " and ".join(dict.fromkeys(view.algorithm.title for view in run_views))
    gammas = dict.fromkeys(format_number(view.settings["gamma"], 8) for view in run_views)
    title = f"{algorithms} on {first.problem.name}, with γ = {' and '.join(gammas)}"
    rows = [line((title[0].upper() + title[1:], palette.accent)), *status]
    return [line(" " * max(0, (width - width_of(row)) // 2)) + row for row in rows]
