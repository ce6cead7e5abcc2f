"""Algorithms that estimate values from samples alone."""
