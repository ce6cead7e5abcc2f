"""Turns a recording into a report."""

from dataclasses import replace

import numpy as np

from engine.checking.algorithms import ALGORITHMS, PLANNERS
from engine.checking.learners.verdict import verdicts_on_learners
from engine.checking.planners.verdict import verdict_on_planner
from engine.checking.recording.records import Recording
from engine.checking.report import Report, most_telling, unsure
from engine.errors import InputError


def verdict_on(recording: Recording, stated: str | None, hinted: str | None) -> Report:
    """`stated` is the algorithm that the user named, and `hinted` the one that a name suggests."""
    with np.errstate(all="ignore"):
        learned = verdicts_on_learners(recording, stated, hinted)
        reports = [each.report for each in learned]
        if reports and stated in PLANNERS:
            reports = [unsure(f"It learns from moves, which {ALGORITHMS[stated]} does not.")]
        learning = {write.site for each in learned for write in each.writes}
        try:
            planned = verdict_on_planner(recording, learning, stated, hinted)
        except InputError as error:
            planned = unsure(f"Its table of transitions is not sound. {error}")
    reports += [planned] if planned else []
    if not reports:
        return unsure(_nothing_found(recording), stated)
    report = most_telling(reports)
    given, used = recording.gamma, report.replay and report.replay.gamma
    if report.verdict == "right" and given and used not in (None, given):
        reason = f"It was given γ = {given:g}, but is right only for γ = {used:g}."
        return replace(report, verdict="unsure", explanation=reason)
    return report


def _nothing_found(recording: Recording) -> str:
    if recording.moves:
        return (
            f"It made {len(recording.moves):,} moves, but no table of values was updated once "
            "for each move or after each episode. Traces, replay and networks cannot be checked."
        )
    if recording.series:
        return "None of its sweeps over the states worked out any values."
    if recording.environments:
        return "It made no move, and no sweep over the states of its environment."
    return (
        "It made no move with env.step, and no sweep over a table P of Gymnasium's form. "
        "To check a function, name it: FILE.py:FUNCTION."
    )
