"""Adds the two runs to the catalog, and says where the debugger opens them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from engine import catalog
from engine.algorithm import Algorithm, Process
from engine.arrays import NONE, Floats
from engine.checking.algorithms import ALGORITHMS, PLANNERS
from engine.checking.replay.learner import RecordedMoves, ReplayedLearner
from engine.checking.replay.planner import ReplayedPlanner
from engine.checking.report import Change, Replay, Report
from engine.debugger.position import Position
from engine.debugger.session import Setup
from engine.errors import InputError
from engine.files import Source
from engine.formats.json_export import as_json
from engine.problem import Problem
from engine.runs.spec import RunSpec
from engine.settings import Values, resolve

YOURS, RIGHT = "yours", "right"


class Placed(NamedTuple):
    """One of the user's updates, with its state as the problem numbers it."""

    change: Change
    state: int
    is_first_wrong: bool


@dataclass(frozen=True, kw_only=True)
class Replaying(Algorithm):
    """The user's run. It is in the catalog only while the app shows it."""

    report: Report
    updates: dict[int, list[Placed]]
    """By the count of moves or backups after which they have been made."""
    first_wrong: Position | None

    __hash__ = object.__hash__


def replaying(algorithm: Algorithm) -> Replaying | None:
    return algorithm if isinstance(algorithm, Replaying) else None


def setup_of(report: Report) -> Setup:
    """Adds the two runs to the catalog. The setup opens at the first wrong update, if any."""
    replay, name = report.replay, report.problem
    if not (replay and replay.changes and report.algo):
        raise InputError(f"There is no run to open. {report.explanation}")
    if not name:
        raise InputError("--open needs an environment from gymnasium.make, or a problem by --on.")
    source = catalog.locate(name.name)
    problem = catalog.load(source, name.options)
    build = _planners if report.algo in PLANNERS else _learners
    yours, rival = build(report, replay, problem, RunSpec(source, YOURS, name.options))
    opened = replaying(catalog.ALGORITHMS[YOURS])
    return Setup(yours, at=(opened and opened.first_wrong) or Position(), rival=rival)


def _parts(
    model: Algorithm, name: str, problem: Problem, fixed: dict[str, str], start: Any
) -> dict[str, Any]:
    """Returns the fields of an algorithm that is like `model`, and runs only as it was recorded."""
    parts = {field.name: getattr(model, field.name) for field in fields(model)}
    parts |= {"name": name, "needs": fixed}
    recorded = resolve(Algorithm(**parts).settings_for(problem), {}, name)

    def start_as_recorded(on: Problem, settings: Values, policy: Floats | None) -> Process:
        if (
            on.name != problem.name
            or on.choices.pairs != problem.choices.pairs
            or settings != recorded
        ):
            raise InputError("This run is a recording, so its problem and settings cannot change.")
        process: Process = start(on, settings, policy)
        return process

    return parts | {"start": start_as_recorded}


def _placed(replay: Replay, ticks: Sequence[int], states: Sequence[int]) -> dict[int, list[Placed]]:
    updates: defaultdict[int, list[Placed]] = defaultdict(list)
    for place, (change, tick, state) in enumerate(zip(replay.changes, ticks, states, strict=True)):
        updates[tick].append(Placed(change, state, place == replay.first_wrong))
    return dict(updates)


def _with_policy(spec: RunSpec, algo: str, title: str, probs: Any) -> RunSpec:
    policy = None if probs is None else Source(title, as_json(np.array(probs)))
    return RunSpec(spec.source, algo, spec.problem_settings, {}, policy)


def _learners(
    report: Report, replay: Replay, problem: Problem, spec: RunSpec
) -> tuple[RunSpec, RunSpec]:
    model = catalog.algorithm_named(report.algo or "")
    recorded = RecordedMoves(replay, problem, model.name)
    fixed = {"gamma": repr(replay.gamma), "episodes": str(recorded.episodes), "max_steps": "none"}
    ticks = [change.when + 1 for change in replay.changes]
    updates = _placed(replay, ticks, [recorded.state_of(change.state) for change in replay.changes])
    first_wrong = None
    if replay.first_wrong is not None:
        first_wrong = recorded.position_after(replay.changes[replay.first_wrong].when)

    def starter(is_yours: bool) -> Any:
        return lambda on, settings, policy: ReplayedLearner(
            on, settings, policy, recorded, is_yours
        )

    title = ALGORITHMS[model.name]
    parts = _parts(model, YOURS, problem, fixed, starter(True))
    parts["title"] = f"your {title}"
    catalog.ALGORITHMS[YOURS] = Replaying(
        **parts, report=report, updates=updates, first_wrong=first_wrong
    )
    catalog.ALGORITHMS[RIGHT] = Algorithm(**_parts(model, RIGHT, problem, fixed, starter(False)))
    probs = recorded.frequencies() if model.evaluates else None
    return _with_policy(spec, YOURS, "as played", probs), _with_policy(
        spec, RIGHT, "as played", probs
    )


def _planners(
    report: Report, replay: Replay, problem: Problem, spec: RunSpec
) -> tuple[RunSpec, RunSpec]:
    algo = report.algo or ""
    model = catalog.algorithm_named("vi-in-place" if algo == "vi" and replay.in_place else algo)
    fixed = {"gamma": repr(replay.gamma)}
    nonterminal = problem.choices.nonterminal()
    order, length = np.where(nonterminal, np.cumsum(nonterminal), NONE), int(nonterminal.sum())
    states = [change.state[0] for change in replay.changes]
    ticks = [c.when * length + int(order[s]) for c, s in zip(replay.changes, states, strict=True)]
    first_wrong = None
    if replay.first_wrong is not None:
        first_wrong = Position(*divmod(ticks[replay.first_wrong], length))

    def start(on: Problem, settings: Values, policy: Floats | None) -> Process:
        return ReplayedPlanner(on, settings, replay, policy)

    parts = _parts(model, YOURS, problem, fixed, start)
    parts["title"] = f"your {ALGORITHMS[algo]}"
    updates = _placed(replay, ticks, states)
    catalog.ALGORITHMS[YOURS] = Replaying(
        **parts, report=report, updates=updates, first_wrong=first_wrong
    )
    catalog.ALGORITHMS[RIGHT] = Algorithm(**_parts(model, RIGHT, problem, fixed, model.start))
    probs = replay.policy if model.evaluates else None
    return _with_policy(spec, YOURS, "its policy", probs), _with_policy(
        spec, RIGHT, "its policy", probs
    )
