"""A planner's backup of one state, written out."""

from collections.abc import Sequence

from engine.arrays import NONE
from engine.debugger.explain import Backup, Term, backup_of
from engine.debugger.run_view import RunView
from engine.planners.estimate import PlannerEstimate
from tui.render.debugger.notation import action_cells, compact, pairs_around, value_summary
from tui.render.labels import exact_label
from tui.render.numbers import format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, fitted, line, width_of, wrapped

_MAX_TERMS = 200
_POLICY_KEY = "Vπ and Qπ go on with this policy, and Q* with an optimal one."


def backup_lines(
    run_view: RunView,
    estimate: PlannerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> tuple[list[Line], frozenset[int]]:
    backup, phase = backup_of(run_view.problem.model, estimate, state), estimate.status.phase
    digits = 3 if width < 44 else 4
    values = value_summary(run_view, state, backup.old if backup.done else None, width)
    if not backup.done:
        values += "; up next:"
    top = [*wrapped(phase.formula, width, palette.muted)] if phase else []
    top += wrapped(values, width)

    pairs = run_view.problem.choices.pairs_of(state)
    if phase and not phase.compares and opened == estimate.policy[state] and room < 14:
        pairs = range(opened, opened + 1)
    terms = backup.terms(opened)
    height, room = room, room - len(top)
    pairs = pairs_around(pairs, opened, max(1, room - min(len(terms), max(2, room // 2))))
    sums = {pair: backup.terms(pair) for pair in pairs}
    all_open = len(pairs) + sum(map(len, sums.values())) <= room
    cells = [_head(run_view, backup, pair, 5 if width < 44 else 6, palette) for pair in pairs]
    # If room is short, drop exact values from the left, so that the optimal one stays longest.
    while len(cells[0]) > 3 and width_of(columns(cells, 10_000)[0]) > width + len(cells[0]) - 1:
        cells = [row[:3] + row[4:] for row in cells]
    heads = columns(cells, width)
    lines = top
    for pair, head in zip(pairs, heads, strict=True):
        lines.append(head)
        if all_open or pair == opened:
            spare = min(_MAX_TERMS, room if all_open else room - len(pairs))
            lines += _terms(
                run_view, sums[pair], estimate.gamma, width, spare, digits, palette, pair == opened
            )
    if run_view.target_policy is not None and run_view.exact_values:
        key = wrapped(_POLICY_KEY, width, palette.muted)
        if len(lines) + len(key) <= height:
            lines += key
    return lines, frozenset(term.next_state for term in terms[:_MAX_TERMS]) - {NONE}


def _head(
    run_view: RunView, backup: Backup, pair: int, digits: int, palette: Palette
) -> list[Part]:
    name, remark = action_cells(run_view, backup.state, pair, backup.done, palette)
    row = [name, (format_number(backup.value(pair), digits), palette.strong), remark]
    if run_view.exact_values:
        row.append(
            (
                f"{exact_label(run_view, 'Q')} {format_number(run_view.exact_values.q[pair]):6}",
                palette.muted,
            )
        )
    if run_view.optimum and run_view.target_policy is not None:
        row.append((f"Q* {format_number(run_view.optimum.q[pair]):6}", palette.muted))
    return row


def _terms(
    run_view: RunView,
    terms: Sequence[Term],
    gamma: float,
    width: int,
    room: int,
    digits: int,
    palette: Palette,
    opened: bool,
) -> list[Line]:
    terms = sorted(terms, key=lambda term: -term.probability)
    shown = terms if len(terms) <= room else terms[: max(0, room - 1)]
    rows = []
    for number, term in enumerate(shown):
        ends = term.next_state == NONE
        future = "" if ends else f" + {format_number(gamma, 6)}×{operand(term.future, digits)}"
        probability = format_number(term.probability, digits)
        text = f"{probability}×({format_number(term.reward, digits)}{future})"
        if width < 44:
            text = compact(text)
        where = "end" if ends else run_view.problem.state_names[term.next_state]
        rows.append((f"  {'+' if number else ' '} {text}", where, term.amount))
    wide = max((len(text) for text, _, _ in rows), default=0)
    lines = []
    for text, where, amount in rows:
        result = f" = {format_number(amount, digits)}".ljust(12) if width - wide > 24 else ""
        left = line(text.ljust(wide), (result, palette.muted), " ")
        lines.append(
            fitted(
                left + line((where, palette.lit if opened and where != "end" else palette.muted)),
                width,
            )
        )
    if rest := terms[len(shown) :]:
        total = format_number(sum(term.amount for term in rest), digits)
        lines.append(line((f"  + {total} from {len(rest):,} more", palette.muted)))
    return lines[: max(0, room)]
