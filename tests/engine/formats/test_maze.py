import pytest

import engine
from engine.layout import Terrain

FORKED = "1111111\n1200001\n1010101\n1010131\n1111111\n"
ONE_IS_GOAL = "0,0,1\n3,0,2\n"
ZERO_IS_WALL = "1,1,1\n1,0,1\n2,0,3\n"
START_IS_4 = "1 1 1 1 1\n1 4 0 3 1\n1 1 1 1 1\n"
NARROW_TRACK = "1 1 1\n1 3 1\n" + "1 0 1\n" * 5 + "1 2 1\n1 1 1\n"
WIDE_TRACK = "111111\n100031\n100001\n100111\n120111\n111111\n"


def value(problem):
    return engine.solve(problem).start_value


def test_walled_maze_with_a_fork_opens_unasked(read):
    assert value(read(FORKED)) == pytest.approx(-6)


@pytest.mark.parametrize(
    "text",
    [
        ONE_IS_GOAL,
        ZERO_IS_WALL,
        START_IS_4,
        NARROW_TRACK,
        WIDE_TRACK,
        FORKED.replace("1200", "1220"),
        FORKED.replace("1010131", "1310131"),
        FORKED.replace("1010101", "0010101"),
        "7 8 9\n9 9 5\n",
    ],
)
def test_digits_that_could_mean_something_else_ask_for_a_legend(refusal, text):
    message = refusal(text)
    assert all(way in message for way in ("--format maze", "--format track", "--set legend="))


def test_ragged_digits_are_told_so_before_a_legend_is_asked_for(refusal):
    assert refusal(FORKED.replace("1010101", "101011")).startswith("mine, line 3: This row has 6")


@pytest.mark.parametrize(
    ("text", "legend", "expected"),
    [
        (ZERO_IS_WALL, "0=wall,1=free,2=start,3=goal", -6),
        (START_IS_4, "0 = Free; 1: wall  4=start, 3=goal", -2),
        ("5 6 6\n7 8 9\n", "5=start,6=free,7=free,8=wall,9=goal", -3),
        ("0 3\n", "2=start,0=start,3=goal", -1),
        (FORKED, "0=free,1=wall,3=start,2=goal", -6),
    ],
)
def test_legend_says_what_the_digits_mean(read, text, legend, expected):
    assert value(read(text, legend=legend)) == pytest.approx(expected)


def test_without_a_start_in_the_legend_every_free_cell_is_one(read):
    problem = read(ONE_IS_GOAL, legend="0=free,1=goal,2=pit,3=wall")
    assert value(problem) == pytest.approx(-(2 + 1 + 2) / 3)
    assert problem.layout.terrain[1, 2] == Terrain.PIT
    assert "any free cell" in problem.notes[0]


def test_pit_beside_the_start_is_worse_than_the_longest_way(read):
    problem = read("42" + "0" * 150 + "3", legend="0=free,2=start,3=goal,4=pit")
    assert value(problem) == pytest.approx(-151)


@pytest.mark.parametrize(
    ("legend", "cause"),
    [
        ("wall", "a symbol and a word"),
        ("0=road,1=wall,2=start,3=finish", "add --format track"),
        ("0=wall,0=free,3=goal", "0 cannot be both wall and free"),
        ("0=wall,1=free,2=start", "which symbol is the goal"),
        ("0=wall,2=start,3=goal", "mine, line 1: Unknown symbol '1'"),
        ("0=wall,1=free,2=free,3=goal,4=start", "needs a start, marked 4"),
    ],
)
def test_wrong_legend_is_refused_with_its_cause(refusal, legend, cause):
    assert cause in refusal(ZERO_IS_WALL, legend=legend)


def test_first_row_is_no_title_though_the_legend_lacks_its_digits(refusal):
    assert "line 1: Unknown symbol '4'" in refusal("4 5 4\n2 0 3\n", "maze")


def test_racetrack_in_digits_is_driven(read):
    swapped = NARROW_TRACK.translate(str.maketrans("01", "10"))
    legend = "0=wall,1=road,2=start,3=finish"
    for track in (read(NARROW_TRACK, "track"), read(swapped, "track", legend=legend)):
        assert value(track) == pytest.approx(-3.6516, abs=1e-4)


def test_racetrack_in_digits_needs_a_finish(refusal):
    assert "finish" in refusal(NARROW_TRACK.replace("3", "0"), "track")


@pytest.mark.parametrize("cell", ["NaN", "n/a", "#DIV/0!", "about 1"])
def test_first_row_with_a_bad_cell_is_refused_and_not_skipped(refusal, cell):
    assert "line 1: Unknown symbol" in refusal(cell + ZERO_IS_WALL[1:], "maze")


@pytest.mark.parametrize(
    "text",
    [
        "#####\n#S ##\n## G#\n#####",
        "My maze\n\n  #####  \r\n  #s ##\r\n  ## g#\r\n  #####\r\n\r\n",
        "# # # # #\n# S . # #\n# # . G #\n# # # # #",
        "#,#,#,#,#\n#,S,,#,#\n#,#,,E,#\n#,#,#,#,#",
        'maze = [\n    "#####",\n    "#S ##",\n    "## G#",\n    "#####",\n]',
    ],
)
def test_maze_in_characters_is_the_same_however_it_is_typed(read, text):
    assert read(text).layout.grid.map == ("#####", "#S.##", "##.G#", "#####")


def test_other_characters_ask_for_a_legend_and_take_one(read, refusal):
    assert "--set 'legend=" in refusal("@o+\noo$")
    assert value(read("@o+\noo$", legend="@=start,o=free,+=wall,$=goal")) == pytest.approx(-3)


def test_short_row_of_a_walled_maze_is_refused(refusal):
    assert refusal("#####\n#S #\n## G#\n#####").startswith("mine, line 2: This row has 4 cells")
