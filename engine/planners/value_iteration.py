"""Value iteration (Sutton and Barto, section 4.4), from the last sweep's values or in place."""

from engine.algorithm import Algorithm
from engine.planners.approach import Approach
from engine.planners.optimiser import MAXIMUM, SETTINGS
from engine.planners.planner import Phase


class ValueIteration(Approach):
    def next_phase(self) -> Phase:
        meaning = "Each state takes its best action's value, from the last sweep's values."
        return Phase("sweep", MAXIMUM, meaning, "previous", self.maximise)


class InPlace(ValueIteration):
    def next_phase(self) -> Phase:
        meaning = "Each state takes its best action's value, from the newest values there are."
        return super().next_phase()._replace(meaning=meaning, reads="values")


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
    "Value iteration that uses each new value at once, so news can cross the map in one sweep.",
    SETTINGS,
    lambda problem, settings, _: InPlace(problem, settings),
)
