"""Finds updates that have another form than old estimate, reward and one next value.

Most are of methods that cannot be checked, whose weights must not be held to the rule.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from engine.checking.learning.findings import Doubt, Fault
from engine.checking.learning.line import ENOUGH, Finding, UpdateLine, reads_table
from engine.checking.learning.pairing import share
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import Key
from engine.checking.weights import Constant, NotLinear, Selection, entries_in


def form_findings(line: UpdateLine) -> Iterator[Finding]:
    if _has_a_table_for_each_state(line.learner):
        yield Doubt(
            "It keeps each state's values in an object of their own, so its moves cannot be "
            "followed. Try one table for all states."
        )
    leaves = [term.leaf for update in line.drawing for term in update.ahead]
    if odd := next((leaf for leaf in leaves if type(leaf) is NotLinear), None):
        name = {"mul": "a product", "truediv": "a quotient", "pow": "a power"}.get(odd.name)
        yield Doubt(
            f"It passes the table's values through {name or odd.name}, which none of the "
            "known rules does. Try it without that."
        )
    if share([update.predictions > 1 for update in line.updates]) > 0.5:
        yield Doubt(
            "It subtracts its estimate more than once, as true online and gradient TD do. That "
            "cannot be checked. Try it with one plain error."
        )
    if any(_has_several_targets(line, update) for update in line.drawing[:ENOUGH]):
        yield Doubt(
            "It updates many entries at once, each towards its own target, as synchronous updates "
            "and successor representations do. That cannot be checked. Try it with one entry."
        )
    if _is_corrected(line):
        yield Doubt(
            "Two lines change its table by the same terms, as residual gradients and true online "
            "TD(λ) do. That cannot be checked. Try it with one."
        )
    choices = [leaf for leaf in leaves if type(leaf) is Selection]
    if any(len(o) > 1 or o[0].weight != 1 for c in choices for o in c.options if reads_table(o)):
        yield Doubt("It takes the max of sums, not of a row. Try the max of the row alone.")
    if misread := with_another_old_estimate(line):
        line.algo = "q-learning"
        text = "The old estimate that it keeps is not the entry that it writes."
        yield Fault("wrong-state-updated", misread, text=text)
    # What is subtracted stands in place of the old estimate, which is judged later.
    added = ([term for term in update.ahead if term.weight > 0] for update in line.drawing)
    states = ({line.learner.state(e.key) for t in terms for e in entries_in(t)} for terms in added)
    if any(len(each) > 1 for each in states) and not line.updates[0].is_linear:
        yield Doubt(
            "It draws on the values of several states at once, as tree backup, λ-returns and "
            "expected updates do. That cannot be checked. Try it with one next state."
        )
    # One old estimate may equal a reward by accident, so they must differ.
    changed = [*{update.old: update for update in line.updates if update.old}.values()][:ENOUGH]
    if len(changed) > 2 and all(_has_old_as_number(line, update) for update in changed):
        yield Doubt("It reads its old estimate in a way that was not followed. Try Q[s][a].")
    if len(line.learner.tables) > 1 and any(not update.alpha for update in line.drawing):
        yield Doubt("It gathers its errors in a second table. Try updating after each move.")
    if line.drawing and not any(u.rewards or u.alpha for u in line.drawing):
        yield Doubt("It adds a next value alone, as part of an update. Try it on one line.")
    if _sums_from_zero(line):
        yield Doubt(
            "It sets an entry to 0 and sums outcomes into it, as an expected update does. That "
            "cannot be checked. Try it with one next state."
        )


def _has_a_table_for_each_state(learner: RecordedLearner) -> bool:
    """Whether tables that draw on each other are keyed by action alone, and are a few of many."""
    if len(learner.tables) < 2 or any(len(update.key) > 1 for update in learner.updates):
        return False
    return len(learner.written_tables) > len({update.key for update in learner.updates})


def _has_several_targets(line: UpdateLine, update: Update) -> bool:
    """Whether the first and the last entry of a stored array draw on different entries."""
    if type(update.store.old) is not int:
        return False
    shape = line.reader.array(update.store.old).shape
    corners = (0,) * len(shape), tuple(size - 1 for size in shape)
    ends = [line.reader.written_at(update.store, index) for index in corners]
    terms = (line.reader.terms(each.part, line.learner.tables) for each in ends)
    own = {each.key for each in ends}
    reads = {frozenset(e.key for term in each for e in entries_in(term)) - own for each in terms}
    return len(reads) > 1


def _sums_from_zero(line: UpdateLine) -> bool:
    """Whether it only adds to its entries, and often finds one put back to 0."""
    latest, restarts = dict[Key, float](), 0
    for update in line.drawing:
        if update.old == 0 and latest.get(update.key):
            restarts += 1
        latest[update.key] = update.new
    return restarts >= ENOUGH and not any(update.alpha for update in line.drawing)


def _is_corrected(line: UpdateLine) -> bool:
    """Whether a second line takes back part of each update, by the same reads of the table."""
    learner = line.learner
    pairs = [
        pair
        for pair in pairwise(learner.updates)
        if pair[0].store.site != pair[1].store.site and sum(t.weight for t in pair[1].rewards) <= 0
    ]
    reads = (
        [line.reader.reads_in(update.store.formula, learner.tables) for update in pair]
        for pair in pairs[:ENOUGH]
    )
    return sum(bool(first & second) for first, second in reads) >= ENOUGH / 2


def with_another_old_estimate(line: UpdateLine) -> list[Update]:
    """Returns the updates of Q-learning that read their own row, but keep none of their entry."""
    found = []
    for update in line.drawing:
        if update.own or update.key not in (entry.key for entry in update.next_entries):
            return []
        reads = defaultdict[object, float](float)
        for term in update.ahead:
            reads[tuple(entries_in(term))] += term.weight
        alpha = sum(term.weight for term in update.rewards)
        if len(reads) == 2 and any(is_close(weight, 1 - alpha) for weight in reads.values()):
            found.append(update)
    return found if len(found) >= ENOUGH else []


def _has_old_as_number(line: UpdateLine, update: Update) -> bool:
    parts = [term.leaf.part for term in update.rewards if type(term.leaf) is Constant]
    is_own = any(update.old in p for part in parts for p in line.reader.products(part, 20))
    return is_own and update.old not in (1, update.move and update.move.reward)
