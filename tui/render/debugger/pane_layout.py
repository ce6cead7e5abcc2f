"""Where the panes of Step and Watch go, for each size of screen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from tui.render.boards.board import Legibility

FOCUSES = {
    "all": "The map, the inspector and the curves together.",
    "map": "The map alone.",
    "why": "The inspector at full height, with every action's sum.",
    "curves": "Four curves at once.",
}
PANELS = frozenset({"inspector", "curves", "timeline", "dials", "status"})
CHARTS = ("chart1", "chart2", "chart3", "chart4")
PANES = (
    "map",
    "rival",
    "why",
    "rival_why",
    "runs",
    "status",
    "timeline",
    "controls",
    "caption",
    *CHARTS,
)
_CAPTION_ROWS = 3
_TALL = 32
"""The height from which the charts and the status get more rows."""
_WIDE = 140
"""Columns at which advice fits in three rows."""


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def across(self, *widths: int) -> list["Box"]:
        """Splits into columns of these widths and one for the rest, with a gap between."""
        boxes, x = [], self.x
        for width in (*widths, self.width - sum(widths) - len(widths)):
            boxes.append(self._replace(x=x, width=width))
            x += width + 1
        return boxes

    def down(self, *heights: int) -> list["Box"]:
        """Splits into rows of these heights, and one for the rest."""
        boxes, y = [], self.y
        for height in (*heights, self.height - sum(heights)):
            boxes.append(self._replace(y=y, height=height))
            y += height
        return boxes

    def halves(self) -> list["Box"]:
        half = (self.width - 1) // 2
        return self.across(half, half)[:2]


Places: TypeAlias = dict[str, Box]
LegibilityAt: TypeAlias = Callable[[int, int], Legibility]


def arrange(
    width: int,
    height: int,
    focus: str,
    legibility: LegibilityAt,
    rival: bool,
    runs: int,
    advice: bool,
    control_rows: int = 0,
) -> Places:
    """Returns the box of each pane that is shown.

    `legibility` says how well the map fits a size, and `runs` is the height of the table of runs,
    or 0. If there is `advice` to give, the status has more rows.
    """

    def above_timeline(width: int, height: int) -> Legibility:
        detail, needed, _ = legibility(width, height - 1)
        return Legibility(detail, needed + 1)

    whole, controls = Box(0, 0, width, height).down(height - control_rows)
    places = _panels(whole, focus, above_timeline, rival, runs, advice) | {"controls": controls}
    if maps := [name for name in ("map", "rival") if name in places]:
        for name in maps:
            places[name], below = places[name].down(places[name].height - 1)
        places["timeline"] = below._replace(x=0, width=below.x + below.width)
    return {name: box for name, box in places.items() if box.width > 0 and box.height > 0}


def _panels(
    whole: Box, focus: str, legibility: LegibilityAt, rival: bool, runs: int, advice: bool
) -> Places:
    _, _, width, height = whole
    if focus == "present":
        body, caption = whole.down(height - _CAPTION_ROWS)
        return {"caption": caption} | _named(("map", "rival"), body.halves() if rival else [body])
    status_rows = 2
    if advice:
        status_rows = 3 if width >= _WIDE else 4
    body, status = whole.down(height - status_rows)
    places: Places = {"status": status}
    if focus == "map":
        places |= _named(("map", "rival"), body.halves() if rival else [body])
    elif focus == "why":
        places |= _named(("why", "rival_why") if rival else ("map", "why"), body.halves())
    elif focus == "curves":
        quarters = [box for row in body.down(body.height // 2) for box in row.halves()]
        places |= _named((*CHARTS[:3], "runs") if runs else CHARTS, quarters)
    elif rival:
        places |= _compared(body, legibility, runs)
    else:
        left = width - 1 - (33 if width < 100 else min(60, width * 3 // 8))
        top = body.height - (_low_charts(body) if height < _TALL else height // 3)
        # The inspector can spare two columns, if they let the map show more.
        if any(legibility(left + 2, h).detail > legibility(left, h).detail for h in (top, height)):
            left += 2
        if legibility(left, top).detail >= legibility(left, height).detail:
            upper, lower = body.down(min(top, max(legibility(left, top).height, height // 2 + 2)))
            places |= _named(("map", "why"), upper.across(left))
            places |= _named(("chart1", "runs" if runs else "chart2"), lower.halves())
        else:
            places = _tall(whole, left, runs, advice)
    return places


def _low_charts(body: Box) -> int:
    """Returns the height of the charts on a small screen, leaving room for a map of ten rows."""
    return min(8, max(5, body.height - 13))


def _tall(whole: Box, left: int, runs: int, advice: bool) -> Places:
    board, column = whole.across(left)
    roomy = whole.height >= _TALL
    status = 4 if roomy else 5
    if advice:
        status *= 2
    chart = (whole.height - status) // 4 + 1 if roomy else 7
    second = runs or (chart if roomy else 0)
    why = whole.height - status - chart - second
    if why < 8:
        why, chart = (0, why + chart) if runs and not roomy else (why + chart, 0)
    names = ("why", "chart1", "runs" if runs else "chart2", "status")
    return {"map": board} | _named(names, column.down(why, chart, second))


def _compared(body: Box, legibility: LegibilityAt, runs: int) -> Places:
    half, least = (body.width - 1) // 2, _low_charts(body) if body.height < _TALL else 14
    maps = legibility(half, body.height - least)
    if maps.detail < min(1.9, legibility(half, body.height).detail):
        return _named(("map", "rival"), body.halves())
    top, bottom = body.down(maps.height)
    places = _named(("map", "rival"), top.halves())
    if bottom.height >= 22:
        middle, bottom = bottom.down(bottom.height - 10)
        places |= _named(("why", "rival_why"), middle.halves())
    elif body.width >= 120 and least >= 14:
        why, rival_why, rest = bottom.across(*[body.width * 3 // 10] * 2)
        places |= {"why": why, "rival_why": rival_why}
        return places | _named(("runs", "chart1"), rest.down(runs))
    return places | _named(("chart1", "runs"), bottom.halves())


def _named(names: Sequence[str], boxes: Sequence[Box]) -> Places:
    return dict(zip(names, boxes, strict=False))
