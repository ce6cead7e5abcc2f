"""A screen as text for a snapshot: its characters, and then where each colour is.

Each colour has one line, with its number among the 256. `3-4:10-19` means rows:columns.
"""

from collections import defaultdict
from itertools import groupby

from rich.cells import cell_len
from rich.color import ColorSystem
from rich.style import Style


def picture(strips):
    inks, fills = [], []
    for strip in strips:
        cells = [
            (character, style or Style())
            for text, style, _ in strip
            for character in text
            for _ in range(cell_len(character))
        ]
        inks.append([None if character == " " else _ink(style) for character, style in cells])
        fills.append([f"fill {_number(style.bgcolor)}" for _, style in cells])
    text = [strip.text.rstrip() for strip in strips]
    return "\n".join([*text, "", *_areas(inks), *_areas(fills)])


def _number(colour):
    return "default" if colour is None else colour.downgrade(ColorSystem.EIGHT_BIT).number


def _ink(style):
    effects = [name for name in ("bold", "reverse", "underline") if getattr(style, name)]
    return " ".join([f"ink {_number(style.color)}", *effects])


def _areas(rows):
    """Blanks join the run that they are in. The commonest colour is given as the rest."""
    runs = defaultdict(lambda: defaultdict(list))
    for y, row in enumerate(rows):
        marked = [(x, name) for x, name in enumerate(row) if name]
        for name, cells in groupby(marked, key=lambda cell: cell[1]):
            columns = [x for x, _ in cells]
            runs[name][_span(columns)].append(y)
    usual = max(runs, key=lambda name: sum(row.count(name) for row in rows))
    for name in sorted(runs):
        areas = sorted(
            (ys[0], f"{_span(ys)}:{columns}")
            for columns, all_ys in runs[name].items()
            for ys in _adjacent(all_ys)
        )
        yield f"{name}: " + ("the rest" if name == usual else " ".join(area for _, area in areas))


def _adjacent(numbers):
    groups = groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])
    return [[number for _, number in group] for _, group in groups]


def _span(numbers):
    return str(numbers[0]) if len(numbers) == 1 else f"{numbers[0]}-{numbers[-1]}"
