"""A learner as a process: an agent, a rule and a simulator, and the settings that they share."""

import pickle
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.algorithm import GAMMA, Algorithm, Estimate
from engine.arrays import Counts, Floats, Ints
from engine.bellman import best_values, greedy
from engine.compiled import bind
from engine.errors import InputError
from engine.learners.agent import Agent, Clock, Last, Rule, Table, play
from engine.learners.schedule import FIXED, Rate, Schedule, by_count
from engine.problem import Problem
from engine.settings import Number, Setting, Values, Whole
from engine.simulator import Reseeded, Simulator, table_simulator

EPISODES = Setting("episodes", Whole(0, 10**12), "50000", "How many episodes to learn from.")
ALPHA = Setting("alpha", Rate(), "0.5..0.005", "The step size α: how far an update moves.")
EPSILON = Setting("epsilon", Rate(), "1..0.02", "The chance ε of a random action.")
INITIAL_Q = Setting("initial_q", Number(), "0", "The estimate that everything starts from.")
PRIOR_VISITS = Setting(
    "prior_visits",
    Number(0, 1e12),
    "0",
    "How many visits the first estimate counts as, where α depends on visits.",
)
SEED = Setting("seed", Whole(0, 2**32), "0", "The same seed gives the same run.")
EVALUATION_SETTINGS = (EPISODES, GAMMA, ALPHA, INITIAL_Q, PRIOR_VISITS, SEED)
CONTROL_SETTINGS = (EPISODES, GAMMA, ALPHA, EPSILON, INITIAL_Q, PRIOR_VISITS, SEED)

_POINTS = 400
_NEVER = Schedule(FIXED, 0.0)


class Wording(NamedTuple):
    """How to read a rule's update aloud."""

    formula: str
    future: str
    """What the number that γ multiplies is."""
    aside: str = ""
    """A template for `Last.aside`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Experience(Estimate):
    visits: Counts
    updates: Counts
    """By pair, or by state where there is no `q`."""
    clock: Clock
    last: Last
    episodes: int
    gamma: float
    epsilon: float
    """Averaged over visits, if it depends on them."""
    wording: Wording


def new_agent(problem: Problem, settings: Values, chances: Floats | None) -> Agent:
    """An agent that follows the policy with these chances and learns V, or else learns Q."""
    choices = problem.choices
    size = choices.pairs if chances is None else choices.states
    values = np.full(size, settings.get("initial_q", 0.0))
    if chances is not None:
        values[~choices.live()] = 0
    return Agent(
        choices.first_pair,
        Table(values, np.zeros(size, np.int64)),
        np.zeros(choices.states, np.int64),
        np.zeros(choices.states),
        np.zeros(0) if chances is None else chances,
        settings.get("alpha", _NEVER),
        settings.get("epsilon", _NEVER),
        settings.get("gamma", 1.0),
        settings.get("prior_visits", 0.0),
        settings.get("exploring_starts", False),
        settings.get("episodes", 0),
        problem.horizon,
        np.random.default_rng(settings["seed"]),
        Clock(),
        Last(),
    )


class Learner:
    def __init__(
        self, problem: Problem, agent: Agent, rule: Rule, seed: int, wording: Wording
    ) -> None:
        self.choices, self.agent, self.rule, self.seed = problem.choices, agent, rule, seed
        self.wording = wording
        self.simulator = _anywhere(problem) if agent.exploring_starts else problem.simulator()
        self._reseeded = self.simulator if isinstance(self.simulator, Reseeded) else None
        self._play = bind(play, agent, rule, self.simulator)
        self.repeats = self._reseeded is None

    @property
    def ticks(self) -> int:
        return self.agent.clock.steps

    @property
    def rounds(self) -> int:
        return self.agent.clock.episodes

    @property
    def between_rounds(self) -> bool:
        return self.agent.clock.length == 0

    @property
    def finished(self) -> bool:
        return self.rounds >= self.agent.episodes

    def advance(self, ticks: int, until_round: int) -> None:
        if self._reseeded and self.between_rounds and self.rounds in self._checkpoints:
            seeds = np.random.SeedSequence([self.seed, self.rounds])
            self._reseeded.reseed(int(seeds.generate_state(1)[0]))
        self._play(ticks, min(until_round, self.agent.episodes))

    def checkpoint_after(self, rounds: int) -> int:
        return rounds + max(1, min(rounds // 8, self.agent.episodes // _POINTS + 1))

    @cached_property
    def _checkpoints(self) -> set[int]:
        found = {rounds := 0}
        while rounds < self.agent.episodes:
            found.add(rounds := self.checkpoint_after(rounds))
        return found

    @property
    def _evaluates(self) -> bool:
        return len(self.agent.chances) > 0

    def policy(self) -> Ints:
        agent = self.agent
        return greedy(self.choices, agent.chances if self._evaluates else agent.table.values)

    def estimate(self) -> Experience:
        agent = self.agent
        table = agent.table.values.copy()
        return Experience(
            values=table if self._evaluates else best_values(self.choices, table),
            q=None if self._evaluates else table,
            policy=self.policy(),
            known=(agent.visits > 0) | ~self.choices.live(),
            change=agent.change.copy(),
            tie_tolerance=0.0,
            visits=agent.visits.copy(),
            updates=agent.table.updates.copy(),
            clock=copy(agent.clock),
            last=copy(agent.last),
            episodes=agent.episodes,
            gamma=agent.gamma,
            epsilon=self._typical(agent.epsilon, agent.clock.epsilon, agent.visits, 0),
            wording=self.wording,
        )

    def figures(self) -> dict[str, float]:
        agent, clock = self.agent, self.agent.clock
        return {
            "total_steps": clock.steps,
            "total_return": clock.total_return,
            "alpha": self._typical(
                agent.alpha, clock.alpha, agent.table.updates, agent.prior_visits
            ),
            "epsilon": self._typical(agent.epsilon, clock.epsilon, agent.visits, 0),
        }

    def error(self, values: Floats, q: Floats) -> float:
        """The root mean square error of the estimates that have been updated."""
        table, exact = self.agent.table, values if self._evaluates else q
        errors = (table.values - exact)[(table.updates > 0) & np.isfinite(exact)]
        return float(np.sqrt(np.mean(errors**2))) if len(errors) else np.nan

    def _typical(self, schedule: Schedule, now: float, counts: Counts, prior: float) -> float:
        """The rate, at the median visit's count if it depends on counts."""
        if not self.ticks:
            return np.nan
        if not schedule.counts_visits:
            return now
        ordered = np.sort(counts)
        median = ordered[np.searchsorted(np.cumsum(ordered), ordered.sum() / 2)]
        return by_count(schedule, now, float(median) + prior)

    def save(self) -> bytes:
        return pickle.dumps((self.agent, self.rule))

    def load(self, saved: bytes) -> None:
        self.agent, self.rule = pickle.loads(saved)
        self._play = bind(play, self.agent, self.rule, self.simulator)


def _anywhere(problem: Problem) -> Simulator:
    if not problem.exact:
        raise InputError(f"{problem.name} cannot start in any state, as exploring starts need.")
    live = problem.choices.live()
    return table_simulator(problem.model._replace(start=live / live.sum()))


def learner(
    name: str,
    title: str,
    summary: str,
    wording: Wording,
    make_rule: Callable[[Agent, Values], Rule],
    *own_settings: Setting,
    evaluates: bool = False,
    **defaults: str,
) -> Algorithm:
    """The algorithm that runs a rule. `defaults` replace those of the shared settings."""

    def start(problem: Problem, settings: Values, chances: Floats | None) -> Learner:
        agent = new_agent(problem, settings, chances)
        return Learner(problem, agent, make_rule(agent, settings), settings["seed"], wording)

    shared = EVALUATION_SETTINGS if evaluates else CONTROL_SETTINGS
    settings = (*shared, *own_settings)
    return Algorithm(
        name, title, "learner", summary, settings, start, evaluates, lambda _: defaults
    )
