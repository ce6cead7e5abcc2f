"""Numbers the observations of a Gymnasium space, with bins where they are real numbers."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import call, mul
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from engine.errors import InputError
from engine.model import check_size
from engine.problems.discretizer import MAX_BINS, Binning, Bins, Variable, read_cut

if TYPE_CHECKING:
    import gymnasium

Space: TypeAlias = "gymnasium.Space[Any]"

MAX_VARIABLES = 23
"""More variables would exceed the limit on states, even with two bins each."""
USUAL_BINS, USUAL_CELLS = 20, 20_000
"""Unless told otherwise, each variable gets this many bins, or fewer to keep to so many cells."""

_UNBOUNDED = 1e30
"""Some environments write the largest float32 for infinity."""


class _Part(NamedTuple):
    """One number of an observation. A whole one runs from `low` to `high` inclusive."""

    low: float
    high: float
    whole: bool


def read_cuts(text: str) -> tuple[Binning, ...]:
    """Parses one cut for all variables, or one for each. `auto` gives none."""
    if text.lower() == "auto":
        return ()
    return tuple(map(read_cut, re.split(";" if ";" in text else "[,x×]", text.strip("[]();"))))


def bins_of(
    space: Space, cuts: Sequence[Binning], known: Sequence[tuple[str, Binning | None]] = ()
) -> Bins:
    """`known` gives each variable's name, and its usual bins if it has any."""
    parts = list(_parts(space))
    _check_width(len(parts))
    if len(known) != len(parts):
        known = [(f"x{number}", None) for number in range(len(parts))]
    real = sum(not part.whole for part in parts)
    if cuts and not real:
        raise InputError("its observations are whole numbers, so it takes no bins.")
    if len(cuts) not in (0, 1, real):
        raise InputError(f"it has {real} variables to bin, but bins gives {len(cuts)}.")
    spare = Binning(min(USUAL_BINS, max(2, int(USUAL_CELLS ** (1 / max(real, 1))))))
    asked = iter(list(cuts) * (real if len(cuts) == 1 else 1))
    return Bins(
        tuple(
            _whole(name, part)
            if part.whole
            else _real(name, part, next(asked, usual or spare), usual or spare)
            for part, (name, usual) in zip(parts, known, strict=True)
        )
    )


def first_id(space: Any) -> int:
    """A discrete space need not count from 0."""
    return int(space.start)


def _whole(name: str, part: _Part) -> Variable:
    check_size(int(part.high - part.low) + 1, 0)
    return Variable(name, np.arange(part.low, part.high + 2, dtype=np.float64), whole=True)


def _real(name: str, part: _Part, cut: Binning, usual: Binning) -> Variable:
    low, high = usual.edges or (part.low, part.high)
    if not cut.edges and max(-low, high) > _UNBOUNDED:
        raise InputError(
            f"its variable {name} has no bounds. Give each variable a count and a range, "
            "as in bins=10:-1..1,10:-5..5."
        )
    return Variable.binned(name, cut, low, high)


def _check_width(numbers: int) -> None:
    if not 0 < numbers <= MAX_VARIABLES:
        raise InputError(
            f"an observation has {numbers:,} numbers, and a table can hold 1 to {MAX_VARIABLES}."
        )


def _parts(space: Space) -> Iterator[_Part]:
    from gymnasium import spaces

    if isinstance(space, spaces.Tuple | spaces.Dict):
        for _, inner in members_of(space):
            yield from _parts(inner)
        return
    bounds: tuple[Any, Any]
    if isinstance(space, spaces.Discrete):
        bounds = space.start, int(space.start) + int(space.n) - 1
    elif isinstance(space, spaces.MultiDiscrete):
        bounds = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        bounds = np.zeros(space.shape), np.ones(space.shape)
    elif isinstance(space, spaces.Box):
        bounds = space.low, space.high
    else:
        raise InputError(f"its observations are {type(space).__name__}, which a table cannot hold.")
    _check_width(np.size(bounds[0]))
    box, counted = isinstance(space, spaces.Box), np.dtype(space.dtype).kind != "f"
    for low, high in zip(*(np.ravel(b).astype(float).tolist() for b in bounds), strict=True):
        yield _Part(low, high, counted and not (box and high - low >= MAX_BINS))


def members_of(space: Any) -> list[tuple[Any, Space]]:
    """The spaces within a tuple or a dictionary, each with its index or key."""
    inner = space.spaces
    return list(inner.items() if isinstance(inner, dict) else enumerate(inner))


def flattener(space: Space) -> Callable[[Any], Sequence[float]]:
    """Returns a function that lists the numbers of an observation."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return lambda observation: (int(observation),)
    if not isinstance(space, spaces.Tuple | spaces.Dict):
        return lambda observation: np.asarray(observation).ravel().tolist()
    if isinstance(space, spaces.Tuple) and all(isinstance(s, spaces.Discrete) for s in space):
        return tuple
    members = [(key, flattener(inner)) for key, inner in members_of(space)]
    return lambda observation: [n for key, numbers in members for n in numbers(observation[key])]


def encoder(space: Space, bins: Bins) -> Callable[[Any], int]:
    """Returns a function from observation to state. It runs at every step, so it must be fast."""
    from gymnasium import spaces

    if isinstance(space, spaces.Discrete):
        return _bin_finder(bins.variables[0])
    numbers_of = flattener(space)
    finders = [*map(_bin_finder, bins.variables)]
    strides = [math.prod(bins.shape[place + 1 :]) for place in range(len(finders))]

    def state_of(observation: Any) -> int:
        if len(numbers := numbers_of(observation)) != len(finders):
            raise InputError(
                f"it observed {len(numbers)} numbers, and its space has {len(finders)}."
            )
        return sum(map(mul, strides, map(call, finders, numbers)))

    return state_of


def _bin_finder(variable: Variable) -> Callable[[Any], int]:
    if not variable.whole:
        return partial(bisect_right, variable.edges[1:-1].tolist())
    low, size = int(variable.edges[0]), variable.size

    def bin_of(number: Any) -> int:
        if 0 <= (offset := int(number) - low) < size:
            return offset
        raise InputError(
            f"it observed {number}, outside its own space of {low} to {low + size - 1}."
        )

    return bin_of
