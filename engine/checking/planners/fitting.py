"""Finds the rule that a series of sweeps follows, and which table each sweep read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.planners.answers import as_policy
from engine.checking.planners.backups import (
    RIGHT,
    BackupFormula,
    RecordedBackup,
    Rule,
    wrong_update,
)
from engine.checking.planners.mdp import UsersMdp
from engine.checking.recording.records import MAX_SWEEPS, Sweep, SweepSeries
from engine.checking.report import RecordedUpdate, Replay, WrongUpdate

_MAX_BACKUPS = 4000
"""About how many backups are compared one by one."""
_OVERFLOW = 1e25


class Match(NamedTuple):
    """How far a rule explains a sweep that read its values from one source."""

    fitting: int
    """How many backups fit, before the first that does not."""
    is_whole: bool
    rule: Rule
    source: Floats | None
    """None for a sweep in place."""


@dataclass
class Fit:
    """A series of sweeps, taken to be on this problem and with this γ."""

    series: SweepSeries
    mdp: UsersMdp
    gamma: float
    given_policy: Floats | None
    only_maximises: bool

    @property
    def first_sweeps(self) -> list[Sweep]:
        count = max(4, min(MAX_SWEEPS, _MAX_BACKUPS // self.mdp.states))
        sweeps = self.series.sweeps[:count]
        return sweeps[:1] + [s for s in sweeps[1:] if self.mdp.size(s.after) < _OVERFLOW]

    def rule(self, formula: BackupFormula = RIGHT, policy: Floats | None = None) -> Rule:
        return Rule(self.mdp, self.gamma, formula, policy)

    def policies(self, sweep: Sweep) -> list[Floats]:
        """Returns the policies that a sweep may be evaluating."""
        actions = self.mdp.actions
        if (given := self.given_policy) is not None:
            return [given, np.eye(actions)[given.argmax(axis=1)]]
        found = (as_policy(table, self.mdp) for table in sweep.visible)
        distinct = {policy.tobytes(): policy for policy in found if policy is not None}
        return [*distinct.values(), np.full((self.mdp.states, actions), 1 / actions)]

    def follows(self, formula: BackupFormula) -> bool:
        return all(self.match(sweep, formula).is_whole for sweep in self.first_sweeps)

    def maximises(self) -> bool:
        return all(self._best(sweep, [self.rule()]).is_whole for sweep in self.first_sweeps)

    def follows_some_policy(self) -> bool:
        """Whether each backup is the right value of one action or another."""
        rule = self.rule()

        def fits(backup: RecordedBackup) -> bool:
            q = np.array(rule.action_values(backup.state, backup.read))
            return bool(np.abs(q - backup.value).min() <= rule.rounding(backup))

        return all(
            any(all(map(fits, self._backups(sweep, source))) for source in self._sources(sweep))
            for sweep in self.first_sweeps
        )

    def match(self, sweep: Sweep, formula: BackupFormula) -> Match:
        rules = [self.rule(formula)] if self.given_policy is None else []
        if not (rules and (self.only_maximises or formula.over_actions)):
            rules += [self.rule(formula, policy) for policy in self.policies(sweep)]
        return self._best(sweep, rules)

    def _best(self, sweep: Sweep, rules: list[Rule]) -> Match:
        matches = []
        for rule in rules:
            for source in self._sources(sweep):
                backups = enumerate(self._backups(sweep, source))
                misfit = next((n for n, backup in backups if not rule.fits(backup)), None)
                if misfit is None:
                    return Match(len(sweep.values), True, rule, source)
                matches.append(Match(misfit, False, rule, source))
        return max(matches, key=lambda match: match.fitting)

    def _sources(self, sweep: Sweep) -> list[Floats | None]:
        """Returns the tables that a sweep may have read. None stands for its own, in place."""
        visible = [table.max(axis=1) if table.ndim == 2 else table for table in sweep.visible]
        earlier = [s.after for s in self.series.sweeps if s.number == sweep.number - 1]
        tables = (*(earlier or [np.zeros(self.mdp.states)]), sweep.before, *visible)
        return [None, *{table.tobytes(): table for table in tables}.values()]

    def _backups(self, sweep: Sweep, source: Floats | None) -> Iterator[RecordedBackup]:
        read = sweep.before if source is None else source
        for state, value in sweep.values.items():
            if self.mdp.judged[state]:
                yield RecordedBackup(state, value, read)
            if source is None:
                read = read.copy()
                read[state] = value

    def replay(self, formula: BackupFormula = RIGHT) -> tuple[Replay, WrongUpdate | None]:
        """Returns the first sweeps, taken to follow a formula, and their first wrong backup."""
        changes: list[RecordedUpdate] = []
        first, place, in_place = None, None, True
        for number, sweep in enumerate(self.first_sweeps):
            _, _, yours, source = self.match(sweep, formula)
            right = yours._replace(formula=RIGHT)
            in_place &= source is None
            for backup in self._backups(sweep, source):
                should = backup.value if right.fits(backup) else right.value(backup)
                if should != backup.value and first is None:
                    your_sum = "" if formula is RIGHT else yours.written(backup)
                    first, place = wrong_update(backup, sweep.number, right, your_sum), len(changes)
                numbers = float(backup.read[backup.state]), backup.value, should, 1.0
                changes.append(
                    RecordedUpdate(number, (backup.state,), None, *numbers, self.series.site)
                )
        at_first = self.match(self.series.sweeps[0], formula).rule.policy
        policy = None if at_first is None else at_first.tolist()
        return Replay(
            self.gamma, changes, in_place=in_place, policy=policy, first_wrong=place
        ), first
