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
LARGE_FROM = 6
"""The height of cell from which an arrow has three rows, or five columns."""
_MEDIUM = {"↑": ("▲", "┃"), "→": ("", "━━▶"), "↓": ("┃", "▼"), "←": ("", "◀━━")}
_LARGE = {"↑": ("▲", "┃", "┃"), "→": ("━━━━▶",), "↓": ("┃", "┃", "▼"), "←": ("◀━━━━",)}


def arrow(label: str, height: int) -> tuple[str, ...]:
    """Returns the rows of an action's picture, for a cell of this height."""
    if label not in TRIANGLES or height < 3:
        return (label,)
    if height == 3:
        return (TRIANGLES[label],)
    return (_LARGE if height >= LARGE_FROM else _MEDIUM)[label]
