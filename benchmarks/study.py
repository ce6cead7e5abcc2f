"""Studies: many short runs in units of u, two workers beside one, and the whole book."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.command import cost_of, mdp_tui
from benchmarks.figure import Figure

SIX_THOUSAND = """
problem = "cliff"
algo = ["q-learning", "sarsa"]
epsilon = [0.05, 0.1, 0.2]
episodes = 10
seeds = 1000
"""
TRAINING_ONLY = """
columns = ["average_return"]
figures = [{ kind = "curves", y = "return" }]
"""
TWO_HUNDRED = """
problem = "grid-easy"
algo = ["q-learning", "sarsa"]
epsilon = [0.05, 0.1, 0.2, 0.3]
episodes = 5000
seeds = {seeds}
"""


def measure() -> Iterator[Figure]:
    yield from _many_runs()
    yield from _two_workers()
    yield from _book()


def _book() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        for when in ("the first ever", "again"):
            arguments = ("reproduce", "sutton-barto", "--out", f"{folder}/{when}")
            cost = mdp_tui(*arguments, environment={"XDG_CACHE_HOME": folder})
            yield Figure(f"The book with its figures, {when}", cost.seconds, "s", at_most=60)


def _many_runs() -> Iterator[Figure]:
    """The usual columns evaluate each run's policy after every episode, for `settled_at`."""
    unit = min(cost_of(sys.executable, "-c", "import numpy; print(0)").seconds for _ in range(9))
    for what, study in (("the usual columns", ""), ("training returns", TRAINING_ONLY)):
        seconds = min(_seconds(SIX_THOUSAND + study, workers=2) for _ in range(3))
        title = f"6,000 runs of ten episodes, {what}"
        yield Figure(title, seconds / unit, "u", f"{seconds:.3g} s", at_most=30)


def _two_workers() -> Iterator[Figure]:
    """Figures need an extra, and are drawn on one core after the runs."""
    _seconds(TWO_HUNDRED.format(seeds=1), workers=1, figures="png")
    for what, figures, target in (("and tables", "none", 1.7), ("and figures", "png", None)):
        study, rounds = TWO_HUNDRED.format(seeds=25), range(2 if target else 1)
        times = [[_seconds(study, workers, figures) for workers in (1, 2)] for _ in rounds]
        one, two = map(min, zip(*times, strict=True))
        detail = f"{two:.3g} s against {one:.3g} s"
        yield Figure(
            f"200 runs {what}, two workers against one", one / two, "×", detail, at_least=target
        )


def _seconds(study: str, workers: int, figures: str = "none") -> float:
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "study.toml").write_text(study)
        options = ("--workers", str(workers), "--figures", figures, "--out", f"{folder}/results")
        return mdp_tui("study", str(file), *options).seconds
