"""Baird's counterexample: each state's value as a sum of weights, above a bar for each weight."""

import math

import numpy as np

from engine.debugger.weights import Weights
from engine.problems.baird import LOWER
from tui.render.boards.bars import BarBoard
from tui.render.boards.board import BoardView, DrawContext
from tui.render.boards.canvas import Canvas, Strokes
from tui.render.boards.colours import CLEAR, Ink, fills_of
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry, legend_rows, mark_entries
from tui.render.numbers import count, format_number, within
from tui.render.text import Line, heading

_STATE_ROWS = 5
_MAX_PITCH = 13
_BAR_LEFT = 11
"""The columns for a weight's name and number."""
_DECADES = 8
"""A bar's length is the logarithm of its weight's size, from 0.1 on. The scale stays put."""


class BairdBoard(BarBoard):
    printed_height = 20

    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, _ = context
        if heatmap.paths:
            return super().draw(context)
        run_view, weights = heatmap.run_view, heatmap.run_view.weights
        amounts = run_view.estimate.values if heatmap.quantity == "value" else heatmap.amounts
        if weights and heatmap.quantity == "value" and not weights.holds_q:
            amounts = weights.by_state(weights.now)  # In mid-sweep, a planner's are its targets.
        amounts = amounts.round(12)  # The rest is rounding.
        canvas, (pitch, left) = Canvas.blank(size.width, _STATE_ROWS), self._columns(size.width)
        centres = [left + pitch * state + pitch // 2 for state in range(LOWER)]
        centres.append(left + pitch * LOWER // 2)
        strokes = Strokes()
        for state, name in enumerate(self._names(heatmap, view)):
            x = centres[state]
            number = "" if np.isnan(amounts[state]) else within(amounts[state], pitch - 1)
            pair = run_view.policy.item(state)
            texts = name, _sum_of(weights, state, pair) if weights else f"w{state + 1}", number
            inks = Ink.STRONG, Ink.SOFT, Ink.TEXT
            for y, (text, ink) in enumerate(zip(texts, inks, strict=True)):
                if state == LOWER:  # Its three parts share a row, which leaves more for the bars.
                    canvas.write(x + (-(len(name) // 2), 4, 12)[y], 4, text, ink)
                else:
                    canvas.write(x - len(text) // 2, y, text, ink)
            if state != LOWER:
                strokes.add([(x, 2), (x, 3), (centres[LOWER], 3), (centres[LOWER], 4)], Ink.FAINT)
        strokes.draw(canvas, free=np.indices(canvas.characters.shape)[0] == 3)

        entries = [*mark_entries(heatmap), LegendEntry("─", "solid leads to 7", Ink.FAINT)]
        legend = legend_rows(entries, size.width, palette)
        lines = [heading(heatmap.caption, size.width, palette)]
        lines += [*canvas.lines(palette), *legend]
        return (lines + self._weight_lines(context, size.height - len(lines)))[: size.height]

    def _weight_lines(self, context: DrawContext, room: int) -> list[Line]:
        """Returns a bar for each weight. In a table, those are the values themselves."""
        width, palette, run_view = context.size.width, context.palette, context.heatmap.run_view
        weights = run_view.weights
        numbers = weights.now if weights else run_view.estimate.values
        if (shown := len(numbers)) + 1 > room:
            return []
        pitch = 2 if room >= 2 * shown + 3 else 1
        canvas, decade = Canvas.blank(width, pitch * shown + 1), (width - _BAR_LEFT) / _DECADES
        for place, weight in enumerate(numbers.round(12).tolist()):
            y = pitch * place + pitch - 1
            moved = fills_of(palette).lit if weights and weights.step[place] else CLEAR
            canvas.write(0, y, f"w{place + 1}", Ink.STRONG, moved)
            canvas.write(3, y, within(weight, 7).rjust(7), Ink.TEXT)
            decades = min(_DECADES, math.log10(max(1, 10 * abs(weight))))
            bar = ("▆" if weight > 0 else "▒") * round(decade * decades)
            canvas.write(_BAR_LEFT, y, bar, Ink.SERIES - (1 if weight < 0 else 0))
        for power in range(0, _DECADES - 1, 1 if decade >= 6 else 2):
            label = count(10**power)
            x = _BAR_LEFT + round(decade * (power + 1)) - len(label) // 2 - 1
            canvas.write(x, pitch * shown, label, Ink.SOFT)
        return [heading("Weights, on a log scale", width, palette), *canvas.lines(palette)]

    def _columns(self, width: int) -> tuple[int, int]:
        pitch = max(2, min(_MAX_PITCH, width // LOWER))
        return pitch, (width - pitch * LOWER) // 2

    def first_view(self) -> BoardView:
        return self.follow(BoardView(), 0)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        state = view.cursor.row + right
        return self.move_to(view, LOWER if down > 0 else min(state, LOWER - 1) if down else state)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        pitch, left = self._columns(view.size.width)
        return self.move_to(view, LOWER if y > 4 else min((x - left) // pitch, LOWER - 1))


def _sum_of(weights: Weights, state: int, pair: int) -> str:
    """Returns a state's estimate in terms of the weights, such as 2w1+w8."""
    active = weights.active(state, pair)
    factors = ("" if each.x == 1 else format_number(each.x) for each in active)
    return "+".join(f"{x}w{each.place + 1}" for x, each in zip(factors, active, strict=True))
