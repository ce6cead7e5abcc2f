"""The report card as a picture."""

import re
from io import StringIO

from rich.console import Console
from rich.segment import Segments
from rich.terminal_theme import MONOKAI

from engine.casino.statistics import HandStats
from tui.render.casino.sheets import draw_report_card
from tui.render.palette import Palette
from tui.render.text import line

_WIDTH, _HEIGHT = 112, 38
_WEB_FONT = re.compile(r"@font-face\s*\{[^}]*\}")
"""Rich links to a font on the web, and a saved picture should fetch nothing."""


def report_card_svg(stats: HandStats) -> str:
    """Returns the same picture whatever the size and the colours of the terminal."""
    console = Console(file=StringIO(), width=_WIDTH, record=True, color_system="256")
    rows = draw_report_card(stats, _WIDTH, _HEIGHT, Palette())
    console.print(Segments(segment for row in rows for segment in row + line("\n")))
    return _WEB_FONT.sub("", console.export_svg(title="mdp-tui", theme=MONOKAI))
