import json
import subprocess
import sys

import pytest

import engine
from engine.runs.measures import CURVES, FINALS, MEASURES, covers, with_needs
from engine.runs.wanted import USUAL, Wanted

pytestmark = pytest.mark.usefixtures("as_python")

NEW_MEASURES = """
    Measure(
        "lowest_value",
        "min V",
        "lowest V over states",
        "The lowest of the learner's own V.",
        final="last point",
        curve_of=LEARNERS,
        points=lambda points: points.state_values.min(axis=1),
        higher_is_better=True,
    ),
    Measure(
        "first_seed",
        "first seed",
        "share of seeds that are the first",
        final=lambda run: run.settings["seed"] == 0,
        mean_over_seeds=True,
        format="share",
    ),
"""
STUDY = """
problem = "cliff"
algo = "q-learning"
episodes = 5
seeds = 4
columns = ["lowest_value", "lowest_value at 5", "first_seed"]
"""
WITH_EDITED_SOURCE = """
import importlib.util, json, sys
from pathlib import Path

spec = importlib.util.find_spec("engine.runs.measures")
sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
source = spec.loader.get_source(spec.name)
exec(source.replace("\\nMEASURES = (", "\\nMEASURES = (" + sys.argv[1]), vars(module))

import engine
from engine.compiled import never_compiling
from engine.studies import read_study
from engine.studies.measures import measure_named
from tui.render.debugger.curves import PLOTS
from tui.render.study.plots import plots_of
from tui.render.study.table import Order

with never_compiling():
    result = engine.train("cliff", episodes=5)
    study = engine.study("study.toml", workers=1)
found = {
    "lowest": result.values[result.policy >= 0].min(),
    "summary": result.summary["lowest_value"],
    "curve": result.curve["lowest_value"].tolist(),
    "over seeds": study.summary[0],
    "by run": study.results[0]["lowest_value"],
    "by point": study.curves[5]["lowest_value"],
    "heading": measure_named("lowest_value at 5").heading,
    "falling": Order.best_first("lowest_value at 5").falling,
    "in Watch": [plot.summary for plot in PLOTS["learner"]],
    "in Study": [plot.y for plot in plots_of(read_study(Path("study.toml")).experiments[0])],
}
print(json.dumps(found))
"""


def test_new_measure_takes_one_edit(tmp_path):
    (tmp_path / "study.toml").write_text(STUDY)
    command = [sys.executable, "-c", WITH_EDITED_SOURCE, NEW_MEASURES]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["lowest"] < found["curve"][0]
    assert {found["summary"], found["curve"][-1], found["by run"], found["by point"]} == {
        found["lowest"]
    }
    over_seeds = found["over seeds"]
    assert over_seeds["lowest_value"] == over_seeds["lowest_value at 5"] < 0
    assert over_seeds["first_seed"] == 0.25
    assert (found["heading"], found["falling"]) == ("min V at 5", True)
    assert "The lowest of the learner's own V." in found["in Watch"]
    assert "lowest_value" in found["in Study"]


def test_measures_need_only_declared_ones():
    assert {name for measure in MEASURES for name in measure.needs} <= FINALS.keys()
    assert {name for measure in MEASURES for name in measure.needs_curves} <= CURVES.keys()


def test_only_steps_is_declared_twice():
    names = [measure.name for measure in MEASURES]
    assert {name for name in names if names.count(name) > 1} == {"steps"}


def test_learner_has_the_curves_that_are_declared_for_learners():
    result = engine.train("max-bias", episodes=5, state="A", action="left")
    declared = {name for name, measure in CURVES.items() if "learner" in measure.curve_of}
    elsewhere = {"average_reward", "policy_value", "seconds_per_iteration", "projected_error"}
    assert result.curve.keys() - {"round"} == declared - elsewhere


def finals(*names):
    return Wanted(frozenset(names))


def test_needs_are_followed_to_the_end():
    wanted = with_needs(Wanted(frozenset({"good_at"})))
    assert (wanted.finals, wanted.curves) == ({"good_at", "policy_return"}, {"policy_return"})


@pytest.mark.parametrize(
    ("recorded", "wanted", "expected"),
    [
        (USUAL, finals("regret") | Wanted(curves=frozenset({"error"})), True),
        (USUAL, finals("solved_at"), False),
        (USUAL, finals("policy_value"), False),
        (finals("error"), finals("error", "seconds"), True),
        (finals("error"), Wanted(curves=frozenset({"error"})), False),
        (finals("error"), USUAL, False),
    ],
)
def test_stored_run_serves_only_if_it_has_all_that_is_wanted(recorded, wanted, expected):
    assert covers(recorded, wanted) is expected
