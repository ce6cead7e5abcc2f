"""The player and some policies, side by side."""

import math
from collections.abc import Sequence

from engine.casino.players import Player
from tui.render.casino.strategy import draw_sheet, layout_of
from tui.render.casino.words import card_ranges, signed, with_margin
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, Part, beside, boxed, columns, heading, line, width_of, wrapped

_MAPS_WIDTH, _MAPS_HEIGHT = 28, 20


def draw_comparison(
    players: Sequence[Player], learning: str, width: int, height: int, palette: Palette
) -> list[Line]:
    """The first player is the user. `learning` says where the learned policy comes from."""
    figures = _figures(players, width, palette)
    room = width - width_of(figures[0]) - 2
    top = [
        heading("You against the machine", width, palette, line((learning, palette.muted))),
        *beside([figures, _intervals(players, room, palette) if room >= 12 else []]),
        *wrapped(_moral(players[0]), width),
    ]
    legend = wrapped("Where each differs from the best: H hits, S sticks.", width, palette.muted)
    each, rows = (width + 2) // len(players) - 2, height - len(top) - len(legend)
    gap: list[Line] = [[]] * (rows > 13)
    rows -= len(gap)
    below = [boxed(_differences(player, each, rows, palette), each, rows) for player in players]
    return [*top, *gap, *legend, *beside(below)]


def _figures(players: Sequence[Player], width: int, palette: Palette) -> list[Line]:
    words = ("", "hands", "average (95%)", "exact worth", "wrong in")
    header: list[Part] = [(word, palette.muted) for word in words]
    rows: list[list[Part]] = [
        [
            (player.name[:16], palette.strong),
            f"{account.hands:,}",
            with_margin(account.average, account.margin, palette),
            signed(player.worth, 4) if account.hands else "–",
            str(player.wrong_states) if account.hands else "–",
        ]
        for player in players
        for account in [player.account]
    ]
    return columns([header, *rows], width)


def _intervals(players: Sequence[Player], width: int, palette: Palette) -> list[Line]:
    spans = [(player.account.average, player.account.margin) for player in players]
    known = [span for span in spans if not math.isnan(span[0])]
    low, high = min(a - m for a, m in known), max(a + m for a, m in known)
    rows = [line((signed(low, 2).ljust(width - 5) + signed(high, 2).rjust(5), palette.muted))]
    for average, margin in spans:
        cells = [" "] * width
        if not math.isnan(average):
            first, middle, last = (
                round((average + side * margin - low) / (high - low) * (width - 1))
                for side in (-1, 0, 1)
            )
            if first < middle < last:
                cells[first : last + 1] = "├" + "─" * (last - first - 1) + "┤"
            cells[middle] = "●"
        rows.append(line(("".join(cells), palette.series(0))))
    return rows


def _moral(you: Player) -> str:
    account = you.account
    if not account.hands:
        return "An average holds luck, an exact worth none. Play some hands to join in."
    unmet = len(you.policy) - account.states_met
    text = "An average holds luck, an exact worth none. Yours prices your choices so far"
    return (
        text + f", with perfect play in the {counted(unmet, 'state')} not met" * (unmet > 0) + "."
    )


def _differences(player: Player, width: int, height: int, palette: Palette) -> list[Line]:
    rows = [heading(player.name, width, palette)]
    if width >= _MAPS_WIDTH and height >= _MAPS_HEIGHT + 4:
        rows += _maps(player, palette)
    glyphs, departures = layout_of(player.coach).glyphs, player.departures
    if not departures:
        return [*rows, line(("nowhere" + " so far" * bool(player.record), palette.muted))]
    for shown, (hand, action, showing, _) in enumerate(departures):
        text = wrapped(f"{hand.name} v {card_ranges(showing)}", width - 2)
        left = len(departures) - shown
        if len(rows) + len(text) + (left > 1) > height:
            return [*rows, line((f"and {left} more", palette.muted))]
        rows += [
            line(("  " if n else f"{glyphs[action]} ", palette.warning)) + row
            for n, row in enumerate(text)
        ]
    return rows


def _maps(player: Player, palette: Palette) -> list[Line]:
    layout, wrong = layout_of(player.coach), player.policy * player.coach.costs

    def cell(state: int) -> Part:
        if wrong[state].any():
            return layout.glyphs[wrong[state].argmax()], palette.agent
        unmet = player.record and not player.record.choices[state].any()
        return " " if unmet else "·", palette.muted

    hard, soft = (
        [line((f"   {title}", palette.muted)), *draw_sheet(sheet, cell, 1, palette)]
        for title, sheet in zip(("hard", "soft"), layout.fixed, strict=True)
    )
    key = ["· as the best", *(["blank: not met"] if player.record else [])]
    return beside([hard, [*soft, [], *(line((text, palette.muted)) for text in key)]], gap=1)
