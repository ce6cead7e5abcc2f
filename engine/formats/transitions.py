"""Outcomes that are listed one by one, on their way to becoming a problem."""

import struct
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.dp.reachability import reachable_states
from engine.errors import InputError
from engine.files import Source
from engine.formats.names import NameIndex, Numbering
from engine.formats.text import fault
from engine.model import Model, OutcomeError, build_model
from engine.problem import Problem, ProblemKind, tabular
from engine.settings import Setting, Values

MAX_LINES = 30_000_000

_FIELDS = {
    "line": "i",
    "state": "i",
    "action": "i",
    "next_state": "i",
    "probability": "d",
    "reward": "d",
    "terminated": "?",
}
_ENTRY = np.dtype([*_FIELDS.items()])
_pack = struct.Struct("=" + "".join(_FIELDS.values())).pack


class Transitions(NamedTuple):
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
            notes=(*notes, *_ending_notes(self.model)),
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
    """Packed as they come, since a file may have millions."""

    def __init__(self) -> None:
        self._packed = bytearray()

    def add(self, *fields: float) -> None:
        """Takes the `_FIELDS`, in order."""
        self._packed += _pack(*fields)

    def column(self, field: str) -> np.ndarray:
        return np.frombuffer(self._packed, _ENTRY)[field]

    def columns(self) -> dict[str, np.ndarray]:
        return {field: self.column(field) for field in _FIELDS if field != "line"}

    def renumbered(
        self, states: Numbering, actions: Numbering, start: Mapping[int, float]
    ) -> Transitions:
        """For states and actions that were numbered by spelling, as those in `start` are."""
        columns = self.columns()
        for field, numbering in (("state", states), ("action", actions), ("next_state", states)):
            columns[field] = numbering.final[columns[field]]
        weights = np.bincount(states.final[[*start]], [*start.values()], len(states.names))
        return table_of(columns, states.names, actions.names, weights)

    def blame(self, source: Source, error: InputError) -> InputError:
        """A fault in the model, with the line that it came from."""
        line = self.column("line")[error.entry] if isinstance(error, OutcomeError) else None
        return fault(source, line, error)


def table_of(
    columns: Mapping[str, np.ndarray],
    states: Sequence[str],
    actions: Sequence[str],
    start: ArrayLike,
) -> Transitions:
    """`columns` are named as `build_model` names them."""
    return Transitions(build_model(states, actions, start=start, **columns), states, actions)


def only(state: int, states: int) -> Floats:
    """The start that is certain to be one state."""
    start = np.zeros(states)
    start[state] = 1
    return start


def check_length(source: Source) -> None:
    content = source.content or b""
    if (lines := max(content.count(b"\n"), content.count(b"\r"))) > MAX_LINES:
        raise fault(source, None, f"this file has {lines:,} lines; the limit is {MAX_LINES:,}")


def _ending_notes(model: Model) -> tuple[str, ...]:
    """Says so if episodes could end somewhere, but none from the start can get there."""
    if not model.terminated.any():
        return ()
    endings = model.choices.state_of_pair()[model.outcome_pairs()[model.terminated]]
    if np.isin(endings, reachable_states(model)).any():
        return ()
    return ("No terminal state can be reached from the start.",)
