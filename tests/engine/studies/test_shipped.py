import pytest

from engine.errors import InputError
from engine.studies import check_claim, open_study, shipped_groups


def test_the_book_is_a_group_in_the_order_of_its_chapters():
    (book,) = (group for group in shipped_groups() if group.name == "sutton-barto")
    numbers = [name.partition("-")[2] for name in book.studies]
    assert len(numbers) == 21 and numbers == sorted(numbers)
    with pytest.raises(InputError, match="mdp-tui reproduce sutton-barto"):
        open_study("sutton-barto")


@pytest.mark.parametrize("name", ["figure-3.2", "figure-3.5", "figure-4.1", "figure-4.3"])
def test_an_exact_figure_of_the_book_agrees_with_all_its_claims(name, records_of):
    study = open_study(name)
    records = records_of(study)
    assert {check_claim(claim, records).agrees for claim in study.claims} == {True}
