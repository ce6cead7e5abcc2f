"""A learner as a process: an agent, a rule and a simulator, and the settings that they share."""

import math
import pickle
from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property, partial

import numpy as np

from engine.algorithm import GAMMA, Algorithm
from engine.arrays import Counts, Floats, Ints
from engine.dp.bellman import best_values, greedy
from engine.errors import InputError
from engine.learners.agent import (
    Agent,
    AgentState,
    LastUpdate,
    UpdateRule,
    ValueTable,
    bind_play,
    without_forbidden,
)
from engine.learners.defaults import default_settings, step_limit
from engine.learners.estimate import LearnerEstimate, Wording
from engine.learners.schedule import FIXED, Rate, Schedule, by_count
from engine.problem import Problem
from engine.settings import Integer, Number, OrNone, Setting, Values, defaults_of, switch
from engine.simulator import Seedable, Simulator, table_simulator


def _auto_or_limit(text: str) -> str | int | None:
    return "auto" if text.lower() == "auto" else OrNone(Integer(1, 10**15))(text)


EPISODES = Setting("episodes", Integer(0, 10**12), "50000", "How many episodes to learn from.")
ALPHA = Setting("alpha", Rate(), "0.5..0.005", "The step size α: how far an update moves.")
EPSILON = Setting("epsilon", Rate(), "1..0.02", "The chance ε of a random action.")
INITIAL_Q = Setting("initial_q", Number(), "0", "The estimate that everything starts from.")
PRIOR_VISITS = Setting(
    "prior_visits",
    Number(0, 1e12),
    "0",
    "How many visits the first estimate counts as, where α depends on visits.",
)
SEED = Setting("seed", Integer(0, 2**32), "0", "The same seed gives the same run.")
EXPLORING_STARTS = Setting(
    "exploring_starts", switch, "no", "Begin each episode at a random state and action."
)
MAX_STEPS = Setting(
    "max_steps",
    _auto_or_limit,
    "auto",
    "Give up after so many moves, or none. auto limits only the default number of episodes.",
)
_SHARED = (INITIAL_Q, PRIOR_VISITS, EXPLORING_STARTS, MAX_STEPS, SEED)
EVALUATION_SETTINGS = (EPISODES, GAMMA, ALPHA, *_SHARED)
CONTROL_SETTINGS = (EPISODES, GAMMA, ALPHA, EPSILON, *_SHARED)

_POINTS = 400
_NEVER = Schedule(FIXED, 0.0)


def new_agent(problem: Problem, settings: Values, probs: Floats | None) -> Agent:
    """An agent that follows the policy with these chances and learns V, or else learns Q."""
    choices = problem.choices
    size = choices.pairs if probs is None else choices.states
    values = np.full(size, settings.get("initial_q", 0.0))
    if probs is not None:
        values[~choices.nonterminal()] = 0
    return Agent(
        choices.first_pair,
        ValueTable(values, np.zeros(size, np.int64)),
        np.zeros(choices.states, np.int64),
        np.zeros(choices.states),
        np.zeros(0) if probs is None else probs,
        settings.get("alpha", _NEVER),
        settings.get("epsilon", _NEVER),
        settings.get("gamma", 1.0),
        settings.get("prior_visits", 0.0),
        # A random first action would spoil the values of a given policy.
        settings.get("exploring_starts", False) and probs is None,
        settings.get("episodes", 0),
        problem.horizon,
        np.random.default_rng(settings["seed"]),
        AgentState(),
        LastUpdate(),
        forbidden=np.zeros(choices.pairs if problem.masked else 0, np.bool_),
    )


class Learner:
    def __init__(
        self, problem: Problem, agent: Agent, rule: UpdateRule, settings: Values, wording: Wording
    ) -> None:
        self.choices, self.agent, self.rule, self.wording = problem.choices, agent, rule, wording
        self.seed: int = settings["seed"]
        self.max_steps: float = settings.get("max_steps") or math.inf
        anywhere = settings.get("exploring_starts", False)
        self.simulator = _anywhere(problem) if anywhere else problem.simulator()
        self._seedable = self.simulator if isinstance(self.simulator, Seedable) else None
        self._play = bind_play(agent, rule, self.simulator)
        self.reproducible = self._seedable is None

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
        return self.rounds >= self.agent.episodes or self.gave_up

    @property
    def gave_up(self) -> bool:
        """Decided only at checkpoints, where every run stops, however it is sliced."""
        if self.ticks < self.max_steps or self.rounds >= self.agent.episodes:
            return False
        return self.between_rounds and self.rounds in self._checkpoints

    def advance(self, ticks: int, until_round: int) -> None:
        if self._seedable and self.between_rounds and self.rounds in self._checkpoints:
            seeds = np.random.SeedSequence([self.seed, self.rounds])
            self._seedable.reseed(int(seeds.generate_state(1)[0]))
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
        return len(self.agent.probs) > 0

    def policy(self) -> Ints:
        agent = self.agent
        preferences = agent.probs if self._evaluates else agent.table.values
        return greedy(self.choices, without_forbidden(agent, preferences))

    def estimate(self) -> LearnerEstimate:
        agent = self.agent
        values = agent.table.values
        table = values.copy() if self._evaluates else without_forbidden(agent, values)
        return LearnerEstimate(
            values=table if self._evaluates else best_values(self.choices, table),
            q=None if self._evaluates else table,
            policy=self.policy(),
            known=(agent.visits > 0) | ~self.choices.nonterminal(),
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
            gave_up=self.gave_up,
        )

    def metrics(self) -> dict[str, float]:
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
        """The root mean square error of all estimates, including those never updated."""
        estimates, exact = self.agent.table.values, q
        if self._evaluates:
            nonterminal = self.choices.nonterminal()
            estimates, exact = estimates[nonterminal], values[nonterminal]
        errors = (estimates - exact)[np.isfinite(exact)]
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
        self._play = bind_play(self.agent, self.rule, self.simulator)


def _anywhere(problem: Problem) -> Simulator:
    if not problem.exact:
        raise InputError(f"{problem.name} cannot start in any state, as exploring starts need.")
    nonterminal = problem.choices.nonterminal()
    return table_simulator(problem.model._replace(start=nonterminal / nonterminal.sum()))


def learner(
    name: str,
    title: str,
    summary: str,
    wording: Wording,
    make_rule: Callable[[Agent, Values], UpdateRule],
    *own_settings: Setting,
    evaluates: bool = False,
    needs: Mapping[str, str] | None = None,
) -> Algorithm:
    """The algorithm that runs a rule. `needs` are the defaults that it must have on any problem."""

    def start(problem: Problem, settings: Values, probs: Floats | None) -> Learner:
        if settings["max_steps"] == "auto":
            usual = EPISODES.read(defaults_of(algorithm.settings_for(problem))["episodes"])
            limit = step_limit(name, problem) if settings["episodes"] == usual else None
            settings = {**settings, "max_steps": limit}
        agent = new_agent(problem, settings, probs)
        return Learner(problem, agent, make_rule(agent, settings), settings, wording)

    shared = EVALUATION_SETTINGS if evaluates else CONTROL_SETTINGS
    settings = (*shared, *own_settings)
    suggests = partial(default_settings, name)
    algorithm = Algorithm(
        name, title, "learner", summary, settings, start, evaluates, suggests, needs or {}
    )
    return algorithm
