"""The game as it is shown: the table, with the dealer's pace and what the coach was asked."""

from dataclasses import replace

from engine.casino.options import COACHING
from engine.casino.players import Player
from engine.casino.table import Table
from tui.render.casino.state import TableState

PACES = (0.5, 1.0, 2.0, 5.0, 10.0, 100.0, 1000.0)
"""The speeds at which a policy can play, in moves a second."""
_MIN_WAIT, _DEALER_WAIT = 0.1, 0.35
"""Seconds."""


class Game:
    def __init__(self, table: Table, coaching: str) -> None:
        self.table = table
        self.pace = PACES[1]
        self.display = TableState(table, table.stats, [], coaching)

    def settle(self) -> None:
        """Show the dealer's whole hand, and the record with it."""
        table = self.table
        self._show(hidden=0, stats=table.stats, latest=list(table.latest), remark="")

    def say(self, remark: str) -> None:
        self._show(remark=remark)

    def deal(self) -> None:
        if self.table.in_play:
            self.say("Finish this hand first: h hits, s sticks.")
            return
        self.table.deal_next(hinted=self.display.coaching == "hint")
        self._show(hinting=self.table.kind == "hinted", explained=None)

    def act(self, action: int) -> None:
        if self._has_hand():
            self.table.act(action)
            self._moved()

    def step_policy(self) -> None:
        self.table.let_policy_move()
        self._moved()

    def hint(self) -> None:
        if self._has_hand():
            self.table.take_help()
            self._show(hinting=True)

    def explain(self) -> None:
        """Explains the current state. After a hand, each call explains the next move made."""
        if not (deal := self.table.deal):
            self.say("There is no hand to explain yet.")
            return
        self.table.take_help()
        states = [d.state for d in self.table.coach.review(deal)] if deal.over else [deal.state]
        turns = [None, *states]
        self._show(explained=turns[(turns.index(self.display.explained) + 1) % len(turns)])

    def switch_coaching(self) -> None:
        ways = list(COACHING)
        coaching = ways[(ways.index(self.display.coaching) + 1) % len(ways)]
        self._show(coaching=coaching)
        if coaching == "hint" and self.table.in_play and not self.display.hinting:
            self.say("Hints begin with the next hand. For one now, press i.")

    def seat(self, player: Player | None, drill: bool = False) -> None:
        self.table.seat(player, drill)
        self._show(hinting=False, explained=None, running=player is not None)
        self.settle()

    def run(self, running: bool) -> None:
        self._show(running=running)

    def shift_pace(self, by: int) -> None:
        self.pace = PACES[min(max(PACES.index(self.pace) + by, 0), len(PACES) - 1)]

    @property
    def wait(self) -> float | None:
        """Seconds until the next `tick`, or None while nothing moves by itself."""
        move = max(_MIN_WAIT, 1 / self.pace) if self.display.running else None
        return min(_DEALER_WAIT, move or _DEALER_WAIT) if self.display.hidden else move

    def tick(self, waited: float) -> None:
        """Advances the game. After a long wait, as on a slow link, a policy makes more moves."""
        if self.display.hidden > 1:
            self._show(hidden=self.display.hidden - 1)
        elif self.display.hidden:
            self.settle()
        elif self.display.running:
            hurried = self.pace * _MIN_WAIT >= 1
            for _ in range(round(self.pace * min(waited, 1)) if hurried else 1):
                self.step_policy()
            if hurried:
                self.settle()

    def _has_hand(self) -> bool:
        if not self.table.in_play:
            self.say("No hand is in play. Press space to deal.")
        return self.table.in_play is not None

    def _moved(self) -> None:
        """The hidden card turns at once, and those that the dealer draws follow one by one."""
        hidden = max(0, len(self.table.deal.dealer) - 2) if self.table.deal else 0
        self._show(hidden=hidden, explained=None)
        if not hidden:
            self.settle()

    def _show(self, **changes: object) -> None:
        self.display = replace(self.display, **changes)  # type: ignore[arg-type]
