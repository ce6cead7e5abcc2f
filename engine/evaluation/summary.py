"""Results in the form that JSON takes."""

import math
from typing import Any, TypeAlias

Summary: TypeAlias = dict[str, Any]
"""Fit for strict JSON: None stands for what is not finite, or has no meaning."""


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
