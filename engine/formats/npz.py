"""A NumPy archive with arrays of probabilities and rewards."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from engine.errors import InputError
from engine.files import Source
from engine.formats.format import Format
from engine.formats.matrices import matrix_transitions, standard_order
from engine.formats.numpy_files import arrays_of, is_archive
from engine.formats.text import blaming
from engine.formats.transitions import start_in
from engine.problem import Names, Problem, ProblemKind
from engine.typed_text import quoted

_PROBABILITIES = ("P", "T", "transitions", "transition", "probabilities")
_REWARDS = ("R", "rewards", "reward")


def _read(source: Source) -> ProblemKind:
    arrays = arrays_of(source)
    with blaming(source):
        probs, rewards = standard_order(_named(arrays, _PROBABILITIES), _named(arrays, _REWARDS))
        actions, states, _ = probs.shape
        table = matrix_transitions(
            probs, rewards, Names(states), Names(actions), start_in(0, states)
        )
    notes = []
    if states == actions > 1:
        notes.append("There are as many actions as states, so check that P is (A, S, S).")
    if missing := states * actions - table.model.choices.pairs:
        notes.append(
            f"Actions not offered, for a row of zeros or a reward of −∞: {missing:,} in all."
        )
    return table.kind("Arrays of probabilities and rewards.", Problem.gamma, notes)


def _named(arrays: Mapping[str, Callable[[], np.ndarray]], names: Sequence[str]) -> np.ndarray:
    for name in names:
        for spelling in (name, name.lower()):
            if spelling in arrays:
                return arrays[spelling]()
    held = quoted(", ".join(arrays))
    raise InputError(f"there is no array {names[0]}, only {held}. Use numpy.savez(path, P=P, R=R)")


FORMAT = Format("npz", "NumPy arrays P and R.", is_archive, _read)
