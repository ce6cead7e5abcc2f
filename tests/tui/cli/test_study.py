import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from click.testing import CliRunner

from engine.errors import InputError
from engine.studies import shipped_file
from tui.cli import group

STUDY = """title = "[/bold] =1"
problem = "cliff"
algo = ["vi", "q-learning", "sarsa"]
epsilon = [0.05, 0.3]
episodes = 100
seeds = 3
"""
# The last run takes so long that a signal is sure to find the study unfinished.
LONG = 'problem = "cliff"\nalgo = "sarsa"\nepisodes = [10, 20, 30, 1e12]\n'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")


def run(*arguments):
    return CliRunner().invoke(group, arguments, catch_exceptions=False)


def study(path, text, *options):
    path.write_text(text, "utf-8")
    return run("study", path.name, "--workers", "1", "--figures", "none", *options)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) if path.exists() else []


def test_a_study_prints_a_plain_summary_in_80_columns_and_writes_its_tables(tmp_path):
    result = study(tmp_path / "cliff.toml", STUDY)
    lines = result.stdout.splitlines()
    assert result.exit_code == 0 and lines[0] == "[/bold] =1"
    assert max(map(len, lines)) <= 80 and "\x1b" not in result.output
    assert next(line for line in lines if line.startswith("vi ")).split()[3:5] == ["−13", "13"]
    assert len(rows(tmp_path / "cliff-results" / "results.csv")) == 13


def test_json_is_strict_and_tells_what_was_kept(tmp_path):
    study(tmp_path / "cliff.toml", STUDY)
    printed = study(tmp_path / "cliff.toml", STUDY, "--json").stdout
    report = json.loads(printed, parse_constant=pytest.fail)
    assert (report["runs"], report["reused"]) == (13, 13)
    assert report["experiments"][0]["rows"][0]["measures"]["policy_return"]["median"] == -13


def test_a_failed_run_is_a_row_and_the_rest_go_on(tmp_path):
    text = 'problem = ["gym:Blackjack-v1", "cliff"]\nalgo = "vi"'
    result = study(tmp_path / "s.toml", text, "--out", "out")
    failed, fine = rows(tmp_path / "out" / "results.csv")
    assert "cannot be planned" in failed["failure"] and fine["policy_return"] == "-13.0"
    assert result.exit_code == 1 and "1 run failed" in result.stdout


def test_a_bad_file_leaves_no_folder(tmp_path):
    with pytest.raises(InputError, match="line 7"):
        study(tmp_path / "s.toml", STUDY + "gama = 1", "--out", "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_study_that_is_ended_midway_loses_and_doubles_nothing(tmp_path, ending):
    (tmp_path / "s.toml").write_text(LONG)
    results = tmp_path / "s-results" / "results.csv"
    with subprocess.Popen(
        [sys.executable, "-c", "from tui.cli import main; main()", "study", "s.toml"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            while len(before := rows(results)) < 3 or before[-1]["later_ties"] is None:
                assert process.poll() is None
                time.sleep(0.02)
        finally:
            # A terminal interrupts every process, but a kill reaches only the first.
            (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
        # The pipe closes only once no worker is left.
        told = process.communicate(timeout=60)[1]
    assert "Traceback" not in told
    assert ("3 finished runs kept" in told) == (ending == signal.SIGINT)

    report = json.loads(study(tmp_path / "s.toml", LONG.replace("1e12", "40"), "--json").stdout)
    after = rows(results)
    assert (report["reused"], [row["episodes"] for row in after]) == (3, ["10", "20", "30", "40"])
    assert all(row in after for row in before)


def test_a_shipped_study_can_be_copied_but_not_over_a_file(tmp_path):
    run("study", "mazes", "--copy", "mine.toml")
    assert (tmp_path / "mine.toml").read_bytes() == shipped_file("mazes").read_bytes()
    with pytest.raises(InputError, match="already there"):
        run("study", "gambler", "--copy", "mine.toml")


def test_reproduce_sets_the_published_value_beside_ours_with_the_cause(tmp_path):
    printed = run("reproduce", "gambler", "--workers", "1").stdout
    words = " ".join(printed.split())
    assert "published 0.4 ± 1e-9 ours value: 0.4 (state 50)" in words
    assert "✗ differs The spikes are wrong decisions" in words and "cause They are true" in words
    assert max(map(len, printed.splitlines())) <= 80
    assert not any(tmp_path.iterdir())


def test_reproduce_suggests_the_name_that_was_meant():
    with pytest.raises(InputError, match="Did you mean 'mazes'"):
        run("reproduce", "maze")


def test_a_requested_column_that_stays_empty_is_shown_and_reported(tmp_path):
    text = 'problem = "cliff"\nalgo = "vi"\ncolumns = ["iterations", "late_return"]'
    result = study(tmp_path / "s.toml", text)
    assert result.exit_code == 1 and "The column late_return is empty" in result.stdout
    assert result.stdout.splitlines()[3].split() == ["algo", "iterations", "return"]
    assert rows(tmp_path / "s-results" / "summary.csv")[0]["late_return"] == ""


def test_studies_that_finish_before_the_last_get_their_folders_too(tmp_path):
    names = ["figure-3.2", "figure-4.3", "figure-3.5"]
    options = ["--out", str(tmp_path), "--workers", "1", "--figures", "svg", "--json"]
    report = json.loads(run("reproduce", *names, *options).stdout)
    assert [len(study["figures"]) for study in report["studies"]] == [1, 2, 2]
    assert all((tmp_path / name / "claims.csv").exists() for name in names)


@pytest.mark.parametrize(("many_runs", "is_kept"), [(1, False), (1000, True)])
def test_reproduce_keeps_only_the_tables_of_many_runs(many_runs, is_kept, tmp_path, monkeypatch):
    monkeypatch.setattr("engine.studies.file.load.MANY_RUNS", many_runs)
    command = ["reproduce", "figure-3.2", "--out", str(tmp_path), "--workers", "1"]
    for _ in range(2):
        assert run(*command, "--figures", "none").exit_code == 0
        assert rows(tmp_path / "results.csv")
        assert (tmp_path / "finished-runs" / "runs.sqlite").exists() == is_kept


def test_the_footer_calls_a_share_of_the_seeds_no_median(tmp_path):
    text = 'problem = "cliff"\nalgo = "sarsa"\nepisodes = 2\nseeds = 3\nfigures = []\ncolumns = '
    alone = study(tmp_path / "a.toml", text + '["ends_optimal"]').stdout
    assert "Ends optimal is a share of the 3 seeds." in alone and "edians" not in alone
    beside = study(tmp_path / "b.toml", text + '["ends_optimal", "steps"]').stdout
    assert "3 seeds. The rest are medians" in beside
