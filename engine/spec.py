"""What starts a run. A result depends on its spec alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from engine.errors import InputError

LARGEST_FILE = 2_000_000_000


def looks_like_path(text: str) -> bool:
    """Then it is no built-in name, even if there is no such file."""
    return bool(Path(text).suffix) or "/" in text


@dataclass(frozen=True)
class Source:
    """A built-in name, `gym:ID`, or the path of a file together with its content."""

    name: str
    content: bytes | None = field(default=None, repr=False)
    format: str | None = None

    @classmethod
    def read(cls, path: Path, format: str | None = None) -> Self:
        try:
            if (size := path.stat().st_size) > LARGEST_FILE:
                raise InputError(f"{path} has {size:,} bytes; the limit is {LARGEST_FILE:,}.")
            if path.is_char_device():
                raise InputError(f"{path} is a device, not a file.")
            return cls(str(path), path.read_bytes(), format)
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None

    @property
    def title(self) -> str:
        return self.name if self.content is None else Path(self.name).name


@dataclass(frozen=True)
class RunSpec:
    """Settings are text, as typed. Those left out take the problem's defaults."""

    source: Source
    algo: str
    problem_settings: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    """The algorithm's, with a learner's `seed` among them."""
    policy: Source | None = None
    """The policy to evaluate, for the algorithms that take one."""

    def with_seed(self, seed: int) -> Self:
        return replace(self, settings={**self.settings, "seed": str(seed)})
