"""Notes a planner's sweeps over the states, and the policies that it works out between them."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from types import FrameType
from typing import Any

import numpy as np

from engine.checking.recording.names import GAMMA, is_named
from engine.checking.recording.records import MAX_SWEEPS, Recording, Sweep, SweepSeries
from engine.checking.recording.tables import NUMBERS, as_array, is_model, variables
from engine.checking.report import Site

_MAX_SERIES = 4
"""At one assignment. Later ones, as for yet another γ, are not recorded."""
_MAX_IMPROVEMENTS = 5
_MAX_MISSES = 3
"""After so many tables that fit no problem, an assignment is no longer looked at."""


def models_among(named: Iterable[tuple[str, Any]], recording: Recording) -> list[Any]:
    """Returns the tables P among some variables, and then those of the environments."""
    values = [value for _, value in named]
    if recording.program.reads_model or recording.function:
        envs = [*values, *(made.env for made in reversed(recording.environments[-4:]))]
        values += [
            getattr(env.unwrapped, "P", None) for env in envs if "unwrapped" in dir(type(env))
        ]
    return list({id(value): value for value in values if is_model(value)}.values())


class SweepLog:
    def __init__(self, recording: Recording, factors: Callable[[], tuple[float, ...]]) -> None:
        self._recording, self._factors = recording, factors
        self._latest: dict[Site, Sweep] = {}
        self._misses: Counter[Site] = Counter()
        self._accumulating: set[Site] = set()
        self.count = 0

    def backup(self, site: Site, table: Any, state: int, value: float, frame: FrameType) -> None:
        """Called just before a state's value is stored. A state that comes again starts a sweep."""
        sweep = self._latest.get(site)
        if not sweep or (state in sweep.values and not self._is_same_backup(site, sweep, state)):
            sweep = self._new_sweep(site, table, frame)
        if sweep and 0 <= state < len(sweep.before):
            integers = isinstance(table, np.ndarray) and table.dtype.kind == "i"
            sweep.values[state] = math.trunc(value) if integers and abs(value) < 1e18 else value
            if len(sweep.values) % 4 == 1:
                sweep.factors = self._factors()

    def _is_same_backup(self, site: Site, sweep: Sweep, state: int) -> bool:
        """A running sum or maximum stores one state's value several times in a row.

        But a sweep in a new order may also begin with the state that the last one ended with.
        """
        if state != next(reversed(sweep.values)):
            return False
        if len(sweep.values) < len(sweep.before):
            self._accumulating.add(site)
        return site in self._accumulating

    def whole_sweep(self, site: Site, table: Any, frame: FrameType) -> None:
        if len(table) and (sweep := self._new_sweep(site, table, frame)):
            sweep.values, sweep.factors = dict(enumerate(sweep.before.tolist())), self._factors()

    def policy(self, site: Site, table: Any) -> None:
        if series := self._recording.sweeping:
            series.policies.pop(site, None)
            series.policies[site] = table
            for each in self._recording.series:
                each.is_improving |= each.policies is series.policies

    def _new_sweep(self, site: Site, table: Any, frame: FrameType) -> Sweep | None:
        self._latest.pop(site, None)
        if self._misses[site] >= _MAX_MISSES:
            return None
        in_sight = list(variables(frame))
        models = models_among(in_sight, self._recording)
        tables = (as_array(table, len(P)) if len(table) else np.zeros(len(P)) for P in models)
        before = next((each for each in tables if each is not None and each.ndim == 1), None)
        numbers = [(name, float(value)) for name, value in in_sight if type(value) in NUMBERS]
        gamma = next((v for name, v in numbers if is_named(name, GAMMA) and 0 <= v <= 1), None)
        if before is None or not (series := self._series(site, gamma, models, len(before))):
            self._misses[site] += 1
            return None
        limits = self._recording.program.limits
        small = [v for name, v in numbers if name.rpartition(".")[2] in limits and v <= 0.1]
        series.tolerance = max(small, default=0.0)
        if series.is_improving and len(series.improvements) < _MAX_IMPROVEMENTS:
            policies = (as_array(table, len(before)) for table in series.policies.values())
            copies = [policy for policy in policies if policy is not None]
            series.improvements.append((series.sweeps[-1].after, copies))
        series.is_improving = False
        number, visible = series.sweeps[-1].number + 1 if series.sweeps else 1, []
        if number <= MAX_SWEEPS:
            arrays = (as_array(value, len(before)) for _, value in in_sight)
            visible = [array for array in arrays if array is not None]
        series.sweeps.append(sweep := Sweep(number, before, visible))
        del series.sweeps[MAX_SWEEPS:-2]
        self._latest[site], self._recording.sweeping = sweep, series
        self.count += 1
        return sweep

    def _series(
        self, site: Site, gamma: float | None, models: list[Any], states: int
    ) -> SweepSeries | None:
        """Series on the same problem share their policies, as when one copies another's values."""
        models, known = [P for P in models if len(P) == states], self._recording.series
        alike = [s for s in known if s.named_gamma == gamma and s.models[0] is models[0]]
        if same := [series for series in alike if series.site == site]:
            return same[0]
        if sum(series.site == site for series in known) >= _MAX_SERIES:
            self._recording.sweeping = None
            return None
        known.append(SweepSeries(site, gamma, models, policies=alike[0].policies if alike else {}))
        return known[-1]
