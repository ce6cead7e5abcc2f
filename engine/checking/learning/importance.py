"""Judges weighted importance sampling, whose step size is W / C (Sutton and Barto, 5.6)."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from engine.checking.learning.findings import Doubt, Fault
from engine.checking.learning.updates import Update, is_close
from engine.checking.recorded import Key, Recording, Store

_DECISIVE = 10
"""The sum of the logarithms of so many ratios on one side of 1 that it is no accident."""


def importance_ratios(recording: Recording, bursts: Sequence[list[Update]]) -> dict[Update, float]:
    """Returns by how much W grew before each update, in episodes that are gone through backwards.

    W is what was last added under the update's key to another table, which is C.
    """
    updates = {id(update.store): update for burst in bursts for update in burst}
    weights: dict[Update, float] = {}
    latest: dict[Key | None, Store] = {}
    for store in recording.stores:
        if update := updates.get(id(store)):
            total = latest.pop(store.key, None)
            weight = total.new - (total.old or 0) if total else 0
            if total and weight > 0 and is_close(weight, update.alpha * total.new):
                weights[update] = weight
        elif type(store.new) in (int, float):
            latest[store.key] = store
    known = [b for b in bursts if weights.keys() >= set(b) and is_close(weights[b[0]], 1)]
    # A table of the returns themselves fits too, where every step size is 1.
    known = [b for b in known if not all(is_close(weights[u], u.sample) for u in b)]
    return {b: weights[b] / weights[a] for burst in known for a, b in pairwise(burst)}


def ratio_finding(ratios: Mapping[Update, float], stops: bool) -> Fault | Doubt | None:
    """Judges the ratios π / b of moves. Their mean is 1, where stopping early counts as a 0."""
    weighted = {update: ratio for update, ratio in ratios.items() if not is_close(ratio, 1)}
    evidence = sum(map(math.log, weighted.values()))
    if max(weighted.values()) < 1:
        text = "Its importance ratios never exceed 1. Divide by the probability of the action."
        return Fault("unknown", list(weighted), text=text) if evidence < -_DECISIVE else Doubt(text)
    is_lowered = any(u.new < (u.old or 0) for u in weighted)  # A rise may make its action greedy.
    if min(weighted.values()) > 1 and evidence > _DECISIVE and is_lowered and not stops:
        text = (
            "Its importance weight never falls. After an action that the target policy would not "
            "take, it should be 0: stop there."
        )
        return Fault("unknown", list(weighted), text=text)
    if stops and len(weighted) < len(ratios) / 2:
        return Doubt("Its importance weight seldom changes. Multiply it by π / b at every move.")
    return None
