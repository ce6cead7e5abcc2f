"""The engine's Bellman backup of one state, and the usual wrong ones."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.planners.mdp import Outcome, UsersMdp
from engine.checking.report import WrongUpdate, written


class BackupFormula(NamedTuple):
    """How outcomes make a state's value. Each part that is left out is as in the right backup."""

    cause: str
    template: str = "{p} × ({r} + {g} × {v})"
    term: Callable[[float, float, float, float], float] = lambda p, r, g, v: p * (r + g * v)
    over_outcomes: Callable[[Sequence[float]], float] = sum
    over_actions: Callable[[Sequence[float]], float] | None = None
    over_actions_template: str = ""
    reads_done: bool = True

    def next_value(self, outcome: Outcome, values: Floats) -> float:
        return 0.0 if outcome.terminated and self.reads_done else values[outcome.next_state]

    def action_value(self, outcomes: list[Outcome], values: Floats, gamma: float) -> float:
        return self.over_outcomes(
            [
                self.term(o.probability, o.reward, gamma, self.next_value(o, values))
                for o in outcomes
            ]
        )

    def written(self, outcomes: list[Outcome], values: Floats, gamma: float) -> str:
        terms = [
            written(
                self.template, p=o.probability, r=o.reward, g=gamma, v=self.next_value(o, values)
            )
            for o in outcomes
        ]
        if self.over_outcomes is max:
            return f"max({', '.join(terms)})"
        return terms[-1] if self.over_outcomes is _last else " + ".join(terms)


def _last(terms: Sequence[float]) -> float:
    return terms[-1]


def _unweighted(p: float, r: float, g: float, v: float) -> float:
    return r + g * v


def _choosing(
    cause: str, template: str, choose: Callable[[Sequence[float]], float]
) -> BackupFormula:
    return BackupFormula(cause, over_actions=choose, over_actions_template=template)


RIGHT = BackupFormula("")
_UNWEIGHTED = "({r} + {g} × {v})"
_FAULTS = (
    _choosing("argmax-for-max", "argmax({})", lambda q: float(np.argmax(q))),
    _choosing("min-for-max", "min({})", min),
    _choosing("sum-for-max", "sum({})", sum),
    _choosing("max-from-zero", "max(0, {})", lambda q: max(0, *q)),
    BackupFormula("max-over-outcomes", over_outcomes=max),
    BackupFormula("max-over-outcomes", _UNWEIGHTED, _unweighted, max),
    BackupFormula("one-outcome", over_outcomes=_last),
    BackupFormula("ignores-probabilities", _UNWEIGHTED, _unweighted),
    BackupFormula(
        "ignores-probabilities", "({r} + {p} × {g} × {v})", lambda p, r, g, v: r + p * g * v
    ),
    BackupFormula(
        "ignores-probabilities", "({p} × {r} + {g} × {v})", lambda p, r, g, v: p * r + g * v
    ),
    BackupFormula("gamma-on-reward", "{p} × ({g} × {r} + {v})", lambda p, r, g, v: p * (g * r + v)),
    BackupFormula("gamma-on-reward", "{p} × {g} × ({r} + {v})", lambda p, r, g, v: p * g * (r + v)),
    BackupFormula("no-discount", "{p} × ({r} + {v})", lambda p, r, g, v: p * (r + v)),
    BackupFormula("no-reward", "{p} × {g} × {v}", lambda p, r, g, v: p * g * v),
)
FAULTS = (
    BackupFormula("ignores-done", reads_done=False),
    *(fault._replace(reads_done=reads) for fault in _FAULTS for reads in (True, False)),
)


class RecordedBackup(NamedTuple):
    """One of the user's backups."""

    state: int
    value: float
    read: Floats
    """The values that it may have read."""


class Rule(NamedTuple):
    """A way to back up a state."""

    mdp: UsersMdp
    gamma: float
    formula: BackupFormula = RIGHT
    policy: Floats | None = None
    """By state and action. Without one, the best action counts."""

    def action_values(self, state: int, values: Floats) -> list[float]:
        if self.formula is RIGHT:
            return self.mdp.action_values(state, values, self.gamma)
        by_action = self.mdp.outcomes(state)
        return [self.formula.action_value(outcomes, values, self.gamma) for outcomes in by_action]

    def value(self, backup: RecordedBackup) -> float:
        q = self.action_values(backup.state, backup.read)
        if self.policy is None or self.formula.over_actions:
            return (self.formula.over_actions or max)(q)
        return float(self._probabilities(backup.state) @ q)

    def _probabilities(self, state: int) -> Floats:
        assert self.policy is not None
        choices = self.mdp.model.choices
        offered: Floats = self.policy[state, choices.action[choices.pairs_of(state)]]
        return offered

    def error(self, backup: RecordedBackup) -> float:
        return abs(self.value(backup) - backup.value)

    def rounding(self, backup: RecordedBackup) -> float:
        """Returns the error that float32 may cause."""
        return 2e-6 * (abs(backup.value) + self.mdp.size(backup.read)) + 1e-30

    def fits(self, backup: RecordedBackup) -> bool:
        return self.error(backup) <= self.rounding(backup)

    def worst(self, values: Floats) -> RecordedBackup:
        """Returns the state that one more backup would change the most."""
        states = np.flatnonzero(self.mdp.judged).tolist()
        backups = (RecordedBackup(state, values[state], values) for state in states)
        return max(backups, key=lambda backup: np.nan_to_num(self.error(backup), nan=np.inf))

    def residual(self, values: Floats) -> float:
        return self.error(self.worst(values))

    def written(self, backup: RecordedBackup) -> str:
        q = self.action_values(backup.state, backup.read)
        listed = ", ".join(written("{value}", value=value) for value in q)
        if self.formula.over_actions:
            return self.formula.over_actions_template.format(listed)
        if self.policy is not None and self.policy[backup.state].max() < 1:
            return f"the policy's mean of ({listed})"
        action = np.argmax(q if self.policy is None else self._probabilities(backup.state))
        outcomes = self.mdp.outcomes(backup.state)[int(action)]
        return self.formula.written(outcomes, backup.read, self.gamma)


def wrong_update(
    backup: RecordedBackup, sweep: int | None, right: Rule, your_sum: str
) -> WrongUpdate:
    return WrongUpdate(
        sweep=sweep,
        state=backup.state,
        old=float(backup.read[backup.state]),
        yours=float(backup.value),
        right=right.value(backup),
        your_sum=your_sum,
        right_sum=right.written(backup),
    )
