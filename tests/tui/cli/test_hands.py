import csv
import json
import subprocess
import sys
from contextlib import closing

import pytest

from engine.casino.options import TableOptions
from engine.casino.table import Table
from engine.files import Source
from engine.problems.blackjack import STICK
from tests.engine.casino.rounds import FOUR_HANDS, round_of
from tui.cli import main
from tui.store.ledger import HandLedger


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            main(list(arguments))
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def stats():
    """A record of 3 hands, and then one of 20 with a hinted hand and an unfinished one."""
    with closing(HandLedger("plain")) as record:
        table = Table(record, seed=0)
        for hand in range(24):
            if hand == 3:
                record.begin_anew()
            table.deal_next(hinted=hand == 10)
            table.act(STICK)
        table.deal_next()
    return record.stats


def test_no_hands_have_no_average_and_make_no_store(run, data_folder):
    summary = json.loads(run("hands", "--json")[1])
    assert (summary["hands"], summary["average_return"]) == (0, None)
    assert "mdp-tui play" in run("hands")[1]
    assert not data_folder.exists()


def test_json_sums_up_the_plain_hands_of_the_current_record(run, stats):
    summary = json.loads(run("hands", "--json")[1])
    assert (summary["hands"], summary["unfinished"]) == (20, 1)
    assert summary["average_return"] == (summary["wins"] - summary["losses"]) / 20
    assert sum(summary["parts"].values()) == pytest.approx(stats.total)
    assert [(r["hands"], r["practice"]) for r in summary["records"]] == [(3, 0), (20, 1)]


@pytest.mark.parametrize(("flags", "hands"), [("--record 1", 3), ("--set rules=natural", 0)])
def test_other_records_are_apart(run, stats, flags, hands):
    assert json.loads(run("hands", "--json", *flags.split())[1])["hands"] == hands


def test_summary_shows_the_parts_the_habits_and_the_records(run, stats):
    status, out, _ = run("hands")
    assert status == 0
    for text in ("20 hands", "Luck", "stick on hard", "--record N", "1 unfinished hand"):
        assert text in out
    assert "\x1b" not in out


def test_export_has_a_row_for_each_hand_that_counts(run, stats):
    rows = list(csv.DictReader(run("hands", "--csv", "-")[1].splitlines()))
    assert [float(row["return"]) for row in rows] == stats.rewards.tolist()
    assert -sum(float(row["mistake_cost"]) for row in rows) == pytest.approx(stats.parts.mistakes)
    assert run("hands", "--csv", "-", "--practice")[1].count(",hinted,") == 1


def test_casino_record_has_its_split_hands_and_its_bankroll(run):
    with closing(HandLedger("casino")) as record:
        record.add(round_of(*FOUR_HANDS, "casino", bet=25), "plain", None)
    (row,) = csv.DictReader(run("hands", "casino", "--csv", "-")[1].splitlines())
    assert row["player"] == "8s 3s Ks | 8s 9s | 8s As | 8s 4s 10s"
    assert (row["actions"], row["return"], row["bet"]) == (FOUR_HANDS[2], "1.0", "25")
    summary = json.loads(run("hands", "casino", "--set", "max_hands=4.0", "--json")[1])
    assert (summary["bankroll"], summary["accuracy"]) == (1025, pytest.approx(6 / 7))
    assert sum(summary["dollar_parts"].values()) == pytest.approx(25)


def test_export_overwrites_only_when_asked(run, stats, tmp_path):
    (file := tmp_path / "mine.csv").write_text("precious")
    status, _, error = run("hands", "--csv", "mine.csv")
    assert (status, "--overwrite" in error, file.read_text()) == (2, True, "precious")
    assert "Wrote 20 hands" in run("hands", "--csv", "mine.csv", "--overwrite")[1]
    assert len(file.read_text().splitlines()) == 21


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hands --set rules=vegas", "plain, sab or natural"),
        ("hands --set rule=sab", "Did you mean 'rules'?"),
        ("hands --set soft17=hit", "Put casino before --set."),
        ("play casino --set max_hands=5", "from 1 to 4"),
        ("hands --set natural", "KEY=VALUE"),
        ("hands --record 3", "no record 3"),
        ("hands --csv nowhere/hands.csv", "Cannot write"),
        ("hands --csv - --json", "cannot both"),
        ("hands --csv data/hands.sqlite --overwrite", "the record itself"),
        ("play --policy optimum", "Did you mean 'optimal'?"),
        ("play --policy missing.csv", "Cannot read"),
    ],
)
def test_bad_input_gets_one_message(run, stats, arguments, message):
    status, out, error = run(*arguments.split())
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert message in error


def test_unreadable_store_is_reported(run, data_folder):
    data_folder.mkdir()
    (data_folder / "hands.sqlite").write_text("not a database, " * 20)
    status, _, error = run("hands")
    assert (status, "Cannot read" in error) == (2, True)


def test_play_hands_its_options_to_the_table(run, monkeypatch):
    opened = []
    monkeypatch.setattr("tui.cli.play.launch", lambda *opening: opened.append(opening))
    run("play", "--set", "rules=sab", "--seed", "4", "--coach", "hint", "--policy", "learned")
    assert opened == [("play", TableOptions("sab", 4, "hint", Source("learned")))]
    run("play", "casino", "--set", "surrender=Yes", "--set", "pays=6:5", "--set", "soft17=stand")
    assert opened[1] == ("play", TableOptions("casino pays=6:5 surrender=true"))


def test_hands_needs_neither_textual_nor_numba(stats):
    script = "from tui.cli.hands import command; command.main([], standalone_mode=False)"
    script += "; import sys; print({'textual', 'numba'} & set(sys.modules))"
    out = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "20 hands" in out
    assert out.endswith("set()\n")
