"""The updates that one line makes, and the facts about them that its checks share."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice, pairwise
from statistics import median

from engine.checking.learning.findings import Doubt, Fault, Terms, named
from engine.checking.learning.pairing import is_state, leads_to, share
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import Key, entries, flat, in_sweeps
from engine.checking.weights import Constant, Entry, Selection, Term, total

Finding = Fault | Doubt
Test = Callable[[Update], object]

ENOUGH = 20
"""So many updates show a habit, where fewer may be chance."""
MIN_UPDATES = 5
MAX_STEPS = 128
_ENDING = r"(?i)\b(if|not)\b|done|termin|\bterm\b"


class UpdateLine:
    """The updates of a line that draws on a next value, and of the lines that end its episodes."""

    def __init__(
        self,
        learner: RecordedLearner,
        updates: list[Update],
        given: Mapping[str, float],
        stated: str | None,
    ) -> None:
        self.learner, self.reader, self.given, self.stated = learner, learner.reader, given, stated
        self.updates = list(filter(_takes_a_step, updates))
        self.drawing = [update for update in self.updates if update.next_weight]
        """The updates that draw on a next value."""
        self.real = [(update, update.move) for update in self.updates if update.move]
        self.is_trusted = bool(self.real) and not self.real[0][1].is_own
        self.algo = self._seeming_algorithm()
        self.also: tuple[str, ...] = ()
        self.notes: tuple[str, ...] = ()

    def _seeming_algorithm(self) -> str:
        """Returns what it looks like, for a fault that is found before its next value is judged."""
        if self.learner.action_axis is None:
            return "td-evaluation"
        if all(len(update.ahead) > 2 for update in self.drawing) and self.drawing:
            return "expected-sarsa"
        drawn = [(u.next_entries, u.following) for u in self.drawing if u.following]
        is_played = share([[entry.key for entry in read] == [later.key] for read, later in drawn])
        return "sarsa" if is_played > 0.7 else "q-learning"

    @cached_property
    def steps(self) -> int:
        """n: how many updates later the state that an update draws on has its own."""
        learner, updates = self.learner, self.learner.updates
        places = {update: place for place, update in enumerate(updates)}
        sample = [(u, places[u]) for u in self.drawing[:200] if not leads_to(learner, u, u)]

        def fit(steps: int) -> float:
            later = [(u, updates[n + steps]) for u, n in sample if n + steps < len(updates)]
            fits = [leads_to(learner, a, b) for a, b in later if in_one_episode(a, b)]
            return sum(fits) / max(len(fits), len(sample) / 2)  # A few may fit by chance.

        is_own = share([is_state(learner.state(u.key), move.state) for u, move in self.real]) > 0.9
        if len(sample) < 10 or fit(1) > 0.8 or (is_own and not learner.lag):
            return 1
        steps, first = max(range(2, MAX_STEPS + 1), key=fit), [u for u, _ in sample[:20]]
        at_once = Counter(update.store.moves for update, _ in sample if update.store.moves)
        if at_once and median(at_once.values()) == steps:  # So many learners share each move.
            return 1
        has_several = sum(len(self.reward_products(update)) for update in first) > len(first)
        may_sum = has_several or is_close(self.gamma, 1) or learner.recording.moves
        return steps if may_sum and fit(steps) > 0.8 else 1

    def reward_products(self, update: Update) -> list[list[float]]:
        """Returns the rewards in an update's target, each as its factors."""
        return [
            [term.weight / (update.alpha or 1), *factors]
            for term in update.rewards
            if type(term.leaf) is Constant
            for factors in self.reader.products(term.leaf.part)
        ]

    @cached_property
    def is_online(self) -> bool:
        """Whether it mostly updates after every move that gets anywhere."""
        moves = self.learner.recording.moves
        gaps = (moves[a.place + 1 : b.place] for (a, _), (b, _) in pairwise(self.real))
        return share([all(move.state == move.next_state for move in gap) for gap in gaps]) > 0.5

    @cached_property
    def is_swept(self) -> bool:
        """Whether it goes through every state's actions in turn, and so along no episode."""
        keys = [update.key for update in self.drawing]
        return in_sweeps(keys) and 2 * len(set(map(self.learner.state, keys))) <= len(set(keys))

    @cached_property
    def gamma(self) -> float:
        gammas = [u.next_weight / u.alpha for u in self.drawing[:500] if u.alpha]
        return round(median(gammas), 7) if gammas else 0.0

    def named(self, setting: str) -> list[float]:
        return list(named(self.learner, setting, self.given.get(setting)).values())

    def where(self, test: Test) -> list[Update]:
        return [update for update in self.drawing if test(update)]

    def habitual(self, test: Test) -> list[Update]:
        """Returns the updates whose formula passes a test, unless they are rare at their line.

        A formula is that of a line, so a rare one was misread, as where a 0 was not followed.
        """
        kinds = {update: (update.store.site, bool(update.ahead)) for update in self.updates}
        found = list(filter(test, self.updates))
        counts, totals = Counter(map(kinds.get, found)), Counter(kinds.values())
        rare = {kind: max(total / 10, len(kinds) > ENOUGH) for kind, total in totals.items()}
        return [update for update in found if counts[kinds[update]] > rare[kinds[update]]]

    def terms(self, update: Update, **changes: float | None) -> Terms:
        """Returns the terms of an update as it is, but for the changes."""
        next_value = update.next_value if update.next_weight else None
        return Terms(update.alpha, update.reward, self.gamma, next_value)._replace(**changes)  # type: ignore[arg-type]

    def best(self, update: Update, state: Key | None = None) -> float | None:
        """Returns the right next value, from a state's row or else from the entries read."""
        if state is None:
            return max((entry.value for entry in update.next_entries), default=None)
        row = self.learner.row(state, update)
        if self.algo == "sarsa" or not (update.choice or len(row) == 1):
            following = update.following or update
            return row.get(self.learner.action(following.key))
        return max(row.values(), default=None)

    def drawn_state(self, update: Update) -> Key:
        """Returns the state whose value an update draws on, or () if there is none."""
        return self.learner.state(update.next_entries[0].key) if update.next_entries else ()

    def next_state(self, update: Update) -> Key | None:
        if update.move and self.learner.is_direct:
            state = update.move.next_state
            return flat(state) if len(self.learner.state(update.key)) > 1 else (state,)
        return self.learner.state(update.following.key) if update.following else None

    def from_next_state(self, update: Update) -> Terms | None:
        state = self.next_state(update)
        best = None if state is None else self.best(update, state)
        return None if best is None else self.terms(update, next_value=best)

    @cached_property
    def picks(self) -> list[tuple[int, Selection]]:
        """The first searches of the table for a best value or action, each after its node."""
        start = self.updates[0].store.when
        return list(islice(self.reader.choices(self.learner.tables, start), 500))

    @cached_property
    def initial(self) -> Counter[float | None]:
        """How many entries had each value before their first update."""
        return Counter({update.key: update.old for update in reversed(self.updates)}.values())

    @property
    def starts_at_zero(self) -> bool:
        return self.initial[0] + self.initial[None] > self.initial.total() / 10

    def unseen_endings(self) -> Iterator[Doubt]:
        """Yields a doubt about endings that were not seen, unless the code allows for them.

        It does so by a test, or by zeros in a table that starts with other values.
        """
        recording = self.learner.recording
        final = entries(recording.final.get(self.learner.tables[0], {}))
        if not self.starts_at_zero and 0 in final.values():
            return
        sites = {site for site in self.updates[0].sites | self.learner.sites if site >= 0}
        code = " ".join(recording.site(site).statement for site in sites)
        if not (re.search(_ENDING, code) or any(map(recording.guard_of, sites))):
            yield Doubt(
                "No episode ended while it was watched, and it draws on the next state whatever "
                "happens. If episodes can end, leave the next value out when they do.",
                is_short=True,
            )

    def goes_on(self, update: Update) -> bool:
        """Whether the following update is of the next move of the same episode."""
        later = update.following
        if not later or later.episode != update.episode:
            return False
        if update.move and later.move:
            return later.place == update.place + 1
        return leads_to(self.learner, update, later)

    @cached_property
    def chain(self) -> float:
        """The share of updates whose next state is the state of the following update.

        It is 0 if they go through their episodes backwards.
        """
        pairs = [(update, update.following) for update in self.drawing if update.following]
        forward = share([leads_to(self.learner, a, b) for a, b in pairs])
        return forward if forward >= share([leads_to(self.learner, b, a) for a, b in pairs]) else 0

    @cached_property
    def untied(self) -> list[tuple[float, list[float]]]:
        """The Q of the action played and its state's whole row, for each update without ties."""
        learner = self.learner
        rows = [(u, learner.row(learner.state(u.key), u)) for u in self.updates[:1000]]
        return [
            (row.get(learner.action(update.key), math.nan), list(row.values()))
            for update, row in rows
            if len(set(row.values())) == len(row) > 1
        ]

    def plays(self, best: Callable[[list[float]], float]) -> float:
        """Returns the share of its actions that had the highest value, or the lowest."""
        return share([value == best(row) for value, row in self.untied])

    def is_best(self, update: Update, entry: Entry, beside: Entry | None = None) -> bool | None:
        """Whether an entry is the best of those ever tried in its state, or None if all are equal.

        An action that is never tried may be one that is not allowed.
        """
        learner, state = self.learner, self.learner.state(entry.key)
        row = learner.row(state, update, beside)
        tried = [row.get(learner.action(each)) for each in learner.tried.get(state, [])]
        is_of_row = entry.table == (beside or update.store).table
        value = row.get(learner.action(entry.key), entry.value if is_of_row else None)
        if value is None or len(set(row.values())) < 2:
            return None
        return all(each is None or value >= each or is_close(value, each) for each in tried)

    def is_greedy(self, update: Update) -> bool | None:
        """Whether the action that an update is about was the best, or None if all were equal."""
        return self.is_best(update, Entry(update.store.table, update.key, 0))


def reads_table(option: Sequence[Term]) -> bool:
    return any(type(term.leaf) is not Constant for term in option)


def in_one_episode(update: Update, later: Update) -> bool:
    """Whether two updates are of one stretch, and of one episode if their moves are known."""
    episodes = {each.move.episode for each in (update, later) if each.move}
    return update.stretch == later.stretch and len(episodes) < 2


def _takes_a_step(update: Update) -> bool:
    """Whether an update has any weight to judge. A step size may decay until rounding hides it."""
    rewards = [term for term in update.rewards if not is_close(term.weight, 0)]
    return not all(is_close(each, 0) for each in (update.alpha, update.next_weight, total(rewards)))
