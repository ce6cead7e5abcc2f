"""The user's data folder, and writing to it so that a kill never leaves half a file."""

import os
from pathlib import Path

from platformdirs import user_data_path

from engine.files import write_bytes, writing


def data_folder() -> Path:
    return Path(os.environ.get("MDP_TUI_DATA") or user_data_path("mdp-tui"))


def write_whole(path: Path, content: bytes) -> None:
    """Writes a file atomically, and makes its folder if need be."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, content)
