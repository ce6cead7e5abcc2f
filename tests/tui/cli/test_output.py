import io
import sys
import threading

import pytest

from tui.cli import output


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.shows_bar = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "Runs" in text:
            self.shows_bar.set()
        return super().write(text)


@pytest.fixture
def attach_terminal(monkeypatch):
    def attach_terminal(delay):
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.setattr(output, "_BAR_DELAY", delay)
        monkeypatch.setattr(sys, "stderr", Terminal())
        return sys.stderr

    return attach_terminal


def test_bar_appears_before_anything_is_reported(attach_terminal):
    terminal = attach_terminal(delay=0)
    with output.progress("Runs", 3):
        assert terminal.shows_bar.wait(60)


def test_bar_leaves_standard_output_alone(attach_terminal):
    terminal, stdout = attach_terminal(delay=0), sys.stdout
    with output.progress("Runs", 3):
        assert terminal.shows_bar.wait(60)
        assert sys.stdout is stdout


def test_quick_work_shows_no_bar(attach_terminal):
    terminal = attach_terminal(delay=600)
    with output.progress("Runs", 3) as report:
        report(3)
    assert terminal.getvalue() == ""
