"""Small jobs as whole commands: the first time ever, which compiles, and from then on."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks.command import mdp_tui
from benchmarks.figure import Figure


def measure() -> Iterator[Figure]:
    for command in ("solve grid-easy", "solve blackjack", "train blackjack"):
        with TemporaryDirectory() as cache:
            first, *later = (
                mdp_tui(*command.split(), environment={"XDG_CACHE_HOME": cache}).seconds
                for _ in range(4)
            )
        yield Figure(f"{command}, first ever", first, "s")
        yield Figure(f"{command}, warm", min(later), "s")
