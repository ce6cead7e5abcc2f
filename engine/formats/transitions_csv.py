"""A transition table: CSV with one row for each outcome."""

from contextlib import suppress
from itertools import islice

import numpy as np

from engine.errors import InputError
from engine.files import Source
from engine.formats.csv_reading import CsvColumns, decimal_mark
from engine.formats.format import Format
from engine.formats.log_csv import is_log
from engine.formats.move_columns import ALIASES, MoveColumns, move_columns
from engine.formats.move_table import read_moves
from engine.formats.names import Spellings, listed, loose
from engine.formats.text import FIRST_LINES, blaming, fault
from engine.formats.transitions import PackedOutcomes, Transitions, check_length
from engine.problem import Problem, ProblemKind
from engine.settings import Setting, switch
from engine.typed_text import number, probability

_COLUMNS = CsvColumns(
    ("state", "next_state", "action", "probability", "reward"),
    ("terminated",),
    {
        **ALIASES,
        **dict.fromkeys(("terminal", "done"), "terminated"),
        "prob": "probability",
    },
)
_TERMINATED = Setting("terminated", lambda text: bool(text) and switch(text), "", "")


def _read(source: Source) -> ProblemKind:
    check_length(source)
    if (found := move_columns(source, _COLUMNS)) is None:
        cause = "there is no header. It must be state,action,next_state,probability,reward"
        raise fault(source, None, cause)
    mark, states, actions = _decimal_mark(source, found), Spellings("state"), Spellings("action")
    numbers = {"probability": probability, "reward": lambda text: number(text, "reward", mark)}
    moves = read_moves(source, found, numbers, mark)
    state, next_state = moves.converted(states.__getitem__, "state", "next_state")
    outcomes = PackedOutcomes.of(
        line=moves.lines,
        state=state,
        action=moves.converted(actions.__getitem__, "action"),
        next_state=next_state,
        probability=moves.columns["probability"],
        reward=moves.columns["reward"],
        terminated=moves.converted(_TERMINATED.read, "terminated"),
    )
    try:
        table, notes = _table(outcomes, states, actions)
    except InputError as error:
        raise outcomes.blame(source, error) from None
    notes += _terminal_notes(table)
    with blaming(source, found.header.line):
        table = table.naming(found.variables)
    return table.kind("A table of transitions.", Problem.gamma, notes)


def _decimal_mark(source: Source, found: MoveColumns) -> str:
    rows = [cells for _, cells in islice(found.rows(source), FIRST_LINES)]
    probs, rewards = (" ".join(cells[column] for cells in rows) for column in (3, 4))
    return "," if "," in probs else decimal_mark(found.header, rewards)


def _table(
    outcomes: PackedOutcomes, states: Spellings, actions: Spellings
) -> tuple[Transitions, list[str]]:
    """Builds the model, and notes on the spellings that were merged.

    Case matters only if the probabilities do not sum to 1 otherwise, as with AA, Aa and aa.
    """
    merged = states.numbering(loose), actions.numbering(loose)
    try:
        table = outcomes.renumbered(*merged, {0: 1})
    except InputError:
        with suppress(InputError):
            return outcomes.renumbered(states.numbering(), actions.numbering(), {0: 1}), []
        raise
    return table, [*states.notes(merged[0]), *actions.notes(merged[1])]


def _terminal_notes(table: Transitions) -> list[str]:
    """Lists the terminal states, because a mistyped next state would become one unnoticed."""
    terminal = np.flatnonzero(~table.model.choices.nonterminal())
    if not len(terminal):
        return []
    return [f"Terminal, since no row starts there: {listed(table.states, terminal)}."]


def _recognises(source: Source) -> bool:
    if (found := move_columns(source, _COLUMNS)) is None or is_log(source):
        return False
    return len(found.missing) <= (0 if found.header.delimiter == " " else 2)


FORMAT = Format(
    "table", "CSV of state, action, next_state, probability, reward.", _recognises, _read
)
