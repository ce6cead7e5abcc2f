"""Finds what the program imports: its own modules, its packages, ours, or else a stand-in."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from . import stand_ins
from .messages import Task
from .program import Program
from .scratch import Scratch

Adapter = Callable[[ModuleType], None]

_PURE_PYTHON = ("gymnasium", "cloudpickle", "farama_notifications", "typing_extensions")
"""Those of our packages that serve any version of Python."""
_LEVELS_ABOVE = 3


class _Filled(Loader):
    def __init__(self, fill: Adapter) -> None:
        self._fill = fill

    def exec_module(self, module: ModuleType) -> None:
        self._fill(module)


def _made_by(fill: Adapter, name: str) -> ModuleSpec:
    return ModuleSpec(name, _Filled(fill), is_package=True)


class Imports(MetaPathFinder):
    def __init__(
        self, task: Task, program: Program, scratch: Scratch, adapters: Mapping[str, Adapter]
    ) -> None:
        """Puts this finder in `sys.meta_path`, and the program's folder in `sys.path`.

        An adapter is called on the library of its name, as soon as that is imported.
        """
        self._task, self._program, self._scratch, self._adapters = task, program, scratch, adapters
        folder = Path(task.path).parent
        self._above = [str(each) for each in list(folder.parents)[:_LEVELS_ABOVE]]
        libraries = [each for each in sys.path if each and not folder.is_relative_to(each)]
        self._libraries = (*libraries, *task.our_packages, str(Path(__file__).parents[2]))
        self._stood_in: set[str] = set()
        self._serves_gym = False
        self.own: list[str] = []
        self.missing: list[str] = []
        sys.path[:] = [str(folder), *filter(None, sys.path)]
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)
        for name in adapters.keys() & sys.modules.keys():
            adapters[name](sys.modules[name])

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: Any = None
    ) -> ModuleSpec | None:
        is_replaced = name in stand_ins.PLOTTING or (
            name in stand_ins.REPLACED and self._importer()
        )
        if is_replaced or name.rpartition(".")[0] in self._stood_in:
            return self._stand_in(name)
        if name.startswith("gym.") and self._serves_gym:
            return self._old_gym(name)
        spec = self._found(name, path, sys.path if path is None else path)
        if spec is None or (spec.origin is None and name in self._adapters):
            later = sys.meta_path[sys.meta_path.index(self) + 2 :]
            installed = filter(None, (each.find_spec(name, path) for each in later))
            spec = next(installed, None) or (None if path else self._not_installed(name))
        return spec

    def _found(self, name: str, path: Any, folders: Sequence[str]) -> ModuleSpec | None:
        folders = [os.path.abspath(each) for each in folders]  # noqa: PTH100
        file = f"{name.rpartition('.')[2]}.py"
        written = [Path(self._scratch.to_read(Path(each, file))).parent for each in folders[:1]]
        spec = PathFinder.find_spec(name, [*map(str, written), *folders])
        if not (spec and spec.origin and isinstance(spec.loader, SourceFileLoader)):
            return spec
        program, adapt = self._program, self._adapters.get(name)

        class Instrumenting(SourceFileLoader):
            def get_code(self, fullname: str) -> CodeType:
                return program.compiled(self.get_source(fullname) or "", self.path)

            def exec_module(self, module: ModuleType) -> None:
                """Stands in for a module that is not Python 3, as a course's older ones are."""
                try:
                    code = self.get_code(name)
                except SyntaxError as error:
                    program.note_failure(error)
                    stand_ins.fill(module)
                else:
                    exec(code, vars(module))

        class Adapting(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                if adapt:
                    adapt(module)

        is_library = spec.origin.startswith(self._libraries) or "site-packages" in spec.origin
        self.own += [] if is_library else [name]
        spec.loader = (Adapting if is_library else Instrumenting)(name, spec.origin)
        return spec

    def _not_installed(self, name: str) -> ModuleSpec | None:
        task, importer = self._task, self._importer()
        fits = sys.version_info[:2] == task.our_version or name in _PURE_PYTHON
        if fits and (spec := self._found(name, None, task.our_packages)):
            return spec
        if importer and name != "gym" and (spec := self._found(name, None, self._above)):
            return spec
        if importer and name == "gym":
            return self._old_gym(name)
        if not importer or importer in self._program.optional_imports or name == "numpy":
            return None
        if not stand_ins.DISPLAY.search(name):
            self.missing.append(name)
        return self._stand_in(name)

    def _importer(self) -> tuple[str, int] | None:
        """Returns the file and line of the import under way, if it is in the user's own code."""
        frame: Any = sys._getframe(1)
        while "importlib" in frame.f_code.co_filename or frame.f_code.co_filename == __file__:
            frame = frame.f_back
        file = frame.f_code.co_filename
        return (file, frame.f_lineno) if file in self._program.files else None

    def _stand_in(self, name: str) -> ModuleSpec:
        self._stood_in.add(name)
        return _made_by(stand_ins.fill, name)

    def _old_gym(self, name: str) -> ModuleSpec:
        from . import old_gym

        self._serves_gym = True
        return _made_by(old_gym.fill, name)
