"""The keys of Step and Watch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from engine.arrays import NONE
from engine.errors import InputError
from engine.layout import LineLayout
from engine.problems.grid_world import GridLayout
from engine.session import Job, Session, Unit
from engine.sight import END, Position, read_position
from tui.actions import Action
from tui.render.arrangement import FOCUSES
from tui.render.boards.sheets import SheetBoard
from tui.render.boards.table import TableBoard
from tui.render.curves import PLOTS
from tui.render.views import views_of
from tui.screens.choosers import choose_algorithm, choose_problem, choose_rival
from tui.screens.dialogs import Option, Picker, Question
from tui.screens.editor import Editor
from tui.screens.form import run_form
from tui.speeds import WORDS, shifted

if TYPE_CHECKING:
    from tui.screens.lab import Lab

_TIES: tuple[tuple[str, dict[str, str]], ...] = (
    ("Of tied stakes, it takes the largest.", {"ties": "largest"}),
    (
        "With a tie tolerance of 0, rounding picks the stake.",
        {"ties": "smallest", "tie_tolerance": "0"},
    ),
    ("Of tied stakes, it takes the smallest.", {}),
)


def lab_actions(lab: "Lab") -> list[Action]:
    """Keys that move the run work from the first moment: their orders wait their turn."""
    problem = Action(
        "p", "problem", "Choose another problem, or open a file.", partial(choose_problem, lab), 2
    )
    if not lab.frame:
        return [*_running(lab), problem]
    others = [*_running(lab), *_looking(lab), *_on_board(lab), problem, *_changing(lab)]
    if not (lab.editor and lab.editor.active):
        return others
    editing = lab.editor.actions()
    taken = {key for action in editing for key in action.keys.split()}
    return editing + [replace(a, rank=None) for a in others if not taken & set(a.keys.split())]


def _running(lab: "Lab") -> list[Action]:
    runner, words = lab.runner, WORDS[lab.family]
    busy = runner.running or bool(lab.frame and lab.frame.travelling)

    def run() -> None:
        if lab.frame and lab.frame.finished and runner.idle:
            lab.tell("The run is over. Press r to start it again, or b to go back.")
        else:
            runner.play()

    def step(unit: Unit, number: int) -> None:
        lab.unit = unit
        runner.step(unit, number)

    def go_to(position: Position) -> None:
        lab.unit = "round"
        runner.do(lambda session: session.go_to(position))

    def ask_where() -> None:
        hint = f"The number of {words['round']}s to have done, or end."
        lab.ask(Question(f"Go to {words['round']}", hint, read_position), go_to)

    def shift(by: int) -> None:
        snapshot = lab.frame and lab.sight.snapshot
        done = (snapshot.ticks, snapshot.rounds) if snapshot else (0, 0)
        runner.speed = shifted(runner.speed, by, lab.family, *done)
        if not runner.running:
            lab.tell(
                f"Space will run at {runner.speed.name(lab.family)}.".replace("at flat", "flat")
            )

    return [
        Action("space", "pause", "Pause.", runner.pause, 0)
        if busy
        else Action("space", "run", "Run, or pause.", run, 0),
        Action(
            "n",
            "step",
            f"Step on by one {words['round']}.",
            partial(step, "round", 1),
            1 + 3 * busy,
        ),
        Action(
            "m",
            words["tick"],
            f"Step on by one {words['tick']}, and open it.",
            partial(step, "tick", 1),
            4,
        ),
        Action(
            "b",
            "back",
            f"Step back, by a {words['round']} or, after m, a {words['tick']}.",
            lambda: step(lab.unit, -1),
            1 + 3 * busy,
        ),
        Action(
            "plus equals_sign",
            "faster",
            "Run faster, up to flat out.",
            partial(shift, 1),
            6 - 5 * busy,
        ),
        Action(
            "minus",
            "slower",
            f"Run slower, down to single {words['tick']}s.",
            partial(shift, -1),
            7 - 6 * busy,
        ),
        Action("r", "reset", "Go back to the start.", partial(go_to, Position()), 6),
        Action("g", "go to", f"Jump back or on to any {words['round']}.", ask_where, 7),
        Action("G end", "finish", "Jump to the end of the run.", partial(go_to, END)),
    ]


def _looking(lab: "Lab") -> list[Action]:
    viewing, plots = lab.viewing, PLOTS[lab.family]
    views = views_of(lab.sight)

    def next_view() -> None:
        view = views[(views.index(viewing.view_of(lab.sight)) + 1) % len(views)]
        lab.show_view(view.name)
        lab.tell(f"{view.summary} V lists the views.")

    def pick_view() -> None:
        options = [Option(view.name, view.summary, view.name) for view in views]
        lab.ask(Picker("View", options, viewing.view), lab.show_view)

    def show_plot(number: int) -> None:
        viewing.plot = number % len(plots)
        lab.tell(f"{plots[viewing.plot].summary} C lists the curves.")

    def pick_plot() -> None:
        options = [Option(plot.title, plot.summary, number) for number, plot in enumerate(plots)]
        lab.ask(Picker("Curve", options, viewing.plot), show_plot)

    def next_focus() -> None:
        names = list(FOCUSES)
        viewing.focus = names[(names.index(viewing.focus) + 1) % len(names)]
        lab.tell(f"{FOCUSES[viewing.focus]} Press f for the next layout.")

    def flip(name: str, told: tuple[str, str]) -> None:
        setattr(viewing, name, not getattr(viewing, name))
        lab.tell(told[getattr(viewing, name)])

    smoothing = partial(flip, "smooth", ("Curves are as measured.", "Noisy curves are smoothed."))
    logarithm = partial(
        flip,
        "flip_log",
        ("Time is on its usual axis.", "Time's axis is switched between plain and log."),
    )
    return [
        Action(
            "v", "view", "Next view: policy, action values, error, visits and more.", next_view, 1
        ),
        Action("V", "views", "List the views.", pick_view),
        Action(
            "enter",
            "rollout",
            "Play an episode with the present policy.",
            partial(lab.show_view, "rollout"),
            3 if lab.sight.problem.caveat else 8,
        ),
        Action("c", "curve", "Next curve.", lambda: show_plot(viewing.plot + 1), 5),
        Action("C", "curves", "List the curves.", pick_plot),
        Action(
            "f",
            "layout",
            "Give the whole screen to the map, the sums or the curves.",
            next_focus,
            5,
        ),
        *[Action("S", "smooth", "Smooth the noisy curves, or stop.", smoothing)]
        * (lab.family == "learner"),
        Action("L", "log", "Put the curves' time on a log axis, or take it off.", logarithm),
    ]


def _on_board(lab: "Lab") -> list[Action]:
    board, viewing = lab.board, lab.viewing
    assert board

    def open_action(by: int) -> None:
        viewing.action = lab.picture().next_action(by)

    def page(down: int) -> None:
        if viewing.focus == "why":
            viewing.scroll += 10 * down
        else:
            board.move(10 * down, 0)

    def back_to_turn() -> None:
        if (state := lab.picture().state) == NONE or not board.problem.choices.pairs_of(state):
            raise InputError("There is no arrow under the cursor.")
        lab.unit = "round"

        def job(session: Session) -> Job:
            if session.sides[0].run.problem is board.problem:  # Another may have opened since.
                yield from session.back_to_turn(state)

        lab.runner.do(job)
        lab.tell(
            f"The arrow at {board.problem.state_names[state]} last turned in this "
            f"{WORDS[lab.family]['round']}. Press b to see it before, and n after."
        )

    def move(down: int, right: int) -> None:
        board.move(down, right)
        viewing.action = viewing.action if viewing.view == "action" else None

    ways = {"up k": (-1, 0), "down j": (1, 0), "left h": (0, -1), "right l": (0, 1)}
    why = "to see why a state has its value and its arrow"
    actions = [
        *(
            Action(
                keys, "cursor", f"Move the cursor {keys.split()[0]}, {why}.", partial(move, *way)
            )
            for keys, way in ways.items()
        ),
        Action(
            "t",
            "turned",
            "Go back to where the arrow under the cursor last turned.",
            back_to_turn,
            5,
        ),
        Action(
            "tab",
            "action",
            "Open the next action's sum, and light up what it draws on.",
            partial(open_action, 1),
        ),
        Action("shift+tab", "action", "Open the action before.", partial(open_action, -1)),
        Action(
            "pagedown",
            "page down",
            "Move far down, or scroll the full-height inspector.",
            partial(page, 1),
        ),
        Action(
            "pageup",
            "page up",
            "Move far up, or scroll the full-height inspector.",
            partial(page, -1),
        ),
    ]
    if isinstance(board, TableBoard):
        actions.append(
            Action("o", "sort", "Sort the table by the next column.", board.sort_next, 1)
        )
    if isinstance(board, SheetBoard):
        actions += [
            Action(
                "z",
                "zoom in",
                "Zoom in on the map. It scrolls with the cursor.",
                partial(board.zoom_by, 1),
            ),
            Action("Z", "zoom out", "Zoom out.", partial(board.zoom_by, -1)),
        ]
        actions += [
            Action(
                "right_square_bracket",
                "slice",
                "Turn the dial above the map, to see another slice.",
                partial(board.turn_dial, 1),
                4,
            ),
            Action(
                "left_square_bracket",
                "slice back",
                "Turn the dial back.",
                partial(board.turn_dial, -1),
            ),
            Action("d", "dial", "Choose the next dial.", board.next_dial, 4),
        ] * bool(board.dials)
    return actions


def _changing(lab: "Lab") -> list[Action]:
    layout = lab.sight.problem.layout

    def settings() -> None:
        lab.app.push_screen(run_form(lab.setup, lab.sight.problem, lab.start))

    def pin() -> None:
        lab.runner.do(
            _at_once(lambda session: lab.runner.hand_over(lab.pin, session.sides[0].keepsake()))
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

    has_ties = isinstance(layout, LineLayout) and "ties" in lab.sight.settings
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


def _at_once(work: Callable[[Session], object]) -> Callable[[Session], Job]:
    def job(session: Session) -> Job:
        work(session)
        yield

    return job


def _write(lab: "Lab") -> None:
    from engine.export import check_free, write_results
    from engine.result import Result

    figures = "png" if find_spec("matplotlib") else None

    def free(text: str) -> Path:
        folder = Path(text).expanduser() if text.startswith("~/") else Path(text)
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
    name = f"{Path(lab.sight.problem.name).stem}-{lab.setup.spec.algo}".replace(":", "-")
    lab.ask(Question("Write to the folder", hint, free, name), chosen)
