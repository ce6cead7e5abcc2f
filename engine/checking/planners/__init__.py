"""Judges the recorded sweeps of a planner, and its answer."""
