"""What is drawn over the cells: the route, rollouts, the agent with its trail, and outlines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from engine.arrays import NONE
from engine.directions import BY_ARROW
from engine.layout import Cell, Terrain
from tui.render.boards.canvas import BLANK, THICK, THIN, Canvas, Point, Strokes, among, codes
from tui.render.boards.colours import CLEAR, RULED, Ink, fills_of, route_colour
from tui.render.boards.grid.cells import BOUNDARY, FOG, LARGE_FROM, TIE, TRIANGLES, Cells
from tui.render.boards.grid.viewport import TRIANGLES_FROM
from tui.render.boards.heatmap import RolloutPath
from tui.render.boards.legend import AGENT, LegendEntry
from tui.render.chart import MARKERS

TRAIL_LENGTH = 10
_DISC = (" ▄███▄ ", "███████", " ▀███▀ ")
_STOP = "●"
"""Where a move that crosses several cells ends."""
_BACKDROP = codes(f" {TIE}{FOG}")
"""Characters that a line may be drawn over."""
_HEADS = codes("".join(TRIANGLES.values()))
_ARROW_PARTS = np.concatenate([_HEADS, codes("━┃")])


def draw_overlays(cells: Cells, canvas: Canvas) -> None:
    """Draws on a canvas of exactly the visible cells' size."""
    heatmap = cells.heatmap
    if (heatmap.paths or heatmap.route or heatmap.trail) and not cells.shows_action_values:
        free = _free(cells, canvas)
        if heatmap.paths:
            _draw_paths(cells, canvas, free)
        elif len(heatmap.route) > 1:
            _draw_route(cells, canvas, free)
        _draw_trail(cells, canvas, free)
    if cells.heatmap.agent != NONE:
        _draw_agent(cells, canvas)


def legs(cells: Cells, states: Sequence[int]) -> Iterator[list[Cell]]:
    """Yields the cells of each different move between some states, each next to the one before."""
    layout = cells.layout
    for state, following in dict.fromkeys(pairwise(states)):
        start = cells.cell_of(state)
        if start and following == NONE and (end := layout.exit_cell(state)):
            yield _between(start, end)
        elif start and following != NONE and not layout.jumps(state, following):
            yield _between(start, cells.cell_of(following) or start)


def _between(start: Cell, end: Cell) -> list[Cell]:
    """Returns the cells nearest to a straight line, with no diagonal steps."""
    down, right = end[0] - start[0], end[1] - start[1]
    steps = [((n + 0.5) / abs(right), 0, right // abs(right)) for n in range(abs(right))]
    steps += [((n + 0.5) / abs(down), down // abs(down), 0) for n in range(abs(down))]
    way = [start]
    for _, rows, columns in sorted(steps, key=lambda step: step[0]):
        way.append((way[-1][0] + rows, way[-1][1] + columns))
    return way


def _centre(cells: Cells, cell: Cell) -> Point:
    x, y = cells.corner_of(cell)
    return x + cells.spots.x, y + cells.spots.y


def _add_line(strokes: Strokes, cells: Cells, states: Sequence[int], ink: int) -> None:
    for leg in legs(cells, states):
        if any(map(cells.shows, leg)):
            strokes.add([_centre(cells, cell) for cell in leg], ink)


def _free(cells: Cells, canvas: Canvas) -> np.ndarray:
    """Returns where a line may go. It keeps clear of words, and of a number's start."""
    free = among(canvas.characters, _BACKDROP)
    if cells.window.panel.shared:
        # Such a cell's action is that of its best state, which a line may not pass through.
        free |= among(canvas.characters, codes("".join([*BY_ARROW, *TRIANGLES.values()])))
    if cells.zoom.height == 1:
        free[:, :-1] &= ~among(canvas.characters[:, 1:], codes("0123456789−."))
    elif cells.zoom.height >= 3:
        in_word = (canvas.characters >= ord("a")) & (canvas.characters <= ord("z"))
        free[:, :-1] &= ~in_word[:, 1:]
        free[:, 1:] &= ~in_word[:, :-1]
    return free


def _action_area(cells: Cells, cell: Cell) -> tuple[slice, slice]:
    """Returns the rows and columns that a cell's action may take up, if it has three rows."""
    (x, y), (width, height, _) = _centre(cells, cell), cells.zoom
    reach = min(max(5, *map(len, cells.labels)) // 2, (width - 3) // 2)
    return np.s_[y - (height >= 4) : y + 1 + (height >= LARGE_FROM), x - reach : x + reach + 1]


def _ink_action(cells: Cells, canvas: Canvas, cell: Cell, ink: int, free: np.ndarray) -> None:
    """Colours the arrow of a cell that a line runs through. An arrow's shaft gives way to it."""
    x, y = _centre(cells, cell)
    if cells.zoom.height < 3 or chr(canvas.characters[y, x]) in BY_ARROW:
        canvas.inks[y, x] = ink
        return
    area = _action_area(cells, cell)
    picture = canvas.characters[area]
    if len(heads := picture[among(picture, _HEADS)]):
        erased = among(picture, _ARROW_PARTS)
        picture[erased], free[area][erased] = BLANK, True
        canvas.characters[y, x], canvas.inks[y, x], free[y, x] = heads[0], ink, False


def _draw_route(cells: Cells, canvas: Canvas, free: np.ndarray) -> None:
    """Draws the policy's route as a thick line.

    In a small cell the line takes the arrow's place, if it leaves the way the arrow points.
    """
    route, zoom, strokes = cells.heatmap.route, cells.zoom, Strokes()
    _add_line(strokes, cells, route, Ink.ROUTE)
    layout = cells.layout
    stops = [None if state == NONE else cells.cell_of(state) for state in route]
    for before, cell, after in zip([None, *stops], stops, [*stops[1:], None], strict=False):
        if not (cell and cells.shows(cell)) or cells.window.panel.terrain[cell] == Terrain.GOAL:
            continue
        _ink_action(cells, canvas, cell, Ink.ROUTE, free)
        x, y = _centre(cells, cell)
        glyph = chr(canvas.characters[y, x])
        if layout.path_label_key:
            canvas.characters[y, x], free[y, x] = ord(_STOP), False
        elif before and after and glyph in layout.glyphs and zoom.height < 3:
            step = after[0] - cell[0], after[1] - cell[1]
            follows = glyph in BY_ARROW and BY_ARROW[glyph].step == step
            straight = before == (cell[0], cell[1] - step[1]) and not step[0]
            if straight and zoom.width >= 4 and follows:
                canvas.characters[y, x] = ord(TRIANGLES[glyph])
            else:
                free[y, x] = follows
    strokes.draw(canvas, THICK, free)
    # The line is darker on bright cells, and the legend has the colour that most of it has.
    behind = canvas.fills[canvas.inks == Ink.ROUTE].tolist() or [CLEAR]
    [(colour, _)] = Counter(route_colour(cells.palette, fill) for fill in behind).most_common(1)
    ink = colour if cells.palette.colours else Ink.ROUTE
    cells.entries.append(LegendEntry(f"━{_STOP}" if layout.path_label_key else "━", "route", ink))


def _draw_paths(cells: Cells, canvas: Canvas, free: np.ndarray) -> None:
    """Draws the rollouts as lines.

    Each path has a lane of its own where cells have room. Elsewhere they share in stripes.
    """
    paths, layout, (width, height, _) = cells.heatmap.paths, cells.layout, cells.zoom
    strokes = Strokes()
    across, down = min(len(paths), max(1, width - 1)), min(len(paths), height)
    for lane, path in enumerate(paths):
        right, below = lane % across - (across - 1) // 2, lane % down - (down - 1) // 2
        for leg in legs(cells, path.states):
            centres = (_centre(cells, cell) for cell in leg)
            strokes.add([(x + right, y + below) for x, y in centres], Ink.SERIES - path.colour)
    strokes.draw(canvas, THICK, free)

    # Lines cannot be told apart without colour, and mean nothing between the cells of a table.
    lined = layout.is_map and (cells.palette.colours or len(paths) == 1)
    if lined:
        cells.entries += [LegendEntry("━", path.name, Ink.SERIES - path.colour) for path in paths]
    if len(paths) == 1:
        _label_path(cells, canvas, paths[0], free)
    elif not lined:
        _mark_paths(cells, canvas)


def _visible_cells(cells: Cells, path: RolloutPath) -> Iterator[tuple[int, Cell]]:
    for state in set(path.states) - {NONE}:
        if (cell := cells.cell_of(state)) and cells.shows(cell):
            yield state, cell


def _label_path(cells: Cells, canvas: Canvas, path: RolloutPath, free: np.ndarray) -> None:
    """Writes the action at each state of a path, or the layout's own label such as a speed."""
    layout, run_view = cells.layout, cells.heatmap.run_view
    taken = run_view.problem.choices.actions_of(run_view.policy)
    for state, cell in _visible_cells(cells, path):
        x, y = _centre(cells, cell)
        if not free[y, x]:
            continue
        if layout.path_label_key and cells.zoom.width > 1:
            canvas.write(x, y, layout.path_label(state), Ink.STRONG)
            cells.entries.append(LegendEntry(*layout.path_label_key))
        elif taken[state] != NONE:
            label = cells.labels[taken[state]]
            canvas.write(x - (len(label) - 1) // 2, y, label, Ink.SERIES - path.colour)


def _mark_paths(cells: Cells, canvas: Canvas) -> None:
    for lane, path in enumerate(cells.heatmap.paths):
        entry = LegendEntry(
            MARKERS[path.colour % len(MARKERS)], path.name, Ink.SERIES - path.colour
        )
        for _, cell in _visible_cells(cells, path):
            x = cells.corner_of(cell)[0] + lane % cells.zoom.width
            canvas.write(x, _centre(cells, cell)[1], entry.sign, entry.ink)
        cells.entries.append(entry)


def highlight(cells: Cells, canvas: Canvas, cell: Cell, fill: int, ink: int) -> None:
    """Colours a patch behind a cell's action, and leaves the rest in the cell's own colour."""
    x, y = _centre(cells, cell)
    reach = int(cells.spots.x > 0 and cells.zoom.width >= 5)
    patch = canvas.part(x - reach, y, 2 * reach + 1 + (cells.zoom.width == 2), 1)
    patch.fills[:], patch.inks[:] = fill, ink


def _draw_trail(cells: Cells, canvas: Canvas, free: np.ndarray) -> None:
    heatmap, fills = cells.heatmap, fills_of(cells.palette)
    lined = cells.layout.is_map and (cells.zoom.height >= 3 or cells.window.panel.shared)
    fading = fills.trail_line if lined else fills.trail
    moves = [move for move in pairwise([*heatmap.trail, heatmap.agent]) if move[0] != NONE]
    moves, strokes = moves[-TRAIL_LENGTH:], Strokes()
    if not (moves and fading):
        return
    for number, (state, following) in enumerate(moves, 1):
        colour = fading[(len(moves) - number) * len(fading) // TRAIL_LENGTH]
        if (cell := cells.cell_of(state)) and cells.shows(cell):
            if lined:
                _ink_action(cells, canvas, cell, colour, free)
            else:
                highlight(cells, canvas, cell, colour, Ink.TEXT)
        if lined and following != NONE:
            _add_line(strokes, cells, (state, following), colour)
    strokes.draw(canvas, THICK, free)
    colour = fading[len(fading) // 4]
    cells.entries.append(
        LegendEntry("━", "trail", colour) if lined else LegendEntry(" ", "trail", fill=colour)
    )


def _draw_agent(cells: Cells, canvas: Canvas) -> None:
    if not ((cell := cells.cell_of(cells.heatmap.agent)) and cells.shows(cell)):
        return
    palette, (width, height, _) = cells.palette, cells.zoom
    fill, ink = fills_of(palette).agent, Ink.STRONG if palette.colours else Ink.REVERSED
    cells.entries.append(LegendEntry(AGENT, "agent", ink, fill))
    x, y = _centre(cells, cell)
    if cells.shows_action_values:
        left, top = cells.corner_of(cell)
        place = (left + (width - 1) // 2, y) if width >= TRIANGLES_FROM else (left, top)
        canvas.write(*place, AGENT, ink, fill)
        return
    if height >= 3:
        picture = canvas.characters[_action_area(cells, cell)]
        picture[among(picture, codes("".join(cells.labels)))] = BLANK
        _ink_action(cells, canvas, cell, fill, np.zeros(canvas.characters.shape, np.bool_))
    if height >= LARGE_FROM and palette.colours and not palette.ascii:
        for down, text in enumerate(_DISC, -1):
            canvas.write(x - len(text) // 2, y + down, text, fill)
    if height >= 3 and width >= 5:
        canvas.write(x - 1, y, "   ", ink)
    highlight(cells, canvas, cell, fill, ink)
    canvas.write(x, y, AGENT, ink)


def draw_outline(canvas: Canvas, x: int, y: int, width: int, height: int, ink: Ink) -> None:
    """Outlines a cell, and keeps its colour and its text. One row gets brackets.

    Where a small cell's text reaches its edge, that side goes on the next cell's blank margin.
    If that is taken too, the cell is drawn in reverse. Where the last row holds a number, the
    lower edge is an underline, which passes beneath it.
    """
    text = ~among(canvas.characters[y : y + height], codes(f" █{FOG}{BOUNDARY}{THICK}{THIN}"))
    left = x - 1 if text[:, x].any() or width <= 2 else x
    right = x + width if text[:, x + width - 1].any() or width == 1 else x + width - 1
    if height == 1 and any(text[0, side] for side in (left, right) if canvas.holds(side, y)):
        canvas.inks[y, x : x + width] = Ink.REVERSED
        return
    underlined = text[-1, x : x + width].any()
    last = "││" if underlined else "╰╯"
    sides = ["[]"] if height == 1 else ["╭╮", *["││"] * (height - 2), last]
    for row, pair in enumerate(sides, y):
        canvas.write(left, row, pair[0], ink)
        canvas.write(right, row, pair[1], ink)
    if height == 1:
        return
    if underlined:
        canvas.inks[y + height - 1, max(0, left) : right + 1] = RULED[ink]
    for row in (0,) if underlined else (0, height - 1):
        for column in range(left + 1, right):
            if not text[row, max(left + 1, column - 1) : min(right, column + 2)].any():
                canvas.write(column, y + row, "─", ink)
