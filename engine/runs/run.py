"""A run: an algorithm at work on a problem, which can stop, go back and go on."""

import weakref
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from time import perf_counter

import numpy as np

from engine import catalog
from engine.algorithm import UNLIMITED, Algorithm, Estimate, Process
from engine.arrays import NONE, Floats
from engine.compiled import compiling_at_once
from engine.errors import InputError
from engine.evaluation.approximation import (
    Approximation,
    approximation_by_samples,
    approximation_by_sweeps,
)
from engine.evaluation.evaluator import ExactValues, evaluator_for
from engine.evaluation.policies import policy_probs_of
from engine.files import Source
from engine.learners.feature_settings import uses_features
from engine.learners.learner import SEED, Learner
from engine.planners.planner import Planner
from engine.problem import Problem
from engine.runs.answers import Answers, Reference
from engine.runs.curve import Columns, Curve
from engine.runs.driver import Driver
from engine.runs.keyframes import Keyframe, Keyframes
from engine.runs.learner_curves import LearnerCurves
from engine.runs.measures import needs_policies, with_needs
from engine.runs.recorders import CurveRecorder, LearnerRecorder, PlannerRecorder
from engine.runs.spare import SpareLearner
from engine.runs.spec import DrivenMove, RunSpec
from engine.runs.timing import Timing, start_stopwatch
from engine.runs.tracking import check_tracked
from engine.runs.wanted import USUAL, Wanted
from engine.settings import Values, as_text, only_in_effect, resolve

SLICE = 0.05
"""Seconds of work between two calls of `finish`'s callback."""
_REPLAY_CHECK_MOVES = 1000
"""How many moves must replay identically before a simulator is trusted to rewind."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An unchanging copy of a run's position, estimate and curves at one moment."""

    rounds: int
    """The number of sweeps or episodes that are complete."""
    ticks: int
    """The number of backups or moves so far."""
    between_rounds: bool
    finished: bool
    seconds: float
    """The time that the run has taken, or NaN if most of it ran without compiled code."""
    estimate: Estimate
    curve: Columns
    weights_before: Floats | None = None
    """A learner's weights before its last move, if it has features and made that move alone."""


def settings_of(spec: RunSpec, problem: Problem) -> Values:
    """Returns the algorithm's settings, checked and with the problem's defaults filled in."""
    algorithm = spec.algorithm
    if algorithm.evaluates and not (spec.policy or problem.policy):
        raise InputError(f"{algorithm.name} needs a policy to evaluate, such as random or optimal.")
    if spec.policy and not algorithm.takes_policy:
        raise InputError(f"{algorithm.name} finds its own policy, so it takes none.")
    if spec.moves and not algorithm.learns:
        raise InputError(f"{algorithm.name} plays no episodes, so it takes no moves.")
    shared = tuple(item for item in spec.settings.items() if item[0] != SEED.name)
    if len(shared) == len(spec.settings) or not algorithm.seeded:
        return resolve(
            algorithm.settings_for(problem, spec.settings), spec.settings, algorithm.name
        )
    return {
        **_shared_by_seeds(algorithm, problem, shared),
        "seed": SEED.read(spec.settings["seed"]),
    }


def carried_over(spec: RunSpec, problem: Problem) -> RunSpec:
    """Returns an edited spec without the settings that the edit has left with no effect."""
    settings = spec.algorithm.settings_for(problem)
    return replace(spec, settings=only_in_effect(settings, spec.settings))


@lru_cache(maxsize=1)
def _shared_by_seeds(
    algorithm: Algorithm, problem: Problem, given: tuple[tuple[str, str], ...]
) -> Values:
    return resolve(algorithm.settings_for(problem, dict(given)), dict(given), algorithm.name)


_given_policy = lru_cache(maxsize=1)(policy_probs_of)


class Run:
    """An algorithm at work on a problem, with its curves and the keyframes to rewind to.

    `keyframe_budget` is in bytes, and `keyframe_spacing` in ticks. Without keyframes, rewinding
    replays from the start. `errors` adds the distance from the exact answer to a planner's curves.
    `problem` replaces the spec's own, for one that was made in Python. A run with a `spare` may
    take over the learner of the last run that had it.
    """

    def __init__(
        self,
        spec: RunSpec,
        *,
        keyframe_budget: int = 0,
        keyframe_spacing: int = 0,
        errors: bool = False,
        wanted: Wanted = USUAL,
        problem: Problem | None = None,
        spare: SpareLearner | None = None,
    ) -> None:
        self.spec = spec
        self.wanted = wanted = with_needs(wanted)
        self.algorithm = spec.algorithm
        problem = problem or catalog.load(spec.source, spec.problem_settings)
        self.settings = settings_of(spec, problem)
        self.focus = check_tracked(spec.tracked, problem)
        self.problem = problem.for_seed(self.settings.get("seed", 0))
        self.gamma: float = self.settings["gamma"]
        self._given = None
        if spec.policy or self.algorithm.evaluates:
            policy = spec.policy or Source(problem.policy)
            self._given = _given_policy(policy, self.problem, self.gamma).copy()
        self.target_policy = self._given if self.algorithm.evaluates else None
        self.evaluator = evaluator_for(self.problem)
        reference = _reference_run(spec.tracked.reference, self.problem, self.gamma)
        self.answers = Answers(
            self.evaluator,
            self.algorithm,
            self.gamma,
            self.target_policy,
            reference,
            # A strong reference would keep a dropped run's keyframes until the next collection.
            partial(Run._approximation, weakref.proxy(self)),
        )
        keeps_policies = (
            needs_policies(wanted)
            and self.algorithm.criterion != "finite horizon"
            and self.evaluator.affordable
        )
        self._curve = Curve(self.evaluator, self.target_policy, keeps_policies)
        self.keyframes = Keyframes(keyframe_budget, keyframe_spacing)
        self.driver = Driver(self.problem, spec.moves)
        self._errors = errors and wanted.final("error")
        self._chunk, self._replays, self._compiles = 1000, False, False
        start = self._start
        # A given policy may depend on the problem that a seed draws, as the optimal one does.
        if spare and "seed" in self.settings and not (problem.draw and self._given is not None):
            made_for = self.algorithm, problem, spec.policy, {**self.settings, "seed": 0}
            start = partial(spare.start, made_for, self.problem, self.settings["seed"], start)
        self._restart(start)
        self._offer_keyframe()

    @property
    def curve(self) -> Curve:
        self._recorder.flush()
        return self._curve

    @property
    def seconds(self) -> float:
        return self._timing.seconds

    @property
    def optimum(self) -> ExactValues:
        return self.answers.optimum

    @property
    def exact_values(self) -> ExactValues | None:
        return self.answers.exact_values

    @property
    def value_gamma(self) -> float:
        """The γ at which policies are valued: the run's, or for average reward the problem's."""
        return self.problem.gamma if self.algorithm.criterion == "average reward" else self.gamma

    @property
    def learner(self) -> Learner:
        """The run's learner. Asking a planner's run for it raises `TypeError`."""
        return _as_learner(self.process)

    @property
    def predicts_return(self) -> bool:
        """Whether the run plans with an estimated model, whose return differs from the real one."""
        return self.problem.approximate and not self.algorithm.learns

    def advance(self, ticks: int = UNLIMITED, until_round: int = UNLIMITED) -> None:
        """Advances the run by `ticks`, to `until_round` or to its end, whichever comes first."""
        process, goal = self.process, self.process.ticks + ticks
        while process.ticks < goal and process.rounds < until_round and not process.finished:
            self._advance_to_next_stop(goal - process.ticks, until_round)

    def advance_for(
        self, seconds: float, ticks: int = UNLIMITED, until_round: int = UNLIMITED
    ) -> None:
        """Advances the run as `advance` does, but for no longer than about `seconds`."""
        process, goal, deadline = self.process, self.process.ticks + ticks, perf_counter() + seconds
        while process.ticks < goal and process.rounds < until_round and not process.finished:
            before, began = process.ticks, perf_counter()
            self._advance_to_next_stop(min(self._chunk, goal - before), until_round)
            pace = (process.ticks - before) / max(perf_counter() - began, 1e-9)
            self._chunk = max(1, min(int(pace * seconds / 2), 8 * self._chunk))
            if perf_counter() >= deadline:
                return

    def finish(self, between_slices: Callable[["Run"], object] = lambda run: None) -> None:
        """Advances the run to its end. The callback may report progress, or raise to stop it."""
        # A learner's moves are compiled at once. A small planner ends before numba would load.
        self._compiles = self.algorithm.learns
        while not self.process.finished:
            self.advance_for(SLICE)
            between_slices(self)

    def jump(self, ticks: int = UNLIMITED, rounds: int = UNLIMITED) -> None:
        """Loads the last keyframe before a position, so that `advance` can then reach it."""
        process, keyframe = self.process, self.keyframes.latest(ticks, rounds)
        begun = process.rounds + (not process.between_rounds)
        past = process.ticks > ticks or begun > rounds
        if past:
            self._check_replay()
        if keyframe and (past or keyframe.ticks > process.ticks):
            self._recorder.flush()
            process.load(keyframe.saved)
            self._timing = keyframe.timing
            self._begin_recording()
        elif past:
            self._recorder.flush()
            self._restart(self._start)

    def seek(self, ticks: int = UNLIMITED, rounds: int = UNLIMITED) -> None:
        """Takes the run backwards or forwards to the given count of ticks or of rounds."""
        self.jump(ticks, rounds)
        self.advance(ticks - self.process.ticks, rounds)

    def drive(self, action: int) -> None:
        """Takes the user's action as the learner's next move, and records it in the spec.

        Any later moves of the user's are dropped.
        """
        clock, ticks = self.learner.agent.clock, self.process.ticks
        move = DrivenMove(clock.episodes, clock.length, action)
        # SARSA's last target used its own choice of the next action, which the user now replaces.
        if clock.pair != NONE and (move.episode, move.step - 1) in self.driver.outcomes:
            self.seek(ticks - 1)
        self.branch(move)
        self.seek(ticks + 1)

    def branch(self, move: DrivenMove) -> None:
        """Adds a future move of the user's to the spec, in place of any from that step on."""
        self.forget_moves_from(move)
        self.driver.moves += (move,)
        self.spec = replace(self.spec, moves=self.driver.moves)

    def forget_moves_from(self, move: DrivenMove) -> None:
        """Drops the user's moves from a future step on, with later keyframes and points."""
        driver, moment = self.driver, move[:2]
        driver.moves = tuple(each for each in driver.moves if each < moment)
        driver.outcomes = {at: made for at, made in driver.outcomes.items() if at < moment}
        self.spec = replace(self.spec, moves=driver.moves)
        self.keyframes.forget_after(move.episode)
        self.curve.forget_after(move.episode)

    def snapshot(self) -> Snapshot:
        process = self.process
        return Snapshot(
            process.rounds,
            process.ticks,
            process.between_rounds,
            process.finished,
            self.seconds,
            process.estimate(),
            self.curve.columns(process.rounds),
            self._weights_before,
        )

    def _advance_to_next_stop(self, ticks: int, until_round: int) -> None:
        process = self.process
        is_watched = ticks == 1 and self.algorithm.learns and uses_features(self.settings)
        self._weights_before = self.learner.agent.table.weights.copy() if is_watched else None
        last_tick, last_round = self._recorder.next_stop(is_driven=bool(self.spec.moves))
        ticks, until_round = min(ticks, last_tick - process.ticks), min(until_round, last_round)
        if self.keyframes.budget:
            until_round = min(until_round, self._checkpoint)
        before, elapsed = process.ticks, start_stopwatch()
        with compiling_at_once() if self._compiles else nullcontext():
            self._advance_process(process, ticks, until_round)
        self._timing = self._timing.after(elapsed(), process.ticks - before)
        self._recorder.record(self.seconds)
        if self.keyframes.budget and (process.rounds == self._checkpoint or process.finished):
            self._offer_keyframe()

    def _advance_process(self, process: Process, ticks: int, until_round: int) -> None:
        if self.spec.moves:
            self.driver.advance(_as_learner(process), ticks, until_round)
        else:
            process.advance(ticks, until_round)

    def _approximation(self, exact: ExactValues) -> Approximation | None:
        question = self.problem, self.settings, exact
        if self.algorithm.learns:
            return approximation_by_samples(*question, self.learner, self.algorithm.evaluates)
        return approximation_by_sweeps(*question, self.target_policy)

    def _start(self) -> Process:
        return self.algorithm.start(self.problem, self.settings, self._given)

    def _restart(self, start: Callable[[], Process]) -> None:
        if not (self.algorithm.learns and self.problem.make_simulator):
            # Build the model first, so that its time is not counted as the run's.
            _ = self.problem.model
        elapsed = start_stopwatch()
        self.process = start()
        self._timing = Timing(setup=elapsed() or 0.0)
        self._begin_recording()

    def _begin_recording(self) -> None:
        self._weights_before = None
        self._checkpoint = self.process.checkpoint_after(self.process.rounds)
        self._recorder = self._new_recorder()
        self._recorder.record(self.seconds)

    def _new_recorder(self) -> CurveRecorder:
        if isinstance(self.process, Planner):
            exact = self.answers.for_estimates if self._errors else None
            return PlannerRecorder(self.process, self._curve, exact)
        curves = LearnerCurves(self.problem, self.focus, self.wanted, self.answers)
        return LearnerRecorder(self.learner, self._curve, curves)

    def _offer_keyframe(self) -> None:
        process, rounds = self.process, self.process.rounds
        self._checkpoint = process.checkpoint_after(rounds)
        self.keyframes.offer(
            rounds,
            process.ticks,
            lambda: Keyframe(rounds, process.ticks, self._timing, process.save()),
        )

    def _check_replay(self) -> None:
        """Raises `InputError` unless a replay of the latest moves gives the same estimate.

        The replay is made on a replica, so that a failure loses nothing.
        """
        process = self.process
        if process.reproducible or self._replays:
            return
        replica = self._start()
        if keyframe := self.keyframes.latest(process.ticks - _REPLAY_CHECK_MOVES, UNLIMITED):
            replica.load(keyframe.saved)
        while replica.ticks < process.ticks and not replica.finished:
            checkpoint = replica.checkpoint_after(replica.rounds)
            self._advance_process(replica, process.ticks - replica.ticks, checkpoint)
        ours, theirs = vars(process.estimate()), vars(replica.estimate())
        arrays = [name for name, part in ours.items() if isinstance(part, np.ndarray)]
        same = all(np.array_equal(ours[name], theirs[name]) for name in arrays)
        if not (same and replica.rounds == process.rounds):
            raise InputError(
                f"Going back is off: {self.problem.name} does not repeat itself from a seed."
            )
        self._replays = process.ticks >= _REPLAY_CHECK_MOVES


def _as_learner(process: Process) -> Learner:
    if not isinstance(process, Learner):
        raise TypeError("Only a learner makes moves.")
    return process


def _reference_run(
    spec: RunSpec | None, problem: Problem, gamma: float
) -> Callable[[], Reference] | None:
    """Checks a reference run's settings, and returns a function that gives its estimates."""
    if spec is None:
        return None
    spec = replace(spec, settings={"gamma": as_text(gamma), **spec.settings})
    settings_of(spec, problem)
    return partial(_final_estimate, spec, problem, spec.algorithm)


@lru_cache(maxsize=4)
def _final_estimate(spec: RunSpec, problem: Problem, _: Algorithm) -> Reference:
    """Returns the estimates with which a reference run ends.

    A problem that was drawn for a seed is not drawn again. The algorithm is part of the cache's
    key, since the user may register another under its name.
    """
    fixed = replace(problem, draw=None) if problem.draw else problem
    run = Run(spec, wanted=Wanted(), problem=fixed)
    run.finish()
    estimate = run.process.estimate()
    return Reference(estimate.values, estimate.q, estimate.tied(problem.choices, run.target_policy))
