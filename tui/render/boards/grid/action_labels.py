"""What stands for each action in a cell: an arrow, a letter, an amount or its whole name."""

from collections.abc import Sequence

from tui.render.boards.grid.arrows import STEPS
from tui.render.boards.legend import Key
from tui.render.boards.view import Zoom

TIE = "·"
_NO_CHANGE = "◦"
"""For an action such as coasting, whose own glyph is the dot that marks a tie."""
_NUMBER_ALONE = Zoom(5, 1)


def action_labels(glyphs: Sequence[str], names: Sequence[str], zoom: Zoom) -> list[str]:
    """Returns each action's label. Names take the place of letters if they all fit."""
    longest = max(
        (len(name) for glyph, name in zip(glyphs, names, strict=False) if glyph not in STEPS),
        default=0,
    )
    if are_amounts(names) and longest <= zoom.width and not set(glyphs) & set(STEPS):
        return [name.replace("-", "−").rjust(longest) for name in names]
    margins = 2 if zoom.height >= 5 else 8  # In a lower cell, a mark is on the name's row.
    spelled = zoom.height >= 3 and longest + margins <= zoom.width and "".join(names).isascii()
    return [
        name if spelled and glyph not in STEPS else glyph.replace(TIE, _NO_CHANGE)
        for glyph, name in zip(glyphs, names, strict=False)
    ]


def are_amounts(names: Sequence[str]) -> bool:
    return all(name.removeprefix("-").isdecimal() for name in names)


def label_keys(labels: Sequence[str], names: Sequence[str]) -> list[Key]:
    """Returns the legend's entries for the labels that do not explain themselves."""
    keys = [
        Key(label, name)
        for label, name in zip(labels, names, strict=False)
        if label not in STEPS and label.strip().replace("−", "-") != name
    ]
    if are_amounts(names) and any(label.strip().isdecimal() for label in labels):
        keys.append(Key(f"{labels[0].strip()}…{labels[-1].strip()}", "the action"))
    return keys


def can_underline(glyphs: Sequence[str], zoom: Zoom) -> bool:
    """Returns whether a cell holds a number or a letter but not both, and there are two letters.

    The number is then underlined for the first action, and plain for the second.
    """
    return zoom == _NUMBER_ALONE and len(glyphs) == 2 and all(map(str.isalpha, glyphs))
