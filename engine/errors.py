"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches

_MAX_LISTED = 12


class InputError(ValueError):
    """A wrong name, setting or file. Its message is complete, and is shown to the user as it is."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """Returns the error for a name that is not in `known`, with a suggestion if there is one."""
    by_lower = {option.lower(): option for option in known}
    message = f"There is no {kind} {name!r}."
    if close := get_close_matches(name.lower(), by_lower, n=1):
        return InputError(f"{message} Did you mean {by_lower[close[0]]!r}?")
    if 0 < len(by_lower) <= _MAX_LISTED:
        return InputError(f"{message} Choose from {', '.join(by_lower.values())}.")
    return InputError(message)


def unexpected(error: Exception) -> InputError:
    """Returns what a user is told of a fault in mdp-tui itself."""
    return InputError(f"Something went wrong inside mdp-tui: {error!r}")
