"""The keys of Step and Watch."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from tui.actions import Action
from tui.screens.debugger.keys.board import board_actions
from tui.screens.debugger.keys.setup import changing_actions
from tui.screens.debugger.keys.stepping import running_actions
from tui.screens.debugger.keys.view import looking_actions
from tui.screens.debugger.pickers import choose_problem

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen


def debugger_actions(lab: "DebuggerScreen") -> list[Action]:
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
