"""A page with a status line, where a refusal or some news can take the usual sentences' place."""

from dataclasses import replace

from engine.errors import InputError
from tui.actions import Action
from tui.screens.page import Page


class TellingPage(Page):
    _message: tuple[str, bool] | None = None
    """With whether it is a warning."""

    def perform(self, action: Action) -> None:
        def guarded() -> None:
            try:
                action.run()
            except InputError as error:
                self._failed(error)

        self._message = None
        super().perform(replace(action, run=guarded))

    def tell(self, text: str, warning: bool = False) -> None:
        """In place of the usual sentences, until the next key."""
        self._message = text, warning
        self.redraw()

    def _failed(self, error: InputError) -> None:
        self.tell(str(error), warning=True)
        if len(str(error)) > 100 and self.is_active:
            self.notice("That did not work", str(error))
