"""A learner's last update, written out, and its estimates for one state."""

import re
from collections.abc import Mapping, Sequence

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.evaluation.evaluator import ExactValues
from engine.learners.estimate import LearnerEstimate
from engine.learners.record import (
    EXPLORED,
    GREEDY,
    SAMPLED,
    SUPPLIED,
    LastUpdate,
    one_step_equations,
)
from engine.problem import Problem
from tui.render.debugger.notation import action_cells, compact, pairs_around, value_summary
from tui.render.numbers import aligned, count, format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, cut, heading, line, width_of, wrapped

_CHOSEN_BY = {GREEDY: "greedy", EXPLORED: "explored", SAMPLED: "sampled", SUPPLIED: "your move"}
_TERM = re.compile(r"\{(\w+)(?::(\d+))?\}")
_DIGITS = 4


def last_move_lines(
    run_view: RunView, estimate: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    """Returns the last move and its update, with the formula and notes if there is room."""
    problem, last, wording = run_view.problem, estimate.last, estimate.wording
    formula = wrapped(wording.formula, width, palette.muted)
    if not run_view.snapshot.ticks:
        return [heading("The update", width, palette), *formula]
    style = palette.warning if last.chosen_by == EXPLORED else palette.muted
    chosen_by = line((_CHOSEN_BY[last.chosen_by], style))
    move = [heading("Last move", width, palette, chosen_by), *wrapped(_move(problem, last), width)]
    if last.updated == NONE:
        update, notes = wrapped(wording.no_update, width), []
    else:
        update = _subject_lines(problem, estimate, width)
        update += _equation_lines(estimate, width, palette)
        notes = _notes(estimate)
    lines = move + formula + update if len(move + formula + update) <= height else move + update
    for note in notes:
        if len(longer := lines + wrapped(note, width, palette.muted)) <= height:
            lines = longer
    return lines


def _move(problem: Problem, last: LastUpdate) -> str:
    state = problem.state_names[last.state]
    action = problem.action_names[problem.choices.action[last.pair]]
    next_state = "end" if last.terminated else problem.state_names[last.next_state]
    text = f"{state}: {action} → {next_state}, r = {format_number(last.reward)}"
    return f"{text} (time up)" if last.truncated else text


def _subject_lines(problem: Problem, estimate: LearnerEstimate, width: int) -> list[Line]:
    """Says which estimate was updated, unless it is that of the last move."""
    last = estimate.last
    if last.index == (last.state if estimate.q is None else last.pair):
        return []
    name = problem.state_names[last.updated]
    if estimate.q is not None:
        name += f", {problem.action_names[problem.choices.action[last.index]]}"
    return wrapped(f"Back at {name}:", width)


def _equation_lines(estimate: LearnerEstimate, width: int, palette: Palette) -> list[Line]:
    """Returns the arithmetic in columns, or without its spaces if that is too wide."""
    terms = estimate.terms
    equations = estimate.wording.equations or one_step_equations("V" if estimate.q is None else "Q")
    rows = [
        (each.label, _filled(each.expression, terms), format_number(terms[each.result], _DIGITS))
        for each in equations
    ]
    labels, sums = (max(len(row[column]) for row in rows) for column in (0, 1))

    def written(label: str, arithmetic: str, equals: str, result: str) -> Line:
        return line((f"{label} ", palette.muted), arithmetic, equals, (result, palette.strong))

    tabulated = [written(a.ljust(labels), b.ljust(sums), " = ", c) for a, b, c in rows]
    if max(map(width_of, tabulated)) <= width:
        return tabulated
    spaced = [written(a, b, " = ", c) for a, b, c in rows]
    tight = [written(a, compact(b), "=", compact(c)) for a, b, c in rows]
    return [
        wide if width_of(wide) <= width else narrow
        for wide, narrow in zip(spaced, tight, strict=True)
    ]


def _filled(expression: str, terms: Mapping[str, float]) -> str:
    def number(term: re.Match[str]) -> str:
        write = format_number if term.start() == 0 else operand
        return write(terms[term[1]], int(term[2] or _DIGITS))

    return _TERM.sub(number, expression)


def _notes(estimate: LearnerEstimate) -> list[str]:
    wording, terms = estimate.wording, estimate.terms
    notes = [
        extra.sentence.format(format_number(terms[extra.term], _DIGITS))
        for extra in wording.extras
        if terms[extra.term]
    ]
    if wording.next_value and (terms["next_value"] or not estimate.last.terminated):
        notes.append(f"{format_number(terms['next_value'], _DIGITS)} is {wording.next_value}.")
    return notes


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
        summary = wrapped(value_summary(run_view, state, old, width), width)
        if run_view.target_policy is None:
            shown = pairs_around(pairs, opened, max(1, room - len(summary) - 1))
            return summary + _policy_lines(run_view, state, shown, width, palette)
        taken = [pair for pair in pairs if run_view.tied[pair]][: max(0, room - 2)]
        actions = [action_cells(run_view, state, pair, True, palette) for pair in taken or [opened]]
        return summary + columns(actions, width)

    shown = pairs_around(pairs, opened, max(1, room - 1))
    names, remarks = zip(
        *(action_cells(run_view, state, p, known, palette) for p in shown), strict=True
    )
    table: dict[str, Sequence[Part]] = {
        "Q": [(text, palette.strong) for text in aligned(estimate.q[shown].tolist())],
        "": remarks,
        **({"exact": _exact_q(exact, shown)} if exact else {}),
        "tries": [count(estimate.taken[pair]) for pair in shown],
    }
    lines = _table(names, table, width, palette)
    if exact and len(lines) < room:
        lines.append(line((cut("✓ truly best", width), palette.muted)))
    return lines


def _policy_lines(
    run_view: RunView, state: int, pairs: range, width: int, palette: Palette
) -> list[Line]:
    """Returns the probability of each action, for a learner whose policy is its own."""
    names = [action_cells(run_view, state, pair, True, palette)[0] for pair in pairs]
    table: dict[str, Sequence[Part]] = {
        "π": [(f"{run_view.probs[pair]:.3f}", palette.strong) for pair in pairs]
    }
    if run_view.exact_values:
        table["exact Q"] = _exact_q(run_view.exact_values, pairs)
    return _table(names, table, width, palette)


def _exact_q(exact: ExactValues, pairs: range) -> list[str]:
    values = zip(aligned(exact.q[pairs].tolist()), exact.best[pairs], strict=True)
    return [text + ("✓" if is_best else " ") for text, is_best in values]


def _table(
    names: Sequence[Part], by_title: Mapping[str, Sequence[Part]], width: int, palette: Palette
) -> list[Line]:
    titles: list[Part] = ["", *((title, palette.muted) for title in by_title)]
    return columns([titles, *zip(names, *by_title.values(), strict=True)], width, spread=3)
