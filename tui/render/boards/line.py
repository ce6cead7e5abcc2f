"""States along a line: a curve of their values, above a chart of their actions."""

import numpy as np

from engine.arrays import NONE
from tui.render.boards.board import READABLE, Board, Legibility
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.chart import Chart, Series, draw_chart
from tui.render.labels import exact_label
from tui.render.palette import Palette
from tui.render.text import Line

_GUTTER = 6
"""The width of a chart's labels."""
_READABLE_HEIGHT = 22


class LineBoard(Board):
    def draw(
        self,
        heatmap: Heatmap,
        view: BoardView,
        size: Size,
        palette: Palette,
        lit: frozenset[int] = frozenset(),
    ) -> list[Line]:
        axis = self.problem.layout.state_axis
        cursor = view.cursor.row if view.shows_cursor else np.nan
        title = heatmap.heading or heatmap.title
        if heatmap.paths:
            top = Chart(f"{title}: {axis}", _paths(heatmap), x_label="move")
        else:
            top = Chart(title, _values(heatmap), x_label=axis, cursor=cursor)
        action_title = self.problem.layout.action_axis.capitalize()
        bottom = Chart(action_title, _actions(heatmap), x_label=axis, cursor=cursor)
        upper = size.height // 2
        rows = draw_chart(top, size.width, upper, palette)
        rows += [[]] * (upper - len(rows))
        return rows + draw_chart(bottom, size.width, size.height - upper, palette)

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        return Legibility(READABLE * min(1, height / _READABLE_HEIGHT), height)

    def first_view(self) -> BoardView:
        return self.follow(BoardView(), self.problem.choices.states // 2)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Up and down move by a tenth of the line."""
        stride = max(1, self.problem.choices.states // 10)
        return self._nearest(view, view.cursor.row + right - down * stride)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        share = (x - _GUTTER) / max(1, view.size.width - _GUTTER - 1)
        return self._nearest(view, round(share * (self.problem.choices.states - 1)))

    def _nearest(self, view: BoardView, state: int) -> BoardView:
        return self.follow(view, min(max(state, 0), self.problem.choices.states - 1))


def _values(heatmap: Heatmap) -> list[Series]:
    """Returns the heatmap's curve. Values also get those of earlier sweeps, or the exact ones."""
    run_view = heatmap.run_view
    states = np.arange(len(heatmap.amounts), dtype=np.float64)
    curves = [Series("now", states, heatmap.amounts)]
    if heatmap.title != "Value":
        return curves
    nonterminal = run_view.problem.choices.nonterminal()
    for number, values in enumerate(run_view.earlier_values):
        label = "" if number else "earlier"
        curves.append(Series(label, states[nonterminal], values[nonterminal], None))
    if run_view.exact_values and not run_view.earlier_values:
        exact = run_view.exact_values.values[nonterminal]
        curves.insert(0, Series(exact_label(run_view), states[nonterminal], exact, None))
    return curves


def _paths(heatmap: Heatmap) -> list[Series]:
    return [
        Series("", np.arange(len(path.states)), np.array(path.states), path.colour)
        for path in heatmap.paths
    ]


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
