"""A bandit: a row for each arm, with its estimate against its true mean."""

import math
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from tui.render.boards.board import READABLE, Board, Legibility
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.numbers import count, format_number
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, fitted, heading, line, width_of

_OTHER_ROWS = 3
"""Rows for the heading, the names of the columns and the legend."""
_MIN_TRACK = 8
_ESTIMATE, _TRUTH, _BOTH, _BEST, _GREEDY = "●", "│", "◆", "★", "▶"


class BanditBoard(Board):
    def draw(
        self,
        heatmap: Heatmap,
        view: BoardView,
        size: Size,
        palette: Palette,
        lit: frozenset[int] = frozenset(),
    ) -> list[Line]:
        run_view, arms = heatmap.run_view, self._visible(view, size.height)
        unknown = np.full(self.problem.choices.pairs, np.nan)
        estimates = unknown if run_view.estimate.q is None else run_view.estimate.q
        truths = run_view.exact_values.q if run_view.exact_values else unknown
        table = columns(self._numbers(run_view, arms, estimates, truths, palette), size.width)

        used = max(map(width_of, table)) + 1
        if (room := size.width - used) >= _MIN_TRACK:
            low, high = _limits(estimates, truths)
            ends = str(low).ljust(room - len(str(high))) + str(high)
            tracks = [line((ends, palette.muted))]
            for arm in arms:
                shares = (np.array([estimates[arm], truths[arm]]) - low) / (high - low)
                tracks.append(_track(shares[0], shares[1], room, palette))
            table = [fitted(row, used) + track for row, track in zip(table, tracks, strict=True)]

        title = "Arms"
        if len(arms) < len(unknown):
            title += f" {arms.start + 1:,}–{arms.stop:,} of {len(unknown):,}"
        legend = f"{_ESTIMATE} Q  {_TRUTH} true  {_BOTH} both  {_GREEDY} greedy  {_BEST} best"
        return [
            heading(title, size.width, palette),
            *(fitted(row, size.width) for row in table),
            fitted(line((legend, palette.muted)), size.width),
        ]

    def _numbers(
        self, run_view: RunView, arms: range, estimates: Floats, truths: Floats, palette: Palette
    ) -> list[list[Part]]:
        estimate = run_view.estimate
        greedy = estimate.policy[0] if estimate.known[0] else None
        cells = {
            "arm": [
                (_GREEDY if arm == greedy else " ") + self.problem.action_names[arm] for arm in arms
            ],
            "Q": [format_number(estimates[arm], 3) for arm in arms],
        }
        if isinstance(estimate, LearnerEstimate) and estimate.q is not None:
            cells["pulls"] = [count(estimate.updates[arm]) for arm in arms]
        if run_view.exact_values:
            best = truths.max()
            cells["true "] = [
                format_number(truths[arm], 3) + (_BEST if truths[arm] == best else " ")
                for arm in arms
            ]
        names: list[Part] = [(name, palette.muted) for name in cells]
        return [names, *(list(row) for row in zip(*cells.values(), strict=True))]

    def _visible(self, view: BoardView, height: int) -> range:
        arms, room = self.problem.choices.pairs, max(1, height - _OTHER_ROWS)
        top = max(0, min(view.corner[0], arms - room))
        return range(top, min(top + room, arms))

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        rows = self.problem.choices.pairs + _OTHER_ROWS
        return Legibility(READABLE * min(1, height / min(24, rows)), min(height, rows))

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        """Scrolls, since there is only one state. Left and right scroll by ten arms."""
        moved = replace(view, corner=(view.corner[0] + down + 10 * right, 0))
        return replace(view, corner=(self._visible(moved, view.size.height).start, 0))

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        return view


def _limits(estimates: Floats, truths: Floats) -> tuple[int, int]:
    """Returns whole numbers around all the values, so that the axis seldom changes."""
    values = np.concatenate([estimates, truths])
    if not len(finite := values[np.isfinite(values)]):
        return 0, 1
    return math.floor(finite.min()), math.floor(finite.max()) + 1


def _track(estimate: float, truth: float, width: int, palette: Palette) -> Line:
    """Draws two shares of the axis, joined by a line as long as the error."""
    parts: list[Part] = [" "] * width
    at_estimate, at_truth = (
        round(share * (width - 1)) if math.isfinite(share) else None for share in (estimate, truth)
    )
    if at_estimate is not None and at_truth is not None:
        for place in range(min(at_estimate, at_truth), max(at_estimate, at_truth)):
            parts[place] = ("─", palette.muted)
    if at_truth is not None:
        parts[at_truth] = (_TRUTH, palette.good)
    if at_estimate is not None:
        parts[at_estimate] = (_BOTH if at_estimate == at_truth else _ESTIMATE, palette.strong)
    return line(*parts)
