"""Sends what the user's code saves to a scratch folder, so that none of their files changes.

The program still sees one tree of files: its own, with its changes laid over it. This guards
against accidents, and is no sandbox. It cannot be undone.
"""

# ruff: noqa: PTH100, PTH118, PTH120
# pathlib calls the very functions that are replaced here.
from __future__ import annotations

import builtins
import io
import os
import pathlib
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from os.path import dirname, join, normpath
from types import ModuleType
from typing import Any
from urllib.parse import quote, unquote

_WRITES = os.O_WRONLY | os.O_RDWR
_READERS = ("stat", "lstat", "access", "readlink", "listxattr", "getxattr")
_CHANGERS = ("remove", "unlink", "rmdir", "chmod", "utime", "truncate", "setxattr")
_access, _listdir, _scandir, _mkdir, _open = os.access, os.listdir, os.scandir, os.mkdir, open


def _exists(path: str) -> bool:
    return _access(path, os.F_OK)


def _is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _make_folders(path: str) -> None:
    if not _exists(path):
        _make_folders(dirname(path))
        _mkdir(path)


class _Entries(list):  # type: ignore[type-arg]
    """What `os.scandir` returns."""

    def __enter__(self) -> Iterator[Any]:
        return iter(self)

    def __exit__(self, *error: object) -> None:
        """Nothing is open."""


class Scratch:
    def __init__(self, folder: str, working_folders: list[str], caches: list[str]) -> None:
        self._copies = join(folder, "files")
        self._writable = [folder, *caches]
        self._cwd, *self._other_folders = working_folders
        self._moved: set[str] = set()
        """The paths for which, with all below them, only the copy counts. It may be gone."""

    def _absolute(self, file: Any) -> str | None:
        """Returns the path as the program means it, or None if that is not one of the user's."""
        if not isinstance(file, (str, bytes, os.PathLike)) or os.fsdecode(file) in ("", os.devnull):
            return None
        path = normpath(join(self._cwd, os.fsdecode(file)))
        is_ours = "__pycache__" in path or any(_is_within(path, each) for each in self._writable)
        return None if is_ours or _is_within(path, "/dev") else path

    def copy_of(self, path: str) -> str:
        return normpath(join(self._copies, path.replace(":", "", os.name == "nt").lstrip(os.sep)))

    def _is_moved(self, path: str) -> bool:
        return path in self._moved or (path != dirname(path) and self._is_moved(dirname(path)))

    def to_read(self, file: Any) -> Any:
        if (path := self._absolute(file)) is None:
            return file
        if self._is_moved(path):
            return self.copy_of(path)
        places = [path, *(join(each, os.fsdecode(file)) for each in self._other_folders)]
        return next(filter(_exists, places), path)

    def to_write(self, file: Any, keep_content: bool = True) -> Any:
        if (path := self._absolute(file)) is None:
            return file
        copy, original = self.copy_of(path), self.to_read(file)
        _make_folders(dirname(copy))
        if keep_content and original != copy and os.path.isdir(original):  # noqa: PTH112
            shutil.copytree(original, copy, dirs_exist_ok=True)
        elif keep_content and original != copy and _exists(original):
            shutil.copyfile(original, copy)
        if original != copy:
            self._moved.add(path)
        return copy

    def _scandir(self, path: Any = ".") -> Any:
        folder = self._absolute(path)
        if folder is None or not (changed := [p for p in self._moved if dirname(p) == folder]):
            return _scandir(self.to_read(path))
        names, copy = {path[len(folder) :].lstrip(os.sep) for path in changed}, self.copy_of(folder)
        kept = [each for each in _scandir(self.to_read(path)) if each.name not in names]
        return _Entries(kept + [each for each in _scandir(copy) if each.name in names])

    def _mkdir(self, path: Any, *arguments: Any, **options: Any) -> None:
        # For a folder that is there, the real function raises as it should.
        found = self.to_read(path)
        _mkdir(found if _exists(found) else self.to_write(path), *arguments, **options)

    def _chdir(self, path: Any) -> None:
        _listdir(self.to_read(path))  # Raises if it is no folder.
        self._cwd = normpath(join(self._cwd, os.fsdecode(path)))

    def _to_open(self, file: Any, mode: str) -> Any:
        writes = set(mode) & set("wxa+")
        return self.to_write(file, "w" not in mode) if writes else self.to_read(file)

    def _open(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        return _open(self._to_open(file, mode), mode, *arguments, **options)

    def divert(self) -> None:
        """Redirects the program's file operations to the scratch folder.

        The process itself works in the scratch folder, for compiled code and other programs.
        """
        _make_folders(self.copy_of(self._cwd))
        os.chdir(self.copy_of(self._cwd))
        os_open, rmtree, to_open = os.open, shutil.rmtree, self._to_open

        class FileIO(io.FileIO):
            def __init__(self, file: Any, mode: str = "r", *arguments: Any, **options: Any) -> None:
                super().__init__(to_open(file, mode), mode, *arguments, **options)

        def open_by_flags(path: Any, flags: int, *arguments: Any, **options: Any) -> Any:
            place = self.to_write if flags & _WRITES else self.to_read
            return _diverted(os_open, place)(path, flags, *arguments, **options)

        def remove_tree(path: Any, *arguments: Any, **options: Any) -> None:
            was_there, copy = _exists(self.to_read(path)), self.to_write(path, False)
            if was_there:
                _make_folders(os.path.abspath(copy))
            rmtree(copy, *arguments, **options)

        for names, places in (
            (_READERS, [self.to_read]),
            (_CHANGERS, [self.to_write]),
            (("rename", "replace"), [self.to_write] * 2),
            (("symlink", "link"), [self.to_write] * 2),
        ):
            vars(os).update({n: _diverted(vars(os)[n], *places) for n in names if n in vars(os)})
        vars(os).update(open=open_by_flags, mkdir=self._mkdir, scandir=self._scandir)
        vars(os).update(chdir=self._chdir, getcwd=lambda: self._cwd)
        vars(os)["listdir"] = lambda path=".": [each.name for each in self._scandir(path)]
        vars(builtins)["open"] = vars(io)["open"] = self._open
        if bz2 := sys.modules.get("bz2"):  # shutil has imported it, and it keeps the real one.
            vars(bz2)["_builtin_open"] = self._open
        vars(io)["FileIO"] = FileIO
        vars(shutil)["rmtree"] = remove_tree
        with suppress(KeyError):  # Before Python 3.11, pathlib keeps the real functions.
            accessor = vars(pathlib)["_normal_accessor"]
            vars(accessor).update({n: vars(os)[n] for n in dir(accessor) if n in os.__all__})
            accessor.open = self._open if sys.version_info >= (3, 10) else open_by_flags

    def divert_databases(self, sqlite: ModuleType) -> None:
        """Makes `sqlite3.connect` open a copy of a database, with any changes still in its log."""
        real = sqlite.connect

        def connect(database: Any, *arguments: Any, **options: Any) -> Any:
            name = os.fsdecode(database)
            file, mark, query = name.removeprefix("file:").partition("?")
            is_uri = name.startswith("file:")
            file = unquote(file) if is_uri else name
            if file not in ("", ":memory:"):
                for log in ("-wal", "-journal"):
                    self.to_write(file + log)
                copy = self.to_write(file)
                name = f"file:{quote(copy)}{mark}{query}" if is_uri else copy
            return real(name, *arguments, **options)

        vars(sqlite)["connect"] = vars(sqlite.dbapi2)["connect"] = connect


def _diverted(real: Callable[..., Any], *places: Callable[[Any], Any]) -> Callable[..., Any]:
    """Returns the function with each of its first arguments put in its place."""

    def call(*arguments: Any, **options: Any) -> Any:
        if options.get("dir_fd") is not None:
            return real(*arguments, **options)
        paths = [place(path) for place, path in zip(places, arguments)]
        return real(*paths, *arguments[len(paths) :], **options)

    return call
