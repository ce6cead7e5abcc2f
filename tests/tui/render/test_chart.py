import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tui.render.chart import Chart, Level, Series, draw_chart
from tui.render.numbers import format_number, short
from tui.render.palette import Palette
from tui.render.text import plain, width_of

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@SEEDED
@given(
    ys=st.lists(st.floats(-1e15, 1e15) | st.sampled_from([np.nan, np.inf, -np.inf]), max_size=12),
    size=st.tuples(st.integers(0, 60), st.integers(0, 14)),
    logs=st.tuples(st.booleans(), st.booleans()),
    level=st.floats(-1e15, 1e15) | st.just(np.nan),
)
def test_any_numbers_are_drawn_within_the_room(ys, size, logs, level):
    series = [Series("a", np.arange(len(ys)), np.array(ys, float))]
    lines = draw_chart(Chart("T", series, [Level("b", level)], "x", *logs), *size, Palette())
    assert len(lines) <= size[1]
    assert all(width_of(row) <= max(size[0], 20) for row in lines)


def test_rising_line_runs_from_corner_to_corner_under_its_level():
    series = [Series("", np.array([0, 10]), np.array([0, 5]))]
    rows = plain(draw_chart(Chart("T", series, [Level("best", 10)]), 30, 7, Palette())).splitlines()
    assert rows[1] == "10│" + "⠉" * 27
    assert rows[5].startswith(" 0│⣀")
    assert len(rows[3]) == 30
    assert rows[6].split() == ["0", "10"]


@pytest.mark.parametrize(
    ("value", "text"),
    [(-0.0, "0"), (-12.345678, "−12.35"), (12345.6, "12,346"), (1e-12, "1e-12"), (-np.inf, "−∞")],
)
def test_numbers_read_naturally(value, text):
    assert format_number(value) == text


@SEEDED
@given(st.floats(-1e11, 1e11), st.integers(2, 7))
def test_short_number_fits_and_is_near(value, room):
    text = short(value, room)
    assert len(text) <= room
    if text:
        read = float(
            text.replace("−", "-")
            .replace("k", "e3")
            .replace("M", "e6")
            .replace("G", "e9")
            .replace("T", "e12")
        )
        assert read == pytest.approx(value, rel=1, abs=0.5)
        assert read * value >= 0
