"""Which copies of the app are playing, on this machine or on another that shares the folder.

Each holds a lock on an empty file of its own, which the system releases however the copy ends.
The locks are SQLite's, so they work wherever the store does. Call these functions only while
writing to the store, or one copy could remove a file that another has made but not yet locked.
"""

import atexit
import secrets
import sqlite3
from contextlib import closing
from pathlib import Path

_THIS_COPY = secrets.randbits(63)


def enter(folder: Path) -> int:
    """Marks this copy as playing until it exits, and returns its number."""
    path = folder / f"{_THIS_COPY}.lock"
    if not path.exists():
        folder.mkdir(exist_ok=True)
        lock = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        atexit.register(lock.close)
        lock.execute("PRAGMA journal_mode = OFF")
        lock.execute("BEGIN EXCLUSIVE")
    return _THIS_COPY


def others_playing(folder: Path) -> set[int]:
    """Returns the numbers of the other running copies, and removes stale lock files."""
    playing = set()
    for path in folder.glob("*.lock"):
        if path.stem.isdecimal() and (number := int(path.stem)) != _THIS_COPY:
            if _is_locked(path):
                playing.add(number)
            else:
                path.unlink(missing_ok=True)
    return playing


def _is_locked(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path, timeout=0)) as probe:
            probe.execute("PRAGMA schema_version")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return True
        raise
    return False
