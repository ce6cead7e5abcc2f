"""The list of studies to start, and a study's claims."""

from collections.abc import Sequence

from engine.studies import Study, Verdict
from tui.render.palette import Palette
from tui.render.study.verdicts import verdict_lines
from tui.render.text import Line, cut, line, wrapped

_WIDEST = 110
"""Longer lines of prose are hard to read."""


def menu_lines(
    entries: Sequence[tuple[str, str, str]], chosen: int, width: int, palette: Palette
) -> tuple[list[Line], list[int]]:
    """Each entry is a group, a name and a summary. Also returns each entry's line number."""
    lines: list[Line] = []
    places, last = [], None
    names = max(len(name) for _, name, _ in entries) + 2
    for number, (group, name, summary) in enumerate(entries):
        if group != last:
            lines += [[], line((f" {(last := group)}", palette.muted))]
        places.append(len(lines))
        lines.append(
            line(
                (" ▶ " if number == chosen else "   ", palette.accent),
                (name.ljust(names), palette.accent if number == chosen else palette.strong),
                cut(summary, width - names - 3),
            )
        )
    return lines, places


def claims_lines(
    study: Study, verdicts: Sequence[Verdict], width: int, palette: Palette
) -> list[Line]:
    width = min(width, _WIDEST)
    blocks = [
        wrapped(study.about, width),
        *(wrapped(note, width, palette.warning) for note in study.notes),
        *(verdict_lines(verdict, width, palette) for verdict in verdicts),
    ]
    return [row for block in blocks if block for row in ([], *block)][1:]


def window_start(first: int, cursor: int, total: int, height: int) -> int:
    """Returns the first visible row, scrolled just far enough to keep the cursor in view."""
    return max(0, min(max(first, cursor - height + 1), cursor, total - height))


def window_note(first: int, total: int, height: int, noun: str) -> str:
    """Says which rows are visible, or nothing if all of them are."""
    if total > height > 0:
        return f"{noun} {first + 1:,}–{first + height:,} of {total:,}"
    return ""
