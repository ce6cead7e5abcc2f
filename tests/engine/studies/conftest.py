import pytest

from engine.studies import finished_runs, read_study


@pytest.fixture
def study_of(tmp_path):
    def read(text):
        path = tmp_path / "study.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_study(path)

    return read


@pytest.fixture
def records_of():
    return lambda study: {record.key: record for record in finished_runs(study.jobs, workers=1)}


@pytest.fixture
def untimed():
    """All that records hold but their times, in a form that compares bit for bit."""

    def without_times(records):
        return {
            record.key: (
                record.failure,
                {name: figure for name, figure in record.summary.items() if "seconds" not in name},
                {name: c.tobytes() for name, c in record.curve.items() if "seconds" not in name},
                {at: [part.tobytes() for part in still] for at, still in record.maps.items()},
            )
            for record in records
        }

    return without_times
