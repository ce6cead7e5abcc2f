"""TD(λ) and SARSA(λ), with three kinds of eligibility trace (Sutton and Barto, chapter 12)."""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from engine.arrays import NONE, Counts, Floats
from engine.compiled import Record, kernel
from engine.dp.approximation import Bootstrapping
from engine.learners.agent import Agent, Move, record_update, step_size
from engine.learners.learner import learner
from engine.learners.policies import GIVEN_POLICY
from engine.learners.record import Equation, Extra, Wording, one_step_equations
from engine.learners.temporal_difference import own_next_value
from engine.learners.traits import Target, Traits
from engine.settings import Choice, Number, Setting, Values

_KINDS = ("replacing", "accumulating", "true-online")
REPLACING, ACCUMULATING, TRUE_ONLINE = range(3)

_MIN_TRACE_OF_Q = 1e-3
"""A trace below this is dropped, so that a move costs the same however large the problem is."""
_MIN_TRACE_OF_V = 1e-15
"""Where the values themselves are the result, a trace is kept until rounding would lose it."""


class TraceCount(Record):
    weights: int


class Traces(NamedTuple):
    """The trace vector z, as a list of the weights whose trace is not 0."""

    minimum: float
    size: TraceCount
    weight: NDArray[np.uint32]
    z: Floats
    alpha: Floats
    """The step size of the move that last added to the trace."""
    state: NDArray[np.uint32]
    """The state of that move."""
    place: Counts
    """By weight, its place in the list, or NONE."""


class TraceTerms(Record):
    earlier_updates: int
    own_trace: float
    """z · x, for the estimate that was just left."""
    correction: float
    """What true online TD(λ) added to that estimate, beyond α δ z · x."""
    old_value: float
    """The book's V_old: the next state's estimate, from before this update."""


class TdLambda(NamedTuple):
    """w ← w + α δ z, where δ is the error of TD(0) or SARSA, and z holds the recent features.

    The true online form (van Seijen and Sutton, 2014) gives exactly the weights of the online
    λ-return algorithm.
    """

    kind: int
    gamma_lambda: float
    traces: Traces
    terms: TraceTerms

    @kernel
    def learn(self, agent: Agent, move: Move) -> None:
        table, features, traces, terms = agent.table, agent.features, self.traces, self.terms
        state, t = move.state, agent.clock.length - 1
        index = move.pair if table.holds_q else state
        alpha, value = step_size(agent, table, index), features.estimate_of(table, state, index, t)
        next_value = own_next_value(agent, move)
        target = move.reward + agent.gamma * next_value
        delta = target - value

        if t == 0:
            _clear(traces)
        share, drift = 1.0, 0.0
        if self.kind == TRUE_ONLINE:
            share = 1 - alpha * _dot_features(traces, agent, state, index, t)  # A dutch trace.
            drift = value - terms.old_value if t else 0.0
        _add_features(self, agent, state, index, t, share, alpha)
        _follow(traces, agent, delta + drift, self.gamma_lambda)
        new = features.add_to(table, state, index, t, -alpha * drift)

        record_update(agent, table, state, index, target, alpha, value, new)
        agent.last.target_reward, agent.last.next_value = move.reward, next_value
        terms.old_value = next_value
        terms.correction = new - value - alpha * delta * terms.own_trace if drift else 0.0


@kernel
def _clear(traces: Traces) -> None:
    """z ← 0."""
    for place in range(traces.size.weights):
        traces.place[traces.weight[place]] = NONE
    traces.size.weights = 0


@kernel
def _dot_features(traces: Traces, agent: Agent, state: int, index: int, t: int) -> float:
    """Returns z · x."""
    total = 0.0
    for k in range(agent.features.count_active(state, t)):
        weight, x = agent.features.active_feature(agent.table, state, index, t, k)
        if traces.place[weight] != NONE:
            total += traces.z[traces.place[weight]] * x
    return total


@kernel
def _add_features(
    rule: TdLambda, agent: Agent, state: int, index: int, t: int, share: float, alpha: float
) -> None:
    """z ← z + share x.

    A replacing trace becomes the larger in size of z and x, which is 1 where features are binary.
    """
    traces, active, own_trace = rule.traces, 0, 0.0
    for k in range(agent.features.count_active(state, t)):
        weight, x = agent.features.active_feature(agent.table, state, index, t, k)
        if x == 0:
            continue
        place = traces.place[weight]
        if place == NONE:
            traces.place[weight] = place = traces.size.weights
            traces.weight[place], traces.z[place] = weight, 0.0
            traces.size.weights += 1
        if rule.kind != REPLACING:
            traces.z[place] += share * x
        elif abs(x) >= abs(traces.z[place]):
            traces.z[place] = x
        traces.alpha[place], traces.state[place] = alpha, state
        active += 1
        own_trace += traces.z[place] * x
    rule.terms.own_trace, rule.terms.earlier_updates = own_trace, traces.size.weights - active


@kernel
def _follow(traces: Traces, agent: Agent, delta: float, gamma_lambda: float) -> None:
    """w ← w + α δ z, and then z ← γλ z. The last trace takes the place of one that is dropped."""
    z, last = traces.z, traces.size.weights - 1
    for place in range(last, -1, -1):
        change = traces.alpha[place] * z[place] * delta
        agent.table.weights[traces.weight[place]] += change
        agent.highlights.change[traces.state[place]] = change
        z[place] *= gamma_lambda
        if abs(z[place]) < traces.minimum:
            dropped, moved = traces.weight[place], traces.weight[last]
            traces.weight[place], z[place] = moved, z[last]
            traces.alpha[place], traces.state[place] = traces.alpha[last], traces.state[last]
            traces.place[moved] = place
            traces.place[dropped] = NONE
            last -= 1
    traces.size.weights = last + 1


def _rule(agent: Agent, settings: Values) -> TdLambda:
    room = len(agent.table.weights)
    traces = Traces(
        _MIN_TRACE_OF_Q if agent.table.holds_q else _MIN_TRACE_OF_V,
        TraceCount(),
        weight=np.zeros(room, np.uint32),
        z=np.zeros(room),
        alpha=np.zeros(room),
        state=np.zeros(room, np.uint32),
        place=np.full(room, NONE, np.int64),
    )
    kind, gamma_lambda = _KINDS.index(settings["traces"]), agent.gamma * settings["lambda"]
    return TdLambda(kind, gamma_lambda, traces, TraceTerms())


def _wording(letter: str, next_value: str, meaning: str, settings: Values) -> Wording:
    target, error, _ = one_step_equations(letter)
    step = "{old} + {alpha:3}×{own_trace:3}×{error}"
    weights = "w += {alpha:3}×{error} z"
    if settings["traces"] == "true-online":
        step += " + {correction}"
        weights += " + …"
        meaning += ". The last term corrects for what earlier updates have changed"
    return Wording(
        f"{letter} ← {letter} + α z (r + γ {next_value} − {letter})",
        meaning,
        (Extra("earlier_updates", "Earlier traces updated too: {}."),),
        (target, error, Equation(letter, step, "new", weights)),
    )


def _bootstrapping(settings: Values) -> Bootstrapping | None:
    """Replacing traces do not add up to the λ-return, and have a fixed point of their own."""
    replaces = settings["traces"] == "replacing" and settings["lambda"] > 0
    return None if replaces else Bootstrapping(settings["lambda"])


def _settings(traces: str) -> tuple[Setting, Setting]:
    return Setting(
        "lambda",
        Number(0, 1),
        "0.5",
        "The trace decay λ: 0 looks one move ahead, and 1 is nearly Monte Carlo.",
        label="Trace decay λ",
        symbol="λ",
        study_values="0 0.5 0.9",
    ), Setting(
        "traces",
        Choice(_KINDS),
        traces,
        "How a visit adds to a trace. Accumulating traces need a smaller α.",
    )


SARSA_LAMBDA = learner(
    "sarsa-lambda",
    "SARSA(λ)",
    "SARSA that passes each error back along the path that led to it, decaying as it goes.",
    partial(_wording, "Q", "Q(s′,a′)", "Q of the action it plays next"),
    _rule,
    *_settings(traces="replacing"),
    traits=Traits(
        Target.OWN_ACTION, move_cost=1.6, episodes_if_large=0.8, dense_alpha="0.04..0.003"
    ),
)
TD_LAMBDA = learner(
    "td-lambda",
    "TD(λ) evaluation",
    "Estimates a given policy's values, passing each error back along the path that led to it.",
    partial(_wording, "V", "V(s′)", "the estimate at s′"),
    _rule,
    *_settings(traces="true-online"),
    policies=GIVEN_POLICY,
    like="td-evaluation",
    traits=Traits(bootstrapping=_bootstrapping, move_cost=4),
)
