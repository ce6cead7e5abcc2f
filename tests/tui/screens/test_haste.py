"""Keys that come before the screen has caught up with the last."""

from textual import events

from engine.debugger.position import END
from engine.debugger.session import Setup
from engine.files import Source
from engine.runs.spec import RunSpec

SMALL = Setup(RunSpec(Source("maze-small"), "vi"))


def test_rollout_does_not_outlive_its_problem(drive):
    async def script(user):
        assert user.page.viewer.state.rollout
        user.page.run.runner.roll_out(0)
        user.page.run.start(SMALL)
        await user.until("maze-small")
        assert user.page.viewer.state.rollout is None

    drive("step cliff --at end --view rollout", script)


def test_search_for_a_turn_is_dropped_when_another_problem_opens_first(drive):
    async def script(user):
        user.page.run.start(Setup(SMALL.spec, at=END))
        user.page.press("t")
        await user.settle()
        assert "went wrong" not in user.words and user.page.run.frame.finished

    drive("step grid-hard", script)


def test_list_can_be_paged_before_it_is_laid_out(drive):
    async def script(user):
        for key in ("question_mark", "pagedown"):
            user.app.post_message(events.Key(key, None))
        await user.settle()
        await user.press("escape")
        assert user.app.is_running and user.page.is_in_front

    drive("", script, size=(5, 2))
