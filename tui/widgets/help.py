"""Searchable help: this screen's keys, the words on screen, and the algorithms."""

from collections.abc import Sequence

from tui.actions import Action
from tui.widgets.dialogs import Option, Picker

WORDS = {
    "value, V": "The return that can be expected from a state, with later rewards discounted by γ.",
    "action value, Q": "The value of taking one action in a state, and acting well afterwards.",
    "policy, π": "Which action to take in each state: the arrows on the map.",
    "greedy": "The policy that takes the action of highest estimated value, and never explores.",
    "return": "The sum of an episode's rewards. Returns on screen are never discounted.",
    "episode": "One play, from a start until it ends or the time limit cuts it off.",
    "backup": "Working out one state's value from the values of the states that it leads to.",
    "sweep": "One backup of every state.",
    "γ, gamma": "The discount. At 0 only the next reward counts; at 1 all count alike.",
    "α, alpha": "The step size: the share of its error by which an update moves an estimate.",
    "ε, epsilon": "The probability of exploring, by a random action in place of the best one.",
    "θ, theta": "A planner stops once a sweep changes no value by more than this.",
    "schedule": "α and ε may be fixed (0.1), decay (0.5..0.01) or follow visits (1/n, n0=100).",
    "target": "What a learner moves its estimate towards: a reward, plus γ times what follows.",
    "exact": "The true answer, worked out from the model. The learner never sees it.",
    "tie": "Actions of equal value. A dot stands for the arrow where all of them tie.",
    "exploring return": "What a learner earns while it still takes random actions.",
    "rollout": "One episode played by the present policy, without learning or exploring.",
    "crash, edge": "On a track, the shares of moves that hit a wall, and that begin beside one.",
    "why": "Move the cursor to a state: the panel beside the map gives each action's sum.",
}


class Help(Picker[None]):
    keys = "↑↓ scroll · esc close"

    def __init__(self, actions: Sequence[Action]) -> None:
        from engine.catalog import ALGORITHMS

        entries = [
            *((" ".join(action.shown_keys[:2]), action.help) for action in actions),
            *WORDS.items(),
            *((algorithm.name, algorithm.summary) for algorithm in ALGORITHMS.values()),
        ]
        super().__init__("Help", [Option(name, text, None) for name, text in entries])
