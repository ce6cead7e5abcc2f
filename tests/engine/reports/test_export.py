import csv

import pytest

from engine import catalog
from engine.errors import InputError
from engine.files import Source
from engine.reports import figures
from engine.reports.export import check_free, write_results
from engine.runs.result import Result
from engine.runs.run import Run
from engine.runs.spec import RunSpec
from engine.studies import finished_runs, read_study

TABLE = b"""state,action,next_state,probability,reward,terminated
=A1,+go,-b,1,1,no
=A1,stay,=A1,1,0,no
-b,+go,-b,1,2,yes
"""


def result_of(source, algo, problem_settings=None, policy=None, **settings):
    source = catalog.locate(source) if isinstance(source, str) else source
    run = Run(RunSpec(source, algo, problem_settings or {}, settings, policy))
    run.finish()
    return Result(run)


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def assert_repeats(folder, results):
    moved = folder.rename(folder.with_name("moved"))
    records = list(finished_runs(read_study(moved / "run.toml").jobs, workers=1))
    for result, record in zip(results, records, strict=True):
        assert (result.summary | {"seconds": 0}).items() <= (
            record.summary | {"seconds": 0}
        ).items()


@pytest.mark.parametrize("source", ["blackjack", "gambler", "racetrack", Source("t.csv", TABLE)])
def test_states_read_back_as_a_policy_of_the_same_return(source, tmp_path):
    result = result_of(source, "vi")
    write_results(tmp_path, [result])
    assert len(rows(tmp_path / "states.csv")) == result.problem.choices.states
    again = result_of(source, "policy-evaluation", policy=Source.read(tmp_path / "states.csv"))
    assert again.policy_return == result.policy_return


def test_tied_actions_are_all_listed(tmp_path):
    write_results(tmp_path, [result_of("gambler", "vi")])
    assert rows(tmp_path / "states.csv")[64]["best_actions"] == "11|14|36"


def test_a_policy_that_mixes_actions_is_not_written_as_one_of_them(tmp_path):
    write_results(tmp_path, [result_of("blackjack", "policy-evaluation", policy=Source("random"))])
    first = rows(tmp_path / "states.csv")[0]
    assert (first["action"], first["best_actions"]) == ("", "stick|hit")


def test_run_toml_repeats_every_seed_of_a_file_wherever_it_is_moved(tmp_path):
    lake = Source("elsewhere/cliff", b"SFF\nFHF\nFFG\n")
    results = [
        result_of(lake, "sarsa", {"slip": "0.3"}, episodes="1k", alpha="n^-0.7", seed=seed)
        for seed in ("4", "5")
    ]
    write_results(tmp_path / "out", results)
    assert {row["seed"] for row in rows(tmp_path / "out" / "curve.csv")} == {"4", "5"}
    assert (tmp_path / "out" / "states-seed-5.csv").exists()
    assert_repeats(tmp_path / "out", results)


def test_run_toml_brings_a_policy_file_along(tmp_path):
    write_results(tmp_path / "first", [result_of("cliff", "vi")])
    policy = Source.read(tmp_path / "first" / "states.csv")
    results = [result_of("cliff", "td-evaluation", {"slip": "0.1"}, policy, episodes="50")]
    write_results(tmp_path / "out", results)
    assert_repeats(tmp_path / "out", results)


@pytest.mark.parametrize(
    ("source", "settings"),
    [("gym:FrozenLake-v1", {"map_name": "8x8"}), ("cartpole", {"angle_bins": "-0.2,0,0.2"})],
)
def test_run_toml_keeps_a_problems_own_settings(source, settings, tmp_path):
    results = [result_of(source, "q-learning", settings, episodes="5")]
    write_results(tmp_path / "out", results)
    assert_repeats(tmp_path / "out", results)


def test_earlier_results_are_replaced_only_when_asked(tmp_path):
    write_results(tmp_path, [result_of("cliff", "vi")])
    before = (tmp_path / "states.csv").read_bytes()
    with pytest.raises(InputError, match="--overwrite"):
        write_results(tmp_path, [result_of("gambler", "vi")])
    assert (tmp_path / "states.csv").read_bytes() == before
    write_results(tmp_path, [result_of("gambler", "vi")], overwrite=True)
    assert len(rows(tmp_path / "states.csv")) == 101


def test_a_copied_problem_never_replaces_another_file(tmp_path):
    (tmp_path / "t.csv").write_text("mine")
    write_results(tmp_path, [result_of(Source("t.csv", TABLE), "vi")], overwrite=True)
    assert (tmp_path / "t.csv").read_text() == "mine"
    assert read_study(tmp_path / "run.toml").jobs[0].spec.source.content == TABLE


def test_a_file_in_the_folders_place_is_refused_before_the_run(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="is a file"):
        check_free(tmp_path / "file" / "out", overwrite=True)


def test_figures_without_matplotlib_say_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(figures, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="pip install matplotlib"):
        check_free(tmp_path, overwrite=False, figures="png")


def test_tied_actions_with_a_bar_in_their_names_stay_apart(tmp_path):
    table = b'state,action,next_state,probability,reward\ns,a|b,e,1,1\ns,c,e,1,1\ns,"""d",e,1,1\n'
    write_results(tmp_path, [result_of(Source("pipe.csv", table), "vi")])
    cell = rows(tmp_path / "states.csv")[0]["best_actions"]
    assert next(csv.reader([cell], delimiter="|")) == ["a|b", "c", '"d']


def test_run_toml_keeps_a_legend(tmp_path):
    legend = {"legend": "0=wall,1=free,2=start,3=goal"}
    results = [result_of(Source("m.csv", b"1,1,1\n1,0,1\n2,0,3\n"), "vi", legend)]
    write_results(tmp_path / "out", results)
    assert_repeats(tmp_path / "out", results)


def test_locked_file_loses_neither_the_earlier_results_nor_the_new(tmp_path, lock):
    paths = write_results(tmp_path, [result_of("cliff", "vi")])
    before = [path.read_bytes() for path in paths]
    lock(tmp_path / "states.csv")
    with pytest.raises(InputError, match="new-1"):
        write_results(tmp_path, [result_of("gambler", "vi")], overwrite=True)
    assert [path.read_bytes() for path in paths] == before
    assert len(rows(tmp_path / "new-1" / "states.csv")) == 101


def test_locked_problem_file_in_the_folder_is_no_obstacle(tmp_path, lock):
    (tmp_path / "t.csv").write_bytes(TABLE)
    lock(tmp_path / "t.csv")
    paths = write_results(tmp_path, [result_of(Source("t.csv", TABLE), "vi")])
    assert sorted(paths) == sorted(tmp_path.iterdir())
