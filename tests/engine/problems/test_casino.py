from functools import cache
from itertools import product

import numpy as np
import pytest

import engine
from engine.problems.blackjack import card_name
from engine.problems.casino.rules import UP_CARDS

RETURNS = {
    ("stand", "3:2"): (-0.00570388, -0.00484878, -0.00511734, -0.00426223),
    ("hit", "3:2"): (-0.00789211, -0.00687457, -0.00731096, -0.00629427),
    ("stand", "6:5"): (-0.01923282, -0.01837771, -0.01864627, -0.01779117),
    ("hit", "6:5"): (-0.02142104, -0.02040351, -0.02083990, -0.01982320),
}
"""With two hands and then with four, each without surrender and with it."""

# d doubles, but stands if it cannot. D hits if it cannot.
CHART = {
    "hard": {
        (4, 5, 6, 7, 8): "HHHHHHHHHH",
        (9,): "HDDDDHHHHH",
        (10,): "DDDDDDDDHH",
        (11,): "DDDDDDDDDH",
        (12,): "HHSSSHHHHH",
        (13, 14, 15, 16): "SSSSSHHHHH",
        (17, 18, 19, 20, 21): "SSSSSSSSSS",
    },
    "soft": {
        (13,): "HHHHDHHHHH",
        (14, 15): "HHHDDHHHHH",
        (16,): "HHDDDHHHHH",
        (17,): "HDDDDHHHHH",
        (18,): "SddddSSHHH",
        (19, 20, 21): "SSSSSSSSSS",
    },
    "pair": {
        (2, 3, 7): "PPPPPPHHHH",
        (4,): "HHHPPHHHHH",
        (5,): "DDDDDDDDHH",
        (6,): "PPPPPHHHHH",
        (8, "A"): "PPPPPPPPPP",
        (9,): "PPPPPSPPSS",
        (10,): "SSSSSSSSSS",
    },
}
SURRENDERS = dict.fromkeys(["hard 15 v 10", "hard 16 v 9", "hard 16 v 10", "hard 16 v A"], "R")
DOUBLES = {"hard 11 v A": "D", "soft 15 v 4": "D", "soft 18 v 2": "d", "soft 19 v 6": "d"}
MORE_SURRENDERS = dict.fromkeys(["hard 15 v A", "hard 17 v A", "8-8 v A"], "R")


@cache
def _solved(*settings):
    return engine.solve(engine.load("casino", **dict(settings)))


def solved(soft17="stand", pays="3:2", max_hands=4, surrender=False, **others):
    settings = {"soft17": soft17, "pays": pays, "max_hands": max_hands, "surrender": surrender}
    return _solved(*(settings | others).items())


@pytest.mark.parametrize(("soft17", "pays"), RETURNS)
def test_perfect_play_has_the_known_returns(soft17, pays):
    found = [solved(soft17, pays, *rest).start_value for rest in product((2, 4), (False, True))]
    assert found == pytest.approx(RETURNS[soft17, pays], abs=1e-8)


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"max_hands": 1}, -0.01086742),
        ({"double_after_split": False}, -0.00652538),
        ({"max_hands": 3}, -0.00520766),
        ({"resplit_aces": True}, -0.00434692),
    ],
)
def test_one_changed_rule_has_its_known_return(change, expected):
    assert solved(**change).start_value == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(
    ("soft17", "state", "values"),
    [
        ("stand", "hard 11 v 6", (-0.153699, 0.333690, 0.667380)),
        ("stand", "8-8 v 10", (-0.540430, -0.539826, -1.079653, -0.489488, -0.480686)),
        ("stand", "hard 16 v 10", (-0.540430, -0.539826, -1.079653)),
        ("stand", "soft 18 v 9", (-0.183163, -0.100744, -0.290219)),
        ("stand", "hard 12 v 4", (-0.211063, -0.213537, -0.427073)),
        ("stand", "hard 11 v A", (-0.666951, 0.143001, 0.109061)),
        ("stand", "A-A v 6", (-0.153699, 0.185954, 0.179748, 0.667380, 0.667380)),
        ("stand", "8-8 v A", (-0.666951, -0.517149, -1.034297, -0.394058, -0.372535)),
        ("hit", "hard 11 v 6", (-0.121067, 0.332332, 0.664663)),
        ("hit", "hard 11 v A", (-0.598674, 0.102702, 0.103377)),
        ("hit", "8-8 v A", (-0.598674, -0.542112, -1.084225, -0.526850, -0.524182)),
    ],
)
def test_actions_have_their_known_values(soft17, state, values):
    """The values are of stand, hit and double, then of splitting to two hands and to four."""
    for max_hands, split in ((2, values[3:4]), (4, values[4:])):
        result = solved(soft17, max_hands=max_hands, surrender=True)
        q = result.q[result.problem.state_names.index(state)]
        assert q[np.isfinite(q)] == pytest.approx([*values[:3], *split, -0.5], abs=1e-6)


@pytest.mark.parametrize(
    ("showing", "endings", "busts_if_hitting"),
    [
        (2, (0.139809, 0.134907, 0.129655, 0.124026, 0.117993, 0.353608), 0.356728),
        (6, (0.165438, 0.106267, 0.106267, 0.101715, 0.097163, 0.423150), 0.439467),
        (7, (0.368566, 0.137797, 0.078625, 0.078625, 0.074074, 0.262312), 0.262312),
        (10, (0.120710, 0.120710, 0.120710, 0.370710, 0.037376, 0.229785), 0.229785),
        (1, (0.188917, 0.188917, 0.188917, 0.188917, 0.077806, 0.166525), 0.200663),
    ],
)
def test_dealer_without_a_blackjack_ends_as_known(showing, endings, busts_if_hitting):
    def totals(soft17):
        hands = solved(soft17).problem.layout.casino.rules.dealer_probabilities(showing)
        return np.bincount([min(hand.total, 22) - 17 for hand in hands], list(hands.values()))

    assert totals("stand") == pytest.approx(endings, abs=1e-6)
    assert totals("hit")[-1] == pytest.approx(busts_if_hitting, abs=1e-6)


@pytest.mark.parametrize(("pays", "max_hands"), [("3:2", 4), ("6:5", 2)])
@pytest.mark.parametrize(
    ("soft17", "surrender", "changes"),
    [
        ("stand", False, {}),
        ("stand", True, SURRENDERS),
        ("hit", False, DOUBLES),
        ("hit", True, SURRENDERS | DOUBLES | MORE_SURRENDERS),
    ],
)
def test_best_actions_are_basic_strategy(soft17, surrender, changes, pays, max_hands):
    result = solved(soft17, pays, max_hands, surrender)
    best = dict(zip(result.problem.state_names, result.policy, strict=True))
    expected = {
        f"{f'{n}-{n}' if kind == 'pair' else f'{kind} {n}'} v {card_name(showing)}": letter
        for kind, rows in CHART.items()
        for hands, letters in rows.items()
        for n in hands
        for showing, letter in zip(UP_CARDS, letters, strict=True)
    }

    def letter(state):
        stands_instead = best[state] == 2 and best.get(f"{state} (no double)") == 0
        return "d" if stands_instead else "SHDPR"[best[state]]

    assert {state: letter(state) for state in expected} == expected | changes


def test_default_q_learning_nearly_finds_basic_strategy():
    assert engine.train("casino", "q-learning").policy_return >= -0.008


def test_standing_on_a_total_never_doubles_or_splits():
    result = engine.solve("casino", "policy-evaluation", policy="stand-on-17")
    chosen = dict(zip(result.problem.state_names, result.policy, strict=True))
    assert set(chosen.values()) == {0, 1}
    assert (chosen["8-8 v 6"], chosen["soft 17 v 6"]) == (1, 0)


@pytest.mark.parametrize(
    "settings", [{}, {"max_hands": 1}, {"double_after_split": False}, {"resplit_aces": True}]
)
def test_every_state_has_a_cell_in_some_slice(settings):
    problem = solved(**settings).problem
    layout = problem.layout
    for state in range(3, problem.choices.states, 70):
        chosen = layout.slice_showing(state, layout.default_slice)
        place = layout.place(state, chosen)
        assert layout.panels(chosen)[place.panel].unshared_cells[place.cell] == state
    assert layout._slices.keys() >= set(layout.casino.situations)


def test_a_state_of_another_slice_is_placed_at_the_same_hand():
    problem = solved().problem
    layout, state = problem.layout, problem.state_names.index
    places = [
        layout.place(state(f"hard 12 v 6{note}"), layout.default_slice)
        for note in ("", " (no double)")
    ]
    assert places[0] == places[1] == (0, 7, 4)
