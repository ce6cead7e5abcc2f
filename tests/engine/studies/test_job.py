import math

import numpy as np
import pytest

import engine
from engine.learners.learner import Learner
from engine.runs.measures import needs_policies, with_needs
from engine.runs.spare import SpareLearner
from engine.studies import JobResult, row_of, rows_of
from engine.studies.experiment import END
from engine.studies.job import perform

pytestmark = pytest.mark.usefixtures("as_python")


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


@pytest.mark.parametrize(
    "settings",
    [
        'problem = "bandit"\nalgo = ["q-learning", "reinforce"]',
        'problem = "bandit"\nalgo = "mc-evaluation"\npolicy = "optimal"',
        'problem = "blocking-maze"\nalgo = ["dyna-q-plus", "prioritized-sweeping"]\nsteps = 1100\n'
        "planning_steps = 1",
        'problem = "max-bias"\nalgo = ["double-q", "mc-control", "off-policy-mc", "n-step-sarsa"]',
        'problem = "random-walk"\nalgo = ["td-lambda", "lstd", "tdc"]\npolicy = "random"\n'
        'features = "tiles"\ntilings = 2',
        'problem = "mountain-car"\nalgo = ["sarsa-lambda", "actor-critic"]\nsteps = 30\n'
        "tilings = 2\nset = { bins = 2 }",
    ],
)
def test_a_seed_that_takes_over_the_last_ones_arrays_gives_the_same_run(
    settings, study_of, untimed, monkeypatch
):
    monkeypatch.setattr("engine.studies.file.load.MANY_SEEDS", 3)
    shown = 'columns = ["total_return"]\nfigures = [{ kind = "curves", y = "largest_change" }]'
    jobs, spare = study_of(f"{settings}\nepisodes = 5\nseeds = 3\n{shown}").jobs, SpareLearner()
    restarted, restart = [], Learner.restart
    monkeypatch.setattr(Learner, "restart", lambda *given: restarted.append(restart(*given)))
    in_turn, alone = [perform(job, spare=spare) for job in jobs], [*map(perform, jobs)]
    assert untimed(in_turn) == untimed(alone) and not any(run.failure for run in alone)
    assert len(restarted) == (0 if "optimal" in settings else len(jobs) * 2 / 3)


def test_policies_are_tried_along_a_run_only_if_the_study_shows_the_result(study_of):
    text = 'problem = "cartpole"\nalgo = "sarsa"\ncolumns = ["policy_return"]\nfigures = '
    for figures, tried in (('[{ kind = "curves", y = "return" }]', False), ('["curves"]', True)):
        (job,) = study_of(text + figures).jobs
        assert needs_policies(with_needs(job.wanted)) == tried
        assert job.wanted.curve("steps") and job.wanted.final("late_return")
