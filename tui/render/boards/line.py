"""States along a line: a curve of their values, above a chart of their actions."""

import numpy as np

from engine.arrays import NONE
from engine.reports.chart import Chart, Series
from tui.render.boards.board import Board, BoardView, DrawContext
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.strips import draw_strips, strip_rows
from tui.render.chart import draw_chart, x_at
from tui.render.labels import exact_label
from tui.render.palette import Palette
from tui.render.text import Line

_FIT_COLOURS = (3, 1)
_DENSE_STATES = 200


class LineBoard(Board):
    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, _ = context
        values, actions = self._charts(heatmap, view)
        upper, strips = _upper_rows(size.height, heatmap, view, actions)
        rows = draw_chart(values, size.width, upper, palette)
        if actions is None and not strips:
            return rows
        rows += [[]] * (upper - len(rows))
        if strips and (weights := heatmap.run_view.weights):
            first, second = (x_at(values, size.width, upper, palette, x) for x in (0, 1))
            if first is not None and second is not None:
                edges = first + (second - first) * (np.arange(size.width) - 0.5)
                states = np.ceil(edges).astype(np.int32)
                rows += draw_strips(weights, list(heatmap.features), states, strips, palette)
        if actions is None:
            return rows
        return rows + draw_chart(actions, size.width, size.height - len(rows), palette)

    def _charts(self, heatmap: Heatmap, view: BoardView) -> tuple[Chart, Chart | None]:
        """Returns the chart of values or paths, and that of the actions if there is a choice."""
        axis = self.problem.layout.state_axis
        cursor = view.cursor.row if view.shows_cursor else np.nan
        title = heatmap.caption
        if heatmap.paths:
            top = Chart(f"{title}: {axis}", _paths(heatmap), x_label="move")
        else:
            top = Chart(title, _values(heatmap), x_label=axis, cursor=cursor)
        if len(self.problem.action_names) == 1:
            return top, None
        action_title = self.problem.layout.action_axis.capitalize()
        empty = "No state prefers an action yet."
        return top, Chart(action_title, _actions(heatmap), x_label=axis, cursor=cursor, empty=empty)

    def first_view(self) -> BoardView:
        return self.follow(BoardView(), self.problem.choices.states // 2)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Moves the cursor by one state, or for up and down by a tenth of the line."""
        stride = max(1, self.problem.choices.states // 10)
        return self.move_to(view, view.cursor.row + right - down * stride)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        values, actions = self._charts(heatmap, view)
        upper, strips = _upper_rows(view.size.height, heatmap, view, actions)
        if actions and y >= upper + strips:
            chart, height = actions, view.size.height - upper - strips
        else:
            chart, height = values, upper
        state = x_at(chart, view.size.width, height, Palette(), x)
        over_paths = chart is values and heatmap.paths
        return view if state is None or over_paths else self.move_to(view, round(state))


def _upper_rows(
    height: int, heatmap: Heatmap, view: BoardView, actions: Chart | None
) -> tuple[int, int]:
    """Returns the rows of the chart of values, and of the strips of features under it.

    Above a chart of actions, they have a little over half.
    """
    rows, weights = height if actions is None else height * 11 // 20, heatmap.run_view.weights
    strips = strip_rows(weights, rows) if weights and view.shows_cursor and not heatmap.paths else 0
    return rows - strips, strips


def _values(heatmap: Heatmap) -> list[Series]:
    """Returns the heatmap's curve. Values also get those of earlier sweeps, or the exact ones."""
    run_view = heatmap.run_view
    states = np.arange(len(heatmap.amounts), dtype=np.float64)
    nonterminal, amounts = run_view.problem.choices.nonterminal(), heatmap.amounts
    if run_view.weights:
        # Features give every state a value, also before any visit.
        unknown = run_view.estimate.values if heatmap.quantity == "value" else 0
        amounts = np.where(np.isnan(amounts) & nonterminal, unknown, amounts)
    of_values = heatmap.quantity == "value" or heatmap.title.lower() in run_view.fits
    curves = [Series("now" if heatmap.quantity == "value" else "", states, amounts)]
    if of_values and run_view.exact_values and not run_view.earlier_values:
        exact = run_view.exact_values.values[nonterminal]
        curves.insert(0, Series(exact_label(run_view), states[nonterminal], exact, None))
    if heatmap.quantity != "value":
        return curves
    for number, values in enumerate(run_view.earlier_values):
        label = "" if number else "earlier"
        curves.append(Series(label, states[nonterminal], values[nonterminal], None))
    for (name, fit), colour in zip(run_view.fits.items(), _FIT_COLOURS, strict=False):
        # Points this dense make a line, but without a staircase's risers, which would hide others.
        is_sparse = len(states) < _DENSE_STATES
        curves.append(Series(name, states[nonterminal], fit.values[nonterminal], colour, is_sparse))
    return curves


def _paths(heatmap: Heatmap) -> list[Series]:
    series = []
    for path in heatmap.paths:
        states = np.array([state for state in path.states if state != NONE])
        name = path.name if len(heatmap.paths) > 1 else ""
        series.append(Series(name, np.arange(len(states)), states, path.colour))
    return series


def _actions(heatmap: Heatmap) -> list[Series]:
    """Returns dots for the actions that tie for the best, and for those that are taken."""
    problem = heatmap.run_view.problem
    choices, positions = problem.choices, problem.layout.action_positions
    shown = heatmap.shown_actions != NONE
    tied = heatmap.run_view.tied & shown[choices.state_of_pair()]
    states = np.flatnonzero(shown).astype(np.float64)
    return [
        Series("tied", choices.state_of_pair()[tied], positions(choices.action[tied]), None, False),
        Series("taken", states, positions(heatmap.shown_actions[shown]), 1, False),
    ]
