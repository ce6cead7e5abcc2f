"""Finds the episodes that Monte Carlo learns from: an environment's, or those kept in lists."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from engine.checking.learning.updates import Update
from engine.checking.recorded import Key, Recording, flat

_MAX_BURSTS = 400
_MAX_CHECKED = 3000


class Episode(NamedTuple):
    visits: list[Key]
    """For each move, the parts of the key that it would update."""
    rewards: list[float]
    start: int = -1
    """The place of its first move, if it is the environment's."""


class SeenEpisodes:
    def __init__(self, recording: Recording, updates: Sequence[Update]) -> None:
        self.recording, self.updates = recording, updates

    @cached_property
    def bursts(self) -> list[list[Update]]:
        """The updates that follow each episode. One that may lack its start is a last resort."""
        marks = sorted(start for starts, _ in self._lists for start in starts)
        first = {update.stretch: update for update in reversed(self.updates)}

        def episode(update: Update) -> tuple[int, int]:
            return update.stretch, update.store.moves or bisect_left(marks, update.store.when)

        groups = [list(group) for _, group in groupby(self.updates[:_MAX_CHECKED], episode)]
        whole = [g for g in groups if g[0].stretch == 1 or g[0] is not first[g[0].stretch]]
        telling = [group for group in whole[_MAX_BURSTS:] if any(u.sample for u in group)]
        return whole[:_MAX_BURSTS] + telling[:_MAX_BURSTS] or groups

    @cached_property
    def size(self) -> int:
        return len(flat(self.updates[0].key))

    @cached_property
    def is_action_first(self) -> bool:
        """Whether its keys are the environment's actions and then states, as in `Q[a][s]`."""
        pairs = {flat((move.state, move.action)) for move in self.recording.moves}
        keys = {flat(update.key) for update in self.updates}
        return not keys <= pairs and {key[1:] + key[:1] for key in keys} <= pairs

    @cached_property
    def played(self) -> list[list[Episode]]:
        """For each burst, the environment's episodes since the last, the latest first."""
        return self.played_by("state")

    def played_by(self, state: str) -> list[list[Episode]]:
        """Returns `played`, with the field of a move that is taken for the state that it visits."""
        moves, found, since = self.recording.moves, [], 0
        order = -1 if self.is_action_first else 1
        for burst in self.bursts:
            end = now = burst[0].store.moves
            while 0 < end < len(moves) and moves[end].episode == moves[end - 1].episode:
                end += 1
            episodes: list[Episode] = []
            while end > 0 and (not episodes or end > since) and len(episodes) < 200:
                start = max(0, end - moves[end - 1].number)
                made = moves[start:end]
                visits = [flat((getattr(m, state), m.action)[::order])[: self.size] for m in made]
                episodes.append(Episode(visits, [move.reward for move in made], start))
                end = start
            found.append(episodes)
            since = now
        return found

    @cached_property
    def _lists(self) -> list[tuple[list[int], list[list[Key]]]]:
        """For each name under which lists were recorded, when each began, and its items."""
        lists: dict[str, tuple[list[int], list[list[Key]]]] = defaultdict(lambda: ([], []))
        places: dict[str, int] = {}
        for trail in self.recording.trails:
            statement = self.recording.statements[trail.site]
            starts, items = lists[name := f"{statement.function} {statement.target or trail.site}"]
            if trail.place - 1 != places.get(name):
                starts.append(trail.when)
                items.append([])
            places[name] = trail.place
            items[-1].append(flat(trail.item))
        return list(lists.values())

    @cached_property
    def kept_lists(self) -> list[list[list[Key]]]:
        """For each name of a list, the items of the latest list at each burst."""
        times = [burst[0].store.when for burst in self.bursts]
        return [
            [items[count - 1] if (count := bisect_right(starts, when)) else [] for when in times]
            for starts, items in self._lists[:12]
        ]

    @cached_property
    def walks(self) -> list[list[list[Key]]]:
        """Those that may be visits in order. A list of (state, action, return) may be backwards."""
        if len({update.sample for update in self.updates}) <= 3:  # They may equal the rewards.
            return self.kept_lists

        def has_returns(lists: list[list[Key]]) -> bool:
            columns = ({item[-1] for item in items if item[self.size :]} for items in lists)
            pairs = zip(self.bursts, columns, strict=True)
            return all({update.sample for update in burst} <= column for burst, column in pairs)

        return [lists for lists in self.kept_lists if not has_returns(lists)]

    @cached_property
    def columns(self) -> list[list[list[float]]]:
        """The columns of numbers in those lists, any of which may be the rewards."""
        columns = [
            [[item[column] for item in items] for items in lists]
            for lists in self.kept_lists
            for column in range(-1, -1 - min(8, min(map(len, chain(*lists)), default=0)), -1)
        ]
        return [c for c in columns if all(type(r) in (int, float) for each in c for r in each)]
