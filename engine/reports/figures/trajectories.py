"""Episodes of a policy, drawn on its map."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from engine.arrays import Floats
from engine.evaluation.rollout import roll_out
from engine.layout import GridPanel, MapLayout, Terrain
from engine.problems.racetrack.kind import TrackLayout
from engine.reports.figures.map_data import Panel
from engine.reports.figures.style import COLOURS

EPISODES = 8
_JITTER = 0.2
"""In cells. It keeps episodes that go the same way from hiding one another."""
_PATH, _RESTART = "#08306B", COLOURS[1]


def draw_paths(axes: Axes, panel: Panel, sheet: GridPanel) -> None:
    # Where a move may cross several cells, a dot marks each.
    dotted = ".-" if isinstance(panel.problem.layout, TrackLayout) else "-"
    for number, stretches in enumerate(_episodes(panel, sheet)):
        shift = _JITTER * (2 * number / (EPISODES - 1) - 1)
        for stretch in stretches:
            rows, columns = (stretch + shift).T
            axes.plot(columns, rows, dotted, color=_PATH, alpha=0.7, linewidth=0.9, markersize=3)
            if stretch is not stretches[-1]:
                axes.plot(columns[-1], rows[-1], "X", color=_RESTART, markersize=7)


def paths_legend(sheets: Sequence[Axes]) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], color=_PATH), f"{EPISODES} episodes, not exploring")
    ]
    if any(line.get_marker() == "X" for axes in sheets for line in axes.lines):
        mark = Line2D([], [], color=_RESTART, marker="X", linestyle="")
        entries.append((mark, "sent back to the start"))
    return entries


def _episodes(panel: Panel, sheet: GridPanel) -> Iterator[list[Floats]]:
    """Each as stretches of cells, broken where it is sent back to a start."""
    problem, layout = panel.problem, panel.problem.layout
    assert isinstance(layout, MapLayout)
    cells, probs = np.column_stack([layout.rows, layout.columns]), panel.still.policy_probs(problem)
    for seed in range(EPISODES):
        moves = roll_out(problem, probs, seed).moves
        stretches = [[cells[moves[0].state]]]
        for move in moves:
            landed = cells[move.next_state]
            if move.terminated and isinstance(layout, TrackLayout):
                # No state stands for the finish line.
                finish = np.argwhere(sheet.terrain == Terrain.GOAL)
                ahead = landed + layout.speeds[move.state]
                landed = finish[np.abs(finish - ahead).sum(axis=1).argmin()]
            elif problem.model.start[move.next_state] and abs(landed - cells[move.state]).max() > 1:
                stretches.append([])
            stretches[-1].append(landed)
        yield [np.array(stretch, np.float64) for stretch in stretches]
