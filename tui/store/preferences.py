"""The theme that was last chosen. Losing it costs one key, so no failure is reported."""

from contextlib import suppress

from engine.errors import InputError
from tui.store.folder import data_folder, write_whole


def saved_theme() -> str:
    with suppress(OSError):
        if (data_folder() / "theme").read_bytes().strip() == b"light":
            return "light"
    return "dark"


def save_theme(name: str) -> None:
    with suppress(InputError):
        write_whole(data_folder() / "theme", name.encode())
