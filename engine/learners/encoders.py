"""Tiles, cosines and powers: the features of a point (Sutton and Barto, section 9.5)."""

import math
from typing import NamedTuple

import numpy as np

from engine.arrays import Floats, Ints
from engine.compiled import kernel
from engine.learners.linear import Vectors

_JUST_BELOW = 1e-9
"""Keeps a point on an edge in the tile below it, despite rounding."""


class Tiles(NamedTuple):
    """Tile coding, without hashing. With one tiling it is state aggregation."""

    tiles: int
    """How many tiles cover the range of a coordinate."""
    across: int
    """How many a tiling has along a coordinate. Tilings that are shifted need a spare one."""
    shift: Floats
    """By coordinate and tiling, in tiles."""

    @property
    def size(self) -> int:
        return int(self.active * self.across ** len(self.shift))

    @property
    def active(self) -> int:
        return len(self.shift.T)

    @property
    def is_binary(self) -> bool:
        return True

    def constant(self) -> Floats:
        return np.full(self.size, 1 / self.active)

    def name_of(self, feature: int) -> str:
        tiling, *tile = np.unravel_index(feature, (self.active, *[self.across] * len(self.shift)))
        place = ",".join(str(number + 1) for number in tile)
        return f"group {place}" if self.active == 1 else f"tile {place} of tiling {tiling + 1}"

    @kernel
    def encode(self, points: Floats, point: int, vectors: Vectors, row: int) -> None:
        feature, (axes, tilings) = vectors.feature, self.shift.shape
        for tiling in range(tilings):
            feature[row, tiling] = tiling
        for axis in range(axes):
            position = points[point, axis] * self.tiles
            for tiling in range(tilings):
                # In 32 bits, the processor converts several numbers at once.
                tile = np.int32(position + self.shift[axis, tiling])
                feature[row, tiling] = feature[row, tiling] * self.across + tile


def tile_coding(dimensions: int, tilings: int, tiles: int) -> Tiles:
    """Returns tilings that are shifted by odd multiples, as the book's Figure 9.11 advises."""
    shift = np.outer(2 * np.arange(dimensions) + 1, np.arange(tilings)) % tilings / tilings
    return Tiles(tiles, tiles + (tilings > 1), shift - _JUST_BELOW)


class Basis(NamedTuple):
    """For each row c of whole numbers, the feature cos(π c · u), or else the product of the uᶜ."""

    is_fourier: bool
    c: Ints

    @property
    def size(self) -> int:
        return len(self.c)

    @property
    def active(self) -> int:
        return len(self.c)

    @property
    def is_binary(self) -> bool:
        return False

    def constant(self) -> Floats:
        return np.eye(1, self.size).ravel()

    def name_of(self, feature: int) -> str:
        c = self.c[feature]
        letters = ["u"] if len(c) == 1 else [f"u{axis + 1}" for axis in range(len(c))]
        terms = [(int(n), u) for n, u in zip(c, letters, strict=True) if n]
        if not terms:
            return "1"
        if self.is_fourier:
            return f"cos π({' + '.join(u if n == 1 else f'{n}{u}' for n, u in terms)})"
        return " ".join(u if n == 1 else f"{u}^{n}" for n, u in terms)

    @kernel
    def encode(self, points: Floats, point: int, vectors: Vectors, row: int) -> None:
        for feature in range(len(self.c)):
            angle, product = 0.0, 1.0
            for axis in range(self.c.shape[1]):
                if self.is_fourier:
                    angle += self.c[feature, axis] * points[point, axis]
                else:
                    product *= math.pow(points[point, axis], self.c[feature, axis])
            vectors.feature[row, feature] = feature
            vectors.x[row, feature] = math.cos(math.pi * angle) if self.is_fourier else product


def basis(dimensions: int, order: int, is_fourier: bool) -> Basis:
    c = np.indices([order + 1] * dimensions, np.int32).reshape(dimensions, -1).T
    return Basis(is_fourier, np.ascontiguousarray(c))
