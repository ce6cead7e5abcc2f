"""Checks values that the user gives against the true ones, and against those that are possible."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.evaluation.evaluator import Evaluator, ExactValues
from engine.formats.given_table import GivenTable
from engine.problem import Problem

_TOLERANCE = 1e-3
"""Given values count as right within this share of the largest, since people round them."""


class Impossible(NamedTuple):
    """The given values that no policy has, and the one that is furthest out."""

    entries: int
    state: str
    action: str | None
    given: float
    limit: float
    """The value of the best policy if `given` is above it, and otherwise of the worst."""


class ValueCheck(NamedTuple):
    """Given values against the true ones, at the entry where they differ most."""

    compared_with: str
    """`optimal` or `policy`."""
    right: bool
    error: float
    state: str
    given: float
    true: float
    action: str | None
    """None for the value of a state."""
    mean_error: float
    missing: int
    """How many entries are absent or NaN, and so were not compared."""
    impossible: Impossible | None = None


def check_values(
    problem: Problem, table: GivenTable, gamma: float, optimum: ExactValues, own: ExactValues
) -> ValueCheck | None:
    """Compares with the optimal values or the policy's own, whichever the table is nearer to."""
    by_pair = table.q is not None
    given = table.q if by_pair else table.values
    if given is None or np.isnan(given).all():
        return None

    missing = int(np.isnan(given if by_pair else given[problem.choices.nonterminal()]).sum())

    def true_of(exact: ExactValues) -> Floats:
        return exact.q if by_pair else exact.values

    def names(entry: int) -> tuple[str, str | None]:
        if not by_pair:
            return problem.state_names[entry], None
        state, action = problem.choices.state_of_pair()[entry], problem.choices.action[entry]
        return problem.state_names[state], problem.action_names[action]

    def check(kind: str, true: Floats) -> ValueCheck:
        errors = np.abs(_excess(given, true))
        entry, mean = int(errors.argmax()), float(errors[~np.isnan(given)].mean())
        (state, action), error = names(entry), float(errors[entry])
        found = float(given[entry]), float(true[entry])
        return ValueCheck(kind, error <= _slack(true), error, state, *found, action, mean, missing)

    best = true_of(optimum)
    nearest = min(check("optimal", best), check("policy", true_of(own)), key=lambda c: c.error)
    if nearest.right:
        return nearest
    worst = -true_of(_opposite(problem).optimum(gamma))
    above, below = _excess(given, best), _excess(worst, given)
    outside = np.maximum(above, below)
    if not (count := int(np.sum(outside > _slack(best)))):
        return nearest
    entry = int(outside.argmax())
    limit = float((best if above[entry] > 0 else worst)[entry]) + 0.0
    return nearest._replace(impossible=Impossible(count, *names(entry), float(given[entry]), limit))


def _excess(values: Floats, others: Floats) -> Floats:
    """Returns the differences, and 0 where either is unknown or both are the same infinity."""
    with np.errstate(invalid="ignore"):
        excess: Floats = np.nan_to_num(values - others, nan=0, posinf=np.inf, neginf=-np.inf)
    return excess


def _slack(true: Floats) -> float:
    return _TOLERANCE * float(np.abs(true).max(where=np.isfinite(true), initial=0))


@lru_cache(maxsize=1)
def _opposite(problem: Problem) -> Evaluator:
    """The optimum of the problem with its rewards negated is minus the worst policy's value."""
    model = problem.model._replace(reward=-problem.model.reward)
    return Evaluator(replace(problem, make_model=lambda: model))
