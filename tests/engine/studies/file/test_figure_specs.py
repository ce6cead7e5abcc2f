import pytest

from engine.errors import InputError
from engine.studies import Folder
from engine.studies.gaps import gaps_of

TWO_PROBLEMS = 'problem = ["cliff", "gambler"]\nalgo = "vi"\ngamma = [0.9, 1]\n'


def problems_by_figure(study):
    return {
        drawing.name: {variant.settings["problem"] for variant in drawing.variants}
        for drawing in study.experiments[0].drawings
    }


@pytest.mark.parametrize(
    ("figures", "kinds"),
    [
        ("", ["curves", "values", "policy"]),
        ('figures = ["values", "curves"]', ["values", "curves"]),
        ('figures = [{ kind = "sweep", x = "gamma" }]', ["sweep"]),
    ],
)
def test_each_problem_has_its_own_figure_of_returns_or_values(study_of, figures, kinds):
    assert problems_by_figure(study_of(TWO_PROBLEMS + figures)) == {
        f"{kind}-{problem}": {problem} for kind in kinds for problem in ("cliff", "gambler")
    }


@pytest.mark.parametrize("keys", ['x = "problem"', 'x = "gamma", y = ["iterations", "seconds"]'])
def test_figure_that_compares_problems_holds_them_all(study_of, keys):
    study = study_of(TWO_PROBLEMS + f'figures = [{{ kind = "sweep", {keys} }}]')
    assert problems_by_figure(study) == {"sweep": {"cliff", "gambler"}}


def test_chart_without_a_point_is_left_out_and_reported(study_of, records_of, tmp_path):
    study = study_of(
        'problem = "cliff"\nalgo = "vi"\ngamma = [0.9, 1]\nfigures = [\n'
        '{ kind = "curves", y = "epsilon" },\n'
        '{ kind = "sweep", x = "gamma", y = ["late_return", "iterations"] }]'
    )
    records = records_of(study)
    (path,) = Folder(tmp_path / "out", study).write_figures(records, "svg")
    assert path.name == "sweep.svg" and path.read_text("utf-8").count('id="axes_') == 1
    assert gaps_of(study.experiments[0], records) == [
        "The figure curves is not drawn: no run of vi here has a finite epsilon.",
        "The figure sweep lacks a chart: no run of vi here has a finite late_return.",
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('kind = "curves", limits = { y = [1, 0] }', "low and its high end"),
        ('kind = "curves", limits = { y = 3 }', "low and its high end"),
        ('kind = "curves", y = "error", labels = { eror = "e" }', "Did you mean 'error'"),
        ('kind = "curves", log = "x", limits = { x = [0, 9] }', "begin above 0"),
        ('kind = "curves", panels = "theta"', "varied setting"),
        ('kind = "curves", y = "episodes"', "no curve"),
        ('kind = "sweep", x = "gamma", smooth = false', "smooth"),
    ],
)
def test_a_chart_that_cannot_be_drawn_is_refused_at_its_line(study_of, keys, message):
    with pytest.raises(InputError, match=f"line 4: .*{message}"):
        study_of(TWO_PROBLEMS + f"figures = [{{ {keys} }}]")
