"""A planner's backup of one state: each action's value, and the sum that gives one of them."""

from collections.abc import Sequence

from rich.style import Style

from engine.arrays import NONE
from engine.debugger.explain import Backup, Term, backup_of
from engine.debugger.run_view import RunView
from engine.planners.estimate import PlannerEstimate
from tui.render.debugger.notation import action_cells, pairs_around
from tui.render.labels import exact_label
from tui.render.numbers import aligned, format_number
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, fits, flowed, heading, line, wrapped

_MAX_TERMS = 200
_POLICY_KEY = "Qπ goes on with this policy, and Q* with an optimal one."
_READ_SYMBOLS = {"average reward": "h"}
"""What a criterion calls the values that a backup reads, if not V."""
_SPREAD = 3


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
    lines = _value_lines(run_view, backup, width, palette)
    pairs = run_view.problem.choices.pairs_of(state)
    if room > len(lines) + 1 + len(pairs):
        lines.append([])
    pairs = pairs_around(pairs, opened, max(1, room - len(lines) - 1))
    rows = _action_rows(run_view, backup, pairs, palette)
    # If room is short, drop exact values from the left, so that the optimal one stays longest.
    while len(rows[0]) > 3 and not fits(rows, width):
        rows = [row[:3] + row[4:] for row in rows]
    lines += columns(rows, width, spread=_SPREAD)
    if run_view.target_policy is not None and len(rows[0]) == 5:
        key = wrapped(_POLICY_KEY, width, palette.muted)
        if len(lines) + len(key) <= room:
            lines += key
    return lines


def _value_lines(run_view: RunView, backup: Backup, width: int, palette: Palette) -> list[Line]:
    old, new = (format_number(value) for value in (backup.old, backup.new))
    change = f"{old} → " if backup.done and old != new else ""
    items = [line(("V ", palette.muted), change, (new, palette.strong))]
    if run_view.exact_values:
        exact = format_number(run_view.exact_values.values[backup.state])
        items.append(line((f"{exact_label(run_view)} {exact}", palette.muted)))
    return flowed(items, width, 2)


def _action_rows(
    run_view: RunView, backup: Backup, pairs: range, palette: Palette
) -> list[list[Part]]:
    def column(title: str, values: Sequence[float], style: Style) -> list[Part]:
        return [(title, palette.muted), *((text, style) for text in aligned(values))]

    cells = [action_cells(run_view, backup.state, pair, backup.done, palette) for pair in pairs]
    values = [backup.value(pair) for pair in pairs]
    table: list[list[Part]] = [
        ["", *(name for name, _ in cells)],
        column("Q" if backup.done else "next Q", values, palette.strong),
        ["", *(remark for _, remark in cells)],
    ]
    if exact := run_view.exact_values:
        table.append(column(exact_label(run_view, "Q"), exact.q[pairs].tolist(), palette.muted))
    if run_view.optimum and run_view.target_policy is not None:
        table.append(column("Q*", run_view.optimum.q[pairs].tolist(), palette.muted))
    return [list(row) for row in zip(*table, strict=True)]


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
    if not fits(rows, width):
        rows, keys = [row[:-1] for row in rows], [f"the sum of p × (r + {gamma}{symbol})", keys[1]]
    table = columns(rows, width, spread=_SPREAD)
    if not with_notes:
        return [heading(title, width, palette), *table]
    lines = [heading(title, width, palette, line(("tab", palette.muted))), *table]
    parts = (part for key in keys for part in (key.split(", ") if len(key) > width else [key]))
    notes = [wrapped(part, width, palette.muted) for part in parts]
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
    names = run_view.problem.state_names
    table = [
        ["end" if term.next_state == NONE else names[term.next_state] for term in shown],
        aligned([term.probability for term in shown], 3),
        aligned([term.reward for term in shown], 3),
        aligned([term.future for term in shown]),
        aligned([term.amount for term in shown]),
    ]
    rows += [list(row) for row in zip(*table, strict=True)]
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
