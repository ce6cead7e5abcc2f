"""A study of many short runs on two workers, beside the same on one."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import mdp_tui
from benchmarks.figure import Figure

STUDY = """
problem = "grid-easy"
algo = ["q-learning", "sarsa"]
epsilon = [0.05, 0.1, 0.2, 0.3]
episodes = 5000
seeds = {seeds}
"""


def measure() -> Iterator[Figure]:
    """Figures need an extra, and are drawn on one core after the runs."""
    _seconds(workers=1, seeds=1, figures="png")
    for what, figures, target in (("and tables", "none", 1.7), ("and figures", "png", None)):
        one, two = (_seconds(workers, 25, figures) for workers in (1, 2))
        detail = f"{two:.3g} s against {one:.3g} s"
        yield Figure(
            f"200 runs {what}, two workers against one", one / two, "×", detail, at_least=target
        )


def _seconds(workers: int, seeds: int, figures: str) -> float:
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "study.toml").write_text(STUDY.format(seeds=seeds))
        options = ("--workers", str(workers), "--figures", figures, "--out", f"{folder}/results")
        return mdp_tui("study", str(file), *options).seconds
