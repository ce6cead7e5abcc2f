"""Holds updates that draw on no next value to the returns of the episode.

A return is averaged in one of three ways: by a step towards it, by a sum beside a count, or in a
list. The episode is the environment's, or else one that the code itself keeps in lists.
"""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import accumulate, chain, pairwise, permutations, product, takewhile
from operator import add
from statistics import fmean

from engine.checking.algorithms import ALGORITHMS
from engine.checking.learning.findings import (
    OVERSHOOTS,
    STEP_ALONE,
    Doubt,
    Fault,
    Rule,
    Terms,
    named,
    unused_discount,
)
from engine.checking.learning.importance import importance_ratios, ratio_finding
from engine.checking.learning.line import ENOUGH, MIN_UPDATES
from engine.checking.learning.pairing import is_state, share
from engine.checking.learning.seen_episodes import Episode, SeenEpisodes
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import Key, Store, flat, in_sweeps
from engine.checking.report import shown_state, written
from engine.checking.weights import Constant, Part, Reader, Term, entries_in

_LATEST = "Its estimate is the latest return alone, where it should be the mean of them all."
_TOO_FEW = Doubt("It made too few updates to tell. Let it run for longer.", True)
_NO_REWARD = Doubt("No episode had a reward, so its returns do not show. Let it reach one.", True)


Visits = dict[Update, tuple[Episode, list[int]]]
"""For each update, an episode that visits its entry, and at which moves."""
Returns = Callable[[Sequence[float], float], list[float]]


def returns(rewards: Sequence[float], gamma: float) -> list[float]:
    return list(accumulate(reversed(rewards), lambda later, r: r + gamma * later))[::-1]


def _from_the_start(rewards: Sequence[float], gamma: float) -> list[float]:
    return returns([gamma**t * r for t, r in enumerate(rewards)], 1)


_MISTAKES: list[tuple[str, Returns]] = [
    ("returns-wrong-way", lambda rewards, gamma: returns(rewards[::-1], gamma)[::-1]),
    ("returns-wrong-way", lambda rewards, gamma: returns(rewards, gamma)[::-1]),
    ("returns-wrong-way", _from_the_start),
    ("gamma-on-reward", lambda rewards, gamma: [gamma * g for g in returns(rewards, 1)]),
    ("gamma-on-reward", lambda rewards, gamma: [gamma * g for g in returns(rewards, gamma)]),
]


def listed_returns(reader: Reader) -> Iterator[RecordedLearner]:
    """Yields a learner for each line that appends to lists under states, as `returns[s]` is.

    It includes the other stores to those lists, such as `returns[s] = [G]`.
    """
    recording, lists = reader.recording, defaultdict(set)
    starts = [stretch.start for stretch in recording.stretches]
    items = [s for s in recording.stores if s.key and len(s.key) > 1 and s.formula is not None]
    for store in items:
        if store.site >= 0 and recording.statements[store.site].kind == "other":
            lists[store.site].add((store.table, (store.key or ())[:-1]))

    def update_of(store: Store) -> Update:
        key, part = (store.key or ())[:-1], (0.0 if store.formula is None else store.formula, ())
        key = key[0] if len(key) == 1 and type(key[0]) is tuple else key
        terms = [Term(1.0, Constant(store.new, part), (), False)]
        stretch = bisect_right(starts, store.when)
        return Update(store, stretch, key, None, store.new, part, terms, set(), rewards=terms)

    several = (each for each in lists.values() if len({key for _, key in each}) > 1)
    for own in dict.fromkeys(frozenset(table for table, _ in each) for each in several):
        stores = [store for store in items if store.table in own]
        sites = frozenset(store.site for store in stores)
        yield RecordedLearner(reader, sorted(own), list(map(update_of, stores)), sites)


class Judge:
    def __init__(self, learner: RecordedLearner, given: Mapping[str, float]) -> None:
        self.learner, self.given, self.recording = learner, given, learner.recording
        self.is_stepping = any(u.own and not is_close(u.alpha, 0) for u in learner.updates)
        self.updates = [u for u in learner.updates if u.rewards and math.isfinite(u.sample)]
        if self.is_stepping:
            self.updates = [update for update in self.updates if update.alpha > 1e-6]
        self.seen = SeenEpisodes(self.recording, self.updates)
        self.algo, self.gamma = "mc-evaluation", 1.0
        self.visits: Visits = {}
        self._returns = cache(returns)

    def finding(self) -> Fault | Doubt | Rule | None:
        """Returns the fault, the doubt or the rule that was found in the updates.

        A fault in a list or a sum of returns is shown at the line that takes their mean.
        """
        if found := self._finding():
            self._place_updates()
        if isinstance(found, Fault) and not (self.is_stepping or found.site) and self._means:
            return found._replace(site=self._means[0][2].site)
        return found

    def _finding(self) -> Fault | Doubt | Rule | None:
        """Returns the finding, or None for a table of other things than values, such as counts."""
        samples = {update.sample for update in self.updates}
        is_count = samples == {1} and not self.is_stepping and any(u.own for u in self.updates)
        if len({update.key for update in self.updates}) < 2 or is_count:
            return None
        if all(update.is_step_alone for update in self.updates):
            return Fault("old-estimate-left-out", self.updates, text=STEP_ALONE)
        paid = [u.move.number for u in self.updates if u.move and is_close(u.sample, u.move.reward)]
        if len(paid) == len(self.updates) and max(paid) > 1:
            return None  # It is a model of the rewards.
        for visits in self._readings():
            if found := self._by_returns(visits):
                is_played = next(iter(visits.values()))[0].start >= 0
                return found if is_played else self._of_next_states() or found
        if self._is_of_outcomes(samples):
            return self._averaging() or self._rule()
        if not self.visits and self._is_estimate and self._takes_returns_of_some_move():
            return self._averaging() or self._rule("which state gets which return")
        is_own = not self._draws_on_another_table
        if is_own and (found := self._of_next_states() or self._unexplained()):
            return found
        if not self._is_estimate:
            return None
        if self.visits and isinstance(found := self._averaging(), Fault):
            return found
        keys = [update.key for update in self.updates]
        if not self.visits and len(keys[0]) == 1 and in_sweeps(keys):  # As scores by episode come.
            return None
        if not is_own:
            return Doubt("Its targets draw on another table of values. Try it with one table.")
        return self._unmatched()

    def _unmatched(self) -> Doubt:
        """Returns why its targets were not found to be returns."""
        if not any(update.sample for update in self.updates):
            return _NO_REWARD
        if len(self.updates) < MIN_UPDATES:
            return _TOO_FEW
        gamma = self._gammas[:2][-1]
        if other := next(self._misfits(self.visits, returns, gamma), None):
            self.gamma = gamma
            taken, right = (written("{g}", g=g) for g in (other.sample, self._right(other).reward))
            return Doubt(
                f"Its return from {shown_state(other.key)} is {taken}, but the rewards that "
                f"followed give {right} at γ = {gamma:.4g}. Unless it sets rewards or weights of "
                "its own, see how it sums them."
            )
        return Doubt(
            "Its targets could not be matched with the rewards of a whole episode. Try short "
            "episodes, each appended to a list as (state, action, reward)."
        )

    @property
    def _draws_on_another_table(self) -> bool:
        """Whether a target reads values, as it does where TD errors are summed for an episode."""
        reader, own = self.learner.reader, set(self.learner.tables)
        parts = chain.from_iterable(map(_parts, self.updates[:50]))
        terms = (reader.terms(part, reader.tables_in(part[0]) - own) for part in parts)
        return any(any(entries_in(term)) for term in chain.from_iterable(terms))

    def _readings(self) -> Iterator[Visits]:
        """Yields the ways to tell the visits and rewards of the episodes, the surest first.

        Where the keys are an environment's states, only the rewards may be the code's own.
        """
        played, size = self.seen.played, self.seen.size
        self.visits = self._matched(played)
        if self.visits:
            yield self.visits
        has_starts = all(None not in episode.visits[0] for episode, _ in self.visits.values())
        kept = [] if self.visits and has_starts else self.seen.walks
        walks = [[each[0].visits if each else [] for each in played]]
        for lists in kept:  # The action comes after the state, or last.
            walks.append([[item[:size] for item in items] for items in lists])
            walks.append([[item[: size - 1] + item[-1:] for item in items] for items in lists])
        for both in permutations(kept[:5], 2):  # Or in a list of its own.
            walks.append([list(map(add, *pair)) for pair in zip(*both, strict=True)])
        for walk in walks:
            if not self._matched([[Episode(v, [0.0] * len(v))] for v in walk]):
                continue
            # A reward may be listed a move late.
            for column, shift in product(self.seen.columns, (0, 1)):
                pairs = ((v, r[shift:]) for v, r in zip(walk, column, strict=True))
                spare = 0 if walk is walks[0] else 1  # A list may hold the terminal state too.
                episodes = [[Episode(v, r)] if len(v) <= len(r) + spare else [] for v, r in pairs]
                if visits := self._matched(episodes):
                    yield visits
        # A later stretch may be another experiment, at another γ.
        first = {u: each for u, each in self.visits.items() if u.stretch == self.updates[0].stretch}
        if len({update.sample for update in first}) >= ENOUGH:
            yield first

    def _takes_returns_of_some_move(self) -> bool:
        """Whether each target is one of its episode's returns, though its key is no state seen.

        That is so for bins and features, which the code works out just before the update.
        """
        if max(map(len, self.seen.bursts)) <= 2:
            return False
        played = [each[0].rewards if each else [] for each in self.seen.played]
        for column, gamma in product([played, *self.seen.columns], self._gammas):
            found = (returns(rewards, gamma) for rewards in column)
            if all(
                len(burst) <= len(each) and all(_is_among(u.sample, each) for u in burst)
                for burst, each in zip(self.seen.bursts, found, strict=True)
            ):
                self.gamma = gamma
                return gamma < 1 or not unused_discount(self.learner, self.given.get("gamma"))
        return False

    def _matched(self, episodes: Sequence[Sequence[Episode]]) -> Visits:
        """Returns each update's visits, if nearly all have some."""
        found, count = {}, 0
        for burst, candidates in zip(self.seen.bursts, episodes, strict=True):
            indexes = [(episode, _index(episode)) for episode in candidates]
            for update in burst:
                count, key = count + 1, flat(update.key)
                places = [(episode, index[key]) for episode, index in indexes if key in index]
                if len(places) > 1:
                    places.sort(key=lambda p: not self._may_fit(update, *p))
                if places:
                    found[update] = places[0]
            if count > 50 and len(found) < count / 2:
                return {}
        return found if len(found) >= 0.95 * count else {}

    def _of_next_states(self) -> Fault | Doubt | None:
        """Finds returns that go to the state that a move reached, and not to the one it left."""
        visits = self._matched(self.seen.played_by("next_state"))
        if not (any(u.sample for u in visits) and self._is_estimate):
            return None
        if all(any(self._misfits(visits, returns, gamma)) for gamma in self._gammas):
            return None
        text = "It gives each return to the state that the move reached, not to the one it left."
        if self.recording.moves[0].is_own:
            return Doubt(f"{text} That is right only for afterstates.")
        return Fault("unknown", list(visits), text=text)

    def _may_fit(self, update: Update, episode: Episode, places: list[int]) -> bool:
        found = (self._returns(tuple(episode.rewards), gamma) for gamma in self._gammas)
        return any(is_close(each[t], update.sample) for each in found for t in places)

    @cached_property
    def _factors(self) -> set[float]:
        telling = [update for update in self.updates if update.sample] or self.updates
        return self._factors_of(telling)

    def _factors_of(self, updates: Sequence[Update]) -> set[float]:
        parts = chain.from_iterable(map(_parts, updates[:40]))
        return set(chain(*(each for p in parts for each in self.learner.reader.products(p, 30))))

    @cached_property
    def _gammas(self) -> list[float]:
        settings = named(self.learner, "gamma", self.given.get("gamma")).values()
        fractions = sorted((each for each in self._factors if 0 < each < 1), reverse=True)
        return list(dict.fromkeys([1.0, *settings, *fractions[:5]]))

    def _misfits(self, visits: Visits, rule: Returns, gamma: float) -> Iterator[Update]:
        last, found = None, []
        for update, (episode, places) in visits.items():
            if episode is not last:
                last, found = episode, rule(episode.rewards, gamma)
            if not any(is_close(found[t], update.sample) for t in places):
                yield update

    def _by_returns(self, visits: Visits) -> Fault | Doubt | Rule | None:
        # Returns that are all 0 would fit a mistake with the rewards of almost any list.
        mistakes = _MISTAKES if any(update.sample for update in visits) else []
        rules: list[tuple[str, Returns]] = [("", returns), *mistakes]
        is_played = next(iter(visits.values()))[0].start >= 0
        is_telling = any(len(e.rewards) > 1 and any(e.rewards) for e, _ in visits.values())
        for cause, rule in rules if is_telling else ():
            for gamma in self._gammas:
                if next(self._misfits(visits, rule, gamma), None) is None:
                    self.visits, self.gamma = visits, gamma
                    if not cause:
                        return self._of_right_returns()
                    if self._is_estimate:
                        return Fault(
                            cause, list(self._misfits(visits, returns, gamma)), self._right
                        )
        if is_played and not is_telling and self.is_stepping and not any(u.sample for u in visits):
            return _NO_REWARD
        return None

    def _right(self, update: Update) -> Terms:
        episode, places = self.visits[update]
        alpha = min(update.alpha, 1.0) or abs(update.rewards[0].weight)
        return Terms(alpha, returns(episode.rewards, self.gamma)[places[0]])

    def _of_right_returns(self) -> Fault | Doubt | Rule:
        if self.gamma == 1 and (meant := unused_discount(self.learner, self.given.get("gamma"))):
            self.gamma = meant
            if wrong := list(self._misfits(self.visits, returns, meant)):
                return Fault("no-discount", wrong, self._right)
        if len(self.visits) < MIN_UPDATES:
            return _TOO_FEW
        return self._coverage() or self._averaging() or self._rule()

    def _episode_of(self, burst: list[Update]) -> Episode | None:
        """Returns the episode that all of a burst's updates are about, if there is one."""
        episode, *others = (self.visits[u][0] if u in self.visits else None for u in burst)
        return episode if all(each is episode for each in others) else None

    def _whole_episodes(self) -> Iterator[tuple[list[Update], Episode, set[Key]]]:
        """Yields each burst that is all of one episode's, with the keys that were stored to."""
        ends = [0, *(burst[-1].store.when + 1 for burst in self.seen.bursts)]
        for since, (burst, following) in zip(ends, pairwise(self.seen.bursts), strict=False):
            episode = self._episode_of(burst)
            if episode and burst[0].stretch == following[0].stretch:
                stored = self.learner.stored_between(since, following[0].store.when)
                episode = episode._replace(visits=episode.visits[: len(episode.rewards)])
                yield burst, episode, set(map(flat, stored | {update.key for update in burst}))

    def _coverage(self) -> Fault | Doubt | None:
        """Judges which of an episode's visits are learned from, and with what weights."""
        whole, known = list(self._whole_episodes()), {flat(u.key) for u in self.updates}
        known.update(e.visits[0] for _, e, _ in whole if e.visits[0] in e.visits[1:])
        backward = [b for b, e, _ in whole if self.visits[b[0]][1][-1] == len(e.visits) - 1]
        ratios = importance_ratios(self.recording, backward)
        if not all(is_close(ratio, 1) for ratio in ratios.values()):
            return ratio_finding(ratios, any(set(e.visits) - stored for _, e, stored in whole))
        skipping = [each for each in whole if known.intersection(each[1].visits) - each[2]]
        if len(skipping) > 1:
            text = "It skips the update of some states that an episode visits."
            if not self._has_plain_steps or all(len(burst) == 1 for burst, _, _ in whole):
                return Doubt(f"{text} That is right only off-policy. Let its policy improve.")
            missed = ({k[:-1] for k in e.visits} - {k[:-1] for k in s} for _, e, s in skipping)
            if self.seen.size > 1 and not any(missed):
                return Doubt(f"{text} See that each state and action has its first visit counted.")
            is_within = any(known.intersection(e.visits[1:-1]) - s for _, e, s in skipping)
            guard = self.recording.guard_of(self.updates[0].store.site) if is_within else None
            return Fault("unknown", [burst[0] for burst, _, _ in skipping], text=text, site=guard)
        late = [update for burst in self.seen.bursts for update in self._of_later_visits(burst)]
        return Fault("last-visit", late, self._right) if late else None

    def _of_later_visits(self, burst: list[Update]) -> list[Update]:
        """Returns the updates that are an entry's only one, and not of its first visit.

        A burst may be recorded in part, so that visit must lie among those that were updated.
        """
        if not (episode := self._episode_of(burst)):
            return []
        found, counts = returns(episode.rewards, self.gamma), Counter(u.key for u in burst)
        places = {u: [t for t in self.visits[u][1] if is_close(found[t], u.sample)] for u in burst}
        earliest, latest = min(map(max, places.values())), max(map(min, places.values()))
        firsts = {update: self.visits[update][1][0] for update in burst if counts[update.key] == 1}
        return [u for u, t in firsts.items() if earliest <= t <= latest and t not in places[u]]

    @cached_property
    def _has_plain_steps(self) -> bool:
        """Whether its step size is constant, or 1 / n."""
        alphas = {round(update.alpha, 12) for update in self.updates if self.is_stepping}
        return len(alphas) < 2 or all(is_close(1 / a, round(1 / a)) for a in alphas)

    @property
    def _counts_states(self) -> bool:
        """Whether the n of its step size 1 / n counts the updates of all of a state's actions."""
        by_state = defaultdict(list)
        moves = self.recording.moves
        if moves and self.seen.size > len(flat(moves[0].next_state)) and self._has_plain_steps:
            for update in takewhile(lambda u: u.stretch == self.updates[0].stretch, self.updates):
                by_state[flat(update.key)[:-1]].append(update)
        rows = [row for row in by_state.values() if len({update.key for update in row}) > 1]
        fits = [is_close(1 / min(update.alpha for update in row), len(row)) for row in rows]
        return len(fits) > 2 and share(fits) > 0.7

    def _averaging(self) -> Fault | Doubt | None:
        """Judges how the returns are averaged."""
        if self.is_stepping:
            if cut := [update for update in self.updates if update.is_truncated]:
                return Fault("integer-table", cut, lambda u: Terms(u.alpha, u.reward))
            over = [update for update in self.updates if update.alpha > 1 + 1e-6]
            firsts = {update.key: update for update in reversed(self.updates)}
            again = [u for u in self.updates if not is_close(u.sample, firsts[u.key].sample)]
            if len(again) > 20 and all(is_close(update.alpha, 1) for update in self.updates):
                return Fault("old-estimate-left-out", again, text=_LATEST)
            if self._counts_states:
                return Doubt(
                    "Its step size is 1 over the visits to the state, so its estimates are not "
                    "the means of their returns. Count the visits of each state and action."
                )
            return (
                Fault("unknown", over, lambda u: Terms(1.0, u.reward), OVERSHOOTS) if over else None
            )
        latest, others = [], 0
        for update, mean, store in self._means:
            if not math.isclose(mean, store.new, rel_tol=1e-4, abs_tol=1e-6):
                is_latest = is_close(store.new, update.sample)
                latest += [update] * is_latest
                others += not is_latest
        if len(latest) > max(5, 4 * others):
            return Fault("old-estimate-left-out", latest, text=_LATEST)
        if others > len(self._means) / 10:
            return Doubt(
                "Its estimates are not the means of its returns. See that each is counted once."
            )
        return None

    @cached_property
    def _means(self) -> list[tuple[Update, float, Store]]:
        """The update, the mean return so far and the store, for each estimate that is stored."""
        # Only of the stretch in which its line first ran is every return known.
        began = next(s.when for s in self.recording.stores if s.site in self.learner.sites)
        stretch = self.recording.stretches_before(began)
        first = {id(update.store): update for update in self.updates if update.stretch == stretch}
        end = max((update.store.when for update in first.values()), default=0)
        seen: defaultdict[Key | None, list[Update]] = defaultdict(list)
        by_table, reader, tables = defaultdict(list), self.learner.reader, self.learner.tables
        own = tables[0]
        for store in takewhile(lambda each: each.when < end + 100, self.recording.stores):
            if update := first.get(id(store)):
                seen[update.key].append(update)
            elif type(store.formula) is int and store.key in seen and store.new is not None:
                name, _ = reader.operation((store.formula, ()))
                is_of_them = not reader.follows(own) or reader.reads(store.formula, own)
                if name in ("mean", "truediv") and store.table not in tables and is_of_them:
                    mean = fmean(u.sample for u in seen[store.key])
                    by_table[store.table].append((seen[store.key][-1], mean, store))
        # An infinite return is left out of the updates, but not out of the stored mean.
        return [each for each in next(iter(by_table.values()), []) if math.isfinite(each[2].new)]

    @property
    def _is_estimate(self) -> bool:
        return self.is_stepping or bool(self._means)

    def _is_of_outcomes(self, samples: set[float]) -> bool:
        """Whether all the states of each episode get its one outcome: won, drawn or lost."""
        outcomes = {round(each, 6) for each in samples}
        keys = {update.key for update in self.updates}
        if self.visits or not ({-1, 1} <= outcomes <= {-1, 0, 1}) or len(keys) < 20:
            return False
        bursts = [burst for burst in self.seen.bursts if len(burst) > 1]
        is_even = [len({round(u.sample, 6) for u in burst}) == 1 for burst in bursts]
        return len(is_even) > 5 and share(is_even) > 0.98

    def _unexplained(self) -> Fault | None:
        """Finds returns that are made of the environment's rewards and γ alone, and yet wrong."""
        moves = self.recording.moves
        if not (self.visits and moves and (self._is_estimate or self._takes_steps())):
            return None
        if all(len(burst) == 1 for burst in self.seen.bursts) or moves[0].is_own:
            return None
        rewards = {move.reward for move in moves}
        alphas = named(self.learner, "alpha").values()
        for gamma in self._gammas[1:] or [1.0]:
            known = {0, -1, *rewards, *alphas, *(gamma**n for n in range(500))}
            if {round(each, 9) for each in self._factors} <= {round(each, 9) for each in known}:
                self.gamma = gamma
                if self._takes_steps():
                    return Fault("old-estimate-left-out", list(self.visits), self._right)
                wrong = list(self._misfits(self.visits, returns, gamma))
                if not (wrong and self._sums_rewards(rewards)) or self._changes_gamma(wrong[0]):
                    return None
                episode = self.visits[wrong[0]][0]
                text = "Its return is not the sum of the discounted rewards that follow the move."
                if wrong[0].store.moves < episode.start + len(episode.rewards):
                    text = "It updates before the episode has ended, when the return is not known."
                return Fault("unknown", wrong, self._right, text)
        return None

    def _changes_gamma(self, update: Update) -> bool:
        """Whether an update's burst is right at a γ of its own, as in a later experiment."""
        burst = next(burst for burst in self.seen.bursts if update in burst)
        visits = {each: self.visits[each] for each in burst if each in self.visits}
        gammas = {1.0, *(gamma for gamma in self._factors_of(burst) if 0 < gamma < 1)}
        return any(not any(self._misfits(visits, returns, gamma)) for gamma in gammas)

    def _sums_rewards(self, rewards: set[float]) -> bool:
        """Whether the code keeps the environment's rewards as they are."""
        columns = defaultdict(set)
        for trail in self.recording.trails:
            for column, value in enumerate(flat(trail.item)[::-1]):
                columns[trail.site, column].add(value)
        seen = {r for episode, _ in self.visits.values() for r in episode.rewards}
        return any(seen <= values <= rewards for values in columns.values())

    def _takes_steps(self) -> bool:
        """Whether it adds α times each return, where it should add α times the error."""
        alphas = {alpha for alpha in named(self.learner, "alpha").values() if alpha < 1}
        return not self.is_stepping and all(
            update.own and alphas.intersection(self.learner.reader.factors(_parts(update)[0])[:2])
            for update in self.updates[:50]
        )

    def _place_updates(self) -> None:
        """Gives each update the environment's move that it is about."""
        learner, moves = self.learner, self.recording.moves
        for update in self.updates:
            episode, places = self.visits.get(update, (None, []))
            update.place = episode.start + places[0] if episode and episode.start >= 0 else -1
            update.move = moves[update.place] if update.place >= 0 else None
        real = [(update, update.move) for update in self.updates if update.move]
        learner.is_direct = bool(real)
        if real and self.seen.is_action_first:
            learner.action_axis = -len(real[0][0].key)
        elif real:
            learner.action_axis = None if is_state(real[0][0].key, real[0][1].state) else -1
        self.algo = "mc-evaluation" if learner.action_axis is None else "mc-control"

    def _rule(self, *unchecked: str) -> Rule:
        self._place_updates()
        unchecked += () if self._has_plain_steps else ("its step sizes or importance weights",)
        also = "mc-control", "mc-evaluation"
        return Rule(self.algo, ALGORITHMS[self.algo], self.gamma, also, unchecked)


def _parts(update: Update) -> list[Part]:
    """Returns the parts of an update's formula that make up its return."""
    return [term.leaf.part for term in update.rewards if type(term.leaf) is Constant]


def _is_among(number: float, numbers: Sequence[float]) -> bool:
    return any(is_close(number, each) for each in numbers)


def _index(episode: Episode) -> dict[Key, list[int]]:
    """Returns the moves at which each key is visited."""
    places = defaultdict(list)
    for t, visit in enumerate(episode.visits[: len(episode.rewards)]):
        places[visit].append(t)
    return places
