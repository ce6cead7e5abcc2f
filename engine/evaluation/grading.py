"""A policy's exact value beside the optimum, and the states where it loses."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats
from engine.dp.bellman import greedy
from engine.evaluation.evaluator import ExactValues, evaluator_for
from engine.evaluation.policies import completed_probs, policy_probs_of
from engine.evaluation.regret import Costs, costs_of
from engine.evaluation.returns import total_return
from engine.evaluation.summary import Summary, finite
from engine.files import Source
from engine.formats.policy_csv import check_complete, read_policy_file
from engine.problem import Problem

_VALUE_TOLERANCE = 1e-3
"""A file's values count as right within this share of the largest, since people round them."""


class Loss(NamedTuple):
    state: str
    action: str
    best_actions: tuple[str, ...]
    cost: float
    """What the choice costs in an episode: its cost per visit, times the discounted visits."""
    cost_per_visit: float
    """V*(s) − Q*(s, a). For staying in a loop for good, what that gives up."""


class ValueCheck(NamedTuple):
    """A file's values against the true ones, at the state where they differ most."""

    compared_with: str
    """`optimal` or `policy`."""
    right: bool
    error: float
    state: str
    given: float
    true: float


@dataclass(frozen=True)
class Grade:
    """Returns are undiscounted and within the time limit. Values are at γ, with no limit."""

    gamma: float
    policy_return: float | None
    policy_return_error: float | None
    policy_steps: float | None
    finishes: float
    """The probability that an episode ends by itself, however long it is given."""
    optimal_return: float | None = None
    policy_value: float | None = None
    optimal_value: float | None = None
    losses: tuple[Loss, ...] = ()
    ending: str = ""
    """A sentence, if the policy may never finish where it could."""
    values: ValueCheck | None = None
    """For a file that has a `value` column."""
    value_error_bound: float = 0.0
    """The most by which `policy_value` and `optimal_value` may be off."""
    capped: bool = False
    """Whether the return leaves out the rare episodes that go on past the step cap."""

    @property
    def failed(self) -> bool:
        """Whether its value is not finite, or it loses and never finishes."""
        if self.policy_return_error is not None:
            return False
        stuck = self.policy_return is None and self.ending and any(x.cost for x in self.losses)
        return self.policy_value is None or bool(stuck)

    @property
    def summary(self) -> Summary:
        return _for_json(vars(self)) | {
            "losses": [_for_json(loss._asdict()) for loss in self.losses],
            "values": self.values and _for_json(self.values._asdict()),
        }


def _for_json(fields: Summary) -> Summary:
    return {name: finite(x) if isinstance(x, float) else x for name, x in fields.items()}


def grade_file(problem: Problem, source: Source, gamma: float) -> Grade:
    """Grades a policy that is given by its file or its name."""
    if source.content is None:
        return grade_policy(problem, policy_probs_of(source, problem, gamma), gamma)
    choices, (policy, values) = problem.choices, read_policy_file(source, problem)
    probs = completed_probs(choices, policy)
    if not problem.exact and (silent := (policy == NONE) & choices.nonterminal()).any():
        visited = evaluator_for(problem).capped(probs).visits > 0
        check_complete(source, problem, policy, np.flatnonzero(silent & visited))
    return grade_policy(problem, probs, gamma, policy != NONE, values)


def grade_policy(
    problem: Problem,
    probs: Floats,
    gamma: float,
    stated: Flags | bool = True,
    values: Floats | None = None,
) -> Grade:
    """Only the states whose action is `stated` can be wrong. `values` are checked if given."""
    evaluator = evaluator_for(problem)
    stats = evaluator.return_stats(probs)
    earned, steps = finite(stats.expected_return), finite(stats.steps)
    if not problem.exact:
        return Grade(gamma, earned, stats.standard_error, steps, stats.finishes)
    model, optimum = problem.model, evaluator.optimum(gamma)
    finishes = total_return(model, probs, stats).finishes if problem.time_limit else stats.finishes
    own = evaluator.values_of(probs, gamma)
    costs = costs_of(model, optimum, own, probs, gamma)
    return Grade(
        gamma,
        earned,
        None,
        steps,
        finishes,
        finite(evaluator.optimal_return),
        finite(model.at_start(own.values)),
        finite(model.at_start(optimum.values)),
        _losses(problem, optimum, probs, costs, stated),
        ending(finishes) if model.terminated.any() else "",
        None if values is None else _check_values(problem, values, optimum, own),
        max(own.start_error, optimum.start_error),
        stats.cut_off and not problem.time_limit,
    )


def ending(finishes: float) -> str:
    if math.isnan(finishes):
        return "This policy all but never finishes."
    if finishes < 1e-12:
        return "This policy never finishes."
    if finishes < 1 - 1e-9:
        return f"This policy never finishes in {100 * (1 - finishes):.3g}% of episodes."
    return ""


def _losses(
    problem: Problem, optimum: ExactValues, probs: Floats, costs: Costs, stated: Flags | bool
) -> tuple[Loss, ...]:
    choices = problem.choices
    per_visit = np.where(stated, costs.per_visit, 0)
    # Where staying for good is the mistake, the action that stays is not among the best.
    best_pairs = optimum.best & ~(costs.stays[choices.state_of_pair()] & (probs > 0))
    best_pairs[optimum.policy[costs.stays]] = True
    worst = greedy(choices, np.where(best_pairs, 0, probs))

    def loss(state: int) -> Loss:
        best = [choices.action[pair] for pair in choices.pairs_of(state) if best_pairs[pair]]
        return Loss(
            problem.state_names[state],
            problem.action_names[choices.action[worst[state]]],
            tuple(problem.action_names[action] for action in best),
            float(costs.per_episode[state]),
            float(per_visit[state]),
        )

    costliest = np.lexsort((-per_visit, -costs.per_episode))
    return tuple(map(loss, costliest[per_visit[costliest] > 0].tolist()))


def _check_values(
    problem: Problem, given: Floats, optimum: ExactValues, own: ExactValues
) -> ValueCheck | None:
    """Compares with the optimal values or the policy's own, whichever the file is nearer to."""
    if np.isnan(given).all():
        return None

    def check(kind: str, exact: ExactValues) -> ValueCheck:
        with np.errstate(invalid="ignore"):
            errors = np.nan_to_num(np.abs(given - exact.values), nan=0, posinf=np.inf)
        state = int(errors.argmax())
        largest = np.abs(exact.values).max(where=np.isfinite(exact.values), initial=0)
        right = bool(errors[state] <= _VALUE_TOLERANCE * largest)
        name, true = problem.state_names[state], float(exact.values[state])
        return ValueCheck(kind, right, float(errors[state]), name, float(given[state]), true)

    return min(check("optimal", optimum), check("policy", own), key=lambda found: found.error)
