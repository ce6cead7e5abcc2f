"""A few states along a line, each as a bar beside a thinner one for its exact value."""

import numpy as np

from engine.arrays import Floats
from tui.render.boards.board import BoardView, DrawContext
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import CLEAR, Ink, fills_of, ramp_of
from tui.render.boards.heatmap import Heatmap, NumberStyle, Scale
from tui.render.boards.legend import LegendEntry, legend_rows, mark_entries
from tui.render.boards.line import LineBoard
from tui.render.labels import exact_label
from tui.render.numbers import count
from tui.render.text import Line, cells_in, cut, heading

MAX_BARS = 9
_GUTTER = 8
_MAX_PITCH = 18
_MAX_ROWS = 24
_EIGHTHS = " ▁▂▃▄▅▆▇█"


class BarBoard(LineBoard):
    printed_height = 14

    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, lit = context
        if heatmap.paths:
            return super().draw(context)
        run_view, problem = heatmap.run_view, self.problem
        amounts, exact = heatmap.amounts, np.full(len(heatmap.amounts), np.nan)
        if heatmap.quantity == "value":
            # Before its first visit, a state has the value that it began with.
            nonterminal = problem.choices.nonterminal()
            amounts = np.where(nonterminal, run_view.estimate.values, np.nan)
            if run_view.exact_values:
                exact = np.where(nonterminal, run_view.exact_values.values, np.nan)
        entries = mark_entries(heatmap)
        pitch, left = self._columns(size.width)
        rows = [
            (problem.layout.state_axis, self._names(heatmap, view), Ink.STRONG),
            (heatmap.quantity, _numbers(amounts, heatmap.scale, pitch - 1), Ink.TEXT),
        ]
        if not np.isnan(exact).all():
            rows.append(
                (exact_label(run_view), _numbers(exact, heatmap.scale, pitch - 1), Ink.SOFT)
            )
            entries.insert(0, LegendEntry("█", exact_label(run_view), Ink.FAINT))
        if len(problem.action_names) > 1:
            names = [*problem.action_names, ""]
            rows.append(("action", [names[action] for action in heatmap.shown_actions], Ink.TEXT))

        legend = legend_rows(entries, size.width, palette) or [[]]
        canvas = Canvas.blank(size.width, size.height - 1 - len(legend))
        room = len(canvas.characters) - len(rows)
        height = max(0, min(_MAX_ROWS, room - 1))
        base = (room + height + 1) // 2
        scale = Scale(min(0, heatmap.scale.low), max(0, heatmap.scale.high))
        ramp, thin = ramp_of(palette, heatmap.scale.signed), max(1, pitch // 6)
        levels = heatmap.scale.shades(amounts, len(ramp))
        thick = max(1, pitch - 2 * thin - pitch // 4)
        for state, level in enumerate(levels):
            x = left + state * pitch + (pitch - thick - thin) // 2
            # The ramp's darkest end would not show against the background.
            colour = ramp[level if heatmap.scale.signed else max(level, len(ramp) // 4)]
            _draw_bar(canvas, x, base, thick, _rows(amounts[state], scale, height), colour)
            _draw_bar(canvas, x + thick, base, thin, _rows(exact[state], scale, height), Ink.FAINT)
        if height > 1:
            for y, end in ((base - height, scale.high), (base - 1, scale.low)):
                canvas.write(left - _GUTTER, y, count(end).rjust(_GUTTER - 1), Ink.SOFT)
        for y, (label, texts, ink) in enumerate(rows, base):
            canvas.write(
                left - _GUTTER, y, cut(label, _GUTTER).rstrip().rjust(_GUTTER - 1), Ink.SOFT
            )
            for state, whole in enumerate(texts):
                text = cut(whole, pitch).rstrip()
                fill = fills_of(palette).lit if y == base and view.moved and state in lit else CLEAR
                canvas.write(
                    left + state * pitch + (pitch - cells_in(text)) // 2, y, text, ink, fill
                )
        title = heading(heatmap.caption, size.width, palette)
        return [title, *canvas.lines(palette), *legend][: size.height]

    def _names(self, heatmap: Heatmap, view: BoardView) -> list[str]:
        """Returns each state's name with its mark. The cursor's is in brackets."""
        names = [name + heatmap.mark(state) for state, name in enumerate(self.problem.state_names)]
        if view.shows_cursor:
            names[view.cursor.row] = f"[{names[view.cursor.row]}]"
        return names

    def _columns(self, width: int) -> tuple[int, int]:
        """Returns the columns from one bar to the next, and where the first begins."""
        states = self.problem.choices.states
        pitch = max(2, min(_MAX_PITCH, (width - _GUTTER) // states))
        return pitch, _GUTTER + max(0, width - _GUTTER - states * pitch) // 2

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        return self.move_to(view, view.cursor.row + right - down)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        pitch, left = self._columns(view.size.width)
        return self.move_to(view, (x - left) // pitch)


def _numbers(values: Floats, scale: Scale, room: int) -> list[str]:
    style = NumberStyle.of(scale, room)
    if not style or style.factor != 1:
        style = NumberStyle(room, None)
    return ["" if np.isnan(value) else style.write(value) for value in values.tolist()]


def _rows(value: float, scale: Scale, height: int) -> float:
    """Returns a bar's height. The lowest value still shows as a sliver."""
    if np.isnan(value) or not height:
        return 0
    return max(1 / 8, height * float(np.clip((value - scale.low) / (scale.high - scale.low), 0, 1)))


def _draw_bar(canvas: Canvas, x: int, base: int, width: int, rows: float, ink: int) -> None:
    eighths = round(8 * rows)
    for up, below in enumerate(range(0, eighths, 8), 1):
        canvas.write(x, base - up, _EIGHTHS[min(8, eighths - below)] * width, ink)
