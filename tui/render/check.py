"""The report of `mdp-tui check`."""

from collections.abc import Sequence
from textwrap import dedent, wrap

from engine.checking.algorithms import ALGORITHMS, PLANNERS
from engine.checking.report import Report, Site, WrongUpdate
from engine.errors import InputError
from engine.typed_text import printable
from tui.render.numbers import format_number
from tui.render.palette import Palette
from tui.render.text import Line, cells_in, line, wrapped


def report_lines(report: Report, width: int, palette: Palette) -> list[Line]:
    style = palette.good if report.verdict == "right" else palette.warning
    lines = wrapped(printable(_headline(report)), width, style)
    if report.verdict == "wrong" and report.site:
        lines += _source_lines(report.site, width, palette)
    if report.verdict == "wrong" and report.update:
        lines += wrapped(printable(situation(report.update)), width)
        lines += sum_lines(report.update, width, palette)
    lines += wrapped(printable(report.explanation), width)
    for note in report.notes:
        lines += wrapped(printable(note), width, palette.muted)
    if report.problem or report.python:
        title = report.title or ALGORITHMS.get(report.algo or "", "It")
        on = f" on {report.problem}" if report.problem else ""
        python = f" with {report.python}" if report.python else ""
        ran = f"{title[0].upper()}{title[1:]} ran{on}{python}."
        lines += wrapped(printable(ran), width, palette.muted)
    if report.traceback:
        lines += [line(printable(row)) for row in report.traceback.splitlines()]
    return lines


def _headline(report: Report) -> str:
    update, site = report.update, report.site
    if not (report.verdict == "wrong" and site):
        return f"{report.program}: {report.verdict}."
    place = f"{site.file}, line {site.line}"
    if not update:
        return f"{place}: wrong."
    if report.algo not in PLANNERS and not update.episode:
        return f"{place}: this is the first wrong update."
    if update.episode:
        return (
            f"{place}: the first wrong update is at episode {update.episode}, move {update.move}."
        )
    if report.wrong and update.sweep:
        return f"{place}: the first wrong update is in sweep {update.sweep}."
    if update.sweep is None and update.action is None:
        return f"{place}: the values that it ends with are wrong."
    if update.sweep:
        return f"{place}: it ends after sweep {update.sweep}, with wrong values."
    return f"{place}: the policy is wrong."


def _source_lines(site: Site, width: int, palette: Palette) -> list[Line]:
    texts = dedent("\n".join(text.expandtabs(4) for _, text in site.source)).split("\n")
    digits, lines = len(str(site.source[-1][0])) if site.source else 0, []
    for (number, _), text in zip(site.source, texts, strict=False):
        margin = f"{'>' if number == site.line else ' '} {number:>{digits}}  "
        for row in wrap(printable(text), max(20, width - len(margin)), subsequent_indent="    "):
            style = palette.strong if number == site.line else None
            lines.append(line((margin, palette.muted), (row, style)))
            margin = " " * len(margin)
    return lines


def _state_text(state: object) -> str:
    if isinstance(state, tuple):
        return f"({', '.join(map(_state_text, state))})"
    return format_number(state) if isinstance(state, float) else str(state)


def situation(update: WrongUpdate) -> str:
    if update.state is None:
        return "These numbers are its prediction for the features that it updates."
    if update.reward is None:
        return f"State {_state_text(update.state)}."
    ending = ", terminated" if update.terminated else ", truncated" if update.truncated else ""
    return (
        f"State {_state_text(update.state)}, action {update.action_name or update.action} → "
        f"state {_state_text(update.next_state)}, reward {format_number(update.reward)}{ending}."
    )


def sum_lines(update: WrongUpdate, width: int, palette: Palette) -> list[Line]:
    """Returns the user's arithmetic above the right one, with as many digits as tell them apart."""
    digits = next(
        (
            n
            for n in range(4, 12)
            if format_number(update.yours, n) != format_number(update.right, n)
        ),
        4,
    )
    rows = [
        ("yours", update.your_sum, format_number(update.yours, digits), palette.warning),
        ("right", update.right_sum, format_number(update.right, digits), palette.good),
    ]
    room = width - 12 - max(cells_in(result) for _, _, result, _ in rows)
    longest = min(room, max(cells_in(text) for _, text, _, _ in rows))
    lines = []
    for label, text, result, style in rows:
        parts = [part[0].text for part in wrapped(text, room)] or [""]
        starts = [f"  {label}  ", *[" " * 9] * (len(parts) - 1)]
        lines += [line((start, style), part) for start, part in zip(starts, parts, strict=True)]
        lines[-1] += line(
            " " * (longest - cells_in(parts[-1])), " = " if text else "   ", (result, style)
        )
    return lines


def class_table(reports: Sequence[tuple[str, Report | InputError]], palette: Palette) -> list[Line]:
    rows = [("program", "verdict", "algorithm", "line", "cause")]
    for name, report in reports:
        if isinstance(report, InputError):
            rows.append((printable(name), "not checked", "", "", ""))
            continue
        why = report.explanation if report.verdict == "unsure" else report.cause or ""
        cells = (
            report.verdict,
            report.algo or "",
            str(report.line or ""),
            why.partition(". ")[0].rstrip("."),
        )
        rows.append((printable(name), *cells))
    sizes = [max(cells_in(row[n]) for row in rows) for n in range(4)]
    styles = {"verdict": palette.muted, "right": None}
    return [
        line(
            *(
                (cell + " " * (size + 2 - cells_in(cell)), styles.get(row[1], palette.warning))
                for cell, size in zip(row, sizes, strict=False)
            ),
            (row[4], palette.muted),
        )
        for row in rows
    ]
