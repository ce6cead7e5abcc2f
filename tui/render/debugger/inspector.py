"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

from typing import NamedTuple

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from engine.planners.planner import PlannerEstimate
from engine.problem import Problem
from tui.render.debugger.backup import backup_lines
from tui.render.debugger.update import estimate_lines, last_move_lines
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, heading, line, wrapped


class Inspection(NamedTuple):
    lines: list[Line]
    draws_on: frozenset[int] = frozenset()


def state_title(problem: Problem, state: int) -> str:
    """A bare number is told what it counts."""
    name, layout = problem.state_names[state], problem.layout
    if not name.isdigit():
        return name
    return layout.numbered_state_title(state, name)


def open_pair(run_view: RunView, state: int, action: int | None) -> int:
    """The pair whose sum is written out: that of the given action, or else the policy's."""
    choices = run_view.problem.choices
    return next(
        (p for p in choices.pairs_of(state) if choices.action[p] == action),
        int(run_view.policy[state]),
    )


def inspect(
    run_view: RunView,
    state: int,
    action: int | None,
    width: int,
    height: int,
    palette: Palette,
    name: str = "",
) -> Inspection:
    """`name` tells the run from another beside it."""
    estimate = run_view.estimate
    top = (
        last_move_lines(run_view, estimate, width, height, palette)
        if isinstance(estimate, LearnerEstimate)
        else []
    )
    if state == NONE or not run_view.problem.choices.pairs_of(state):
        title = "Not a state" if state == NONE else state_title(run_view.problem, state)
        text = (
            "The agent never stands here."
            if state == NONE
            else "The episode ends here, so it is worth 0."
        )
        return Inspection(
            [*top, heading(name + title, width, palette), *wrapped(text, width, palette.muted)]
        )
    top.append(
        heading(
            name + state_title(run_view.problem, state),
            width,
            palette,
            _aside(run_view, state, palette),
        )
    )
    pair, room = open_pair(run_view, state, action), height - len(top)
    if isinstance(estimate, PlannerEstimate):
        lines, draws_on = backup_lines(run_view, estimate, state, pair, width, room, palette)
        return Inspection(top + lines, draws_on)
    assert isinstance(estimate, LearnerEstimate)
    return Inspection(top + estimate_lines(run_view, estimate, state, pair, width, room, palette))


def _aside(run_view: RunView, state: int, palette: Palette) -> Line | None:
    if isinstance(run_view.estimate, LearnerEstimate):
        visits = int(run_view.estimate.visits[state])
        return line((counted(visits, "visit") if visits else "unvisited", palette.muted))
    if run_view.problem.approximate:
        return line(("estimated model", palette.warning))
    phase = (
        run_view.estimate.status.phase if isinstance(run_view.estimate, PlannerEstimate) else None
    )
    if phase and phase.name != "sweep":
        return line((phase.name, palette.accent))
    return None if run_view.snapshot.rounds > 1 else line(("←↑↓→ move", palette.muted))
