from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import engine
from engine.layout import Terrain
from engine.problems.grid.map import DIRECTIONS
from engine.reports.figures import save_run_figures
from engine.reports.figures.chart_options import ChartOptions
from engine.reports.figures.curves import Series, curves_figure
from engine.reports.figures.map_data import RunMap, map_data_of
from engine.reports.figures.maps import MAPS
from engine.reports.figures.style import save


def figure_of(kind, result):
    return MAPS[kind]("title", [RunMap("", result.problem, map_data_of(result.run))])


def test_a_runs_figures_are_saved_from_any_thread(tmp_path):
    result = engine.solve("maze-small", "pi")
    with ThreadPoolExecutor(1) as pool:
        paths = pool.submit(save_run_figures, tmp_path, [result], "png").result()
    assert [path.stem for path in paths] == ["curves", "values", "policy", "paths"]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in paths)


@pytest.mark.parametrize("kind", ["values", "policy"])
@pytest.mark.parametrize(
    ("problem", "across"),
    [
        ("blackjack", "dealer shows"),
        ("gambler", "capital"),
        ("cartpole", "angle"),
        ("racetrack", "column"),
        ("gym:Taxi-v4", "column"),
    ],
)
def test_every_layout_has_labelled_maps_even_before_any_learning(problem, across, kind):
    assert figure_of(kind, engine.train(problem, episodes=0)).axes[0].get_xlabel() == across


def test_a_state_that_was_never_visited_is_blank():
    result = engine.train("grid", episodes=1, seed=0)
    layout, known = result.problem.layout, result.estimate.known
    opacity = figure_of("policy", result).axes[0].images[0].get_array()[..., 3]
    assert not known.all()
    assert np.array_equal(opacity[layout.rows, layout.columns] > 0, known)


def test_confidence_is_the_gap_between_the_best_two_actions():
    result = engine.solve("maze-small")
    nonterminal = result.problem.choices.nonterminal()
    ordered = np.sort(result.q[nonterminal].reshape(-1, len(DIRECTIONS)))
    assert map_data_of(result.run).lead[nonterminal] == pytest.approx(
        ordered[:, -1] - ordered[:, -2]
    )


def test_every_tied_stake_is_drawn():
    tied, taken = figure_of("policy", engine.solve("gambler", "vi")).axes[0].lines
    assert tied.get_ydata()[tied.get_xdata() == 64].tolist() == [11, 14, 36]
    assert taken.get_ydata()[taken.get_xdata() == 64].tolist() == [11]


def test_a_path_on_a_track_runs_from_the_start_to_the_finish():
    result = engine.solve(engine.load("racetrack", track="small", failure=0))
    lines, terrain = figure_of("paths", result).axes[0].lines, result.problem.layout.terrain
    ends = [line.get_xydata()[[0, -1]].round().astype(int) for line in lines]
    assert {tuple(terrain[row, column] for column, row in pair) for pair in ends} == {
        (Terrain.START, Terrain.GOAL)
    }


def test_names_are_never_read_as_mathematics(tmp_path):
    outcomes = [("$^$", r"$\x$", "end", 1.0, 1.0)]
    result = engine.solve(engine.from_outcomes(outcomes))
    text = save(figure_of("policy", result), tmp_path / "policy.svg").read_text("utf-8")
    assert "<!-- $^$ -->" in text


def test_curves_without_a_finite_point_make_no_figure():
    curve = {"round": np.arange(2.0), "largest_change": np.array([np.nan, np.inf])}
    assert curves_figure("title", [Series("one", [curve])], ["largest_change"]) is None


def test_a_curve_that_a_log_axis_cannot_show_is_still_drawn(tmp_path):
    curve = {"round": np.arange(3.0), "largest_change": np.array([np.nan, 0, np.inf])}
    figure = curves_figure(
        "title", [Series("_one", [curve])], ["largest_change"], ChartOptions(log=("x",))
    )
    save(figure, tmp_path / "curves.svg")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[1, 0]]


def test_a_map_too_large_for_arrows_tells_actions_by_colour():
    key = figure_of("policy", engine.solve(engine.load("grid", size=70))).axes[-1]
    assert tuple(label.get_text() for label in key.get_yticklabels()) == DIRECTIONS
