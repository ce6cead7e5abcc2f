"""The Study screen's finished runs. Each is saved as it finishes, so leaving loses none."""

from engine.files import make_folder, writing
from engine.studies import JobResult, Study
from engine.studies.job_store import load_record, record_path, save_record
from tui.store.folder import data_folder


class SavedRuns:
    """A run is found by its key, so a study that was edited gets back only those that still fit."""

    def __init__(self, study: Study) -> None:
        self._jobs = study.jobs
        self._folder = data_folder() / "study-runs-1" / study.name

    def load(self) -> dict[str, JobResult]:
        found = (load_record(self._folder, job) for job in self._jobs)
        return {record.key: record for record in found if record}

    def save(self, record: JobResult) -> None:
        """A failed run is left out, so that it is tried again."""
        if not record.failure:
            make_folder(self._folder)
            save_record(self._folder, record)

    def delete(self) -> None:
        with writing(self._folder):
            for job in self._jobs:
                record_path(self._folder, job.key).unlink(missing_ok=True)
