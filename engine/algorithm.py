"""What every algorithm offers: its settings, and a process that can stop and go on anywhere."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Protocol, TypeAlias

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.dp.bellman import best_pairs, best_values, one_hot
from engine.model import StateActions
from engine.problem import Problem
from engine.settings import Number, Setting, Values

Family: TypeAlias = Literal["planner", "learner"]

UNLIMITED = 1 << 62
"""A budget that is never used up."""

GAMMA = Setting(
    "gamma", Number(0, 1), "0.99", "The discount γ: what a reward is worth a move later."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate:
    """What an algorithm believes at one moment. It shares no array with the running process."""

    values: Floats
    q: Floats | None
    """By pair. None where only state values are estimated."""
    policy: Ints
    """The pair that each state takes, or most often takes."""
    known: Flags
    """Which states have been visited or backed up."""
    change: Floats
    """By state, what its last update added."""
    tie_tolerance: float

    def policy_probs(self, choices: StateActions, target_policy: Floats | None) -> Floats:
        """The chance of every pair: under the given policy, or else under its own."""
        return one_hot(choices, self.policy) if target_policy is None else target_policy

    def tied(self, choices: StateActions, target_policy: Floats | None) -> Flags:
        """By pair, whether it ties for the best. For a given policy, whether it is ever taken."""
        if self.q is None or target_policy is not None:
            return self.policy_probs(choices, target_policy) > 0
        return best_pairs(choices, self.q, self.tie_tolerance)

    def confidence(self, choices: StateActions) -> Floats:
        """By state, how far its action's value is ahead of the next best."""
        if self.q is None:
            return np.full(choices.states, np.nan)
        others = np.where(one_hot(choices, self.policy) > 0, -np.inf, self.q)
        chosen = np.where(self.policy == NONE, 0, self.q[self.policy])
        with np.errstate(invalid="ignore"):
            return np.maximum(chosen - best_values(choices, others), 0)


class Process(Protocol):
    """A running algorithm. A *tick* is one move or one backup; a *round*, an episode or a sweep."""

    @property
    def ticks(self) -> int: ...
    @property
    def rounds(self) -> int:
        """Those completed."""

    @property
    def between_rounds(self) -> bool: ...
    @property
    def finished(self) -> bool: ...
    @property
    def reproducible(self) -> bool:
        """Whether a replay is sure to go the same way. Someone else's simulator may not."""

    def advance(self, ticks: int, until_round: int) -> None:
        """Go on for some ticks, or until so many rounds are complete, whichever comes first."""

    def checkpoint_after(self, rounds: int) -> int:
        """The next round at which curves take a point. There are under a thousand in any run."""

    def policy(self) -> Ints: ...
    def estimate(self) -> Estimate: ...

    def metrics(self) -> dict[str, float]:
        """Its own numbers for a point on the curves."""

    def error(self, values: Floats, q: Floats) -> float:
        """How far it is from these exact values."""

    def save(self) -> bytes:
        """All that carries over. Only between rounds."""

    def load(self, saved: bytes) -> None: ...


@dataclass(frozen=True)
class Algorithm:
    name: str
    title: str
    family: Family
    summary: str
    settings: tuple[Setting, ...]
    start: Callable[[Problem, Values, Floats | None], Process]
    """Given the chance of every pair under the policy to evaluate, if it `evaluates`."""
    evaluates: bool = False
    suggests: Callable[[Problem], Mapping[str, str]] = field(default=lambda problem: {})
    """Defaults derived from the problem. Those that the problem lists itself outrank them."""
    needs: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Defaults that outrank what a problem lists for a whole family of algorithms."""

    def tuned_defaults(self, problem: Problem) -> dict[str, str]:
        """Returns the defaults that a problem lists for this algorithm, by the setting's name.

        Those listed under the algorithm's name outrank its `needs`, which outrank those listed
        under its family.
        """
        tuned = {
            **problem.defaults.get(self.family, {}),
            **self.needs,
            **problem.defaults.get(self.name, {}),
        }
        return {s.name: tuned[s.name] for s in self.settings if s.name in tuned}

    def settings_for(self, problem: Problem) -> tuple[Setting, ...]:
        """Returns the algorithm's settings, with the defaults that suit a problem."""
        defaults = {
            "gamma": str(problem.gamma).removesuffix(".0"),
            **self.suggests(problem),
            **self.tuned_defaults(problem),
        }
        return tuple(replace(s, default=defaults.get(s.name, s.default)) for s in self.settings)
