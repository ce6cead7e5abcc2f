import re

import numpy as np
import pytest

from engine.arrays import NONE
from engine.catalog import ALGORITHMS, names_of
from engine.debugger.explain import backup_of
from engine.files import Source
from engine.learners.record import one_step_equations
from engine.runs.run import Run
from engine.runs.spec import RunSpec


def run_of(algo, problem="maze-small"):
    policy = Source("random") if ALGORITHMS[algo].evaluates else None
    return Run(RunSpec(Source(problem), algo, {"time_limit": "1000"}, policy=policy))


@pytest.mark.parametrize("algo", names_of("planner"))
def test_terms_add_up_to_the_value_that_the_planner_stored(algo):
    run, checked = run_of(algo), 0
    for _ in range(20):
        run.advance(7)
        plan = run.snapshot().estimate
        for state in plan.order[: plan.cursor]:
            backup = backup_of(run.problem.model, plan, state)
            pairs = run.problem.choices.pairs_of(state)
            sums = {pair: np.cumsum([t.amount for t in backup.terms(pair)])[-1] for pair in pairs}
            chosen = plan.policy[state]
            assert backup.done
            assert backup.value(chosen) == plan.q[chosen]
            # A backup adds the expected reward apart, so the terms agree with it but for rounding.
            assert sums[chosen] == pytest.approx(plan.q[chosen], rel=1e-14, abs=0)
            if plan.probs is not None:
                assert sum(plan.probs[p] * sums[p] for p in pairs) == pytest.approx(backup.new)
            elif plan.status.phase.formula.startswith("π"):
                assert sums[chosen] == pytest.approx(max(sums.values()))
                assert backup.new == backup.old
            else:
                assert sums[chosen] == pytest.approx(backup.new, rel=1e-13)
            assert backup.new == plan.values[state]
            checked += 1
    assert checked > 20


def test_a_backup_that_is_still_to_come_is_the_one_that_comes():
    run = run_of("vi-in-place")
    run.advance(20)
    plan = run.snapshot().estimate
    state = plan.order[plan.cursor]
    coming = backup_of(run.problem.model, plan, state)
    run.advance(1)
    assert not coming.done
    best = max(map(coming.value, run.problem.choices.pairs_of(state)))
    assert run.snapshot().estimate.values[state] == best != plan.values[state]


@pytest.mark.parametrize("algo", names_of("learner"))
def test_last_update_adds_up_to_the_value_that_the_learner_stored(algo):
    run, updates = run_of(algo), 0
    while updates < 25:
        run.advance(1)
        if run.process.agent.last.updated == NONE:
            continue
        seen = run.snapshot().estimate
        last = seen.last
        updates += 1
        for equation in seen.wording.equations or one_step_equations("Q"):
            arithmetic = re.sub(r"{(\w+).*?}", r"\1", equation.expression)
            result = eval(arithmetic.replace("×", "*").replace("−", "-"), dict(seen.terms))
            assert result == pytest.approx(seen.terms[equation.result], rel=1e-12, abs=1e-12)
        if algo not in ("td-lambda", "off-policy-td", "tdc", "lstd"):  # Their steps are not α.
            assert last.new == last.old + last.alpha * (last.target - last.old)
        stored = (seen.values if seen.q is None else seen.q)[last.index]
        shown = last.new + seen.terms.get("planning_change", 0)
        if algo == "tdc" and last.next_state == last.state:
            shown += seen.terms["correction"]
        if algo == "double-q":
            shown = (last.new + seen.terms["other_value"]) / 2
        assert stored == pytest.approx(shown, rel=1e-14)
