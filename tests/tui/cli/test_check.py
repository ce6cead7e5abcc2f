import csv
import os
import re
from pathlib import Path

from engine.checking.replay.setup import setup_of
from tests.engine.checking.programs import code_of, examined
from tests.engine.checking.test_running import FAULT as ARGMAX
from tests.engine.checking.test_running import learner
from tui.destination import Destination
from tui.render.numbers import format_number
from tui.store.debugger_state import DebuggerState

SHORT = ("range(5000)", "range(40)")
FAULT = ("0 if over else ", "")
SAVES = """
import os, pathlib, pickle, shutil
get_ipython().run_line_magic("matplotlib", "inline")
np.save("table.npy", table)
np.savetxt("table.csv", table)
pickle.dump(table, open("table.pkl", "wb"))
assert (np.load("table.npy") == table).all()
os.makedirs("runs/first")
pathlib.Path("runs/first/log").write_text("new")
shutil.copy("table.npy", "notes.txt")
os.remove("notes.txt")
"""


def test_the_manuals_example_gives_the_manuals_report(cli):
    manual = (Path(__file__).parents[3] / "docs" / "check.md").read_text("utf-8")
    code, shown = re.findall(r"(?ms)^```\w+\n(.*?)^```", manual)[:2]
    Path("agent.py").write_text(code)
    ran = cli("check agent.py")
    # How many updates are recorded depends on the processor's speed.
    told, shown = (re.sub(r"all [\d,]+\s", "", " ".join(t.split())) for t in (ran.out, shown))
    assert (ran.status, f"$ mdp-tui check agent.py {told}") == (1, shown)


def test_right_code_exits_with_0_and_changes_no_file(cli):
    Path("mine.py").write_text(code_of("float32_with_random_start", *SHORT) + SAVES)
    for name in ("table.npy", "table.csv", "table.pkl", "notes.txt"):
        Path(name).write_text("kept")
    before = {path: path.read_text() for path in Path().iterdir()}
    ran = cli("check mine.py --json")
    told = [ran.json[key] for key in ("verdict", "algo", "cause", "line", "update", "traceback")]
    assert (ran.status, told) == (0, ["right", "q-learning", None, None, None, None])
    assert {path: path.read_text() for path in Path().iterdir()} == before


def test_several_files_give_one_table_even_if_one_hangs_or_is_missing(cli):
    Path("a.py").write_text(code_of("value_iteration_in_place", "[sum(", "[max("))
    Path("b.py").write_text("import threading\nthreading.Event().wait()\n")
    ran = cli("check a.py b.py c.py --time-limit 1")
    rows = [" ".join(row.split()) for row in ran.out.splitlines()]
    assert rows[1] == "a.py wrong vi 10 max-over-outcomes"
    assert rows[2].startswith("b.py unsure") and "time limit" in rows[2]
    assert (rows[3], ran.status) == ("c.py not checked", 2) and "c.py" in ran.err


def test_a_folder_gives_one_csv_row_for_each_submission(cli):
    for folder in ("class/bob", "class/eve"):
        Path(folder).mkdir(parents=True)
    Path("class/=ann.py").write_text(learner(*ARGMAX))
    Path("class/bob/agent.py").write_text(learner(before="import sys; assert sys.argv[1] == '-n'"))
    Path("class/bob/main.py").write_text("import agent")
    Path("class/cy.pdf").write_bytes(b"%PDF")
    Path("class/di.py").write_text("print 1")
    os.chdir("class")
    ran = cli("check . --csv -- -n")
    rows = list(csv.DictReader(ran.out.lstrip("\N{BYTE ORDER MARK}").splitlines()))
    assert [(row["program"], row["verdict"], row["cause"], row["line"]) for row in rows] == [
        ("'=ann.py", "wrong", "argmax-for-max", "11"),
        ("bob", "right", "", ""),
        ("cy.pdf", "not checked", "", ""),
        ("di.py", "unsure", "", ""),
        ("eve", "not checked", "", ""),
    ]
    assert ran.status == 2 and "cy.pdf" in ran.err


def test_the_users_exception_has_only_their_own_frames(cli):
    Path("mine.py").write_text("def train(env):\n    return {}[env.step(0)[0]] / 2\n")
    ran = cli("check mine.py:train")
    assert ran.status == 1 and "KeyError" in ran.out
    assert ran.out.count("File ") == 1 and 'mine.py", line 2, in train' in ran.out


def test_the_open_run_steps_and_a_key_returns_to_the_first_wrong_update(drive, tmp_path):
    setup = setup_of(report := examined(tmp_path, "float32_with_random_start", *FAULT))

    async def script(user):
        await user.until("mine.py, line 13: the first wrong update")
        assert "table[state][action] = 0.8" in user.text
        for marker, value in (("●", report.update.yours), ("◆", report.update.right)):
            row = f"{marker} {report.update.action_name} {format_number(value)}"
            assert row in " ".join(user.text.split())
        await user.press("n n b")
        assert "the first wrong update" not in user.pane("controls").splitlines()[0]
        await user.press("D")
        assert "its moves cannot change" in user.words
        await user.press("W")
        await user.until("line 13: the first wrong update")

    drive(Destination("watch", DebuggerState(setup, typed=True)), script, (140, 42))
