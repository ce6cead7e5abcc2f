"""An action's arrow at the size that suits a cell."""

STEPS = {
    "↑": (-1, 0),
    "→": (0, 1),
    "↓": (1, 0),
    "←": (0, -1),
    "↗": (-1, 1),
    "↘": (1, 1),
    "↙": (1, -1),
    "↖": (-1, -1),
}
"""The rows down and the columns right that each arrow points."""
TRIANGLES = {"↑": "▲", "→": "▶", "↓": "▼", "←": "◀"}
SOLID_FROM = 6
"""The height of cell from which an arrow is drawn in blocks, on three rows."""
_IN_LINES = {"↑": ("▲", "┃"), "→": ("", "━━▶"), "↓": ("┃", "▼"), "←": ("", "◀━━")}
_SOLID = {
    "↑": (" ▄█▄ ", "▀ █ ▀", "  █  "),
    "→": ("    ▄  ", " ▄▄▄▄█▄", "    ▄▀ "),
    "↓": ("  █  ", "▄ █ ▄", " ▀█▀ "),
    "←": ("  ▄    ", "▄█▄▄▄▄ ", " ▀▄    "),
    "↗": (" ▄▄▄▄", "  ▄▀█", "▄▀  ▀"),
    "↘": ("▄    ", " ▀▄ █", " ▄▄██"),
    "↙": ("    ▄", "█ ▄▀ ", "██▄▄ "),
    "↖": ("▄▄▄▄ ", "█▀▄  ", "▀  ▀▄"),
}


def arrow(glyph: str, height: int) -> tuple[str, ...]:
    """Returns the rows of an action's picture, for a cell of this height."""
    if height >= SOLID_FROM and glyph in _SOLID:
        return _SOLID[glyph]
    if height >= 4 and glyph in _IN_LINES:
        return _IN_LINES[glyph]
    return (TRIANGLES.get(glyph, glyph) if height >= 3 else glyph,)
