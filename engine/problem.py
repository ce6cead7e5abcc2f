"""A problem: its model or simulator, its names, its layout and its default settings."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeAlias, overload

import numpy as np

from engine.arrays import NONE, Floats, Ints
from engine.errors import InputError
from engine.layout import Layout
from engine.log import Log
from engine.model import MAX_OUTCOMES, Model, StateActions
from engine.settings import Integer, OrNone, Setting, Values, as_text, resolve
from engine.simulator import Simulator, table_simulator

MAX_EPISODE_STEPS = 1_000_000

Defaults: TypeAlias = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class Names(Sequence[str]):
    """Names that are made when asked for, since a problem may have millions of states."""

    size: int
    name_of: Callable[[int], str] = str

    def __len__(self) -> int:
        return self.size

    def __iter__(self) -> Iterator[str]:
        return map(self.name_of, range(self.size))

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[str]: ...
    def __getitem__(self, index: int | slice) -> str | Sequence[str]:
        chosen = range(self.size)[index]
        return self.name_of(chosen) if isinstance(chosen, int) else [*map(self.name_of, chosen)]


class Topic(StrEnum):
    """The headings under which problems are listed, in order."""

    GRIDS = "Grid worlds"
    MAZES = "Mazes"
    GAMES = "Cards and bets"
    SMALL = "Bandits and chains"
    OPERATIONS = "Managing resources"
    CONTROL = "Driving and balancing"
    GYMNASIUM = "Gymnasium"
    OWN = "Your own"


class Change(NamedTuple):
    """What a problem is like for a learner's first moves. It has the same states and actions."""

    moves: int
    before: "Problem"


class FeatureMatrix(NamedTuple):
    """Features that are listed one by one, with a column for each."""

    x: Floats
    """A row for each state, and then each action has weights of its own. Or one for each pair."""
    by_pair: bool = False
    names: Sequence[str] = ()
    weights: Floats | None = None
    """By feature, the weight to start from, if that is not 0."""
    best_return: float | None = None
    """The most that a policy on these features earns with no time limit, if that is known."""


class Variables(NamedTuple):
    """The named parts of a problem's states."""

    names: Sequence[str]
    values: Sequence[tuple[str, ...]]
    """For each variable, the values along its axis."""
    places: Ints
    """By state and variable, the place of its value. NONE in a state that has no such parts."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.values))

    @property
    def others(self) -> Ints:
        """The states that have no such parts."""
        return np.flatnonzero(self.places[:, 0] == NONE).astype(np.int32)

    def of(self, state: int) -> list[str]:
        """Returns a state's value of each variable, or blanks."""
        held = zip(self.values, self.places[state].tolist(), strict=True)
        return ["" if place == NONE else values[place] for values, place in held]

    def cells(self) -> Ints:
        """Returns the states, or NONE, in an array with an axis for each variable."""
        if (size := math.prod(self.shape)) > MAX_OUTCOMES:
            raise InputError(f"An array by variable is too large, at {size:,} entries.")
        cells = np.full(self.shape, NONE, np.int32)
        states = np.flatnonzero(self.places[:, 0] != NONE)
        cells[tuple(self.places[states].T)] = states
        return cells


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem:
    """An MDP with a model, a simulator or both. If it has no simulator, its model is sampled."""

    choices: StateActions
    state_names: Sequence[str]
    action_names: Sequence[str]
    action_ids: Sequence[str] = ()
    """What files call the actions, where that is not their names."""
    make_model: Callable[[], Model] | None = None
    make_simulator: Callable[[], Simulator] | None = None
    exact: bool = True
    """Whether it has a model that gives the true dynamics. If not, policies are simulated."""
    model_note: str = ""
    """A sentence that tells the user why the model is not exact."""
    log: Log | None = None
    """The moves that the model is estimated from. The simulator then samples that estimate."""
    start_samples: int = 0
    """If not 0, the model's start is estimated from this many resets."""
    masked: bool = False
    """Whether the simulator may forbid some of a state's actions when an episode gets there."""
    name: str = "problem"
    layout: Layout = field(default_factory=Layout)
    variables: Variables | None = None
    gamma: float = 0.99
    time_limit: int | None = None
    step_cap: int = 1000
    """Where training, rollouts and curves cut an episode off if there is no time limit."""
    defaults: Defaults = field(default_factory=dict)
    """Algorithm settings that work here, under `planner`, `learner` or an algorithm's name."""
    policies: Mapping[str, Callable[[], Floats]] = field(default_factory=dict)
    """Named policies of this problem's own, each as the probability of every pair.

    Two take the uniform policy's place: off-policy evaluation explores by `behaviour`, and a policy
    gradient starts from `initial`.
    """
    learner: str = "q-learning"
    """The learner that runs if none is named."""
    policy: str = ""
    """The name of the policy that is evaluated if none is given."""
    features: Mapping[str, Callable[[], FeatureMatrix]] = field(default_factory=dict)
    """Named features of this problem's own."""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    """Numbers by pair, such as the probability of a crash, to average over a policy's moves."""
    notes: tuple[str, ...] = ()
    """Sentences that a user should see, such as that the goal cannot be reached."""
    reward_noise: Floats = field(default_factory=lambda: np.zeros(0))
    """By pair, the standard deviation of normal noise in samples. The model holds the means."""
    change: Change | None = None
    """Set if the dynamics change during learning. The model is that of after the change."""
    drifts: bool = False
    """Whether it changes at every move, so that no policy has a return of its own."""
    draw: Callable[[int], Model] | None = None
    """Makes the model of a seed, if each seed has its own. All have the same `choices`."""

    def __post_init__(self) -> None:
        if self.make_model is None:
            object.__setattr__(self, "exact", False)

    def __repr__(self) -> str:
        sizes = f"states {self.choices.states:,}, actions {len(self.action_names):,}"
        return f"<Problem {self.name}: {sizes}, γ = {self.gamma:g}>"

    def plot(self, kind: str | None = None) -> Any:
        """Returns a figure of the optimal `values`, `policy` or `paths`."""
        from engine.reports.plots import plot_problem

        return plot_problem(self, kind)

    def for_seed(self, seed: int) -> "Problem":
        """Returns the problem that a run with this seed faces. Usually that is this one."""
        if self.draw is None or seed == 0:
            return self
        return replace(self, make_model=partial(self.draw, seed))

    def at_move(self, moves: int) -> "Problem":
        """Returns the problem that a learner faces once it has made so many moves."""
        return self.change.before if self.change and moves < self.change.moves else self

    @cached_property
    def model(self) -> Model:
        if self.make_model is None:
            raise InputError(
                f"{self.name} has no table of probabilities, so it cannot be planned. "
                "A learner such as q-learning needs none."
            )
        return self.make_model()

    @property
    def approximate(self) -> bool:
        """Whether it has a model that is not known to be exact."""
        return self.make_model is not None and not self.exact

    @property
    def title(self) -> str:
        """Its name over a screen or figure, which says so if the model is estimated from a log."""
        return f"{self.name} (estimated)" if self.log else self.name

    @property
    def horizon(self) -> int:
        """The maximum number of moves in an episode."""
        return self.time_limit or self.step_cap

    def simulator(self) -> Simulator:
        """Returns a new simulator, whose episodes are independent of any other's."""
        if self.make_simulator:
            return self.make_simulator()
        return table_simulator(self.model, self.reward_noise)


def tabular(model: Model, **details: Any) -> Problem:
    """Returns the problem of a model that is already built. `details` are its other fields."""
    return Problem(choices=model.choices, make_model=lambda: model, **details)


@dataclass(frozen=True)
class ProblemKind:
    """A built-in problem, a file or an environment, before its settings are chosen."""

    name: str
    summary: str
    build: Callable[[Values], Problem]
    own_settings: tuple[Setting, ...] = ()
    time_limit: int | None = None
    passes_on: bool = False
    """Whether undeclared settings are also passed to `build`, as text."""
    topic: Topic = Topic.OWN

    @property
    def settings(self) -> tuple[Setting, ...]:
        limit = OrNone(Integer(1, MAX_EPISODE_STEPS))
        meaning = "The most moves in an episode, or none."
        if any(setting.name == "time_limit" for setting in self.own_settings):
            return self.own_settings
        return (
            *self.own_settings,
            Setting(
                "time_limit", limit, as_text(self.time_limit), meaning, study_values="20 100 500"
            ),
        )

    def problem(self, given: Mapping[str, str]) -> Problem:
        declared = {setting.name for setting in self.settings}
        extra = {k: v for k, v in given.items() if self.passes_on and k not in declared}
        values = resolve(self.settings, {k: given[k] for k in given.keys() - extra}, self.name)
        built = self.build(values | extra)
        # An environment may have a limit of its own inside, which no setting can lift.
        limits = [limit for limit in (built.time_limit, values["time_limit"]) if limit]
        time_limit, change = min(limits, default=None), built.change
        if change:
            before = replace(change.before, name=self.name, time_limit=time_limit)
            change = Change(change.moves, before)
        return replace(built, name=self.name, time_limit=time_limit, change=change)
