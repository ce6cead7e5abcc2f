"""A blackjack strategy chart, as people write one, and the policy that it gives at either table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import NONE
from engine.errors import InputError
from engine.formats.entries import EntryError, StateEntry, table_of_entries
from engine.formats.given_table import GivenTable, Holds, is_amount
from engine.formats.keys import StateFinder
from engine.formats.table_rows import TextRow
from engine.problem import Problem
from engine.problems.blackjack import HANDS, Hand, card_name
from engine.problems.casino.layout import CasinoLayout
from engine.problems.casino.model import Casino
from engine.problems.casino.rules import DOUBLE, HIT, SPLIT, STAND, SURRENDER, UP_CARDS
from engine.typed_text import quoted

_Section: TypeAlias = Literal["hard", "soft", "pair", "surrender"]

_RANK_WORDS = "ace two three four five six seven eight nine ten"
_CARDS = {
    **{
        name: rank for rank, word in enumerate(_RANK_WORDS.split(), 1) for name in (word, str(rank))
    },
    **dict.fromkeys(("t", "j", "q", "k", "jack", "queen", "king"), 10),
    **dict.fromkeys(("a", "11"), 1),
}
_PLAYS = {
    **dict.fromkeys(("s", "st", "stand", "stay", "stick", "0"), STAND),
    **dict.fromkeys(("h", "hit", "twist", "1"), HIT),
    **dict.fromkeys(("d", "dd", "db", "dbl", "double", "doubledown"), DOUBLE),
    **dict.fromkeys(("p", "sp", "y", "yes", "split"), SPLIT),
    **dict.fromkeys(("r", "u", "su", "sr", "sur", "surr", "surrender"), SURRENDER),
}
_NO_PLAY = ("", "-", "n", "no")
_FILLER = r"if allowed|otherwise|else|\bor\b|[\W_]"
_SECTIONS: dict[str, _Section] = {
    r"hard|(without|no)( a)? (usable )?ace": "hard",
    r"soft|\baces?\b": "soft",
    r"pairs?|split(s|ting)?": "pair",
}
_HAND_COLUMNS = r"hand|player|total|sum|kind|type|category|group|cards|rank"
_FLAG_COLUMNS = {"soft": "soft|ace", "pair": "pair"}
_TRUE, _ABSENT = ("1", "true", "yes"), ("na", "nan", "none", "null")
_EXAMPLES = "16, 5-8, 17+, A,7, soft 18 or 8,8"


class ChartCell(NamedTuple):
    """A place in a chart. `number` is the hand's total, or the rank of a pair."""

    section: _Section
    number: int
    showing: int


Chart: TypeAlias = dict[ChartCell, StateEntry]
"""What each cell says, with its line."""


def plays_blackjack(problem: Problem) -> bool:
    is_casino = isinstance(problem.layout, CasinoLayout)
    return is_casino or bool(StateFinder(problem, ()).get((16, 10, False)))


def chart_in(rows: Sequence[TextRow]) -> Chart:
    """Returns the cells of the chart that these rows hold, or none if they are no chart."""
    turned = [
        TextRow(rows[0].line, [*each]) for each in zip(*(r.cells for r in rows), strict=False)
    ]
    for entries in (_by_hand(rows), _by_cell(rows), _by_hand(turned)):
        if chart := _chart_of(entries):
            return chart
    if len(wide := [row for row in rows if len(row.cells) in (10, 11)]) >= 10:
        cause = "a chart needs a row of the dealer's cards, such as 2 to A, and a hand on each row"
        raise EntryError(cause, wide[0].line)
    return {}


def chart_in_dictionaries(data: Any) -> Chart:
    """Returns the cells of dictionaries by hand and then by card, perhaps within sections."""

    def entries(part: Mapping[Any, Any], label: str) -> Iterator[tuple[ChartCell, StateEntry]]:
        if {*map(_card, part)} == {*UP_CARDS} and all(isinstance(p, str) for p in part.values()):
            for card, play in part.items():
                yield from _cells(label, "hard", _card(card), play, None)
        for key, inner in part.items():
            if isinstance(inner, Mapping):
                yield from entries(inner, f"{_section(label) or ''} {key}")

    return _chart_of(entries(data, "")) if isinstance(data, Mapping) else {}


def _chart_of(entries: Iterator[tuple[ChartCell, StateEntry]]) -> Chart:
    chart: Chart = {}
    for cell, entry in entries:
        if (earlier := chart.setdefault(cell, entry)).content != entry.content:
            raise EntryError(
                f"{_name(cell)} is {quoted(entry.content)} here and {quoted(earlier.content)} "
                "earlier. Head each table with hard, soft or pairs",
                entry.line,
            )
    return chart


def _by_hand(rows: Sequence[TextRow]) -> Iterator[tuple[ChartCell, StateEntry]]:
    """Reads a row for each hand. The dealer's cards are above or below, the hand on either side."""
    headers = [_dealer_columns(row) for row in rows]
    if not (header := next(filter(None, headers), None)):
        return
    section: _Section = "hard"
    for row, own in zip(rows, headers, strict=True):
        cards, after = header = own or header
        cells = row.cells + [""] * row.blanks
        end = len(cells) - after
        layouts = [(cells[: end - len(cards)], cells[end - len(cards) : end])]
        layouts.append((cells[len(cards) :], cells[: len(cards)]))
        fitting = [
            (" ".join(a), b)
            for a, b in layouts
            if end > len(cards) and _hands(" ".join(a), section)
        ]
        if fitting and not own:
            label, plays = fitting[0]
            section = _section(label) or section if len(cells) > len(cards) + after + 1 else section
            for card, play in zip(cards, plays, strict=True):
                yield from _cells(label, section, card, play, row.line)
        elif not own and 2 * sum(_plays_in(cell) is not None for cell in row.cells if cell) > 10:
            cause = f"a row is a hand such as {_EXAMPLES}, and {len(cards)} actions"
            raise EntryError(cause, row.line)
        else:
            words = [cell for cell in row.cells if not (own and _card(cell))]
            section = _title_section(" ".join(words)) or section


def _dealer_columns(row: TextRow) -> tuple[list[int], int] | None:
    """Returns the dealer's cards that head a table, and how many columns follow them."""
    cards = [*map(_card, row.cells)]
    if {*cards} < {0, *UP_CARDS} and {*cards} != {*UP_CARDS}:
        return None
    end = max(place for place, card in enumerate(cards) if card) + 1
    first = max((place + 1 for place in range(end) if not cards[place]), default=0)
    return (
        (cards[first:end], len(cards) - end + row.blanks)
        if {*cards[first:end]} == {*UP_CARDS}
        else None
    )


def _by_cell(rows: Sequence[TextRow]) -> Iterator[tuple[ChartCell, StateEntry]]:
    """Reads a row for each cell, under headings for the hand, the dealer's card and the action."""
    for place, row in enumerate(rows[:10]):
        headings = [cell.lower() for cell in row.cells]

        def columns(pattern: str, headings: list[str] = headings) -> list[int]:
            return [n for n, heading in enumerate(headings) if re.search(pattern, heading)]

        dealer, action = columns("dealer|up.?card|showing"), columns("action|move|play$|decision")
        hand = [n for n in columns(_HAND_COLUMNS) if n not in (*dealer, *action)]
        flags = {n: kind for kind, words in _FLAG_COLUMNS.items() for n in columns(words)}
        if not (len(dealer) == len(action) == 1 and hand):
            continue
        for line, cells, _ in rows[place + 1 :]:
            cells = cells + [""] * len(headings)
            if not (card := _card(cells[dealer[0]])):
                raise EntryError(f"{quoted(cells[dealer[0]])} is no card of the dealer's", line)
            kinds = [k for n, k in flags.items() if n not in hand and cells[n].lower() in _TRUE]
            label = " ".join([*kinds, *(cells[n] for n in hand if cells[n].lower() not in _ABSENT)])
            yield from _cells(label, "hard", card, cells[action[0]], line)
        return


def _card(heading: object) -> int:
    """Returns the rank in a heading such as `7`, `Ace` or `dealer_T`, or 0."""
    return _CARDS.get(re.sub(r"^(dealer|up(card)?|vs?|d)?[\W_]*|\.0$", "", str(heading).lower()), 0)


def _section(text: str) -> _Section | None:
    found = [(m.start(), s) for p, s in _SECTIONS.items() if (m := re.search(p, text.lower()))]
    return min(found)[1] if found else None


def _title_section(title: str) -> _Section | None:
    """Returns the section that a title begins. The rules of a table name no section."""
    if re.fullmatch(r"\W*(late |early )?surrender\W*", title.lower()):
        return "surrender"
    return _section(re.sub(r"(?i)soft.?17|after split\w*", "", title))


def _cells(
    label: str, section: _Section, showing: int, play: str, line: int | None
) -> Iterator[tuple[ChartCell, StateEntry]]:
    if not (hands := _hands(label, section)):
        raise EntryError(f"{quoted(label.strip())} is not a hand such as {_EXAMPLES}", line)
    for kind, number in hands:
        yield ChartCell(kind, number, showing), StateEntry(label, play.strip(), line)


def _hands(label: str, section: _Section) -> list[tuple[_Section, int]]:
    """Returns the hands that a row's label stands for, or none if it is no label."""
    text = re.sub(r"\(.*\)|\.0\b|hands?|totals?|\bof\b|[\"'*:_]", " ", label.lower())
    text = re.sub(r"\baces?\b", "a", text).strip()
    if named := re.search(r"hard|soft|pairs?|splits?|^[hsp](?=\W*[\dat])", text):
        sections: dict[str, _Section] = {"ha": "hard", "h": "hard", "so": "soft", "s": "soft"}
        section = sections.get(named[0].strip()[:2], "pair")
        text = text.replace(named[0], " ", 1)
    text = text.strip(" -")
    if (cards := _two_cards(text)) and cards[0] == cards[1] and text != "11":
        return [("pair", cards[0])]
    if section == "pair":
        return [("pair", rank)] if (rank := _CARDS.get(text.removesuffix("s"))) else []
    low, high = _range(text)
    first, last = (_total(end, section) for end in (low or high, high or low))
    if not (first and last) or first[0] != last[0]:
        return []
    totals = [hand.total for hand in HANDS if hand.soft == (first[0] == "soft")]
    least, most = sorted((first[1] if low else totals[0], last[1] if high else 21))
    strict = {first[1]} if re.match(r"[<>](?!=)", text) else set()
    return [(first[0], total) for total in range(least, most + 1) if total not in strict]


def _range(text: str) -> tuple[str, str]:
    """Returns the ends of a range of hands. An open end is empty, and one hand is both ends."""
    if upwards := re.fullmatch(
        r"[>≥]=?\s*(.+)|(.+?)\s*(?:\+|(?:or|and|&) (?:up|more|above|over|higher))", text
    ):
        return upwards[1] or upwards[2], ""
    if downwards := re.fullmatch(
        r"[<≤]=?\s*(.+)|(.+?)\s*(?:or|and|&) (?:less|under|below|lower)", text
    ):
        return "", downwards[1] or downwards[2]
    ends = re.fullmatch(r"(\d+|a\W?\w+)\s*(?:[-–]|to)\s*(\d+|a\W?\w+)", text)
    return (ends[1], ends[2]) if ends else (text, text)


def _total(text: str, section: _Section) -> tuple[_Section, int] | None:
    if text.isdecimal():
        return (section, int(text)) if (12 if section == "soft" else 2) <= int(text) <= 21 else None
    if not (cards := _two_cards(text)):
        return None
    hand = Hand().plus(cards[0]).plus(cards[1])
    return "soft" if hand.soft else "hard", hand.total


def _two_cards(text: str) -> tuple[int, int] | None:
    # Between semicolons or tabs, `rows_of` has read 8,8 as a decimal number and made it 8.8.
    cards = re.fullmatch(r"(10|11|[2-9atjqk])[\s,./+&–-]*(10|11|[2-9atjqk])", text)
    return (_CARDS[cards[1]], _CARDS[cards[2]]) if cards else None


def _plays_in(text: str) -> tuple[int, ...] | None:
    """Returns a cell's actions, the preferred one first: `Ds` doubles, or else stands."""
    word = re.sub(_FILLER, "", text.lower())
    if word in _PLAYS or word in _NO_PLAY:
        return (_PLAYS[word],) if word in _PLAYS else ()
    for cut in range(1, len(word)):
        first, second = _PLAYS.get(word[:cut]), word[cut:]
        if first in (DOUBLE, SPLIT, SURRENDER) and (second in _PLAYS or second in _NO_PLAY):
            return (first, _PLAYS[second]) if second in _PLAYS else (first, SPLIT)
    return None


def _name(cell: ChartCell) -> str:
    hand = f"{cell.section} {cell.number}"
    if cell.section == "pair":
        hand = "-".join(2 * [card_name(cell.number)])
    return f"{hand} v {card_name(cell.showing)}"


class _Strategy:
    """What a chart says to do with any hand, also one that it has no row for."""

    def __init__(self, chart: Chart, doubles_after_split: bool) -> None:
        self._plays: dict[ChartCell, tuple[int, ...]] = {}
        has_both_cases = {"D", "d"} <= {entry.content for entry in chart.values()}
        for cell, (_, text, line) in chart.items():
            if (plays := _plays_in("Ds" if text == "d" and has_both_cases else text)) is None:
                cause = f"{quoted(text)} is not an action such as H, S, D, Ds, P or Rh"
                raise EntryError(cause, line)
            if cell.section == "surrender":
                plays = (SURRENDER,) if plays and plays[0] not in (STAND, HIT) else ()
            # Ph and Y/N split only where the split hands may be doubled.
            if plays[:1] == (SPLIT,) and len(plays) > 1 and not doubles_after_split:
                plays = tuple(play for play in plays if play != SPLIT)
            self._plays[cell] = plays
        self._totals = {
            kind: [cell.number for cell in chart if cell.section == kind]
            for kind in ("hard", "soft")
        }

    def play(
        self, hand: Hand, pair: int | None, showing: int, offered: Sequence[int]
    ) -> tuple[int, ChartCell] | None:
        """Returns the action and the cell that it comes from, or None if the chart is silent."""
        own = ChartCell("soft" if hand.soft else "hard", hand.total, showing)
        cells = [ChartCell("pair", pair, showing)] if pair else []
        if not hand.soft:
            cells.append(ChartCell("surrender", hand.total, showing))
        for cell in (*cells, own):
            for action in self._plays.get(cell, ()):
                if action in offered:
                    return action, cell
        if self._plays.get(own):
            return HIT, own
        totals = self._totals[own.section]
        # A chart leaves out the low hands that always hit, and the high ones that always stand.
        if totals and hand.total < min(totals) <= 12 + hand.soft:
            return HIT, own
        if totals and hand.total > max(totals) >= 17 + 2 * hand.soft:
            return STAND, own
        return None


def table_of_chart(problem: Problem, chart: Chart, holds: Holds | None) -> GivenTable:
    """Returns a chart's policy. At the textbook's table, a chart of numbers may hold values."""
    if isinstance(problem.layout, CasinoLayout):
        if holds not in (None, "policy"):
            raise InputError(f"this chart is a policy, so --holds {holds} does not fit it")
        return _casino_policy(problem.layout.casino, chart)
    texts = {entry.content for entry in chart.values()}
    if all(map(is_amount, texts)) and (holds == "values" or not texts <= {"0", "1"}):
        totals = ((cell, entry) for cell, entry in chart.items() if cell.section != "pair")
        entries = [e._replace(state=(c.number, c.showing, c.section == "soft")) for c, e in totals]
        return table_of_entries(problem, entries, holds)
    strategy = _Strategy(chart, doubles_after_split=False)
    entries = [
        StateEntry((hand.total, showing, hand.soft), problem.action_names[found[0]])
        for hand in HANDS
        for showing in UP_CARDS
        if (found := strategy.play(hand, None, showing, (STAND, HIT)))
    ]
    return table_of_entries(problem, entries, holds)._replace(chart_cells={})


def _casino_policy(casino: Casino, chart: Chart) -> GivenTable:
    strategy, choices = _Strategy(chart, casino.rules.double_after_split), casino.model.choices
    actions, cells = np.full(choices.states, NONE), {}
    for state, name in enumerate(casino.state_names):
        situation, showing = casino.parts_of(state)
        if len(offered := situation.actions) == 1:
            actions[state] = offered[0]
        elif found := strategy.play(situation.hand, situation.pair, showing, offered):
            # Split aces may not be hit.
            actions[state] = found[0] if found[0] in offered else STAND
            cells[name] = _name(found[1])
    probs = np.where(choices.action == actions[choices.state_of_pair()], 1.0, 0.0)
    return GivenTable("policy", probs, chart_cells=cells)
