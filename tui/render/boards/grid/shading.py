"""The colour of each cell."""

import numpy as np

from engine.arrays import NONE, Ints
from engine.layout import Terrain
from tui.render.boards.colours import CLEAR, fills_of, ramp_of, tinted
from tui.render.boards.grid.action_labels import are_amounts, label_keys
from tui.render.boards.grid.cells import FOG, Cells
from tui.render.boards.grid.legend import UNREACHABLE, terrain_key
from tui.render.boards.heatmap import Scale
from tui.render.boards.legend import Key
from tui.render.palette import Colour

_MAX_HUES = 6
_COOL_HUES = (0, 2, 3, 4, 1, 5)
"""The order of hues on a map, where warm colours stand for goals and costs."""


def cell_fills(cells: Cells) -> Ints:
    """Returns the colour of each cell."""
    heatmap, palette, colours = cells.heatmap, cells.palette, fills_of(cells.palette)
    shaded = _by_action(cells) if heatmap.shows == "policy" else _by_amount(cells)
    fills = np.where(cells.valued, shaded, colours.floor)
    if cells.muted.any():
        greys = _by_amount(cells, muted=True) if cells.uses_scale else colours.muted[-1]
        fills = np.where(cells.muted, greys, fills)
        cells.keys.append(Key(" ", "they agree", fill=ramp_of(palette, False, True)[-1]))
    if (cells.acts & ~cells.valued).any() and not cells.bare:
        cells.keys.append(Key(FOG if cells.foggy else "blank:", heatmap.blank))
    stateless = (cells.states == NONE) & (cells.terrain == Terrain.FLOOR)
    if stateless.any() and cells.layout.is_map and not cells.bare:
        cells.keys.append(UNREACHABLE)
    for kind in map(Terrain, np.unique(cells.terrain[cells.terrain != Terrain.FLOOR])):
        if kind == Terrain.START and cells.zoom.block:
            continue
        here = cells.terrain == kind
        rewards = [] if kind in (Terrain.WALL, Terrain.START) else cells.rewards(here)
        cells.keys.append(terrain_key(cells.layout, kind, palette, rewards))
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
    """Each action has a hue, which is stronger the further it leads. Many share a ramp."""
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
    meanings = {key.sign: key.meaning for key in label_keys(cells.labels, cells.action_names)}
    for action in np.unique(cells.actions[cells.actions != NONE]):
        label = cells.labels[action]
        if not are_amounts(cells.action_names):
            cells.keys.append(Key(label, meanings.get(label, ""), fill=hues[action][-1]))
    shades = len(hues[0])
    levels = cells.scale.levels(cells.amounts, shades)
    if cells.heatmap.run_view.estimate.q is None:
        levels[:] = shades - 1
    elif shades > 1 and (cells.actions != NONE).any():
        cells.keys.append(Key("dim:" if palette.dark else "pale:", "close call"))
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
