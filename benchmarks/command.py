"""The wall time and the peak memory of a whole process."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

MDP_TUI = Path(sys.executable).with_name("mdp-tui")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    printed: Any
    """Read as JSON."""


def mdp_tui(*arguments: str, environment: Mapping[str, str] = {}) -> Cost:
    return cost_of(str(MDP_TUI), *arguments, "--json", environment=environment)


def numpy_seconds() -> float:
    """Returns u, the unit of a command's time."""
    return min(cost_of(sys.executable, "-c", "import numpy; print(0)").seconds for _ in range(9))


def cost_of(*command: str, environment: Mapping[str, str] = {}) -> Cost:
    # A child's peak starts from its parent's, so a small process stands between.
    go_between = [sys.executable, "-I", __file__, *command]
    # An installed package has its bytecode.
    variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **environment}
    printed = subprocess.run(go_between, stdout=subprocess.PIPE, env=variables, check=True).stdout
    return Cost(*json.loads(printed))


if __name__ == "__main__":
    import resource

    began = perf_counter()
    output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, check=True).stdout
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    unit = 1 if sys.platform == "darwin" else 1024
    print(json.dumps([perf_counter() - began, peak * unit / 1e9, json.loads(output)]))
