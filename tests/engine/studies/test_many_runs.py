"""A study of many runs records only what it shows, and keeps it in a few files."""

import csv

import pytest

import engine
from engine.studies import Folder

pytestmark = pytest.mark.usefixtures("as_python")

BANDITS = """problem = "bandit"
algo = "q-learning"
episodes = 60
seeds = 100
statistic = "mean"
columns = ["regret"]
figures = [{ kind = "curves", y = ["optimal_share", "return"] }]
"""


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def carry_out(tmp_path):
    def run(text):
        (tmp_path / "study.toml").write_text(text)
        return engine.study(tmp_path / "study.toml", out=tmp_path / "out", workers=1)

    return run


def test_each_run_is_the_one_that_train_makes(carry_out):
    tables = carry_out(BANDITS)
    for seed in (0, 57, 99):
        alone, row = engine.train("bandit", episodes=60, seed=seed).summary, tables.results[seed]
        assert (row["regret"], row["total_return"]) == (alone["regret"], alone["total_return"])
    assert "policy_return" not in tables.results[0]


def test_a_measure_that_was_not_recorded_is_not_taken_for_the_worst(carry_out):
    (row,) = carry_out(BANDITS.replace('"regret"', '"optimal_return"')).summary
    assert "optimal_return" in row and "good_at" not in row


def test_the_curves_are_written_over_seeds_and_the_runs_come_back_whole(
    carry_out, study_of, records_of, untimed, tmp_path
):
    carry_out(BANDITS)
    study, out = study_of(BANDITS), tmp_path / "out"
    made = records_of(study)
    assert untimed(Folder(out, study).resume().values()) == untimed(made.values())
    assert len([path for path in out.rglob("*") if path.is_file()]) == 5
    points = rows(out / "curves.csv")
    assert [point["iteration"] for point in points] == [str(n) for n in range(1, 61)]
    optimal = sum(record.curve["optimal_share"][60] for record in made.values())
    assert float(points[-1]["optimal_share"]) == pytest.approx(optimal / 100)


def test_a_new_column_has_its_runs_made_again_and_a_dropped_one_does_not(
    carry_out, study_of, tmp_path
):
    carry_out(BANDITS)
    for columns, kept in (('"regret", "error"', 0), ('"average_return"', 100)):
        study = study_of(BANDITS.replace('"regret"', columns))
        folder = Folder(tmp_path / "out", study)
        assert (len(folder.resume()), folder.moved_to) == (kept, None)


def test_the_work_to_solve_a_maze_is_counted_up_to_the_first_short_path(study_of, records_of):
    text = 'problem = "dyna-maze"\nalgo = "dyna-q"\nepisodes = 30\ncolumns = ["updates_to_solve"]'
    (record,) = records_of(study_of(text)).values()
    curve = engine.train("dyna-maze", "dyna-q", episodes=30).curve
    first = (curve["policy_steps"] <= 1.2 * 14).argmax()
    assert record.summary["solved_at"] == first > 0
    assert record.summary["updates_to_solve"] == curve["total_updates"][first]
