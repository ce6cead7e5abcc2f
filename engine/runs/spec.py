"""What starts a run. A result depends on its spec alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from engine.files import Source
from engine.runs.driven_moves import DrivenMove


@dataclass(frozen=True)
class RunSpec:
    """Settings are text, as typed. Those left out take the problem's defaults."""

    source: Source
    algo: str
    problem_settings: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """The algorithm's, with a learner's `seed` among them."""
    policy: Source | None = None
    """The policy to evaluate, for the algorithms that take one."""
    moves: tuple[DrivenMove, ...] = ()
    """The moves that the user made in a learner's place, in order."""

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings={**self.settings, "seed": str(seed)})
