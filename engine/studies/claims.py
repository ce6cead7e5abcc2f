"""What someone published, to be held against the runs. Nothing of a verdict is stored."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from engine.runs.metrics import metric_title
from engine.studies.experiment import END, Variant
from engine.studies.summary import JobResults, row_of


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
