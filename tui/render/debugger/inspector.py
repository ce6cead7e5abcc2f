"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

from collections.abc import Callable
from typing import Any, NamedTuple

from engine.algorithm import Family
from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from engine.planners.estimate import PlannerEstimate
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
    """Returns a state's name, with a noun before it if the name is only a number."""
    name, layout = problem.state_names[state], problem.layout
    if not name.isdigit():
        return name
    return layout.numbered_state_title(state, name)


def open_pair(run_view: RunView, state: int, action: int | None) -> int:
    """Returns the pair whose sum is written out: the chosen action's, or else the policy's."""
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
    """Returns the inspector's lines. `name` tells the run apart from another beside it."""
    estimate, parts = run_view.estimate, _PARTS[run_view.algorithm.family]
    top = parts.last_update(run_view, estimate, width, height, palette)
    if state == NONE or not run_view.problem.choices.pairs_of(state):
        title = "Not a state" if state == NONE else state_title(run_view.problem, state)
        text = (
            "The agent never stands here."
            if state == NONE
            else "The episode ends here, so its value is 0."
        )
        return Inspection(
            [*top, heading(name + title, width, palette), *wrapped(text, width, palette.muted)]
        )
    title = name + state_title(run_view.problem, state)
    top.append(heading(title, width, palette, parts.note(run_view, estimate, state, palette)))
    pair, room = open_pair(run_view, state, action), height - len(top)
    lines, draws_on = parts.actions(run_view, estimate, state, pair, width, room, palette)
    return Inspection(top + lines, draws_on)


def _planner_note(
    run_view: RunView, estimate: PlannerEstimate, state: int, palette: Palette
) -> Line | None:
    if run_view.problem.approximate:
        return line(("estimated model", palette.warning))
    phase = estimate.status.phase
    if phase and phase.name != "sweep":
        return line((phase.name, palette.accent))
    return None if run_view.snapshot.rounds > 1 else line(("←↑↓→ move", palette.muted))


def _learner_note(
    run_view: RunView, estimate: LearnerEstimate, state: int, palette: Palette
) -> Line:
    visits = int(estimate.visits[state])
    return line((counted(visits, "visit") if visits else "unvisited", palette.muted))


class _Parts(NamedTuple):
    """How one family fills the inspector. Each part takes that family's own estimate."""

    last_update: Callable[[RunView, Any, int, int, Palette], list[Line]]
    """The lines above the state's heading."""
    note: Callable[[RunView, Any, int, Palette], Line | None]
    """The note in the state's heading."""
    actions: Callable[
        [RunView, Any, int, int, int, int, Palette], tuple[list[Line], frozenset[int]]
    ]
    """The lines below the heading, and the states whose values they use."""


_PARTS: dict[Family, _Parts] = {
    "planner": _Parts(lambda *_: [], _planner_note, backup_lines),
    "learner": _Parts(
        last_move_lines, _learner_note, lambda *args: (estimate_lines(*args), frozenset())
    ),
}
