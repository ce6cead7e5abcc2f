"""Numbers as people read them, in whatever room there is."""

import math
from collections.abc import Sequence

from engine.typed_text import with_minus

_SUFFIXES = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))


def format_number(value: float | None, digits: int = 4) -> str:
    """Rounds to `digits` significant digits, with an exponent only if very small or large."""
    if value is None or math.isnan(value):
        return "–"
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if 10 ** min(digits, 4) <= round(abs(value)) < 1e12:
        decimals = max(0, digits - len(f"{abs(value):.0f}"))
        return with_minus(f"{round(value, decimals):,}".removesuffix(".0"))
    text = f"{value + 0.0:.{digits}g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return with_minus(text)


def aligned(values: Sequence[float], digits: int = 4) -> list[str]:
    """Writes a column of numbers with the same decimals, unless their sizes are too far apart."""
    texts = [format_number(value, digits) for value in values]
    sizes = [abs(value) for value in values if value and math.isfinite(value)]
    if not sizes or any("e" in text for text in texts):
        return texts
    for_largest = max(0, digits - 1 - math.floor(math.log10(max(sizes))))
    decimals = min(for_largest, max(len(text.partition(".")[2]) for text in texts))
    if min(sizes) < 10**-decimals:
        return texts
    return [
        with_minus(f"{value + 0.0:,.{decimals}f}") if math.isfinite(value) else text
        for value, text in zip(values, texts, strict=True)
    ]


def right_digits(value: float | None, error: float | None, digits: int = 8) -> str:
    """Returns the digits that are right despite the error, and the error too if few are."""
    if value is None or not error or not math.isfinite(value + error):
        return format_number(value, digits)
    if abs(value) <= error:
        return f"0 ± {format_number(abs(value) + error, 2)}" if value else "0"
    # The last digit shown is worth at least twice the error, so it is off by one at most.
    last = math.ceil(math.log10(2 * error))
    known = math.floor(math.log10(abs(value))) + 1 - last
    if known < 3:
        return f"{format_number(round(value, 1 - last), digits)} ± {format_number(error, 2)}"
    return format_number(round(value, -last) if known < digits else value, digits)


def operand(value: float, digits: int = 4) -> str:
    """Returns a number that can follow an operator: in brackets if it is negative."""
    return f"({format_number(value, digits)})" if value < 0 else format_number(value, digits)


def short(value: float, room: int) -> str:
    """Returns a number as precisely as fits in `room` cells, or nothing if it cannot fit."""
    if not math.isfinite(value):
        text = "?" if math.isnan(value) else format_number(value)
        return text if len(text) <= room else ""
    size, sign = abs(value), "−" if value < 0 else ""
    if size == round(size) and len(whole := f"{sign}{size:.0f}") <= room:
        return whole
    for scale, suffix in ((1.0, ""), *reversed(_SUFFIXES)):
        for decimals in range(3 if size < 1 else 2 if size < 10 else 1, -1, -1):
            digits = f"{size / scale:.{decimals}f}"
            if not float(digits):
                if scale == 1:
                    return "0"[:room]
                continue
            if len(text := sign + digits.removeprefix("0") + suffix) <= room:
                return text
    return ""


def count(value: float) -> str:
    """Writes 5000 as 5k, and 12,345 as 12.3k."""
    if abs(value) < 10_000 and value % 100:
        return format_number(value, 4 if abs(value) >= 1000 else 3)
    for scale, suffix in _SUFFIXES:
        if abs(value) >= 0.9995 * scale:
            return format_number(value / scale, 3) + suffix
    return format_number(value, 3)


def within(value: float, room: int) -> str:
    """Returns a number to three digits, or to fewer if those do not fit in `room` cells."""
    text = count(value) if 1000 <= abs(value) < math.inf else format_number(value, 3)
    return text if len(text) <= room else short(value, room)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "–"
    if share < 5e-5:
        return "0%"
    return f"{format_number(100 * share, 3 if share >= 0.1 else 2)}%"


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "–"
    if seconds < 0.9995:
        return f"{format_number(seconds * 1000, 3 if seconds >= 0.0995 else 2)} ms"
    return f"{format_number(seconds, 3)} s"
