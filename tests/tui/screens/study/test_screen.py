import csv
import multiprocessing
import re
import shlex
import threading
import time
from pathlib import Path
from random import Random

import pytest
from textual import events

from engine import catalog
from engine.errors import InputError
from engine.studies import job, open_study, shipped_studies
from engine.studies import job as job_module
from engine.studies.job import perform as perform_job
from engine.studies.job_store import JobStore
from tui.destination import Destination
from tui.render.study.plots import overlay_of, plots_of
from tui.workers import study

STUDY = """
title = "Two [b]ways[/b]"
about = "A small study."
problem = "cliff"

[[experiment]]
name = "planning"
title = "The discount"
algo = "vi"
gamma = [0.9, 0.5, 1]
columns = ["iterations", "start_value", "policy_return"]
figures = [
    { kind = "curves", y = ["start_value"] },
    { kind = "sweep", x = "gamma", y = ["start_value"] },
]

[[experiment]]
name = "learning"
title = "Exploration"
algo = "q-learning"
epsilon = [0.05, 0.3]
episodes = 100
seeds = 2
columns = ["average_return", "steps"]
figures = [{ kind = "curves", y = ["average_return"] }]

[[claim]]
finding = "The best path takes 13 moves."
experiment = "planning"
where = { gamma = 1 }
measure = "policy_return"
published = -13

[[claim]]
finding = "Exploring more earns more."
experiment = "learning"
measure = "average_return"
highest = { epsilon = 0.3 }
cause = "It falls off more often."
"""

NOISY = """
import multiprocessing
import os
from pathlib import Path

import gymnasium
from gymnasium.envs.toy_text import FrozenLakeEnv

if multiprocessing.parent_process():
    os.write(1, b"noise")
    os.write(2, b"noise")
    Path(f"worker-{os.getpid()}").touch()
gymnasium.register("Noisy-v0", FrozenLakeEnv, max_episode_steps=50)
"""


@pytest.fixture(autouse=True)
def one_core(tmp_path, monkeypatch):
    """Runs are then made in this process, which has its kernels loaded."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr(study, "can_draw", lambda: False)
    monkeypatch.setattr("tui.screens.study.screen._REFRESH_INTERVAL", 0.03)
    monkeypatch.chdir(tmp_path)
    Path("two.toml").write_text(STUDY)


@pytest.fixture
def studying(drive):
    """Runs `script(user)` once a study file has been picked, and by default has finished."""

    def studying(script, size=(80, 24), wait="Made"):
        async def whole(user):
            await user.press("down enter")
            await user.type("two.toml")
            await user.press("enter")
            await user.until(wait)
            return await script(user)

        return drive(Destination("study"), whole, size)

    return studying


async def seen(user, keys=""):
    await user.press(keys)
    await user.until(lambda: user.page.drawn)
    await user.settle()
    return user.text


def labels(user):
    return re.findall(r"^ [▶ ] [●◆✚ ] ([\d.]+) ", user.pane("study").rsplit("\n ─", 1)[0], re.M)


async def click(user, text):
    y, row = next((y, row) for y, row in enumerate(user.text.split("\n")) if text in row)
    await user.pilot.click(offset=(row.index(text), y))


def results(folder):
    with Path(folder, "results.csv").open() as file:
        return [(row["run"], row["policy_return"]) for row in csv.DictReader(file)]


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["small", "large"])
def test_views_look_as_approved(studying, snapshot, monkeypatch, size):
    monkeypatch.setattr("tui.render.study.progress._clock", lambda seconds: "1 s")

    async def script(user):
        views = {"table": "", "sweep": "c", "seeds": "right down", "claims": "a", "studies": "p"}
        for name, keys in views.items():
            await seen(user, keys)
            assert user.picture == snapshot(name=name)

    studying(script, size)


def test_sorting_keeps_the_cursor_on_its_row(studying):
    async def script(user):
        await user.press("o")
        assert labels(user) == ["0.5", "0.9", "1"]
        await user.press("O")
        assert labels(user) == ["1", "0.9", "0.5"]
        await user.press("o o")
        assert "start V↓" in user.text
        assert labels(user) == ["0.5", "0.9", "1"]
        assert "▶ ● 0.9" in user.text

    studying(script)


def test_mouse_sorts_turns_and_opens_a_run_at_its_end(studying):
    async def script(user):
        await click(user, "γ")
        assert labels(user) == ["0.5", "0.9", "1"]
        await click(user, "2 ▶")
        await click(user, "0.3")
        assert "▶ ◆ 0.3" in user.text
        await click(user, "0.3")
        await user.settle()
        run_view = user.page.run_view
        assert (user.page.tab, run_view.spec.settings["epsilon"]) == ("watch", "0.3")
        assert run_view.snapshot.rounds == 100

    studying(script)


def test_stopped_study_keeps_its_runs_and_resumes_with_the_rest(studying, monkeypatch):
    made, gate = [], threading.Event()

    def perform(job, modules, stopped, spare):
        while len(made) == 2 and not (gate.wait(0.005) or stopped()):
            pass
        if result := perform_job(job, modules, stopped, spare):
            made.append(job.key)
        return result

    monkeypatch.setattr("engine.studies.job.perform", perform)
    monkeypatch.setattr(job_module, "_BATCH_SECONDS", 0)

    async def script(user):
        assert "left." in user.text
        assert "0/1" in user.text
        await user.press("space")
        assert "2 of 7 runs. Stopped" in user.text
        gate.set()
        await user.press("space")
        await user.until("Made 7 runs")

    studying(script, wait="2 of 7 runs")
    assert len(made) == len(set(made)) == 7


@pytest.fixture
def made(monkeypatch):
    """The keys of the runs that are made, in order."""
    keys = []

    def perform(job, modules, stopped, spare):
        keys.append(job.key)
        return perform_job(job, modules, stopped, spare)

    monkeypatch.setattr("engine.studies.job.perform", perform)
    return keys


async def table_rows(user):
    return (await seen(user, "right")).splitlines()[:-4]


def test_reopened_study_shows_its_runs_without_making_them_again(studying, made):
    first = studying(table_rows)
    assert studying(table_rows, wait="7 runs, all from before.") == first
    assert len(made) == 7


def test_runs_are_saved_as_they_finish_and_a_reopened_study_makes_the_rest(
    studying, made, monkeypatch, data_folder
):
    counted = job_module.perform

    def stalling(job, modules, stopped, spare):
        while len(made) == 2 and not stopped():
            time.sleep(0.005)
        return None if stopped() else counted(job, modules, stopped, spare)

    async def leave(user):
        (folder,) = (data_folder / "study-runs-1").iterdir()
        assert len(JobStore(folder).keys()) == 2
        await user.press("q")

    with monkeypatch.context() as patch:
        patch.setattr(job_module, "perform", stalling)
        patch.setattr(job_module, "_BATCH_SECONDS", 0)
        studying(leave, wait="2 of 7 runs")
    studying(table_rows, wait="7 runs, 2 from before.")
    assert len(made) == len(set(made)) == 7


def test_another_study_leaves_the_first_ones_runs_and_an_edit_remakes_only_its_own(studying, made):
    Path("other.toml").write_text('problem = "cliff"\nalgo = "pi"')

    async def script(user):
        Path("two.toml").write_text(STUDY.replace("0.9, 0.5", "0.8, 0.5"))
        for name, told in (("other", "Made 1 run"), ("two", "7 runs, 6 from before.")):
            await user.press("p enter")
            await user.type(f"{name}.toml")
            await user.press("enter")
            await user.until(told)

    studying(script)
    assert len(made) == 9


def test_runs_are_made_again_only_after_a_yes(studying, made):
    async def script(user):
        await user.press("R enter")
        assert (len(user.page.live_study.records), user.page.live_study.running) == (7, False)
        await user.press("R down enter")
        await user.until(lambda: len(made) == 14 and "Made 7 runs" in user.text)

    studying(script)


def test_study_goes_on_where_its_runs_cannot_be_saved(studying, data_folder):
    data_folder.write_text("a file in the way")

    async def script(user):
        await user.until(lambda: user.page.live_study.progress.done == 7)

    studying(script, wait="Save with w before you quit")


def test_failed_run_shows_its_reason_and_can_be_tried_again(studying, monkeypatch):
    real = job.Run

    def failing(spec, **options):
        if spec.settings.get("gamma") == "0.9":
            raise InputError("The [red]floor gave way.")
        return real(spec, **options)

    monkeypatch.setattr(job, "Run", failing)

    async def script(user):
        assert "✗ failed" in user.text
        assert "1 run failed. The [red]floor gave way." in user.text
        await user.press("enter")
        assert "Why γ 0.9 failed" in user.text
        monkeypatch.setattr(job, "Run", real)
        await user.press("escape space")
        await user.until(lambda: "Made" in user.text and "failed" not in user.text)

    studying(script)


def test_bad_file_is_refused_and_the_present_study_stays(studying):
    Path("bad.toml").write_text('problem = "clif"\nalgo = "vi"')

    async def script(user):
        await user.press("p enter")
        await user.type("bad.toml")
        await user.press("enter")
        await user.until("Did you mean 'cliff'?")
        await user.press("escape")
        assert "The discount" in user.text

    studying(script)


def test_command_of_a_varied_run_repeats_what_was_written(drive, cli):
    async def script(user):
        await user.press("4")
        await user.until("Try other settings of vi on cliff.")
        await user.press("v")
        await user.until("The setting to vary")
        await user.press("enter")
        await user.until("together with")
        await user.type("slip")
        await user.press("enter")
        await user.until("Values to try")
        await user.type("0.5 7")
        await user.press("enter")
        assert "for 7, it must be a number" in user.words
        await user.press("backspace 1 enter")
        await user.until("Made 8 runs")
        await user.press("w enter")
        await user.until("Wrote the tables of 8 runs to study-results.")
        return user.page.command()

    command = drive("step cliff --set step_reward=-2", script)
    assert cli(f"{shlex.join(shlex.split(command)[1:])} --out again --figures none").status == 0
    assert results("again") == results("study-results")


def test_writing_never_replaces_results_that_are_not_a_studys(studying):
    Path("two-results").mkdir()
    Path("two-results/results.csv").write_text("mine")

    async def script(user):
        await user.press("w enter")
        assert "is in the way" in user.words

    studying(script)
    assert Path("two-results/results.csv").read_text() == "mine"


def test_workers_print_nothing_and_end_with_the_app(studying, monkeypatch, capfd, tmp_path):
    Path("noisy_lake.py").write_text(NOISY)
    lines = 'problem = "gym:noisy_lake:Noisy-v0"', 'algo = "sarsa"', "episodes = 1e12", "seeds = 2"
    Path("two.toml").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setattr(catalog, "_trusted", {"noisy_lake"})
    monkeypatch.setattr(study, "_QUIT_TIMEOUT", 60)

    async def script(user):
        await user.until(lambda: list(tmp_path.glob("worker-*")))
        assert user.page.command().endswith("two.toml --import noisy_lake")
        assert len(children := multiprocessing.active_children()) == 2
        user.page.save()
        assert not any(worker.is_alive() for worker in children)

    studying(script, wait="0 of 2 runs")
    assert "noise" not in "".join(capfd.readouterr())


def test_no_key_crashes_it_at_any_size(studying):
    keys = "down up right left c C o O L f a p E escape escape space end home pagedown y T"
    random = Random(0)

    async def script(user):
        for size in ((1, 1), (12, 5), (30, 9), (45, 19), (125, 20)):
            await user.pilot.resize_terminal(*size)
            await seen(user, " ".join(random.choices(keys.split(), k=15)) + " escape")
            spot = random.randrange(size[0]), random.randrange(size[1])
            user.app.post_message(events.MouseScrollDown(None, *spot, 0, 0, 0, False, False, False))
        assert user.app.is_running

    studying(script, wait="The discount")


@pytest.mark.parametrize("name", shipped_studies())
def test_every_row_of_a_shipped_study_is_on_each_of_its_charts(name):
    for experiment in open_study(name).experiments:
        for plot in plots_of(experiment):
            for variant in experiment.variants:
                assert overlay_of(experiment, plot, variant).colours[variant] < 6


def test_a_study_of_many_runs_offers_only_the_curves_that_it_records():
    study = open_study("example-6.2")
    assert [plot.y for plot in plots_of(study.experiments[1], study.wanted)] == ["error"]
