import gymnasium
import numpy as np
import pytest

import engine

LAKE = "gym:FrozenLake-v1"
BEST = 0.542026


@pytest.fixture(scope="module")
def solved():
    result = engine.solve(LAKE)
    return np.nan_to_num(result.q), result.values, result.policy.clip(0)


FORMS = {
    "actions": lambda q, v, pi: pi,
    "actions as floats": lambda q, v, pi: pi.astype(float),
    "actions on the map": lambda q, v, pi: pi.reshape(4, 4),
    "action names": lambda q, v, pi: [("left", "down", "right", "up")[a] for a in pi],
    "actions by state": lambda q, v, pi: dict(enumerate(pi)),
    "actions by cell": lambda q, v, pi: {divmod(s, 4): a for s, a in enumerate(pi)},
    "probabilities": lambda q, v, pi: np.eye(4)[pi],
    "probabilities by state": lambda q, v, pi: {s: {a: 1.0} for s, a in enumerate(pi)},
    "q": lambda q, v, pi: q.astype(np.float32),
    "q on the map": lambda q, v, pi: q.reshape(4, 4, 4),
    "q by state": lambda q, v, pi: dict(enumerate(q)),
    "q by pair": lambda q, v, pi: dict(np.ndenumerate(q)),
    "q by cell and action": lambda q, v, pi: dict(np.ndenumerate(q.reshape(4, 4, 4))),
    "values": lambda q, v, pi: v,
    "values on the map": lambda q, v, pi: v.reshape(4, 4),
    "values by state": lambda q, v, pi: dict(enumerate(v)),
}


@pytest.mark.parametrize("form", FORMS)
def test_optimum_in_any_form_is_graded_as_optimal(solved, form, tmp_path):
    table = FORMS[form](*solved)
    engine.save(table, tmp_path / "saved.json")
    (tmp_path / "printed.txt").write_text(repr(table))
    for given in (table, tmp_path / "saved.json", tmp_path / "printed.txt"):
        grade = engine.grade(LAKE, given)
        assert grade.policy_value == pytest.approx(BEST, abs=1e-6)
        assert grade.read_as == (form.split()[0] if form[0] in "qv" else "policy")
        assert grade.read_as == "policy" or grade.values.right


@pytest.mark.parametrize("delimiter", [" ", ",", ";", "\t"])
@pytest.mark.parametrize(
    "form", ["actions", "actions on the map", "q", "values", "values on the map"]
)
def test_array_saved_as_text_is_the_same_table(solved, form, delimiter, tmp_path):
    np.savetxt(tmp_path / "table.txt", FORMS[form](*solved), delimiter=delimiter)
    assert engine.grade(LAKE, tmp_path / "table.txt").policy_value == pytest.approx(BEST, abs=1e-6)


@pytest.mark.parametrize(
    ("header", "order", "labels"),
    [
        (",0,1,2,3", [0, 1, 2, 3], True),
        ("0,1,2,3", [0, 1, 2, 3], False),
        ("state,up,right,down,left", [3, 2, 1, 0], True),
        ("Q_up,Q_right,Q_down,Q_left", [3, 2, 1, 0], False),
    ],
)
def test_columns_of_a_q_table_go_by_their_headings(solved, tmp_path, header, order, labels):
    rows = [([s] if labels else []) + row for s, row in enumerate(solved[0][:, order].tolist())]
    (tmp_path / "q.csv").write_text("\n".join([header, *(",".join(map(str, r)) for r in rows)]))
    assert engine.grade(LAKE, tmp_path / "q.csv").values.error < 1e-9


def test_quoted_columns_in_any_order_and_with_others_are_found_by_name(solved, tmp_path):
    rows = [["up", "note", "right", "down", "left", "state"]]
    rows += [[q[3], 7, q[2], q[1], q[0], s] for s, q in enumerate(solved[0].tolist())]
    (tmp_path / "q.csv").write_text("\n".join(",".join(f'"{c}"' for c in row) for row in rows))
    assert engine.grade(LAKE, tmp_path / "q.csv").values.error < 1e-9


def test_states_are_not_taken_for_a_missing_column(tmp_path):
    rows = "".join(f"{state},0.1,0.2,0.3\n" for state in range(16))
    (tmp_path / "q.csv").write_text(f"state,left,down,right\n{rows}")
    with pytest.raises(engine.InputError, match="no column for up"):
        engine.grade(LAKE, tmp_path / "q.csv")


def test_nan_in_a_table_is_counted(solved):
    q = solved[0].copy()
    q[0, 1:] = np.nan
    assert engine.grade(LAKE, q).values.missing == 3


def test_even_probabilities_are_the_random_policy():
    even, random = np.full((16, 4), 0.25), engine.grade(LAKE, "random").policy_value
    assert engine.grade(LAKE, even).policy_value == pytest.approx(random)
    assert engine.solve(LAKE, "policy-evaluation", policy=even).start_value == pytest.approx(random)
    assert engine.grade(LAKE, even, holds="q").policy_value == 0


def test_blackjack_array_in_gymnasiums_shape_is_the_same_policy():
    hits = np.zeros((32, 11, 2), int)
    hits[:17] = 1
    expected = engine.grade("blackjack", "stick-on-17").policy_return
    assert engine.grade("blackjack", hits).policy_return == pytest.approx(expected)


@pytest.mark.parametrize(("shift", "limit"), [(80, BEST), (-80, 0)])
def test_values_that_no_policy_could_have_are_counted(solved, shift, limit):
    values = solved[1].copy()
    values[0] += shift
    check = engine.grade(LAKE, values).values
    assert (check.right, check.state, check.error) == (False, "0", pytest.approx(80, abs=0.6))
    assert (check.impossible.entries, check.impossible.limit) == (1, pytest.approx(limit, abs=1e-6))


def test_wrong_values_within_reach_of_some_policy_are_not_impossible(solved):
    check = engine.grade(LAKE, solved[1] * 0.9).values
    assert (check.right, check.impossible) == (False, None)


def test_table_of_another_shape_is_refused_with_both_shapes():
    with pytest.raises(engine.InputError, match=r"\(16, 4\). This has the shape \(64, 4\)"):
        engine.grade(LAKE, np.zeros((64, 4)))


def test_gymnasiums_table_is_a_problem_as_an_object_and_as_printed(tmp_path):
    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    (tmp_path / "p.txt").write_text(f"P = {table}")
    for problem in (table, tmp_path / "p.txt"):
        assert engine.solve(problem).start_value == pytest.approx(BEST, abs=1e-6)
