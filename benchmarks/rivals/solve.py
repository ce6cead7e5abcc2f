"""Times a peer's solver on a saved model, once for each way of setting it. Runs in its Python.

Turning the model into the peer's own form is not timed, and neither is compiling.
"""

import json
import sys
from itertools import pairwise
from time import perf_counter

import numpy as np


def _rows(model, *columns):
    """Each column as lists, by state and then by action."""
    actions, bounds = int(model["actions"]), list(pairwise(model["first"].tolist()))
    for column in columns:
        entries = model[column].tolist()
        by_pair = [entries[first:stop] for first, stop in bounds]
        yield [by_pair[pair : pair + actions] for pair in range(0, len(by_pair), actions)]


def quantecon(model, gamma, error):
    from quantecon.markov import DiscreteDP
    from scipy.sparse import csr_matrix

    states, pairs = len(model["optimum"]), np.arange(len(model["reward"]))
    moves = csr_matrix((model["chance"], model["next"], model["first"]), (len(pairs), states))
    process = DiscreteDP(model["reward"], moves, gamma, *np.divmod(pairs, model["actions"]))
    process.solve("mpi", max_iter=1, k=1)

    def prepare(way):
        # Its values are within ε/2 of the optimum.
        return lambda: process.solve(epsilon=2 * error, max_iter=100_000, **way).v

    return prepare


def mdpsolver(model, gamma, error):
    import mdpsolver

    probs, following = _rows(model, "chance", "next")
    rewards = model["reward"].reshape(len(probs), -1).tolist()

    def prepare(way):
        # A solver that is used again starts from its last answer.
        solver = mdpsolver.model()
        solver.mdp(gamma, rewards, tranMatProbs=probs, tranMatColumns=following)

        def solve():
            solver.solve(tolerance=error, makeFinalCheck=False, **way)
            return solver.getValueVector()

        return solve

    return prepare


def bettermdptools(model, gamma, error):
    from bettermdptools.algorithms.planner import Planner

    probs, following = _rows(model, "chance", "next")
    rewards = model["reward"].reshape(len(probs), -1).tolist()
    table = {
        state: {
            action: [(p, there, reward, False) for p, there in zip(ps, theres, strict=True)]
            for action, (ps, theres, reward) in enumerate(zip(*offered, strict=True))
        }
        for state, offered in enumerate(zip(probs, following, rewards, strict=True))
    }

    def prepare(way):
        method, theta = getattr(Planner(table), way["method"]), error * (1 - gamma) / gamma
        return lambda: method(gamma, n_iters=3000, theta=theta, dtype=np.float64)[0]

    return prepare


def main(peer, path, gamma, error, ways, patience):
    model = dict(np.load(path))
    prepare = {f.__name__: f for f in (quantecon, mdpsolver, bettermdptools)}[peer]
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
