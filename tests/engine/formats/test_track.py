import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.errors import InputError
from engine.files import Source
from engine.formats.format import read_problem
from engine.formats.track import FORMAT, read_track

BARTO = "dim: 3 4\n...g\n.xxx\nssxx\n"
BORDERED = "3,4\n...F\n.###\nSS##\n"
TERRAIN = [[0, 0, 0, 3], [0, 1, 1, 1], [2, 2, 1, 1]]

AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "no last newline": str.rstrip,
    "blanks": lambda text: "\n" + text.replace("\n", " \t\n\n  "),
    "upper case": str.upper,
    "lower case": str.lower,
    "title": lambda text: "Piste d'été, 2\n\n" + text,
    "spreadsheet": lambda text: text.replace(",", ";").replace("\n", ";\n") + ";\n",
    "quoted": lambda text: "\n".join(f'"{line}"' for line in text.splitlines()),
    "spaced cells": lambda text: text.replace(".", " . "),
}


def source(text):
    return Source("lap.txt", text.encode())


@pytest.mark.parametrize("saved", AS_SAVED)
@pytest.mark.parametrize(("text", "rules"), [(BARTO, "barto"), (BORDERED, "limit5")])
def test_a_track_reads_the_same_however_it_was_saved(text, rules, saved):
    file = source(AS_SAVED[saved](text))
    assert FORMAT.recognises(file)
    terrain, preset = read_track(file)
    assert (terrain.tolist(), preset) == (TERRAIN, rules)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (BARTO.replace(".xxx", ".xx"), "lap.txt, line 3: This row has 3 cells where others have 4"),
        (BARTO.replace(".xxx", ".x?x"), r"line 3: Unknown symbol '\?' in column 3"),
        (BARTO.replace("ss", ".."), "needs a start, marked s"),
        (BORDERED.replace("F", "."), "needs a finish, marked F"),
        (BORDERED.replace("3,4", "4,3"), "line 1: .* 4 rows of 3 cells, but the map has 3 of 4"),
        (BARTO.replace("3 4", "99999 99999"), "line 1: .* the limit is"),
        ("dim: 3 4\n", "needs a start"),
        (BORDERED.replace("3,4", "3,?"), "begins with its size"),
    ],
)
def test_a_wrong_track_is_refused_with_its_line_and_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_problem(source(text), [FORMAT])


@pytest.mark.parametrize("text", ["1 1\n2 3\n", "SFF\nFFG\n", "state,action\n0,1\n1,0\n"])
def test_other_formats_are_not_taken_for_tracks(text):
    assert not FORMAT.recognises(source(text))


def test_a_walled_off_finish_is_said_in_words():
    problem = FORMAT.read(source("dim: 1 4\ns.xg")).problem({})
    assert problem.notes == ("The finish cannot be reached from the start.",)


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(
    st.sampled_from([BARTO, BORDERED]),
    st.lists(st.tuples(st.integers(0, 23), st.text("x.sg#SF09 ,\n\0é", max_size=2)), max_size=2),
    st.sampled_from(["textbook", "drift", "barto", "limit5"]),
)
def test_a_damaged_track_gives_a_sound_model_or_a_refusal(text, edits, rules):
    for place, typed in edits:
        text = text[:place] + typed + text[place + 1 :]
    with suppress(InputError):
        model = FORMAT.read(source(text)).problem({"rules": rules}).model
        assert np.allclose(model.expectation(np.ones(len(model.reward))), 1)
        assert model.start.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("name", "rules", "options"),
    [
        *((f"{name}.track", "barto", {}) for name in ("tiny", "barto-small", "barto-big")),
        *((f"{name}-track.txt", "limit5_restart", {}) for name in "LRW"),
        *((f"{name}-track.txt", "limit5_stop", {"crash": "stop"}) for name in "LRW"),
    ],
)
def test_every_sample_track_takes_its_known_moves(samples, name, rules, options):
    answer = json.loads((samples / "answers.json").read_text())[f"track/{name}"][rules]
    problem = engine.load(samples / "track" / name, **options)
    result = engine.solve(problem)
    assert problem.choices.states == answer["reachable_states"]
    assert np.abs(problem.layout.speeds).max() == answer["top_speed_reachable"]
    assert -result.start_value == pytest.approx(answer["expected_moves"], abs=1e-5)
    assert -result.values[problem.model.start > 0] == pytest.approx(answer["per_start"], abs=1e-5)
