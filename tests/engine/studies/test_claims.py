import pytest

from engine.studies import check_claim
from engine.studies.job import perform

pytestmark = pytest.mark.usefixtures("as_python")

STUDY = """problem = "blackjack"
algo = "policy-evaluation"
policy = ["stick-on-20", "stick-on-17", "optimal"]
[[claim]]
cause = "why"
"""
RETURN = 'measure = "policy_return"\n'
BEST = RETURN + 'where = { policy = "optimal" }\n'
STATE = 'where = { policy = "stick-on-20" }\nstate = "soft 13 v 2"\n'
NAIVE, DEALER = '{ policy = "stick-on-20" }', '{ policy = "stick-on-17" }'


@pytest.fixture(scope="module")
def records_of():
    """The claims differ, but rest on the same few runs."""
    made = {}

    def records(study):
        for job in study.jobs:
            if (job.key, job.moments) not in made:
                made[job.key, job.moments] = perform(job)
        return {job.key: made[job.key, job.moments] for job in study.jobs}

    return records


@pytest.mark.parametrize(
    ("claim", "agrees"),
    [
        (BEST + "published = -0.046556\ntolerance = 1e-6", True),
        (BEST + "published = -0.0466\ntolerance = 1e-6", False),
        (BEST + "at_least = -0.05", True),
        (BEST + "at_least = 0", False),
        (BEST + "at_most = 0", True),
        (BEST + "at_most = -0.05", False),
        (RETURN + f"rising = [{NAIVE}, {DEALER}]", True),
        (RETURN + f"rising = [{DEALER}, {NAIVE}]", False),
        (RETURN + f"rising = [{NAIVE}, {DEALER}]\ntolerance = 0.3", False),
        (RETURN + f"equal = [{NAIVE}, {DEALER}]\ntolerance = 0.3", True),
        (RETURN + f"equal = [{NAIVE}, {DEALER}]", False),
        (RETURN + 'highest = { policy = "optimal" }', True),
        (RETURN + f"highest = {DEALER}", False),
        (RETURN + f"lowest = {NAIVE}", True),
        (STATE + 'measure = "value"\npublished = -0.277204\ntolerance = 1e-6', True),
        (STATE + 'measure = "action"\npublished = "hit"', True),
        (STATE + 'measure = "action"\npublished = "stick"', False),
        ('measure = "late_return"\nwhere = { policy = "optimal" }\nat_most = 0', None),
    ],
)
def test_a_verdict_follows_from_the_runs(study_of, records_of, claim, agrees):
    study = study_of(STUDY + claim)
    verdict = check_claim(study.claims[0], records_of(study))
    assert verdict.agrees is agrees
    assert verdict.cause == ("why" if agrees is False else "")
