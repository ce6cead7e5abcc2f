"""Judges what n-step methods and traces add to a one-step update."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

import numpy as np

from engine.checking.learning.findings import Doubt, Fault, Terms, named
from engine.checking.learning.pairing import is_state, leads_to, share
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import Key
from engine.checking.weights import Constant

Sizes = dict[Key, float]

_MAX_STEPS = 128
_ENOUGH_MOVES = 50
"""Watkins's Q(λ) cuts its traces when it explores, but not so many times running."""
_FAINT = 1e-3
"""A smaller trace may have been dropped, or lost to rounding."""


def steps_of(learner: RecordedLearner, drawing: Sequence[Update]) -> int:
    """Returns n: how many updates later the state that an update draws on has its own."""
    updates = learner.updates
    places = {update: place for place, update in enumerate(updates)}
    sample = [(u, places[u]) for u in drawing[:200] if not leads_to(learner, u, u)]

    def fit(steps: int) -> float:
        later = [(u, updates[place + steps]) for u, place in sample if place + steps < len(updates)]
        return share([leads_to(learner, a, b) for a, b in later if a.stretch == b.stretch])

    if len(sample) < 10 or fit(1) > 0.8 or (learner.is_direct and _is_one_step(learner, drawing)):
        return 1
    steps = max(range(2, _MAX_STEPS + 1), key=fit)
    parts = [t.leaf.part for u, _ in sample[:20] for t in u.rewards if type(t.leaf) is Constant]
    has_several = sum(len(learner.reader.products(part)) for part in parts) > len(sample[:20])
    is_undiscounted = is_close(sample[0][0].next_weight, sample[0][0].alpha)
    return steps if fit(steps) > 0.8 and (has_several or is_undiscounted) else 1


def _is_one_step(learner: RecordedLearner, drawing: Sequence[Update]) -> bool:
    real = [(learner.state(u.key), u.move) for u in drawing if u.move]
    return share([is_state(state, move.state) for state, move in real]) > 0.9 and not learner.lag


def n_step_finding(
    learner: RecordedLearner, updates: Sequence[Update], steps: int, weight: float
) -> Fault | Doubt | None:
    """Returns a fault or a doubt about n-step updates, or None if they are right.

    `weight` is that of the next value, which should be γ to the power of n.
    """
    gamma = weight ** (1 / steps)
    unfollowed = [
        update
        for update, later in zip(updates, updates[steps:], strict=False)
        if update.next_value and update.stretch == later.stretch
        if learner.state(update.next_entries[0].key) in learner.tried
        if not leads_to(learner, update, later)
    ]
    returns = dict(_true_returns(learner, updates, steps, gamma))
    if returns and all(is_close(update.reward, right) for update, right in returns.items()):
        return None
    powers = [gamma**n for n in range(steps)]
    drawing = [update for update in updates if update.next_weight][:100]
    if odd := [u for u in drawing if not _is_discounted(learner, u, powers)]:
        if returns and (
            wrong := [u for u in odd if not is_close(u.reward, returns.get(u, u.reward))]
        ):
            text = (
                f"Its rewards and its next value are not discounted alike: {steps} moves on, a "
                f"weight of {weight:.4g} means γ = {gamma:.4g}."
            )
            return Fault(
                "unknown", wrong, lambda u: Terms(u.alpha, returns[u], weight, u.next_value), text
            )
        return Doubt(f"Its return is not {steps} discounted rewards and a next value. Try n = 1.")
    if returns:
        return Doubt(
            f"Its {steps}-step returns are not those of the environment's rewards. Try it without "
            "rewards of your own, and see that the first is that of the move updated."
        )
    if len(unfollowed) > 5 and share([not u.next_weight for u in updates]) > 0.01:
        return Doubt("Some states at the end of an episode get no update. See that all of them do.")
    return None


def _true_returns(
    learner: RecordedLearner, updates: Sequence[Update], steps: int, gamma: float
) -> Iterator[tuple[Update, float]]:
    """Yields each update of a whole episode with the sum of its n discounted rewards."""
    moves = learner.recording.moves
    seen = [update for update in updates if update.store.moves]
    for _, group in groupby(seen, key=lambda update: moves[update.store.moves - 1].episode):
        episode = list(group)
        last = moves[episode[-1].store.moves - 1]
        rewards = [
            m.reward for m in moves[episode[-1].store.moves - last.number : episode[-1].store.moves]
        ]
        is_whole = moves[episode[0].store.moves - 1].number <= steps + 1
        if is_whole and episode[0].stretch == episode[-1].stretch == 1:
            for t, update in enumerate(episode):
                yield update, sum(gamma**n * r for n, r in enumerate(rewards[t : t + steps]))


def _is_discounted(learner: RecordedLearner, update: Update, powers: Sequence[float]) -> bool:
    """Whether the formula has a reward for each power of γ, as far as it shows."""
    if is_close(powers[-1], 1):
        return True
    weights = []
    for term in update.rewards:
        assert type(term.leaf) is Constant
        for factors in learner.reader.products(term.leaf.part):
            sizes = {term.weight / update.alpha}
            for factor in factors:
                sizes |= {size * factor for size in sizes}
            weights.append(sizes)
    return all(
        any(is_close(power, size) for sizes in weights for size in sizes) for power in powers
    )


def reaches_back(update: Update) -> bool:
    """Returns whether an update shares its error with the entries of earlier moves."""
    return bool(update.trace and update.features and update.trace.keys() - update.features.keys())


def _has_trace(learner: RecordedLearner, updates: Sequence[Update]) -> bool:
    """Returns whether the error is multiplied by a number of at least 1 from a changing table."""
    factors = (term.factors for update in updates[:20] for term in update.rewards[:1])
    tables = {e.table for f in factors for e in learner.reader.read_factors(f) if e.value >= 1}
    stores = (learner.recording.stores_by_table.get(t, []) for t in tables - set(learner.tables))
    return any(sum(type(store.formula) is int for store in each) > 2 for each in stores)


def trace_findings(
    learner: RecordedLearner, updates: Sequence[Update], gamma: float
) -> Iterator[Fault | Doubt]:
    if not any(map(reaches_back, updates)) and _has_trace(learner, updates):
        if len(updates) >= _ENOUGH_MOVES and any(named(learner, "lambda").values()):
            text = "It keeps traces, but no error ever reaches an earlier state, so λ does nothing."
            yield Fault("unknown", updates, text=text)
        yield Doubt("Its traces never reached an earlier state. Try it with λ above 0.", True)
    spread = [(u, u.trace, u.features) for u in updates if u.trace is not None and u.features]
    decays, carried, early = defaultdict(list), [], []
    for (before, old, _), (update, trace, features) in pairwise(spread):
        ratios = [
            trace[key] / old[key]
            for key in trace.keys() - features.keys()
            if abs(old.get(key, 0)) > _FAINT
        ]
        if before.stretch != update.stretch or not ratios:
            continue
        if not is_close(min(ratios), max(ratios)):
            yield Doubt("Its traces do not all decay alike. Try one γλ, and one step size.")
        decays[round(ratios[0], 5)].append(update)
        if update.move.number == 1 if update.move else not before.ahead:
            carried.append(update)
        fresh = [trace.get(key, 0) / size for key, size in features.items() if key not in old]
        if fresh and ratios[0] < 1 and is_close(fresh[0], ratios[0]):
            early.append(update)
    if len(carried) > 2:
        text = "Its traces are not set to 0 between episodes, so earlier states share the error."
        yield Fault("unknown", carried, text=text)
    if len(early) > 2:
        text = "Its trace decays before it is used, so each step is γλ times too small."
        yield Fault("unknown", early, text=text)
    if len(decays) == 1 and (decay := next(iter(decays))) > gamma + 1e-4:
        text = f"Its traces decay by {decay:.4g} a move, but γλ can be no more than γ, {gamma:.4g}."
        if all(len(set(trace.values())) == 1 for _, trace, _ in spread):
            text = "It adds the error of one entry to other entries too."
        yield Fault("unknown", decays[decay], text=text)
    pairs = list(pairwise(spread))[:200]
    if (
        share([not _follows(trace, old, features) for (_, old, _), (_, trace, features) in pairs])
        > 0.2
    ):
        yield Doubt(
            "Its weights do not move in proportion to the features of the state that it left, nor "
            "to their trace. Work the error out once, and multiply it by those."
        )


def _follows(trace: Sizes, old: Sizes, features: Sizes) -> bool:
    """Whether a trace is the one before it, decayed, with the features added or put in place."""
    if not trace.keys() <= old.keys() | features.keys():
        return False
    keys = list(trace.keys() | features.keys())
    new, before, present = (
        np.array([each.get(k, 0.0) for k in keys]) for each in (trace, old, features)
    )
    bases = (np.stack([kept, present], 1) for kept in (before, before * (present == 0)))
    return any(
        np.allclose(basis @ np.linalg.lstsq(basis, new)[0], new, 1e-4, _FAINT * abs(new).max())
        for basis in bases
    )
