"""Draws the cells of a panel: their colours, actions, marks, numbers and action values."""

import math
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from engine.arrays import NONE, Flags, Floats, Ints
from engine.directions import BY_ARROW, STRAIGHT
from engine.layout import Layout, PanelLayout, Terrain
from tui.render.boards.canvas import BLANK, Canvas, among, codes
from tui.render.boards.colours import CLEAR, Ink, fills_of, ramp_of, tinted
from tui.render.boards.grid.cells import (
    BOUNDARY,
    FOG,
    NEVER_LEFT,
    TIE,
    TRIANGLES,
    Cells,
    are_amounts,
    are_two_letters,
    cell_text,
    label_entries,
    number_room,
)
from tui.render.boards.grid.legend import SIGNS, UNREACHABLE, terrain_entry
from tui.render.boards.grid.viewport import TRIANGLES_FROM
from tui.render.boards.heatmap import MOVED, NumberStyle, Scale
from tui.render.boards.legend import LegendEntry
from tui.render.numbers import format_number
from tui.render.palette import Colour

_FENCE = "▐"
_STAR = "*"
_FEW_MARKS = 20
_NUMERALS = tuple("0123456789+−")
"""On one row, an action drawn as one of these would be read as part of the number."""

_MAX_HUES = 6
_COOL_HUES = (0, 2, 3, 4, 1, 5)
"""The order of hues on a map, where warm colours stand for goals and costs."""

_MOVES = [way.arrow for way in STRAIGHT]
_MAX_NUMBER = 5


def draw_cells(cells: Cells, canvas: Canvas) -> None:
    """Draws on a canvas of exactly the visible cells' size."""
    zoom, spots = cells.zoom, cells.spots
    blocks = canvas.in_cells(zoom.width, zoom.height)
    blocks.fills[:] = chequered(cells, cell_fills(cells))[..., None, None]
    marks, backings = _marks(cells)
    blocks.characters[:] = codes("".join(_texts(cells, marks))).reshape(blocks.characters.shape)

    if zoom.height > 1:
        blocks.inks[:, :, spots.number_y] = Ink.SOFT
    blocks.inks[cells.muted | ~cells.valued & (marks == "")] = Ink.SOFT
    blocks.inks[among(cells.terrain, NEVER_LEFT)] = Ink.STRONG
    at_mark = blocks.characters == marks.view(np.uint32)[..., None, None]
    backed = at_mark & (backings != CLEAR)[..., None, None]
    blocks.inks[backed] = Ink.STRONG
    np.copyto(blocks.fills, backings[..., None, None], "unsafe", backed)
    if cells.foggy:
        foggy = (cells.acts & ~cells.valued)[..., None, None] & (blocks.characters == BLANK)
        blocks.characters[foggy], blocks.inks[foggy] = ord(FOG), Ink.FAINT
    _draw_walls(cells, blocks)
    if are_two_letters(cells.layout.glyphs) and cells.heatmap.shows == "amounts":
        _draw_boundary(cells, blocks, backed)
    if not cells.numbers_alone and (not cells.bare or cells.heatmap.paths):
        cells.entries += label_entries(cells.labels, cells.action_names)


def _draw_boundary(cells: Cells, blocks: Canvas, backed: Flags) -> None:
    """Sets the first of two actions in bold, and draws the line between their regions.

    Without colour the output may be plain text, so a number gets a star instead.
    """
    actions, (first, second) = cells.actions, cells.action_names
    acts, ends = actions != NONE, blocks.characters[..., -1]
    if cells.numbers_alone and not cells.palette.colours:
        ends[(actions == 0)[..., None] & (ends == BLANK)] = ord(_STAR)
        cells.entries += [LegendEntry(_STAR, first), LegendEntry(f"no {_STAR}", second)]
        return
    if cells.numbers_alone:
        cells.entries += [
            LegendEntry("bold:", first, Ink.STRONG),
            LegendEntry("dim:", second, Ink.SOFT),
        ]
    bold = (actions == 0) & ~cells.muted
    inks = np.where(bold, Ink.STRONG, Ink.SOFT)[..., None, None]
    np.copyto(blocks.inks, inks, "unsafe", acts[..., None, None] & ~backed)
    above = acts[:-1] & acts[1:] & (actions[:-1] != actions[1:])
    blocks.inks[:-1, :, -1][above] = Ink.STRONG_RULED
    left = acts[:, :-1] & acts[:, 1:] & (actions[:, :-1] != actions[:, 1:])
    free = left[..., None] & (ends[:, :-1] == BLANK)
    ends[:, :-1][free] = ord(BOUNDARY)
    edge_inks = blocks.inks[:, :-1, :, -1]
    edge_inks[free & (edge_inks == Ink.SOFT)] = Ink.STRONG


def _draw_walls(cells: Cells, blocks: Canvas) -> None:
    zoom, palette = cells.zoom, cells.palette
    walls = cells.terrain == Terrain.WALL
    blocks.characters[walls] = ord(SIGNS[Terrain.WALL])
    blocks.inks[walls] = fills_of(palette).wall
    if (fences := cells.window.panel.fences) is not None and zoom.width > 1:
        fenced = fences[cells.area]
        blocks.characters[fenced, :, -1], blocks.inks[fenced, :, -1] = ord(_FENCE), Ink.TEXT
        cells.entries.append(LegendEntry(_FENCE, "wall"))


def _marks(cells: Cells) -> tuple[np.ndarray, Ints]:
    """Returns each cell's mark or an empty string, and the colour behind that mark."""
    signs, colours = np.array([SIGNS.get(kind, "") for kind in Terrain]), fills_of(cells.palette)
    marks, backings = signs[cells.terrain], np.full(cells.states.shape, CLEAR)
    meanings = dict(cells.layout.letter_meanings(cells.chosen))
    for letters, meaning in meanings.items():
        cells.entries.append(
            LegendEntry(letters, meaning, Ink.STRONG, colours.goal if len(letters) == 1 else CLEAR)
        )
    for (row, column), letter in cells.window.panel.letters.items():
        if cells.shows((row, column)):
            place = row - cells.window.rows.start, column - cells.window.columns.start
            marks[place] = letter if cell_len(letter) == 1 else "?"
            backings[place] = colours.goal if letter in meanings else CLEAR
    for mark, (meaning, states) in reversed(list(cells.heatmap.marks.items())):
        if (marked := cells.acts & states[cells.states]).any():
            # Where compared runs differ, the muted cells around are contrast enough.
            # A backing also stands out only while it is the exception.
            common = marked.sum() > max(_FEW_MARKS, cells.valued.sum() / 2)
            backing = CLEAR if mark == "≠" or (common and mark != MOVED) else colours.warning
            marks[marked], backings[marked] = mark, backing
            cells.entries.append(LegendEntry(mark, meaning, Ink.STRONG, backing))
    return marks, backings


def _texts(cells: Cells, marks: np.ndarray) -> list[str]:
    zoom, spots = cells.zoom, cells.spots
    glyphs, numbers = action_glyphs(cells), _written(cells, marks)
    if cells.numbers_alone:
        glyphs[(cells.actions != NONE) & (marks == "")] = ""
    # A cell that shows no action has its mark in the middle, and its reward below.
    ended = among(cells.terrain, NEVER_LEFT)
    alone = ended | ~cells.valued & cells.bare & (cells.terrain != Terrain.FLOOR)
    glyphs[alone], marks = marks[alone], np.where(alone, "", marks)
    paid = (ended | cells.bare) & (cells.terrain > Terrain.START)
    if zoom.height > 1 and cells.layout.rewards is not None:
        # A goal that pays only the last step's cost needs no number.
        rewards = cells.layout.rewards[cells.area]
        paid &= np.where(cells.terrain == Terrain.GOAL, rewards > 0, rewards != 0)
        numbers[paid] = [_reward(reward, number_room(zoom)) for reward in cells.rewards(paid)]
    if cells.bare and cells.palette.colours < 256:
        glyphs[cells.acts & (glyphs == "")] = TIE
    centred = spots._replace(x=(zoom.width - 1) // 2)
    parts = (each.ravel().tolist() for each in (glyphs, marks, numbers, alone))
    return [
        cell_text(glyph, mark, number, zoom, centred if is_alone else spots)
        for glyph, mark, number, is_alone in zip(*parts, strict=True)
    ]


def action_glyphs(cells: Cells) -> np.ndarray:
    """Returns each cell's action. The policy view adds those that tie with it."""
    run_view = cells.heatmap.run_view
    glyphs: np.ndarray = np.array([*cells.labels, ""], object)[cells.actions]
    all_tie = cells.valued & (cells.actions == NONE) & run_view.estimate.known[cells.states]
    if all_tie.any():
        glyphs[all_tie] = TIE
        cells.entries.append(
            LegendEntry(TIE, "all tie" if run_view.target_policy is None else "at random")
        )
    if cells.heatmap.shows == "policy" and not are_amounts(cells.action_names):
        tied = (cells.pairs != NONE) & run_view.tied[cells.pairs]
        others = tied & (np.arange(len(cells.labels)) != cells.actions[..., None])
        for row, column, action in np.argwhere(others & (cells.actions != NONE)[..., None]):
            label = cells.labels[action]
            glyphs[row, column] += label if len(label) == 1 else f" {label}"
    return glyphs


def _written(cells: Cells, marks: np.ndarray) -> np.ndarray:
    """Returns each cell's number, or an empty string."""
    numbers = np.full(cells.states.shape, "", object)
    if not (style := cells.number_style):
        return numbers
    amounts = cells.amounts if style.room > 1 else cells.scale.levels(cells.amounts, 10)
    beside_mark = ((marks != "") & (cells.zoom.height == 1))[cells.valued].tolist()
    numbers[cells.valued] = list(map(style.write, amounts[cells.valued].tolist(), beside_mark))
    if style.factor != 1:
        cells.entries.append(LegendEntry("numbers", f"×{format_number(1 / style.factor)}"))
    if cells.zoom.height == 1:
        numerals = np.array([label in _NUMERALS for label in cells.labels] + [False])
        numbers[numerals[cells.actions]] = ""
    return numbers


def _reward(reward: float, room: int) -> str:
    """Returns a reward with its sign, or nothing if it does not fit exactly."""
    text = ("+" if reward > 0 else "") + format_number(reward, 3)
    return text if len(text) <= room else ""


def cell_fills(cells: Cells) -> Ints:
    """Returns the colour of each cell."""
    heatmap, palette, colours = cells.heatmap, cells.palette, fills_of(cells.palette)
    shaded = _by_action(cells) if heatmap.shows == "policy" else _by_amount(cells)
    fills = np.where(cells.valued, shaded, colours.floor)
    if cells.muted.any():
        greys = _by_amount(cells, muted=True) if cells.uses_scale else colours.muted[-1]
        fills = np.where(cells.muted, greys, fills)
        cells.entries.append(LegendEntry(" ", "they agree", fill=ramp_of(palette, False, True)[-1]))
    if (cells.acts & ~cells.valued).any() and not cells.bare:
        cells.entries.append(LegendEntry(FOG if cells.foggy else "blank:", heatmap.blank))
    stateless = (cells.states == NONE) & (cells.terrain == Terrain.FLOOR)
    if stateless.any() and cells.layout.is_map and not cells.bare:
        cells.entries.append(UNREACHABLE)
    for kind in map(Terrain, np.unique(cells.terrain[cells.terrain != Terrain.FLOOR])):
        if kind == Terrain.START and cells.zoom.block:
            continue
        here = cells.terrain == kind
        rewards = [] if kind in (Terrain.WALL, Terrain.START) else cells.rewards(here)
        cells.entries.append(terrain_entry(cells.layout, kind, palette, rewards))
        if kind == Terrain.PENALTY and rewards:
            levels = Scale(0, max(map(abs, rewards)) or 1).levels(
                np.abs(rewards), len(colours.costs)
            )
            fills[here] = np.array(colours.costs)[levels]
        elif kind != Terrain.START:
            fills[here] = colours.tile(kind)
    return fills


def _by_amount(cells: Cells, muted: bool = False) -> Ints:
    ramp = ramp_of(cells.palette, cells.scale.signed, muted)
    return np.array(ramp)[cells.scale.shades(cells.amounts, len(ramp))]


def _by_action(cells: Cells) -> Ints:
    """Returns each cell's fill in the policy view.

    Each action has a hue, which is stronger the further it leads. Many share a ramp.
    """
    palette, glyphs = cells.palette, cells.layout.glyphs
    if not palette.colours:
        return np.full(cells.states.shape, CLEAR)
    if len(glyphs) > _MAX_HUES:
        ramp = palette.ramp_colours(signed=True)
        places = np.linspace(0, len(ramp) - 1, len(glyphs)).round().astype(int)
        hues: list[tuple[Colour, ...]] = [(ramp[place],) for place in places]
    else:
        order = _COOL_HUES if cells.layout.is_map else range(_MAX_HUES)
        hues = [palette.hue(number) for number in order[: len(glyphs)]]
    meanings = {
        entry.sign: entry.meaning for entry in label_entries(cells.labels, cells.action_names)
    }
    for action in np.unique(cells.actions[cells.actions != NONE]):
        label = cells.labels[action]
        if not are_amounts(cells.action_names):
            cells.entries.append(LegendEntry(label, meanings.get(label, ""), fill=hues[action][-1]))
    shades = len(hues[0])
    levels = cells.scale.levels(cells.amounts, shades)
    if cells.heatmap.run_view.estimate.q is None:
        levels[:] = shades - 1
    elif shades > 1 and (cells.actions != NONE).any():
        cells.entries.append(LegendEntry("dim:" if palette.dark else "pale:", "close call"))
    chosen = np.array(hues)[cells.actions, levels]
    return np.where(cells.actions == NONE, fills_of(palette).muted[-1], chosen)


def chequered(cells: Cells, fills: Ints) -> Ints:
    """Tints every other cell a little, so that cells of one colour can be told apart."""
    rows, columns = np.indices(fills.shape)
    odd = (rows + columns + cells.window.rows.start + cells.window.columns.start) % 2 == 1
    odd &= (cells.terrain != Terrain.WALL) & (
        (~cells.valued & cells.layout.is_map) | (cells.zoom.height > 1)
    )
    fills[odd] = [tinted(cells.palette, fill) for fill in fills[odd].tolist()]
    return fills


def has_four_moves(layout: Layout) -> bool:
    if not (isinstance(layout, PanelLayout) and layout.is_map):
        return False
    return set(layout.glyphs) & set(BY_ARROW) == set(_MOVES)


def draw_action_values(cells: Cells, canvas: Canvas) -> None:
    """Draws over the ordinary cells: in triangles if they are wide enough, or else as a list."""
    q, glyphs = cells.heatmap.run_view.estimate.q, list(cells.layout.glyphs)
    assert q is not None
    pairs = cells.pairs[..., [glyphs.index(move) for move in _MOVES]]
    values = np.where(pairs == NONE, np.nan, q[pairs])
    where = cells.valued & ~np.isnan(values).all(axis=-1)
    ramp = np.array([*ramp_of(cells.palette, cells.scale.signed), fills_of(cells.palette).floor])
    fills = ramp[cells.scale.shades(values, len(ramp) - 1)]
    best = action_glyphs(cells)[..., None] == np.array(_MOVES, object)

    blocks = canvas.in_cells(cells.zoom.width, cells.zoom.height)
    mark = np.s_[:, :, cells.spots.mark_y, cells.spots.mark_x]
    marked = where & (blocks.characters[mark] != BLANK)
    marks, mark_fills = blocks.characters[mark][marked], blocks.fills[mark][marked]
    draw = _draw_triangles if cells.zoom.width >= TRIANGLES_FROM else _draw_lists
    draw(cells, blocks, where, _MoveArrays(values, fills, best))
    blocks.characters[marked, 0, 0], blocks.fills[marked, 0, 0] = marks, mark_fills
    blocks.inks[marked, 0, 0] = Ink.STRONG
    cells.entries.append(LegendEntry("bold:", "the best", Ink.STRONG))


class _MoveArrays(NamedTuple):
    """Arrays by row, column and move."""

    values: Floats
    fills: Ints
    best: Flags


def _numbers(cells: Cells, values: Floats, room: int) -> list[str]:
    style = NumberStyle.of(cells.scale, room) or NumberStyle(room, None)
    if style.factor != 1:
        cells.entries.append(LegendEntry("numbers", f"×{format_number(1 / style.factor)}"))
    return ["" if math.isnan(value) else style.write(value) for value in values.tolist()]


def _draw_lists(cells: Cells, blocks: Canvas, where: Flags, moves: _MoveArrays) -> None:
    """Gives each move a row in its own colour. A gap and a rule part one cell from the next."""
    width, height = cells.zoom.width - 1, cells.zoom.height
    blocks.characters[where], blocks.fills[where] = BLANK, CLEAR
    for row, move in enumerate(_MOVES):
        numbers = _numbers(cells, moves.values[where, row], min(_MAX_NUMBER, width - 2))
        texts = "".join(move + number.rjust(width - 1) for number in numbers)
        strong, soft = (
            (Ink.STRONG_RULED, Ink.SOFT_RULED) if row == height - 1 else (Ink.STRONG, Ink.SOFT)
        )
        blocks.characters[where, row, :width] = codes(texts).reshape(-1, width)
        blocks.inks[where, row, :width] = np.where(moves.best[where, row, None], strong, soft)
        blocks.fills[where, row, :width] = moves.fills[where, row, None]


def _draw_triangles(cells: Cells, blocks: Canvas, where: Flags, moves: _MoveArrays) -> None:
    """Draws each move's value in a triangle, on the side that the move goes to.

    The last column and the last half row of each cell are left as a gap.
    """
    width, height = cells.zoom.width - 1, cells.zoom.height
    pixels = np.full((*where.shape, 2 * height, width + 1), CLEAR)
    pixels[..., :-1, :-1] = moves.fills[..., _nearest_sides(width, 2 * height - 1)]
    if cells.palette.ascii:
        pixels[..., 1::2, :] = pixels[..., ::2, :]
    blocks.draw_pixels(pixels, where[..., None, None])

    middle, margin = (height - 1) // 2, " " if width >= 15 else ""
    rows = (0, middle, height - 2, middle)
    for side, (row, align) in enumerate(zip(rows, "^>^<", strict=True)):
        numbers = _numbers(cells, moves.values[where, side], min(_MAX_NUMBER, (width - 3) // 2))
        texts = "".join(f"{margin + number + margin:{align}{width}}" for number in numbers)
        written = codes(texts).reshape(-1, width)
        inks = np.where(moves.best[where, side], Ink.STRONG, Ink.SOFT)
        drawn = written, inks[:, None], moves.fills[where, side, None]
        for layer, new in zip(blocks, drawn, strict=True):
            layer[where, row, :width] = np.where(written == BLANK, layer[where, row, :width], new)
    chosen = where & (cells.actions != NONE)
    arrows = (TRIANGLES.get(glyph, glyph) for glyph in action_glyphs(cells)[chosen])
    blocks.characters[chosen, middle, width // 2] = codes("".join(arrows))
    blocks.inks[chosen, middle, width // 2] = Ink.STRONG


def _nearest_sides(width: int, height: int) -> Ints:
    """Returns, for each pixel of a cell, the number of the side that is nearest."""
    y, x = np.indices((height, width)) + 0.5
    y, x = y / height, x / width
    return np.asarray(np.argmin([y, 1 - x, 1 - y, x], axis=0))
