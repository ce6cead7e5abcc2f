"""The table `P` of a Gymnasium environment as a model, and how far it can be trusted."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.arrays import Floats
from engine.errors import InputError
from engine.model import Model, build_model, restrict
from engine.problems.gym_maker import Env
from engine.problems.gym_simulator import GymSimulator, first_id

_TRIAL_STARTS = 2000
_TRIAL_EPISODES, _TRIAL_MOVES = 20, 25


def read_outcomes(env: Env) -> Floats | None:
    """State, action, probability, next state, reward and terminated, as six rows.

    None if the environment has no table of the usual form, or one that does not fit its spaces.
    """
    from gymnasium.spaces import Discrete

    states, actions = env.observation_space, env.action_space
    if not (isinstance(states, Discrete) and isinstance(actions, Discrete)):
        return None
    try:
        entries = [
            (state, action, probability, following, reward, terminated)
            for state, by_action in _items(getattr(env.unwrapped, "P", ()))
            for action, outcomes in _items(by_action)
            for probability, following, reward, terminated in outcomes
        ]
        table = np.array(entries, np.float64).reshape(len(entries), 6).T
    except (TypeError, ValueError):
        return None
    table[[0, 3]] -= first_id(states)
    table[1] -= first_id(actions)
    fits = np.isin(table[0], range(states.n)).all() and np.isin(table[1], range(actions.n)).all()
    return table if entries and fits else None


def _items(table: Any) -> Iterable[tuple[Any, Any]]:
    return table.items() if isinstance(table, Mapping) else enumerate(table)


def stated_start(env: Env) -> Floats | None:
    """`isd` is the name that environments written for the older Gym use."""
    for name in ("initial_state_distrib", "isd"):
        if (chances := getattr(env.unwrapped, name, None)) is not None:
            return np.asarray(chances, np.float64)
    return None


def sampled_start(simulator: GymSimulator, states: int) -> Floats:
    rng = np.random.default_rng(0)
    starts = [simulator.reset(rng) for _ in range(_TRIAL_STARTS)]
    return np.bincount(starts, minlength=states) / _TRIAL_STARTS


def table_model(
    outcomes: Floats, start: Floats, state_names: Sequence[str], action_names: Sequence[str]
) -> Model:
    """A state is terminal only if every way into it ends the episode. In Taxi none is."""
    state, action, probability, next_state, reward, terminated = outcomes
    if not np.isfinite(next_state).all():
        raise InputError("its table has a next state that is not a number.")
    model = build_model(
        state_names,
        action_names,
        state=state,
        action=action,
        probability=probability,
        next_state=next_state,
        reward=reward,
        terminated=terminated,
        start=start,
    )
    final = np.zeros(len(state_names), np.bool_)
    final[model.next_state[model.terminated]] = True
    final[model.next_state[~model.terminated]] = False
    final[model.start > 0] = False
    return restrict(model, ~final[model.choices.owners()])


def follows_table(simulator: GymSimulator, model: Model) -> bool:
    """Whether a few random episodes do nothing that the table rules out."""
    rng = np.random.default_rng(0)
    for _ in range(_TRIAL_EPISODES):
        state = simulator.reset(rng)
        if not model.start[state]:
            return False
        for _ in range(_TRIAL_MOVES):
            offered = model.choices.pairs_of(state)
            pair = offered[rng.integers(len(offered))]
            state, reward, terminated, truncated = simulator.step(pair, rng)
            if not any(
                model.terminated[outcome] == terminated
                and (terminated or model.next_state[outcome] == state)
                and abs(model.reward[outcome] - reward) <= 1e-6 * max(1, abs(reward))
                for outcome in model.outcomes_of(pair)
            ):
                return False
            if terminated or truncated:
                break
    return True
