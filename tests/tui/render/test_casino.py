from contextlib import closing
from dataclasses import replace
from itertools import product

import pytest

from engine.casino.coach import coach_for
from engine.casino.deal import DECK, Deal
from engine.casino.players import named_player, recorded_player
from engine.casino.statistics import HandStats
from engine.casino.table import Table
from engine.files import Source
from engine.problems.blackjack import HIT, STICK
from tui.render.ascii import in_ascii
from tui.render.casino.comparison import draw_comparison
from tui.render.casino.state import TableState
from tui.render.casino.strategy import draw_strategy, moved, state_at
from tui.render.casino.table import draw_table
from tui.render.casino.words import card_ranges, signed
from tui.render.palette import Palette
from tui.render.text import plain, width_of
from tui.store.ledger import HandLedger


@pytest.fixture
def display():
    with closing(HandLedger("natural")) as record:
        table = Table(record, seed=0)
        for _ in range(30):
            table.deal_next()
            table.act(STICK)
        yield TableState(table, table.stats, list(table.latest), "after")


def dealt(display, player, dealer, *actions):
    ours, theirs = (tuple(DECK[face + "s"] for face in c.split()) for c in (player, dealer))
    display.table.deal = Deal(ours, theirs, actions)
    return display


def table_text(display, width=80, height=22):
    return plain(draw_table(display, lambda *size: [], width, height, Palette())[:height])


def pictures(display, width, height, palette):
    names = ("stick-on-20", "random", "optimal")
    rivals = [named_player(Source(name), display.table.coach) for name in names]
    players = [recorded_player(display.stats), *(replace(p, stats=display.stats) for p in rivals)]
    yield draw_table(display, lambda *size: [], width, height, palette)
    yield draw_strategy(display.stats, 0, width, height, palette)
    yield draw_comparison(players, "learned by sarsa", width, height, palette)


@pytest.mark.parametrize(
    ("player", "dealer", "actions", "sentence"),
    [
        ("A K", "9 9", [STICK], "You win (+1.5): a natural!"),
        ("A K", "A Q", [STICK], "A draw: both have 21."),
        ("K 9", "6 K 8", [STICK], "You win (+1): the dealer busts on 24."),
        ("K 9", "A 6", [STICK], "You win (+1): 19 beats the dealer's 17."),
        ("K 6", "K 7", [STICK], "You lose (−1): the dealer's 17 beats 16."),
        ("K 6 7", "K", [HIT], "You lose (−1): 23 is over 21."),
    ],
)
def test_result_is_given_with_its_reason(display, player, dealer, actions, sentence):
    assert sentence in table_text(dealt(display, player, dealer, *actions))


def test_result_waits_for_the_dealers_last_card(display):
    text = table_text(replace(dealt(display, "K 9", "6 K 8", STICK), hidden=1))
    assert "Dealer  hard 16" in text
    assert "You win" not in text


def test_every_card_of_a_long_hand_can_be_read(display):
    text = table_text(dealt(display, "A A 2 A 2 A 2 A 2 3 4", "K", *[HIT] * 9))
    assert "│A │A │2 │A │2 │A │2 │A │2 │3 │4    │" in text


def test_plain_hand_in_play_is_shown_no_odds_however_much_room_there_is(display):
    assert "The odds on" not in table_text(dealt(display, "K 2 4", "K", HIT), 140, 40)
    assert "The odds on" in table_text(dealt(display, "K 6", "K 7", STICK), 140, 40)


def test_silent_coach_passes_no_verdict(display):
    dealt(display, "K 6", "K 7", STICK)
    assert "hit was best" in table_text(display)
    assert "was best" not in table_text(replace(display, coaching="silent"))


@pytest.mark.parametrize("size", [(80, 22), (80, 15), (50, 20)])
def test_odds_that_were_asked_for_are_shown_whole(display, size):
    asked = replace(dealt(display, "K 6", "K"), explained=display.table.deal.state)
    assert "ends on" in table_text(asked, *size)


@pytest.mark.parametrize("size", [(80, 22), (100, 28), (140, 40), (220, 60)])
def test_every_view_fits_whole(display, size):
    for lines in pictures(display, *size, Palette()):
        assert max(map(width_of, lines)) <= size[0]
        assert len(plain(lines).rstrip().splitlines()) <= size[1]
        assert "…" not in plain(lines)


def test_every_view_is_drawn_in_ascii_at_any_size(display):
    for size in product((0, 1, 9, 30, 76, 140), (0, 1, 12, 40)):
        for lines in pictures(display, *size, Palette(colours=0, ascii=True)):
            assert in_ascii(plain(lines)).isascii()


@pytest.mark.parametrize("width", [50, 80, 140])
def test_click_finds_the_state_that_is_drawn_there(display, width):
    palette = Palette()
    for state in (0, 129, 185, 289):
        rows = draw_strategy(display.stats, state, width, 40, palette)
        y, n = next(
            (y, n)
            for y, row in enumerate(rows)
            for n, s in enumerate(row)
            if s.style == palette.cursor
        )
        assert state_at(display.table.coach, width_of(rows[y][:n]), y, width) == state


def test_cursor_crosses_between_the_panels_and_stops_at_their_edges(display):
    coach = display.table.coach
    state = coach.problem.state_names.index
    assert moved(coach, state("hard 4 v 10"), 0, 1) == state("soft 12 v A")
    assert moved(coach, state("hard 21 v A"), -1, -1) == state("hard 21 v A")


def test_comparison_gives_exact_returns_before_any_hand_is_simulated():
    coach = coach_for("plain")
    players = [recorded_player(HandStats(coach)), named_player(Source("optimal"), coach)]
    rows = plain(draw_comparison(players, "", 100, 22, Palette())).splitlines()
    assert rows[3].split() == ["optimal", "playing", "–", "−0.0466", "0"]


def test_numbers_and_ranges_are_spelled_for_people():
    assert [signed(v, 2) for v in (1234.5, -0.004, -0.5)] == ["+1,234.50", "0.00", "−0.50"]
    assert card_ranges([1, 2, 3, 7, 9, 10]) == "A–3,7,9–10"
