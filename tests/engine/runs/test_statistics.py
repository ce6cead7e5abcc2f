import numpy as np
import pytest
from scipy.stats import binom

from engine.runs.statistics import (
    MIN_SEEDS_FOR_INTERVAL,
    band_of,
    interval_of,
    over_seeds,
    smoothed,
)


@pytest.mark.parametrize("seeds", [MIN_SEEDS_FOR_INTERVAL, 9, 10, 30, 101])
def test_the_interval_is_the_narrowest_that_holds_the_median_95_times_in_100(seeds):
    median, low, high = interval_of(range(seeds))
    assert (median, high) == ((seeds - 1) / 2, seeds - 1 - low)
    assert 2 * binom.cdf(low, seeds, 0.5) <= 0.05 < 2 * binom.cdf(low + 1, seeds, 0.5)


def test_few_seeds_give_their_range():
    assert interval_of([5, 1, 2]) == (2, 1, 5)


def test_a_band_bridges_the_points_at_which_one_seed_was_not_evaluated():
    curves = [
        {"round": np.arange(3.0), "policy_return": np.array(returns)}
        for returns in ([0, np.nan, 4], [0, 6, 8])
    ]
    band = band_of(curves, "policy_return")
    assert (band.low.tolist(), band.centre.tolist()) == ([0, 2, 4], [0, 4, 6])
    assert band_of(curves, "error") is None


def test_the_sweeps_of_one_iteration_are_one_point():
    curve = {
        "round": np.arange(4.0),
        "iteration": np.array([0.0, 0, 1, 1]),
        "mean_value": np.array([0.0, 1, 1, 2]),
        "arrows_changed": np.array([np.nan, 0, 5, 0]),
    }
    assert band_of([curve], "mean_value").centre.tolist() == [1, 2]
    assert band_of([curve], "arrows_changed").centre.tolist() == [0, 5]


def test_over_seeds_a_run_with_no_finite_return_counts_as_the_worst():
    runs = [
        {"seed": seed, "policy_return": earned, "policy_finishes": ends, "optimal_return": -13}
        for seed, (earned, ends) in enumerate([(None, 0), (-20.0, 1), (-13.0, 1)])
    ]
    assert over_seeds(runs)["policy_return"] == -20


def test_a_seed_that_never_settles_does_not_make_the_median_earlier():
    runs = [
        {"seed": seed, "settled_at": episode, "policy_finishes": 1, "optimal_return": 1}
        for seed, episode in enumerate([None, 100, 300])
    ]
    assert over_seeds(runs)["settled_at"] == 200


def test_smoothing_weighs_each_point_by_its_episodes():
    rounds = np.array([*range(9), 11.0])
    means = np.array([np.nan, *[0] * 8, 4])
    assert smoothed(rounds, means)[-1] == 3
    band = band_of([{"round": rounds, "return": means}], "return")
    assert (band.x[-1], band.centre[-1]) == (11, 3)


def test_a_mean_has_its_standard_error_to_each_side():
    assert interval_of([1, 2, 6], mean=True) == pytest.approx(
        (3, 3 - (7 / 3) ** 0.5, 3 + (7 / 3) ** 0.5)
    )
    assert interval_of([1, -np.inf], mean=True) == (-np.inf,) * 3


def test_seeds_are_lined_up_by_their_moves():
    curves = [
        {"round": np.arange(3.0), "total_steps": np.array(moves)}
        for moves in ([0, 2, 4], [0, 1, 4])
    ]
    band = band_of(curves, "round", mean=True, x="total_steps")
    assert band.x.tolist() == [0, 1, 2, 4]
    assert band.centre == pytest.approx([0, 3 / 4, 7 / 6, 2])
