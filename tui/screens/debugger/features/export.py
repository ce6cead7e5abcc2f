"""Writing the run's values, curves and figures to a folder."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from engine.debugger.session import Session
from engine.files import typed_path
from tui.actions import Action
from tui.screens.debugger.feature import Feature
from tui.screens.debugger.live_run import LiveRun
from tui.screens.host import Host
from tui.widgets.dialogs import Question


@dataclass
class Export(Feature):
    """Imports the reports on first use, so that the screen opens without waiting for them."""

    host: Host
    run: LiveRun

    group = "Choose and compare"

    def actions(self) -> list[Action]:
        help = "Write the values, curves and figures to a folder."
        return [
            Action("w", "write", help, self._ask_folder, synonyms="export save csv png results")
        ]

    def _ask_folder(self) -> None:
        from engine.reports.export import check_free
        from engine.reports.figures import FIGURE_FORMATS, can_draw, figures_hint

        def free_folder(text: str) -> Path:
            folder = typed_path(text)
            check_free(folder, overwrite=False)
            return folder

        figures = FIGURE_FORMATS[0] if can_draw() else None
        hint = f"For states.csv, curve.csv, run.toml and {figures_hint()}."
        stem = Path(self.run.view.problem.name).stem
        name = f"{stem}-{self.run.setup.spec.algo}".replace(":", "-")
        question = Question("Write to the folder", hint, free_folder, name)
        self.host.ask(question, partial(self._write, figures))

    def _write(self, figures: str | None, folder: Path) -> None:
        from engine.reports.export import write_results
        from engine.runs.result import Result

        def write(session: Session) -> str:
            results = [Result(run) for run in session.sides[0].runs]
            paths = write_results(folder, results, figures=figures)
            return f"Wrote {', '.join(path.name for path in paths)} to {folder}."

        self.run.runner.compute(write, self.host.tell)
        self.host.tell("Writing…")
