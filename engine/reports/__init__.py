"""A run's results as files: tables and matplotlib figures."""
