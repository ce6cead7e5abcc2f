"""A measured figure, and the target that it is held to."""

from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    detail: str = ""
    """The measurements that a ratio comes from."""
    at_least: float | None = None
    at_most: float | None = None

    @property
    def holds(self) -> bool:
        too_low = self.at_least is not None and not self.value >= self.at_least
        too_high = self.at_most is not None and not self.value <= self.at_most
        return not (too_low or too_high)

    def __str__(self) -> str:
        limits = (("≥", self.at_least), ("≤", self.at_most))
        target = " ".join(f"{sign} {self._spelled(n)}" for sign, n in limits if n is not None)
        verdict = ("holds" if self.holds else "MISSED") if target else ""
        value = self._spelled(self.value)
        return f"{self.what:<52} {value:>9}  {target:<9} {verdict:<6}  {self.detail}".rstrip()

    def _spelled(self, number: float) -> str:
        digits = f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
        return digits + (self.unit if self.unit in "×%" else f" {self.unit}")
