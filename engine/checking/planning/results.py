"""Judges what a planner makes of its values: its policy, and the tables that it returns."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from engine.checking.causes import fault_report
from engine.checking.child.names import PROSE
from engine.checking.planning.model import (
    ROUNDING,
    ActionValue,
    Model,
    Values,
    unsettled,
)
from engine.checking.planning.planner import RecordedPlanner
from engine.checking.planning.sweeps import Backup
from engine.checking.recorded import Key, entries
from engine.checking.report import Report, WrongUpdate, shown_state, unsure

_POLICY = r"(?i)pol|(^|[._])pi($|_)|action|plan|strateg"
_ZEROS = r"((np|numpy)\.zeros\w*\([\w., =\'\"()\[\]]*\)|\[0\.?0?\] *\*.*|\[0\.?0? for .*\])"


def other_result(planner: RecordedPlanner) -> Report | None:
    """Finds a table of zeros that is returned, by the function that sweeps or one that calls it."""
    recording = planner.recording
    own = recording.statements[planner.series.last.site]
    for number in sorted(recording.ran) if own.function else ():
        statement, site = recording.statements[number], recording.site(number)
        returned = re.fullmatch(r"return\b([\w, ()]*)(#.*)?", site.statement)
        if not returned:
            continue
        above = "\n".join(recording.sources[statement.file].split("\n")[: statement.line])
        # Inner functions are included, since they may fill it in.
        code = re.sub(PROSE, "", above[above.rfind(f"def {statement.function}(") :])
        is_own = statement.function == own.function
        has_swept = statement.line > own.line if is_own else f"{own.function}(" in code
        names = re.findall(r"\w+", returned[1])
        for name in names if has_swept and not (is_own and own.target in names) else ():
            is_zeros = re.search(rf"\n\s*{name}\b[\w, ]*= *{_ZEROS} *(,.*)?\n", code)
            if is_zeros and len(re.findall(rf"\b{name}\b", code)) == 2:
                return fault_report("other-result", site, f"{name} is never filled in.")
    return None


def wrong_improvement(planner: RecordedPlanner) -> Report | None:
    """Finds a choice of actions by a min, or by other sums than those of its backups."""
    series = planner.series
    steps = {
        site: series.some_steps(parts)
        for site, parts in planner.steps.items()
        if 2 * len(parts) >= len(series.believed)
    }
    actions = [action for row in series.believed.values() for action in row]
    if not steps or planner.choice == "min":
        return None
    options = [step.options for each in steps.values() for step in each]
    lopsided = sum(sum(a != ActionValue(0, {}) for a in row) == 1 < len(row) for row in options)
    if all(step.choice.endswith("min") for each in steps.values() for step in each):
        if not planner.choice and planner.backups.may_minimise(actions, planner.fit):
            return None
        reason = "It takes the worst."
    elif _keeps_its_start(steps, actions):
        reason = "Its search for the best one starts at 0, and their values are all below that."
    elif not planner.improves:
        return None
    elif lopsided > 0.4 * len(options):
        reason = "It gives a value to only one action in each state, so the others never win."
    elif _has_other_sums(planner, options):
        reason = "It compares other sums than Σ p × (r + γ V)."
    else:
        return None
    values = planner.values or series.values
    worst = _worst_action(planner, values) if values else None
    site = planner.recording.site(max(steps), series.sites)
    return fault_report("policy-not-greedy", site, reason, worst[1] if worst else None)


def _keeps_its_start(steps: Mapping[int, list[Backup]], actions: list[ActionValue]) -> bool:
    """Whether in most states a 0 that is no action's value beats those of all the actions."""
    zero = ActionValue(0, {})
    wins = [
        zero in step.options and all(a == zero or a.at(step.reads) < 0 for a in step.options)
        for each in steps.values()
        for step in each
    ]
    return 2 * sum(wins) > len(wins) and 10 * actions.count(zero) < len(actions)


def unpaid_choice(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if it picks actions by the next values alone, where the rewards matter."""
    series, values = planner.series, planner.values
    if planner.fit.true or not values or planner.minimises or series.is_of_pairs:
        return None
    seen = defaultdict[Key, list[ActionValue]](list)
    for sweep in series.sweeps if planner.improves else series.sweeps[-1:]:
        for state, options in sweep.model.items():
            seen[state] += options
    loss = 0.0
    for row in seen.values():
        picked = max(row, key=lambda a: (round(a.at(values) - a.reward, 6), a.reward))
        loss = max(loss, max(a.at(values) for a in row) - picked.at(values))
    if loss <= 2 * planner.allowance(values):
        return None
    parts = [part for each in planner.steps.values() for part in each[: 2 * len(seen)]]
    if 2 * len(parts) < len(seen) or any(a.reward for p in parts for a in series.step(p).options):
        return None
    place = planner.recording.site(max(planner.steps)).place
    return unsure(
        f"{place} picks actions by the next states' values alone, which may not be the best where "
        "their rewards differ. Compare r + γ V, as its backups do."
    )


def other_discount(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if it picks actions at another γ than its backups', where that may matter."""
    series, values, gamma = planner.series, planner.values, planner.fit.gamma
    if planner.algo != "vi" or planner.minimises or (values and planner.fit.true):
        return None
    for site, parts in series.greedy_steps(series.sweeps[0].end, planner.until).items():
        if 2 * len(parts) < len(series.believed):
            continue
        steps = [step for step in map(series.step, parts[: len(series.believed)]) if step.reads]
        used = max((a.mass for step in steps for a in step.options), default=0)
        if not used or any(abs(used - fit.gamma) < ROUNDING for fit in planner.backups.fits):
            continue
        for step in steps:
            right = [a.scaled(1, gamma / used).at(step.reads) for a in step.options]
            loss = max(right) - right[int(np.argmax([a.at(step.reads) for a in step.options]))]
            has_rewards = len({round(a.reward, 6) for a in step.options if a.weights}) > 1
            if loss > 2 * planner.allowance(values) if values else has_rewards:
                return unsure(
                    f"{planner.recording.site(site).place} picks actions at γ = {used:.4g}, from "
                    f"values that were computed at γ = {gamma:.4g}. Use one γ for both."
                )
    return None


def _has_other_sums(planner: RecordedPlanner, rows: list[list[ActionValue]]) -> bool:
    """Returns whether the improvement step compares wrong action values, and ends badly.

    Wrong values may still rank the actions rightly, so they alone are no fault.
    """
    true, goal, values = planner.fit.true, planner.goal, planner.values
    if not (true and goal):
        return False
    if unsettled(goal, values) <= planner.allowance(values) if values else not planner.was_stopped:
        return False
    # A choice in a state where episodes end shows nothing.
    rows = [row for row in rows if any(a.weights.keys() - true.terminal for a in row)]
    options = [a for row in rows for a in row if a.weights]
    # A bare entry may be the value of a policy that was evaluated with that action in it.
    options = [a for a in options if a.reward or [*a.weights.values()] != [1]]
    # One loop may run it at several γ.
    gammas = {fit.gamma for fit in planner.backups.fits}
    states = true.outcomes.keys() - true.terminal
    actions = [a.without(true.terminal) for g in gammas for s in states for a in true.actions(s, g)]
    fitting = sum(any(map(each.without(true.terminal).is_close, actions)) for each in options)
    return 2 * fitting < len(options)


def wrong_policy(planner: RecordedPlanner) -> Report | None:
    """Returns a report if the final policy is not greedy for the final values."""
    values, goal = planner.values, planner.goal
    if not (values and goal and (planner.choice or planner.improves)):
        return None
    has_ended = any(test.site in planner.outer for test in planner.endings)
    is_final = has_ended or unsettled(goal, values) <= planner.allowance(values)
    if not (is_final and (worst := _worst_action(planner, values))):
        return None
    return fault_report("policy-not-greedy", planner.recording.site(worst[0]), update=worst[1])


def _worst_action(planner: RecordedPlanner, values: Values) -> tuple[int, WrongUpdate] | None:
    """Returns the costliest choice of its best policy and that one's site, unless it is greedy."""
    if not planner.fit.true:
        return None
    model, allowance = planner.fit.true.model(planner.fit.gamma), planner.allowance(values)
    q = {state: [action.at(values) for action in row] for state, row in model.items()}
    tables = _policies(planner)
    if planner.until == math.inf and unsettled(model, values) <= allowance:
        site = next(iter([*planner.steps, *tables]), planner.series.last.site)
        returned = [entries(content) for _, content in planner.recording.returned]
        tables = next(({site: each} for each in returned[::-1] if _actions(each, model)), tables)
    losses = [
        (*max((max(q[s]) - q[s][action], s, action) for s, action in policy.items()), site)
        for site, table in tables.items()
        if (policy := _actions(table, model))
    ]
    if not losses or min(losses)[0] <= 2 * (allowance + _last_change(planner)):
        return None
    _, state, action, site = min(losses)
    return site, WrongUpdate(
        state=shown_state(state),
        action=action,
        old=values.get(state, 0),
        yours=q[state][action],
        right=max(q[state]),
        your_sum=f"the value of action {action}",
        right_sum=f"the value of action {np.argmax(q[state])}",
    )


def _last_change(planner: RecordedPlanner) -> float:
    """Returns the largest change of a value in value iteration's last sweep, or else 0.

    A policy that is picked during the last sweep is greedy for the values before it.
    """
    if planner.algo != "vi" or planner.series.unrecorded_after is not None:
        return 0
    before, after = [{}, *planner.series.results][-2:]
    return max(abs(value - before.get(key, 0)) for key, value in after.items())


def _policies(planner: RecordedPlanner) -> dict[int, Mapping[Key, Any]]:
    """Returns the tables that may be its policy, by the statement that fills them."""
    series, recording = planner.series, planner.recording
    sites = {n for n, each in enumerate(recording.statements) if re.search(_POLICY, each.target)}
    sites |= planner.steps.keys()
    stores = [s for s in recording.stores if s.site in sites and s.when <= planner.until]
    latest = {store.site: store for store in stores if store.when >= series.sweeps[0].end}
    found: dict[int, Mapping[Key, Any]] = {}
    for site, last in latest.items():
        if (place := series.last_seen(last, planner.until)) is not None:
            found[site] = entries(recording.stretches[place].after[site])
        elif last.table not in series.tables:
            start = recording.stretches[series.stretch_of(last)].start
            own = (s for s in stores if s.table == last.table and s.when >= start)
            found[site] = {e.key: e.new for store in own for e in series.reader.written(store)}
    return found


def _actions(table: Mapping[Key, Any], model: Model) -> dict[Key, int]:
    """Returns the likeliest action in each state, if a table has actions or their probabilities."""
    if not all(type(value) in (int, float) for value in table.values()):
        return {}
    if all(table.get(state) in range(len(model[state])) for state in model):
        return {state: int(table[state]) for state in model}
    rows = {s: [table.get((*s, a), 0) for a in range(len(model[s]))] for s in model}
    is_policy = all(abs(sum(row) - 1) < 1e-6 and min(row) >= 0 for row in rows.values())
    return {state: int(np.argmax(row)) for state, row in rows.items()} if is_policy else {}
