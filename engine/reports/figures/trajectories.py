"""Episodes of a policy, drawn on its map."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from engine.arrays import Floats
from engine.evaluation.rollout import roll_out
from engine.layout import MapLayout
from engine.reports.figures.map_data import RunMap
from engine.reports.figures.style import COLOURS

EPISODES = 8
_JITTER = 0.23
"""In cells. It keeps episodes that go the same way from hiding one another."""
_PATH, _RESTART = "#08306B", COLOURS[1]


def draw_paths(axes: Axes, run_map: RunMap) -> None:
    layout = run_map.problem.layout
    assert isinstance(layout, MapLayout)
    # Where a move may cross several cells, a dot marks the end of each move.
    dotted = ".-" if layout.long_moves else "-"
    episodes = list(_episodes(run_map, layout))
    if len({np.concatenate(stretches).tobytes() for stretches in episodes}) == 1:
        del episodes[1:]
    width = 0.9 if len(episodes) > 1 else 2
    for number, stretches in enumerate(episodes):
        shift = _JITTER * (2 * (number + 0.5) / len(episodes) - 1)
        for stretch in stretches:
            rows, columns = (stretch + shift).T
            axes.plot(columns, rows, dotted, color=_PATH, alpha=0.7, linewidth=width, markersize=3)
            if stretch is not stretches[-1]:
                axes.plot(columns[-1], rows[-1], "X", color=_RESTART, markersize=7)


def paths_legend(all_axes: Sequence[Axes]) -> list[tuple[Artist, str]]:
    entries: list[tuple[Artist, str]] = [
        (Line2D([], [], color=_PATH), f"{EPISODES} episodes, not exploring")
    ]
    if any(line.get_marker() == "X" for axes in all_axes for line in axes.lines):
        mark = Line2D([], [], color=_RESTART, marker="X", linestyle="")
        entries.append((mark, "sent back to the start"))
    return entries


def _episodes(run_map: RunMap, layout: MapLayout) -> Iterator[list[Floats]]:
    """Yields each episode as runs of cells, split where the agent is sent back to a start."""
    problem = run_map.problem
    cells = np.column_stack([layout.rows, layout.columns])
    probs = run_map.data.policy_probs(problem)
    for seed in range(EPISODES):
        moves = roll_out(problem, probs, seed).moves
        stretches = [[cells[moves[0].state]]]
        for move in moves:
            landed = cells[move.next_state]
            if move.terminated and (cell := layout.exit_cell(move.state)):
                landed = np.array(cell)
            elif problem.model.start[move.next_state] and abs(landed - cells[move.state]).max() > 1:
                stretches.append([])
            stretches[-1].append(landed)
        yield [np.array(stretch, np.float64) for stretch in stretches]
