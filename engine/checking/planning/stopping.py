"""Finds a planner that stops before its values have settled, or does not stop when they have."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from engine.checking.causes import fault_report
from engine.checking.planning.model import Model, Values, residuals, solved, unsettled
from engine.checking.planning.planner import RecordedPlanner
from engine.checking.recorded import Test
from engine.checking.report import Report, Site, WrongUpdate, shown_state


class Measure(NamedTuple):
    """A test for convergence, beside the sweep that came before it."""

    test: Test
    size: float
    """What the test held to its threshold."""
    changes: list[float]
    """By how much the sweep really changed each entry."""


def _measures(planner: RecordedPlanner) -> dict[int, list[Measure]]:
    """Returns by site the first test for convergence after each sweep."""
    series, found = planner.series, defaultdict[int, list[Measure]](list)
    ends = [sweep[-1].store.when for sweep in series.writes]
    starts = [*(sweep[0].store.when for sweep in series.writes), math.inf]
    for test in filter(planner.threshold, planner.tests):
        number, sides = bisect_right(ends, test.when) - 1, [side or 0 for side in test.sides]
        earlier = found[test.site][-1].test.when if found[test.site] else 0
        if number >= 0 and earlier < ends[number] and test.when < starts[number + 1]:
            measure = min(sides) if test.leaves else max(sides)
            found[test.site].append(Measure(test, measure, series.changes(number, test.entered)))
    return found


def never_stops(planner: RecordedPlanner) -> Report | None:
    """Finds a loop that had to be cut, and whose test does not see that the values settle."""
    series, recording = planner.series, planner.recording
    if not planner.was_stopped or len(series.writes) < 2:
        return None
    cut = {cut.site for cut in recording.cuts if recording.statements[cut.site].kind == "while"}
    endless = cut - {test.loop for test in planner.tests if planner.counts(test)}
    return _stuck_on_values(planner, endless) or _stuck_on_policy(planner, endless)


def _stuck_on_values(planner: RecordedPlanner, endless: set[int]) -> Report | None:
    """Finds a test in one of the loops whose measure of change does not fall with the changes."""
    for site, seen in _measures(planner).items():
        for (first, before, older), (test, measure, changes) in pairwise(seen):
            threshold = planner.threshold(test)
            is_alike = (first.entered, planner.threshold(first)) == (test.entered, threshold)
            is_settled = sum(changes) <= threshold and measure >= before
            # A change that is never reset stays at its largest, while the real ones shrink.
            is_kept = measure == before > 10 * max(threshold, *changes, *older)
            if test.loop in endless and is_alike and not test.leaves and (is_settled or is_kept):
                text = f"The test still compares {measure:.4g} with {threshold:.4g}."
                return fault_report("never-stops", planner.recording.site(site), text)
    return None


def _stuck_on_policy(planner: RecordedPlanner, endless: set[int]) -> Report | None:
    """Finds policy iteration that goes round one of the loops again, with the same values."""
    series = planner.series
    if planner.algo != "pi" or series.results[-2] != series.results[-1]:
        return None
    since = series.writes[-2][-1].store.when
    again = [
        t.site for t in planner.tests if t.when >= since and t.loop in endless and not t.leaves
    ]
    for site in planner.outer:
        if again.count(site) > 1:
            return fault_report("never-stops", planner.recording.site(site))
    return None


def measures_one_state(planner: RecordedPlanner) -> Report | None:
    """Finds a test for convergence that is given one state's change, and not the largest."""
    for number, seen in _measures(planner).items():
        site = planner.recording.site(number)
        is_single = [
            measure in (changes[-1], min(changes))
            for _, measure, changes in seen
            if max(changes) > 2 * changes[-1]
        ]
        # A flag is not compared itself: the comparison before it may be of any one state.
        if len(is_single) > 2 and all(is_single) and re.search("[<>]", site.statement):
            text = "Its test for convergence sees the change of one state alone, not the largest."
            return Report("wrong", text, cause="stops-too-soon", site=site)
    return None


def values_unsettled(planner: RecordedPlanner) -> Report | None:
    """Finds sweeps that a test ended too soon, or that leave out a state."""
    series, values, true = planner.series, planner.values, planner.fit.true
    tests = _on_values(planner)
    is_last_model = planner.choice or series.unrecorded_after is None
    if not (values and tests and is_last_model) or planner.choice == "min":
        return None
    allowance = planner.allowance(values)
    if unsettled(series.believed, values) > allowance:
        is_on_policy = "polic" in planner.recording.site(tests[0].site).statement.lower()
        if is_on_policy and _greedy_loss(series.believed, values) <= allowance:
            return None
        return _too_soon(planner, tests[0], series.believed, values)
    if true and planner.choice and series.unrecorded_after is None:
        model = true.model(planner.fit.gamma)
        skipped = {state: model[state] for state in model.keys() - series.states}
        if max(map(abs, residuals(skipped, values).values()), default=0) > allowance:
            update = _worst(planner, skipped, values)
            return fault_report("unknown", planner.site, "Its sweeps leave out a state.", update)
    return None


def policy_unsettled(planner: RecordedPlanner) -> Report | None:
    """Finds policy iteration that a test ended while the policy could still be improved."""
    values, goal = planner.values, planner.goal
    tests = [test for test in planner.endings if test.site in planner.outer]
    if not (values and goal and tests) or planner.algo == "vi":
        return None
    series, allowance = planner.series, planner.allowance(values)
    if _on_values(planner) or unsettled(series.believed, values) <= allowance:
        error = unsettled(goal, values)
    elif series.unrecorded_after is None:  # A few sweeps of evaluation leave their own error.
        own = residuals(series.believed, values)
        error = max(gain - own.get(s, gain) for s, gain in residuals(goal, values).items())
    else:
        return None
    return _too_soon(planner, tests[-1], goal, values) if error > allowance else None


def _greedy_loss(model: Model, values: Values) -> float:
    """Returns the most that an action which is greedy for the values loses, by the exact ones."""
    exact = solved(model, values) or values
    picks = ((row, max(row, key=lambda action: action.at(values))) for row in model.values())
    return max(max(a.at(exact) for a in row) - picked.at(exact) for row, picked in picks)


def _on_values(planner: RecordedPlanner) -> list[Test]:
    """Returns the tests that ended it and that ask whether its values have settled."""
    tests = planner.endings
    return [t for t in tests if t.site not in planner.outer or planner.algo == "vi"]


def _too_soon(planner: RecordedPlanner, test: Test, model: Model, values: Values) -> Report:
    cause, site, text = "stops-too-soon", planner.recording.site(test.site), ""
    if alias := _alias(planner, test):
        cause, site = "alias-for-copy", alias
    elif exact := solved(model, values):
        state = max(model, key=lambda state: abs(exact[state] - values.get(state, 0)))
        ends = f"{values.get(state, 0):.4g}, where the exact value is {exact[state]:.4g}"
        text = f"State {shown_state(state)} ends at {ends}."
    return fault_report(cause, site, text, _worst(planner, model, values))


def _worst(planner: RecordedPlanner, model: Model, values: Values) -> WrongUpdate:
    changes, series = residuals(model, values), planner.series
    state = max(changes, key=lambda state: abs(changes[state]))
    best, yours = max(model[state], key=lambda action: action.at(values)), values.get(state, 0)
    return WrongUpdate(
        sweep=len(series.writes) if series.unrecorded_after is None else None,
        state=shown_state(state),
        old=yours,
        yours=yours,
        right=best.at(values),
        your_sum="its last value",
        right_sum=best.text(values),
    )


def _alias(planner: RecordedPlanner, test: Test) -> Site | None:
    """Returns the statement that gives a second name to a table that is changed in place, if the
    code then compares the two."""
    recording = planner.recording
    is_on_values = test in _on_values(planner)
    if is_on_values and len(planner.series.tables) > 1:
        return None
    changed = {recording.statements[s.site].target for s in recording.stores if s.old is not None}
    own = {planner.site.target}
    changed = changed & own if is_on_values else changed - own
    for site in map(recording.site, sorted(recording.ran)):
        if names := re.fullmatch(r"([\w.]+) *= *([\w.]+)", site.statement):
            a, b = (rf"(?<![\w.]){re.escape(name)}\b(\[.*\])?" for name in names.groups())
            compared = rf"{a} *(-|[=!]=|,) *{b}|{b} *(-|[=!]=|,) *{a}"
            if changed & set(names.groups()) and re.search(compared, recording.code):
                return site
    return None
