"""Judges a planner: first by its answer, and if that is wrong, sweep by sweep.

Sweeps in place, in any order or all at once all lead to the same answer, so none is accused.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.answers import Answer, answers_of, policy_report, probabilities, residual
from engine.checking.backups import FAULTS, IGNORES_DONE, RIGHT, Fault, World, world_of
from engine.checking.causes import CAUSES, explanation
from engine.checking.names import algorithm_in
from engine.checking.recording import MAX_SWEEPS, Recording, Sweep
from engine.checking.report import (
    ALGORITHMS,
    Change,
    ProblemName,
    Replay,
    Report,
    Site,
    WrongUpdate,
    most_telling,
    unsure,
)
from engine.checking.tables import ACTION_VALUES, GAMMA, NUMBERS, VALUES, as_array, is_named

_BACKUPS = 4000
"""About how many backups are compared one by one."""
_MAX_GAMMAS = 4
_WRONG_BACKUPS = [(IGNORES_DONE, False), *((f, reads) for f in FAULTS for reads in (True, False))]
"""Each fault, with whether the code reads `done`."""


class _Context(NamedTuple):
    world: World
    name: ProblemName
    gamma: float


class _Backup(NamedTuple):
    """One of the user's backups, and the values that it may have read."""

    sweep: Sweep
    state: int
    value: float
    read: Floats
    old: float


class _Rule(NamedTuple):
    """A way to back up a state."""

    fault: Fault = RIGHT
    reads_done: bool = True
    policy: Floats | None = None
    """Without one, the best action counts."""
    any_action: bool = False

    def q(self, context: _Context, backup: _Backup) -> list[float]:
        world, state = context.world, backup.state
        if self.fault is RIGHT and self.reads_done:
            return world.action_values(state, backup.read, context.gamma)
        outcomes = world.outcomes(state)
        return self.fault.action_values(outcomes, backup.read, context.gamma, self.reads_done)

    def value(self, context: _Context, backup: _Backup) -> float:
        q = self.q(context, backup)
        if self.any_action:
            return min(q, key=lambda value: abs(value - backup.value))
        if self.policy is not None and len(q) == self.policy.shape[1]:
            return float(self.policy[backup.state] @ q)
        return (self.fault.over_actions or max)(q)

    def fits(self, context: _Context, backup: _Backup) -> bool:
        size = abs(backup.value) + float(np.abs(backup.read[context.world.judged]).max())
        return abs(self.value(context, backup) - backup.value) <= 2e-6 * size + 1e-30


def judge(
    recording: Recording, skipped: set[Site], stated: str | None, hinted: str | None
) -> Report | None:
    """Returns None if the code planned nothing. Sites in `skipped` are a learner's."""
    made = {str(each.name): each for each in recording.environments[-8:]}
    worlds = [(world, each.name) for each in made.values() if (world := world_of(each.env))]
    judges = [
        _Judge(recording, worlds, sweeps, stated, hinted)
        for site, sweeps in recording.sweeps.items()
        if site not in skipped and any(w.states == len(sweeps[0].before) for w, _ in worlds)
    ]
    judges = [each for each in judges if each.holds_values]
    if recording.result is not None and worlds:
        return _returned(recording, judges, worlds[-1], stated, hinted)
    # A copy of a table gets the verdict of the assignment that worked it out.
    originals: dict[bytes, _Judge] = {}
    for each in judges:
        originals.setdefault(each.final[each.contexts[0].world.judged].tobytes(), each)
    by_function: dict[str, list[Report]] = {}
    for each in originals.values():
        if report := each.report():
            by_function.setdefault(each.site.function, []).append(report)
    reports = [_of_one_function(reports) for reports in by_function.values()]
    if any(report.verdict == "right" for report in reports):
        reports = [
            report for report in reports if report.cause not in ("unknown", "stops-too-soon")
        ]
    return most_telling(reports) if reports else _left_behind(recording, worlds, stated, hinted)


def _of_one_function(reports: Sequence[Report]) -> Report:
    """If any of a function's tables is right, the others only served to work it out."""
    return min(
        reports, key=lambda r: (r.verdict != "right", r.verdict != "wrong", r.cause == "unknown")
    )


def _left_behind(
    recording: Recording,
    worlds: Sequence[tuple[World, ProblemName]],
    stated: str | None,
    hinted: str | None,
) -> Report | None:
    """Judges a script that keeps only action values, by those that it ended with."""
    numbers = [(name, each) for name, each in recording.variables.items() if type(each) in NUMBERS]
    gamma = next((float(each) for name, each in numbers if is_named(name, GAMMA)), None)
    if not worlds or gamma is None or recording.stopped:
        return None
    for name, variable in recording.variables.items():
        table = as_array(variable, worlds[-1][0].states) if is_named(name, ACTION_VALUES) else None
        if table is not None and table.ndim == 2 and table.any():
            sweep = _only_sweep(recording, table.max(axis=1), gamma)
            report = _Judge(recording, worlds, [sweep], stated, hinted).report(traced=False)
            return report if report and report.cause != "unknown" else None
    return None


def _only_sweep(recording: Recording, values: Floats, gamma: float) -> Sweep:
    """Returns a stand-in for the sweeps that could not be followed."""
    site = recording.program.last_site_in(recording.function)
    return Sweep(site, 0, values, [], gamma, np.nan, values=dict(enumerate(values.tolist())))


def _returned(
    recording: Recording,
    judges: Sequence["_Judge"],
    named_world: tuple[World, ProblemName],
    stated: str | None,
    hinted: str | None,
) -> Report | None:
    world, _ = named_world
    answer = answers_of(recording.result, world)
    if answer.values is not None:
        judged = world.judged
        same = [
            j for j in judges if np.allclose(j.final[judged], answer.values[judged], 1e-3, 1e-3)
        ]
        # The assignment that worked the values out comes before those that copy them.
        if same:
            return same[0].report(answer)
    if judges and (reports := [r for each in judges if (r := each.report(answer))]):
        return _of_one_function(reports)
    if answer.values is None:
        return None
    sweep = _only_sweep(recording, answer.values, np.nan)
    return _Judge(recording, [named_world], [sweep], stated, hinted).report(answer, traced=False)


class _Judge:
    """Judges the sweeps of one assignment."""

    def __init__(
        self,
        recording: Recording,
        worlds: Sequence[tuple[World, ProblemName]],
        sweeps: Sequence[Sweep],
        stated: str | None,
        hinted: str | None,
    ) -> None:
        self.recording, self.sweeps, self.site = recording, sweeps, sweeps[0].site
        # A sweep that was stopped halfway says nothing of the answer.
        self.stopped = recording.stopped and recording.sweeping
        self.last = sweeps[-2] if self.stopped and len(sweeps) > 1 else sweeps[-1]
        self.final = self.last.after
        self.contexts = [
            _Context(world, name, gamma)
            for gamma in self._gammas()
            for world, name in worlds
            if world.states == len(self.final)
        ]
        self.stated = stated
        self.meant = stated or algorithm_in(self.site.function) or hinted

    @property
    def holds_values(self) -> bool:
        """Whether it covers the states, and is more than a table being set up or counted in."""
        judged = self.contexts[0].world.judged
        covered = judged[list(self.sweeps[0].values)].sum() >= 0.5 * judged.sum()
        varies = len({value for sweep in self.sweeps for value in sweep.values.values()}) > 1
        first = self.sweeps[0]
        return bool(
            covered and (varies or (first.factors and first.after.any() and not first.at_once))
        )

    def _gammas(self) -> list[float]:
        if self.recording.gamma is not None:
            return [self.recording.gamma]
        counts = Counter(factor for sweep in self.sweeps for factor in sweep.factors)
        named = [g for s in (self.sweeps[0], self.last) if (g := s.named_gamma) >= 0]
        if named and (named[0] in counts or named[0] == 1):
            return list(dict.fromkeys(named))
        common = [factor for factor, _ in counts.most_common(_MAX_GAMMAS) if factor < 1]
        return list(
            dict.fromkeys([*named, *sorted(common, reverse=True), *([] if named else [1.0])])
        )

    def _policies(self, world: World, sweep: Sweep) -> list[Floats]:
        """Returns the policies that a sweep may be evaluating."""
        actions = int(world.model.choices.action.max()) + 1
        if (given := self.recording.policy) is not None:
            return [given, np.eye(actions)[given.argmax(axis=1)]]
        found = (probabilities(table, actions) for table in sweep.visible)
        distinct = {policy.tobytes(): policy for policy in found if policy is not None}
        return [*distinct.values(), np.full((world.states, actions), 1 / actions)]

    def report(self, answer: Answer | None = None, traced: bool = True) -> Report | None:
        values = self.final if answer is None or answer.values is None else answer.values
        settled = self._settled(values)
        if settled:
            context, algo = settled
            return self._right(context, algo, values, answer, traced)
        if not traced:
            return self._untraced(self.contexts[0], values)
        named = is_named(self.site.target, VALUES) or answer is not None
        fitting = next((c for c in self.contexts if self._all_fit(c, RIGHT, True)), None)
        if fitting:
            return self._unfinished(fitting, values, answer) if named else None
        for fault, reads_done in _WRONG_BACKUPS if named or len(self.sweeps) > 2 else []:
            for context in self.contexts:
                if self._all_fit(context, fault, reads_done):
                    return self._accusation(context, fault, reads_done)
        if not named or (answer is None and len(self.sweeps) < 2):
            return None
        program = self.recording.program
        if self.meant != "vi" and self.recording.policy is None:
            for context in self.contexts:
                if all(
                    self._misfit(context, s, [_Rule(any_action=True)]) is None
                    for s in self._first()
                ):
                    return unsure(
                        "Its backups follow a policy that could not be found.", self.meant
                    )
        if answer is None and program.changes_rewards:
            return unsure("It changes the rewards, so its values cannot be checked.", self.meant)
        if program.may_be_another_algorithm and not self.stated:
            return unsure("Its backups fit no rule that it knows, and it may be another algorithm.")
        return self._accusation(self.contexts[0], None, True)

    def _allowance(self, values: Floats, world: World) -> float:
        """Returns the change that the user's own threshold lets one more sweep make."""
        own = [t for t in (self.last.tolerance, *self.recording.program.thresholds) if t <= 0.1]
        size = float(np.abs(values[world.judged]).max())
        return min(max([1e-3 * size, *own]), 0.2 * size) if np.isfinite(size) else 0.0

    def _settled(self, values: Floats) -> tuple[_Context, str] | None:
        """Returns what the values are the answer to, if anything."""
        for context in self.contexts:
            world, gamma = context.world, context.gamma
            allowance = self._allowance(values, world)
            size = float(np.abs(values[world.judged]).max())
            candidates: list[Floats | None] = [None] if self.recording.policy is None else []
            if self._may_only_evaluate:
                candidates += self._policies(
                    world, self.sweeps[min(len(self.sweeps), MAX_SWEEPS) - 1]
                )
            for policy in candidates:
                error = residual(world, values, gamma, policy)
                # A loose threshold excuses only the values of right backups.
                if error <= (1e-5 * size if self.last.number else allowance) or (
                    error <= allowance and self._all_fit(context, RIGHT, True)
                ):
                    if policy is not None:
                        return context, "policy-evaluation"
                    return context, self._control_algorithm(context)
        return None

    @property
    def _may_only_evaluate(self) -> bool:
        if self.recording.policy is not None or self.stated == "policy-evaluation":
            return True
        improves = self.recording.program.mentions("improve|policy_?iter|stable")
        return self.meant not in ("vi", "pi") and not improves

    def _control_algorithm(self, context: _Context) -> str:
        if self.stated in ("vi", "pi"):
            return self.stated
        maximises = all(self._misfit(context, sweep, [_Rule()]) is None for sweep in self._first())
        return "vi" if maximises and self.meant != "pi" else "pi"

    def _first(self) -> Sequence[Sweep]:
        return self.sweeps[: max(4, min(MAX_SWEEPS, _BACKUPS // len(self.final)))]

    def _rules(
        self, context: _Context, sweep: Sweep, fault: Fault, reads_done: bool
    ) -> list[_Rule]:
        maximising = [] if self.recording.policy is not None else [_Rule(fault, reads_done)]
        if fault.over_actions:
            return [_Rule(fault, reads_done)]
        if self.meant == "vi":
            return maximising
        return maximising + [
            _Rule(fault, reads_done, p) for p in self._policies(context.world, sweep)
        ]

    def _readings(self, world: World, sweep: Sweep) -> Iterator[Iterator[_Backup]]:
        """Yields a sweep's backups as if made in place, and as if from each table in sight."""

        def backups(read: Floats, in_place: bool) -> Iterator[_Backup]:
            for state, value in sweep.values.items():
                if world.judged[state]:
                    yield _Backup(sweep, state, value, read, float(read[state]))
                if in_place:
                    read = read.copy()
                    read[state] = value

        yield backups(sweep.before, True)
        tables = [table.max(axis=1) if table.ndim == 2 else table for table in sweep.visible]
        earlier = [s.after for s in self.sweeps if s.number == sweep.number - 1]
        start = [np.zeros(world.states)] if sweep.number == 1 else []
        for table in {t.tobytes(): t for t in (*earlier, *start, sweep.before, *tables)}.values():
            yield backups(table, False)

    def _best_reading(
        self, context: _Context, sweep: Sweep, rules: Sequence[_Rule]
    ) -> tuple[_Rule, int, _Backup | None]:
        """Returns the rule and reading that fit for longest, and the first backup that does not."""
        best: tuple[int, tuple[_Rule, int, _Backup | None]] | None = None
        for rule in rules:
            for reading, backups in enumerate(self._readings(context.world, sweep)):
                misses = ((n, b) for n, b in enumerate(backups) if not rule.fits(context, b))
                count, backup = next(misses, (0, None))
                if backup is None:
                    return rule, reading, None
                if best is None or count > best[0]:
                    best = count, (rule, reading, backup)
        assert best
        return best[1]

    def _misfit(self, context: _Context, sweep: Sweep, rules: Sequence[_Rule]) -> _Backup | None:
        return self._best_reading(context, sweep, rules)[2]

    def _all_fit(self, context: _Context, fault: Fault, reads_done: bool) -> bool:
        return all(
            self._misfit(context, sweep, self._rules(context, sweep, fault, reads_done)) is None
            for sweep in self._first()
            if np.abs(sweep.after).max() < 1e25
        )

    def _algorithm(self, context: _Context, rule: _Rule) -> str:
        if self.recording.policy is not None:
            return "policy-evaluation"
        if rule.policy is None:
            return "pi" if self.meant == "pi" else "vi"
        return "policy-evaluation" if self._may_only_evaluate else "pi"

    def _right(
        self, context: _Context, algo: str, values: Floats, answer: Answer | None, traced: bool
    ) -> Report:
        if self.stated and self.stated != algo:
            return unsure(f"It does {ALGORITHMS[algo]}, which is not what --as says.", algo)
        replay = self._replay(context, RIGHT, True)[0] if traced else None
        if algo != "policy-evaluation":
            allowance = self._allowance(values, context.world)
            gammas = [context.gamma] if answer else [context.gamma, 1.0]
            if wrong := policy_report(
                self.recording, answer, context.world, values, gammas, allowance
            ):
                site = wrong.site or self.site
                return replace(wrong, algo=algo, site=site, problem=context.name, replay=replay)
        what = "those of its policy" if algo == "policy-evaluation" else "the optimal ones"
        checked = sum(len(sweep.values) for sweep in self.sweeps)
        return Report(
            "right",
            f"Its values are {what}, at γ = {context.gamma:g}.",
            algo,
            site=self.site,
            checked=checked,
            problem=context.name,
            replay=replay,
        )

    def _unfinished(self, context: _Context, values: Floats, answer: Answer | None) -> Report:
        """Judges code whose backups are right, and whose answer is not."""
        rules = self._rules(context, self.sweeps[0], RIGHT, True)
        algo = self.stated or self._algorithm(
            context, self._best_reading(context, self.sweeps[0], rules)[0]
        )
        if self.stopped:
            return unsure("Its backups are right, but it was stopped before it had finished.", algo)
        if algo != "policy-evaluation" and not self.last.aliased:
            q = context.world.all_action_values(values, context.gamma)
            judged = context.world.judged
            change = np.abs(q.max(axis=1) - values)[judged].max()
            # A fixed number of sweeps that comes this close is the user's own choice.
            if change <= 0.01 * np.abs(values[judged]).max() and len(self.sweeps) > MAX_SWEEPS:
                return self._right(context, algo, values, answer, True)
        cause = (
            "alias-for-copy" if self.last.aliased and self.last.number <= 2 else "stops-too-soon"
        )
        report = self._wrong_answer(context, values, cause)
        return replace(report, algo=algo, replay=self._replay(context, RIGHT, True)[0])

    def _untraced(self, context: _Context, values: Floats) -> Report:
        """Without sweeps to look at, it asks which wrong backup leaves the values as they are."""
        backups, size = (
            self._next_backups(context, values),
            np.abs(values[context.world.judged]).max(),
        )
        for fault, reads_done in _WRONG_BACKUPS:
            rule = _Rule(fault, reads_done, self.recording.policy)
            if size and all(abs(rule.value(context, b) - b.value) <= 1e-3 * size for b in backups):
                return self._wrong_answer(context, values, fault.cause, rule)
        return self._wrong_answer(context, values, "unknown")

    def _next_backups(self, context: _Context, values: Floats) -> list[_Backup]:
        states = np.flatnonzero(context.world.judged).tolist()
        return [_Backup(self.last, s, values[s], values, values[s]) for s in states]

    def _wrong_answer(
        self, context: _Context, values: Floats, cause: str, yours: _Rule | None = None
    ) -> Report:
        """Reports the state that one more backup would change the most."""
        world = context.world
        evaluates = self._may_only_evaluate and self.meant == "policy-evaluation"
        policies = (
            self._policies(world, self.sweeps[0])
            if evaluates or self.recording.policy is not None
            else [None]
        )
        rule = _Rule(policy=policies[0])
        backups = self._next_backups(context, values)
        worst = max(backups, key=lambda b: abs(rule.value(context, b) - b.value))
        update = _shown(context, worst, rule, yours)
        update = replace(
            update, sweep=update.sweep or None, your_sum=update.your_sum or "its last value"
        )
        algo = self.stated or self._algorithm(context, rule)
        return Report("wrong", CAUSES[cause], algo, cause, self.site, update, problem=context.name)

    def _replay(
        self, context: _Context, fault: Fault, reads_done: bool
    ) -> tuple[Replay, tuple[_Backup, _Rule, _Rule] | None]:
        """Returns the first sweeps, and the first wrong backup with its rule and the right one."""
        changes: list[Change] = []
        first, place, readings = None, None, []
        for number, sweep in enumerate(self._first()):
            rules = self._rules(context, sweep, fault, reads_done)
            yours, reading, _ = self._best_reading(context, sweep, rules)
            right = _Rule(policy=yours.policy)
            if fault.over_actions and self.recording.policy is not None:
                right = _Rule(policy=self.recording.policy)
            readings.append(reading)
            for backup in list(self._readings(context.world, sweep))[reading]:
                fits = right.fits(context, backup)
                if not fits and first is None:
                    first, place = (backup, yours, right), len(changes)
                should = backup.value if fits else right.value(context, backup)
                numbers = backup.old, backup.value, should, 1.0
                changes.append(Change(number, (backup.state,), None, *numbers, sweep.site))
        policy = None if right.policy is None else right.policy.tolist()
        in_place = not any(readings)
        return Replay(
            context.gamma, changes, in_place=in_place, policy=policy, first_wrong=place
        ), first

    def _accusation(self, context: _Context, fault: Fault | None, reads_done: bool) -> Report:
        replay, first = self._replay(context, fault or RIGHT, reads_done)
        if first is None:
            return self._wrong_answer(context, self.final, "unknown")
        backup, yours, right = first
        cause = fault.cause if fault else "unknown"
        wrong = sum(change.new != change.right for change in replay.changes)
        notes = []
        if fault is IGNORES_DONE:
            notes.append(
                "That does no harm where a terminal state keeps the value 0, as on a lake."
            )
        return Report(
            "wrong",
            explanation(cause, wrong),
            self.stated or self._algorithm(context, right),
            cause,
            self.site,
            _shown(context, backup, right, yours if fault else None),
            len(replay.changes),
            wrong,
            tuple(notes),
            problem=context.name,
            replay=replay,
        )


def _shown(context: _Context, backup: _Backup, right: _Rule, yours: _Rule | None) -> WrongUpdate:
    def arithmetic(rule: _Rule) -> str:
        q = rule.q(context, backup)
        listed = ", ".join(f"{value:.4g}".replace("-", "−") for value in q)
        if rule.fault.over_actions:
            return f"{rule.fault.cause.partition('-')[0]}({listed})"
        if rule.policy is not None and rule.policy[backup.state].max() < 1:
            return f"the policy's mean of ({listed})"
        action = np.argmax(q if rule.policy is None else rule.policy[backup.state])
        outcomes = context.world.outcomes(backup.state)[int(action)]
        return rule.fault.written(outcomes, backup.read, context.gamma, rule.reads_done)

    return WrongUpdate(
        sweep=backup.sweep.number,
        state=backup.state,
        old=float(backup.old),
        yours=float(backup.value),
        right=right.value(context, backup),
        your_sum=arithmetic(yours) if yours else "",
        right_sum=arithmetic(right),
    )
