"""Programs run as they are, and leave nothing behind."""

import json
import sqlite3
import sys
import venv
from contextlib import closing
from pathlib import Path
from textwrap import dedent

import pytest

from engine.checking.process import check
from engine.checking.report import Request
from engine.errors import InputError
from tests.engine.checking.forked import examined_in_fork

LEARNER = """\
import gymnasium as gym
import numpy as np
BEFORE
env = gym.make("CliffWalking-v0")
Q = np.zeros((env.observation_space.n, env.action_space.n))
for episode in range(6):
    s, _ = env.reset()
    for move in range(40):
        a = np.random.randint(env.action_space.n)
        s2, r, done, cut, info = env.step(a)
        Q[s, a] += 0.5 * (r + 0.9 * Q[s2].max() * (not done) - Q[s, a])
        s = s2
        if done:
            break
AFTER
"""
GYM = ("import gymnasium as gym", "import gym")
OLD_RESET = ("s, _ = env", "s = env")
OLD_GYM = (*GYM, *OLD_RESET, "done, cut, info", "done, info")
MAKE = 'gym.make("CliffWalking-v0")'
FAULT = ("].max()", "].argmax()")


def learner(*texts, before="", after=""):
    code = LEARNER.replace("BEFORE", dedent(before)).replace("AFTER", dedent(after))
    for old, new in zip(texts[::2], texts[1::2], strict=True):
        assert old in code
        code = code.replace(old, new)
    return code


def notebook(*cells):
    cells = [{"cell_type": "code", "source": each.splitlines(True)} for each in cells]
    text = {"cell_type": "markdown", "source": "# Homework"}
    return json.dumps({"metadata": {"colab": {}}, "cells": [text, *cells]})


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(variable, raising=False)


def saved(code, name="mine.py"):
    (path := Path(name)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(code, "utf-8")
    return path


def examined(code, name="mine.py", **options):
    return examined_in_fork(Request(saved(code, name), **options), 0.005, 2000)


def assert_right(report):
    assert (report.verdict, report.traceback) == ("right", None), report.explanation


OLD_PROGRAMS = {
    "NumPy's old names": learner(before="np.Inf, np.float, np.bool8"),
    "int of an array": learner(
        "np.random.randint(env.action_space.n)", "int(np.random.randint(4, size=1))"
    ),
    "a time limit": learner(
        *OLD_GYM, MAKE, f"gym.wrappers.TimeLimit({MAKE}, max_episode_steps=50)",
        after="assert [len(env.step(0)[3]) for _ in range(10)][-2:] == [1, 2]",
    ),
    "blackjack's cards before any reset": learner(
        *OLD_GYM, before="from gym.envs.toy_text import blackjack as b; b.BlackjackEnv().player[1]"
    ),
    "a subclass that would draw at every move": learner(
        MAKE,
        "Cliff(render_mode='human')",
        before="""
        from gymnasium.envs.toy_text import CliffWalkingEnv
        class Cliff(CliffWalkingEnv):
            def _render_gui(self, mode):
                if self.hikers:
                    return
        """,
    ),
    "starts that are set through isd": learner(
        *OLD_GYM, "s = env.reset()", "s = episode; env.env.isd = np.eye(48)[s]; env.reset()",
        MAKE, f"gym.wrappers.TimeLimit({MAKE}, 99)",
    ),
    "a wrapper taken off where there is no time limit": learner(*OLD_GYM, MAKE, f"{MAKE}.env"),
    "attributes through wrappers": learner(after="assert len(env.P) == env.nS == 48"),
}  # fmt: skip
DISPLAYS = {
    "a figure of three": learner(
        "Q = np", "import matplotlib.pyplot as plt; _, (x, y, z) = plt.subplots(3); z.grid; Q = np"
    ),
    "a plot that fails at every move": learner(
        "        s = s2", "        s = s2; view(Q)",
        before="def view(table): print(table.missing)",
    ),
    "a figure's pixels at every move": learner(
        "        s = s2", "        s = s2; pixels = drawn()",
        before="""
        import matplotlib.pyplot as plt
        def drawn():
            pixels = np.frombuffer(plt.figure().canvas.buffer_rgba())
            return pixels.reshape(4, -1)
        """,
    ),
    "a missing progress bar": learner("range(6)", "tqdm(range(6))", before="from tqdm import tqdm"),
    "a missing module that is not needed": learner(before="import torch.nn as nn"),
    "a prompt for a number": learner("range(6)", "range(int(input('Episodes?')) // 50)"),
    "a menu": learner(
        "range(6)", "range(6 if choice == 'train' else 0)", before="choice = input('What now?')"
    ),
    "pylab": learner("np.zeros", "zeros", before="from pylab import *; figure()"),
    "a prompt and a sleep": learner(before="import time; time.sleep(99); input('Go?')"),
}  # fmt: skip


@pytest.mark.parametrize("name", [*OLD_PROGRAMS, *DISPLAYS])
def test_a_right_program_runs_and_is_right(name):
    assert_right(examined({**OLD_PROGRAMS, **DISPLAYS}[name]))


@pytest.mark.parametrize("call", ["np.take(x, [1, 0], out=y)", "np.concatenate([x[::-1]], 0, y)"])
def test_an_array_that_is_given_as_out_keeps_its_result(call):
    before = f"x, y = np.array([0.5, 0.25]), np.zeros(2); {call}; assert [*y] == [0.25, 0.5]"
    report = examined(learner(before=before))
    assert (report.verdict, report.traceback) == ("right", None)


def test_a_loop_that_only_plays_is_cut_short():
    plays = "for n in range(10**6): env.step(0)\nif n > 150: Q[0, 0] += 0.5 * (1 - Q[0, 0])"
    assert "never ran" in " ".join(examined(learner(after=plays)).notes)


def test_a_loop_that_is_cut_before_any_update_is_named():
    assert "line 1 ran for long" in examined("for n in range(10**9): x = n / 2").explanation


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="This Python has the syntax.")
def test_syntax_of_a_newer_python_is_told_from_a_slip():
    assert "Python 3.12 or later" in examined("type State = int").explanation
    assert "not valid" in examined("typo State = int").explanation


def test_a_parameter_p_that_is_a_number_gets_no_model():
    code = """
        def value_iteration(p=0.25):
            V = [0.0] * 5
            for _ in range(20):
                for s in range(4):
                    V[s] = max(-1 + 0.5 * (p * V[s] + (1 - p) * V[t]) for t in (0, s + 1))
    """
    assert_right(examined(dedent(code)))


def test_a_planner_is_judged_though_its_second_sweep_is_recorded_only_in_part():
    code = """
        import numpy as np
        V, new = np.zeros(400), np.zeros(400)
        for _ in range(500):
            for s in range(398, -1, -1):
                new[s] = max(-1 + 0.5 * (0.75 * V[t] + 0.25 * V[s]) for t in (0, s // 2, s + 1))
                if s == 200:
                    half = True  # A statement's first run lengthens the recording.
            V = new.copy()
    """
    assert_right(examined_in_fork(Request(saved(dedent(code))), 0.005, 8000))


def test_a_crash_after_the_learning_is_shown_and_costs_no_verdict():
    report = examined(learner(after="Q.save()"))
    assert report.verdict == "right" and "AttributeError" in report.traceback


@pytest.mark.parametrize(
    "start", ["maze.after(100, learn)", "tk.Button(text='Run', command=learn)"]
)
def test_a_maze_that_lives_in_a_canvas_runs_from_its_main_loop(start):
    code = """
        import random, tkinter as tk
        class Maze(tk.Tk):
            def __init__(self):
                self.canvas = tk.Canvas(self)
                self.agent = self.canvas.create_rectangle(0, 0, 9, 9)
        def learn():
            for episode in range(30):
                maze.canvas.coords(maze.agent, 0, 0, 9, 9)
                while (s := int(maze.canvas.coords(maze.agent)[0])) < 4:
                    a = random.randrange(2)
                    maze.canvas.move(maze.agent, 1 if a else -min(s, 1), 0)
                    s2 = int(maze.canvas.coords(maze.agent)[0])
                    Q[s][a] += 0.5 * (-1 + 0.9 * max(Q[s2]) - Q[s][a])
        maze, Q = Maze(), [[0.0, 0.0] for _ in range(5)]
        START
        maze.mainloop()
    """
    assert_right(examined(dedent(code).replace("START", start)))


def test_learning_in_a_pool_of_processes_is_seen():
    head, loop = learner().split("Q = np", 1)
    body = "".join(f"    {line}\n" for line in f"Q = np{loop}".splitlines())
    pool = "import multiprocessing\nwith multiprocessing.Pool() as pool: pool.map(run, [1])\n"
    report = examined(f"{head}def go(seed):\n{body}{pool.replace('run', 'go')}")
    assert_right(report)


def test_a_notebooks_fault_is_told_by_cell_and_line():
    head, loop = learner(*FAULT).split("for episode")
    cells = "%%bash\nls -l", "1 / 0", head, f"for episode{loop}"
    report = examined(notebook(*cells), "my work.ipynb")
    assert (report.verdict, report.site.file, report.line) == ("wrong", "my work.ipynb, cell 5", 6)


def test_a_notebook_imports_what_it_writes():
    cells = f"%%writefile agent.py\n{learner()}", "if True:\n    !ls\n%time import agent"
    assert_right(examined(notebook(*cells), "mine.ipynb"))
    assert not Path("agent.py").exists()


@pytest.mark.parametrize("content", ["", "[]", '{"cells": [{"cell_type": "code", "source": 3}]}'])
def test_a_broken_notebook_is_refused(content):
    with pytest.raises(InputError, match="not a whole Jupyter notebook"):
        check(saved(content, "mine.ipynb"))


def test_a_script_gets_its_arguments_or_asks_for_them():
    parses = "import argparse; parser = argparse.ArgumentParser(); parser.add_argument('world')"
    code = learner('"CliffWalking-v0"', "parser.parse_args().world", before=parses)
    assert_right(examined(code, arguments=("CliffWalking-v1",)))
    assert "after --" in examined(code).explanation


@pytest.mark.parametrize("source", ["lib.rule", "..lib.rule"])
def test_a_package_above_the_script_is_found_and_checked(source):
    update = "Q[s, a] += 0.5 * (r + 0.9 * Q[s2].max() * (not done) - Q[s, a])"
    saved(f"def learn(Q, s, a, r, s2, done):\n    {update.replace(*FAULT)}\n", "lib/rule.py")
    code = learner(update, "learn(Q, s, a, r, s2, done)", before=f"from {source} import learn")
    report = examined(code, "week3/mine.py")
    assert (report.verdict, report.site.file, report.line) == ("wrong", "rule.py", 2)


def test_a_missing_module_that_is_needed_is_named():
    report = examined(learner(MAKE, "maze.Maze()", before="import maze"))
    assert report.verdict == "unsure" and "imports maze" in report.explanation


CHANGES = """
import os, pathlib, pickle, shutil, sqlite3, subprocess, sys
np.save("table.npy", Q); np.savetxt("table.csv", Q); Q.tofile("notes.txt")
assert (np.load("table.npy") == Q).all() and (np.loadtxt("table.csv") == Q).all()
os.makedirs("out/first", exist_ok=True); pathlib.Path("out/first/log").touch()
assert pathlib.Path("out").is_dir() and os.listdir("out/first") == ["log"]
shutil.copytree("results", "out/copy"); shutil.rmtree("results"); os.remove("notes.txt")
assert sorted(os.listdir()) == ["mine.py", "out", "runs.db", "table.csv", "table.npy"]
assert not os.path.exists("results/old.txt")
os.chdir("out/copy"); open("old.txt", "a").write("!"); os.rename("old.txt", "new.txt")
assert open("new.txt").read() == "kept!"
os.chdir("../.."); open(os.devnull, "w").write("nothing"); open(__file__, "w").close()
import bz2, io; bz2.open(f"{os.getcwd()}/table.csv", "w"); io.FileIO(__file__, "w")
subprocess.run([sys.executable, "-S", "-c", "open('table.csv', 'w')"], check=True)
for name in ("runs.db", f"file:{os.getcwd()}/runs.db?mode=rw"):
    database = sqlite3.connect(name, uri=True)
    database.execute("insert into returns values (2)"); database.commit()
assert database.execute("select sum(x) from returns").fetchone() == (5,)
"""


def test_a_program_sees_its_own_changes_and_the_users_files_keep_theirs():
    for name in ("table.npy", "table.csv", "notes.txt", "results/old.txt"):
        saved("kept", name)
    with closing(sqlite3.connect("runs.db")) as database:
        database.executescript("create table returns(x); insert into returns values (1)")
    path = saved(learner(after=CHANGES))

    def files():
        return {each: each.is_file() and each.read_bytes() for each in Path().rglob("*")}

    before = files()
    assert_right(check(path))
    assert files() == before


def test_the_active_environments_packages_are_used_and_ours_fill_its_gaps(tmp_path, monkeypatch):
    venv.create(folder := tmp_path / "course", symlinks=sys.platform != "win32")
    packages = next(folder.glob("[lL]ib/**/site-packages"))
    saved("EPISODES = 6", packages / "course_kit.py")
    saved("SIZE = 40", "engine.py")  # Ours must not hide it.
    uses = "range(6)", "range(course_kit.EPISODES)", "range(40)", "range(engine.SIZE)"
    path = saved(learner(*uses, before="import course_kit, engine"))
    monkeypatch.setenv("VIRTUAL_ENV", str(folder))
    assert_right(report := check(path))
    assert report.python == f"the Python of {folder}"
    assert "course_kit" in check(path, python=sys.executable).explanation
    with pytest.raises(InputError, match="no Python at nowhere"):
        check(path, python="nowhere")


@pytest.mark.parametrize(
    "before",
    [
        "from numpy import *\nassert max(1.0, 2.0) == 2",
        "assert np.math.factorial(3.0) == 6",
        "assert open(input('The name of the file: ')).read() == 'SFG'",
        """
        import gym as old
        class Walk(old.Env):
            def _reset(self): return 3
        assert Walk().reset() == 3
        """,
    ],
)
def test_old_habits_and_a_prompt_for_a_file_are_met(before):
    saved("SFG", "maze.txt"), saved("numpy", "requirements.txt")
    assert_right(examined(learner(before=before)))
