"""The player's current record. It is kept in memory whenever the store cannot be used."""

from collections import deque
from collections.abc import Callable
from functools import partial

from engine.casino.coach import coach_for
from engine.casino.deal import Deal, Kind
from engine.casino.statistics import HandStats
from engine.casino.table import MAX_LATEST, Finished
from engine.errors import InputError
from tui.store.hands import HandStore


class HandLedger:
    def __init__(self, rules: str) -> None:
        self.stats = HandStats(coach_for(rules))
        self.latest: deque[Finished] = deque(maxlen=MAX_LATEST)
        self.trouble = ""
        """Why hands are not being saved. They are saved once the store works again."""
        self._store = HandStore(rules)
        self._unsaved: deque[Callable[[], None]] = deque()
        self._readable = False
        self._save()

    def claim(self) -> dict[str, Deal]:
        try:
            return self._store.claim() if self._readable else {}
        except InputError as error:
            self.trouble = str(error)
            return {}

    def hold(self, ticket: str, deal: Deal) -> None:
        self._write(partial(self._store.hold, ticket, deal))

    def add(self, deal: Deal, kind: Kind, ticket: str | None) -> None:
        self.latest.appendleft(Finished(deal, kind))
        if kind == "plain":
            self.stats = self.stats.plus(deal)
        self._write(partial(self._store.add, deal, kind, ticket))
        self._try(self._reload)

    def begin_anew(self) -> None:
        self.stats = HandStats(self.stats.coach)
        self.latest.clear()
        self._write(self._store.begin_record)

    def close(self) -> None:
        if self._unsaved:
            self._save()
        self._store.database.close()

    def _write(self, write: Callable[[], None]) -> None:
        self._unsaved.append(write)
        self._save()

    def _save(self) -> None:
        self.trouble = ""
        if not self._readable:
            self._try(self._reload)
        while self._unsaved and self._try(self._unsaved[0]):
            self._unsaved.popleft()

    def _try(self, work: Callable[[], None]) -> bool:
        if not self.trouble:
            try:
                work()
            except InputError as error:
                self.trouble = str(error)
        return not self.trouble

    def _reload(self) -> None:
        """Reads the record again if another copy of the app has added to it or begun a new one."""
        if self._store.database.has_changed():
            records = self._store.records()
            record = records[-1].id if records else None
            stats, latest = self._store.stats(record), self._store.played(record, MAX_LATEST)
            if self._unsaved:
                self._store.database.close()  # It then counts as changed again after the save.
            else:
                self.stats = stats
                self.latest.clear()
                self.latest.extendleft(Finished(deal, kind) for _, kind, deal in latest)
        self._readable = True
