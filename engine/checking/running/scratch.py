"""Sends what the user's code saves to a scratch folder, so that a check overwrites none of it.

This guards against accidents, and is no sandbox. It cannot be undone, so only the process that
runs their code calls it.
"""

import builtins
import io
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

_WRITES = os.O_WRONLY | os.O_RDWR
_CHANGES = {"os.remove": 1, "os.rmdir": 1, "os.truncate": 1, "os.rename": 2, "shutil.rmtree": 1}
"""Audit events, and how many of their first arguments are paths."""


class _Scratch:
    def __init__(self, folder: Path, spared: list[Path]) -> None:
        self._folder = folder.resolve()
        self._writable = [self._folder, Path(os.devnull), *spared]

    def _protects(self, file: Any) -> bool:
        if not isinstance(file, str | bytes | os.PathLike):
            return False
        path = Path(os.fsdecode(file)).resolve()
        return not any(path.is_relative_to(folder) for folder in self._writable)

    def _copy_of(self, file: Any) -> Path:
        return self._folder.joinpath("files", *Path(os.fsdecode(file)).resolve().parts[1:])

    def to_read(self, file: Any) -> Any:
        if self._protects(file) and os.access(self._copy_of(file), os.F_OK):
            return self._copy_of(file)
        return file

    def to_write(self, file: Any, keep_content: bool = False) -> Any:
        if not self._protects(file):
            return file
        copy = self._copy_of(file)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if keep_content and not copy.exists() and os.access(file, os.R_OK):
            shutil.copyfile(file, copy)
        return copy

    def opener(self, real: Callable[..., Any]) -> Callable[..., Any]:
        def open(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
            if set(mode) & set("wxa+"):
                file = self.to_write(file, keep_content=mode[0] in "ar")
            else:
                file = self.to_read(file)
            return real(file, mode, *arguments, **options)

        return open

    def folder_maker(self, real: Callable[..., None]) -> Callable[..., None]:
        def mkdir(path: Any, *arguments: Any, **options: Any) -> None:
            if self._protects(path):
                self._copy_of(path).mkdir(parents=True, exist_ok=True)
            else:
                real(path, *arguments, **options)

        return mkdir

    def for_copies(self, real: Callable[..., Any], paths: int) -> Callable[..., Any]:
        """Returns a function that makes, moves or deletes copies in place of the user's files."""

        def change(*arguments: Any, **options: Any) -> Any:
            if options.get("dir_fd") is not None:
                return real(*arguments, **options)
            copies = [self.to_write(file, Path(file).is_file()) for file in arguments[:paths]]
            return real(*copies, *arguments[paths:], **options)

        return change

    def refuse_other_ways(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            paths = arguments[:1] if arguments[2] & _WRITES else ()
        elif event in ("os.remove", "os.rmdir") and arguments[1] != -1:
            paths = ()  # Relative to a folder that `shutil.rmtree` was allowed to open.
        else:
            paths = arguments[: _CHANGES.get(event, 0)]
        if path := next(filter(self._protects, paths), None):
            raise PermissionError(f"mdp-tui check does not let a program change {path}")


def divert_writes(folder: Path, spared: list[Path]) -> None:
    """Files in the `spared` folders, such as caches, are written as usual."""
    scratch = _Scratch(folder, [path.resolve() for path in spared])
    save_text, load_text = np.savetxt, np.loadtxt

    replacements: list[tuple[Any, str, Any]] = [
        (builtins, "open", scratch.opener(open)),
        (io, "open", scratch.opener(open)),
        (os, "mkdir", scratch.folder_maker(os.mkdir)),
        (os, "remove", scratch.for_copies(os.remove, 1)),
        (os, "unlink", scratch.for_copies(os.unlink, 1)),
        (os, "chmod", scratch.for_copies(os.chmod, 1)),
        (os, "rename", scratch.for_copies(os.rename, 2)),
        (os, "replace", scratch.for_copies(os.replace, 2)),
        # These two open their files in a way of their own.
        (np, "savetxt", lambda fname, *a, **k: save_text(scratch.to_write(fname), *a, **k)),
        (np, "loadtxt", lambda fname, *a, **k: load_text(scratch.to_read(fname), *a, **k)),
    ]
    for owner, name, replacement in replacements:
        setattr(owner, name, replacement)
    sys.addaudithook(scratch.refuse_other_ways)
