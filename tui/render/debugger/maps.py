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
        # The last episode's trail would only clutter a result, a comparison or a table.
        on_map = run_view.problem.layout.shows_paths
        cluttering = run_view.snapshot.finished or len(heatmaps) > 1 or not on_map
        trail = () if cluttering and run_view.agent_state == NONE else run_view.trail
        heatmap = replace(heatmap, agent=run_view.agent_state, trail=trail)
    if len(heatmaps) == 1 and heatmap.title == "World" and not run_view.algorithm.learns:
        return heatmap  # No sweep changes it.
    if len(heatmaps) == 1:
        return replace(heatmap, heading=f"{heatmap.title} · {where(run_view)}")
    run_views = [each.run_view for each in heatmaps]
    other = heatmaps[1 - number]
    if same_view:
        heatmap = replace(heatmap, scale=heatmap.scale.union(other.scale))
    differ = run_views[0].disagrees_with(run_views[1])
    chosen = (run_views[0].shown_actions != NONE) & (run_views[1].shown_actions != NONE)
    return replace(
        heatmap,
        # Where nothing differs there is nothing to pick out, and the colours tell more.
        muted=chosen & ~differ if differ.any() else None,
        heading=f"{MARKERS[number]} {heatmap.title} · {label_among(run_view, run_views)}",
        marks={"≠": ("they differ", differ), **heatmap.marks},
    )


def with_paths(
    heatmap: Heatmap,
    colour: int,
    rollout: Rollout,
    played: int,
    pins: Sequence[tuple[int, RunView]],
) -> Heatmap:
    """Returns a heatmap with a rollout's first moves, and the rollouts of pins in their colours."""
    states, run_view = _states(rollout), heatmap.run_view
    others = [(n, pin) for n, pin in pins if pin.rollout and _same_problem(pin, run_view)]
    run_views = [run_view, *(pin for _, pin in others)]
    playing = played < len(rollout.moves)
    name = label_among(run_view, run_views) if others else "path"
    paths = [Path(colour, states[:played] if playing else states, name)] + [
        Path(number, _states(pin.rollout), label_among(pin, run_views))
        for number, pin in others
        if pin.rollout
    ]
    agent = states[max(0, played - 1)] if playing else NONE
    return replace(heatmap, paths=paths, agent=agent, marks={}, muted=None)


def _states(rollout: Rollout) -> list[int]:
    last = rollout.moves[-1]
    end = NONE if last.terminated and last.next_state == last.state else last.next_state
    return [*(move.state for move in rollout.moves), end]


def _same_problem(one: RunView, other: RunView) -> bool:
    ours, theirs = one.spec, other.spec
    return ours.source == theirs.source and ours.problem_settings == theirs.problem_settings
