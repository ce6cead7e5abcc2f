"""Keys that act on the board, or on the state under its cursor."""

from functools import partial
from typing import TYPE_CHECKING

from engine.arrays import NONE
from engine.debugger.session import Session, Task
from engine.errors import InputError
from tui.actions import Action
from tui.render.boards.grid import GridBoard
from tui.render.boards.table import TableBoard
from tui.workers.speeds import WORDS

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen


def board_actions(lab: "DebuggerScreen") -> list[Action]:
    board, viewing = lab.board, lab.viewing
    assert board

    def open_action(by: int) -> None:
        viewing.action = lab.picture().next_action(by)

    def page(down: int) -> None:
        if viewing.focus == "why":
            viewing.scroll += 10 * down
        else:
            board.move(10 * down, 0)

    def back_to_turn() -> None:
        if (state := lab.picture().state) == NONE or not board.problem.choices.pairs_of(state):
            raise InputError("There is no arrow under the cursor.")
        lab.unit = "round"

        def job(session: Session) -> Task:
            if session.sides[0].run.problem is board.problem:  # Another may have opened since.
                yield from session.back_to_action_change(state)

        lab.runner.do(job)
        lab.tell(
            f"The arrow at {board.problem.state_names[state]} last turned in this "
            f"{WORDS[lab.family]['round']}. Press b to see it before, and n after."
        )

    def move(down: int, right: int) -> None:
        board.move(down, right)
        viewing.action = viewing.action if viewing.view == "action" else None

    ways = {"up k": (-1, 0), "down j": (1, 0), "left h": (0, -1), "right l": (0, 1)}
    why = "to see why a state has its value and its arrow"
    actions = [
        *(
            Action(
                keys, "cursor", f"Move the cursor {keys.split()[0]}, {why}.", partial(move, *way)
            )
            for keys, way in ways.items()
        ),
        Action(
            "t",
            "turned",
            "Go back to where the arrow under the cursor last turned.",
            back_to_turn,
            5,
        ),
        Action(
            "tab",
            "action",
            "Open the next action's sum, and light up what it draws on.",
            partial(open_action, 1),
        ),
        Action("shift+tab", "action", "Open the action before.", partial(open_action, -1)),
        Action(
            "pagedown",
            "page down",
            "Move far down, or scroll the full-height inspector.",
            partial(page, 1),
        ),
        Action(
            "pageup",
            "page up",
            "Move far up, or scroll the full-height inspector.",
            partial(page, -1),
        ),
    ]
    if isinstance(board, TableBoard):
        actions.append(
            Action("o", "sort", "Sort the table by the next column.", board.sort_next, 1)
        )
    if isinstance(board, GridBoard):
        actions += [
            Action(
                "z",
                "zoom in",
                "Zoom in on the map. It scrolls with the cursor.",
                partial(board.zoom_by, closer=True),
            ),
            Action("Z", "zoom out", "Zoom out.", partial(board.zoom_by, closer=False)),
        ]
        actions += [
            Action(
                "right_square_bracket",
                "slice",
                "Turn the dial above the map, to see another slice.",
                partial(board.turn_dial, 1),
                4,
            ),
            Action(
                "left_square_bracket",
                "slice back",
                "Turn the dial back.",
                partial(board.turn_dial, -1),
            ),
            Action("d", "dial", "Choose the next dial.", board.next_dial, 4),
        ] * bool(board.slice_axes)
    return actions
