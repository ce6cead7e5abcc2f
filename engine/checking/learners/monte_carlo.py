"""Judges a table's updates as those of Monte Carlo evaluation or control."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.algorithms import ALGORITHMS
from engine.checking.causes import explanation
from engine.checking.learners import reference
from engine.checking.learners.returns import FAULTS, RIGHT, STEP, ReturnRule, Returns
from engine.checking.learners.updates import (
    MIN_EVIDENCE,
    discounts_of,
    initial_rows,
    rates_of,
    tolerance_of,
)
from engine.checking.recording.names import ESTIMATES, OF_OTHER_ALGORITHMS, is_named
from engine.checking.recording.records import Recording, Write
from engine.checking.report import RecordedUpdate, Replay, Report, at_move, unsure, written


class _Fit(NamedTuple):
    """What one rule makes of each update: whether it fits, and the terms that come nearest."""

    fits: Flags
    alpha: Floats
    target: Floats
    time: Floats
    """The visit's place in its episode."""


def judge(writes: Sequence[Write], recording: Recording, stated: str | None) -> Report | None:
    """Returns None unless the writes come after an episode, and are about its moves."""
    episodes = recording.episodes()
    visits: defaultdict[Any, list[int]] = defaultdict(list)
    for move in recording.moves:
        action = None if writes[0].action is None else move.action
        visits[move.episode, move.state, action].append(move.number - 1)
    ends = {places[-1]: episode for episode, places in episodes.items()}
    seen = {key[1:] for key in visits}
    after = [write for write in writes if write.move in ends and write.entry in seen]
    if len(after) < 0.95 * len(writes):
        return None
    return _Judge(after, dict(visits), recording, stated).report()


class _Judge:
    def __init__(
        self,
        writes: Sequence[Write],
        visits: dict[Any, list[int]],
        recording: Recording,
        stated: str | None,
    ) -> None:
        self.writes, self.visits, self.recording, self.stated = writes, visits, recording, stated
        self.algo = "mc-evaluation" if writes[0].action is None else "mc-control"
        self.episodes = recording.episodes()
        self.rates = rates_of(writes)
        self.old = np.nan_to_num([write.old for write in writes])
        self.new = np.array([write.new for write in writes])
        largest = max(abs(move.reward) for move in recording.moves)
        size = np.abs(self.old) + np.abs(self.new) + 1e-3 * largest
        self.tolerance = 10 * tolerance_of(writes, size)
        # After a time limit, some add an estimate of the rest and some do not.
        self.ended = np.array([recording.moves[write.move].terminated for write in writes])
        self.own_rewards = False
        self._known: dict[Any, Floats] = {}
        self.returns = cache(self._returns_of)

    def _returns_of(self, returns: Returns, gamma: float, episode: int, own: bool) -> Floats:
        moves, changed = self.recording.moves, self.recording.own_rewards if own else {}
        rewards = tuple(changed.get(n, moves[n].reward) for n in self.episodes[episode])
        if (key := (returns, rewards, gamma)) not in self._known:
            self._known[key] = returns(rewards, gamma)
        return self._known[key]

    def _fit(
        self,
        rule: ReturnRule,
        gamma: float,
        visit: slice = slice(None),
        patience: int | None = None,
    ) -> _Fit:
        """With `patience`, it gives up after so many updates that do not fit."""
        fits = np.zeros(len(self.writes), np.bool_)
        alphas, targets, times = np.full((3, len(self.writes)), np.nan)
        counts: defaultdict[Any, int] = defaultdict(int)
        averages = _Averages(self, rule, gamma)
        misses = 0
        for n, write in enumerate(self.writes):
            episode, key = self.recording.moves[write.move].episode, write.entry
            counts[write.table, key] += 1
            old, new, tolerance = self.old[n], self.new[n], self.tolerance[n]
            if places := self.visits.get((episode, *key), [])[visit]:
                returns = self.returns(rule.returns, gamma, episode, self.own_rewards)[places]
                rates = np.append(self.rates[n], 1 / counts[write.table, key])
                errors = np.abs(rule.step(old, rates[:, None], returns) - new)
                rate, place = divmod(int(np.fmin(errors, np.inf).argmin()), len(places))
                fits[n] = errors[rate, place] <= tolerance
                if not fits[n]:
                    rate, place = 0 if rates[0] > 0 else -1, 0
                alphas[n], targets[n], times[n] = rates[rate], returns[place], places[place]
            if not fits[n] and rule.template == STEP and visit.start is None:
                fits[n] = any(abs(mean - new) <= tolerance for mean in averages.of(key, episode))
            misses += not fits[n] and (self.ended[n] or not self.ended.any())
            if patience is not None and misses > patience:
                break
        return _Fit(fits, alphas, targets, times)

    def _explains(self, rule: ReturnRule, gamma: float, visit: slice = slice(None)) -> _Fit | None:
        fit = self._fit(rule, gamma, visit, patience=0)
        return None if self._wrong(fit).any() else fit

    def _wrong(self, fit: _Fit) -> Flags:
        wrong: Flags = ~fit.fits & (self.ended | ~self.ended.any())
        return wrong

    def report(self) -> Report:
        if (self.old != self.new).sum() < MIN_EVIDENCE:
            report = unsure("Too few of its updates changed a value.", self.algo)
            return replace(report, lacks_evidence=True)
        gammas = [float(g[0]) for g in discounts_of(self.writes, self.recording).acceptable]
        for own_rewards in (False, True) if self.recording.own_rewards else (False,):
            self.own_rewards = own_rewards
            for gamma in gammas:
                if fit := self._explains(RIGHT, gamma):
                    return self._all_fit(gamma, fit)
        self.own_rewards = False
        for rule in FAULTS:
            for gamma in gammas:
                if fit := self._explains(rule, gamma):
                    return self._fault_report(rule.cause or "", gamma, rule, fit)
        if not self._can_only_be_monte_carlo():
            return unsure("It learns after each episode, by no rule that it knows.")
        return self._fault_report("unknown", gammas[0], RIGHT, None)

    def _can_only_be_monte_carlo(self) -> bool:
        site, recording = self.writes[0].site, self.recording
        if (self.stated or "").startswith("mc"):
            return True
        says_so = recording.program.mentions("^g$|returns?|monte|(^|_)mc(_|$)")
        is_plain = not site.mentions(f"{OF_OTHER_ALGORITHMS}|w|weights?")
        return says_so and is_plain and is_named(site.target, ESTIMATES)

    def _updates_each_visited_entry_once(self) -> bool:
        moves = self.recording.moves
        updated = {(moves[write.move].episode, *write.entry) for write in self.writes}
        learning = {episode for episode, _, _ in updated}
        visited = {visit for visit in self.visits if visit[0] in learning}
        return len(updated) == len(self.writes) and updated == visited

    def _all_fit(self, gamma: float, fit: _Fit) -> Report:
        writes, title = self.writes, ALGORITHMS[self.algo]
        if self.stated and self.stated != self.algo:
            return unsure(f"Its updates are those of {title}, which is not what --as says.")
        once_each = self._updates_each_visited_entry_once()
        last = once_each and self._explains(RIGHT, gamma, slice(-1, None))
        if last and not self._explains(RIGHT, gamma, slice(0, 1)):
            return self._fault_report("last-visit", gamma, RIGHT, last, slice(0, 1))
        return Report(
            "right",
            f"All {len(writes):,} updates are those of {title}.",
            self.algo,
            site=writes[0].site,
            checked=len(writes),
            replay=self._replay(gamma, fit.alpha, self.new, None),
        )

    def _fault_report(
        self,
        cause: str,
        gamma: float,
        rule: ReturnRule,
        yours: _Fit | None,
        visit: slice = slice(None),
    ) -> Report:
        right = self._fit(RIGHT, gamma, visit)
        wrong = self._wrong(right)
        shown = wrong & np.isfinite(right.time)
        if not shown.any():
            return unsure("It updates states that the episode did not visit.", self.algo)
        first = int(shown.argmax())
        write, old = self.writes[first], self.old[first]
        episode = self.recording.moves[write.move].episode
        alphas = right.alpha if yours is None else np.where(yours.fits, yours.alpha, right.alpha)
        time = int(right.time[first] if yours is None or visit.stop else yours.time[first])
        target = self.returns(reference.returns, gamma, episode, self.own_rewards)[time]
        should = np.where(wrong, self.old + alphas * (right.target - self.old), self.new)
        should[first] = old + alphas[first] * (target - old)
        terms = {"old": old, "alpha": alphas[first]}
        update = at_move(
            self.recording.moves[self.episodes[episode][time]],
            old,
            write.new,
            should[first],
            written(rule.template, **terms, target=yours.target[first]) if yours else "",
            written(STEP, **terms, target=target),
        )
        count = int(wrong.sum())
        return Report(
            "wrong",
            explanation(cause, count),
            self.algo,
            cause,
            write.site,
            update,
            len(self.writes),
            count,
            replay=self._replay(gamma, alphas, should, first),
        )

    def _replay(self, gamma: float, alphas: Floats, right: Floats, first: int | None) -> Replay:
        columns = self.writes, self.old.tolist(), right.tolist(), np.nan_to_num(alphas).tolist()
        changes = [
            RecordedUpdate(
                write.move, write.state, write.action, old, write.new, should, alpha, write.site
            )
            for write, old, should, alpha in zip(*columns, strict=True)
        ]
        return Replay(
            gamma, changes, self.recording.moves, initial_rows(self.writes), first_wrong=first
        )


class _Averages:
    """The mean of all returns so far, by first visits and by every visit."""

    def __init__(self, judge: _Judge, rule: ReturnRule, gamma: float) -> None:
        self._judge, self._way, self._gamma = judge, rule, gamma
        self._sums: defaultdict[Any, Floats] = defaultdict(lambda: np.zeros((2, 2)))
        self._episode = 0

    def of(self, key: Any, episode: int) -> Floats:
        judge = self._judge
        by_action = judge.writes[0].action is not None
        while self._episode < episode:
            self._episode += 1
            returns = judge.returns(
                self._way.returns, self._gamma, self._episode, judge.own_rewards
            )
            moves = (judge.recording.moves[place] for place in judge.episodes[self._episode])
            for each in {(move.state, move.action if by_action else None) for move in moves}:
                found = returns[judge.visits[self._episode, *each]]
                self._sums[each] += [[found[0], found.sum()], [1, len(found)]]
        means: Floats = self._sums[key][0] / self._sums[key][1]
        return means
