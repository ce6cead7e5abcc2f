"""Where a learner's two policies come from: the one it follows, and the one it learns about."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.learners.agent import EPSILON_GREEDY, FROM_PROBS, Behaviour
from engine.learners.schedule import ZERO, Rate
from engine.model import StateActions
from engine.settings import Setting, Values

EPSILON = Setting("epsilon", Rate(), "1..0.02", "The probability ε of a random action.")


class Policies(NamedTuple):
    behaviour: Behaviour
    target: Floats
    """The probability of each pair. Empty for the policy that is greedy in Q."""


class PolicySource(NamedTuple):
    """Makes the policies at the start of a run."""

    make: Callable[[StateActions, Values, Floats | None], Policies]
    """Its last argument is the policy that the user gave, if it `evaluates` one."""
    settings: tuple[Setting, ...] = ()
    evaluates: bool = False


def on_policy(probs: Floats) -> Policies:
    """Returns one array as both policies, so that a rule that changes one changes the other."""
    return Policies(Behaviour(FROM_PROBS, ZERO, probs), probs)


def _exploring(choices: StateActions, settings: Values, given: Floats | None) -> Policies:
    return Policies(Behaviour(EPSILON_GREEDY, settings["epsilon"], np.zeros(0)), np.zeros(0))


def _given(choices: StateActions, settings: Values, given: Floats | None) -> Policies:
    assert given is not None
    return on_policy(given)


def _uniform(choices: StateActions, settings: Values, given: Floats | None) -> Policies:
    return on_policy(1 / np.diff(choices.first_pair)[choices.state_of_pair()])


GREEDY_POLICY = PolicySource(_exploring, (EPSILON,))
"""The learner explores, estimates Q, and ends with the greedy policy."""
GIVEN_POLICY = PolicySource(_given, evaluates=True)
"""The learner follows the user's policy, and estimates its V."""
OWN_POLICY = PolicySource(_uniform)
"""The learner follows `agent.target_policy`, which starts uniform and which its rule rewrites."""
