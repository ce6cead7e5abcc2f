"""Judges how a learner whose updates are right chooses the actions that it plays."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from engine.checking.learning.findings import Doubt, Fault
from engine.checking.learning.line import ENOUGH, Finding, UpdateLine
from engine.checking.learning.pairing import share
from engine.checking.weights import entries_in


def search_findings(line: UpdateLine) -> Iterator[Finding]:
    """Finds a search for the action to play that starts at 0, while all values are below."""
    learner, missed, site = line.learner, [], None
    times = [update.store.when for update in line.updates]
    has_search = any(statement.kind == "start" for statement in learner.recording.statements)
    latest = {}  # A later search of the same row may be what it falls back on.
    for node, choice in line.picks if has_search and learner.action_axis is not None else ():
        row = {e.key: e.value for o in choice.options for term in o for e in entries_in(term)}
        update = line.updates[bisect_left(times, node)] if node < times[-1] else None
        if update and update.key in row and choice != update.choice:
            latest[update] = choice, row
    for update, (choice, row) in latest.items():
        is_floored = choice.value == 0 > max(row.values()) and len(row) >= len(learner.actions)
        if is_floored and learner.recording.statements[choice.site].kind == "start":
            missed.append(update if row[update.key] < max(row.values()) else None)
            site = choice.site
    if len(missed) >= ENOUGH and share(missed) > 0.5:
        text = (
            "Its search for the best action starts at 0. Where all values are negative, it "
            "plays another action than the best of its own table."
        )
        yield Fault("max-from-zero", list(filter(None, missed)), text=text, site=site)


def exploration_findings(line: UpdateLine) -> Iterator[Finding]:
    """Finds random actions whose range is one too short, as NumPy's `randint(0, n - 1)` is."""
    learner = line.learner
    recording, actions = learner.recording, learner.actions
    first, last = line.updates[0].store.when, line.updates[-1].store.when
    drawn, site = Counter[object](), None
    for (file, number, when, action), count in recording.random_actions.items():
        if first <= when <= last:
            drawn[action] += count
            site = site or recording.site_at(file, number)
    missing = list(drawn.keys() ^ actions)
    if drawn.total() <= ENOUGH * len(actions) or missing not in ([0], [len(drawn)]):
        return
    # Where no state offers them all, the number may be a place in a list of the legal actions.
    offered = (len(learner.tried[learner.state(update.key)]) for update in line.updates)
    if share([count == len(actions) for count in offered]) > 0.5:
        text = f"When it explores, it never draws action {missing[0]}: the range is one too short."
        yield Fault("unknown", line.updates[:1], text=text, site=site)


def greedy_findings(line: UpdateLine) -> Iterator[Finding]:
    """Yields a doubt if it tests a random number against ε, and is greedy after neither answer."""
    learner, misses = line.learner, {True: list[bool](), False: list[bool]()}
    if learner.action_axis is None or learner.is_double or learner.lag or line.steps > 1:
        return
    bounds = {bound for _, bound in learner.recording.draws.values()}  # A world draws numbers too.
    has_epsilon = any(each in bounds or 1 - each in bounds for each in line.named("epsilon"))
    if not has_epsilon or line.plays(min) > line.plays(max) + 0.5:
        return
    for (before, _), (update, _) in pairwise(line.real):
        draw = learner.recording.draws.get(update.place)
        if draw and learner.state(before.key) != learner.state(update.key):  # SARSA chose before.
            is_greedy = line.is_greedy(update)
            misses[draw[0]] += [] if is_greedy is None else [not is_greedy]
    if all(len(each) >= ENOUGH and share(each) > 0.25 for each in misses.values()):
        yield Doubt(
            "Its updates are right, but whether it explores or not, it often plays another action "
            "than its table's best. See that its greedy choice reads this state's values."
        )
