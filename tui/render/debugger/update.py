"""A learner's last update, written out, and its estimates for one state."""

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.learners.estimate import LearnerEstimate
from tui.render.debugger.notation import action_cells, compact, pairs_around, value_summary
from tui.render.numbers import count, format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, cut, heading, line, width_of, wrapped

_NOISE = 1e-13
"""The share of a value that is mere rounding."""


def last_move_lines(
    run_view: RunView, seen: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    problem, last, words = run_view.problem, seen.last, seen.wording
    if not run_view.snapshot.ticks:
        return [
            heading("The update", width, palette),
            *wrapped(words.formula, width, palette.muted),
        ]
    how = "" if run_view.target_policy is not None else "explored" if last.explored else "greedy"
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
            else line(*((compact(s.text) + " " * (not n), s.style) for n, s in enumerate(row)))
        )
    if roomy and not last.terminated:
        lines += wrapped(
            f"{format_number(last.future, digits)} is {words.future}.", width, palette.muted
        )
    if words.aside and last.aside:
        lines += wrapped(words.aside.format(last.aside), width, palette.muted)
    return lines


def estimate_lines(
    run_view: RunView,
    seen: LearnerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    truth, known = run_view.exact_values, bool(seen.known[state])
    if seen.q is None:
        old = seen.values[state] - seen.change[state]
        text = value_summary(run_view, state, old if known else None, width)
        taken = [p for p in run_view.problem.choices.pairs_of(state) if run_view.tied[p]][
            : max(0, room - 2)
        ]
        return wrapped(text, width) + columns(
            [action_cells(run_view, state, p, True, palette) for p in taken or [opened]], width
        )
    rows: list[list[Part]] = [
        ["", *((name, palette.muted) for name in ("Q", "", *["exact"] * bool(truth), "tries"))]
    ]
    for pair in pairs_around(run_view.problem.choices.pairs_of(state), opened, max(1, room - 1)):
        name, remark = action_cells(run_view, state, pair, known, palette)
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
