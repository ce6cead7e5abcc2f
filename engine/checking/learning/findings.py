"""What a judge can find: a fault with the right update for it, or a reason for doubt."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from engine.checking.child.names import SETTINGS, is_named
from engine.checking.learning.updates import RecordedLearner, Update

OVERSHOOTS = "Its step size is above 1, so the estimate overshoots its target."
STEP_ALONE = "It stores the step alone, without the old estimate. Add that, or write +=."
SKIPS = "It skips the update of some of its moves."


class Terms(NamedTuple):
    """The terms of old + α × (reward + γ × next value − old). An ending has no next value."""

    alpha: float
    reward: float
    gamma: float = 0.0
    next_value: float | None = None

    def applied_to(self, old: float) -> float:
        ahead = 0.0 if self.next_value is None else self.gamma * self.next_value
        return old + self.alpha * (self.reward + ahead - old)


class Fault(NamedTuple):
    cause: str
    updates: Sequence[Update]
    right: Callable[[Update], Terms | None] = lambda update: None
    """The right update in place of a wrong one, where that is known."""
    text: str = ""
    """In place of the cause's usual sentence."""
    site: int | None = None
    """The statement at fault, if it is not the update."""


class Doubt(NamedTuple):
    reason: str
    is_short: bool = False
    """Whether it is only that too little was seen."""


class Rule(NamedTuple):
    """The algorithm and the γ of updates that were found to be right."""

    algo: str
    title: str
    gamma: float
    also: tuple[str, ...] = ()
    """Other algorithms that would have made just the same updates."""
    unchecked: tuple[str, ...] = ()
    """The parts of the updates that were taken on trust."""
    notes: tuple[str, ...] = ()


def _variables(learner: RecordedLearner) -> dict[str, float]:
    """Returns the numbers from 0 to 1 in scope of the updates, by their dotted names."""
    scopes = learner.recording.settings.items()
    return {n: v for (_, table), each in scopes if table in learner.tables for n, v in each.items()}


def _in_scope(learner: RecordedLearner) -> list[tuple[str, float]]:
    return [(name.rpartition(".")[2], value) for name, value in _variables(learner).items()]


def named(learner: RecordedLearner, setting: str, given: float | None = None) -> dict[str, float]:
    """Returns the variables in scope of the updates that have a usual name of a setting."""
    found = {name: v for name, v in _in_scope(learner) if is_named(name, SETTINGS[setting])}
    return found or ({} if given is None else {setting: given})


def unused_discount(learner: RecordedLearner, given: float | None) -> float | None:
    """Returns a γ below 1 that the code multiplies nothing by, unless a 1 stands in its place.

    A γ that its function names, or that its object has, is this learner's, whatever others do.
    """
    recording, variables = learner.recording, named(learner, "gamma", given)
    formula = _formula(learner)
    ones = {name for name, value in _in_scope(learner) if value == 1}
    statement = recording.statements[learner.updates[0].store.site]
    function = recording.code_of(statement) if statement.function else ""
    has_attribute = any(f"self.{name}" in _variables(learner) for name in variables)
    if uses_of_gamma(learner):
        code = formula
    elif has_attribute or variables.keys() & set(re.findall(r"\w+", function)):
        code = function
    else:
        code = re.sub("#.*", "", recording.code)
    if _multiplies(formula, ones) or _multiplies(code, variables):
        return None
    return None if (gamma := max(variables.values(), default=1)) == 1 else gamma


def uses_of_gamma(learner: RecordedLearner) -> int:
    """Returns how often the statements that work out an update name γ."""
    return sum(is_named(word, SETTINGS["gamma"]) for word in re.findall(r"\w+", _formula(learner)))


def _formula(learner: RecordedLearner) -> str:
    sites = {site for update in learner.updates[:50] for site in update.sites if site >= 0}
    return "\n".join(learner.recording.site(site).statement for site in sites)


def _multiplies(code: str, names: Iterable[str]) -> bool:
    words = (name.split("__")[-1] for name in names)  # `self.__gamma` is `_Agent__gamma`.
    use = r"\*=?\s*\(?[\w.]*\b_*{0}\b|\b_*{0}\)?\s*\*|pow(er)?\([\w.]*{0}"
    return any(re.search(use.format(word), code) for word in words)
