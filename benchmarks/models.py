"""Families of models to time solvers on, each of a different structure."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from scipy.stats import poisson

import engine
from engine.model import build_model
from engine.problem import Names, Problem, tabular


def _problem(states: int, actions: int, **outcomes: object) -> Problem:
    names = {"state_names": Names(states), "action_names": Names(actions)}
    return tabular(build_model(**names, **outcomes, start=np.ones(states)), **names)


def random_problem(states: int = 10_000, actions: int = 10, outcomes: int = 10) -> Problem:
    """Any state may follow any other, so it mixes in a few moves."""
    rng = np.random.default_rng(0)
    state, action, _ = np.indices((states, actions, outcomes))
    return _problem(
        states,
        actions,
        state=state,
        action=action,
        probability=rng.dirichlet(np.ones(outcomes), (states, actions)),
        next_state=rng.integers(states, size=state.shape),
        reward=rng.random((states, actions, 1)),
    )


def queue(states: int = 5000) -> Problem:
    """Choose a rate of service, at a cost. The queue changes by one, so it mixes slowly."""
    state, action, change = np.indices((states, 4, 3))
    arrival, service = 0.4, 0.3 + 0.08 * action
    return _problem(
        states,
        4,
        state=state,
        action=action,
        probability=np.choose(change, [service, 1 - arrival - service, arrival]),
        next_state=np.clip(state + change - 1, 0, states - 1),
        reward=-0.1 * state - action**2.0,
    )


def forest(states: int = 50_000) -> Problem:
    """Wait or cut. A fire, or cutting, leads back to the first state from anywhere."""
    state, action, fire = np.indices((states, 2, 2))
    oldest = state == states - 1
    return _problem(
        states,
        2,
        state=state,
        action=action,
        probability=np.where(action == 1, fire, np.where(fire, 0.1, 0.9)),
        next_state=np.where(fire, 0, np.minimum(state + 1, states - 1)),
        reward=np.where(action == 1, (state > 0) * 1.0 + oldest, 4.0 * oldest),
    )


def inventory(states: int = 1000) -> Problem:
    """Order up to 19 units against a Poisson demand."""
    state, order, demand = np.indices((states, 20, 25))
    stock = np.minimum(state + order, states - 1)
    return _problem(
        states,
        20,
        state=state,
        action=order,
        probability=poisson.pmf(demand, 8) / poisson.cdf(24, 8),
        next_state=np.maximum(stock - demand, 0),
        reward=5.0 * np.minimum(stock, demand) - 2 * order - 3 * (order > 0) - 0.05 * stock,
    )


def write_lake(path: Path, size: int) -> Path:
    path.write_text("\n".join(generate_random_map(size, 0.8, seed=1)))
    return path


def lake(size: int = 120) -> Problem:
    with TemporaryDirectory() as folder:
        return engine.load(write_lake(Path(folder) / "lake.txt", size))
