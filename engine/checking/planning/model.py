"""Models as weighted sums: the one that a planner's code believes in, and the true one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from statistics import fmean
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from engine.arrays import Floats
from engine.checking.recorded import Key
from engine.checking.report import written

Values: TypeAlias = Mapping[Key, float]

ROUNDING = 1e-3
"""The relative error that counts as none. It allows for float16."""
_MAX_SWEEPS = 3000


class ActionValue(NamedTuple):
    """reward + Σ weight × V(state). A right weight is γ times a probability."""

    reward: float
    weights: Mapping[Key, float]

    def at(self, values: Values) -> float:
        return self.reward + sum(w * values.get(state, 0.0) for state, w in self.weights.items())

    @property
    def mass(self) -> float:
        return sum(self.weights.values())

    def without(self, states: set[Key]) -> "ActionValue":
        return ActionValue(self.reward, {s: w for s, w in self.weights.items() if s not in states})

    def scaled(self, reward: float, weights: float) -> "ActionValue":
        return ActionValue(reward * self.reward, {s: weights * w for s, w in self.weights.items()})

    def is_close(self, other: "ActionValue") -> bool:
        a, b = self.weights, other.weights
        return abs(self.reward - other.reward) <= ROUNDING * abs(other.reward) + 1e-9 and all(
            abs(a.get(state, 0) - b.get(state, 0)) < ROUNDING / 2 for state in {*a, *b}
        )

    def text(self, values: Values) -> str:
        terms = (written("{w} × {v}", w=w, v=values.get(s, 0)) for s, w in self.weights.items())
        shown = " + ".join([written("{r}", r=self.reward), *terms])
        return shown if len(self.weights) < 9 else ""


Model: TypeAlias = Mapping[Key, Sequence[ActionValue]]


def mixed(shares: Iterable[float], actions: Iterable[ActionValue]) -> ActionValue:
    reward, weights = 0.0, defaultdict[Key, float](float)
    for share, action in zip(shares, actions, strict=False):
        reward += share * action.reward
        for state, weight in action.weights.items():
            weights[state] += share * weight
    return ActionValue(reward, {state: w for state, w in weights.items() if abs(w) > 1e-12})


def policy_of(backup: ActionValue, actions: Sequence[ActionValue]) -> list[float] | None:
    """Returns the probabilities with which the actions make up a backup, if any do."""
    for place, action in enumerate(actions):
        if backup.is_close(action):
            return [float(each == place) for each in range(len(actions))]
    states = list({state: 0 for action in actions for state in action.weights})
    if len(actions) < 2 or not backup.weights.keys() <= set(states):
        return None
    sums = (*actions, backup)
    rows = np.array([[1, a.reward, *(a.weights.get(s, 0) for s in states)] for a in sums])
    if not np.isfinite(rows).all():
        return None
    shares, _, rank, _ = np.linalg.lstsq(rows[:-1].T, rows[-1], rcond=None)
    is_policy = abs(shares.sum() - 1) < ROUNDING and (rank < len(actions) or min(shares) > -1e-4)
    return shares.tolist() if is_policy and mixed(shares, actions).is_close(backup) else None


def is_same(model: Model, other: Model) -> bool:
    """Whether two models agree in the states that both have."""
    return all(
        len(model[s]) == len(other[s]) and all(map(ActionValue.is_close, model[s], other[s]))
        for s in model.keys() & other.keys()
    )


def without_rewards(model: Model) -> Model:
    return {state: [action.scaled(0, 1) for action in row] for state, row in model.items()}


def residuals(model: Model, values: Values) -> dict[Key, float]:
    """Returns by how much one more backup would change each state."""
    return {s: max(a.at(values) for a in model[s]) - values.get(s, 0.0) for s in model}


def unsettled(model: Model, values: Values) -> float:
    """Returns the largest change of one more sweep. Where nothing ends, a change that is the same
    in all states alters no policy, so it is their span if that is less."""
    changes = np.array(list(residuals(model, values).values()))
    is_closed = all(a.weights and a.weights.keys() <= model.keys() for s in model for a in model[s])
    return float(min(np.abs(changes).max(), np.ptp(changes) if is_closed else np.inf))


def are_costs(actions: Sequence[ActionValue]) -> bool:
    """Whether a min may be the right choice, since most moves add something."""
    return 2 * sum(action.reward > 0 for action in actions) > len(actions)


def solved(model: Model, start: Values) -> dict[Key, float] | None:
    """Returns the values that sweeps from `start` settle at, or None if they do not.

    The engine's solvers would refuse a faulty model, and take longer to load than this to run.
    """
    actions = [action for row in model.values() for action in row]
    states = list(dict.fromkeys([*model, *start, *(s for a in actions for s in a.weights)]))
    number = {state: n for n, state in enumerate(states)}
    terms = [(n, number[s], w) for n, a in enumerate(actions) for s, w in a.weights.items()]
    row, column, weight = np.array(terms).reshape(-1, 3).T
    row, column = row.astype(int), column.astype(int)
    rewards = np.array([action.reward for action in actions])
    firsts = np.cumsum([0, *map(len, model.values())])[:-1]
    values: Floats = np.nan_to_num([float(start.get(state, 0)) for state in states])
    for _ in range(_MAX_SWEEPS):
        q = rewards + np.bincount(row, weight * values[column], len(actions))
        new = np.maximum.reduceat(q, firsts)
        change, values[: len(new)] = np.abs(new - values[: len(new)]).max(), new
        if change <= 1e-9 * max(1e-3, np.abs(new).max()):
            return dict(zip(states, values.tolist(), strict=True))
    return None


def never_ends(model: Model) -> bool:
    """Whether from some state no action leads to an ending, an absorbing state or a discount."""
    endless = {s for s in model if not any(map(ActionValue(0, {s: 1}).is_close, model[s]))}
    while leaving := {
        state
        for state in endless
        for action in model[state]
        if sum(w for t, w in action.weights.items() if t in endless) < 1 - 1e-6
    }:
        endless -= leaving
    return bool(endless)


class ReadOutcome(NamedTuple):
    probability: float
    next_state: Key
    reward: float
    terminated: bool


class Formula(NamedTuple):
    """A way to make action values from outcomes. Each part that is left out is the right one."""

    cause: str | None = None
    term: Callable[[float, float, float], tuple[float, float]] = lambda p, r, g: (p * r, p * g)
    """The reward and the weight that one outcome adds."""
    grouped: Callable[[list[ReadOutcome]], list[list[ReadOutcome]]] = lambda outcomes: [outcomes]
    """The outcomes that are summed."""
    weighs: Callable[[Key, ReadOutcome], Key | None] = lambda s, o: (
        None if o.terminated else o.next_state
    )
    """The state whose value an outcome draws on."""


def _unweighted(p: float, r: float, g: float) -> tuple[float, float]:
    return r, g


def _with_one_reward(
    taken: Callable[[list[float]], float], outcomes: list[ReadOutcome]
) -> list[list[ReadOutcome]]:
    """As when a reward is added outside the loop over the outcomes."""
    reward = taken([each.reward for each in outcomes])
    return [[each._replace(reward=reward) for each in outcomes]]


RIGHT = Formula()
UNPAID = Formula("no-reward", lambda p, r, g: (0, p * g))
FAULTS = (
    UNPAID,
    Formula("gamma-on-reward", lambda p, r, g: (p * g * r, p)),
    Formula("gamma-on-reward", lambda p, r, g: (p * g * r, p * g)),
    Formula("ignores-probabilities", _unweighted),
    Formula("ignores-probabilities", lambda p, r, g: (r, p * g)),
    Formula("ignores-probabilities", lambda p, r, g: (p * r, g)),
    *(
        Formula("ignores-probabilities", grouped=partial(_with_one_reward, taken))
        for taken in (itemgetter(0), itemgetter(-1), fmean)
    ),
    Formula("wrong-row", weighs=lambda state, outcome: state),
    Formula("wrong-row", weighs=lambda state, outcome: None if outcome.terminated else state),
    *(
        Formula(cause, term, grouped)
        for term in (RIGHT.term, _unweighted, lambda p, r, g: (r, p * g))
        for cause, grouped in (
            ("one-outcome", lambda outcomes: [outcomes[-1:]]),
            ("one-outcome", lambda outcomes: [outcomes[:1]]),
            ("max-over-outcomes", lambda outcomes: [[each] for each in outcomes]),
        )
    ),
)


class TrueModel:
    """A table P of Gymnasium's form, with its states as the user's table of values keys them."""

    def __init__(self, listed: Mapping[Key, Any], states: Sequence[Key]) -> None:
        """`listed` has the outcomes by state, action and place."""
        columns = max(s[1] for s in states) + 1 if all(map(_is_cell, states)) else 0

        def key(state: Any) -> Key:
            if type(state) is tuple:
                return state
            return divmod(state, columns) if columns and type(state) is int else (state,)

        self.outcomes: dict[Key, dict[Any, list[ReadOutcome]]] = {}
        for (state, action, _), (p, next_state, reward, done) in listed.items():
            outcome = ReadOutcome(float(p), key(next_state), float(reward), bool(done))
            self.outcomes.setdefault(key(state), {}).setdefault(action, []).append(outcome)
        moves = [(s, o) for s, row in self.outcomes.items() for each in row.values() for o in each]
        self.terminal = {o.next_state for _, o in moves if o.terminated}
        entered = {o.next_state for state, o in moves if o.next_state != state}
        self.judged = (entered & self.outcomes.keys()) - self.terminal
        """Right code may keep anything in a state where episodes end, or that cannot be entered."""

    def actions(self, state: Key, gamma: float, formula: Formula = RIGHT) -> list[ActionValue]:
        def term(outcome: ReadOutcome) -> ActionValue:
            reward, weight = formula.term(outcome.probability, outcome.reward, gamma)
            read = formula.weighs(state, outcome)
            return ActionValue(reward, {} if read is None else {read: weight})

        groups = (
            group for each in self.outcomes[state].values() for group in formula.grouped(each)
        )
        return [mixed([1] * len(group), map(term, group)) for group in groups]

    def model(self, gamma: float) -> Model:
        return {s: self.actions(s, gamma) for s in self.outcomes if s in self.judged}


def _is_cell(state: Key) -> bool:
    return len(state) == 2 and all(type(part) is int for part in state)
