"""Values and policies along one axis: the gambler's capital, or a plain list of states."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from engine.layout import LineLayout
from engine.reports.figures.map_data import Panel
from engine.reports.figures.style import (
    COLOURS,
    add_legend,
    grid_of_axes,
    plain,
    style_chart,
)

_MAX_NAMED = 30
_MAX_NAME_LENGTH = 16
_MAX_VECTOR_MARKS = 5000
_SIZE = (4.2, 3.0)


def values_figure(title: str, panels: Sequence[Panel]) -> Figure:
    figure, charts = _charts(title, panels)
    for axes, panel in zip(charts, panels, strict=True):
        nonterminal, values = panel.problem.choices.nonterminal(), panel.still.values
        states = np.flatnonzero(nonterminal & np.isfinite(values))
        _style(axes, panel, "value V")
        if isinstance(panel.problem.layout, LineLayout):
            axes.plot(states, values[states], color=COLOURS[0], linewidth=1.4)
        else:
            _dots(axes, states, values[states], len(nonterminal), COLOURS[0])
    return figure


def policy_figure(title: str, panels: Sequence[Panel]) -> Figure:
    """Every best action of each state, with the one that the policy takes on top."""
    figure, charts = _charts(title, panels)
    for axes, panel in zip(charts, panels, strict=True):
        problem, still, layout = panel.problem, panel.still, panel.problem.layout
        choices, state_of_pair = problem.choices, problem.choices.state_of_pair()
        seen = choices.nonterminal() & ~np.isnan(still.values)
        if isinstance(layout, LineLayout):
            heights = layout.amounts[choices.action]
            _style(axes, panel, layout.action_axis)
            axes.set_ylim(0, 1.04 * layout.amounts.max())
        else:
            heights = choices.action
            _style(axes, panel, "action")
            _name_ticks(axes.yaxis, problem.action_names)
            axes.set_ylim(-0.5, len(problem.action_names) - 0.5)
        tied = still.best & seen[state_of_pair]
        _dots(axes, state_of_pair[tied], heights[tied], len(seen), COLOURS[4])
        _dots(axes, np.flatnonzero(seen), heights[still.policy[seen]], len(seen), COLOURS[0])
    other = "also taken" if len(panels[0].still.probs) else "ties with it"
    marks = [Line2D([], [], linestyle="", marker="o", color=COLOURS[n]) for n in (0, 4)]
    add_legend(figure, list(zip(marks, ("the policy's action", other), strict=True)))
    return figure


def _charts(title: str, panels: Sequence[Panel]) -> tuple[Figure, list[Axes]]:
    return grid_of_axes(title, len(panels), 3, _SIZE)


def _style(axes: Axes, panel: Panel, up: str) -> None:
    layout = panel.problem.layout
    axes.set_title(plain(panel.title, _SIZE[0]), fontsize=9)
    style_chart(axes, layout.state_axis if isinstance(layout, LineLayout) else "state", up)
    if not isinstance(layout, LineLayout):
        _name_ticks(axes.xaxis, panel.problem.state_names)
        axes.set_xlim(-0.5, panel.problem.choices.states - 0.5)
        axes.tick_params("x", labelrotation=90 * (len(axes.get_xticks()) > 6))


def _name_ticks(axis: Axis, names: Sequence[str]) -> None:
    places = range(0, len(names), 1 + len(names) // _MAX_NAMED)
    axis.set_ticks(places, [plain(names[place][:_MAX_NAME_LENGTH]) for place in places])


def _dots(axes: Axes, x: np.ndarray, y: np.ndarray, states: int, colour: str) -> None:
    size = float(np.clip(30 / np.sqrt(states), 1.3, 6))
    crowded = len(x) > _MAX_VECTOR_MARKS
    axes.plot(x, y, "o", color=colour, markersize=size, markeredgewidth=0, rasterized=crowded)
