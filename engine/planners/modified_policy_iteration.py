"""Modified policy iteration (Puterman and Shin, 1978)."""

from engine.algorithm import Algorithm
from engine.planners.approach import Approach
from engine.planners.estimate import Phase
from engine.planners.policy_evaluation import FOLLOW, FOLLOWING
from engine.planners.safeguards.control import SETTINGS
from engine.planners.value_iteration import MAXIMUM
from engine.settings import Integer, Setting


class ModifiedPolicyIteration(Approach):
    def next_phase(self) -> Phase:
        since = self.status.sweeps - (self.restart.state.sweep or 0)
        if since % (self.settings["evaluations"] + 1) == 0:
            meaning = "Each state turns to its best action, and takes that action's value."
            return Phase("improvement", MAXIMUM, meaning, "previous", self.maximise)
        meaning = "A cheap sweep: each state backs up only the action that it has chosen."
        return Phase("evaluation", FOLLOWING, meaning, "previous", FOLLOW, compares=False)


MODIFIED = Algorithm(
    "modified-pi",
    "modified policy iteration",
    "planner",
    "Policy iteration that makes do with a few cheap sweeps in place of exact evaluation.",
    (
        *SETTINGS,
        Setting(
            "evaluations", Integer(0, 10_000), "5", "Evaluation sweeps after each improvement."
        ),
    ),
    lambda problem, settings, _: ModifiedPolicyIteration(problem, settings),
)
