"""Runs that step together, and what a screen reads of them."""
