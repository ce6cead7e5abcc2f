"""Showing a rollout move by move."""

from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.debugger.viewer import Viewer
from tui.screens.host import Host
from tui.terminal.flow_control import SHORTEST_FRAME, Pacer

_ANIMATED_MOVES = 4
"""Moves in each frame of an animation. For CartPole this is about real time."""
_MAX_FRAMES = 50
"""A longer rollout is shown several moves at a time."""


class Playback(Feature):
    def __init__(self, host: Host, run: LiveRun, viewer: Viewer, pacer: Pacer) -> None:
        self._host = host
        self._run = run
        self._viewer = viewer
        self._pacer = pacer
        self._seed = 1
        self._from_the_start = False
        self._advance_later = host.debounced(self._advance)

    @property
    def playing(self) -> bool:
        state = self._viewer.state
        return bool(state.rollout and state.played < len(state.rollout.moves))

    def show_view(self, name: str) -> None:
        """Switches to a view. Choosing the rollout view again plays another episode."""
        state = self._viewer.state
        if "rollout" in (name, state.view):
            if name == state.view:
                self._seed += 1
            state.rollout = None
            self._from_the_start = True
            self._run.runner.roll_out(self._seed if name == "rollout" else 0)
        if name == "rollout":
            state.companion = "inspector"  # The episode's moves are listed in its place.
        state.view = name

    def frame_arrived(self, moved: bool) -> None:
        """Takes the new rollout, unless an animation of the last one is still playing."""
        state, rollout = self._viewer.state, self._run.view.rollout
        if not rollout or rollout is state.rollout:
            return
        animated = self._viewer.board.animates
        if self.playing and animated and self._run.runner.running:
            return
        state.rollout = rollout
        state.played = 0 if self._from_the_start or animated else len(rollout.moves)
        self._from_the_start = False
        self._advance()

    def _advance(self) -> None:
        state = self._viewer.state
        if not (state.rollout and self.playing):
            return
        moves = state.rollout.moves
        animated = self._viewer.board.animates
        stride = _ANIMATED_MOVES if animated else 1 + len(moves) // _MAX_FRAMES
        state.played = min(state.played + stride, len(moves))
        self._viewer.follow(moves[state.played - 1].state)
        self._advance_later(max(SHORTEST_FRAME, self._pacer.backlog))
        self._host.redraw()
