"""What Watch shows of a run with features."""

import re

import numpy as np
import pytest

from engine.compiled import never_compiling
from engine.debugger.position import END, Position
from engine.debugger.session import Session, Setup
from engine.evaluation.evaluator import evaluator_for
from engine.files import Source
from engine.problems.short_corridor import BEST_PROBABILITY, return_for
from engine.runs.spec import RunSpec
from tui.render.boards import board_for
from tui.render.debugger.body import DebuggerBody, ViewState
from tui.render.debugger.status import describe_return
from tui.render.debugger.views import views_of
from tui.render.debugger.weights import with_weights
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import plain, width_of

WALK = {"states": "100", "jump": "10", "left_reward": "-1"}
TILES = {"features": "tiles", "tilings": "3", "tiles": "4"}
RUNS = {
    "walk": RunSpec(Source("random-walk"), "td-evaluation", WALK, TILES),
    "cosines": RunSpec(Source("random-walk"), "td-evaluation", WALK, {"features": "fourier"}),
    "traces": RunSpec(Source("random-walk"), "td-lambda", WALK, TILES),
    "grid": RunSpec(Source("cliff"), "sarsa", {"time_limit": "30"}, TILES),
    "car": RunSpec(Source("mountain-car"), "sarsa", {"time_limit": "30", "bins": "6"}, TILES),
    "baird": RunSpec(Source("baird"), "off-policy-td"),
    "corridor": RunSpec(Source("short-corridor"), "actor-critic", {"time_limit": "30"}),
}


@pytest.fixture(autouse=True)
def in_python():
    with never_compiling():
        yield


def session_at(name, rounds=2, moves=3):
    session = Session(Setup(RUNS[name], at=Position(rounds, moves)))
    list(session.begin())
    return session


def view_of(session):
    return session.groups[0].run_view()


def panes(view, name="value", size=(140, 40), palette=None):
    board = board_for(view.problem, name, view.weights is not None)
    cursor = board.move_to(board.first_view(), view.estimate.last_state)
    state = ViewState(name, board_view=cursor)
    body = DebuggerBody([view], [], board, state, palette or Palette())
    places = body.places(*size)
    return places, body.states(places)


@pytest.mark.parametrize("name", ["walk", "cosines", "traces"])
def test_a_move_shows_just_what_it_changed_forwards_and_backwards(name):
    session = session_at(name)
    before = view_of(session).estimate.values
    list(session.step("tick", 1))
    after = view_of(session)
    assert after.weights.moved.sum() > 10
    assert after.change == pytest.approx(after.estimate.values - before, abs=1e-12)
    list(session.step("tick", 2))
    list(session.step("tick", -2))
    assert np.array_equal(view_of(session).change, after.change)


@pytest.mark.parametrize("name", ["walk", "cosines", "grid", "car"])
def test_the_features_on_show_add_up_to_the_updates_own_numbers(name):
    view = view_of(session_at(name))
    last = view.estimate.last
    active = view.weights.active(last.state, last.pair)
    assert sum(each.x * each.before for each in active) == pytest.approx(last.old)
    assert sum(each.x * each.weight for each in active) == pytest.approx(last.new)
    text = plain(panes(view)[1].get("why", []))
    assert all(each.name in text for each in active)


def test_a_driven_move_shows_its_weights_step():
    session = session_at("car", moves=0)
    list(session.drive(2))
    assert np.count_nonzero(view_of(session).weights.step) == 3


def test_the_spread_of_an_update_is_the_share_of_tiles_in_common():
    weights = view_of(session_at("walk")).weights
    spread = weights.by_state(weights.spread(weights.active(50, 49)))
    assert spread[50] == pytest.approx(1)
    assert set(np.round(3 * spread, 9)) == {0, 1, 2, 3}


@pytest.mark.parametrize("name", RUNS)
def test_every_view_fits_its_panes(name):
    view = view_of(session_at(name))
    for each in views_of(view):
        for size, palette in ((80, 22), Palette(colours=0)), ((140, 40), Palette()):
            places, drawn = panes(view, each.name, size, palette)
            assert len(drawn["map"]) <= places["map"].height
            assert max(map(width_of, drawn["map"])) <= places["map"].width


def test_the_walk_has_its_best_fit_and_fixed_point_unless_answers_are_hidden():
    view = view_of(session_at("walk"))
    assert re.search("fixed point.*best fit", plain(panes(view)[1]["map"]))
    assert "fit" not in "".join(map(plain, panes(view.without_answers)[1].values()))


def test_the_corridors_curve_is_the_models_own():
    problem = view_of(session_at("corridor")).problem
    for right in (0.05, BEST_PROBABILITY):
        values = evaluator_for(problem).values_of(np.tile([1 - right, right], 3), 1.0).values
        assert return_for(right) == pytest.approx(values[0])


def test_the_corridor_is_judged_by_what_its_features_allow():
    spec = RunSpec(Source("short-corridor"), "reinforce", {}, {"episodes": "2"})
    list((session := Session(Setup(spec))).begin())
    for _ in range(2):  # Left stays the likelier action, yet the return is that of each new π.
        list(session.step("round", 1))
        list(session.groups[0].catch_up())
        view = view_of(session)
        earned = view.policy_report.return_stats.expected_return
        assert earned == pytest.approx(return_for(view.probs[1]), rel=1e-4)
    assert describe_return(view).endswith("; its features allow −11.66.")
    assert "far from the −11.66 that its features allow" in view.advice[0]


def test_the_policys_weights_on_show_give_its_probabilities():
    view = view_of(session_at("corridor"))
    left, right = (view.policy_weights.active(0, pair)[0].weight for pair in (0, 1))
    assert 1 / (1 + np.exp(left - right)) == pytest.approx(view.probs[1])
    name, taken = (("left", left), ("right", right))[view.estimate.last.pair % 2]
    assert f"Why H({name}) is {format_number(taken)}" in plain(panes(view)[1]["why"])


def test_bairds_weights_stay_in_view_above_the_advice():
    spec = RunSpec(Source("baird"), "off-policy-td", {}, {"alpha": "0.5"})
    list((session := Session(Setup(spec, at=END))).begin())
    assert view_of(session).advice
    assert "w8 " in plain(panes(view_of(session), size=(80, 22))[1]["map"]).split("Weights")[1]


def test_a_formula_is_written_for_the_weights():
    assert with_weights("H ← H + α γᵗ G (1 − π)") == "θ ← θ + α γᵗ G ∇ln π"
    assert with_weights("V ← V + α (G − V), G = r + γ G′") == "w ← w + α (G − V) x, G = r + γ G′"
    assert with_weights("Q ← Q + α z (r + γ Q(s′,a′) − Q)") == "w ← w + α z (r + γ Q(s′,a′) − Q)"
