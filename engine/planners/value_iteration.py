"""Value iteration (Sutton and Barto, section 4.4), from the last sweep's values or in place."""

from typing import NamedTuple

from engine.algorithm import GAMMA, Algorithm
from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import RESOLUTION, ROUNDING, Bellman, backup
from engine.dp.structure import Structure
from engine.planners.estimate import Phase
from engine.planners.planner import MAX_SWEEPS, SWEEPS, THETA, Loop, Planner
from engine.planners.policy_iteration import solved
from engine.planners.safeguards.convergence import ConvergenceCheck, ExactAnswer
from engine.planners.safeguards.restart import RestartFromBelow
from engine.planners.safeguards.ties import TIE_SETTINGS, TieBreaker
from engine.planners.sweep import PlannerTables
from engine.problem import Problem
from engine.settings import Values

SETTINGS = (GAMMA, THETA, MAX_SWEEPS, SWEEPS, *TIE_SETTINGS)
MAXIMUM = "V(s) ← max Σ p·(r + γ V(s′))"


class ValueIteration(Planner):
    restart: RestartFromBelow
    sweeps_from_zero = True

    def __init__(self, problem: Problem, settings: Values, in_place: bool = False) -> None:
        structure = Structure(problem.model, settings["gamma"])
        super().__init__(problem, settings, RestartFromBelow(structure))
        self.in_place = in_place
        self.maximise = maximise(settings["ties"], settings["tie_tolerance"])
        self.ties = TieBreaker(self.structure, settings)
        self.check = ConvergenceCheck(
            self.bound, self.ties, self.restart, settings, self._exact_answer
        )
        self.safeguards.append(self.check)

    def loop(self) -> Loop:
        """Each `yield` has the planner run one sweep over all the states."""
        while True:
            yield self.sweep
            delta = self.end_iteration()
            if delta <= self.theta and self.is_optimal():
                return self.describe_change()
            self.restart.watch(self.tables, self.iterations, self.rounds)

    def sweep(self) -> Phase:
        if self.in_place:
            meaning = "Each state takes its best action's value, from the newest values there are."
            return Phase("sweep", MAXIMUM, meaning, "values", self.maximise)
        meaning = "Each state takes its best action's value, from the last sweep's values."
        return Phase("sweep", MAXIMUM, meaning, "previous", self.maximise)

    def limit(self) -> tuple[Floats, Ints]:
        exact = solved(self.problem, self.settings, self.structure)
        return exact.tables.values, exact.tables.policy

    def is_optimal(self) -> bool:
        """Returns whether values that barely change are accurate too, and breaks their ties."""
        return self.accept(self.check.examine(self.tables, self.rounds))

    def _exact_answer(self, policy: Ints) -> ExactAnswer | str:
        settings = {**self.settings, "sweeps": None, "tie_tolerance": None}
        exact = solved(self.problem, settings, self.structure, policy)
        if exact.status.best is None:
            return exact.status.stop_reason
        magnitudes = exact.check.state.magnitudes
        return ExactAnswer(exact.tables.values, magnitudes, exact.policy(), exact.status.best)


class Maximise(NamedTuple):
    """V(s) ← max Σ p · (r + γ V(s′)) (Bellman, 1957)."""

    tolerance: float
    """The policy takes the first action within this share of the best, or the last."""
    largest: bool

    @kernel
    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        best, pair, earlier = backup(bellman, state, read, tables.q)
        enough = best - self.tolerance * abs(best)
        if self.largest or earlier >= enough:
            first, last = bellman.first_pair[state], bellman.first_pair[state + 1] - 1
            pair, end, step = (last, first, -1) if self.largest else (first, last, 1)
            while pair != end and not tables.q[pair] >= enough:
                pair += step
        tables.policy[state] = pair
        return best


def maximise(ties: str = "auto", tolerance: float | None = None) -> Maximise:
    if ties == "auto":
        return Maximise(4 * ROUNDING if tolerance is None else min(4 * ROUNDING, tolerance), False)
    return Maximise(RESOLUTION if tolerance is None else tolerance, ties == "largest")


VALUE_ITERATION = Algorithm(
    "vi",
    "value iteration",
    "planner",
    "Sweeps the states, giving each the value of its best action, until nothing changes.",
    SETTINGS,
    lambda problem, settings, _: ValueIteration(problem, settings),
)
IN_PLACE = Algorithm(
    "vi-in-place",
    "in-place value iteration",
    "planner",
    "Value iteration that uses each new value at once, so value can cross the map in one sweep.",
    SETTINGS,
    lambda problem, settings, _: ValueIteration(problem, settings, in_place=True),
)
