"""The strip that shows the user's source line and latest update, under their replayed run."""

from collections.abc import Sequence

from engine.checking.replay.setup import Placed
from engine.checking.report import Report
from engine.problem import Problem
from engine.typed_text import printable
from tui.render.check import situation, sum_lines
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, boxed, line, wrapped

_ROWS = 6


def replay_lines(
    report: Report, updates: Sequence[Placed], problem: Problem, width: int, palette: Palette
) -> list[Line]:
    """Of several updates at once, it shows the first wrong one."""
    shown = min(
        updates, key=lambda u: (not u.is_first_wrong, u.change.new == u.change.right), default=None
    )
    site = shown.change.site if shown else report.site
    if site is None:
        return []
    verdict, rows = ("no update here", palette.muted), []
    if shown and shown.is_first_wrong and report.update:
        verdict = "the first wrong update", palette.warning
        rows = sum_lines(report.update, width, palette)
        if len(rows) > 2:
            rows = [_numbers(shown, problem, palette)]
        rows.insert(0, line(printable(situation(report.update))))
        rows += wrapped(report.explanation.partition(" That explains")[0], width)
    elif shown:
        is_right = shown.change.new == shown.change.right
        verdict = ("right", palette.good) if is_right else ("wrong", palette.warning)
        rows = [_numbers(shown, problem, palette)]
    elif report.wrong:
        rows = [line(("Press W for the first wrong update.", palette.muted))]
    else:
        rows = wrapped(report.explanation, width, palette.muted)
    place = line((printable(f"{site.file}, line {site.line}: "), palette.muted), verdict)
    code = line((printable(site.statement), palette.strong))
    return boxed([place, code, *rows], width, _ROWS)


def _numbers(update: Placed, problem: Problem, palette: Palette) -> Line:
    change, where = update.change, f"State {problem.state_names[update.state]}"
    if change.action is not None:
        where += f", {problem.action_names[change.action]}"
    numbers = f"{where}: {format_number(change.old, 6)} → {format_number(change.new, 6)}"
    if change.new == change.right:
        return line(numbers)
    return line(numbers, (f", but should be {format_number(change.right, 6)}", palette.warning))
