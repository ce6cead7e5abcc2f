"""Edited grids that have not been saved yet. They are ordinary grid files."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from tui.store.folder import data_folder


def _folder() -> Path:
    return data_folder() / "unsaved"


def new_draft(title: str) -> Path:
    """A path that no other draft has."""
    stem = Path(title).stem.replace(":", "-")[:100]
    paths = (_folder() / f"{stem}-edit{f'-{n}' * (n > 1)}.toml" for n in count(1))
    taken = set(drafts())
    return next(path for path in paths if path not in taken)


def is_draft(path: Path) -> bool:
    return path.parent == _folder()


def drafts() -> list[Path]:
    """The newest first."""
    with suppress(OSError):
        return sorted(_folder().glob("*.toml"), key=lambda path: -path.stat().st_mtime)
    return []
