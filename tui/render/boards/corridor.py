"""The short corridor: its probability of going right, above what each such probability earns."""

import numpy as np

from engine.arrays import Floats
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from engine.problems.short_corridor import BEST_PROBABILITY, GOAL, return_for
from engine.reports.chart import Chart, Level, Series
from tui.render.boards.bars import BarBoard
from tui.render.boards.board import BoardView, DrawContext
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import Ink
from tui.render.boards.legend import legend_rows, mark_entries
from tui.render.chart import draw_chart
from tui.render.numbers import format_number
from tui.render.text import Line, heading

_GUTTER, _GOAL_WIDTH = 9, 7
_MAX_PITCH = 16
_PROBABILITIES = np.linspace(0.04, 0.98, 95)


class CorridorBoard(BarBoard):
    printed_height = 20

    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, _ = context
        if heatmap.paths:
            return super().draw(context)
        right = _probability_of_right(heatmap.run_view)
        rows = {
            "": (self._names(heatmap, view), Ink.STRONG),
            "right is": (["→", "←", "→", "★"], Ink.TEXT),
            "P(right)": ([f"{each:.3f}" for each in right], Ink.SERIES - 1),
            heatmap.quantity: ([format_number(each) for each in heatmap.amounts[:GOAL]], Ink.TEXT),
        }
        canvas, (pitch, left) = Canvas.blank(size.width, len(rows)), self._columns(size.width)
        for y, (label, (texts, ink)) in enumerate(rows.items()):
            canvas.write(left - _GUTTER, y, label.rjust(_GUTTER - 1), Ink.SOFT)
            for state, text in enumerate(texts):
                canvas.write(left + state * pitch + (pitch - len(text)) // 2, y, text, ink)
        lines = [heading(heatmap.caption, size.width, palette)]
        lines += canvas.lines(palette)
        lines += legend_rows(mark_entries(heatmap), size.width, palette) or [[]]
        if not heatmap.run_view.answers_hidden:
            lines += draw_chart(_chart(right), size.width, size.height - len(lines), palette)
        return lines[: size.height]

    def _columns(self, width: int) -> tuple[int, int]:
        """The goal has only its name, and so takes less room than the three states."""
        pitch = max(2, min(_MAX_PITCH, (width - _GUTTER - _GOAL_WIDTH) // GOAL))
        return pitch, _GUTTER + max(0, width - _GUTTER - (GOAL + 1) * pitch) // 2

    def first_view(self) -> BoardView:
        return self.follow(BoardView(), 0)


def _probability_of_right(run_view: RunView) -> Floats:
    """Returns the probability in each state, with the random moves of an ε-greedy learner."""
    estimate = run_view.estimate
    epsilon = 0.0
    if isinstance(estimate, LearnerEstimate) and estimate.q is not None:
        epsilon = estimate.epsilon
    return (1 - epsilon) * run_view.probs[1::2] + epsilon / 2


def _chart(right: Floats) -> Chart:
    """Returns the book's curve, with a line at the policy if that is the same in every state."""
    is_on_curve = np.ptp(right) < 1e-9 and 0 < right[0] < 1
    return Chart(
        "Return by P(right)",
        [Series("", _PROBABILITIES, return_for(_PROBABILITIES))],
        [Level("peak", float(return_for(np.array(BEST_PROBABILITY))))],
        x_label="P(right)",
        floor=-60,
        verticals={f"now {format_number(float(return_for(right[0])), 3)}": right[0]}
        if is_on_curve
        else {},
    )
