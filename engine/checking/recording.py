"""What a run of the user's code did: its moves, its updates and its sweeps."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.arrays import Floats
from engine.checking.instrument import Program
from engine.checking.report import ProblemName, Site, Transition
from engine.checking.tables import Key

MAX_SWEEPS = 30
"""How many of the first sweeps at each assignment are kept whole."""


class Named(NamedTuple):
    """The variables that are called γ, α and ε, or NaN where there is none."""

    gamma: float = math.nan
    alpha: float = math.nan
    epsilon: float = math.nan


class Write(NamedTuple):
    """A number that was stored under a state, or under a state and an action."""

    site: Site
    table: int
    """The identity of the table."""
    move: int
    """The place of the latest move."""
    state: Key
    action: Any
    """None in a table of state values."""
    old: float
    """NaN if the table had no such entry."""
    new: float
    kind: type
    """The type of the number as it is stored."""
    factors: tuple[float, ...]
    """The numbers in (0, 1] that were last multiplied by, the latest first."""
    named: Named
    rows: dict[Key, list[float]]
    """What the table held just before, for this state and those that followed it."""


@dataclass
class Sweep:
    """One pass of an assignment over the states."""

    site: Site
    number: int
    before: Floats
    """The table as the sweep found it."""
    visible: list[Floats]
    """Every table by state that the code could see as the sweep began."""
    named_gamma: float
    tolerance: float
    at_once: bool = False
    """Whether a whole table was assigned, rather than one state after another."""
    aliased: bool = False
    """Whether the table had two names."""
    values: dict[int, float] = field(default_factory=dict)
    """What it stored, in order."""
    factors: tuple[float, ...] = ()

    @property
    def after(self) -> Floats:
        after = self.before.copy()
        after[list(self.values)] = list(self.values.values())
        return after


class Made(NamedTuple):
    """An environment that the code was given."""

    env: Any
    name: ProblemName
    states: int
    """How many states it has, or 0 if they are not numbered."""


@dataclass
class Recording:
    program: Program
    environments: list[Made] = field(default_factory=list)
    moves: list[Transition] = field(default_factory=list)
    actions: list[Any] = field(default_factory=list)
    masks: dict[Key, list[bool]] = field(default_factory=dict)
    own_rewards: dict[int, float] = field(default_factory=dict)
    """What the code put in place of a move's reward, by the place of the move."""
    stepped: Any = None
    """The environment of the first move."""
    writes: defaultdict[tuple[str, str], list[Write]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By function and table."""
    sweeps: defaultdict[Site, list[Sweep]] = field(default_factory=lambda: defaultdict(list))
    """The first few at each assignment, and the last two."""
    policies: dict[Site, Any] = field(default_factory=dict)
    """The tables called a policy that were written after the first sweep, the latest last."""
    stopped: bool = False
    """Whether the code was stopped before it finished."""
    sweeping: bool = False
    """Whether it has swept since its latest move."""
    gamma: float | None = None
    """The discount that a function was given."""
    policy: Floats | None = None
    """The policy that a function was given, as probabilities by state and action."""
    given_model: bool = False
    function: str = ""
    result: Any = None
    """What a function returned."""
    variables: dict[str, Any] = field(default_factory=dict)
    """A script's, as it left them."""

    def episodes(self) -> dict[int, range]:
        """Returns the places of each episode's moves."""
        return {
            move.episode: range(place + 1 - move.number, place + 1)
            for place, move in enumerate(self.moves)
        }
