"""The process that runs the user's code. It runs the file, and then answers requests."""

from __future__ import annotations

import _thread
import gc
import os
import pickle
import re
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import CodeType, FrameType, ModuleType
from typing import Any

from .environments import Environments
from .imports import Imports
from .libraries import ADAPTERS, leave_unattended, questions, restore_old_python
from .messages import TASK_FILE, ProgramResult, Refusal, Task
from .program import OutOfTime, Program, traceback_of
from .recorder import Recorder, SeenEnough
from .scratch import Scratch
from .stand_ins import wait_for_threads

_RETRY = 0.2
"""Seconds between attempts to stop the user's code."""
_SIGNAL = getattr(signal, "SIGUSR1", signal.SIGINT)


class RecordedProgram:
    """Runs one program. It changes this process for good."""

    def __init__(self, task: Task) -> None:
        self._task = task
        self._recorder = Recorder(task.is_thorough)
        self._program = Program(self._recorder)
        self._environments = Environments(self._recorder, self._program, task.problem)
        self._module = ModuleType("__main__")
        self._trials: list[Any] = []
        self._is_timed = False
        scratch = Scratch(task.scratch, task.working_folders, task.caches)
        adapters = {**ADAPTERS, "sqlite3": scratch.divert_databases}
        adapters.update(dict.fromkeys(("gym", "gymnasium"), self._environments.adapt))
        leave_unattended()
        restore_old_python()
        self._imports = Imports(task, self._program, scratch, adapters)
        scratch.divert()
        sys.argv = [task.path, *task.arguments]
        signal.signal(_SIGNAL, self._interrupt)
        _thread.start_new_thread(self._keep_time, (threading.get_ident(),))

    def answer(self, method: str, *arguments: Any) -> Any:
        """Returns what the method does, or a refusal as text."""
        try:
            return getattr(self, method)(*arguments)
        except Refusal as refusal:
            return str(refusal)

    def script(self) -> tuple[Any, ...]:
        """Runs the file. Unless it is the main module, it is run only for its definitions."""
        path, module, program = Path(self._task.path), self._module, self._program
        as_main = self._task.is_main
        module.__name__, module.__file__ = "__main__" if as_main else "checked", str(path)
        sys.modules[module.__name__] = module  # Dataclasses and pickle look it up by its name.
        program.only_loads = not as_main
        cells: list[CodeType | str] = []  # In place of one that is not Python, its error.
        for name, text in self._task.cells:
            try:
                cells.append(program.compiled(text, name))
            except (SyntaxError, ValueError) as error:
                cells.append(traceback_of(error))
            if dots := re.findall(r"(?m)^\s*from (\.+)", text):
                module.__package__ = _package_around(path, len(max(dots)))

        def run() -> None:
            for code in cells:
                if isinstance(code, str):
                    program.failure = program.failure or code
                else:
                    exec(code, vars(module))
            wait_for_threads()

        return self._outcome(run, {}, [])

    def definitions(self) -> tuple[list[str], list[list[str]]]:
        """Returns the names of all that can be called, and of those that have a form."""
        from .forms import drivable, glue_agent_of

        namespace = vars(self._module)
        namespace.update(glue_agent_of(namespace))
        modules = [self._module.__name__, *self._imports.own]
        own = (n for n, each in namespace.items() if getattr(each, "__module__", "") in modules)
        return [name for name in own if callable(namespace[name])], drivable(namespace)

    def on_tables(self) -> list[str]:
        """Returns the names of the outermost planners that take any table P."""
        from .arguments import MODEL
        from .forms import takes, takes_arrays

        found = {name: vars(self._module)[name] for name in self.definitions()[1][0]}
        return [n for n, each in found.items() if takes(each, MODEL) and not takes_arrays(each)]

    def trial(self, name: str, number: int) -> tuple[Any, ...] | None:
        """Tries a function or class in its next way, if there is one."""
        from .arguments import MDP, MODEL, Arguments
        from .forms import drive, form_of, takes
        from .trials import trials

        namespace, program = vars(self._module), self._program
        definition, form = namespace[name], form_of(namespace[name])
        plans = form.has_own_loop and (takes(definition, f"{MDP}|{MODEL}") or not program.steps)
        if number == 0:
            self._trials = trials(definition, namespace, self._environments, plans)
        if number >= len(self._trials):
            return None
        make, reading = self._trials[number]
        given: dict[str, float] = {}
        notes = [f"{name} was run as {form.title}."]

        def run() -> None:
            arguments = Arguments(make(), plans, reading, namespace)
            try:
                self._recorder.returned(drive(definition, arguments))
            finally:
                given.update(arguments.given)
                if guessed := " and ".join(arguments.guesses):
                    notes[0] = f"{notes[0][:-1]}, with a guess for {guessed}."

        program.only_loads, program.failure, program.skipped = False, None, None
        return self._outcome(run, given, notes, reading.layout is not None)

    def _outcome(
        self,
        run: Callable[[], None],
        given: dict[str, float],
        notes: list[str],
        guess: bool = False,
    ) -> tuple[Any, ...]:
        program, environments, ended = self._program, self._environments, "finished"
        environments.made.clear()
        environments.stepped = environments.shortcuts = None
        self._recorder.begin()
        try:
            try:
                self._is_timed = True
                run()
            finally:
                self._is_timed = False
        except (SeenEnough, OutOfTime) as stop:
            ended = "time" if isinstance(stop, OutOfTime) else "enough"
        except Refusal:
            raise
        except BaseException as error:
            if not isinstance(error, SystemExit) or error.code:
                program.note_failure(error)
        ended = "raised" if program.failure and ended == "finished" else ended
        if environments.shortcuts:
            notes.append("Its first episodes never ended, so later ones were moved near the goal.")
        env = environments.stepped or next(reversed(environments.made), None)
        recording = self._recorder.recording()
        problem, model = getattr(env, "catalog_name", None), _plain_model(env)
        failures = program.failure, program.skipped
        lacks = self._imports.missing, bool(questions)
        return tuple(
            ProgramResult(recording, ended, *failures, given, problem, model, notes, guess, *lacks)
        )

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._is_timed:
            raise OutOfTime

    def _keep_time(self, main_thread: int) -> None:
        """Interrupts the main thread at the time limit, and at intervals after it.

        Time in which other programs have the processor does not count, and time spent waiting does.
        A signal also ends a wait for another process, unlike `interrupt_main`.
        """
        left = self._task.time_limit
        while True:
            before = time.process_time()
            threading.Event().wait(_RETRY)
            used = time.process_time() - before
            left -= used if used > _RETRY / 100 else _RETRY * self._is_timed
            if left > 0:
                continue
            if hasattr(signal, "pthread_kill"):
                signal.pthread_kill(main_thread, _SIGNAL)
            else:
                _thread.interrupt_main()


def _package_around(path: Path, levels: int) -> str:
    """Makes the folders above a file importable, for its relative imports."""
    root = ModuleType("checked_package")
    root.__path__ = [str(path.parents[levels - 1])]
    sys.modules[root.__name__] = root
    return ".".join([root.__name__, *path.parts[-levels:-1]])


def _plain_model(env: Any) -> Any:
    with suppress(Exception):  # Whatever else is called P is no model.
        return {
            int(state): {
                int(action): [(float(p), int(t), float(r), bool(d)) for p, t, r, d in outcomes]
                for action, outcomes in row.items()
            }
            for state, row in env.P.items()
        }
    return None


def _end_with(parent: int) -> None:
    """Ends this process and all that it started, if the check itself is killed."""
    if sys.platform != "win32":
        while os.getppid() == parent:
            threading.Event().wait(_RETRY)
        os.killpg(0, signal.SIGKILL)


def main() -> None:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    sys.stdout = sys.stderr = os.fdopen(nowhere, "w", encoding="utf-8", errors="replace")
    gc.set_threshold(50_000)  # Syntax trees and recordings are many small objects that all last.
    _thread.start_new_thread(_end_with, (parent := os.getppid(),))
    try:
        task = Task(*pickle.loads(Path(TASK_FILE).read_bytes()))
        session, request = RecordedProgram(task), ("script",)
        while True:
            pickle.dump(session.answer(*request), answers, protocol=4)
            answers.flush()
            request = pickle.load(requests)
    except EOFError:
        _end_with(parent)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    os._exit(1)  # Threads that the user's code left behind must not hold up the check.
