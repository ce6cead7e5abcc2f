import pytest

from engine.planners.planner import Planner


@pytest.fixture(autouse=True)
def few_curve_points(monkeypatch):
    """No test here reads a curve, whose points take longer than a small model's sweeps."""
    monkeypatch.setattr(Planner, "checkpoint_after", lambda self, rounds: 4 * rounds + 1)
