"""A learner's last update, written out, and its estimates for one state."""

import re
from collections.abc import Mapping

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from engine.learners.record import (
    EXPLORED,
    GREEDY,
    SUPPLIED,
    Equation,
    LastUpdate,
    one_step_equations,
)
from engine.problem import Problem
from tui.render.debugger.notation import action_cells, compact, pairs_around, value_summary
from tui.render.numbers import count, format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, cut, heading, line, width_of, wrapped

_CHOSEN_BY = {GREEDY: "greedy", EXPLORED: "explored", SUPPLIED: "your move"}
_TERM = re.compile(r"\{(\w+)(?::(\d+))?\}")
_NARROW = 44
"""Below this width, numbers have one digit fewer."""
_TALL = 15
"""From this height on, there is room for the formula and for what its terms mean."""


def last_move_lines(
    run_view: RunView, estimate: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    """Returns the last move and its update, or the rule's formula before the first move."""
    problem, last = run_view.problem, estimate.last
    if not run_view.snapshot.ticks:
        formula = wrapped(estimate.wording.formula, width, palette.muted)
        return [heading("The update", width, palette), *formula]
    style = palette.warning if last.chosen_by == EXPLORED else palette.muted
    chosen_by = line((_CHOSEN_BY.get(last.chosen_by, ""), style))
    lines = [heading("Last move", width, palette, chosen_by), *wrapped(_move(problem, last), width)]
    if last.updated == NONE:
        return lines + wrapped(estimate.wording.no_update, width, palette.muted)
    if last.updated != last.state:
        lines += wrapped(f"Back at {problem.state_names[last.updated]}:", width)
    return lines + _update_lines(estimate, width, height, palette)


def _move(problem: Problem, last: LastUpdate) -> str:
    state = problem.state_names[last.state]
    action = problem.action_names[problem.choices.action[last.pair]]
    next_state = "end" if last.terminated else problem.state_names[last.next_state]
    text = f"{state}: {action} → {next_state}, r = {format_number(last.reward)}"
    return f"{text} (time up)" if last.truncated else text


def _update_lines(
    estimate: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    wording, terms = estimate.wording, estimate.terms
    digits = 4 if width < _NARROW else 5
    lines = wrapped(wording.formula, width, palette.muted) if height >= _TALL else []
    for equation in wording.equations or one_step_equations("V" if estimate.q is None else "Q"):
        lines.append(_equation_line(equation, terms, digits, width, palette))
    if height >= _TALL and wording.next_value and not estimate.last.terminated:
        meaning = f"{format_number(terms['next_value'], digits)} is {wording.next_value}."
        lines += wrapped(meaning, width, palette.muted)
    for extra in wording.extras:
        if terms[extra.term]:
            lines += wrapped(extra.sentence.format(terms[extra.term]), width, palette.muted)
    return lines


def _equation_line(
    equation: Equation, terms: Mapping[str, float], digits: int, width: int, palette: Palette
) -> Line:
    def number(term: re.Match[str]) -> str:
        write = format_number if term.start() == 0 else operand
        return write(terms[term[1]], int(term[2] or digits))

    label = (f"{equation.label} ", palette.muted)
    expression = _TERM.sub(number, equation.expression)
    result = format_number(terms[equation.result], digits)
    spaced = line(label, expression, " = ", (result, palette.strong))
    if width_of(spaced) <= width:
        return spaced
    return line(label, compact(expression), "=", (compact(result), palette.strong))


def estimate_lines(
    run_view: RunView,
    estimate: LearnerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    """Returns a state's Q for each action, or else its V and the actions that the policy takes."""
    exact, known = run_view.exact_values, bool(estimate.known[state])
    pairs = run_view.problem.choices.pairs_of(state)
    if estimate.q is None:
        old = estimate.values[state] - estimate.change[state] if known else None
        taken = [pair for pair in pairs if run_view.tied[pair]][: max(0, room - 2)]
        actions = [action_cells(run_view, state, pair, True, palette) for pair in taken or [opened]]
        return wrapped(value_summary(run_view, state, old, width), width) + columns(actions, width)

    titles = ("Q", "", "exact", "tries") if exact else ("Q", "", "tries")
    rows: list[list[Part]] = [["", *((title, palette.muted) for title in titles)]]
    for pair in pairs_around(pairs, opened, max(1, room - 1)):
        name, remark = action_cells(run_view, state, pair, known, palette)
        row = [name, (format_number(estimate.q[pair]), palette.strong), remark]
        if exact:
            row.append(format_number(exact.q[pair]) + ("✓" if exact.best[pair] else " "))
        rows.append([*row, count(estimate.updates[pair])])
    lines = columns(rows, width)
    if exact and len(lines) < room:
        lines.append(line((cut("✓ truly best", width), palette.muted)))
    return lines
