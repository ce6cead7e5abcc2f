"""The strategy chart: the best action in each state, and the player's own choices over it."""

from collections.abc import Callable
from typing import cast

import numpy as np

from engine.casino.coach import Coach
from engine.casino.statistics import HandStats
from engine.layout import FixedLayout, GridPanel
from engine.problems.blackjack import ACTIONS, CARD_PROBABILITIES
from tui.render.casino.advice import draw_odds
from tui.render.casino.words import signed
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, Part, beside, columns, flowed, heading, line, wrapped

_LABELS = 3
"""The width of the sums down the side."""
_FILLS = {256: (153, 223), 16: (6, 3), 0: (0, 0)}
"""The colour of each action, by the number of colours that the terminal has."""


def layout_of(coach: Coach) -> FixedLayout:
    return cast(FixedLayout, coach.problem.layout)


def draw_panel(
    panel: GridPanel, cell: Callable[[int], Part], size: int, palette: Palette
) -> list[Line]:
    """Draws a panel with cells `size` wide. Where 10 does not fit, its column is headed T."""
    labels = "".join(_in_cell(c if len(c) <= size else "T", size) for c in panel.column_labels)
    rows = np.split(panel.states, len(panel.row_labels))
    return [
        line((" " * _LABELS + labels, palette.muted)),
        *(
            line((f"{label:>2} ", palette.muted), *map(cell, states.tolist()))
            for label, states in zip(panel.row_labels, rows, strict=True)
        ),
    ]


def _in_cell(text: str, size: int, before: str = "") -> str:
    room = (size - 1) // 2
    return (before[:room].rjust(room) + text).ljust(size)


def _cell_size(width: int) -> int:
    return min(max((width - 2 * _LABELS - 2) // (2 * len(CARD_PROBABILITIES)), 2), 6)


def state_at(coach: Coach, x: int, y: int, width: int) -> int | None:
    """Returns the state that is drawn at a position in the chart."""
    size = _cell_size(width)
    for panel in layout_of(coach).fixed:
        rows, across = panel.terrain.shape
        row, column = y - 2, (x - _LABELS) // size
        if 0 <= row < rows and 0 <= column < across:
            return int(panel.states[row * across + column])
        x -= _LABELS + across * size + 2
    return None


def moved(coach: Coach, state: int, down: int, right: int) -> int:
    """Returns the state under the cursor after a move, which may cross to the other panel."""
    layout = layout_of(coach)
    number, row, column = layout.place(state, ())
    across = layout.fixed[0].terrain.shape[1]
    number, column = divmod(min(max(number * across + column + right, 0), 2 * across - 1), across)
    panel = layout.fixed[number]
    return int(panel.states[min(max(row + down, 0), len(panel.row_labels) - 1) * across + column])


def draw_strategy(
    stats: HandStats, cursor: int, width: int, height: int, palette: Palette
) -> list[Line]:
    coach, size, wrong = stats.coach, _cell_size(width), stats.wrong
    layout = layout_of(coach)

    def cell(state: int) -> Part:
        best, errors, made = coach.best[state], wrong[state].sum(), stats.counts[state].sum()
        mark = "" if not made else "✓" if not errors else "~" if 2 * errors <= made else "✗"
        if state == cursor:
            return _in_cell(layout.glyphs[best] + mark, size, "▶"), palette.cursor
        style = palette.agent if mark == "✗" else palette.fill(_FILLS[palette.colours][best])
        return _in_cell(layout.glyphs[best] + mark, size), style

    across = _LABELS + len(CARD_PROBABILITIES) * size
    axes = line(("sum v dealer", palette.muted))
    hard, soft = (
        [heading(panel.title, across, palette, axes), *draw_panel(panel, cell, size, palette)]
        for panel in layout.fixed
    )
    notes = [*flowed(_legend(palette), width), *wrapped(_about(stats, cursor), width)]
    right, below = width - across - 2, height - len(hard) - len(notes) - 2
    odds = [
        heading("Under the cursor", across, palette),
        *draw_odds(coach, cursor, across, palette),
    ]
    if below >= len(odds):
        habits = _habits(stats, right, below, palette)
        return [*beside([hard, soft]), [], *notes, [], *beside([odds, habits])]
    habits = _habits(stats, right, len(hard) - len(soft), palette)
    return [*beside([hard, soft + habits])[: max(0, height - len(notes))], *notes]


def _legend(palette: Palette) -> list[Line]:
    stick, hit = map(palette.fill, _FILLS[palette.colours])
    return [
        line("Best: ", ("S", stick), " stick"),
        line(("H", hit), " hit"),
        line("You: ✓ right"),
        line("~ at times wrong"),
        line(("✗", palette.agent), " mostly wrong"),
        line(("←↑↓→", palette.accent), " move"),
    ]


def _about(stats: HandStats, state: int) -> str:
    coach, made = stats.coach, stats.counts[state].tolist()
    best = f"{ACTIONS[coach.best[state]]} is better by {coach.costs[state].max():.3f}"
    times = " and ".join(f"{name} {n:,}×" for name, n in zip(ACTIONS, made, strict=True) if n)
    return f"{coach.problem.state_names[state]}: {best}. " + (
        f"Chosen: {times}." if times else "Not met yet."
    )


def _habits(stats: HandStats, width: int, height: int, palette: Palette) -> list[Line]:
    top = heading("Costliest habits", width, palette)
    if not stats.habits:
        return [top, *wrapped(f"No mistakes in {counted(stats.hands, 'hand')}.", width)]
    return [top, *draw_habits(stats, width, max(1, height - 2), palette)]


def draw_habits(stats: HandStats, width: int, max_rows: int, palette: Palette) -> list[Line]:
    names = stats.coach.problem.state_names
    header: list[Part] = [(word, palette.muted) for word in ("habit", "times", "cost")]
    rows: list[list[Part]] = [
        [f"{ACTIONS[action]} on {names[state]}", f"{times:,} of {visits:,}", signed(-cost)]
        for (state, action), times, visits, cost in stats.habits[:max_rows]
    ]
    return columns([header, *rows], width)
