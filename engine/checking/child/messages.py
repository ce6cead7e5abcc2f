"""What the two processes tell each other. It travels as tuples of plain data."""

from __future__ import annotations

from typing import Any, NamedTuple

TASK_FILE = "task.pickle"
RANDOM_PLAY = "random play"
"""It is among the given settings if we chose an agent's actions, at random."""


class Task(NamedTuple):
    path: str
    cells: list[tuple[str, str]]
    """The name and text of each cell. A script is one cell, named by its path."""
    is_main: bool
    arguments: list[str]
    problem: str | None
    """Replaces every environment that the program makes."""
    time_limit: float
    is_thorough: bool
    working_folders: list[str]
    """The first is the program's own. A file that is not there is looked for in the others."""
    scratch: str
    caches: list[str]
    """Folders that may be written to as usual."""
    our_packages: list[str]
    our_version: tuple[int, int]


class ProgramResult(NamedTuple):
    """What came of running the script, or of one trial of a function or class."""

    recording: dict[str, Any]
    ended: str
    traceback: str | None
    skipped: str | None
    """The traceback of the first plot or print that failed."""
    given: dict[str, float]
    problem: tuple[str, dict[str, str]] | None
    model: Any
    """The problem's table P."""
    notes: list[str]
    is_guess: bool
    """Whether the axes of its arrays were guessed, so that other trials may be fairer to it."""
    missing: list[str]
    """The modules that were imported and are not installed, apart from those for display."""
    was_asked: bool
    """Whether it called `input`, or read the standard input."""


class Refusal(Exception):
    """The request cannot be met. The message is for the user."""
