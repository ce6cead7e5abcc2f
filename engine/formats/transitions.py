"""Collects outcomes that are listed one by one, and builds a problem from them."""

import struct
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Floats
from engine.dp.reachability import reachable_states
from engine.errors import InputError
from engine.files import Source
from engine.formats.named_cells import layout_of_names
from engine.formats.names import NameIndex, Numbering
from engine.formats.text import fault
from engine.formats.variables import SHOW, variables_of, with_variables
from engine.model import Model, OutcomeError, build_model
from engine.problem import Problem, ProblemKind, Variables, tabular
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
    variables: Variables | None = None

    def naming(self, variables: Sequence[str]) -> Self:
        """Returns the same table with names for the parts of its states, if any are given."""
        return self._replace(variables=variables_of(variables, self.states) if variables else None)

    def problem(self, gamma: float, notes: Sequence[str] = (), show: str = SHOW.default) -> Problem:
        problem = tabular(
            self.model,
            state_names=self.states,
            action_names=self.actions,
            layout=layout_of_names(self.states, self.actions, self.model),
            gamma=gamma,
            notes=(*notes, *_ending_notes(self.model)),
        )
        return with_variables(problem, self.variables, show) if self.variables else problem

    def with_settings(self, settings: Values, gamma: float, notes: Sequence[str]) -> Problem:
        """Returns the problem under the settings that `kind` declares."""
        table = self._replace(model=self.model._replace(start=settings["start"]))
        return table.problem(gamma, notes, settings.get(SHOW.name, SHOW.default))

    def kind(self, summary: str, gamma: float, notes: Sequence[str] = ()) -> ProblemKind:
        """Returns the problem of a file, with the start state as a setting."""
        usual = self.states[int(self.model.start.argmax())]
        find = NameIndex("state", self.states)

        def start_state(text: str) -> Floats:
            if text == usual:
                return self.model.start
            if not self.model.choices.pairs_of(state := find(text)):
                raise InputError("that state is terminal.")
            return start_in(state, len(self.states))

        start = Setting("start", start_state, usual, "The state in which every episode starts.")
        build = partial(self.with_settings, gamma=gamma, notes=notes)
        return ProblemKind("table", summary, build, (start, SHOW) if self.variables else (start,))


class PackedOutcomes:
    """A list of outcomes, packed into bytes because a file may have millions."""

    def __init__(self) -> None:
        self._packed = bytearray()

    def add(self, *fields: float) -> None:
        """Appends one outcome, given as the `_FIELDS` in order."""
        self._packed += _pack(*fields)

    @classmethod
    def of(cls, **columns: ArrayLike) -> Self:
        """Returns the outcomes of a column for each of the `_FIELDS`."""
        outcomes = cls()
        outcomes._packed = bytearray(np.size(columns["line"]) * _ENTRY.itemsize)
        for field in _FIELDS:
            outcomes.column(field)[:] = columns[field]
        return outcomes

    def column(self, field: str) -> np.ndarray:
        return np.frombuffer(self._packed, _ENTRY)[field]

    def columns(self) -> dict[str, np.ndarray]:
        return {field: self.column(field) for field in _FIELDS if field != "line"}

    def renumbered(
        self, states: Numbering, actions: Numbering, start: Mapping[int, float]
    ) -> Transitions:
        """Builds the model, replacing each spelling's number, in `start` too, by its name's."""
        columns = self.columns()
        for field, numbering in (("state", states), ("action", actions), ("next_state", states)):
            columns[field] = numbering.final[columns[field]]
        weights = np.bincount(states.final[[*start]], [*start.values()], len(states.names))
        return transitions_of(columns, states.names, actions.names, weights)

    def blame(self, source: Source, error: InputError) -> InputError:
        """Returns the error with the file and line of the outcome that caused it."""
        line = self.column("line")[error.entry] if isinstance(error, OutcomeError) else None
        return fault(source, line, error)


def transitions_of(
    columns: Mapping[str, np.ndarray],
    states: Sequence[str],
    actions: Sequence[str],
    start: ArrayLike,
) -> Transitions:
    """`columns` are named as `build_model` names them."""
    return Transitions(build_model(states, actions, start=start, **columns), states, actions)


def start_in(state: int, states: int) -> Floats:
    """Returns the start distribution that puts all its probability on one state."""
    start = np.zeros(states)
    start[state] = 1
    return start


def check_length(source: Source) -> None:
    content = source.content or b""
    if (lines := max(content.count(b"\n"), content.count(b"\r"))) > MAX_LINES:
        raise fault(source, None, f"this file has {lines:,} lines; the limit is {MAX_LINES:,}")


def _ending_notes(model: Model) -> tuple[str, ...]:
    """Returns a note if the model has terminal outcomes but none can be reached."""
    if not model.terminated.any():
        return ()
    endings = model.choices.state_of_pair()[model.outcome_pairs()[model.terminated]]
    if np.isin(endings, reachable_states(model)).any():
        return ()
    return ("No terminal state can be reached from the start.",)
