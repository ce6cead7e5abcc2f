"""Times a peer's solver on a saved model, once for each way of setting it. Runs in its Python.

Turning the model into the peer's own form is not timed, and neither is compiling.
"""

import json
import sys
from itertools import pairwise
from time import perf_counter

import numpy as np


def _split(entries, firsts):
    return [entries[first:stop] for first, stop in pairwise(firsts.tolist())]


def _rows(model, column):
    """Returns a column as lists, by state and then by action."""
    return _split(_split(model[column].tolist(), model["first"]), model["first_pair"])


def quantecon(model, gamma, error):
    from quantecon.markov import DiscreteDP
    from scipy.sparse import csr_matrix

    states, pairs = len(model["optimum"]), len(model["reward"])
    state = np.repeat(np.arange(states), np.diff(model["first_pair"]))
    action = np.arange(pairs) - model["first_pair"][state]
    moves = csr_matrix((model["probability"], model["next"], model["first"]), (pairs, states))
    process = DiscreteDP(model["reward"], moves, gamma, state, action)
    process.solve("mpi", max_iter=1, k=1)

    def prepare(way):
        # Its values are within ε/2 of the optimum.
        # Its policy iteration may swap tied actions for ever, so it stops once they are accurate.
        most = _enough_iterations(process, model, error) if way["method"] == "pi" else 100_000
        return lambda: process.solve(epsilon=2 * error, max_iter=most, **way).v

    return prepare


_enough = {}


def _enough_iterations(process, model, error):
    if "pi" not in _enough:
        values, count = process.s_wise_max(process.R), 0
        while count == 0 or np.abs(values - model["optimum"]).max() > error:
            values, count = process.evaluate_policy(process.compute_greedy(values)), count + 1
        _enough["pi"] = count
    return _enough["pi"]


def mdpsolver(model, gamma, error):
    import mdpsolver

    probs, following = _rows(model, "probability"), _rows(model, "next")
    rewards = _split(model["reward"].tolist(), model["first_pair"])

    def prepare(way):
        # A solver that is used again starts from its last answer.
        solver = mdpsolver.model()
        solver.mdp(gamma, rewards, tranMatProbs=probs, tranMatColumns=following)

        def solve():
            solver.solve(tolerance=error, makeFinalCheck=False, **way)
            return solver.getValueVector()

        return solve

    return prepare


def storm(model, gamma, error):
    """For γ = 1, where rewards are all gains or all costs."""
    import stormpy
    from stormpy import datastructures, environments, models

    states, pairs = len(model["optimum"]), len(model["reward"])
    builder = datastructures.SparseMatrixBuilder[float](
        rows=pairs, columns=states, has_custom_row_grouping=True, row_groups=states
    )
    rows = np.repeat(np.arange(pairs), np.diff(model["first"]))
    columns = (rows, model["next"], model["probability"], model["first_pair"][:-1])
    builder.add_next_values(*(column.tolist() for column in columns))
    labels = models.StateLabeling(states)
    labels.add_label("end")
    for state in model["terminal"].tolist():
        labels.add_label_to_state("end", state)
    sign = -1 if model["reward"].min() < 0 else 1
    rewards = models.SparseRewardModel[float](None, (sign * model["reward"] + 0.0).tolist())
    mdp = models.SparseMdp[float](
        models.SparseModelComponents[float](builder.build(), labels, {"": rewards})
    )
    question = stormpy.parse_property(f'R{"min" if sign < 0 else "max"}=? [F "end"]')

    def prepare(way):
        environment = stormpy.Environment()
        solver = environment.solver().min_max()
        solver.method = getattr(environments.MinMaxMethod, way["method"].upper())
        solver.precision = stormpy.Rational(error / 100)

        def solve():
            result = stormpy.model_checking(mdp, question, environment=environment)
            return sign * np.array(result.get_finite_value_vector())

        return solve

    return prepare


def main(peer, path, gamma, error, ways, patience):
    model = dict(np.load(path))
    prepare = {f.__name__: f for f in (quantecon, mdpsolver, storm)}[peer]
    prepare = prepare(model, gamma, error)
    for way in ways:
        times = []
        while len(times) < 5 and sum(times) < patience:
            solve, began = prepare(way), perf_counter()
            values = solve()
            times.append(perf_counter() - began)
        yield min(times), float(np.abs(np.array(values) - model["optimum"]).max())


if __name__ == "__main__":
    print(json.dumps(list(main(**json.loads(sys.argv[1])))))
