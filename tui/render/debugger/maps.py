"""What goes on a run's map besides its view: the heading, the agent, a rival and rollouts."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.evaluation.rollout import Rollout
from tui.render.boards.heatmap import Heatmap, Path
from tui.render.chart import MARKERS
from tui.render.debugger.status import label_among, where


# Boards cache their cells by heatmap, so the same arguments should give the same object.
@lru_cache(maxsize=2)
def annotated(
    heatmaps: tuple[Heatmap, ...], number: int, same_view: bool, show_agent: bool
) -> Heatmap:
    """Returns one run's heatmap with its heading, its agent and where it differs from a rival."""
    heatmap = heatmaps[number]
    run_view = heatmap.run_view
    if show_agent:
        heatmap = replace(heatmap, agent=run_view.agent_state)
    if len(heatmaps) == 1:
        return replace(heatmap, heading=f"{heatmap.title} · {where(run_view)}")
    run_views = [each.run_view for each in heatmaps]
    other = heatmaps[1 - number]
    # Values under different discounts are not in the same units.
    if same_view and other.run_view.settings["gamma"] == run_view.settings["gamma"]:
        heatmap = replace(heatmap, scale=heatmap.scale.union(other.scale))
    return replace(
        heatmap,
        heading=f"{MARKERS[number]} {heatmap.title} · {label_among(run_view, run_views)}",
        marks={"≠": ("they differ", run_views[0].disagrees_with(run_views[1])), **heatmap.marks},
    )


def with_paths(
    heatmap: Heatmap,
    colour: int,
    rollout: Rollout,
    played: int,
    pins: Sequence[tuple[int, RunView]],
) -> Heatmap:
    """Returns a heatmap with a rollout's first moves, and the rollouts of pins in their colours."""
    states = [move.state for move in rollout.moves]
    paths = [Path(colour, states[:played])] + [
        Path(number, [move.state for move in pin.rollout.moves])
        for number, pin in pins
        if pin.rollout and _same_problem(pin, heatmap.run_view)
    ]
    agent = states[played - 1] if played < len(states) else NONE
    return replace(heatmap, paths=paths, agent=agent, marks={})


def _same_problem(one: RunView, other: RunView) -> bool:
    return (one.spec.source, one.spec.problem_settings) == (
        other.spec.source,
        other.spec.problem_settings,
    )
