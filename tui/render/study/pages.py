"""A study's claims, and which rows of a long page are in view."""

from collections.abc import Sequence

from engine.studies import Study, Verdict
from tui.render.palette import Palette
from tui.render.study.verdicts import verdict_lines
from tui.render.text import Line, wrapped

_MAX_WIDTH = 110
"""Longer lines of prose are hard to read."""


def claims_lines(
    study: Study, verdicts: Sequence[Verdict], width: int, palette: Palette
) -> list[Line]:
    width = min(width, _MAX_WIDTH)
    blocks = [
        wrapped(study.about, width),
        *(wrapped(note, width, palette.warning) for note in study.notes),
        *(verdict_lines(verdict, width, palette) for verdict in verdicts),
    ]
    return [row for block in blocks if block for row in ([], *block)][1:]


def window_note(first: int, total: int, height: int, noun: str) -> str:
    """Says which rows are visible, or nothing if all of them are."""
    if total > height > 0:
        return f"{noun} {first + 1:,}–{first + height:,} of {total:,}"
    return ""
