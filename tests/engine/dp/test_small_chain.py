import numpy as np
import pytest

import engine
from engine.dp.bellman import one_hot
from engine.dp.finite_horizon import expectations_within
from engine.dp.small_chain import SmallChains
from engine.learners.policies import uniform_probs

pytestmark = pytest.mark.usefixtures("as_python")


@pytest.mark.parametrize("moves", [1, 2, 7, 100])
@pytest.mark.parametrize("name", ["world-4x3", "river-swim", "cliff", "short-corridor"])
def test_squaring_gives_what_following_each_move_does(name, moves):
    model, rng = engine.load(name).model, np.random.default_rng(0)
    choices, chains = model.choices, SmallChains(model, moves)
    policies = [] if name == "cliff" else [uniform_probs(choices)]
    offered = [choices.pairs_of(state) for state in np.flatnonzero(choices.nonterminal())]
    policies += [one_hot(choices, np.array([*map(rng.choice, offered)])) for _ in range(3)]
    for probs in policies:
        ours, theirs = chains.expectations(probs), expectations_within(model, probs, moves)
        assert ours[:3] == pytest.approx(theirs[:3], rel=1e-12, abs=1e-13)
        assert ours.cut_off == theirs.cut_off
        assert ours.visits == pytest.approx(theirs.visits, rel=1e-12, abs=1e-13)


def test_a_policy_that_reaches_too_many_states_is_declined():
    model = engine.load("cliff").model
    assert SmallChains(model, 100).expectations(uniform_probs(model.choices)) is None
