"""A gain too small to show in a large value can still add up over very many moves."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.bellman import action_values, best_pairs, chances_of, first_of
from engine.dp.markov_chain import chain_values, follow
from engine.model import Model


def hidden_gains(model: Model, values: Floats, policy: Ints, gamma: float, margin: float) -> Ints:
    """A pair that beats the policy's by more than a margin in each state, or NONE.

    `values` are the policy's. Taking them out of the rewards (Ng, Harada and Russell, 1999) keeps
    every gain as it is, and leaves values so small that rounding hides nothing.
    """
    choices, owners, finite = model.choices, model.choices.owners(), np.isfinite(values)
    known = np.where(finite, values, 0)
    here, there = known[owners[model.outcome_pairs()]], known[model.next_state]
    potential = np.where(model.terminated, -here, gamma * (there - here) - (1 - gamma) * here)
    shaped = model._replace(reward=model.reward + potential)
    left = chain_values(follow(shaped, chances_of(choices, policy[finite])), gamma, np.inf).values
    terms = model.expectation(np.abs(model.reward) + np.abs(potential))
    noise = margin * (terms + terms[policy[owners]])
    gains = action_values(shaped, left, gamma) - left[owners] - noise
    gains[~(finite[owners] & np.isfinite(action_values(model, values, gamma)))] = 0
    return first_of(choices, best_pairs(choices, gains, 0) & (gains > 0))
