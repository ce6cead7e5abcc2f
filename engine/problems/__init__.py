"""One file for each problem."""
