"""The board's cursor: moving it, following the run, and inspecting the state under it."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from engine.algorithm import UNITS
from engine.arrays import NONE
from engine.debugger.session import Session, Task
from engine.errors import InputError
from tui.actions import ARROW_KEYS, Action
from tui.render.boards.board import Board, BoardView
from tui.screens.debugger.feature import MAP_PANES, Feature

_PAGE_ROWS = 10
_MAX_FOLLOWED_RATE = 60
"""Moves or backups a second. The eye cannot follow a faster cursor."""


class _Detour(NamedTuple):
    """The view before the cursor followed the run into another slice, and the view after."""

    board: Board
    before: BoardView
    after: BoardView


class StateCursor(Feature):
    _detour: _Detour | None = None

    def actions(self) -> list[Action]:
        why = "to see why a state has its value and its arrow"
        arrows = [
            Action(
                keys,
                "cursor",
                f"Move the cursor {way.name}, {why}.",
                partial(self._move, *way.step),
            )
            for way, keys in ARROW_KEYS.items()
        ]
        return [
            *arrows,
            Action(
                "t",
                "turned",
                "Go back to where the arrow under the cursor last turned.",
                self._back_to_action_change,
                5,
            ),
            Action(
                "tab",
                "action",
                "Open the next action's sum, and light up what it draws on.",
                partial(self._open_action, 1),
            ),
            Action(
                "shift+tab", "action", "Open the action before.", partial(self._open_action, -1)
            ),
            Action(
                "pagedown",
                "page down",
                "Move far down, or scroll the full-height inspector.",
                partial(self._page, 1),
            ),
            Action(
                "pageup",
                "page up",
                "Move far up, or scroll the full-height inspector.",
                partial(self._page, -1),
            ),
            *self._board_actions(),
        ]

    def _board_actions(self) -> list[Action]:
        """Returns the keys that only this kind of board has."""
        return [
            Action(
                key.keys,
                key.name,
                key.help,
                partial(self.viewer.change_board, key.change),
                key.rank,
            )
            for key in self.viewer.board.own_keys()
        ]

    def clicked(self, pane: str, x: int, y: int) -> Action | None:
        if pane not in MAP_PANES:
            return None
        return Action.unbound(
            "cursor", partial(self.viewer.change_board, self.viewer.board.click, x, y)
        )

    def wheeled(self, pane: str, down: int) -> Action:
        if pane in MAP_PANES:
            return Action.unbound(
                "wheel", partial(self.viewer.change_board, self.viewer.board.move, down, 0)
            )
        return Action.unbound("wheel", partial(self._scroll, down))

    def frame_arrived(self, moved: bool) -> None:
        """Moves the cursor to the state that just changed, if the run is slow enough to follow."""
        runner, view = self.run.runner, self.run.view
        rate = runner.speed.rate(view.snapshot.ticks, 0)
        slow = runner.speed.unit == "tick" and rate <= _MAX_FOLLOWED_RATE
        self.viewer.state.show_agent = slow or not runner.running
        follows = slow if runner.running else self.run.unit == "tick"
        if not moved:
            return
        self._end_detour()
        before = self.viewer.state.board_view
        self._follow(follows)
        after = self.viewer.state.board_view
        self._detour = (
            _Detour(self.viewer.board, before, after) if after.slice != before.slice else None
        )

    def _end_detour(self) -> None:
        """Returns to the user's own slice, so that a fast run is not left in the agent's last."""
        if not self._detour:
            return
        (board, own, left), now = self._detour, self.viewer.state.board_view
        if board is self.viewer.board and (now.slice, now.cursor) == (left.slice, left.cursor):
            back = replace(now, slice=own.slice, cursor=own.cursor, focus=own.focus)
            self.viewer.state.board_view = back

    def _follow(self, closely: bool) -> None:
        runner, view = self.run.runner, self.run.view
        if not closely:
            # A run that is paused in mid-episode shows its agent, unless the user looks elsewhere.
            paused = not (runner.running or (self.run.frame and self.run.frame.travelling))
            if (
                paused
                and not self.viewer.state.board_view.moved
                and view.estimate.agent_state != NONE
            ):
                self.viewer.follow(view.estimate.agent_state)
            return
        if view.estimate.last_state != NONE:
            self.viewer.follow(view.estimate.last_state)
        if view.estimate.agent_state != NONE:
            self.viewer.reveal(view.estimate.agent_state)

    def _move(self, down: int, right: int) -> None:
        self.viewer.change_board(self.viewer.board.move, down, right)
        if self.viewer.state.view != "action":
            self.viewer.state.action = None

    def _open_action(self, by: int) -> None:
        self.viewer.state.action = self.viewer.body().next_action(by)
        self.viewer.state.board_view = replace(self.viewer.state.board_view, moved=True)

    def _scroll(self, down: int) -> None:
        self.viewer.state.scroll += down

    def _page(self, down: int) -> None:
        if self.viewer.state.focus == "why":
            self._scroll(_PAGE_ROWS * down)
        else:
            self.viewer.change_board(self.viewer.board.move, _PAGE_ROWS * down, 0)

    def _back_to_action_change(self) -> None:
        problem, state = self.run.view.problem, self.viewer.body().state
        if state == NONE or not problem.choices.pairs_of(state):
            raise InputError("There is no arrow under the cursor.")

        def task(session: Session) -> Task:
            run = session.run
            # Another problem may have opened since.
            if problem in (run.problem, run.problem.at_move(run.process.ticks)):
                yield from session.back_to_action_change(state)

        self.run.unit = "round"
        self.run.runner.do(task)
        self.host.tell(
            f"The arrow at {problem.state_names[state]} last turned in this "
            f"{UNITS[self.run.family].round}. Press b to see it before, and n after."
        )
