import pytest

from engine.errors import InputError
from engine.studies import check_claim, open_study, shipped_groups
from engine.studies.charts import weights_chart
from engine.studies.summary import rows_of

pytestmark = pytest.mark.usefixtures("as_python")


def test_the_book_is_a_group_in_the_order_of_its_chapters():
    (book,) = (group for group in shipped_groups() if group.name == "sutton-barto")
    numbers = [[*map(int, name.partition("-")[2].split("."))] for name in book.studies]
    assert len(numbers) == 36 and numbers == sorted(numbers)
    with pytest.raises(InputError, match="mdp-tui reproduce sutton-barto"):
        open_study("sutton-barto")


@pytest.mark.parametrize("name", ["figure-3.2", "figure-3.5", "figure-4.1", "figure-4.3"])
def test_an_exact_figure_of_the_book_agrees_with_all_its_claims(name, records_of):
    study = open_study(name)
    records = records_of(study)
    assert {check_claim(claim, records).agrees for claim in study.claims} == {True}


def test_bairds_weights_are_drawn_as_the_sweeps_left_them(records_of):
    study = open_study("figure-11.2")
    row = rows_of(study.experiments[0], records_of(study))[1]
    chart = weights_chart(row)
    assert [series.label for series in chart.series] == [f"w{n}" for n in range(1, 9)]
    assert chart.series[7].y[[0, -1]] == pytest.approx([1, 335.001209], abs=1e-6)
    assert row.value("stable") == 0
