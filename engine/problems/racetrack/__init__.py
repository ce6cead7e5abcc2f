"""The racetrack: its rules, its dynamics, its model, and the problem that they make."""
