"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from engine.arrays import NONE
from engine.debugger.explain import Backup, Term, backup_of
from engine.debugger.run_view import Sight
from engine.layout import LineLayout, MapLayout
from engine.learners.learner import Experience
from engine.planners.planner import Plan
from engine.problem import Problem
from tui.render.numbers import count, counted, figure, operand
from tui.render.palette import Look
from tui.render.text import Line, Part, columns, cut, fitted, heading, line, width_of, wrapped

_MOST_TERMS = 200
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


def exact_label(sight: Sight, letter: str = "V") -> str:
    """A given policy's exact values are named after it, so that nobody takes them for optimal."""
    return "exact" if sight.given is None else f"{letter}π"


def open_pair(sight: Sight, state: int, action: int | None) -> int:
    """The pair whose sum is written out: that of the given action, or else the policy's."""
    choices = sight.problem.choices
    return next(
        (p for p in choices.pairs_of(state) if choices.action[p] == action),
        int(sight.policy[state]),
    )


def inspect(
    sight: Sight,
    state: int,
    action: int | None,
    width: int,
    height: int,
    look: Look,
    name: str = "",
) -> Inspection:
    """`name` tells the run from another beside it."""
    estimate = sight.estimate
    top = (
        _last_move(sight, estimate, width, height, look) if isinstance(estimate, Experience) else []
    )
    if state == NONE or not sight.problem.choices.pairs_of(state):
        title = "Not a state" if state == NONE else state_title(sight.problem, state)
        text = (
            "The agent never stands here."
            if state == NONE
            else "The episode ends here, so it is worth 0."
        )
        return Inspection(
            [*top, heading(name + title, width, look), *wrapped(text, width, look.muted)]
        )
    top.append(
        heading(name + state_title(sight.problem, state), width, look, _aside(sight, state, look))
    )
    pair, room = open_pair(sight, state, action), height - len(top)
    if isinstance(estimate, Plan):
        lines, draws_on = _sums(sight, estimate, state, pair, width, room, look)
        return Inspection(top + lines, draws_on)
    assert isinstance(estimate, Experience)
    return Inspection(top + _estimates(sight, estimate, state, pair, width, room, look))


def _aside(sight: Sight, state: int, look: Look) -> Line | None:
    if isinstance(sight.estimate, Experience):
        visits = int(sight.estimate.visits[state])
        return line((counted(visits, "visit") if visits else "unvisited", look.muted))
    if sight.problem.caveat:
        return line(("estimated model", look.warning))
    phase = sight.estimate.status.phase if isinstance(sight.estimate, Plan) else None
    if phase and phase.name != "sweep":
        return line((phase.name, look.accent))
    return None if sight.snapshot.rounds > 1 else line(("←↑↓→ move", look.muted))


def _sums(
    sight: Sight, plan: Plan, state: int, opened: int, width: int, room: int, look: Look
) -> tuple[list[Line], frozenset[int]]:
    backup, phase = backup_of(sight.problem.model, plan, state), plan.status.phase
    digits = 3 if width < 44 else 4
    values = _standing(sight, state, backup.old if backup.done else None, width)
    values += "; up next:" * (not backup.done)
    top = [*wrapped(phase.formula, width, look.muted)] if phase else []
    top += wrapped(values, width)

    pairs = sight.problem.choices.pairs_of(state)
    if phase and not phase.compares and opened == plan.policy[state] and room < 14:
        pairs = range(opened, opened + 1)
    terms = backup.terms(opened)
    height, room = room, room - len(top)
    pairs = _around(pairs, opened, max(1, room - min(len(terms), max(2, room // 2))))
    sums = {pair: backup.terms(pair) for pair in pairs}
    all_open = len(pairs) + sum(map(len, sums.values())) <= room
    cells = [_head(sight, backup, pair, 6 - (width < 44), look) for pair in pairs]
    # The exact figures give way from the left, so the optimal one stays longest.
    while len(cells[0]) > 3 and width_of(columns(cells, 10_000)[0]) > width + len(cells[0]) - 1:
        cells = [row[:3] + row[4:] for row in cells]
    heads = columns(cells, width)
    lines = top
    for pair, head in zip(pairs, heads, strict=True):
        lines.append(head)
        if all_open or pair == opened:
            spare = min(_MOST_TERMS, room if all_open else room - len(pairs))
            lines += _terms(
                sight, sums[pair], plan.gamma, width, spare, digits, look, pair == opened
            )
    if sight.given is not None and sight.truth:
        key = wrapped(_POLICY_KEY, width, look.muted)
        if len(lines) + len(key) <= height:
            lines += key
    return lines, frozenset(term.next_state for term in terms[:_MOST_TERMS]) - {NONE}


def _standing(sight: Sight, state: int, old: float | None, width: int) -> str:
    """A state's value before and after its last update, and its exact one."""
    now = figure(sight.estimate.values[state])
    exact = [f"{exact_label(sight)} {figure(sight.truth.values[state])}"] if sight.truth else []
    if old is None:
        return ", ".join([f"now {now}", *exact])
    text = ", ".join([f"was {figure(old)}", f"now {now}", *exact])
    if len(text) <= width:
        return text
    shorter = " ".join([f"{figure(old)} → {now}", *exact])
    return shorter if len(shorter) <= width else text


def _tight(arithmetic: str) -> str:
    return re.sub(r"(?<![\d,])0\.", ".", arithmetic.replace(" ", ""))


def _around(pairs: range, opened: int, room: int) -> range:
    first = max(pairs.start, min(opened - room // 2, pairs.stop - room))
    return range(first, min(pairs.stop, first + room))


def _choice(sight: Sight, state: int, pair: int, decided: bool, look: Look) -> tuple[Part, Part]:
    """An action's name, marked if it is taken, and a word if it ties or is taken by chance."""
    choices = sight.problem.choices
    tied = sight.tied[choices.first_pair[state] : choices.first_pair[state + 1]]
    shares = decided and sight.tied[pair] and tied.sum() > 1
    taken = decided and pair == sight.policy[state] and sight.arrows[state] != NONE
    name = ("▶ " if taken else "= " if shares else "  ") + sight.problem.action_names[
        choices.action[pair]
    ]
    remark = (
        "" if not shares else "tie" if sight.given is None else f"π {figure(sight.given[pair], 2)}"
    )
    return (name, look.accent if taken or shares else None), (remark, look.accent)


def _head(sight: Sight, backup: Backup, pair: int, digits: int, look: Look) -> list[Part]:
    name, remark = _choice(sight, backup.state, pair, backup.done, look)
    row = [name, (figure(backup.value(pair), digits), look.strong), remark]
    if sight.truth:
        row.append((f"{exact_label(sight, 'Q')} {figure(sight.truth.q[pair]):6}", look.muted))
    if sight.optimum and sight.given is not None:
        row.append((f"Q* {figure(sight.optimum.q[pair]):6}", look.muted))
    return row


def _terms(
    sight: Sight,
    terms: Sequence[Term],
    gamma: float,
    width: int,
    room: int,
    digits: int,
    look: Look,
    opened: bool,
) -> list[Line]:
    terms = sorted(terms, key=lambda term: -term.probability)
    shown = terms if len(terms) <= room else terms[: max(0, room - 1)]
    rows = []
    for number, term in enumerate(shown):
        ends = term.next_state == NONE
        future = "" if ends else f" + {figure(gamma, 6)}×{operand(term.future, digits)}"
        text = f"{figure(term.probability, digits)}×({figure(term.reward, digits)}{future})"
        if width < 44:
            text = _tight(text)
        where = "end" if ends else sight.problem.state_names[term.next_state]
        rows.append((f"  {'+' if number else ' '} {text}", where, term.amount))
    wide = max((len(text) for text, _, _ in rows), default=0)
    lines = []
    for text, where, amount in rows:
        result = f" = {figure(amount, digits)}".ljust(12) if width - wide > 24 else ""
        left = line(text.ljust(wide), (result, look.muted), " ")
        lines.append(
            fitted(
                left + line((where, look.lit if opened and where != "end" else look.muted)), width
            )
        )
    if rest := terms[len(shown) :]:
        total = figure(sum(term.amount for term in rest), digits)
        lines.append(line((f"  + {total} from {len(rest):,} more", look.muted)))
    return lines[: max(0, room)]


def _last_move(sight: Sight, seen: Experience, width: int, height: int, look: Look) -> list[Line]:
    problem, last, words = sight.problem, seen.last, seen.wording
    if not sight.snapshot.ticks:
        return [heading("The update", width, look), *wrapped(words.formula, width, look.muted)]
    how = "" if sight.given is not None else "explored" if last.explored else "greedy"
    action = problem.action_names[problem.choices.action[last.pair]]
    after = "end" if last.terminated else problem.state_names[last.next_state]
    story = f"{problem.state_names[last.state]}: {action} → {after}, r = {figure(last.reward)}"
    lines = [
        heading(
            "Last move", width, look, line((how, look.warning if last.explored else look.muted))
        ),
        *wrapped(story + " (time up)" * last.truncated, width),
    ]
    if last.updated == NONE:
        return lines + wrapped("No update until the episode ends.", width, look.muted)
    digits, roomy = 4 if width < 44 else 5, height >= 15
    error, letter = last.target - last.old, "V" if seen.q is None else "Q"
    if abs(error) < _NOISE * abs(last.target):
        error = 0.0
    if last.updated != last.state:
        lines += wrapped(f"Back at {problem.state_names[last.updated]}:", width)
    sums = (
        (
            "target",
            f"{figure(last.paid, digits)} + {figure(seen.gamma, 6)}×{operand(last.future, digits)}",
            last.target,
        ),
        ("error", f"{figure(last.target, digits)} − {operand(last.old, digits)}", error),
        (
            letter,
            f"{figure(last.old, digits)} + {figure(last.alpha, 3)}×{operand(error, digits)}",
            last.new,
        ),
    )
    lines += wrapped(words.formula, width, look.muted) if roomy else []
    for name, working, result in sums:
        row = line((f"{name} ", look.muted), working, " = ", (figure(result, digits), look.strong))
        lines.append(
            row
            if width_of(row) <= width
            else line(*((_tight(s.text) + " " * (not n), s.style) for n, s in enumerate(row)))
        )
    if roomy and not last.terminated:
        lines += wrapped(f"{figure(last.future, digits)} is {words.future}.", width, look.muted)
    if words.aside and last.aside:
        lines += wrapped(words.aside.format(last.aside), width, look.muted)
    return lines


def _estimates(
    sight: Sight, seen: Experience, state: int, opened: int, width: int, room: int, look: Look
) -> list[Line]:
    truth, known = sight.truth, bool(seen.known[state])
    if seen.q is None:
        old = seen.values[state] - seen.change[state]
        text = _standing(sight, state, old if known else None, width)
        taken = [p for p in sight.problem.choices.pairs_of(state) if sight.tied[p]][
            : max(0, room - 2)
        ]
        return wrapped(text, width) + columns(
            [_choice(sight, state, p, True, look) for p in taken or [opened]], width
        )
    rows: list[list[Part]] = [
        ["", *((name, look.muted) for name in ("Q", "", *["exact"] * bool(truth), "tries"))]
    ]
    for pair in _around(sight.problem.choices.pairs_of(state), opened, max(1, room - 1)):
        name, remark = _choice(sight, state, pair, known, look)
        truly = [figure(truth.q[pair]) + ("✓" if truth.best[pair] else " ")] if truth else []
        rows.append(
            [name, (figure(seen.q[pair]), look.strong), remark, *truly, count(seen.updates[pair])]
        )
    lines = columns(rows, width)
    if truth and len(lines) < room:
        lines.append(line((cut("✓ truly best", width), look.muted)))
    return lines
