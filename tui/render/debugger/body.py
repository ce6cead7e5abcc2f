"""The body of Step and Watch, drawn from the runs and from how they are being looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engine.arrays import NONE
from engine.debugger.run_view import RunView
from engine.evaluation.rollout import Rollout
from engine.layout import Layout
from engine.learners.estimate import LearnerEstimate
from engine.problems.cartpole import CartPoleLayout
from tui.render.boards.board import Board
from tui.render.boards.cartpole import draw_cart
from tui.render.boards.heatmap import Heatmap, Path
from tui.render.chart import MARKERS, draw_chart
from tui.render.debugger.curves import PLOTS, chart_of
from tui.render.debugger.inspector import Inspection, inspect, open_pair
from tui.render.debugger.pane_layout import CHARTS, Box, Places, arrange
from tui.render.debugger.run_tables import at_cursor, run_table, story
from tui.render.debugger.status import label_among, where
from tui.render.debugger.views import VIEWS, View, views_of
from tui.render.palette import Palette
from tui.render.text import Line

MAX_PINS = 4


@dataclass
class ViewState:
    view: str = "value"
    focus: str = "all"
    plot: int = 0
    smooth: bool = True
    flip_log: bool = False
    action: int | None = None
    """The one that is open in the inspector. By default, the policy's."""
    scroll: int = 0
    """Of the inspector, at full height."""
    show_agent: bool = True
    rollout: Rollout | None = None
    played: int = 0
    """How many of the rollout's moves have been shown."""
    _paints: dict[tuple[RunView, str, int], Heatmap] = field(default_factory=dict)

    def view_of(self, run_view: RunView) -> View:
        return next((view for view in views_of(run_view) if view.name == self.view), VIEWS[0])

    def paint(self, run_view: RunView) -> Heatmap:
        """Kept until the run or the view changes, so that moving the cursor costs little."""
        view = self.view_of(run_view)
        key = run_view, view.name, (self.action or 0) * (view.name == "action")
        if key not in self._paints:
            self._paints = dict([*self._paints.items()][-1:]) | {key: view.paint(run_view, key[2])}
        return self._paints[key]


def has_cart(layout: Layout) -> bool:
    return isinstance(layout, CartPoleLayout)


class DebuggerBody:
    def __init__(
        self,
        run_views: Sequence[RunView],
        pins: Sequence[RunView],
        board: Board,
        viewing: ViewState,
        palette: Palette,
    ) -> None:
        self.run_views, self.board, self.viewing, self.palette = run_views, board, viewing, palette
        self.runs = [*run_views, *pins][: len(MARKERS)]
        self.state = board.state(viewing.paint(run_views[0]))

    def places(self, width: int, height: int) -> Places:
        rival = len(self.run_views) > 1
        runs = (2 + len(self.runs)) * (len(self.runs) > 1)
        advice = not rival and bool(self.run_views[0].advice)
        return arrange(width, height, self.viewing.focus, self.board.showing, rival, runs, advice)

    def states(self, places: Places) -> dict[str, list[Line]]:
        """The maps, the inspectors and the table of runs."""
        drawn = {}
        sides = zip((("map", "why"), ("rival", "rival_why")), self.run_views, strict=False)
        for number, ((board, why), run_view) in reversed(list(enumerate(sides))):
            inspection = self._inspection(number, places.get(why, Box(0, 0, 40, 12)))
            drawn[why] = inspection.lines
            if box := places.get(board):
                drawn[board] = self._board(number, run_view, inspection, box)
        if box := places.get("runs"):
            drawn["runs"] = run_table(
                self.runs, box.width, self.palette, self.viewing.view == "rollout"
            )
            if len(self.run_views) > 1 and "why" not in places:
                opened = at_cursor(self.run_views, self.state, box.width, self.palette)
                short = len(drawn["runs"]) + len(opened) > box.height
                drawn["runs"] = drawn["runs"][short : box.height - len(opened) + short] + opened
        return drawn

    def chart(self, name: str, box: Box) -> list[Line]:
        family, viewing = self.run_views[0].algorithm.family, self.viewing
        plot = PLOTS[family][(viewing.plot + CHARTS.index(name)) % len(PLOTS[family])]
        alike = [run if run.algorithm.family == family else None for run in self.runs]
        chart = chart_of(plot, alike, viewing.smooth, viewing.flip_log)
        return draw_chart(chart, box.width, box.height, self.palette)

    def _name(self, number: int) -> str:
        return f"{MARKERS[number]} " * (len(self.run_views) > 1)

    def _inspection(self, number: int, box: Box) -> Inspection:
        run_view, viewing = self.run_views[number], self.viewing
        if viewing.view == "rollout":
            rollout = run_view.rollout if number else viewing.rollout
            played = len(rollout.moves) if rollout and number else viewing.played
            return Inspection(story(run_view, rollout, played, box.width, box.height, self.palette))
        scrolls = viewing.focus == "why"
        height = 1000 if scrolls else box.height
        found = inspect(
            run_view,
            self.state,
            viewing.action,
            box.width,
            height,
            self.palette,
            self._name(number),
        )
        viewing.scroll = max(0, min(viewing.scroll, len(found.lines) - box.height)) * scrolls
        return found._replace(lines=found.lines[viewing.scroll :])

    def _board(
        self, number: int, run_view: RunView, inspection: Inspection, box: Box
    ) -> list[Line]:
        viewing, paint = self.viewing, self.viewing.paint(run_view)
        title = f"{paint.title} · {where(run_view)}"
        if len(self.run_views) > 1:
            title = f"{self._name(number)}{paint.title} · {label_among(run_view, self.run_views)}"
            differ = self.run_views[0].disagrees_with(self.run_views[1])
            paint = replace(paint, marks={"≠": ("they differ", differ), **paint.marks})
            other = self.run_views[1 - number]
            # Values under different discounts are not in the same units.
            if other.settings["gamma"] == run_view.settings["gamma"] and viewing.view_of(
                other
            ) is viewing.view_of(run_view):
                paint = replace(paint, scale=paint.scale.union(viewing.paint(other).scale))
        paint = replace(paint, heading=title, lit=inspection.draws_on)
        estimate = run_view.estimate
        if viewing.view == "rollout":
            rollout = run_view.rollout if number else viewing.rollout
            if rollout and rollout.observations and has_cart(run_view.problem.layout):
                now = min(viewing.played, len(rollout.moves)) - 1
                push = run_view.problem.action_names[
                    run_view.problem.choices.action[rollout.moves[now].pair]
                ]
                return draw_cart(
                    title, rollout.observations[now], push, box.width, box.height, self.palette
                )
            paint = self._with_paths(paint, number, rollout)
        elif isinstance(estimate, LearnerEstimate) and viewing.show_agent and estimate.clock.length:
            paint = replace(paint, agent=estimate.clock.state)
        return self.board.draw(paint, box.width, box.height, self.palette)

    def _with_paths(self, paint: Heatmap, number: int, rollout: Rollout | None) -> Heatmap:
        if not rollout:
            return paint
        states = [move.state for move in rollout.moves]
        played = len(states) if number else self.viewing.played
        paths = [Path(number, states[:played])] + [
            Path(colour, [move.state for move in pin.rollout.moves])
            for colour, pin in enumerate(self.runs)
            if colour >= len(self.run_views) and pin.rollout and _same_problem(pin, paint.run_view)
        ]
        agent = states[played - 1] if played < len(states) else NONE
        return replace(paint, paths=paths, agent=agent, marks={})

    def next_action(self, by: int) -> int | None:
        """The one to open after the present one, among those that the state offers."""
        run_view, choices = self.run_views[0], self.board.problem.choices
        if self.state == NONE or not (pairs := choices.pairs_of(self.state)):
            return self.viewing.action
        opened = open_pair(run_view, self.state, self.viewing.action)
        return int(choices.action[pairs[(opened - pairs.start + by) % len(pairs)]])


def _same_problem(one: RunView, other: RunView) -> bool:
    return (one.spec.source, one.spec.problem_settings) == (
        other.spec.source,
        other.spec.problem_settings,
    )
