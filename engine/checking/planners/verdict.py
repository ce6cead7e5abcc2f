"""Chooses, among all the tables that a program swept, those that are its answer."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.checking.planners.answers import answer_in
from engine.checking.planners.judge import SeriesJudge
from engine.checking.planners.mdp import UsersMdp, mdp_of
from engine.checking.recording.names import ACTION_VALUES, GAMMA, is_named
from engine.checking.recording.records import Recording, Sweep, SweepSeries
from engine.checking.recording.sweeps import models_among
from engine.checking.recording.tables import NUMBERS, as_array, variables_in
from engine.checking.report import Report, Site, most_charitable, most_telling

_Judging = Callable[[SweepSeries, Sequence[UsersMdp]], SeriesJudge]


def verdict_on_planner(
    recording: Recording, skipped: set[Site], stated: str | None, hinted: str | None
) -> Report | None:
    """Returns None if the code planned nothing. Sites in `skipped` are a learner's."""
    known: dict[int, UsersMdp | None] = {}

    def mdps_of(models: Sequence[Any]) -> list[UsersMdp]:
        known.update({id(P): mdp_of(P) for P in models if id(P) not in known})
        return [mdp for P in models if (mdp := known[id(P)])]

    if recording.stopped and recording.sweeping:
        recording.sweeping.sweeps.pop()  # It may have been stopped halfway.
    judging = partial(SeriesJudge, recording, stated=stated, hinted=hinted)
    judges = [
        judging(series, mdps)
        for series in recording.series
        if series.sweeps and series.site not in skipped and (mdps := mdps_of(series.models))
    ]
    judges = [judge for judge in judges if judge.holds_values]
    # What a call returns was worked out by the sweeps inside it, which are judged in its place.
    sweeping = {judge.site.function for judge in judges}
    giving_values = {_called_at(judge.site) for judge in judges if judge.is_named_values}
    for judge in judges:
        judge.is_named_values |= judge.site.function in giving_values
    judges = [judge for judge in judges if _called_at(judge.site) not in sweeping]
    has_returned = recording.result is not None and not recording.writes
    if has_returned and (mdps := mdps_of(models_among([], recording))):
        return _of_result(recording, judges, mdps[0], judging)
    if report := _of_sweeps(judges):
        return report
    mdps = mdps_of(models_among(variables_in(recording.variables), recording))
    return _of_action_values(recording, mdps[0], judging) if mdps else None


def _called_at(site: Site) -> str | None:
    call = re.fullmatch(r"[\w.\[\]:]+\s*=\s*(?:\w+\.)*(\w+)\(.*\)", site.statement)
    return call[1] if call and call[1] != site.function else None


def _of_sweeps(judges: Sequence[SeriesJudge]) -> Report | None:
    # A copy of a table gets the verdict of the assignment that worked it out.
    originals: dict[bytes, SeriesJudge] = {}
    for judge in judges:
        originals.setdefault(judge.values[judge.mdp.judged].tobytes(), judge)
    by_function = defaultdict(list)
    for judge in originals.values():
        if report := judge.report():
            by_function[judge.site.function].append(report)
    # If any of a function's tables is right, the others only served to work it out.
    reports = [most_charitable(reports) for reports in by_function.values()]
    if any(report.verdict == "right" for report in reports):
        reports = [report for report in reports if report.cause != "unknown"]
    return most_telling(reports) if reports else None


def _of_result(
    recording: Recording, judges: Sequence[SeriesJudge], mdp: UsersMdp, judging: _Judging
) -> Report | None:
    judges = [judge for judge in judges if judge.mdp.states == mdp.states]
    answer = answer_in(recording.result, mdp, [judge.values for judge in judges])
    if answer.values is not None:
        # The assignment that worked the values out comes before those that copy them.
        for judge in judges:
            if np.allclose(judge.values[mdp.judged], answer.values[mdp.judged], 1e-3, 1e-3):
                return judge.report(answer)
    if reports := [report for judge in judges if (report := judge.report(answer))]:
        return most_charitable(reports)
    if answer.values is None:
        return None
    return judging(_untraced(recording, answer.values, None, mdp), [mdp]).report(answer)


def _of_action_values(recording: Recording, mdp: UsersMdp, judging: _Judging) -> Report | None:
    """Judges a script that keeps only action values, by those that it ended with."""
    numbers = [(name, each) for name, each in recording.variables.items() if type(each) in NUMBERS]
    gamma = next((float(each) for name, each in numbers if is_named(name, GAMMA)), None)
    if gamma is None or recording.stopped or recording.writes:
        return None
    for name, variable in recording.variables.items():
        table = as_array(variable, mdp.states) if is_named(name, ACTION_VALUES) else None
        if table is not None and table.ndim == 2 and table.any():
            return judging(_untraced(recording, table.max(axis=1), gamma, mdp), [mdp]).report()
    return None


def _untraced(
    recording: Recording, values: Floats, gamma: float | None, mdp: UsersMdp
) -> SweepSeries:
    """Returns a stand-in for sweeps that could not be followed."""
    site = recording.program.last_backup_in(recording.function)
    sweep = Sweep(0, values, [], dict(enumerate(values.tolist())))
    return SweepSeries(site, gamma, [mdp.P], [sweep])
