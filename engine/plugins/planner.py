"""Runs a class with `backup(self, V, state, outcomes, gamma)` in the planners' own sweep."""

import math
from typing import Any, NamedTuple

import numpy as np

from engine.algorithm import Algorithm
from engine.arrays import Flags, Floats, Ints
from engine.compiled import kernel
from engine.dp.bellman import Bellman, pair_values
from engine.dp.error_bound import magnitudes_of
from engine.model import Model, check_size
from engine.planners.estimate import Phase
from engine.planners.planner import Loop, NotConvergedError
from engine.planners.sweep import BackupRule, PlannerTables, errors_after_sweep, residuals
from engine.planners.value_iteration import SETTINGS, Maximise, ValueIteration
from engine.plugins.errors import explained
from engine.plugins.generators import OwnGenerators
from engine.plugins.user_class import UserClass
from engine.problem import Problem
from engine.settings import Values


class Outcomes(NamedTuple):
    """A row for each action that is offered. Short rows are filled with probability 0."""

    probability: Floats
    next_state: Ints
    reward: Floats
    terminated: Flags


class UserBackup(NamedTuple):
    instance: Any
    outcomes: Outcomes
    maximise: Maximise

    @kernel
    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        # The inspector shows the true action values beside the value that the class returns.
        self.maximise.back_up(bellman, state, read, tables)
        first, stop = bellman.first_pair[state], bellman.first_pair[state + 1]
        own = Outcomes(
            np.asarray(self.outcomes.probability)[first:stop],
            np.asarray(self.outcomes.next_state)[first:stop],
            np.asarray(self.outcomes.reward)[first:stop],
            np.asarray(self.outcomes.terminated)[first:stop],
        )
        # Unlike the engine's own vectors, a slice may be indexed from its end.
        value = self.instance.backup(np.asarray(read)[:], state, own, bellman.gamma)
        if value is None:
            raise TypeError("backup must return the state's new value")
        return float(value)


class _PythonBackup:
    """Not a tuple, so the sweep that calls it is not compiled."""

    def __init__(self, rule: UserBackup) -> None:
        self.rule = rule

    def back_up(self, bellman: Bellman, state: int, read: Floats, tables: PlannerTables) -> float:
        return self.rule.back_up(bellman, state, read, tables)


class UserPlanner(ValueIteration):
    """Sweeps until nothing changes by more than θ. The policy is greedy in the values."""

    shares_sweeps = False

    def __init__(self, user: UserClass, problem: Problem, settings: Values) -> None:
        super().__init__(problem, settings)
        self.user, self.file = user, user.file
        self.generators = OwnGenerators(0)
        with explained(self.file), self.generators.in_use():
            instance = user.create(settings, problem.choices.states, len(problem.action_names))
        self.formula = getattr(instance, "formula", f"V(s) ← {user.cls.__name__}.backup")
        self.in_place = getattr(instance, "in_place", False)
        outcomes = _padded(self.model)
        self.state: BackupRule
        if user.compiles("backup"):
            self.state = UserBackup(user.for_kernels(instance), outcomes, self.maximise)
        else:
            self.state = _PythonBackup(UserBackup(instance, outcomes, self.maximise))
        # Keyframes then hold whatever the instance remembers.
        self.safeguards += [self, self.generators]

    def loop(self) -> Loop:
        while True:
            yield self.sweep
            delta = self.end_iteration()
            # The usual bound holds only for the true backup.
            self.status.error_bound = None
            if not np.isfinite(self.tables.values[self.tables.order]).all():
                raise NotConvergedError("Its backup gave a value that is not finite.")
            if delta <= self.theta:
                self._settle()
                return self.describe_change()

    def _settle(self) -> None:
        """Breaks ties, and bounds the error by how far the values miss the Bellman equation."""
        self.tables.q[:] = pair_values(self.bellman, self.tables.values)
        model, tables = self.model, self.tables
        chosen, _ = self.ties.choose_policy(tables, errors_after_sweep(self.bound, tables))
        self.accept(chosen)
        magnitudes = magnitudes_of(model, tables.policy, tables.values, self.gamma)
        bound = self.bound.errors(residuals(model, tables), magnitudes).absolute
        self.status.error_bound = bound if math.isfinite(bound) else None

    def sweep(self) -> Phase:
        if self.in_place:
            return Phase("sweep", self.formula, self.user.summary, "values", self.state)
        return Phase("sweep", self.formula, self.user.summary, "previous", self.state)

    def advance(self, ticks: int, until_round: int) -> None:
        with explained(self.file), self.generators.in_use():
            super().advance(ticks, until_round)


def _padded(model: Model) -> Outcomes:
    pairs, choices = model.outcome_pairs(), model.choices
    places = np.arange(len(pairs)) - model.first_outcome[pairs]
    shape = (choices.pairs, int(places.max()) + 1)
    check_size(choices.states, math.prod(shape))
    staying = np.repeat(choices.state_of_pair(), shape[1]).reshape(shape)
    padded = Outcomes(np.zeros(shape), staying, np.zeros(shape), np.zeros(shape, np.bool_))
    for name, table in padded._asdict().items():
        table[pairs, places] = getattr(model, name)
    return padded


def user_planner(user: UserClass) -> Algorithm:
    user.check_methods(backup="V, state, outcomes, gamma")

    def start(problem: Problem, settings: Values, given: Floats | None) -> UserPlanner:
        return UserPlanner(user, problem, settings)

    algorithm = Algorithm(user.name, user.name, "planner", user.summary, SETTINGS, start)
    return user.with_own_settings(algorithm)
