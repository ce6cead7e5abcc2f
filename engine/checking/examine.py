"""Runs the user's code in this process, and reports on it."""

import ast
import builtins
import inspect
import sys
import tokenize
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import ModuleType
from typing import Any
from unittest.mock import patch

from engine.checking import functions
from engine.checking.environments import OldView, serve, serve_problem, serving
from engine.checking.instrument import RECORDER, Program
from engine.checking.names import algorithm_in
from engine.checking.recorder import MOVES, Enough, Recorder
from engine.checking.recording import Made, Recording
from engine.checking.report import PLANNERS, Report, Request, most_telling, unsure
from engine.checking.unattended import unattended
from engine.checking.verdict import verdict_on
from engine.errors import InputError, unknown

_MOVES_ON_IMPORT = 200
"""The budget of each statement outside the function that is checked."""


class OutOfTime(Enough):
    """Raised in the user's code at the time limit."""


def examine(request: Request, moves: int = MOVES) -> Report:
    """`moves` is how many moves are enough to judge a learner."""
    return _Examination(request, moves).report()


@contextmanager
def _as_module(module: ModuleType) -> Iterator[None]:
    """Dataclasses and pickle look a module up by its name."""
    earlier = sys.modules.get(module.__name__)
    sys.modules[module.__name__] = module
    try:
        yield
    finally:
        del sys.modules[module.__name__]
        if earlier:
            sys.modules[module.__name__] = earlier


class _Examination:
    def __init__(self, request: Request, moves: int) -> None:
        self.request, self.moves = request, moves
        self.program = Program()
        self.recorder = Recorder(self.program)
        self.module = ModuleType("checked" if request.function else "__main__")
        self.module.__file__ = str(request.path)
        self.out_of_time = False
        self.import_failure: str | None = None
        self.made_on_import: list[Made] = []

    def report(self) -> Report:
        path = self.request.path
        try:
            with tokenize.open(path) as file:
                tree = self.program.parse(file.read(), path)
        except (SyntaxError, ValueError) as error:
            text = "".join(traceback.format_exception_only(error))
            return replace(unsure("It is not valid Python."), traceback=text)
        with (
            patch.object(builtins, RECORDER, self.recorder, create=True),
            _as_module(self.module),
            serving(
                self.recorder, lambda: 5 not in self.program.step_lengths, self.request.problem
            ),
            unattended(self.program, path),
        ):
            if self.request.function:
                return self._function(self._imported(tree, self.request.function))
            return self._script(tree)

    def run_users_code(self, code: Callable[[], Any]) -> str | None:
        """Runs the user's code, and returns its traceback if it raises."""
        recording = self.recorder.recording
        try:
            recording.result = code()
        except Enough as stop:
            recording.stopped = True
            self.out_of_time |= isinstance(stop, OutOfTime)
        except InputError:
            raise
        except SystemExit:
            pass
        except Exception as error:
            recording.stopped = True
            return self._traceback(error)
        return None

    def _traceback(self, error: Exception) -> str:
        """Returns the traceback without the checker's own frames."""
        told = traceback.TracebackException.from_exception(error)
        package = __file__.removesuffix("examine.py")
        frames = [frame for frame in told.stack if not frame.filename.startswith(package)]
        told.stack = traceback.StackSummary.from_list(frames)
        return "".join(told.format())

    def _execute(self, statements: list[ast.stmt]) -> str | None:
        def execute() -> None:
            module = ast.Module(statements, [])
            exec(
                compile(module, str(self.request.path), "exec", dont_inherit=True),
                vars(self.module),
            )

        return self.run_users_code(execute)

    def _script(self, tree: ast.Module) -> Report:
        recording = self.recorder.begin(self.moves)
        failure = self._execute(tree.body)
        recording.variables = vars(self.module)
        idle = not (failure or recording.moves or recording.stopped or recording.sweeps)
        if idle and (function := self._main_function()):
            self.made_on_import = recording.environments
            return self._function(function)
        return self._judged(recording, failure, algorithm_in(self.request.path.stem))

    def _main_function(self) -> Callable[..., Any] | None:
        """Returns the function to check in a file that only defines some."""
        found = [
            each
            for each in vars(self.module).values()
            if inspect.isfunction(each)
            and each.__code__.co_filename == str(self.request.path)
            and functions.takes_problem(each)
        ]

        def rank(function: Callable[..., Any]) -> tuple[bool, ...]:
            algo = algorithm_in(function.__name__)
            is_asked_for = algo is not None and algo == self.request.algo
            trains = "train" in function.__name__ or "learn" in function.__name__
            return is_asked_for, bool(algo) or trains, not functions.needs_policy(function)

        return max(reversed(found), key=rank, default=None)

    def _imported(self, tree: ast.Module, name: str) -> Callable[..., Any]:
        """Runs the file statement by statement, so that training outside the function is cut."""
        failures = []
        for statement in tree.body:
            recording = self.recorder.begin(_MOVES_ON_IMPORT)
            failures.append(self._execute([statement]))
            self.made_on_import += recording.environments
        self.import_failure = next(filter(None, failures), None)
        defined = {key: each for key, each in vars(self.module).items() if inspect.isfunction(each)}
        function: Callable[..., Any] | None = vars(self.module).get(name)
        if not callable(function):
            raise unknown(f"function in {self.request.path.name} called", name, defined)
        return function

    def _function(self, function: Callable[..., Any]) -> Report:
        hinted = algorithm_in(function.__name__)
        meant = self.request.algo or hinted
        steps = "step" in self.program.names
        plans = meant in PLANNERS if meant else functions.takes_model(function) or not steps
        old_api = 4 in self.program.step_lengths and 5 not in self.program.step_lengths
        problem = self.request.problem
        trials = functions.PLANNER_TRIALS if plans else functions.LEARNER_TRIALS
        makers = [partial(serve, trial.env_id, old_api, **trial.options) for trial in trials]
        if problem:
            makers = [partial(serve_problem, problem, old_api)]
        reports = []
        for make in makers:
            reports.append(self._trial(function, make, plans, old_api, hinted))
            if reports[-1].verdict == "wrong" or self.out_of_time:
                break
        return most_telling(reports)

    def _trial(
        self,
        function: Callable[..., Any],
        make: Callable[[], Made],
        plans: bool,
        old_api: bool,
        hinted: str | None,
    ) -> Report:
        """A policy is offered in one form after another, until the function takes it."""
        outcomes = []
        for form in functions.POLICY_FORMS[: None if functions.needs_policy(function) else 1]:
            recording, made = self.recorder.begin(self.moves), make()
            recording.function, recording.given_model = function.__name__, plans
            takes_it = functions.takes_problem(function)
            recording.environments += [made] if takes_it else self.made_on_import
            given = made._replace(env=OldView(made.env)) if old_api else made
            failure = self.run_users_code(
                partial(functions.call, function, given, recording, plans, form)
            )
            outcomes.append((recording, failure))
            if not failure:
                break
        recording, failure = outcomes[0] if outcomes[-1][1] else outcomes[-1]
        return self._judged(recording, failure and (self.import_failure or failure), hinted)

    def _judged(self, recording: Recording, failure: str | None, hinted: str | None) -> Report:
        report = verdict_on(recording, self.request.algo, hinted)
        notes = list(report.notes)
        if failure and report.verdict != "wrong":
            if report.verdict == "right":
                notes.insert(0, f"Until then it was right. {report.explanation}")
            report = replace(report, verdict="unsure", explanation="It raised an exception.")
        elif self.out_of_time:
            notes.append(f"It was stopped at the time limit of {self.request.time_limit:g} s.")
        elif recording.stopped and not failure and report.algo not in PLANNERS and recording.moves:
            notes.append(f"It was stopped after {len(recording.moves):,} moves.")
        return replace(report, notes=tuple(notes), traceback=failure)
