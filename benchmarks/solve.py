"""`engine.solve` beside other solvers, each by its best method and checked to the same error."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from timeit import repeat
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array

import engine
from benchmarks import models
from benchmarks.figure import Figure
from benchmarks.peers import ask
from engine.arrays import Floats
from engine.dp.threads import cores
from engine.model import Model
from engine.problem import Problem

ERROR = 1e-6
_PATIENCE = 0.5
"""Seconds for which each way is repeated."""


class Way(NamedTuple):
    peer: str
    settings: dict[str, Any]

    def __str__(self) -> str:
        return " ".join([self.peer, *(f"{key}={value}" for key, value in self.settings.items())])


VALUE_ITERATION = [Way("quantecon", {"method": "vi"})]
POLICY_ITERATION = [Way("quantecon", {"method": "pi"})]
MODIFIED = [
    *(Way("quantecon", {"method": "mpi", "k": k}) for k in (5, 20, 100)),
    *(
        Way("mdpsolver", {"parIterLim": limit, "update": update, "parallel": False})
        for limit, update in ((10, "standard"), (100, "standard"), (20, "gs"))
    ),
]
DISCOUNTED = POLICY_ITERATION + MODIFIED
STORM_SWEEPS = [
    Way("storm", {"method": method})
    for method in ("value_iteration", "topological", "optimistic_value_iteration")
]
UNDISCOUNTED = [*STORM_SWEEPS, Way("storm", {"method": "policy_iteration"})]


class Race(NamedTuple):
    name: str
    make: Callable[[], Problem]
    ways: Sequence[Way]
    gamma: float = 0.99
    target: float = 2
    """On one core: twice as fast, or the lead that release 0.2.0 had if that is more."""
    algo: str = "fastest"


def _grid(size: int) -> Callable[[], Problem]:
    return partial(engine.load, "grid", size=size)


def races() -> Iterator[Race]:
    """Exact methods sit out where they take minutes: the large grids, random models, the track."""
    yield Race("100×100 grid", _grid(100), DISCOUNTED, target=2.7)
    yield Race("300×300 grid", _grid(300), MODIFIED, target=14.5)
    yield Race("1,000×1,000 grid", _grid(1000), MODIFIED[1:2], target=13.8)
    yield Race("vi, 150×150 grid", _grid(150), VALUE_ITERATION, target=1.2, algo="vi")
    yield Race("pi, 150×150 grid", _grid(150), POLICY_ITERATION, algo="pi")
    yield Race("queue of 5,000", models.queue, DISCOUNTED, gamma=0.999, target=2.7)
    yield Race("forest of 50,000", models.forest, DISCOUNTED)
    yield Race("inventory of 1,000", models.inventory, DISCOUNTED)
    yield Race("120×120 lake", models.lake, DISCOUNTED)
    yield Race("random, 10 actions × 10 outcomes", models.random_problem, MODIFIED)
    yield Race("random, 4 × 3", partial(models.random_problem, 100_000, 4, 3), MODIFIED)
    yield Race("gambler to 1,000", partial(engine.load, "gambler", goal=1000), UNDISCOUNTED, 1)
    if samples := os.environ.get("MDP_TUI_SAMPLES"):
        track = Path(samples, "track", "barto-big.track")
        yield Race("Barto's big track", partial(engine.load, track), STORM_SWEEPS, 1, 2.6)


def measure() -> Iterator[Figure]:
    yield from map(run, races())
    if cores() > 1:
        yield from gains_from_cores()


def gains_from_cores() -> Iterator[Figure]:
    """Yields our own time on one core, divided by that on all."""
    grid = engine.load("grid", size=1000)
    for name, solve in {
        "30 sweeps of vi, 1,000×1,000": partial(engine.solve, grid, "vi", sweeps=30),
        "1,000×1,000 grid": partial(engine.solve, grid),
        "random, 500,000 × 4 × 3": partial(engine.solve, models.random_problem(500_000, 4, 3)),
    }.items():
        with _on_one_core():
            values, alone = solve().values, min(repeat(solve, number=1, repeat=2))
        if not np.array_equal(solve().values, values):
            raise RuntimeError(f"Threads changed the values: {name}.")
        shared = min(repeat(solve, number=1, repeat=2))
        detail = f"{shared:.3g} s; on one, {alone:.3g} s"
        yield Figure(f"{cores()} cores: {name}", alone / shared, "×", detail)


@contextmanager
def _on_one_core() -> Iterator[None]:
    """Holds this process, and the peers that it starts, to one core. It needs Linux."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def time_ours(race: Race, problem: Problem) -> tuple[float, Floats]:
    """Returns the best time of the whole call, and the values."""
    times: list[float] = []
    while len(times) < 3 or (len(times) < 20 and sum(times) < _PATIENCE):
        # Value iteration gets the θ that QuantEcon derives from the same error.
        theta = {"theta": ERROR * (1 - race.gamma) / race.gamma} if race.algo == "vi" else {}
        began = perf_counter()
        result = engine.solve(problem, race.algo, gamma=race.gamma, **theta)
        times.append(perf_counter() - began)
    return min(times), result.values


def run(race: Race) -> Figure:
    problem = race.make()
    optimum = engine.solve(problem, gamma=race.gamma, theta=1e-13).values
    with _on_one_core():
        ours, values = time_ours(race, problem)
        seconds, way = min(_time_peers(race, problem.model, optimum), key=lambda entry: entry[0])
    if (error := np.abs(values - optimum).max()) > ERROR:
        raise RuntimeError(f"Our error on the {race.name} is {error:g}.")
    detail = f"ours {ours:.3g} s; {way} {seconds:.3g} s"
    return Figure(race.name, seconds / ours, "×", detail, at_least=race.target)


def _time_peers(race: Race, model: Model, optimum: Floats) -> Iterator[tuple[float, Way]]:
    """Yields the time of each way that is accurate."""
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "model.npz", **_for_peers(model, optimum))
        question = {"path": str(path), "gamma": race.gamma, "error": ERROR, "patience": _PATIENCE}
        for peer in dict.fromkeys(way.peer for way in race.ways):
            own = [way for way in race.ways if way.peer == peer]
            answers = ask(peer, "solve", peer=peer, ways=[way.settings for way in own], **question)
            for way, (seconds, error) in zip(own, answers, strict=True):
                if error <= ERROR:
                    yield seconds, way


def _for_peers(model: Model, optimum: Floats) -> dict[str, Any]:
    """Returns a sparse matrix with a row for each pair. Terminal states get one that stays."""
    choices = model.choices
    following, size = model.next_state, choices.states
    terminal = np.flatnonzero(~choices.nonterminal())
    if choices.nonterminal()[following[model.terminated]].any():  # Peers need a state to end in.
        following = np.where(model.terminated, size, following)
        terminal, optimum, size = np.append(terminal, size), np.append(optimum, 0), size + 1
    states = np.append(choices.state_of_pair(), terminal)
    order = np.argsort(states, kind="stable")
    rows = np.append(model.outcome_pairs(), choices.pairs + np.arange(len(terminal)))
    probabilities = np.append(model.probability, np.ones(len(terminal)))
    entries = (probabilities, (rows, np.append(following, terminal)))
    matrix = coo_array(entries, (len(states), size)).tocsr()[order]
    matrix.sort_indices()
    return {
        "first_pair": np.searchsorted(states[order], np.arange(size + 1)),
        "first": matrix.indptr.astype(np.int32),
        "next": matrix.indices.astype(np.int32),
        "probability": matrix.data,
        "reward": np.append(model.expectation(model.reward), np.zeros(len(terminal)))[order],
        "terminal": terminal,
        "optimum": optimum,
    }
