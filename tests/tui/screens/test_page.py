from engine.errors import InputError
from tui.actions import Action


def test_page_without_a_status_line_shows_an_error_in_a_dialog(drive):
    def refuse():
        raise InputError("There is no such file.")

    async def script(user):
        user.page.perform(Action.unbound("open", refuse))
        await user.until("There is no such file.")

    drive("", script)
