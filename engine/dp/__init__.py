"""The mathematics of a known model: backups, Markov chains, reachability and error bounds."""
