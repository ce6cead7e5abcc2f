import numpy as np
import pytest

from engine.studies.figures import figure_of
from tui.render.study.plots import StudyPlot, overlay_chart, overlay_of

pytestmark = pytest.mark.usefixtures("as_python")


@pytest.fixture
def drawn(study_of, records_of):
    def draw(text):
        study = study_of(text)
        (drawing,) = study.experiments[0].drawings
        return figure_of(drawing, records_of(study)), study

    return draw


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def test_each_problem_has_a_panel_with_every_episode_within_the_limits(drawn):
    figure, _ = drawn(
        'problem = ["cliff", "maze-small"]\nalgo = "q-learning"\nepsilon = [0, 0.1]\n'
        'episodes = 40\nseeds = 2\nstatistic = "mean"\n[[figures]]\nkind = "curves"\n'
        'y = "return"\npanels = "problem"\nsmooth = false\nlimits.y = [-100, 0]\n'
        'labels.x = "trial"\nlevels = { "Good Enough" = -20 }'
    )
    assert [axes.get_title() for axes in figure.axes] == ["cliff", "maze-small"]
    for axes in figure.axes:
        assert axes.lines[0].get_xdata().tolist() == list(range(1, 41))
        assert (axes.get_ylim(), axes.get_xlabel()) == ((-100, 0), "trial")
    assert legend_of(figure) == ["ε 0", "ε 0.1", "best possible", "Good Enough"]
    assert figure.legends[0].get_title().get_text() == "mean and standard error over 2 seeds"


def test_the_true_values_are_a_line_beside_the_estimates(drawn):
    figure, _ = drawn(
        'problem = "random-walk"\nalgo = "td-evaluation"\npolicy = "random"\nepisodes = 9\n'
        'figures = [{ kind = "values", at = [0, "end"], exact = true }]'
    )
    assert legend_of(figure) == ["episode 0", "episode 9", "exact"]
    assert figure.axes[0].lines[-1].get_ydata() == pytest.approx(np.arange(1, 6) / 6)


def test_rows_with_one_exact_answer_share_its_map_which_shows_its_numbers(drawn):
    figure, _ = drawn(
        'problem = "book-grid"\nalgo = "vi"\nsweeps = [1, 2]\n'
        'figures = [{ kind = "values", exact = true }]'
    )
    *estimates, exact, _colour_bar = figure.axes
    assert (len(estimates), exact.get_title()) == (2, "exact")
    assert {"0.49", "0.85", "−1.00"} <= {text.get_text() for text in exact.texts}


def test_a_sweep_shows_the_action_by_its_name(drawn):
    figure, _ = drawn(
        'problem = "bridge-grid"\nalgo = "vi"\ngamma = [0.5, 0.9]\nstate = "r1c1"\nset.slip = 0\n'
        'figures = [{ kind = "sweep", x = "gamma", y = "action" }]'
    )
    (axes,) = figure.axes
    names = [label.get_text() for label in axes.get_yticklabels()]
    assert [names[round(y)] for y in axes.lines[0].get_ydata()] == ["left", "right"]


def test_a_bandits_values_are_those_of_its_arms_beside_the_true_ones_of_its_seed(drawn):
    figure, study = drawn(
        'problem = "bandit"\nalgo = "q-learning"\nepisodes = 50\nseed = 3\n'
        'figures = [{ kind = "values", exact = true }]'
    )
    estimates, exact = figure.axes[0].lines
    means = study.experiments[0].variants[0].problem().for_seed(3).model.reward
    assert len(estimates.get_ydata()) == 10 and exact.get_ydata() == pytest.approx(means)


def test_a_changing_maze_is_drawn_with_the_walls_of_its_moment(drawn):
    figure, _ = drawn(
        'problem = "blocking-maze"\nalgo = "q-learning"\nepisodes = 1\nset.change_at = 5\n'
        'figures = [{ kind = "values", at = [0, "end"] }]'
    )
    rows = [axes.images[0].get_array()[3, [0, 8]] for axes in figure.axes[:2]]
    walls = [np.isclose(row[:, :3], 0x26 / 255).all(axis=1).tolist() for row in rows]
    assert walls == [[True, False], [False, True]]


@pytest.mark.parametrize("kind", ['kind = "curves"', 'kind = "sweep", x = "gamma"'])
@pytest.mark.parametrize(
    ("line", "against"), [('reference = "pi"', "the reference"), ("", "the exact values")]
)
def test_axis_of_the_error_says_what_it_is_measured_against(
    study_of, records_of, kind, line, against
):
    text = f'problem = "cliff"\nalgo = "vi"\ngamma = [0.5, 0.9]\n{line}\n'
    study = study_of(text + f'figures = [{{ {kind}, y = "error" }}]')
    (experiment,), records = study.experiments, records_of(study)
    (drawing,), first = experiment.drawings, experiment.variants[0]
    plot = StudyPlot("error", drawing.x)
    titles = [
        " ".join(figure_of(drawing, records).axes[0].get_ylabel().split()),
        overlay_chart(overlay_of(experiment, plot, first), records, first).title,
        plot.title(experiment.variants),
    ]
    assert all(title.startswith(f"distance from {against}") for title in titles)
