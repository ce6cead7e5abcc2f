"""Checks a program, or a folder that holds one submission, in a process of its own."""

import inspect
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from engine.checking.algorithms import algorithm_named
from engine.checking.child_process import OWN_PYTHON, ChildEnded, Python, python_for, started
from engine.checking.report import TIME_LIMIT, Report, Request, most_telling, unsure
from engine.checking.sources import importers_of, programs_in, users_of
from engine.errors import InputError
from engine.files import typed_path
from engine.settings import Number, Setting

_SECONDS = Setting("The time limit", Number(0.1, 86_400), str(TIME_LIMIT), "In seconds.")
_MAX_PROGRAMS = 60
"""In one submission. CS188's project has about thirty."""


def check(
    program: str | os.PathLike[str] | Callable[..., object],
    algo: str | None = None,
    problem: str | None = None,
    *,
    time_limit: float = TIME_LIMIT,
    arguments: Sequence[str] = (),
    python: str | os.PathLike[str] | None = None,
) -> Report:
    """Checks a script, a notebook, `FILE:FUNCTION`, a function from a file, or a project's folder.

    This runs the code, and is no sandbox.
    """
    name = _name_of(program) if callable(program) else os.fspath(program)
    file, _, function = name.rpartition(":")
    if not (file and function.isidentifier()):
        file, function = name, ""
    meant, seconds = algorithm_named(algo) if algo else None, _SECONDS.read(str(time_limit))
    request = Request(typed_path(file), function or None, meant, problem, seconds, (*arguments,))
    of_path = _of_project if request.path.is_dir() else _of_module
    return replace(of_path(request, os.fspath(python) if python else None), program=name)


def _name_of(function: Callable[..., object]) -> str:
    if function.__name__ == "<lambda>":
        raise InputError("A lambda cannot be checked. Write it as a function, with def.")
    file = getattr(inspect.getmodule(function), "__file__", None)
    if not file:
        raise InputError(
            f"{function.__name__} is in no file. Save the notebook, and check "
            f"'NOTEBOOK.ipynb:{function.__name__}'."
        )
    return f"{file}:{function.__name__}"


def _of_module(request: Request, python: str | None) -> Report:
    """Checks a file. If it cannot be driven, a program that imports it is named, but never run."""
    report = _of_file(request, python)
    if report.found_updates or request.function or not (users := users_of(request.path)):
        return report
    user = os.path.relpath(users[0], request.path.parent)
    return report.noting(f"{user} imports it. Try to check that.")


def _of_file(request: Request, named_python: str | None) -> Report:
    # The catalog's own problems need the engine, and so our packages.
    needs_ours = request.problem and not request.problem.startswith("gym:") and not named_python
    python = OWN_PYTHON if needs_ours else python_for(named_python)
    report = _in_python(request, python)
    if report.traceback and not (report.found_updates or named_python or python == OWN_PYTHON):
        # The active environment may be one that has nothing to do with the program.
        return most_telling([report, _in_python(request, OWN_PYTHON)])
    if report.needs_closer_look:
        return most_telling([report, _in_python(request._replace(is_thorough=True), python)])
    return report


def _in_python(request: Request, python: Python) -> Report:
    try:
        with started(request, python) as ask:
            # Imported here, so that NumPy and the judges load while the program runs.
            from engine.checking.examination import examine

            report = examine(request, ask)
    except ChildEnded as ending:
        reason, last_words = ending.args
        if lack := re.search(r"(?m)^(ModuleNotFoundError|ImportError): .*", last_words):
            reason, last_words = "This Python needs NumPy and Gymnasium for the check.", lack[0]
        report = replace(unsure(reason), traceback=last_words or None, found_updates=False)
    return replace(report, python=python.title)


def _of_project(request: Request, python: str | None) -> Report:
    """Returns the report on a folder of scripts and notebooks.

    The files that others import are tried alone only if those others give no verdict.
    """
    programs = programs_in(request.path)
    if not 0 < len(programs) <= _MAX_PROGRAMS:
        raise InputError(
            f"{request.path} has {len(programs)} scripts and notebooks. "
            f"A submission needs from 1 to {_MAX_PROGRAMS}."
        )
    imported = [each for each in programs if importers_of(each, programs)]
    reports: list[Report] = []
    refusals = []
    for paths in ([each for each in programs if each not in imported], imported):
        for path in paths:
            try:
                reports.append(_of_file(request._replace(path=path), python))
            except InputError as refusal:
                refusals.append(refusal)
        if any(each.verdict != "unsure" for each in reports):
            break
    if not reports:
        raise refusals[0]
    report = most_telling(sorted(reports, key=lambda each: not each.found_updates))
    return report.noting(*map(str, refusals))
