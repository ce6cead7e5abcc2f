"""A base for variants of value iteration, which need only say what kind of sweep comes next."""

from engine.planners.estimate import Phase
from engine.planners.planner import Loop
from engine.planners.policy_iteration import exact_answer
from engine.planners.safeguards.control import ControlPlanner
from engine.planners.safeguards.convergence import ConvergenceCheck
from engine.planners.value_iteration import maximise
from engine.problem import Problem
from engine.settings import Values


class Approach(ControlPlanner):
    """An iteration ends with each sweep that compares all actions. It stops as `vi` does."""

    def __init__(self, problem: Problem, settings: Values) -> None:
        super().__init__(problem, settings)
        self.maximise = maximise(settings["ties"], settings["tie_tolerance"])
        self.check = ConvergenceCheck(self, exact_answer)

    def next_phase(self) -> Phase:
        raise NotImplementedError

    def loop(self) -> Loop:
        while True:
            yield self.next_phase
            if self.status.phase and self.status.phase.compares:
                if self.end_iteration() <= self.theta and self.check.confirms():
                    return self.describe_change()
                self.restart.watch(self.tables, self.status.iterations, self.status.sweeps)
