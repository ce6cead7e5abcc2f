"""What every learner holds, and the operations that an update rule is written with."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from engine.algorithm import UNLIMITED
from engine.arrays import Counts, Floats, Ints
from engine.compiled import Record, kernel
from engine.learners.features import Actions, Features, ValueTable
from engine.learners.record import LastUpdate
from engine.learners.schedule import Schedule, by_count

TRAIL = 16
"""How many recent states are kept, for a screen to draw."""
_DIVERGED = 1e6
"""An estimate has diverged once it is so many times the size of the clock's `scale`."""


class Clock(Record):
    """An agent's counters: its position in the run and in the current episode."""

    episodes: int
    steps: int
    length: int
    """The moves so far in this episode: 0 between episodes."""
    began_at: int
    """The steps that were made before the latest episode."""
    state: int
    pair: int
    """The pair chosen for the next move, or NONE."""
    chosen_by: int
    alpha: float
    epsilon: float
    episode_return: float
    total_return: float
    total_squares: float
    scale: float
    """1, plus the size of the largest first estimate, plus that of every reward so far."""
    diverged: bool


class Limits(NamedTuple):
    """The episodes and the moves at which a run ends, whichever comes first."""

    episodes: int
    steps: int
    horizon: int
    """The moves at which an episode is cut off."""


class StepSizes(NamedTuple):
    """The schedule of the step size α."""

    schedule: Schedule
    prior_visits: float
    """The visits that the first estimate counts as, where α depends on visits."""


class Experience(NamedTuple):
    """How often each state has been left, and how often each pair has been played."""

    visits: Counts
    taken: Counts


class Highlights(NamedTuple):
    """The recent states and the latest changes, which are kept only for screens to draw."""

    trail: Ints
    """A ring of the last states that were left, by step."""
    change: Floats
    """By state, what its last update added."""


class Behaviour(Protocol):
    """The behaviour policy b, which chooses the moves. Each kind is a named tuple.

    `visits` is the number of earlier visits to the state, on which a schedule may depend.
    """

    @property
    def epsilon(self) -> Schedule:
        """The probability of a uniformly random action, which is 0 unless b is ε-greedy."""

    def pick(self, agent: "Agent", state: int, visits: int) -> tuple[int, int]:
        """Returns a pair of the state, and how it was chosen."""

    def mean_q(self, agent: "Agent", state: int, visits: int) -> float:
        """Returns Σ b(a | s) Q(s, a)."""

    def probability_of(self, agent: "Agent", move: "Move", visits: int) -> float:
        """Returns b(A | S), for the move that was just made."""


class Actor(Protocol):
    """A target policy that is computed from weights which states share."""

    def refresh_row(self, agent: "Agent", state: int, t: int) -> None:
        """A kernel that works out the probabilities of a state's pairs, at time step `t`."""

    def fill(self, agent: "Agent") -> None:
        """A kernel that works out those of every state."""


class NoActor(NamedTuple):
    @kernel
    def refresh_row(self, agent: "Agent", state: int, t: int) -> None:
        pass

    @kernel
    def fill(self, agent: "Agent") -> None:
        pass


class Policies(NamedTuple):
    """The policy that a learner follows, and the one whose values it estimates."""

    behaviour: Behaviour
    target: Floats
    """The probability of each pair. A learner of Q has none: it learns the greedy policy."""
    exploring_starts: bool = False
    """Whether the first action of an episode is random, whatever the behaviour."""
    preferences: Floats = np.zeros(0)
    """The weights of the preferences, if `target` is a softmax of them that the rule learns."""
    actor: Actor = NoActor()


class Agent(NamedTuple):
    """All that a learner holds, apart from what its update rule remembers."""

    table: ValueTable
    features: Features
    actions: Actions
    policies: Policies
    gamma: float
    step_sizes: StepSizes
    limits: Limits
    clock: Clock
    experience: Experience
    rng: Generator
    last: LastUpdate
    highlights: Highlights


class Move(NamedTuple):
    """One step of an episode: S, A, R and S′."""

    state: int
    pair: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    """Whether a time limit cut the episode off. The next state still has its value."""


class UpdateRule(Protocol):
    def learn(self, agent: Agent, move: Move) -> None:
        """Learns from a move. The next state's row of the table is up to date."""


def without_forbidden(agent: Agent, by_pair: Floats) -> Floats:
    """Returns a copy with −∞ for each forbidden pair, so that no greedy choice falls on one."""
    forbidden = agent.actions.forbidden
    return np.where(forbidden, -np.inf, by_pair) if len(forbidden) else by_pair.copy()


def policy_weights(agent: Agent) -> Floats:
    """Returns the weights that decide the policy that is being learned. A given one has none."""
    return agent.table.weights if agent.table.holds_q else agent.policies.preferences


@kernel
def first_allowed(actions: Actions, state: int) -> int:
    """Returns the first pair of a state that its action mask allows."""
    pair: int = actions.first_pair[state]
    if len(actions.forbidden):
        while actions.forbidden[pair]:
            pair += 1
    return pair


@kernel
def is_allowed(actions: Actions, pair: int) -> bool:
    return len(actions.forbidden) == 0 or not actions.forbidden[pair]


@kernel
def best_value(agent: Agent, state: int) -> float:
    """Returns max Q(s, ·), over the allowed actions."""
    q, first = agent.table.values, first_allowed(agent.actions, state)
    best: float = q[first]
    for pair in range(first + 1, agent.actions.first_pair[state + 1]):
        if is_allowed(agent.actions, pair):
            value = q[pair]
            best = value if value > best else best
    return best


@kernel
def scheduled_episode(agent: Agent) -> int:
    """Returns the episode that a decay has reached. It keeps pace with a limit on the moves too."""
    clock, limits = agent.clock, agent.limits
    if limits.steps == UNLIMITED:
        return clock.episodes
    return max(clock.episodes, int(limits.episodes * (clock.began_at / limits.steps)))


@kernel
def step_size(agent: Agent, table: ValueTable, index: int) -> float:
    """Returns α for the next update of an estimate: a pair's Q, or a state's V."""
    schedule, prior_visits = agent.step_sizes
    return by_count(schedule, agent.clock.alpha, table.updates[index] + prior_visits)


@kernel
def update_towards(
    agent: Agent, table: ValueTable, state: int, index: int, t: int, target: float, alpha: float
) -> None:
    """Q ← Q + α (target − Q) for the state of time step `t`, recorded for the inspector.

    With features it is w ← w + α (target − Q) x.
    """
    if agent.clock.diverged:  # The rest of an episode's updates could overflow.
        return
    old = agent.features.estimate_of(table, state, index, t)
    new = agent.features.add_to(table, state, index, t, alpha * (target - old))
    record_update(agent, table, state, index, target, alpha, old, new)


@kernel
def record_update(
    agent: Agent,
    table: ValueTable,
    state: int,
    index: int,
    target: float,
    alpha: float,
    old: float,
    new: float,
) -> None:
    """Counts an update that has been made, keeps its numbers, and notices a divergence."""
    last = agent.last
    if abs(new) > _DIVERGED * agent.clock.scale:
        agent.clock.diverged = True
    table.updates[index] += 1
    last.updated, last.index = state, index
    last.target, last.alpha, last.old, last.new = target, alpha, old, new
    agent.highlights.change[state] = new - old


@kernel
def update(
    agent: Agent, table: ValueTable, state: int, index: int, reward: float, next_value: float
) -> None:
    """Q ← Q + α (reward + γ next_value − Q), for the state that was just left."""
    agent.last.target_reward, agent.last.next_value = reward, next_value
    t, target = agent.clock.length - 1, reward + agent.gamma * next_value
    update_towards(agent, table, state, index, t, target, step_size(agent, table, index))
