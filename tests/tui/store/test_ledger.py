import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from engine.casino.table import Table
from engine.problems.blackjack import STICK
from engine.problems.casino.rules import SPLIT
from tests.in_memory import folder_in_memory
from tui.store import database
from tui.store.hands import HandStore
from tui.store.ledger import HandLedger

FORMAT_1 = Path(__file__).with_name("hands-format-1.sql").read_text()
REWARDS, WAITING = [-1, 1, 0, 1, -1], "hard 20 v 9"
PLAYER = """
import sys
from engine.casino.table import Table
from tui.store.ledger import HandLedger
table = Table(record := HandLedger("plain"))
for hand in range(int(sys.argv[1])):
    table.deal_next()
    while table.in_play:
        table.act(int(table.coach.best[table.deal.state]))
    print(table.deal.reward, flush=True)
table.deal_next()
record.close()
print(table.deal.state, flush=True)
sys.stdin.read()
"""
SPLITTER = """
import sys
from engine.casino.table import Table
from tui.store.ledger import HandLedger
table = Table(HandLedger("casino"), seed=0)
table.shift_bet(1)
while not (table.in_play and table.in_play.turn == 1):
    table.act(table.coach.best[table.deal.state]) if table.in_play else table.deal_next()
print((table.stats.hands, table.deal[1:]), flush=True)
sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def data_folder(monkeypatch):
    """SQLite makes and deletes a journal for each of the thousands of writes here."""
    with folder_in_memory() as parent:
        monkeypatch.setenv("MDP_TUI_DATA", str(folder := Path(parent, "data")))
        yield folder


@pytest.fixture
def sit():
    with ExitStack() as stack:
        yield lambda rules="plain": Table(stack.enter_context(closing(HandLedger(rules))), seed=0)


@pytest.fixture
def path(data_folder):
    data_folder.mkdir()
    return data_folder / "hands.sqlite"


def play(table, hands):
    for _ in range(hands):
        table.deal_next()
        while table.in_play:
            table.act(STICK)
    return table


def write(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def another_copy(hands):
    command = [sys.executable, "-c", PLAYER, str(hands)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


@pytest.mark.parametrize("rules", ["plain", "casino"])
def test_record_reopens_as_it_was_left(sit, rules):
    first = play(sit(rules), 6)
    first.shift_bet(1)
    before, second = play(first, 6).stats, sit(rules)
    after = second.stats
    assert after.rewards.tolist() == before.rewards.tolist()
    assert (after.hands, after.parts, after.habits) == (12, before.parts, before.habits)
    assert (after.dollar_parts, after.streak) == (before.dollar_parts, before.streak)
    assert (len(second.latest), second.latest, second.bet) == (12, first.latest, 25)


def test_kill_in_the_middle_of_a_split_leaves_every_hand_and_the_bet_waiting(sit):
    command = [sys.executable, "-c", SPLITTER]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as copy:
        shown = copy.stdout.readline()
        copy.kill()
    table = sit("casino")
    deal = table.in_play
    assert f"{(table.stats.hands, deal[1:])}\n" == shown
    assert (deal.bet, deal.turn, deal.decisions[0].action) == (25, 1, SPLIT)
    finished = table.stats.hands
    while table.in_play:
        table.act(STICK)
    later = sit("casino")
    assert (later.stats.hands, later.deal, later.latest[0].deal) == (finished + 1, None, table.deal)


def test_each_set_of_rules_has_its_own_record(sit):
    play(sit("natural"), 3).deal_next()
    assert (sit("natural").stats.hands, sit().stats.hands, sit().deal) == (3, 0, None)


def test_killed_process_keeps_every_finished_hand(sit):
    with another_copy(10**9) as process:
        shown = [process.stdout.readline() for _ in range(150)]
        process.kill()
        shown += process.stdout.readlines()
    stats = sit().stats
    assert stats.rewards.tolist()[: len(shown)] == [float(reward) for reward in shown]
    assert stats.hands - len(shown) in (0, 1)
    assert stats.times.total() >= stats.hands


def test_hand_stays_with_a_running_copy_and_outlives_a_killed_one(sit):
    with another_copy(0) as process:
        state = int(process.stdout.readline())
        assert sit().deal is None
        process.kill()
    assert sit().in_play.state == state


def test_hand_is_not_told_apart_by_process_id(sit, path):
    """On another machine the id of a running copy means nothing, and that of a dead one recurs."""
    write(path, f"{FORMAT_1} UPDATE unfinished SET process = {os.getppid()}")
    table = sit()
    assert table.coach.problem.state_names[table.in_play.state] == WAITING
    with another_copy(0) as process:
        process.communicate()
    store = HandStore("plain")
    with closing(store.database):
        assert store.unfinished() == 2
        assert len(store.claim()) == 2
    assert len(list(path.with_name("playing").iterdir())) == 1


def test_two_copies_at_once_lose_no_hand(sit):
    with another_copy(200) as first, another_copy(200) as second:
        shown = [copy.communicate()[0].split()[:-1] for copy in (first, second)]
    stats = sit().stats
    assert (stats.hands, stats.total) == (400, sum(map(float, shown[0] + shown[1])))


def test_one_copy_sees_what_another_adds(sit):
    first, second = sit(), sit()
    play(first, 2)
    assert play(second, 1).stats.hands == 3


def test_new_record_keeps_the_old_one_and_the_hand_in_play(sit):
    table = play(sit(), 5)
    table.deal_next()
    table.ledger.begin_anew()
    table.act(STICK)
    store = HandStore("plain")
    with closing(store.database):
        assert [record.hands for record in store.records()] == [5, 1]
    assert table.stats.hands == sit().stats.hands == 1


def test_store_of_the_first_format_opens(sit, path):
    write(path, FORMAT_1)
    table = sit()
    assert table.stats.rewards.tolist() == REWARDS
    assert table.coach.problem.state_names[table.in_play.state] == WAITING
    table.act(STICK)
    assert (sit().stats.hands, table.ledger.trouble) == (len(REWARDS) + 1, "")


def test_first_format_is_read_untouched_and_migrated_whole_by_the_first_write(path):
    def contents(store):
        records = store.records()
        stats = [store.stats(record.id) for record in records]
        played = [store.played(record.id) for record in records]
        return records, played, [(s.times, s.parts, s.dollar_parts) for s in stats]

    write(path, FORMAT_1)
    before, store = path.read_bytes(), HandStore("plain")
    with closing(store.database):
        records, played, stats = read = contents(store)
        assert path.read_bytes() == before
        assert [deal.bet for deal in store.claim().values()] == [1]
        assert contents(store) == read
    assert [(record.hands, record.practice) for record in records] == [(2, 0), (5, 2)]
    assert [hand.deal.reward for hand in played[1]] == [*REWARDS, -1, 1]
    assert all(parts == dollars for _, parts, dollars in stats)
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (database.FORMAT,)


def uses_write_ahead_log(path):
    with closing(sqlite3.connect(path)) as db:
        return db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_new_store_uses_no_write_ahead_log(sit, path):
    play(sit(), 1)
    assert not uses_write_ahead_log(path)


def test_write_ahead_log_left_by_a_kill_is_folded_into_the_store(sit, path, tmp_path):
    with closing(sqlite3.connect(tmp_path / path.name)) as db:
        db.executescript(FORMAT_1)
        for file in tmp_path.glob(f"{path.name}*"):
            shutil.copy(file, path.parent)
    assert Path(f"{path}-wal").stat().st_size > path.stat().st_size
    table = sit()
    assert table.stats.rewards.tolist() == REWARDS
    assert table.coach.problem.state_names[table.in_play.state] == WAITING
    assert list(path.parent.glob(f"{path.name}*")) == [path]
    assert not uses_write_ahead_log(path)
    assert sit().stats.rewards.tolist() == REWARDS


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda path: path.write_text("a shopping list " * 99), "not a database"),
        (lambda path: write(path, f"{FORMAT_1} PRAGMA user_version = 3"), "newer mdp-tui"),
        (lambda path: write(path, "CREATE TABLE recipes (name)"), "not one of blackjack hands"),
        (lambda path: write(path, f"{FORMAT_1} UPDATE hands SET reward = 'x'"), "damaged"),
        (lambda path: (write(path, FORMAT_1), os.truncate(path, 9000)), "malformed"),
    ],
)
def test_unusable_store_is_left_as_it_is_and_play_goes_on(sit, path, spoil, reason):
    spoil(path)
    content = path.read_bytes()
    table = play(sit(), 3)
    table.ledger.close()
    assert reason in table.ledger.trouble
    assert str(path) in table.ledger.trouble
    assert table.stats.hands == 3
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == {path: content}


def test_hands_are_saved_late_once_the_folder_can_be_made(sit, data_folder):
    data_folder.write_text("in the way")
    table = play(sit(), 3)
    assert "Cannot write" in table.ledger.trouble
    data_folder.unlink()
    assert play(table, 1).ledger.trouble == ""
    assert sit().stats.rewards.tolist() == table.stats.rewards.tolist()
    assert table.stats.hands == 4


def test_read_only_store_still_shows_its_record(sit, path, monkeypatch):
    write(path, FORMAT_1)
    content = path.read_bytes()
    monkeypatch.setattr(os, "access", lambda *_: False)  # Permissions would not stop root.
    table = play(sit(), 2)
    assert "readonly" in table.ledger.trouble
    assert (table.stats.hands, path.read_bytes()) == (len(REWARDS) + 2, content)


def test_hands_played_while_the_store_is_locked_are_saved_on_leaving(sit, path, monkeypatch):
    monkeypatch.setattr(database, "_BUSY_TIMEOUT", 0)
    table = play(sit(), 1)
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert "locked" in play(table, 2).ledger.trouble
    table.ledger.close()
    assert sit().stats.hands == 3
