"""A record: its average, its three parts, its plot and its latest hands."""

from collections.abc import Sequence

import numpy as np

from engine.casino.coach import Coach
from engine.casino.deal import Deal, Kind, held
from engine.casino.statistics import HandStats
from tui.render.casino.words import faces, result_style, signed, stake, with_margin
from tui.render.chart import Chart, Level, Series
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, wrapped


def draw_tally(title: str, account: HandStats, width: int, palette: Palette) -> list[Line]:
    top = heading(title, width, palette, line(counted(account.hands, "hand")))
    if not account.hands:
        return [
            top,
            *wrapped(
                "No hands yet. Their total is split here into skill and luck.", width, palette.muted
            ),
        ]
    parts, average = account.parts.rounded(2), with_margin(account.average, account.margin, palette)
    split: list[list[Part]] = [
        ["  perfect play expects", signed(parts.expected, 2)],
        [f"+ cost of {counted(int(account.wrong.sum()), 'mistake')}", signed(parts.mistakes, 2)],
        ["+ luck", signed(parts.luck, 2)],
        [("= total", palette.strong), (signed(account.total, 2), palette.strong)],
    ]
    return [
        top,
        line("Average ", (average, palette.strong), (" (95% interval)", palette.muted)),
        line(("{:,} won · {:,} drawn · {:,} lost".format(*account.results), palette.muted)),
        *columns(split, width),
    ]


def average_chart(account: HandStats) -> Chart:
    hands, average, margin = account.averages
    # No average can lie outside the payouts, however wide the first margins are.
    rewards = account.coach.problem.model.reward
    low, high = (np.clip(average + s * margin, rewards.min(), rewards.max()) for s in (-1, 1))
    return Chart(
        "Average",
        [
            Series("", hands, average),
            Series("95%", hands, high, None),
            Series("", hands, low, None),
        ],
        [Level("best", account.coach.expected)],
        x_label="hands",
        empty="It is plotted here as hands go by.",
    )


def draw_latest(
    hands: Sequence[tuple[Deal, Kind]], coach: Coach, width: int, palette: Palette
) -> list[Line]:
    header: list[Part] = [(w, palette.muted) for w in ("cards", "dealer", "result", "mistakes", "")]
    rows: list[list[Part]] = [
        [
            f"{faces(deal.player)} = {held(deal.player).total}",
            faces(deal.dealer) + f" = {held(deal.dealer).total}" * (len(deal.dealer) > 1),
            (stake(reward := deal.reward(coach.rules)), result_style(reward, palette)),
            f"✗ {signed(-cost)}" if (cost := coach.cost_of(deal)) else "✓",
            (kind if kind in ("hinted", "drilled") else "", palette.muted),
        ]
        for deal, kind in hands
    ]
    return (
        [heading("Latest hands", width, palette), *columns([header, *rows], width)] if rows else []
    )
