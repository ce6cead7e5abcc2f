"""States along a line: a curve of their values, over the amount that each one stakes."""

import numpy as np

from engine.arrays import NONE
from engine.layout import LineLayout
from engine.problem import Problem
from tui.render.boards.board import READABLE, Board, Showing
from tui.render.boards.heatmap import Heatmap
from tui.render.chart import Chart, Series, draw_chart
from tui.render.debugger.notation import exact_label
from tui.render.palette import Palette
from tui.render.text import Line

_GUTTER = 6
_ROOMY = 22


class CurveBoard(Board):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._state, self._width = problem.choices.states // 2, 1

    def move(self, down: int, right: int) -> None:
        states = self.problem.choices.states
        self._state = min(max(self._state + right - down * max(1, states // 10), 0), states - 1)

    def click(self, x: int, y: int) -> None:
        share = (x - _GUTTER) / max(1, self._width - _GUTTER - 1)
        self.move(0, round(share * (self.problem.choices.states - 1)) - self._state)

    def showing(self, width: int, height: int) -> Showing:
        return Showing(READABLE * min(1, height / _ROOMY), height)

    def draw(self, paint: Heatmap, width: int, height: int, palette: Palette) -> list[Line]:
        self._width, run_view, layout = width, paint.run_view, self.problem.layout
        assert isinstance(layout, LineLayout)
        choices, nonterminal = self.problem.choices, self.problem.choices.nonterminal()
        states = np.arange(choices.states, dtype=np.float64)
        curves = [Series("now", states, paint.amounts)]
        if paint.title == "Value":
            for number, values in enumerate(run_view.earlier_values):
                curves.append(
                    Series(
                        "" if number else "earlier", states[nonterminal], values[nonterminal], None
                    )
                )
            if run_view.exact_values and not run_view.earlier_values:
                exact = run_view.exact_values.values[nonterminal]
                curves.insert(0, Series(exact_label(run_view), states[nonterminal], exact, None))
        title, cursor = paint.heading or paint.title, self._state if self.shows_cursor else np.nan
        top = Chart(title, curves, x_label=layout.state_axis, cursor=cursor)
        if paint.paths:
            played = [
                Series("", np.arange(len(path.states)), np.array(path.states), path.colour)
                for path in paint.paths
            ]
            top = Chart(f"{title}: {layout.state_axis}", played, x_label="move")

        chosen = paint.shown_actions != NONE
        tied = run_view.tied & chosen[choices.state_of_pair()]
        amounts = [
            Series(
                "tied",
                choices.state_of_pair()[tied],
                layout.amounts[choices.action[tied]],
                None,
                False,
            ),
            Series("taken", states[chosen], layout.amounts[paint.shown_actions[chosen]], 1, False),
        ]
        title = layout.action_axis.capitalize()
        bottom = Chart(title, amounts, x_label=layout.state_axis, cursor=cursor)
        upper = height // 2
        rows = draw_chart(top, width, upper, palette)
        return (
            rows + [[]] * (upper - len(rows)) + draw_chart(bottom, width, height - upper, palette)
        )
