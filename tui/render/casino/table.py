"""The table as a whole, in whatever room there is."""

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
"""What the coach takes where it must stand under the cards."""
_CARD_HEIGHTS = ((32, 7), (21, 5), (17, 3))
"""By the rows that there are."""


def draw_table(
    scene: TableState,
    plot: Callable[[int, int], list[Line]],
    width: int,
    height: int,
    palette: Palette,
) -> list[Line]:
    """`plot` draws the average, for a width and a height."""
    whose = "The policy's hands" if scene.table.seated else "Your record"
    wide = width >= _TWO_COLUMNS
    left = width // 2 + 1 if wide else width
    right = width - left - 2
    rows = height if wide else height - _STACKED_ROWS
    cards = next((size for least, size in _CARD_HEIGHTS if rows >= least), 1)
    felt = draw_felt(scene, left, cards, palette)
    top = felt + boxed(draw_story(scene, left, palette), left, 2 + (height > 22))
    tally = draw_tally(whose, scene.account, left, palette)
    least = _EXPLANATION_ROWS if scene.explained is not None else 4
    if not wide:
        coach_rows = max(least, height - len(top) - len(tally))
        return [*top, *draw_advice(scene, width, coach_rows, palette), *tally]
    spare = max(0, height - len(top) - len(tally) - 3)
    latest = draw_latest(scene.latest[:spare], scene.table.coach, left, palette)
    coach_rows = max(least, len(top))
    advice = boxed(draw_advice(scene, right, coach_rows, palette), right, coach_rows)
    return beside([[*top, *tally, [], *latest], [*advice, *plot(right, height - coach_rows)]])
