"""Value maps, policy maps and paths, side by side and on one colour scale."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure

from engine.arrays import Floats, Ints
from engine.evaluation.returns import finite_horizon_return
from engine.layout import GridPanel, PanelLayout, Terrain
from engine.problem import Problem
from engine.reports.figures import line_plots
from engine.reports.figures.cell_marks import (
    MarkedCells,
    draw_best_actions,
    draw_borders,
    draw_numbers,
    draw_policy,
    is_small,
)
from engine.reports.figures.grid_axes import (
    MAX_MARKED_CELLS,
    PALE_TERRAIN,
    draw_panel,
    swatch,
    terrain_legend,
)
from engine.reports.figures.map_data import RunMap
from engine.reports.figures.style import (
    COLOURS,
    add_legend,
    grid_of_axes,
    layout_engine,
    literal,
    title_axes,
)
from engine.reports.figures.trajectories import draw_paths, paths_legend
from engine.typed_text import with_minus

_NEUTRAL = "#E4E4E4"
"""Not white, which is kept for a state that was never visited."""
_SMALL_MAPS_CELL = 0.56
"""In inches."""
_LUMINANCE = np.array([0.299, 0.587, 0.114, 0])


class _Subplot(NamedTuple):
    """One panel of one run's map."""

    run_map: RunMap
    panel: GridPanel
    cells: Ints

    @property
    def glyphs(self) -> tuple[str, ...]:
        problem = self.run_map.problem
        if _are_amounts(problem.action_names):
            return tuple(map(with_minus, problem.action_names))
        return tuple(_layout(problem).glyphs)

    def shown(self, by_state: Floats) -> Floats:
        """Returns a number for each cell, or NaN if it has no visited, nonterminal state."""
        seen = self.run_map.problem.choices.nonterminal() & ~np.isnan(self.run_map.data.values)
        shown = np.append(np.where(seen, by_state, np.nan), np.nan)[self.cells]
        return np.where(self.panel.terrain == Terrain.WALL, np.nan, shown)


def values_figure(title: str, run_maps: Sequence[RunMap]) -> Figure:
    if not (subplots := _subplots(run_maps)):
        return line_plots.values_figure(title, run_maps)
    shades = [subplot.shown(subplot.run_map.data.values) for subplot in subplots]
    ranges = {_layout(subplot.run_map.problem).value_range for subplot in subplots}
    if len(ranges) == 1 and (fixed := ranges.pop()):
        scale = ScalarMappable(Normalize(*fixed), _ramp("#B2182B", _NEUTRAL, "#2166AC"))
    else:
        # Values spread from 0, so a series of moments needs that on its scale.
        finite = np.append(_for_scale(subplots, shades), [0 for p in run_maps if not p.sets_scale])
        # The darkest of viridis would pass for a wall.
        rising = ListedColormap(colormaps["viridis"](np.linspace(0.2, 1, 256)))
        scale = ScalarMappable(Normalize(finite.min(), finite.max()), rising)
    return _figure(title, subplots, shades, scale, "value V", "values")


def policy_figure(title: str, run_maps: Sequence[RunMap]) -> Figure:
    """Shades each cell by confidence. With two actions, the hue also shows which is taken."""
    if not (subplots := _subplots(run_maps)):
        return line_plots.policy_figure(title, run_maps)
    names = subplots[0].run_map.problem.action_names
    if max(subplot.cells.size for subplot in subplots) > MAX_MARKED_CELLS or _are_amounts(names):
        return _actions_figure(title, subplots, names)
    signed = len(names) == 2 and all(v.run_map.problem.action_names == names for v in subplots)
    given = all(len(subplot.run_map.data.probs) for subplot in subplots)
    shades = []
    for subplot in subplots:
        data, choices = subplot.run_map.data, subplot.run_map.problem.choices
        # The lead is infinite in a state with one action.
        lead = data.probs[data.policy] if len(data.probs) else np.nan_to_num(data.lead, posinf=0)
        second = choices.actions_of(data.policy) == 1
        shades.append(subplot.shown(np.where(second & signed, -lead, lead)))
    # A few states beside a cliff or a goal would leave all the others pale.
    top = float(np.quantile(np.abs(_for_scale(subplots, shades)), 0.9)) or 1.0
    label = "probability of the action" if given else "confidence: Q(best) − Q(second best)"
    if not signed:
        scale = ScalarMappable(Normalize(0, top), _ramp(_NEUTRAL, COLOURS[0]))
        return _figure(title, subplots, shades, scale, label)
    scale = ScalarMappable(Normalize(-top, top), _ramp(COLOURS[1], _NEUTRAL, COLOURS[0]))
    of = "π" if given else "Q"
    return _figure(title, subplots, shades, scale, f"{of}({names[0]}) − {of}({names[1]})")


def _actions_figure(title: str, subplots: Sequence[_Subplot], names: Sequence[str]) -> Figure:
    """Shows the action by colour, where it is an amount or the cells are too small for glyphs."""
    taken = (v.run_map.problem.choices.actions_of(v.run_map.data.policy) for v in subplots)
    shades = [
        subplot.shown(a.astype(np.float64)) for subplot, a in zip(subplots, taken, strict=True)
    ]
    colours = colormaps["coolwarm" if _are_amounts(names) else "cividis"].resampled(len(names))
    scale = ScalarMappable(Normalize(-0.5, len(names) - 0.5), colours)
    figure = _figure(title, subplots, shades, scale, "action")
    figure.axes[-1].set_yticks(
        range(len(names)), map(literal, subplots[0].glyphs if _are_amounts(names) else names)
    )
    return figure


def paths_figure(title: str, run_maps: Sequence[RunMap]) -> Figure:
    """Draws some episodes of each policy, over the expected number of visits to each cell."""
    subplots, shades = _subplots(run_maps), []
    for subplot in subplots:
        problem = subplot.run_map.problem
        visits = finite_horizon_return(
            problem.model, subplot.run_map.data.policy_probs(problem), problem.horizon
        ).visits
        shades.append(subplot.panel.totals(visits))
    top = min(1.0, float(_for_scale(subplots, shades).max())) or 1.0
    scale = ScalarMappable(Normalize(0, top), _ramp("#FFFFFF", COLOURS[5]))
    return _figure(title, subplots, shades, scale, "visits in an episode, exact", "paths")


MAPS: dict[str, Callable[[str, Sequence[RunMap]], Figure]] = {
    "values": values_figure,
    "policy": policy_figure,
    "paths": paths_figure,
}


def _layout(problem: Problem) -> PanelLayout:
    assert isinstance(problem.layout, PanelLayout)
    return problem.layout


def _subplots(run_maps: Sequence[RunMap]) -> list[_Subplot]:
    """Returns a subplot for each panel, or none unless every layout has panels."""
    if not all(isinstance(run_map.problem.layout, PanelLayout) for run_map in run_maps):
        return []
    subplots = []
    for run_map in run_maps:
        layout = _layout(run_map.problem)
        for panel in layout.panels(layout.default_slice):
            subplots.append(_Subplot(run_map, panel, panel.cells(run_map.data.values)))
    return subplots


def _ramp(*colours: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("ramp", colours)


def _for_scale(subplots: Sequence[_Subplot], shades: Sequence[Floats]) -> Floats:
    setting = [s for subplot, s in zip(subplots, shades, strict=True) if subplot.run_map.sets_scale]
    finite = np.concatenate([shade[np.isfinite(shade)] for shade in setting or shades])
    return finite if len(finite) else np.zeros(1)


def _figure(
    title: str,
    subplots: Sequence[_Subplot],
    shades: Sequence[Floats],
    scale: ScalarMappable,
    meaning: str,
    kind: str = "policy",
) -> Figure:
    rows, columns = np.max([subplot.cells.shape for subplot in subplots], axis=0)
    small, with_paths = all(is_small(s.cells, s.glyphs) for s in subplots), kind == "paths"
    numbered = small and kind == "values"
    cell = min(0.34, (5.5 if len(subplots) <= 2 else 3.8) / max(rows, columns))
    cell = _SMALL_MAPS_CELL if small and not with_paths else cell
    largest = float(np.abs(_for_scale(subplots, shades)).max())
    size = (max(2.0, columns * cell + 0.7), rows * cell + 1.0)
    group = sum(subplot.run_map is subplots[0].run_map for subplot in subplots)
    heading = "\n".join(filter(None, (title, _slice_note(subplots[0].run_map.problem, with_paths))))
    across = 3 if size[0] >= 3.9 else 6 if size[0] < 3 and len(subplots) == 3 * group else 4
    figure, all_axes = grid_of_axes(heading, len(subplots), across, size, group)
    if len({subplot.cells.shape for subplot in subplots}) == 1:
        figure.set_layout_engine(layout_engine(compress=True))
    blank = False
    for axes, subplot, shade in zip(all_axes, subplots, shades, strict=True):
        colours = scale.to_rgba(np.nan_to_num(shade, nan=np.nan))
        cells = MarkedCells(subplot.cells, ~np.isnan(shade), colours @ _LUMINANCE < 0.5)
        cells = cells._replace(dark=cells.dark & ~np.isin(subplot.panel.terrain, PALE_TERRAIN))
        draw_panel(axes, subplot.panel, colours, cells.shown & numbered)
        name = "\n".join(filter(None, (subplot.run_map.heading, subplot.panel.title)))
        title_axes(axes, name, size[0])
        axes.set_anchor("N")
        if with_paths:
            draw_paths(axes, subplot.run_map)
            continue
        if small:
            draw_borders(axes, cells)
            draw_best_actions(axes, subplot.run_map, subplot.glyphs, cells, at_edges=numbered)
        else:
            draw_policy(axes, subplot.run_map, subplot.glyphs, cells)
        if numbered:
            draw_numbers(axes, shade, cells, largest)
        blank |= bool((np.isnan(shade) & (subplot.panel.terrain == Terrain.FLOOR)).any())
    low, high = scale.get_clim()
    below, above = any((s < low).any() for s in shades), any((s > high).any() for s in shades)
    ends = (("neither", "max"), ("min", "both"))[below][above]
    shrink = min(0.8, 4 / figure.get_figheight())
    bar = figure.colorbar(
        scale, ax=all_axes, shrink=shrink, aspect=25, pad=0.02, extend=ends, panchor=False
    )
    bar.set_label(literal(meaning), fontsize=9)
    bar.ax.tick_params(labelsize=8)
    entries = terrain_legend(_layout(subplots[0].run_map.problem), (s.panel for s in subplots))
    if with_paths:
        entries += paths_legend(all_axes)
    elif not numbered:
        entries += _actions_legend(subplots[0].run_map.problem)
    if blank:
        entries.append((swatch("white", "#999999"), "never reached"))
    add_legend(figure, entries)
    return figure


def _are_amounts(action_names: Sequence[str]) -> bool:
    """Whether the actions are whole numbers on both sides of 0, as cars to move are."""
    return action_names[0].startswith("-") and all(
        name.removeprefix("-").isdecimal() for name in action_names
    )


def _actions_legend(problem: Problem) -> list[tuple[Artist, str]]:
    """Lists the actions that are drawn as letters, digits or a star. Arrows need no legend."""
    if _are_amounts(problem.action_names):
        return [(swatch("none", "none"), "the number in a cell is its action")]
    named = zip(_layout(problem).glyphs, problem.action_names, strict=True)
    return [
        (swatch("none", "none"), f"{g}: {name}") for g, name in named if g.isalnum() or g == "*"
    ][:12]


def _slice_note(problem: Problem, with_paths: bool) -> str:
    """Returns a note that says which slice is drawn, if a map cannot hold every state."""
    layout = _layout(problem)
    chosen = "; ".join(layout.describe_slice(layout.default_slice))
    return f"({chosen})" if chosen and not with_paths else ""
