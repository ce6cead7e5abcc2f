import json
import subprocess
import sys
from contextlib import closing
from random import Random
from xml.etree import ElementTree

import pytest

import engine
from engine.casino.coach import coach_for
from engine.casino.options import LEARNED, TableOptions
from engine.debugger.run_view import RunView
from engine.files import Source
from tests.engine.casino.rounds import round_of
from tui.destination import Destination
from tui.screens.casino import game, opponents, plot
from tui.store.ledger import HandLedger

SEEDED = TableOptions(seed=3)
SEVEN_HANDS = "space h s space s space s space h s space s space h h s space s"


@pytest.fixture
def at_table(drive, monkeypatch):
    """Drives the Play screen, with the dealer and the plot in a hurry."""
    monkeypatch.setattr(game, "_CARD_WAIT", 0.001)
    monkeypatch.setattr(game, "_FIRST_CARDS_WAIT", 0.001)
    monkeypatch.setattr(plot, "_DELAY", 0.001)

    def at_table(script, options=SEEDED, size=(80, 24)):
        async def once_drawn(user):
            await user.until("lackjack")
            await script(user)

        drive(Destination("play", options), once_drawn, size)

    return at_table


def saved_hands(rules="plain"):
    with closing(HandLedger(rules)) as record:
        return record.stats.hands


def watched(problem="blackjack"):
    return RunView.of(engine.train(problem, "sarsa", episodes=1200).run)


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["small", "large"])
def test_table_chart_and_comparison_look_as_approved(at_table, snapshot, size):
    async def script(user):
        user.app.learned = watched()
        assert user.picture == snapshot(name="empty")
        await user.press(f"{SEVEN_HANDS} e")
        await user.until("Odds on")
        await user.until(lambda: not user.page._plot._waiting)
        await user.pilot.pause()
        assert user.picture == snapshot(name="table")
        await user.press("v down right")
        await user.until("Hard 21 v 10")
        assert user.picture == snapshot(name="chart")
        await user.press("x")
        await user.until(lambda: user.text.count("100,000") == 3)
        assert user.picture == snapshot(name="comparison")

    at_table(script, size=size)
    assert saved_hands() == 7


def test_dealer_finishes_by_itself_and_then_nothing_runs(at_table):
    async def script(user):
        await user.press("space h s")
        await user.until("The dealer busts on 24")
        assert "1 hand" in user.text
        assert user.page.game.wait is None

    at_table(script)


def test_keys_out_of_turn_say_what_to_do(at_table):
    async def script(user):
        await user.press("h")
        await user.until("No hand is in play.")
        await user.press("space space")
        await user.until("Finish this hand first")
        deal = user.page.game.table.deal
        for key in "dpu":
            await user.press(key)
            assert user.page.game.display.remark.startswith("This game has only hit and stick.")
        assert user.page.game.table.deal == deal

    at_table(script, options=None)


def test_a_split_is_played_hand_by_hand_and_its_report_card_is_saved(
    at_table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    with closing(HandLedger("casino")) as record:
        record.hold("ticket", round_of("K K", "6", rules="casino", bet=25))

    async def script(user):
        await user.press("p")
        await user.until("▶")
        assert "stand was best. Splitting" in user.words
        await user.press("plus s s R")
        await user.until("mistakes −$")
        assert (len(user.page.game.table.deal.hands), user.page.game.table.bet) == (2, 25)
        await user.press("w")
        await user.until("The report card is saved")

    at_table(script, TableOptions("casino", seed=0))
    (picture,) = tmp_path.glob("report-card-*.svg")
    words = " ".join("".join(ElementTree.parse(picture).getroot().itertext()).split())
    assert "split on 10-10 v 6" in words
    assert "url(" not in words  # Opening it fetches nothing.


def test_hand_left_by_quitting_is_waiting_next_time(at_table):
    async def leave(user):
        await user.press("space h")
        await user.until("hard 17")
        await user.press("q")

    async def come_back(user):
        await user.until("This hand was waiting for you.")
        assert "You  hard 17" in user.text
        await user.press("s")

    at_table(leave)
    at_table(come_back, TableOptions(seed=99))
    assert saved_hands() == 1


@pytest.mark.parametrize("asking", ["i", "e", "v escape", "R R", "x space"])
def test_help_before_the_move_makes_the_hand_practice(at_table, asking):
    async def script(user):
        await user.press(f"space {asking} s")
        await user.until("These cards will come back.")
        assert (user.page.game.table.deal.over, saved_hands()) == (True, 0)

    at_table(script)


def test_hinting_coach_begins_with_the_next_hand(at_table):
    async def script(user):
        await user.press("space c")
        await user.until("Hints begin with the next hand.")
        await user.press("s space")
        await user.until("▶ Hit: it beats sticking by")
        await user.press("s y")
        await user.until("mdp-tui play --seed 3 --coach hint")

    at_table(script)
    assert saved_hands() == 1


def test_drill_deals_the_hand_that_went_wrong(at_table):
    async def script(user):
        await user.press("space s")
        mistake = user.page.game.table.deal.decisions[0]
        await user.press("D")
        assert user.page.game.table.in_play.state == mistake.state
        await user.press("s")
        await user.until("Drill of your mistakes: 0 of 1 right.")

    at_table(script)
    assert saved_hands() == 1


def test_policy_from_a_file_plays_in_view_and_off_the_record(at_table, tmp_path, monkeypatch):
    rows = [f"{name},stick" for name in coach_for("plain").problem.state_names]
    (tmp_path / "timid.csv").write_text("\n".join(["state,action", *rows]))
    monkeypatch.chdir(tmp_path)

    async def choose(user, name):
        await user.press("P")
        await user.until("Who takes the seat?")
        await user.type(name)
        await user.until("Read this policy file.")
        await user.press("enter")

    async def script(user):
        await choose(user, "absent.csv")
        await user.until("Cannot read absent.csv")
        await user.press("escape")
        await choose(user, "timid.csv")
        await user.until("The policy's hands")
        await user.press("plus plus plus plus plus")
        await user.until("Perfect play expects")
        assert "timid.csv" in user.text
        stats = user.page.game.table.stats
        assert [action for _, action in stats.times.elements()] == [0] * stats.hands
        await user.press("escape")
        await user.until("Your record")

    at_table(script)
    assert saved_hands() == 0


def test_policy_that_watch_learned_at_the_casino_is_compared(at_table):
    async def script(user):
        user.app.learned = watched("casino")
        await user.press("x")
        await user.until("learned by sarsa in 1.2k hands")

    at_table(script, TableOptions("casino"))


def test_policy_is_learned_when_watch_has_none(at_table):
    async def script(user):
        await user.until("The policy's hands")
        assert user.page.game.table.seated.expected_return > -0.06
        await user.press("x")
        await user.until("learned by mc-control in 5M hands")

    at_table(script, TableOptions(policy=LEARNED))


def test_rules_and_a_new_record_are_chosen_on_screen(at_table):
    async def script(user):
        await user.press("space s r")
        await user.until("pays 1.5")
        await user.press("down down enter")
        await user.until("natural rules")
        await user.press("space s space s N")
        await user.until("this record of 2 hands")
        await user.press("down enter")
        await user.until("No hands yet.")
        await user.press("r")
        await user.until("Choose surrender")
        await user.press("down down enter")
        await user.until("The casino's rules")
        await user.press("h i t enter")
        await user.until("Casino blackjack · soft17=hit")
        assert user.page.command() == "mdp-tui play casino --set soft17=hit --seed 3"

    at_table(script)
    assert (saved_hands(), saved_hands("natural")) == (1, 0)


def test_report_card_begins_again_with_a_new_record(at_table):
    async def script(user):
        await user.press("space s space s N")
        await user.until("this record of 2 hands")
        await user.press("down enter")
        await user.until("No hands yet.")
        await user.press("space s R")
        assert "1 hand" in user.text
        assert user.page.game.table.sitting.hands == 1

    at_table(script)


def test_keys_on_the_felt_can_be_clicked(at_table):
    async def click(user, words):
        await user.until(lambda: words in user.pane("table"))
        rows = user.pane("table").splitlines()
        y = next(y for y, row in enumerate(rows) if words in row)
        await user.pilot.click("#table", offset=(rows[y].index(words) + len(words) - 1, y))

    async def script(user):
        for words in "Dealer", "space deal", "h hit", "s stick", "+ bet more":
            await click(user, words)
        table = user.page.game.table
        assert ([action for _, action in table.deal.decisions], table.bet) == ([1, 0], 25)

    at_table(script, size=(140, 42))


def test_play_tab_opens_the_table_that_was_played_last(at_table, drive):
    async def play(user):
        await user.press("space s")

    async def come_back(user):
        await user.press("1")
        return user.page.options.rules

    assert drive("", come_back) == "plain"
    for rules in "plain", "casino soft17=hit", "plain":
        at_table(play, TableOptions(rules, seed=3))
        assert drive("", come_back) == rules


def test_unreadable_store_is_announced_and_play_goes_on(at_table, data_folder):
    data_folder.mkdir()
    (data_folder / "hands.sqlite").write_text("not a database, " * 20)

    async def script(user):
        await user.press("space s")
        await user.until("1 hand")
        assert "your hands are not being saved" in user.words

    at_table(script)


@pytest.mark.parametrize("rules", ["plain", "casino"])
def test_any_keys_at_any_size_keep_the_record_true(at_table, rules, monkeypatch):
    monkeypatch.setattr(opponents, "in_background", lambda *_: None)
    keys = [*"hhsssdpuiecvDRxnT", "space", "space", "plus", "escape", "escape", "up", "right"]
    random = Random(0)

    async def script(user):
        user.app.learned = watched()
        for size in [(80, 24), (1, 1), (30, 8), (140, 42), (76, 5), (80, 24)]:
            await user.pilot.resize_terminal(*size)
            await user.press(" ".join(random.choices(keys, k=40)))
        user.page.open(TableOptions(rules))
        await user.press("space s s s s")
        assert user.page.game.table.ledger.stats.hands == saved_hands(rules) > 0

    at_table(script, TableOptions(rules, seed=0, policy=Source("random")))


def test_first_hand_loads_no_compiler():
    script = """
import asyncio, json, sys
from engine.casino.options import TableOptions
from engine.debugger.run_view import RunView
from engine.files import Source
from tui.app import MdpApp
from tui.cli.launch import read_command
from tui.render.palette import Palette
from tests.engine.casino.rounds import round_of
from tui.destination import Destination

async def main():
    play = Destination("play", TableOptions(policy=Source("optimal")))
    app = MdpApp(play, Palette(), read_command)
    async with app.run_test() as pilot:
        await pilot.press("n", "escape", "space", "s", "e", "v")
        return app.pages["play"].ledger.stats.hands

print(json.dumps([asyncio.run(main()), "numba" in sys.modules]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert json.loads(done.stdout) == [1, False]
