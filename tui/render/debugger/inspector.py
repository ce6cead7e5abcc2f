"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.arrays import NONE
from engine.debugger.explain import Backup, Term, backup_of
from engine.debugger.run_view import RunView
from engine.layout import LineLayout, MapLayout
from engine.learners.learner import LearnerEstimate
from engine.planners.planner import PlannerEstimate
from engine.problem import Problem
from tui.render.numbers import count, counted, format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, cut, fitted, heading, line, width_of, wrapped

_MAX_TERMS = 200
_NOISE = 1e-13
"""The share of a value that is mere rounding."""
_POLICY_KEY = "Vπ and Qπ go on with this policy, and Q* with an optimal one."


class Inspection(NamedTuple):
    lines: list[Line]
    draws_on: frozenset[int] = frozenset()


def state_title(problem: Problem, state: int) -> str:
    """A bare number is told what it counts."""
    name, layout = problem.state_names[state], problem.layout
    if not name.isdigit():
        return name
    if isinstance(layout, MapLayout):
        return f"state {name} at r{layout.rows[state]}c{layout.columns[state]}"
    return f"{layout.state_axis if isinstance(layout, LineLayout) else 'state'} {name}"


def exact_label(run_view: RunView, letter: str = "V") -> str:
    """A given policy's exact values are named after it, so that nobody takes them for optimal."""
    return "exact" if run_view.given is None else f"{letter}π"


def open_pair(run_view: RunView, state: int, action: int | None) -> int:
    """The pair whose sum is written out: that of the given action, or else the policy's."""
    choices = run_view.problem.choices
    return next(
        (p for p in choices.pairs_of(state) if choices.action[p] == action),
        int(run_view.policy[state]),
    )


def inspect(
    run_view: RunView,
    state: int,
    action: int | None,
    width: int,
    height: int,
    palette: Palette,
    name: str = "",
) -> Inspection:
    """`name` tells the run from another beside it."""
    estimate = run_view.estimate
    top = (
        _last_move(run_view, estimate, width, height, palette)
        if isinstance(estimate, LearnerEstimate)
        else []
    )
    if state == NONE or not run_view.problem.choices.pairs_of(state):
        title = "Not a state" if state == NONE else state_title(run_view.problem, state)
        text = (
            "The agent never stands here."
            if state == NONE
            else "The episode ends here, so it is worth 0."
        )
        return Inspection(
            [*top, heading(name + title, width, palette), *wrapped(text, width, palette.muted)]
        )
    top.append(
        heading(
            name + state_title(run_view.problem, state),
            width,
            palette,
            _aside(run_view, state, palette),
        )
    )
    pair, room = open_pair(run_view, state, action), height - len(top)
    if isinstance(estimate, PlannerEstimate):
        lines, draws_on = _sums(run_view, estimate, state, pair, width, room, palette)
        return Inspection(top + lines, draws_on)
    assert isinstance(estimate, LearnerEstimate)
    return Inspection(top + _estimates(run_view, estimate, state, pair, width, room, palette))


def _aside(run_view: RunView, state: int, palette: Palette) -> Line | None:
    if isinstance(run_view.estimate, LearnerEstimate):
        visits = int(run_view.estimate.visits[state])
        return line((counted(visits, "visit") if visits else "unvisited", palette.muted))
    if run_view.problem.caveat:
        return line(("estimated model", palette.warning))
    phase = (
        run_view.estimate.status.phase if isinstance(run_view.estimate, PlannerEstimate) else None
    )
    if phase and phase.name != "sweep":
        return line((phase.name, palette.accent))
    return None if run_view.snapshot.rounds > 1 else line(("←↑↓→ move", palette.muted))


def _sums(
    run_view: RunView,
    plan: PlannerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> tuple[list[Line], frozenset[int]]:
    backup, phase = backup_of(run_view.problem.model, plan, state), plan.status.phase
    digits = 3 if width < 44 else 4
    values = _standing(run_view, state, backup.old if backup.done else None, width)
    values += "; up next:" * (not backup.done)
    top = [*wrapped(phase.formula, width, palette.muted)] if phase else []
    top += wrapped(values, width)

    pairs = run_view.problem.choices.pairs_of(state)
    if phase and not phase.compares and opened == plan.policy[state] and room < 14:
        pairs = range(opened, opened + 1)
    terms = backup.terms(opened)
    height, room = room, room - len(top)
    pairs = _around(pairs, opened, max(1, room - min(len(terms), max(2, room // 2))))
    sums = {pair: backup.terms(pair) for pair in pairs}
    all_open = len(pairs) + sum(map(len, sums.values())) <= room
    cells = [_head(run_view, backup, pair, 6 - (width < 44), palette) for pair in pairs]
    # The exact figures give way from the left, so the optimal one stays longest.
    while len(cells[0]) > 3 and width_of(columns(cells, 10_000)[0]) > width + len(cells[0]) - 1:
        cells = [row[:3] + row[4:] for row in cells]
    heads = columns(cells, width)
    lines = top
    for pair, head in zip(pairs, heads, strict=True):
        lines.append(head)
        if all_open or pair == opened:
            spare = min(_MAX_TERMS, room if all_open else room - len(pairs))
            lines += _terms(
                run_view, sums[pair], plan.gamma, width, spare, digits, palette, pair == opened
            )
    if run_view.given is not None and run_view.truth:
        key = wrapped(_POLICY_KEY, width, palette.muted)
        if len(lines) + len(key) <= height:
            lines += key
    return lines, frozenset(term.next_state for term in terms[:_MAX_TERMS]) - {NONE}


def _standing(run_view: RunView, state: int, old: float | None, width: int) -> str:
    """A state's value before and after its last update, and its exact one."""
    now = format_number(run_view.estimate.values[state])
    exact = (
        [f"{exact_label(run_view)} {format_number(run_view.truth.values[state])}"]
        if run_view.truth
        else []
    )
    if old is None:
        return ", ".join([f"now {now}", *exact])
    text = ", ".join([f"was {format_number(old)}", f"now {now}", *exact])
    if len(text) <= width:
        return text
    shorter = " ".join([f"{format_number(old)} → {now}", *exact])
    return shorter if len(shorter) <= width else text


def _tight(arithmetic: str) -> str:
    return re.sub(r"(?<![\d,])0\.", ".", arithmetic.replace(" ", ""))


def _around(pairs: range, opened: int, room: int) -> range:
    first = max(pairs.start, min(opened - room // 2, pairs.stop - room))
    return range(first, min(pairs.stop, first + room))


def _choice(
    run_view: RunView, state: int, pair: int, decided: bool, palette: Palette
) -> tuple[Part, Part]:
    """An action's name, marked if it is taken, and a word if it ties or is taken by chance."""
    choices = run_view.problem.choices
    tied = run_view.tied[choices.first_pair[state] : choices.first_pair[state + 1]]
    shares = decided and run_view.tied[pair] and tied.sum() > 1
    taken = decided and pair == run_view.policy[state] and run_view.shown_actions[state] != NONE
    name = ("▶ " if taken else "= " if shares else "  ") + run_view.problem.action_names[
        choices.action[pair]
    ]
    remark = (
        ""
        if not shares
        else "tie"
        if run_view.given is None
        else f"π {format_number(run_view.given[pair], 2)}"
    )
    return (name, palette.accent if taken or shares else None), (remark, palette.accent)


def _head(
    run_view: RunView, backup: Backup, pair: int, digits: int, palette: Palette
) -> list[Part]:
    name, remark = _choice(run_view, backup.state, pair, backup.done, palette)
    row = [name, (format_number(backup.value(pair), digits), palette.strong), remark]
    if run_view.truth:
        row.append(
            (
                f"{exact_label(run_view, 'Q')} {format_number(run_view.truth.q[pair]):6}",
                palette.muted,
            )
        )
    if run_view.optimum and run_view.given is not None:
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
            text = _tight(text)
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


def _last_move(
    run_view: RunView, seen: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    problem, last, words = run_view.problem, seen.last, seen.wording
    if not run_view.snapshot.ticks:
        return [
            heading("The update", width, palette),
            *wrapped(words.formula, width, palette.muted),
        ]
    how = "" if run_view.given is not None else "explored" if last.explored else "greedy"
    action = problem.action_names[problem.choices.action[last.pair]]
    after = "end" if last.terminated else problem.state_names[last.next_state]
    story = (
        f"{problem.state_names[last.state]}: {action} → {after}, r = {format_number(last.reward)}"
    )
    lines = [
        heading(
            "Last move",
            width,
            palette,
            line((how, palette.warning if last.explored else palette.muted)),
        ),
        *wrapped(story + " (time up)" * last.truncated, width),
    ]
    if last.updated == NONE:
        return lines + wrapped("No update until the episode ends.", width, palette.muted)
    digits, roomy = 4 if width < 44 else 5, height >= 15
    error, letter = last.target - last.old, "V" if seen.q is None else "Q"
    if abs(error) < _NOISE * abs(last.target):
        error = 0.0
    if last.updated != last.state:
        lines += wrapped(f"Back at {problem.state_names[last.updated]}:", width)
    sums = (
        (
            "target",
            f"{format_number(last.paid, digits)} + "
            f"{format_number(seen.gamma, 6)}×{operand(last.future, digits)}",
            last.target,
        ),
        ("error", f"{format_number(last.target, digits)} − {operand(last.old, digits)}", error),
        (
            letter,
            f"{format_number(last.old, digits)} + "
            f"{format_number(last.alpha, 3)}×{operand(error, digits)}",
            last.new,
        ),
    )
    lines += wrapped(words.formula, width, palette.muted) if roomy else []
    for name, working, result in sums:
        row = line(
            (f"{name} ", palette.muted),
            working,
            " = ",
            (format_number(result, digits), palette.strong),
        )
        lines.append(
            row
            if width_of(row) <= width
            else line(*((_tight(s.text) + " " * (not n), s.style) for n, s in enumerate(row)))
        )
    if roomy and not last.terminated:
        lines += wrapped(
            f"{format_number(last.future, digits)} is {words.future}.", width, palette.muted
        )
    if words.aside and last.aside:
        lines += wrapped(words.aside.format(last.aside), width, palette.muted)
    return lines


def _estimates(
    run_view: RunView,
    seen: LearnerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    truth, known = run_view.truth, bool(seen.known[state])
    if seen.q is None:
        old = seen.values[state] - seen.change[state]
        text = _standing(run_view, state, old if known else None, width)
        taken = [p for p in run_view.problem.choices.pairs_of(state) if run_view.tied[p]][
            : max(0, room - 2)
        ]
        return wrapped(text, width) + columns(
            [_choice(run_view, state, p, True, palette) for p in taken or [opened]], width
        )
    rows: list[list[Part]] = [
        ["", *((name, palette.muted) for name in ("Q", "", *["exact"] * bool(truth), "tries"))]
    ]
    for pair in _around(run_view.problem.choices.pairs_of(state), opened, max(1, room - 1)):
        name, remark = _choice(run_view, state, pair, known, palette)
        truly = [format_number(truth.q[pair]) + ("✓" if truth.best[pair] else " ")] if truth else []
        rows.append(
            [
                name,
                (format_number(seen.q[pair]), palette.strong),
                remark,
                *truly,
                count(seen.updates[pair]),
            ]
        )
    lines = columns(rows, width)
    if truth and len(lines) < room:
        lines.append(line((cut("✓ truly best", width), palette.muted)))
    return lines
