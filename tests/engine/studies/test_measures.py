import csv

import numpy as np
import pytest

from engine.errors import InputError
from engine.studies import Folder, check_claim, rows_of

pytestmark = pytest.mark.usefixtures("as_python")

BRIDGE = """problem = "bridge-grid"
algo = "vi"
gamma = [0.5, 0.6, 0.9]
state = "r1c1"
set.slip = [0, 0.2]
"""
WALK = """problem = "random-walk"
algo = "td-evaluation"
policy = "random"
episodes = 20
seeds = 5
statistic = "mean"
"""


def test_a_study_tells_which_discount_crosses_the_bridge(study_of, records_of, tmp_path):
    claim = '[[claim]]\nmeasure = "action"\nwhere = { gamma = 0.6, slip = 0 }\npublished = "right"'
    study = study_of(BRIDGE + claim)
    records = records_of(study)
    (folder := Folder(tmp_path / "out", study)).write_tables(records)
    with (folder.path / "summary.csv").open(encoding="utf-8-sig") as file:
        crosses = {(r["gamma"], r["slip"]) for r in csv.DictReader(file) if r["action"] == "right"}
    # The far prize of 10 is four moves farther than the near one of 1, so γ⁴ must exceed 0.1.
    assert crosses == {("0.6", "0"), ("0.9", "0")}
    assert check_claim(study.claims[0], records).agrees


def test_a_curve_is_read_at_episodes_as_a_mean_with_its_standard_error(study_of, records_of):
    study = study_of(WALK)
    (row,) = rows_of(study.experiments[0], records_of(study))
    by_seed = np.array([curve["error"][5:11].mean() for curve in row.curves])
    mean, error = by_seed.mean(), by_seed.std(ddof=1) / np.sqrt(5)
    assert row.interval("error at 5..10") == pytest.approx((mean, mean - error, mean + error))
    assert row.interval("error at 0") == pytest.approx((0.235702,) * 3, abs=1e-6)
    assert row.centre("steps at 1..20") == pytest.approx(row.centre("steps") / 20)
    assert row.centre("total_steps at step 7") == pytest.approx(7, abs=1)
    assert row.interval("error at 21") is None


def test_error_is_measured_from_the_reference_run(study_of, records_of):
    errors = {}
    for reference in ("", 'reference = "td-evaluation episodes=20 seed=0"'):
        study = study_of(WALK + reference)
        (row,) = rows_of(study.experiments[0], records_of(study))
        errors[row.variant.jobs[0].key] = [record.summary["error"] for record in row.records]
    from_exact, from_reference = errors.values()
    assert from_reference[0] == 0 < min(from_exact + from_reference[1:])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('columns = ["action"]', "line 7: .* which state"),
        ('figures = [{ kind = "curves", y = "action_share" }]', "line 7: .* which action"),
        ('columns = ["eror at 5"]', "line 7: .*Did you mean 'error'"),
        ('columns = ["error at 9..5"]', "line 7: .*5..9"),
        ('columns = ["error at last"]', "line 7: .*an episode or a range"),
        ('\nstate = "nowhere"', "line 8: .*nowhere"),
        ('state = "3"\naction = "jump"', "line 8: .*jump"),
        ('reference = "td-evaluation episods=5"', "line 7: .*Did you mean 'episodes'"),
    ],
)
def test_a_measure_that_cannot_be_read_is_refused_at_its_line(study_of, lines, message):
    with pytest.raises(InputError, match=message):
        study_of(WALK + lines)
