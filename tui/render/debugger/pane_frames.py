"""The frames round the panes of Step and Watch, on a screen that is wide enough for them."""

from tui.render.debugger.pane_layout import HEADED, Box, Places
from tui.render.palette import Palette
from tui.render.text import FRAME_COLUMNS, FRAME_ROWS, Line, enclosed, fitted, line


def outline(name: str, places: Places, has_frames: bool) -> Box:
    """Returns a pane's box together with its frame. The timeline is the map's lower edge."""
    box = places[name]
    if not has_frames or name not in (*HEADED, "controls", "timeline"):
        return box
    box = box.inset(-FRAME_COLUMNS // 2)
    if name == "controls":
        return box._replace(y=box.y - 1, height=box.height + FRAME_ROWS)
    if name == "timeline" or (name == "map" and "timeline" in places):
        return box
    return box._replace(height=box.height + 1)


def in_frame(name: str, lines: list[Line], box: Box, palette: Palette) -> list[Line]:
    """Returns the lines that fill a pane's `outline`."""
    width = box.width + FRAME_COLUMNS
    if name in HEADED:
        return enclosed(lines, width, box.height + 1, palette)
    if name == "controls":
        return enclosed(lines, width, box.height + FRAME_ROWS, palette)
    if name == "timeline":
        return [
            line(("╰ ", palette.faint)) + fitted(lines[0], box.width) + line((" ╯", palette.faint))
        ]
    return lines
