"""The titles of the lessons that were followed to their end. They only put ticks on Home."""

from contextlib import suppress

from engine.errors import InputError
from tui.store.folder import data_folder, write_whole

_FILE = "finished-lessons"


def finished_lessons() -> set[str]:
    with suppress(OSError):
        return set((data_folder() / _FILE).read_text("utf-8", "replace").splitlines())
    return set()


def add_finished_lesson(title: str) -> None:
    with suppress(InputError):
        write_whole(data_folder() / _FILE, "\n".join(sorted({*finished_lessons(), title})).encode())
