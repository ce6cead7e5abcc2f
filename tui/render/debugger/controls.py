"""The controls under the map: the timeline, the dials, and the buttons to paint or drive with."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from engine.debugger.dials import Dial
from engine.debugger.driving import DrivenEpisode
from engine.debugger.position import END, Position
from engine.debugger.run_view import RunView
from engine.directions import STRAIGHT
from engine.layout import PanelLayout
from engine.learners.agent import Move
from engine.learners.schedule import Rate
from engine.problem import Problem
from engine.problems.grid.brushes import Brush
from engine.typed_text import number_or_nan
from tui.render.debugger.inspector import state_title
from tui.render.numbers import count, counted, format_number
from tui.render.palette import Palette
from tui.render.text import Line, cut, fitted, flowed, line, width_of

_START = "0 "

_MIN_TRACK, _MAX_TRACK = 8, 40
_NUMBER_WIDTH, _SCHEDULE_WIDTH = 6, 13
_PADDING = 4
"""The marker of the chosen dial, and the blanks round the label, the track and the value."""

_GAP = 3

_STEPS = {way.arrow: way.step for way in STRAIGHT}


class Span(NamedTuple):
    unit: str
    rounds: int
    """The sweeps or episodes that the track covers."""
    complete: bool
    """Whether the run is known to end there. If not, the last cell stands for its end."""

    def track(self, width: int) -> range:
        first = len(_START)
        return range(first, max(width - 1 - len(self._end_label), first + 2))

    @property
    def _end_label(self) -> str:
        if not self.complete:
            return f"last {self.unit}"
        return f"{count(self.rounds)} {self.unit}{'' if self.rounds == 1 else 's'}"

    def position_at(self, x: int, width: int) -> Position:
        track = self.track(width)
        if x >= track[-1]:
            return END
        return Position(round(max(0, x - track.start) / (len(track) - 1) * self.rounds))

    def draw(self, rounds: int, width: int, palette: Palette) -> Line:
        cells = len(self.track(width))
        knob = round(min(1, rounds / max(1, self.rounds)) * (cells - 1))
        return line(
            (_START, palette.muted),
            ("━" * knob + "●", palette.accent),
            ("─" * (cells - 1 - knob), palette.faint),
            (f" {self._end_label}", palette.muted),
        )


class Slider(NamedTuple):
    """Where a dial is drawn. This does not depend on its value, so it stays put as it turns."""

    row: int
    columns: range
    track: range

    def stop_at(self, x: int, stops: int) -> int:
        share = (x - self.track.start) / (len(self.track) - 1)
        return round(min(max(share, 0), 1) * (stops - 1))


def value_of(dial: Dial) -> str:
    if math.isnan(value := number_or_nan(dial.text)):
        schedule = dial.text.partition(":")[0]  # Without its shape.
        ends = [number_or_nan(end) for end in schedule.split("..")]
        if len(schedule) <= _SCHEDULE_WIDTH or any(map(math.isnan, ends)):
            return schedule
        fine, coarse = ("..".join(format_number(end, digits) for end in ends) for digits in (2, 1))
        return fine if len(fine) <= _SCHEDULE_WIDTH else coarse
    return format_number(value)


def _value_width(dial: Dial) -> int:
    return _SCHEDULE_WIDTH if isinstance(dial.setting.parse, Rate) else _NUMBER_WIDTH


def sliders_of(dials: Sequence[Dial], width: int) -> list[Slider]:
    """Lays the dials out on as few rows as leave each a usable track."""
    fixed = [len(dial.setting.short_label) + _value_width(dial) + _PADDING for dial in dials]
    rows: list[range] = []
    track = _MIN_TRACK
    for row_count in range(1, len(dials) + 1):
        size = math.ceil(len(dials) / row_count)
        rows = [range(len(dials))[first : first + size] for first in range(0, len(dials), size)]
        track = min((width - sum(fixed[n] for n in row)) // len(row) for row in rows)
        if track >= _MIN_TRACK:
            break
    track = min(max(track, 2), _MAX_TRACK)
    if len(rows) == len(dials):
        return _stacked(dials, width)
    sliders = []
    for y, row in enumerate(rows):
        x = 0
        for number in row:
            left, end = (
                x + len(dials[number].setting.short_label) + _PADDING - 1,
                x + fixed[number] + track,
            )
            sliders.append(Slider(y, range(x, end), range(left, left + track)))
            x = end
    return sliders


def _stacked(dials: Sequence[Dial], width: int) -> list[Slider]:
    """Returns sliders that stand one above another, with their tracks in line."""
    left = max((len(dial.setting.short_label) for dial in dials), default=0) + _PADDING - 1
    right = width - 1 - max(map(_value_width, dials), default=0)
    track = range(left, left + min(max(right - left, 2), _MAX_TRACK))
    return [Slider(y, range(width), track) for y in range(len(dials))]


def dial_rows(
    dials: Sequence[Dial], chosen: str, width: int, palette: Palette, marks: Sequence[float] = ()
) -> list[Line]:
    """`marks` are the values along the chosen dial at which the best policy changes."""
    rows: dict[int, Line] = {}
    for dial, slider in zip(dials, sliders_of(dials, width), strict=True):
        drawn = _slider(dial, slider, dial.name == chosen, marks, palette)
        rows.setdefault(slider.row, []).extend(fitted(drawn, len(slider.columns)))
    return list(rows.values())


def _slider(
    dial: Dial, slider: Slider, chosen: bool, marks: Sequence[float], palette: Palette
) -> Line:
    track, label_width = len(slider.track), slider.track.start - slider.columns.start
    stops = [*map(float, dial.stops)]

    def cell_of(value: float) -> int:
        return round(np.interp(value, stops, range(len(stops))) / (len(stops) - 1) * (track - 1))

    knob, marked = cell_of(dial.value), {*map(cell_of, marks if chosen else ())}
    ink = palette.accent if chosen else palette.muted
    return line(
        (f"{'▶' if chosen else ' '} {dial.setting.short_label}".ljust(label_width), ink),
        ("".join("╋" if cell in marked else "━" for cell in range(knob)) + "●", ink),
        *(
            ("┼", ink) if cell in marked else ("─", palette.faint)
            for cell in range(knob + 1, track)
        ),
        (" " + cut(value_of(dial), _value_width(dial)), palette.strong if chosen else None),
    )


def button_rows(buttons: Sequence[Line], width: int) -> list[Line]:
    return flowed(buttons, width, _GAP)


def button_corners(buttons: Sequence[Line], width: int) -> Iterator[tuple[int, int]]:
    """Yields the column and row at which `button_rows` puts each button."""
    x, y = 0, 0
    for button in buttons:
        if x and x + width_of(button) > width:
            x, y = 0, y + 1
        yield x, y
        x += width_of(button) + _GAP


def button_at(buttons: Sequence[Line], width: int, x: int, y: int) -> int | None:
    """Returns the number of the button at a position, if there is one."""
    for number, (left, top) in enumerate(button_corners(buttons, width)):
        if top == y and left <= x < left + width_of(buttons[number]):
            return number
    return None


def brush_buttons(brushes: Sequence[Brush], chosen: str, palette: Palette) -> list[Line]:
    return [
        line((f"● {_label(brush)}", palette.accent))
        if brush.name == chosen
        else line(("○ ", palette.muted), _label(brush))
        for brush in brushes
    ]


def _label(brush: Brush) -> str:
    if brush.cell is None or brush.cell.terminal or brush.cell.restart:
        return brush.name
    return f"{brush.name} {format_number(brush.cell.reward)}"


def action_buttons(
    problem: Problem, keys: Mapping[int, str], offered: Sequence[int], palette: Palette
) -> list[Line]:
    """Returns a button for each action in `keys`, which holds the key to show beside it."""
    buttons = []
    for action, key in keys.items():
        name = "" if key == problem.action_names[action] else f" {problem.action_names[action]}"
        on_offer = line((key, palette.accent), name)
        buttons.append(on_offer if action in offered else line((key + name, palette.faint)))
    return buttons


def drive_rows(
    run_view: RunView, buttons: Sequence[Line], width: int, palette: Palette
) -> list[Line]:
    """Returns the buttons, with the user's return and the best at the right."""
    rows, score = button_rows(buttons, width), _score(run_view, palette)
    if width_of(rows[-1] + score) + 2 > width:
        rows.append([])
    rows[-1] += line(" " * (width - width_of(rows[-1] + score))) + score
    return rows


def _score(run_view: RunView, palette: Palette) -> Line:
    earned = run_view.driven.earned if run_view.driven else 0
    score = line(("Your return ", palette.muted), (format_number(earned), palette.strong))
    if math.isfinite(best := run_view.targets.best):
        label = "best" if _is_certain(run_view.problem) else "best on average"
        score += line((f" · {label} ", palette.muted), (format_number(best), palette.good))
    return score


def _is_certain(problem: Problem) -> bool:
    """Returns whether there is one start, and one outcome for each pair."""
    if problem.make_simulator:
        return False
    model = problem.model
    return len(model.probability) == model.choices.pairs and bool(model.start.max() == 1)


def drive_sentences(run_view: RunView) -> list[str]:
    if not (episode := run_view.driven):
        return []
    if not episode.moves:
        return [_invitation(run_view, episode)]
    move = episode.moves[-1]
    sentences = [_outcome(run_view.problem, move)]
    if episode.over and run_view.problem.choices.nonterminal().sum() > 1:
        ending = "ended" if move.terminated else "ran out of time"
        earned, moves = format_number(episode.earned), counted(episode.steps, "move")
        start = state_title(run_view.problem, episode.state)
        sentences[0] = f"{sentences[0]} The episode {ending}: {earned} in {moves}."
        sentences.append(f"The next starts at {start}.")
    elif episode.teaches:
        sentences.append(f"{run_view.algorithm.title} learns from it; b takes it back.")
    return sentences


def _invitation(run_view: RunView, episode: DrivenEpisode) -> str:
    text = "You are the agent."
    if run_view.problem.choices.nonterminal().sum() > 1:
        text = f"You are the agent, at {state_title(run_view.problem, episode.state)}."
    if episode.teaches:
        return f"{text} Take an action, and {run_view.algorithm.title} learns from it."
    if run_view.algorithm.learns:
        return f"{text} The run is over, so it learns no more until r starts it again."
    return f"{text} Take an action, and try to match the best return."


def _outcome(problem: Problem, move: Move) -> str:
    action = problem.action_names[problem.choices.action[move.pair]]
    reward, place = format_number(move.reward), problem.state_names[move.next_state]
    if slipped(problem, move):
        where = "and stayed at" if move.next_state == move.state else "to"
        return f"You chose {action}, but slipped {where} {place}: reward {reward}."
    if move.terminated:
        return f"You chose {action}: reward {reward}."
    verb = "ended up back at" if move.next_state == move.state else "reached"
    if problem.layout.real_variables:
        verb = "moved within bin" if move.next_state == move.state else "reached bin"
    return f"You chose {action} and {verb} {place}: reward {reward}."


def slipped(problem: Problem, move: Move) -> bool:
    """Returns whether a move on a map went, by chance, another way than its arrow points."""
    layout = problem.layout
    if not (problem.exact and layout.shows_paths and isinstance(layout, PanelLayout)):
        return False
    intended = _STEPS.get(layout.glyphs[problem.choices.action[move.pair]])
    _, row, column = layout.place(move.state, layout.default_slice)

    def step_to(state: int) -> tuple[int, int]:
        place = layout.place(state, layout.default_slice)
        return place.row - row, place.column - column

    possible = {step_to(problem.model.next_state[o]) for o in problem.model.outcomes_of(move.pair)}
    taken = step_to(move.next_state)
    if intended is None or taken == intended or len(possible) == 1:
        return False
    return intended in possible or taken in _STEPS.values()
