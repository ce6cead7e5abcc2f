"""The game as it is shown: the table, with the pace of the cards and what the coach was asked."""

from dataclasses import replace

from engine.casino.deal import Deal
from engine.casino.options import COACHING
from engine.casino.players import Player
from engine.casino.table import Table
from engine.problems.casino.rules import SPLIT
from tui.render.casino.felt import Shown
from tui.render.casino.state import TableState
from tui.render.casino.story import refusal

PACES = (0.5, 1.0, 2.0, 5.0, 10.0, 100.0, 1000.0)
"""The speeds at which a policy can play, in moves a second."""
_MIN_WAIT, _FIRST_CARDS_WAIT, _CARD_WAIT = 0.1, 0.12, 0.35
"""Seconds."""
_FIRST_CARDS = 3


class Game:
    def __init__(self, table: Table, coaching: str) -> None:
        self.table = table
        self.pace = PACES[1]
        self.display = TableState(table, table.stats, table.latest, coaching)

    def settle(self) -> None:
        """Shows every card, and the record with them."""
        self._show(hidden=0, stats=self.table.stats, latest=self.table.latest, remark="")

    def say(self, remark: str) -> None:
        self._show(remark=remark)

    def deal(self) -> None:
        if self.table.in_play:
            self.say("Finish this hand first.")
            return
        self.table.deal_next(hinted=self.display.coaching == "hint")
        self._show(hinting=self.table.kind == "hinted")
        self._deal_out(None)

    def act(self, action: int) -> None:
        if not (deal := self._hand_in_play()):
            return
        if action in deal.situation.actions:
            self.table.act(action)
            self._deal_out(deal)
        else:
            self.say(refusal(deal, action))

    def step_policy(self) -> None:
        """Pauses the policy, and has it make one move."""
        self.run(False)
        self._move_policy()

    def _move_policy(self) -> None:
        before = self.table.in_play
        self.table.let_policy_move()
        self._deal_out(before)

    def hint(self) -> None:
        if self._hand_in_play():
            self.table.take_help()
            self._show(hinting=True)

    def explain(self) -> None:
        """Explains the current state. After a hand, each call explains the next move made."""
        deal = self.table.deal
        if not deal or (deal.over and not deal.decisions):
            self.say("There is no move to explain.")
            return
        self.table.take_help()
        states = [d.state for d in self.table.coach.review(deal)] if deal.over else [deal.state]
        turns = [None, *dict.fromkeys(states)]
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
        if not ((shown := self.display.shown) and shown.hidden):
            return move
        card = _FIRST_CARDS_WAIT if shown.size < _FIRST_CARDS else _CARD_WAIT
        return min(card, move or card)

    def tick(self, waited: float) -> None:
        """Advances the game. After a long wait, as on a slow link, a policy makes more moves."""
        if self.display.hidden > 1:
            self._show(hidden=self.display.hidden - 1)
        elif self.display.hidden:
            self.settle()
        elif self.display.running and self.pace * _MIN_WAIT < 1:
            self._move_policy()
        elif self.display.running:
            for _ in range(round(self.pace * min(waited, 1))):
                self.table.let_policy_move()
            self._show(explained=None)
            self.settle()

    def _hand_in_play(self) -> Deal | None:
        if not self.table.in_play:
            self.say("No hand is in play. Press space to deal.")
        return self.table.in_play

    def _deal_out(self, before: Deal | None) -> None:
        """Shows the first new card, or the parting of a pair. The rest follow one by one."""
        deal = self.table.deal
        assert deal
        new_cards = Shown(deal).size - (Shown(before).size if before else 0)
        parted = before is not None and deal.decisions[-1].action == SPLIT
        self._show(hidden=new_cards if parted else max(0, new_cards - 1), explained=None)
        if not self.display.hidden:
            self.settle()

    def _show(self, **changes: object) -> None:
        self.display = replace(self.display, **changes)  # type: ignore[arg-type]
