import csv
import sqlite3
from contextlib import closing

import pytest

from engine.errors import InputError
from engine.studies import Folder, finished_runs
from engine.studies.job_store import JobStore

pytestmark = pytest.mark.usefixtures("as_python")

STUDY = 'problem = "cliff"\nalgo = ["vi", "sarsa"]\nepisodes = 20\n'


def carry_out(path, study, overwrite=False):
    """The folder, and the keys of the runs that had to be made."""
    folder = Folder(path, study, overwrite)
    records = folder.resume()
    missing = [job for job in study.jobs if job.key not in records]
    for record in finished_runs(missing, workers=1):
        folder.keep([record])
        records[record.key] = record
    folder.write_tables(records)
    return folder, [job.key for job in missing]


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_rerun_makes_only_the_missing_runs(study_of, out):
    carry_out(out, study_of(STUDY + "seeds = 2"))
    before = rows(out / "results.csv")
    longer = study_of(STUDY + "seeds = 3")
    folder, made = carry_out(out, longer)
    assert made == [longer.jobs[-1].key]
    assert rows(out / "results.csv")[:3] == before
    assert folder.moved_to is None


def test_a_kept_run_comes_back_bit_for_bit(study_of, records_of, untimed, out):
    carry_out(out, study := study_of(STUDY))
    assert untimed(Folder(out, study).resume().values()) == untimed(records_of(study).values())


def test_a_damaged_run_and_a_row_cut_off_by_a_kill_are_made_good(study_of, out):
    carry_out(out, study := study_of(STUDY))
    with closing(sqlite3.connect(out / "finished-runs" / "runs.sqlite")) as database, database:
        database.execute("UPDATE runs SET curves = x'00' WHERE key = ?", [study.jobs[0].key])
    Folder(out, study).resume()
    with (out / "results.csv").open("a") as file:
        file.write(",0123")
    folder, made = carry_out(out, study)
    assert made == [study.jobs[0].key] and folder.moved_to is None
    assert [row["run"] for row in rows(out / "results.csv")] == [job.key for job in study.jobs]


def test_a_damaged_file_of_runs_is_made_anew(study_of, out):
    carry_out(out, study := study_of(STUDY))
    (out / "finished-runs" / "runs.sqlite").write_bytes(b"not a database" * 100)
    assert [len(carry_out(out, study)[1]) for _ in range(2)] == [2, 0]


def test_a_changed_setting_is_another_run_and_earlier_results_are_set_aside(study_of, out):
    carry_out(out, study_of(STUDY + "alpha = 0.1"))
    before = (out / "results.csv").read_bytes()
    folder, made = carry_out(out, study_of(STUDY + "alpha = 0.2"))
    assert len(made) == 1
    assert (folder.moved_to / "results.csv").read_bytes() == before
    assert [row["alpha"] for row in rows(out / "results.csv")] == ["", "0.2"]


def test_someone_elses_results_are_replaced_only_when_asked(study_of, out):
    out.mkdir()
    (out / "results.csv").write_text("mine")
    with pytest.raises(InputError, match="--overwrite"):
        carry_out(out, study_of(STUDY))
    assert (out / "results.csv").read_text() == "mine"
    carry_out(out, study_of(STUDY), overwrite=True)
    assert len(rows(out / "results.csv")) == 2


def test_no_table_has_two_columns_of_one_name(study_of, out):
    carry_out(out, study_of(STUDY + "epsilon = [0.1, 0.2]\ngamma = [0.9, 1]"))
    for name in ("results", "summary", "curves"):
        header = (out / f"{name}.csv").read_text("utf-8").splitlines()[0].split(",")
        assert "epsilon" in header and len(header) == len(set(header))


def test_every_kind_of_figure_is_written_under_its_name(study_of, records_of, out):
    study = study_of(
        STUDY + '[[experiment]]\nname = "a"\ntitle = "$5 {and $^"\ngamma = [0.9, 1]\nfigures = [\n'
        '{ kind = "sweep", x = "gamma" }, { kind = "sweep", x = "algo" }, "curves",\n'
        '{ kind = "values", where = { algo = "vi", gamma = 1 }, at = [0, 2, 999, "end"] }]'
    )
    paths = list(Folder(out, study).write_figures(records_of(study), "svg"))
    assert [path.stem for path in paths] == ["a-sweep", "a-sweep-2", "a-curves", "a-values"]
    assert paths[-1].read_text("utf-8").count("<!-- iteration ") == 3


def test_every_table_has_one_byte_order_mark(study_of, out):
    carry_out(out, study_of(STUDY))
    texts = [path.read_text("utf-8") for path in out.glob("*.csv")]
    assert [text.rfind("\ufeff") for text in texts] == [0, 0, 0]


@pytest.mark.parametrize("name", ["results.csv", "summary.csv"])
def test_overwriting_a_locked_table_loses_neither_set(study_of, out, lock, name):
    carry_out(out, study_of(STUDY))
    before = {path: path.read_bytes() for path in out.glob("*.csv")}
    lock(out / name)
    with pytest.raises(InputError, match="new-1"):
        carry_out(out, study_of(STUDY + "seeds = 3"), overwrite=True)
    assert {path: path.read_bytes() for path in out.glob("*.csv")} == before
    assert len(rows(out / "new-1" / "results.csv")) == 4


def test_overwriting_keeps_the_earlier_tables_until_the_runs_are_done(study_of, out):
    carry_out(out, study := study_of(STUDY))
    before = (out / "results.csv").read_bytes()
    folder = Folder(out, study, overwrite=True)
    folder.resume()
    folder.keep([*finished_runs(study.jobs[:1], workers=1)])
    assert (out / "results.csv").read_bytes() == before


def test_table_that_is_locked_midway_does_not_stop_the_runs(study_of, records_of, out, lock):
    folder = Folder(out, study := study_of(STUDY))
    folder.resume()
    lock(out / "results.csv")
    for record in records_of(study).values():
        folder.keep([record])
    assert folder.kept() == 2


@pytest.fixture
def draw(monkeypatch):
    """Writes a study's figures, each as the text of its name."""

    def save(figure, path):
        path.write_text(path.name)
        return path

    monkeypatch.setattr("engine.studies.figures.figure_of", lambda *_: True)
    monkeypatch.setattr("engine.studies.figures.save", save)
    return lambda folder: [path.name for path in folder.write_figures({}, "svg")]


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file())


@pytest.mark.parametrize("name", ["results.csv", "summary.csv", "curves.csv", "figures/curves.svg"])
def test_a_file_edited_by_hand_is_set_aside_and_no_other(study_of, out, draw, name):
    draw(carry_out(out, study := study_of(STUDY))[0])
    edited = (out / name).read_bytes().replace(b"sarsa", b"SARSA").replace(b".svg", b"!")
    (out / name).write_bytes(edited)
    folder, made = carry_out(out, study)
    assert not made and [path.read_bytes() for path in folder.moved_to.iterdir()] == [edited]
    assert carry_out(out, study)[0].moved_to is None


def test_a_table_edited_while_the_study_runs_is_set_aside(study_of, out):
    carry_out(out, study := study_of(STUDY))
    records = (folder := Folder(out, study)).resume()
    (out / "summary.csv").write_text("mine")
    folder.write_tables(records)
    assert (out / "earlier-1" / "summary.csv").read_text() == "mine"


def test_overwriting_leaves_only_the_new_study_and_the_users_own_files(study_of, out, draw):
    assert len(draw(carry_out(out, study_of(STUDY))[0])) == 3
    (out / "figures" / "mine.svg").write_text("mine")
    windy = study_of('problem = "windy"\nalgo = "vi"\nfigures = ["policy"]')
    draw(carry_out(out, windy, overwrite=True)[0])
    assert files_in(out / "figures") == ["mine.svg", "policy.svg"]
    assert JobStore(out / "finished-runs").keys() == {windy.jobs[0].key}
