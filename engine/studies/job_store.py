"""Finished runs in one SQLite file, so that a kill can neither lose nor double one."""

import io
import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.files import make_folder, writing
from engine.plugins.used_files import are_unchanged
from engine.reports.figures.map_data import MapData
from engine.runs.curve import Columns
from engine.runs.measures import covers
from engine.runs.wanted import Wanted
from engine.studies.experiment import Job
from engine.studies.job import JobResult, shared_rounds

_SCHEMA = """
CREATE TABLE IF NOT EXISTS runs (key TEXT PRIMARY KEY, about TEXT, curves BLOB);
CREATE TABLE IF NOT EXISTS maps (key TEXT, moment INTEGER, arrays BLOB, PRIMARY KEY (key, moment));
"""
_DAMAGED = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_SHORT_CURVE = 50
"""Packing fewer points would save too little for its time."""


class JobStore:
    """A run is found by its key, so a study that was edited gets back those that still fit."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "runs.sqlite"

    def load(self, jobs: Iterable[Job]) -> dict[str, JobResult]:
        """Leaves out any run that is damaged, outdated, or lacks something which its job wants."""
        found = {}
        if self._path.exists():
            with suppress(InputError), self._transaction() as database:
                for job in jobs:
                    with suppress(ValueError, KeyError, TypeError, OSError, EOFError):
                        found[job.key] = _read(database, job)
        return found

    def keys(self) -> set[str]:
        return {key for (key,) in self._select("SELECT key FROM runs")}

    def outdated(self) -> set[str]:
        """Returns the keys of the runs for which a file of the user's has changed since."""
        query = "SELECT key, json_extract(about, '$.files') FROM runs WHERE json_valid(about)"
        rows = self._select(query)
        return {key for key, files in rows if files and not are_unchanged(json.loads(files))}

    def _select(self, query: str) -> list[tuple[str, ...]]:
        if self._path.exists():
            with suppress(InputError), self._transaction() as database:
                return database.execute(query).fetchall()
        return []

    def save(self, records: Sequence[JobResult]) -> None:
        """Failed runs are left out, so that they are tried again."""
        runs = [_row(record) for record in records if not record.failure]
        maps = (
            (record.key, moment, _packed_map(data))
            for record in records
            for moment, data in record.maps.items()
        )
        with self._transaction() as database:
            # Maps of other moments may be from before an edit to the user's code.
            edited = [(record.key,) for record in records if record.files]
            database.executemany("DELETE FROM maps WHERE key = ?", edited)
            database.executemany("INSERT OR REPLACE INTO runs VALUES (?, ?, ?)", runs)
            database.executemany("INSERT OR REPLACE INTO maps VALUES (?, ?, ?)", maps)

    def delete(self, keys: Iterable[str]) -> None:
        if not (rows := [(key,) for key in keys]):
            return
        with self._transaction() as database:
            database.executemany("DELETE FROM runs WHERE key = ?", rows)
            database.executemany("DELETE FROM maps WHERE key = ?", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """A damaged file is removed, so that the runs in it are made and saved again."""
        make_folder(self._path.parent)
        try:
            with closing(sqlite3.connect(self._path)) as database, database:
                database.executescript(f"{_SCHEMA} BEGIN;")
                yield database
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") in _DAMAGED:
                with writing(self._path):
                    self._path.unlink(missing_ok=True)
            raise InputError(f"Cannot write {self._path}: {error}.") from None


def _row(record: JobResult) -> tuple[str, str, bytes]:
    rounds = record.curve["round"]
    # A curve with a point at every round needs no list of its rounds.
    implied = "round" if rounds[-1] == len(rounds) - 1 else None
    curves = {name: _narrowed(points) for name, points in record.curve.items() if name != implied}
    about = {
        "summary": record.summary,
        "wanted": _packed_wanted(record.wanted),
        "files": record.files,
        "points": len(rounds),
        "curves": {name: points.dtype.str for name, points in curves.items()},
    }
    return record.key, json.dumps(about), b"".join([each.tobytes() for each in curves.values()])


def _packed_wanted(wanted: Wanted) -> list[str]:
    """Returns the entries that the file has for it: `error`, `error curve`, or `*` if usual."""
    usual = ["*"] if wanted.usual else []
    return [*usual, *wanted.finals, *(f"{name} curve" for name in wanted.curves)]


def _unpacked_wanted(entries: Sequence[str]) -> Wanted:
    words = [entry.partition(" ") for entry in entries if entry != "*"]
    finals = frozenset(name for name, _, kind in words if kind != "curve")
    curves = frozenset(name for name, _, kind in words if kind == "curve")
    return Wanted(finals, curves, "*" in entries)


def _narrowed(points: Floats) -> np.ndarray:
    """Returns a curve in a quarter of the space, if that changes no number, as with counts."""
    if len(points) < _SHORT_CURVE:
        return points
    with np.errstate(over="ignore"):
        narrow = points.astype(np.float16)
    return narrow if narrow.astype(np.float64).tobytes() == points.tobytes() else points


def _packed_map(data: MapData) -> bytes:
    content = io.BytesIO()
    for array in data:
        np.save(content, array)
    return content.getvalue()


def _read(database: sqlite3.Connection, job: Job) -> JobResult:
    """Raises an error unless the whole of the run is there."""
    [(text, curves)] = database.execute("SELECT about, curves FROM runs WHERE key = ?", (job.key,))
    about = json.loads(text)
    wanted, files = _unpacked_wanted(about["wanted"]), about.get("files", {})
    if not (covers(wanted, job.wanted) and are_unchanged(files)):
        raise KeyError(job.key)
    maps = {}
    for moment in job.moments:
        query = "SELECT arrays FROM maps WHERE key = ? AND moment = ?"
        [(arrays,)] = database.execute(query, (job.key, moment))
        content = io.BytesIO(arrays)
        maps[moment] = MapData(*(np.load(content) for _ in MapData._fields))
    curve = _unpacked_curves(curves, about["curves"], about["points"])
    return JobResult(job.key, about["summary"], curve, maps, wanted=wanted, files=files)


def _unpacked_curves(content: bytes, types: dict[str, str], points: int) -> Columns:
    columns = {"round": shared_rounds(np.arange(points, dtype=np.float64).tobytes())}
    offset = 0
    for name, dtype in types.items():
        stored = np.frombuffer(content, dtype, points, offset)
        columns[name], offset = stored.astype(np.float64), offset + stored.nbytes
    return columns
