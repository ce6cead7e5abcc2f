import pytest

import engine
from engine.layout import Layout, Terrain


def corner(start, middle, end):
    rows = [(start, "right", middle, 1, 0), (middle, "up", end, 1, 1)]
    return engine.from_outcomes(rows).layout


@pytest.mark.parametrize(
    "names", [("4,7", "4,8", "3,8"), ("r1c0", "r1c1", "r0c1"), ((0, 0), (1, 0), (1, 1))]
)
def test_states_named_like_cells_are_a_map_on_which_up_is_up(names):
    layout = corner(*names)
    assert layout.terrain.tolist() == [[Terrain.WALL, Terrain.GOAL], [Terrain.START, Terrain.FLOOR]]
    assert layout.glyphs == "→↑"


@pytest.mark.parametrize("names", [("0,0", "hall", "1,1"), ("0,0", "0,900", "900,900")])
def test_other_names_and_scattered_cells_stay_a_table(names):
    assert type(corner(*names)) is Layout
