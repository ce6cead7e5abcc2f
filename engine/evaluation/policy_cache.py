"""The evaluations of a problem's last few policies, for others that act in the same way.

A run's policies often differ only in states that they never reach, and so do those of its seeds.
"""

from typing import Generic, TypeVar

import numpy as np

from engine.arrays import Counts, Flags, Floats
from engine.model import StateActions

_Found = TypeVar("_Found")

_MAX_POLICIES, _MAX_PAIRS_IN_ALL = 64, 200_000


class PolicyCache(Generic[_Found]):
    """It keeps fewer on a larger problem, and none on a very large one."""

    def __init__(self, choices: StateActions) -> None:
        self._choices = choices
        self._room = min(_MAX_POLICIES, _MAX_PAIRS_IN_ALL // choices.pairs)
        self._entries: list[tuple[Counts, bytes, _Found]] = []
        """The last used first. The list is replaced and never changed, as threads share it."""

    def find(self, probs: Floats) -> _Found | None:
        for place, (pairs, their_probs, found) in enumerate(entries := self._entries):
            if probs.take(pairs).tobytes() == their_probs:
                self._entries = [entries[place], *entries[:place], *entries[place + 1 :]]
                return found
        return None

    def add(self, probs: Floats, states: Flags, found: _Found) -> _Found:
        """`states` are those on whose actions the evaluation depends. Returns the evaluation."""
        if self._room:
            pairs = np.flatnonzero(states[self._choices.state_of_pair()])
            entry = pairs, probs.take(pairs).tobytes(), found
            self._entries = [entry, *self._entries[: self._room - 1]]
        return found
