"""The body of Step and Watch, drawn from the runs and from how they are being looked at."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from engine.arrays import NONE
from engine.debugger.run_view import Sight
from engine.evaluation.rollout import Rollout
from engine.layout import Layout
from engine.learners.learner import Experience
from engine.problems.cartpole import CartPoleLayout
from tui.render.boards.board import Board
from tui.render.boards.cartpole import draw_cart
from tui.render.boards.heatmap import Paint, Path
from tui.render.chart import MARKERS, draw_chart
from tui.render.debugger.curves import PLOTS, chart_of
from tui.render.debugger.inspector import Inspection, inspect, open_pair
from tui.render.debugger.pane_layout import CHARTS, Box, Places, arrange
from tui.render.debugger.status import at_cursor, label_among, run_table, story, where
from tui.render.debugger.views import VIEWS, View, views_of
from tui.render.palette import Look
from tui.render.text import Line

MOST_PINS = 4


@dataclass
class Viewing:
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
    _paints: dict[tuple[Sight, str, int], Paint] = field(default_factory=dict)

    def view_of(self, sight: Sight) -> View:
        return next((view for view in views_of(sight) if view.name == self.view), VIEWS[0])

    def paint(self, sight: Sight) -> Paint:
        """Kept until the run or the view changes, so that moving the cursor costs little."""
        view = self.view_of(sight)
        key = sight, view.name, (self.action or 0) * (view.name == "action")
        if key not in self._paints:
            self._paints = dict([*self._paints.items()][-1:]) | {key: view.paint(sight, key[2])}
        return self._paints[key]


def has_cart(layout: Layout) -> bool:
    return isinstance(layout, CartPoleLayout)


class LabPicture:
    def __init__(
        self,
        sights: Sequence[Sight],
        pins: Sequence[Sight],
        board: Board,
        viewing: Viewing,
        look: Look,
    ) -> None:
        self.sights, self.board, self.viewing, self.look = sights, board, viewing, look
        self.runs = [*sights, *pins][: len(MARKERS)]
        self.state = board.state(viewing.paint(sights[0]))

    def places(self, width: int, height: int) -> Places:
        rival = len(self.sights) > 1
        runs = (2 + len(self.runs)) * (len(self.runs) > 1)
        advice = not rival and bool(self.sights[0].advice)
        return arrange(width, height, self.viewing.focus, self.board.showing, rival, runs, advice)

    def states(self, places: Places) -> dict[str, list[Line]]:
        """The maps, the inspectors and the table of runs."""
        drawn = {}
        sides = zip((("map", "why"), ("rival", "rival_why")), self.sights, strict=False)
        for number, ((board, why), sight) in reversed(list(enumerate(sides))):
            inspection = self._inspection(number, places.get(why, Box(0, 0, 40, 12)))
            drawn[why] = inspection.lines
            if box := places.get(board):
                drawn[board] = self._board(number, sight, inspection, box)
        if box := places.get("runs"):
            drawn["runs"] = run_table(
                self.runs, box.width, self.look, self.viewing.view == "rollout"
            )
            if len(self.sights) > 1 and "why" not in places:
                opened = at_cursor(self.sights, self.state, box.width, self.look)
                short = len(drawn["runs"]) + len(opened) > box.height
                drawn["runs"] = drawn["runs"][short : box.height - len(opened) + short] + opened
        return drawn

    def chart(self, name: str, box: Box) -> list[Line]:
        family, viewing = self.sights[0].algorithm.family, self.viewing
        plot = PLOTS[family][(viewing.plot + CHARTS.index(name)) % len(PLOTS[family])]
        alike = [run if run.algorithm.family == family else None for run in self.runs]
        chart = chart_of(plot, alike, viewing.smooth, viewing.flip_log)
        return draw_chart(chart, box.width, box.height, self.look)

    def _name(self, number: int) -> str:
        return f"{MARKERS[number]} " * (len(self.sights) > 1)

    def _inspection(self, number: int, box: Box) -> Inspection:
        sight, viewing = self.sights[number], self.viewing
        if viewing.view == "rollout":
            rollout = sight.rollout if number else viewing.rollout
            played = len(rollout.moves) if rollout and number else viewing.played
            return Inspection(story(sight, rollout, played, box.width, box.height, self.look))
        scrolls = viewing.focus == "why"
        height = 1000 if scrolls else box.height
        found = inspect(
            sight, self.state, viewing.action, box.width, height, self.look, self._name(number)
        )
        viewing.scroll = max(0, min(viewing.scroll, len(found.lines) - box.height)) * scrolls
        return found._replace(lines=found.lines[viewing.scroll :])

    def _board(self, number: int, sight: Sight, inspection: Inspection, box: Box) -> list[Line]:
        viewing, paint = self.viewing, self.viewing.paint(sight)
        title = f"{paint.title} · {where(sight)}"
        if len(self.sights) > 1:
            title = f"{self._name(number)}{paint.title} · {label_among(sight, self.sights)}"
            differ = self.sights[0].disagrees_with(self.sights[1])
            paint = replace(paint, marks={"≠": ("they differ", differ), **paint.marks})
            other = self.sights[1 - number]
            # Values under different discounts are not in the same units.
            if other.settings["gamma"] == sight.settings["gamma"] and viewing.view_of(
                other
            ) is viewing.view_of(sight):
                paint = replace(paint, scale=paint.scale.union(viewing.paint(other).scale))
        paint = replace(paint, heading=title, lit=inspection.draws_on)
        estimate = sight.estimate
        if viewing.view == "rollout":
            rollout = sight.rollout if number else viewing.rollout
            if rollout and rollout.observations and has_cart(sight.problem.layout):
                now = min(viewing.played, len(rollout.moves)) - 1
                push = sight.problem.action_names[
                    sight.problem.choices.action[rollout.moves[now].pair]
                ]
                return draw_cart(
                    title, rollout.observations[now], push, box.width, box.height, self.look
                )
            paint = self._with_paths(paint, number, rollout)
        elif isinstance(estimate, Experience) and viewing.show_agent and estimate.clock.length:
            paint = replace(paint, agent=estimate.clock.state)
        return self.board.draw(paint, box.width, box.height, self.look)

    def _with_paths(self, paint: Paint, number: int, rollout: Rollout | None) -> Paint:
        if not rollout:
            return paint
        states = [move.state for move in rollout.moves]
        played = len(states) if number else self.viewing.played
        paths = [Path(number, states[:played])] + [
            Path(colour, [move.state for move in pin.rollout.moves])
            for colour, pin in enumerate(self.runs)
            if colour >= len(self.sights) and pin.rollout and _same_problem(pin, paint.sight)
        ]
        agent = states[played - 1] if played < len(states) else NONE
        return replace(paint, paths=paths, agent=agent, marks={})

    def next_action(self, by: int) -> int | None:
        """The one to open after the present one, among those that the state offers."""
        sight, choices = self.sights[0], self.board.problem.choices
        if self.state == NONE or not (pairs := choices.pairs_of(self.state)):
            return self.viewing.action
        opened = open_pair(sight, self.state, self.viewing.action)
        return int(choices.action[pairs[(opened - pairs.start + by) % len(pairs)]])


def _same_problem(one: Sight, other: Sight) -> bool:
    return (one.spec.source, one.spec.problem_settings) == (
        other.spec.source,
        other.spec.problem_settings,
    )
