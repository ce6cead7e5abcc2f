"""The whole program, on a pseudo-terminal."""

import signal
import sys

import pytest

if sys.platform != "linux":
    pytest.skip("The terminals of these tests are Linux's", allow_module_level=True)

import shutil
import subprocess

from benchmarks import sshd
from benchmarks.driving import OPEN, RUNNING, mdp_tui, rounds
from benchmarks.terminal import PATIENCE, Terminal
from tui.store.last_run import last_run


@pytest.fixture(scope="module")
def server():
    if sshd.ABSENT:
        pytest.skip(sshd.ABSENT)
    with sshd.serving() as server:
        yield server


@pytest.fixture
def tmux(tmp_path_factory):
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    command = ["tmux", "-u", "-f", "/dev/null", "-S", tmp_path_factory.mktemp("tmux") / "socket"]
    yield command
    subprocess.run([*command, "kill-server"], capture_output=True)


def test_dropped_ssh_connection_leaves_continue_at_the_same_point(server):
    with Terminal(server.ssh(mdp_tui("watch cliff"), rate=30_000)) as terminal:
        terminal.until(OPEN)
        terminal.ask("nnnnnnn", lambda: rounds(terminal) == 7)
        terminal.settle()
        top = [terminal.row(y) for y in range(12)]
        terminal.ask("n", lambda: rounds(terminal) == 8)
        terminal.ask("b", lambda: rounds(terminal) == 7)
    with Terminal(server.ssh(mdp_tui(""))) as terminal:
        terminal.until("cliff, Q-learning,")
        terminal.until("episode 7")
        terminal.ask("c", lambda: [terminal.row(y) for y in range(12)] == top)
        terminal.press("q")
        assert terminal.end() == 0


@pytest.mark.parametrize("line", ["", "watch cliff"])
def test_ssh_without_a_terminal_says_what_to_do(server, line):
    command = server.ssh(mdp_tui(line), terminal=False)
    ran = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (2, "")
    assert "ssh -t HOST mdp-tui" in ran.stderr


def test_run_in_tmux_outlives_its_client_and_fits_the_next(tmux):
    with Terminal([*tmux, "new-session", *mdp_tui("step")]) as terminal:
        terminal.until(OPEN)
        terminal.ask("nnn", lambda: rounds(terminal) == 3)
    with Terminal([*tmux, "attach"], (120, 36)) as terminal:
        terminal.until(lambda: "q quit" in terminal.row(34) and rounds(terminal) == 3)
        terminal.ask("n", lambda: rounds(terminal) == 4)
        terminal.press("q")
        assert terminal.end() == 0
    assert last_run().description == "grid-easy, value iteration, sweep 4"


@pytest.mark.parametrize("way", ["SIGTERM", "blocked", "hang-up", "no signal"])
def test_run_is_saved_however_the_app_is_ended(way):
    line = mdp_tui("watch cliff --episodes 1000M")
    with Terminal(line, controlling=way != "no signal", answers=way != "blocked") as terminal:
        terminal.until(OPEN)
        terminal.ask("+++++ ", lambda: RUNNING in terminal.text and rounds(terminal) > 0)
        seen = rounds(terminal) - 1  # An episode that has begun is counted.
        if way == "blocked":
            terminal.block()
        if way in ("SIGTERM", "blocked"):
            terminal.process.terminate()
        else:
            terminal.vanish()
        status = terminal.end() if way == "SIGTERM" else terminal.process.wait(PATIENCE)
    assert status == {"SIGTERM": 0, "blocked": 128 + signal.SIGTERM}.get(way, 128 + signal.SIGHUP)
    assert last_run().state().setup.at.rounds >= seen


def test_app_draws_on_the_terminal_when_standard_error_goes_to_a_log(tmp_path):
    log = tmp_path / "log"
    with Terminal(["sh", "-c", 'exec "$@" 2>"$0"', log, *mdp_tui("")]) as terminal:
        terminal.until("q quit")
        terminal.press("q")
        assert terminal.end() == 0
    assert log.read_text() == ""


def test_keys_typed_ahead_reach_the_screens_that_they_open():
    with Terminal(mdp_tui("step"), answers=False) as terminal:
        terminal.until("2 Step")
        terminal.ask("02nng9\x7f4\rncc", lambda: rounds(terminal) == 5 and "best" in terminal.text)
        terminal.press("nnq")
        assert terminal.end() == 0
    assert last_run().description == "grid-easy, value iteration, sweep 7"


def test_idle_palette_sends_nothing_and_a_resize_draws_all_again():
    with Terminal(mdp_tui("")) as terminal:
        terminal.until("return 2")  # The preview's last frame.
        home = terminal.text
        terminal.ask("\x10", "Type to search")
        terminal.settle()
        assert not terminal.listen(0.7)
        terminal.ask("\x1b", lambda: terminal.text == home)
        terminal.screen.reset()
        terminal.process.send_signal(signal.SIGWINCH)
        terminal.until(lambda: terminal.text == home)


@pytest.mark.parametrize(
    ("line", "message"), [("step --bogus", "No such option"), ("watch nowhere", "'nowhere'")]
)
def test_command_line_that_is_read_after_the_first_frame_is_still_refused(line, message):
    with Terminal(mdp_tui(line)) as terminal:
        assert terminal.end() == 2
        assert message in terminal.text
