"""The casino's states as a strategy card: tables of hard hands, soft hands and pairs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from operator import ne
from typing import TypeAlias

import numpy as np

from engine.arrays import NONE
from engine.layout import GridPanel, PanelLayout, Place, Slice, SliceAxis
from engine.problems.blackjack import HANDS, Hand, card_name, hand_of
from engine.problems.casino.model import Casino
from engine.problems.casino.rules import (
    DEALER_BLACKJACK,
    DOUBLE,
    LETTERS,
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
        """A state of another slice goes in this one's row for the same hand, or in no panel."""
        situation, showing = self.casino.parts_of(state)
        rows = [
            (there, Place(number, row, UP_CARDS.index(showing)))
            for number, table in enumerate(self._tables(chosen).values())
            for row, there in enumerate(table.values())
            if there.hand_name == situation.hand_name
        ]
        places = [place for there, place in rows if there == situation] or [p for _, p in rows]
        return places[0] if places else Place(NONE, 0, 0)

    def slice_showing(self, state: int, chosen: Slice) -> Slice:
        slices = self._slices[self.casino.parts_of(state)[0]]
        return min(slices, key=lambda other: sum(map(ne, other, chosen)))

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
        rules, cards = self.casino.rules, 2 + chosen[_CARDS]
        rank, turn = UP_CARDS[chosen[_RANK]], self.turns[chosen[_HAND]]
        split = Split(rank, *turn) if chosen[_HAND] else None
        if cards == 2 and not split:
            return self.strategy_card
        tables = self._totals(cards, split)
        if cards == 2:
            return tables | {"Pairs": self._pairs(split)}
        if split:
            return tables | {"Waiting": {"one card": rules.situation(Hand().plus(rank), 1, split)}}
        others = {"blackjack": PLAYER_BLACKJACK, "dealer's": DEALER_BLACKJACK}
        # Totals such as hard 4 are a pair when they are dealt, and so are not on the card.
        for table in self._totals(2, None).values():
            undealt = (s for s in table.values() if s not in self.casino.dealt)
            others |= {s.hand_name: s for s in undealt if DOUBLE in s.actions}
        return tables | {"Two cards": others}

    @cached_property
    def strategy_card(self) -> dict[str, _Table]:
        """The hands that a round can begin with, apart from a blackjack."""
        return {
            title: {label: s for label, s in table.items() if s in self.casino.dealt}
            for title, table in (self._totals(2, None) | {"Pairs": self._pairs(None)}).items()
        }

    def _totals(self, cards: int, split: Split | None) -> dict[str, _Table]:
        situation, hands = self.casino.rules.situation, [h for h in HANDS if not h.natural]
        return {
            title: {str(h.total): situation(h, cards, split) for h in hands if h.soft == soft}
            for title, soft in (("Hard", False), ("Soft", True))
        }

    def _pairs(self, split: Split | None) -> _Table:
        situation = self.casino.rules.situation
        return {card_name(r): situation(hand_of([r, r]), 2, split, pair=True) for r in UP_CARDS}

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
            column_labels=list("23456789TA"),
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
    glyphs = LETTERS[: len(casino.action_names)]
    return CasinoLayout(
        glyphs=glyphs, slice_axes=axes, value_range=(-1, 1), casino=casino, turns=turns
    )
