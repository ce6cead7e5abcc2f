"""Play: the blackjack table, who sits at it, and what is shown in its place."""

import shlex
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial

from textual.widget import Widget

from engine.casino.options import LEARNED, TableOptions, table_arguments
from engine.casino.players import named_player
from engine.casino.table import Table
from engine.errors import InputError
from engine.evaluation.policies import locate_policy
from engine.files import Source
from tui.actions import Action
from tui.render.casino.story import key_at
from tui.render.casino.table import draw_table
from tui.render.casino.words import title
from tui.render.numbers import count
from tui.render.text import Line, wrapped
from tui.screens.casino import dialogs
from tui.screens.casino.game import Game
from tui.screens.casino.keys import TABLE_GUIDE, table_actions
from tui.screens.casino.opponents import BackgroundLearner, BackgroundSimulator
from tui.screens.casino.plot import LatePlot
from tui.screens.casino.views import ChartView, ComparisonView, PlayView, ReportView
from tui.screens.page import Page
from tui.store.hands import rules_last_played
from tui.store.ledger import HandLedger
from tui.widgets.debouncer import Debouncer
from tui.widgets.pane import Pane

_VIEWS = {
    "chart": ("v", "Show the best move for every hand, and how you have played it."),
    "report": ("R", "Show the report card of this sitting."),
    "compare": ("x", "Compare yourself with some policies."),
}


class Play(Page):
    """The subject of its `Destination` is a `TableOptions`. With none, it opens the last table."""

    tab = "play"

    def __init__(self) -> None:
        super().__init__()
        self.options = TableOptions()
        self._view: PlayView | None = None
        """What is shown in place of the table."""
        self._view_name = ""
        self._pane = Pane("table", clicked=self._click)
        self._ledgers: dict[str, HandLedger] = {}
        self._plot = LatePlot(self, self.redraw)
        self._learner = BackgroundLearner(self.redraw)
        self._simulator = BackgroundSimulator(self.redraw)
        self._tick_later = Debouncer(self, self._tick)
        self._waited = 0.0
        self._banner_rows = 0

    @property
    def ledger(self) -> HandLedger:
        if (rules := self.options.rules) not in self._ledgers:
            self._ledgers[rules] = HandLedger(rules)
        return self._ledgers[rules]

    @cached_property
    def game(self) -> Game:
        return self._new_game()

    def _new_game(self) -> Game:
        return Game(Table(self.ledger, self.options.seed), self.options.coaching)

    def body(self) -> Iterable[Widget]:
        return [self._pane]

    def open(self, subject: object) -> None:
        """Opens a table.

        Coming back to the same table goes on with the sitting, unless it has a seed.
        """
        if subject is None and not self._ledgers and (rules := rules_last_played()):
            subject = TableOptions(rules)
        if isinstance(subject, TableOptions) and (
            subject != self.options or subject.seed is not None
        ):
            self.options, self._view = replace(subject, policy=None), None
            self.game = self._new_game()
            if subject.policy:
                self._seat(subject.policy)
            self.redraw()

    def save(self) -> None:
        for ledger in self._ledgers.values():
            ledger.close()

    def on_unmount(self) -> None:
        self.save()

    def about(self) -> str:
        game = self.game
        pace = f" · {count(game.pace)} {'move' if game.pace == 1 else 'moves'}/s"
        return title(game.table.coach.rules) + (pace if game.table.seated else "")

    def command(self) -> str:
        now, usual = replace(self.options, coaching=self.game.display.coaching), TableOptions()
        words = ["mdp-tui", "play", *table_arguments(now.rules)]
        if now.seed is not None:
            words += ["--seed", str(now.seed)]
        if now.coaching != usual.coaching:
            words += ["--coach", now.coaching]
        if now.policy:
            words += ["--policy", now.policy.name]
        return shlex.join(words)

    def guide(self) -> dict[str, str]:
        return self._view.guide if self._view else TABLE_GUIDE

    def actions(self) -> list[Action]:
        back = Action("escape space", "back", "Go back to the table.", self._close_view, rank=1)
        own = (
            [back, *self._view.actions()]
            if self._view
            else table_actions(self.game, partial(self._seat, None))
        )
        drilling, action = self.game.table.drill, partial(Action, group="The table")
        drill = "Practise the hands that you get wrong, or stop doing so."
        anew = "Start a new record with a new bankroll, and keep the old one."
        return [
            *own,
            *map(self._view_action, _VIEWS),
            action(
                "D", "end drill" if drilling else "drill", drill, self._drill, 1 if drilling else 5
            ),
            action("P", "policy", "Let a policy take the seat.", self._choose_seat, 6),
            action("r", "rules", "Choose the game and its rules.", self._choose_rules, 4),
            action("N", "new record", anew, self._ask_for_new_record, 8),
        ]

    def _view_action(self, name: str) -> Action:
        key, help = _VIEWS[name]
        rank = None if self._view and name == self._view_name else 2 + list(_VIEWS).index(name)
        help += " A hand in play becomes practice."
        return Action(key, name, help, partial(self._show_view, name), rank, "Your play")

    def perform(self, action: Action) -> None:
        """Finishes the dealing first, so that a key never has to wait."""
        self.game.settle()
        self._tick_later.cancel()
        super().perform(action)

    def draw(self) -> None:
        if self.options.policy == LEARNED and not self.game.table.seated:
            self._seat_learned()
        width, height = self.room
        trouble = self.ledger.trouble
        warning = f"{trouble} You can play, but your hands are not being saved."
        banner = wrapped(warning, width, self.palette.warning) if trouble else []
        self._banner_rows = len(banner)
        self._pane.show(banner + self._picture(width, height - len(banner)))
        wait = self.game.wait if self.is_in_front and not self._view else None
        if wait and not self._tick_later.due:
            self._waited = max(wait, self.app.pacer.backlog)
            self._tick_later(self._waited)

    def _picture(self, width: int, height: int) -> list[Line]:
        if self._view:
            return self._view.draw(width, height)
        display = self.game.display
        plot = partial(self._plot.lines, display.stats)
        return draw_table(display, plot, width, height, self.palette)

    def _tick(self) -> None:
        if self.is_in_front:
            self.game.tick(self._waited)
            self.redraw()

    def _show_view(self, name: str) -> None:
        """Opens a view, or closes it if it is the one that is open."""
        if self._view and name == self._view_name:
            self._close_view()
            return
        views: dict[str, Callable[[Page, Table], PlayView]] = {
            "chart": ChartView,
            "report": ReportView,
            "compare": partial(ComparisonView, learner=self._learner, simulator=self._simulator),
        }
        self.game.table.take_help()
        self._view, self._view_name = views[name](self, self.game.table), name

    def _close_view(self) -> None:
        self._view = None

    def _click(self, x: int, y: int) -> None:
        if self._view:
            width, height = self.room
            self._view.click(x, y - self._banner_rows, width, height - self._banner_rows)
            self.redraw()
        elif key := key_at(self._pane.lines, x, y):
            self.press(key)

    def _drill(self) -> None:
        self.options, self._view = replace(self.options, policy=None), None
        self.game.seat(None, drill=not self.game.table.drill)
        if self.game.table.drill:
            self.game.deal()

    def _choose_seat(self) -> None:
        def chosen(text: str) -> None:
            self._seat(None if text == dialogs.YOU else locate_policy(text))

        self.ask(dialogs.seat_picker(self.game.table.coach), chosen)

    def _seat(self, source: Source | None) -> None:
        coach = self.game.table.coach
        try:
            player = named_player(source, coach) if source and source != LEARNED else None
        except InputError as error:
            self.notice("That policy cannot play", str(error))
            return
        self.options, self._view = replace(self.options, policy=source), None
        self.game.seat(player)

    def _seat_learned(self) -> None:
        if player := self._learner.player(self.app, self.game.table.coach):
            self.game.seat(player)
        elif not self.game.display.remark:
            self.game.say(f"The policy sits down when it is ready: {self._learner.about}")

    def _choose_rules(self) -> None:
        def chosen(rules: str) -> None:
            if rules == dialogs.OWN_RULES:
                self.show_dialog(dialogs.rules_form(self.game.table.coach.rules, chosen))
            elif rules != self.options.rules:
                coaching = self.game.display.coaching
                self.open(replace(self.options, rules=rules, coaching=coaching, policy=None))

        self.ask(dialogs.rules_picker(self.options.rules), chosen)

    def _ask_for_new_record(self) -> None:
        def chosen(anew: bool) -> None:
            if anew and self.ledger.stats.hands:
                self.game.table.begin_record()
                self._close_view()
                self.game.settle()

        self.ask(dialogs.new_record_picker(self.ledger.stats.hands), chosen)
