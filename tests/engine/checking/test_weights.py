import ast
import builtins
import pickle

import pytest

from engine.checking.child.instrument import RECORDER
from engine.checking.child.recorder import Recorder
from engine.checking.recorded import Recording
from engine.checking.weights import Entry, Reader, Selection

START = "import collections, copy, numpy as np\ns, a, t, r = 0, 1, 2, -1\n"
ARRAY = "Q = np.arange(6.0).reshape(3, 2)\n"
LISTS = "Q = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]]\n"
DICTS = "Q = {s: {a: 2.0 * s + a for a in (0, 1)} for s in range(3)}\n"
PAIRS = "Q = {(s, a): 2.0 * s + a for a in (0, 1) for s in range(3)}\n"
LOOP = "best = -np.inf\nfor v in Q[t]:\n    if v > best:\n        best = v\n"


@pytest.fixture
def record(monkeypatch):
    monkeypatch.setattr(builtins, RECORDER, None, raising=False)

    def run(source):
        recorder, variables = Recorder(), {}
        exec(compile(recorder.instrument(ast.parse(source), "x", source), "x", "exec"), variables)
        data = pickle.loads(pickle.dumps(recorder.recording()))
        return Recording(data), variables

    return run


def described(terms):
    def leaf(each):
        if type(each) is Selection:
            keys = [t.leaf.key for o in each.options for t in o if type(t.leaf) is Entry]
            return each.name, *sorted(keys)
        return each.key if type(each) is Entry else each.value

    return [(round(term.weight, 6), leaf(term.leaf)) for term in terms]


@pytest.mark.parametrize(
    ("before", "own", "best"),
    [
        (ARRAY, "Q[s, a]", "np.amax(Q[t, :])"),
        (ARRAY, "Q[s][a]", "Q.T[:, t].max()"),
        (ARRAY, "Q[s, a]", "Q.max(axis=1)[t]"),
        (ARRAY, "Q[s, a]", "float(np.max(Q[t, [0, 1]].copy()))"),
        (ARRAY + "row = Q[s]\n", "row[a]", "max(*Q[t])"),
        (ARRAY + LOOP, "Q[s, a]", "best"),
        (LISTS, "Q[s][a]", "max(Q[t])"),
        (LISTS, "Q[s][a]", "np.max(np.array(Q[t]))"),
        (DICTS, "Q[s][a]", "max(Q[t].values())"),
        (DICTS, "Q[s][a]", "max([v for _, v in Q[t].items()])"),
        (PAIRS, "Q[s, a]", "max(Q.get((t, b), 0) for b in (0, 1))"),
    ],
)
def test_q_learning_has_the_same_weights_however_it_is_written(before, own, best, record):
    recording, _ = record(f"{START}{before}{own} += 0.5 * (r + 0.9 * {best} - {own})")
    store = recording.stores[-1]
    terms = Reader(recording, [store.table]).terms((store.formula, ()), [store.table])
    expected = [(1, (0, 1)), (0.5, -1), (0.45, ("max", (2, 0), (2, 1))), (-0.5, (0, 1))]
    assert (store.key, store.old, store.new, described(terms)) == ((0, 1), 1, 2.25, expected)


def test_a_sweep_of_whole_arrays_is_read_entry_by_entry(record):
    model = "T = np.array([[[0.25, 0.75], [1, 0]]] * 2); R = np.ones((2, 2)); V = np.ones(2)\n"
    recording, _ = record(f"{START}{model}V = (R + 0.8 * T @ V).max(1)")
    store = recording.stores[-1]
    reader = Reader(recording, [store.table])
    first, _ = reader.written(store)
    ((_, best, *_),) = reader.terms(first.part, [store.table])
    assert [described(option) for option in best.options] == [
        [(1, 1), (0.2, (0,)), (0.6, (1,))],
        [(1, 1), (0.8, (0,)), (0, (1,))],
    ]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_recorded_code_gives_the_same_results_to_the_bit(record):
    source = f"""{START}
Q = np.linspace(0, 1, 6, dtype=np.float32).reshape(3, 2); N = collections.Counter(); order = [0, 0]
for k in range(9):
    N[k % 2] += 1
    Q[k % 3, a] += (r + 0.9 * Q[t].max() - Q[k % 3, a]) / N[k % 2]
    Q[..., 0] *= 0.7; Q[[0, 0], 1] -= 0.1; order[:] = (n for n in (N[0], -N[1]))
assert type(N[0]) is int and N[5] is 0
answer = Q.tobytes(), repr((copy.deepcopy(N), order, sum(Q[0]), max(N, key=N.get)))
"""
    plainly = {}
    exec(source, plainly)
    assert record(source)[1]["answer"] == plainly["answer"]
