"""`mdp-tui solve` on large problems, as a whole command from a warm start."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.command import mdp_tui, numpy_seconds
from benchmarks.figure import Figure


def measure() -> Iterator[Figure]:
    unit = numpy_seconds()
    mdp_tui("solve", "grid", "--set", "size=500")  # This compiles all that the others need.
    for size, units, gigabytes in ((1000, 60, 1.0), (3163, 300, 5.5)):
        cost = mdp_tui("solve", "grid", "--set", f"size={size}")
        what = f"A grid of {cost.printed['states']:,} states"
        detail = f"{cost.seconds:.3g} s; error ≤ {cost.printed['error_bound']:.1g}"
        yield Figure(f"{what}, time", cost.seconds / unit, "u", detail, at_most=units)
        yield Figure(f"{what}, memory", cost.gigabytes, "GB", at_most=gigabytes)
    if samples := os.environ.get("MDP_TUI_SAMPLES"):
        track = Path(samples) / "track" / "barto-big.track"
        cost = min((mdp_tui("solve", str(track)) for _ in range(3)), key=lambda cost: cost.seconds)
        detail = f"{cost.printed['states']:,} states; {cost.printed['policy_steps']:.5f} moves"
        yield Figure(track.name, cost.seconds / unit, "u", detail, at_most=20)
