import math
from random import Random

import pyte
import pytest

from tui.terminal.screen_buffer import ScreenBuffer, is_picture

WIDTH, HEIGHT = 30, 6
CODES = ("", "1", "7", "4;31", "1;38;5;75", "38;5;4;48;5;233", "97;44", "48;2;1;7;9", "39;49")


def picture(random):
    pieces = []
    for y in random.sample(range(HEIGHT), 4):
        pieces.append(f"\x1b[{y + 1};{random.randint(1, 12)}H")
        for _ in range(random.randint(1, 4)):
            text = "".join(random.choices("ab→⣀    ", k=random.randint(1, 4)))
            pieces.append(f"\x1b[{random.choice(CODES)}m{text}\x1b[0m")
        pieces.append("\n" * (y < HEIGHT - 1))
    return "".join(pieces).rstrip("\n")


def seen(output):
    """Of a plain blank, only the background shows."""
    screen = pyte.Screen(WIDTH, HEIGHT)
    pyte.ByteStream(screen).feed(output)
    cells = (screen.buffer[y][x] for y in range(HEIGHT) for x in range(WIDTH))
    return [c.bg if c.data == " " and not (c.reverse or c.underscore) else c for c in cells]


@pytest.mark.parametrize("seed", range(20))
def test_terminal_ends_up_showing_what_textual_drew(seed):
    random, canvas, drawn, sent = Random(seed), ScreenBuffer(WIDTH, HEIGHT), "", b""
    for _ in range(12):
        canvas.draw(new := picture(random))
        drawn += new
        sent += canvas.changes(random.choice([0, 30, math.inf]))
    sent += canvas.changes(math.inf)
    assert not canvas.behind
    assert seen(sent) == seen(drawn.encode())


def test_drawing_the_same_again_sends_nothing():
    canvas = ScreenBuffer(WIDTH, HEIGHT)
    for wanted in (True, False):
        canvas.draw(picture(Random(0)))
        assert bool(canvas.changes(math.inf)) == wanted


def test_frames_that_found_no_room_are_never_sent():
    canvas = ScreenBuffer(WIDTH, HEIGHT)
    for word in ("old", "new"):
        canvas.draw(f"\x1b[1;1H{word}")
        assert canvas.changes(0) == b"" and canvas.behind
    assert canvas.changes(1).startswith(b"\x1b[1;1Hnew\x1b")


def test_small_changes_go_first_but_large_ones_get_their_turn():
    canvas, turns = ScreenBuffer(WIDTH, HEIGHT), []
    canvas.draw("\x1b[1;1Hlarge")
    for digit in "0123456":
        canvas.draw(f"\x1b[2;1H{digit}")
        turns.append(b"large" in canvas.changes(1))
    assert turns.index(True) > 0


def test_wide_and_combining_characters_keep_their_places():
    canvas, sent = ScreenBuffer(WIDTH, HEIGHT), b""
    for last in "xy":
        canvas.draw(f"\x1b[1;1H漢字漢字e\u0301{last}")
        sent += canvas.changes(math.inf)
    assert seen(sent) == seen("漢字漢字e\u0301y".encode())


def test_what_was_drawn_for_a_larger_screen_is_cut_off():
    canvas = ScreenBuffer(3, 1)
    canvas.draw("\x1b[1;1Habcdef\x1b[1;9Hg\x1b[2;1Hh")
    assert canvas.changes(math.inf).startswith(b"\x1b[1;1Habc\x1b[m")


def test_modes_and_the_clipboard_are_no_pictures():
    outputs = ("\x1b[3;4Htext", "\x1b[?1049h", "\x1b]52;c;eA==\a", "\a")
    assert [is_picture(output) for output in outputs] == [True, False, False, False]
