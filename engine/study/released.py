"""Studies from version 0.1.0, which read every grid of digits as a maze and so stored no legend."""

import csv
from contextlib import suppress
from pathlib import Path

from engine.export import RUN_FILE_HEADING
from engine.formats.legend import LEGEND
from engine.formats.maze import MAZE_LEGEND
from engine.spec import Source

RESULTS_FILE = "results.csv"


def was_read_as_maze(problem: str, study: Source, results: Path) -> bool:
    """Whether mdp-tui wrote the study itself, or its results already hold the problem as a maze."""
    of_one_run = (study.content or b"").startswith(RUN_FILE_HEADING.encode())
    of_varied_run = Path(study.name).match("studies/????????/study.toml")
    if of_one_run or of_varied_run:
        return True
    with (
        suppress(OSError, UnicodeDecodeError, csv.Error),
        (results / RESULTS_FILE).open(encoding="utf-8-sig", newline="") as file,
    ):
        return any(
            row.get("problem") == problem and row.get(LEGEND, MAZE_LEGEND) == MAZE_LEGEND
            for row in csv.DictReader(file)
        )
    return False
