import pytest

import engine
from engine.files import Source
from engine.formats.grid_toml import grid_text, read_grid
from engine.problems.grid.map import Cell, Grid

GRID = '''map = """
S..#.G
.a.#..
.X...b
"""
slip = 0.2
slip_to = "others"
time_limit = 1000

[cells]
G = { reward = 100, terminal = true }
a = { reward = -10 }
b = { reward = -30 }
X = { reward = -100, restart = true }
'''


@pytest.mark.parametrize(("gamma", "value"), [(0.99, 63.685510), (1, 72.995485)])
def test_grid_has_its_reference_value(read, gamma, value):
    assert engine.solve(read(GRID), gamma=gamma).start_value == pytest.approx(value, abs=1e-6)


def test_grid_brings_its_time_limit_and_settings_override_it(read):
    assert read(GRID).time_limit == 1000
    changed = read(GRID, time_limit="7", slip="0")
    assert (changed.time_limit, changed.layout.grid.slip) == (7, 0)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + GRID.replace("\n", "  \r\n"),
        GRID.replace("\n", "\n    "),
        GRID.replace("slip = 0.2", 'Slip = "20%"').replace("others", "Others"),
        f"```toml\n{GRID}```".replace(" = ", "\xa0= "),
    ],
)
def test_grid_as_typed_is_the_same_grid(read, text):
    assert read(text).layout.grid == read(GRID).layout.grid


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".a.#..", ".a.#.", "mine, line 3: This row has 5 cells where others have 6."),
        (".X...b", ".X.?.b", "mine, line 4: Unknown symbol '?' in column 4."),
        ("S..#", "...#", "mine, line 1: The map needs a start"),
        ("slip =", "slipp =", "mine, line 6: There is no key 'slipp'. Did you mean 'slip'?"),
        ("0.2", "nan", "mine, line 6: slip cannot be 'nan'"),
        ("0.2", "0,2", "mine, line 6: this is not valid TOML"),
        ("restart =", "terminal = true, restart =", "mine, line 14: A cell cannot both"),
        ("a = {", "gamma = 1\na = {", "mine, line 12: gamma must come above [cells]."),
    ],
)
def test_wrong_grid_is_refused_with_line_and_cause(refusal, old, new, message):
    assert refusal(GRID.replace(old, new)).startswith(message)


@pytest.mark.parametrize("symbol", 'G"\\é[=')
def test_saved_grid_reads_back_the_same(symbol):
    cells = {symbol: Cell(0.0, terminal=True), "x": Cell(-1e-7, restart=True), "y": Cell()}
    grid = Grid(("Sxy", symbol * 3), cells, slip=2 / 3, slip_to="sideways", time_limit=9)
    assert read_grid(Source("saved", grid_text(grid).encode())) == grid
