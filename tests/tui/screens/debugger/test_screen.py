import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from textual import events

from engine.catalog import ALGORITHMS, PROBLEMS
from engine.debugger.position import END
from engine.runs import curve
from tui.cli.launch import read_command
from tui.render.palette import Palette
from tui.store.last_run import last_run

SIZES = pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["small", "large"])
FULL_BUDGET = curve._EVALUATION_BUDGET
TABLE = "state,action,next_state,probability,reward\n[/x],[b],V[s],1,1\nV[s],\x1b[2J,end,1,2\n"


def values(user):
    return user.page.run_view.estimate.values


LOOKS = {
    "grid": ("step --at 8", "up up up up up up right right right right right right right"),
    "blackjack": ("step blackjack --algo pi", "n n"),
    "gambler": ("step gambler --at end", "right"),
    "taxi": ("step gym:Taxi-v4 --at end", "right_square_bracket"),
    "racetrack": ("step racetrack --at end", "up"),
    "cartpole": ("step cartpole --at 20", "d d right_square_bracket"),
    "compared": ("step grid-easy --versus pi", "n n n"),
    "cliff": ("watch", "n n m m m"),
    "monte-carlo": ("watch blackjack --algo mc-control --at 3000", "v"),
}


@pytest.mark.parametrize("name", LOOKS)
def test_screen_looks_as_approved(drive, snapshot, monkeypatch, name):
    monkeypatch.setattr("engine.runs.run.start_stopwatch", lambda: lambda: 0.0)
    monkeypatch.setattr(curve, "_EVALUATION_BUDGET", FULL_BUDGET)
    command, keys = LOOKS[name]

    async def script(user):
        await user.press(keys)
        assert user.picture == snapshot(name="small")
        if name in ("grid", "compared", "cliff"):
            await user.pilot.resize_terminal(140, 42)
            await user.settle()
            assert user.picture == snapshot(name="large")

    drive(command, script)


def test_modes_and_dialogs_look_as_approved_in_the_light_theme(drive, snapshot):
    async def script(user):
        for name, keys in {"dials": "o", "help": "question_mark", "settings": "s"}.items():
            await user.press(keys)
            await user.until(lambda: "Looking for" not in user.words)
            await user.pilot.pause()
            assert user.picture == snapshot(name=name)
            await user.press("escape")

    drive("step cliff --at end", script, palette=Palette(dark=False))


@SIZES
def test_home_looks_as_approved(drive, snapshot, size, monkeypatch):
    monkeypatch.setattr("tui.screens.home.player._REST", 3600)  # The first frame has no preview.

    async def script(user):
        assert user.picture == snapshot

    drive("", script, size)


@pytest.mark.parametrize("screen", ["step", "watch"])
def test_screen_opens_paused_and_back_undoes_a_step(drive, screen):
    async def script(user):
        assert user.page.run_view.snapshot.ticks == 0
        await user.press("n n")
        before = values(user)
        for key in "nm":
            await user.press(key)
            assert user.page.run_view.position != (2, 0)
            await user.press("b")
            assert user.page.run_view.position == (2, 0)
            assert np.array_equal(values(user), before)
        await user.press("r")
        assert user.page.run_view.snapshot.ticks == 0

    drive(screen, script)


def test_running_with_pauses_ends_where_a_jump_does(drive):
    async def script(user):
        await user.press("G")
        jumped = user.page.run_view.estimate.q
        await user.press("r space")
        await user.until(lambda: user.page.run_view.snapshot.ticks > 2)
        await user.press("space " + "plus " * 9)
        assert "flat out" in user.text
        await user.press("space")
        await user.until("Finished 5,000 episodes")
        assert np.array_equal(user.page.run_view.estimate.q, jumped)

    drive("watch", script)


def test_policy_iteration_evaluates_and_improves_in_separate_steps(drive):
    async def script(user):
        await user.press("n")
        assert "Sweep 1, evaluation" in user.words
        assert "−∞" in user.text
        assert "may never finish" in user.words
        await user.press("n")
        assert "Sweep 2, improvement" in user.words
        await user.press("G")
        assert "The policy is stable" in user.words
        assert "earns −13 of a possible −13" in user.words

    drive("step cliff --algo pi", script, (140, 42))


def test_turn_of_an_arrow_can_be_found_and_seen_from_both_sides(drive):
    async def script(user):
        state = user.page.viewer.body().state
        final = user.page.run_view.shown_actions[state]
        await user.press("t")
        assert "last turned" in user.words
        assert user.page.run_view.shown_actions[state] == final
        await user.press("b")
        assert user.page.run_view.shown_actions[state] != final

    drive("step --at end", script)


def test_mouse_opens_a_state_and_presses_the_footer(drive):
    async def script(user):
        y, row = next(row for row in enumerate(user.pane("map").splitlines()) if "★" in row[1])
        await user.pilot.click("#map", offset=(row.index("★"), y))
        assert "─ r0c9" in user.text
        await user.pilot.click("#keys", offset=(user.text.splitlines()[-1].index("n step"), 0))
        await user.settle()
        assert user.page.run_view.position == (1, 0)

    drive("step", script)


def test_bad_setting_is_explained_in_place_and_a_good_one_applies(drive):
    async def script(user):
        await user.press("s")
        await user.type("1.5")
        await user.press("enter")
        assert "gamma cannot be '1.5': it must be a number from 0 to 1" in user.words
        await user.press("ctrl+u")
        await user.type("0.5")
        await user.press("enter")
        await user.until("γ 0.5")
        assert "Settings" not in user.text

    drive("step", script)


def test_setting_that_only_the_problem_can_refuse_keeps_the_form_and_the_run(drive):
    async def script(user):
        await user.press("s up up")
        await user.type("500")
        await user.press("enter")
        await user.until("below the goal of 100")
        await user.press("escape")
        assert user.page.run.setup.at == (3, 0)
        assert not user.page.run.setup.spec.problem_settings

    drive("step gambler --at 3", script)


def test_form_previews_a_schedule(drive):
    async def script(user):
        await user.press("s down down")
        await user.type("0.8..0.2")
        await user.until("0.8 at first, 0.4 half-way, 0.2 after 5k")

    drive("watch", script)


def test_problem_algorithm_and_policy_are_chosen_on_screen(drive):
    async def script(user):
        for key, typed in (("p", "blackjack"), ("a", "mc-evaluation"), ("", "stick-on-20")):
            await user.press(key)
            await user.type(typed)
            await user.press("enter")
        await user.press("G")
        assert "earns −0.3536 of a possible −0.04656" in user.words

    drive("watch", script, (140, 42))


def test_file_picker_opens_a_file_whose_names_stay_text(drive, tmp_path):
    (tmp_path / "[bold].csv").write_text(TABLE)
    (tmp_path / "wrong.csv").write_text(TABLE.replace("1,1", "0.5,1"))

    async def script(user):
        for name in ("wrong", "[bold]"):
            await user.press("p")
            await user.type("open a file")
            await user.press("enter")
            await user.type(f"{tmp_path}/{name}")
            await user.press("enter")
            if name == "wrong":
                await user.until(lambda: "sum to 0.5" in user.words)
                assert user.page.run_view.problem.name == "grid-easy"
                await user.press("escape")
        await user.press("G down")
        assert all(name in user.text for name in ("[/x]", "V[s]", "[b]", "[bold].csv"))
        assert "\x1b" not in user.text

    drive("step", script, (140, 42))


def test_table_sorts_by_value(drive, tmp_path):
    (path := tmp_path / "t.csv").write_text(TABLE.replace("\x1b[2J", "go"))

    async def script(user):
        await user.press("O O O O")
        assert re.findall(r"V\[s\]|\[/x\]|end(?= )", user.pane("map")) == ["V[s]", "[/x]", "end"]

    drive(f"step {path} --at end", script)


def test_bad_command_line_leaves_the_app_with_its_message(drive):
    async def script(user):
        await user.until(lambda: user.app.refusal)
        assert "gamma cannot be '7'" in user.app.refusal

    drive("step --gamma 7", script)


def test_comparison_shows_that_sarsa_keeps_away_from_the_cliff(drive):
    async def script(user):
        await user.press("x")
        await user.type("sarsa")
        await user.press("enter G")
        assert "≠ they differ" in user.words
        await user.press("enter")
        bold, careful = (
            [run_view.problem.state_names[move.state] for move in run_view.rollout.moves]
            for run_view in user.page.run.frame.run_views
        )
        assert "r2c5" in bold
        assert "r2c5" not in careful

    drive("watch", script)


def test_two_moments_of_one_run_share_a_scale_and_say_how_far_off_each_is(drive):
    async def script(user):
        late, early = map(float, re.findall(r"is off by ([\d.]+)", user.words))
        assert late < early / 3
        scales = re.findall(r"−([\d.]+) +\1\b", user.text.splitlines()[1])
        assert len(scales) == 2
        assert scales[0] == scales[1]

    command = "watch blackjack --policy stick-on-20 --at end --versus at=10000 --view error"
    drive(command, script, (140, 42))


def test_zooming_in_and_out_again_restores_the_map(drive):
    async def script(user):
        before = user.text
        await user.press("z z z")
        assert "↑" in user.text.splitlines()[5][:46]
        await user.press("Z Z Z")
        assert user.text == before

    drive("step grid --set size=300 --algo fastest --at end", script)


def test_pinned_run_stays_on_the_curves_and_in_the_table(drive):
    async def script(user):
        await user.press("P a")
        await user.type("pi")
        await user.press("enter G")
        assert re.search(
            r"● policy iteration +20 +68.29 .*\n.*◆ value iteration +\d+ +68.29", user.text
        )
        assert re.search("● policy iteration +◆ value iteration", user.pane("chart1"))

    drive("step --at end", script, (140, 42))


def test_four_paths_are_laid_over_one_another_with_their_measures(drive):
    async def script(user):
        await user.press("x")
        await user.type("four paths")
        await user.press("enter")
        assert re.search(r"moves +crash +edge", user.text)
        for name in ("vi", "mc-control", "sarsa", "q-learning"):
            assert re.search(rf"{name} +[\d.]+ +[\d.]+% +[\d.]+%", user.text)

    drive("step racetrack --set track=small", script)


def test_gamblers_ties_can_be_broken_three_ways(drive):
    async def script(user):
        stakes = [user.page.run_view.shown_actions + 1]
        for _ in range(3):
            await user.press("i")
            stakes.append(user.page.run_view.shown_actions + 1)
        smallest, largest, rounding, again = stakes
        assert (smallest[51], largest[51], smallest[64], largest[64]) == (1, 49, 11, 36)
        assert (rounding != smallest).any()
        assert (again == smallest).all()

    drive("step gambler --at end", script)


def test_cart_is_drawn_under_the_present_policy(drive):
    async def script(user):
        await user.press("enter")
        assert "━●━━━●━" in user.text
        assert re.search(r"in (9|10) moves and\sended", user.pane("why"))

    drive("watch cartpole", script)


def test_graded_policy_is_shown_with_its_losses_marked(drive):
    async def script(user):
        assert "Loss by choice" in user.text
        assert user.pane("map").count("H!") == 70

    drive("step blackjack --policy stick-on-20", script)


@pytest.mark.parametrize("problem", [*PROBLEMS, "gym:Taxi-v4", "gym:CartPole-v1"])
def test_every_view_curve_and_layout_draws_on_every_problem(drive, problem):
    async def script(user):
        page, titles = user.page, set()
        while (view := page.viewer.state.view) not in titles:
            titles.add(view)
            for action in page.actions():
                if action.keys in ("c", "f"):
                    action.run()
            page.press("v" if view != "time" else "f")  # The next would play a rollout.
            page._panes._draw_chart()
        assert {"value", "policy", "change", "visits", "time"} <= titles
        # The usual learners of these two have no action values.
        assert ("action" in titles) == (problem not in ("baird", "short-corridor"))

    drive(f"watch {problem} --episodes 3 --at end", script)


def test_every_algorithm_explains_itself(drive):
    async def script(user):
        for name, algorithm in ALGORITHMS.items():
            screen = "step" if algorithm.family == "planner" else "watch"
            policy = "--policy random" * algorithm.evaluates
            user.app.open_words(*f"{screen} {problem} --algo {name} {policy}".split())
            await user.settle(drawn=False)
            assert algorithm.summary in " ".join(user.pane("status").split())
            await user.press("n m", drawn=False)
            assert re.search(r"\S ← ", user.pane("why")), name

    problem = "maze-small --set time_limit=30"
    drive(f"step {problem}", script, (140, 42))


@SIZES
@pytest.mark.parametrize(
    ("command", "finding"),
    [
        ("grid-hard --episodes 3", "far from the 30.25"),
        ("grid-easy --episodes 3", "far from the 68.29"),
        ("gym:FrozenLake8x8-v1 --episodes 3 --exploring-starts no", "It never saw a reward"),
        ("cliff --algo mc-control --max-steps 10", "It gave up after"),
    ],
)
def test_learner_that_ends_badly_is_given_advice_in_full(drive, size, command, finding):
    async def script(user):
        await user.press("G")
        status = user.page.query_one("#status").region
        rows = user.text.splitlines()[status.y : status.bottom]
        words = " ".join(" ".join(row[status.x :] for row in rows).split())
        assert finding in words
        assert user.page.run_view.advice[-1] in words
        assert ("Finished" in words) != ("gave up" in words)

    drive(f"watch {command}", script, size)


def test_help_is_searchable(drive):
    async def script(user):
        await user.press("question_mark")
        await user.type("turned")
        await user.until(lambda: "last turned" in user.words and "Quit" not in user.text)
        await user.press("ctrl+u")
        await user.type("drive")  # Only the footer's word for it says so.
        await user.until(lambda: re.search(r"\bD +\w", user.pane("window")))

    drive("step", script)


def test_dialog_takes_the_mouse_and_the_page_behind_it_gets_none(drive):
    async def script(user):
        footer = user.text.splitlines()[-1]
        await user.press("s")
        for kind in events.MouseDown, events.MouseUp:  # The pilot's clicks would skip the app.
            x = footer.index("n step")
            user.app.post_message(kind(None, x, 41, 0, 0, 1, False, False, False))
        await user.settle()
        y, row = next(row for row in enumerate(user.text.splitlines()) if "Step reward" in row[1])
        await user.pilot.click(offset=(row.index("Step reward"), y))
        await user.type("-2")
        await user.press("enter")
        await user.until(lambda: user.page.is_in_front)
        await user.settle()
        assert user.page.run_view.spec.problem_settings == {"step_reward": "-2"}
        assert user.page.run_view.snapshot.ticks == 0

    drive("step", script, (140, 42))


def test_shown_command_repeats_what_is_on_screen(drive):
    async def first(user):
        await user.press("n n m m v c")
        return user.page.command(), [
            run_view.estimate.q for run_view in user.page.run.frame.run_views
        ]

    async def second(user):
        assert user.page.command() == command
        assert np.array_equal(user.page.run_view.estimate.q, tables[0])
        assert np.array_equal(user.page.run.frame.run_views[1].estimate.q, tables[1])

    rival = "--versus 'sarsa alpha=0.5..0.1 at=7'"
    command, tables = drive(f"watch cliff --set slip=0.1 --epsilon n0=5 --seeds 2 {rival}", first)
    assert "--at 2+2" in command
    drive(shlex.join(shlex.split(command)[1:]), second)


def test_rival_algorithm_runs_as_long_unless_told_otherwise():
    def rival_of(options):
        state = read_command(shlex.split(f"watch cliff {options}"), Path()).subject
        again = read_command(shlex.split(state.command("watch"))[1:], Path()).subject
        assert again.setup.rival == state.setup.rival
        return state.setup.rival.settings

    assert rival_of("--episodes 500 --alpha 0.3 --versus sarsa") == {"episodes": "500"}
    assert rival_of("--episodes 500 --versus 'sarsa episodes=default'") == {}


def test_returns_keep_up_on_the_way_to_the_end(drive):
    async def script(user):
        def both_reach_the_goal():
            reports = [view.policy_report for view in user.page.run.views]
            return all(each and each.return_stats.expected_return > -100 for each in reports)

        user.page.run.go_to(END)
        await user.until(both_reach_the_goal)
        assert user.page.run.frame.travelling

    drive("watch cliff --episodes 1000000000 --versus sarsa", script)


def test_continue_returns_to_the_same_point_even_if_the_file_has_gone(drive, tmp_path):
    (path := tmp_path / "lake.txt").write_text("SFF\nFHF\nFFG\n")

    async def first(user):
        await user.press("n n n m")
        seen = user.page.run_view
        await user.press("q")
        return seen

    async def second(user):
        assert "Continue" in user.text
        assert last_run().description.startswith("lake.txt, SARSA, episode")
        await user.press("c")
        assert user.page.run_view.position == seen.position
        assert np.array_equal(user.page.run_view.estimate.visits, seen.estimate.visits)

    seen = drive(f"watch {path} --algo sarsa", first)
    path.unlink()
    drive("", second)


def test_results_are_written_from_the_screen_without_overwriting(drive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def script(user):
        await user.press("w enter")
        assert "Wrote states.csv" in user.words
        await user.press("w enter")
        assert "Write to the folder" in user.text

    drive("step maze-small --at end", script)
    assert {"run.toml", "values.png"} <= {path.name for path in Path("maze-small-vi").iterdir()}
