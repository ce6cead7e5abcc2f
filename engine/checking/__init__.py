"""Checks the user's own code: runs it, records its updates, and compares them with the engine's."""
