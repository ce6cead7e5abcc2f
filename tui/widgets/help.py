"""Searchable help: what is on this screen, its keys in groups, and the field's words."""

from collections.abc import Mapping, Sequence

from textual.geometry import Size

from tui.actions import Action
from tui.render.menu import reading_lines, with_scrollbar
from tui.render.text import Line, line
from tui.widgets.dialogs import ListDialog
from tui.widgets.search import Option, matching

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
}
_WIDTH = 100


class Help(ListDialog[None]):
    """`guide` names each thing that is on the screen, and says how to read it."""

    keys = "↑↓ scroll · esc close"

    def __init__(self, guide: Mapping[str, str], actions: Sequence[Action]) -> None:
        super().__init__("Help")
        groups = list(dict.fromkeys(action.group for action in actions))
        self._entries = [
            *(Option(name, text, None, "On this screen") for name, text in guide.items()),
            *(
                Option(
                    " ".join(each.shown_keys[:2]),
                    each.help,
                    None,
                    each.group,
                    f"{each.name} {each.synonyms}",
                )
                for each in sorted(actions, key=lambda action: groups.index(action.group))
            ),
            *(Option(name, text, None, "Words") for name, text in WORDS.items()),
        ]

    def wanted_list_size(self, screen: Size) -> tuple[int, int]:
        return _WIDTH, screen.height - 10 if screen.height > 34 else 24

    def move(self, down: int) -> None:
        self.first += down

    def list_lines(self, width: int, height: int) -> list[Line]:
        palette = self.palette
        lines = reading_lines(matching(self._entries, self.text), width - 2, palette)
        self.first = max(0, min(self.first, len(lines) - height))
        shown = lines[self.first : self.first + height]
        if not lines:
            return [line(("Nothing matches.", palette.muted))]
        return with_scrollbar(shown, self.first, len(lines), width, palette)
