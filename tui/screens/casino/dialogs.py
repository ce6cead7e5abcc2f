"""The questions that the table asks."""

from collections.abc import Callable, Sequence
from typing import Any

from engine.casino.coach import Coach
from engine.casino.options import GAMES, LEARNED, rules_name
from engine.casino.rules import Rules
from engine.evaluation.policies import policy_names
from engine.problems.casino.kind import CASINO
from tui.render.numbers import counted
from tui.widgets.dialogs import Dialog, Option, Picker

YOU = "you"
OWN_RULES = "casino, other rules"
_SUMMARIES = {
    YOU: "Play the hands yourself.",
    "optimal": "Perfect play, worked out from the rules.",
    LEARNED.name: "What Watch last learned at this game, or else a policy that is learned now.",
    "stick-on-20": "Hits until it has 20 or 21.",
    "stick-on-17": "Plays as the dealer does.",
    "stand-on-17": "Plays as the dealer does.",
    "random": "Chooses at random.",
}
_MEANINGS = {
    "plain": "The textbook's game: hit or stick, at even money.",
    "sab": "The same, but a natural beats any other 21.",
    "natural": "The same, but a natural that wins pays 1.5.",
    CASINO.name: "Double and split as well. A blackjack pays 3 to 2.",
    OWN_RULES: "Choose surrender, soft 17, the payout and the splits.",
}


def seat_picker(coach: Coach) -> Picker[str]:
    """Returns a picker whose answer is a policy's name, a path or `YOU`."""
    offered = [YOU, LEARNED.name, *policy_names(coach.problem)]
    names = [name for name in dict.fromkeys([*_SUMMARIES, *offered]) if name in offered]

    def as_file(text: str) -> Sequence[Option[str]]:
        return [Option(text, "Read this policy file.", text)] if text and text not in names else []

    options = [Option(name, _SUMMARIES.get(name, ""), name) for name in names]
    return Picker("Who takes the seat? Choose, or type a policy file", options, typed=as_file)


def rules_picker(current: str) -> Picker[str]:
    """Returns a picker whose answer is the name of some rules, or `OWN_RULES`."""
    options = [Option(name, meaning, name) for name, meaning in _MEANINGS.items()]
    current = current if current in _MEANINGS else OWN_RULES
    return Picker("Rules: each has a record of its own", options, current)


def rules_form(current: Rules, chosen: Callable[[str], object]) -> Dialog[Any]:
    """Returns a form for the casino's settings, which passes the rules' name to `chosen`."""
    from tui.widgets.settings_form import Done, SettingsForm, Texts

    group = "Each set of rules has a record of its own"
    fields = [(s, current.settings.get(s.name, s.default)) for s in GAMES[CASINO.name].settings]

    def submit(texts: Texts, done: Done) -> None:
        done(None)
        chosen(rules_name(CASINO.name, texts[group]))

    return SettingsForm("The casino's rules", {group: fields}, submit)


def new_record_picker(hands: int) -> Picker[bool]:
    options = [
        Option("no", f"Go on with this record of {counted(hands, 'hand')}.", False),
        Option("yes", "Start with a new bankroll. The old record stays: see mdp-tui hands.", True),
    ]
    return Picker("Start a new record?", options)
