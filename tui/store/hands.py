"""The blackjack hands on disk, in SQLite. Every call is one transaction."""

import sqlite3
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from engine.casino.coach import coach_for
from engine.casino.deal import DECK, Deal, Kind
from engine.casino.statistics import HandStats, zero_counts
from engine.problems.blackjack import ACTIONS
from tui.store import copies
from tui.store.database import Database


class RecordInfo(NamedTuple):
    """One record. Those of a set of rules are numbered from 1, and the last is the current one."""

    id: int
    began: str
    hands: int
    practice: int


class Played(NamedTuple):
    when: str
    kind: Kind
    deal: Deal


class HandStore:
    """The hands played under one set of rules."""

    def __init__(self, rules: str) -> None:
        self.rules, self.database, self._coach = rules, Database(), coach_for(rules)
        self._locks = self.database.path.with_name("playing")

    def records(self) -> list[RecordInfo]:
        with self.database.transaction() as db:
            rows = db.execute(
                "SELECT id, began,"
                " (SELECT count(*) FROM hands WHERE record = r.id AND kind = 'plain'),"
                " (SELECT count(*) FROM hands WHERE record = r.id AND kind != 'plain')"
                " FROM records r WHERE rules = ? ORDER BY id",
                [self.rules],
            )
            return [RecordInfo(*row) for row in rows]

    def stats(self, record: int | None) -> HandStats:
        """Returns the statistics of a record's plain hands."""
        states = {name: state for state, name in enumerate(self._coach.problem.state_names)}
        counts = zero_counts()
        with self.database.transaction() as db:
            query = "SELECT state, action, times FROM choices WHERE record = ?"
            for state, action, times in db.execute(query, [record]):
                counts[states[state], ACTIONS.index(action)] = times
            query = "SELECT reward FROM hands WHERE record = ? AND kind = 'plain' ORDER BY id"
            rewards = np.fromiter((row[0] for row in db.execute(query, [record])), np.float64)
            return HandStats(self._coach, np.asarray_chkfinite(rewards), counts)

    def played(self, record: int | None) -> list[Played]:
        query = "SELECT played, kind, player, dealer, actions FROM hands WHERE record = ?"
        with self.database.transaction() as db:
            rows = db.execute(f"{query} ORDER BY id", [record])
            return [Played(when, kind, _deal(*texts)) for when, kind, *texts in rows]

    def unfinished(self) -> int:
        with self.database.transaction() as db:
            query = "SELECT count(*) FROM unfinished WHERE rules = ?"
            return int(db.execute(query, [self.rules]).fetchone()[0])

    def claim(self) -> dict[str, Deal]:
        """Take over the unfinished hands, apart from those that another copy is playing."""
        query = "SELECT ticket, process, player, dealer, actions FROM unfinished WHERE rules = ?"
        with self.database.transaction(writing=True) as db:
            rows = db.execute(query, [self.rules]).fetchall()
            others = copies.others_playing(self._locks)
            free = {ticket: _deal(*texts) for ticket, by, *texts in rows if by not in others}
            for ticket, deal in free.items():
                if deal.over:
                    raise ValueError(ticket)
                self._hold(db, ticket, deal)
        return free

    def hold(self, ticket: str, deal: Deal) -> None:
        with self.database.transaction(writing=True) as db:
            self._hold(db, ticket, deal)

    def _hold(self, db: sqlite3.Connection, ticket: str, deal: Deal) -> None:
        row = (ticket, self.rules, copies.enter(self._locks), *texts_of(deal))
        db.execute("REPLACE INTO unfinished VALUES (?, ?, ?, ?, ?, ?)", row)

    def add(self, deal: Deal, kind: Kind, ticket: str | None) -> None:
        names = self._coach.problem.state_names
        with self.database.transaction(writing=True) as db:
            query = "SELECT max(id) FROM records WHERE rules = ?"
            record = db.execute(query, [self.rules]).fetchone()[0] or self._begin(db)
            row = (record, kind, _now(), *texts_of(deal), deal.reward(self.rules))
            db.execute("INSERT INTO hands VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute("DELETE FROM unfinished WHERE ticket = ?", [ticket])
            db.executemany(
                "INSERT INTO choices VALUES (?, ?, ?, 1)"
                " ON CONFLICT (record, state, action) DO UPDATE SET times = times + 1",
                [(record, names[s], ACTIONS[a]) for s, a in deal.decisions if kind == "plain"],
            )

    def begin_record(self) -> None:
        with self.database.transaction(writing=True) as db:
            self._begin(db)

    def _begin(self, db: sqlite3.Connection) -> int | None:
        return db.execute("INSERT INTO records VALUES (NULL, ?, ?)", [self.rules, _now()]).lastrowid


def texts_of(deal: Deal) -> tuple[str, str, str]:
    """Returns both sides' cards and the actions, as in `Ah 5s 4d`, `Kc 9c` and `hit stick`."""
    player, dealer = (" ".join(map(str, cards)) for cards in (deal.player, deal.dealer))
    return player, dealer, " ".join(ACTIONS[action] for action in deal.actions)


def _deal(player: str, dealer: str, actions: str) -> Deal:
    ours, theirs = (tuple(DECK[name] for name in cards.split(" ")) for cards in (player, dealer))
    deal = Deal(ours, theirs, tuple(map(ACTIONS.index, actions.split())))
    _ = deal.decisions if deal.over else (deal.decisions, deal.state)  # Raises if impossible.
    return deal


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
