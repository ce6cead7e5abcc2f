"""A record: its average, its three parts, its plot and its latest hands."""

from collections.abc import Sequence

import numpy as np

from engine.casino.coach import Coach
from engine.casino.deal import Card, Deal, Kind, held
from engine.casino.statistics import HandStats
from tui.render.casino.words import faces, format_reward, result_style, signed, with_margin
from tui.render.chart import Chart, Level, Series
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, wrapped


def draw_tally(title: str, stats: HandStats, width: int, palette: Palette) -> list[Line]:
    top = heading(title, width, palette, line(counted(stats.hands, "hand")))
    if not stats.hands:
        return [
            top,
            *wrapped(
                "No hands yet. Their total is split here into skill and luck.", width, palette.muted
            ),
        ]
    parts, average = stats.parts.rounded(2), with_margin(stats.average, stats.margin, palette)
    split: list[list[Part]] = [
        ["  perfect play expects", signed(parts.expected, 2)],
        [f"+ cost of {counted(int(stats.wrong.sum()), 'mistake')}", signed(parts.mistakes, 2)],
        ["+ luck", signed(parts.luck, 2)],
        [("= total", palette.strong), (signed(stats.total, 2), palette.strong)],
    ]
    return [
        top,
        line("Average ", (average, palette.strong), (" (95% interval)", palette.muted)),
        line(("{:,} won · {:,} drawn · {:,} lost".format(*stats.results), palette.muted)),
        *columns(split, width),
    ]


def average_chart(stats: HandStats) -> Chart:
    hands, average, margin = stats.averages
    # No average can lie outside the payouts, however wide the first margins are.
    rewards = stats.coach.problem.model.reward
    low, high = (np.clip(average + s * margin, rewards.min(), rewards.max()) for s in (-1, 1))
    return Chart(
        "Average",
        [
            Series("", hands, average),
            Series("95%", hands, high, None),
            Series("", hands, low, None),
        ],
        [Level("best", stats.coach.optimal_return)],
        x_label="hands",
        empty="It is plotted here as hands go by.",
    )


def _with_total(cards: tuple[Card, ...]) -> str:
    return f"{faces(cards)} = {held(cards).total}" if len(cards) > 1 else faces(cards)


def draw_latest(
    hands: Sequence[tuple[Deal, Kind]], coach: Coach, width: int, palette: Palette
) -> list[Line]:
    header: list[Part] = [(w, palette.muted) for w in ("cards", "dealer", "result", "mistakes", "")]
    rows: list[list[Part]] = [
        [
            _with_total(deal.player),
            _with_total(deal.dealer),
            (format_reward(reward := deal.reward(coach.rules)), result_style(reward, palette)),
            f"✗ {signed(-cost)}" if (cost := coach.cost_of(deal)) else "✓",
            (kind if kind in ("hinted", "drilled") else "", palette.muted),
        ]
        for deal, kind in hands
    ]
    return (
        [heading("Latest hands", width, palette), *columns([header, *rows], width)] if rows else []
    )
