"""A learner's last update as data, and the templates that write it out for any rule.

An update is a set of named numbers, its *terms*. Those of `LastUpdate` are common to all rules. A
rule that has more keeps them in a `Record` of its own, in a field called `terms`.
"""

from typing import NamedTuple

from engine.compiled import Record

GREEDY, EXPLORED, SAMPLED, SUPPLIED = range(4)
"""How an action was chosen: as a best one, to explore, from a policy, or by the caller."""

_ROUNDING = 1e-13
"""An error below this share of its target is only rounding."""


class LastUpdate(Record):
    """The last move and the last update, with exactly the numbers that were used."""

    state: int
    pair: int
    chosen_by: int
    reward: float
    next_state: int
    terminated: bool
    truncated: bool
    updated: int
    """The state whose estimate changed, or NONE."""
    index: int
    """The place of that estimate in its table."""
    target_reward: float
    """The reward in the target, which may be that of an earlier move."""
    next_value: float
    target: float
    alpha: float
    old: float
    new: float


class Equation(NamedTuple):
    """One line of an update's arithmetic, such as `error 3 − 1 = 2`."""

    label: str
    expression: str
    """Names its terms in braces. `{alpha:3}` asks for three significant digits."""
    result: str
    """The name of the term that the expression equals."""
    weights: str = ""
    """For an estimate's step, what the step is with features, such as `w += {alpha}×{error} x`.

    The expression must then begin with the estimate's old value.
    """


class Extra(NamedTuple):
    """A sentence about one term, which is shown unless the term is 0."""

    term: str
    sentence: str
    """A template for `str.format`, which is given the term as text."""


class Wording(NamedTuple):
    """How the inspector writes out a rule's update."""

    formula: str
    next_value: str = ""
    """What the term `next_value` is, such as "the best Q at s′"."""
    extras: tuple[Extra, ...] = ()
    equations: tuple[Equation, ...] = ()
    """A rule that calls `update` needs none: it gets `one_step_equations`."""
    no_update: str = "No update until the episode ends."
    """What to say after a move that updated nothing."""


def one_step_equations(letter: str) -> tuple[Equation, ...]:
    """Returns the arithmetic of `update`, for the estimate called Q or V."""
    target = Equation("target", "{target_reward} + {gamma:6}×{next_value}", "target")
    return target, *step_equations(letter)


def step_equations(letter: str) -> tuple[Equation, ...]:
    """Returns the arithmetic of `update_towards`."""
    return (
        Equation("error", "{target} − {old}", "error"),
        Equation(letter, "{old} + {alpha:3}×{error}", "new", "w += {alpha:3}×{error} x"),
    )


def terms_of(last: LastUpdate, rule: object, gamma: float) -> dict[str, float]:
    """Returns every term of the last update by name, including the rule's own."""
    error = last.target - last.old
    terms = {"gamma": gamma, "error": 0.0 if abs(error) < _ROUNDING * abs(last.target) else error}
    for record in (last, getattr(rule, "terms", None)):
        if isinstance(record, Record):
            terms |= {name: getattr(record, name) for name, *_ in record._fields_}
    return terms
