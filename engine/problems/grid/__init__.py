"""Grid worlds: a map, its model, and the problem that they make."""
