"""What Step or Watch shows, and the command line that shows it again."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from engine.debugger.position import Position
from engine.debugger.session import Setup
from engine.runs.spec import RunSpec

SCREENS = {"planner": "step", "learner": "watch"}


@dataclass(frozen=True)
class DebuggerState:
    setup: Setup
    view: str = "value"
    curve: str = ""
    """The first on show, if it is not the usual one."""
    typed: bool = False
    """Whether it came from the command line, where a refusal belongs."""

    def to_data(self) -> dict[str, Any]:
        """Without its specs, which may hold large files."""
        setup = self.setup
        names = ("seeds", "at", "rival_at", "held")
        return {name: getattr(setup, name) for name in names} | {
            "view": self.view,
            "curve": self.curve,
        }

    @classmethod
    def from_data(
        cls, data: Mapping[str, Any], spec: RunSpec, rival: RunSpec | None
    ) -> "DebuggerState":
        at, rival_at = (
            Position(*map(int, data[name] or data["at"])) for name in ("at", "rival_at")
        )
        setup = Setup(spec, int(data["seeds"]), at, rival, rival_at, bool(data["held"]))
        return cls(setup, str(data["view"]), str(data["curve"]))

    def command(self, screen: str) -> str:
        setup, spec = self.setup, self.setup.spec
        words = ["mdp-tui", screen, spec.source.name, "--algo", spec.algo]
        words += ["--format", spec.source.format] if spec.source.format else []
        for name, text in spec.problem_settings.items():
            words += ["--set", f"{name}={text}"]
        for name, text in _settings(spec).items():
            words += [f"--{name.replace('_', '-')}", text]
        words += ["--seeds", str(setup.seeds)] * (setup.seeds > 1)
        if setup.rival:
            held = {"at": str(setup.rival_at)} if setup.held else {}
            pairs = [f"{name}={text}" for name, text in (_settings(setup.rival) | held).items()]
            words += ["--versus", shlex.join([setup.rival.algo, *pairs])]
        words += ["--at", str(setup.at)] * any(setup.at)
        words += ["--curve", self.curve] * bool(self.curve)
        return shlex.join(words + ["--view", self.view] * (self.view != "value"))


def _settings(spec: RunSpec) -> dict[str, str]:
    return {**spec.settings, **({"policy": spec.policy.name} if spec.policy else {})}
