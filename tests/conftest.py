import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def samples():
    """The folder of other people's sample files, which are not part of the project."""
    if not (folder := os.environ.get("MDP_TUI_SAMPLES")):
        pytest.skip("MDP_TUI_SAMPLES does not name a folder of sample files")
    return Path(folder)


@pytest.fixture(autouse=True)
def data_folder(tmp_path, monkeypatch):
    """Keeps every test away from the user's own hands and runs."""
    folder = tmp_path / "data"
    monkeypatch.setenv("MDP_TUI_DATA", str(folder))
    return folder
