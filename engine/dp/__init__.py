"""The mathematics of a known model: Bellman backups, Markov chains, reachability and error bounds."""
