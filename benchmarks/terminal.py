"""A command on a pseudo-terminal, as someone at a keyboard meets it. The tests use it too."""

import os
import re
import select
import subprocess
import termios
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Self

import pyte

PATIENCE = 180
"""Seconds. A first run has to compile."""

_UNKNOWN_TO_PYTE = re.compile(rb"\x1b\[[<=>][0-9;]*[a-z]|\x1b\[\?[0-9]+[n]")
_UNFINISHED = re.compile(rb"\x1b(\[[0-?]*)?\Z")
_INHERITED = ("PATH", "HOME", "PYTHONPATH", "XDG_CACHE_HOME", "MDP_TUI_DATA")


def environment(**more: str) -> dict[str, str]:
    """Nothing that tells of the terminal in which the measuring itself runs."""
    kept = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return kept | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | more


class Terminal:
    """One that `answers` says where its cursor is when asked, as nearly all real ones do.

    One that is not `controlling` sends no signal when it goes.
    """

    def __init__(
        self,
        command: Sequence[object],
        size: tuple[int, int] = (80, 24),
        variables: Mapping[str, str] = {},
        answers: bool = True,
        controlling: bool = True,
    ) -> None:
        self.screen = pyte.Screen(*size)
        self.received = 0
        """Bytes."""
        self._stream, self._unfinished = pyte.ByteStream(self.screen), b""
        self._ours, theirs = os.openpty()
        if answers:
            self.screen.write_process_input = self.press
        termios.tcsetwinsize(theirs, size[::-1])
        self._asked_at = self._heard_at = perf_counter()
        self.process = subprocess.Popen(
            ["setsid", *["--ctty"] * controlling, *map(str, command)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env=environment(**variables),
        )
        self._device = os.ttyname(theirs)
        os.close(theirs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.vanish()

    @property
    def text(self) -> str:
        return "\n".join(map(self.row, range(self.screen.lines)))

    def row(self, y: int) -> str:
        cells = self.screen.buffer[y % self.screen.lines]
        return "".join([cells[x].data for x in range(self.screen.columns)]).rstrip()

    @property
    def cpu_seconds(self) -> float:
        """Of all the command's threads."""
        tasks = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(task.read_text().split()[0]) for task in tasks) / 1e9

    def press(self, keys: str) -> None:
        with suppress(OSError):
            os.write(self._ours, keys.encode())

    def resize(self, width: int, height: int) -> None:
        self.screen.resize(height, width)
        termios.tcsetwinsize(self._ours, (height, width))

    def block(self) -> None:
        """Take no more output, as when a link has stalled."""
        theirs = os.open(self._device, os.O_WRONLY | os.O_NOCTTY)
        termios.tcflow(theirs, termios.TCOOFF)
        os.close(theirs)

    def vanish(self) -> None:
        if self._ours >= 0:
            os.close(self._ours)
        self._ours = -1

    def listen(self, seconds: float) -> bool:
        """Take in one piece of output, if any comes in time. Raises once the command has gone."""
        if not select.select([self._ours], [], [], max(0, seconds))[0]:
            return False
        try:
            data = os.read(self._ours, 1 << 16)
            # A frame comes in pieces, and pyte's time for the first must not count as the app's.
            while len(data) < 1 << 16 and self._has_more(data):
                data += os.read(self._ours, 1 << 16)
        except OSError:
            raise EOFError(self.text) from None
        self._heard_at, self.received = perf_counter(), self.received + len(data)
        data = self._unfinished + data
        cut = match.start() if (match := _UNFINISHED.search(data)) else len(data)
        self._unfinished = data[cut:]
        self._stream.feed(_UNKNOWN_TO_PYTE.sub(b"", data[:cut]))
        return True

    def _has_more(self, data: bytes) -> bool:
        waiting = select.poll()
        waiting.register(self._ours, select.POLLIN)
        return waiting.poll(1 if len(data) > 4000 else 0) == [(self._ours, select.POLLIN)]

    def watch(self, seconds: float) -> None:
        end = perf_counter() + seconds
        while (left := end - perf_counter()) > 0:
            self.listen(left)

    def settle(self, quiet: float = 0.5) -> None:
        """Until nothing has come for so many seconds."""
        end = perf_counter() + PATIENCE
        while self.listen(quiet):
            if perf_counter() > end:
                raise TimeoutError(f"The screen never came to rest:\n{self.text}")

    def until(self, wanted: str | Callable[[], object]) -> float:
        """Some text is on screen, or a function gives true. Gives the seconds since the last
        `ask`, or since the launch."""
        end = perf_counter() + PATIENCE
        while not (wanted() if callable(wanted) else wanted in self.text):
            if perf_counter() > end:
                raise TimeoutError(f"Never saw {wanted!r} in:\n{self.text}")
            self.listen(0.05)
        return self._heard_at - self._asked_at

    def ask(self, keys: str, answer: str | Callable[[], object]) -> float:
        """The seconds from some keys to their answer."""
        self._asked_at = perf_counter()
        self.press(keys)
        return self.until(answer)

    def end(self) -> int:
        """Take in the last of the output, and give the exit status."""
        with suppress(EOFError):
            self.until(lambda: False)
        return self.process.wait()
