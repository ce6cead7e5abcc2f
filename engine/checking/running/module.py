"""The user's file as a module: it runs their code, and keeps their exceptions from ours."""

import ast
import inspect
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.checking.recording.recorder import Recorder, StopProgram
from engine.checking.recording.records import NamedEnv
from engine.errors import InputError, unknown

_MOVES_ON_IMPORT = 200
"""The budget of each statement outside the function that is checked."""
_PACKAGE = str(Path(__file__).parents[1])


class OutOfTime(StopProgram):
    """Raised in the user's code at the time limit."""


class UsersModule:
    def __init__(self, path: Path, name: str, recorder: Recorder) -> None:
        self._path, self._recorder = path, recorder
        self.module = ModuleType(name)
        self.module.__file__ = str(path)
        self.out_of_time = False
        self.environments: list[NamedEnv] = []
        """Those that its own statements made."""
        self.failure: str | None = None
        """The traceback of the first of those statements that raised."""

    def run_users_code(self, code: Callable[[], Any]) -> str | None:
        """Returns the traceback if the code raises. Only code under this frame is timed."""
        recording = self._recorder.recording
        try:
            recording.result = code()
        except StopProgram as stop:
            recording.stopped = True
            self.out_of_time |= isinstance(stop, OutOfTime)
        except InputError:
            raise
        except BaseException as error:
            if isinstance(error, SystemExit) and not error.code:
                return None
            recording.stopped = True
            return _traceback(error)
        return None

    def execute(self, statements: list[ast.stmt]) -> None:
        def execute() -> None:
            code = compile(ast.Module(statements, []), self._path, "exec", dont_inherit=True)
            exec(code, vars(self.module))

        failure = self.run_users_code(execute)
        self.failure = self.failure or failure
        self.environments += self._recorder.recording.environments

    def load(self, tree: ast.Module) -> None:
        """Runs the file statement by statement, so that any training in it is cut short."""
        for statement in tree.body:
            self._recorder.begin(_MOVES_ON_IMPORT)
            self.execute([statement])

    def definitions(self) -> dict[str, Callable[..., Any]]:
        """Returns the functions and classes that the file itself defines."""
        return {
            name: each
            for name, each in vars(self.module).items()
            if (inspect.isfunction(each) or inspect.isclass(each))
            and each.__module__ == self.module.__name__
        }

    def function(self, name: str) -> Callable[..., Any]:
        function: Callable[..., Any] | None = vars(self.module).get(name)
        if not callable(function):
            raise unknown(f"function in {self._path.name} called", name, self.definitions())
        return function

    def use(self, env: Any) -> None:
        """Functions often read a global environment beside the one that they are given."""
        variables = vars(self.module)
        names = [name for name, each in variables.items() if "unwrapped" in dir(type(each))]
        variables.update(dict.fromkeys(["env", *names], env))


def _traceback(error: BaseException) -> str:
    """Returns the traceback without the checker's own frames."""
    told = traceback.TracebackException.from_exception(error)
    frames = [frame for frame in told.stack if not frame.filename.startswith(_PACKAGE)]
    told.stack = traceback.StackSummary.from_list(frames)
    return "".join(told.format())
