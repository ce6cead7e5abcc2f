"""What kind of planner a series of sweeps belongs to, how its loops ended, and with what."""

import math
import re
from bisect import bisect_left
from functools import cached_property
from itertools import pairwise

from engine.checking.algorithms import algorithm_in
from engine.checking.planning.backups import Backups
from engine.checking.planning.model import ActionValue, Model, Values, is_same, policy_of
from engine.checking.planning.sweeps import Backup, SweepSeries
from engine.checking.recorded import Test
from engine.checking.report import ProgramRun

CLOSE = 0.01
"""An error that any threshold may leave, relative to the largest value."""


class RecordedPlanner:
    def __init__(
        self, series: SweepSeries, run: ProgramRun, stated: str | None, until: float
    ) -> None:
        """`until` is the node at which the next planner begins."""
        self.series, self.recording, self.run, self.until = series, series.recording, run, until
        self.backups = Backups(series, run, stated)
        self.site, self.fit = self.backups.site, self.backups.fits[-1]
        self.choice = series.sweeps[-1].choice
        self.named = stated or algorithm_in(self.site.function) or algorithm_in(run.function or "")
        ends = [sweep[-1].store.when for sweep in series.writes]
        self.steps = series.greedy_steps(series.last.when if self.choice else ends[0], until)
        picks = sorted(int(part[0]) for parts in self.steps.values() for part in parts)
        around = [t for t in self.recording.tests if _any_within(ends, t.entered + 1, t.when)]
        sites = {test.site for test in around}
        self.tests = [
            test for test in self.recording.tests if test.site in sites and test.when <= until
        ]
        """Those that can end a loop around its sweeps."""
        self.outer = {t.site for t in around if _any_within(picks, t.entered, t.when)}
        """The sites of those whose loop also improves a policy."""
        changes = [(a, b) for a, b in pairwise(series.sweeps) if not is_same(a.model, b.model)]
        self.changes = bool(changes)
        picks_unseen = sum(b.number == a.number + 1 < 4 for a, b in changes) > 1
        self._alternates = bool(self.outer) or _any_within(picks, ends[0], ends[-1])
        is_meant = self._alternates or self.named in ("vi", "pi")
        self.improves = not self.choice and bool(
            self.outer or picks_unseen or (changes and is_meant)
        )
        """Whether its backups follow a policy that it improves."""

    @cached_property
    def algo(self) -> str:
        """The name of the algorithm: `vi`, `pi` or `policy-evaluation`.

        Value iteration may first pick the best action, and then back that one up.
        """
        if not self.improves:
            return "vi" if self.choice else "policy-evaluation"
        last = self.series.sweeps[-1]
        picks = self.series.greedy_steps(last.start, last.end - 1)
        is_pi = self.named != "vi" and (self._alternates or self.named == "pi")
        return "pi" if is_pi and not picks else "vi"

    @cached_property
    def minimises(self) -> bool:
        """Whether its backups, or else all its choices of actions, take the smallest value."""
        steps = [step for parts in self.steps.values() for step in self.series.some_steps(parts)]
        choices = [self.choice] if self.choice else [step.choice for step in steps]
        return bool(choices) and all(choice.endswith("min") for choice in choices)

    @cached_property
    def goal(self) -> Model | None:
        """The model whose solution it should end with, if that is known."""
        is_soft = self.improves and any(map(_explores, self.fit.policy.values()))
        if self.minimises or is_soft:
            return None
        if not self.improves:
            return self.series.believed
        return self.fit.true.model(self.fit.gamma) if self.fit.true else self.improved_on

    @cached_property
    def improved_on(self) -> Model | None:
        """The action values that its improvement compares, if they are those that it evaluates.

        An improvement takes the states in the order of the sweep before it. One from an earlier
        run of the loop may belong to another problem.
        """
        entered = (test.entered for test in self.tests if test.site in self.outer)
        start = max((when for when in entered if when < self.series.last.when), default=0)
        for sweep in reversed([each for each in self.series.sweeps if each.end > start]):
            for parts in self.steps.values():
                later = [part for part in parts if part[0] >= sweep.end]
                for states in (sweep.backups, self.series.results[sweep.number]):
                    model = {}
                    for state, part in zip(states, later, strict=False):
                        if state in sweep.backups:
                            step = self.series.step(part)
                            shares = policy_of(sweep.backups[state].options[0], step.options)
                            if not shares or _explores(shares):
                                break
                            model[state] = [self._with_constants(a, step) for a in step.options]
                    if len(model) == len(sweep.backups):
                        return model
        return None

    def _with_constants(self, action: ActionValue, step: Backup) -> ActionValue:
        """Counts the states that are never swept as rewards: its last policy may not read them."""
        fixed = action.without(self.series.states)
        return ActionValue(fixed.at(step.reads), action.without({*fixed.weights}).weights)

    @cached_property
    def has_long_sums(self) -> bool:
        """Whether a function that its backups use had a sum cut to its first terms."""
        recording, sweep = self.recording, self.series.sweeps[-1]
        if not recording.long_sums:
            return False
        nodes = recording.nodes[self.series.sweeps[0].start : sweep.end]
        sites = {self.series.last.site, *(node[2] for node in nodes if node[0] == "mul")}
        functions = {recording.statements[site].function for site in sites}
        cut = (site for site, when in recording.long_sums.items() if when < self.series.last.when)
        return any(recording.statements[site].function in functions for site in cut)

    @cached_property
    def was_stopped(self) -> bool:
        """Whether the check stopped the planner before it had ended."""
        stretches = self.recording.stretches
        place, loops = self.series.unrecorded_after, {test.loop for test in self.tests}
        if place is None:
            late = (c for c in self.recording.cuts if self.series.last.when <= c.when <= self.until)
            return any(cut.site in loops for cut in late)
        if place + 1 == len(stretches) and self.run.ended in ("time", "enough"):
            return True
        end = stretches[place + 1].start if place + 1 < len(stretches) else math.inf
        return any(stretches[place].start < cut.when <= end for cut in self.recording.cuts)

    @cached_property
    def values(self) -> Values | None:
        """The planner's final values, or None if they are truncated or may be another problem's."""
        if not self._shows_its_result:
            return None
        if any(b.is_truncated for each in self.series.sweeps for b in each.backups.values()):
            return None
        if self.series.unrecorded_after is None:
            # A loop that went round again after the last write that was read has later values.
            ending, last = {test.site for test in self.endings}, self.series.writes[-1][-1].store
            later = (t for t in self.tests if t.site in ending and t.when > last.when)
            return self.series.values if all(test.leaves for test in later) else None
        problems = {(round(fit.gamma, 3), id(fit.true)) for fit in self.backups.fits}
        outermost = (t for t in self.tests if t.site in self.outer or not self.improves)
        is_rerun = any(t.entered >= self.series.last.when for t in outermost)
        has_others = len(problems) > 1 or is_rerun or (self.changes and not self.improves)
        return None if has_others or self.was_stopped else self.series.values

    @property
    def _shows_its_result(self) -> bool:
        """Whether whole sweeps were seen, and no goal's value was set after them, as for a plot."""
        series = self.series
        if series.is_in_pieces or 2 * max(map(len, series.writes)) < len(series.latest):
            return False
        reads = series.sweeps[-1].reads.items()
        final = series.values if series.unrecorded_after is not None else None
        return not final or all(final[s] == value for s, value in reads if s not in series.states)

    @cached_property
    def endings(self) -> list[Test]:
        """The tests that ended it, apart from those that count sweeps."""
        late = (t for t in self.tests if t.when >= self.series.last.when)
        return [test for test in late if test.leaves and not self.counts(test)]

    def counts(self, test: Test) -> bool:
        """Whether a test compares whole numbers. Before a flag, small ones may be actions."""
        compares = re.search(r"[<>]|[=!]=", self.recording.site(test.site).statement)
        whole = [side for side in test.sides if type(side) is int]
        return len(whole) == 2 and bool(compares or max(whole) >= 5)

    def threshold(self, test: Test) -> float:
        """Returns the smaller side of a test on values, or 0."""
        if float not in map(type, test.sides) or (test.site in self.outer and self.algo != "vi"):
            return 0
        return min((side for side in test.sides if side and side > 0), default=0)

    def allowance(self, values: Values) -> float:
        """Returns the change that its own threshold may leave, be that of a mean or a square.

        The comparison that was seen last need not be the one with the threshold.
        """
        thresholds = [*map(self.threshold, self.endings), *self.series.named("tol")]
        threshold = max(thresholds, default=0)
        size = max(abs(values.get(state, 0)) for state in self.series.believed)
        return max(
            CLOSE * size * (1 if threshold else 5), math.sqrt(threshold), 2 * threshold, 1e-9
        )


def _any_within(ordered: list[int], low: float, high: float) -> bool:
    place = bisect_left(ordered, low)
    return place < len(ordered) and ordered[place] <= high


def _explores(probabilities: list[float]) -> bool:
    """Whether a policy is soft. To share equally among tied actions is not."""
    return len({round(p, 3) for p in probabilities} - {0}) > 1
