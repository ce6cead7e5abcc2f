from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import engine
from engine.layout import Terrain
from engine.problems.grid.map import DIRECTIONS
from engine.reports.curve_charts import ChartOptions, curve_chart, curve_series, sweep_chart
from engine.reports.figures import save_run_figures
from engine.reports.figures.charts import charts_figure
from engine.reports.figures.map_data import RunMap, map_data_of
from engine.reports.figures.maps import MAPS
from engine.reports.figures.style import save
from engine.runs.measures import FINALS
from engine.runs.statistics import Interval


def figure_of(kind, result):
    return MAPS[kind]("title", [RunMap("", result.problem, map_data_of(result.run))])


def test_a_png_has_150_dots_an_inch(tmp_path):
    figure = engine.solve("world-4x3").plot()
    width = int.from_bytes(save(figure, tmp_path / "a.png").read_bytes()[16:20])
    assert width == pytest.approx(150 * (figure.get_tightbbox().width + 0.2), abs=8)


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


def curve_figure(column, y, **options):
    curve = {"round": np.arange(len(y), dtype=float), column: np.array(y)}
    series = [curve_series("_one", [curve], column)]
    chart = curve_chart(column, series, ["episode"], options=ChartOptions(**options))
    return charts_figure("title", {"": [chart]})


def test_curves_without_a_finite_point_make_no_figure():
    assert curve_figure("largest_change", [np.nan, np.inf]) is None


def test_a_curve_that_a_log_axis_cannot_show_is_still_drawn(tmp_path):
    figure = curve_figure("largest_change", [np.nan, 0, np.inf], log=("x",))
    save(figure, tmp_path / "curves.svg")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[1, 0]]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("column", ["largest_change", "start_value"])
def test_values_near_the_ends_of_the_floats_overflow_no_axis(column, tmp_path):
    figure = curve_figure(column, [1e-320, 1, 1e50, 8e307, -8e307], log=(column,))
    save(figure, tmp_path / "curves.svg")
    assert 1e50 in figure.axes[0].lines[0].get_ydata()


def test_wild_first_episodes_do_not_flatten_a_curve_of_returns():
    figure = curve_figure("policy_return", [-1, 1, -0.5, *np.linspace(-0.08, -0.05, 97)])
    low, high = figure.axes[0].get_ylim()
    assert -0.2 < low < -0.08 and -0.05 < high < 0


@pytest.mark.parametrize("reading", [Interval(5, 5, 5), "left"])
def test_equal_points_of_a_sweep_are_rings_around_their_one_value(reading):
    lines = [(name, colour, {"1": reading, "2": reading}) for colour, name in enumerate("abc")]
    chart = sweep_chart(FINALS["iterations"], "n", ["1", "2"], lines)
    marks = charts_figure("title", {"": [chart]}).axes[0].collections[-3:]
    assert len({each.get_offsets().tobytes() for each in marks}) == 1
    outer, middle, inner = (each.get_sizes()[0] for each in marks)
    assert outer > middle > inner
    assert [each.get_facecolors()[0, 3] for each in marks] == [0, 0, 1]


def test_a_map_too_large_for_arrows_tells_actions_by_colour():
    key = figure_of("policy", engine.solve(engine.load("grid", size=70))).axes[-1]
    assert tuple(label.get_text() for label in key.get_yticklabels()) == DIRECTIONS
