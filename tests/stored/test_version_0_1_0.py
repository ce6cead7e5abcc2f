"""What version 0.1.0 stored still opens. It wrote every file in `0.1.0/` but the inputs."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from engine.errors import InputError
from engine.runs.run import Run
from engine.studies import finished_runs, read_study
from tui.cli import group
from tui.store.last_run import last_run


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).with_name("0.1.0"), tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def study(*arguments):
    options = ["--workers", "1", "--figures", "none", "--json"]
    result = CliRunner().invoke(group, ["study", *arguments, *options], catch_exceptions=False)
    assert result.exit_code == 0
    return json.loads(result.stdout)


def rows(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def records_of(path):
    return list(finished_runs(read_study(Path(path)).jobs, workers=1))


def test_last_run_on_an_open_maze_continues():
    setup = last_run().state().setup
    run = Run(setup.spec)
    run.finish()
    assert tuple(setup.at) == (2, 0)
    assert run.problem.model.at_start(run.process.estimate().values) == -12


@pytest.mark.parametrize("name", ["maze-run", "plain-run"])
def test_run_toml_of_a_planner_gives_the_stored_value(name):
    (record,) = records_of(f"{name}/run.toml")
    stored_value = float(rows(f"{name}/curve.csv")[-1]["start_value"])
    assert record.summary["start_value"] == pytest.approx(stored_value)


def test_run_toml_of_a_learner_repeats_its_episodes():
    (record,) = records_of("learner-run/run.toml")
    last = rows("learner-run/curve.csv")[-1]
    assert record.summary["total_return"] == float(last["total_return"])


def test_saved_variation_of_an_open_maze_runs():
    (path,) = Path("data/studies").glob("*/study.toml")
    assert records_of(path)[-1].summary["start_value"] == -12


@pytest.mark.parametrize("name", ["maze", "plain"])
def test_study_keeps_its_earlier_tables_and_makes_its_runs_again_once(name):
    """Version 0.1.0 timed planners and broke ties differently, so its runs are not reused."""
    before = Path(f"{name}-results/results.csv").read_bytes()
    assert [study(f"{name}.toml")["reused"] for _ in range(2)] == [0, 2]
    assert Path(f"{name}-results/earlier-1/results.csv").read_bytes() == before
    old, new = (rows(f"{name}-results/{folder}results.csv") for folder in ("earlier-1/", ""))
    assert [row["start_value"] for row in new] == [row["start_value"] for row in old]


def test_study_of_an_open_maze_finds_its_folder_under_another_name():
    Path("maze-results").rename("elsewhere")
    assert study("maze.toml", "--out", "elsewhere")["reused"] == 0
    assert rows("elsewhere/results.csv")[-1]["start_value"] == "-6.0"
    with pytest.raises(InputError, match=r'maze.toml, line 1: open.txt .* format = "maze"'):
        study("maze.toml")


def test_lake_is_run_again_since_its_stored_actions_had_other_numbers():
    before = Path("lake-results/results.csv").read_bytes()
    assert study("lake.toml")["reused"] == 0
    assert Path("lake-results/earlier-1/results.csv").read_bytes() == before
