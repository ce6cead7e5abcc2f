"""A problem as a graph: states in a row, and an arrow for each outcome.

A small problem is drawn whole. A larger one shows the cursor's state and where that leads.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from engine.arrays import NONE
from engine.layout import MapLayout, PanelLayout
from engine.problem import Problem
from tui.render.boards.board import (
    READABLE,
    Board,
    BoardKey,
    BoardView,
    DrawContext,
    Legibility,
)
from tui.render.boards.canvas import Canvas, Strokes
from tui.render.boards.colours import Ink, fills_of, ramp_of
from tui.render.boards.graph_arrows import BOX_ROWS, Arrow, arrows_of, draw_arrows, rows_around
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.legend import LegendEntry, legend_rows, mark_entries
from tui.render.numbers import short, within
from tui.render.palette import Palette
from tui.render.text import Line, cells_in, cut, heading

_MAX_WHOLE_STATES = 12
_MIN_PITCH, _ROOMY_PITCH, _MAX_PITCH = 9, 13, 20
"""Columns from one state to the next."""
_LOOP = "↺"
_FROM_CURSOR = LegendEntry("arrows:", "from the cursor", Ink.SOFT)


def has_a_graph(problem: Problem) -> bool:
    """Returns whether a problem has a model, and is not better seen as a map."""
    layout = problem.layout
    in_a_row = isinstance(layout, MapLayout) and len(layout.terrain) == 1 and layout.rewards is None
    mapped = isinstance(layout, PanelLayout) and not in_a_row
    return problem.exact and problem.choices.states > 1 and not mapped


class _Graph(NamedTuple):
    states: Sequence[int]
    """From left to right."""
    arrows: list[Arrow]
    """Their ends are places in `states`."""
    note: list[LegendEntry]
    """What the legend must say of the states or outcomes that are left out."""
    pitch: int
    left: int
    """The column at which the first state begins. A long row scrolls with the cursor."""


class GraphBoard(Board):
    def draw(self, context: DrawContext) -> list[Line]:
        heatmap, view, size, palette, lit = context
        states, arrows, note, pitch, left = self._graph(heatmap, view, size.width)
        loops = {arrow.source: arrow for arrow in arrows if arrow.source == arrow.target}
        arrows = [arrow for arrow in arrows if arrow.source != arrow.target]
        entries = [*note, LegendEntry(".6", "probability"), LegendEntry("+1", "reward", Ink.ROUTE)]
        entries += [*mark_entries(heatmap), *([LegendEntry(_LOOP, "stays")] if loops else [])]

        room = size.height - 1 - len(legend_rows(entries, size.width, palette)) - BOX_ROWS
        if sum(rows_around(arrows, tight=True)) > room:
            arrows = [arrow for arrow in arrows if states[arrow.source] == view.cursor.row]
            entries.insert(0, _FROM_CURSOR)
        legend = legend_rows(entries, size.width, palette)
        room = size.height - 1 - len(legend) - BOX_ROWS
        tight = sum(rows_around(arrows, tight=False)) > room
        above, below = rows_around(arrows, tight)
        top = max(0, min(room, above + (room - above - below) // 2))

        canvas = Canvas.blank(size.width, size.height - 1 - len(legend))
        for place, state in enumerate(states):
            box, pair = Canvas.blank(pitch - 2, BOX_ROWS), self._pair(heatmap, view, state)
            self._draw_state(box, heatmap, state, pair, loops.get(place), palette)
            ink = Ink.LIT if view.moved and state in lit else Ink.FAINT
            ink = Ink.STRONG if view.shows_cursor and state == view.cursor.row else ink
            (border := Strokes()).add_box(0, 0, pitch - 3, BOX_ROWS - 1, ink)
            border.draw(box)
            box.write(1, 0, heatmap.mark(state), Ink.STRONG)
            canvas.paste(box, left + place * pitch + 1, top)
        draw_arrows(canvas, arrows, left, top, pitch, tight)

        title = heatmap.caption
        if view.action is not None:
            title += f" · {self.problem.action_names[view.action]}"
        scale = heatmap.scale.legend(palette) if palette.colours else None
        lines = [heading(title, size.width, palette, scale), *canvas.lines(palette), *legend]
        return lines[: size.height]

    def _graph(self, heatmap: Heatmap, view: BoardView, width: int) -> _Graph:
        count, room = self.problem.choices.states, max(1, width // _MIN_PITCH)
        if count > _MAX_WHOLE_STATES:
            return self._around_cursor(heatmap, view, width)
        states = range(count)
        arrows = [arrow for state in states for arrow in self._arrows(heatmap, view, state)]
        if count <= room:
            return _Graph(states, arrows, [], *_centred_row(count, width))
        first = max(0, min(view.cursor.row - room // 2, count - room))
        return _Graph(states, arrows, [LegendEntry("←→", "more")], _MIN_PITCH, -first * _MIN_PITCH)

    def _around_cursor(self, heatmap: Heatmap, view: BoardView, width: int) -> _Graph:
        """Returns the cursor's state, with as many of its likeliest outcomes as fit."""
        here = view.cursor.row
        arrows = self._arrows(heatmap, view, here)
        # A name needs a gap and a border at each side, and a column to spare.
        pitch = cells_in(self.problem.state_names[here]) + 5
        room = max(2, width // min(max(pitch, _ROOMY_PITCH), _MAX_PITCH))
        arrows.sort(key=lambda arrow: -arrow.probability)
        leaving = [arrow for arrow in arrows if arrow.target != here]
        states = sorted([here, *(arrow.target for arrow in leaving[: room - 1])])
        note = [_FROM_CURSOR]
        if rest := leaving[room - 1 :]:
            probability = short(sum(arrow.probability for arrow in rest), 4)
            note.append(LegendEntry(f"{len(rest):,} more", f"(in all {probability})"))
        placed = [
            arrow._replace(source=states.index(here), target=states.index(arrow.target))
            for arrow in arrows
            if arrow.target in states
        ]
        return _Graph(states, placed, note, *_centred_row(len(states), width))

    def _arrows(self, heatmap: Heatmap, view: BoardView, state: int) -> list[Arrow]:
        return list(arrows_of(self.problem.model, state, self._pair(heatmap, view, state)))

    def _pair(self, heatmap: Heatmap, view: BoardView, state: int) -> int:
        """Returns the pair whose outcomes a state shows, or NONE."""
        if view.action is None:
            return int(heatmap.run_view.policy[state])
        choices = self.problem.choices
        return next((p for p in choices.pairs_of(state) if choices.action[p] == view.action), NONE)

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
            (problem.state_names[state], Ink.STRONG),
            ("" if level == NONE else within(amount[0], width), Ink.TEXT),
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

    def legibility(self, view: BoardView, width: int, height: int) -> Legibility:
        seen = min(1, width / (_MIN_PITCH * min(_MAX_WHOLE_STATES, self.problem.choices.states)))
        return Legibility(READABLE * min(1, height / (BOX_ROWS + 4)), height, seen=seen)

    def move(self, view: BoardView, heatmap: Heatmap, down: int, right: int) -> BoardView:
        return self.move_to(view, view.cursor.row + right + down)

    def click(self, view: BoardView, heatmap: Heatmap, x: int, y: int) -> BoardView:
        graph = self._graph(heatmap, view, view.size.width)
        place = min(max(0, (x - graph.left) // graph.pitch), len(graph.states) - 1)
        return self.move_to(view, graph.states[place])

    def own_keys(self) -> list[BoardKey]:
        help = "Show the arrows of the next action in every state, and at last the policy's again."
        return [BoardKey("d", "arrows", help, self._next_action, 2)]

    def _next_action(self, view: BoardView, heatmap: Heatmap) -> BoardView:
        action = 0 if view.action is None else view.action + 1
        return replace(view, action=action if action < len(self.problem.action_names) else None)


def _centred_row(states: int, width: int) -> tuple[int, int]:
    """Returns the pitch, and the first state's column."""
    pitch = max(_MIN_PITCH, min(_MAX_PITCH, width // states))
    return pitch, (width - states * pitch) // 2
