"""The user's updates as those of a one-step rule, in arrays."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from engine.arrays import NONE, Flags, Floats, Ints
from engine.checking.learners import reference
from engine.checking.learners.updates import Formula, close, padded, rates_of, tolerance_of
from engine.checking.recording.records import Recording, Write
from engine.checking.recording.tables import Key

_CHUNK = 2000
"""How many updates are compared at once, to bound the memory."""


@dataclass(frozen=True, eq=False)
class Steps:
    """Updates, each beside a move that it may be about. An update may appear with several."""

    write: Ints
    move: Ints
    old: Floats
    new: Floats
    rates: Floats
    epsilon: Floats
    tolerance: Floats
    reward: Floats
    own_reward: Floats
    action: Ints
    next_action: Ints
    """NONE after the last move of an episode."""
    terminated: Flags
    flags_merged: Flags
    """Whether the code cannot have known a time limit from an ending."""
    row: Floats
    next_row: Floats
    allowed: Flags
    """The next state's action mask."""
    played: Flags
    """The actions that were ever played in the next state."""
    guessed: Flags
    """Whether the table lacked an entry, so that its default was guessed."""

    def __len__(self) -> int:
        return len(self.write)

    def take(self, places: Flags | slice) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[places] for f in fields(self)})

    @property
    def cut_off(self) -> Flags:
        cut: Flags = (self.next_action == NONE) & ~self.terminated
        return cut

    @property
    def telling(self) -> Flags:
        """Which updates have a next value to get wrong."""
        telling: Flags = (np.nan_to_num(self.next_row, neginf=0) != 0).any(axis=1)
        return telling & ~self.terminated

    def by_the_engine(self, algo: str, epsilon: float = 0.0) -> Floats:
        if (algo, epsilon) not in self._references:
            rows = np.maximum(self.next_row, -1e300)
            actions = np.maximum(self.next_action, 0)
            self._references[algo, epsilon] = reference.next_values(
                algo, rows, self.terminated, actions, epsilon
            )
        return self._references[algo, epsilon]

    @cached_property
    def _references(self) -> dict[tuple[str, float], Floats]:
        return {}

    def next_values(self, algo: str) -> Floats:
        """Returns every next value that right code may use. The first is the engine's."""
        going_on = self.going_on(algo, self.next_row)
        right = np.where(self.terminated[:, None], 0.0, going_on)
        if algo != "expected-sarsa":
            right[:, 0] = self.by_the_engine(algo)
        else:
            epsilon = np.nan_to_num(self.epsilon)
            mean, best = self.by_the_engine(algo, 1.0), self.by_the_engine(algo)
            right[:, 0] = epsilon * mean + (1 - epsilon) * best
        either = np.where(self.terminated, going_on[:, 0], 0.0)
        unclear = self.flags_merged & (self.next_action == NONE)
        return np.column_stack([right, np.where(unclear, either, np.nan)])

    def going_on(self, algo: str, rows: Floats) -> Floats:
        """Returns the values that right code may read in a row, the usual one first."""
        if algo == "q-learning":
            # A max over legal actions is at least that over those which were ever played.
            floor = np.where(self.played, rows, -np.inf).max(axis=1, keepdims=True)
            legal = np.where(self.allowed, rows, -np.inf).max(axis=1)
            return np.column_stack([rows.max(axis=1), legal, np.where(rows >= floor, rows, np.nan)])
        if algo == "sarsa":
            unknown = (self.next_action == NONE)[:, None]
            return np.column_stack(
                [value_of(rows, self.next_action), np.where(unknown, rows, np.nan)]
            )
        if algo == "expected-sarsa":
            return self._expectations(rows)
        return rows.copy()

    def epsilons(self) -> Floats:
        """Returns the numbers that may be ε, which is multiplied by as ε, 1 − ε or ε / n."""
        factors = self.rates[:, 1:]
        found = np.column_stack([self.epsilon, factors, 1 - factors])
        return np.where((found == 1) & (self.epsilon != 1)[:, None], np.nan, found)

    def _expectations(self, rows: Floats) -> Floats:
        epsilons, found = self.epsilons(), []
        for legal in (np.isfinite(rows), np.isfinite(rows) & self.allowed):
            count = legal.sum(axis=1, keepdims=True)
            total = np.where(legal, rows, 0).sum(axis=1, keepdims=True)
            best = np.where(legal, rows, -np.inf).max(axis=1, keepdims=True)
            found.append(epsilons * total / count + (1 - epsilons) * best)
            # Some explore only among the other actions.
            named = epsilons[:, :1]
            found.append(named * (total - best) / (count - 1) + (1 - named) * best)
            if self.allowed.all():
                break
        return np.hstack(found)

    def fitting(self, formula: Formula, next_values: Floats, gamma: Floats) -> Flags:
        """Returns, by update, next value and rate, whether the formula gives the user's number."""

        def of(part: slice, rewards: Floats) -> Flags:
            old, reward, discount = (x[part, None, None] for x in (self.old, rewards, gamma))
            rates, following = self.rates[part, None, :], next_values[part, :, None]
            predicted = formula.apply(old, rates, reward, discount, following)
            shape = len(predicted), next_values.shape[1], rates.shape[2]
            return close(np.broadcast_to(predicted, shape), self.new[part], self.tolerance[part])

        parts = [slice(first, first + _CHUNK) for first in range(0, len(self), _CHUNK)]
        found = np.concatenate([of(part, self.reward) for part in parts])
        if (self.own_reward != self.reward).any():
            found |= np.concatenate([of(part, self.own_reward) for part in parts])
        return found

    def fits(self, formula: Formula, next_values: Floats, gamma: Floats) -> Flags:
        """Returns whether each update fits, with any of its moves."""
        fits = self.fitting(formula, next_values, gamma[self.write]).any(axis=(1, 2))
        return np.isin(self.write, self.write[fits])


def value_of(rows: Floats, actions: Ints) -> Floats:
    return np.take_along_axis(rows, np.maximum(actions, 0)[:, None], axis=1).ravel()


def steps_of(
    writes: Sequence[Write], pairs: Sequence[tuple[int, int]], recording: Recording, sure: bool
) -> Steps:
    """`pairs` holds the places of a write and a move. With `sure`, α may be 1 and go unwritten."""
    ours = [writes[write] for write, _ in pairs]
    places = np.array([move for _, move in pairs])
    moves = [recording.moves[place] for place in places]
    columns = {action: column for column, action in enumerate(recording.actions)}
    width = 1 if ours[0].action is None else len(columns)
    following = [*recording.moves[1:], recording.moves[0]]
    next_actions = [
        columns[following[place].action] if following[place].number > 1 else NONE
        for place in places
    ]
    played: dict[Key, list[bool]] = {}
    for move in recording.moves:
        played.setdefault(move.state, [False] * len(columns))[columns[move.action]] = True
    masks = np.array([recording.masks.get(m.next_state, [True] * width)[:width] for m in moves])

    old = np.array([write.old for write in ours])
    row = padded([w.rows.get(m.state, ()) for w, m in zip(ours, moves, strict=True)], width)
    rows = [w.rows.get(m.next_state, ()) for w, m in zip(ours, moves, strict=True)]
    next_row = padded(rows, width)
    terminated = np.array([move.terminated for move in moves])
    guessed = np.isnan(old) | (np.isnan(next_row).any(axis=1) & ~terminated)
    default = _default(writes)
    old, row, next_row = (np.where(np.isnan(x), default, x) for x in (old, row, next_row))
    new = np.array([write.new for write in ours])
    reward = np.array([move.reward for move in moves])
    own = np.array([recording.own_rewards.get(p, r) for p, r in zip(places, reward, strict=True)])
    largest = np.where(np.abs(next_row) < 1e30, np.abs(next_row), 0).max(axis=1)
    size = np.abs(old) + np.nan_to_num(np.abs(new), posinf=0) + np.abs(own) + largest
    # Gymnasium's flags are known. Someone else's one `done` may stand for either.
    unclear = [m.flags_merged and (m.truncated or not recording.environments) for m in moves]
    return Steps(
        write=np.array([write for write, _ in pairs]),
        move=places,
        old=old,
        new=new,
        rates=np.column_stack([rates_of(ours), np.full(len(ours), 1.0 if sure else np.nan)]),
        epsilon=np.array([write.named.epsilon for write in ours]),
        tolerance=tolerance_of(ours, size),
        reward=reward,
        own_reward=own,
        action=np.array([columns[move.action] if width > 1 else 0 for move in moves]),
        next_action=np.minimum(next_actions, width - 1),
        terminated=terminated,
        flags_merged=np.array(unclear),
        row=row,
        next_row=next_row,
        allowed=masks > 0,
        played=np.array([played.get(m.next_state, [False] * width)[:width] for m in moves]),
        guessed=guessed,
    )


def _default(writes: Sequence[Write]) -> float:
    """Returns what most entries held when they were first updated."""
    first = {write.entry: write.old for write in reversed(writes)}
    known = Counter(old for old in first.values() if not np.isnan(old))
    return known.most_common(1)[0][0] if known else 0.0
