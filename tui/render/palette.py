"""Colours for each kind of terminal. Ramps run in order of lightness, never from red to green."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style

Colour: TypeAlias = int
"""One of the 256 colours, or `rgb` of a true colour."""

_TRUE = 1 << 24
_SMOOTH_STEPS = 33


class _Ramp(NamedTuple):
    stops: tuple[int, ...]
    """True colours, as 0xRRGGBB, between which the ramp is blended."""
    of_256: tuple[Colour, ...]
    of_sixteen: tuple[Colour, ...]


# Warm colours are left to goals, costs and the route. The low end is near the background.
_UNSIGNED = {
    "dark": _Ramp(
        (0x1A1B38, 0x28377A, 0x245E9C, 0x1F8AA3, 0x2FB09C, 0x62C993),
        (17, 18, 19, 25, 26, 32, 38, 43, 79),
        (4, 12, 6, 14, 15),
    ),
    "light": _Ramp(
        (0xF0F7E8, 0xC9ECD4, 0x97DCD0, 0x72C2DA, 0x6AA3E0),
        (230, 194, 158, 122, 116, 80, 75, 69),
        (15, 14, 6, 12, 4),
    ),
}
_SIGNED = {
    "dark": _Ramp(
        (0xF5A962, 0xA85A2C, 0x2C2C32, 0x2869A8, 0x7CC6F5),
        (215, 208, 172, 130, 94, 236, 24, 25, 32, 39, 81),
        (3, 1, 0, 4, 6),
    ),
    "light": _Ramp(
        (0xB4531A, 0xF2AE72, 0xF1F0EE, 0x86B8E6, 0x2258A8),
        (130, 166, 208, 215, 223, 255, 153, 111, 69, 26, 19),
        (1, 3, 7, 6, 4),
    ),
}
_HUES = {
    "dark": ((18, 25), (94, 130), (23, 29), (54, 61), (58, 64), (89, 125)),
    "light": ((153, 111), (223, 215), (158, 79), (189, 141), (187, 149), (224, 211)),
    "few": ((4,), (3,), (6,), (5,), (2,), (1,)),
}
"""Blue, orange, teal, violet, olive and rose, each from weak to strong."""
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
    true_colour: bool = False
    """Whether a terminal with 256 colours has all the others too."""

    @classmethod
    def of(cls, colours: str, dark: bool, ascii: bool) -> "Palette":
        return cls(dark, {"none": 0, "16": 16}.get(colours, 256), ascii, colours == "truecolor")

    @property
    def theme(self) -> str:
        return "dark" if self.dark else "light"

    @property
    def background(self) -> Colour:
        """The theme's background, where there are 256 colours."""
        return 233 if self.dark else 231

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
        return Style(bold=True, reverse=True) if self.colours < 16 else self._signal(26, 4)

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
        inks = _SERIES["few" if self.colours < 256 else self.theme]
        return _in_colour(inks[number % len(inks)]) if self.colours else Style()

    def ramp_colours(self, signed: bool) -> tuple[Colour, ...]:
        """Returns the colours from low to high. A signed ramp has zero in the middle."""
        ramp = (_SIGNED if signed else _UNSIGNED)[self.theme]
        if self.true_colour:
            return _smooth(ramp.stops)
        return ramp.of_256 if self.colours == 256 else ramp.of_sixteen

    def ramp(self, signed: bool) -> tuple[Style, ...]:
        return tuple(map(self.fill, self.ramp_colours(signed)))

    def hue(self, number: int) -> tuple[Colour, ...]:
        """Returns the shades of one of six hues, from weak to strong."""
        hues = _HUES["few" if self.colours < 256 else self.theme]
        shades = hues[number % len(hues)]
        if self.true_colour:
            return tuple(blend(self.background, shades[-1], share) for share in (0.5, 0.75, 1))
        return shades

    def fill(self, colour: Colour) -> Style:
        """Returns a background colour, with text that can be read on it."""
        return _filled(colour) if self.colours else Style()


@cache
def _in_colour(colour: Colour) -> Style:
    return Style(color=rich_colour(colour))


def rgb(triplet: ColorTriplet) -> Colour:
    return _TRUE | triplet.red << 16 | triplet.green << 8 | triplet.blue


@cache
def rich_colour(colour: Colour) -> Color:
    if colour < _TRUE:
        return Color.from_ansi(colour)
    return Color.from_rgb(*(colour - _TRUE).to_bytes(3))


def blend(first: Colour, second: Colour, share: float) -> Colour:
    """Returns the true colour that lies a share of the way from the first to the second."""
    ends = rich_colour(first).get_truecolor(), rich_colour(second).get_truecolor()
    return rgb(blend_rgb(*ends, share))


def is_dark(colour: Colour) -> bool:
    """Returns whether white text reads better on a colour than black does."""
    if colour < 16:
        return colour in _ON_DARK_SIXTEEN
    return luminance(colour) <= 0.19


def luminance(colour: Colour) -> float:
    """Returns the relative luminance: 0 for black, and 1 for white."""
    red, green, blue = ((part / 255) ** 2.2 for part in rich_colour(colour).get_truecolor())
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


@cache
def _smooth(stops: tuple[int, ...]) -> tuple[Colour, ...]:
    colours = []
    for step in range(_SMOOTH_STEPS):
        along = step / (_SMOOTH_STEPS - 1) * (len(stops) - 1)
        stop = min(int(along), len(stops) - 2)
        colours.append(blend(_TRUE | stops[stop], _TRUE | stops[stop + 1], along - stop))
    return tuple(colours)


@cache
def _filled(colour: Colour) -> Style:
    black, white = (0, 15) if colour < 16 else (16, 231)
    return Style(
        color=rich_colour(white if is_dark(colour) else black), bgcolor=rich_colour(colour)
    )
