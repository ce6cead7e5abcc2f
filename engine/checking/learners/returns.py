"""The right way to turn an episode into Monte Carlo updates, and the usual wrong ones."""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.learners import reference

Returns = Callable[[Sequence[float], float], Floats]
STEP = "{old} + {alpha} × ({target} − {old})"


def _discounted(rewards: Sequence[float], gamma: float) -> Floats:
    return np.array([reward * gamma**t for t, reward in enumerate(rewards)])


def _from_the_end(terms: Floats) -> Floats:
    return np.cumsum(terms[::-1])[::-1]


def _forwards(rewards: Sequence[float], gamma: float) -> Floats:
    return np.array(list(accumulate(rewards, lambda total, reward: gamma * total + reward)))


class ReturnRule(NamedTuple):
    """One way to turn an episode into updates."""

    cause: str | None = None
    returns: Returns = reference.returns
    template: str = STEP
    step: Callable[[float, Floats, Floats], Floats] = lambda old, rate, g: old + rate * (g - old)


RIGHT = ReturnRule()
_WRONG_WAY = "returns-wrong-way"
FAULTS = (
    ReturnRule("no-discount", lambda rewards, gamma: _from_the_end(np.array(rewards))),
    ReturnRule("gamma-on-reward", lambda rewards, gamma: gamma * _from_the_end(np.array(rewards))),
    ReturnRule("gamma-on-reward", lambda rewards, gamma: gamma * reference.returns(rewards, gamma)),
    ReturnRule(_WRONG_WAY, _forwards),
    ReturnRule(_WRONG_WAY, lambda rewards, gamma: np.cumsum(_discounted(rewards, gamma))),
    ReturnRule(_WRONG_WAY, lambda rewards, gamma: _from_the_end(_discounted(rewards, gamma))),
    ReturnRule(
        _WRONG_WAY, lambda rewards, gamma: _from_the_end(_discounted(rewards[::-1], gamma)[::-1])
    ),
    ReturnRule(_WRONG_WAY, lambda r, gamma: np.full(len(r), _discounted(r, gamma).sum())),
    ReturnRule(_WRONG_WAY, lambda r, gamma: np.full(len(r), _forwards(r, gamma)[-1])),
    ReturnRule(
        "old-estimate-left-out",
        template="{old} + {alpha} × {target}",
        step=lambda old, rate, g: old + rate * g,
    ),
    ReturnRule(
        "old-estimate-left-out", template="{alpha} × {target}", step=lambda old, rate, g: rate * g
    ),
)
