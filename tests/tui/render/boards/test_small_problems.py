"""Graphs, bars and tables."""

import re

import pytest

from engine.files import Source
from tests.tui.render.boards.drawing import Drawn, solved
from tui.render.text import width_of

ROWS = "家,go,b,0.25,7\n家,go,家,0.75,0\n家,wait,家,1,0\nb,go,家,1,-2\n"
PAIR = Source("pair.csv", f"state,action,next_state,probability,reward\n{ROWS}".encode())


@pytest.mark.parametrize("height", [10, 20])
def test_graph_labels_each_outcome_of_the_policy(height):
    drawn = Drawn(solved(PAIR), "graph", (60, height))
    assert drawn.find(".25")[1] < drawn.find("↺ .75")[1] < drawn.find("−2")[1]
    assert drawn.find("▼")[0] > drawn.find("▲")[0]
    assert "+7" in drawn.text
    assert {width_of(row) for row in drawn.lines()[:-1]} == {60}


def test_graph_shows_another_actions_outcomes_on_request():
    drawn = Drawn(solved(PAIR), "graph")
    (key,) = drawn.board.own_keys()
    drawn.view = key.change(key.change(drawn.view, drawn.heatmap), drawn.heatmap)
    assert "↺ 1" in drawn.text and "+7" not in drawn.text


@pytest.mark.parametrize(("problem", "name"), [(PAIR, "graph"), (PAIR, "value")])
def test_click_on_a_states_name_chooses_it(problem, name):
    drawn = Drawn(solved(problem), name)
    view = drawn.board.click(drawn.view, drawn.heatmap, *drawn.find(" b "))
    assert drawn.board.problem.state_names[view.cursor.row] == "b"


def test_short_line_has_a_number_for_each_state_and_no_actions_if_there_is_no_choice():
    drawn = Drawn(solved("random-walk"))
    assert "exact .167 .333 .500 .667 .833" in " ".join(drawn.text.split())
    assert "action" not in drawn.text
    assert drawn.board.click(drawn.view, drawn.heatmap, *drawn.find(".833")).cursor.row == 5


def test_graph_of_a_large_table_shows_the_likeliest_outcomes_of_the_cursors_state():
    outcomes = list(enumerate((0.4, 0.3, 0.2, 0.06, 0.04), 1))
    rows = (f"s{s},go,s{(s + n) % 30},{p},1\n" for s in range(30) for n, p in outcomes)
    table = "state,action,next_state,probability,reward\n" + "".join(rows)
    drawn = Drawn(solved(Source("ring.csv", table.encode())), "graph", (56, 14))
    drawn.view = drawn.board.follow(drawn.view, 10)
    assert re.findall(r"s\d+", drawn.text) == ["s10", "s11", "s12", "s13"]
    assert drawn.find(".40")[1] == drawn.find(".20")[1]
    assert "2 more (in all .100)" in drawn.text
    assert drawn.board.click(drawn.view, drawn.heatmap, *drawn.find("s12")).cursor.row == 12


def test_table_sets_exact_values_only_beside_values():
    titles = {
        name: Drawn(solved(PAIR), name).text.split("state↑")[1] for name in ("value", "action")
    }
    assert titles["value"].split()[:4] == ["action", "value", "exact", "error"]
    assert titles["action"].split()[:2] == ["action", "Q"] and "exact" not in titles["action"]
