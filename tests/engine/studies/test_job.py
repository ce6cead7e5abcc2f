import math

import numpy as np
import pytest

import engine
from engine.studies import JobResult, row_of, rows_of
from engine.studies.experiment import END


def test_a_run_in_a_study_is_the_run_made_alone(study_of, records_of):
    study = study_of(
        'problem = "cliff"\nalgo = "sarsa"\nepisodes = 300\nseed = 3\n'
        'figures = [{ kind = "values", at = [7, "end"] }]'
    )
    [record] = records_of(study).values()
    alone = engine.train("cliff", "sarsa", episodes=300, seed=3)
    assert (alone.summary | {"seconds": 0}).items() <= (record.summary | {"seconds": 0}).items()
    assert np.array_equal(record.maps[END].policy, alone.estimate.policy)
    seventh = next(engine.snapshots("cliff", "sarsa", 7, episodes=300, seed=3))
    assert np.array_equal(record.maps[7].policy, seventh.estimate.policy)


def test_good_at_is_the_first_iteration_within_a_tenth_of_the_best(study_of, records_of):
    [record] = records_of(study_of('problem = "maze-small"\nalgo = "vi"')).values()
    alone = engine.solve("maze-small", "vi")
    good = alone.curve["policy_return"] >= 0.9 * alone.optimal_return
    assert record.summary["good_at"] == alone.curve["iteration"][good][0] > 0


def test_ties_are_counted(study_of, records_of):
    [record] = records_of(study_of('problem = "gambler"\nalgo = "vi"\nties = "largest"')).values()
    counts = [record.summary[name] for name in ("tied_states", "later_ties", "wrong_states")]
    assert counts == [72, 72, 0]


def test_a_run_that_fails_is_a_row_with_its_reason(study_of, records_of):
    study = study_of('problem = ["gym:Blackjack-v1", "cliff"]\nalgo = "vi"')
    failed, fine = rows_of(study.experiments[0], records_of(study))
    assert "no table of probabilities" in failed.failures[0]
    assert failed.interval("policy_return") is None
    assert fine.centre("policy_return") == pytest.approx(-13)


def test_a_seed_whose_policy_never_finishes_counts_as_the_worst(study_of):
    [variant] = study_of('problem = "cliff"\nalgo = "sarsa"\nseeds = 3').experiments[0].variants
    records = {
        job.key: JobResult(
            job.key,
            {"policy_return": earned, "policy_finishes": bool(earned), "optimal_return": -13},
        )
        for job, earned in zip(variant.jobs, (-15, None, -17), strict=True)
    }
    assert row_of(variant, records).interval("policy_return") == (-17, -math.inf, -15)


def test_shortfall_keeps_the_scale_of_the_rewards(study_of, records_of, tmp_path):
    table = "state,action,next_state,probability,reward\ns,a,e,1,1e-12\ns,b,e,1,3e-12\n"
    (tmp_path / "t.csv").write_text(table)
    study = study_of('problem = "t.csv"\nalgo = "policy-evaluation"\npolicy = "random"')
    (record,) = records_of(study).values()
    assert record.summary["shortfall"] == pytest.approx(1e-12, rel=1e-6, abs=0)


def test_a_problem_that_never_ends_is_compared_by_average_reward_and_value(study_of, records_of):
    study = study_of(
        'problem = "river-swim"\nalgo = ["vi", "relative-vi", "sarsa"]\nepisodes = 100'
    )
    (experiment,) = study.experiments
    rows = rows_of(experiment, records_of(study))
    assert all(row.interval(column) for row in rows for column in experiment.columns)
    for row in rows[:2]:
        assert row.centre("average_reward") == pytest.approx(7203 / 16805)
        assert row.centre("policy_value") == pytest.approx(4.6693, abs=1e-6)
        assert row.centre("shortfall") == 0
    assert rows[0].band("average_reward").centre[[0, -1]] == pytest.approx([0.005, 7203 / 16805])
