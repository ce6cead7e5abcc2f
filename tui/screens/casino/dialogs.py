"""The questions that the table asks."""

from collections.abc import Sequence

from engine.casino.coach import Coach
from engine.casino.options import LEARNED
from engine.evaluation.policies import policy_names
from engine.problems.blackjack import RULES
from tui.render.numbers import counted
from tui.widgets.dialogs import Option, Picker

YOU = "you"
_SUMMARIES = {
    YOU: "Play the hands yourself.",
    "optimal": "Perfect play, worked out from the rules.",
    LEARNED.name: "What Watch last learned at blackjack, or else Monte Carlo control's policy.",
    "stick-on-20": "Hits until it has 20 or 21.",
    "stick-on-17": "Plays as the dealer does.",
    "random": "Tosses a coin.",
}
_MEANINGS = {
    "plain": "A natural, which is 21 in two cards, is just 21.",
    "sab": "A natural wins unless the dealer has one too, as in Sutton and Barto.",
    "natural": "A natural that wins pays 1.5.",
}


def seat_picker(coach: Coach) -> Picker[str]:
    """Returns a picker whose answer is a policy's name, a path or `YOU`."""
    names = dict.fromkeys([*_SUMMARIES, *policy_names(coach.problem)])

    def as_file(text: str) -> Sequence[Option[str]]:
        return [Option(text, "Read this policy file.", text)] if text and text not in names else []

    options = [Option(name, _SUMMARIES.get(name, ""), name) for name in names]
    return Picker("Who takes the seat? Choose, or type a policy file", options, typed=as_file)


def rules_picker(current: str) -> Picker[str]:
    options = [Option(name, _MEANINGS[name], name) for name in RULES]
    return Picker("Rules: each has a record of its own", options, current)


def new_record_picker(hands: int) -> Picker[bool]:
    options = [
        Option("no", f"Go on with this record of {counted(hands, 'hand')}.", False),
        Option("yes", "Start afresh. The old record stays: see mdp-tui hands.", True),
    ]
    return Picker("Start a new record?", options)
