"""The help, the palette, the footer and the lists."""

import re

import pytest

from tui.cli.launch import has_terminal
from tui.widgets.search import Option, OptionFamily, in_families, matching

STICKING = [Option(f"stick-on-{total}", "", total) for total in range(4, 22)]


def footer(user):
    return user.text.splitlines()[-1]


async def find(user, text):
    await user.press("slash")
    await user.type(text)
    await user.press("enter")


def test_palette_finds_a_setting_a_synonym_an_algorithm_and_a_problem(drive):
    async def script(user):
        await find(user, "slip_to")
        await user.until(lambda: user.app.focused and user.app.focused.value == "others")
        assert "Where a slip goes" in user.text
        await user.press("right enter")
        await user.until(lambda: user.page.run_view.spec.problem_settings)
        assert user.page.run_view.spec.problem_settings == {"slip_to": "sideways"}
        await user.until(lambda: user.page.is_in_front)
        await find(user, "export")
        assert "Write to the folder" in user.text
        await user.press("escape")
        await find(user, "policy iteration")
        assert user.page.run_view.algorithm.name == "pi"
        await find(user, "cliff")
        assert (user.page.run_view.problem.name, user.page.run_view.algorithm.name) == (
            "cliff",
            "pi",
        )
        await find(user, "sarsa")
        assert (user.page.tab, user.page.run_view.algorithm.name) == ("watch", "sarsa")

    drive("step", script)


def test_small_screen_has_the_rest_a_key_away(drive):
    async def script(user):
        assert re.search("↵ play.*o dials.*/ find", footer(user))
        await user.press("add")
        assert "Speed:" in user.text
        await user.press("G")
        assert re.search("r restart.*↵ play", footer(user))
        assert "─ Why" in user.text and "Largest change" not in user.text
        await user.press("c")
        assert "─ Why" not in user.text and "─ Largest change" in user.text
        await user.press("question_mark")
        assert re.search("On this screen.*Timeline.*Run", user.words)
        await user.press("escape up")
        assert "─ Why" in user.text

    drive("step cliff", script)


def test_family_is_one_row_until_its_prefix_is_typed():
    assert in_families(STICKING, "") == [OptionFamily("stick-on-", "N is from 4 to 21.", "")]
    assert in_families(STICKING, "stick-on-") == STICKING


def test_exact_name_comes_first_and_groups_stay_together():
    options = [
        Option("grid-easy", "", 0, "Problems"),
        Option("edit", "Edit the grid.", 1, "Actions"),
        Option("grid", "", 2, "Problems"),
        Option("maze", "A grid of walls.", 3, "Problems"),
        Option("gambler", "", 4, "Problems"),
    ]
    assert [option.answer for option in matching(options, "Grid")] == [2, 0, 3, 1]


@pytest.mark.parametrize("driver", ["", "textual.drivers.web_driver:WebDriver"])
def test_served_app_needs_no_terminal(monkeypatch, driver):
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("TEXTUAL_DRIVER", driver)
    assert has_terminal() == bool(driver)
