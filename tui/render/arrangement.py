"""Where the panes of Step and Watch go, for the room there is."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

FOCUSES = {
    "all": "The map, the inspector and the curves together.",
    "map": "The map alone.",
    "why": "The inspector at full height, with every action's sum.",
    "curves": "Four curves at once.",
}
CHARTS = ("chart1", "chart2", "chart3", "chart4")
PANES = ("map", "rival", "why", "rival_why", "runs", "status", *CHARTS)


class Box(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def across(self, *widths: int) -> list["Box"]:
        """Columns of these widths and one for the rest, with a gap between."""
        boxes, x = [], self.x
        for width in (*widths, self.width - sum(widths) - len(widths)):
            boxes.append(self._replace(x=x, width=width))
            x += width + 1
        return boxes

    def down(self, *heights: int) -> list["Box"]:
        """Rows of these heights, and one for the rest."""
        boxes, y = [], self.y
        for height in (*heights, self.height - sum(heights)):
            boxes.append(self._replace(y=y, height=height))
            y += height
        return boxes

    def halves(self) -> list["Box"]:
        return self.across(self.width // 2)


Places: TypeAlias = dict[str, Box]
Detail: TypeAlias = Callable[[int, int], float]


def arrange(width: int, height: int, focus: str, detail: Detail, rival: bool, runs: int) -> Places:
    """`detail` says how well the map shows at a size, and `runs` is the height of their table."""
    body, status = Box(0, 0, width, height).down(height - 2)
    side = 33 if width < 100 else min(60, width * 3 // 8)
    places: Places = {"status": status}
    if focus == "map":
        places |= _named(("map", "rival"), body.halves() if rival else [body])
    elif focus == "why":
        places |= _named(("why", "rival_why") if rival else ("map", "why"), body.halves())
    elif focus == "curves":
        quarters = [box for row in body.down(body.height // 2) for box in row.halves()]
        places |= _named((*CHARTS[:3], "runs") if runs else CHARTS, quarters)
    elif rival:
        places |= _compared(body, detail, runs)
    else:
        top, bottom = body.down(body.height - (8 if height < 30 else height // 3))
        left = width - side - 1
        if detail(left, top.height) >= detail(left, height):
            places |= _named(("map", "why"), top.across(left))
            places |= _named(("chart1", "runs" if runs else "chart2"), bottom.halves())
        else:
            places = _tall(Box(0, 0, width, height), left, runs)
    return {name: box for name, box in places.items() if box.width > 0 and box.height > 0}


def _tall(whole: Box, left: int, runs: int) -> Places:
    board, column = whole.across(left)
    status, roomy = 4, whole.height >= 34
    chart = (whole.height - status) // 4 + 1 if roomy else 7
    second = runs or chart * roomy
    why = whole.height - status - chart - second
    if why < 6:
        why, chart = why + chart, 0
    names = ("why", "chart1", "runs" if runs else "chart2", "status")
    return {"map": board} | _named(names, column.down(why, chart, second))


def _compared(body: Box, detail: Detail, runs: int) -> Places:
    half, least = (body.width - 1) // 2, 8 if body.height < 30 else 14
    if detail(half, body.height - least) < min(1.9, detail(half, body.height)):
        return _named(("map", "rival"), body.halves())
    top, bottom = body.down(body.height - least)
    places = _named(("map", "rival"), top.halves())
    if body.width < 120 or least < 14:
        return places | _named(("chart1", "runs"), bottom.halves())
    why, rival_why, rest = bottom.across(*[body.width * 3 // 10] * 2)
    return (
        places | {"why": why, "rival_why": rival_why} | _named(("runs", "chart1"), rest.down(runs))
    )


def _named(names: Sequence[str], boxes: Sequence[Box]) -> Places:
    return dict(zip(names, boxes, strict=False))
