"""Turning γ, slip, the step reward, α and ε, with the keys or the mouse."""

from collections.abc import Sequence
from functools import partial

from engine.algorithm import GAMMA
from engine.debugger.dial_marks import MAX_MARKS, MAX_STATES, Search, past_next, search_along
from engine.debugger.dials import Dial, dials_of, turned
from engine.debugger.position import END
from engine.debugger.session import Setup
from engine.errors import InputError
from engine.evaluation.breakpoints import Sensitivity
from tui.actions import Action
from tui.render.debugger.controls import dial_rows, sliders_of
from tui.render.debugger.status import describe_return
from tui.render.reports.breakpoints import describe_crossing, describe_marks
from tui.render.text import Line
from tui.screens.debugger.feature import Context, Mode
from tui.workers.dial_marks import MarkFinder

_ROOMY_WIDTH, _ROOMY_HEIGHT = 130, 36
"""From this size on, the dials are always in view."""


class Dials(Mode):
    name = "dials"
    group = "Hands on"
    controls_title = "Dials"
    _chosen = "gamma"
    _held = False
    """Whether the mouse went down on the chosen dial's track."""
    _route_before: Sequence[int] = ()
    """The route on the map before the last key or drag that turned a dial."""
    _turned_to: Setup | None = None
    """The run and the position that the last turn asked for."""

    _crossing = ""
    """What changed at the mark that the last turn went past."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._found: tuple[object, list[Dial]] = None, []
        """The spec and the problem whose dials were last found, and those dials."""
        self.finder = MarkFinder(self.run.runner, self._marks_found)

    def enter(self) -> None:
        if not self._dials:
            raise InputError("This run has no setting that a dial turns.")
        if not self.active:
            self._turned_to = None
        super().enter()
        self._look_for_marks()

    def leave(self) -> None:
        super().leave()
        self._crossing = ""
        self._look_for_marks()

    def save(self) -> None:
        self.leave()

    def performed(self, action: Action) -> None:
        self._look_for_marks()

    def frame_arrived(self, moved: bool) -> None:
        if self.active and not self._dials:
            self.leave()
        self._look_for_marks()

    def _look_for_marks(self) -> None:
        if self.run.frame and not (self.active and self.run.opening):
            problem = self.run.view.problem
            is_small = problem.choices.states <= MAX_STATES
            self.finder.want(self._search if is_small else None, problem)

    def _marks_found(self) -> None:
        self._look_for_marks()
        self.host.redraw()

    @property
    def _search(self) -> Search | None:
        """The search along the chosen dial: for the whole policy or, failing that, one state."""
        view = self.run.view
        if not (self.active and self._dials) or view.answers_hidden:
            return None
        search = search_along(self._dial, view.spec, view.problem, view.settings[GAMMA.name])
        whole = search and self.finder.found.get(search)
        if not (search and isinstance(whole, Sensitivity) and len(whole.breakpoints) > MAX_MARKS):
            return search
        viewer, problem = self.viewer, view.problem
        state = viewer.board.state_at_cursor(viewer.state.board_view, viewer.state.heatmap(view))
        if state < 0 or len(problem.choices.pairs_of(state)) < 2:
            state = int(problem.model.start.argmax())
        return search._replace(state=problem.state_names[state])

    @property
    def _marks(self) -> Sensitivity | None:
        found = (search := self._search) and self.finder.found.get(search)
        return found if isinstance(found, Sensitivity) else None

    @property
    def _about_marks(self) -> str:
        if marks := self._marks:
            return describe_marks(marks)
        if not (search := self._search):
            return ""
        if self.run.view.problem.choices.states > MAX_STATES:
            return f"Marks are found for up to {MAX_STATES:,} states. Use solve --vary."
        return str(self.finder.found.get(search, "Looking for where the best policy changes…"))

    def _turn_past_mark(self, up: bool) -> None:
        if not ((marks := self._marks) and marks.breakpoints):
            raise InputError(self._about_marks)
        if not (found := past_next(marks, self._dial.value, up)):
            raise InputError(f"There is no mark {'above' if up else 'below'} this value.")
        self._route_before = self._route
        self._set(found[1])
        self._crossing = describe_crossing(found[0], up)

    @property
    def _route(self) -> Sequence[int]:
        return self.viewer.state.heatmap(self.run.view).route

    @property
    def _dials(self) -> list[Dial]:
        """The dials of the run that was last asked for, so that a knob never lags."""
        run = self.run
        same_problem = run.setup.spec.source == run.view.spec.source
        asked = run.setup.spec if same_problem else run.view.spec, run.view.problem
        if asked != self._found[0]:
            self._found = asked, dials_of(*asked)
        return self._found[1]

    @property
    def _dial(self) -> Dial:
        dials = self._dials
        return next((dial for dial in dials if dial.name == self._chosen), dials[0])

    def actions(self) -> list[Action]:
        if not self.active:
            if not self._dials:
                return []
            help = "Turn γ (gamma), slip, the step reward, α (alpha) or ε (epsilon), and watch."
            return [Action("o", "dials", help, self.enter, 2, synonyms="sliders knobs")]
        past = "Turn the dial just past the next value {} where the best policy changes."
        to_marks = [
            Action(
                "right_square_bracket",
                "next mark",
                past.format("above"),
                partial(self._turn_past_mark, True),
                1,
            ),
            Action(
                "left_square_bracket",
                "previous mark",
                past.format("below"),
                partial(self._turn_past_mark, False),
            ),
        ]
        return [
            Action("left h", "less", "Turn the dial down.", partial(self._turn, up=False), 0),
            Action("right l", "more", "Turn the dial up.", partial(self._turn, up=True), 0),
            Action("down j tab", "next dial", "Choose the next dial.", partial(self._choose, 1), 0),
            Action(
                "up k shift+tab",
                "previous dial",
                "Choose the dial before.",
                partial(self._choose, -1),
            ),
            *(to_marks if self._search else ()),
            Action("u backspace", "default", "Put the dial back at its default.", self._reset, 1),
            Action("escape o", "done", "Leave the dials as they are.", self.leave, 0),
        ]

    def _choose(self, by: int) -> None:
        names = [dial.name for dial in self._dials]
        self._chosen = names[(names.index(self._dial.name) + by) % len(names)]
        self._crossing = ""

    def _turn(self, up: bool) -> None:
        self._route_before = self._route
        self._set(self._dial.next_stop(up))

    def _reset(self) -> None:
        self._route_before = self._route
        self._set(None)

    def _set(self, text: str | None) -> None:
        run, dial, self._crossing = self.run, self._dial, ""
        if text == dial.text:
            return
        setup = turned(run.setup, run.view.problem, dial, text)
        # A planner that has not begun shows nothing that could change, so it is solved.
        unstarted = not (run.view.algorithm.learns or any(setup.at) or run.runner.running)
        run.rerun(setup, END if unstarted else None)
        self._turned_to = run.setup

    @property
    def _has_changed_route(self) -> bool:
        """Whether the map shows the result of the last turn, with another route than before it."""
        view, asked = self.run.view, self._turned_to
        if not asked or view.spec != asked.spec:
            return False
        arrived = view.position == asked.at or (view.snapshot.finished and view.position < asked.at)
        before, now = list(self._route_before), list(self._route)
        return arrived and bool(before and now) and before != now

    def sentences(self) -> list[str]:
        view, help, marks = self.run.view, self._dial.setting.help, self._about_marks
        if self._crossing and self._marks:
            said = [self._crossing, describe_return(view) if view.snapshot.ticks else ""]
        elif view.snapshot.ticks and self._has_changed_route:
            said = ["The route has changed.", describe_return(view), marks, help]
        elif (found := self._marks) and (found.breakpoints or found.state) and view.snapshot.ticks:
            said = [marks, describe_return(view), help]
        elif view.snapshot.ticks and self.finder.wanted:
            said = [help, marks, describe_return(view)]
        elif view.snapshot.ticks:
            said = [help, describe_return(view), marks]
        elif view.algorithm.learns:
            said = [help, marks, "Turn it with ← and →. Space runs, and G finishes."]
        else:
            said = [help, marks, "Turn it with ← and →, or drag it."]
        return said

    def controls(self, width: int) -> list[Line]:
        room = self.host.room
        roomy = room.width >= _ROOMY_WIDTH and room.height >= _ROOMY_HEIGHT
        state = self.viewer.state
        if not self._dials or not (
            self.active or (roomy and state.focus == "all" and "dials" in state.panels)
        ):
            return []
        chosen = self._dial.name if self.active else ""
        marks = [each.at for each in found.breakpoints] if (found := self._marks) else []
        return dial_rows(self._dials, chosen, width, self.host.palette, marks)

    def clicked(self, pane: str, x: int, y: int) -> Action | None:
        if pane != "controls":
            return None
        return Action.unbound("dial", partial(self._grab, x, y))

    def dragged(self, pane: str, x: int, y: int) -> Action | None:
        if not (self.active and self._held and pane == "controls"):
            return None
        return Action.unbound("dial", partial(self._slide, x))

    def wheeled(self, pane: str, down: int) -> Action | None:
        if not (self.active and pane == "controls"):
            return None
        return Action.unbound("dial", partial(self._turn, up=down < 0))

    def _grab(self, x: int, y: int) -> None:
        """Chooses the dial under the mouse, and moves its knob if the mouse is on its track."""
        dials, self._held = self._dials, False
        for dial, slider in zip(
            dials, sliders_of(dials, self.viewer.state.control_width), strict=True
        ):
            if slider.row == y and x in slider.columns:
                self.enter()
                self._chosen, self._held = dial.name, x in slider.track
        if self._held:
            self._route_before = self._route
            self._slide(x)

    def _slide(self, x: int) -> None:
        dials, dial = self._dials, self._dial
        slider = sliders_of(dials, self.viewer.state.control_width)[dials.index(dial)]
        self._set(dial.stops[slider.stop_at(x, len(dial.stops))])
