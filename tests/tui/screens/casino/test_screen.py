import asyncio
import json
import subprocess
import sys
from contextlib import closing
from random import Random
from types import SimpleNamespace

import pytest
from textual import events

from engine.casino.coach import coach_for
from engine.casino.options import LEARNED, TableOptions
from engine.dp.bellman import greedy
from engine.files import Source
from tui.app import MdpApp
from tui.cli.launch import read_command
from tui.render.palette import Palette
from tui.route import Route
from tui.screens.casino import game, plot
from tui.store.ledger import HandLedger

SEEDED = TableOptions(seed=3)
SEVEN_HANDS = "space h s space s space s space h s space s space h h s space s"


class Seat:
    """The app as a player meets it."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def table(self):
        return self.app.pages["play"].game.table

    @property
    def text(self):
        return "\n".join(row.text.rstrip() for row in self.app.screen._compositor.render_strips())

    async def press(self, keys):
        for key in keys.split():
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await self.pilot.pause(0)
        await self.pilot.pause(0)

    async def until(self, text):
        async with asyncio.timeout(120):
            while text not in self.text:
                await self.pilot.pause(0.01)


@pytest.fixture
def at_table(monkeypatch):
    monkeypatch.setattr(game, "_DEALER_WAIT", 0.001)
    monkeypatch.setattr(plot, "_DELAY", 0.001)

    def at_table(script, sitting=SEEDED, size=(80, 24)):
        async def main():
            app = MdpApp(Route("play", sitting), Palette(), read_command)
            async with app.run_test(size=size) as pilot:
                await (seat := Seat(app, pilot)).until("Blackjack")
                await script(seat)

        asyncio.run(main())

    return at_table


def saved_hands(rules="plain"):
    with closing(HandLedger(rules)) as record:
        return record.account.hands


def watched(rounds=1200):
    coach = coach_for("sab")
    policy = greedy(coach.problem.choices, coach.q.ravel())
    snapshot = SimpleNamespace(rounds=rounds)
    return SimpleNamespace(label="sarsa", problem=coach.problem, policy=policy, snapshot=snapshot)


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["small", "large"])
def test_table_chart_and_comparison_look_as_approved(at_table, snapshot, size):
    async def script(seat):
        seat.app.learned = watched()
        assert seat.text == snapshot(name="empty")
        await seat.press(f"{SEVEN_HANDS} e")
        await seat.until("  7\n")
        assert seat.text == snapshot(name="table")
        await seat.press("v down right")
        await seat.until("hard 19 v 10")
        assert seat.text == snapshot(name="chart")
        await seat.press("v")
        await seat.until("learned by sarsa")
        assert seat.text == snapshot(name="comparison")

    at_table(script, size=size)
    assert saved_hands() == 7


def test_dealer_finishes_by_itself_and_then_nothing_runs(at_table):
    async def script(seat):
        await seat.press("space h s")
        await seat.until("the dealer busts on 24")
        assert "1 hand" in seat.text
        assert seat.app.pages["play"].game.wait is None

    at_table(script)


def test_keys_out_of_turn_say_what_to_do(at_table):
    async def script(seat):
        await seat.press("h")
        await seat.until("No hand is in play.")
        await seat.press("space space")
        await seat.until("Finish this hand first")

    at_table(script, sitting=None)


def test_hand_left_by_quitting_is_waiting_next_time(at_table):
    async def leave(seat):
        await seat.press("space h")
        await seat.until("hard 17")
        await seat.press("q")

    async def come_back(seat):
        await seat.until("This hand was waiting for you.")
        assert "You  hard 17" in seat.text
        await seat.press("s")

    at_table(leave)
    at_table(come_back, TableOptions(seed=99))
    assert saved_hands() == 1


@pytest.mark.parametrize("asking", ["i", "e", "v escape"])
def test_help_before_the_move_makes_the_hand_practice(at_table, asking):
    async def script(seat):
        await seat.press(f"space {asking} s")
        await seat.until("These cards will come back.")
        assert (seat.table.deal.over, saved_hands()) == (True, 0)

    at_table(script)


def test_hinting_coach_begins_with_the_next_hand(at_table):
    async def script(seat):
        await seat.press("space c")
        await seat.until("Hints begin with the next hand.")
        await seat.press("s space")
        await seat.until("▶ Hit: it is better by")
        await seat.press("s y")
        await seat.until("mdp-tui play --seed 3 --coach hint")

    at_table(script)
    assert saved_hands() == 1


def test_drill_deals_the_hand_that_went_wrong(at_table):
    async def script(seat):
        await seat.press("space s")
        mistake = seat.table.deal.decisions[0]
        await seat.press("d")
        assert seat.table.in_play.state == mistake.state
        await seat.press("s")
        await seat.until("Drill of your mistakes: 0 of 1 right.")

    at_table(script)
    assert saved_hands() == 1


def test_policy_from_a_file_plays_in_view_and_off_the_record(at_table, tmp_path, monkeypatch):
    rows = [f"{name},stick" for name in coach_for("plain").problem.state_names]
    (tmp_path / "timid.csv").write_text("\n".join(["state,action", *rows]))
    monkeypatch.chdir(tmp_path)

    async def choose(seat, name):
        await seat.press("p")
        await seat.until("Who takes the seat?")
        seat.app.screen.search.value = name
        await seat.until("Read this policy file.")
        await seat.press("enter")

    async def script(seat):
        await choose(seat, "absent.csv")
        await seat.until("Cannot read absent.csv")
        await seat.press("escape")
        await choose(seat, "timid.csv")
        await seat.until("The policy's hands")
        await seat.press("plus plus plus plus plus")
        await seat.until("perfect play expects")
        assert "timid.csv" in seat.text
        assert seat.table.account.choices.sum(axis=0).tolist() == [seat.table.account.hands, 0]
        await seat.press("escape")
        await seat.until("Your record")

    at_table(script)
    assert saved_hands() == 0


def test_policy_is_learned_when_watch_has_none(at_table):
    async def script(seat):
        await seat.until("The policy's hands")
        assert seat.table.seated.worth > -0.06
        await seat.press("v v")
        await seat.until("learned by mc-control in 5M hands")

    at_table(script, TableOptions(policy=LEARNED))


def test_rules_and_a_new_record_are_chosen_on_screen(at_table):
    async def script(seat):
        await seat.press("space s r")
        await seat.until("pays 1.5")
        await seat.press("down down enter")
        await seat.until("natural rules")
        await seat.press("space s space s N")
        await seat.until("this record of 2 hands")
        await seat.press("down enter")
        await seat.until("No hands yet.")

    at_table(script)
    assert (saved_hands(), saved_hands("natural")) == (1, 0)


def test_unreadable_store_is_announced_and_play_goes_on(at_table, data_folder):
    data_folder.mkdir()
    (data_folder / "hands.sqlite").write_text("not a database, " * 20)

    async def script(seat):
        await seat.press("space s")
        await seat.until("1 hand")
        assert "your hands are not being saved" in " ".join(seat.text.split())

    at_table(script)


def test_any_keys_at_any_size_keep_the_record_true(at_table):
    keys = [*"hhsssiecvdnT", "space", "space", "plus", "escape", "escape", "up", "right"]
    random = Random(0)

    async def script(seat):
        seat.app.learned = watched()
        for size in [(80, 24), (1, 1), (30, 8), (140, 42), (76, 5), (80, 24)]:
            await seat.pilot.resize_terminal(*size)
            await seat.press(" ".join(random.choices(keys, k=60)))
        assert seat.table.ledger.account.hands == saved_hands() > 0

    at_table(script, TableOptions(seed=0, policy=Source("random")))


def test_first_hand_loads_no_compiler():
    script = """
import asyncio, json, sys
from engine.casino.options import Sitting
from engine.files import Source
from tui.app import MdpApp, Look, Opening
from tui.cli.launch import read_command

async def main():
    app = MdpApp(Opening("play", Sitting(policy=Source("optimal"))), Look(), read_command)
    async with app.run_test() as pilot:
        await pilot.press("n", "escape", "space", "s", "e", "v")
        return app.pages["play"].record.account.hands

print(json.dumps([asyncio.run(main()), "numba" in sys.modules]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert json.loads(done.stdout) == [1, False]
