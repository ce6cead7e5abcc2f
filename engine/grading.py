"""A policy's exact worth beside the optimum, and the states where it loses."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Flags, Floats
from engine.bellman import greedy
from engine.exact import Truth, judge_of
from engine.formats.policy import check_complete, read_policy
from engine.model import Choices
from engine.policies import completed_chances, policy_chances
from engine.pricing import unlimited, within
from engine.problem import Problem
from engine.result import Summary, finite
from engine.spec import Source


class Loss(NamedTuple):
    state: str
    action: str
    best_actions: tuple[str, ...]
    cost: float
    """What the choice costs in an episode: its cost per visit, times the discounted visits."""
    cost_per_visit: float


@dataclass(frozen=True)
class Grade:
    """Returns are undiscounted and within the time limit. Values are at γ, with no limit."""

    gamma: float
    policy_return: float | None
    policy_return_error: float | None
    policy_steps: float | None
    finishes: float
    """The chance that an episode ends by itself, however long it is given."""
    optimal_return: float | None = None
    policy_value: float | None = None
    optimal_value: float | None = None
    losses: tuple[Loss, ...] = ()
    ending: str = ""
    """A sentence, if the policy may never finish where it could."""

    @property
    def summary(self) -> Summary:
        losses = [
            loss._asdict()
            | {"cost": finite(loss.cost), "cost_per_visit": finite(loss.cost_per_visit)}
            for loss in self.losses
        ]
        return vars(self) | {"finishes": finite(self.finishes), "losses": losses}


def regrets(choices: Choices, optimum: Truth, chances: Floats) -> Floats:
    """By state, what a policy's choice there gives up, if it plays perfectly afterwards."""
    owners, wrong = choices.owners(), np.flatnonzero((chances > 0) & ~optimum.best)
    with np.errstate(invalid="ignore"):
        shortfall = chances[wrong] * (optimum.values[owners[wrong]] - optimum.q[wrong])
    shortfall[np.isnan(shortfall)] = 0
    return np.bincount(owners[wrong], shortfall, choices.states).astype(np.float64)


def grade_file(problem: Problem, source: Source, gamma: float) -> Grade:
    """For a policy's file or name."""
    if source.content is None:
        return grade_chances(problem, policy_chances(source, problem, gamma), gamma)
    choices, policy = problem.choices, read_policy(source, problem)
    chances = completed_chances(choices, policy)
    if not problem.exact and (silent := (policy == NONE) & choices.live()).any():
        visited = judge_of(problem).capped(chances).visits > 0
        check_complete(source, problem, policy, np.flatnonzero(silent & visited))
    return grade_chances(problem, chances, gamma, stated=policy != NONE)


def grade_chances(
    problem: Problem, chances: Floats, gamma: float, stated: Flags | bool = True
) -> Grade:
    """Only the states whose action is `stated` can be wrong."""
    judge = judge_of(problem)
    worth = judge.worth(chances)
    earned, steps = finite(worth.expected_return), finite(worth.steps)
    if not problem.exact:
        return Grade(gamma, earned, worth.standard_error, steps, worth.finishes)
    model, optimum = problem.model, judge.optimum(gamma)
    finishes = unlimited(model, chances, worth).finishes if problem.time_limit else worth.finishes
    discounted = model._replace(probability=model.probability * gamma)
    visits = within(discounted, chances, max(problem.horizon, problem.step_cap)).visits
    return Grade(
        gamma,
        earned,
        None,
        steps,
        finishes,
        finite(judge.optimal_return),
        finite(model.at_start(judge.truth_of(chances, gamma).values)),
        finite(model.at_start(optimum.values)),
        _losses(problem, optimum, chances, visits, stated),
        ending(finishes) if model.terminated.any() else "",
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
    problem: Problem, optimum: Truth, chances: Floats, visits: Floats, stated: Flags | bool
) -> tuple[Loss, ...]:
    choices = problem.choices
    per_visit = np.where(stated, regrets(choices, optimum, chances), 0)
    costs = np.where(visits > 0, per_visit, 0) * visits
    worst = greedy(choices, np.where(optimum.best, 0, chances))

    def loss(state: int) -> Loss:
        best = [choices.action[pair] for pair in choices.pairs_of(state) if optimum.best[pair]]
        return Loss(
            problem.state_names[state],
            problem.action_names[choices.action[worst[state]]],
            tuple(problem.action_names[action] for action in best),
            float(costs[state]),
            float(per_visit[state]),
        )

    costliest = np.lexsort((-per_visit, -costs))
    return tuple(map(loss, costliest[per_visit[costliest] > 0].tolist()))
