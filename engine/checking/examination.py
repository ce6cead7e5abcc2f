"""Decides what of a program to run, the script or its functions and classes, and reports on it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from typing import Any

from engine.checking.algorithms import PLANNERS
from engine.checking.child.messages import ProgramResult
from engine.checking.child_process import Ask
from engine.checking.judgement import NEVER_RAN, verdict_on
from engine.checking.report import ProblemName, ProgramRun, Report, Request, most_telling, unsure
from engine.errors import InputError, unknown

_OF_OUTCOMES = ("one-outcome", "ignores-probabilities", "max-over-outcomes")
_ON_YOUR_OWN = "Call it on your own in a script, and check that."
_NEW_SYNTAX = {
    "3.12": r"(?m)^ +(type \w+(\[.*\])? *=|(def|class) \w+\[)|f-string.*(unmatched|backslash)",
    "3.11": r"(?m)^ +except *\*",
    "3.10": r"(?m)^ +match .*:$",
}
"""What an older Python's SyntaxError shows, by the version that brought the syntax."""


def examine(request: Request, ask: Ask) -> Report:
    script = _outcome(ask())
    if request.function:
        return _of_named(request.function, script, request, ask)
    report = _judged(script, request)
    keeps_own_problem = bool(request.problem) and not script.problem
    if report.verdict != "wrong" and report.algo in PLANNERS and script.model:
        report = _on_random_moves(request, ask) or report
    if (report.verdict != "unsure" and not keeps_own_problem) or script.ended == "time":
        return report
    if request.is_thorough and not keeps_own_problem:  # Its functions have been tried already.
        return _with_what_to_try(report, script)
    driven = _of_definitions(request, ask)
    if driven and driven.verdict != "unsure" and not _leaves_doubt(driven, report):
        if script.traceback and not driven.traceback:
            return replace(driven.noting("The file itself raised."), traceback=script.traceback)
        return driven
    if keeps_own_problem and report.found_updates:
        raise InputError(
            f"{request.path.name} cannot run on {request.problem}: it neither calls "
            "gymnasium.make, nor has a function that takes an environment."
        )
    if not (report.found_updates or script.traceback):
        report = replace(driven or report, needs_closer_look=report.needs_closer_look)
    return _with_what_to_try(report, script)


def _on_random_moves(request: Request, ask: Ask) -> Report | None:
    """Finds a planner for any table P that does not weight an action's outcomes rightly."""
    for name in ask("on_tables"):
        with suppress(InputError):
            if (report := _of_function(name, request, ask)).cause in _OF_OUTCOMES:
                return report.noting("The file's own problem hides this fault.")
    return None


def _leaves_doubt(driven: Report, script: Report) -> bool:
    """Whether the functions' verdict is on other lines than the one that the script left in doubt.

    A line that the script found right is not held to a problem that it never meets.
    """
    if script.verdict != "unsure" or not (script.site and driven.site):
        return False
    if driven.verdict == "wrong":
        return driven.site.place in script.right_lines
    return script.site.place not in driven.right_lines


def _outcome(answer: Any) -> ProgramResult:
    if isinstance(answer, str):
        raise InputError(answer)
    return ProgramResult(*answer)


def _judged(outcome: ProgramResult, request: Request, function: str | None = None) -> Report:
    problem = ProblemName(*outcome.problem) if outcome.problem else None
    ended: Any = outcome.ended
    run = ProgramRun(
        outcome.recording,
        ended,
        outcome.traceback,
        function,
        outcome.given,
        problem,
        model=outcome.model,
        missing=outcome.missing,
        skipped=outcome.skipped,
    )
    report = verdict_on(run, request).noting(*outcome.notes)
    if report.verdict == "unsure" and not report.traceback:
        return replace(report, traceback=outcome.skipped)
    return _with_action_name(report)


def _with_action_name(report: Report) -> Report:
    if not (report.update and report.problem):
        return report
    from engine.problems.gym.presets import action_names_of

    names = dict(enumerate(action_names_of(report.problem.name.removeprefix("gym:"))))
    update = replace(report.update, action_name=names.get(report.update.action))
    return replace(report, update=update)


def _of_named(name: str, loaded: ProgramResult, request: Request, ask: Ask) -> Report:
    names, _ = ask("definitions")
    if name in names:
        return _of_function(name, request, ask)
    if loaded.traceback or loaded.ended == "time":
        return _with_what_to_try(_judged(loaded, request), loaded)
    raise unknown(f"function in {request.path.name} called", name, names)


def _of_function(name: str, request: Request, ask: Ask) -> Report:
    """Returns the report on a function, trying problems and argument forms until one runs."""
    reports: list[Report] = []
    for number in count():
        answer = ask("trial", name, number)
        if answer is None or (reports and isinstance(answer, str)):
            break
        outcome = _outcome(answer)
        report = _judged(outcome, request, name)
        is_astray = report.verdict == "right" and report.replay and report.replay.is_own
        if outcome.is_guess and (is_astray or report.cause == "unknown"):
            reason = f"{name} takes arrays that ours do not fit. {_ON_YOUR_OWN}"
            report = replace(unsure(reason), site=report.site)
        reports.append(report)
        has_run = report.verdict == "wrong" or not (outcome.traceback or outcome.skipped)
        if report.verdict == "right" or outcome.ended == "time":
            return report
        if has_run and not outcome.is_guess and (report.found_updates or number == 0):
            return report
    wrong = (each for each in reports if each.verdict == "wrong" and not each.traceback)
    ran = (each for each in reports if each.found_updates and not each.traceback)
    return next(wrong, None) or next(ran, None) or _raised_on_ours(reports[0], name)


def _raised_on_ours(report: Report, name: str) -> Report:
    """Says so where a function may have raised only for want of its own problem."""
    if report.found_updates or not report.traceback:
        return report
    reason = f"{name} raised an exception on the problem and arguments that we gave it."
    return replace(report, explanation=f"{reason} {_ON_YOUR_OWN}")


def _of_definitions(request: Request, ask: Ask) -> Report | None:
    """Returns the report on a file's functions and classes, or None if none can be tried.

    Those that others call are tried alone only if the outermost give no verdict.
    """

    def reports_on(names: list[str]) -> Iterator[Report]:
        for name in names:
            try:
                yield _of_function(name, request, ask)
            except InputError as refusal:
                yield replace(unsure(str(refusal)), found_updates=False)

    reports: list[Report] = []
    for names in ask("definitions")[1]:
        reports += reports_on(names)
        if judged := [each for each in reports if each.verdict != "unsure"]:
            first = most_telling(judged)
            if first.verdict == "wrong":
                return first
            found = [each for each in reports if each.found_updates]
            rights = frozenset[str]().union(*(each.right_lines for each in judged))
            if doubts := [each for each in reports if each.site and each.site.place not in rights]:
                return doubts[0].noting(*(each.explanation for each in judged))
            told = (f"{e.notes[-1]} {e.explanation}" for e in found if e is not first and e.notes)
            # Only the last report knows of all the lines that ran.
            notes = (n for n in first.notes if not n.endswith(NEVER_RAN) or n in found[-1].notes)
            return replace(first, notes=(*notes, *told), right_lines=rights)
    return max(reports, key=lambda each: each.found_updates, default=None)


def _with_what_to_try(report: Report, outcome: ProgramResult) -> Report:
    """Names the reason why a program could not run, where it is one that the user can remove."""
    failure = outcome.traceback or ""
    if report.verdict != "unsure":
        return report
    if "argparse.py" in failure or "sys.argv[" in failure:
        reason = "It needs arguments. Give them after --, as in: mdp-tui check FILE -- ARGUMENTS"
        report = replace(report, traceback=failure.splitlines()[-1].removeprefix("SystemExit: "))
    elif "SyntaxError: " in failure and not report.found_updates:
        reason = "It is not valid Python 3."
        if newer := [version for version, form in _NEW_SYNTAX.items() if re.search(form, failure)]:
            reason = f"Its syntax seems to need Python {newer[0]} or later. Name one with --python."
    elif outcome.missing:
        reason = (
            f"It imports {', '.join(outcome.missing)}, which is neither installed nor beside it. "
            "Activate the environment that has it, or name that with --python."
        )
        if report.found_updates:
            return report.noting(reason)
    elif outcome.was_asked and not report.found_updates:
        reason = (
            "It asks for input, and learned nothing with the answers that we guessed. "
            "Put your own answers in the code."
        )
        report = replace(report, needs_closer_look=False)
    else:
        return report
    return replace(report, explanation=reason)
