import re
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import pytest

from engine.casino.cards import DECK
from engine.casino.coach import coach_for
from engine.casino.players import named_player, recorded_player
from engine.casino.statistics import HandStats
from engine.casino.table import Table
from engine.files import Source
from engine.problems.casino.rules import ACTIONS, STAND
from tests.engine.casino.rounds import FOUR_HANDS, LIBERAL, round_of
from tui.render.ascii import in_ascii
from tui.render.casino.cards import SIZES, fan
from tui.render.casino.comparison import draw_comparison
from tui.render.casino.felt import Shown
from tui.render.casino.sheets import clicked_state, draw_chart_sheet, draw_report_card, headline
from tui.render.casino.state import TableState
from tui.render.casino.story import refusal
from tui.render.casino.strategy import moved
from tui.render.casino.table import draw_table
from tui.render.casino.words import card_ranges, dollars, gain, on_the_dollar, signed
from tui.render.palette import Palette
from tui.render.text import plain, width_of
from tui.screens.casino.opponents import standard_player


def at_table(rules, hands=30):
    ledger = SimpleNamespace(stats=HandStats(coach_for(rules)), latest=[], claim=dict)
    ledger.hold = ledger.add = lambda *_: None
    table, latest = Table(ledger, seed=0), []
    for _ in range(hands):
        table.deal_next()
        while table.in_play:
            table.act(STAND)
        latest.append((table.deal, "plain"))
    return TableState(table, table.sitting, latest, "after")


def dealt(player, dealer, actions="", rules="natural"):
    display = at_table(rules, hands=0)
    display.table.deal = round_of(player, dealer, actions, rules)
    return display


def table_text(display, width=80, height=22):
    return plain(draw_table(display, lambda *size: [], width, height, Palette())[:height])


def words_at(display, *size):
    return " ".join(table_text(display, *size).split())


def pictures(display, width, height, palette):
    coach = display.table.coach
    rivals = [standard_player(name, coach) for name in (coach.rules.rival, "random", "optimal")]
    players = [recorded_player(display.stats), *rivals]
    yield draw_table(display, lambda *size: [], width, height, palette)
    yield draw_chart_sheet(display.stats, coach.rules.cells[-1], width, height, palette)
    yield draw_report_card(display.stats, width, height, palette)
    yield draw_comparison(players, "learned by sarsa", width, height, palette)


@pytest.mark.parametrize(
    ("cards", "sentence"),
    [
        (("A K", "9 9", "stand"), "You win $15 A natural!"),
        (("A K", "A Q", "stand"), "Draw Both have 21."),
        (("K 9", "6 K 8", "stand"), "You win $10 The dealer busts on 24."),
        (("K 9", "A 6", "stand"), "You win $10 19 beats the dealer's 17."),
        (("K 6", "K 7", "stand"), "You lose $10 The dealer's 17 beats 16."),
        (("K 6 7", "K", "hit"), "You lose $10 23 is over 21."),
        (("K 9", "K 9", "stand", "casino"), "Push Both have 19."),
        (("K 9", "A K", "", "casino"), "You lose $10 The dealer has a blackjack."),
        (("A K", "9 5", "", LIBERAL), "You win $12 A blackjack!"),
        (("K 6", "K", "surrender", LIBERAL), "You lose $5 The other half"),
        ((*FOUR_HANDS, "casino"), "You win $10 The dealer has 18: 2 won, 2 lost."),
    ],
)
def test_result_is_given_with_its_reason(cards, sentence):
    assert sentence in words_at(dealt(*cards))


def test_result_waits_for_the_dealers_last_card():
    text = table_text(replace(dealt("K 9", "6 K 8", "stand"), hidden=1))
    assert "Dealer  hard 16" in text
    assert "You win" not in text


def test_cards_are_dealt_in_the_order_of_a_real_table():
    deal = round_of("2 3 9", "6 K 8", "double", "casino")
    moments = [Shown(deal, hidden) for hidden in range(5, -1, -1)]
    counts = [(len(shown.cards_of(deal.hands[0])), len(shown.dealer)) for shown in moments]
    assert counts == [(1, 0), (1, 1), (2, 1), (3, 1), (3, 2), (3, 3)]


@pytest.mark.parametrize("size", [(80, 22), (100, 28), (140, 40)])
def test_every_card_of_four_split_hands_can_be_read_side_by_side(size):
    text = table_text(dealt(*FOUR_HANDS, "casino"), *size)
    assert re.search(r"8\W+3\W+K\W+8\W+9\W+8\W+A\W+8\W+4\W+10\s", text)
    assert re.search(r"21 · \+\$20 +17 · −\$10 +19 · \+\$10 +22, bust · −\$10", text)


def test_every_card_of_a_long_hand_can_be_read():
    faces = "A A 2 A 2 A 2 A 2 3 4"
    assert faces in words_at(dealt(faces, "K", "hit " * 9)).replace("▏", "")


def test_a_large_card_has_as_many_pips_as_its_number():
    for size, number in product(SIZES[:4], range(2, 11)):
        assert plain(fan([DECK[f"{number}h"]], size, 0, Palette())).count("♥") == number


@pytest.mark.parametrize(
    ("player", "actions", "rules", "action", "reason"),
    [
        ("2 3 4", "hit", "casino", "double", "only on two cards"),
        ("8 8 3", "split", "casino double_after_split=false", "double", "cannot be doubled"),
        ("8 9", "", "casino", "split", "equal value"),
        ("8 8 8 8 8", "split split split", "casino", "split", "at most 4 hands"),
        ("K 6", "", "casino", "surrender", "no surrender"),
        ("8 8 8", "split", LIBERAL, "surrender", "cannot surrender"),
        ("A A A", "split", LIBERAL, "hit", "one card each"),
    ],
)
def test_a_move_that_is_not_on_offer_has_its_reason(player, actions, rules, action, reason):
    assert reason in refusal(round_of(player, "6", actions, rules), ACTIONS.index(action))


def test_plain_hand_in_play_is_shown_no_odds_however_much_room_there_is():
    assert "Odds on" not in table_text(dealt("K 2 4", "K", "hit"), 140, 40)
    assert "Odds on" in table_text(dealt("K 6", "K 7", "stand"), 140, 40)


def test_coach_gives_the_cost_in_money_unless_silent():
    display = dealt("6 5", "6 K 2", "stand", "casino")
    assert all(part in words_at(display) for part in ("Standing cost 82¢", "$8.21"))
    assert "was best" not in table_text(replace(display, coaching="silent"))


def test_a_first_win_shows_accuracy_and_no_interval():
    display = dealt("K 9", "6 K 8", "stand")
    stats = display.stats.plus(display.table.deal)
    text = table_text(replace(display, stats=stats), 140, 40)
    assert ("100% right · streak of 1" in text, "±" in text) == (True, False)
    assert headline(stats) == "100% right · mistakes $0 · luck +$10.26"


@pytest.mark.parametrize("size", [(80, 22), (80, 15), (50, 20), (100, 22), (140, 40)])
def test_odds_that_were_asked_for_are_shown_whole(size):
    display = dealt("8 8", "K", rules=LIBERAL)
    text = table_text(replace(display, explained=display.table.deal.state), *size)
    assert all(word in text for word in (*ACTIONS, "−50.0", "ends on", "23%"))


@pytest.mark.parametrize("rules", ["natural", LIBERAL])
@pytest.mark.parametrize("size", [(80, 22), (100, 28), (140, 40), (220, 60)])
def test_every_view_fits_whole(size, rules):
    for lines in pictures(at_table(rules), *size, Palette()):
        assert max(map(width_of, lines)) <= size[0]
        assert len(plain(lines).rstrip().splitlines()) <= size[1]
        assert "…" not in plain(lines)


def test_every_view_is_drawn_in_ascii_at_any_size():
    display = at_table("casino")
    display.table.deal = round_of(*FOUR_HANDS, "casino")
    for size in product((0, 1, 9, 30, 76, 140), (0, 1, 12, 40)):
        for lines in pictures(display, *size, Palette(colours=0, ascii=True)):
            assert in_ascii(plain(lines)).isascii()


def test_chart_is_the_familiar_card():
    text = plain(draw_report_card(HandStats(coach_for("casino")), 80, 22, Palette()))
    assert "18 S d d d d S S H H H" in text
    assert " 9 P P P P P S P P S S" in text


@pytest.mark.parametrize("rules", ["plain", "casino"])
@pytest.mark.parametrize("size", [(80, 22), (110, 24), (140, 40), (200, 53)])
def test_click_finds_the_state_that_is_drawn_there(rules, size):
    palette, coach = Palette(), coach_for(rules)
    for state in coach.rules.cells[::97]:
        rows = draw_chart_sheet(HandStats(coach), state, *size, palette)
        y, n = next(
            (y, n)
            for y, row in enumerate(rows)
            for n, s in enumerate(row)
            if s.style == palette.cursor
        )
        assert clicked_state(coach.rules, width_of(rows[y][:n]), y, *size) == state


def test_cursor_crosses_between_the_tables_and_stops_at_their_edges():
    coach = coach_for("casino")
    state = coach.problem.state_names.index
    assert moved(coach.rules, state("soft 13 v A"), 0, 1) == state("2-2 v 2")
    assert moved(coach.rules, state("hard 20 v A"), 0, 1) == state("soft 20 v 2")
    assert moved(coach.rules, state("hard 4 v 2"), -1, -1) == state("hard 4 v 2")


def test_comparison_gives_exact_returns_at_once_and_no_panel_for_the_optimum():
    coach = coach_for("plain")
    players = [recorded_player(HandStats(coach)), named_player(Source("optimal"), coach)]
    text = plain(draw_comparison(players, "", 90, 22, Palette()))
    assert text.splitlines()[3].split() == ["optimal", "playing", "–", "−0.0466", "0"]
    assert text.count("optimal") == 1


def test_numbers_and_ranges_are_spelled_for_people():
    assert [signed(v, 2) for v in (1234.5, -0.004, -0.5)] == ["+1,234.50", "0.00", "−0.50"]
    assert [gain(-3.1), dollars(1200), dollars(-7.5)] == ["−$3.10", "$1,200", "−$7.50"]
    costs = [on_the_dollar(cost).split()[0] for cost in (0.000604, 0.04, 0.21, 1.08)]
    assert costs == ["0.06¢", "4.0¢", "21¢", "$1.08"]
    assert card_ranges([1, 2, 3, 7, 9, 10]) == "2–3,7,9–A"
