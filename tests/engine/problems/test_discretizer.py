import numpy as np
import pytest
from gymnasium.spaces import Box

from engine.errors import InputError
from engine.problems.discretizer import Binning, Bins, BinsLayout, Variable, read_cut
from engine.problems.gym.spaces import encoder


def bins_of(*cuts):
    return Bins(
        tuple(Variable.binned(f"x{i}", read_cut(text), 0, 1) for i, text in enumerate(cuts))
    )


@pytest.mark.parametrize(
    ("text", "cut"),
    [
        ("6", Binning(6)),
        ("4:-1..1.5", Binning(4, (-1, 1.5))),
        ("-1,-0.1,0.1,1", Binning(3, (-1, -0.1, 0.1, 1))),
        ("[0, 1, 5]", Binning(2, (0, 1, 5))),
        ("0 1 5", Binning(2, (0, 1, 5))),
    ],
)
def test_a_cut_is_a_count_a_range_or_edges(text, cut):
    assert read_cut(text) == cut


@pytest.mark.parametrize(
    "text", ["", "0", "2.5", "1e9", "4:", "4:1", "4:2..1", "2:0..1..2", "1,1,2", "0,nan", "0,inf"]
)
def test_a_wrong_cut_is_told_the_forms(text):
    with pytest.raises(InputError, match="count and range"):
        read_cut(text)


def test_outer_bins_are_open_ended_and_an_edge_belongs_above():
    edges = bins_of("0,1,3,10").edges
    states = [edges.state_of(np.array([x])) for x in (-99, 0.5, 1, 2.9, 3, 99)]
    assert states == [0, 0, 1, 1, 2, 2]


def test_compiled_and_live_simulators_bin_alike():
    bins = bins_of("3", "1", "-1,0.2,0.3,2", "5:-1..1")
    state_of = encoder(Box(-2, 2, (4,)), bins)
    for numbers in np.random.default_rng(0).integers(-15, 15, (300, 4)) / 10:
        assert bins.edges.state_of(numbers) == state_of(numbers)


def test_a_state_is_named_by_its_bins():
    bins = bins_of("2", "3", "4", "8")
    assert bins.names[bins.edges.state_of(np.array([0.9, 0.9, 0.9, 0.9]))] == "1,2,3,7"


def test_labels_tell_narrow_bins_apart():
    (variable,) = bins_of("1000,1000.001,1000.002,1001").variables
    assert variable.spans == ("below 1000.001", "1000.001 to 1000.002", "from 1000.002")


@pytest.mark.parametrize(
    ("cuts", "axes"),
    [
        (("5",), ()),
        (("2", "3"), ()),
        *((("2", "3", "4"), axes) for axes in [(0, 1), (2, 0), (2, 2)]),
    ],
)
def test_every_state_sits_where_its_slice_shows_it(cuts, axes):
    layout = BinsLayout.showing(bins_of(*cuts), "ab", *axes)
    values = np.zeros(layout.bins.states)
    for state in range(layout.bins.states):
        chosen = layout.slice_showing(state, layout.default_slice)
        (panel,), place = layout.panels(chosen), layout.place(state, chosen)
        assert panel.cells(values)[place.row, place.column] == state


def test_values_rise_to_the_right_and_upwards():
    (panel,) = BinsLayout.showing(bins_of("2", "2"), "ab").panels(())
    assert (panel.column_labels, panel.row_labels) == (("0.25", "0.75"), ("0.75", "0.25"))
    assert panel.cells(np.zeros(4)).tolist() == [[1, 3], [0, 2]]


def test_ticks_are_round_numbers_in_their_own_bins():
    def ticks(size, low, high):
        return Variable.binned("x", Binning(size), low, high).ticks

    position = {number: tick for number, tick in enumerate(ticks(20, -1.2, 0.6)) if tick}
    assert list(position) == [0, 2, 4, 6, 8, 11, 13, 15, 17, 19]
    assert " ".join(position.values()) == "-1.2 -1 -0.8 -0.6 -0.4 -0.2 0 0.2 0.4 0.6"
    assert ticks(20, -0.07, 0.07)[7:13] == ("-0.02", "", "", "0", "", "0.02")
    assert ticks(2, -1.2, 0.7) == ("-0.72", "0.22")
    assert ticks(2, 1000, 1001) == ("1000.25", "1000.75")
