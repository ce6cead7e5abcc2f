"""Starts one seed after another in the same arrays, which halves the time of a short run."""

from collections.abc import Callable

from engine.algorithm import Process
from engine.learners.learner import Learner
from engine.problem import Problem


class SpareLearner:
    """The learner of the last run, which the next takes over if only its seed differs.

    The earlier run must not be used after that.
    """

    def __init__(self) -> None:
        self._learner: Learner | None = None
        self._made_for: object = None

    def start(
        self, made_for: object, problem: Problem, seed: int, start_anew: Callable[[], Process]
    ) -> Process:
        """Returns a process at its start. `made_for` is all that decides it, but the seed."""
        if self._learner and made_for == self._made_for:
            self._learner.restart(problem, seed)
            return self._learner
        process = start_anew()
        self._learner = process if isinstance(process, Learner) and process.keep_start() else None
        self._made_for = made_for
        return process
