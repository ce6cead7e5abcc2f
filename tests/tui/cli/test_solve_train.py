import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.catalog import PROBLEMS
from engine.plugins import importing
from engine.runs.measures import CURVES, FINALS

DOCS = Path(__file__).parents[3] / "docs"
WITH_MODELS = [name for name in PROBLEMS if name != "mountain-car"]
GRID = '''map = """
S..#.G
.a.#..
.X...b
"""
slip = 0.2
[cells]
G = { reward = 100, terminal = true }
a = { reward = -10 }
b = { reward = -30 }
X = { reward = -100, restart = true }
'''
NAMES = """state,action,next_state,probability,reward
=1+1,[/x],"[b]é",1,1
=1+1,@b,=1+1,1,0
[b]é,-go,end,1,2
"""


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_solve_gives_every_documented_key(cli):
    ran = cli("solve blackjack --set rules=natural --algo pi --json")
    assert ran.status == 0
    assert ran.json["start_value"] == pytest.approx(-0.025729, abs=1e-6)
    keys = "states gamma converged stop_reason iterations error_bound start_value mean_value"
    assert set(f"{keys} policy_return policy_steps settled_at seconds".split()) <= ran.json.keys()


def test_train_gives_every_documented_key_and_repeats_itself(cli):
    first, again = (cli("train cliff --episodes 300 --seed 4 --json").json for _ in range(2))
    keys = "episodes steps average_return policy_return policy_steps optimal_return settled_at"
    assert [first[key] for key in keys.split()] == [again[key] for key in keys.split()]
    assert (first["episodes"], first["optimal_return"]) == (300, -13)


def test_seeds_give_the_median_of_their_runs(cli):
    found = cli("train cliff --episodes 200 --seed 7 --seeds 3 --json").json
    assert [run["seed"] for run in found["runs"]] == [7, 8, 9]
    assert found["steps"] == sorted(run["steps"] for run in found["runs"])[1]


def test_reaching_the_sweep_cap_is_not_convergence(cli):
    ran = cli("solve grid-easy --algo vi --max-sweeps 3 --json")
    assert (ran.status, ran.json["converged"]) == (1, False)


def test_value_that_is_not_finite_is_said_in_words(cli):
    Path("loop.csv").write_text("state,action,next_state,probability,reward\na,stay,a,1,1\n")
    assert cli("solve loop.csv --gamma 1 --json").json["start_value"] is None
    ran = cli("solve loop.csv --gamma 1")
    assert ran.status == 1
    assert "no finite value" in " ".join(ran.out.split())


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("solve blackjak", "Did you mean 'blackjack'?"),
        ("solve FrozenLake-v1", "gym:FrozenLake-v1"),
        ("solve gym:Taxi-v3", "Taxi-v4"),
        ("solve ~no-such-user/a.toml", "Cannot read ~no-such-user/a.toml"),
        ("grade cliff ~no-such-user/a.csv", "Cannot read ~no-such-user/a.csv"),
        ("study ~no-such-user/a.toml", "Cannot read ~no-such-user/a.toml"),
        ("solve missing.toml", "Cannot read missing.toml"),
        ("solve cliff --algo value-iteration", "Did you mean 'vi'?"),
        ("solve cliff --algo sarsa", "use it with train or watch"),
        ("solve cliff --gamma 1.5", "from 0 to 1"),
        ("solve cliff --gamma nan", "from 0 to 1"),
        ("solve cliff --gama 1", "--gamma"),
        ("solve cliff --set slop=0.1", "Did you mean 'slip'?"),
        ("solve cliff --set slip", "KEY=VALUE"),
        ("solve gambler --set goal=1000000000", "whole number from 2"),
        ("solve cliff --algo policy-evaluation", "needs a policy"),
        ("solve gym:Blackjack-v1", "cannot be planned"),
        ("train cliff --alpha fast", "spelled like"),
        ("train cliff --lambda 0.5", "no q-learning setting 'lambda'"),
        ("train blackjack --policy stick-on-2O", "Did you mean 'stick-on-2"),
        ("trian cliff", "Did you mean 'train'?"),
        ("step", "ssh -t"),
        ("", "ssh -t"),
    ],
)
def test_bad_input_gets_one_message_that_names_the_cause(cli, command, message):
    ran = cli(command)
    assert (ran.status, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize("problem", [*WITH_MODELS, "gym:Taxi-v4", "gym:FrozenLake-v1", "g", "n"])
def test_solution_written_out_is_graded_at_the_same_return(cli, problem):
    Path("g").write_text(GRID)
    Path("n").write_text(NAMES, encoding="utf-8")
    solved = cli(f"solve {problem} --out out --json").json
    graded = cli(f"grade {problem} out/states.csv --json").json
    measure = "policy_value" if "average_reward" in solved else "policy_return"
    assert graded[measure] == solved[measure] is not None
    assert graded["losses"] == []


@pytest.mark.parametrize(
    ("command", "problem"),
    [
        (command, problem)
        for command in ("solve", "train --episodes 4", "train --episodes 0")
        for problem in (*(WITH_MODELS if command == "solve" else PROBLEMS), "gym:Taxi-v4", "n")
    ],
)
def test_summary_in_a_pipe_is_plain_and_fits(cli, command, problem):
    Path("n").write_text(NAMES, encoding="utf-8")
    ran = cli(f"{command} {problem}")
    assert (ran.status, ran.err) == (0, "")
    assert "Policy's return" in ran.out or "Average reward" in ran.out
    assert "\x1b" not in ran.out
    assert max(map(len, ran.out.splitlines())) <= 80


def test_earlier_results_are_kept_unless_asked(cli):
    cli("solve cliff --out out")
    kept = Path("out/states.csv").read_bytes()
    assert cli("solve maze-small --out out").status == 2
    assert Path("out/states.csv").read_bytes() == kept
    assert cli("solve maze-small --out out --overwrite").status == 0
    assert Path("out/states.csv").read_bytes() != kept


def test_one_bad_file_does_not_stop_a_class_from_being_graded(cli):
    cli("solve cliff --out good")
    Path("=up.csv").write_text("state,action\n" + "".join(f"r{r}c0,up\n" for r in range(4)))
    Path("bad.csv").write_text("state,action\nr3c0,sideways\n")
    command = "grade cliff bad.csv good/states.csv =up.csv"
    ran = cli(command)
    assert ran.status == 2
    assert "bad.csv, line 2" in ran.err
    assert ["not graded" in ran.out, "−13" in ran.out, "never finishes" in ran.out] == [True] * 3
    rows = list(csv.DictReader(cli(f"{command} --csv").out.splitlines()))
    assert [row["policy"] for row in rows] == ["bad.csv", "good/states.csv", "'=up.csv"]
    assert [row["policy_return"] for row in rows] == ["", "-13.0", ""]
    assert cli(f"{command} --json").json["policies"][1]["policy_return"] == -13
    assert cli("grade cliff =up.csv").status == 1


def test_list_names_everything_and_explains_one_thing(cli):
    assert all(name in cli("list").out for name in ("cartpole", "dyna-q", "mdp-text", "mazes"))
    assert "Default: plain." in cli("list blackjack").out
    settings = cli("list sarsa-lambda --json").json["algorithm"][0]["settings"]
    assert "lambda" in [setting["name"] for setting in settings]


@pytest.mark.parametrize(
    ("arguments", "absent"),
    [
        (["list"], {"textual", "numba", "gymnasium", "plotext"}),
        (["--help"], {"textual", "numba", "gymnasium", "plotext"}),
        (["solve", "cliff"], {"textual"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, absent):
    watch = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    ran = python(f"{watch}; from tui.cli import main; main({arguments})")
    assert ran.returncode == 0
    assert "click" in ran.stderr.split()
    assert not absent & set(ran.stderr.split())


@pytest.mark.parametrize(
    ("line", "offered"),
    [("so", "solve"), ("solve gri", "grid-hard"), ("train cliff --algo sarsa-", "sarsa-lambda")],
)
def test_shell_completes_commands_problems_and_algorithms(line, offered):
    words = {"COMP_WORDS": f"mdp-tui {line}", "COMP_CWORD": str(len(line.split()))}
    ran = python("from tui.cli import main; main()", _MDP_TUI_COMPLETE="bash_complete", **words)
    assert f"plain,{offered}" in ran.stdout.split()


def test_small_probability_of_getting_stuck_does_not_cost_a_policy_its_return(cli):
    table = (
        "state,action,next_state,probability,reward\na,go,end,{},-1\na,go,b,{},-1\nb,go,b,1,-1\n"
    )
    Path("rare.csv").write_text(table.format(1 - 1e-9, 1e-9))
    Path("often.csv").write_text(table.format(0.5, 0.5))
    rare, often = (cli(f"solve {name}.csv --json").json for name in ("rare", "often"))
    assert rare["policy_return"] == pytest.approx(-1, abs=1e-5)
    assert rare["policy_finishes"] < 1
    assert (often["policy_return"], often["capped_return"]) == (None, pytest.approx(-500.5))
    assert "−500.5 in the first 1,000 moves" in " ".join(cli("solve often.csv").out.split())


@pytest.mark.parametrize("problem", ["grid-easy", "grid"])
def test_optimum_that_all_but_never_finishes_is_given_no_number(cli, problem):
    found = cli(f"solve {problem} --set step_reward=1 --json").json
    assert found["converged"]
    assert found["optimal_return"] is None


def test_gymnasium_actions_are_written_as_numbers_and_read_either_way(cli):
    best = cli("solve gym:CliffWalking-v1 --out out --json").json["policy_return"]
    rows = list(csv.DictReader(Path("out/states.csv").read_text("utf-8-sig").splitlines()))
    assert (rows[36]["state"], rows[36]["action"]) == ("36", "0")
    names = {"": "", "0": "up", "1": "right", "2": "down", "3": "left"}
    named = "".join(f"{row['state']},{names[row['action']]}\n" for row in rows)
    Path("named.csv").write_text(f"state,action\n{named}")
    assert cli("grade gym:CliffWalking-v1 named.csv --json").json["policy_return"] == best == -13


def test_policy_may_have_a_row_for_every_cell_but_none_off_the_map(cli):
    def action(row, column):
        return "down" if column == 11 else "up" if row == 3 else "right"

    rows = "".join(f"r{r}c{c},{action(r, c)}\n" for r in range(4) for c in range(12))
    Path("all.csv").write_text(f"state,action\n{rows}")
    assert cli("grade cliff all.csv --json").json["policy_return"] == -13
    Path("all.csv").write_text(f"state,action\n{rows}r9c0,up\n")
    assert "no state 'r9c0'" in cli("grade cliff all.csv").err


def test_failed_overwrite_leaves_the_earlier_results_whole(cli):
    cli("solve cliff --out out")
    before = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    ran = python(
        f"{limit}; from tui.cli import main; main('solve grid-hard --out out --overwrite'.split())"
    )
    assert (ran.returncode, "Cannot write" in ran.stderr) == (2, True)
    assert {path.name: path.read_bytes() for path in Path("out").iterdir()} == before


def test_full_disk_under_the_output_gets_a_message():
    full = "import sys; sys.stdout = open('/dev/full', 'w')"
    ran = python(f"{full}; from tui.cli import main; main(['list'])")
    assert (ran.returncode, ran.stderr) == (2, "Error: Cannot write: No space left on device.\n")


@pytest.mark.parametrize(
    "command",
    [
        "train forest --episodes 2 --seeds 2 --state 1 --action cut",
        "solve river-swim --algo finite-horizon --set time_limit=20",
    ],
)
def test_manual_names_every_json_key_and_every_file(cli, command):
    named = set(re.findall(r"`([\w.-]+)`", (DOCS / "commands.md").read_text("utf-8")))
    keys = cli(f"{command} --json --out out").json
    files = [re.sub(r"\d+", "N", path.name) for path in Path("out").iterdir()]
    assert {*keys, *files} - named == set()


def test_manual_defines_every_measure_and_curve():
    named = set(re.findall(r"`(\w+)`", (DOCS / "measures.md").read_text("utf-8")))
    assert {*FINALS, *CURVES} - named == set()


def test_written_q_table_is_graded_as_the_optimal_one(cli):
    cli("solve world-4x3 --out run")
    graded = cli("grade world-4x3 run/q-values.csv --json").json
    assert (graded["read_as"], graded["values"]["right"]) == ("q", True)


def test_share_of_seeds_that_end_optimal_counts_those_with_the_best_arm(cli):
    command = "train bandit --episodes 50 --seeds 7"
    summary = cli(f"{command} --json").json
    best = sum(run["policy_return"] == run["optimal_return"] for run in summary["runs"])
    assert 0 < best < 7
    assert summary["ends_optimal"] == pytest.approx(best / 7)
    assert f"in {best} of 7 seeds" in cli(command).out


def test_imported_function_is_a_policy(cli, monkeypatch):
    monkeypatch.setattr(importing, "_modules", {})
    Path("own_policy.py").write_text("def bold(capital):\n    return min(capital, 100 - capital)\n")
    ran = cli("solve gambler --import own_policy.py --policy own_policy:bold --state 25 --json")
    assert ran.json["state_value"] == pytest.approx(0.16)
