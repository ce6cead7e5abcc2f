"""Value maps, policy maps and paths, side by side and on one colour scale."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize
from matplotlib.figure import Figure

from engine.arrays import Floats, Ints
from engine.evaluation.returns import finite_horizon_return
from engine.layout import GridPanel, PanelLayout, Terrain
from engine.problem import Problem
from engine.problems.discretizer import BinsLayout
from engine.reports.figures import line_plots
from engine.reports.figures.grid_axes import (
    MAX_MARKED_CELLS,
    draw_glyph,
    draw_sheet,
    swatch,
    terrain_legend,
)
from engine.reports.figures.map_data import Panel
from engine.reports.figures.style import COLOURS, add_legend, grid_of_axes, plain
from engine.reports.figures.trajectories import draw_paths, paths_legend

_NEUTRAL = "#E4E4E4"
"""Not white, which is kept for a state that was never visited."""
_LUMINANCE = np.array([0.299, 0.587, 0.114, 0])


class _View(NamedTuple):
    """One sheet of one panel."""

    panel: Panel
    sheet: GridPanel
    cells: Ints

    def shown(self, by_state: Floats) -> Floats:
        """By cell. NaN where there is no state, or a terminal or unvisited one."""
        seen = self.panel.problem.choices.nonterminal() & ~np.isnan(self.panel.still.values)
        return np.append(np.where(seen, by_state, np.nan), np.nan)[self.cells]


def values_figure(title: str, panels: Sequence[Panel]) -> Figure:
    if not (views := _views(panels)):
        return line_plots.values_figure(title, panels)
    shades = [view.shown(view.panel.still.values) for view in views]
    ranges = {_layout(view.panel.problem).value_range for view in views}
    if len(ranges) == 1 and (fixed := ranges.pop()):
        scale = ScalarMappable(Normalize(*fixed), _ramp("#B2182B", _NEUTRAL, "#2166AC"))
    else:
        # Values spread from 0, so a series of moments needs that on its scale.
        finite = np.append(_for_scale(views, shades), [0 for p in panels if not p.sets_scale])
        # The darkest of viridis would pass for a wall.
        rising = ListedColormap(colormaps["viridis"](np.linspace(0.2, 1, 256)))
        scale = ScalarMappable(Normalize(finite.min(), finite.max()), rising)
    return _figure(title, views, shades, scale, "value V")


def policy_figure(title: str, panels: Sequence[Panel]) -> Figure:
    """Shaded by confidence. Between two actions, the shade tells which as well."""
    if not (views := _views(panels)):
        return line_plots.policy_figure(title, panels)
    names = views[0].panel.problem.action_names
    if max(view.cells.size for view in views) > MAX_MARKED_CELLS:
        return _actions_figure(title, views, names)
    signed = len(names) == 2 and all(v.panel.problem.action_names == names for v in views)
    given = all(len(view.panel.still.probs) for view in views)
    shades = []
    for view in views:
        still, choices = view.panel.still, view.panel.problem.choices
        lead = still.probs[still.policy] if len(still.probs) else np.nan_to_num(still.lead)
        second = choices.actions_of(still.policy) == 1
        shades.append(view.shown(np.where(second & signed, -lead, lead)))
    # A few states beside a cliff or a goal would leave all the others pale.
    top = float(np.quantile(np.abs(_for_scale(views, shades)), 0.9)) or 1.0
    label = "chance of the action" if given else "confidence: Q(best) − Q(second best)"
    if not signed:
        scale = ScalarMappable(Normalize(0, top), _ramp(_NEUTRAL, COLOURS[0]))
        return _figure(title, views, shades, scale, label)
    scale = ScalarMappable(Normalize(-top, top), _ramp(COLOURS[1], _NEUTRAL, COLOURS[0]))
    of = "π" if given else "Q"
    return _figure(title, views, shades, scale, f"{of}({names[0]}) − {of}({names[1]})")


def _actions_figure(title: str, views: Sequence[_View], names: Sequence[str]) -> Figure:
    """Where cells are too small for glyphs, colour has to tell the action."""
    taken = (v.panel.problem.choices.actions_of(v.panel.still.policy) for v in views)
    shades = [view.shown(a.astype(np.float64)) for view, a in zip(views, taken, strict=True)]
    colours = colormaps["cividis"].resampled(len(names))
    scale = ScalarMappable(Normalize(-0.5, len(names) - 0.5), colours)
    figure = _figure(title, views, shades, scale, "action")
    figure.axes[-1].set_yticks(range(len(names)), map(plain, names))
    return figure


def paths_figure(title: str, panels: Sequence[Panel]) -> Figure:
    """Some episodes of each policy, over the exact share of all episodes' moves in each cell."""
    views, shades = _views(panels), []
    for view in views:
        problem = view.panel.problem
        visits = finite_horizon_return(
            problem.model, view.panel.still.policy_probs(problem), problem.horizon
        ).visits
        shades.append(view.sheet.totals(visits))
    top = min(1.0, float(_for_scale(views, shades).max())) or 1.0
    scale = ScalarMappable(Normalize(0, top), _ramp("#FFFFFF", COLOURS[5]))
    return _figure(title, views, shades, scale, "visits in an episode, exact", with_paths=True)


MAPS: dict[str, Callable[[str, Sequence[Panel]], Figure]] = {
    "values": values_figure,
    "policy": policy_figure,
    "paths": paths_figure,
}


def _layout(problem: Problem) -> PanelLayout:
    assert isinstance(problem.layout, PanelLayout)
    return problem.layout


def _views(panels: Sequence[Panel]) -> list[_View]:
    """None unless every panel has sheets."""
    if not all(isinstance(panel.problem.layout, PanelLayout) for panel in panels):
        return []
    return [
        _View(panel, sheet, sheet.cells(panel.still.values))
        for panel in panels
        for layout in [_layout(panel.problem)]
        for sheet in layout.sheets(layout.default_slice)
    ]


def _ramp(*colours: str) -> LinearSegmentedColormap:
    return LinearSegmentedColormap.from_list("ramp", colours)


def _for_scale(views: Sequence[_View], shades: Sequence[Floats]) -> Floats:
    setting = [s for view, s in zip(views, shades, strict=True) if view.panel.sets_scale]
    finite = np.concatenate([shade[np.isfinite(shade)] for shade in setting or shades])
    return finite if len(finite) else np.zeros(1)


def _figure(
    title: str,
    views: Sequence[_View],
    shades: Sequence[Floats],
    scale: ScalarMappable,
    meaning: str,
    with_paths: bool = False,
) -> Figure:
    rows, columns = np.max([view.cells.shape for view in views], axis=0)
    cell = min(0.34, (5.5 if len(views) <= 2 else 3.8) / max(rows, columns))
    size = (max(2.0, columns * cell + 0.7), rows * cell + 1.0)
    group = sum(view.panel is views[0].panel for view in views)
    heading = "\n".join(filter(None, (title, _slice_note(views[0].panel.problem, with_paths))))
    figure, sheets = grid_of_axes(heading, len(views), 4 if size[0] < 3.9 else 3, size, group)
    if len({view.cells.shape for view in views}) == 1:
        figure.set_layout_engine("compressed")
    blank = False
    for axes, view, shade in zip(sheets, views, shades, strict=True):
        colours = scale.to_rgba(np.ma.masked_where(np.isnan(shade), np.nan_to_num(shade)))
        draw_sheet(axes, view.sheet, colours)
        name = "\n".join(filter(None, (view.panel.title, view.sheet.title)))
        axes.set_title(plain(name, size[0]), fontsize=9)
        axes.set_anchor("N")
        if with_paths:
            draw_paths(axes, view.panel, view.sheet)
        else:
            _draw_actions(axes, view, ~np.isnan(shade), colours @ _LUMINANCE < 0.5)
            blank |= bool((np.isnan(shade) & (view.sheet.terrain == Terrain.FLOOR)).any())
    low, high = scale.get_clim()
    below, above = any((s < low).any() for s in shades), any((s > high).any() for s in shades)
    ends = (("neither", "max"), ("min", "both"))[below][above]
    shrink = min(0.8, 4 / figure.get_figheight())
    bar = figure.colorbar(
        scale, ax=sheets, shrink=shrink, aspect=25, pad=0.02, extend=ends, panchor=False
    )
    bar.set_label(plain(meaning), fontsize=9)
    bar.ax.tick_params(labelsize=8)
    entries = terrain_legend(view.sheet for view in views)
    entries += paths_legend(sheets) if with_paths else _actions_legend(views[0].panel.problem)
    if blank:
        entries.append((swatch("white", "#999999"), "never reached"))
    add_legend(figure, entries)
    return figure


def _draw_actions(axes: Axes, view: _View, shown: np.ndarray, dark: np.ndarray) -> None:
    problem = view.panel.problem
    actions = problem.choices.actions_of(view.panel.still.policy)[view.cells]
    for action, glyph in enumerate(_layout(problem).glyphs):
        draw_glyph(axes, glyph, shown & (actions == action) & dark, "white")
        draw_glyph(axes, glyph, shown & (actions == action) & ~dark, "black")


def _actions_legend(problem: Problem) -> list[tuple[Artist, str]]:
    """An arrow speaks for itself."""
    named = zip(_layout(problem).glyphs, problem.action_names, strict=True)
    return [(swatch("none", "none"), f"{g}: {name}") for g, name in named if g.isalnum()][:12]


def _slice_note(problem: Problem, with_paths: bool) -> str:
    """Which of the states a sheet holds, where it cannot hold all."""
    layout = _layout(problem)
    slice_axes = list(layout.slice_axes)
    if isinstance(layout, BinsLayout):
        shown = layout.shown(layout.default_slice)
        slice_axes = [dial for number, dial in enumerate(slice_axes[2:]) if number not in shown]
    chosen = "; ".join(f"{dial.name}: {dial.options[dial.default]}" for dial in slice_axes)
    return f"({chosen})" if chosen and not with_paths else ""
