"""What every algorithm offers: its settings, and a process that can pause and resume anywhere."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import NONE, Counts, Flags, Floats, Ints
from engine.dp.bellman import best_pairs, best_values, one_hot
from engine.model import StateActions
from engine.problem import Problem
from engine.settings import Number, Setting, Values, defaults_of

Family: TypeAlias = Literal["planner", "learner"]
Returns: TypeAlias = Callable[[], tuple[float | None, float | None]]
"""Gives the return of a run's policy and of the optimal one for its γ, or None where unknown."""


class Units(NamedTuple):
    """What a family of algorithms calls the units of its work."""

    tick: str
    round: str
    iteration: str
    """What results count. One iteration of a planner may take several sweeps."""


UNITS: dict[Family, Units] = {
    "planner": Units("backup", "sweep", "iteration"),
    "learner": Units("move", "episode", "episode"),
}

UNLIMITED = 1 << 62
"""A budget that is never used up."""

GAMMA = Setting(
    "gamma",
    Number(0, 1),
    "0.99",
    "The discount γ: the weight of a reward one move later.",
    label="Discount γ",
    symbol="γ",
    dial="0 0.3 0.5 0.6 0.7 0.75 0.8 0.85 0.9 0.93 0.95 0.97 0.98 0.99 0.995 0.999 1",
    study_values="0.5 0.9 0.99",
)


class Stage(NamedTuple):
    """Part of a policy that watches the clock: so many moves, all by one stationary policy."""

    moves: int
    policy: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Estimate(ABC):
    """What an algorithm believes at one moment. It shares no array with the running process."""

    values: Floats
    q: Floats | None
    """The value of each pair, or None if only state values are estimated."""
    policy: Ints
    """The pair that each state takes, or most often takes."""
    known: Flags
    """Which states have been visited or backed up."""
    change: Floats
    """What the last update of each state added to its value."""
    tie_tolerance: float
    gave_up: bool = False
    """Whether it ran out of moves with episodes left to play."""
    stages: tuple[Stage, ...] = ()
    """If the policy watches the clock, its stages in the order of play. `policy` is the first."""
    stochastic_policy: Floats | None = None
    """The probability of each pair, for a learner whose policy is not the greedy one."""
    trail: tuple[int, ...] = ()
    """The last few states that the latest episode has left, oldest first."""
    observation: Floats | None = None
    """The real numbers behind the agent's state, during an episode whose states are bins."""

    @property
    @abstractmethod
    def iterations(self) -> int:
        """The number of iterations or episodes that are complete."""

    @property
    @abstractmethod
    def ticks_in_round(self) -> int:
        """The backups or moves made in the round under way, which is 0 between rounds."""

    @property
    @abstractmethod
    def converged(self) -> bool:
        """False if the algorithm gave up, or if a planner has no finite answer yet."""

    @property
    @abstractmethod
    def last_state(self) -> int:
        """The state that was last backed up or left, or NONE before the first tick."""

    @property
    def failed(self) -> bool:
        """Whether a run that ends here has not done what was asked of it."""
        return not self.converged

    @property
    def agent_state(self) -> int:
        """The state that the agent is in, or NONE unless an episode is under way."""
        return NONE

    @property
    def visit_counts(self) -> Counts | None:
        """How often each state was visited, if the algorithm plays episodes."""
        return None

    @property
    def update_counts(self) -> Counts | None:
        """How often each pair's value, or each state's, was updated from a sample."""
        return None

    @property
    def saw_no_reward(self) -> bool:
        """Whether it has played episodes, and every one of them returned 0."""
        return False

    @property
    def stopping_threshold(self) -> float | None:
        """The θ in use, if the algorithm stops once its changes are that small."""
        return None

    @property
    def start_error(self) -> float | None:
        """The most by which the start's value may be off, if the algorithm has a bound."""
        return None

    @property
    def divergence(self) -> str:
        """A sentence on why the values have no finite limit, if that is known."""
        return ""

    @property
    def has_value(self) -> Flags:
        """Which states have a value to show."""
        return self.known

    @property
    def compares_actions(self) -> bool:
        """False while only the policy's own actions are being evaluated."""
        return True

    @property
    def ties_are_final(self) -> bool:
        """Whether actions that tie are known to be equally good, rather than not yet told apart."""
        return False

    def advice(self, problem: Problem, settings: Values, returns: Returns) -> tuple[str, ...]:
        """Returns sentences on what went wrong with a finished run and what to try, if anything."""
        return ()

    def policy_probs(self, choices: StateActions, target_policy: Floats | None) -> Floats:
        """Returns the probability of every pair under the target policy, or else its own."""
        return one_hot(choices, self.policy) if target_policy is None else target_policy

    def tied(self, choices: StateActions, target_policy: Floats | None) -> Flags:
        """Returns which pairs tie for the best, or which a target policy ever takes."""
        if self.q is None or target_policy is not None:
            return self.policy_probs(choices, target_policy) > 0
        return best_pairs(choices, self.q, self.tie_tolerance)

    def confidence(self, choices: StateActions) -> Floats:
        """Returns the gap in each state between its action's value and the next best."""
        if self.q is None:
            return np.full(choices.states, np.nan)
        others = np.where(one_hot(choices, self.policy) > 0, -np.inf, self.q)
        chosen = np.where(self.policy == NONE, 0, self.q[self.policy])
        with np.errstate(invalid="ignore"):
            gaps: Floats = np.maximum(chosen - best_values(choices, others), 0)
        return gaps


class Process(ABC):
    """A running algorithm: a `Planner` or a `Learner`.

    A *tick* is one move or one backup, and a *round* is an episode or a sweep.
    """

    reproducible = True
    """Whether a replay is sure to go the same way. Someone else's simulator may not."""

    @property
    @abstractmethod
    def ticks(self) -> int:
        """The number of moves or backups so far."""

    @property
    @abstractmethod
    def rounds(self) -> int:
        """The number of rounds that are complete."""

    @property
    @abstractmethod
    def between_rounds(self) -> bool: ...

    @property
    @abstractmethod
    def finished(self) -> bool: ...

    @abstractmethod
    def advance(self, ticks: int, until_round: int) -> None:
        """Runs for `ticks` ticks or until round `until_round`, whichever comes first."""

    @abstractmethod
    def checkpoint_after(self, rounds: int) -> int:
        """Returns the next round at which a keyframe may be saved. A run has under 1,000."""

    def problem_now(self, problem: Problem) -> Problem:
        """Returns the form of a changing problem that the algorithm faces at this moment."""
        return problem

    @abstractmethod
    def policy(self) -> Ints:
        """Returns the pair that each state takes, or most often takes."""

    @abstractmethod
    def estimate(self) -> Estimate: ...

    @abstractmethod
    def save(self) -> bytes:
        """Returns all that `load` needs to resume from here. Call it only between rounds."""

    @abstractmethod
    def load(self, saved: bytes) -> None: ...


@dataclass(frozen=True, eq=False)
class Algorithm:
    name: str
    title: str
    family: Family
    summary: str
    settings: tuple[Setting, ...]
    start: Callable[[Problem, Values, Floats | None], Process]
    """Its last argument is the target policy's probability of every pair, if it `evaluates`."""
    evaluates: bool = False
    suggests: Callable[[Problem], Mapping[str, str]] = field(default=lambda problem: {})
    """Defaults derived from the problem. Those that the problem lists itself outrank them."""
    needs: Callable[[Problem], Mapping[str, str]] = field(default=lambda problem: {})
    """Defaults that outrank what a problem lists for other algorithms, or for the family."""
    like: str = ""
    """The algorithm whose defaults suit this one too, where a problem lists them."""
    starts_from_policy: bool = False
    """Whether `start` may be given a policy to begin from."""
    criterion: Literal["discounted", "finite horizon", "average reward"] = "discounted"
    """What it optimises."""
    adapts: Callable[[Problem, Mapping[str, str], Mapping[str, str]], Mapping[str, str]] = field(
        default=lambda problem, defaults, given: {}
    )
    """Replaces those of the defaults that do not suit the settings that were given."""

    @property
    def takes_policy(self) -> bool:
        return self.evaluates or self.starts_from_policy

    @property
    def units(self) -> Units:
        return UNITS[self.family]

    @property
    def learns(self) -> bool:
        """Whether it learns from sampled episodes. Otherwise it plans with the problem's model."""
        return self.family == "learner"

    @property
    def seeded(self) -> bool:
        """Whether its runs depend on a seed."""
        return any(setting.name == "seed" for setting in self.settings)

    def tuned_defaults(self, problem: Problem) -> dict[str, str]:
        """Returns the defaults that a problem lists for this algorithm, by the setting's name.

        Those listed under the algorithm's name outrank its `needs`, which outrank those listed
        under the algorithm that it is `like`, and then under its family.
        """
        tuned = {
            **problem.defaults.get(self.family, {}),
            **problem.defaults.get(self.like, {}),
            **self.needs(problem),
            **problem.defaults.get(self.name, {}),
        }
        return {s.name: tuned[s.name] for s in self.settings if s.name in tuned}

    def settings_for(
        self, problem: Problem, given: Mapping[str, str] | None = None
    ) -> tuple[Setting, ...]:
        """Returns the algorithm's settings, with defaults that suit a problem and those `given`."""
        defaults = {
            **defaults_of(self.settings),
            "gamma": str(problem.gamma).removesuffix(".0"),
            **self.suggests(problem),
            **self.tuned_defaults(problem),
        }
        defaults |= self.adapts(problem, defaults, given or {})
        return tuple(replace(s, default=defaults[s.name]) for s in self.settings)
