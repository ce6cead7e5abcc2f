"""Judges a planner's backups: against the true model if there is one, or else by their form."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.checking.algorithms import algorithm_in
from engine.checking.causes import CAUSES, explained_updates, fault_report
from engine.checking.child.names import SETTINGS, is_named
from engine.checking.planning.model import (
    FAULTS,
    RIGHT,
    ROUNDING,
    UNPAID,
    ActionValue,
    Formula,
    Model,
    TrueModel,
    Values,
    are_costs,
    is_same,
    mixed,
    policy_of,
    residuals,
    solved,
    without_rewards,
)
from engine.checking.planning.sweeps import Backup, Sweep, SweepSeries
from engine.checking.recorded import Key, entries
from engine.checking.report import (
    ProgramRun,
    RecordedUpdate,
    Replay,
    Report,
    WrongUpdate,
    shown_state,
    unsure,
    written,
)

_CHOOSERS = {"min": min, "argmax": np.argmax, "argmin": np.argmin}


class SweepFit(NamedTuple):
    """The γ, the model and any fault that together explain one sweep's backups."""

    gamma: float
    right: Model
    """What its backups should have been, where that is known."""
    cause: str | None = None
    true: TrueModel | None = None
    """The model that it plans on, with the same rewards."""
    policy: Mapping[Key, list[float]] = {}
    """The probabilities of the true model's actions, if it evaluates a policy."""
    remark: str = ""
    """Why it is wrong, or without a cause, why that is in doubt."""
    moves: TrueModel | None = None
    """The model whose moves it plans on, if it has rewards of its own."""


class Backups:
    def __init__(self, series: SweepSeries, run: ProgramRun, stated: str | None) -> None:
        self.series, self.recording, self.run, self.stated = series, series.recording, run, stated
        self.site = self.recording.site(series.last.site)
        self._true: dict[int, TrueModel | None] = {}
        self.fits: list[SweepFit] = []
        before: Model = {}
        for sweep in series.sweeps:
            is_repeat = sweep.backups.keys() <= before.keys() and is_same(before, sweep.model)
            self.fits.append(self.fits[-1] if is_repeat else self._fit(sweep))
            before = sweep.model
        if not all(fit.true or fit.cause for fit in self.fits):
            # Rewards of its own can look like a fault under one policy.
            pairs = zip(self.fits, series.sweeps, strict=True)
            self.fits = [SweepFit(f.gamma, s.model) if f.true and f.cause else f for f, s in pairs]

    @cached_property
    def _named_gammas(self) -> list[float]:
        """The values that were passed as γ, or that the code keeps under a name for γ."""
        given = [self.run.given["gamma"]] if "gamma" in self.run.given else []
        return list(dict.fromkeys([*given, *self.series.named("gamma")]))

    def _true_model(self, sweep: Sweep) -> TrueModel | None:
        """Returns the table P that was read last, or else the one behind its arguments."""
        listed = next((P for when, P in self.recording.models[::-1] if when < sweep.end), None)
        if id(listed) not in self._true:
            given = self.run.model if self.run.function and self.run.model else {}
            outcomes = listed or {
                (s, a, outcome[1]): (sum(o[0] for o in row[a] if o[1] == outcome[1]), *outcome[1:])
                for s, row in given.items()
                for a in row
                for outcome in row[a]
            }
            try:
                self._true[id(listed)] = TrueModel(entries(outcomes), list(self.series.states))
            except (TypeError, ValueError):
                self._true[id(listed)] = None
        true = self._true[id(listed)]
        return true if true and sweep.backups.keys() <= true.outcomes.keys() else None

    def _fit(self, sweep: Sweep) -> SweepFit:
        # In `max(V[s], ...)`, to keep the old value is no action.
        moves = [a for s, row in sweep.model.items() for a in row if a != ActionValue(0, {s: 1})]
        mass = round(max((action.mass for action in moves), default=0.0), 6)
        own, true = SweepFit(mass, sweep.model), self._true_model(sweep)
        if not true or not sweep.backups.keys() & true.judged:
            return self._by_form(sweep, own, mass)
        is_whole = self.series.unrecorded_after is None and self.run.function
        if is_whole and 2 * len(self.series.states) < len(true.judged):
            return own._replace(remark="It sweeps few of the problem's states. Check a script.")
        fit = self._on_true_model(sweep, true, mass)
        if not fit and not _has_step_size(sweep):
            unpaid = without_rewards(_inner(sweep.model, true))
            judged = [state for state in unpaid if state in true.judged]
            odd = (s for s in judged if not _policy({s: unpaid[s]}, False, true, mass, UNPAID))
            remark = f"In state {shown_state(next(odd, judged[0]))}, its backup does not follow"
            fit = own._replace(remark=f"{remark} the problem's table P. Work it out by hand.")
        return self._by_form(sweep, fit or own, mass)

    def _on_true_model(self, sweep: Sweep, true: TrueModel, mass: float) -> SweepFit | None:
        rows = {s: row for s, row in _inner(sweep.model, true).items() if s in true.judged}
        factors = Counter(f for each in self.series.opened(sweep, "value_factors") for f in each)
        common = [factor for factor, _ in factors.most_common(4) if 0 < factor <= 1]
        gammas = list(dict.fromkeys([*self._named_gammas, *common, min(mass, 1)]))
        paying_ends = {s for b in sweep.backups.values() for s in true.terminal if b.reads.get(s)}
        has_rewards = any(a.reward for row in rows.values() for a in row if a.weights)
        for formula in (RIGHT, *(FAULTS if has_rewards or not paying_ends else ())):
            for gamma in gammas if formula is RIGHT else self._named_gammas or gammas:
                if policy := _policy(rows, bool(sweep.choice), true, gamma, formula):
                    if formula is RIGHT and paying_ends and paying_ends <= self._set_alone(true):
                        return SweepFit(gamma, sweep.model, moves=true)
                    right = {s: true.actions(s, gamma) for s in rows}
                    if sweep.choice:
                        return SweepFit(gamma, right, formula.cause, true)
                    right = {s: [mixed(policy[s], right[s])] for s in rows}
                    return SweepFit(gamma, right, formula.cause, true, policy)
        unpaid = without_rewards(rows)
        for gamma in gammas:
            right = {s: true.actions(s, gamma) for s in rows}
            sums = {s: [mixed([1] * len(row), row)] for s, row in right.items()}
            if is_same(_inner(sums, true), rows):
                return SweepFit(gamma, right, "sum-for-max", true)
            if _policy(unpaid, bool(sweep.choice), true, gamma, UNPAID):  # It sets its own rewards.
                return SweepFit(gamma, sweep.model, moves=true)
        return None

    def _set_alone(self, true: TrueModel) -> set[Key | None]:
        """Returns the terminal states whose values were set for them alone, as rewards."""
        stores = [s for table in self.series.tables for s in self.recording.stores_by_table[table]]
        filling = {store.site for store in stores if store.key not in true.terminal}
        alone = {store.key for store in stores if store.site not in filling}
        return alone - self.series.believed.keys()

    def _by_form(self, sweep: Sweep, fit: SweepFit, mass: float) -> SweepFit:
        """Looks for the faults that show without a true model."""
        backups = sweep.backups
        options = [option for backup in backups.values() for option in backup.options]

        def wrong(cause: str, right: Model = fit.right, remark: str = "") -> SweepFit:
            return fit._replace(cause=cause, right=right, remark=remark)

        if sweep.choice.startswith("arg"):
            return wrong("argmax-for-max")
        if sweep.choice == "min" and not self.may_minimise(options, fit):
            signs = [option.reward > 0 for option in options if option.reward]
            if not fit.true and len(options) < 4 * min(signs.count(True), signs.count(False)):
                remark = "It takes a min, which is right only for costs. For rewards, take the max."
                return fit._replace(remark=remark)
            return wrong("min-for-max")
        weights = [
            w for s in backups for a in backups[s].options for w in a.without({s}).weights.values()
        ]
        if min(weights, default=0) < -ROUNDING:
            remark = "It subtracts the value of a next state."
            # So do relative value iteration, and a learner that shares its error among entries.
            if max(weights) > 0 or len({t for each in options for t in each.weights}) == 1:
                return fit._replace(remark=f"{remark} Compare it with the book's rule.")
            return wrong("unknown", {}, remark)
        if fit.cause or _has_step_size(sweep):
            return fit
        is_named_vi = (self.stated or algorithm_in(self.site.function)) == "vi"
        if not sweep.choice and is_named_vi and self._takes_mean(sweep):
            return wrong("mean-for-max", fit.true.model(fit.gamma) if fit.true else {})
        stays = len(backups) > 2 and all(b.reads.keys() == {s} for s, b in backups.items())
        if stays and sweep.choice:
            return wrong("wrong-row", {})
        if mass > 1 + 10 * ROUNDING:
            sizes = f"The weights of the next states' values add up to {mass:.4g}, not to γ."
            if not sweep.choice and self._ends_with_sound_weights:
                advice = "See that the probabilities of its first policy add up to 1."
                return fit._replace(remark=f"{sizes} {advice}")
            return wrong("unknown", {}, f"{sizes} Each needs its probability, once.")
        if any(backup.repeats_rewards for backup in backups.values()):
            remark = "It adds the reward of every outcome, without that outcome's probability."
            return wrong("ignores-probabilities", {}, remark)
        return self._by_gamma(sweep, fit) if self._named_gammas else fit

    @property
    def _ends_with_sound_weights(self) -> bool:
        rows = self.series.sweeps[-1].model.values()
        return all(action.mass <= 1 + 10 * ROUNDING for row in rows for action in row)

    def _takes_mean(self, sweep: Sweep) -> bool:
        """Whether its backups divide, and are not of actions that were just picked."""
        series, nodes = self.series, self.recording.nodes[sweep.start : sweep.end]
        start = (
            series.writes[sweep.number - 1][-1].store.when if sweep.number else int(series.start)
        )
        own = [option for backup in sweep.backups.values() for option in backup.options]
        for steps in map(series.some_steps, series.greedy_steps(start, sweep.end).values()):
            if all(any(a.is_close(b) for a in step.options for b in own) for step in steps):
                return False
        return any(node[0] in ("mean", "truediv") and node[2] == series.last.site for node in nodes)

    def _by_gamma(self, sweep: Sweep, fit: SweepFit) -> SweepFit:
        """Returns the fit, with a fault if the backups' discount differs from the code's own γ."""
        backups, gamma = sweep.backups.values(), self._named_gammas[0]

        def wrong(cause: str, reward: float, weights: float, remark: str = "") -> SweepFit:
            right = {s: [a.scaled(reward, weights) for a in row] for s, row in fit.right.items()}
            return fit._replace(gamma=fit.gamma * weights, right=right, cause=cause, remark=remark)

        discounts = max(
            (f.count(gamma) for f in self.series.opened(sweep, "value_factors")), default=0
        )
        if any(abs(fit.gamma - each) < ROUNDING for each in self._named_gammas):
            paid = [each.count(gamma) for each in self.series.opened(sweep, "reward_factors")]
            is_common = all(len(b.reward_factors) >= len(b.options) for b in backups)
            if is_common and gamma < 1 and min(paid) >= discounts > 0:
                return wrong("gamma-on-reward", 1 / gamma, 1)
            if "gamma" in self.run.given and abs(gamma - fit.gamma) > ROUNDING:
                used = f"It was given γ = {gamma:g}, but sets its own, {fit.gamma:g}."
                return fit._replace(remark=f"{used} Use the argument.")
            return fit
        if abs(fit.gamma - 1) < ROUNDING and self._has_unused_gamma:
            if all(not (b.choice or b.options[0].reward or len(b.reads) > 1) for b in backups):
                copies = "It copies values between states in its sweeps, as around a border."
                return fit._replace(remark=f"{copies} Try it with a blocked move that stays put.")
            return wrong("no-discount", 1, gamma)
        # A factor of 1 may be a probability, and a γ of 1 that of an earlier call.
        if fit.true and fit.gamma and ((discounts and gamma < 1) or "gamma" in self.run.given):
            remark = f"It discounts by {fit.gamma:g}, but γ is {gamma:g}."
            return wrong("unknown", 1, gamma / fit.gamma, remark)
        if discounts and self._discounts_only_some(sweep, gamma):
            remark = "It multiplies the values of only some of an action's outcomes by γ."
            return fit._replace(gamma=gamma, right={}, cause="no-discount", remark=remark)
        if discounts and not fit.true and not 0.9 * gamma < fit.gamma < 1.02 * gamma:
            if fit.gamma < gamma and self._overwrites_its_sum(sweep):
                remark = "Each outcome overwrites the sum, so only the last one counts. Use +=."
                return fit._replace(gamma=gamma, right={}, cause="one-outcome", remark=remark)
            sizes = f"Its probabilities add up to as much as {fit.gamma / gamma:.4g}."
            return fit._replace(remark=f"{sizes} See that each action's add up to 1.")
        return fit

    def _overwrites_its_sum(self, sweep: Sweep) -> bool:
        """Whether a product is assigned in an inner loop, where no statement reads it."""
        if any(len(action.weights) > 1 for row in sweep.model.values() for action in row):
            return False
        write, sites = self.series.writes[sweep.number][len(sweep.backups) // 2], set[int]()
        self.series.reader.terms(write.entry.part, self.series.table, sites)
        return any(map(self.recording.is_overwritten, sites - {-1, write.store.site}))

    def _discounts_only_some(self, sweep: Sweep, gamma: float) -> bool:
        """Whether the probabilities add up to 1, and some outcomes that go on have no γ."""
        backups, total, actions, goes_on = list(sweep.backups.values()), 0.0, 0, False
        for backup in backups[:: len(backups) // 11 + 1]:
            options = [action.weights for action in backup.options if action.weights]
            inner = {round(each[s], 6) for each in options for s in each if s in sweep.backups}
            actions += len(options)
            for factors in filter(None, backup.value_factors):
                numbers = [n for factor in factors for n in self.series.reader.factors(factor.part)]
                total += math.prod(numbers) / (gamma if gamma in numbers else 1)
                goes_on |= gamma not in numbers and round(math.prod(numbers), 6) in inner
        return goes_on and abs(total - actions) < ROUNDING * actions

    @property
    def written_gamma(self) -> float | None:
        """What its code calls γ, if that multiplies the values once, and no reward."""
        sweep = self.series.sweeps[-1]
        values, rewards = (
            self.series.opened(sweep, f"{kind}_factors") for kind in ("value", "reward")
        )
        for gamma in self._named_gammas:
            if max((each.count(gamma) for each in values), default=0) == 1:
                return None if any(gamma in each for each in rewards) else gamma
        return None

    def may_minimise(self, options: Sequence[ActionValue], fit: SweepFit) -> bool:
        code = self.recording.sources[self.recording.statements[self.series.last.site].file]
        has_costs = "cost" in code.lower() and not are_costs([a.scaled(-1, 1) for a in options])
        return are_costs(options) or (has_costs and not fit.true)

    @property
    def _has_unused_gamma(self) -> bool:
        """Whether the γ in scope is this planner's, and stayed the same.

        Backward induction fills its table in one pass, and needs no γ.
        """
        code = self._code if self.site.function else "gamma"
        has_name = any(is_named(word, SETTINGS["gamma"]) for word in re.findall(r"\w+", code))
        is_own = has_name and len(self.series.writes) > 1
        return (is_own or "gamma" in self.run.given) and all(
            fit.cause == "no-discount" for fit in self.fits
        )

    def _mark_harmful_extras(self) -> None:
        """Marks what is a fault only if it changes the solution: to ignore done, to start the
        search for a max at 0, and to leave out an action."""
        fit, series = self.fits[-1], self.series
        model, start = series.believed, series.values or {}
        if fit.cause or series.sweeps[-1].choice == "min":
            return
        zero, cause, remark = ActionValue(0, {}), None, ""
        right: Model = {s: [a for a in row if a != zero] for s, row in model.items()}
        has_zero = all(len(model[s]) > len(right[s]) > (0 if fit.true else 1) for s in model)
        if has_zero and (exact := solved(right, start)) and min(exact[s] for s in model) < -1e-6:
            cause = "max-from-zero"
        if fit.true and not cause:
            true, values = fit.true, solved(model, start) or start
            small = ROUNDING * max(map(abs, values.values()), default=0) + 1e-9
            right = fit.right
            if any(
                abs(values.get(t, 0)) > small and all(t not in a.weights for a in right[s])
                for s in right.keys() & model.keys()
                for t in true.terminal & {t for a in model[s] for t in a.weights}
            ):
                cause = "ignores-done"
            elif true.judged <= model.keys():
                is_pure = all(len(model[s]) < len(right[s]) for s in right.keys() & model.keys())
                if is_pure and max(residuals(right, values).values()) > small:
                    cause, remark = "unknown", "It leaves out an action that is the best one."
        if fit.moves and not cause and (ends := _ends_passed(model, fit.moves)):
            cause = "ignores-done"
            self.fits = [
                each._replace(
                    cause=cause,
                    right={s: [a.without(ends) for a in row] for s, row in sweep.model.items()},
                )
                for sweep, each in zip(series.sweeps, self.fits, strict=True)
            ]
        elif cause:
            self.fits = [
                each._replace(cause=cause, remark=remark, right=each.right if each.true else right)
                for each in self.fits
            ]

    def notes(self) -> Iterator[str]:
        """Yields what is right on this problem, and would not be on others."""
        if not (true := self.fits[-1].true) or not self.recording.models:
            return
        actions = [action for row in self.series.believed.values() for action in row]
        if self.run.function and any(true.terminal & action.weights.keys() for action in actions):
            yield "It ignores done: harmless while terminal values stay 0, but wrong on Taxi."
        if re.search(r"\w, *\w+ *=.*\]\[0\]", self._code):
            yield "It reads only an action's first outcome, which is wrong where there are several."

    @cached_property
    def _code(self) -> str:
        """The header and the statements of the function that sweeps."""
        return self.recording.code_of(self.recording.statements[self.series.last.site])

    def _partial_sum(self) -> Report | None:
        """Finds a state that reads its own unfinished sum in three sweeps in a row.

        In one or two, a copy of the old values may equal that sum by accident.
        """
        backups = ((w.number, s, b) for w in self.series.sweeps for s, b in w.backups.items())
        found = [(n, s) for n, s, backup in backups if backup.reads_partial_sum]
        known = set(found)
        state = next((s for n, s in found if {(n + 1, s), (n + 2, s)} <= known), None)
        if state is None or self.series.has_step_size:
            return None
        text = (
            f"It adds up the value of state {shown_state(state)} in the table that it reads, so a "
            "move that stays there draws on the unfinished sum. Add up in a variable, then store."
        )
        return fault_report("unknown", self.site, text)

    def _doubt(self) -> str:
        """Returns why backups without a fault may still be wrong, if there is a reason."""
        sweeps = self.series.sweeps
        changes = [not is_same(a.model, b.model) for a, b in pairwise(sweeps)]
        if self.series.steps_environment and sum(changes) > max(2, len(changes) * 0.8):
            return (
                f"{self.site.place} steps an environment whose moves are random, and takes one "
                "outcome for them all. Sum over the outcomes, each with its probability."
            )
        return next((f"{self.site.place}: {fit.remark}" for fit in self.fits if fit.remark), "")

    def changes(self) -> Iterator[tuple[Sweep, SweepFit, Key, Values, float]]:
        """Yields each backup that was read, with the values then and its right result."""
        for sweep, fit in zip(self.series.sweeps, self.fits, strict=True):
            values = dict(self.series.results[sweep.number - 1] if sweep.number else {})
            values |= {s: v for b in reversed(sweep.backups.values()) for s, v in b.reads.items()}
            for state, backup in sweep.backups.items():
                values |= backup.reads
                right = backup.new
                if fit.cause and fit.right.get(state):
                    right = max(action.at(values) for action in fit.right[state])
                is_equal = abs(right - backup.new) <= 1e-5 * abs(right) + 1e-12
                yield sweep, fit, state, values, backup.new if is_equal else right

    @cached_property
    def replay(self) -> Replay:
        series, rights = self.series, {(w.number, s): right for w, _, s, _, right in self.changes()}
        opening = series.stretch_of(series.writes[0][0].store)
        sweeps = [w for w in series.writes[:30] if series.stretch_of(w[0].store) == opening]
        changes = [
            RecordedUpdate(n, key, None, old or 0, new, rights.get((n, key), new), 1, self.site)
            for n, writes in enumerate([] if series.is_of_pairs else sweeps)
            for key, old, new, _ in (write.entry for write in writes)
        ]
        in_place = any(
            backup.reads[state] == sweep.backups[state].new != sweep.backups[state].old
            for sweep in series.sweeps[:5]
            for backup in sweep.backups.values()
            for state in backup.reads.keys() & sweep.backups.keys()
        )
        first, policy = self.fits[0], None
        if first.true and first.policy:
            rows = first.true.outcomes.items()
            policy = [first.policy.get(s, [1 / len(row)] * len(row)) for s, row in rows]
        wrong = next((change for change in changes if change.new != change.right), None)
        changes = [change._replace(is_first_wrong=change is wrong) for change in changes]
        is_in_place = in_place and len(series.tables) == 1
        is_own = not first.true or any(len(change.state) > 1 for change in changes)
        return Replay(first.gamma, changes, in_place=is_in_place, policy=policy, is_own=is_own)

    def report(self) -> Report | None:
        """Returns the report of a fault or a doubt in the backups, or None if they are right."""
        series = self.series
        if series.tables & set(self.recording.shared):
            return fault_report("shared-row", self.site)
        truncated = [any(b.is_truncated for b in s.backups.values()) for s in series.sweeps]
        stored = {type(s.new) for s in self.recording.stores if s.site == series.last.site}
        if any(truncated) and stored == {int}:  # A test of the code may pass it integers.
            return fault_report("integer-table", self.site)
        self._mark_harmful_extras()
        faulty = [(s, fit) for s, fit in zip(series.sweeps, self.fits, strict=True) if fit.cause]
        if not faulty:
            return self._partial_sum() or (unsure(doubt) if (doubt := self._doubt()) else None)
        wrong = [
            (w, f, state, _shown(w.number + 1, state, w.backups[state], f, values))
            for w, f, state, values, right in self.changes()
            if right != w.backups[state].new
        ]
        sweep, fit, state, update = wrong[0] if wrong else (*faulty[0], None, None)
        cause, state = fit.cause or "", state or next(iter(sweep.backups))
        text = fit.remark or CAUSES[cause]
        if wrong:
            count = f" That explains {explained_updates(len(wrong))} in the sweeps that were read."
            text += "" if fit.remark else count
        elif fit.true and fit.right and (exact := solved(fit.true.model(fit.gamma), {})):
            # Its own values hide the fault, as zeros do.
            shown = (_shown(None, s, sweep.backups[s], fit, exact) for s in fit.right)
            update = max(shown, key=lambda each: abs(each.yours - each.right))
            update = update if abs(update.yours - update.right) > 1e-9 else None
            text += " Its own values hide that, so the sums use the exact ones." if update else ""
        site = self.recording.site(sweep.backups[state].site, series.sites)
        return Report("wrong", text, None, cause, site, update, wrong=len(wrong))


def _inner(model: Model, true: TrueModel) -> Model:
    return {s: [a.without(true.terminal) for a in row] for s, row in model.items()}


def _ends_passed(model: Model, true: TrueModel) -> set[Key]:
    """Returns the states that end episodes and are not absorbing, from which a model plays on."""
    swept = {t for t in true.terminal if any(a.weights.keys() - {t} for a in model.get(t, ()))}
    return {
        t
        for s in true.judged & model.keys()
        for t in swept & {t for a in model[s] for t in a.weights}
        if all(t not in a.weights for a in true.actions(s, 1))
        and any(a.weights for a in true.actions(t, 1))
    }


def _policy(
    rows: Model, chooses: bool, true: TrueModel, gamma: float, formula: Formula
) -> dict[Key, list[float]] | None:
    """Returns the actions' probabilities in each state's last option, if a formula explains all.

    A choice may also have 0, the state's old value, and a search's start beside all the actions.
    """
    policy = {}
    for state, options in rows.items():
        actions = [a.without(true.terminal) for a in true.actions(state, gamma, formula)]
        may_mix = not formula.cause or (not chooses and len(actions) == len(true.outcomes[state]))
        if formula.cause == "one-outcome" and sum(bool(a.weights) for a in options) > len(actions):
            return None
        for option in options:
            is_start = not option.weights and (not option.reward or len(options) > len(actions))
            if (shares := policy_of(option, actions)) and (may_mix or 1 in shares):
                policy[state] = shares
            elif not (is_start or option == ActionValue(0, {state: 1})):
                return None
    return policy if len(policy) == len(rows) else None


def _has_step_size(sweep: Sweep) -> bool:
    return all(backup.has_step_size for backup in sweep.backups.values())


def _shown(
    sweep: int | None, state: Key, backup: Backup, fit: SweepFit, values: Values
) -> WrongUpdate:
    def summed(options: Sequence[ActionValue], choice: str) -> tuple[float, str]:
        q = [option.at(values) for option in options]
        if fit.cause in ("argmax-for-max", "min-for-max", "max-from-zero") and len(q) > 1:
            listed = ", ".join(written("{value}", value=value) for value in q)
            return float(_CHOOSERS.get(choice, max)(q)), f"{choice}({listed})"  # type: ignore[operator]
        return max(q), options[int(np.argmax(q))].text(values)

    yours, your_sum = summed(backup.options, backup.choice)
    right, right_sum = summed(fit.right[state], "max")
    is_told = sweep is None or abs(yours - backup.new) <= ROUNDING * abs(yours)
    return WrongUpdate(
        sweep=sweep,
        state=shown_state(state),
        old=backup.old,
        yours=yours if sweep is None else backup.new,
        right=right,
        your_sum=your_sum if is_told else "",
        right_sum=right_sum,
    )
