"""The shortcuts of the `fastest` planner. Nothing here is needed to understand the algorithms."""
