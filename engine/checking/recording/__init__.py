"""Compiles the user's code with calls to a recorder, which notes its moves, updates and sweeps."""
