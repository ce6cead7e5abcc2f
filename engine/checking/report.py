"""What a check is asked, and what it finds."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from engine.typed_text import with_minus

Verdict: TypeAlias = Literal["right", "wrong", "unsure"]

TIME_LIMIT = 20.0
"""Seconds."""
END = ("end",)
"""In a replay, the state after an ending whose own state is not known."""


class Request(NamedTuple):
    path: Path
    function: str | None = None
    algo: str | None = None
    problem: str | None = None
    time_limit: float = TIME_LIMIT
    arguments: tuple[str, ...] = ()
    """Those of a script's command line."""
    is_thorough: bool = False
    """Whether to record for longer, since the first run showed no update."""


class Site(NamedTuple):
    """An assignment in the user's code."""

    file: str
    line: int
    function: str
    target: str
    """The table or variable that is assigned to, as the source spells it."""
    source: tuple[tuple[int, str], ...]
    """The numbered lines of the assignment, and of those that work out its terms."""
    length: int = 1
    """How many lines the statement takes."""

    @property
    def place(self) -> str:
        return f"Line {self.line} of {self.file}"

    @property
    def statement(self) -> str:
        """The assignment itself on one line, without its comments."""
        own = (text for number, text in self.source if 0 <= number - self.line < self.length)
        return " ".join(text.partition("#")[0].strip() for text in own)


class ProblemName(NamedTuple):
    """The problem that the code ran on, as the catalog names it."""

    name: str
    options: Mapping[str, str]

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{key}={text}" for key, text in self.options.items())])


class ProgramRun(NamedTuple):
    """One run of the user's script, or of one of its functions or classes."""

    recording: Mapping[str, Any]
    """The fields of `recorded.Recording`."""
    ended: Literal["finished", "enough", "time", "raised"]
    traceback: str | None = None
    function: str | None = None
    """The function or class that we called."""
    given: Mapping[str, float] = {}
    """The settings that we passed to it: "gamma", "alpha", "epsilon", "tol" and `RANDOM_PLAY`."""
    problem: ProblemName | None = None
    model: Any = None
    """The problem's table P, in Gymnasium's form."""
    missing: Sequence[str] = ()
    """The modules that it imports, and that got a stand-in."""
    skipped: str | None = None
    """The traceback of the first plot or print that failed."""


class Transition(NamedTuple):
    """A move as the user's code saw it. A state is the tuple of its observation's parts."""

    episode: int
    number: int
    """Both count from 1."""
    state: tuple[Any, ...]
    action: Any
    reward: float
    next_state: tuple[Any, ...]
    terminated: bool
    truncated: bool


class RecordedUpdate(NamedTuple):
    """One of the user's updates, to be replayed."""

    when: int
    """The place of the latest move, or of the sweep, from 0."""
    state: tuple[Any, ...]
    action: Any
    old: float
    new: float
    right: float
    """What the update should have made of the user's own table."""
    alpha: float
    site: Site
    is_first_wrong: bool = False
    next_action: Any = None
    """The one whose value it draws on, which a time limit may keep SARSA from playing."""


@dataclass(frozen=True)
class Replay:
    """The start of the user's run, for the debugger."""

    gamma: float
    changes: Sequence[RecordedUpdate]
    moves: Sequence[Transition] = ()
    initial: Mapping[tuple[Any, ...], Mapping[Any, float]] = field(default_factory=dict)
    """Each state's row before it was first updated."""
    epsilons: Mapping[int, float] = field(default_factory=dict)
    """Expected SARSA's ε, by the place of the move."""
    in_place: bool = False
    policy: Sequence[Sequence[float]] | None = None
    """The policy that a planner first evaluates, as probabilities by state and action."""
    is_own: bool = False
    """Whether its states are other than those of the problem that it ran on."""
    model: Mapping[tuple[Any, ...], Sequence[Any]] = field(default_factory=dict)
    """A planner's right action values, each as a reward and the weights of the next states."""
    fixed: Mapping[tuple[Any, ...], float] = field(default_factory=dict)
    """The values that a planner reads, and never backs up."""


@dataclass(frozen=True, kw_only=True)
class WrongUpdate:
    """A wrong update, placed by episode and move for a learner, or by sweep for a planner."""

    episode: int | None = None
    move: int | None = None
    sweep: int | None = None
    state: Any
    action: Any = None
    action_name: str | None = None
    reward: float | None = None
    next_state: Any = None
    terminated: bool = False
    truncated: bool = False
    old: float
    yours: float
    right: float
    your_sum: str
    """The arithmetic that gives the user's number, or nothing if it is not known."""
    right_sum: str


@dataclass(frozen=True, repr=False)
class Report:
    verdict: Verdict
    explanation: str
    algo: str | None = None
    cause: str | None = None
    site: Site | None = None
    update: WrongUpdate | None = None
    checked: int = 0
    wrong: int = 0
    """How many of the updates that were checked are wrong."""
    notes: tuple[str, ...] = ()
    traceback: str | None = None
    program: str = ""
    problem: ProblemName | None = None
    replay: Replay | None = None
    title: str = ""
    """The algorithm's full name, such as "4-step SARSA", if `algo` does not say it all."""
    right_lines: frozenset[str] = frozenset()
    """The places of the lines that were found right, whatever the verdict on the others."""
    found_updates: bool = True
    """Whether any line updated a table."""
    needs_closer_look: bool = False
    """Whether a thorough recording may find the update that this one did not."""
    python: str = ""
    """Which Python ran it."""

    @property
    def line(self) -> int | None:
        return self.site.line if self.site and self.verdict == "wrong" else None

    @property
    def summary(self) -> dict[str, Any]:
        """The report as JSON data."""
        update = self.update and {name: _finite(v) for name, v in asdict(self.update).items()}
        return {
            "program": self.program,
            "verdict": self.verdict,
            "algo": self.algo,
            "cause": self.cause,
            "file": self.site.file if self.site and self.line else None,
            "line": self.line,
            "update": update,
            "explanation": self.explanation,
            "updates_checked": self.checked,
            "wrong_updates": self.wrong,
            "problem": str(self.problem) if self.problem else None,
            "notes": list(self.notes),
            "traceback": self.traceback,
            "python": self.python or None,
        }

    def noting(self, *notes: str) -> "Report":
        return replace(self, notes=(*self.notes, *notes))

    def __repr__(self) -> str:
        where = f" at line {self.line}" if self.line else ""
        return f"<{self.program}: {self.verdict}{where}. {self.explanation}>"


def _finite(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def unsure(reason: str, algo: str | None = None) -> Report:
    return Report("unsure", reason, algo)


def most_telling(reports: Sequence[Report]) -> Report:
    """Returns the first that is wrong, or else the first that is right, or else the first."""
    return min(reports, key=lambda report: ("wrong", "right", "unsure").index(report.verdict))


def shown_state(state: tuple[Any, ...]) -> Any:
    return state[0] if len(state) == 1 else state


def written(template: str, **terms: float) -> str:
    """Returns a sum with its terms filled in. A negative one is bracketed after an operator."""

    def number(value: float) -> str:
        text = with_minus(f"{value + 0.0:.4g}")
        return f"({text})" if value < 0 else text

    text = template.format(**{name: number(value) for name, value in terms.items()})
    return re.sub(r"(^|(?<=\())\((−[^() ]+)\)", r"\2", text)
