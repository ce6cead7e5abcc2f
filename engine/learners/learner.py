"""A learner as a process: an agent, a rule and a simulator, and the settings that they share."""

import math
import pickle
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np

from engine.algorithm import GAMMA, UNLIMITED, Algorithm, Process
from engine.arrays import Floats, Ints
from engine.compiled import Record
from engine.dp.bellman import best_values, greedy
from engine.errors import InputError
from engine.learners.agent import (
    TRAIL,
    Agent,
    Clock,
    Experience,
    Highlights,
    Limits,
    Policies,
    StepSizes,
    UpdateRule,
    policy_weights,
    scheduled_episode,
    without_forbidden,
)
from engine.learners.defaults import alpha_for_short_run, default_settings, step_limit
from engine.learners.estimate import LearnerEstimate
from engine.learners.exploration import EpsilonGreedy, Softmax
from engine.learners.feature_defaults import feature_defaults
from engine.learners.feature_settings import FEATURE_SETTINGS, TABLE, features_of, uses_features
from engine.learners.features import TABULAR, Actions, Features
from engine.learners.history import checkpoint_after, checkpoints_of, new_history
from engine.learners.linear import LinearPolicy, reads_observations
from engine.learners.loop import bind_play
from engine.learners.policies import GREEDY_POLICY, PolicySource, on_policy
from engine.learners.record import LastUpdate, Wording, terms_of
from engine.learners.schedule import FIXED, ZERO, Rate, Schedule, by_episode, typical_rates
from engine.learners.traits import Q_LEARNING_TRAITS, Target, Traits
from engine.problem import Problem
from engine.settings import (
    Condition,
    Integer,
    Number,
    OrNone,
    Setting,
    Values,
    defaults_of,
    never,
    switch,
)
from engine.simulator import Drifting, HasObservation, Seedable, Simulator, table_simulator

_MAX_KEPT_START = 1 << 20
"""In bytes. A larger learner gains nothing by restarting in place."""


def _auto_or_limit(text: str) -> str | int | None:
    return "auto" if text.lower() == "auto" else OrNone(Integer(1, 10**15))(text)


def _a_step_size_counts_visits(settings: Values) -> bool:
    return any(settings.get(name, ZERO).counts_visits for name in ("alpha", "baseline_alpha"))


EPISODES = Setting("episodes", Integer(0, 10**12), "50000", "How many episodes to learn from.")
STEPS = Setting(
    "steps",
    OrNone(Integer(1, 10**15)),
    "none",
    "Stop after so many moves, with episodes left.",
    label="Stop after moves",
    study_values="1000 10000 100000",
)
ALPHA = Setting(
    "alpha",
    Rate(),
    "0.5..0.005",
    "The step size α: how far an update moves.",
    label="Step size α",
    symbol="α",
    dial="0.001 0.003 0.01 0.02 0.05 0.1 0.2 0.3 0.5 0.7 0.9 1",
    study_values="0.02 0.1 0.5",
)
INITIAL_Q = Setting(
    "initial_q",
    Number(),
    "0",
    "The estimate that everything starts from.",
    label="Initial Q",
    symbol="initial Q",
    study_values="-100 0 100",
)
PRIOR_VISITS = Setting(
    "prior_visits",
    Number(0, 1e12),
    "0",
    "How many visits the first estimate counts as, where α depends on visits.",
    Condition(_a_step_size_counts_visits, "unless alpha depends on visits, as 1/n does"),
    study_values="0 5 50",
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
    label="Give up after moves",
    study_values="100000 1000000 auto",
)


def new_agent(
    problem: Problem,
    settings: Values,
    policies: Policies,
    *,
    estimates_q: bool,
    features: Features = TABULAR,
) -> Agent:
    """Returns an agent that has learned nothing yet. Of the settings, only the seed is required."""
    choices, initial_q = problem.choices, settings.get("initial_q", 0.0)
    if estimates_q:
        initial = np.full(choices.pairs, initial_q)
        # Only here, since a random first action would bias the estimates of a policy's V.
        policies = policies._replace(exploring_starts=settings.get("exploring_starts", False))
    else:
        initial = np.where(choices.nonterminal(), initial_q, 0.0)
    forbidden = np.zeros(choices.pairs if problem.masked else 0, np.bool_)
    table = features.new_table(estimates_q, initial)
    return Agent(
        table,
        features,
        Actions(choices.first_pair, forbidden),
        policies,
        settings.get("gamma", 1.0),
        StepSizes(settings.get("alpha", ZERO), settings.get("prior_visits", 0.0)),
        Limits(settings.get("episodes", 0), settings.get("steps") or UNLIMITED, problem.horizon),
        Clock(scale=1 + np.abs(table.values).max(initial=0)),
        Experience(np.zeros(choices.states, np.int64), np.zeros(choices.pairs, np.int64)),
        np.random.default_rng(settings["seed"]),
        LastUpdate(),
        Highlights(np.zeros(TRAIL, np.int32), np.zeros(choices.states)),
    )


def agent_following(problem: Problem, policy: Floats | LinearPolicy, seed: int) -> Agent:
    """Returns an agent that only plays a policy. An array holds the probability of each pair."""
    if not isinstance(policy, LinearPolicy):
        return new_agent(problem, {"seed": seed}, on_policy(policy), estimates_q=False)
    softmax = Softmax(Schedule(FIXED, 1.0), np.zeros(problem.choices.pairs))
    policies = Policies(softmax if policy.is_softmax else EpsilonGreedy(ZERO), np.zeros(0))
    features = policy.features.fresh()
    agent = new_agent(problem, {"seed": seed}, policies, estimates_q=True, features=features)
    agent.table.weights[:] = policy.weights
    return agent


class Learner(Process):
    """A running learner: it plays episodes, pauses anywhere, and can be saved between them."""

    def __init__(
        self,
        problem: Problem,
        agent: Agent,
        rule: UpdateRule,
        settings: Values,
        wording: Wording,
        traits: Traits = Q_LEARNING_TRAITS,
    ) -> None:
        self.choices = problem.choices
        self.agent = agent
        self.rule = rule
        self.wording = wording
        self.traits = traits
        self.seed: int = settings["seed"]
        self.max_steps: float = settings.get("max_steps") or math.inf
        self._starts_anywhere = settings.get("exploring_starts", False)
        self._face(problem)
        is_live = not isinstance(self._after, tuple)
        self._seedable = self._after if is_live and isinstance(self._after, Seedable) else None
        self._drifting = cast(Drifting, self._after) if problem.drifts else None
        self._checkpoints = checkpoints_of(agent.limits.episodes)
        self.history = new_history(agent)
        self._bind()
        self.reproducible = self._seedable is None
        self._first_contents: list[tuple[np.ndarray, np.ndarray]] = []

    def _face(self, problem: Problem) -> None:
        simulator_of = _with_uniform_starts if self._starts_anywhere else Problem.simulator
        self._problem, change = problem, problem.change
        self._changes_at = change.moves if change else 0
        self._after = simulator_of(problem)
        self._before = simulator_of(change.before) if change else self._after

    def keep_start(self) -> bool:
        """Copies what `restart` needs, before the first move. Returns whether it can restart."""
        if self.pauses_at_points or not isinstance(self.rule, tuple):
            return False
        arrays = list(_arrays_in(self._learned()))
        if sum(array.nbytes for array in arrays) <= _MAX_KEPT_START:
            self._first_contents = [(array, array.copy()) for array in arrays]
        return bool(self._first_contents)

    def restart(self, problem: Problem, seed: int) -> None:
        """Begins again with another seed and its problem, exactly as a new learner would."""
        for array, content in self._first_contents:
            array[...] = content
        self.seed, bits = seed, self.agent.rng.bit_generator
        bits.state = np.random.PCG64(seed).state
        if problem is not self._problem:
            self._face(problem)

    @property
    def simulator(self) -> Simulator:
        """The simulator of the next move. A problem may change after so many moves."""
        return self._before if self.ticks < self._changes_at else self._after

    def _bind(self) -> None:
        self._bound_to = self.simulator
        self._play = bind_play(self.agent, self.rule, self.simulator, self.history)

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
        return self._complete or self.gave_up or self.agent.clock.diverged

    @property
    def _complete(self) -> bool:
        return self.rounds >= self.agent.limits.episodes or self.ticks >= self.agent.limits.steps

    @property
    def gave_up(self) -> bool:
        """Whether it ran out of moves. Only checkpoints decide, so pauses make no difference."""
        if self.ticks < self.max_steps or self._complete or self.agent.clock.diverged:
            return False
        return self.between_rounds and self.rounds in self._checkpoints

    @property
    def pauses_at_points(self) -> bool:
        """Whether Python has work at each point of the curves: to reseed, count or give up."""
        return not self.reproducible or bool(self._drifting) or self.ticks >= self.max_steps

    @property
    def optimal_moves(self) -> int | None:
        """How many moves took the best action of their moment, if the problem drifts."""
        return int(self._drifting.optimal_moves[0]) if self._drifting else None

    @property
    def episode_seed(self) -> int:
        """The seed for an environment that begins the next episode."""
        return int(np.random.SeedSequence([self.seed, self.rounds]).generate_state(1)[0])

    def advance(self, ticks: int, until_round: int) -> None:
        if self._seedable and self.between_rounds and self.rounds in self._checkpoints:
            self._seedable.reseed(self.episode_seed)
        goal = min(self.ticks + ticks, self.agent.limits.steps)
        if self.ticks < self._changes_at < goal:
            self._play_until(self._changes_at, until_round)
        self._play_until(goal, until_round)
        self.agent.features.fill(self.agent.table)

    def _play_until(self, ticks: int, rounds: int) -> None:
        if self._bound_to is not self.simulator:
            self._bind()
        self._play(ticks - self.ticks, min(rounds, self.agent.limits.episodes))

    def checkpoint_after(self, rounds: int) -> int:
        return checkpoint_after(rounds, self.agent.limits.episodes)

    def problem_now(self, problem: Problem) -> Problem:
        return problem.at_move(self.ticks)

    def policy(self) -> Ints:
        agent = self.agent
        preferences = agent.table.values if agent.table.holds_q else agent.policies.target
        return greedy(self.choices, without_forbidden(agent, preferences))

    def linear_policy(self) -> LinearPolicy | None:
        """Returns a copy of the policy that is being learned, if it acts on real observations."""
        agent, weights = self.agent, policy_weights(self.agent)
        if not (reads_observations(agent.features) and len(weights)):
            return None
        return LinearPolicy(agent.features, weights.copy(), is_softmax=not agent.table.holds_q)

    def summary(self) -> dict[str, Any]:
        """Returns the entries of a run's summary that only a learner has."""
        clock = self.agent.clock
        return {
            "seed": self.seed,
            "episodes": clock.episodes,
            "steps": clock.steps,
            "average_return": clock.total_return / clock.episodes if clock.episodes else None,
            "total_return": clock.total_return,
            "gave_up": self.gave_up,
            "diverged": clock.diverged,
        }

    def estimate(self) -> LearnerEstimate:
        agent = self.agent
        q = without_forbidden(agent, agent.table.values) if agent.table.holds_q else None
        return LearnerEstimate(
            values=agent.table.values.copy() if q is None else best_values(self.choices, q),
            q=q,
            policy=self.policy(),
            stochastic_policy=agent.policies.target.copy() if q is None else None,
            known=agent.features.known(agent.experience.visits) | ~self.choices.nonterminal(),
            change=agent.highlights.change.copy(),
            tie_tolerance=0.0,
            features=agent.features,
            weights=agent.table.weights.copy(),
            linear_policy=self.linear_policy(),
            visits=agent.experience.visits.copy(),
            updates=agent.table.updates.copy(),
            taken=agent.experience.taken.copy(),
            trail=self._trail(),
            observation=self._observation(),
            clock=copy(agent.clock),
            last=copy(agent.last),
            terms=terms_of(agent.last, self.rule, agent.gamma),
            episodes=agent.limits.episodes,
            gamma=agent.gamma,
            epsilon=self._typical(agent.policies.behaviour.epsilon, agent.clock.epsilon),
            temperature=self._temperature(),
            wording=self.wording,
            traits=self.traits,
            gave_up=self.gave_up,
        )

    def _trail(self) -> tuple[int, ...]:
        steps = range(self.agent.clock.began_at, self.ticks)[-TRAIL:]
        return tuple(int(self.agent.highlights.trail[step % TRAIL]) for step in steps)

    def _observation(self) -> Floats | None:
        """Returns the observation, but not between episodes, where a rewind leaves it stale."""
        if self.between_rounds or not isinstance(self.simulator, HasObservation):
            return None
        return self.simulator.observation.copy()

    def _typical(self, schedule: Schedule, episode_rate: float) -> float:
        now = np.array([episode_rate if self.ticks else np.nan])
        return float(typical_rates(schedule, now, self.agent.experience.visits[None])[0])

    def _temperature(self) -> float | None:
        if not isinstance(behaviour := self.agent.policies.behaviour, Softmax):
            return None
        rate = by_episode(
            behaviour.temperature, scheduled_episode(self.agent), self.agent.limits.episodes
        )
        return self._typical(behaviour.temperature, rate)

    def save(self) -> bytes:
        return pickle.dumps((self._learned(), self._drifting))

    def load(self, saved: bytes) -> None:
        learned, self._drifting = pickle.loads(saved)
        self._after = self._drifting or self._after
        self._restore(*learned)
        self._bind()

    def _learned(self) -> tuple[Agent, Any]:
        # The features never change, and keep nothing from one episode to the next.
        return self.agent._replace(features=TABULAR), self.rule

    def _restore(self, agent: Agent, rule: Any) -> None:
        self.agent, self.rule = agent._replace(features=self.agent.features), rule


def _arrays_in(value: object) -> Iterator[np.ndarray]:
    """Yields all that a kernel could change within nested tuples. A record is given as bytes."""
    if isinstance(value, tuple):
        for part in value:
            yield from _arrays_in(part)
    elif isinstance(value, Record):
        yield np.frombuffer(memoryview(value).cast("B"), np.uint8)
    elif isinstance(value, np.ndarray) and value.size and value.flags.writeable:
        yield value


def _with_uniform_starts(problem: Problem) -> Simulator:
    if not problem.exact:
        raise InputError(f"{problem.name} cannot start in any state, as exploring starts need.")
    nonterminal = problem.choices.nonterminal()
    model = problem.model._replace(start=nonterminal / nonterminal.sum())
    return table_simulator(model, problem.reward_noise)


def _usual_limit(
    algorithm: Algorithm, traits: Traits, problem: Problem, settings: Values
) -> int | None:
    """Returns the step limit of a run of the default length, and None for any other."""
    limit = step_limit(traits, problem)
    if settings["steps"] or settings["episodes"] * problem.horizon <= limit:
        return None
    usual = defaults_of(algorithm.settings_for(problem, {"features": settings["features"]}))[
        "episodes"
    ]
    return limit if settings["episodes"] == EPISODES.read(usual) else None


def _adapted(
    traits: Traits,
    has_usual_alpha: bool,
    problem: Problem,
    defaults: Mapping[str, str],
    given: Mapping[str, str],
) -> dict[str, str]:
    """Returns the defaults for the length and the features that were asked for."""
    adapted = dict(defaults)
    if has_usual_alpha:  # A rule's own α may be on another scale.
        adapted["alpha"] = _alpha_for_length(traits, problem, defaults, given)
    if traits.needs_table:
        return adapted | {"features": TABLE}
    return adapted | feature_defaults(traits, problem, adapted, given)


def _alpha_for_length(
    traits: Traits, problem: Problem, defaults: Mapping[str, str], given: Mapping[str, str]
) -> str:
    usual = defaults["episodes"]
    episodes, steps = given.get("episodes", usual), given.get("steps", STEPS.default)
    lengths = EPISODES.read(usual), EPISODES.read(episodes), STEPS.read(steps)
    return alpha_for_short_run(traits, problem, defaults["alpha"], *lengths)


def learner(
    name: str,
    title: str,
    summary: str,
    wording: Wording | Callable[[Values], Wording],
    make_rule: Callable[[Agent, Values], UpdateRule],
    *own_settings: Setting,
    traits: Traits = Q_LEARNING_TRAITS,
    policies: PolicySource = GREEDY_POLICY,
    features: Callable[[Problem, Values], Features] = features_of,
    needs: Callable[[Problem], Mapping[str, str]] = lambda problem: {},
    like: str = "",
    process: Callable[..., Learner] = Learner,
) -> Algorithm:
    """Returns the algorithm that runs a rule. `Algorithm` explains `needs` and `like`."""
    if policies.evaluates:
        traits = traits._replace(target=Target.GIVEN_POLICY)

    def start(problem: Problem, settings: Values, given: Floats | None) -> Learner:
        chosen = features(problem, settings)
        if settings["max_steps"] == "auto":
            slowdown = 1 + chosen.max_active / 4 if uses_features(settings) else 1
            slowed = traits._replace(move_cost=traits.move_cost * slowdown)
            settings = {**settings, "max_steps": _usual_limit(algorithm, slowed, problem, settings)}
        agent = new_agent(
            problem,
            settings,
            policies.make(problem, settings, given),
            estimates_q=policies.estimates_q,
            features=chosen,
        )
        worded = wording(settings) if callable(wording) else wording
        return process(problem, agent, make_rule(agent, settings), settings, worded, traits)

    feature_settings: tuple[Setting, ...] = FEATURE_SETTINGS
    if traits.needs_table:
        idle = never(traits.needs_table)
        feature_settings = tuple(replace(s, applies=idle) for s in FEATURE_SETTINGS)
    shared = (
        EPISODES,
        GAMMA,
        ALPHA,
        *policies.settings,
        *feature_settings,
        INITIAL_Q,
        PRIOR_VISITS,
        EXPLORING_STARTS,
        STEPS,
        MAX_STEPS,
        SEED,
    )
    # A setting of the rule's own replaces a shared one of the same name.
    settings = tuple({setting.name: setting for setting in (*shared, *own_settings)}.values())
    suggests = partial(default_settings, traits)
    algorithm = Algorithm(
        name, title, "learner", summary, settings, start, policies.evaluates, suggests, needs, like
    )
    algorithm = replace(algorithm, adapts=partial(_adapted, traits, ALPHA in settings))
    return algorithm
