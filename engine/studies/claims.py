"""What someone published, to be held against the runs. Nothing of a verdict is stored."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.errors import unknown
from engine.formats.names import NameIndex
from engine.runs.metrics import metric_title
from engine.settings import Number
from engine.studies.experiment import END, Experiment, Variant, label_of
from engine.studies.file.parsers import metric_parser, read_selection
from engine.studies.file.toml_table import TomlTable
from engine.studies.summary import JobResults, row_of

_BOUNDS = ("published", "at_least", "at_most")
_ORDERS = ("rising", "equal")
_EXTREMES = ("highest", "lowest")
_TESTS = (*_BOUNDS, *_ORDERS, *_EXTREMES)
_READING_KEYS = ("experiment", "measure", "state")
_BY_STATE = ("value", "action")


class Reading(NamedTuple):
    """One figure of one row."""

    label: str
    variant: Variant
    measure: str
    state: int | None

    def figure(self, records: JobResults) -> float | str | None:
        """The median over seeds, or for one state the first seed's."""
        if self.state is None:
            return row_of(self.variant, records).median(self.measure)
        record = records.get(self.variant.jobs[0].key)
        if not (still := record and record.maps.get(END)):
            return None
        if self.measure == "value":
            return None if math.isnan(value := float(still.values[self.state])) else value
        problem = self.variant.problem()
        action = int(problem.choices.actions_of(still.policy)[self.state])
        return [*problem.action_names, None][action]


@dataclass(frozen=True)
class Claim:
    finding: str
    test: str
    readings: tuple[Reading, ...]
    """For `highest` and `lowest`, the first is the one that is claimed to be."""
    published: float | str | None
    tolerance: float
    cause: str
    """Shown if ours differs."""
    note: str
    """Shown either way."""

    @property
    def measure(self) -> str:
        """In words. Empty if the readings are of different measures, which their labels name."""
        measures = {reading.measure for reading in self.readings}
        return metric_title(measures.pop()).long if len(measures) == 1 else ""


class Verdict(NamedTuple):
    claim: Claim
    figures: tuple[float | str | None, ...]
    """One for each reading."""
    agrees: bool | None
    """None if a figure is missing."""

    @property
    def word(self) -> str:
        return {True: "agrees", False: "differs", None: "unknown"}[self.agrees]

    @property
    def cause(self) -> str:
        """Only of a difference that these runs show."""
        return self.claim.cause if self.agrees is False else ""


def check_claim(claim: Claim, records: JobResults) -> Verdict:
    figures = tuple(reading.figure(records) for reading in claim.readings)
    if None in figures:
        return Verdict(claim, figures, None)
    if isinstance(claim.published, str):
        return Verdict(claim, figures, figures[0] == claim.published)
    return Verdict(claim, figures, _holds(claim, [f for f in figures if isinstance(f, float)]))


def _holds(claim: Claim, figures: Sequence[float]) -> bool:
    first, slack = figures[0], claim.tolerance
    if isinstance(claim.published, float):
        over = first - claim.published
        return {"published": abs(over), "at_least": -over, "at_most": over}[claim.test] <= slack
    if claim.test == "rising":
        return all(later - earlier > slack for earlier, later in pairwise(figures))
    best = {"highest": max(figures), "lowest": min(figures)}.get(claim.test)
    return (max(figures) - min(figures) if best is None else abs(first - best)) <= slack


def read_claim(table: TomlTable, experiments: Mapping[str, Experiment]) -> Claim:
    table.allow(("finding", *_READING_KEYS, "where", *_TESTS, "tolerance", "cause", "note"))
    if len(tests := [test for test in _TESTS if test in table]) != 1:
        raise table.fault(None, f"a claim needs exactly one of {', '.join(_TESTS)}")
    test, published = tests[0], None
    if test in _ORDERS:
        if len(parts := table.tables(test)) < 2:
            raise table.fault(test, f"{test} needs a list of two rows or more")
        readings = [_one(table, part, experiments) for part in parts]
    elif test in _EXTREMES:
        claimed = _one(table, table.table(test), experiments)
        names = tuple(table.table(test).entries)
        rivals = _readings(table, TomlTable({}), experiments, names)
        readings = [claimed, *(each for each in rivals if each.variant is not claimed.variant)]
        if len(readings) < 2:
            raise table.fault(test, "there is no other row to compare with")
    else:
        readings = [_one(table, TomlTable({}), experiments)]
        published = _published(table, test, readings[0])
    if test != "published" and any(reading.measure == "action" for reading in readings):
        raise table.fault(test, "an action can only be compared with a published one")
    return Claim(
        table.prose("finding"),
        test,
        tuple(readings),
        published,
        table.value("tolerance", Number(0), 0.0),
        table.prose("cause"),
        table.prose("note"),
    )


def _published(table: TomlTable, test: str, reading: Reading) -> float | str:
    if reading.measure != "action":
        return table.value(test, Number(), 0.0)
    names = reading.variant.problem().action_names
    return names[table.value(test, NameIndex("action", names), 0)]


def _one(claim: TomlTable, part: TomlTable, experiments: Mapping[str, Experiment]) -> Reading:
    readings = _readings(claim, part, experiments, tuple(part.entries))
    if len(readings) > 1:
        rows = [reading.variant for reading in readings]
        names = dict.fromkeys(name for row in rows for name in row.varied)
        open_ = [name for name in names if len({row.settings.get(name) for row in rows}) > 1]
        raise claim.fault(None, f"this fits {len(rows)} rows. Pick one by {', '.join(open_)}")
    return readings[0]


def _readings(
    claim: TomlTable, part: TomlTable, experiments: Mapping[str, Experiment], named: Sequence[str]
) -> list[Reading]:
    """`part` adds to the claim's `where`, and may name another experiment, measure or state."""
    holder = {key: part if key in part else claim for key in _READING_KEYS}
    if "experiment" not in holder["experiment"] and len(experiments) > 1:
        raise claim.fault(None, f"a claim needs an experiment: {', '.join(experiments)}")
    name = holder["experiment"].prose("experiment", next(iter(experiments)))
    if name not in experiments:
        raise holder["experiment"].fault("experiment", unknown("experiment", name, experiments))
    variants = experiments[name].variants
    if not (measure := holder["measure"].value("measure", metric_parser(variants, _BY_STATE), "")):
        raise claim.fault(None, 'a claim needs a measure, such as "policy_return"')
    if (measure in _BY_STATE) != ("state" in holder["state"]):
        raise claim.fault(
            None, "a state goes with the measure value or action, and only with those"
        )
    where = read_selection(claim.table("where"), variants)
    own = read_selection(part, variants, _READING_KEYS)
    readings = []
    for variant in variants:
        if variant.matches(where, strictly=False) and variant.matches(own):
            state = None
            if measure in _BY_STATE:
                find = NameIndex("state", variant.problem().state_names)
                state = holder["state"].value("state", find, 0)
            words = [
                name if "experiment" in named and set(named) <= {*_READING_KEYS} else "",
                label_of({key: variant.settings[key] for key in named if key in variant.settings}),
                "" if state is None else f"state {holder['state'].prose('state')}",
                metric_title(measure).short if "measure" in named else "",
            ]
            readings.append(Reading(", ".join(filter(None, words)), variant, measure, state))
    if not readings:
        raise claim.fault(None, f"no row of {name} has these settings")
    return readings
