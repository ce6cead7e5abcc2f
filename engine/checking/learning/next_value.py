"""Judges what an update's next value is made of: a max, an expectation or one entry."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from engine.checking.child.messages import RANDOM_PLAY
from engine.checking.learning.findings import Doubt, Fault, Terms
from engine.checking.learning.line import ENOUGH, Finding, UpdateLine, in_one_episode, reads_table
from engine.checking.learning.pairing import leads_to, share
from engine.checking.learning.updates import (
    Update,
    is_close,
    prediction,
)
from engine.checking.weights import Entry, entries_in

_NEITHER = (
    "The action that it draws on is neither the best nor the one that it plays next. "
    "Try max for Q-learning, or the next action for SARSA."
)


def next_value_findings(line: UpdateLine) -> Iterator[Finding]:
    def best(update: Update) -> Terms:
        return line.terms(update, next_value=line.best(update))

    by_name = defaultdict(list)
    # The max of one entry is that entry.
    has_rows = any(len(u.choice.options) > 1 for u in line.drawing if u.choice)
    for update in line.drawing:
        size = "entry" if len({term.leaf[:2] for term in update.ahead}) == 1 else "sum"
        name = update.choice.name if update.choice else size
        by_name[size if name == "max" and not has_rows else name].append(update)
    yield Fault("argmax-for-max", by_name["argmax"] + by_name["argmin"], best)
    if worst := by_name["min"]:
        is_paid = line.is_trusted and all(is_close(u.reward, m.reward) for u, m in line.real)
        highest, lowest = line.plays(max), line.plays(min)
        if not by_name["max"] and (is_paid or highest > lowest + 0.2):
            yield Fault("min-for-max", worst, best)
        if by_name["max"] or lowest < highest + 0.1:
            yield Doubt(
                "It takes the worst action's value, which is right only for costs or for an "
                "opponent. For rewards, take the max."
            )
    if maxima := by_name["max"] + worst:
        line.algo = "q-learning"
        floors = [
            [o[0].leaf.value for o in u.choice.options if not reads_table(o)]
            for u in maxima
            if u.choice
        ]
        if all(each == [0] for each in floors):
            whole = [u for u in by_name["max"] if len(u.next_entries) >= len(line.learner.actions)]
            yield Fault("max-from-zero", [u for u in whole if (line.best(u) or 0) < 0], best)
        if line.learner.is_double:
            yield _not_double(line, maxima)
        searched = {line.learner.action(e.key) for u in maxima for e in u.next_entries}
        left_out = [u for u in line.updates if line.learner.action(u.key) not in searched]
        if len(left_out) >= ENOUGH:
            action = line.learner.action(left_out[0].key)
            yield Doubt(f"Its max leaves out action {action}, which it plays. Include it.")
    if by_name["sum"]:
        yield from _expectations(line, by_name["sum"], best)
    elif by_name["entry"] and not maxima:
        yield from _one_entry(line, by_name["entry"])


def _not_double(line: UpdateLine, updates: Sequence[Update]) -> Fault:
    def crossed(update: Update) -> Terms | None:
        entry = update.next_entries[0]
        state = line.learner.state(entry.key)
        own, other = (line.learner.row(state, update, t) for t in (None, entry))
        return (
            line.terms(update, next_value=other.get(max(own, key=own.__getitem__))) if own else None
        )

    text = (
        "It takes the other table's best value. In Double Q-learning one table picks the "
        "action, and the other says what it is worth."
    )
    # Tables that share out the states draw on each other only where a move crosses over.
    is_across = all(u.next_entries[0].table != u.store.table for u in updates)
    return Fault("unknown", updates if is_across or line.learner.is_stacked else [], crossed, text)


def _expectations(
    line: UpdateLine, updates: list[Update], best: Callable[[Update], Terms]
) -> Iterator[Finding]:
    line.algo = "expected-sarsa"
    sign = -1 if line.plays(min) > line.plays(max) + 0.2 else 1
    discounts = {update: _discounts(line, update) for update in updates[:300]}
    off = [
        u
        for u, found in discounts.items()
        if not any(is_close(u.next_weight / u.alpha, g) for g in found)
    ]
    is_even = all(is_close(t.weight, u.ahead[0].weight) for u in updates for t in u.ahead)

    def scaled(update: Update) -> Terms:
        others = (g for g in discounts[update] if g != 1 and not is_close(g, update.alpha))
        gamma = next(iter(line.named("gamma")), max(others, default=1))
        return (best(update) if is_even else line.terms(update))._replace(gamma=gamma)

    if line.steps == 1:
        yield Fault("sum-for-max" if is_even and line.gamma > 1 else "wrong-weights", off, scaled)
    if is_even and _plays_best_beside_mean(line, updates):
        yield Fault("mean-for-max", updates, best)
    if is_even and any(len({entry.value for entry in u.next_entries}) > 1 for u in updates):
        fair, count = 1 / len(updates[0].ahead), len(line.untied)
        if line.plays(max) > fair + 4 * math.sqrt(fair / max(1, count)):
            yield Fault("mean-for-max", updates, best)
        if count < 5 * ENOUGH:
            yield Doubt(
                "It takes the plain mean of the next values, which is right only if it plays "
                "at random. Let it run for longer."
            )
    elif _swaps_epsilon(line, updates[0]):
        text = "Its expectation has ε and 1 − ε the wrong way round for the policy that it plays."
        yield Fault("wrong-weights", updates, text=text)
    elif (
        line.picks
        and len(astray := [u for u in updates if _favours_another(u, sign)]) > len(updates) / 50
    ):
        if len(astray) >= ENOUGH and share([_favours_own_best(line, u) for u in astray]) > 0.9:
            text = "It weights the next state's values by the policy in the state that it left."
            yield Fault("wrong-row", astray, text=text)
        yield Doubt(
            "Its probabilities do not favour the next state's best action. Try working "
            "them out from the next state's values, just before the update."
        )


def _plays_best_beside_mean(line: UpdateLine, updates: Sequence[Update]) -> bool:
    """Whether it calls `mean` on the next row, and searches a row for the action to play."""
    nodes = line.learner.recording.nodes
    since, until = updates[0].store.when, updates[-1].store.when
    means = sum(node[0] == "mean" and node[2] in updates[0].sites for node in nodes[since:until])
    searches = _searches_before(line, updates) if 2 * means > len(updates) else ()
    return any(u.key in (entry.key for entry in row) for u, row in searches)


def _swaps_epsilon(line: UpdateLine, update: Update) -> bool:
    """Returns whether an expectation explores with probability 1 − ε, while the moves do with ε."""
    width, count = len(line.learner.actions), len(line.untied)
    expected = min(_entry_weights(update).values(), default=0) * width / update.next_weight
    if width < 2 or not any(is_close(1 - expected, each) for each in line.named("epsilon")):
        return False
    played = (1 - line.plays(max)) * width / (width - 1)
    return abs(played - expected) > abs(played - (1 - expected)) + 2 / math.sqrt(count or 1)


def _discounts(line: UpdateLine, update: Update) -> set[float]:
    """Returns what may be γ in an expectation: 1, and each factor that all its terms have."""
    factors = (
        {f for factor in term.factors for f in (factor.value, *line.reader.factors(factor.part))}
        for term in update.ahead
    )
    return {1.0} | set.intersection(*factors)


def _one_entry(line: UpdateLine, updates: list[Update]) -> Iterator[Finding]:
    learner = line.learner
    if learner.action_axis is None:
        line.algo, line.also = "td-evaluation", ("sarsa",)
        if updates[0].is_linear and line.picks:
            yield from _one_prediction(line, updates[:200])
        return
    line.algo, updates = "sarsa", updates[:1500]
    linked = [(u, u.following) for u in updates if u.following and line.goes_on(u)]
    if line.steps > 1:
        pairs = zip(line.updates, line.updates[line.steps :], strict=False)
        linked = [
            (u, later)
            for u, later in pairs
            if leads_to(learner, u, later) and in_one_episode(u, later)
        ]
    other = [u for u, later in linked if u.next_entries[0].key != later.key]
    repeats = all(learner.action(u.key) == learner.action(later.key) for u, later in linked)
    if repeats and len(other) >= ENOUGH:
        text = "It plays one action for a whole episode, and never the next one that it chose."
        yield Fault("action-not-played", other, line.from_next_state, text)
    best = [line.is_best(update, update.next_entries[0]) for update in updates]
    is_greedy = False not in best
    breaks = _breaks(line) if line.steps == 1 else len(linked) / 20
    is_played = len(linked) >= min(ENOUGH, len(updates) / 2) and len(other) <= breaks
    if is_played and is_greedy:
        line.algo = "q-learning" if best.count(True) >= 5 * ENOUGH else "sarsa"
        line.also = "q-learning", "sarsa"
        return
    if is_played:
        yield from _chosen_from_old_state(line, updates)
        return
    if is_greedy:
        line.algo = "q-learning"
        moved_on = [later for u, later in linked if not leads_to(learner, u, u)]
        if False not in (line.is_greedy(u) for u in moved_on):
            line.also = ("sarsa",)  # It never explores, and greedy SARSA is Q-learning.
        if best.count(True) < ENOUGH and _may_be_random(line, updates):
            yield Doubt(
                "Nearly all of its values stayed equal, so it does not show which action it "
                "draws on. Let it reach a reward.",
                True,
            )
        return
    in_other_table = (line.is_best(u, u.next_entries[0], u.next_entries[0]) for u in updates)
    if learner.is_double and False not in in_other_table:
        line.algo = "q-learning"
        yield _not_double(line, updates)
    read = [learner.action(update.next_entries[0].key) for update in updates]
    if all(action == learner.action(u.key) for action, u in zip(read, updates, strict=True)):
        yield Fault("same-action", other or updates, line.from_next_state)
    is_chained = line.chain > 0.5 or line.steps > 1
    has_one_table = len(learner.tables) == 1 and not learner.is_stacked
    if len(set(read)) > 1 and len(linked) >= ENOUGH and is_chained and has_one_table:
        played = [line.is_greedy(u) for _, u in linked]
        drawn, made = ([each for each in told if each is not None] for told in (best, played))
        noise = 2 / math.sqrt(1 + min(len(drawn), len(made)))
        if line.stated == "sarsa" or abs(share(drawn) - share(made)) > 0.1 + noise:
            if RANDOM_PLAY in line.given:
                yield Doubt("It draws its own next action. Check a script that plays it.")
            else:
                yield Fault("action-not-played", other, line.from_next_state)
        yield from _chosen_from_old_state(line, updates)
        if len(drawn) < ENOUGH:
            yield Doubt(_NEITHER)
        line.notes += (
            "It draws one next action for the update, and another to play. From one policy, that "
            "learns SARSA's values, but the book's SARSA plays the action that it updates with.",
        )
    else:
        yield Doubt(_NEITHER)


def _breaks(line: UpdateLine) -> int:
    """An estimate of the episodes that began, unseen, in the state where the last one ended."""
    unseen = [u for u in line.drawing if u.following and not (u.move and line.is_trusted)]
    return sum(not line.goes_on(update) for update in unseen) // 5 + len(unseen) // 100


def _may_be_random(line: UpdateLine, updates: Sequence[Update]) -> bool:
    """Whether it draws on several actions, and not always after a search of their row."""
    first = updates[:100]
    searched = {u for u, entries in _searches_before(line, first) if u.next_entries[0] in entries}
    actions = {line.learner.action(update.next_entries[0].key) for update in updates}
    return len(actions) > 1 and len(searched) < 0.95 * (len(first) - 1)


def _searches_before(
    line: UpdateLine, updates: Sequence[Update]
) -> Iterator[tuple[Update, list[Entry]]]:
    """Yields the entries of each search for a best action, with the update that it precedes."""
    nodes = [node for node, _ in line.picks]
    wanted = set(updates)
    for before, update in pairwise(line.updates):
        if update not in wanted or before.stretch != update.stretch:
            continue
        span = (bisect_left(nodes, each.store.when) for each in (before, update))
        for _, choice in line.picks[slice(*span)]:
            sums = [[t for t in option if type(t.leaf) is Entry] for option in choice.options]
            if update.is_linear:
                yield update, [prediction([(t.leaf, t.weight) for t in s]) for s in sums if s]
            else:
                yield update, [e for terms in sums for term in terms for e in entries_in(term)]


def _chosen_from_old_state(line: UpdateLine, updates: Sequence[Update]) -> Iterator[Finding]:
    """Finds SARSA that looks for its next action in the row of the state that it has left."""
    learner, stale, fresh = line.learner, [], 0
    previous = {update: before.key for before, update in pairwise(line.updates)}
    for update, entries in _searches_before(line, updates):
        keys, key = {entry.key for entry in entries}, update.next_entries[0].key
        if update.key not in keys:
            fresh += key in keys
        elif not keys & {key, previous[update]}:  # A table of policies searches the last row.
            top = max(entries, key=lambda entry: entry.value)
            stale += [update] * (learner.action(top.key) == learner.action(key))
    if len(stale) >= ENOUGH / 2 + 20 * fresh:
        text = "It chooses its next action by the values of the state that it left."
        yield Fault("wrong-row", list(dict.fromkeys(stale)), text=text)


def _one_prediction(line: UpdateLine, updates: Sequence[Update]) -> Iterator[Finding]:
    """Identifies the algorithm of updates that read one next value, and yields any findings.

    With features, the action shows only in the searches for the best one.
    """
    line.algo, line.also = "sarsa", ("td-evaluation",)
    updates = [u for u in updates if u.store.when <= line.picks[-1][0]] or updates
    greedy = {
        update
        for update, entries in _searches_before(line, updates)
        if entries and is_close(update.next_entries[0].value, max(e.value for e in entries))
    }
    linked = [u for u in updates if u.following and (not u.move or line.goes_on(u))]
    if share([leads_to(line.learner, u, u.following or u) for u in linked]) > 0.95:
        yield from _chosen_from_old_state(line, updates)
    elif len(greedy) > 0.98 * (len(updates) - len({u.stretch for u in updates})):
        line.algo = "q-learning"
    elif line.steps == 1:
        yield Doubt(_NEITHER)


def _entry_weights(update: Update) -> dict[Entry, float]:
    weights: defaultdict[Entry, float] = defaultdict(float)
    for term in update.ahead:
        if type(term.leaf) is Entry:
            weights[term.leaf] += term.weight
    return weights


def _favours_own_best(line: UpdateLine, update: Update) -> bool:
    """Whether an expectation's largest weight goes to a best action of the state that it left."""
    learner, weights = line.learner, _entry_weights(update)
    row = learner.row(learner.state(update.key), update)
    action = learner.action(max(weights, key=weights.__getitem__).key)
    return action in row and row[action] == max(row.values())


def _favours_another(update: Update, sign: int) -> bool:
    """Whether an expectation gives its largest weight to none of the best actions."""
    if any(type(term.leaf) is not Entry for term in update.ahead):
        return False
    weights = _entry_weights(update)
    best = max(sign * entry.value for entry in weights)
    most = max(weight for entry, weight in weights.items() if sign * entry.value == best)
    return not is_close(most, max(weights.values()))
