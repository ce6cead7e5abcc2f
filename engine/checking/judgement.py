"""Turns a run into a report: one verdict for all the lines that update a table."""

import gc
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

import numpy as np

from engine.checking.learning.verdict import verdicts_on_learners
from engine.checking.planning.verdict import verdicts_on_planners
from engine.checking.recorded import Judged, Recording, Statement, TooLongError, in_sweeps
from engine.checking.report import TIME_LIMIT, ProgramRun, Report, Request, unsure

_ORDER = ("wrong", "unsure", "right")
_OPERATIONS = 100_000
"""About how many operations of a formula are read in a second."""
NEVER_RAN = "updates a table too, but never ran."


def verdict_on(run: ProgramRun, request: Request) -> Report:
    gc.disable()  # The collector would walk through all the formulas again and again.
    try:
        return _verdict_on(run, request)
    except TooLongError:
        return unsure("Its updates took too long to read. Give it longer, with --time-limit.")
    finally:
        gc.enable()


def _verdict_on(run: ProgramRun, request: Request) -> Report:
    recording = Recording(run.recording, _OPERATIONS * max(request.time_limit, TIME_LIMIT))
    with np.errstate(all="ignore"):
        verdicts = verdicts_on_learners(recording, run, request.algo)
        taken = {site for each in verdicts if not each.may_plan for site in each.sites}
        taken.update(site for each in verdicts for site in each.serving)
        planners = verdicts_on_planners(recording, run, request, taken)
    planned = {site for each in planners for site in each.sites}
    verdicts = [each for each in verdicts if not each.sites & planned] + planners
    if not verdicts:
        report = replace(unsure(_nothing_found(recording), request.algo), found_updates=False)
    else:
        report = _merged([each.report for each in verdicts])
    if report.verdict == "right":
        report = report.noting(*_never_ran(recording, verdicts))
    report = replace(report, problem=run.problem, traceback=run.traceback)
    if run.traceback and report.verdict != "wrong":
        if report.verdict == "unsure" and (not verdicts or not report.checked):
            return replace(report, explanation="It raised an exception.")
        if _raised_while_learning(run.traceback, recording, verdicts):
            report = report.noting(f"Until then: {report.explanation}")
            return replace(report, verdict="unsure", explanation="It raised an exception.")
        return report.noting("It raised an exception elsewhere, which is shown below.")
    if run.ended == "time":
        late = f"It was stopped at the time limit of {request.time_limit:g} s."
        if verdicts:
            return report.noting(late)
        return replace(report, explanation=f"{late} Give it longer, with --time-limit.")
    if recording.cuts and not verdicts:
        line = recording.statements[recording.cuts[0].site].line
        return report.noting(f"The loop at line {line} ran for long, and was cut short.")
    return report


def _merged(reports: Sequence[Report]) -> Report:
    """Returns one report for several, in which a fault or a doubt outranks a right verdict.

    Each line that is right is named once.
    """
    first = min(reports, key=lambda report: _ORDER.index(report.verdict))
    lines: dict[object, Report] = {}
    for report in reports:
        place = report.site and report.site.place
        if report.verdict == "right" and (
            first.verdict == "right" or place != first.site.place if first.site else True
        ):
            lines.setdefault((place, re.sub(r"\d+", "n", report.title), report.algo), report)
    told = [report.explanation for report in lines.values()]
    if first.verdict != "right":
        return first.noting(*told)
    notes = dict.fromkeys(note for report in lines.values() for note in report.notes)
    checked = sum(report.checked for report in lines.values())
    return replace(first, explanation=" ".join(told), notes=tuple(notes), checked=checked)


def _never_ran(recording: Recording, verdicts: Sequence[Judged]) -> list[str]:
    """Names the lines that look like updates of a table, and were not reached."""
    judged = {recording.statements[site] for each in verdicts for site in each.sites}
    names = {each.target for each in judged}

    def is_update(statement: Statement) -> bool:
        name = statement.target.rpartition(".")[2].lower()
        is_table = statement.target in names or re.match(r"[qv]($|[\d_t])|val|weights?$", name)
        return statement.kind == "update" and bool(is_table)

    unreached = (
        recording.site(site).place
        for site, statement in enumerate(recording.statements)
        if site not in recording.ran and is_update(statement)
    )
    return [f"{place} {NEVER_RAN}" for place in unreached]


def _raised_while_learning(
    traceback: str, recording: Recording, verdicts: Sequence[Judged]
) -> bool:
    """Whether the exception came from an updating line, or from within the loop around one."""
    frames = {(file, int(n)) for file, n in re.findall(r'File "(.*)", line (\d+)', traceback)}
    for update in (recording.statements[site] for each in verdicts for site in each.sites):
        first, last = update.loop or (update.line, update.last_line)
        if any(update.file.endswith(file) and first <= line <= last for file, line in frames):
            return True
    return False


def _nothing_found(recording: Recording) -> str:
    for stores in recording.stores_by_table.values() if recording.moves else ():
        computed = [s for s in stores if type(s.formula) is int and s.key and s.site >= 0]
        steps = [b.moves - a.moves for a, b in pairwise(computed)]
        if steps and median(steps) > 1 and in_sweeps([store.key for store in computed]):
            return (
                f"{recording.site(computed[0].site).place} fills a table in order, and steps an "
                "environment for each entry. If it is a planner's, it cannot be judged so. Try a "
                "model that is a table or a plain function."
            )
    if recording.moves:
        return (
            f"It made {len(recording.moves):,} moves, but no line updated a table of values from "
            "them. Networks cannot be checked. See that the update is reached."
        )
    return (
        "No line updated a table of values. If that is done in a function that the file never "
        "calls, name it: FILE.py:FUNCTION."
    )
