"""Colours for each kind of terminal. Ramps rise in lightness, and no pair is red against green."""

from dataclasses import dataclass
from functools import cache, cached_property

from rich.color import Color
from rich.style import Style

_RISING = {256: (17, 18, 24, 30, 36, 72, 78, 114, 150, 186, 228), 16: (4, 12, 6, 14, 15)}
_SIGNED = {256: (130, 166, 208, 215, 223, 254, 153, 111, 69, 26, 19), 16: (1, 3, 7, 6, 4)}
_SERIES = {
    "dark": (75, 215, 177, 79, 227, 211),
    "light": (26, 166, 91, 29, 94, 161),
    "few": (6, 3, 5, 2, 4, 1),
}
_ON_DARK_SIXTEEN = {0, 1, 4, 5, 8, 12}


@dataclass(frozen=True)
class Palette:
    dark: bool = True
    colours: int = 256
    """0, 16 or 256."""
    ascii: bool = False

    @classmethod
    def of(cls, colours: str, dark: bool, ascii: bool) -> "Palette":
        return cls(dark, {"none": 0, "16": 16}.get(colours, 256), ascii)

    def _ink(self, on_dark: int, on_light: int, of_sixteen: int) -> Color | None:
        if self.colours < 256:
            return Color.from_ansi(of_sixteen) if self.colours else None
        return Color.from_ansi(on_dark if self.dark else on_light)

    @cached_property
    def strong(self) -> Style:
        return Style(bold=True)

    @cached_property
    def muted(self) -> Style:
        return Style(color=self._ink(247, 241, 8)) if self.colours == 256 else Style()

    @cached_property
    def faint(self) -> Style:
        """For rules and backdrops, never for what must be read."""
        return Style(color=self._ink(240, 248, 8))

    @cached_property
    def accent(self) -> Style:
        return Style(color=self._ink(75, 26, 6 if self.dark else 4), bold=True)

    @cached_property
    def good(self) -> Style:
        return Style(color=self._ink(79, 29, 6 if self.dark else 4), bold=True)

    @cached_property
    def warning(self) -> Style:
        return Style(color=self._ink(215, 130, 3 if self.dark else 1), bold=True)

    @cached_property
    def cursor(self) -> Style:
        return Style(bold=True, reverse=True) if self.colours < 16 else self._signal(163, 5)

    @cached_property
    def agent(self) -> Style:
        return Style(bold=True, reverse=True) if self.colours < 16 else self._signal(160, 1)

    @cached_property
    def lit(self) -> Style:
        backing = self.fill(225 if self.colours == 256 else 10)
        return backing + Style(bold=True, underline=True)

    def _signal(self, of_256: int, of_sixteen: int) -> Style:
        return self.fill(of_256 if self.colours == 256 else of_sixteen) + Style(bold=True)

    def series(self, number: int) -> Style:
        inks = _SERIES["few" if self.colours < 256 else "dark" if self.dark else "light"]
        return Style(color=Color.from_ansi(inks[number % len(inks)]) if self.colours else None)

    def ramp(self, signed: bool) -> tuple[Style, ...]:
        """Returns the fills from low to high. A signed ramp has zero in the middle."""
        return tuple(map(self.fill, (_SIGNED if signed else _RISING)[max(16, self.colours)]))

    def fill(self, colour: int) -> Style:
        """Returns a background colour, with text that can be read on it."""
        return _filled(colour) if self.colours else Style()


@cache
def _filled(colour: int) -> Style:
    if colour < 16:
        text = 15 if colour in _ON_DARK_SIXTEEN else 0
    else:
        red, green, blue = ((c / 255) ** 2.2 for c in Color.from_ansi(colour).get_truecolor())
        text = 16 if 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.19 else 231
    return Style(color=Color.from_ansi(text), bgcolor=Color.from_ansi(colour))
