"""Judges the weights of an update: α, γ, and that of the reward."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import combinations, pairwise

from engine.checking.learning.findings import (
    OVERSHOOTS,
    STEP_ALONE,
    Doubt,
    Fault,
    Terms,
    unused_discount,
    uses_of_gamma,
)
from engine.checking.learning.line import ENOUGH, Finding, UpdateLine
from engine.checking.learning.pairing import share
from engine.checking.learning.updates import Update, is_close
from engine.checking.weights import Constant, Term

_OTHER_REWARDS: dict[str, Callable[[list[float]], float]] = {
    "the episode's sum of rewards so far": sum,
    "the reward of the move before": lambda rewards: rewards[-2],
}


def _scales(line: UpdateLine, update: Update) -> tuple[float, float]:
    """Returns α and γ as they stand before the reward and the next value, whatever the rest."""
    alpha = abs(update.rewards[0].weight) if update.rewards else abs(update.alpha)
    if alpha in (0, 1):
        alpha = next(iter(line.named("alpha")), 1.0) or 1.0
    return alpha, next(iter(line.named("gamma")), min(1, abs(update.next_weight) / alpha))


def _rebuilt(line: UpdateLine, update: Update) -> Terms:
    """Returns the right update from the terms of one whose weights are wrong."""
    alpha, gamma = _scales(line, update)
    if subtracted := [t for t in update.own if t.is_subtracted and t.factors]:
        alpha = subtracted[0].factors[0].value
    reward = update.move.reward if update.move else sum(t.leaf.value for t in update.rewards)
    return Terms(alpha, reward, gamma, update.next_value if update.next_weight else None)


def _undiscounted(line: UpdateLine, gamma: float, update: Update) -> Terms:
    """Returns the right update for one that multiplies its reward by γ."""
    return line.terms(update, reward=update.reward / gamma, gamma=gamma)


def _has_factor(line: UpdateLine, term: Term, size: float) -> bool:
    """Whether a reward's term is the size times a number, with or without a bracket."""
    if is_close(abs(term.weight), size) or type(term.leaf) is not Constant:
        return True
    factors = line.reader.factors(term.leaf.part)[:6]
    subsets = (each for n in (1, 2) for each in combinations(factors, n))
    return any(is_close(abs(term.weight * math.prod(each)), size) for each in subsets)


def weight_findings(line: UpdateLine) -> Iterator[Finding]:
    updates, rebuilt = line.updates, partial(_rebuilt, line)
    if line.learner.tables[0] in line.learner.recording.shared:
        yield Fault("shared-row", updates)
    whole = [update for update in updates if type(update.new) is int and 0 < update.alpha < 1]
    yield Fault("integer-table", [u for u in updates if u.is_truncated] or whole, line.terms)
    yield Fault("wrong-sign", line.habitual(lambda u: u.alpha < -1e-9), rebuilt)
    yield Fault("old-estimate-left-out", line.habitual(lambda u: is_close(u.alpha, 0)), rebuilt)
    yield Fault(
        "old-estimate-left-out", line.habitual(lambda u: u.is_step_alone), rebuilt, STEP_ALONE
    )
    if not any(update.rewards for update in updates):
        if any(move.reward for _, move in line.real) or _has_no_other_source(line):
            yield Fault("no-reward", updates, rebuilt)
        if line.learner.action_axis is not None:
            yield Doubt("Its update has no reward. Add it, unless the last state stands for it.")
    scaled = line.habitual(lambda u: u.rewards and not _has_factor(line, u.rewards[0], u.alpha))
    ratios = [abs(u.rewards[0].weight) / u.alpha for u in scaled if u.own and u.alpha]
    if len({round(u.alpha, 6) for u in scaled}) == 1 and min(ratios, default=1) < 1 < max(ratios):
        yield Doubt(
            "It weights its whole target by a number that varies, as an importance ratio does. "
            "That cannot be checked. Try it with the ratio on the whole error."
        )
    for update in scaled[:1] if line.steps == 1 else ():
        weight = abs(update.rewards[0].weight)
        if is_close(update.alpha, 1):
            settings = line.named("gamma") + line.named("alpha")
            is_meant = line.is_trusted or any(is_close(weight, each) for each in settings)
            if not (update.own or is_meant):
                yield Doubt(
                    f"It multiplies its whole target by {weight:.4g}, and keeps nothing of the "
                    "old estimate. If that is its step size, call it alpha."
                )
            is_gamma = any(is_close(weight, gamma) for gamma in line.named("gamma"))
            yield Fault("gamma-on-reward" if is_gamma else "old-estimate-left-out", scaled, rebuilt)
        elif is_close(update.next_weight, update.alpha):
            yield Fault("gamma-on-old-estimate", scaled, rebuilt)
        elif is_close(update.next_weight, weight) and weight < update.alpha:
            yield Fault("gamma-on-reward", scaled, rebuilt)
        text = (
            f"It takes {update.alpha:.4g} of the old estimate away, and adds {weight:.4g} of "
            "the reward. Both should be α."
        )
        yield Fault("unknown", scaled, rebuilt, text)
    cancelled = [u for u in updates if len(u.own) == 2 and not any(t.factors for t in u.own)]
    if any(_reward_has(line, u, alpha) for u in cancelled[:50] for alpha in line.named("alpha")):
        text = "Its step size multiplies the reward alone: brackets are missing."
        yield Fault("unknown", cancelled, rebuilt, text)
    if negative := line.habitual(lambda u: u.next_weight < 0):
        if line.is_trusted:
            text = "It subtracts the next state's value, where it should add it."
            yield Fault("unknown", negative, rebuilt, text)
        yield Doubt(
            "It subtracts the next state's value, which is right only where that is an "
            "opponent's. With one player, add it."
        )
    tabular = [u for u in updates if u.trace is None and u.alpha > 1 + 1e-6]
    tabular = [u for u in tabular if not all(term.is_subtracted for term in u.own)]
    yield Fault("unknown", tabular, lambda u: line.terms(u, alpha=1.0), OVERSHOOTS)


def _has_no_other_source(line: UpdateLine) -> bool:
    """Whether its action values start at 0, and no other statement gives them a number."""
    recording = line.learner.recording
    own = recording.statements[line.updates[0].store.site]
    storing = rf"{re.escape(own.target.rpartition('.')[2])}\[.*\] *[-+]?=[^=]"
    is_alone = len(re.findall(storing, recording.code)) == 1
    return is_alone and line.learner.action_axis is not None and not any(line.initial)


def _reward_has(line: UpdateLine, update: Update, factor: float) -> bool:
    leaves = [term.leaf for term in update.rewards if type(term.leaf) is Constant]
    found = (line.reader.factors(leaf.part) for leaf in leaves)
    return 0 < factor < 1 and any(len(each) > 1 and factor in each for each in found)


def rate_findings(line: UpdateLine) -> Iterator[Finding]:
    gamma, drawing = line.gamma, line.drawing
    if gamma > 1 + 1e-6:
        text = f"It weights the next value by {gamma:.4g} times its step size, but γ is at most 1."
        yield Fault("unknown", drawing, partial(_rebuilt, line), text)
    gammas = [u.next_weight / u.alpha for u in drawing]
    if share([not is_close(a, b) for a, b in pairwise(gammas)]) > 0.1:
        for each in line.named("gamma") if line.is_online else ():
            powers = [each ** (u.move.number if u.move else 0) for u in drawing]
            if any(all(map(is_close, powers, (g * k for g in gammas))) for k in (1, each)):
                text = "It discounts by a power of γ that grows with each move, not by γ itself."
                yield Fault("unknown", drawing, partial(line.terms, gamma=each), text)
        yield Doubt("Its discount changes from move to move. Try it with one γ.")
    # A reward's scale may equal γ, and a shaping term beside the reward has a γ of its own.
    is_alone = all(len(update.rewards) == 1 for update in drawing)
    is_spare = is_close(gamma, 1) or (is_alone and uses_of_gamma(line.learner) > 1)
    for each in line.named("gamma"):
        is_size = all({*(u.features or {}).values()} == {each} for u in drawing)
        if is_size and each < 1 and is_close(gamma, 1):
            yield Fault("gamma-on-old-estimate", drawing)  # It was taken for the features' size.
        if is_spare and line.steps == 1 and all(_reward_has(line, u, each) for u in drawing[:50]):
            yield Fault("gamma-on-reward", drawing, partial(_undiscounted, line, each))
    alpha, discounts = drawing[0].alpha if drawing else 0, line.named("gamma")
    is_other = gamma in (1, *line.named("alpha"), *line.named("epsilon"))
    meant = unused_discount(line.learner, line.given.get("gamma")) if is_other else None
    if meant and gamma not in discounts:
        yield Fault("no-discount", drawing, lambda u: line.terms(u, gamma=meant))
    if (
        gamma in line.named("alpha")
        and gamma < alpha
        and any(is_close(alpha, each) for each in discounts)
    ):
        yield Fault(
            "alpha-and-gamma-swapped",
            line.updates,
            lambda u: line.terms(u, alpha=gamma, gamma=alpha),
        )
    has_step_size = any(u.alpha != 1 or any(t.factors for t in u.own) for u in drawing)
    if not has_step_size and _outcomes_vary(line):
        if line.real and line.learner.is_direct:
            alpha = next(iter(line.named("alpha")), 0.1)
            text = (
                "It leaves out the old estimate, although a move has several outcomes here. "
                "It needs a step size, to average them."
            )
            yield Fault(
                "old-estimate-left-out",
                line.updates,
                lambda u: line.terms(u, alpha=alpha),
                text,
            )
        yield Doubt("It has no step size, and its moves seem to have several outcomes. Add one.")
    yield from _rewards(line)
    if any(move.reward for _, move in line.real) and not any(u.reward for u in line.updates):
        yield Doubt("None of the moves' rewards reaches its updates. See which one it adds.")


def _outcomes_vary(line: UpdateLine) -> bool:
    outcomes = defaultdict(set)
    for update in line.drawing:
        outcomes[update.key].add(line.drawn_state(update))
    return any(len(states) > 1 for states in outcomes.values())


def has_fixed_reward(updates: Iterable[Update]) -> bool:
    """Whether updates all have one reward other than 0, as when the code sets a cost per move."""
    rewards = {round(update.reward, 5) for update in updates}
    return len(rewards) == 1 and 0 not in rewards


def _rewards(line: UpdateLine) -> Iterator[Finding]:
    """Yields a fault if updates take other rewards of the episode for that of the move.

    Any reward that the code sets for itself is allowed.
    """
    moves, real = line.learner.recording.moves, line.real[:500] if line.steps == 1 else []
    so_far = {
        update: [each.reward for each in moves[update.place - move.number + 1 : update.place + 1]]
        for update, move in real
        if move.number > 1
    }
    differing = [u for u, rewards in so_far.items() if not is_close(u.reward, rewards[-1])]
    if len(differing) < ENOUGH or has_fixed_reward(update for update, _ in real):
        return
    for mistake, taken in _OTHER_REWARDS.items():
        if all(is_close(update.reward, taken(rewards)) for update, rewards in so_far.items()):
            text = f"It learns from {mistake}, not from the move's own reward."
            yield Fault("unknown", differing, partial(_rebuilt, line), text)
