"""Published findings, checked against a study's runs. Verdicts are never stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.studies.experiment import END, Variant, reference_labels
from engine.studies.measures import measure_named
from engine.studies.summary import JobResults, row_of


class Measurement(NamedTuple):
    """One measure of one row."""

    label: str
    variant: Variant
    measure: str
    state: int | None

    def value(self, records: JobResults) -> float | str | None:
        """Returns the value over seeds or, for a single state, the first seed's result."""
        if self.state is None:
            return row_of(self.variant, records).value(self.measure)
        record = records.get(self.variant.jobs[0].key)
        if not (map_data := record and record.maps.get(END)):
            return None
        if self.measure == "value":
            return None if math.isnan(value := float(map_data.values[self.state])) else value
        problem = self.variant.problem()
        action = int(problem.choices.actions_of(map_data.policy)[self.state])
        return [*problem.action_names, None][action]


@dataclass(frozen=True)
class Claim:
    finding: str
    test: str
    readings: tuple[Measurement, ...]
    """For `highest` and `lowest`, the first is the one that is claimed to be."""
    published: float | str | None
    tolerance: float
    cause: str
    """Shown if ours differs."""
    note: str
    """Shown either way."""

    @property
    def measure(self) -> str:
        """The measure's title, or nothing if the readings differ in their measures."""
        measures = {reading.measure for reading in self.readings}
        if len(measures) != 1:
            return ""
        labels = reference_labels(reading.variant for reading in self.readings)
        return labels.get(measure := measures.pop()) or measure_named(measure).label


class Verdict(NamedTuple):
    claim: Claim
    values: tuple[float | str | None, ...]
    """One for each reading."""
    agrees: bool | None
    """None if a value is missing."""

    @property
    def word(self) -> str:
        return {True: "agrees", False: "differs", None: "unknown"}[self.agrees]

    @property
    def cause(self) -> str:
        """The claim's stated cause, but only if these runs differ from the claim."""
        return self.claim.cause if self.agrees is False else ""


def check_claim(claim: Claim, records: JobResults) -> Verdict:
    values = tuple(reading.value(records) for reading in claim.readings)
    if None in values:
        return Verdict(claim, values, None)
    if isinstance(claim.published, str):
        return Verdict(claim, values, values[0] == claim.published)
    return Verdict(claim, values, _holds(claim, [f for f in values if isinstance(f, float)]))


def _holds(claim: Claim, values: Sequence[float]) -> bool:
    first, slack = values[0], claim.tolerance
    if isinstance(claim.published, float):
        over = first - claim.published
        return {"published": abs(over), "at_least": -over, "at_most": over}[claim.test] <= slack
    if claim.test == "rising":
        return all(later - earlier > slack for earlier, later in pairwise(values))
    best = {"highest": max(values), "lowest": min(values)}.get(claim.test)
    return (max(values) - min(values) if best is None else abs(first - best)) <= slack
