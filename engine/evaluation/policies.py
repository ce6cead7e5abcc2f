"""Policies by name or from a file, as the probability of every pair."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import NONE, Floats, Ints
from engine.dp.bellman import first_of, one_hot
from engine.errors import InputError, unknown
from engine.evaluation.evaluator import evaluator_for
from engine.files import Source, looks_like_path, typed_path
from engine.formats.policy_csv import read_policy
from engine.model import StateActions
from engine.problem import Problem


def policy_names(problem: Problem) -> list[str]:
    return ["random", *(["optimal"] if problem.make_model else []), *problem.policies]


def locate_policy(text: str, folder: Path = Path()) -> Source:
    """Reads the file, if there is one or the text looks like a path. Otherwise it is a name."""
    path = folder / typed_path(text)
    return Source.read(path) if path.is_file() or looks_like_path(text) else Source(text)


def policy_probs_of(source: Source, problem: Problem, gamma: float) -> Floats:
    choices, name = problem.choices, source.name.lower()
    if source.content is not None:
        return completed_probs(choices, read_policy(source, problem))
    if name == "random":
        return 1 / np.diff(choices.first_pair)[choices.state_of_pair()]
    if name == "optimal":
        if not problem.make_model:
            raise InputError(f"{problem.name} has no table, so its optimal policy is not known.")
        return one_hot(choices, evaluator_for(problem).optimum(gamma).policy)
    if name not in problem.policies:
        raise unknown("policy or policy file", source.name, policy_names(problem))
    return problem.policies[name]()


def probs_of_actions(problem: Problem, actions: ArrayLike) -> Floats:
    """Reads the number of each state's action. Those of terminal states are ignored."""
    choices, chosen = problem.choices, np.asarray(actions)
    if chosen.shape != (choices.states,) or chosen.dtype.kind not in "iuf":
        raise InputError(f"A policy needs one action number for each of {choices.states:,} states.")
    taken = choices.action == chosen[choices.state_of_pair()]
    if (missing := choices.nonterminal() & (first_of(choices, taken) == NONE)).any():
        state = int(missing.argmax())
        name = problem.state_names[state]
        raise InputError(f"State {name} does not offer the action {chosen[state]}.")
    return np.where(taken, 1.0, 0.0)


def completed_probs(choices: StateActions, policy: Ints) -> Floats:
    """Returns the probability of every pair, taking the first action where a policy has none."""
    silent = (policy == NONE) & choices.nonterminal()
    return one_hot(choices, np.where(silent, choices.first_pair[:-1], policy))
