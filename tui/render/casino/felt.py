"""The cards on the table."""

from collections.abc import Sequence

from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from engine.casino.deal import Card, Deal, held
from tui.render.casino.state import TableState
from tui.render.casino.words import PIPS
from tui.render.palette import Palette
from tui.render.text import Line, fitted, line

_WIDTHS = {7: 9, 5: 7, 3: 5, 1: 5}
"""The width of a card, by its height."""
_MARGIN = 2
_FELT = 22
_PAPER, _RED, _BLUE = {256: 231, 16: 15}, {256: 160, 16: 1}, {256: 25, 16: 4}


def draw_felt(display: TableState, width: int, card_height: int, palette: Palette) -> list[Line]:
    deal, seated = display.table.deal, display.table.seated
    name = seated.name if seated else "You"
    return felt_lines(deal, width, card_height, palette, name, display.hidden)


def felt_lines(
    deal: Deal | None,
    width: int,
    card_height: int,
    palette: Palette,
    name: str = "You",
    hidden: int = 0,
) -> list[Line]:
    """`hidden` is how many of the dealer's last cards are still to be shown."""
    player: Sequence[Card | None] = deal.player if deal else (None, None)
    shown = deal.dealer[: len(deal.dealer) - hidden] if deal else ()
    dealer = (*shown, None, None)[: max(2, len(shown))]
    rows = [
        _label("Dealer", _total(shown), palette),
        *_fan(dealer, width - 2 * _MARGIN, card_height, palette),
        _label(name, _total(deal.player) if deal else "", palette),
        *_fan(player, width - 2 * _MARGIN, card_height, palette),
    ]
    if card_height == max(_WIDTHS):
        rows = [[], *rows[: card_height + 1], [], *rows[card_height + 1 :], []]
    felt = palette.fill(_FELT) if palette.colours == 256 else None
    return [list(Segment.apply_style(fitted(line(" " * _MARGIN) + r, width), felt)) for r in rows]


def _label(who: str, total: str, palette: Palette) -> Line:
    return line((who, palette.strong), f"  {total}")


def _total(cards: tuple[Card, ...]) -> str:
    if len(cards) < 2:
        return f"shows {'an ace' if cards[0].rank == 1 else cards[0].rank}" if cards else ""
    hand = held(cards)
    return f"{hand.total}, bust" if hand.bust else "21, a natural" if hand.natural else hand.name


def _fan(cards: Sequence[Card | None], room: int, height: int, palette: Palette) -> list[Line]:
    """Draws cards side by side, overlapping if room is short. None is a card face down."""
    width = _WIDTHS[height]
    step = min(width + 1, max(3, (room - width) // (len(cards) - 1)))
    rows: list[Line] = [[] for _ in range(height)]
    for place, card in enumerate(cards, 1):
        seen = step if place < len(cards) else width
        for row, text in zip(rows, _face(card, width, height), strict=True):
            row += line((text[:seen], _paper(card, palette)), " " * (seen - width))
    return rows


def _face(card: Card | None, width: int, height: int) -> list[str]:
    inner = width - 2
    if card is None:
        body = ["░" * inner] * max(1, height - 2)
    elif height <= 3:
        body = [(card.face + PIPS[card.suit]).ljust(inner)]
    else:
        gap = [" " * inner] * ((height - 5) // 2)
        pip = PIPS[card.suit].center(inner)
        body = [card.face.ljust(inner), *gap, pip, *gap, card.face.rjust(inner)]
    if height == 1:
        return [f"[{body[0]}]"]
    return [f"╭{'─' * inner}╮", *(f"│{row}│" for row in body), f"╰{'─' * inner}╯"]


def _paper(card: Card | None, palette: Palette) -> Style | None:
    if not palette.colours:
        return None
    ink = _BLUE if card is None else _RED if card.suit in "hd" else None
    paper = palette.fill(_PAPER[palette.colours])
    return paper + Style(color=Color.from_ansi(ink[palette.colours])) if ink else paper
