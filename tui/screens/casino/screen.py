"""Play: the blackjack table, and its keys."""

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
from engine.problems.casino.rules import ACTIONS, DOUBLE, HIT, SPLIT, STAND, SURRENDER
from tui.actions import Action
from tui.render.casino.story import KEYS
from tui.render.casino.table import draw_table
from tui.render.casino.words import title
from tui.render.numbers import count
from tui.render.text import Line, wrapped
from tui.screens.casino import dialogs
from tui.screens.casino.game import Game
from tui.screens.casino.opponents import BackgroundLearner, BackgroundSimulator
from tui.screens.casino.plot import LatePlot
from tui.screens.casino.views import ChartView, ComparisonView, ReportView, View
from tui.screens.page import Page
from tui.store.ledger import HandLedger
from tui.widgets.debouncer import Debouncer
from tui.widgets.pane import Pane

_MOVES = {
    HIT: "Take another card.",
    STAND: "Take no more cards.",
    DOUBLE: "Double the bet, and take exactly one more card. Only at the casino's table.",
    SPLIT: "Play two cards of equal value as two hands. Only at the casino's table.",
    SURRENDER: "Give up the hand for half the bet, if the casino's rules allow it.",
}
_VIEWS = {
    "chart": ("v", "Show the best move for every hand, and how you have played it."),
    "report": ("R", "Show the report card of this sitting."),
    "compare": ("x", "Compare yourself with some policies."),
}


class Play(Page):
    """The subject of its `Route` is a `TableOptions`."""

    tab = "play"

    def __init__(self) -> None:
        super().__init__()
        self.options = TableOptions()
        self._view: View | None = None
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
        """Coming back to the same table goes on with the sitting, unless it has a seed."""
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
        pace = f" · {count(self.game.pace)} moves/s" if self.game.table.seated else ""
        return title(self.game.table.coach.rules) + pace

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

    def actions(self) -> list[Action]:
        back = Action("escape space", "back", "Go back to the table.", self._close_view, rank=1)
        drilling = self.game.table.drill
        drill = "Practise the hands that you get wrong, or stop doing so."
        anew = "Start a new record with a new bankroll, and keep the old one."
        return [
            *([back, *self._view.actions()] if self._view else self._table_actions()),
            *(
                Action(
                    key,
                    name,
                    f"{help} A hand in play becomes practice.",
                    partial(self._show_view, name),
                    rank,
                )
                for rank, (name, (key, help)) in enumerate(_VIEWS.items(), 2)
            ),
            Action(
                "D", "end drill" if drilling else "drill", drill, self._drill, 1 if drilling else 5
            ),
            Action("P", "policy", "Let a policy take the seat.", self._choose_seat, rank=6),
            Action("r", "rules", "Choose the game and its rules.", self._choose_rules, rank=4),
            Action("N", "new record", anew, self._ask_for_new_record, rank=8),
        ]

    def _table_actions(self) -> list[Action]:
        game = self.game
        odds = "Explain the odds. Before the move, this makes the hand practice."
        coach = "Have the coach speak after the move, hint before it, or stay silent."
        return [
            *(self._policy_actions() if game.table.seated else self._player_actions()),
            Action("e", "explain", odds, game.explain, rank=2),
            Action("c", "coach", coach, game.switch_coaching, rank=7),
        ]

    def _player_actions(self) -> list[Action]:
        """The footer lists the moves during a hand, and the deal and the bet between hands."""
        game, bet = self.game, self.game.table.shift_bet
        hint = "Say which move is best. This makes the hand practice."
        during, between = (2, None) if game.table.in_play else (None, 1)
        raising = "plus equals_sign up"
        return [
            Action("space enter", "deal", "Deal the next hand.", game.deal, between),
            *map(self._move_action, _MOVES),
            Action(raising, "bet", "Bet more on the next hand.", partial(bet, 1), between),
            Action("minus down", "bet less", "Bet less on the next hand.", partial(bet, -1)),
            Action("i", "hint", hint, game.hint, during),
        ]

    def _move_action(self, action: int) -> Action:
        """Every move has its key in both games, so that the key can say why it does not apply."""
        table = self.game.table
        names = table.coach.problem.action_names
        name = names[action] if action < len(names) else ACTIONS[action]
        rank = 1 if table.in_play and action in table.in_play.situation.actions else None
        return Action(KEYS[action], name, _MOVES[action], partial(self.game.act, action), rank)

    def _policy_actions(self) -> list[Action]:
        game, running = self.game, self.game.display.running
        run = partial(game.run, not running)
        return [
            Action("space", "pause" if running else "run", "Run or pause the policy.", run, rank=1),
            Action("n", "step", "Have the policy make one move.", self._step_policy, rank=3),
            Action("plus equals_sign", "faster", "Speed up.", partial(game.shift_pace, 1), rank=2),
            Action("minus", "slower", "Slow down.", partial(game.shift_pace, -1), rank=3),
            Action("escape", "my seat", "Take the seat back.", partial(self._seat, None), rank=1),
        ]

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
        wait = self.game.wait if self.is_active and not self._view else None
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
        if self.is_active:
            self.game.tick(self._waited)
            self.redraw()

    def _step_policy(self) -> None:
        self.game.run(False)
        self.game.step_policy()

    def _show_view(self, name: str) -> None:
        """The key that opened a view also closes it."""
        if self._view and name == self._view_name:
            self._close_view()
            return
        views: dict[str, Callable[[Page, Table], View]] = {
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
                self.ledger.begin_anew()
                self._close_view()
                self.game.settle()

        self.ask(dialogs.new_record_picker(self.ledger.stats.hands), chosen)
