"""The list of studies to start, and a study's claims."""

from collections.abc import Sequence

from engine.studies import Study, Verdict
from tui.render.palette import Palette
from tui.render.study.summary import verdict_lines
from tui.render.text import Line, cut, line, wrapped

_WIDEST = 110
"""Longer lines of prose are hard to read."""


def menu_lines(
    entries: Sequence[tuple[str, str, str]], chosen: int, width: int, palette: Palette
) -> tuple[list[Line], list[int]]:
    """Each entry is a group, a name and a summary. Gives the line that each is on, too."""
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
    """The first of the rows on show, moved no further than keeps the cursor among them."""
    return max(0, min(max(first, cursor - height + 1), cursor, total - height))


def window_note(first: int, total: int, height: int, noun: str) -> str:
    """Empty if all of them are on show."""
    return f"{noun} {first + 1:,}–{first + height:,} of {total:,}" * (total > height > 0)
