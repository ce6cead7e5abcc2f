"""What a run of the user's code did: its moves, its updates and its sweeps."""

import math
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from engine.arrays import Floats
from engine.checking.recording.program import Program
from engine.checking.recording.tables import Key
from engine.checking.report import ProblemName, Site, Transition

MAX_SWEEPS = 30
"""How many of the first sweeps of a series are kept."""


class NamedRates(NamedTuple):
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
    named: NamedRates
    rows: dict[Key, list[float]]
    """What the table held just before, for this state and those that followed it."""
    shares_row: bool = False
    """Whether the next state's row is the same object as this state's."""

    @property
    def entry(self) -> tuple[Key, Any]:
        return self.state, self.action


@dataclass
class Sweep:
    """One pass of an assignment over the states."""

    number: int
    before: Floats
    """The table as the sweep found it."""
    visible: list[Floats]
    """Every table by state that the code could see as the sweep began."""
    values: dict[int, float] = field(default_factory=dict)
    """What it stored, in order."""
    factors: tuple[float, ...] = ()

    @property
    def after(self) -> Floats:
        after = self.before.copy()
        after[list(self.values)] = list(self.values.values())
        return after


@dataclass(eq=False)
class SweepSeries:
    """The sweeps of one assignment, with one γ and one problem."""

    site: Site
    named_gamma: float | None
    models: list[Any]
    """The tables P that it may have read, the likeliest first."""
    sweeps: list[Sweep] = field(default_factory=list)
    """The first few, and the last two."""
    tolerance: float = 0.0
    policies: dict[Site, Any] = field(default_factory=dict)
    """The tables of actions that were written after its first sweep, the latest last."""
    improvements: list[tuple[Floats, list[Floats]]] = field(default_factory=list)
    """The first few times that it swept on after a policy was written: its values and policies."""
    is_improving: bool = False
    """Whether a policy has been written since its latest sweep began."""


class NamedEnv(NamedTuple):
    """An environment that the code was given."""

    env: Any
    name: ProblemName


@dataclass
class Recording:
    program: Program
    environments: list[NamedEnv] = field(default_factory=list)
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
    series: list[SweepSeries] = field(default_factory=list)
    sweeping: SweepSeries | None = None
    """The series of the latest sweep, unless a move has followed."""
    stopped: bool = False
    """Whether the code was stopped before it finished."""
    function: str = ""
    """The name of the function that was called, unless a script was run."""
    gamma: float | None = None
    """The discount that a function was given."""
    policy: Floats | None = None
    """The policy that a function was given, as probabilities by state and action."""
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
