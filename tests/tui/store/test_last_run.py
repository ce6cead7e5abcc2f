from dataclasses import replace

import pytest

from engine.errors import InputError
from engine.runs.driven_moves import read_moves
from tui.store.last_run import last_run, save_last_run

VERSION_1 = """{
 "screen": "watch", "description": "lake.txt, SARSA, episode 12",
 "seeds": 2, "at": [12, 3], "rival_at": [5, 0], "held": true, "view": "error", "curve": "steps",
 "spec": {"source": {"name": "lake.txt", "format": null, "content": "ab12"}, "algo": "sarsa",
  "problem_settings": {"slip": "0"}, "settings": {"alpha": "0.5"}, "policy": null},
 "rival": {"source": {"name": "lake.txt", "format": null, "content": "ab12"},
  "algo": "td-evaluation", "problem_settings": {"slip": "0"}, "settings": {},
  "policy": {"name": "random", "format": null, "content": null}}
}"""


@pytest.fixture
def stored(data_folder):
    (folder := data_folder / "last-run-1").mkdir(parents=True)
    (folder / "run.json").write_text(VERSION_1)
    (folder / "ab12").write_bytes(b"SF\nFG\n")
    return folder


def test_version_1_opens_whole(stored):
    state = last_run().state()
    assert state.setup.spec.source.content == b"SF\nFG\n"
    assert state.command(last_run().screen) == (
        "mdp-tui watch lake.txt --algo sarsa --set slip=0 --alpha 0.5 --seeds 2 "
        "--versus 'td-evaluation policy=random at=5' --at 12+3 --curve steps --view error"
    )


def test_driven_run_is_stored_beside_version_1_and_outranks_it(stored):
    state = last_run().state()
    spec = replace(state.setup.spec, moves=read_moves("0:1,2/3+1:0"))
    driven = replace(state, setup=replace(state.setup, spec=spec))
    save_last_run("watch", "driven", driven)
    assert last_run().state() == driven
    assert (stored / "run.json").read_text() == VERSION_1


@pytest.mark.parametrize("text", ["", "[]", VERSION_1[:-9]])
def test_damaged_run_is_not_offered(stored, text):
    (stored / "run.json").write_text(text)
    assert last_run() is None


def test_run_whose_file_is_missing_says_so(stored):
    (stored / "ab12").unlink()
    with pytest.raises(InputError, match="cannot be read"):
        last_run().state()
