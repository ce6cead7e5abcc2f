"""Keys that start another run, or keep this one."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from engine.debugger.position import END
from engine.debugger.session import Session, Task
from engine.files import typed_path
from engine.layout import LineLayout
from engine.problems.grid.kind import GridLayout
from tui.actions import Action
from tui.screens.debugger.grid_editor import Editor
from tui.screens.debugger.pickers import choose_algorithm, choose_rival
from tui.widgets.dialogs import Question
from tui.widgets.settings_form import run_form

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen


_TIES: tuple[tuple[str, dict[str, str]], ...] = (
    ("Of tied stakes, it takes the largest.", {"ties": "largest"}),
    (
        "With a tie tolerance of 0, rounding picks the stake.",
        {"ties": "smallest", "tie_tolerance": "0"},
    ),
    ("Of tied stakes, it takes the smallest.", {}),
)


def changing_actions(lab: "DebuggerScreen") -> list[Action]:
    layout = lab.run_view.problem.layout

    def settings() -> None:
        lab.app.push_screen(run_form(lab.setup, lab.run_view.problem, lab.start))

    def pin() -> None:
        lab.runner.do(
            _at_once(
                lambda session: lab.runner.hand_over(lab.pin, session.sides[0].detached_view())
            )
        )
        lab.tell("Pinned. Change something, and the next run is drawn over this one. Unpin with x.")

    def edit() -> None:
        assert isinstance(layout, GridLayout)
        lab.editor = lab.editor or Editor(lab, layout.grid)
        lab.editor.active, lab.viewing.focus = True, "all"

    def next_ties() -> None:
        spec = lab.setup.spec
        now = {k: v for k, v in spec.settings.items() if k in ("ties", "tie_tolerance")}
        told, ties = _TIES[next((n + 1 for n, (_, t) in enumerate(_TIES[:-1]) if t == now), 0)]
        others = {k: v for k, v in spec.settings.items() if k not in now}
        lab.start(replace(lab.setup, spec=replace(spec, settings=others | ties), at=END))
        lab.tell(told)

    has_ties = isinstance(layout, LineLayout) and "ties" in lab.run_view.settings
    return [
        Action("a", "algo", "Choose another algorithm.", partial(choose_algorithm, lab), 2),
        Action("s", "setup", "Change the settings of the algorithm and the problem.", settings, 2),
        Action(
            "x",
            "compare",
            "Compare with another algorithm, setting or moment, side by side.",
            partial(choose_rival, lab),
            3,
        ),
        Action("P", "pin", "Pin this run, to draw the next one's curves and path over it.", pin),
        *[Action("e", "edit", "Edit the grid: walls, rewards, goals, starts and slip.", edit, 4)]
        * isinstance(layout, GridLayout),
        *[
            Action(
                "i",
                "ties",
                "Take the largest tied stake, the smallest, or what rounding gives.",
                next_ties,
                1,
            )
        ]
        * has_ties,
        Action(
            "w", "write", "Write the values, curves and figures to a folder.", partial(_write, lab)
        ),
    ]


def _at_once(work: Callable[[Session], object]) -> Callable[[Session], Task]:
    def job(session: Session) -> Task:
        work(session)
        yield

    return job


def _write(lab: "DebuggerScreen") -> None:
    from engine.reports.export import check_free, write_results
    from engine.reports.figures import FIGURE_FORMATS, can_draw
    from engine.runs.result import Result

    figures = FIGURE_FORMATS[0] if can_draw() else None

    def free(text: str) -> Path:
        folder = typed_path(text)
        check_free(folder, overwrite=False)
        return folder

    def write(folder: Path, session: Session) -> None:
        paths = write_results(
            folder, [Result(run) for run in session.sides[0].runs], figures=figures
        )
        lab.runner.hand_over(
            lab.tell, f"Wrote {', '.join(path.name for path in paths)} to {folder}."
        )

    def chosen(folder: Path) -> None:
        lab.runner.do(_at_once(partial(write, folder)))
        lab.tell("Writing…")

    hint = "For states.csv, curve.csv, run.toml and " + (
        "figures." if figures else "(with the figures extra installed) pictures."
    )
    name = f"{Path(lab.run_view.problem.name).stem}-{lab.setup.spec.algo}".replace(":", "-")
    lab.ask(Question("Write to the folder", hint, free, name), chosen)
