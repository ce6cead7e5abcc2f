"""The studies that come with the product, which are ordinary study files."""

import tomllib
from functools import cache
from pathlib import Path

from engine.errors import unknown

_FOLDER = Path(__file__).parent


@cache
def shipped_studies() -> dict[str, str]:
    """Returns the title of each shipped study, by name."""
    files = sorted(_FOLDER.glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text("utf-8"))["title"] for file in files}


def shipped_file(name: str) -> Path:
    if name.lower() not in shipped_studies():
        raise unknown("shipped study", name, shipped_studies())
    return _FOLDER / f"{name.lower()}.toml"
