"""What we know of Gymnasium's own environments: their names, layouts and default settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.layout import Layout, MapLayout, Slice, SliceAxis, Terrain
from engine.problem import Defaults
from engine.problems import cartpole, mountain_car
from engine.problems.discretizer import Binning, Bins, BinsLayout
from engine.problems.gym.make import Env

STANDS = "RGYB"

_LIVE = {
    "learner": {"episodes": "5000", "alpha": "0.5..0.01:linear", "epsilon": "0.3..0.01:linear"},
}


@dataclass(frozen=True, kw_only=True)
class Known:
    actions: Sequence[str] = ()
    variables: Sequence[tuple[str, Binning | None]] = ()
    layout: Callable[[Any, Bins], Layout] | None = None
    """Makes the layout from the unwrapped environment and the bins of its observations."""
    gamma: float = 0.99
    on_table: Defaults = field(default_factory=dict)
    live: Defaults = field(default_factory=dict)
    """Defaults for learning on the environment itself, as `on_table` has those for its table."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TaxiLayout(MapLayout):
    """Labels each stand with its letter, or with P for the passenger or D for the destination."""

    stands: tuple[tuple[int, int], ...]

    def letters(self, chosen: Slice) -> Mapping[tuple[int, int], str]:
        passenger, destination = chosen
        marks = dict(enumerate(STANDS)) | {passenger: "P", destination: "D"}
        return {cell: marks[number] for number, cell in enumerate(self.stands)}

    def letter_meanings(self, chosen: Slice) -> list[tuple[str, str]]:
        letters = "".join(self.letters(chosen).values())
        stands = " ".join(letter for letter in letters if letter in STANDS)
        named = [key for key in (("P", "passenger"), ("D", "destination")) if key[0] in letters]
        return [*named, (stands, "other stands")]


@dataclass(frozen=True, eq=False, kw_only=True)
class LakeLayout(MapLayout):
    def terrain_name(self, terrain: Terrain) -> str:
        return "hole" if terrain == Terrain.PIT else super().terrain_name(terrain)


def _map(terrain: NDArray[np.uint8], glyphs: str, layout: type[MapLayout] = MapLayout) -> MapLayout:
    rows, columns = np.indices(terrain.shape, np.int32).reshape(2, -1)
    return layout(glyphs=glyphs, terrain=terrain, rows=rows, columns=columns)


def _lake(env: Any, bins: Bins) -> MapLayout:
    terrain = np.zeros(env.desc.shape, np.uint8)
    for letter, kind in ((b"S", Terrain.START), (b"H", Terrain.PIT), (b"G", Terrain.GOAL)):
        terrain[env.desc == letter] = kind
    return _map(terrain, "←↓→↑", LakeLayout)


def _cliff(env: Any, bins: Bins) -> MapLayout:
    terrain = np.zeros(env.shape, np.uint8)
    terrain[-1] = Terrain.CLIFF
    terrain[-1, [0, -1]] = Terrain.START, Terrain.GOAL
    return _map(terrain, "↑→↓←")


def _taxi(env: Any, bins: Bins) -> TaxiLayout:
    decoded = [tuple(env.decode(state)) for state in range(bins.states)]
    rows, columns, passenger, destination = np.array(decoded, np.int32).T.copy()
    # Its own map is text, with a border, and a bar or a colon between any two cells of a row.
    fences = env.desc[1:-1, 2::2] == b"|"
    fences[:, -1] = False
    return TaxiLayout(
        glyphs="↓↑→←+−",
        terrain=np.zeros(fences.shape, np.uint8),
        rows=rows,
        columns=columns,
        slice_axes=(
            SliceAxis("passenger", (*STANDS, "in the taxi")),
            SliceAxis("destination", (*STANDS,), 1),
        ),
        slice_options=(passenger, destination),
        fences=fences,
        stands=tuple(env.locs),
    )


_KNOWN = {
    "FrozenLakeEnv": Known(actions=("left", "down", "right", "up"), layout=_lake),
    "CliffWalkingEnv": Known(actions=("up", "right", "down", "left"), layout=_cliff),
    "TaxiEnv": Known(
        actions=("south", "north", "east", "west", "pickup", "dropoff"),
        layout=_taxi,
        on_table={
            "mc-control": {"episodes": "1000000", "alpha": "0.1..0.005", "epsilon": "1..0.1"}
        },
    ),
    "BlackjackEnv": Known(
        actions=("stick", "hit"),
        variables=(("player's sum", None), ("dealer shows", None), ("usable ace", None)),
        layout=lambda env, bins: BinsLayout.showing(bins, "SH", across=1, up=0),
        gamma=1.0,
        live={"learner": {"episodes": "200000", "alpha": "n^-0.8", "epsilon": "0.5..0.02"}},
    ),
    "CartPoleEnv": Known(
        actions=cartpole.ACTIONS,
        variables=[(name, usual) for name, usual, _ in cartpole.VARIABLES],
        layout=lambda env, bins: cartpole.cartpole_layout(bins),
        live=cartpole.DEFAULTS,
    ),
    "MountainCarEnv": Known(
        actions=mountain_car.ACTIONS,
        variables=(("position", None), ("velocity", None)),
        layout=lambda env, bins: mountain_car.mountain_car_layout(bins),
        live=mountain_car.DEFAULTS_IN_BINS,
    ),
}


def known_of(env: Env) -> Known:
    """A subclass may mean other things by its states, so only these classes count."""
    kind = type(env)
    own = kind.__module__.startswith("gymnasium.envs.")
    return _KNOWN.get(kind.__name__, Known()) if own else Known()


def action_names_of(env_id: str) -> Sequence[str]:
    """Returns the names of the actions in one of Gymnasium's own environments, if we know them."""
    fitting = (each for name, each in _KNOWN.items() if env_id.startswith(name.removesuffix("Env")))
    return next(fitting, Known()).actions


def learning_defaults(known: Known, compiled: bool) -> Defaults:
    """A live environment is some hundred times slower than a table, so it gets fewer episodes."""
    return known.on_table if compiled else {**_LIVE, **known.live}
