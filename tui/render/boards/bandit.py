"""A bandit: a row for each arm, with its estimate against its true mean."""

from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.debugger.run_view import RunView
from engine.typed_text import with_minus
from tui.render.boards.board import READABLE, Board, BoardView, DrawContext, Legibility
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry
from tui.render.boards.tracks import titled_table, track_entries, with_tracks
from tui.render.numbers import count, format_number, percent
from tui.render.palette import Palette
from tui.render.table import tabulated
from tui.render.text import Line, Part

_OTHER_ROWS = 3
"""Rows for the heading, the names of the columns and the legend."""
_TRACK = 12
"""The columns that the numbers leave for the track, if they can."""
_BEST, _GREEDY = "★", "▶"


class BanditBoard(Board):
    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, _ = context
        run_view, arms = heatmap.run_view, self._visible(view, size.height)
        unknown = np.full(self.problem.choices.pairs, np.nan)
        estimates = unknown if run_view.estimate.q is None else run_view.estimate.q
        truths = run_view.exact_values.q if run_view.exact_values else unknown
        table = tabulated(
            self._numbers(run_view, arms, estimates, truths, palette), size.width - _TRACK
        )
        shown = slice(arms.start, arms.stop)
        table = with_tracks(
            table, estimates[shown], truths[shown], heatmap.scale, size.width, palette
        )
        entries = [*track_entries(table, "Q", "true"), LegendEntry(_GREEDY, "greedy")]
        if run_view.exact_values:
            entries.append(LegendEntry(_BEST, "best"))
        if 2 * len(arms) + _OTHER_ROWS < size.height and view.medium != "print":
            table = [row for each in table for row in (each, [])]

        title = heatmap.caption.replace(heatmap.title, "Arms", 1)
        if len(arms) < len(unknown):
            title = title.replace(
                "Arms", f"Arms {arms.start + 1:,}–{arms.stop:,} of {len(unknown):,}", 1
            )
        return titled_table(title, None, table, entries, context)

    def _numbers(
        self, run_view: RunView, arms: range, estimates: Floats, truths: Floats, palette: Palette
    ) -> list[list[Part]]:
        estimate = run_view.estimate
        greedy = estimate.policy[0] if estimate.known[0] else None
        cells = {
            " arm": [
                (_GREEDY if arm == greedy else " ") + " " + self.problem.action_names[arm]
                for arm in arms
            ],
        }
        if estimate.q is None:
            cells["probability"] = [percent(run_view.probs[arm]) for arm in arms]
        else:
            cells["Q"] = [_number(estimates[arm]) for arm in arms]
        if estimate.update_counts is not None and estimate.q is not None:
            cells["pulls"] = [count(estimate.update_counts[arm]) for arm in arms]
        if run_view.exact_values:
            best = truths.max()
            cells["true "] = [
                _number(truths[arm]) + (_BEST if truths[arm] == best else " ") for arm in arms
            ]
        names: list[Part] = [(name, palette.muted) for name in cells]
        return [names, *(list(row) for row in zip(*cells.values(), strict=True))]

    def _visible(self, view: BoardView, height: int) -> range:
        arms, room = self.problem.choices.pairs, max(1, height - _OTHER_ROWS)
        if arms == room + 1:  # The last arm matters more than the legend.
            return range(arms)
        top = max(0, min(view.corner[0], arms - room))
        return range(top, min(top + room, arms))

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        rows = self.problem.choices.pairs + _OTHER_ROWS
        return Legibility(READABLE * min(1, height / min(24, rows)), min(height, 2 * rows))

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Scrolls, since there is only one state. Left and right scroll by ten arms."""
        moved = replace(view, corner=(view.corner[0] + down + 10 * right, 0))
        return replace(view, corner=(self._visible(moved, view.size.height).start, 0))

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        return view


def _number(value: float) -> str:
    """Returns a value with two decimals, which line up down a column, unless it is large."""
    return with_minus(f"{value:z.2f}") if abs(value) < 1000 else format_number(value, 3)
