"""A grid of bins, beside a picture of the world that the bins stand for."""

from itertools import zip_longest

import numpy as np

from engine.arrays import NONE, Floats
from engine.problems.discretizer import BinsLayout
from tui.render.boards.grid.board import GridBoard
from tui.render.boards.grid.viewport import Viewport
from tui.render.boards.heatmap import Heatmap
from tui.render.boards.view import BoardView, Size
from tui.render.palette import Palette
from tui.render.text import Line, centred, fitted, flowed, heading, line

_MIN_WIDTH = 20
_MIN_TABLE_WIDTH = 18
_MIN_ROWS = 4


class SceneBoard(GridBoard):
    animates = True

    def picture(self, observation: Floats, action: int, size: Size, palette: Palette) -> list[Line]:
        """Returns the world in at most this size. The action may be NONE."""
        raise NotImplementedError

    def readings(self, observation: Floats) -> list[str]:
        raise NotImplementedError

    def scene_width(self, medium: str, width: int) -> int:
        """The picture takes a third of the width, if the table can spare it."""
        scene = max(_MIN_WIDTH, width // 3)
        return 0 if medium == "print" or width - scene < _MIN_TABLE_WIDTH else scene

    def with_scene(
        self,
        lines: list[Line],
        heatmap: Heatmap,
        view: BoardView,
        viewport: Viewport,
        palette: Palette,
    ) -> list[Line]:
        room = viewport.room
        if room.width == viewport.size.width:
            return lines
        size = Size(viewport.size.width - room.width - 1, room.height)
        observation, action, caption = self._moment(heatmap, view)
        words = [[*line((caption, palette.strong))], *self._words(observation, size, palette)]
        scene = self._scene(observation, action, words, size, palette)
        rows = zip_longest(lines[room.top :], scene)
        beside = (fitted(cells or [], room.width + 1) + (drawn or []) for cells, drawn in rows)
        return [*lines[: room.top], *beside]

    def preview(self, heatmap: Heatmap, size: Size, palette: Palette) -> list[Line]:
        observation, action, _ = self._moment(heatmap, self.first_view())
        return self._scene(observation, action, [], size, palette)

    def draw_move(
        self, title: str, observation: Floats, action: int, size: Size, palette: Palette
    ) -> list[Line]:
        size = Size(size.width, size.height - 1)
        words = self._words(observation, size, palette)
        scene = self._scene(observation, action, words, size, palette)
        return [heading(title, size.width, palette), *scene]

    def _moment(self, heatmap: Heatmap, view: BoardView) -> tuple[Floats, int, str]:
        """Returns the agent's observation and action, or else those of the cursor's state."""
        run_view, layout = heatmap.run_view, self.layout
        assert isinstance(layout, BinsLayout)
        if run_view.observation is not None and run_view.agent_state != NONE:
            return run_view.observation, heatmap.shown_actions.item(run_view.agent_state), "Agent"
        state = self.state_at_cursor(view, heatmap)
        held = zip(layout.bins.variables, layout.bins.of(state), strict=True)
        centres = [variable.edges[number : number + 2].mean() for variable, number in held]
        return np.array(centres), heatmap.shown_actions.item(state), "At the cursor"

    def _words(self, observation: Floats, size: Size, palette: Palette) -> list[Line]:
        texts = (text.replace("-", "−") for text in self.readings(observation))
        return flowed((line((text, palette.muted)) for text in texts), size.width)

    def _scene(
        self, observation: Floats, action: int, words: list[Line], size: Size, palette: Palette
    ) -> list[Line]:
        """Returns the picture over some words, in the middle of a size."""
        rows = [centred([row], size.width)[0] for row in words]
        room = Size(size.width, size.height - len(words) - 1)
        if room.height >= _MIN_ROWS and room.width >= _MIN_WIDTH - 1:
            rows = [*self.picture(observation, action, room, palette), [], *rows]
        return [*([] for _ in range((size.height - len(rows)) // 2)), *rows][: size.height]
