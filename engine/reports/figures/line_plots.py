"""Values and policies along one axis: the gambler's capital, or a plain list of states."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from engine.arrays import Floats
from engine.reports.figures.map_data import RunMap
from engine.reports.figures.style import (
    COLOURS,
    INK,
    add_legend,
    grid_of_axes,
    label_axes,
    literal,
    style_chart,
    title_axes,
)

_MAX_NAMED = 30
_MAX_NAME_LENGTH = 16
_MAX_VECTOR_MARKS = 5000
_SIZE = (4.2, 3.0)
_SHARE_HEIGHT = 0.9


def values_figure(title: str, run_maps: Sequence[RunMap]) -> Figure:
    """Draws all the maps of one run on one chart, so that they can be compared."""
    by_run = _by_run(run_maps)
    figure, charts = _charts(title, len(by_run))
    moments = list(dict.fromkeys(each.moment for each in run_maps if not each.exact))
    colours, lines = dict(zip(moments, cycle(COLOURS[:-1]))), dict[str, Artist]()
    for axes, maps in zip(charts, by_run, strict=True):
        _style(axes, maps[0], maps[0].title, "value V")
        if by_arm := all(len(each.data.arms) for each in maps):
            problem = maps[0].problem
            label_axes(axes, problem.layout.action_axis, "value Q")
            _name_ticks(axes.xaxis, [problem.action_names[a] for a in problem.choices.action])
            axes.set_xlim(-0.5, problem.choices.pairs - 0.5)
        for each in maps:
            nonterminal = each.problem.choices.nonterminal()
            values = each.data.arms if by_arm else np.where(nonterminal, each.data.values, np.nan)
            states = np.flatnonzero(np.isfinite(values))
            colour = INK if each.exact else colours[each.moment]
            line = _dots(axes, states, values[states], len(values), colour)
            if each.problem.layout.numeric:
                marker = "o" if len(states) <= _MAX_NAMED and not each.exact else ""
                line.set(linestyle="--" if each.exact else "-", linewidth=1.4, marker=marker)
                line.set_markersize(4)
                if each.is_fit:
                    line.set(linestyle=(0, (1.5, 1)), linewidth=1.1, marker="")
            elif each.exact:
                line.set(marker="_", markeredgewidth=1.2, markersize=2.5 * line.get_markersize())
            lines[each.moment] = line
        if shares := [each.share for each in maps if each.share is not None]:
            lines["share of time"] = _draw_share(axes, shares[0])
    add_legend(figure, [(line, name) for name, line in lines.items() if len(lines) > 1])
    return figure


def _draw_share(axes: Axes, share: Floats) -> Artist:
    """Shades the foot of the chart, up to a height that is in proportion to each state's share."""
    heights, in_axes = _SHARE_HEIGHT * share / share.max(), axes.get_xaxis_transform()
    states = np.arange(len(share))
    return axes.fill_between(states, heights, step="mid", color="0.8", zorder=0, transform=in_axes)


def _by_run(run_maps: Sequence[RunMap]) -> list[list[RunMap]]:
    by_title: defaultdict[str, list[RunMap]] = defaultdict(list)
    for run_map in run_maps:
        by_title[run_map.title].append(run_map)
    return list(by_title.values())


def policy_figure(title: str, run_maps: Sequence[RunMap]) -> Figure:
    """Plots every best action of each state, with the one that the policy takes on top."""
    figure, charts = _charts(title, len(run_maps))
    for axes, run_map in zip(charts, run_maps, strict=True):
        problem, data, layout = run_map.problem, run_map.data, run_map.problem.layout
        choices, state_of_pair = problem.choices, problem.choices.state_of_pair()
        seen = choices.nonterminal() & ~np.isnan(data.values)
        amounts = layout.numeric and len(problem.action_names) > 2
        heights = layout.action_positions(choices.action) if amounts else choices.action
        _style(
            axes,
            run_map,
            run_map.heading,
            "action" if layout.numeric and not amounts else layout.action_axis,
        )
        if amounts:
            axes.set_ylim(0, 1.04 * heights.max())
        else:
            _name_ticks(axes.yaxis, problem.action_names)
            axes.set_ylim(-0.5, len(problem.action_names) - 0.5)
        tied = data.best & seen[state_of_pair]
        _dots(axes, state_of_pair[tied], heights[tied], len(seen), COLOURS[4])
        _dots(axes, np.flatnonzero(seen), heights[data.policy[seen]], len(seen), COLOURS[0])
    other = "also taken" if len(run_maps[0].data.probs) else "ties with it"
    marks = [Line2D([], [], linestyle="", marker="o", color=COLOURS[n]) for n in (0, 4)]
    add_legend(figure, list(zip(marks, ("the policy's action", other), strict=True)))
    return figure


def _charts(title: str, count: int) -> tuple[Figure, list[Axes]]:
    return grid_of_axes(title, count, 3, _SIZE)


def _style(axes: Axes, run_map: RunMap, title: str, up: str) -> None:
    layout = run_map.problem.layout
    title_axes(axes, title, _SIZE[0])
    style_chart(axes, layout.state_axis, up)
    if layout.numeric:
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=(1, 2.5, 5, 10), nbins=6))
    else:
        _name_ticks(axes.xaxis, run_map.problem.state_names)
        axes.set_xlim(-0.5, run_map.problem.choices.states - 0.5)
        axes.tick_params("x", labelrotation=90 if len(axes.get_xticks()) > 6 else 0)


def _name_ticks(axis: Axis, names: Sequence[str]) -> None:
    places = range(0, len(names), 1 + len(names) // _MAX_NAMED)
    axis.set_ticks(places, [literal(names[place][:_MAX_NAME_LENGTH]) for place in places])


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, states: int, colour: str) -> Line2D:
    size = float(np.clip(30 / np.sqrt(states), 1.3, 6))
    crowded = len(x) > _MAX_VECTOR_MARKS
    (dots,) = axes.plot(x, y, "o", color=colour, ms=size, markeredgewidth=0, rasterized=crowded)
    return dots
