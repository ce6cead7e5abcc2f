"""Why a state has its value and its arrow: a planner's sums, or a learner's last update."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from rich.style import Style

from engine.algorithm import Family
from engine.arrays import NONE
from engine.debugger.explain import ExplainedBackup, OutcomeTerm, backup_of
from engine.debugger.run_view import RunView
from engine.debugger.weights import ActiveFeature
from engine.evaluation.evaluator import ExactValues
from engine.learners.estimate import LearnerEstimate
from engine.learners.feature_settings import uses_features
from engine.learners.record import (
    EXPLORED,
    GREEDY,
    SAMPLED,
    SUPPLIED,
    LastUpdate,
    one_step_equations,
)
from engine.log import Log
from engine.planners.estimate import PlannerEstimate
from engine.problem import Problem
from tui.render.debugger.weights import MIN_ROWS, feature_lines, what_moved, with_weights
from tui.render.labels import exact_label
from tui.render.numbers import aligned, count, counted, format_number, operand
from tui.render.palette import Palette
from tui.render.table import fits, tabulated
from tui.render.text import Line, Part, cut, flowed, heading, line, width_of, wrapped

_MIN_ACTION_ROWS, _MIN_UPDATE_ROWS = 7, 5
_MIN_ROWS_WITH_FEATURES, _UPDATE_ROWS = 16, 7
_FULL_HEIGHT = 1000
_MAX_LIT = 2000
_NOT_A_STATE = "The agent never stands here."
_TERMINAL = "The episode ends here, so its value is 0."

_MAX_TERMS = 200
_POLICY_KEY = "Qπ goes on with this policy, and Q* with an optimal one."
_READ_SYMBOLS = {"average reward": "h"}
"""What a criterion calls the values that a backup reads, if not V."""
_SPREAD = 3

_CHOSEN_BY = {GREEDY: "greedy", EXPLORED: "explored", SAMPLED: "sampled", SUPPLIED: "your move"}
_TERM = re.compile(r"\{(\w+)(?::(\d+))?\}")
_DIGITS = 4


def state_title(problem: Problem, state: int) -> str:
    """Returns a state's name, with a noun before it if the name is only numbers."""
    name, layout = problem.state_names[state], problem.layout
    if layout.real_variables:
        return f"bin {name}"
    return layout.numbered_state_title(state, name) if name.isdigit() else name


def _action_title(problem: Problem, pair: int) -> str:
    """Returns the name of a pair's action, with a noun before it if the name is only a number."""
    name = problem.action_names[problem.choices.action[pair]]
    return f"{problem.layout.action_axis} {name}" if name.isdigit() else name


def open_pair(run_view: RunView, state: int, action: int | None) -> int:
    """Returns the pair whose sum is written out: the chosen action's, or else the policy's."""
    choices = run_view.problem.choices
    return next(
        (p for p in choices.pairs_of(state) if choices.action[p] == action),
        int(run_view.policy[state]),
    )


def _has_actions(problem: Problem, state: int) -> bool:
    return state != NONE and bool(problem.choices.pairs_of(state))


@dataclass(frozen=True)
class Inspector(ABC):
    """Draws a state's `actions` and the arithmetic of an `update`, each under a heading."""

    run_view: RunView
    state: int
    action: int | None
    """The open action, or None for the policy's."""
    palette: Palette
    marker: str = ""
    """Tells the run apart from another beside it."""

    def stacked(self, width: int, height: int) -> list[Line]:
        """Returns both parts, one above the other. The actions take half of the rows at most.

        If only one fits, it is the update while the user teaches a learner, and else the actions.
        """
        top = self.actions(width, max(_MIN_ACTION_ROWS, height // 2))
        if height - len(top) - 1 < _MIN_UPDATE_ROWS:
            teaching = self.run_view.driven and self.run_view.driven.teaches
            return self.update(width, height) if teaching else self.actions(width, height)
        below = self.update(width, height - len(top) - 1)
        return [*top, [], *below] if below else top

    def in_full(self, width: int) -> list[Line]:
        """Returns both parts, with nothing left out for lack of room."""
        return self.stacked(width, _FULL_HEIGHT)

    @property
    def draws_on(self) -> frozenset[int]:
        """The states that share a feature with this one, unless all or very many do."""
        if not (weights := self.run_view.weights):
            return frozenset()
        sharing = np.flatnonzero(weights.by_state(np.abs(weights.spread(self.active))))
        most = min(_MAX_LIT, int(self.run_view.problem.choices.nonterminal().sum()) - 1)
        return frozenset(sharing.tolist() if len(sharing) <= most else ())

    @property
    def _pair(self) -> int:
        return open_pair(self.run_view, self.state, self.action)

    def actions(self, width: int, height: int) -> list[Line]:
        run_view, state, palette = self.run_view, self.state, self.palette
        title = "Not a state" if state == NONE else state_title(run_view.problem, state)
        title = self.marker + title
        if not _has_actions(run_view.problem, state):
            text = _NOT_A_STATE if state == NONE else _TERMINAL
            return [heading(title, width, palette), *wrapped(text, width, palette.muted)]
        note, rows = self._action_rows(width, height - 1)
        lines = [heading(title, width, palette, note), *rows]
        return lines + self._feature_lines(width, height - len(lines))

    def _feature_lines(self, width: int, room: int) -> list[Line]:
        """Returns the sums behind a learned policy's preference, and behind the estimate."""
        run_view, lines = self.run_view, list[Line]()
        action = _action_title(run_view.problem, self._pair)
        for letter, weights in ("θ", run_view.policy_weights), ("w", run_view.weights):
            if not weights or (left := room - len(lines)) < MIN_ROWS:
                continue
            active = weights.active(self.state, self._pair)
            subject = f"H({action})" if letter == "θ" else action if weights.holds_q else "V"
            # The last move began at a point of its own, and not at the centre of its bin.
            has_moved = self.state == weights.last_state
            title = f"Where it was, {subject} =" if has_moved else f"Why {subject} is"
            gap: list[Line] = [[]] if left > len(active) + 2 else []
            lines += gap + feature_lines(
                title, letter, active, width, left - len(gap), self.palette
            )
        return lines

    @cached_property
    def active(self) -> list[ActiveFeature]:
        """The features of the state or of its open action, unless the run keeps a table."""
        weights = self.run_view.weights
        if not (weights and _has_actions(self.run_view.problem, self.state)):
            return []
        return weights.active(self.state, self._pair)

    @abstractmethod
    def _action_rows(self, width: int, height: int) -> tuple[Line | None, list[Line]]:
        """Returns a note for the heading, and the rows of the state's action values."""

    @abstractmethod
    def update(self, width: int, height: int) -> list[Line]: ...


@dataclass(frozen=True, kw_only=True)
class _PlannerInspector(Inspector):
    """Shows the backup of the state, term by term."""

    estimate: PlannerEstimate

    def _action_rows(self, width: int, height: int) -> tuple[Line | None, list[Line]]:
        run_view, estimate, palette = self.run_view, self.estimate, self.palette
        rows = action_lines(run_view, estimate, self.state, self._pair, width, height, palette)
        return _planner_note(run_view, estimate, palette), rows

    def update(self, width: int, height: int, notes: bool = True) -> list[Line]:
        if not _has_actions(self.run_view.problem, self.state):
            return []
        place = self.state, self._pair, width, height
        return sum_lines(self.run_view, self.estimate, *place, self.palette, notes)

    def in_full(self, width: int) -> list[Line]:
        """Adds the sums of the other actions."""
        lines = super().in_full(width)
        if not _has_actions(self.run_view.problem, self.state):
            return lines
        choices, opened = self.run_view.problem.choices, self._pair
        for pair in choices.pairs_of(self.state):
            if pair != opened and len(lines) < _FULL_HEIGHT:
                other = replace(self, action=int(choices.action[pair]))
                lines += [[], *other.update(width, _FULL_HEIGHT, notes=False)]
        return lines

    @property
    def draws_on(self) -> frozenset[int]:
        """The states whose values the open action's sum reads."""
        if not _has_actions(self.run_view.problem, self.state):
            return frozenset()
        return states_read(self.run_view, self._pair)


@dataclass(frozen=True, kw_only=True)
class _LearnerInspector(Inspector):
    """Shows the state's estimates, and the update that followed the last move."""

    estimate: LearnerEstimate

    @property
    def _pair(self) -> int:
        """The open pair. With features, an update that has just been made opens its own."""
        last, weights = self.estimate.last, self.run_view.weights
        is_fresh = weights and weights.before is not None and last.updated == self.state
        if is_fresh and self.action is None:
            return last.pair if self.estimate.q is None else last.index
        return super()._pair

    def stacked(self, width: int, height: int) -> list[Line]:
        """With features, their table gets the rows that the update can spare."""
        has_features = self.run_view.weights or self.run_view.policy_weights
        if has_features and height >= _MIN_ROWS_WITH_FEATURES:
            needed = len(self.update(width, max(_UPDATE_ROWS, height // 3)))
            top = self.actions(width, height - needed - 1)
            return [*top, [], *self.update(width, height - len(top) - 1)]
        return super().stacked(width, height)

    def _action_rows(self, width: int, height: int) -> tuple[Line | None, list[Line]]:
        run_view, estimate, palette = self.run_view, self.estimate, self.palette
        rows = estimate_lines(run_view, estimate, self.state, self._pair, width, height, palette)
        return _learner_note(run_view, estimate, self.state, width, palette), rows

    def update(self, width: int, height: int) -> list[Line]:
        return last_move_lines(self.run_view, self.estimate, width, height, self.palette)


_INSPECTORS: dict[Family, Callable[..., Inspector]] = {
    "planner": _PlannerInspector,
    "learner": _LearnerInspector,
}


def inspector_of(
    run_view: RunView, state: int, action: int | None, palette: Palette, marker: str = ""
) -> Inspector:
    """Returns the inspector of a state, for the run's family of algorithms."""
    inspector = _INSPECTORS[run_view.algorithm.family]
    return inspector(run_view, state, action, palette, marker, estimate=run_view.estimate)


def _planner_note(run_view: RunView, estimate: PlannerEstimate, palette: Palette) -> Line | None:
    if run_view.problem.approximate:
        return line(("estimated model", palette.warning))
    phase = estimate.status.phase
    if phase and phase.name != "sweep":
        return line((phase.name, palette.accent))
    return None


def _learner_note(
    run_view: RunView, estimate: LearnerEstimate, state: int, width: int, palette: Palette
) -> Line:
    visits, weights = int(estimate.visits[state]), run_view.weights
    note = counted(visits, "visit") if visits else "unvisited"
    has_room = len(f"─ {state_title(run_view.problem, state)} ─ centre · {note}") <= width
    place = "centre · " if has_room and weights and weights.reads_observations else ""
    return line((place + note, palette.muted))


def action_lines(
    run_view: RunView,
    estimate: PlannerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    """Returns a state's value, above a table of its actions' values."""
    backup = backup_of(run_view.problem.model, estimate, state)
    lines = _value_lines(run_view, backup, width, palette)
    pairs = run_view.problem.choices.pairs_of(state)
    if room > len(lines) + 1 + len(pairs):
        lines.append([])
    pairs = pairs_around(pairs, opened, max(1, room - len(lines) - 1))
    rows = _action_rows(run_view, backup, pairs, palette)
    # If room is short, drop exact values from the left, so that the optimal one stays longest.
    while len(rows[0]) > 3 and not fits(rows, width):
        rows = [row[:3] + row[4:] for row in rows]
    lines += tabulated(rows, width, spread=_SPREAD)
    if run_view.target_policy is not None and len(rows[0]) == 5:
        key = wrapped(_POLICY_KEY, width, palette.muted)
        if len(lines) + len(key) <= room:
            lines += key
    return lines


def _value_lines(
    run_view: RunView, backup: ExplainedBackup, width: int, palette: Palette
) -> list[Line]:
    old, new = (format_number(value) for value in (backup.old, backup.new))
    change = f"{old} → " if backup.done and old != new else ""
    items = [line(("V ", palette.muted), change, (new, palette.strong))]
    if run_view.exact_values:
        exact = format_number(run_view.exact_values.values[backup.state])
        items.append(line((f"{exact_label(run_view)} {exact}", palette.muted)))
    return flowed(items, width, 2) + _fit_lines(run_view, backup.state, width, palette)


def _action_rows(
    run_view: RunView, backup: ExplainedBackup, pairs: range, palette: Palette
) -> list[list[Part]]:
    def column(title: str, values: Sequence[float], style: Style) -> list[Part]:
        return [(title, palette.muted), *((text, style) for text in aligned(values))]

    cells = [action_cells(run_view, backup.state, pair, backup.done, palette) for pair in pairs]
    values = [backup.value(pair) for pair in pairs]
    table: list[list[Part]] = [
        ["", *(name for name, _ in cells)],
        column("Q" if backup.done else "next Q", values, palette.strong),
        ["", *(remark for _, remark in cells)],
    ]
    if log := run_view.problem.log:
        table.append([(text, palette.muted) for text in ("logged", *_logged(log, pairs))])
    if exact := run_view.exact_values:
        table.append(column(exact_label(run_view, "Q"), exact.q[pairs].tolist(), palette.muted))
    if run_view.optimum and run_view.target_policy is not None:
        table.append(column("Q*", run_view.optimum.q[pairs].tolist(), palette.muted))
    return [list(row) for row in zip(*table, strict=True)]


def sum_lines(
    run_view: RunView,
    estimate: PlannerEstimate,
    state: int,
    pair: int,
    width: int,
    room: int,
    palette: Palette,
    with_notes: bool = True,
) -> list[Line]:
    """Returns an action's outcomes as a table, whose last column adds up to its value."""
    problem, phase = run_view.problem, estimate.status.phase
    backup = backup_of(problem.model, estimate, state)
    title = f"Why {_action_title(problem, pair)} is {format_number(backup.value(pair))}"
    symbol = _READ_SYMBOLS.get(run_view.algorithm.criterion, "V")
    rows = _outcome_rows(run_view, backup.terms(pair), symbol, room - 2, palette)
    gamma = "" if estimate.gamma == 1 else f"{format_number(estimate.gamma, 6)} × "
    keys = [f"adds = p × (r + {gamma}{symbol})", phase.formula if phase else ""]
    if not fits(rows, width):
        rows, keys = [row[:-1] for row in rows], [f"the sum of p × (r + {gamma}{symbol})", keys[1]]
    table = tabulated(rows, width, spread=_SPREAD)
    if not with_notes:
        return [heading(title, width, palette), *table]
    lines = [heading(title, width, palette, line(("tab", palette.muted))), *table]
    parts = (part for key in keys for part in (key.split(", ") if len(key) > width else [key]))
    notes = [wrapped(part, width, palette.muted) for part in parts]
    if len(lines) + sum(map(len, notes)) < room:
        lines.append([])
    for note in notes:
        if len(lines) + len(note) <= room:
            lines += note
    return lines


def _outcome_rows(
    run_view: RunView, terms: Sequence[OutcomeTerm], symbol: str, room: int, palette: Palette
) -> list[list[Part]]:
    """Returns a table's row for each outcome of an action.

    The likeliest outcomes come first, and those that find no room share the last row.
    """
    terms, room = sorted(terms, key=lambda term: -term.probability), min(room, _MAX_TERMS)
    shown = terms if len(terms) <= room else terms[: max(0, room - 1)]
    rows: list[list[Part]] = [[(t, palette.muted) for t in ("to", "p", "r", symbol, "adds")]]
    names = run_view.problem.state_names
    table = [
        ["end" if term.next_state == NONE else names[term.next_state] for term in shown],
        aligned([term.probability for term in shown], 3),
        aligned([term.reward for term in shown], 3),
        aligned([term.future for term in shown]),
        aligned([term.amount for term in shown]),
    ]
    rows += [list(row) for row in zip(*table, strict=True)]
    if rest := terms[len(shown) :]:
        probability = format_number(sum(term.probability for term in rest), 3)
        amount = format_number(sum(term.amount for term in rest))
        cells = (f"{len(rest):,} more", probability, "", "", amount)
        rows.append([(cell, palette.muted) for cell in cells])
    return rows


def states_read(run_view: RunView, pair: int) -> frozenset[int]:
    """Returns the states whose values an action's sum reads."""
    model = run_view.problem.model
    outcomes = model.outcomes_of(pair)[:_MAX_TERMS]
    return frozenset(int(model.next_state[o]) for o in outcomes if not model.terminated[o])


def last_move_lines(
    run_view: RunView, estimate: LearnerEstimate, width: int, height: int, palette: Palette
) -> list[Line]:
    """Returns the last move and its update, with the formula and notes if there is room."""
    problem, last, wording = run_view.problem, estimate.last, estimate.wording
    weights, has_features = run_view.weights, uses_features(run_view.settings)
    written = with_weights(wording.formula) if has_features else wording.formula
    formula = wrapped(written, width, palette.muted)
    if not run_view.snapshot.ticks:
        return [heading("The update", width, palette), *formula]
    style = palette.warning if last.chosen_by == EXPLORED else palette.muted
    chosen_by = line((_CHOSEN_BY[last.chosen_by], style))
    move = [heading("Last move", width, palette, chosen_by), *_move(problem, last, width)]
    if last.updated == NONE:
        update, notes = wrapped(wording.no_update, width), []
    else:
        update = _subject_lines(problem, estimate, width)
        update += _equation_lines(estimate, has_features, width, palette)
        update += wrapped(what_moved(weights), width, palette.accent) if weights else []
        notes = notes_on(estimate)
    lines = move + formula + update if len(move + formula + update) <= height else move + update
    for note in notes:
        if len(longer := lines + wrapped(note, width, palette.muted)) <= height:
            lines = longer
    return lines


def _move(problem: Problem, last: LastUpdate, width: int) -> list[Line]:
    state = problem.state_names[last.state]
    action = problem.action_names[problem.choices.action[last.pair]]
    next_state = "end" if last.terminated else problem.state_names[last.next_state]
    reward = f"r = {format_number(last.reward)}" + (" (time up)" if last.truncated else "")
    *rows, end = wrapped(f"{state}: {action} → {next_state},", width)
    return rows + flowed([end, line(reward)], width, 1)


def _subject_lines(problem: Problem, estimate: LearnerEstimate, width: int) -> list[Line]:
    """Says which estimate was updated, unless it is that of the last move."""
    last = estimate.last
    if last.index == (last.state if estimate.q is None else last.pair):
        return []
    name = problem.state_names[last.updated]
    if estimate.q is not None:
        name += f", {problem.action_names[problem.choices.action[last.index]]}"
    return wrapped(f"Back at {name}:", width)


def _equation_lines(
    estimate: LearnerEstimate, has_features: bool, width: int, palette: Palette
) -> list[Line]:
    """Returns the arithmetic in columns, or if that is too wide, without spaces or on two rows."""
    rows = list(equation_rows(estimate, has_features))
    labels = max(len(label) for label, *_ in rows)
    sums = max((len(arithmetic) for _, arithmetic, sign, _ in rows if sign == " = "), default=0)

    def written(label: str, arithmetic: str, sign: str, result: str) -> Line:
        return line((f"{label} ", palette.muted), arithmetic, sign, (result, palette.strong))

    in_columns = [
        written(a.ljust(labels), b.ljust(sums) if sign == " = " else b, sign, c)
        for a, b, sign, c in rows
    ]
    if max(map(width_of, in_columns)) <= width:
        return in_columns
    lines = []
    for label, arithmetic, sign, result in rows:
        spaced = written(label, arithmetic, sign, result)
        tight = written(label, compact(arithmetic), sign.strip(), compact(result))
        if fitting := [row for row in (spaced, tight) if width_of(row) <= width]:
            lines.append(fitting[0])
        else:
            lines += [written(label, compact(arithmetic), "", ""), written("", "", sign, result)]
    return lines


def equation_rows(
    estimate: LearnerEstimate, has_features: bool
) -> Iterator[tuple[str, str, str, str]]:
    """Yields each row's label, arithmetic, sign and result.

    With features it is the weights that take the step, and the estimate follows from them.
    """
    terms, letter = estimate.terms, "V" if estimate.q is None else "Q"
    for each in estimate.wording.equations or one_step_equations(letter):
        result = format_number(terms[each.result], _DIGITS)
        if has_features and each.weights:
            label, step = each.weights.split(" ", 1)
            yield label, _filled(step, terms), "", ""
            yield each.label, _filled(each.expression.split()[0], terms), " → ", result
        else:
            yield each.label, _filled(each.expression, terms), " = ", result


def _filled(expression: str, terms: Mapping[str, float]) -> str:
    def number(term: re.Match[str]) -> str:
        write = format_number if term.start() == 0 else operand
        return write(terms[term[1]], int(term[2] or _DIGITS))

    return _TERM.sub(number, expression)


def notes_on(estimate: LearnerEstimate) -> list[str]:
    """Returns the sentences that explain the terms of the last update."""
    wording, terms = estimate.wording, estimate.terms
    notes = [
        extra.sentence.format(format_number(terms[extra.term], _DIGITS))
        for extra in wording.extras
        if terms[extra.term]
    ]
    if wording.next_value and (terms["next_value"] or not estimate.last.terminated):
        notes.append(f"{format_number(terms['next_value'], _DIGITS)} is {wording.next_value}.")
    return notes


def estimate_lines(
    run_view: RunView,
    estimate: LearnerEstimate,
    state: int,
    opened: int,
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    """Returns a state's Q for each action, or else its V and the actions that the policy takes."""
    exact, known = run_view.exact_values, bool(estimate.known[state])
    pairs = run_view.problem.choices.pairs_of(state)
    if estimate.q is None:
        is_known = run_view.weights.moved[state] if run_view.weights else known
        old = estimate.values[state] - run_view.change[state] if is_known else None
        summary = wrapped(value_summary(run_view, state, old, width), width)
        summary += _fit_lines(run_view, state, width, palette)
        if run_view.target_policy is None:
            shown = pairs_around(pairs, opened, max(1, room - len(summary) - 1))
            return summary + _policy_lines(run_view, state, shown, width, palette)
        if run_view.weights and len(pairs) == 1:
            return summary
        taken = [pair for pair in pairs if run_view.tied[pair]][: max(0, room - 2)]
        actions = [action_cells(run_view, state, pair, True, palette) for pair in taken or [opened]]
        return summary + tabulated(actions, width)

    shown = pairs_around(pairs, opened, max(1, room - 1))
    names, remarks = zip(
        *(action_cells(run_view, state, p, known, palette) for p in shown), strict=True
    )
    table: dict[str, Sequence[Part]] = {
        "Q": [(text, palette.strong) for text in aligned(estimate.q[shown].tolist())],
        "": remarks,
        **({"exact": _exact_q(exact, shown)} if exact else {}),
        **({"logged": _logged(log, shown)} if (log := run_view.problem.log) else {}),
        "tries": [count(estimate.taken[pair]) for pair in shown],
    }
    lines = _table(names, table, width, palette)
    if exact and len(lines) < room and not run_view.weights:
        lines.append(line((cut("✓ truly best", width), palette.muted)))
    return lines


def _fit_lines(run_view: RunView, state: int, width: int, palette: Palette) -> list[Line]:
    values = {name: round(fit.values[state], 12) for name, fit in run_view.fits.items()}
    texts = (f"{name} {format_number(value, 3)}" for name, value in values.items())
    return flowed((line((text, palette.muted)) for text in texts), width)


def _policy_lines(
    run_view: RunView, state: int, pairs: range, width: int, palette: Palette
) -> list[Line]:
    """Returns the probability of each action, for a learner whose policy is its own."""
    names = [action_cells(run_view, state, pair, True, palette)[0] for pair in pairs]
    table: dict[str, Sequence[Part]] = {
        "π": [(f"{run_view.probs[pair]:.3f}", palette.strong) for pair in pairs]
    }
    if run_view.exact_values:
        table["exact Q"] = _exact_q(run_view.exact_values, pairs)
    return _table(names, table, width, palette)


def _logged(log: Log, pairs: range) -> list[str]:
    return [f"{moves:,}×" for moves in log.whole.counts[pairs].tolist()]


def _exact_q(exact: ExactValues, pairs: range) -> list[str]:
    values = zip(aligned(exact.q[pairs].tolist()), exact.best[pairs], strict=True)
    return [text + ("✓" if is_best else " ") for text, is_best in values]


def _table(
    names: Sequence[Part], by_title: Mapping[str, Sequence[Part]], width: int, palette: Palette
) -> list[Line]:
    titles: list[Part] = ["", *((title, palette.muted) for title in by_title)]
    return tabulated([titles, *zip(names, *by_title.values(), strict=True)], width, spread=3)


def value_summary(run_view: RunView, state: int, old: float | None, width: int) -> str:
    """Returns a state's value before and after its last update, and its exact one."""
    now = format_number(run_view.estimate.values[state])
    exact = (
        [f"{exact_label(run_view)} {format_number(run_view.exact_values.values[state])}"]
        if run_view.exact_values
        else []
    )
    if old is None:
        return ", ".join([f"now {now}", *exact])
    text = ", ".join([f"was {format_number(old)}", f"now {now}", *exact])
    if len(text) <= width:
        return text
    shorter = " ".join([f"{format_number(old)} → {now}", *exact])
    return shorter if len(shorter) <= width else text


def compact(arithmetic: str) -> str:
    return re.sub(r"(?<![\d,])0\.", ".", arithmetic.replace(" ", ""))


def pairs_around(pairs: range, opened: int, room: int) -> range:
    first = max(pairs.start, min(opened - room // 2, pairs.stop - room))
    return range(first, min(pairs.stop, first + room))


def action_cells(
    run_view: RunView, state: int, pair: int, decided: bool, palette: Palette
) -> tuple[Part, Part]:
    """Returns an action's name, marked if it is taken, and a remark on its tie or probability."""
    choices = run_view.problem.choices
    tied = run_view.tied[choices.first_pair[state] : choices.first_pair[state + 1]]
    shares = decided and run_view.tied[pair] and tied.sum() > 1
    taken = decided and pair == run_view.policy[state] and run_view.shown_actions[state] != NONE
    mark = "▶" if taken else "=" if shares else " "
    name = f"{mark} {run_view.problem.action_names[choices.action[pair]]}"
    if not shares:
        remark = ""
    elif run_view.target_policy is None:
        remark = "tie"
    else:
        remark = f"π {format_number(run_view.target_policy[pair], 2)}"
    return (name, palette.accent if taken or shares else None), (remark, palette.accent)
