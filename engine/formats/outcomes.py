"""Outcomes that are listed one by one, on their way to becoming a problem."""

from array import array
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.errors import InputError
from engine.formats.names import NameIndex, Numbering
from engine.formats.reach import ending_notes
from engine.formats.text import fault
from engine.model import Model, OutcomeError, build_model
from engine.problem import Problem, ProblemKind, tabular
from engine.settings import Setting, Values
from engine.spec import Source

MOST_LINES = 30_000_000


class Table(NamedTuple):
    """A model with its names."""

    model: Model
    states: Sequence[str]
    actions: Sequence[str]

    def problem(self, gamma: float, notes: Sequence[str] = ()) -> Problem:
        return tabular(
            self.model,
            state_names=self.states,
            action_names=self.actions,
            gamma=gamma,
            notes=(*notes, *ending_notes(self.model)),
        )

    def kind(self, summary: str, gamma: float, notes: Sequence[str] = ()) -> ProblemKind:
        """As a file's problem, whose start is a setting."""
        usual = self.states[int(self.model.start.argmax())]
        find = NameIndex("state", self.states)

        def start_state(text: str) -> Floats:
            if text == usual:
                return self.model.start
            if not self.model.choices.pairs_of(state := find(text)):
                raise InputError("that state is terminal.")
            return only(state, len(self.states))

        def build(settings: Values) -> Problem:
            model = self.model._replace(start=settings["start"])
            return self._replace(model=model).problem(gamma, notes)

        start = Setting("start", start_state, usual, "The state in which every episode starts.")
        return ProblemKind("table", summary, build, (start,))


class Outcomes:
    """Compact columns, since a file may have millions of rows."""

    def __init__(self) -> None:
        self.line, self.state, self.action, self.next_state = (array("i") for _ in range(4))
        self.probability, self.reward = array("d"), array("d")
        self.terminated = array("b")

    def add(
        self,
        line: int,
        state: int,
        action: int,
        next_state: int,
        probability: float,
        reward: float,
        terminated: bool,
    ) -> None:
        self.line.append(line)
        self.state.append(state)
        self.action.append(action)
        self.next_state.append(next_state)
        self.probability.append(probability)
        self.reward.append(reward)
        self.terminated.append(terminated)

    def table(self, states: Sequence[str], actions: Sequence[str], start: ArrayLike) -> Table:
        """For states and actions that were added by their final numbers."""
        return self._table(states, actions, start, self.state, self.action, self.next_state)

    def renumbered(
        self, states: Numbering, actions: Numbering, start: Mapping[int, float]
    ) -> Table:
        """For states and actions that were numbered as they came. So are those in `start`."""
        weights = np.bincount(states.final[[*start]], [*start.values()], len(states.names))
        state, next_state = states.final[self.state], states.final[self.next_state]
        action = actions.final[self.action]
        return self._table(states.names, actions.names, weights, state, action, next_state)

    def blame(self, source: Source, error: InputError) -> InputError:
        """A fault in the model, with the line that it came from."""
        line = self.line[error.entry] if isinstance(error, OutcomeError) else None
        return fault(source, line, error)

    def _table(
        self, states: Sequence[str], actions: Sequence[str], start: ArrayLike, *numbers: ArrayLike
    ) -> Table:
        state, action, next_state = numbers
        model = build_model(
            states,
            actions,
            state=state,
            action=action,
            probability=self.probability,
            next_state=next_state,
            reward=self.reward,
            terminated=self.terminated,
            start=start,
        )
        return Table(model, states, actions)


def only(state: int, states: int) -> Floats:
    """The start that is certain to be one state."""
    start = np.zeros(states)
    start[state] = 1
    return start


def check_length(source: Source) -> None:
    content = source.content or b""
    if (lines := max(content.count(b"\n"), content.count(b"\r"))) > MOST_LINES:
        raise fault(source, None, f"this file has {lines:,} lines; the limit is {MOST_LINES:,}")
