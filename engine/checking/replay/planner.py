"""A planner whose backups write what the user's code wrote."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.checking.report import Replay
from engine.dp.bellman import Bellman, backup, bellman_of
from engine.planners.estimate import Phase
from engine.planners.planner import Loop, NotConvergedError, Planner
from engine.planners.sweep import PlannerTables
from engine.problem import Problem
from engine.settings import Values

_FORMULA = "V(s) ← your backup"


class ReplayedPlanner(Planner):
    def __init__(
        self, problem: Problem, settings: Values, policy: Floats | None, replay: Replay
    ) -> None:
        self._replay, self.probs = replay, policy
        super().__init__(problem, settings)
        # The user's code may have given a terminal state a value.
        self.bellman = bellman_of(self.model, self.bellman.reward, self.gamma, zero_at_end=False)

    def initial_values(self, policy: Ints) -> Floats:
        values = np.zeros(self.model.choices.states)
        for change in self._replay.changes:
            if change.when == 0:
                values[change.state[0]] = change.old
        return values

    def loop(self) -> Loop:
        while self.status.sweeps <= self._replay.changes[-1].when:
            yield self.sweep
            self.end_iteration()
        raise NotConvergedError("The recording of your code ends here.")

    def sweep(self) -> Phase:
        meaning = "Each state takes the value that your code gave it."
        changes = (change for change in self._replay.changes if change.when == self.status.sweeps)
        rule = _AsWritten({change.state[0]: change.new for change in changes})
        if self._replay.in_place:
            return Phase("sweep", _FORMULA, meaning, "values", rule)
        return Phase("sweep", _FORMULA, meaning, "previous", rule)


@dataclass(frozen=True)
class _AsWritten:
    """Writes the user's value. The actions' values are the right sums of the user's table."""

    values: dict[int, float]

    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        tables.policy[state] = backup(bellman, state, read, tables.q)[1]
        return self.values.get(state, tables.values[state])
