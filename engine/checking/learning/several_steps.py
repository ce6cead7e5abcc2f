"""Judges what n-step methods and traces add to a one-step update."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import mul

import numpy as np

from engine.checking.learning.findings import Doubt, Fault, named
from engine.checking.learning.line import MAX_STEPS, MIN_UPDATES, Finding, UpdateLine
from engine.checking.learning.pairing import is_state, leads_to, share
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import Key

Sizes = dict[Key, float]

_ENOUGH_MOVES = 50
"""Watkins's Q(λ) cuts its traces when it explores, but not so many times running."""
_FAINT = 1e-3
"""A smaller trace may have been dropped, or lost to rounding."""


def n_step_findings(line: UpdateLine) -> Iterator[Finding]:
    """Judges n-step returns. The weight of their next value should be γ to the power of n."""
    learner, updates, steps, weight = line.learner, line.updates, line.steps, line.gamma
    gamma, returns, unfinished = abs(weight) ** (1 / steps), {}, []
    powers = [gamma**n for n in range(steps)]
    for episode, rewards, count in _whole_episodes(learner, updates):
        unfinished += episode[-1:] if 0 < len(rewards) - count <= steps else []
        for t, update in enumerate(episode if len(episode) == count else ()):
            returns[update] = sum(map(mul, powers, rewards[t:]))
    if wrong := [update for update, right in returns.items() if not is_close(update.reward, right)]:
        text = (
            f"Its {steps}-step returns are not the next {steps} rewards, discounted by γ = "
            f"{gamma:.4g}, as the weight {weight:.4g} of its next value implies."
        )
        if not _is_made_of_rewards(line, wrong, gamma):
            yield Doubt(f"{text} Try it without rewards of your own.")
        yield Fault("unknown", wrong, lambda u: line.terms(u, reward=returns[u]), text)
    if len(unfinished) >= MIN_UPDATES:
        yield Fault("unknown", unfinished, text="It never updates the last states of an episode.")
    if any(returns.values()):  # Returns of 0 do not show which rewards it sums.
        return
    if not all(_is_discounted(line, update, powers) for update in line.drawing[:100]):
        yield Doubt(f"Its return is not {steps} discounted rewards and a next value. Try n = 1.")
    unfollowed = [
        update
        for update, later in zip(updates, updates[steps:], strict=False)
        if update.next_value and update.stretch == later.stretch
        if learner.state(update.next_entries[0].key) in learner.tried
        if not leads_to(learner, update, later)
    ]
    if len(unfollowed) > 5 and share([not u.next_weight for u in updates]) > 0.01:
        yield Doubt("Some states at the end of an episode get no update. See that all of them do.")


def _whole_episodes(
    learner: RecordedLearner, updates: Sequence[Update]
) -> Iterator[tuple[list[Update], list[float], int]]:
    """Yields the updates and rewards of each episode that was all recorded, and its store count.

    The count is that of its moves if its last move was updated, or if a time limit ended it.
    """
    moves = learner.recording.moves
    counts = Counter(moves[s.moves - 1].episode for s in learner.stores if s.moves)
    seen = groupby(
        (u for u in updates if u.store.moves), lambda u: moves[u.store.moves - 1].episode
    )
    episodes = [[], *(list(group) for _, group in seen)]
    for before, episode, after in zip(episodes, episodes[1:], episodes[2:], strict=False):
        if (before[-1].stretch if before else 1) == after[0].stretch:
            last = moves[(end := episode[-1].store.moves) - 1]
            rewards = [move.reward for move in moves[end - last.number : end]]
            is_done = not last.terminated or is_state(learner.state(episode[-1].key), last.state)
            yield episode, rewards, len(rewards) if is_done else counts[last.episode]


def _is_made_of_rewards(line: UpdateLine, updates: Sequence[Update], gamma: float) -> bool:
    """Whether some returns hold nothing but the environment's own rewards, and powers of a γ."""
    gammas = gamma, *line.named("gamma")
    known = {0, *(move.reward for move in line.learner.recording.moves)}
    known.update(each**n for each in gammas for n in range(MAX_STEPS))
    factors = {f for u in updates[:50] for each in line.reward_products(u) for f in each}
    return all(any(is_close(factor, each) for each in known) for factor in factors)


def _is_discounted(line: UpdateLine, update: Update, powers: Sequence[float]) -> bool:
    """Whether the formula has a reward for each power of γ, and none for the power beyond."""
    weights = set()
    for factors in line.reward_products(update):
        sizes = set(factors[:1])
        for factor in factors[1:]:
            sizes |= {size * factor for size in sizes}
        weights |= sizes
    has = [any(is_close(power, size) for size in weights) for power in (*powers, line.gamma)]
    return is_close(line.gamma, 1) or (all(has[:-1]) and not has[-1])


def reaches_back(update: Update) -> bool:
    """Returns whether an update shares its error with the entries of earlier moves."""
    return bool(update.trace and update.features and update.trace.keys() - update.features.keys())


def _has_trace(learner: RecordedLearner, updates: Sequence[Update]) -> bool:
    """Returns whether the error is multiplied by a number of at least 1 from a changing table."""
    factors = (term.factors for update in updates[:20] for term in update.rewards[:1])
    tables = {e.table for f in factors for e in learner.reader.read_factors(f) if e.value >= 1}
    stores = (learner.recording.stores_by_table.get(t, []) for t in tables - set(learner.tables))
    return any(sum(type(store.formula) is int for store in each) > 2 for each in stores)


def trace_findings(line: UpdateLine) -> Iterator[Finding]:
    learner, updates, gamma = line.learner, line.updates, line.gamma
    if not any(map(reaches_back, updates)) and _has_trace(learner, updates):
        if len(updates) >= _ENOUGH_MOVES and gamma and any(named(learner, "lambda").values()):
            text = "It keeps traces, but no error ever reaches an earlier state, so λ does nothing."
            yield Fault("unknown", updates, text=text)
        lambdas = list(named(learner, "lambda").values())
        is_gradient = updates[0].is_linear and not lambdas
        if not is_gradient and (len(learner.written_tables) > 1 or set(lambdas) != {0}):
            yield Doubt("Its traces never reached an earlier state. Try it with λ above 0.", True)
    spread = [(u, u.trace, u.features) for u in updates if u.trace is not None and u.features]
    if all(reaches_back(u) and len(set(trace.values())) == 1 for u, trace, _ in spread):
        text = "It adds the error of one entry to other entries too."
        yield Fault("unknown", [update for update, _, _ in spread], text=text)
    decays, carried, early = defaultdict(list), [], {}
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
        is_first = update.episode != before.episode if update.episode else not before.ahead
        # A run of the loop may be one block of a task that never ends.
        goes_on = not update.move and before.next_weight and leads_to(learner, before, update)
        if is_first and not goes_on:
            carried.append(update)
        fresh = [trace.get(key, 0) / size for key, size in features.items() if key not in old]
        if fresh and ratios[0] < 1:
            early[update] = is_close(fresh[0], ratios[0])
    if len(carried) > 2:
        text = "Its traces are not set to 0 between episodes, so earlier states share the error."
        yield Fault("unknown", carried, text=text)
    if len(early) > 2 and share(list(early.values())) > 0.9:
        text = "Its trace decays before it is used, so each step is γλ times too small."
        yield Fault("unknown", list(early), text=text)
    for decay, decayed in decays.items() if len(decays) == 1 else ():
        if decay > gamma + 1e-4:
            text = f"Its traces decay by {decay:.4g} a move, but γλ is at most γ, {gamma:.4g}."
            yield Fault("unknown", decayed, text=text)
        lambdas = [v for name, v in named(learner, "lambda").items() if "decay" not in name.lower()]
        if lambdas and not any(abs(decay - gamma * each) < 1e-4 for each in lambdas):
            if decay in lambdas:
                yield Fault("no-discount", decayed, text="Its traces decay by λ alone, not by γλ.")
            yield Doubt(f"Its traces decay by {decay:.4g} a move. See that this is γ × λ.")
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
    keys = list(trace.keys() | features.keys())
    new, before, present = (
        np.array([each.get(k, 0.0) for k in keys]) for each in (trace, old, features)
    )
    bases = (np.stack([kept, present], 1) for kept in (before, before * (present == 0)))
    return any(
        np.allclose(basis @ np.linalg.lstsq(basis, new)[0], new, 1e-4, _FAINT * abs(new).max())
        for basis in bases
    )
