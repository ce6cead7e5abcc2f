"""Play: the blackjack table, the strategy chart and the comparison."""

import shlex
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property, partial

from textual.widget import Widget

from engine.casino.options import LEARNED, TableOptions
from engine.casino.players import named_player, recorded_player
from engine.casino.table import Table
from engine.errors import InputError
from engine.evaluation.policies import locate_policy
from engine.files import Source
from engine.problems.blackjack import HIT, STATE_NUMBERS, STICK, Hand
from tui.actions import Action
from tui.render.casino.comparison import draw_comparison
from tui.render.casino.strategy import draw_strategy, moved, state_at
from tui.render.casino.table import draw_table
from tui.render.numbers import count
from tui.render.text import Line, wrapped
from tui.screens.casino.dialogs import YOU, new_record_picker, rules_picker, seat_picker
from tui.screens.casino.game import Game
from tui.screens.casino.opponents import BackgroundLearner, BackgroundSimulator, standard_player
from tui.screens.casino.plot import LatePlot
from tui.screens.page import Page
from tui.store.ledger import HandLedger
from tui.widgets.debouncer import Debouncer
from tui.widgets.pane import Pane

_VIEWS = {
    "table": "Go back to the table.",
    "chart": "Show the strategy chart. A hand in play becomes practice.",
    "compare": "Compare yourself with the policies. A hand in play becomes practice.",
}
_ARROWS = {"up k": (-1, 0), "down j": (1, 0), "left h": (0, -1), "right l": (0, 1)}


class Play(Page):
    """The subject of its `Route` is a `TableOptions`."""

    tab = "play"

    def __init__(self) -> None:
        super().__init__()
        self.options, self.view = TableOptions(), "table"
        self._pane = Pane("table", clicked=self._click)
        self._ledgers: dict[str, HandLedger] = {}
        self._plot = LatePlot(self, self.redraw)
        self._learner = BackgroundLearner(self.redraw)
        self._simulator = BackgroundSimulator(self.redraw)
        self._cursor = STATE_NUMBERS[Hand(16), 10]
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
        if isinstance(subject, TableOptions):
            self.options, self.view = replace(subject, policy=None), "table"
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
        return f"Blackjack · {self.options.rules} rules{pace}"

    def command(self) -> str:
        now, usual = replace(self.options, coaching=self.game.display.coaching), TableOptions()
        words = ["mdp-tui", "play"]
        if now.rules != usual.rules:
            words += ["--set", f"rules={now.rules}"]
        if now.seed is not None:
            words += ["--seed", str(now.seed)]
        if now.coaching != usual.coaching:
            words += ["--coach", now.coaching]
        if now.policy:
            words += ["--policy", now.policy.name]
        return shlex.join(words)

    def actions(self) -> list[Action]:
        game, views = self.game, list(_VIEWS)
        following = views[(views.index(self.view) + 1) % len(views)]
        drill = "Practise the hands that you get wrong, or stop doing so."
        rules = "Choose how a natural pays."
        anew = "Start a new record, and keep the old one."
        return [
            *(self._table_actions() if self.view == "table" else self._chart_actions()),
            Action("v", following, _VIEWS[following], partial(self._show_view, following), rank=2),
            Action("d", "end drill" if game.table.drill else "drill", drill, self._drill, rank=4),
            Action("p", "policy", "Let a policy take the seat.", self._choose_seat, rank=4),
            Action("r", "rules", rules, self._choose_rules, rank=6),
            Action("N", "new record", anew, self._ask_for_new_record, rank=7),
        ]

    def _table_actions(self) -> list[Action]:
        game = self.game
        odds = "Explain the odds. Before the move, this makes the hand practice."
        coach = "Have the coach speak after the move, hint before it, or stay silent."
        return [
            *(self._policy_actions() if game.table.seated else self._player_actions()),
            Action("e", "explain", odds, game.explain, rank=3),
            Action("c", "coach", coach, game.switch_coaching, rank=5),
        ]

    def _player_actions(self) -> list[Action]:
        game = self.game
        hint = "Say which move is best. This makes the hand practice."
        return [
            Action("space enter", "deal", "Deal the next hand.", game.deal, rank=1),
            Action("h", "hit", "Take another card.", partial(game.act, HIT), rank=1),
            Action(
                "s", "stick", "Stop, and let the dealer draw.", partial(game.act, STICK), rank=1
            ),
            Action("i", "hint", hint, game.hint, rank=6),
        ]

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

    def _chart_actions(self) -> list[Action]:
        back = partial(self._show_view, "table")
        actions = [Action("escape space", "back", _VIEWS["table"], back, rank=1)]
        if self.view == "chart":
            for keys, step in _ARROWS.items():
                way, move = keys.split()[0], partial(self._move, *step)
                actions.append(Action(keys, f"move {way}", f"Move the cursor {way}.", move))
        return actions

    def perform(self, action: Action) -> None:
        """Finishes the dealer's animation first, so that a key never has to wait."""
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
        wait = self.game.wait if self.view == "table" and self.is_active else None
        if wait and not self._tick_later.due:
            self._waited = max(wait, self.app.pacer.backlog)
            self._tick_later(self._waited)

    def _picture(self, width: int, height: int) -> list[Line]:
        display, palette = self.game.display, self.palette
        coach = display.table.coach
        if self.view == "table":
            return draw_table(
                display, partial(self._plot.lines, display.stats), width, height, palette
            )
        if self.view == "chart":
            return draw_strategy(display.stats, self._cursor, width, height, palette)
        policies = [
            standard_player("stick-on-20", coach),
            self._learner.player(self.app, coach),
            standard_player("optimal", coach),
        ]
        players = [recorded_player(self.ledger.stats)]
        players += [self._simulator.with_hands(policy) for policy in policies if policy]
        note = self._simulator.error or self._learner.about
        return draw_comparison(players, note, width, height, palette)

    def _tick(self) -> None:
        if self.is_active:
            self.game.tick(self._waited)
            self.redraw()

    def _step_policy(self) -> None:
        self.game.run(False)
        self.game.step_policy()

    def _show_view(self, view: str) -> None:
        self.view = view
        if view != "table":
            self.game.table.take_help()
        if view == "chart" and (deal := self.game.table.deal):
            self._cursor = self.game.table.coach.review(deal)[0].state if deal.over else deal.state

    def _move(self, down: int, right: int) -> None:
        self._cursor = moved(self.game.table.coach, self._cursor, down, right)

    def _click(self, x: int, y: int) -> None:
        state = state_at(self.game.table.coach, x, y - self._banner_rows, self.room.width)
        if self.view == "chart" and state is not None:
            self._cursor = state
            self.redraw()

    def _drill(self) -> None:
        self.options, self.view = replace(self.options, policy=None), "table"
        self.game.seat(None, drill=not self.game.table.drill)
        if self.game.table.drill:
            self.game.deal()

    def _choose_seat(self) -> None:
        def chosen(text: str | None) -> None:
            try:
                if text:
                    self._seat(None if text == YOU else locate_policy(text))
            except InputError as error:
                self._refuse(error)
            self.redraw()

        self.app.push_screen(seat_picker(self.game.table.coach), chosen)

    def _seat(self, source: Source | None) -> None:
        coach = self.game.table.coach
        try:
            player = named_player(source, coach) if source and source != LEARNED else None
        except InputError as error:
            self._refuse(error)
            return
        self.options, self.view = replace(self.options, policy=source), "table"
        self.game.seat(player)

    def _refuse(self, error: InputError) -> None:
        self.notice("That policy cannot play", str(error))

    def _seat_learned(self) -> None:
        if player := self._learner.player(self.app, self.game.table.coach):
            self.game.seat(player)
        elif not self.game.display.remark:
            self.game.say(f"The policy sits down when it is ready: {self._learner.about}")

    def _choose_rules(self) -> None:
        def chosen(rules: str | None) -> None:
            if rules and rules != self.options.rules:
                self.open(replace(self.options, rules=rules, coaching=self.game.display.coaching))

        self.app.push_screen(rules_picker(self.options.rules), chosen)

    def _ask_for_new_record(self) -> None:
        def chosen(anew: bool | None) -> None:
            if anew and self.ledger.stats.hands:
                self.ledger.begin_anew()
                self.game.settle()
                self.redraw()

        self.app.push_screen(new_record_picker(self.ledger.stats.hands), chosen)
