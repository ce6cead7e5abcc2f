"""The settings of a run, as a form. Its fields come from the settings' own declarations."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from textual.geometry import Size

from engine import catalog
from engine.debugger.session import SEEDS, Setup
from engine.errors import InputError
from engine.learners.feature_settings import FEATURES, ON_COORDINATES, TABLE
from engine.learners.schedule import Schedule
from engine.problem import Problem
from engine.runs.spec import RunSpec
from engine.settings import Choice, Setting, in_effect, read_pairs, switch
from tui.render.menu import window_start, with_scrollbar
from tui.render.schedules import preview
from tui.render.table import paragraphs
from tui.render.text import Line, boxed, cells_in, cut, line, rule
from tui.widgets.window import Dialog, Field

Groups: TypeAlias = Mapping[str, Sequence[tuple[Setting, str]]]
"""For each group's title, its settings and the text that each begins with."""
Texts: TypeAlias = Mapping[str, dict[str, str]]
"""For each group's title, the settings that differ from their defaults."""
Done: TypeAlias = Callable[[InputError | None], object]

_WIDTH = 74
_INDENT, _ADVICE_ROWS = 2, 3
_MOVES = {"up": -1, "shift+tab": -1, "down": 1, "tab": 1}
_TURNS = {"left": -1, "right": 1}
_OPTIONS = Setting(
    "options",
    lambda text: read_pairs(text.split()),
    "",
    "Passed on to gymnasium.make, such as is_slippery=False, with spaces between.",
)


@dataclass(eq=False)
class _FormRow:
    group: str
    setting: Setting
    text: str
    applies: bool = True
    """Whether it has an effect, given the others in its group."""

    @property
    def value(self) -> Any:
        return self.setting.read(self.text.strip() or self.setting.default)

    @property
    def refusal(self) -> str:
        """Why its text is not valid, or nothing."""
        try:
            _ = self.value
        except InputError as error:
            return str(error)
        return ""


class SettingsForm(Dialog[None]):
    """`apply` is given the texts, and says when it is done whether they were refused."""

    keys = "↑↓ move · enter apply · esc cancel"

    def __init__(self, title: str, groups: Groups, apply: Callable[[Texts, Done], object]) -> None:
        super().__init__(title)
        self._apply, self._busy, self._refusal = apply, False, ""
        self._groups = {
            group: [_FormRow(group, *each) for each in settings]
            for group, settings in groups.items()
            if settings
        }
        self._rows = [row for rows in self._groups.values() for row in rows]
        self._listed: list[_FormRow | str] = []
        """Each line of the list: a blank, a group's title or a row."""
        for group, rows in self._groups.items():
            self._listed += ["", group, *rows]
        self._indent = _INDENT + max(cells_in(row.setting.form_label) for row in self._rows) + 2
        self._first = 0
        self._find_those_that_apply()
        self._choose(next(row for row in self._rows if row.applies))

    def begin_at(self, name: str) -> None:
        for row in self._rows:
            if row.setting.name == name and row.applies:
                self._choose(row)

    def _choose(self, row: _FormRow) -> None:
        self._chosen, self.text, self._refusal = row, row.text, ""

    def _find_those_that_apply(self) -> None:
        for rows in self._groups.values():
            texts = {row.setting.name: row.text for row in rows if row.text.strip()}
            with suppress(InputError):  # A value is half typed.
                applying = in_effect([row.setting for row in rows], texts)
                for row in rows:
                    row.applies = row.setting in applying

    def wanted_size(self, screen: Size) -> tuple[int, int]:
        return _WIDTH, len(self._listed) + 2 + _ADVICE_ROWS

    def lines(self) -> list[Line]:
        (width, height), palette, listed = self.room, self.palette, self._listed
        height, place = max(1, height - 1 - _ADVICE_ROWS), listed.index(self._chosen)
        if isinstance(listed[place - 1], str):  # Its group's title comes into view with it.
            self._first = min(self._first, place - 2)
        self._first = window_start(self._first, place, len(listed), height)
        rows = [self._line(each) for each in listed[self._first : self._first + height]]
        rows = with_scrollbar(rows, self._first, len(listed), width, palette)
        refusal = self._refusal or self._chosen.refusal
        advice = paragraphs(refusal or self._advice(), width, palette.warning if refusal else None)
        return [*boxed(rows, width, height), rule(width, palette), *advice]

    def _line(self, row: _FormRow | str) -> Line:
        palette = self.palette
        if isinstance(row, str):
            return line((row, palette.strong))
        label = cut(" " * _INDENT + row.setting.form_label, self._indent)
        if row is self._chosen:
            return line((label, palette.accent))
        if not row.applies:
            return line((label + (row.text or row.setting.default), palette.faint))
        style = palette.warning if row.refusal else None if row.text else palette.muted
        return line(label, (row.text or row.setting.default, style))

    def field(self) -> Field:
        row, y = self._chosen, self._listed.index(self._chosen) - self._first
        return Field(self._indent, y, row.setting.default, True, row.group + row.setting.name, 2)

    def _advice(self) -> str:
        if self._busy:
            return "Working…"
        setting, value = self._chosen.setting, self._chosen.value
        text = f"{setting.help} By default {setting.default}." if setting.default else setting.help
        if isinstance(value, Schedule):
            return f"{text}\n{preview(value, self._episodes())}"
        words = _words_of(setting)
        return f"{text} ← → choose: {', '.join(words)}." if words else text

    def _episodes(self) -> int:
        row = next(row for row in self._rows if row.setting.name == "episodes")
        return int(row.setting.read(row.setting.default) if row.refusal else row.value)

    def typed(self) -> None:
        self._chosen.text, self._refusal = self.text, ""
        self._find_those_that_apply()

    def press(self, key: str) -> bool:
        """Moves, or takes the next word of a setting that has only a few."""
        if down := _MOVES.get(key):
            self.move(down)
            return True
        if not ((by := _TURNS.get(key)) and (words := _words_of(self._chosen.setting))):
            return False
        self.text = words[(words.index(self.text) + by) % len(words) if self.text in words else 0]
        self.typed()
        return True

    def move(self, down: int) -> None:
        rows = [row for row in self._rows if row.applies or row is self._chosen]
        self._choose(rows[(rows.index(self._chosen) + down) % len(rows)])

    def clicked(self, y: int) -> None:
        shown = self._listed[self._first :][: self.room.height - 1 - _ADVICE_ROWS]
        if 0 <= y < len(shown) and isinstance(row := shown[y], _FormRow) and row.applies:
            self._choose(row)

    def submit(self) -> None:
        rows = [row for row in self._rows if row.applies]
        if wrong := next((row for row in rows if row.refusal), None):
            self._choose(wrong)
        elif not self._busy:
            self._busy, self._refusal = True, ""
            texts: Texts = defaultdict(dict)
            for row in rows:
                if (text := row.text.strip()) not in ("", row.setting.default):
                    texts[row.group][row.setting.name] = text
            self._apply(texts, self._done)

    def _done(self, error: InputError | None) -> None:
        self._busy, self._refusal = False, str(error or "")
        if error:
            self.window.draw()
        else:
            self.answer(None)


def _words_of(setting: Setting) -> Sequence[str]:
    if setting.parse is switch:
        return ("true", "false") if setting.default in ("true", "false") else ("yes", "no")
    if setting.name == FEATURES.name:  # Others may be typed, such as a user's own.
        return tuple(dict.fromkeys((TABLE, *ON_COORDINATES, setting.default)))
    return setting.parse.options if isinstance(setting.parse, Choice) else ()


def _filled(settings: Sequence[Setting], given: Mapping[str, str]) -> list[tuple[Setting, str]]:
    return [(setting, given.get(setting.name, setting.default)) for setting in settings]


def run_form(
    setup: Setup, problem: Problem, start: Callable[[Setup, Done], object]
) -> SettingsForm:
    """Returns a form for the settings of the run's algorithm and its problem."""
    spec, kind = setup.spec, catalog.kind_of(setup.spec.source)
    algorithm = spec.algorithm
    own = _filled(algorithm.settings_for(problem, spec.settings), spec.settings)
    if algorithm.family == "learner":
        own.append((SEEDS, str(setup.seeds)))
    of_problem = _filled(kind.settings, spec.problem_settings)
    if kind.passes_on:
        declared = {setting.name for setting in kind.settings}
        others = [f"{k}={v}" for k, v in spec.problem_settings.items() if k not in declared]
        of_problem.append((_OPTIONS, " ".join(others)))
    titles = f"Algorithm: {algorithm.title}", f"Problem: {problem.name}"

    def submit(texts: Texts, done: Done) -> None:
        settings, problem_settings = (texts[title] for title in titles)
        seeds = SEEDS.read(settings.pop(SEEDS.name, SEEDS.default))
        problem_settings |= _OPTIONS.read(problem_settings.pop(_OPTIONS.name, ""))
        rival = setup.rival and replace(setup.rival, problem_settings=problem_settings)
        changed = replace(spec, settings=settings, problem_settings=problem_settings)
        start(replace(setup.restarted(), spec=changed, seeds=seeds, rival=rival), done)

    return SettingsForm("Settings", dict(zip(titles, (own, of_problem), strict=True)), submit)


def rival_form(
    spec: RunSpec, problem: Problem, start: Callable[[RunSpec, Done], object]
) -> SettingsForm:
    algorithm = spec.algorithm
    groups = {
        algorithm.title: _filled(algorithm.settings_for(problem, spec.settings), spec.settings)
    }
    return SettingsForm(
        "Settings of the run to compare with",
        groups,
        lambda texts, done: start(replace(spec, settings=texts[algorithm.title]), done),
    )
