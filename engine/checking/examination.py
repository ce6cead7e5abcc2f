"""Runs the user's script or function in this process, and reports on it."""

import ast
import builtins
import tokenize
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any
from unittest.mock import patch

from engine.checking.algorithms import PLANNERS, algorithm_in
from engine.checking.learners.exploration import advice
from engine.checking.recording.instrument import RECORDER, instrumented
from engine.checking.recording.program import Program
from engine.checking.recording.recorder import MOVES, Recorder
from engine.checking.recording.records import NamedEnv, Recording
from engine.checking.recording.sweeps import models_among
from engine.checking.recording.tables import variables_in
from engine.checking.report import Report, Request, most_telling, unsure
from engine.checking.running import arguments, trials
from engine.checking.running.environments import as_seen, serve, serve_problem, serving
from engine.checking.running.module import UsersModule
from engine.checking.running.unattended import unattended
from engine.checking.verdict import verdict_on

_CONTROL = ("q-learning", "sarsa", "expected-sarsa", "mc-control")
_MOVES_AGAIN = 3000
"""Enough for a second run, in which every move has a reward."""


def examine(request: Request, moves: int = MOVES) -> Report:
    """`moves` is how many moves are enough to judge a learner."""
    report = _Examination(request, moves, {}).report()
    on_lake = report.problem and "FrozenLake" in report.problem.name
    if not (report.lacks_evidence and on_lake) or request.problem:
        return report
    again = _Examination(request, min(moves, _MOVES_AGAIN), trials.TELLING_REWARDS).report()
    if again.verdict == "unsure":
        return report
    note = "With its own rewards nearly every value stayed at 0, so it was run again with others."
    return replace(again, notes=(note, *report.notes))


def _with_cliff(on_lake: Report, on_cliff: Report, is_for_lakes: bool) -> Report:
    """A planner that was written for a lake is not held to the cliff, and only told of it."""
    if on_cliff.cause == "ignores-done":
        note = "On a lake that does no harm, since its terminal states keep the value 0."
        if is_for_lakes:
            note = f"Line {on_cliff.line} ignores done, which would be wrong on Taxi or the cliff."
        on_lake, on_cliff = on_lake.noting(note), on_cliff.noting(note)
    return on_cliff if on_cliff.verdict == "wrong" and not is_for_lakes else on_lake


class _Examination:
    def __init__(self, request: Request, moves: int, lake_options: Mapping[str, Any]) -> None:
        self.request, self.moves, self.lake_options = request, moves, lake_options
        self.program = Program()
        self.recorder = Recorder(self.program)
        name = "checked" if request.function else "__main__"
        self.code = UsersModule(request.path, name, self.recorder)

    def report(self) -> Report:
        path, module = self.request.path, self.code.module
        try:
            with tokenize.open(path) as file:
                tree = instrumented(file.read(), path, self.program)
        except (SyntaxError, ValueError) as error:
            text = "".join(traceback.format_exception_only(error))
            return replace(unsure("It is not valid Python."), traceback=text)
        with (
            patch.object(builtins, RECORDER, self.recorder, create=True),
            serving(self.recorder, self.request.problem, self.lake_options),
            unattended(self.program, module),
        ):
            if not self.request.function:
                return self._script(tree)
            self.code.load(tree)
            return self._function(self.code.function(self.request.function))

    def _script(self, tree: ast.Module) -> Report:
        recording = self.recorder.begin(self.moves)
        self.code.execute(tree.body)
        recording.variables = vars(self.code.module)
        report = self._judged(recording, self.code.failure, algorithm_in(self.request.path.stem))
        found_nothing = report.verdict == "unsure" and report.algo == self.request.algo
        if found_nothing and not (recording.stopped or recording.writes):
            definitions = list(self.code.definitions().values())
            if function := arguments.main_function(definitions, self.request.algo):
                return self._function(function)
        return report

    def _function(self, function: Callable[..., Any]) -> Report:
        meant = self.request.algo or algorithm_in(function.__name__)
        plans = arguments.takes_model(function) or "step" not in self.program.words
        plans = meant in PLANNERS if meant else plans
        old_api = bool(self.program.step_lengths) and self.program.uses_old_api

        def tried(trial: trials.Trial) -> Report:
            return self._trial(
                function, partial(serve, trial.env_id, old_api, **trial.options), plans
            )

        if problem := self.request.problem:
            return self._trial(function, partial(serve_problem, problem, old_api), plans)
        is_for_lakes = self._is_for_lakes()
        report = tried(trials.LAKE if plans else trials.TIMED_LAKE)
        if self.code.out_of_time or report.verdict == "wrong":
            return report
        if report.traceback:  # It may work only on the problem that it was written for.
            own = [trials.Trial(made.env.spec.id) for made in self.code.environments[:1]]
            return most_telling([report, *map(tried, own or ([] if plans else [trials.BLACKJACK]))])
        if not (plans and arguments.takes_problem(function)):
            return report
        return _with_cliff(report, tried(trials.CLIFF), is_for_lakes)

    def _is_for_lakes(self) -> bool:
        """Whether the file has a problem of its own, on which `done` may be ignored."""
        own = models_among(variables_in(vars(self.code.module)), self.recorder.recording)
        has_problem = bool(own) or self.program.mentions("frozenlake")
        return has_problem and not self.program.mentions(r"(taxi|cliffwalking)\w*-v\d")

    def _trial(
        self, function: Callable[..., Any], make: Callable[[], NamedEnv], plans: bool
    ) -> Report:
        """A policy is offered in one form after another, until the function takes it."""
        outcomes = []
        for form in arguments.POLICY_FORMS[: None if arguments.needs_policy(function) else 1]:
            recording, made = self.recorder.begin(self.moves), make()
            recording.function, env = function.__name__, as_seen(made)
            if arguments.takes_problem(function):
                self.code.use(env)
                recording.environments.append(made)
            else:
                recording.environments += self.code.environments
            given = arguments.Arguments(env, recording, plans, form)
            outcomes.append((recording, self.code.run_users_code(partial(given.call, function))))
            if not outcomes[-1][1]:
                break
        recording, failure = outcomes[0] if outcomes[-1][1] else outcomes[-1]
        hinted = algorithm_in(function.__name__)
        return self._judged(recording, failure and (self.code.failure or failure), hinted)

    def _judged(self, recording: Recording, failure: str | None, hinted: str | None) -> Report:
        report = verdict_on(recording, self.request.algo, hinted)
        # Exploration is judged only on the code's own problem, once it has had its chance there.
        own_problem = not recording.function or self.request.problem
        had_chance = report.lacks_evidence or not recording.stopped
        if report.algo in _CONTROL and report.verdict != "wrong" and own_problem and had_chance:
            report = report.noting(*advice(recording))
        if failure:
            return _raised(report, failure)
        if self.code.out_of_time:
            late = f"It was stopped at the time limit of {self.request.time_limit:g} s."
            is_reason = report.verdict == "unsure"
            return replace(report, explanation=late) if is_reason else report.noting(late)
        if not (recording.stopped and report.verdict == "right"):
            return report
        if recording.sweeping and report.algo in PLANNERS:
            return report.noting("It was still sweeping when it was stopped. Does its loop end?")
        return report.noting(f"It was stopped after {len(recording.moves):,} moves.")


def _raised(report: Report, failure: str) -> Report:
    """A wrong update stands whatever came after it, but code that raises is not called right."""
    if report.verdict == "right":
        report = report.noting(f"Until then it was right. {report.explanation}")
    if report.verdict != "wrong":
        report = replace(report, verdict="unsure", explanation="It raised an exception.")
    return replace(report, traceback=failure)
