"""Lays out the whole table for the size of the screen."""

from collections.abc import Callable

from tui.render.casino.advice import draw_advice
from tui.render.casino.felt import draw_felt
from tui.render.casino.state import TableState
from tui.render.casino.statistics import draw_latest, draw_tally
from tui.render.casino.story import draw_story
from tui.render.palette import Palette
from tui.render.text import Line, beside, boxed

_TWO_COLUMNS = 76
_EXPLANATION_ROWS = 10
_STACKED_ROWS = 5
"""The rows kept for the coach on a narrow screen, where it goes under the cards."""
_CARD_HEIGHTS = ((32, 7), (21, 5), (17, 3))
"""Pairs of a minimum number of rows and the height of a card."""


def draw_table(
    display: TableState,
    plot: Callable[[int, int], list[Line]],
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """`plot` draws the average, for a width and a height."""
    whose = "The policy's hands" if display.table.seated else "Your record"
    wide = width >= _TWO_COLUMNS
    left = width // 2 + 1 if wide else width
    right = width - left - 2
    rows = height if wide else height - _STACKED_ROWS
    cards = next((size for min_rows, size in _CARD_HEIGHTS if rows >= min_rows), 1)
    felt = draw_felt(display, left, cards, palette)
    top = felt + boxed(draw_story(display, left, palette), left, 3 if height > 22 else 2)
    tally = draw_tally(whose, display.stats, left, palette)
    min_rows = _EXPLANATION_ROWS if display.explained is not None else 4
    if not wide:
        coach_rows = max(min_rows, height - len(top) - len(tally))
        return [*top, *draw_advice(display, width, coach_rows, palette), *tally]
    spare = max(0, height - len(top) - len(tally) - 3)
    latest = draw_latest(display.latest[:spare], display.table.coach, left, palette)
    coach_rows = max(min_rows, len(top))
    advice = boxed(draw_advice(display, right, coach_rows, palette), right, coach_rows)
    return beside([[*top, *tally, [], *latest], [*advice, *plot(right, height - coach_rows)]])
