"""A log of moves: CSV with one row for each move that was made."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_reading import CsvColumns, decimal_mark
from engine.formats.format import Format
from engine.formats.move_columns import ALIASES, MoveColumns, move_columns, next_headings
from engine.formats.move_table import read_moves
from engine.formats.names import Spellings, as_whole, listed, loose
from engine.formats.text import FIRST_LINES, blaming, fault
from engine.formats.transitions import PackedOutcomes, Transitions, check_length
from engine.log import UNKNOWN_ACTION, Log, sorted_log
from engine.model import MAX_REWARD
from engine.problem import Problem, ProblemKind
from engine.settings import Choice, Setting, Values, switch
from engine.typed_text import number, quoted

_STATE = ("s", "st", "state", "states", "statet", "obs", "observation", "observations")
_COLUMNS = CsvColumns(
    ("state", "next_state", "action", "reward"),
    ("terminated", "done", "truncated"),
    {
        **ALIASES,
        **dict.fromkeys(_STATE, "state"),
        **{later: "next_state" for heading in _STATE for later in next_headings(heading)},
        **dict.fromkeys(("s2", "ns", "st1", "state2", "obs2"), "next_state"),
        **dict.fromkeys(("a", "at", "act", "actions", "actiont"), "action"),
        **dict.fromkeys(("r", "rt", "rt+1", "rew", "rewards", "rewardt"), "reward"),
        **dict.fromkeys(("terminal", "terminals", "isterminal", "terminations"), "terminated"),
        **dict.fromkeys(("dones", "isdone"), "done"),
        **dict.fromkeys(("timeout", "timeouts", "truncations"), "truncated"),
    },
)
_DEAD_ENDS = Setting(
    "dead_ends",
    Choice(("auto", "terminal", "unknown")),
    "auto",
    "What a state is if the log reaches it, but has no move from it.",
)
_IN_ORDER = 0.9
"""A log is one of whole episodes if this share of its moves are followed by the next."""
_NO_NUMBER = re.compile(r"(?i)n/?a|nan|null|none|-?inf(inity)?|#.+")
_END = "end"
"""The next state of a move that ends the episode, if its row gives none."""


def _read(source: Source) -> ProblemKind:
    check_length(source)
    if (found := move_columns(source, _COLUMNS)) is None:
        raise fault(source, None, "there is no header. It must be state,action,reward,next_state")
    outcomes, state_spellings, action_spellings, cut_off = _moves(source, found)
    states, actions = state_spellings.numbering(loose), action_spellings.numbering(loose)
    notes = [*state_spellings.notes(states), *action_spellings.notes(actions)]
    state, next_state = (states.final[outcomes.column(name)] for name in ("state", "next_state"))
    _check_no_gaps(source, outcomes, states.names, state)
    action, flagged = actions.final[outcomes.column("action")], outcomes.column("terminated")
    start = _start(state, next_state, flagged | cut_off, len(states.names))
    dead_end = np.bincount(state, minlength=len(start)) == 0
    has_flags = bool({"terminated", "done"} & {*found.columns.named(found.header.cells)})
    arrivals = np.bincount(next_state[~flagged], minlength=len(start))
    ends = {
        "auto": dead_end & (arrivals == 0 if has_flags else _often_reached(arrivals, dead_end)),
        "terminal": dead_end,
        "unknown": dead_end & (arrivals == 0),
    }

    @cache
    def table_and_log(dead_ends: str) -> tuple[Transitions, Log]:
        terminal, reward = ends[dead_ends], outcomes.column("reward")
        log = sorted_log(state, action, next_state, flagged, reward, terminal, start)
        names = [*actions.names, *([UNKNOWN_ACTION] if (dead_end & ~terminal).any() else [])]
        with blaming(source, found.header.line):
            return Transitions(log.whole.model, states.names, names).naming(found.variables), log

    def build(settings: Values) -> Problem:
        table, log = table_and_log(settings["dead_ends"])
        all_notes = (*notes, *_dead_end_notes(table, log, dead_end, arrivals))
        return replace(
            table.with_settings(settings, Problem.gamma, all_notes),
            log=replace(log, start=settings["start"]),
            exact=False,
            model_note=f"The model is an estimate, from a log of length {log.moves:,}.",
        )

    kind = table_and_log("auto")[0].kind("A log of moves.", Problem.gamma)
    return replace(kind, build=build, own_settings=(*kind.own_settings, _DEAD_ENDS))


def _moves(
    source: Source, found: MoveColumns
) -> tuple[PackedOutcomes, Spellings, Spellings, Flags]:
    """Returns the moves, their states and actions, and which moves a time limit cut off."""
    states, actions = Spellings("state"), Spellings("action")
    first_rewards = (cells[3] for _, cells in islice(found.rows(source), FIRST_LINES))
    mark = decimal_mark(found.header, " ".join(first_rewards))
    moves = read_moves(source, found, {"reward": lambda text: number(text, "reward", mark)}, mark)
    (terminated,), (done,), (cut,) = (moves.converted(_flag, name) for name in _COLUMNS.optional)
    ends = np.where(moves.blank("terminated"), done & ~cut, terminated)
    reward = moves.columns["reward"]
    huge = np.abs(reward) > MAX_REWARD
    moves.refuse(huge, f"a reward must lie within ±{MAX_REWARD:g}, not {reward[huge.argmax()]:g}")
    moves.refuse(moves.blank("state") | moves.blank("next_state") & ~ends, "the state has no name")
    state, next_state = moves.converted(
        lambda text: states[as_whole(text.strip()) or _END], "state", "next_state"
    )
    outcomes = PackedOutcomes.of(
        line=moves.lines,
        state=state,
        action=moves.converted(lambda text: actions[as_whole(text.strip())], "action"),
        next_state=next_state,
        probability=1,
        reward=reward,
        terminated=ends,
    )
    return outcomes, states, actions, cut | done


def _flag(text: str) -> bool:
    try:
        return bool(text.strip()) and switch(loose(text.strip()))
    except InputError:
        cause = f"whether an episode ends must be true or false, not {quoted(text)}"
        raise InputError(cause) from None


def _start(state: np.ndarray, next_state: np.ndarray, ended: Flags, states: int) -> Floats:
    """Returns how often episodes began in each state. A shuffled log begins at its first row."""
    goes_on = ~ended[:-1]
    in_order = (state[1:] == next_state[:-1])[goes_on].sum() >= _IN_ORDER * goes_on.sum()
    return np.bincount(state[np.append(True, ~goes_on & in_order)], minlength=states).astype(float)


def _check_no_gaps(
    source: Source, outcomes: PackedOutcomes, names: Sequence[str], state: Ints
) -> None:
    """Refuses a move from a state that only marks a missing number among numbered states."""
    gaps = [n for n, name in enumerate(names) if _NO_NUMBER.fullmatch(name)]
    if 2 * sum(map(str.isdecimal, names)) > len(names) and (rows := np.isin(state, gaps)).any():
        row = int(rows.argmax())
        cause = f"the state is {quoted(names[state[row]])}, where the others are numbers"
        raise fault(source, outcomes.column("line")[row], cause)


def _often_reached(arrivals: np.ndarray, dead_end: Flags) -> Flags:
    """Returns the states that were reached too often for the log to have stopped there by chance.

    Chance leaves dead ends that were reached once, fewer that were reached twice, and so on.
    Terminal states lie beyond the first gap in that series.
    """
    series = np.bincount(arrivals[dead_end], minlength=arrivals.max() + 2)
    often: Flags = arrivals > 1 + int(series[1:].argmin())
    return often


def _dead_end_notes(
    table: Transitions, log: Log, dead_end: Flags, arrivals: np.ndarray
) -> Iterable[str]:
    if len(assumed := np.flatnonzero(log.terminal & (arrivals > 0))):
        yield f"Taken as terminal, since no move starts there: {listed(table.states, assumed)}."
    if len(unknown := np.flatnonzero(dead_end & ~log.terminal)):
        names = listed(table.states, unknown)
        yield f"No move is logged from {names}, so {UNKNOWN_ACTION} pays the mean reward there."


def is_log(source: Source) -> bool:
    """Whether the header has a log's columns, or all but one of them, and no probability."""
    found = move_columns(source, _COLUMNS)
    if found is None or len(found.missing) > (0 if found.header.delimiter == " " else 1):
        return False
    names = {*found.columns.named(found.header.cells)} - {*found.parts}
    return not any(re.match("p$|pr$|pro[bp]", name) for name in names)


FORMAT = Format("log", "CSV of state, action, reward, next_state.", is_log, _read)
