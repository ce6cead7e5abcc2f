"""Draws the cells of a panel: their colours, actions, marks and numbers."""

import numpy as np
from rich.cells import cell_len

from engine.arrays import NONE, Ints
from engine.layout import Terrain
from tui.render.boards.canvas import BLANK, Canvas, codes
from tui.render.boards.colours import CLEAR, Ink, fills_of
from tui.render.boards.grid.action_labels import TIE, are_amounts, label_keys
from tui.render.boards.grid.cell_text import cell_text, number_room
from tui.render.boards.grid.cells import FOG, NEVER_LEFT, Cells
from tui.render.boards.grid.legend import SIGNS
from tui.render.boards.grid.shading import cell_fills, chequered
from tui.render.boards.legend import Key
from tui.render.numbers import format_number

_FENCE = "▐"
_FEW_MARKS = 20
_NUMERALS = tuple("0123456789+−")
"""On one row, an action drawn as one of these would be read as part of the number."""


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
    blocks.inks[np.isin(cells.terrain, NEVER_LEFT)] = Ink.STRONG
    at_mark = blocks.characters == marks.view(np.uint32)[..., None, None]
    backed = at_mark & (backings != CLEAR)[..., None, None]
    blocks.inks[backed] = Ink.STRONG
    np.copyto(blocks.fills, backings[..., None, None], "unsafe", backed)
    if cells.foggy:
        foggy = (cells.acts & ~cells.valued)[..., None, None] & (blocks.characters == BLANK)
        blocks.characters[foggy], blocks.inks[foggy] = ord(FOG), Ink.FAINT
    _draw_walls(cells, blocks)
    if cells.underlines:
        _underline_first_action(cells, blocks)
    elif not cells.bare or cells.heatmap.paths:
        cells.keys += label_keys(cells.labels, cells.action_names)


def _underline_first_action(cells: Cells, blocks: Canvas) -> None:
    first, second = cells.action_names
    written = (cells.actions == 0)[..., None, None] & (blocks.characters != BLANK)
    blocks.inks[written] = Ink.STRONG_RULED
    cells.keys += [Key("underlined", first, Ink.STRONG_RULED), Key("plain", second)]


def _draw_walls(cells: Cells, blocks: Canvas) -> None:
    zoom, palette = cells.zoom, cells.palette
    walls = cells.terrain == Terrain.WALL
    blocks.characters[walls] = ord(SIGNS[Terrain.WALL])
    blocks.inks[walls] = fills_of(palette).wall
    if (fences := cells.window.panel.fences) is not None and zoom.width > 1:
        fenced = fences[cells.area]
        blocks.characters[fenced, :, -1], blocks.inks[fenced, :, -1] = ord(_FENCE), Ink.TEXT
        cells.keys.append(Key(_FENCE, "wall"))


def _marks(cells: Cells) -> tuple[np.ndarray, Ints]:
    """Returns each cell's mark or an empty string, and the colour behind that mark."""
    signs, colours = np.array([SIGNS.get(kind, "") for kind in Terrain]), fills_of(cells.palette)
    marks, backings = signs[cells.terrain], np.full(cells.states.shape, CLEAR)
    meanings = dict(cells.layout.letter_meanings(cells.chosen))
    for letters, meaning in meanings.items():
        cells.keys.append(
            Key(letters, meaning, Ink.STRONG, colours.goal if len(letters) == 1 else CLEAR)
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
            backing = CLEAR if mark == "≠" or common else colours.warning
            marks[marked], backings[marked] = mark, backing
            cells.keys.append(Key(mark, meaning, Ink.STRONG, backing))
    return marks, backings


def _texts(cells: Cells, marks: np.ndarray) -> list[str]:
    zoom, spots = cells.zoom, cells.spots
    glyphs, numbers = action_glyphs(cells), _written(cells)
    if cells.underlines:
        glyphs[(cells.actions != NONE) & (marks == "")] = ""
    # A cell that shows no action has its mark in the middle, and its reward below.
    ended = np.isin(cells.terrain, NEVER_LEFT)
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
        cells.keys.append(Key(TIE, "all tie" if run_view.target_policy is None else "at random"))
    if cells.heatmap.shows == "policy" and not are_amounts(cells.action_names):
        tied = (cells.pairs != NONE) & run_view.tied[cells.pairs]
        others = tied & (np.arange(len(cells.labels)) != cells.actions[..., None])
        for row, column, action in np.argwhere(others & (cells.actions != NONE)[..., None]):
            label = cells.labels[action]
            glyphs[row, column] += label if len(label) == 1 else f" {label}"
    return glyphs


def _written(cells: Cells) -> np.ndarray:
    """Returns each cell's number, or an empty string."""
    numbers = np.full(cells.states.shape, "", object)
    if not (style := cells.number_style):
        return numbers
    amounts = cells.amounts if style.room > 1 else cells.scale.levels(cells.amounts, 10)
    numbers[cells.valued] = list(map(style.write, amounts[cells.valued].tolist()))
    if style.factor != 1:
        cells.keys.append(Key("numbers", f"×{format_number(1 / style.factor)}"))
    if cells.zoom.height == 1:
        numerals = np.array([label in _NUMERALS for label in cells.labels] + [False])
        numbers[numerals[cells.actions]] = ""
    return numbers


def _reward(reward: float, room: int) -> str:
    """Returns a reward with its sign, or nothing if it does not fit exactly."""
    text = ("+" if reward > 0 else "") + format_number(reward, 3)
    return text if len(text) <= room else ""
