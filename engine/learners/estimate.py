"""What a learner believes at one moment, and how it got there."""

from collections.abc import Mapping
from dataclasses import dataclass

from engine.algorithm import Estimate
from engine.arrays import Counts, Floats
from engine.learners.agent import AgentState
from engine.learners.record import LastUpdate, Wording
from engine.model import StateActions


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnerEstimate(Estimate):
    visits: Counts
    updates: Counts
    """By pair, or by state where there is no `q`."""
    clock: AgentState
    last: LastUpdate
    terms: Mapping[str, float]
    """The numbers of the last update, by the names that `wording` uses."""
    stochastic_policy: Floats | None
    """The probability of each pair, unless the learner's policy is the greedy one."""
    episodes: int
    gamma: float
    epsilon: float
    """Averaged over visits, if it depends on them."""
    wording: Wording
    gave_up: bool
    """Whether it stopped at `max_steps`, with episodes left to play."""

    def policy_probs(self, choices: StateActions, target_policy: Floats | None) -> Floats:
        if self.stochastic_policy is None:
            return super().policy_probs(choices, target_policy)
        return self.stochastic_policy
