"""Picking a file: type a path, or walk through folders."""

import os
from collections.abc import Sequence
from pathlib import Path

from textual.geometry import Size

from engine.files import typed_path
from engine.typed_text import printable
from tui.widgets.dialogs import Option, Picker

_MAX_LISTED = 300


class FilePicker(Picker[Path]):
    placeholder = "Type a name or a path"

    def __init__(self, title: str) -> None:
        super().__init__(title, ())

    def wanted_list_size(self, screen: Size) -> tuple[int, int]:
        return 66, 18

    def matching(self, text: str) -> Sequence[Option[Path]]:
        typed, wanted = os.path.split(text)
        folder = typed_path(typed)
        try:
            with os.scandir(folder) as entries:
                found = sorted(
                    (entry.name != wanted, not entry.is_dir(), entry.name)
                    for entry in entries
                    if wanted.lower() in entry.name.lower()
                    and (wanted.startswith(".") or not entry.name.startswith("."))
                )
        except (OSError, ValueError):
            return []
        options = [
            Option(printable(name) + ("" if is_file else "/"), "", folder / name)
            for _, is_file, name in found[:_MAX_LISTED]
        ]
        if "..".startswith(wanted):
            options.append(Option("../", "", folder / ".."))
        return options

    def chosen(self, answer: Path) -> None:
        if os.path.isdir(answer):  # noqa: PTH112 (pathlib raises without permission)
            self.type(os.path.join(os.path.normpath(answer), ""))  # noqa: PTH118
        else:
            self.answer(answer)
