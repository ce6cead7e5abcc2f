"""The brushes of the grid editor, as buttons."""

from collections.abc import Sequence

from engine.problems.grid.brushes import Brush
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, line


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
