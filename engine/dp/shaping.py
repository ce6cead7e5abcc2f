"""A gain too small to show in a large value can still add up over very many moves."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.bellman import action_values, best_pairs, first_of, one_hot
from engine.dp.markov_chain import chain_values, induced_chain
from engine.model import Model


def improve_by_shaping(
    model: Model, values: Floats, policy: Ints, gamma: float, margin: float
) -> Ints:
    """A pair that beats the policy's by more than a margin in each state, or NONE.

    `values` are the policy's. Taking them out of the rewards (Ng, Harada and Russell, 1999) keeps
    every gain as it is, and leaves values so small that rounding hides nothing.
    """
    choices, state_of_pair, finite = (
        model.choices,
        model.choices.state_of_pair(),
        np.isfinite(values),
    )
    known = np.where(finite, values, 0)
    here, there = known[state_of_pair[model.outcome_pairs()]], known[model.next_state]
    potential = np.where(model.terminated, -here, gamma * (there - here) - (1 - gamma) * here)
    shaped = model._replace(reward=model.reward + potential)
    left = chain_values(
        induced_chain(shaped, one_hot(choices, policy[finite])), gamma, np.inf
    ).values
    terms = model.expectation(np.abs(model.reward) + np.abs(potential))
    noise = margin * (terms + terms[policy[state_of_pair]])
    gains = action_values(shaped, left, gamma) - left[state_of_pair] - noise
    gains[~(finite[state_of_pair] & np.isfinite(action_values(model, values, gamma)))] = 0
    return first_of(choices, best_pairs(choices, gains, 0) & (gains > 0))
