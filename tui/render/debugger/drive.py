"""What the user sees while driving: the actions, their return, and what the last move did."""

import math
from collections.abc import Mapping, Sequence

from engine.debugger.driving import DrivenEpisode
from engine.debugger.run_view import RunView
from engine.layout import PanelLayout
from engine.learners.agent import Move
from engine.problem import Problem
from tui.render.debugger.buttons import button_rows
from tui.render.debugger.inspector import state_title
from tui.render.numbers import counted, format_number
from tui.render.palette import Palette
from tui.render.text import Line, line, width_of

_STEPS = {"↑": (-1, 0), "→": (0, 1), "↓": (1, 0), "←": (0, -1)}


def action_buttons(
    problem: Problem, keys: Mapping[int, str], offered: Sequence[int], palette: Palette
) -> list[Line]:
    """Returns a button for each action in `keys`, which holds the key to show beside it."""
    buttons = []
    for action, key in keys.items():
        name = "" if key == problem.action_names[action] else f" {problem.action_names[action]}"
        on_offer = line((key, palette.accent), name)
        buttons.append(on_offer if action in offered else line((key + name, palette.faint)))
    return buttons


def drive_rows(
    run_view: RunView, buttons: Sequence[Line], width: int, palette: Palette
) -> list[Line]:
    """Returns the buttons, with the user's return and the best at the right."""
    rows, score = button_rows(buttons, width), _score(run_view, palette)
    if width_of(rows[-1] + score) + 2 > width:
        rows.append([])
    rows[-1] += line(" " * (width - width_of(rows[-1] + score))) + score
    return rows


def _score(run_view: RunView, palette: Palette) -> Line:
    earned = run_view.driven.earned if run_view.driven else 0
    score = line(("Your return ", palette.muted), (format_number(earned), palette.strong))
    if math.isfinite(best := run_view.targets.best):
        label = "best" if _is_certain(run_view.problem) else "best on average"
        score += line((f" · {label} ", palette.muted), (format_number(best), palette.good))
    return score


def _is_certain(problem: Problem) -> bool:
    """Returns whether there is one start, and one outcome for each pair."""
    if problem.make_simulator:
        return False
    model = problem.model
    return len(model.probability) == model.choices.pairs and bool(model.start.max() == 1)


def drive_sentences(run_view: RunView) -> list[str]:
    if not (episode := run_view.driven):
        return []
    if not episode.moves:
        return [_invitation(run_view, episode)]
    move = episode.moves[-1]
    sentences = [_outcome(run_view.problem, move)]
    if episode.over and run_view.problem.choices.nonterminal().sum() > 1:
        ending = "ended" if move.terminated else "ran out of time"
        earned, moves = format_number(episode.earned), counted(episode.steps, "move")
        start = state_title(run_view.problem, episode.state)
        sentences[0] = f"{sentences[0]} The episode {ending}: {earned} in {moves}."
        sentences.append(f"The next starts at {start}.")
    elif episode.teaches:
        sentences.append(f"{run_view.algorithm.title} learns from it; b takes it back.")
    return sentences


def _invitation(run_view: RunView, episode: DrivenEpisode) -> str:
    text = "You are the agent."
    if run_view.problem.choices.nonterminal().sum() > 1:
        text = f"You are the agent, at {state_title(run_view.problem, episode.state)}."
    if episode.teaches:
        return f"{text} Take an action, and {run_view.algorithm.title} learns from it."
    if run_view.algorithm.learns:
        return f"{text} The run is over, so it learns no more until r starts it again."
    return f"{text} Take an action, and try to match the best return."


def _outcome(problem: Problem, move: Move) -> str:
    action = problem.action_names[problem.choices.action[move.pair]]
    reward, place = format_number(move.reward), problem.state_names[move.next_state]
    if slipped(problem, move):
        where = "and stayed at" if move.next_state == move.state else "to"
        return f"You chose {action}, but slipped {where} {place}: reward {reward}."
    if move.terminated:
        return f"You chose {action}: reward {reward}."
    verb = "ended up back at" if move.next_state == move.state else "reached"
    return f"You chose {action} and {verb} {place}: reward {reward}."


def slipped(problem: Problem, move: Move) -> bool:
    """Returns whether a move on a map went, by chance, another way than its arrow points."""
    layout = problem.layout
    if not (problem.exact and layout.shows_paths and isinstance(layout, PanelLayout)):
        return False
    intended = _STEPS.get(layout.glyphs[problem.choices.action[move.pair]])
    _, row, column = layout.place(move.state, layout.default_slice)

    def step_to(state: int) -> tuple[int, int]:
        place = layout.place(state, layout.default_slice)
        return place.row - row, place.column - column

    possible = {step_to(problem.model.next_state[o]) for o in problem.model.outcomes_of(move.pair)}
    taken = step_to(move.next_state)
    if intended is None or taken == intended or len(possible) == 1:
        return False
    return intended in possible or taken in _STEPS.values()
