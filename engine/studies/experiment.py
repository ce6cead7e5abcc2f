"""A study once it has been read and checked: its experiments, their rows and each row's runs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, TypeAlias

from engine import catalog
from engine.algorithm import UNITS, UNLIMITED, Family
from engine.problem import Problem
from engine.reports.curve_charts import ChartOptions
from engine.runs.spec import RunSpec
from engine.runs.wanted import USUAL, Wanted
from engine.settings import setting_number

MAX_RUNS = 100_000
MANY_RUNS, MANY_SEEDS = 1000, 100
"""A study with as many runs, or seeds in a row, records only the measures that it shows."""
END = UNLIMITED
"""Stands for the end of a run in a list of moments, which are iterations or episodes."""

Selection: TypeAlias = Mapping[str, tuple[str, ...]]
"""For some settings, the values that a row may have."""


class Job(NamedTuple):
    """One run to make."""

    key: str
    """The same for two jobs only if their results must be."""
    spec: RunSpec
    moments: frozenset[int] = frozenset()
    """The iterations or episodes at which to keep the data for maps."""
    wanted: Wanted = USUAL

    def merged(self, other: "Job") -> "Job":
        """Returns the job that serves two studies which have the same run."""
        return self._replace(
            moments=self.moments | other.moments, wanted=self.wanted | other.wanted
        )


@dataclass(frozen=True, eq=False)
class Variant:
    """One combination of settings, which is one row of a summary."""

    settings: Mapping[str, str]
    """Every setting but the seed, including the defaults, `problem` and `algo`."""
    varied: tuple[str, ...]
    """The settings that tell it from others in its experiment."""
    family: Family
    measures: tuple[str, ...]
    """The measures that its problem adds."""
    evaluates_policies: bool
    """False on a problem so large that its policies are not evaluated."""
    jobs: tuple[Job, ...]
    """One for each seed."""
    never_ends: bool = False
    """Whether its policies are compared by their average reward, as they have no return."""
    exact: bool = True
    """False if its policies can be evaluated only by trials."""
    mean: bool = False
    """Whether its seeds are summed up by their mean, and not by their median."""
    symbols: Mapping[str, str] = field(default_factory=dict)
    """The symbol of each of its settings that declares one."""

    @property
    def spec(self) -> RunSpec:
        """The spec of the first seed's run."""
        return self.jobs[0].spec

    @property
    def unit(self) -> str:
        return UNITS[self.family].iteration

    def problem(self) -> Problem:
        return catalog.load(self.spec.source, self.spec.problem_settings)

    def label(self, without: tuple[str, ...] = ()) -> str:
        return label_of({n: self.settings[n] for n in self.varied if n not in without}, [self])

    def matches(self, selection: Selection, strictly: bool = True) -> bool:
        """Whether it has the selected values. Unless `strictly`, absent settings are ignored."""
        return all(
            any(same_value(self.settings[name], value) for value in values)
            if name in self.settings
            else not strictly
            for name, values in selection.items()
        )


@dataclass(frozen=True)
class Drawing:
    """A figure that an experiment asks for."""

    kind: str
    name: str
    title: str
    variants: tuple[Variant, ...]
    x: str = ""
    y: tuple[str, ...] = ()
    options: ChartOptions = field(default_factory=ChartOptions)
    panels: str = ""
    """A varied setting, each of whose values has charts of its own."""
    moments: tuple[int, ...] = ()
    exact: bool = False
    """Whether maps show the exact answer too."""
    greedy: bool = False
    """Whether maps show the actions that are greedy in the values, in place of the policy's."""
    chosen_y: bool = False
    """Whether the study itself names `y`."""
    requested: bool = False
    """Whether the study itself names this figure."""

    @cached_property
    def shared(self) -> Mapping[str, str]:
        """The varied settings on which its own rows agree. They go in the heading."""
        first, *others = self.variants
        return {
            name: first.settings[name]
            for name in first.varied
            if all(other.settings.get(name) == first.settings[name] for other in others)
        }

    @property
    def scope(self) -> str:
        return label_of(self.shared, self.variants)

    def label(self, variant: Variant) -> str:
        return variant.label(without=(self.x, *self.shared)) or variant.settings["algo"]


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    variants: tuple[Variant, ...]
    columns: tuple[str, ...]
    """The measures that its summary shows."""
    drawings: tuple[Drawing, ...]
    chosen_columns: bool = False
    """Whether the study itself names the columns."""

    @property
    def varied(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for variant in self.variants for name in variant.varied))

    def file_stem(self, drawing: Drawing) -> str:
        return "-".join(filter(None, (self.name, drawing.name)))


def reference_labels(variants: Iterable[Variant]) -> dict[str, str]:
    """Returns the titles, by measure, that differ because some rows have a `reference`."""
    have = [variant.spec.tracked.reference is not None for variant in variants]
    if not any(have):
        return {}
    return {"error": "distance from the reference" + ("" if all(have) else " or exact values")}


def setting_title(name: str, variants: Iterable[Variant]) -> str:
    """Returns a setting's heading: the symbol that some row has for it, or else its name."""
    symbols = (variant.symbols[name] for variant in variants if name in variant.symbols)
    return next(symbols, name.replace("_", " "))


def label_of(settings: Mapping[str, str], variants: Sequence[Variant]) -> str:
    """Returns some settings of these rows as a phrase, such as "sarsa, γ 0.9"."""
    named = ("problem", "algo", "policy", "label")
    return ", ".join(
        value if name in named else f"{setting_title(name, variants)} {value}"
        for name, value in settings.items()
    )


def same_value(one: str, other: str) -> bool:
    return one.lower() == other.lower() or setting_number(one) == setting_number(other)
