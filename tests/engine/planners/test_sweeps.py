"""Each planner's first sweeps, worked by hand."""

import pytest

import engine
from engine.dp import threads
from tests.engine.running import bits, start

ROWS = [
    ("near", "wait", "near", 1, 1),
    ("near", "go", "end", 1, 8),
    ("far", "wait", "far", 1, 1),
    ("far", "go", "near", 1, 0),
]


@pytest.mark.parametrize(
    ("algo", "settings", "sweeps"),
    [
        ("vi", {}, [(8, 1), (8, 4), (8, 4)]),
        ("vi-in-place", {}, [(8, 4), (8, 4)]),
        # Both wait, then only the near state goes, then both do. Improving changes no value.
        ("pi", {}, [(2, 2), (2, 2), (8, 2), (8, 2), (8, 4), (8, 4)]),
        ("modified-pi", {"evaluations": 1}, [(8, 1), (8, 1.5), (8, 4), (8, 4), (8, 4)]),
        (
            "policy-evaluation",
            {"theta": 0.5},
            [(4.5, 0.5), (5.625, 1.75), (5.90625, 2.34375), (5.9765625, 2.5625)],
        ),
    ],
)
def test_a_planner_sweeps_as_the_textbook_does(algo, settings, sweeps):
    run, seen = start(engine.from_outcomes(ROWS, gamma=0.5), algo, **settings), []
    states = [run.problem.state_names.index(name) for name in ("near", "far")]
    while not run.process.finished:
        run.advance(until_round=len(seen) + 1)
        seen.append(tuple(run.snapshot().estimate.values[states]))
    assert seen == sweeps


def test_a_long_way_to_a_free_exit_is_swept_one_state_at_a_time():
    rows = [(s, "on", s + 1, 1, -1) for s in range(600)] + [(600, "out", "end", 1, 0)]
    summary = engine.solve(engine.from_outcomes(rows, gamma=1), "vi").summary
    assert (summary["start_value"], summary["iterations"]) == (-600, 601)


@pytest.mark.parametrize(
    ("name", "algo"),
    [*(("world-4x3", algo) for algo in ("vi", "vi-in-place", "pi")), ("river-swim", "fastest")],
)
def test_threads_that_share_a_sweep_give_the_same_bits(name, algo, monkeypatch):
    alone = start(name, algo)
    alone.finish()
    monkeypatch.setattr(threads, "MIN_WORK_A_THREAD", 2)
    monkeypatch.setattr(threads, "cores", lambda: 3)
    shared = start(name, algo)
    shared.finish()
    assert bits(shared) == bits(alone)
