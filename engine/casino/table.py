"""The run of play: who is in the seat, what is dealt next, and which hands count.

A plain hand, once dealt, leaves the ledger only by being finished unaided. Whatever interrupts it,
be that a hint, a drill or quitting, it comes back as it stood. So no bad hand can be dodged.
"""

from collections import deque
from random import Random
from typing import NamedTuple, Protocol
from uuid import uuid4

from engine.casino.deal import Deal, Kind, new_deal
from engine.casino.drill import Drill
from engine.casino.players import Player
from engine.casino.statistics import HandStats
from engine.problems.blackjack import HIT, STICK

HANDS_BEFORE_RETURN = 2
"""So many plain hands pass before one that was helped comes back."""
_LATEST = 40


class Ledger(Protocol):
    """Keeps a player's hands. A ticket names a plain hand for as long as it is unfinished."""

    account: HandStats

    def claim(self) -> dict[str, Deal]:
        """The hands that were left unfinished, by ticket."""

    def hold(self, ticket: str, deal: Deal) -> None: ...

    def add(self, deal: Deal, kind: Kind, ticket: str | None) -> None: ...


class _Owed(NamedTuple):
    due: int
    """The number of plain deals after which it comes back."""
    ticket: str
    deal: Deal


class Table:
    def __init__(self, ledger: Ledger, seed: int | None = None) -> None:
        self.ledger, self.coach = ledger, ledger.account.coach
        self.deal: Deal | None = None
        self.kind: Kind = "plain"
        self.returned = False
        """Whether the hand on the table has been dealt before."""
        self.will_return = False
        self.drill: Drill | None = None
        self.seated: Player | None = None
        self.latest: deque[tuple[Deal, Kind]] = deque(maxlen=_LATEST)
        self._random, self._seat_account = Random(seed), HandStats(self.coach)
        self._ticket: str | None = None
        self._plain_deals = 0
        self._owed = [_Owed(0, ticket, deal) for ticket, deal in ledger.claim().items()]
        if self._owed:
            self.deal_next()

    @property
    def in_play(self) -> Deal | None:
        """The hand on the table, if it waits for a move."""
        return self.deal if self.deal and not self.deal.over else None

    @property
    def account(self) -> HandStats:
        """Of whoever is in the seat."""
        return self._seat_account if self.seated else self.ledger.account

    def deal_next(self, hinted: bool = False) -> None:
        self._clear()
        if self.drill:
            self.kind, self.deal = "drilled", self.drill.deal(self._random)
        elif self.seated or hinted:
            self.kind, self.deal = "policy" if self.seated else "hinted", new_deal(self._random)
        else:
            self.returned = bool(self._owed) and min(self._owed).due <= self._plain_deals
            if self.returned:
                self._owed.remove(owed := min(self._owed))
                _, self._ticket, self.deal = owed
            else:
                self._ticket, self.deal = uuid4().hex, new_deal(self._random)
                self.ledger.hold(self._ticket, self.deal)
            self._plain_deals += 1

    def act(self, action: int) -> None:
        if not self.in_play:
            return
        self.deal = deal = self.in_play.after(action, self._random)
        if self.drill:
            self.drill.mark(deal.decisions[-1])
        if not deal.over:
            if self._ticket:
                self.ledger.hold(self._ticket, deal)
            return
        self.latest.appendleft((deal, self.kind))
        if self.seated:
            self._seat_account = self._seat_account.plus(deal)
        else:
            self.ledger.add(deal, self.kind, self._ticket)
        self._ticket = None

    def let_policy_move(self) -> None:
        if self.seated and self.in_play:
            hits = self._random.random() < self.seated.policy[self.in_play.state, HIT]
            self.act(HIT if hits else STICK)
        else:
            self.deal_next()

    def take_help(self) -> None:
        """A plain hand in play goes on as practice."""
        if self._ticket:
            self._put_aside(HANDS_BEFORE_RETURN)
            self.kind, self.will_return = "hinted", True

    def seat(self, player: Player | None, drill: bool = False) -> None:
        """A policy, or else the player, who may drill."""
        self._clear()
        if player or self.seated:
            self.latest.clear()
        self.seated, self._seat_account = player, HandStats(self.coach)
        self.drill = Drill(self.ledger.account) if drill else None

    def _clear(self) -> None:
        self._put_aside(0)
        self.deal, self.kind, self.returned, self.will_return = None, "plain", False, False

    def _put_aside(self, hands: int) -> None:
        if self._ticket and self.deal:
            self._owed.append(_Owed(self._plain_deals + hands, self._ticket, self.deal))
        self._ticket = None
