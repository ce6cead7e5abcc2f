import pytest

from tui.render.numbers import aligned, right_digits


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (1.6126286e-10, 3e-15, "1.6126e-10"),
        (1.6126286e-10, 1e-6, "0 ± 1e-6"),
        (-99.99999912, 1e-6, "−100"),
        (30.123456789, 1e-12, "30.123457"),
        (30.123456789, 0.4, "30.1 ± 0.4"),
        (30.123456789, None, "30.123457"),
    ],
)
def test_only_the_digits_that_are_right_are_printed(value, error, text):
    assert right_digits(value, error) == text


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([-5.61, -5.6369, 46.862], ["−5.61", "−5.64", "46.86"]),
        ([-3, -102], ["−3", "−102"]),
        ([100, 0.004], ["100", "0.004"]),
        ([0.5, float("-inf")], ["0.5", "−∞"]),
    ],
)
def test_column_shares_its_decimals_unless_a_number_would_vanish(values, texts):
    assert aligned(values) == texts
