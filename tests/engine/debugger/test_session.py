from collections import deque
from dataclasses import replace

import numpy as np
import pytest

from engine.arrays import NONE
from engine.compiled import abandoned_when
from engine.debugger.position import END, Position, read_position
from engine.debugger.run_view import RunView
from engine.debugger.session import Session, Setup
from engine.errors import InputError
from engine.evaluation.evaluator import evaluator_for
from engine.files import Source
from engine.runs.run import Run
from engine.runs.spec import RunSpec

VI = RunSpec(Source("grid-easy"), "vi")
Q = RunSpec(Source("cliff"), "q-learning")


def begun(spec, **details):
    session = Session(Setup(spec, **details))
    do(session.begin())
    return session


def do(job):
    deque(job, 0)


def positions(session):
    return [group.run_view().position for group in session.groups]


def test_going_back_from_inside_a_sweep_returns_to_its_beginning():
    session = begun(VI, at=Position(3, 5))
    assert positions(session) == [(3, 5)]
    do(session.step("round", -1))
    assert positions(session) == [(3, 0)]
    do(session.step("tick", -1))
    assert positions(session) == [(2, 68)]
    do(session.step("round", -10))
    assert positions(session) == [(0, 0)]


def test_a_position_leads_back_to_the_very_same_run():
    session = begun(Q)
    do(session.step("tick", 12_345))
    first = session.groups[0].run_view()
    again = begun(Q, at=read_position(str(first.position))).groups[0].run_view()
    assert again.snapshot.ticks == 12_345
    assert np.array_equal(again.estimate.q, first.estimate.q)


def test_a_rival_that_has_finished_waits_until_the_other_comes_back_to_it():
    session = begun(VI, rival=replace(VI, algo="pi"), at=END)
    long, short = positions(session)
    assert short.rounds < long.rounds
    do(session.step("round", -1))
    assert positions(session) == [(long.rounds - 1, 0), short]
    do(session.go_to(Position(2)))
    assert positions(session) == [(2, 0), (2, 0)]


def test_a_held_rival_stays_where_it_is():
    session = begun(Q, rival=Q, rival_at=Position(10), held=True)
    do(session.go_to(END))
    assert positions(session) == [(5000, 0), (10, 0)]


def test_other_seeds_keep_up_and_differ():
    session = begun(Q, seeds=3)
    while not session.finished:
        do(session.advance_slice())
    run_view = session.groups[0].run_view()
    totals = {
        curve["total_return"][-1] for curve in (run_view.snapshot.curve, *run_view.seed_curves)
    }
    assert len(totals) == 3
    assert all(curve["round"][-1] == 5000 for curve in run_view.seed_curves)


def test_planner_has_no_seeds():
    with pytest.raises(InputError, match="no seeds"):
        Session(Setup(VI, seeds=2))


@pytest.mark.parametrize("state", [0, 12, 40, 60])
def test_going_back_finds_each_sweep_in_which_an_arrow_turned(state):
    run, shown_actions = Run(VI), []
    while not shown_actions or not run.process.finished:
        run.advance(until_round=len(shown_actions))
        shown_actions.append(RunView.of(run).shown_actions[state])
    turns = [n for n in range(1, len(shown_actions)) if shown_actions[n] != shown_actions[n - 1]]
    session = begun(VI, at=END)
    for turn in [*reversed(turns), 0]:
        do(session.back_to_action_change(state))
        assert positions(session) == [(turn, 0)]


def test_untrained_learner_has_no_arrows_and_is_undecided_everywhere():
    run_view = begun(Q).groups[0].run_view()
    assert (run_view.shown_actions == NONE).all()
    assert run_view.untrained
    assert np.array_equal(run_view.undecided, run_view.problem.choices.nonterminal())


def test_error_of_a_learner_counts_the_states_that_it_never_visited(tmp_path):
    (path := tmp_path / "apart.csv").write_text(
        "state,action,next_state,probability,reward\nnear,go,end,1,2\nfar,go,end,1,10\n"
    )
    settings = {"alpha": "1", "initial_q": "0", "episodes": "1"}
    session = begun(RunSpec(Source.read(path), "q-learning", settings=settings), at=END)
    run_view = session.groups[0].run_view()
    (missed,) = run_view.exact_values.values[~run_view.estimate.known]
    assert run_view.rms_error == pytest.approx(missed / np.sqrt(2))


def test_advice_never_rests_on_the_evaluation_of_an_earlier_policy():
    session = begun(Q)
    (group,) = session.groups
    do(group.catch_up())
    do(session.go_to(END))
    assert group.run_view().policy_report.return_stats.expected_return < -100
    assert group.run_view().advice == ()


def test_planners_that_break_ties_differently_do_not_disagree():
    spec = RunSpec(Source("gambler"), "vi")
    session = begun(spec, rival=replace(spec, settings={"ties": "largest"}), at=END)
    small, large = (group.run_view() for group in session.groups)
    assert (small.shown_actions != large.shown_actions).sum() == 72
    assert not small.disagrees_with(large).any()


def test_policy_report_is_of_the_greedy_policy_beside_both_optima():
    group = begun(RunSpec(Source("gym:FrozenLake8x8-v1"), "vi"), at=END).groups[0]
    do(group.catch_up())
    run_view = group.run_view()
    assert run_view.policy_report.return_stats.expected_return == pytest.approx(0.862955, abs=1e-6)
    assert run_view.targets[:2] == pytest.approx((0.913220, 0.862955), abs=1e-6)
    assert np.isfinite(run_view.snapshot.curve["policy_return"]).all()


@pytest.mark.parametrize("text", ["", "-1", "twelve", "1+2+3", "1.5"])
def test_what_is_no_position_is_refused(text):
    with pytest.raises(InputError, match="not a position"):
        read_position(text)


@pytest.mark.parametrize("spec", [VI, Q], ids=["planner", "learner"])
def test_an_abandoned_evaluation_loses_nothing(spec):
    evaluator_for.cache_clear()
    [broken] = begun(spec, at=Position(5)).groups
    calls, finished = 0, False
    while not finished:  # Each try gets one call further.
        with abandoned_when(iter([False] * calls + [True]).__next__):
            do(broken.catch_up())
            finished = True
        calls += 1
    assert calls > 2
    evaluator_for.cache_clear()
    [whole] = begun(spec, at=Position(5)).groups
    do(whole.catch_up())
    ours, theirs = broken.run_view(), whole.run_view()
    assert ours.targets.best == theirs.targets.best != 0
    returns = (view.snapshot.curve["policy_return"] for view in (ours, theirs))
    assert np.array_equal(*returns) and ours.policy_report.policy.any()


def test_bringing_a_curve_up_to_date_is_never_abandoned():
    run = Run(Q)
    run.advance(until_round=5)
    with abandoned_when(lambda: True):
        _ = run.curve
    assert {len(column) for column in run.curve.columns(5).values()} == {6}
