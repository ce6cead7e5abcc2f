"""Tells what a program's exception means for its verdict."""

import re
from collections.abc import Sequence
from dataclasses import replace

from engine.checking.causes import CAUSES
from engine.checking.recorded import Judged, Recording, Statement
from engine.checking.report import ProgramRun, Report, unsure

_FRAME = r'File "(.*)", line (\d+)'
_PYTHON_2 = "xrange|raw_input|reduce|unicode|long|basestring|file|cmp"


def with_exception(
    report: Report, recording: Recording, run: ProgramRun, verdicts: Sequence[Judged]
) -> Report:
    """Returns the report on a program that raised, given that on its updates.

    An exception that comes after the learning costs nothing. Any other is a fault if the program
    alone can have caused it, and otherwise leaves a doubt.
    """
    traceback = run.traceback or ""
    stored = {store.site for store in recording.stores}
    failed = recording.ran.intersection(recording.updating_sites()) - stored
    sites = failed.union(*(each.sites for each in verdicts))
    updates = (recording.statements[site] for site in sites)
    if report.checked and not any(passes_through(traceback, update) for update in updates):
        return report.noting("It raised an exception elsewhere, which is shown below.")
    if report.verdict == "right":
        report = report.noting(f"Until then: {report.explanation}")
    report = replace(report, verdict="unsure", explanation="It raised an exception.")
    return blamed(report, recording, run)


def blamed(doubt: Report, recording: Recording, run: ProgramRun) -> Report:
    """Returns a fault in place of a doubt, if its exception is a slip in the program itself.

    That is none which our arguments, stand-ins or answers to `input` may have caused, nor a newer
    library, nor the order of a notebook's cells.
    """
    traceback, code = doubt.traceback or "", recording.code
    frames = re.findall(_FRAME, traceback)
    if run.function or run.missing or re.search(r"\binput\(", code) or not frames:
        return doubt
    if traceback in recording.raised[1:]:
        return doubt  # An earlier exception may have left a name or an entry unset.
    updates = recording.updating_sites()
    is_inside = any(passes_through(traceback, recording.statements[each]) for each in updates)
    if updates and set(updates) <= recording.ran and not (doubt.checked or is_inside):
        return doubt  # It may have learned, by a rule that was not recognised.
    (file, line), error = frames[-1], traceback.splitlines()[-1]
    if (site := recording.site_at(file, int(line))) is None:
        return doubt
    own = "|".join(re.findall(r"(?m)^\s*(?:def|class) (\w+)", code)) or "$"
    # A library's base class may have had the attribute in another version.
    whole = re.findall(rf"(?m)^\s*class (\w+)(?:\((?:object|{own})?\))? *:", code)
    slips = [
        "UnboundLocalError",
        rf"AttributeError: '({'|'.join(whole)})' object",
        rf"TypeError: (\w+\.)*({own})\(\) (takes|missing|got)",
    ]
    if ", cell " not in file:
        excused = "|".join([_PYTHON_2, *_unset_by_cuts(recording)])
        slips.append(rf"NameError: name '(?!({excused})')")
    if not recording.cuts:
        tables = {recording.statements[each].target for each in updates}
        statement = recording.site(site).statement
        if any(f"{table}[" in statement and f"{table}[[" not in statement for table in tables):
            # A newer gym gives other states, and a newer NumPy reads a list as another index.
            if doubt.checked:
                slips.append("KeyError|IndexError.* out of ")
            elif not re.search(r"(import|from) gym", code):
                slips.append("KeyError")
    if not re.match("|".join(slips), error):
        return doubt
    text = f"{CAUSES['raises']} {error}"
    return replace(
        doubt, verdict="wrong", cause="raises", explanation=text, site=recording.site(site)
    )


def _unset_by_cuts(recording: Recording) -> list[str]:
    """Returns the names in the assignments that a loop which was cut short may have left out."""
    if not recording.cuts:
        return []
    targets = (each.target for n, each in enumerate(recording.statements) if n not in recording.ran)
    return re.findall(r"\w+", " ".join(targets))


def unreached(recording: Recording, verdicts: Sequence[Judged]) -> Report | None:
    """Returns a doubt about an update that never ran, since the loop that leads to it raised."""
    if not recording.raised:
        return None
    names = recording.table_names(verdicts)
    updating = recording.updating_sites(names)
    for number, update in enumerate(recording.statements):
        if number in recording.ran or not (number in updating or update.target in names):
            continue
        site = recording.site(number)
        if number not in updating and not re.search(r"\] *\+?=[^\[].*\w *\*", site.statement):
            continue
        callers = [
            each
            for n, each in enumerate(recording.statements)
            if update.function and n not in recording.ran
            if re.search(rf"\b{update.function}\(", recording.site(n).statement)
        ]
        for traceback in recording.raised:
            if any(passes_through(traceback, each) for each in (update, *callers)):
                reason = f"It raised an exception before an update was reached: {site.place}."
                return replace(unsure(reason), site=site, traceback=traceback)
    return None


def passes_through(traceback: str, statement: Statement) -> bool:
    """Whether an exception came from a statement, or from within the loop around it."""
    first, last = statement.loop or (statement.line, statement.last_line)
    frames = re.findall(_FRAME, traceback)
    return any(statement.file.endswith(file) and first <= int(n) <= last for file, n in frames)
