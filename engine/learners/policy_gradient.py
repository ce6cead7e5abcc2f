"""REINFORCE (Williams, 1992) and one-step actor-critic (Sutton and Barto, sections 13.3 to 13.5).

On a bandit, REINFORCE is the gradient bandit of their section 2.8.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import NONE
from engine.compiled import Record, kernel
from engine.errors import InputError
from engine.learners.agent import Agent, Move, NoActor, scheduled_episode, step_size, update_towards
from engine.learners.defaults import critic_gradient_step, gradient_step
from engine.learners.exploration import softmax
from engine.learners.features import TABULAR, Features, Tabular, ValueTable
from engine.learners.learner import ALPHA, Learner, learner
from engine.learners.linear import Linear, reads_observations
from engine.learners.monte_carlo import MC_CONTROL_TRAITS
from engine.learners.policies import OWN_POLICY
from engine.learners.record import Equation, Extra, Wording, step_equations
from engine.learners.schedule import MAX_RATE, POWER, Rate, Schedule, by_count, by_episode, rate_at
from engine.learners.traits import Target, Traits
from engine.learners.trajectory import Trajectory, append_move, empty_trajectory, return_after
from engine.problem import Problem
from engine.settings import Choice, Condition, Setting, Values, switch


class SoftmaxActor(NamedTuple):
    """The policy π as the softmax of preferences H(s, a) = θ · x(s, a)."""

    features: Features
    preferences: ValueTable

    @kernel
    def refresh_row(self, agent: Agent, state: int, t: int) -> None:
        self.features.refresh_row(self.preferences, agent.actions, state, t)
        softmax(agent, self.preferences.values, state, 1.0, agent.policies.target)

    @kernel
    def fill(self, agent: Agent) -> None:
        for state in range(len(agent.experience.visits)):
            self.refresh_row(agent, state, NONE)


class GradientTerms(Record):
    baseline: float
    delta: float
    step: float
    """α γᵗ"""
    probability: float
    new_probability: float
    preference: float
    new_preference: float
    earlier_updates: int


class Reinforce(NamedTuple):
    """H ← H + α γᵗ (G − V) ∇ln π, where π is the softmax of the preferences H.

    V is estimated even where it is not the baseline, so that there are values to show.
    """

    has_baseline: bool
    baseline_alpha: Schedule
    actor: SoftmaxActor
    trajectory: Trajectory
    terms: GradientTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        now, terms = append_move(self.trajectory, agent, move), self.terms
        if move.terminated or move.truncated:
            states, pairs, returns = self.trajectory
            rate = by_episode(self.baseline_alpha, scheduled_episode(agent), agent.limits.episodes)
            g = return_after(agent, move)
            for t in range(now, -1, -1):  # Each reward gives way to the return that it begins.
                returns[t] = g = returns[t] + agent.gamma * g
            for t in range(now + 1):
                state, g = states[t], returns[t]
                earlier = agent.table.updates[state] + agent.step_sizes.prior_visits
                value = agent.features.estimate_of(agent.table, state, state, t)
                terms.baseline = _baseline(self, value, earlier, g)
                _follow_gradient(self.actor, terms, agent, state, pairs[t], t, g - terms.baseline)
                alpha = by_count(self.baseline_alpha, rate, earlier)
                update_towards(agent, agent.table, state, state, t, g, alpha)
            terms.earlier_updates = now


class ActorCritic(NamedTuple):
    """H ← H + α γᵗ δ ∇ln π, where δ = R + γ V(S′) − V(S) is the error of the critic V."""

    critic_alpha: Schedule
    actor: SoftmaxActor
    terms: GradientTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        table, state, t = agent.table, move.state, agent.clock.length - 1
        next_value = 0.0 if move.terminated else table.values[move.next_state]
        target = move.reward + agent.gamma * next_value
        delta = target - agent.features.estimate_of(table, state, state, t)
        _follow_gradient(self.actor, self.terms, agent, state, move.pair, t, delta)
        earlier = table.updates[state] + agent.step_sizes.prior_visits
        alpha = rate_at(self.critic_alpha, scheduled_episode(agent), agent.limits.episodes, earlier)
        update_towards(agent, table, state, state, t, target, alpha)
        agent.last.target_reward, agent.last.next_value = move.reward, next_value


@kernel
def _baseline(rule: Reinforce, value: float, earlier: float, g: float) -> float:
    """Returns V. A sample average begins at the first return, as in the book's section 2.8."""
    if not rule.has_baseline:
        return 0.0
    averages = rule.baseline_alpha.kind == POWER and rule.baseline_alpha.first == 1
    return g if averages and not earlier else value


@kernel
def _follow_gradient(
    actor: SoftmaxActor,
    terms: GradientTerms,
    agent: Agent,
    state: int,
    taken: int,
    t: int,
    delta: float,
) -> None:
    """Updates the preferences' weights, by ∇ln π(A | S) = x(S, A) − Σ π(a | S) x(S, a)."""
    if agent.clock.diverged:
        return
    h, pi = actor.preferences.values, agent.policies.target
    step = step_size(agent, agent.table, state) * agent.gamma ** float(t)
    actor.refresh_row(agent, state, t)
    terms.step, terms.delta, terms.preference, terms.probability = step, delta, h[taken], pi[taken]
    for pair in range(agent.actions.first_pair[state], agent.actions.first_pair[state + 1]):
        amount = step * delta * ((pair == taken) - pi[pair])
        actor.features.add_to(actor.preferences, state, pair, t, amount)
    actor.refresh_row(agent, state, t)
    terms.new_preference, terms.new_probability = h[taken], pi[taken]


def _actor(agent: Agent) -> SoftmaxActor:
    """Returns preferences that give the agent's first policy, as nearly as the features can."""
    probs, features = agent.policies.target, agent.features
    actions = np.diff(agent.actions.first_pair)
    h = np.log(probs * np.repeat(actions, actions)).round(12)
    preferences = features.new_table(True, np.zeros(len(probs)))
    if isinstance(features, Linear):
        preferences.weights[:] = 0
        if h.any():
            preferences.weights[:] = np.linalg.lstsq(features.matrix(True).toarray(), h)[0]
    elif features is TABULAR:
        preferences.weights[:] = h
    return SoftmaxActor(features, preferences)


class ActorLearner(Learner):
    """A learner that follows its rule's actor."""

    rule: Reinforce | ActorCritic

    def __init__(
        self,
        problem: Problem,
        agent: Agent,
        rule: Reinforce | ActorCritic,
        settings: Values,
        *rest: Any,
    ) -> None:
        if settings.get("critic") == "table":
            if reads_observations(agent.features):
                raise InputError("critic=table needs states, and not real observations.")
            initial = np.where(problem.choices.nonterminal(), settings["initial_q"], 0.0)
            agent = agent._replace(features=TABULAR, table=TABULAR.new_table(False, initial))
        super().__init__(problem, _following(agent, rule.actor), rule, settings, *rest)

    def _learned(self) -> tuple[Agent, Any]:
        """Leaves out the features, which the actor must go on sharing with the agent."""
        actor = self.rule.actor._replace(features=TABULAR)
        agent = _following(self.agent, actor)._replace(features=TABULAR)
        return agent, self.rule._replace(actor=actor)

    def _restore(self, agent: Agent, rule: Any) -> None:
        actor = rule.actor._replace(features=self.rule.actor.features)
        self.agent = _following(agent, actor)._replace(features=self.agent.features)
        self.rule = rule._replace(actor=actor)


def _following(agent: Agent, actor: SoftmaxActor) -> Agent:
    """Returns the agent with this actor. With a table it needs none: updates keep π up to date."""
    policies = agent.policies._replace(
        actor=NoActor() if isinstance(actor.features, Tabular) else actor,
        preferences=actor.preferences.weights,
    )
    return agent._replace(policies=policies)


def _reinforce(agent: Agent, settings: Values) -> Reinforce:
    return Reinforce(
        settings["baseline"],
        settings["baseline_alpha"],
        _actor(agent),
        empty_trajectory(agent),
        GradientTerms(),
    )


_H = Equation(
    "H",
    "{preference} + {step:3}×{delta}×(1 − {probability:2})",
    "new_preference",
    "θ += {step:3}×{delta} ∇ln π",
)
_V = step_equations("V")[-1]
_EXTRAS = (
    Extra("new_probability", "Its probability π is now {}."),
    Extra("earlier_updates", "Earlier moves updated too: {}."),
)


def _reinforce_wording(settings: Values) -> Wording:
    if not settings["baseline"]:
        return Wording("H ← H + α γᵗ G (1 − π)", extras=_EXTRAS, equations=(_H,))
    delta = Equation("δ", "{target} − {baseline}", "delta")
    return Wording("H ← H + α γᵗ δ (1 − π), δ = G − V", extras=_EXTRAS, equations=(delta, _H, _V))


_ALPHA = replace(ALPHA, parse=Rate(MAX_RATE), default="0.1")
_BASELINE_ALPHA = Setting(
    "baseline_alpha",
    Rate(),
    "0.1..0.001",
    "The step size of V, which is REINFORCE's baseline and actor-critic's critic.",
    label="Step size of V",
    study_values="0.02 0.1 1/n",
)

REINFORCE = learner(
    "reinforce",
    "REINFORCE",
    "Learns a policy directly, making an action likelier the better the return that followed it.",
    _reinforce_wording,
    _reinforce,
    _ALPHA,
    Setting("baseline", switch, "yes", "Compare each return with the state's estimated value."),
    _BASELINE_ALPHA,
    policies=OWN_POLICY,
    needs=lambda problem: {"alpha": gradient_step(problem), "baseline_alpha": "0.1..0.001"},
    like="mc-control",
    traits=MC_CONTROL_TRAITS._replace(move_cost=2.5),
    process=ActorLearner,
)
ACTOR_CRITIC = learner(
    "actor-critic",
    "Actor-critic",
    "Learns a policy directly, making an action likelier if it went better than V expected.",
    Wording(
        "H ← H + α γᵗ δ (1 − π), δ = r + γ V(s′) − V",
        extras=_EXTRAS,
        equations=(
            Equation("δ", "{target_reward} + {gamma:6}×{next_value} − {old}", "delta"),
            _H,
            _V,
        ),
    ),
    lambda agent, settings: ActorCritic(settings["baseline_alpha"], _actor(agent), GradientTerms()),
    _ALPHA,
    _BASELINE_ALPHA,
    Setting(
        "critic",
        Choice(("features", "table")),
        "features",
        "Whether V has the same features as the policy, or a weight for each state.",
        Condition(lambda values: values["features"] != "table", "without features"),
    ),
    policies=OWN_POLICY,
    needs=lambda problem: {"alpha": critic_gradient_step(problem), "baseline_alpha": "0.2..0.01"},
    like="sarsa",
    traits=Traits(Target.OWN_ACTION, move_cost=2.5),
    process=ActorLearner,
)
