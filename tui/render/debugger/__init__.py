"""Draws the panes of Step and Watch."""
