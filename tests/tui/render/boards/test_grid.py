"""What a grid shows, at any size."""

import re
from dataclasses import replace

import numpy as np
import pytest

from engine.debugger.run_group import RunGroup
from engine.files import Source
from engine.runs.run import Run
from engine.runs.spec import RunSpec
from tests.tui.render.boards.drawing import TRUE_COLOUR, Drawn, grid, solved
from tui.render.boards import board_for
from tui.render.boards.board import Zoom
from tui.render.boards.colours import fills_of
from tui.render.boards.heatmap import RolloutPath
from tui.render.debugger.body import annotated
from tui.render.debugger.views import VIEWS, views_of
from tui.render.palette import Palette
from tui.render.text import plain, width_of

SIZES = [(9, 4), (30, 9), (46, 22), (78, 11), (83, 28), (126, 45)]
ROOM = grid("S..\n...\n..G")


@pytest.mark.parametrize("problem", ["grid-easy", "book-grid", "blackjack", "river-swim", "forest"])
def test_every_view_stays_in_its_pane(problem):
    run_view = solved(problem)
    palettes = [TRUE_COLOUR, Palette(colours=16), Palette(colours=0, ascii=True)]
    for number, view in enumerate(views_of(run_view)):
        for other, size in enumerate(SIZES):
            palette = palettes[(number + other) % 3]
            drawn = Drawn(run_view, view.name, size, palette, agent=1, trail=(0,))
            drawn.view = drawn.board.move(drawn.view, drawn.heatmap, 1, 1)
            lines = drawn.lines(lit={0, 2})
            assert len(lines) <= size[1], (view.name, size)
            assert size[0] < 30 or max(map(width_of, lines)) <= size[0], (view.name, size)


@pytest.mark.parametrize(("problem", "value"), [("grid-easy", "→S 50.3"), ("cliff", "worth −13")])
def test_a_printed_map_has_the_value_of_the_start(problem, value):
    run_view = solved(problem)
    heatmap = VIEWS[0].paint(run_view, 0)
    assert value in plain(board_for(run_view.problem).printed(heatmap, 80, Palette()))


@pytest.mark.parametrize("problem", ["grid-easy", "cliff", "blackjack", "gym:Taxi-v4"])
def test_no_mark_touches_a_number(problem):
    run_view = solved(problem)
    everywhere = {"!": ("", np.arange(len(run_view.policy)) % 3 == 0)}
    for width in range(40, 180, 11):
        for height in (12, 24, 44):
            text = Drawn(run_view, size=(width, height), marks=everywhere).text
            cells = "\n".join(text.splitlines()[1:])
            assert not re.search(r"[↑→↓←▲▶▼◀⊖!SH][−.\d]|\d[↑→↓←▲▶▼◀⊖!SH−]", cells), text


@pytest.mark.parametrize("size", SIZES[2:])
def test_map_is_centred_and_fills_its_room_one_way(size):
    styles = Drawn(solved(ROOM), "world", size).styles()[1:-1]
    filled = [(x, y) for y, row in enumerate(styles) for x, s in enumerate(row) if s and s.bgcolor]
    xs, ys = ({place[axis] for place in filled if place[1] < len(styles) - 1} for axis in (0, 1))
    assert abs(min(xs) - (size[0] - 1 - max(xs))) <= 1
    assert max(len(xs) / size[0], len(ys) / size[1]) > 0.6


@pytest.mark.parametrize("name", ["value", "q"])
@pytest.mark.parametrize("size", SIZES[1:])
def test_click_on_the_goal_hits_the_goal(name, size):
    drawn = Drawn(solved("grid-easy"), name, size)
    assert drawn.board.cell_at(drawn.view, *drawn.find("★")) in {(0, 9), (0, 8)}
    assert drawn.board.cell_at(drawn.view, 0, 0) is None


def test_large_map_opens_with_its_goal_and_cursor_in_view():
    drawn = Drawn(solved("grid-hard"), size=(46, 17))
    assert "↓ more" in drawn.text
    assert drawn.find("★")[1] == drawn.find("[")[1] == 1


def test_every_mark_is_in_the_legend():
    drawn = Drawn(solved("grid-easy"), size=(90, 34), agent=20, trail=(19,))
    legend = " ".join(drawn.text.splitlines()[-1].split())
    for entry in ("★ goal", "⊖ costs 10–50", "━ route", "trail", "@ agent", "wall", "S start"):
        assert entry in legend


def test_cursor_keeps_its_cells_colour_and_lights_nothing_until_it_is_moved():
    drawn = Drawn(solved(ROOM))
    assert drawn.lines(lit={3}) == drawn.lines()
    before = [[style and style.bgcolor for style in row] for row in drawn.styles()]
    corner = drawn.find("╭")
    drawn.view = drawn.board.move(drawn.view, drawn.heatmap, 0, 1)
    assert drawn.find("╭") > corner
    assert [[style and style.bgcolor for style in row] for row in drawn.styles()] == before
    assert "leads to" in plain(drawn.lines(lit={4}))


def test_route_is_a_line_from_the_start_to_the_goal():
    drawn = Drawn(solved(grid("S#G\n.#.\n...")), size=(9, 5), palette=Palette(colours=0))
    drawn.view = replace(drawn.view, medium="preview")
    assert [row.replace("█", " ").split() for row in drawn.text.splitlines()[1:]] == [
        ["↓S", "★"],
        ["┃", "┃"],
        ["┗━━━━━┛"],
    ]


def test_policy_view_gives_each_action_its_own_hue():
    drawn = Drawn(solved(grid("...\n.G.\nS..")), "policy", (30, 12), Palette(), route=())
    styles, places = drawn.styles(), [drawn.find(arrow) for arrow in "▲▶▼◀"]
    assert len({styles[y][x].bgcolor for x, y in places}) == 4


@pytest.mark.parametrize("size", [(20, 10), (60, 20)])
def test_each_cell_shows_its_four_action_values(size):
    lines = Drawn(solved(grid("S.G")), "q", size, Palette(colours=0)).text.splitlines()
    numbers = re.findall(r"−(\d)", "".join(lines[1:]))
    assert sorted(numbers) == sorted("3233" + "2123")


def test_paths_that_overlap_keep_their_colours():
    paths = [RolloutPath(colour, range(6), f"run {colour}") for colour in range(4)]
    drawn = Drawn(solved(grid("S....G")), "rollout", (24, 4), Palette(), paths=paths)
    styles = drawn.styles()[1:-1]
    assert {Palette().series(n).color for n in range(4)} <= {s.color for r in styles for s in r}


def test_compared_runs_share_a_scale_and_mute_where_they_agree():
    runs = solved("grid-easy"), solved("grid-easy", slip="0.6")
    heatmaps = tuple(Drawn(run_view).heatmap for run_view in runs)
    left, right = (annotated(heatmaps, number, True, True) for number in (0, 1))
    assert left.scale == right.scale != heatmaps[0].scale
    differ = runs[0].disagrees_with(runs[1])
    assert differ.any() and not left.muted[differ].any() and left.muted.sum() > differ.sum()
    assert "they agree" in Drawn(runs[0], size=(90, 34), muted=left.muted).text


def test_painting_a_new_kind_of_cell_does_not_move_the_map():
    rows = "\n".join(["S........G", *["." * 10] * 9])
    kinds = "a = { reward = -5 }\nb = { reward = 5 }\no = { reward = -9, terminal = true }\n"
    source = grid(rows.replace("....", "#abo", 1), 0.9, kinds)
    before, after = (Drawn(solved(each), size=(44, 22)) for each in (grid(rows), source))
    assert after.find("★") != before.find("★")
    after.view = after.board.carry_over(before.board, before.view)
    assert after.find("★") == before.find("★")


def test_policy_view_shows_every_action_that_ties():
    assert Drawn(solved(ROOM), "policy", (30, 8), route=()).text.count("→↓") == 3


def test_tall_table_scrolls_rather_than_squeeze_its_letters_together():
    assert "SS" not in Drawn(solved("easy21"), size=(46, 22)).text


def test_blackjack_has_numbers_in_place_of_letters_with_stick_in_bold():
    drawn = Drawn(solved("blackjack"), size=(140, 21))
    x, y = drawn.find("18 ")
    assert drawn.text.splitlines()[y][x:].split()[:4] == ["18", "−.38", ".12", ".15"]
    sticks, hits = (drawn.styles()[row][x + 5].bold for row in (y, y + 2))
    assert sticks and not hits
    assert "bold: stick" in drawn.text


@pytest.mark.parametrize("size", [(50, 21), (114, 21), (140, 21)])
def test_line_parts_stick_from_hit(size):
    drawn = Drawn(solved("blackjack"), size=size)
    drawn.view = replace(drawn.view, cursor=drawn.view.cursor._replace(row=0, column=0))
    rows, styles, (_, y) = drawn.text.splitlines(), drawn.styles(), drawn.find("16 ")

    def cells_where(test, row):
        cells = (drawn.board.cell_at(drawn.view, x, row) for x in range(size[0] // 2) if test(x))
        return {cell[1] for cell in cells if cell}

    def ruled(row):
        return cells_where(lambda x: styles[row][x] and styles[row][x].underline, row)

    # A hard 16 sticks against 2 to 6, and 17 against every card.
    assert cells_where(lambda x: rows[y][x] == "▕", y) == {0, 5}
    assert (ruled(y - 1), ruled(y)) == ({0, 6, 7, 8, 9}, set())


def test_printed_blackjack_stars_the_states_that_stick():
    drawn = Drawn(solved("blackjack"))
    rows = plain(drawn.board.printed(drawn.heatmap, 80, Palette(colours=0))).splitlines()
    row = next(row for row in rows if row.startswith("16"))
    assert row.split()[1:4] == ["−.64", "−.29*", "−.25*"]
    assert "* stick" in rows[-1]


def test_small_values_beside_large_ones_keep_two_digits():
    run = Run(RunSpec(Source("discount-grid"), "vi", settings={"sweeps": "5"}))
    run.finish()
    drawn = Drawn(RunGroup([run]).run_view())
    rows = plain(drawn.board.printed(drawn.heatmap, 80, Palette(colours=0))).splitlines()
    assert rows[1].split()[:4] == ["→", "0.27", "→", "0.47"]
    assert rows[4].split()[:2] == ["↑S", ".01"]


@pytest.mark.parametrize("size", [(46, 22), (83, 32)])
def test_outline_passes_beneath_a_number_on_the_last_row(size):
    drawn = Drawn(solved("grid-easy"), size=size)
    drawn.view = drawn.board.move(drawn.view, drawn.heatmap, -1, 0)
    number = re.search(r"│(48|47\.7) ?│", drawn.text)[0]
    x, y = drawn.find(number)
    assert all(style.underline for style in drawn.styles()[y][x : x + len(number)])


def test_large_cell_spells_out_an_action_that_has_no_arrow():
    assert "pickup" in "".join(Drawn(solved("gym:Taxi-v4"), size=(80, 34)).text.splitlines()[:9])


def test_action_that_is_an_amount_is_written_with_its_sign():
    text = Drawn(solved("car-rental", capacity="6", max_move="2"), size=(40, 12)).text
    assert "−1" in text.split() and "−2…2 the action" in text


@pytest.mark.parametrize("width", [6, 9, 12, 21])
def test_warning_has_its_backing_behind_it(width):
    marks = {"!": ("not the best", np.arange(solved(ROOM).problem.choices.states) == 3)}
    drawn = Drawn(solved(ROOM), size=(width, 9), marks=marks, route=())
    drawn.view = replace(drawn.view, zoom=Zoom(width // 3, 1))
    x, y = drawn.find("!")
    assert drawn.styles()[y][x].bgcolor.number == fills_of(TRUE_COLOUR).warning


def test_column_labels_that_would_touch_are_thinned_evenly():
    text = Drawn(solved("car-rental", capacity="12", max_move="1"), size=(32, 18)).text
    assert [str(cars) for cars in range(0, 13, 2)] in map(str.split, text.splitlines())
