"""How the inspector writes values and actions, for planners and learners alike."""

import re

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from tui.render.labels import exact_label
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Part


def value_summary(run_view: RunView, state: int, old: float | None, width: int) -> str:
    """Returns a state's value before and after its last update, and its exact one."""
    now = format_number(run_view.estimate.values[state])
    exact = (
        [f"{exact_label(run_view)} {format_number(run_view.exact_values.values[state])}"]
        if run_view.exact_values
        else []
    )
    if old is None:
        return ", ".join([f"now {now}", *exact])
    text = ", ".join([f"was {format_number(old)}", f"now {now}", *exact])
    if len(text) <= width:
        return text
    shorter = " ".join([f"{format_number(old)} → {now}", *exact])
    return shorter if len(shorter) <= width else text


def compact(arithmetic: str) -> str:
    return re.sub(r"(?<![\d,])0\.", ".", arithmetic.replace(" ", ""))


def pairs_around(pairs: range, opened: int, room: int) -> range:
    first = max(pairs.start, min(opened - room // 2, pairs.stop - room))
    return range(first, min(pairs.stop, first + room))


def action_cells(
    run_view: RunView, state: int, pair: int, decided: bool, palette: Palette
) -> tuple[Part, Part]:
    """Returns an action's name, marked if it is taken, and a remark on its tie or probability."""
    choices = run_view.problem.choices
    tied = run_view.tied[choices.first_pair[state] : choices.first_pair[state + 1]]
    shares = decided and run_view.tied[pair] and tied.sum() > 1
    taken = decided and pair == run_view.policy[state] and run_view.shown_actions[state] != NONE
    mark = "▶" if taken else "=" if shares else " "
    name = f"{mark} {run_view.problem.action_names[choices.action[pair]]}"
    if not shares:
        remark = ""
    elif run_view.target_policy is None:
        remark = "tie"
    else:
        remark = f"π {format_number(run_view.target_policy[pair], 2)}"
    return (name, palette.accent if taken or shares else None), (remark, palette.accent)
