import gymnasium
import numpy as np
import pytest

import engine
from engine.formats.grid_toml import grid_text
from engine.formats.maze import MAZE_LEGEND

ROWS = ["SFFF", "FHFH", "FFFH", "HFFG"]
LAKE = "\n".join(ROWS)
DIGITS = [[2, 0, 0], [1, 1, 0], [3, 0, 0]]
MAZE = "2 0 0\n1 1 0\n3 0 0\n"


def legend_for(text):
    return {"legend": MAZE_LEGEND} if text[0].isdigit() else {}


@pytest.mark.parametrize(("gamma", "value"), [(0.99, 0.542026), (1, 0.823529)])
def test_lake_has_the_value_of_gymnasiums(read, gamma, value):
    assert engine.solve(read(LAKE), gamma=gamma).start_value == pytest.approx(value, abs=1e-6)


def test_lake_without_slip_is_walked_in_six_moves(read):
    assert engine.solve(read(LAKE, slip="0")).start_value == pytest.approx(0.99**5)


def test_maze_start_value_is_minus_its_shortest_path(read):
    assert engine.solve(read(MAZE, "maze")).start_value == pytest.approx(-6)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + " \r\n".join(ROWS) + "\r\n\r\n",
        LAKE.lower(),
        f"Lake\n----\n{LAKE}",
        f"# my lake\n{LAKE}  # the goal",
        "\n".join(map(" ".join, ROWS)),
        "My lake;;;\n" + "\n".join(map(";".join, ROWS)) + "\n;;;",
        " ".join(ROWS),
        str(ROWS),
        repr(LAKE),
        f"map = {ROWS}",
        f'lake = """\n{LAKE}\n"""',
        f"desc: list[str] = {ROWS}",
        '"4x4": [\n' + "".join(f'    "{row}",\n' for row in ROWS) + "],",
        str([" ".join(row) for row in ROWS]),
        str([list(row) for row in ROWS]),
        str(gymnasium.make("FrozenLake-v1").unwrapped.desc),
        repr(gymnasium.make("FrozenLake-v1").unwrapped.desc),
    ],
)
def test_lake_as_typed_or_pasted_is_the_same_lake(read, text):
    assert read(text).layout.grid == read(LAKE).layout.grid


@pytest.mark.parametrize(
    "text",
    [
        MAZE.replace(" ", ""),
        MAZE.replace(" ", "\t"),
        "Maze 1\n\n" + MAZE.replace(" ", ","),
        f"maze = np.array({DIGITS})",
        str(np.array(DIGITS, float)),
        "\n".join(" ".join(f"{digit:.18e}" for digit in row) for row in DIGITS),
    ],
)
def test_maze_as_typed_or_pasted_is_the_same_maze(read, text):
    assert read(text, legend=MAZE_LEGEND).layout.grid == read(MAZE, "maze").layout.grid


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAKE.replace("FFFH", "FFH"), "mine, line 3: This row has 3 cells where others have 4."),
        (LAKE.replace("SFFF", "SFXF"), "mine, line 1: Unknown symbol 'X' in column 3."),
        (f"XXXX\n{LAKE}", "mine, line 1: Unknown symbol 'X' in column 1."),
        (LAKE.replace("S", "F"), "mine: The map needs a start, marked S."),
        (MAZE.replace("1 1", "1 4"), "mine, line 2: Unknown symbol '4' in column 2."),
        (MAZE.replace("1 1", "1 -1"), "mine, line 2: Unknown symbol '-'"),
        (MAZE.replace("2", "0"), "mine: The map needs a start, marked 2."),
    ],
)
def test_wrong_map_is_refused_with_line_and_cause(refusal, text, message):
    assert refusal(text, **legend_for(text)).startswith(message)


@pytest.mark.parametrize("text", ["SFH\nFHG", "2 1 3\n0 1 0"])
def test_unreachable_goal_is_said_in_words(read, text):
    assert read(text, **legend_for(text)).notes == ("The goal cannot be reached from the start.",)


@pytest.mark.parametrize("text", [LAKE, MAZE])
def test_map_saved_as_a_grid_is_the_same_problem(read, outcomes, text):
    problem = read(text, **legend_for(text))
    assert outcomes(read(grid_text(problem.layout.grid))) == outcomes(problem)


def test_map_past_the_limit_is_refused(refusal):
    assert "the limit is 11,000,000" in refusal(("S" + "F" * 4000 + "\n") * 3000, "lake")
