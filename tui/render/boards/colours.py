"""The colours of a board: what fills a cell, and the inks that can be read on any fill."""

from enum import IntEnum
from functools import cache
from typing import NamedTuple

from rich.style import Style

from engine.layout import Terrain
from tui.render.palette import Colour, Palette, blend, is_dark, luminance, rich_colour

CLEAR = -1
"""The fill that lets the screen's background show."""


class Ink(IntEnum):
    """A foreground that suits whatever lies behind it. Negative, so that none is a `Colour`."""

    TEXT = -1
    STRONG = -2
    SOFT = -3
    FAINT = -4
    ROUTE = -5
    LIT = -6
    REVERSED = -7
    STRONG_RULED = -8
    SOFT_RULED = -9
    LIT_RULED = -10
    SERIES = -11
    """The first of the series' colours. The others count down from it."""


RULED = {Ink.STRONG: Ink.STRONG_RULED, Ink.SOFT: Ink.SOFT_RULED, Ink.LIT: Ink.LIT_RULED}
"""The same inks with an underline."""


class Fills(NamedTuple):
    floor: Colour = CLEAR
    """For cells with nothing to show."""
    chequer: Colour = CLEAR
    """For every other such cell."""
    wall: Colour = CLEAR
    goal: Colour = CLEAR
    danger: Colour = CLEAR
    bonus: Colour = CLEAR
    costs: tuple[Colour, ...] = (CLEAR,)
    """From the smallest cost to the largest."""
    warning: Colour = CLEAR
    lit: Colour = CLEAR
    agent: Colour = CLEAR
    trail: tuple[Colour, ...] = ()
    """From the newest state to the oldest."""
    trail_line: tuple[Colour, ...] = ()
    """The same for a thin line, which needs more contrast."""
    muted: tuple[Colour, ...] = (CLEAR,)
    """A ramp of greys."""

    def tile(self, terrain: Terrain) -> Colour:
        tiles = {
            Terrain.WALL: self.wall,
            Terrain.GOAL: self.goal,
            Terrain.PIT: self.danger,
            Terrain.CLIFF: self.danger,
            Terrain.PENALTY: self.costs[-1],
            Terrain.BONUS: self.bonus,
        }
        return tiles.get(terrain, CLEAR)


_DARK = Fills(
    floor=234,
    chequer=235,
    wall=240,
    goal=220,
    danger=124,
    bonus=179,
    costs=(95, 131, 167),
    warning=231,
    lit=225,
    agent=207,
    trail=(133, 97, 61, 60),
    trail_line=(213, 177, 140, 103),
    muted=(234, 235, 235, 236),
)
_LIGHT = Fills(
    floor=255,
    chequer=254,
    wall=245,
    goal=220,
    danger=167,
    bonus=222,
    costs=(224, 217, 210),
    warning=236,
    lit=225,
    agent=164,
    trail=(177, 183, 182, 189),
    trail_line=(127, 134, 140, 146),
    muted=(255, 254, 253, 252),
)
_NO_COLOUR = Fills()
_SIXTEEN = Fills(
    wall=8,
    goal=11,
    danger=1,
    bonus=3,
    costs=(9,),
    warning=3,
    lit=10,
    agent=13,
    trail=(5,),
    trail_line=(13, 5),
)


def fills_of(palette: Palette) -> Fills:
    if palette.colours < 256:
        return _SIXTEEN if palette.colours else _NO_COLOUR
    return _DARK if palette.dark else _LIGHT


def ramp_of(palette: Palette, signed: bool, muted: bool = False) -> tuple[Colour, ...]:
    """Returns the fills from low to high. Without colour there is one for each digit."""
    if not palette.colours:
        return (CLEAR,) * 10
    ramp, greys = palette.ramp_colours(signed), fills_of(palette).muted
    if not muted:
        return ramp
    if palette.true_colour:
        return tuple(blend(greys[1], colour, 0.18) for colour in ramp)
    return tuple(greys[level * len(greys) // len(ramp)] for level in range(len(ramp)))


def tinted(palette: Palette, fill: Colour) -> Colour:
    """Returns a fill that is just different enough to show an edge, if the terminal has one."""
    if palette.true_colour:
        return _shaded(fill, 231 if palette.dark else 16)
    colours = fills_of(palette)
    return colours.chequer if palette.colours == 256 and fill == colours.floor else fill


@cache
def _shaded(fill: Colour, towards: Colour) -> Colour:
    return blend(fill, towards, 0.03)


@cache
def style_of(palette: Palette, ink: int, fill: Colour) -> Style:
    """Returns the style of an `Ink`, or of a `Colour` used as one, on a fill."""
    backing = Style() if fill == CLEAR else palette.fill(fill)
    if ink >= 0:
        return backing + Style(color=rich_colour(ink))
    return backing + _inked(palette, ink, fill)


def _inked(palette: Palette, ink: int, fill: Colour) -> Style:
    bold = Style(bold=True)
    if ink <= Ink.SERIES:
        return palette.series(Ink.SERIES - ink) + bold
    if ink in (Ink.SOFT, Ink.FAINT):
        return _dimmed(palette, fill, faint=ink == Ink.FAINT)
    for plain, ruled in RULED.items():
        if ink == ruled:
            return _inked(palette, plain, fill) + Style(underline=True)
    if ink == Ink.REVERSED:
        return bold + Style(reverse=True)
    if ink in (Ink.TEXT, Ink.STRONG):
        return bold if ink == Ink.STRONG else Style()
    if not palette.colours:
        return bold + Style(underline=ink == Ink.LIT)
    if ink == Ink.ROUTE:
        return bold + Style(color=rich_colour(route_colour(palette, fill)))
    on_dark, on_light = (225, 90) if palette.colours == 256 else (10, 2)
    return bold + Style(color=rich_colour(on_dark if _takes_pale_line(palette, fill) else on_light))


@cache
def route_colour(palette: Palette, fill: Colour = CLEAR) -> Colour:
    if palette.colours < 256:
        return 11 if _takes_pale_line(palette, fill) else 1
    if not palette.dark:
        return 88
    return 227 if _takes_pale_line(palette, fill) else 94


def _takes_pale_line(palette: Palette, fill: Colour) -> bool:
    """Returns whether a pale line shows better on a fill than a dark one.

    A line should keep one colour along its length, so it changes later than text does.
    """
    if fill == CLEAR:
        return palette.dark
    return is_dark(fill) if palette.colours < 256 else palette.dark and luminance(fill) < 0.4


def _dimmed(palette: Palette, fill: Colour, faint: bool) -> Style:
    if fill == CLEAR or (fill in fills_of(palette).muted and not palette.true_colour):
        return palette.faint if faint else palette.muted
    if not palette.true_colour:
        return Style(color=rich_colour(253 if is_dark(fill) else 235)) if fill >= 16 else Style()
    text = 231 if is_dark(fill) else 16
    return Style(color=rich_colour(blend(fill, text, 0.4 if faint else 0.78)))
