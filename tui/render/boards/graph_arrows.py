"""The arrows between a row of boxes. Those to the right run above it, and the others below."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE
from engine.model import Model
from tui.render.boards.canvas import Canvas, Strokes
from tui.render.boards.colours import Ink
from tui.render.numbers import short

BOX_ROWS = 6


class Arrow(NamedTuple):
    source: int
    target: int
    probability: float
    reward: float

    @property
    def probability_text(self) -> str:
        return short(self.probability, 3) if self.probability >= 0.005 else "≈0"

    @property
    def reward_text(self) -> str:
        if not self.reward:
            return ""
        return ("+" if self.reward > 0 else "") + short(self.reward, 4)


def arrows_of(model: Model, state: int, pair: int) -> Iterator[Arrow]:
    """Yields one arrow for each state that a pair may lead to, with its mean reward."""
    outcomes = np.array(model.outcomes_of(pair) if pair != NONE else (), np.intp)
    for target in np.unique(model.next_state[outcomes]).tolist():
        same = outcomes[model.next_state[outcomes] == target]
        reward = np.average(model.reward[same], weights=model.probability[same])
        yield Arrow(state, target, float(model.probability[same].sum()), float(f"{reward:.12g}"))


def _lanes(arrows: Sequence[Arrow]) -> dict[Arrow, int]:
    """Gives each arrow the lane nearest to the states that is free along its length.

    Arrows from one state share a lane. Lanes count from 1 above the boxes, and from −1 below.
    """
    fans = defaultdict(list)
    for arrow in arrows:
        fans[arrow.source, 1 if arrow.target > arrow.source else -1].append(arrow)
    gaps = {
        fan: {gap for arrow in members for gap in range(*sorted(arrow[:2]))}
        for fan, members in fans.items()
    }
    lanes: dict[Arrow, int] = {}
    taken: dict[int, set[int]] = defaultdict(set)
    for fan in sorted(fans, key=lambda fan: len(gaps[fan])):
        _, way = fan
        lane = next(lane for lane in count(way, way) if not taken[lane] & gaps[fan])
        taken[lane] |= gaps[fan]
        lanes |= dict.fromkeys(fans[fan], lane)
    return lanes


def rows_around(arrows: Sequence[Arrow], tight: bool) -> tuple[int, int]:
    """Returns the rows that arrows take above the boxes, and below them.

    Unless `tight`, each lane has a second row for long rewards, and arrowheads have their own.
    """
    lanes = [0, *_lanes(arrows).values()]
    above, below = (n if tight or not n else 2 * n + 1 for n in (max(lanes), -min(lanes)))
    return above, below


def draw_arrows(
    canvas: Canvas, arrows: Sequence[Arrow], left: int, top: int, pitch: int, tight: bool
) -> None:
    """Draws arrows between boxes that begin at `left` and `top`, and are `pitch` apart."""
    strokes, labels = Strokes(), []
    for arrow, lane in _lanes(arrows).items():
        way = 1 if lane > 0 else -1
        start = left + arrow.source * pitch + pitch // 2 + way
        end = left + arrow.target * pitch + pitch // 2 - way
        edge = top if lane > 0 else top + BOX_ROWS - 1
        y, head = (edge - lane, edge) if tight else (edge - 2 * lane, edge - way)
        strokes.add([(start, edge), (start, y), (end, y), (end, head)], Ink.SOFT)
        # The label goes over the last gap, where no other arrow of the same source has one.
        middle = end - way * (pitch - 2) // 2
        probability, reward = arrow.probability_text, arrow.reward_text
        if reward and len(probability + reward) + 4 > pitch:
            if not tight:
                labels.append((middle - len(reward) // 2, y - way, reward, Ink.ROUTE))
            reward = ""
        text = " ".join(filter(None, (probability, reward)))
        x = middle - len(text) // 2
        labels += [
            (start, edge, "┴" if lane > 0 else "┬", Ink.SOFT),
            (end, head, "▼" if lane > 0 else "▲", Ink.TEXT),
            (x - 1, y, f" {text} ", Ink.TEXT) if len(text) + 6 <= pitch else (x, y, text, Ink.TEXT),
            (x + len(text) - len(reward), y, reward, Ink.ROUTE),
        ]
    strokes.draw(canvas)
    for label in labels:
        canvas.write(*label)
