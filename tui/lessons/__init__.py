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
from tui.actions import Action

SCREENS = ("play", "step", "watch")


class Prompt(NamedTuple):
    text: str
    open: str = ""
    """A command line, without `mdp-tui`, whose screen is opened first."""
    until: str = ""
    """The key that moves the lesson on."""
    times: int = 1


@dataclass(frozen=True)
class Lesson:
    title: str
    summary: str
    prompts: tuple[Prompt, ...]
    folder: Path
    """Where the files that it names are."""


class LessonProgress:
    """A lesson under way. `open_command` opens the screen of a command line typed in a folder."""

    def __init__(self, lesson: Lesson, open_command: Callable[[list[str], Path], object]) -> None:
        self.lesson = lesson
        self.number = 0
        self._open_command = open_command
        self._presses = 0

    @property
    def finished(self) -> bool:
        return self.number == len(self.lesson.prompts)

    @property
    def text(self) -> str:
        prompts = self.lesson.prompts
        prompt = prompts[self.number]
        onward = "to end" if self.number + 1 == len(prompts) else "to go on"
        text = prompt.text if prompt.until else f"{prompt.text} Press > {onward}."
        return f"{self.number + 1}/{len(prompts)}  {text}"

    def actions(self) -> list[Action]:
        return [
            Action(
                "greater_than_sign",
                "next",
                "Go on to the lesson's next prompt.",
                lambda: self.turn_to(self.number + 1),
                0,
            ),
            Action(
                "Q",
                "end lesson",
                "Leave the lesson, and stay on this screen.",
                lambda: self.turn_to(len(self.lesson.prompts)),
                3,
            ),
        ]

    def count(self, action: Action) -> None:
        """Counts an action if the prompt asks for it, and moves on after enough of them."""
        prompt = self.lesson.prompts[self.number]
        arrows = prompt.until == "arrows" and action.name == "cursor"
        if arrows or prompt.until in (*action.keys.split(), *action.shown_keys):
            self._presses += 1
        if self._presses >= prompt.times:
            self.turn_to(self.number + 1)

    def turn_to(self, number: int) -> None:
        self.number, self._presses = number, 0
        if not self.finished and (command := self.lesson.prompts[number].open):
            self._open_command(shlex.split(command), self.lesson.folder)


def shipped_lessons() -> list[Lesson]:
    return [read_lesson(path) for path in sorted(Path(__file__).parent.glob("*.toml"))]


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
    return Lesson(
        printable(data["title"]), printable(data.get("summary", "")), prompts, path.parent
    )


def _prompt(data: Any) -> Prompt:
    _check(data, {"text": str, "open": str, "until": str, "times": int}, "text")
    prompt = Prompt(**data | {"text": printable(" ".join(data["text"].split()))})
    try:
        screen = shlex.split(prompt.open)[:1]
    except ValueError:
        raise InputError(f"A quote is not closed in {prompt.open!r}.") from None
    if screen and screen[0] not in SCREENS:
        raise unknown("screen to open", screen[0], SCREENS)
    return prompt._replace(times=max(1, prompt.times))


def _check(data: Any, kinds: dict[str, type], needed: str) -> None:
    if not isinstance(data, dict):
        raise InputError("Each prompt is a table that begins [[prompt]].")
    for key, value in data.items():
        if key not in kinds:
            raise unknown("key", key, kinds)
        if not isinstance(value, kinds[key]):
            kind = {
                str: "text in quotes",
                int: "a whole number",
                list: "tables that begin [[prompt]]",
            }
            raise InputError(f"{key} must be {kind[kinds[key]]}.")
    if needed not in data:
        raise InputError(f"The key {needed} is missing.")
