"""What a learner believes at one moment, and how it got there."""

from dataclasses import dataclass
from typing import NamedTuple

from engine.algorithm import Estimate
from engine.arrays import Counts
from engine.learners.agent import AgentState, LastUpdate


class Wording(NamedTuple):
    """How to read a rule's update aloud."""

    formula: str
    future: str
    """What the number that γ multiplies is."""
    aside: str = ""
    """A template for `LastUpdate.aside`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnerEstimate(Estimate):
    visits: Counts
    updates: Counts
    """By pair, or by state where there is no `q`."""
    clock: AgentState
    last: LastUpdate
    episodes: int
    gamma: float
    epsilon: float
    """Averaged over visits, if it depends on them."""
    wording: Wording
    gave_up: bool
    """Whether it stopped at `max_steps`, with episodes left to play."""
