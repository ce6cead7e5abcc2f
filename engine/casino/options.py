"""What a player chooses before sitting down."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from engine.errors import InputError
from engine.files import Source
from engine.problem import ProblemKind
from engine.problems.blackjack import BLACKJACK, RULES, RULES_SETTING
from engine.problems.casino.kind import CASINO
from engine.settings import Setting, as_text, read_pairs, resolve

COACHING = {"after": "after each move", "hint": "before each move", "silent": "silent"}
LEARNED = Source("learned")
"""Stands for the policy that was learned last."""
BETS = (1, 5, 10, 25, 50, 100, 500)
FIRST_BET = 10
BANKROLL = 1000
"""The play dollars that each record begins with."""


class GameKind(NamedTuple):
    kind: ProblemKind
    settings: tuple[Setting, ...]
    """Those of the problem's settings that a table has."""


GAMES = {
    BLACKJACK.name: GameKind(BLACKJACK, (RULES_SETTING,)),
    CASINO.name: GameKind(CASINO, CASINO.own_settings),
}


@dataclass(frozen=True)
class TableOptions:
    rules: str = RULES[0]
    """A name that `rules_name` gives."""
    seed: int | None = None
    coaching: str = "after"
    policy: Source | None = None
    """A policy that plays in place of the user."""


def rules_name(game: str, given: Mapping[str, str]) -> str:
    """Returns the one name of a set of rules, such as `sab`, `casino` or `casino pays=6:5`."""
    for other, (_, settings) in GAMES.items():
        if other != game and (foreign := [s.name for s in settings if s.name in given]):
            raise InputError(f"{foreign[0]} is a setting of {other}. Put {other} before --set.")
    settings = GAMES[game].settings
    values = resolve(settings, given, "table")
    if game == BLACKJACK.name:
        return as_text(values["rules"])
    changed = (s.name for s in settings if values[s.name] != s.read(s.default))
    return " ".join([game, *(f"{name}={as_text(values[name])}" for name in sorted(changed))])


def game_and_settings(name: str) -> tuple[str, dict[str, str]]:
    """Returns the game that a name stands for, and its settings that are not the defaults."""
    if name in RULES:
        return BLACKJACK.name, {} if name == RULES_SETTING.default else {"rules": name}
    game, *settings = name.split()
    return game, read_pairs(settings)


def table_arguments(name: str) -> list[str]:
    """Returns the words that choose these rules on the command line."""
    game, settings = game_and_settings(name)
    flags = [word for key, text in settings.items() for word in ("--set", f"{key}={text}")]
    return flags if game == BLACKJACK.name else [game, *flags]
