"""Editing the grid that is on show. Each edit is written to a draft, and starts a new run."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from engine import catalog
from engine.debugger.position import END
from engine.errors import InputError
from engine.files import Source, typed_path, write_bytes
from engine.formats.grid_toml import grid_text
from engine.problems.grid.map import WALL, Cell, Grid
from engine.runs.spec import RunSpec
from engine.settings import Number, Setting
from tui.actions import Action
from tui.render.boards.grid import GridBoard
from tui.render.numbers import format_number
from tui.store.drafts import Draft, is_draft
from tui.widgets.dialogs import Question

if TYPE_CHECKING:
    from tui.screens.debugger.screen import DebuggerScreen

_REWARD = Setting("The reward", Number(), "", "")
_SLIP_STEP = 0.05
_USUAL_REWARD = 100.0


class Editor:
    def __init__(self, lab: "DebuggerScreen", grid: Grid) -> None:
        self._lab, self._grids = lab, [grid]
        self._saved: tuple[Grid, RunSpec] = grid, lab.setup.spec
        self._draft = Draft(lab.setup.spec.source)
        self._defaults = lab.run_view.problem.defaults
        self.active = False

    def edits(self, spec: RunSpec) -> bool:
        """Whether a run is still of this editor's grid."""
        if spec.source.content == grid_text(self.grid).encode():
            return not spec.problem_settings
        saved = self._saved[1]
        same = (spec.source, spec.problem_settings) == (saved.source, saved.problem_settings)
        return same and self.grid == self._saved[0]

    @property
    def grid(self) -> Grid:
        return self._grids[-1]

    def actions(self) -> list[Action]:
        def placing(
            key: str, name: str, help: str, edit: Callable[[int, int], Grid], rank: int
        ) -> Action:
            return Action(key, name, help, lambda: self._apply(edit(*self._cell())), rank)

        return [
            placing("w number_sign", "wall", "Build a wall, or knock one down.", self._wall, 1),
            placing("g", "goal", "Make a goal, which ends the episode.", self._goal, 1),
            placing(
                "s",
                "start",
                "Add a start. To move one, add the new and clear the old.",
                lambda r, c: self.grid.with_start(r, c),
                2,
            ),
            Action("r", "reward", "Set the reward for landing on this cell.", self._ask_reward, 1),
            placing(
                "o",
                "pit",
                "Dig a pit, which ends the episode badly.",
                lambda r, c: self.grid.with_cell(r, c, Cell(-_USUAL_REWARD, terminal=True)),
                4,
            ),
            placing(
                "x",
                "cliff",
                "Make a cliff, which sends the agent back.",
                lambda r, c: self.grid.with_cell(r, c, Cell(-_USUAL_REWARD, restart=True)),
                4,
            ),
            placing(
                "full_stop delete backspace",
                "clear",
                "Make this cell plain floor.",
                lambda r, c: self.grid.with_floor(r, c),
                2,
            ),
            Action("greater_than_sign", "slip", "Make moves slip more.", lambda: self._slip(1), 3),
            Action("less_than_sign", "grip", "Make moves slip less.", lambda: self._slip(-1), 4),
            Action("u ctrl+z", "undo", "Undo the last edit.", self._undo, 1),
            Action("S ctrl+s", "save", "Save the grid as a file.", self._ask_path, 1),
            Action("escape e", "done", "Stop editing. Unsaved edits are kept.", self._leave, 0),
        ]

    def advice(self) -> str:
        slip = format_number(self.grid.slip)
        return f"Editing at the cursor; . clears. Slip is {slip}: < and > set it."

    def _cell(self) -> tuple[int, int]:
        assert isinstance(self._lab.board, GridBoard)
        return self._lab.board.cursor[1:]

    def _leave(self) -> None:
        self.active = False

    def _wall(self, row: int, column: int) -> Grid:
        built = self.grid.map[row][column] == WALL
        return (self.grid.with_floor if built else self.grid.with_wall)(row, column)

    def _goal(self, row: int, column: int) -> Grid:
        endings = [cell for cell in self.grid.cells.values() if cell.terminal]
        best = max(endings, key=lambda cell: cell.reward or 0, default=None)
        if best is None or (best.reward or 0) < min(0, self.grid.step_reward):
            best = Cell(_USUAL_REWARD, terminal=True)
        return self.grid.with_cell(row, column, best)

    def _ask_reward(self) -> None:
        place = self._cell()
        cell = self.grid.cell_at(*place) or Cell()
        hint = (
            f"Paid for landing here, in place of a step's {format_number(self.grid.step_reward)}."
        )
        now = "" if cell.reward is None else f"{cell.reward:g}"
        self._lab.ask(
            Question("Reward", hint, _REWARD.read, now),
            lambda reward: self._apply(self.grid.with_cell(*place, cell._replace(reward=reward))),
        )

    def _slip(self, more: int) -> None:
        slip = min(max(round(self.grid.slip + more * _SLIP_STEP, 6), 0.0), 1.0)
        self._apply(replace(self.grid, slip=slip))

    def _apply(self, grid: Grid) -> None:
        if grid != self.grid:
            self._grids.append(grid)
            self._show()

    def _undo(self) -> None:
        if len(self._grids) == 1:
            raise InputError("There is nothing to undo.")
        self._grids.pop()
        self._show()

    def _show(self) -> None:
        saved_grid, saved = self._saved
        if self.grid == saved_grid and not is_draft(saved.source):
            self._draft.discard()
            self._run(saved.source, dict(saved.problem_settings))
            return
        content, before = grid_text(self.grid).encode(), self._draft.path
        try:
            path = self._draft.write(content)
        except InputError as error:
            self._run(Source(f"{Path(saved.source.title).stem}.toml", content), {})
            raise InputError(f"Save with S before you quit. {error}") from None
        self._run(Source(str(path), content), {})
        if before and path != before:
            self._lab.tell(f"{before.name} was changed elsewhere, so your edits go to {path.name}.")

    def _run(self, source: Source, problem_settings: dict[str, str]) -> None:
        def moved(spec: RunSpec) -> RunSpec:
            # A file has defaults of its own, so those of a built-in map are written out.
            algorithm = catalog.algorithm_named(spec.algo)
            tuned = {
                **self._defaults.get(algorithm.family, {}),
                **algorithm.needs,
                **self._defaults.get(spec.algo, {}),
            }
            settings = {s.name: tuned[s.name] for s in algorithm.settings if s.name in tuned}
            settings |= spec.settings
            return replace(
                spec, source=source, problem_settings=problem_settings, settings=settings
            )

        setup = self._lab.setup.restarted()
        rival = setup.rival and moved(setup.rival)
        self._lab.start(replace(setup, spec=moved(setup.spec), at=END, rival=rival))

    def _ask_path(self) -> None:
        source, warned = self._saved[1].source, set()

        def save(text: str) -> Source:
            path = typed_path(text)
            if not text or text.endswith("/"):
                raise InputError("Give the file a name.")
            with suppress(OSError):
                if path.exists() and text not in warned:
                    warned.add(text)
                    raise InputError(f"{text} exists. Press Enter again to replace it.")
            write_bytes(path, content := grid_text(self.grid).encode())
            return Source(str(path), content)

        name = Path(source.title).stem.replace(":", "-")
        hint = "A path, from the folder in which the app was started."
        self._lab.ask(Question("Save the grid", hint, save, f"{name}.toml"), self._was_saved)

    def _was_saved(self, source: Source) -> None:
        if self._draft.path != Path(source.name):
            self._draft.discard()
        self._draft = Draft(source)
        self._saved = self.grid, replace(self._saved[1], source=source, problem_settings={})
        self._run(source, {})
        self._lab.tell(f"Saved as {source.name}.")
