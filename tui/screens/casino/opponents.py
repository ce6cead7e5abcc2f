"""The policies that the player is compared with."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Ints
from engine.casino.coach import Coach
from engine.casino.players import Player, learned_player, named_player
from engine.casino.simulation import simulate
from engine.casino.statistics import HandStats
from engine.errors import InputError
from engine.files import Source
from engine.problem import Problem
from tui.app_base import AppBase
from tui.render.numbers import count
from tui.workers.runner import in_background


@lru_cache(maxsize=8)
def standard_player(name: str, coach: Coach) -> Player:
    return named_player(Source(name), coach)


class BackgroundSimulator:
    """Simulates each policy's hands once, off the UI thread."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self.error = ""
        """Why a simulation failed, if one did."""
        self._changed = changed
        self._simulated: WeakKeyDictionary[Player, Player] = WeakKeyDictionary()

    def with_hands(self, player: Player) -> Player:
        """Returns the player with its simulated hands, or with none until `changed` is called."""
        if player not in self._simulated:
            self._simulated[player] = replace(player)
            in_background(partial(simulate, player), partial(self._finished, player))
        return self._simulated[player]

    def _finished(self, player: Player, stats: HandStats | InputError) -> None:
        if isinstance(stats, InputError):
            self.error = str(stats)
        else:
            self._simulated[player] = replace(player, stats=stats)
        self._changed()


class BackgroundLearner:
    """The policy last learned in Watch or, failing that, one learned here in the background."""

    def __init__(self, changed: Callable[[], object]) -> None:
        self.about = ""
        """Where the policy came from, or why there is none yet."""
        self._changed = changed
        self._own: dict[Coach, tuple[str, Ints | None]] = {}
        self._last: tuple[Ints, Player] | None = None

    def player(self, shell: AppBase, coach: Coach) -> Player | None:
        """Returns the learned player, or None until it is ready and `changed` is called."""
        policy: Ints | None
        seen = shell.learned
        if seen and _same_states(seen.problem, coach.problem) and seen.snapshot.rounds:
            self.about = _described(seen.algorithm.name, seen.snapshot.rounds)
            policy = seen.policy
        else:
            if coach not in self._own:
                self._own[coach] = f"learning by {coach.rules.learner}…", None
                in_background(lambda: _learn(coach), lambda found: self._learned(coach, found))
            self.about, policy = self._own[coach]
        if policy is None:
            return None
        if not (self._last and self._last[0] is policy and self._last[1].coach is coach):
            self._last = policy, learned_player(policy, coach)
        return self._last[1]

    def _learned(self, coach: Coach, found: tuple[str, Ints] | InputError) -> None:
        self._own[coach] = (str(found), None) if isinstance(found, InputError) else found
        self._changed()


def _same_states(one: Problem, other: Problem) -> bool:
    same_actions = all(map(np.array_equal, one.choices, other.choices))
    return same_actions and one.state_names[-1] == other.state_names[-1]


def _learn(coach: Coach) -> tuple[str, Ints]:
    from engine.api import train

    result = train(coach.problem, coach.rules.learner)
    return _described(coach.rules.learner, result.run.process.rounds), result.estimate.policy


def _described(label: str, episodes: int) -> str:
    return f"learned by {label} in {count(episodes)} hands"
