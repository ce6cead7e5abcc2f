"""Episodes of a policy, drawn on its map."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from engine.arrays import Floats
from engine.figures.canvas import COLOURS
from engine.figures.still import Panel
from engine.layout import MapLayout, Sheet, Terrain
from engine.problems.racetrack import TrackLayout
from engine.simulator import draw, table_simulator

EPISODES = 8
_MOST_MOVES = 500
_JITTER = 0.2
"""In cells. It keeps episodes that go the same way from hiding one another."""
_PATH, _RESTART = "#08306B", COLOURS[1]


def draw_paths(axes: Axes, panel: Panel, sheet: Sheet) -> None:
    for number, stretches in enumerate(_episodes(panel, sheet)):
        shift = _JITTER * (2 * number / (EPISODES - 1) - 1)
        for stretch in stretches:
            rows, columns = (stretch + shift).T
            axes.plot(columns, rows, ".-", color=_PATH, alpha=0.7, linewidth=0.9, markersize=3)
            if stretch is not stretches[-1]:
                axes.plot(columns[-1], rows[-1], "X", color=_RESTART, markersize=7)


def paths_legend(sheets: Sequence[Axes]) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], color=_PATH, marker="."), f"{EPISODES} episodes, not exploring")
    ]
    if any(line.get_marker() == "X" for axes in sheets for line in axes.lines):
        mark = Line2D([], [], color=_RESTART, marker="X", linestyle="")
        entries.append((mark, "sent back to the start"))
    return entries


def _episodes(panel: Panel, sheet: Sheet) -> Iterator[list[Floats]]:
    """Each as stretches of cells, broken where it is sent back to a start."""
    problem, layout = panel.problem, panel.problem.layout
    assert isinstance(layout, MapLayout)
    simulator, chances = table_simulator(problem.model), panel.still.followed(problem)
    cells, goals = np.column_stack([layout.rows, layout.columns]), sheet.terrain == Terrain.GOAL
    for episode in range(EPISODES):
        rng = np.random.default_rng(episode)
        state = simulator.reset(rng)
        stretches = [[cells[state]]]
        for _ in range(min(problem.horizon, _MOST_MOVES)):
            pairs = problem.choices.pairs_of(state)
            state, _, ended, _ = simulator.step(draw(chances, pairs.start, pairs.stop, rng), rng)
            if problem.model.start[state] and np.abs(cells[state] - stretches[-1][-1]).max() > 1:
                stretches.append([])
            stretches[-1].append(cells[state])
            if ended:
                if isinstance(layout, TrackLayout):  # No state stands for the finish line.
                    ahead, line = cells[state] + layout.speeds[state], np.argwhere(goals)
                    stretches[-1].append(line[np.abs(line - ahead).sum(axis=1).argmin()])
                break
        yield [np.array(stretch, np.float64) for stretch in stretches]
