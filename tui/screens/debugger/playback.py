"""What moves by itself in Step and Watch: the cursor that follows the run, and a rollout."""

from typing import TYPE_CHECKING

from engine.learners.estimate import LearnerEstimate
from engine.planners.estimate import PlannerEstimate
from tui.render.debugger.body import has_cart
from tui.terminal.flow_control import SHORTEST_FRAME
from tui.widgets.debouncer import Debouncer

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen

_FOLLOWABLE = 60
"""Moves a second."""
_CART_MOVES = 4
"""In each frame, which is about real time."""


def follow(lab: "DebuggerScreen", moved: bool) -> None:
    """At a pace that the eye can keep, the cursor goes to the state that just changed."""
    assert lab.board
    runner, snapshot, estimate = lab.runner, lab.run_view.snapshot, lab.run_view.estimate
    slow = runner.speed.unit == "tick" and runner.speed.rate(snapshot.ticks, 0) <= _FOLLOWABLE
    lab.viewing.show_agent = slow or not runner.running
    if not (moved and (slow if runner.running else lab.unit == "tick")):
        return
    if isinstance(estimate, PlannerEstimate) and estimate.cursor:
        lab.board.follow(int(estimate.order[estimate.cursor - 1]))
    elif isinstance(estimate, LearnerEstimate) and snapshot.ticks:
        lab.board.follow(estimate.last.state)
        if estimate.clock.length:
            lab.board.reveal(estimate.clock.state)


class Playback:
    """Shows a rollout move by move."""

    def __init__(self, lab: "DebuggerScreen") -> None:
        self._lab, self._seed, self._from_the_start = lab, 1, False
        self._later = Debouncer(lab, self._play_on)

    @property
    def playing(self) -> bool:
        viewing = self._lab.viewing
        return bool(viewing.rollout and viewing.played < len(viewing.rollout.moves))

    def turn_to(self, view: str) -> None:
        """Going from the rollout view to itself plays another episode."""
        viewing = self._lab.viewing
        if "rollout" in (view, viewing.view):
            self._seed += view == viewing.view
            viewing.rollout, self._from_the_start = None, True
            self._lab.runner.roll_out(self._seed if view == "rollout" else 0)

    def take(self) -> None:
        """The newest frame's rollout, unless a cart is still in the middle of the last."""
        lab, viewing, rollout = self._lab, self._lab.viewing, self._lab.run_view.rollout
        cart = has_cart(lab.run_view.problem.layout)
        if rollout and rollout is not viewing.rollout:
            if self.playing and cart and lab.runner.running:
                return
            viewing.rollout = rollout
            viewing.played = 0 if self._from_the_start or cart else len(rollout.moves)
            self._from_the_start = False
            self._play_on()

    def _play_on(self) -> None:
        lab, viewing = self._lab, self._lab.viewing
        if not (lab.board and (rollout := viewing.rollout) and self.playing):
            return
        moves = _CART_MOVES if has_cart(lab.board.problem.layout) else 1 + len(rollout.moves) // 50
        viewing.played = min(viewing.played + moves, len(rollout.moves))
        lab.board.follow(rollout.moves[viewing.played - 1].state)
        self._later(max(SHORTEST_FRAME, lab.shell.pacer.backlog))
        lab.redraw()
