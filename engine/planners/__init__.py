"""Algorithms that compute values from the model."""
