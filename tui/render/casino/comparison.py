"""The player and some policies, side by side."""

import math
from collections.abc import Sequence

from engine.casino.players import Player
from tui.render.casino.strategy import draw_panel, layout_of
from tui.render.casino.words import card_ranges, signed, with_margin
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, Part, beside, boxed, columns, heading, line, width_of, wrapped

_MAPS_WIDTH, _MAPS_HEIGHT = 28, 20


def draw_comparison(
    players: Sequence[Player], learning: str, width: int, height: int, palette: Palette
) -> list[Line]:
    """The first player is the user. `learning` says where the learned policy comes from."""
    summary = _summary_table(players, width, palette)
    room = width - width_of(summary[0]) - 2
    top = [
        heading("You against the machine", width, palette, line((learning, palette.muted))),
        *beside([summary, _intervals(players, room, palette) if room >= 12 else []]),
        *wrapped(_explanation(players[0]), width),
    ]
    legend = wrapped("Where each differs from the best: H hits, S sticks.", width, palette.muted)
    each, rows = (width + 2) // len(players) - 2, height - len(top) - len(legend)
    gap: list[Line] = [[]] if rows > 13 else []
    rows -= len(gap)
    below = [boxed(_differences(player, each, rows, palette), each, rows) for player in players]
    return [*top, *gap, *legend, *beside(below)]


def _summary_table(players: Sequence[Player], width: int, palette: Palette) -> list[Line]:
    words = ("", "hands", "average (95%)", "expected return", "wrong in")
    rows: list[list[Part]] = [[(word, palette.muted) for word in words]]
    for player in players:
        stats = player.stats
        has_policy = stats.hands > 0 or not player.is_user
        rows.append(
            [
                (player.name[:16], palette.strong),
                f"{stats.hands:,}" if stats.hands or player.is_user else "playing",
                with_margin(stats.average, stats.margin, palette),
                signed(player.expected_return, 4) if has_policy else "–",
                str(player.wrong_states) if has_policy else "–",
            ]
        )
    return columns(rows, width)


def _intervals(players: Sequence[Player], width: int, palette: Palette) -> list[Line]:
    spans = [(player.stats.average, player.stats.margin) for player in players]
    known = [span for span in spans if not math.isnan(span[0])]
    if not known:
        return []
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


def _explanation(you: Player) -> str:
    text = "An average includes luck; an expected return does not."
    if not you.stats.hands:
        return f"{text} Play some hands to join in."
    text += " Yours is that of your choices so far"
    if unvisited := len(you.policy) - you.stats.states_met:
        text += f", with perfect play in the {counted(unvisited, 'state')} not met"
    return f"{text}."


def _differences(player: Player, width: int, height: int, palette: Palette) -> list[Line]:
    rows = [heading(player.name, width, palette)]
    if width >= _MAPS_WIDTH and height >= _MAPS_HEIGHT + 4:
        rows += _maps(player, palette)
    glyphs, deviations = layout_of(player.coach).glyphs, player.deviations
    if not deviations:
        return [*rows, line(("nowhere so far" if player.is_user else "nowhere", palette.muted))]
    for shown, (hand, action, showing, _) in enumerate(deviations):
        text = wrapped(f"{hand.name} v {card_ranges(showing)}", width - 2)
        left = len(deviations) - shown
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
        unmet = player.is_user and not player.stats.counts[state].any()
        return " " if unmet else "·", palette.muted

    hard, soft = (
        [line((f"   {title}", palette.muted)), *draw_panel(panel, cell, 1, palette)]
        for title, panel in zip(("hard", "soft"), layout.fixed, strict=True)
    )
    key = ["· as the best", *(["blank: not met"] if player.is_user else [])]
    return beside([hard, [*soft, [], *(line((text, palette.muted)) for text in key)]], gap=1)
