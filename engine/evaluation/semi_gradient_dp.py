"""Policy evaluation with features: semi-gradient DP (Sutton and Barto, sections 11.2 and 11.7).

It stands above both the planners and the learners, as it has the sweeps of the one and the features
of the other.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints
from engine.dp.approximation import transition_matrix
from engine.dp.bellman import RESOLUTION, greedy
from engine.errors import InputError
from engine.evaluation.approximation import Approximation, approximation_by_sweeps, first_weights
from engine.evaluation.evaluator import evaluator_for
from engine.learners.feature_settings import FEATURE_SETTINGS, feature_matrix, uses_features
from engine.learners.schedule import FIXED, MAX_RATE, Rate
from engine.planners import policy_evaluation
from engine.planners.estimate import Phase, PlannerEstimate
from engine.planners.planner import Loop, NotConvergedError
from engine.planners.policy_evaluation import PATIENCE, PolicyEvaluation
from engine.planners.sweep import distances
from engine.problem import Problem
from engine.settings import Condition, Number, OrAuto, Setting, Values

_MAX_VALUE = 1e100
_WITH_FEATURES = Condition(uses_features, "without features")
ALPHA = Setting(
    "alpha",
    # A study may share a schedule among its rows, and a row without features must accept it.
    OrAuto(Rate(MAX_RATE)),
    "auto",
    "With features, the step size α of a sweep. auto is one that never overshoots the targets.",
    _WITH_FEATURES,
    label="Step size α",
    symbol="α",
    study_values="0.01 0.1 1",
)
BETA = Setting(
    "beta",
    Number(0, 1e12),
    "0",
    "With features, the step size β of TDC's correction. 0 leaves it out.",
    _WITH_FEATURES,
    label="Step size β",
    symbol="β",
    study_values="0 0.01 0.05",
)


@dataclass
class _Weights:
    state: tuple[Floats, Floats]
    """w, and TDC's second weights v."""


class SemiGradientDP(PolicyEvaluation):
    sweeps_from_zero = False

    def __init__(self, problem: Problem, settings: Values, probs: Floats | None) -> None:
        self.x = x = feature_matrix(problem, settings, by_pair=False)
        first = first_weights(problem, settings, by_pair=False)
        self.weights = _Weights((first, np.zeros(len(first))))
        super().__init__(problem, settings, probs)
        self.safeguards.append(self.weights)
        self.moves, self.share = transition_matrix(self.chain), 1 / len(self.tables.order)
        # No eigenvalue of Xᵀ D X is above the largest sum of a row.
        row_sums = self.share * abs(x).T @ abs(x).sum(axis=1)
        if (alpha := settings["alpha"]) and alpha.kind != FIXED:
            raise InputError("alpha must be one number here, since sweeps follow no schedule.")
        self.alpha = alpha.first if alpha else 1 / (row_sums.max() or 1)

    def initial_values(self, policy: Ints) -> Floats:
        policy[:] = greedy(self.model.choices, self.probs)
        return np.asarray(self.x @ self.weights.state[0])

    def loop(self) -> Loop:
        while self.settings["sweeps"] or self.status.sweeps < PATIENCE or self._stable is None:
            yield self.sweep
            self._update_weights()
            if not self.tables.progress.size < _MAX_VALUE:
                raise NotConvergedError(self._divergence())
            if self._change_is_small():
                return self.describe_change()
        if not self._stable:
            raise NotConvergedError(self._divergence())
        yield self.solve
        (w, v), solved = self.weights.state, self.tables.solved
        self._accept(w + np.linalg.lstsq(self.x.toarray(), solved - self.x @ w)[0], v, solved)
        return "The fixed point is solved for."

    def _update_weights(self) -> None:
        """w ← w + α mean(δ x − γ (x · v) x′), and v ← v + β mean((δ − x · v) x).

        The sweep has left each state's target in its value. With β = 0, v stays 0.
        """
        x, (w, v) = self.x, self.weights.state
        delta, expected_delta = self.tables.values - self.tables.previous, x @ v
        correction = self.gamma * (self.moves.T @ expected_delta)
        w = w + self.alpha * self.share * (x.T @ (delta - correction))
        v = v + self.settings["beta"] * self.share * (x.T @ (delta - expected_delta))
        self._accept(w, v, x @ w)

    def _accept(self, w: Floats, v: Floats, values: Floats) -> None:
        """Ends the iteration with these weights, and their values in place of the targets."""
        tables, progress = self.tables, self.tables.progress
        self.weights.state, tables.values[:] = (w, v), values
        progress.change, progress.size = distances(tables, tables.previous).max(), abs(values).max()
        progress.unsettled = progress.change
        self.end_iteration()
        self.status.error_bound = None

    def _change_is_small(self) -> bool:
        """A tiny α makes tiny changes too, so the strict θ also asks for the fixed point."""
        small, tables = super()._change_is_small(), self.tables
        if small and self.strict and self._answers and (fixed_point := self._answers.fixed_point):
            near = RESOLUTION * max(1.0, tables.progress.size)
            return bool(distances(tables, fixed_point.values).max() <= near)
        return small

    def sweep(self) -> Phase:
        meaning = "Each state finds its target. Then w ← w + α mean((target − V) x), and V = w·x."
        return super().sweep()._replace(meaning=meaning)

    def solve(self) -> Phase:
        assert self._answers and self._answers.fixed_point
        self.tables.solved[:] = self._answers.fixed_point.values
        meaning = "Sweeps approach their fixed point slowly, so one linear system finishes the job."
        return self.sweep()._replace(meaning=meaning, reads="solved")

    @cached_property
    def _answers(self) -> Approximation | None:
        if not (evaluator := evaluator_for(self.problem)).affordable:
            return None
        exact = evaluator.values_of(self.probs, self.gamma)
        return approximation_by_sweeps(self.problem, self.settings, exact, self.probs)

    @property
    def _stable(self) -> bool | None:
        return self._answers.stable if self._answers else None

    def _divergence(self) -> str:
        if self._stable:
            return "The weights diverge, because the step size is too large for these features."
        if self._stable is None:
            return "The weights diverge. A smaller alpha may help."
        return (
            "The weights diverge at any step size, because these features are updated in every "
            "state alike, and not as often as the policy visits each."
        )

    def curve_point(self) -> dict[str, float]:
        point, values = super().curve_point(), self.tables.values[None]
        if answers := self._answers:
            errors = answers.errors(values), answers.projected_errors(values)
            named = zip(("value_error", "projected_error"), errors, strict=True)
            point |= {name: each[0] for name, each in named if each is not None}
        return point

    def estimate(self) -> PlannerEstimate:
        return replace(super().estimate(), weights=self.weights.state[0].copy())


def _start(problem: Problem, settings: Values, probs: Floats | None) -> PolicyEvaluation:
    planner = SemiGradientDP if uses_features(settings) else PolicyEvaluation
    return planner(problem, settings, probs)


_TABULAR = policy_evaluation.POLICY_EVALUATION
POLICY_EVALUATION = replace(
    _TABULAR, settings=(*_TABULAR.settings, *FEATURE_SETTINGS, ALPHA, BETA), start=_start
)
