import io
import pickle
from zipfile import ZipFile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import InputError

ARCHIVE = io.BytesIO()
np.savez(ARCHIVE, P=np.full((1, 2, 2), 0.5), R=np.ones(2))
FILES = {
    "grid": b'map = """\nS.a\n.#G\n"""\nslip = 0.2\n[cells]\nG = { terminal = true }\n'
    b"a = { reward = -5, restart = true }\n",
    "lake": b'desc = ["SFF",\n"FHG"]\n',
    "maze": b"11111\n12031\n11011\n11111\n",
    "mdp-text": b"numStates 2\nnumActions 1\nstart 0\nend 1\ntransition 0 0 1 2 1\ndiscount 1\n",
    "table": b"state,action,next_state,probability,reward,terminated\n"
    b"a,go,a,1/2,1,no\na,go,b,0.5,2,yes\n",
    "npz": ARCHIVE.getvalue(),
}
SLIPS = [
    *(c.encode() for c in "\n\r\t ,;\"'[]{}=#-./%\\019SG\x00\x1bß²٣"),
    *(b"", b"\xff", b"nan", b"inf", b"1e999", b"9" * 20, b"9" * 5000, b"true"),
]
EDITS = st.tuples(st.integers(0, 999), st.integers(0, 4), st.sampled_from(SLIPS))


@pytest.mark.parametrize("format", FILES)
def test_kind_is_told_from_content(read, outcomes, format):
    assert outcomes(read(FILES[format])) == outcomes(read(FILES[format], format))


@pytest.mark.parametrize("format", FILES)
@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(EDITS, min_size=1, max_size=3), st.booleans())
def test_damaged_file_ends_in_a_problem_or_a_clear_refusal(read, format, edits, named):
    content = FILES[format]
    for place, length, slip in edits:
        place %= len(content) + 1
        content = content[:place] + slip + content[place + length :]
    try:
        problem = read(content, format if named else None)
    except InputError as error:
        assert str(error).startswith("mine")
        assert str(error).isprintable()
    else:
        assert problem.model.expectation(np.ones(len(problem.model.reward))) == pytest.approx(1)
        assert np.isfinite(problem.model.reward).all()
        assert all(map(str.isprintable, [*problem.state_names, *problem.action_names]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "mine: the file is empty."),
        (b"Dear all,\nsee you soon", "mine: this is in no known format"),
        ("SFFG".encode("utf-16"), "mine: this is not UTF-8 text."),
        (FILES["table"] + FILES["mdp-text"], "mine: this could be "),
    ],
)
def test_file_of_no_one_kind_is_refused(refusal, content, message):
    assert refusal(content).startswith(message)


def test_misspelt_format_gets_a_suggestion(refusal):
    assert "Did you mean 'table'?" in refusal(FILES["table"], "tabel")


def zipped(name, text=""):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return content.getvalue()


def saved_array():
    np.save(content := io.BytesIO(), np.ones(3))
    return content.getvalue()


@pytest.mark.parametrize("format", [None, "table"])
@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (zipped("xl/workbook.xml"), "a workbook"),
        (zipped("mimetype", "application/vnd.oasis.opendocument.spreadsheet"), "a workbook"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "an Excel 97-2003 workbook"),
        (zipped("maze.txt"), "a zip archive"),
        (pickle.dumps({"s": 1}), "a Python pickle"),
        (saved_array(), "a single NumPy array"),
    ],
    ids=["xlsx", "ods", "xls", "zip", "pickle", "npy"],
)
def test_binary_file_is_named_for_what_it_is(refusal, content, kind, format):
    assert refusal(content, format).startswith(f"mine: this is {kind}")
