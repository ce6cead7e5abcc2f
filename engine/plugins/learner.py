"""Runs a class with `learn(self, Q, move)` in the loop that every learner shares.

The class writes to a table by state and action. The engine's table is by pair, so rows are copied
to it before the behaviour policy reads them, and all of them whenever the run pauses.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from engine.algorithm import Algorithm, Process
from engine.arrays import NONE, Counts, Floats, Ints
from engine.compiled import kernel
from engine.errors import InputError
from engine.learners.agent import Agent, Move, UpdateRule, is_allowed
from engine.learners.exploration import choose
from engine.learners.learner import Learner, learner
from engine.learners.record import Equation, Wording
from engine.learners.schedule import by_count
from engine.plugins.errors import explained
from engine.plugins.user_class import UserClass
from engine.problem import Problem
from engine.settings import Values

_EQUATIONS = (
    Equation("Q", "{old} + {alpha:3}×{error}", "new"),
    Equation("target", "{old} + {error}", "target"),
)
"""The class does its own arithmetic, so its target is worked back from the change that it made."""
_RESERVED = ("steps", "explore", "temperature", "ucb_c")
"""The loop's settings that a class would mean something else by."""


class UserMove(NamedTuple):
    """What `learn` is told about a move."""

    state: int
    action: int
    reward: float
    next_state: int
    next_action: int
    """The action that will be played next, or −1 if the episode has terminated."""
    terminated: bool
    truncated: bool
    alpha: float
    gamma: float
    epsilon: float


class UserRule(NamedTuple):
    instance: Any
    q: Floats
    """By state and action, end to end. An action not offered has −∞, and a terminal state 0."""
    actions: int
    action: Ints
    cell: Counts
    """By pair, its place in `q`."""
    start_pairs: Counts
    """The pairs of the states in which an episode may start."""

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        self.update(agent, move)
        if move.terminated or move.truncated:
            values = agent.table.values
            for pair in self.start_pairs:
                value = self.q[self.cell[pair]]
                values[pair] = values[pair] if value == -np.inf else value

    @kernel
    def update(self, agent: Agent, move: Move) -> None:
        clock, last, updates = agent.clock, agent.last, agent.table.updates
        state, action, next_action = move.state, self.action[move.pair], NONE
        if not move.terminated:
            _copy_row(self, agent, move.next_state)
            next_action = self.action[choose(agent, move.next_state)]
        _copy_row(self, agent, state)
        alpha = by_count(agent.alpha, clock.alpha, updates[move.pair] + agent.prior_visits)
        epsilon = by_count(agent.behaviour.epsilon, clock.epsilon, agent.visits[move.next_state])
        old = self.q[self.cell[move.pair]]
        told = UserMove(
            state,
            action,
            move.reward,
            move.next_state,
            next_action,
            move.terminated,
            move.truncated,
            alpha,
            agent.gamma,
            epsilon,
        )
        self.instance.learn(np.asarray(self.q).reshape(-1, self.actions), told)
        new = self.q[self.cell[move.pair]]
        updates[move.pair] += 1
        agent.table.values[move.pair] = new
        agent.change[state] = new - old
        last.updated, last.index = state, move.pair
        last.alpha, last.old, last.new = alpha, old, new
        last.target = old + (new - old) / alpha if alpha else old


@kernel
def _copy_row(rule: UserRule, agent: Agent, state: int) -> None:
    """Copies a state's row to the engine's table, and hides what an action mask forbids."""
    for pair in range(agent.first_pair[state], agent.first_pair[state + 1]):
        value = rule.q[rule.cell[pair]]
        if value != -np.inf:
            agent.table.values[pair] = value
        if len(agent.forbidden):
            allowed = is_allowed(agent, pair)
            rule.q[rule.cell[pair]] = agent.table.values[pair] if allowed else -np.inf


def _copy_all(rule: UserRule, values: Floats) -> None:
    q = rule.q[rule.cell]
    np.copyto(values, q, where=q != -np.inf)


class _PythonRule:
    """Not a tuple, so the loop that calls it is not compiled."""

    def __init__(self, rule: UserRule) -> None:
        self.rule, self.q, self.cell = rule, rule.q, rule.cell

    def learn(self, agent: Agent, move: Move) -> None:
        self.rule.update(agent, move)
        if move.terminated or move.truncated:
            _copy_all(self.rule, np.asarray(agent.table.values))


class _UserLearner:
    """A learner that brings its whole table up to date after each stretch of moves."""

    def __init__(self, inner: Learner, file: str) -> None:
        self._inner, self._file = inner, file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def advance(self, ticks: int, until_round: int) -> None:
        with explained(self._file):
            self._inner.advance(ticks, until_round)
        values = self._inner.agent.table.values
        _copy_all(cast(UserRule, self._inner.rule), values)
        if np.isnan(values).any():
            raise InputError(
                f"{Path(self._file).name}: learn put NaN into Q. An action that is not offered "
                "has Q = −∞, so leave it out of any sum or mean."
            )


def user_learner(user: UserClass) -> Algorithm:
    user.check_method("learn", "Q", "move")
    formula = getattr(user.cls, "formula", f"Q ← what {user.cls.__name__}.learn makes it")
    wording = Wording(formula, equations=_EQUATIONS)

    def algorithm(make_rule: Any, *own: Any) -> Algorithm:
        return learner(user.name, user.name, user.summary, wording, make_rule, *own)

    for setting in user.settings:
        if setting.name in _RESERVED:
            raise InputError(
                f"Every learner has a setting called {setting.name}, so give that argument of "
                f"{user.cls.__name__} another name."
            )
    usual = {setting.name for setting in algorithm(None).settings}
    own = [setting for setting in user.settings if setting.name not in usual]

    def start(problem: Problem, settings: Values, given: Floats | None) -> Process:
        ready = algorithm(lambda agent, chosen: _rule(user, problem, agent, chosen), *own)
        with explained(user.file):
            inner = cast(Learner, ready.start(problem, settings, given))
        return cast(Process, _UserLearner(inner, user.file))

    return replace(algorithm(None, *own), start=start)


def _rule(user: UserClass, problem: Problem, agent: Agent, settings: Values) -> UpdateRule:
    choices = problem.choices
    q = np.full((choices.states, len(problem.action_names)), -np.inf)
    q[~choices.nonterminal()] = 0
    q[choices.state_of_pair(), choices.action] = agent.table.values
    known_starts = problem.exact and not agent.exploring_starts
    starts = problem.model.start > 0 if known_starts else choices.nonterminal()
    cells = np.ravel_multi_index((choices.state_of_pair(), choices.action), q.shape)
    start_pairs = np.flatnonzero(starts[choices.state_of_pair()])
    instance = user.create(settings, *q.shape)
    rule = UserRule(instance, q.ravel(), q.shape[1], choices.action, np.asarray(cells), start_pairs)
    if user.compiles("learn"):
        return rule._replace(instance=user.for_kernels(instance))
    return _PythonRule(rule)
