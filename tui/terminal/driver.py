"""Textual's driver for Unix, made to send only what changed and only what the link can carry.

It also reads keys in the event loop. Textual's own reader polls ten times a second, delays quitting
by as much, and spins for ever once the terminal has gone.
"""

import asyncio
import os
import select
import signal
import sys
from codecs import getincrementaldecoder
from collections.abc import Iterable
from time import monotonic
from typing import Any

from textual import constants, events, messages
from textual.app import App
from textual.drivers.linux_driver import LinuxDriver
from textual.geometry import Size
from textual.message import Message

from tui.terminal.flow_control import Pacer
from tui.terminal.screen_buffer import ScreenBuffer, is_picture
from tui.terminal.textual_internals import input_parser, redirect_output

_WHERE_IS_THE_CURSOR = "\x1b[6n"
_MULTIPLEXERS = ("TMUX", "STY", "ZELLIJ")
"""Variables set by multiplexers, whose answers say nothing of the link beyond them."""
_RETRY = 0.02
"""Seconds until output that was held back is tried again."""
_LAST_ANSWER = 0.5
"""Seconds that quitting waits for the terminal's last answer."""
_TURNS_PER_KEY = 60
"""Turns of the event loop that let a key and its effects pass through Textual's queues."""


class TerminalDriver(LinuxDriver):
    def __init__(self, app: App[Any], *, pacer: Pacer, **options: Any) -> None:
        super().__init__(app, **options)
        # Textual draws on standard error, which the user may have sent to a log.
        redirect_output(self, sys.__stdout__)
        self._event_loop = asyncio.get_running_loop()
        self._pacer = pacer
        self._buffer = ScreenBuffer(0, 0)
        self._parser = input_parser()
        self._decode = getincrementaldecoder("utf-8")("replace").decode
        self._question = "" if any(map(os.environ.get, _MULTIPLEXERS)) else _WHERE_IS_THE_CURSOR
        self._retry: asyncio.TimerHandle | None = None
        self._open = False
        self._frame_template = "{}"
        self._asked_at = 0.0
        self._inbox: asyncio.Queue[Message] = asyncio.Queue()
        self._delivery = self._event_loop.create_task(self._deliver())

    def start_application_mode(self) -> None:
        super().start_application_mode()  # type: ignore[no-untyped-call]
        self._open = True
        self._event_loop.add_reader(self.fileno, self._read)
        self._send("")  # Measures the round trip alone.

    def run_input_thread(self) -> None:
        """Does nothing, because `_read` takes the input in the event loop."""

    def disable_input(self) -> None:
        if self._open:
            self._open = False
            self._event_loop.remove_reader(self.fileno)
            # An answer that came later would be typed into the user's shell.
            while self._pacer.awaited and (left := self._asked_at + _LAST_ANSWER - monotonic()) > 0:
                if select.select([self.fileno], [], [], left)[0] and not self._read():
                    break
        super().disable_input()

    def resized(self, size: Size) -> None:
        """What the terminal now shows is unknown, so all of it must be drawn again."""
        self._buffer, self._pacer.cells = ScreenBuffer(*size), size.area

    def write(self, data: str) -> None:
        if is_picture(data):
            self._buffer.draw(data)
            self._paint()
        else:
            super().write(data)

    def _paint(self) -> None:
        # Writing to a terminal that takes nothing would in the end block the event loop.
        ready = self._open and select.select([], [self.fileno], [], 0)[1]
        if ready and (changes := self._buffer.changes(self._pacer.room)):
            self._send(self._frame_template.format(changes.decode()))
        self._pacer.behind = self._buffer.behind
        if self._retry:
            self._retry.cancel()
        if self._buffer.behind and self._open:
            self._retry = self._event_loop.call_later(_RETRY, self._paint)

    def _send(self, output: str) -> None:
        output, self._asked_at = output + self._question, monotonic()
        self._pacer.sent(len(output.encode()))
        super().write(output)

    def _read(self) -> bool:
        """Reads the waiting input, and returns whether the terminal is still there."""
        try:
            data = os.read(self.fileno, 4096)
        except BlockingIOError:
            return True
        except OSError:
            data = b""
        if not data:
            self._event_loop.remove_reader(self.fileno)
            signal.raise_signal(signal.SIGHUP)
        elif text := self._decode(data):
            self._take(self._parser.feed(text))
            # Only silence tells the escape key from the start of a longer sequence.
            self._event_loop.call_later(
                constants.ESCAPE_DELAY, lambda: self._take(self._parser.tick())
            )
        return bool(data)

    def _take(self, parsed: Iterable[Message]) -> None:
        for message in parsed:
            if isinstance(message, events.CursorPosition):
                self._pacer.answered()
                self._paint()
            elif isinstance(message, messages.TerminalSupportsSynchronizedOutput):
                self._frame_template = "\x1b[?2026h{}\x1b[?2026l"
            elif self._open:
                self._inbox.put_nowait(message)

    async def _deliver(self) -> None:
        """Spaces out keys that arrive together, which Textual's dialogs would reorder."""
        last = None
        while True:
            bunched = not self._inbox.empty()
            message = await self._inbox.get()
            key = message.key if isinstance(message, events.Key) else None
            for _ in range(_TURNS_PER_KEY if bunched and key != last else 0):
                await asyncio.sleep(0)
            self.process_message(message)
            last = key
