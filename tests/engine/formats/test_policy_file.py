import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from engine.arrays import NONE
from engine.dp.bellman import first_of
from engine.errors import InputError
from engine.evaluation.policies import policy_probs_of
from engine.files import Source
from engine.formats.csv_export import write_csv
from engine.formats.from_python import from_outcomes
from engine.formats.json_export import as_json
from engine.formats.names import clean
from engine.formats.policy_file import read_policy_file

TRIP = from_outcomes(
    [
        ("home", "walk", "park", 1, 0),
        ("home", "drive", "road", 1, 0),
        ("park", "walk", "work", 1, 0),
        ("road", "drive", "work", 1, 0),
    ]
)


def policy_in(text, problem=TRIP):
    return first_of(
        problem.choices, read_policy_file(Source("mine", text.encode()), problem).probs > 0
    ).tolist()


def exported(header, rows):
    file = io.StringIO()
    write_csv(file, header, rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        "state,action\nhome,walk\npark,walk",
        "\ufeffMy policy;;\r\nAction;Value;State\r\n WALK ;0,5;Home\r\nwalk;1;park\r\n;;\r\n",
        "state,action\nhome,walk\nhome,walk\npark,walk\nroad,\nwork,0",
    ],
)
def test_states_that_the_policy_never_acts_in_need_no_action(text):
    assert policy_in(text) == [0, 2, NONE, NONE]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("home,drive\npark,walk", "mine: no row gives an action for road, which can be reached."),
        ("hom,walk", "mine, line 2: There is no state 'hom'. Did you mean 'home'?"),
        ("home,wlak", "mine, line 2: There is no action 'wlak'. Did you mean 'walk'?"),
        ("park,drive", "mine, line 2: State park does not offer the action drive. It offers walk."),
        ("home,walk\nhome,drive", "mine, line 3: State home has another action in an earlier row."),
        ("", "mine: no row gives an action."),
    ],
)
def test_wrong_policy_is_refused_with_line_and_cause(rows, message):
    with pytest.raises(InputError) as caught:
        policy_probs_of(Source("mine", f"state,action\n{rows}".encode()), TRIP, 1)
    assert str(caught.value) == message


def test_missing_states_stay_open_where_there_is_no_model():
    unknown = replace(TRIP, make_model=None)
    assert policy_in("state,action\nhome,drive", unknown) == [1, NONE, NONE, NONE]


def test_export_disarms_formulas_and_leaves_numbers():
    row = ["=1+1", "+a", "-a", "@a", "\t=a", "-3", -2.5, np.float64(-1e-9), np.int32(-4), np.nan]
    line = exported("abcdefghij", [row]).splitlines()[1]
    assert line == "'=1+1,'+a,'-a,'@a,\\t=a,-3,-2.5,-1e-09,-4,"


def test_export_to_a_path_is_utf8(tmp_path):
    write_csv(tmp_path / "out.csv", ["state"], [["café"]])
    assert (tmp_path / "out.csv").read_bytes() == "state\ncafé\n".encode("utf-8-sig")
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(tmp_path, ["state"], [])


NAME = (
    st.text("=+-@'\" ,;#|\t\n\x1baA1.`", max_size=4)
    | st.text("é\u0301\xa0\u2028\u200d中ßS", max_size=4)
).filter(clean)


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.lists(NAME, min_size=1, max_size=6, unique_by=clean))
@example(["=a", "'=a", "''=a", "'a", "a", "A", "state", "#", "-1", "'-1"])
def test_exported_policy_reads_back_whatever_the_names(names):
    problem = from_outcomes((state, action, state, 1, 0) for state in names for action in names)
    actions = problem.action_names[::-1]
    rows = [(s, -1.5, a, a) for s, a in zip(problem.state_names, actions, strict=True)]
    text = exported(["state", "value", "action", "best_actions"], rows)
    chosen = problem.choices.action[policy_in(text, problem)]
    assert [problem.action_names[action] for action in chosen] == actions
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert all(cell.isprintable() and not cell.startswith(("=", "+", "@")) for cell in cells)


@pytest.mark.parametrize("holds", [None, "q"])
def test_a_named_q_table_in_json_may_be_keyed_by_state_and_action(holds):
    q = {("home", "walk"): 1, ("home", "drive"): 2, ("park", "walk"): 3, ("road", "drive"): 4}
    source = Source("mine", as_json({"Q": q}))
    assert read_policy_file(source, TRIP, holds).q.tolist() == [1, 2, 3, 4]
