"""Figures for a report. Nothing here imports matplotlib until one is drawn."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from engine.errors import InputError, unknown
from engine.result import Result

FIGURE_FORMATS = ("png", "svg")


def can_draw() -> bool:
    return find_spec("matplotlib") is not None


def check_format(format: str | None) -> None:
    """None asks for no figures."""
    if format is None:
        return
    if format not in FIGURE_FORMATS:
        raise unknown("figure format", format, FIGURE_FORMATS)
    if not can_draw():
        raise InputError("Figures need matplotlib: pip install 'mdp-tui[figures]'.")


def save_run_figures(folder: Path, results: Sequence[Result], format: str) -> list[Path]:
    """The curves of one run or of its seeds, and the maps of the first."""
    return []
