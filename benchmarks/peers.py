"""Other tools, each in an environment of its own, so that none is among our dependencies."""

import json
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

REQUIREMENTS = {
    "bettermdptools": ["bettermdptools==0.9.0"],
    "quantecon": ["quantecon==0.13.1"],
    "storm": ["stormpy==2.0.0", "numpy"],
    "mdpsolver": ["mdpsolver==0.10.2", "numpy"],
}
_PYTHONS = {"quantecon": "3.13", "storm": "3.13"}
_HERE = Path(__file__).parent


def ask(peer: str, script: str, /, **question: object) -> Any:
    """Run a script of `rivals` with a peer's Python. The question and the answer are JSON."""
    command = [_python_of(peer), _HERE / "rivals" / f"{script}.py", json.dumps(question)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise RuntimeError(f"{peer} failed:\n{done.stderr[-2000:]}")
    return json.loads(done.stdout.splitlines()[-1])


@cache
def _python_of(peer: str) -> Path:
    folder = _HERE / ".peers" / peer
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run(
            ["uv", "venv", "-q", "--python", _PYTHONS.get(peer, "3.11"), folder], check=True
        )
    subprocess.run(["uv", "pip", "install", "-q", "-p", python, *REQUIREMENTS[peer]], check=True)
    return python
