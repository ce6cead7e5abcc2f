"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

from dataclasses import dataclass, replace

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from engine.planners.estimate import PlannerEstimate
from engine.problem import Problem
from tui.render.debugger.backup import action_lines, states_read, sum_lines
from tui.render.debugger.update import estimate_lines, last_move_lines
from tui.render.numbers import counted
from tui.render.palette import Palette
from tui.render.text import Line, heading, line, wrapped

_MIN_ACTION_ROWS, _MIN_UPDATE_ROWS = 7, 5
_FULL_HEIGHT = 1000
_NOT_A_STATE = "The agent never stands here."
_TERMINAL = "The episode ends here, so its value is 0."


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


def draws_on(run_view: RunView, state: int, action: int | None) -> frozenset[int]:
    """Returns the states whose values a planner's open action reads."""
    if run_view.algorithm.learns or not _has_actions(run_view.problem, state):
        return frozenset()
    return states_read(run_view, open_pair(run_view, state, action))


def _has_actions(problem: Problem, state: int) -> bool:
    return state != NONE and bool(problem.choices.pairs_of(state))


@dataclass(frozen=True)
class Inspector:
    """Draws a state's `actions` and the arithmetic of an `update`, each under a heading."""

    run_view: RunView
    state: int
    action: int | None
    """The open action, or None for the policy's."""
    palette: Palette
    marker: str = ""
    """Tells the run apart from another beside it."""

    def stacked(self, width: int, height: int) -> list[Line]:
        """Returns both parts, one above the other. The actions take half of the rows at most.

        If only one fits, it is the update while the user teaches a learner, and else the actions.
        """
        top = self.actions(width, max(_MIN_ACTION_ROWS, height // 2))
        if height - len(top) - 1 < _MIN_UPDATE_ROWS:
            teaching = self.run_view.driven and self.run_view.driven.teaches
            return self.update(width, height) if teaching else self.actions(width, height)
        below = self.update(width, height - len(top) - 1)
        return [*top, [], *below] if below else top

    def in_full(self, width: int) -> list[Line]:
        """Returns every action's value and, for a planner, every action's sum."""
        lines = self.stacked(width, _FULL_HEIGHT)
        if self.run_view.algorithm.learns or not _has_actions(self.run_view.problem, self.state):
            return lines
        choices, opened = self.run_view.problem.choices, self._pair
        for pair in choices.pairs_of(self.state):
            if pair != opened and len(lines) < _FULL_HEIGHT:
                other = replace(self, action=int(choices.action[pair]))
                lines += [[], *other.update(width, _FULL_HEIGHT, notes=False)]
        return lines

    @property
    def _pair(self) -> int:
        return open_pair(self.run_view, self.state, self.action)

    def actions(self, width: int, height: int) -> list[Line]:
        run_view, state, palette = self.run_view, self.state, self.palette
        estimate = run_view.estimate
        title = "Not a state" if state == NONE else state_title(run_view.problem, state)
        title = self.marker + title
        if not _has_actions(run_view.problem, state):
            text = _NOT_A_STATE if state == NONE else _TERMINAL
            return [heading(title, width, palette), *wrapped(text, width, palette.muted)]
        place = state, self._pair, width, height - 1, palette
        if isinstance(estimate, PlannerEstimate):
            note = _planner_note(run_view, estimate, palette)
            return [heading(title, width, palette, note), *action_lines(run_view, estimate, *place)]
        assert isinstance(estimate, LearnerEstimate)
        note = _learner_note(estimate, state, palette)
        return [heading(title, width, palette, note), *estimate_lines(run_view, estimate, *place)]

    def update(self, width: int, height: int, notes: bool = True) -> list[Line]:
        run_view, estimate, palette = self.run_view, self.run_view.estimate, self.palette
        if isinstance(estimate, LearnerEstimate):
            return last_move_lines(run_view, estimate, width, height, palette)
        assert isinstance(estimate, PlannerEstimate)
        if not _has_actions(run_view.problem, self.state):
            return []
        return sum_lines(run_view, estimate, self.state, self._pair, width, height, palette, notes)


def _planner_note(run_view: RunView, estimate: PlannerEstimate, palette: Palette) -> Line | None:
    if run_view.problem.approximate:
        return line(("estimated model", palette.warning))
    phase = estimate.status.phase
    if phase and phase.name != "sweep":
        return line((phase.name, palette.accent))
    return None


def _learner_note(estimate: LearnerEstimate, state: int, palette: Palette) -> Line:
    visits = int(estimate.visits[state])
    return line((counted(visits, "visit") if visits else "unvisited", palette.muted))
