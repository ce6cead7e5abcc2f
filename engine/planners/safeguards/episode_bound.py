"""An error bound that needs no discount, for a model in which every policy ends the episode.

Let ρ(s) be the most that a backup changes V(s), with its rounding. Suppose that e ≥ ρ + γ P e for
each action that is close to the best, and that any other is worse by more than the largest e. Then
no backup raises V + e, and none of the greedy policy's lowers V − e. So the optimum lies between.
"""

import numpy as np

from engine.dp.bellman import ROUNDING, bellman_of, best_values, pair_values
from engine.dp.error_bound import Errors
from engine.dp.fast.gauss_seidel import Threshold, solve_in_place
from engine.dp.structure import Structure
from engine.model import restrict
from engine.planners.sweep import PlannerTables, distances

_CLOSE = 1e-9
"""As a share of the largest magnitude."""
_MAX_ITERATIONS = 20
"""Episodes that take more than this to add up are left to policy iteration."""


def errors_until_end(structure: Structure, tables: PlannerTables, known: Errors) -> Errors:
    """Returns the bounds after a sweep that maximised, or the known ones if no e is found."""
    model, magnitudes = structure.model, known.magnitudes
    margin = _CLOSE * (magnitudes.max() + structure.bound.largest_reward)
    least = np.repeat(tables.values - margin, np.diff(model.choices.first_pair))
    close = restrict(model, tables.q >= least)
    residuals = distances(tables, tables.previous) + ROUNDING * magnitudes
    # Adding up 2ρ leaves room for a rough solution.
    adding = bellman_of(close, 2 * residuals[close.choices.state_of_pair()], structure.gamma)
    order, errors = structure.sweep_order(tables.order), np.zeros(len(residuals))
    solve_in_place(close, adding, order, errors, Threshold(np.inf, 1e-3), _MAX_ITERATIONS)
    holds = best_values(close.choices, pair_values(adding, errors)) - errors <= residuals
    if not (holds.all() and errors.max() < margin / 2):
        return known
    with np.errstate(divide="ignore", invalid="ignore"):
        relative = float(np.nanmax(errors / magnitudes, initial=0))
    return Errors(magnitudes, float(errors.max()), relative)
