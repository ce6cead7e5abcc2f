"""What starts a run. A result depends on its spec alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

from engine.files import Source
from engine.runs.driven_moves import DrivenMove


class Tracked(NamedTuple):
    """What a run's curves follow and compare with. It makes no difference to what is learned."""

    state: str = ""
    action: str = ""
    reference: "RunSpec | None" = None
    """A run on the same problem, whose final estimate stands in for the exact values."""


@dataclass(frozen=True)
class RunSpec:
    """Settings are text, as typed. Those left out take the problem's defaults."""

    source: Source
    algo: str
    problem_settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    settings: Mapping[str, str] = field(default_factory=dict, hash=False)
    """The algorithm's, with a learner's `seed` among them."""
    policy: Source | None = None
    """The policy to evaluate, for the algorithms that take one."""
    moves: tuple[DrivenMove, ...] = ()
    """The moves that the user made in a learner's place, in order."""
    tracked: Tracked = Tracked()  # noqa: RUF009

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings={**self.settings, "seed": str(seed)})
