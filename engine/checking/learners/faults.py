"""The usual ways in which a one-step rule goes wrong."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import NONE, Floats
from engine.checking.learners.steps import Steps, value_of
from engine.checking.learners.updates import RIGHT, Formula


class Fault(NamedTuple):
    cause: str
    next_values: Callable[[Steps, str], Floats] = Steps.next_values
    formula: Formula = RIGHT
    only: tuple[str, ...] = ()
    """The algorithms that can have it, if not all."""


def _masked_or_not(read: Callable[[Steps, str], Floats]) -> Callable[[Steps, str], Floats]:
    """Code that reads the wrong value may or may not leave it out at an ending."""

    def next_values(steps: Steps, algo: str) -> Floats:
        values = read(steps, algo).reshape(len(steps), -1)
        return np.column_stack([values, np.where(steps.next_action == NONE, 0.0, np.nan)])

    return next_values


def _past_the_end(steps: Steps, algo: str) -> Floats:
    values = steps.going_on(algo, steps.next_row)
    return np.column_stack([values, np.where(steps.guessed, 0.0, np.nan)])


def _ends_at_time_limit(steps: Steps, algo: str) -> Floats:
    return np.column_stack([steps.next_values(algo), np.where(steps.cut_off, 0.0, np.nan)])


def _weights_short_of_one(steps: Steps, algo: str) -> Floats:
    """The greedy action loses its share of ε, or each of several that tie gets all of 1 − ε."""
    rows, epsilons = steps.next_row, steps.epsilons()
    best, total = rows.max(axis=1, keepdims=True), rows.sum(axis=1, keepdims=True)
    share, greedy = epsilons / rows.shape[1], (1 - epsilons) * best
    ties = (rows == best).sum(axis=1, keepdims=True)
    sums = share * (total - best) + greedy, share * total + ties * greedy, epsilons * total + greedy
    return np.hstack(sums)


def _either_way(steps: Steps, algo: str) -> Floats:
    return _masked_or_not(lambda s, a: s.going_on(a, s.next_row))(steps, algo)


def _reading(cause: str, read: Callable[[Steps], Floats], *only: str) -> Fault:
    return Fault(cause, _masked_or_not(lambda steps, algo: read(steps)), only=only)


def _computing(cause: str, template: str, apply: Callable[..., Floats]) -> Fault:
    return Fault(cause, _either_way, Formula(template, apply))


_TARGET = "{reward} + {gamma} × {next}"
OVERWRITES = _computing("old-estimate-left-out", _TARGET, lambda q, a, r, g, v: r + g * v)
TRUNCATES = _computing(
    "integer-table",
    f"int({RIGHT.template})",
    lambda *terms: np.trunc(RIGHT.apply(*terms)),
)
"""The fault of a table of integers, which is tried before all others."""
SWAPS = _computing(
    "alpha-and-gamma-swapped",
    "{old} + {gamma} × ({reward} + {alpha} × {next} − {old})",
    lambda q, a, r, g, v: q + g * (r + a * v - q),
)
FAULTS = (
    Fault("terminal-bootstrap", _past_the_end),
    Fault("truncation-as-terminal", _ends_at_time_limit),
    _reading("argmax-for-max", lambda s: s.next_row.argmax(axis=1) * 1.0, "q-learning"),
    Fault("wrong-row", _masked_or_not(lambda steps, algo: steps.going_on(algo, steps.row))),
    _reading("min-for-max", lambda s: s.next_row.min(axis=1), "q-learning"),
    _reading("mean-for-max", lambda s: s.next_row.mean(axis=1), "q-learning", "expected-sarsa"),
    _reading("sum-for-max", lambda s: s.next_row.sum(axis=1), "q-learning", "expected-sarsa"),
    _reading("same-action", lambda s: value_of(s.next_row, s.action), "q-learning", "sarsa"),
    Fault("wrong-weights", _masked_or_not(_weights_short_of_one), only=("expected-sarsa",)),
    _computing(
        "gamma-on-reward",
        "{old} + {alpha} × ({gamma} × {reward} + {next} − {old})",
        lambda q, a, r, g, v: q + a * (g * r + v - q),
    ),
    _computing(
        "gamma-on-reward",
        "{old} + {alpha} × ({gamma} × ({reward} + {next}) − {old})",
        lambda q, a, r, g, v: q + a * (g * (r + v) - q),
    ),
    _computing(
        "gamma-on-old-estimate",
        "{old} + {alpha} × ({reward} + {gamma} × ({next} − {old}))",
        lambda q, a, r, g, v: q + a * (r + g * (v - q)),
    ),
    _computing(
        "no-discount",
        "{old} + {alpha} × ({reward} + {next} − {old})",
        lambda q, a, r, g, v: q + a * (r + v - q),
    ),
    _computing(
        "no-reward",
        "{old} + {alpha} × ({gamma} × {next} − {old})",
        lambda q, a, r, g, v: q + a * (g * v - q),
    ),
    OVERWRITES,
    _computing(
        "old-estimate-left-out",
        f"{{old}} + {{alpha}} × ({_TARGET})",
        lambda q, a, r, g, v: q + a * (r + g * v),
    ),
    _computing(
        "old-estimate-left-out", f"{{alpha}} × ({_TARGET})", lambda q, a, r, g, v: a * (r + g * v)
    ),
    _computing(
        "old-estimate-left-out",
        f"{{alpha}} × ({_TARGET} − {{old}})",
        lambda q, a, r, g, v: a * (r + g * v - q),
    ),
    _computing(
        "wrong-sign",
        f"{{old}} − {{alpha}} × ({_TARGET} − {{old}})",
        lambda q, a, r, g, v: q - a * (r + g * v - q),
    ),
    SWAPS,
    _reading("action-not-played", lambda s: s.next_row, "sarsa"),
)
"""In the order in which they are tried. The last fits many others, so it comes after them."""
