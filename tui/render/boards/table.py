"""States with no geometry, as a table that can be sorted."""

import numpy as np

from engine.arrays import NONE, Floats
from engine.problem import Problem
from tui.render.boards.board import READABLE, Board, Showing
from tui.render.boards.heatmap import Heatmap
from tui.render.debugger.notation import exact_label
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, cut, fitted, heading, line

_MAX_ACTION_LENGTH = 12
_TRIM = 3
"""Rows for the heading, the names of the columns and the key."""


class TableBoard(Board):
    printed_height = 15

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self._order = np.arange(problem.choices.states)
        self._sorting, self._top, self._sortings = 0, 0, 2

    def sort_next(self) -> None:
        """Each column in turn, upwards and then downwards."""
        self._sorting = (self._sorting + 1) % self._sortings

    def _row(self) -> int:
        return int((self._order == self._state).argmax())

    def move(self, down: int, right: int) -> None:
        row = min(max(self._row() + down + 10 * right, 0), len(self._order) - 1)
        self._state = int(self._order[row])

    def click(self, x: int, y: int) -> None:
        if y < 2:
            self.sort_next()
        else:
            self.move(self._top + y - 2 - self._row(), 0)

    def showing(self, width: int, height: int) -> Showing:
        rows = len(self._order) + _TRIM
        return Showing(READABLE * min(1, height / min(24, rows)), min(height, rows))

    def draw(self, paint: Heatmap, width: int, height: int, palette: Palette) -> list[Line]:
        run_view, names = paint.run_view, self.problem.state_names
        keys: dict[str, Floats] = {
            "state": np.arange(len(names), dtype=np.float64),
            "action": paint.shown_actions.astype(np.float64),
            paint.title.split()[0].strip(",").lower(): paint.amounts,
        }
        if run_view.exact_values:
            keys |= {exact_label(run_view): run_view.exact_values.values, "error": run_view.error}
        self._sortings = 2 * len(keys)
        column, downwards = divmod(self._sorting % self._sortings, 2)
        key = list(keys.values())[column]
        self._order = np.argsort(-key if downwards else key, kind="stable")
        room, row = max(1, height - _TRIM), self._row()
        self._top = max(0, min(max(self._top, row - room + 1), row, len(names) - room))
        shown = self._order[self._top : self._top + room].tolist()

        on_path = {state for path in paint.paths[:1] for state in path.states}
        fills = palette.ramp(paint.scale.signed)
        rows: list[list[Part]] = [
            [
                (n + "↑↓"[downwards] * (place == column), palette.muted)
                for place, n in enumerate(keys)
            ]
        ]
        for state, level in zip(
            shown, paint.scale.levels(paint.amounts[shown], len(fills)), strict=True
        ):
            style = (
                palette.cursor
                if state == self._state and self.shows_cursor
                else palette.lit
                if state in paint.lit
                else None
            )
            mark = paint.mark(state) or ("●" if state in on_path else " ")
            amount, *others = (format_number(key[state]) for key in list(keys.values())[2:])
            filled = None if level == NONE else fills[level]
            rows.append(
                [
                    (mark + names[state], style),
                    self._action(paint, state),
                    (amount, filled),
                    *others,
                ]
            )
        meanings = "".join(f"  {mark} {meaning}" for mark, (meaning, _) in paint.marks.items())
        place = f"states {self._top + 1:,}–{self._top + len(shown):,} of {len(names):,}"
        return [
            heading(
                paint.heading or paint.title,
                width,
                palette,
                paint.scale.legend(palette) if palette.colours else None,
            ),
            *columns(rows, width),
            fitted(
                line((place + meanings + "  ● on the path" * bool(on_path), palette.muted)), width
            ),
        ]

    def _action(self, paint: Heatmap, state: int) -> str:
        if paint.shown_actions[state] != NONE:
            return cut(
                self.problem.action_names[paint.shown_actions[state]], _MAX_ACTION_LENGTH
            ).rstrip()
        if not self.problem.choices.pairs_of(state):
            return "(end)"
        if paint.run_view.target_policy is not None:
            return "(random)"
        return "(tie)" if paint.run_view.estimate.known[state] else "–"
