"""`solve` beside other solvers, all at γ = 0.99 and all checked to the same error.

Each peer tries every one of its `WAYS` on the smallest grid and on the random model. Only the
quickest ways go on to the larger grids, where the others would take many minutes.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

import engine
from benchmarks.figure import Figure
from benchmarks.peers import ask
from engine.arrays import Floats
from engine.model import Model, build_model
from engine.problem import Names, Problem, tabular

GAMMA, ERROR = 0.99, 1e-6
GRID_TARGETS = {100: 3.5, 300: 5, 1000: 15}
KEPT = {"bettermdptools": (1, 1, 0), "quantecon": (7, 7, 2), "mdpsolver": (13, 3, 1)}
"""How many of its ways each peer takes to each grid."""


class Way(NamedTuple):
    peer: str
    settings: dict[str, Any]

    def __str__(self) -> str:
        return " ".join([self.peer, *(f"{key}={value}" for key, value in self.settings.items())])


WAYS = (
    Way("bettermdptools", {"method": "value_iteration_vectorized"}),
    Way("quantecon", {"method": "vi"}),
    *(Way("quantecon", {"method": "mpi", "k": k}) for k in (3, 5, 10, 20, 50, 100)),
    Way("mdpsolver", {"algorithm": "vi"}),
    *(
        Way("mdpsolver", {"parIterLim": limit, "update": update, "parallel": parallel})
        for limit in (5, 10, 20, 100)
        for update, parallel in (("standard", True), ("standard", False), ("gs", False))
    ),
)


def measure() -> Iterator[Figure]:
    ways: Sequence[Way] = WAYS
    for stage, (size, target) in enumerate(GRID_TARGETS.items()):
        ways = [
            way
            for peer, kept in KEPT.items()
            for way in [own for own in ways if own.peer == peer][: kept[stage]]
        ]
        figures, ways = _race(f"{size}×{size} grid", engine.load("grid", size=size), ways, target)
        yield from figures
    yield from _race("random model", random_problem(), WAYS, 1.5)[0]


def random_problem(states: int = 10_000, actions: int = 10, outcomes: int = 10) -> Problem:
    rng = np.random.default_rng(0)
    state, action, _ = np.indices((states, actions, outcomes))
    names = {"state_names": Names(states), "action_names": Names(actions)}
    model = build_model(
        **names,
        state=state,
        action=action,
        probability=rng.dirichlet(np.ones(outcomes), (states, actions)),
        next_state=rng.integers(states, size=state.shape),
        reward=rng.random((states, actions, 1)),
        start=np.ones(states),
    )
    return tabular(model, **names)


def _race(
    name: str, problem: Problem, ways: Sequence[Way], target: float
) -> tuple[list[Figure], list[Way]]:
    """A figure for each peer at its best, and the ways that were accurate, quickest first."""
    optimum = engine.solve(problem, gamma=GAMMA, theta=1e-12).values
    times = []
    while len(times) < 3 or (len(times) < 20 and sum(times) < 1):
        result = engine.solve(problem, gamma=GAMMA)
        times.append(result.seconds)
    if (error := np.abs(result.values - optimum).max()) > ERROR:
        raise RuntimeError(f"Our error on the {name} is {error:g}.")
    timed = sorted(_time_peers(problem.model, optimum, ways), key=lambda entry: entry[0])
    ours, figures = min(times), {}
    for seconds, way in timed:
        figures[way.peer] = figures.get(way.peer) or Figure(
            f"{name}, against {way.peer}",
            seconds / ours,
            "×",
            f"ours {ours:.3g} s; {way} {seconds:.3g} s",
            at_least=target,
        )
    return list(figures.values()), [way for _, way in timed]


def _time_peers(model: Model, optimum: Floats, ways: Sequence[Way]) -> Iterator[tuple[float, Way]]:
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "model.npz", optimum=optimum, **_for_peers(model))
        question = {"path": str(path), "gamma": GAMMA, "error": ERROR, "patience": 0.5}
        for peer in dict.fromkeys(way.peer for way in ways):
            own = [way for way in ways if way.peer == peer]
            answers = ask(peer, "solve", peer=peer, ways=[way.settings for way in own], **question)
            for way, (seconds, error) in zip(own, answers, strict=True):
                if error <= ERROR:
                    yield seconds, way


def _for_peers(model: Model) -> dict[str, Any]:
    """Every state offers every action, and a terminal one stays put for nothing."""
    choices = model.choices
    actions = int(choices.action.max()) + 1
    row_of = choices.state_of_pair() * actions + choices.action
    idle = np.flatnonzero(np.repeat(~choices.nonterminal(), actions))
    rows = np.append(row_of[model.outcome_pairs()], idle)
    columns = np.append(model.next_state, idle // actions)
    probs = np.append(model.probability, np.ones(len(idle)))
    moves = coo_array((probs, (rows, columns))).tocsr()
    reward = np.zeros(choices.states * actions)
    reward[row_of] = model.expectation(model.reward)
    return {
        "actions": actions,
        "first": moves.indptr.astype(np.int32),
        "next": moves.indices.astype(np.int32),
        "chance": moves.data,
        "reward": reward,
    }
