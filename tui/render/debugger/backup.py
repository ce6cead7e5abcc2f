"""A planner's backup of one state: each action's value, and the sum that gives one of them."""

from collections.abc import Sequence

from engine.arrays import NONE
from engine.debugger.explain import Backup, Term, backup_of
from engine.debugger.run_view import RunView
from engine.planners.estimate import PlannerEstimate
from tui.render.debugger.notation import action_cells, pairs_around, value_summary
from tui.render.labels import exact_label
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, width_of, wrapped

_MAX_TERMS = 200
_POLICY_KEY = "Qπ goes on with this policy, and Q* with an optimal one."
_READ_SYMBOLS = {"average reward": "h"}
"""What a criterion calls the values that a backup reads, if not V."""
_UNLIMITED = 10_000


def action_lines(
    run_view: RunView,
    estimate: PlannerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    """Returns a state's value, above a table of its actions' values."""
    backup = backup_of(run_view.problem.model, estimate, state)
    summary = value_summary(run_view, state, backup.old if backup.done else None, width)
    lines = wrapped(summary, width)
    pairs = run_view.problem.choices.pairs_of(state)
    if room > len(lines) + 1 + len(pairs):
        lines.append([])
    pairs = pairs_around(pairs, opened, max(1, room - len(lines) - 1))
    rows = [_action_titles(run_view, backup, palette)]
    rows += [_action_row(run_view, backup, pair, palette) for pair in pairs]
    # If room is short, drop exact values from the left, so that the optimal one stays longest.
    while len(rows[0]) > 3 and not _fits(rows, width):
        rows = [row[:3] + row[4:] for row in rows]
    lines += columns(rows, width)
    if run_view.target_policy is not None and len(rows[0]) == 5:
        key = wrapped(_POLICY_KEY, width, palette.muted)
        if len(lines) + len(key) <= room:
            lines += key
    return lines


def _fits(rows: Sequence[Sequence[Part]], width: int) -> bool:
    return width_of(columns(rows, _UNLIMITED, gap=0)[0]) <= width


def _action_titles(run_view: RunView, backup: Backup, palette: Palette) -> list[Part]:
    titles = ["", "Q" if backup.done else "next Q", ""]
    if run_view.exact_values:
        titles.append(exact_label(run_view, "Q"))
    if run_view.optimum and run_view.target_policy is not None:
        titles.append("Q*")
    return [(title, palette.muted) for title in titles]


def _action_row(run_view: RunView, backup: Backup, pair: int, palette: Palette) -> list[Part]:
    name, remark = action_cells(run_view, backup.state, pair, backup.done, palette)
    row = [name, (format_number(backup.value(pair)), palette.strong), remark]
    if run_view.exact_values:
        row.append((format_number(run_view.exact_values.q[pair]), palette.muted))
    if run_view.optimum and run_view.target_policy is not None:
        row.append((format_number(run_view.optimum.q[pair]), palette.muted))
    return row


def sum_lines(
    run_view: RunView,
    estimate: PlannerEstimate,
    state: int,
    pair: int,
    width: int,
    room: int,
    palette: Palette,
    with_notes: bool = True,
) -> list[Line]:
    """Returns an action's outcomes as a table, whose last column adds up to its value."""
    problem, phase = run_view.problem, estimate.status.phase
    backup = backup_of(problem.model, estimate, state)
    action = problem.action_names[problem.choices.action[pair]]
    title = f"Why {action} is {format_number(backup.value(pair))}"
    symbol = _READ_SYMBOLS.get(run_view.algorithm.criterion, "V")
    rows = _outcome_rows(run_view, backup.terms(pair), symbol, room - 2, palette)
    gamma = "" if estimate.gamma == 1 else f"{format_number(estimate.gamma, 6)} × "
    keys = [f"adds = p × (r + {gamma}{symbol})", phase.formula if phase else ""]
    if not _fits(rows, width):
        rows, keys = [row[:-1] for row in rows], [f"the sum of p × (r + {gamma}{symbol})", keys[1]]
    if not with_notes:
        return [heading(title, width, palette), *columns(rows, width)]
    lines = [heading(title, width, palette, line(("tab", palette.muted))), *columns(rows, width)]
    notes = [wrapped(key, width, palette.muted) for key in keys]
    if len(lines) + sum(map(len, notes)) < room:
        lines.append([])
    for note in notes:
        if len(lines) + len(note) <= room:
            lines += note
    return lines


def _outcome_rows(
    run_view: RunView, terms: Sequence[Term], symbol: str, room: int, palette: Palette
) -> list[list[Part]]:
    """The likeliest outcomes come first, and those that find no room share the last row."""
    terms, room = sorted(terms, key=lambda term: -term.probability), min(room, _MAX_TERMS)
    shown = terms if len(terms) <= room else terms[: max(0, room - 1)]
    rows: list[list[Part]] = [[(t, palette.muted) for t in ("to", "p", "r", symbol, "adds")]]
    for term in shown:
        ends = term.next_state == NONE
        rows.append(
            [
                "end" if ends else run_view.problem.state_names[term.next_state],
                format_number(term.probability, 3),
                format_number(term.reward, 3),
                "0" if ends else format_number(term.future),
                format_number(term.amount),
            ]
        )
    if rest := terms[len(shown) :]:
        probability = format_number(sum(term.probability for term in rest), 3)
        amount = format_number(sum(term.amount for term in rest))
        cells = (f"{len(rest):,} more", probability, "", "", amount)
        rows.append([(cell, palette.muted) for cell in cells])
    return rows


def states_read(run_view: RunView, pair: int) -> frozenset[int]:
    """Returns the states whose values an action's sum reads."""
    model = run_view.problem.model
    outcomes = model.outcomes_of(pair)[:_MAX_TERMS]
    return frozenset(int(model.next_state[o]) for o in outcomes if not model.terminated[o])
