"""States with no geometry, as a table that can be sorted."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np
from rich.segment import Segment

from engine.arrays import NONE, Floats
from tui.render.boards.board import (
    READABLE,
    Board,
    BoardKey,
    BoardView,
    DrawContext,
    Legibility,
    Size,
)
from tui.render.boards.colours import Ink
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry, mark_entries
from tui.render.boards.tracks import rows_above, titled_table, track_entries, with_tracks
from tui.render.labels import exact_label
from tui.render.menu import window_start
from tui.render.numbers import aligned, format_number
from tui.render.palette import Palette
from tui.render.table import tabulated
from tui.render.text import Line, Part, cut, line

_MAX_ACTION_LENGTH = 12
_ONE_LINE_LEGEND = 72
"""The width from which the legend fits on one row."""
_ON_PATH = "•"


class TableBoard(Board):
    printed_height = 15

    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, lit = context
        order = _order(heatmap, view)
        visible = _visible(order, view, size)
        shown = order[visible.start : visible.stop].tolist()
        lit = lit if view.moved else frozenset()
        rows = [_titles(heatmap, view, palette), *self._rows(heatmap, shown, palette, lit)]
        table = [_bracketed(row, False, palette) for row in tabulated(rows, size.width - 2)]
        if view.shows_cursor:
            row = 1 + shown.index(view.cursor.row)
            table[row] = _bracketed(table[row][1:-1], True, palette)
        exact_values, exact = heatmap.run_view.exact_values, np.full(len(shown), np.nan)
        if exact_values and heatmap.quantity == "value":
            exact = np.where(self.problem.choices.nonterminal(), exact_values.values, np.nan)[shown]
        table = with_tracks(
            table, heatmap.amounts[shown], exact, heatmap.scale, size.width, palette
        )

        entries = mark_entries(heatmap) + track_entries(
            table, heatmap.quantity, exact_label(heatmap.run_view)
        )
        if heatmap.paths:
            entries.append(LegendEntry(_ON_PATH, "on the path"))
        if len(shown) < len(order):
            span = f"{visible.start + 1:,}–{visible.stop:,} of {len(order):,}"
            entries.insert(0, LegendEntry("states", span, Ink.SOFT))
        scale = heatmap.scale.legend(palette) if palette.colours else None
        return titled_table(heatmap.caption, scale, table, entries, context)

    def _rows(
        self, heatmap: Heatmap, states: list[int], palette: Palette, lit: frozenset[int]
    ) -> Iterator[list[Part]]:
        on_path = set(heatmap.paths[0].states) if heatmap.paths else set()
        fills = palette.ramp(heatmap.scale.signed)
        levels = heatmap.scale.shades(heatmap.amounts[states], len(fills))
        written = [
            _written(name, numbers[states]) for name, numbers in list(_columns(heatmap).items())[2:]
        ]
        for state, level, amount, *others in zip(states, levels, *written, strict=True):
            mark = heatmap.mark(state) or (_ON_PATH if state in on_path else " ")
            yield [
                (
                    f"{mark} {self.problem.state_names[state]}",
                    palette.lit if state in lit else None,
                ),
                f"{self._action(heatmap, state)} ",
                (f"{amount} ", None if level == NONE else fills[level]),
                *others,
            ]

    def _action(self, heatmap: Heatmap, state: int) -> str:
        if heatmap.shown_actions[state] != NONE:
            return cut(
                self.problem.action_names[heatmap.shown_actions[state]], _MAX_ACTION_LENGTH
            ).rstrip()
        if not self.problem.choices.pairs_of(state):
            return "(end)"
        if heatmap.run_view.target_policy is not None:
            return "(random)"
        return "(tie)" if heatmap.run_view.estimate.known[state] else "–"

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        rows = self.problem.choices.states + _other_rows(width)
        return Legibility(READABLE * min(1, height / min(24, rows)), min(height, rows))

    def scrolled(self, view: BoardView, heatmap: Heatmap, size: Size) -> BoardView:
        visible = _visible(_order(heatmap, view), view, size)
        return replace(view, size=size, corner=(visible.start, 0))

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Moves the cursor by one row, or for left and right by ten."""
        order = _order(heatmap, view)
        return self._to_row(view, order, _cursor_row(order, view) + down + 10 * right)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        order = _order(heatmap, view)
        visible = _visible(order, view, view.size)
        row = y - 2 - rows_above(1 + len(visible), view.size.height)
        return (
            _sort_next(view, heatmap) if row < 0 else self._to_row(view, order, visible.start + row)
        )

    def _to_row(self, view: BoardView, order: np.ndarray, row: int) -> BoardView:
        return self.move_to(view, int(order[min(max(row, 0), len(order) - 1)]))

    def own_keys(self) -> list[BoardKey]:
        return [BoardKey("O", "sort", "Sort the table by the next column.", _sort_next, 1)]


def _other_rows(width: int) -> int:
    """Returns the rows for the heading, the names of the columns and the legend."""
    return 3 if width >= _ONE_LINE_LEGEND else 4


def _written(column: str, numbers: Floats) -> list[str]:
    if column == "error":
        return [format_number(number, 2) for number in numbers]
    return aligned(numbers.tolist())


def _bracketed(row: Line, at_cursor: bool, palette: Palette) -> Line:
    if not at_cursor:
        return [*line(" "), *row, *line(" ")]
    bold = Segment.apply_style(row, palette.strong)
    return [*line(("[", palette.accent)), *bold, *line(("]", palette.accent))]


def _columns(heatmap: Heatmap) -> dict[str, Floats]:
    """Returns each column's name, and its number for each state."""
    run_view = heatmap.run_view
    numbers: dict[str, Floats] = {
        "state": np.arange(len(heatmap.amounts), dtype=np.float64),
        "action": heatmap.shown_actions.astype(np.float64),
        heatmap.quantity: heatmap.amounts,
    }
    # Beside any other quantity, the exact value would be taken for that quantity's.
    if run_view.exact_values and heatmap.quantity in ("value", "exact", "error"):
        numbers.setdefault("value", run_view.where_known(run_view.estimate.values))
        if heatmap.quantity != "exact":
            numbers[exact_label(run_view)] = run_view.exact_values.values
        numbers["error"] = run_view.error
    return numbers


def _titles(heatmap: Heatmap, view: BoardView, palette: Palette) -> list[Part]:
    names = list(_columns(heatmap))
    names[view.sorted_by % len(names)] += "↓" if view.descending else "↑"
    state, action, amount, *others = names
    return [(name, palette.muted) for name in (f"  {state}", f"{action} ", f"{amount} ", *others)]


def _sort_next(view: BoardView, heatmap: Heatmap) -> BoardView:
    """Sorts by each column in turn, ascending and then descending."""
    if not view.descending:
        return replace(view, descending=True)
    return replace(view, sorted_by=(view.sorted_by + 1) % len(_columns(heatmap)), descending=False)


def _order(heatmap: Heatmap, view: BoardView) -> np.ndarray:
    """Returns the state in each row."""
    return _sorted_states(heatmap, view.sorted_by, view.descending)


@lru_cache(maxsize=3)
def _sorted_states(heatmap: Heatmap, column: int, descending: bool) -> np.ndarray:
    all_numbers = list(_columns(heatmap).values())
    numbers = all_numbers[column % len(all_numbers)]
    return np.argsort(-numbers if descending else numbers, kind="stable")


def _cursor_row(order: np.ndarray, view: BoardView) -> int:
    return int((order == view.cursor.row).argmax())


def _visible(order: np.ndarray, view: BoardView, size: Size) -> range:
    """Returns the rows in view, after the least scrolling that shows the cursor."""
    room, row = max(1, size.height - _other_rows(size.width)), _cursor_row(order, view)
    top = window_start(view.corner[0], row, len(order), room)
    return range(top, min(top + room, len(order)))
