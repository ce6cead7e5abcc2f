"""A file that NumPy may read gives what it would give row by row."""

import pytest

from engine.errors import InputError
from engine.files import Source
from engine.formats import log_csv, move_table, transitions_csv

TABLE = ["state,action,next_state,probability,reward", "b,go,c,1,2", "a,go,b,.5,0", "a,go,c,.5,1"]
LOG = ["obs,action,reward,next_obs,done,note", "b,go,2,c,False,x", "c,go,1e0,,True,y"]
EDITS = {
    "none": ("", "", True),
    "Windows line endings": ("\n", "\r\n", True),
    "quoted names": ("b,", '"(1, 2)",', True),
    "spaces": (",", ", ", True),
    "semicolons": (",", ";", False),
    "tabs": (",", "\t", True),
    "a name is missing": ("b,go", "b,", True),
    "a space before a quote": (",go", ', "go"', False),
    "a blank line": ("\nb,", "\n\nb,", False),
    "a comment": ("\nb,", "\n# so,,,,\nb,", False),
    "a fraction": (",2", ",4/2", False),
    "a decimal comma": (",2", ",2,5", False),
    "no number": (",2", ",nan", False),
    "a quote that never closes": (",2", ',"2', False),
}


def what_is_read(format, source):
    try:
        problem = format.read(source).problem({})
    except InputError as error:
        return str(error)
    arrays = [part.tolist() for part in problem.model[1:]]
    return arrays, [*problem.state_names], [*problem.action_names], problem.notes


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize(("reader", "lines"), [(transitions_csv, TABLE), (log_csv, LOG)])
def test_both_ways_of_reading_agree(reader, lines, edit, monkeypatch):
    old, new, is_plain = EDITS[edit]
    source = Source("moves.csv", "\n".join([*lines, ""]).replace(old, new).encode())
    with monkeypatch.context() as patch:
        patch.setattr(move_table, "_by_numpy", lambda *arguments: None)
        by_rows = what_is_read(reader.FORMAT, source)
    if is_plain:
        monkeypatch.delattr(move_table, "_row_by_row")
    assert what_is_read(reader.FORMAT, source) == by_rows
