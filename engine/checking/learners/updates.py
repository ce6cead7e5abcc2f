"""The user's updates as arrays, and the test of whether a formula gives their numbers."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.recording.records import Recording, Write
from engine.checking.recording.tables import Key
from engine.checking.report import Site

MIN_EVIDENCE = 10
"""How many telling updates it takes to call code right."""
_MAX_FACTORS = 14
_MAX_GAMMAS = 8
"""Expected SARSA also multiplies by α, ε and their complements in every update."""


class Formula(NamedTuple):
    """How the old estimate, α, the reward, γ and the next value make the new estimate."""

    template: str
    apply: Callable[..., Floats]


RIGHT = Formula(
    "{old} + {alpha} × ({reward} + {gamma} × {next} − {old})",
    lambda old, alpha, reward, gamma, next: old + alpha * (reward + gamma * next - old),
)
AT_THE_END = "{old} + {alpha} × ({reward} − {old})"


def padded(rows: Sequence[Sequence[float]], width: int | None = None) -> Floats:
    """Returns rows of any lengths as one array, filled up with NaN."""
    width = width or max(1, *map(len, rows))
    return np.array([[*row[:width], *[np.nan] * (width - len(row))] for row in rows], np.float64)


@cache
def _sets_constant(site: Site) -> bool:
    return bool(re.search(r"\]\s*=\s*-?[\d.]+$", site.statement))


def merged(writes: Sequence[Write]) -> list[Write]:
    """Joins the steps of an update that takes two lines, as in `Q *= 1 − α` and `Q += α G`.

    Storing a constant, as in a new entry or a terminal state, is no update.
    """
    joined: list[Write] = []
    for write in writes:
        last = joined[-1] if joined else None
        same = last and (last.move, last.entry) == (write.move, write.entry)
        if last and same and last.site.line < write.site.line:
            if not (np.isnan(last.old) and write.old == last.new):
                write = write._replace(old=last.old, rows=last.rows)
            joined[-1] = write
        elif not _sets_constant(write.site):
            joined.append(write)
    return joined


def initial_rows(writes: Sequence[Write]) -> dict[Key, list[float]]:
    """Returns each state's row as it was first seen."""
    return {state: row for write in reversed(writes) for state, row in write.rows.items()}


def tolerance_of(writes: Sequence[Write], size: Floats) -> Floats:
    """Returns how far rounding alone may take each update, whose terms are of this size."""
    half = any(write.kind is np.float16 for write in writes[:10])
    tolerance = (4e-3 if half else 1e-6) * size + (1e-7 if half else 1e-37)
    if any("round" in text for site in {w.site for w in writes} for _, text in site.source):
        new = np.array([write.new for write in writes])
        for decimals in range(1, 9):
            if np.allclose(new.round(decimals), new, rtol=1e-7, atol=0):
                return tolerance + 10.0**-decimals
    return tolerance


def rates_of(writes: Sequence[Write]) -> Floats:
    """Returns the numbers that may be each update's α."""
    return padded([(write.named.alpha, *write.factors) for write in writes], _MAX_FACTORS)


@dataclass(frozen=True, eq=False)
class Discounts:
    """The values that γ may have had, each as an array with one for every update."""

    stated: Floats | None
    """What the code was given, or else what it calls γ."""
    others: list[Floats]
    """Numbers that it often multiplies by."""
    is_used: bool
    """Whether the stated γ was given to it, or is one of those."""

    @property
    def acceptable(self) -> list[Floats]:
        if self.stated is not None and self.is_used:
            return [self.stated]
        ones = [np.ones(len(self.others[0]))] if self.stated is None and self.others else []
        stated = [] if self.stated is None else [self.stated]
        return [*stated, *(g for g in self.others if g[0] < 1), *ones]


def discounts_of(writes: Sequence[Write], recording: Recording) -> Discounts:
    counts = Counter(factor for write in writes for factor in write.factors)
    common = [factor for factor, _ in counts.most_common(_MAX_GAMMAS)]
    others = [np.full(len(writes), factor) for factor in dict.fromkeys([*common, 1.0])]
    named = np.array([write.named.gamma for write in writes])
    if recording.gamma is not None:  # Unless the function sets a γ of its own.
        return Discounts(np.where(np.isnan(named), recording.gamma, named), others, True)
    if np.isnan(named).any():
        return Discounts(None, others, False)
    return Discounts(named, others, named[0] in counts or named[0] in (0, 1))


def is_deterministic(recording: Recording) -> bool:
    """Whether each state and action always led to the same outcome, so that α = 1 is sound."""
    outcomes = {(m.state, m.action, m.next_state, m.reward) for m in recording.moves}
    return len(outcomes) == len({outcome[:2] for outcome in outcomes})


def close(predicted: Floats, new: Floats, tolerance: Floats) -> Flags:
    """Compares each update with all that is predicted for it, along the later axes."""
    shape = (-1,) + (1,) * (predicted.ndim - 1)
    near: Flags = np.abs(predicted - new.reshape(shape)) <= tolerance.reshape(shape)
    return near


def usual_rate(rates: Floats, fitting: Flags) -> Floats:
    """Returns an α for each update: one that fits it, or else the likeliest of its factors.

    `fitting` says which of an update's `rates` give its number.
    """
    telling = fitting.any(axis=1) & ~(fitting | np.isnan(rates)).all(axis=1)
    if telling.any():
        column = int(fitting[telling].sum(axis=0).argmax())
    else:
        column = 0 if np.isfinite(rates[:, 0]).all() else 1
    columns = np.where(fitting[:, column] | ~fitting.any(axis=1), column, fitting.argmax(axis=1))
    chosen: Floats = np.nan_to_num(rates[np.arange(len(rates)), columns], nan=1.0)
    return chosen
