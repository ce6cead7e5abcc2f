"""How far a study has come."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from engine.studies import Verdict
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, line

_BAR = 14


class StudyProgress(NamedTuple):
    done: int
    failed: int
    """How many of the finished runs failed."""
    total: int
    running: bool
    spent: float
    left: float | None
    """The estimated seconds left, or None until a run has finished."""
    reused: int = 0
    """How many of the finished runs were saved before the study was opened."""


def progress_line(progress: StudyProgress, verdicts: Sequence[Verdict], palette: Palette) -> Line:
    done, failed, total = progress[:3]
    failures = (f" {failed:,} failed." if failed else "", palette.warning)
    if done == total and not progress.running:
        text = f"Made {counted(total, 'run')} in {_clock(progress.spent)}."
        if progress.reused:
            reused = "all" if progress.reused == total else f"{progress.reused:,}"
            text = f"{counted(total, 'run')}, {reused} from before."
        return line((text, palette.strong), failures, " Save with w.", _tally(verdicts))
    if not progress.running:
        text = "Stopped; space resumes."
    elif progress.left is None:
        text = f"Under way for {_clock(progress.spent)}."
    else:
        text = f"About {_clock(progress.left)} left."
    filled = _BAR * done // total
    bar = ("█" * filled, palette.accent), ("░" * (_BAR - filled), palette.faint)
    return line(
        *bar, (f" {done:,} of {counted(total, 'run')}.", palette.strong), failures, f" {text}"
    )


def _tally(verdicts: Sequence[Verdict]) -> str:
    counts = Counter(verdict.agrees for verdict in verdicts)
    words = {True: "agree", False: "differ", None: "unknown"}
    parts = [f"{counts[key]} {word}" for key, word in words.items() if counts[key]]
    return f" Claims: {', '.join(parts)}." if parts else ""


def _clock(seconds: float) -> str:
    whole = max(1, math.ceil(seconds))
    if whole < 100:
        return f"{whole} s"
    return f"{whole / 60:.0f} min" if whole < 6000 else f"{whole / 3600:,.1f} h"
