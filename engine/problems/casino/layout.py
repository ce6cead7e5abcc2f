"""The casino's states as a strategy card: tables of hard hands, soft hands and pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import TypeAlias

import numpy as np

from engine.layout import GridPanel, PanelLayout, Place, Slice, SliceAxis
from engine.problems.blackjack import HANDS, Hand, card_name, hand_of
from engine.problems.casino.model import Casino
from engine.problems.casino.rules import (
    DEALER_BLACKJACK,
    PLAYER_BLACKJACK,
    UP_CARDS,
    Situation,
    Split,
)

_Table: TypeAlias = Mapping[str, Situation]
"""The situation in each row, by the row's label."""

_CARDS, _HAND, _RANK = range(3)


@dataclass(frozen=True, eq=False, kw_only=True)
class CasinoLayout(PanelLayout):
    """The first slice is the familiar card. The others hold longer hands, and those of a split."""

    casino: Casino
    turns: tuple[tuple[int, int], ...]
    """For each option of the hand axis, a hand's number and how many there are."""

    def active_axes(self, chosen: Slice) -> list[int]:
        return [_CARDS, _HAND, _RANK] if chosen[_HAND] else [_CARDS, _HAND]

    def panels(self, chosen: Slice) -> tuple[GridPanel, ...]:
        return tuple(self._panel(title, table) for title, table in self._tables(chosen).items())

    def place(self, state: int, chosen: Slice) -> Place:
        situation, showing = self.casino.parts_of(state)
        tables = self._tables(self.slice_showing(state, chosen)).values()
        return next(
            Place(number, row, UP_CARDS.index(showing))
            for number, table in enumerate(tables)
            for row, there in enumerate(table.values())
            if there == situation
        )

    def slice_showing(self, state: int, chosen: Slice) -> Slice:
        slices = self._slices[self.casino.parts_of(state)[0]]
        return chosen if chosen in slices else slices[0]

    @cached_property
    def _slices(self) -> dict[Situation, list[Slice]]:
        """The slices that hold each situation."""
        slices: dict[Situation, list[Slice]] = {}
        cards, hands, ranks = (range(len(axis.options)) for axis in self.slice_axes)
        for hand, size, rank in product(hands, cards, ranks):
            for table in self._tables((size, hand, rank)).values():
                for situation in table.values():
                    slices.setdefault(situation, []).append((size, hand, rank))
        return slices

    def _tables(self, chosen: Slice) -> dict[str, _Table]:
        situation, cards = self.casino.rules.situation, 2 + chosen[_CARDS]
        split = (
            Split(UP_CARDS[chosen[_RANK]], *self.turns[chosen[_HAND]]) if chosen[_HAND] else None
        )
        hands = [hand for hand in HANDS if not hand.natural]
        tables: dict[str, _Table] = {
            title: {str(h.total): situation(h, cards, split) for h in hands if h.soft == soft}
            for title, soft in (("Hard", False), ("Soft", True))
        }
        if cards == 2:
            pairs = {card_name(r): situation(hand_of([r, r]), 2, split, True) for r in UP_CARDS}
            return tables | {"Pairs": pairs}
        if split:
            return tables | {
                "No choice": {"one card": situation(Hand().plus(split.rank), 1, split)}
            }
        return tables | {"Blackjack": {"yours": PLAYER_BLACKJACK, "dealer's": DEALER_BLACKJACK}}

    def _panel(self, title: str, table: _Table) -> GridPanel:
        """A row stays empty if its situation cannot arise, as hard 5 cannot after splitting 8s."""
        cells = [
            (self.casino.state(situation, showing), row, column)
            for row, situation in enumerate(table.values())
            if situation in self.casino.numbers and (situation.pair or title != "Pairs")
            for column, showing in enumerate(UP_CARDS)
        ]
        states, rows, columns = np.array(cells, np.int32).reshape(-1, 3).T
        return GridPanel(
            np.zeros((len(table), len(UP_CARDS)), np.uint8),
            states,
            rows,
            columns,
            title=title,
            row_labels=list(table),
            column_labels=[card_name(card) for card in UP_CARDS],
            row_axis="player's hand",
            column_axis="dealer shows",
        )


def casino_layout(casino: Casino) -> CasinoLayout:
    sizes = range(1, casino.rules.max_hands + 1)
    turns = tuple((number, hands) for hands in sizes for number in range(1, hands + 1))
    axes = (
        SliceAxis("cards", ("two", "more")),
        SliceAxis("hand", ("unsplit", *(f"{number} of {hands}" for number, hands in turns[1:]))),
        SliceAxis("split", tuple(f"{card_name(rank)}s" for rank in UP_CARDS), UP_CARDS.index(8)),
    )
    glyphs = "SHDPR"[: len(casino.action_names)]
    return CasinoLayout(
        glyphs=glyphs, slice_axes=axes, value_range=(-1, 1), casino=casino, turns=turns
    )
