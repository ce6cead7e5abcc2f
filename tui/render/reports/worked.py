"""What `--worked` prints: sweeps or updates with their arithmetic, or left blank as a question."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from engine import catalog
from engine.arrays import NONE, Floats
from engine.debugger.explain import ExplainedBackup, backup_of
from engine.debugger.worked import SweepMarks
from engine.formats.answer_sheet import WALL
from engine.formats.document import Block, DocumentTable, Heading, Item, subscript
from engine.formats.keys import cells_of
from engine.layout import PanelLayout, Terrain
from engine.learners.estimate import LearnerEstimate
from engine.planners.estimate import PlannerEstimate
from engine.planners.policy_evaluation import Average
from engine.planners.policy_iteration import Improve
from engine.planners.value_iteration import Maximise
from engine.problem import Problem
from engine.runs.run import Run
from engine.settings import defaults_of, in_effect
from tui.render.debugger.inspector import equation_rows, notes_on
from tui.render.numbers import format_number, operand
from tui.render.palette import Palette
from tui.render.text import Line, wrapped

_DIGITS = 5
_MAX_LISTED_OUTCOMES = 40
_MAX_MAP_COLUMNS = 12
"""A wider map would run off the page, so its states are listed."""
_MAX_MISTAKES = 10
_Q_NUMBERING = (
    "V₀ is the values before the first sweep. Q₁ reads V₀ and gives V₁, Q₂ reads V₁ and gives V₂, "
    "and so on. Some courses call the first of these Q₀."
)


def _number(value: float) -> str:
    return format_number(value, _DIGITS).replace(",", "")


def _operand(value: float) -> str:
    return operand(value, _DIGITS).replace(",", "")


def _action(problem: Problem, pair: int) -> str:
    return problem.action_names[int(problem.choices.action[pair])]


def _title(run: Run) -> Heading:
    title, policy = run.algorithm.title, run.spec.policy
    of_policy = f", policy {policy.title}" if policy else ""
    gamma = format_number(run.gamma, 8)
    return Heading(
        f"{title[0].upper()}{title[1:]} on {run.problem.name}{of_policy}, γ = {gamma}", 1
    )


def _by_state(problem: Problem, heading: str, text_of: Callable[[int], str]) -> DocumentTable:
    """Returns a table with a text for each state, in the shape of the map if there is one."""
    cells = cells_of(problem)
    if cells is None or cells.shape[1] > _MAX_MAP_COLUMNS:
        rows = ([name, text_of(state)] for state, name in enumerate(problem.state_names))
        return DocumentTable([["state", heading], *rows])
    return DocumentTable(
        [
            [heading, *(f"c{column}" for column in range(cells.shape[1]))],
            *(
                [f"r{row}", *(WALL if state == NONE else text_of(state) for state in states)]
                for row, states in enumerate(cells.tolist())
            ),
        ]
    )


def _values(problem: Problem, heading: str, values: Floats, blank: bool = False) -> DocumentTable:
    asked = problem.choices.nonterminal() & blank
    return _by_state(problem, heading, lambda state: "" if asked[state] else _number(values[state]))


def _statement(run: Run) -> Iterator[Block]:
    """Yields the problem's outcomes if they are few, and else its summary, settings and map."""
    problem, model, layout = run.problem, run.problem.model, run.problem.layout
    if model.outcomes <= _MAX_LISTED_OUTCOMES:
        rows = [
            [
                problem.state_names[state],
                _action(problem, pair),
                _arrival(problem, model.next_state[outcome], model.terminated[outcome]),
                _number(model.probability[outcome]),
                _number(model.reward[outcome]),
            ]
            for pair, state in enumerate(problem.choices.state_of_pair().tolist())
            for outcome in model.outcomes_of(pair)
        ]
        yield DocumentTable([["state", "action", "next state", "p", "r"], *rows])
        return
    kind, given = catalog.kind_of(run.spec.source), run.spec.problem_settings
    settings = in_effect([each for each in kind.settings if each.name != "time_limit"], given)
    texts = {**defaults_of(settings), **given}
    yield kind.summary
    yield [Item(f"{each.name} = {texts[each.name]}. {each.help}") for each in settings]
    if isinstance(layout, PanelLayout) and cells_of(problem) is not None:
        terrain, rewards = layout.panels(())[0].terrain, layout.rewards

        def described(state: int) -> str:
            cell = layout.place(state, ()).cell
            pairs = problem.choices.pairs_of(state)
            name = layout.terrain_name(Terrain(terrain[cell]))
            if len(pairs) == 1:
                name = f"only {_action(problem, pairs[0])}"
            pays = "" if rewards is None or not rewards[cell] else f", r = {_number(rewards[cell])}"
            return name if terrain[cell] == Terrain.FLOOR and len(pairs) > 1 else name + pays

        yield _by_state(problem, "map", described)


def _arrival(problem: Problem, state: int, terminated: bool) -> str:
    return problem.state_names[state] + (" (end)" if terminated else "")


def sweep_blocks(run: Run, estimates: Sequence[PlannerEstimate], blank: bool) -> Iterator[Block]:
    problem, first, last = run.problem, estimates[0], estimates[-1]
    yield _title(run)
    yield from _statement(run)
    yield problem.model_note
    if first.values.any():
        yield _values(problem, "V₀", first.values)
    else:
        yield "Every value starts at 0. Nothing is added after an episode ends."
    if len(estimates) > 1 and not estimates[1].compares_actions:
        policy = first.policy.tolist()
        yield "The policy starts as:"
        yield _by_state(
            problem, "π", lambda s: "–" if policy[s] == NONE else _action(problem, policy[s])
        )
    if blank:
        yield "Fill in each table. Give at least two significant digits."
    elif all(each.status.phase and each.status.phase.reads == "previous" for each in estimates[1:]):
        yield _Q_NUMBERING
    else:
        yield "A Q has the number of the sweep that works it out."
    said = ""
    for sweep, (before, estimate) in enumerate(pairwise(estimates), 1):
        phase = estimate.status.phase
        assert phase
        yield Heading(f"Sweep {sweep}")
        if phase.meaning != said:
            order = " States go in the table's order." if phase.reads == "values" else ""
            yield f"{phase.formula}. {(said := phase.meaning)}{order}"
        yield _values(problem, f"V{subscript(sweep)}", estimate.values, blank)
        if not blank:
            changed = estimate.change != 0
            if isinstance(phase.rule, Improve):
                changed = estimate.policy != before.policy
            states = np.flatnonzero(changed).tolist()
            yield [_backup(problem, estimate, state) for state in states] or "Nothing changes."
    if not last.status.stopped_as_asked:
        yield f"It stops here. {last.status.stop_reason}"


def _backup(problem: Problem, estimate: PlannerEstimate, state: int) -> Item:
    """Returns a state's new value or action, above the sums of the action values behind it."""
    phase = estimate.status.phase
    assert phase
    backup, rule = backup_of(problem.model, estimate, state), phase.rule
    name, k = problem.state_names[state], subscript(estimate.status.sweeps)
    pairs: Sequence[int] = problem.choices.pairs_of(state)
    chosen, result = int(estimate.policy[state]), _number(backup.new)
    if isinstance(rule, Average):
        pairs = [pair for pair in pairs if rule.probs[pair]]
        terms = (f"{_number(rule.probs[p])} × {_operand(backup.value(p))}" for p in pairs)
        text = f"V{k}({name}) = {' + '.join(terms)} = {result}"
    elif isinstance(rule, Maximise):
        tied = estimate.tied(problem.choices, None)
        best = " or ".join(_action(problem, pair) for pair in pairs if tied[pair])
        values = ", ".join(_number(backup.value(pair)) for pair in pairs)
        text = f"V{k}({name}) = max({values}) = {result}, by {best}"
    elif isinstance(rule, Improve):
        text = f"π({name}) turns to {_action(problem, chosen)}"
    else:
        pairs, text = pairs if phase.compares else [chosen], f"V{k}({name}) = {result}"
    return Item(text, [f"Q{k}({name}, {_action(problem, p)}) = {_sum(backup, p)}" for p in pairs])


def _sum(backup: ExplainedBackup, pair: int) -> str:
    gamma = "" if backup.gamma == 1 else f"{format_number(backup.gamma, 8)} × "
    terms = [
        f"{_number(term.probability)} × ({_number(term.reward)} + {gamma}{_operand(term.future)})"
        for term in backup.terms(pair)
    ]
    return f"{' + '.join(terms)} = {_number(backup.value(pair))}"


def move_blocks(run: Run, estimates: Sequence[LearnerEstimate], blank: bool) -> Iterator[Block]:
    problem, (first, *later) = run.problem, estimates
    yield _title(run)
    start = _number(run.settings.get("initial_q", 0))
    yield f"{first.wording.formula}. Every estimate starts at {start}. These moves are made:"
    yield _moves(problem, later)
    if blank:
        yield "Work out the update after each move, and fill in the table."
    else:
        yield Heading("Updates")
        yield [_update(problem, before, after) for before, after in pairwise(estimates)]
    yield Heading(f"After move {len(later)}")
    yield _estimates(problem, estimates[-1], blank)


def _moves(problem: Problem, estimates: Sequence[LearnerEstimate]) -> DocumentTable:
    """Returns the moves. The next action is shown where the rule chooses it before its update."""
    rows = [["move", "state", "action", "r", "next state", "next action", "α"]]
    for each in estimates:
        last, following = each.last, each.clock.pair
        cut_off = " (cut off)" if last.truncated else ""
        rows.append(
            [
                str(each.clock.steps),
                problem.state_names[last.state],
                _action(problem, last.pair),
                _number(last.reward),
                _arrival(problem, last.next_state, last.terminated) + cut_off,
                "" if following == NONE else _action(problem, following),
                "" if last.updated == NONE else _number(last.alpha),
            ]
        )
    used = [column for column in zip(*rows, strict=True) if any(column[1:])]
    return DocumentTable([*zip(*used, strict=True)])


def _update(problem: Problem, before: LearnerEstimate, after: LearnerEstimate) -> Item:
    """Returns a move's last update in full, and the result of any others that it caused."""
    last, move = after.last, f"Move {after.clock.steps}"
    old, new = (each.values if each.q is None else each.q for each in (before, after))

    def named(index: int) -> str:
        if after.q is None:
            return f"V({problem.state_names[index]})"
        state = problem.choices.state_of_pair()[index]
        return f"Q({problem.state_names[state]}, {_action(problem, index)})"

    others = [
        f"{named(index)} also changes, from {_number(old[index])} to {_number(new[index])}."
        for index in np.flatnonzero(old != new).tolist()
        if last.updated == NONE or index != last.index
    ]
    if last.updated == NONE:
        return Item(f"{move}: {after.wording.no_update}", others)
    rows = equation_rows(after, has_features=False)
    sums = [f"{label} = {arithmetic} = {result}" for label, arithmetic, _, result in rows]
    return Item(f"{move} updates {named(last.index)}", [*sums, *notes_on(after), *others])


def _estimates(problem: Problem, estimate: LearnerEstimate, blank: bool) -> DocumentTable:
    """Returns V, or else Q in the states that have been visited."""
    if (q := estimate.q) is None:
        return _values(problem, "V", estimate.values, blank)
    choices, visited = problem.choices, np.flatnonzero(estimate.visits).tolist()
    rows = [
        [problem.state_names[state], _action(problem, pair), "" if blank else _number(q[pair])]
        for state in visited
        for pair in choices.pairs_of(state)
        if estimate.taken[pair] or estimate.updates[pair]
    ]
    return DocumentTable([["state", "action", "Q"], *rows])


def marks_lines(
    name: str, marks: Sequence[SweepMarks], every_mistake: bool, width: int, palette: Palette
) -> list[Line]:
    """Returns the count of right entries in each sweep of an answer, and the wrong ones."""
    lines = wrapped(name, width, palette.strong)
    for sweep, holds, entries, mistakes, matches in marks:
        letter = "Q" if holds == "q" else "V"
        texts = [f"Sweep {sweep}: {entries - len(mistakes)} of {entries} right."]
        if holds == "q":
            texts.append(f"Q of sweep {sweep} is the one whose maximum is V of sweep {sweep}.")
        if matches:
            texts.append(f"All are right for sweep {matches}: do you count sweeps differently?")
        lines += wrapped(" ".join(texts), width, palette.warning if mistakes else None)
        shown = mistakes if every_mistake else mistakes[:_MAX_MISTAKES]
        for state, action, given, true in shown:
            entry = f"{letter}({state})" if action is None else f"{letter}({state}, {action})"
            answer = "and is left blank" if given is None else f"not {format_number(given, 8)}"
            lines += wrapped(f"✗ {entry} is {_number(true)}, {answer}.", width)
        if rest := len(mistakes) - len(shown):
            lines += wrapped(f"--all lists {rest:,} more.", width, palette.muted)
    return lines
