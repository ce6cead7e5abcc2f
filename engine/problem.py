"""A problem: its model or simulator, its names, its picture and defaults that work for it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeAlias, overload

from engine.arrays import Floats
from engine.errors import InputError
from engine.layout import Layout
from engine.model import Model, StateActions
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Problem:
    """Has a model, a simulator or both. Without a simulator of its own, it samples its model."""

    choices: StateActions
    state_names: Sequence[str]
    action_names: Sequence[str]
    action_ids: Sequence[str] = ()
    """What files call the actions, where that is not their names."""
    make_model: Callable[[], Model] | None = None
    make_simulator: Callable[[], Simulator] | None = None
    caveat: str = ""
    """Why the model is not the whole truth. Policies are then measured in the simulator."""
    masked: bool = False
    """Whether the simulator may forbid some of a state's actions when an episode gets there."""
    name: str = "problem"
    layout: Layout = field(default_factory=Layout)
    gamma: float = 0.99
    time_limit: int | None = None
    step_cap: int = 1000
    """Where training, rollouts and curves cut an episode off if there is no time limit."""
    defaults: Defaults = field(default_factory=dict)
    """Algorithm settings that work here, under `planner`, `learner` or an algorithm's name."""
    policies: Mapping[str, Callable[[], Floats]] = field(default_factory=dict)
    """Named policies of this problem's own, each as the chance of every pair."""
    measures: Mapping[str, Floats] = field(default_factory=dict)
    """Amounts by pair, such as the chance of a crash, to be averaged over a policy's moves."""
    notes: tuple[str, ...] = ()
    """Sentences that a user should see, such as that the goal cannot be reached."""

    @cached_property
    def model(self) -> Model:
        if self.make_model is None:
            raise InputError(
                f"{self.name} has no table of probabilities, so it cannot be planned. "
                "A learner such as q-learning needs none."
            )
        return self.make_model()

    @property
    def exact(self) -> bool:
        """Whether the model is known and is the whole truth."""
        return self.make_model is not None and not self.caveat

    @property
    def horizon(self) -> int:
        """The most moves that an episode is played for."""
        return self.time_limit or self.step_cap

    def simulator(self) -> Simulator:
        """A new simulator, whose episodes no other disturbs."""
        return self.make_simulator() if self.make_simulator else table_simulator(self.model)


def tabular(model: Model, **details: Any) -> Problem:
    """A problem whose model is already built. `details` are the other fields of `Problem`."""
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
    """Whether settings that it does not declare reach `build` too, as text."""

    @property
    def settings(self) -> tuple[Setting, ...]:
        limit = OrNone(Integer(1, MAX_EPISODE_STEPS))
        meaning = "The most moves in an episode, or none."
        return (*self.own_settings, Setting("time_limit", limit, as_text(self.time_limit), meaning))

    def problem(self, given: Mapping[str, str]) -> Problem:
        declared = {setting.name for setting in self.settings}
        extra = {k: v for k, v in given.items() if self.passes_on and k not in declared}
        values = resolve(self.settings, {k: given[k] for k in given.keys() - extra}, self.name)
        built = self.build(values | extra)
        # An environment may have a limit of its own inside, which no setting can lift.
        limits = [limit for limit in (built.time_limit, values["time_limit"]) if limit]
        return replace(built, name=self.name, time_limit=min(limits, default=None))
