import io
import zipfile

import numpy as np
import pytest
from scipy.sparse import csr_matrix

import engine
from engine.errors import InputError
from engine.formats.from_python import from_arrays, from_outcomes

P = np.array([[[0.5, 0.5], [0.8, 0.2]], [[0, 1], [0.1, 0.9]]])
R = np.array([[5, 10], [-1, 2]])
BY_TRANSITION = np.repeat(R.T[:, :, None], 2, axis=2)
VALUES = pytest.approx([392.299107, 386.160714], abs=1e-5)


def archive(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


@pytest.mark.parametrize(
    ("probs", "rewards"),
    [
        (P.tolist(), R.tolist()),
        (P, BY_TRANSITION),
        ([*map(csr_matrix, P)], R),
        ([*map(csr_matrix, P)], [*map(csr_matrix, BY_TRANSITION)]),
    ],
)
def test_arrays_have_their_reference_values(probs, rewards):
    assert engine.solve(from_arrays(probs, rewards)).values == VALUES


def test_reward_by_state_is_paid_on_leaving_it():
    assert engine.solve(from_arrays(P, [3, 7], gamma=0)).values == pytest.approx([3, 7])


def test_arrays_take_names_starts_and_terminal_states(outcomes):
    named = {"states": ["in", "out"], "actions": ["wait", "go"]}
    problem = from_arrays(P, R, terminal=["out"], time_limit=5, name="door", **named)
    assert outcomes(problem)[1][0] == ("in", "go", "out", 1, 10, True)
    assert (problem.time_limit, problem.name) == (5, "door")
    assert from_arrays(P, R, start={0: 1, 1: 3}).model.start == pytest.approx([0.25, 0.75])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"P": P[0]}, "P must have the shape"),
        ({"P": [[[1]], [[1, 0]]]}, "P must be an array of numbers"),
        ({"P": None}, "P must be an array of real numbers"),
        ({"R": [1, 2, 3]}, "R must have the shape"),
        ({"P": P * [[1], [0.5]]}, "State 1, action 0: the probabilities sum to 0.5, not 1"),
        ({"R": R * np.nan}, "a reward must lie within"),
        ({"states": "aa"}, "2 different names"),
        ({"start": 2}, "There is no state '2'"),
        ({"terminal": [0, 1]}, "Every state is terminal"),
        ({"gamma": 2}, "gamma cannot be '2'"),
    ],
)
def test_wrong_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        from_arrays(**{"P": P, "R": R} | change)


def test_outcomes_make_the_same_problem_as_arrays():
    rows = ((s, a, t, P[a, s, t], R[s, a]) for a, s, t in np.ndindex(P.shape))
    assert engine.solve(from_outcomes(rows)).values == VALUES


def test_outcomes_may_end_the_episode_and_start_anywhere():
    rows = [((0, 0), "go", (0, 1), 1, 1), ((0, 1), "go", (0, 0), 1, 2, True)]
    assert engine.solve(from_outcomes(rows, gamma=1)).start_value == pytest.approx(3)
    assert engine.solve(from_outcomes(rows, start=(0, 1))).start_value == pytest.approx(2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "no outcomes"),
        ([("a", "go", "a", 1)], "Row 0: a row is"),
        ([("a", "go", "a", 1, None)], "Row 0: the reward must be a finite number"),
        ([("a", "go", "b", 1, 0), ("b", "go", "a", 0.9, 0)], "Row 1: State b, action go"),
    ],
)
def test_wrong_outcomes_are_refused(rows, message):
    with pytest.raises(InputError, match=message):
        from_outcomes(rows)


def test_archive_has_the_reference_values(read):
    assert engine.solve(read(archive(P=P, R=R))).values == VALUES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (archive(arr_0=P, arr_1=R), "there is no array P, only 'arr_0, arr_1'"),
        (archive(P=P.astype(object), R=R), "P must be a dense array of real numbers"),
        (archive(P=P * 2, R=R), "State 0, action 0: the probabilities sum to 2"),
        (archive(P=P, R=R)[:-30], "this archive cannot be read"),
    ],
    ids=["unnamed", "pickled", "sum", "cut short"],
)
def test_wrong_archive_is_refused(refusal, content, message):
    assert refusal(content).startswith(f"mine: {message}")


def test_archive_past_the_limit_is_refused_by_its_header(refusal):
    file = io.BytesIO()
    header = {"descr": "<f8", "fortran_order": False, "shape": (4, 10**6, 10**6)}
    with zipfile.ZipFile(file, "w") as members:
        for name in ("P.npy", "R.npy"):
            with members.open(name, "w") as member:
                np.lib.format.write_array_header_1_0(member, header)
    assert "P has 4,000,000,000,000 entries" in refusal(file.getvalue())
