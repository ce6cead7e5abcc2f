"""A study's results as tables for CSV."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.export import whole
from engine.study.claims import Verdict, judge
from engine.study.findings import Records, rows_of
from engine.study.plan import Experiment, Job, Variant
from engine.study.reading import Study
from engine.study.record import Record
from engine.titles import CURVES, MEASURES, SYMBOLS

_FIRST = ("converged", "stop_reason")


class Listing(NamedTuple):
    header: Sequence[str]
    rows: Iterable[Sequence[object]]


class Results:
    """One row for each run of each experiment. The columns are known before any has finished."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.settings = _united(variant.settings for _, variant in _variants(study))
        self.measures = _united([MEASURES, *(v.measures for _, v in _variants(study))])
        self.header = (
            *("experiment", "run", *self.settings, "seed", "failure", *_FIRST, *self.measures),
        )
        self._places: defaultdict[str, list[tuple[Experiment, Variant, Job]]] = defaultdict(list)
        for experiment, variant, job in _jobs(study):
            self._places[job.key].append((experiment, variant, job))

    def rows_for(self, record: Record) -> list[Sequence[object]]:
        return [self._row(*place, record) for place in self._places[record.key]]

    def listing(self, records: Records) -> Listing:
        places = (place for place in _jobs(self._study) if place[2].key in records)
        return Listing(self.header, (self._row(*place, records[place[2].key]) for place in places))

    def _row(
        self, experiment: Experiment, variant: Variant, job: Job, record: Record
    ) -> Sequence[object]:
        # A count may have been typed as 2M, which is no number to a spreadsheet.
        typed = {name: record.summary[name] for name in ("episodes",) if name in record.summary}
        return (
            *(experiment.name or None, job.key),
            *map({**variant.settings, **typed}.get, self.settings),
            *(_seed(job), record.failure or None),
            *map(record.summary.get, (*_FIRST, *self.measures)),
        )


def curves_listing(study: Study, records: Records) -> Listing:
    """`round` counts sweeps or episodes, and `iteration` a planner's iterations."""
    varied = _united(experiment.varied for experiment in study.experiments)
    present = _united(record.curve for record in records.values())
    names = [name for name in ("round", "iteration", *CURVES) if name in present]

    def rows() -> Iterator[Sequence[object]]:
        for experiment, variant, job in _jobs(study):
            if job.key in records and (curve := records[job.key].curve):
                lead = (experiment.name, job.key, *map(variant.settings.get, varied), _seed(job))
                blank = [None] * len(curve["round"])
                columns = [map(whole, curve[n].tolist()) if n in curve else blank for n in names]
                yield from ((*lead, *point) for point in zip(*columns, strict=True))

    # α and ε are settings, and curves as well.
    titles = [f"current_{name}" if name in SYMBOLS else name for name in names]
    return Listing(("experiment", "run", *varied, "seed", *titles), rows())


def summary_listing(study: Study, records: Records) -> Listing:
    """Each measure's median over seeds, and the two ends of its interval."""
    rows = [(each, row) for each in study.experiments for row in rows_of(each, records)]
    names = _united([("problem", "algo"), *(each.varied for each in study.experiments)])
    measures = [m for m in Results(study).measures if any(row.spread(m) for _, row in rows)]
    ends = [f"{measure}{end}" for measure in measures for end in ("", "_low", "_high")]
    return Listing(
        ("experiment", *names, "runs", "failed", *ends),
        (
            (
                *(experiment.name, *map(row.variant.settings.get, names)),
                *(len(row.records), len(row.failures)),
                *(
                    figure
                    for spread in map(row.spread, measures)
                    for figure in (map(whole, spread) if spread else (None,) * 3)
                ),
            )
            for experiment, row in rows
        ),
    )


def claims_listing(study: Study, records: Records) -> Listing:
    """One row for each figure that a claim rests on."""
    header = ("finding", "test", "published", "tolerance", "row", "measure", "ours", "verdict")
    verdicts = [judge(claim, records) for claim in study.claims]
    return Listing((*header, "cause", "note"), (row for v in verdicts for row in _claim_rows(v)))


def _claim_rows(verdict: Verdict) -> Iterator[Sequence[object]]:
    claim = verdict.claim
    for reading, figure in zip(claim.readings, verdict.figures, strict=True):
        yield (
            *(claim.finding, claim.test, claim.published, claim.tolerance),
            *(reading.label, reading.measure, figure, verdict.word, verdict.cause, claim.note),
        )


def _variants(study: Study) -> Iterator[tuple[Experiment, Variant]]:
    return ((each, variant) for each in study.experiments for variant in each.variants)


def _jobs(study: Study) -> Iterator[tuple[Experiment, Variant, Job]]:
    return ((each, variant, job) for each, variant in _variants(study) for job in variant.jobs)


def _seed(job: Job) -> int | None:
    return int(job.spec.settings["seed"]) if "seed" in job.spec.settings else None


def _united(lists: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for names in lists for name in names))
