"""Potential-based shaping, to find advantages that are too small to show in a large value."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.bellman import action_values, best_pairs, first_of, one_hot
from engine.dp.markov_chain import chain_values, induced_chain
from engine.model import Model


def improve_by_shaping(
    model: Model, values: Floats, policy: Ints, gamma: float, margin: float
) -> Ints:
    """Returns, for each state, a pair that beats the policy's by more than a margin, or NONE.

    `values` are the policy's. Using them as a potential (Ng, Harada and Russell, 1999) leaves
    every advantage as it is, and makes the values so small that rounding hides none.
    """
    choices, finite = model.choices, np.isfinite(values)
    state_of_pair = choices.state_of_pair()
    potential = np.where(finite, values, 0)
    here, there = potential[state_of_pair[model.outcome_pairs()]], potential[model.next_state]
    shaping = np.where(model.terminated, -here, gamma * (there - here) - (1 - gamma) * here)
    shaped = model._replace(reward=model.reward + shaping)
    chain = induced_chain(shaped, one_hot(choices, policy[finite]))
    shaped_values = chain_values(chain, gamma, np.inf).values
    terms = model.expectation(np.abs(model.reward) + np.abs(shaping))
    noise = margin * (terms + terms[policy[state_of_pair]])
    advantages = action_values(shaped, shaped_values, gamma) - shaped_values[state_of_pair] - noise
    advantages[~(finite[state_of_pair] & np.isfinite(action_values(model, values, gamma)))] = 0
    return first_of(choices, best_pairs(choices, advantages, 0) & (advantages > 0))
