import pytest

from benchmarks.textbook import fewest_moves


@pytest.mark.parametrize(
    ("position", "moves"), [(-0.6, 104), (-0.55, 103), (-0.5, 102), (-0.45, 91), (-0.4, 83)]
)
def test_the_best_plan_of_two_reversals_takes_the_optimal_number_of_moves(position, moves):
    assert fewest_moves(position) == moves
