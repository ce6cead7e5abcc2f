"""The two pages around the strategy card: the chart, and the report card of a sitting."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from engine.casino.rules import Rules
from engine.casino.statistics import HandStats
from tui.render.casino import strategy
from tui.render.casino.cards import inks_of, on_felt
from tui.render.casino.odds import draw_odds
from tui.render.casino.panels import MARGIN, Panels
from tui.render.casino.statistics import draw_habits, draw_tally
from tui.render.casino.words import (
    accuracy,
    gerund,
    hand_name,
    on_the_dollar,
    short_gain,
    title,
)
from tui.render.frame import FRAME_COLUMNS, FRAME_ROWS, DrawPanel, framed
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, beside, boxed, centred, flowed, heading, line, sentence_case

_PANEL_ROWS = (8, 14)
"""The fewest and the most rows of the panels under the card."""
_CAPTION_ROWS = 3
_LEGEND_ROWS = 2
_CORNER_WIDTH = 40
"""The columns that a panel under the short tables needs."""


class _Plan(NamedTuple):
    """Where the card lies. If it is `roomy` it has a frame, and two panels under it."""

    roomy: bool
    size: int
    left: int
    top: int
    rows: int
    panel_rows: int


def _plan(rules: Rules, width: int, height: int) -> _Plan:
    panels = Panels(width, Palette())
    rows = strategy.HEADER_ROWS + max(map(len, rules.chart.values()))
    rest = height - _CAPTION_ROWS - rows - _LEGEND_ROWS - FRAME_ROWS
    roomy = panels.has_frames and rest >= _PANEL_ROWS[0]
    size = strategy.cell_size(rules, panels.width - (FRAME_COLUMNS if roomy else 0))
    left = MARGIN + max(0, panels.width - strategy.tables_width(len(rules.chart), size)) // 2
    panel_rows = min(rest, _PANEL_ROWS[1])
    top = (rest - panel_rows) // 2 + _CAPTION_ROWS + 1 if roomy else 1
    return _Plan(roomy, size, left, top, rows, panel_rows)


def clicked_state(rules: Rules, x: int, y: int, width: int, height: int) -> int | None:
    plan = _plan(rules, width, height)
    return strategy.state_at(rules, x - plan.left, y - plan.top, plan.size)


def draw_chart_sheet(
    stats: HandStats, cursor: int, width: int, height: int, palette: Palette
) -> list[Line]:
    def caption(width: int, height: int) -> list[Line]:
        return centred([line(_about(stats, cursor))], width, height)

    odds = partial(draw_odds, stats.coach, cursor, palette=palette)
    habits = partial(draw_habits, "Costliest habits", stats, palette=palette)
    return _sheet("Strategy chart", stats, cursor, caption, [odds, habits], width, height, palette)


def _about(stats: HandStats, state: int) -> str:
    """Sets the best move against the player's costliest mistake here, or else the second best."""
    coach, made = stats.coach, stats.visits[state]
    habits = [habit for habit in stats.habits if habit.decision.state == state]
    other = next((h.decision for h in habits if coach.cost(h.decision)), coach.runner_up(state))
    best, margin = coach.problem.action_names[coach.best[state]], on_the_dollar(coach.cost(other))
    text = f"{hand_name(coach.rules, state)}: {best} beats {gerund(coach.rules, other.action)}"
    right = made - sum(habit.times for habit in habits)
    record = f"Right {right:,} of {made:,}." if made else "Not met."
    return sentence_case(f"{text} by {margin}. {record}")


def headline(stats: HandStats) -> str:
    """Sums up a sitting, as in `94% right · mistakes −$3.10 · luck +$12`."""
    if not stats.times:
        return "Play some hands, and this card sums them up."
    parts = stats.dollar_parts.rounded(2)
    return (
        f"{accuracy(stats)} · mistakes {short_gain(parts.mistakes)} · luck {short_gain(parts.luck)}"
    )


def draw_report_card(stats: HandStats, width: int, height: int, palette: Palette) -> list[Line]:
    streak = f" · longest streak {stats.streak.longest:,}" if stats.times else ""
    summary = line((headline(stats), inks_of(palette).gold), streak)
    caption = partial(on_felt, [summary], palette=palette)
    below: list[DrawPanel] = [
        partial(draw_habits, "Costliest mistakes", stats, palette=palette),
        partial(draw_tally, "This sitting", stats, palette=palette),
    ]
    name = f"Report card of {counted(stats.hands, 'hand')}"
    return _sheet(name, stats, None, caption, below, width, height, palette)


def _sheet(
    name: str,
    stats: HandStats,
    cursor: int | None,
    caption: DrawPanel,
    below: Sequence[DrawPanel],
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """Returns a page of strategy tables, with a caption and panels.

    On a small screen, only the last of the panels `below` is drawn, under the short tables.
    """
    rules, panels = stats.coach.rules, Panels(width, palette)
    plan = _plan(rules, width, height)
    hard, *others = strategy.marked_tables(stats, cursor, plan.size, palette)
    room = panels.width - (FRAME_COLUMNS if plan.roomy else 0)
    legend = [
        centred([row], room)[0] for row in flowed(strategy.legend(stats.coach, palette), room)
    ]
    if not plan.roomy:
        short = beside(others, strategy.GAP)
        spare = plan.rows - len(short)
        left = plan.left - MARGIN
        across = room - left - strategy.tables_width(1, plan.size) - strategy.GAP
        across = min(across, max(_CORNER_WIDTH, strategy.tables_width(len(others), plan.size)))
        corner = below[-1](across, spare)[:spare]
        card = [line(" " * left) + row for row in beside([hard, short + corner], strategy.GAP)]
        return panels.page([*caption(room, 1), *card, *legend][:height])
    card = [*centred(beside([hard, *others], strategy.GAP), room), [], *legend]
    rows, aside = plan.rows + _LEGEND_ROWS + FRAME_ROWS, line((title(rules), palette.muted))
    sheet = [
        *boxed(caption(panels.width, _CAPTION_ROWS), panels.width, _CAPTION_ROWS),
        *framed([heading(name, room, palette, aside), *card], panels.width, rows, palette),
        *panels.row(below, panels.width, plan.panel_rows),
    ]
    return panels.page(centred(sheet, 0, height))
