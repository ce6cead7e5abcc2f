"""Judges the recorded updates of a learner."""
