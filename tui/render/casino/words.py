"""Formatting of the table's numbers and cards."""

import math
from collections.abc import Sequence
from itertools import groupby

from rich.style import Style

from engine.casino.deal import Card
from engine.problems.blackjack import card_name
from tui.render.palette import Palette

PIPS = {"s": "♠", "h": "♥", "d": "♦", "c": "♣"}
GERUNDS = ("sticking", "hitting")
"""The -ing form of each action."""


def signed(value: float, decimals: int = 3) -> str:
    if math.isnan(value):
        return "–"
    size = f"{abs(value):,.{decimals}f}"
    return size if not round(value, decimals) else ("+" if value > 0 else "−") + size


def format_reward(reward: float) -> str:
    return signed(reward, 1).removesuffix(".0")


def with_margin(average: float, margin: float, palette: Palette) -> str:
    either = "+/-" if palette.ascii else "±"
    return "–" if math.isnan(average) else f"{signed(average)} {either} {margin:.3f}"


def result_style(reward: float, palette: Palette) -> Style:
    return palette.good if reward > 0 else palette.warning if reward < 0 else palette.strong


def faces(cards: Sequence[Card]) -> str:
    return " ".join(card.face for card in cards)


def card_ranges(ranks: Sequence[int]) -> str:
    """Writes ranks as ranges: 1, 2, 3 and 7 become A–3,7."""
    runs = [[r for _, r in run] for _, run in groupby(enumerate(ranks), lambda p: p[1] - p[0])]
    ends = (dict.fromkeys((run[0], run[-1])) for run in runs)
    return ",".join("–".join(map(card_name, pair)) for pair in ends)
