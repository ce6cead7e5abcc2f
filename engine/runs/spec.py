"""The description of a run: its problem, algorithm, settings and the user's own moves."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from engine.errors import InputError
from engine.files import Source

if TYPE_CHECKING:
    from engine.algorithm import Algorithm

_STRETCH = re.compile(r"(\d{1,15})(?:\+(\d{1,15}))?:(\d{1,9}(?:,\d{1,9})*)", re.ASCII)


class DrivenMove(NamedTuple):
    """An action that the user chose, with the episode and the step at which it is taken."""

    episode: int
    step: int
    action: int


class Tracked(NamedTuple):
    """The state, action and reference run that curves follow. They do not affect learning."""

    state: str = ""
    action: str = ""
    reference: "RunSpec | None" = None
    """A run on the same problem, whose final estimate stands in for the exact values."""


@dataclass(frozen=True)
class RunSpec:
    """All that determines a run's result: the problem, the algorithm and their settings.

    Settings are text, as typed. Those left out take the problem's defaults.
    """

    source: Source
    algo: str
    problem_settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The algorithm's settings, including a learner's `seed`."""
    policy: Source | None = None
    """The policy to evaluate, for the algorithms that take one."""
    moves: tuple[DrivenMove, ...] = ()
    """The moves that the user made in a learner's place, in order."""
    tracked: Tracked = Tracked()  # noqa: RUF009
    unlisted: "Algorithm | None" = None
    """An algorithm that `algo` may name although the catalog lacks it. It is never stored."""

    @property
    def algorithm(self) -> "Algorithm":
        """The algorithm that `algo` names."""
        # Imported here, so that the app reads its last run without waiting for NumPy.
        from engine.catalog import algorithm_named

        if self.unlisted and self.unlisted.name == self.algo:
            return self.unlisted
        return algorithm_named(self.algo)

    def with_seed(self, seed: int) -> Self:
        # A study makes thousands, and `replace` takes three times as long.
        fields: dict[str, Any] = {**vars(self), "settings": {**self.settings, "seed": str(seed)}}
        return type(self)(**fields)


def moves_text(moves: Iterable[DrivenMove]) -> str:
    """Returns text such as `0:0,1,1/5+2:3`: each stretch is a position and the actions from it."""
    stretches: list[str] = []
    following = None
    for episode, step, action in moves:
        if (episode, step) == following:
            stretches[-1] += f",{action}"
        else:
            stretches.append(f"{episode}+{step}:{action}" if step else f"{episode}:{action}")
        following = episode, step + 1
    return "/".join(stretches)


def read_moves(text: str) -> tuple[DrivenMove, ...]:
    """Returns the moves in a text that `moves_text` wrote, in order of play."""
    moves = sorted(_each_move(text)) if text else []
    if len({(move.episode, move.step) for move in moves}) < len(moves):
        raise InputError(f"The moves {text!r} give two actions for the same moment.")
    return tuple(moves)


def _each_move(text: str) -> Iterator[DrivenMove]:
    for stretch in text.split("/"):
        if not (match := _STRETCH.fullmatch(stretch.strip())):
            raise InputError(
                f"{stretch!r} is not a list of moves. Give a position and the numbers of the "
                "actions to take from there, as in 0:0,1,1 or 5+2:3."
            )
        for step, action in enumerate(match[3].split(","), int(match[2] or 0)):
            yield DrivenMove(int(match[1]), step, int(action))
