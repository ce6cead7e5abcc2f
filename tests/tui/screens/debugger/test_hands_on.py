import shlex

import numpy as np
import pytest
from textual import events

import engine
from engine.debugger.position import Position
from tui.destination import Destination
from tui.store.last_run import last_run


def spot(user, text):
    """Returns the column and row at which a text was last drawn."""
    rows = user.text.splitlines()
    y = max(y for y, row in enumerate(rows) if text in row)
    return rows[y].index(text), y


def region(user, pane):
    return user.page.query_one(f"#{pane}").content_region


def spot_of_cell(user, cell):
    viewer, area = user.page.viewer, region(user, "map")
    return next(
        (area.x + x, area.y + y)
        for y in range(area.height)
        for x in range(area.width)
        if viewer.board.cell_at(viewer.state.board_view, x, y) == cell
    )


async def drag(user, *spots):
    kinds = [events.MouseDown, *[events.MouseMove] * (len(spots) - 1), events.MouseUp]
    for kind, (x, y) in zip(kinds, [*spots, spots[-1]], strict=True):
        user.app.post_message(kind(None, x, y, 0, 0, 1, False, False, False))
        await user.settle(drawn=False)
        await user.settle(drawn=False)
    await user.settle()


def test_driver_sees_their_return_beside_the_best(drive):
    async def script(user):
        await user.press("D right")
        await drag(user, spot(user, "↑ up"))
        assert "Your return −101 · best −13" in user.words
        assert user.page.run_view.snapshot.ticks == 0

    drive("step cliff", script)


def test_driven_run_is_written_out_repeated_by_its_command_and_continued(drive):
    async def teach(user):
        await user.press("up down up b right")
        assert "= −50" in user.words.replace("=−", "= −")
        command, q = user.page.command(), user.page.run_view.estimate.q
        await user.press("q")
        return command, q

    async def look(user):
        return user.page.run_view.estimate.q

    command, q = drive("watch cliff --alpha 0.5 --mode drive", teach)
    assert "--moves 0:0,2,1" in command
    assert np.array_equal(drive(Destination("watch", last_run().state()), look), q)
    assert np.array_equal(drive(shlex.join(shlex.split(command)[1:]), look), q)


def test_learner_chooses_in_place_of_the_moves_that_were_taken_back(drive):
    async def script(user):
        await user.press("right right right b b b escape m")
        assert user.page.run_view.snapshot.ticks == 1
        assert "--moves" not in user.page.command()

    drive("watch cliff --mode drive", script)


def test_dial_shows_the_new_converged_answer(drive):
    async def script(user):
        await user.press("G o left down right right")
        return user.page.run_view

    view = drive("step cliff", script)
    solved = engine.solve(engine.load("cliff", slip=0.1), "vi", gamma=0.999)
    assert view.snapshot.finished
    assert view.estimate.values == pytest.approx(solved.values)


def test_key_turns_the_dial_just_past_each_breakpoint(drive):
    async def script(user):
        await user.press("down down")
        await user.until(lambda: "changes at 8 marks" in user.words)
        values = []
        for _ in range(5):
            await user.press("left_square_bracket")
            values.append(float(user.page.run_view.spec.problem_settings["step_reward"]))
        assert values == [-0.045, -0.086, -0.46, -0.74, -1.6]
        assert "At −1.5643 the best action changes in r2c2: up to right." in user.words
        await user.press("H")
        assert "┼" not in user.pane("controls")

    drive("step world-4x3 --mode dials", script)


def test_dial_with_too_many_breakpoints_marks_those_of_the_cursor_s_state(drive, monkeypatch):
    for module in ("engine.debugger.dial_marks", "tui.screens.debugger.features.dials"):
        monkeypatch.setattr(f"{module}.MAX_MARKS", 2)

    async def script(user):
        await user.press("down down")
        await user.until(lambda: "Too many changes, so ┼ marks 1 in state r2c0" in user.words)
        await user.press("left_square_bracket")
        assert "At −0.73114 the best action changes in r2c0" in user.words

    drive("step world-4x3 --mode dials", script)


def test_dragged_dial_keeps_the_sweep_and_turns_the_rival_too(drive):
    async def script(user):
        await user.press("o")
        x, y = spot(user, "slip ●")
        await drag(user, (x + 6, y), (x + 8, y), (79, y - 3))
        ours, theirs = user.page.run.views
        assert ours.problem.layout.grid.slip == theirs.problem.layout.grid.slip == 1
        assert ours.position == (3, 0)
        await user.press("up left")
        assert [view.settings["gamma"] for view in user.page.run.views] == [0.999, 0.5]

    drive("step cliff --at 3 --versus gamma=0.5", script)


def test_route_is_said_to_change_by_a_whole_drag_and_not_by_going_back(drive):
    async def script(user):
        await user.press("G o")
        x, y = spot(user, "slip ●")
        await drag(user, (x + 5, y), (x + 9, y), (x + 10, y))
        assert "The route has changed" in user.text
        await user.press("b")
        assert "The route has changed" not in user.text
        await drag(user, (x + 10, y), (x + 5, y), (x + 10, y))
        assert "The route has changed" not in user.text

    drive("step cliff", script)


def test_timeline_and_curve_go_to_the_sweep_under_the_mouse(drive):
    async def script(user):
        line = region(user, "timeline")
        await drag(user, (line.right - 1, line.y))
        end = user.page.run_view.position
        assert user.page.run_view.snapshot.finished
        chart = region(user, "chart1")
        await drag(user, (chart.right - 3, chart.y + 2), (chart.x + chart.width // 2, chart.y + 2))
        assert 0.3 * end.rounds < user.page.run_view.position.rounds < 0.6 * end.rounds
        await drag(user, (line.right - 20, line.y), (line.x, line.y))
        assert user.page.run_view.position == Position(0)

    drive("step cliff", script, size=(140, 42))


def test_quick_stroke_paints_every_cell_and_is_undone_whole(drive):
    async def script(user):
        def column(number):
            return "".join(row[number] for row in user.page.run_view.problem.layout.grid.map)

        await drag(user, spot_of_cell(user, (3, 0)), spot_of_cell(user, (2, 0)))
        assert column(0) == "..#S"
        await user.press("u")
        await drag(user, spot_of_cell(user, (1, 4)), spot_of_cell(user, (3, 4)))
        assert column(4) == ".###"
        assert user.page.run_view.policy_report.return_stats.expected_return == -17
        await drag(user, spot(user, "cost"))
        await drag(user, spot_of_cell(user, (0, 3)), spot_of_cell(user, (0, 5)))
        assert user.page.run_view.policy_report.return_stats.expected_return == -44
        await user.press("u u")
        assert user.page.run_view.problem.name == "cliff"

    drive("step cliff --mode edit", script)


def test_hidden_answers_are_in_no_view_curve_or_layout(drive):
    async def script(user):
        assert "−13" in user.text
        await user.press("P H right")
        for keys in ("v", "v v v", "v", "f f", "f c", "f D", "escape F"):
            await user.press(keys)
            assert not [word for word in ("−13", "exact ", "✓", "wrong") if word in user.text]
        assert "Q-learning on cliff" in user.text
        await user.press("H D")
        assert "best −13" in user.text

    drive("watch cliff --at 1", script)


def test_hiding_the_answers_redraws_the_curves_of_a_run_at_rest(drive):
    async def script(user):
        await user.press("c")
        assert "best −13" in user.text
        await user.press("H")
        assert "−13" not in user.text

    drive("step cliff --at 2", script, size=(140, 42))


def test_cursor_follows_moves_through_the_slices_and_a_jump_returns_to_the_first(drive):
    async def script(user):
        viewer = user.page.viewer
        first = viewer.state.board_view.slice
        for _ in range(40):
            await user.press("m")
            if viewer.state.board_view.slice != first:
                break
        at = viewer.board.state_at_cursor(
            viewer.state.board_view, viewer.state.heatmap(user.page.run_view)
        )
        estimate = user.page.run_view.estimate
        assert viewer.state.board_view.slice != first
        assert at in (estimate.agent_state, estimate.last_state)
        await user.press("G")
        await user.until("Finished")
        assert viewer.state.board_view.slice == first

    drive("watch casino --episodes 30 --at 1", script)
