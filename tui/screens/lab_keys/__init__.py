"""The keys of Step and Watch."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tui.actions import Action
from tui.screens.choosers import choose_problem
from tui.screens.lab_keys.board import board_actions
from tui.screens.lab_keys.changing import changing_actions
from tui.screens.lab_keys.looking import looking_actions
from tui.screens.lab_keys.running import running_actions

if TYPE_CHECKING:
    from tui.screens.lab import Lab


def lab_actions(lab: "Lab") -> list[Action]:
    """Keys that move the run work from the first moment: their orders wait their turn."""
    problem = Action(
        "p", "problem", "Choose another problem, or open a file.", partial(choose_problem, lab), 2
    )
    if not lab.frame:
        return [*running_actions(lab), problem]
    others = [
        *running_actions(lab),
        *looking_actions(lab),
        *board_actions(lab),
        problem,
        *changing_actions(lab),
    ]
    if not (lab.editor and lab.editor.active):
        return others
    editing = lab.editor.actions()
    taken = {key for action in editing for key in action.keys.split()}
    return editing + [replace(a, rank=None) for a in others if not taken & set(a.keys.split())]
