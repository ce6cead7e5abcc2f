"""A small problem as a graph: its states in a row, and an arrow for each outcome.

Arrows to the right run above the row, and arrows to the left below it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE
from engine.layout import MapLayout, PanelLayout
from engine.model import Model
from engine.problem import Problem
from tui.render.boards.board import READABLE, Board, BoardKey, Legibility
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import Ink, fills_of, ramp_of
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import Key, legend_rows, mark_keys
from tui.render.boards.strokes import THIN, Strokes
from tui.render.boards.view import BoardView, Size
from tui.render.numbers import format_number, short
from tui.render.palette import Palette
from tui.render.text import Line, cells_in, cut, heading

MAX_GRAPH_STATES = 12
_MIN_PITCH, _MAX_PITCH = 9, 20
"""Columns from one state to the next."""
_BOX_ROWS = 6
_LOOP = "↺"


def fits_a_graph(problem: Problem) -> bool:
    """Returns whether a problem is small, has a model, and is not better seen as a map."""
    layout = problem.layout
    in_a_row = isinstance(layout, MapLayout) and len(layout.terrain) == 1 and layout.rewards is None
    mapped = isinstance(layout, PanelLayout) and not in_a_row
    return problem.exact and 1 < problem.choices.states <= MAX_GRAPH_STATES and not mapped


class _Arrow(NamedTuple):
    source: int
    target: int
    probability: float
    reward: float


class GraphBoard(Board):
    def draw(
        self,
        heatmap: Heatmap,
        view: BoardView,
        size: Size,
        palette: Palette,
        lit: frozenset[int] = frozenset(),
    ) -> list[Line]:
        pitch, left = self._columns(view, size.width)
        pairs = self._pairs(heatmap, view)
        arrows = [
            each for s, pair in enumerate(pairs) for each in _arrows(self.problem.model, s, pair)
        ]
        keys = [Key(".6", "probability", Ink.TEXT), Key("+1", "reward", Ink.ROUTE)]
        keys += [Key(_LOOP, "stays")] if any(a.source == a.target for a in arrows) else []
        keys += mark_keys(heatmap)
        if pitch * len(pairs) > size.width:
            keys.append(Key("←→", "more"))
        height = size.height - 1 - len(legend_rows(keys, size.width, palette))

        shown = [arrow for arrow in arrows if arrow.source != arrow.target]
        if _rows_needed(shown) > height:
            shown = [arrow for arrow in shown if arrow.source == view.cursor.row]
            keys.insert(0, Key("arrows:", "from the cursor", Ink.SOFT))
        legend = legend_rows(keys, size.width, palette)
        canvas = Canvas.blank(size.width, size.height - 1 - len(legend))
        spare = len(canvas.characters) - _rows_needed(shown)
        top = max(
            0, spare // 2 + _rows_needed([a for a in shown if a.target > a.source]) - _BOX_ROWS
        )
        for state, pair in enumerate(pairs):
            box = Canvas.blank(pitch - 2, _BOX_ROWS)
            stays = [a for a in arrows if a.source == a.target == state]
            ink = Ink.LIT if view.moved and state in lit else Ink.FAINT
            chosen = view.shows_cursor and state == view.cursor.row
            self._draw_state(box, heatmap, state, pair, stays, palette)
            _draw_border(box, Ink.STRONG if chosen else ink)
            canvas.paste(box, left + state * pitch + 1, top)
        _draw_arrows(canvas, shown, left, top, pitch, view.cursor.row)

        title = heatmap.heading or heatmap.title
        if view.action is not None:
            title += f" · {self.problem.action_names[view.action]}"
        scale = heatmap.scale.legend(palette) if palette.colours else None
        return [heading(title, size.width, palette, scale), *canvas.lines(palette), *legend][
            : size.height
        ]

    def _pairs(self, heatmap: Heatmap, view: BoardView) -> list[int]:
        """Returns the pair whose outcomes each state shows, or NONE."""
        choices = self.problem.choices
        if view.action is None:
            return list(heatmap.run_view.policy.tolist())
        pairs = np.full(choices.states, NONE)
        taking = np.flatnonzero(choices.action == view.action)
        pairs[choices.state_of_pair()[taking]] = taking
        return list(pairs.tolist())

    def _draw_state(
        self,
        box: Canvas,
        heatmap: Heatmap,
        state: int,
        pair: int,
        stays: Sequence[_Arrow],
        palette: Palette,
    ) -> None:
        """Writes a state's name, value, action and probability of staying, one to a row."""
        problem, width = self.problem, box.characters.shape[1] - 2
        ramp, amount = ramp_of(palette, heatmap.scale.signed), heatmap.amounts[[state]]
        (level,) = heatmap.scale.levels(amount, len(ramp))
        box.part(1, 1, width, 2).fills[:] = (
            fills_of(palette).floor if level == NONE else ramp[level]
        )
        action = "end" if not problem.choices.pairs_of(state) else "–"
        if pair != NONE:
            action = problem.action_names[problem.choices.action[pair]]
        decided = heatmap.shown_actions[state] != NONE
        rows = [
            (f"{heatmap.mark(state)} {problem.state_names[state]}".strip(), Ink.STRONG),
            ("" if level == NONE else _number(amount[0], width), Ink.TEXT),
            (action, Ink.TEXT if decided else Ink.SOFT),
        ]
        for y, (text, ink) in enumerate(rows, 1):
            text = cut(text, width).rstrip()
            box.write(1 + (width - cells_in(text)) // 2, y, text, ink)
        for loop in stays:
            probability, reward = f"{_LOOP} {short(loop.probability, 3)}", _reward(loop)
            if len(probability) + len(reward) >= width and reward:
                probability = _LOOP
            x = 1 + max(0, width - len(f"{probability} {reward}".strip())) // 2
            box.write(x, 4, probability, Ink.SOFT)
            box.write(x + len(probability) + 1, 4, reward, Ink.ROUTE)

    def _columns(self, view: BoardView, width: int) -> tuple[int, int]:
        """Returns the pitch and the first state's column. A long row scrolls with the cursor."""
        states = self.problem.choices.states
        pitch = max(_MIN_PITCH, min(_MAX_PITCH, width // states))
        if (room := max(1, width // pitch)) >= states:
            return pitch, (width - states * pitch) // 2
        first = max(0, min(view.cursor.row - room // 2, states - room))
        return pitch, -first * pitch

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        seen = min(1, width / (_MIN_PITCH * self.problem.choices.states))
        return Legibility(READABLE * min(1, height / (2 * _BOX_ROWS)), height, seen=seen)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        return self.move_to(view, view.cursor.row + right + down)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        pitch, left = self._columns(view, view.size.width)
        return self.move_to(view, (x - left) // pitch)

    def own_keys(self) -> list[BoardKey]:
        help = "Show the arrows of the next action in every state, and at last the policy's again."
        return [BoardKey("d", "arrows", help, self._next_action, 2)]

    def _next_action(self, view: BoardView, heatmap: Heatmap) -> BoardView:
        action = 0 if view.action is None else view.action + 1
        return replace(view, action=action if action < len(self.problem.action_names) else None)


def _arrows(model: Model, state: int, pair: int) -> Iterator[_Arrow]:
    """Yields one arrow for each state that a pair may lead to, with its mean reward."""
    outcomes = np.array(model.outcomes_of(pair) if pair != NONE else (), np.intp)
    for target in np.unique(model.next_state[outcomes]).tolist():
        same = outcomes[model.next_state[outcomes] == target]
        reward = np.average(model.reward[same], weights=model.probability[same])
        yield _Arrow(state, target, float(model.probability[same].sum()), float(reward))


def _lanes(arrows: Sequence[_Arrow]) -> dict[_Arrow, int]:
    """Gives each arrow the lane nearest to the states that is free along its length."""
    lanes, taken = {}, set()
    for arrow in sorted(arrows, key=lambda each: abs(each.target - each.source)):
        way = 1 if arrow.target > arrow.source else -1
        gaps = range(*sorted(arrow[:2]))
        lane = next(
            n for n in range(1, len(arrows) + 1) if not any((way * n, g) in taken for g in gaps)
        )
        taken |= {(way * lane, gap) for gap in gaps}
        lanes[arrow] = way * lane
    return lanes


def _rows_needed(arrows: Sequence[_Arrow]) -> int:
    """Each lane takes two rows, and each side that has any takes one more for the arrowheads."""
    lanes = [0, *_lanes(arrows).values()]
    return _BOX_ROWS + sum(2 * n + 1 for n in (max(lanes), -min(lanes)) if n)


def _draw_arrows(
    canvas: Canvas, arrows: Sequence[_Arrow], left: int, top: int, pitch: int, cursor: int
) -> None:
    strokes, labels = Strokes(), []
    for arrow, lane in _lanes(arrows).items():
        way, ink = 1 if lane > 0 else -1, Ink.TEXT if arrow.source == cursor else Ink.SOFT
        start = left + arrow.source * pitch + pitch // 2 + way
        end = left + arrow.target * pitch + pitch // 2 - way
        edge = top if lane > 0 else top + _BOX_ROWS - 1
        y = edge - 2 * lane
        strokes.add([(start, edge), (start, y), (end, y), (end, edge - way)], Ink.SOFT)
        # The label goes over the last gap, where no other arrow of the same source has one.
        middle = end - way * (pitch - 2) // 2
        labels += [
            (start, edge, "┴" if lane > 0 else "┬", Ink.SOFT),
            (end, edge - way, "▼" if lane > 0 else "▲", ink),
            (middle, y, f" {short(arrow.probability, 3)} ", ink),
            (middle, y - way, _reward(arrow), Ink.ROUTE),
        ]
    for x, y, character, _ in strokes.characters(THIN):
        canvas.write(x, y, character, Ink.SOFT)
    for x, y, text, ink in labels:
        canvas.write(x - len(text) // 2, y, text, ink)


def _draw_border(box: Canvas, ink: int) -> None:
    height, width = box.characters.shape
    strokes = Strokes()
    strokes.add([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1), (0, 0)], ink)
    for x, y, character, _ in strokes.characters(THIN):
        box.write(x, y, character, ink)


def _number(value: float, room: int) -> str:
    return text if len(text := format_number(value, 3)) <= room else short(value, room)


def _reward(arrow: _Arrow) -> str:
    if not arrow.reward:
        return ""
    return ("+" if arrow.reward > 0 else "") + short(arrow.reward, 4)
