"""Many runs at once. Nothing here knows a screen, and any thread may call it.

study = open_study("mazes")                    # or vary(spec, {"gamma": ["0.9", "1"]}, seeds=5)
records = {}
for record in finished_runs(study.jobs, stop):
    records[record.key] = record
    for row in rows_of(study.experiments[0], records):
        row.label, row.spread("policy_return"), row.band("policy_return"), row.spec
verdicts = [judge(claim, records) for claim in study.claims]
"""

from engine.study.claims import Claim, Verdict, judge
from engine.study.findings import Records, Row, row_of, rows_of, shared_optimum
from engine.study.folder import Folder
from engine.study.plan import Drawing, Experiment
from engine.study.reading import Study, open_study, read_study, vary
from engine.study.record import Record
from engine.study.shipped import shipped_file, shipped_studies
from engine.study.workers import finished_runs

__all__ = [
    "Claim",
    "Drawing",
    "Experiment",
    "Folder",
    "Record",
    "Records",
    "Row",
    "Study",
    "Verdict",
    "finished_runs",
    "judge",
    "open_study",
    "read_study",
    "row_of",
    "rows_of",
    "shared_optimum",
    "shipped_file",
    "shipped_studies",
    "vary",
]
