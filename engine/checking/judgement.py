"""Turns a run into a report: one verdict for all the lines that update a table."""

import gc
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.checking.exceptions import blamed, unreached, with_exception
from engine.checking.learning.line import ENOUGH
from engine.checking.learning.verdict import verdicts_on_learners
from engine.checking.planning.recognition import planners_in, seems_to_plan
from engine.checking.planning.verdict import verdicts_on_planners
from engine.checking.recorded import Judged, Recording, TooLongError, speaks_of_values
from engine.checking.report import TIME_LIMIT, ProgramRun, Report, Request, unsure

_ORDER = ("wrong", "unsure", "right")
_OPERATIONS = 100_000
"""About how many operations of a formula are read in a second."""
_NETWORKS = r"(import|from) +(torch|tensorflow|keras|jax)\b"
NEVER_RAN = "but never ran."
_UNREAD = (
    "ran, and looks like an update, but could not be read as one. If it is of a method that "
    "the manual lists, try it with the values as floats in an array, a list or a dictionary."
)


def verdict_on(run: ProgramRun, request: Request) -> Report:
    gc.disable()  # The collector would walk through all the formulas again and again.
    try:
        return _verdict_on(run, request)
    except TooLongError:
        return unsure("Its updates took too long to read. Give it longer, with --time-limit.")
    except Exception as error:  # Recordings are as varied as programs, and a class has many.
        return unsure(f"Its updates could not be read, by a fault in mdp-tui: {error!r}.")
    finally:
        gc.enable()


def _verdict_on(run: ProgramRun, request: Request) -> Report:
    recording = Recording(run.recording, _OPERATIONS * max(request.time_limit, TIME_LIMIT))
    with np.errstate(all="ignore"):
        verdicts = _verdicts(recording, run, request)
    if not verdicts:
        report = _unjudged(recording, ()) or unsure(_nothing_found(recording))
        report = replace(report, algo=request.algo, found_updates=False)
    else:
        report = _merged([each.report for each in verdicts])
    if report.verdict == "right":
        if doubt := unreached(recording, verdicts) or _unjudged(recording, verdicts):
            doubt = replace(doubt, problem=run.problem, right_lines=report.right_lines)
            doubt = replace(doubt, traceback=doubt.traceback or run.traceback)
            return blamed(doubt.noting(report.explanation), recording, run)
        report = report.noting(*_never_ran(recording, verdicts))
    report = replace(report, problem=run.problem, traceback=run.traceback)
    if run.traceback and report.verdict != "wrong":
        return with_exception(report, recording, run, verdicts)
    if run.ended == "time":
        late = f"It was stopped at the time limit of {request.time_limit:g} s."
        if verdicts:
            return report.noting(late)
        return replace(report, explanation=f"{late} Give it longer, with --time-limit.")
    if verdicts:
        return report
    if run.skipped:
        return blamed(replace(report, traceback=run.skipped), recording, run)
    sites = {*recording.updating_sites(), *recording.discounting_sites()}
    is_hidden = bool(sites if recording.cuts else sites & recording.ran)
    report = replace(report, needs_closer_look=is_hidden and not recording.moves)
    if recording.cuts:
        line = recording.statements[recording.cuts[0].site].line
        cut = f"The loop at line {line} ran for long, and was cut short"
        if recording.moves:
            return report.noting(f"{cut}.")
        advice = "Try a smaller problem, or name the function that updates: FILE.py:FUNCTION."
        return replace(report, explanation=f"{cut} before any update was recognised. {advice}")
    return report


def _verdicts(recording: Recording, run: ProgramRun, request: Request) -> list[Judged]:
    """Returns the verdicts on learners and then on planners.

    Plain planners are found first, since to read one as a learner takes long.
    """
    found = planners_in(recording, ()) if seems_to_plan(recording) else []
    plain = {site for each in found if not each.has_step_size for site in each.sites}
    learners = verdicts_on_learners(recording.without(plain), run, request.algo)
    if learners or not found:
        taken = {site for each in learners if not each.may_plan for site in each.sites}
        found = planners_in(recording, taken.union(*(each.serving for each in learners)))
    planners = verdicts_on_planners(found, run, request, bool(learners))
    planned = {site for each in planners for site in each.sites}
    return _of_values([each for each in learners if not each.sites & planned] + planners, recording)


def _of_values(verdicts: list[Judged], recording: Recording) -> list[Judged]:
    """Leaves out faults and doubts in tables that seem to hold no values, if another does.

    Positions, scores and averages are computed from themselves too.
    """

    def has_values(judged: Judged) -> bool:
        sites = filter(None, [judged.report.site, *map(recording.site, judged.sites)])
        return any(map(speaks_of_values, sites))

    if not any(map(has_values, verdicts)):
        return verdicts
    return [each for each in verdicts if each.report.verdict == "right" or has_values(each)]


def _merged(reports: Sequence[Report]) -> Report:
    """Returns one report for several, in which a fault or a doubt outranks a right verdict.

    Each line that is right is named once.
    """
    first = min(reports, key=lambda report: _ORDER.index(report.verdict))
    failed = first.site.place if first.site and first.verdict != "right" else ""
    lines: dict[object, Report] = {}
    # SARSA looks like TD(0) on pairs in a run that never searches a row.
    of_sarsa = {each.site.place for each in reports if each.site and each.algo == "sarsa"}
    for report in reports:
        place = report.site and report.site.place
        is_misnamed = report.algo == "td-evaluation" and place in of_sarsa
        if report.verdict == "right" and place != failed and not is_misnamed:
            lines.setdefault((place, re.sub(r"\d+", "n", report.title), report.algo), report)
    told = [report.explanation for report in lines.values()]
    places = frozenset(report.site.place for report in lines.values() if report.site)
    first = replace(first, right_lines=places)
    if first.verdict != "right":
        return first.noting(*told)
    notes = dict.fromkeys(note for report in lines.values() for note in report.notes)
    checked = sum(report.checked for report in lines.values())
    return replace(first, explanation=" ".join(told), notes=tuple(notes), checked=checked)


def _never_ran(recording: Recording, verdicts: Sequence[Judged]) -> list[str]:
    """Names the lines that look like updates of a table, and were not reached.

    A planner's backup looks like none, so a function that never ran is known by its use of γ.
    """
    statements = recording.statements
    sites = recording.updating_sites(recording.table_names(verdicts))
    known = {statements[site].function for site in (*sites, *recording.ran)}
    first = {statements[site].function: site for site in reversed(recording.discounting_sites())}
    unused = {site: "updates a table too" for site in sites if site not in recording.ran}
    unused |= {site: "discounts a value" for name, site in first.items() if name not in known}
    return [f"{recording.site(n).place} {does}, {NEVER_RAN}" for n, does in sorted(unused.items())]


def _unjudged(recording: Recording, verdicts: Sequence[Judged]) -> Report | None:
    """Returns a doubt about a line that often updated a table of values, and got no verdict."""
    names = recording.table_names(verdicts)
    covered = {site for each in verdicts for site in each.sites | each.serving}
    counts = Counter(store.site for store in recording.stores if type(store.formula) is int)
    for number in recording.updating_sites(names):
        if number not in covered and counts[number] >= ENOUGH:
            site = recording.site(number)
            if site.target in names or "*" in site.statement:  # Not a count, such as `q_visits`.
                return replace(unsure(f"{site.place} {_UNREAD}"), site=site)
    return None


def _nothing_found(recording: Recording) -> str:
    """Returns why no line was judged: its update could not be read, never ran, or is not there."""
    sites = recording.updating_sites() or recording.discounting_sites()
    moves = f"It made {len(recording.moves):,} moves, but"
    if ran := [site for site in sites if site in recording.ran]:
        return f"{recording.site(ran[0]).place} {_UNREAD}"
    if sites and recording.moves:
        return f"{moves} never reached its update: {recording.site(sites[0]).place}."
    if sites:
        site = recording.site(sites[0])
        return (
            f"{site.place} looks like an update, but never ran. Call it on your own problem in a "
            "script, and check that."
        )
    unseen = "was seen to update a table of values."
    reason = f"{moves} no line {unseen}" if recording.moves else f"No line {unseen}"
    if re.search(_NETWORKS, recording.code):
        return f"{reason} Networks and tensors cannot be checked."
    if recording.moves:
        return f"{reason} See that an estimate is moved towards a target."
    return f"{reason} Check a script that runs the update, with the values in an array or a list."
