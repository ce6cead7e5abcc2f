"""Judges one series of sweeps: first by its answer, and if that is wrong, backup by backup.

Sweeps in place, in any order or all at once all lead to the same answer, so none is accused.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats
from engine.checking.algorithms import ALGORITHMS, algorithm_in
from engine.checking.causes import CAUSES, explanation
from engine.checking.planners.answers import Answer, as_policy
from engine.checking.planners.backups import FAULTS, RIGHT, BackupFormula, Rule, wrong_update
from engine.checking.planners.fitting import Fit
from engine.checking.planners.improvement import wrong_policy
from engine.checking.planners.mdp import UsersMdp
from engine.checking.recording.names import OF_OTHER_ALGORITHMS, VALUES, is_named
from engine.checking.recording.records import MAX_SWEEPS, Recording, SweepSeries
from engine.checking.report import Report, Site, unsure

_MAX_GAMMAS = 4
_SETTLED = 1e-5
"""A change that shows values to be right however they were found, relative to the largest."""
_CLOSE = 1e-3
"""The same, for values that come from right backups."""
_HORIZON = r"range\((\w+\.)?([TH]|\w*horizon\w*)\b"


class SeriesJudge:
    """A series whose one sweep has the number 0 stands for sweeps that could not be followed."""

    def __init__(
        self,
        recording: Recording,
        series: SweepSeries,
        mdps: Sequence[UsersMdp],
        stated: str | None,
        hinted: str | None,
    ) -> None:
        self.recording, self.series, self.site = recording, series, series.site
        self.stated, self.meant = stated, stated or algorithm_in(recording.function) or hinted
        if not stated and algorithm_in(self.site.function) == "vi":
            self.meant = "vi"
        self.stopped = recording.stopped and recording.sweeping is not None
        self.last = series.sweeps[-1]
        self.values, self.answer = self.last.after, Answer()
        self.fits = [
            Fit(series, mdp, gamma, recording.policy, only_maximises=self.meant == "vi")
            for gamma in self._gammas()
            for mdp in mdps
        ]
        self.mdp = mdps[0]
        self.is_named_values = is_named(self.site.target, VALUES)

    def _gammas(self) -> list[float]:
        """Returns what it calls γ if it multiplies by that, or else whatever it multiplies by."""
        named, given = self.series.named_gamma, self.recording.gamma
        stated = list(dict.fromkeys(gamma for gamma in (named, given) if gamma is not None))
        counts = Counter(factor for sweep in self.series.sweeps for factor in sweep.factors)
        if given is not None or named in counts or named == 1:
            return stated
        common = [factor for factor, _ in counts.most_common(_MAX_GAMMAS) if factor < 1]
        # Neither 1 nor 0 shows among the factors.
        return [*stated, *sorted(common, reverse=True), *([] if stated else [1.0, 0.0])]

    @property
    def holds_values(self) -> bool:
        """Whether it covers the states, and is more than a table being set up."""
        judged, first = self.mdp.judged, self.series.sweeps[0]
        covered = judged[list(first.values)].sum() >= 0.5 * judged.sum()
        varies = len({v for sweep in self.series.sweeps for v in sweep.values.values()}) > 1
        is_set_up = re.search(
            r"zeros|ones|full|rand|=\s*[-\d.\[\]]+( \* \w+)?$", self.site.statement
        )
        return bool(covered and (varies or first.after.any()) and not is_set_up)

    def report(self, answer: Answer | None = None) -> Report | None:
        """`answer` is what a function returned. Returns None if these may be no values at all."""
        if answer:
            self.answer = answer
            self.values = self.values if answer.values is None else answer.values
        if settled := self._settled():
            return self._right(*settled)
        if not self.last.number:
            return self._untraced(self.fits[0])
        is_values = self.is_named_values or answer is not None
        if fit := next((fit for fit in self.fits if fit.follows(RIGHT)), None):
            return self._unfinished(fit) if is_values else None
        if is_values or len(self.series.sweeps) > 2:
            for fault in FAULTS:
                if fit := next((fit for fit in self.fits if fit.follows(fault)), None):
                    return self._fault_report(fit, fault)
        if not is_values or (answer is None and len(self.series.sweeps) < 2):
            return None
        doubt = self._doubt()
        return unsure(doubt, self.meant) if doubt else self._fault_report(self.fits[0], RIGHT)

    def _doubt(self) -> str | None:
        """Returns a reason not to accuse backups that fit no formula."""
        recording = self.recording
        may_evaluate = self.meant != "vi" and recording.policy is None
        if may_evaluate and any(fit.follows_some_policy() for fit in self.fits):
            return "Its backups follow a policy that could not be found."
        if not recording.function and recording.program.changes_rewards:
            return "It changes the rewards, so its values cannot be checked."
        if self.site.mentions(OF_OTHER_ALGORITHMS) and not self.stated:
            return "Its backups fit no rule that it knows, and it may be another algorithm."
        return None

    def _allowance(self, mdp: UsersMdp) -> float:
        """Returns the change that the user's own threshold lets one more sweep make."""
        size = mdp.size(self.values)
        own = max([_CLOSE * size, self.series.tolerance, *self.recording.program.thresholds])
        return min(own, 0.2 * size) if np.isfinite(size) else 0.0

    def _settled(self) -> tuple[Fit, str] | None:
        """Returns what the values are the answer to, if anything."""
        last_kept = self.series.sweeps[:MAX_SWEEPS][-1]
        for fit in self.fits:
            policies: list[Floats | None] = [None] if fit.given_policy is None else []
            policies += fit.policies(last_kept) if self._may_only_evaluate else []
            for policy in policies:
                error = fit.rule(policy=policy).residual(self.values)
                is_close = error <= self._allowance(fit.mdp)
                is_exact = is_close and error <= _SETTLED * fit.mdp.size(self.values)
                if is_exact or (is_close and (not self.last.number or fit.follows(RIGHT))):
                    return fit, self._control(fit) if policy is None else "policy-evaluation"
        return None

    @property
    def _may_only_evaluate(self) -> bool:
        if self.recording.policy is not None or self.meant == "policy-evaluation":
            return not self.series.improvements or self.stated == "policy-evaluation"
        is_named_so = algorithm_in(self.site.function) == "policy-evaluation"
        improves = self.series.policies if is_named_so else self._mentions_improvement
        return self.meant not in ("vi", "pi") and not improves

    @property
    def _mentions_improvement(self) -> bool:
        return self.recording.program.mentions("improve|policy_?iter|stable")

    def _control(self, fit: Fit) -> str:
        """Tells value iteration from policy iteration."""
        if self.stated in ("vi", "pi"):
            return self.stated
        if self.last.number and fit.maximises():
            return "vi"
        return "pi" if self.meant == "pi" or self.series.improvements else "vi"

    def _algorithm(self, fit: Fit, formula: BackupFormula) -> str:
        """Tells the algorithm from whether its first sweeps follow a policy."""
        if self.stated or self.meant == "pi":
            return self.stated or "pi"
        if all(fit.match(sweep, formula).rule.policy is None for sweep in fit.first_sweeps):
            return "vi"
        return "policy-evaluation" if self._may_only_evaluate else "pi"

    def _right(self, fit: Fit, algo: str) -> Report:
        if self.stated and self.stated != algo:
            return unsure(f"It does {ALGORITHMS[algo]}, which is not what --as says.", algo)
        report = Report(
            "right",
            f"Its values are {'those of its policy' if algo == 'policy-evaluation' else 'optimal'}"
            f", at γ = {fit.gamma:g}.",
            site=self.site,
            checked=sum(len(sweep.values) for sweep in self.series.sweeps),
        )
        if algo != "policy-evaluation":
            returned = [] if self.answer.policy is None else [self.answer.policy]
            report = self._wrong_policy(fit, self.values, returned or self._policies(fit)) or report
        return self._placed(report, fit, algo)

    def _policies(self, fit: Fit) -> list[Floats]:
        """Returns the policies that it worked out, but not those that it began with."""
        tables = [
            table
            for site, table in self.series.policies.items()
            if not re.search(r"zeros|ones|full|rand|sample|= \[0\]", site.statement)
        ]
        return [policy for table in tables if (policy := as_policy(table, fit.mdp)) is not None]

    @property
    def _policy_site(self) -> Site:
        """An entry or a choice by argmax is closer to the fault than a call that returns them."""
        sites = list(self.series.policies)[::-1]
        choosing = [s for s in sites if re.search(r"^[\w.]+\[|arg(max|min)|key=", s.statement)]
        return (choosing or sites or [self.site])[0]

    def _wrong_policy(self, fit: Fit, values: Floats, policies: list[Floats]) -> Report | None:
        allowance = self._allowance(fit.mdp)
        return wrong_policy(fit.rule(), values, policies, self._policy_site, allowance)

    def _unfinished(self, fit: Fit) -> Report:
        """Judges code whose backups are right, and whose answer is not."""
        algo, program = self._algorithm(fit, RIGHT), self.recording.program
        if self.stopped:
            # A wrong improvement may keep policy iteration going round for ever.
            improvements = self.series.improvements if algo == "pi" else []
            for values, tables in improvements:
                policies = [p for table in tables if (p := as_policy(table, fit.mdp)) is not None]
                if wrong := self._wrong_policy(fit, values, policies):
                    return self._placed(wrong, fit, algo)
            return unsure("Its backups are right, but it was stopped before it had finished.", algo)
        site, match = self.site, fit.match(self.series.sweeps[:MAX_SWEEPS][-1], RIGHT)
        rule = match.rule
        if algo == "pi":
            if wrong := self._wrong_policy(fit, self.values, self._policies(fit)):
                return self._placed(wrong, fit, algo)
            if rule.policy is not None and rule.residual(self.values) <= self._allowance(fit.mdp):
                site = self._policy_site  # Evaluation did finish, and improvement did not.
            rule = fit.rule()
        test = program.stopping_tests.get(site, site)
        if re.search(_HORIZON, test.code) or program.mentions("backward_?induction"):
            return unsure("Its backups are right, and it seems to plan for a finite horizon.", algo)
        # A fixed number of sweeps that comes this close is the user's own choice.
        is_close = rule.residual(self.values) <= 10 * _CLOSE * fit.mdp.size(self.values)
        if is_close and self.last.number > MAX_SWEEPS and site == self.site:
            return self._right(fit, algo)
        update = wrong_update(rule.worst(self.values), self.last.number, rule, "its last value")
        cause, alias = "stops-too-soon", program.alias_of(site)
        if alias and site.is_entry and (site != self.site or match.source is None):
            shown = tuple(sorted({*alias.source[-1:], *site.source}))
            cause, test = "alias-for-copy", alias._replace(source=shown)
        return self._placed(Report("wrong", CAUSES[cause], None, cause, test, update), fit, algo)

    def _untraced(self, fit: Fit) -> Report:
        """Without sweeps to look at, it asks which wrong backup leaves the values as they are."""
        right, size = fit.rule(policy=fit.given_policy), fit.mdp.size(self.values)
        worst, cause, your_sum = right.worst(self.values), "unknown", "its last value"
        for fault in FAULTS:
            yours: Rule = right._replace(formula=fault)
            if size and yours.residual(self.values) <= _CLOSE * size:
                cause, your_sum = fault.cause, yours.written(worst)
                break
        algo = "policy-evaluation" if fit.given_policy is not None else self.meant
        aim_is_known = algo in ("vi", "pi") or self.site.mentions("a?max")
        if cause == "unknown" and fit.given_policy is None and not aim_is_known:
            return unsure("Its values are not the optimal ones. If they should be, add --as vi.")
        update = wrong_update(worst, None, right, your_sum)
        report = Report("wrong", CAUSES[cause], None, cause, self.site, update)
        return self._placed(report, fit, algo or "vi")

    def _fault_report(self, fit: Fit, fault: BackupFormula) -> Report:
        """With the right formula for `fault`, the cause is unknown."""
        replay, update = fit.replay(fault)
        if update is None:
            return self._untraced(fit)
        cause, sweeps = fault.cause or "unknown", len(fit.first_sweeps)
        wrong = sum(change.new != change.right for change in replay.changes)
        among = f" in its first {sweeps} sweeps" if sweeps < self.last.number else ""
        text, counts = explanation(cause, wrong, among), (len(replay.changes), wrong)
        report = Report("wrong", text, None, cause, self.site, update, *counts, replay=replay)
        return self._placed(report, fit, self._algorithm(fit, fault))

    def _placed(self, report: Report, fit: Fit, algo: str) -> Report:
        """Adds the algorithm, the problem and the replay."""
        made = (m for m in self.recording.environments if getattr(m.env, "P", None) is fit.mdp.P)
        replay = report.replay or (fit.replay()[0] if self.last.number else None)
        return replace(report, algo=algo, problem=next((m.name for m in made), None), replay=replay)
