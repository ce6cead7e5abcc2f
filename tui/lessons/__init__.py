"""Guided lessons: a real run with a few prompts. Each is a TOML file, so anyone can write one."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.errors import InputError, unknown
from engine.files import Source
from engine.formats.text import blaming, toml_document
from engine.typed_text import printable

SCREENS = ("play", "step", "watch")
PANELS = ("inspector", "curves", "timeline", "dials", "status")
GOALS = ("end", "episode")
"""What a prompt can wait for besides a key: the end of the run, or of an episode that is driven."""
_KINDS = {str: "text in quotes", int: "a whole number", list: "a list", bool: "true or false"}


class Prompt(NamedTuple):
    text: str
    open: str = ""
    """A command line, without `mdp-tui`, whose screen is opened first."""
    until: str = ""
    """What moves the lesson on: a key, `arrows`, a driven `move`, or one of the `GOALS`."""
    times: int = 1
    show: tuple[str, ...] | None = None
    """The `PANELS` to show beside the map. With None, they stay as they are.

    Where there is room for only one of the inspector and the curves, the later is shown.
    """
    at: int | None = None
    """The sweep or episode to go to, in case the user has gone elsewhere."""
    cursor: str = ""
    """The name of the state to put the cursor on."""
    answers: bool | None = None
    """Whether the exact answers are shown. With None, that stays as it is."""


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    prompts: tuple[Prompt, ...]
    path: Path

    @property
    def name(self) -> str:
        """The file's name, without the number that orders the shipped lessons."""
        return self.path.stem.lstrip("0123456789-")

    @property
    def folder(self) -> Path:
        """Where the files that it names are."""
        return self.path.parent

    @property
    def texts(self) -> list[str]:
        """Each prompt's text. One that waits for nothing else says how to go on."""
        onward = ["Press `>` to go on."] * (len(self.prompts) - 1) + ["Press `>` to finish."]
        return [
            prompt.text if prompt.until else f"{prompt.text} {words}"
            for prompt, words in zip(self.prompts, onward, strict=True)
        ]


def shipped_lessons() -> list[Lesson]:
    return [read_lesson(path) for path in sorted(Path(__file__).parent.glob("[0-9]*.toml"))]


def checked_lesson(path: Path, read_command: Callable[[list[str], Path], object]) -> Lesson:
    """Reads a lesson and every command in it, so that a mistake shows before it begins."""
    lesson = read_lesson(path)
    for number, prompt in enumerate(lesson.prompts, 1):
        with blaming(Source(f"{path}, prompt {number}")):
            if prompt.open:
                read_command(shlex.split(prompt.open), lesson.folder)
    return lesson


def read_lesson(path: Path) -> Lesson:
    source = Source.read(path)
    data = toml_document(source)
    with blaming(source):
        _check(data, {"title": str, "summary": str, "prompt": list}, "title")
        prompts = tuple(map(_prompt, data.get("prompt", ())))
        if not (prompts and prompts[0].open):
            raise InputError("A lesson needs a first [[prompt]] with open, such as 'step cliff'.")
    return Lesson(printable(data["title"]), printable(data.get("summary", "")), prompts, path)


def _prompt(data: Any) -> Prompt:
    kinds = {"text": str, "open": str, "until": str, "times": int}
    _check(data, kinds | {"show": list, "at": int, "cursor": str, "answers": bool}, "text")
    prompt = Prompt(**data | {"text": printable(" ".join(data["text"].split()))})
    for panel in prompt.show or ():
        if panel not in PANELS:
            raise unknown("panel", str(panel), PANELS)
    if prompt.at is not None and prompt.at < 0:
        raise InputError("at must be 0 or more.")
    try:
        screen = shlex.split(prompt.open)[:1]
    except ValueError:
        raise InputError(f"A quote is not closed in {prompt.open!r}.") from None
    if screen and screen[0] not in SCREENS:
        raise unknown("screen to open", screen[0], SCREENS)
    show = None if prompt.show is None else tuple(prompt.show)
    return prompt._replace(times=max(1, prompt.times), show=show)


def _check(data: Any, kinds: dict[str, type], needed: str) -> None:
    if not isinstance(data, dict):
        raise InputError("Each prompt is a table that begins [[prompt]].")
    for key, value in data.items():
        if key not in kinds:
            raise unknown("key", key, kinds)
        if not isinstance(value, kinds[key]):
            kind = "tables that begin [[prompt]]" if key == "prompt" else _KINDS[kinds[key]]
            raise InputError(f"{key} must be {kind}.")
    if needed not in data:
        raise InputError(f"The key {needed} is missing.")
