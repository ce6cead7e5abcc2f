"""Finished runs on disk, one file each, so that a kill can neither lose nor double one."""

import io
import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from engine.files import write_bytes
from engine.reports.figures.map_data import MapData
from engine.studies.experiment import Job
from engine.studies.job import JobResult


def record_path(folder: Path, key: str) -> Path:
    return folder / f"{key}.npz"


def save_record(folder: Path, record: JobResult) -> None:
    about = {"summary": record.summary, "curve": list(record.curve)}
    arrays: dict[str, Any] = {
        f"{moment}-{name}": array
        for moment, map_data in record.maps.items()
        for name, array in map_data._asdict().items()
    }
    content, curve = io.BytesIO(), np.array(list(record.curve.values()))
    np.savez(content, about=json.dumps(about), curve=curve, **arrays)
    write_bytes(record_path(folder, record.key), content.getvalue())


def load_record(folder: Path, job: Job) -> JobResult | None:
    """Returns None if the file is missing, is damaged, or lacks a map that the job needs."""
    try:
        with record_path(folder, job.key).open("rb") as file, np.load(file) as saved:
            about = json.loads(str(saved["about"]))
            curve = dict(zip(about["curve"], saved["curve"], strict=True))
            stills = {
                moment: MapData(*(saved[f"{moment}-{name}"] for name in MapData._fields))
                for moment in job.moments
            }
            return JobResult(job.key, about["summary"], curve, stills)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
        return None
