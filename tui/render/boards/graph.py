"""A small problem as a graph: its states in a row, and an arrow for each outcome."""

from dataclasses import replace

import numpy as np

from engine.arrays import NONE
from engine.layout import MapLayout, PanelLayout
from engine.problem import Problem
from tui.render.boards.board import READABLE, Board, BoardKey, Legibility
from tui.render.boards.canvas import Canvas
from tui.render.boards.colours import Ink, fills_of, ramp_of
from tui.render.boards.graph_arrows import BOX_ROWS, Arrow, arrows_of, draw_arrows, rows_around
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
_LOOP = "↺"


def fits_a_graph(problem: Problem) -> bool:
    """Returns whether a problem is small, has a model, and is not better seen as a map."""
    layout = problem.layout
    in_a_row = isinstance(layout, MapLayout) and len(layout.terrain) == 1 and layout.rewards is None
    mapped = isinstance(layout, PanelLayout) and not in_a_row
    return problem.exact and 1 < problem.choices.states <= MAX_GRAPH_STATES and not mapped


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
        pairs, model = self._pairs(heatmap, view), self.problem.model
        arrows = [
            each for state, pair in enumerate(pairs) for each in arrows_of(model, state, pair)
        ]
        loops = {arrow.source: arrow for arrow in arrows if arrow.source == arrow.target}
        arrows = [arrow for arrow in arrows if arrow.source != arrow.target]
        keys = [Key(".6", "probability"), Key("+1", "reward", Ink.ROUTE), *mark_keys(heatmap)]
        if loops:
            keys.append(Key(_LOOP, "stays"))
        if pitch * len(pairs) > size.width:
            keys.append(Key("←→", "more"))

        room = size.height - 1 - len(legend_rows(keys, size.width, palette)) - BOX_ROWS
        if sum(rows_around(arrows, tight=True)) > room:
            arrows = [arrow for arrow in arrows if arrow.source == view.cursor.row]
            keys.insert(0, Key("arrows:", "from the cursor", Ink.SOFT))
        tight = sum(rows_around(arrows, tight=False)) > room
        above, below = rows_around(arrows, tight)
        top = max(0, min(room, above + (room - above - below) // 2))

        legend = legend_rows(keys, size.width, palette)
        canvas = Canvas.blank(size.width, size.height - 1 - len(legend))
        for state, pair in enumerate(pairs):
            box = Canvas.blank(pitch - 2, BOX_ROWS)
            self._draw_state(box, heatmap, state, pair, loops.get(state), palette)
            ink = Ink.LIT if view.moved and state in lit else Ink.FAINT
            _draw_border(box, Ink.STRONG if view.shows_cursor and state == view.cursor.row else ink)
            canvas.paste(box, left + state * pitch + 1, top)
        draw_arrows(canvas, arrows, left, top, pitch, tight)

        title = heatmap.heading or heatmap.title
        if view.action is not None:
            title += f" · {self.problem.action_names[view.action]}"
        scale = heatmap.scale.legend(palette) if palette.colours else None
        lines = [heading(title, size.width, palette, scale), *canvas.lines(palette), *legend]
        return lines[: size.height]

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
        loop: Arrow | None,
        palette: Palette,
    ) -> None:
        """Writes a state's name, value, action and probability of staying, one to a row."""
        problem, width = self.problem, box.characters.shape[1] - 2
        ramp, amount = ramp_of(palette, heatmap.scale.signed), heatmap.amounts[[state]]
        (level,) = heatmap.scale.shades(amount, len(ramp))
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
        if loop:
            probability, reward = f"{_LOOP} {loop.probability_text}", loop.reward_text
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
        return Legibility(READABLE * min(1, height / (BOX_ROWS + 4)), height, seen=seen)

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


def _draw_border(box: Canvas, ink: int) -> None:
    height, width = box.characters.shape
    strokes = Strokes()
    strokes.add([(0, 0), (width - 1, 0), (width - 1, height - 1), (0, height - 1), (0, 0)], ink)
    for x, y, character, _ in strokes.characters(THIN):
        box.write(x, y, character, ink)


def _number(value: float, room: int) -> str:
    return text if len(text := format_number(value, 3)) <= room else short(value, room)
