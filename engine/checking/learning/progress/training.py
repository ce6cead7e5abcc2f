"""A learner's training as it was seen: its moves, how it explored, and its settings."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats
from engine.checking.learning.findings import Rule
from engine.checking.learning.updates import RecordedLearner, Update, is_close
from engine.checking.recorded import RecordedMove, entries

ENOUGH = 30
"""So many choices show a habit."""


class Pick(NamedTuple):
    """An action that was played, beside the table's row at the time."""

    place: int
    action: Any
    best: list[Any]
    """The actions of highest value, in order."""
    width: int

    @property
    def is_best(self) -> bool:
        return self.action in self.best


class Exploration(NamedTuple):
    """The comparison with a random number that decides whether a move explores."""

    is_above: bool
    """Whether it explores when the number is above the bound."""
    bounds: Floats
    explored: list[bool]
    """Both are by move."""

    @property
    def rates(self) -> Floats:
        return np.clip(1 - self.bounds if self.is_above else self.bounds, 0, 1)

    @property
    def is_schedule(self) -> bool:
        """Whether ε only falls or only rises, unlike one that depends on the state or the move."""
        steps = np.diff(self.bounds)
        return bool((steps <= 0).all() or (steps >= 0).all())


class TrainingSettings(NamedTuple):
    """All that is needed to repeat a training with other random numbers."""

    algo: str
    alpha: float
    gamma: float
    initial: float
    episodes: int
    horizon: int
    epsilons: Floats
    """By episode or by move. The last one holds from then on."""
    by_move: bool
    ties_go_first: bool


class Training:
    """The moves from which one table of action values learned, one update a move."""

    def __init__(self, learner: RecordedLearner, updates: Sequence[Update], rule: Rule) -> None:
        self.learner, self.updates, self.rule = learner, updates, rule
        self.recording = recording = learner.recording
        sites = {update.store.site for update in updates}
        self.start = updates[0].place + 1 - recording.moves[updates[0].place].number
        runs, ends = zip(*(recording.latest[site] for site in sites), strict=True)
        self.moves: list[RecordedMove] = recording.moves[self.start : max(ends)]
        tables = {store.table for store in recording.stores if store.site in sites}
        is_alone = len(tables) == 1 and sites == learner.sites
        self.is_one_run = is_alone and sum(runs) == len(self.moves)
        """Not so if lines and tables are shared, or if tests come between the episodes."""
        self.episodes = sum(move.number == 1 for move in self.moves)

    @cached_property
    def planned(self) -> int | None:
        """The episodes that it would have played, if that is known."""
        last = self.updates[-1].store.when
        cuts = [cut for cut in self.recording.cuts if cut.when >= last]
        if own := [cut for cut in cuts if cut.rounds == self.episodes + 1]:
            return self.recording.lengths.get(own[0].site) or None
        is_whole = any(rounds == self.episodes for _, rounds in self.recording.loops.values())
        return self.episodes if is_whole else None

    @cached_property
    def picks(self) -> list[Pick]:
        """The actions that were played, each with the greedy actions of its state at the time.

        SARSA picks before the last update, so a state that comes twice running is left out.
        """
        learner, picks = self.learner, []
        for before, update in pairwise(self.updates):
            state = learner.state(update.key)
            if update.place == before.place + 1 and state != learner.state(before.key):
                row = learner.row(state, update)
                top = max(row.values(), default=0)
                best = [action for action, value in row.items() if value >= top]
                if len(row) == len(learner.actions):
                    place, action = update.place - self.start, learner.action(update.key)
                    picks.append(Pick(place, action, sorted(best, key=str), len(row)))
        return picks

    @cached_property
    def exploration(self) -> Exploration | None:
        """The random draws that decide whether a move explores, or None if they are not known.

        Of the comparison's two answers, the one that is less often greedy means exploring.
        """
        draws = [self.recording.draws.get(self.start + n) for n in range(len(self.moves))]
        if None in draws or self.moves[0].is_own:  # Its world may draw numbers too.
            return None
        below, bounds = zip(*filter(None, draws), strict=True)

        def is_random(answer: bool) -> bool:
            picks = [pick for pick in self.picks if below[pick.place] == answer]
            expected = sum(1 - len(pick.best) / pick.width for pick in picks)
            if expected < ENOUGH / 6:  # Where all values tie, only the spread of actions tells.
                return len({pick.action for pick in picks if len(pick.best) > 1}) > 1
            return sum(not pick.is_best for pick in picks) > expected / 2

        random = [answer for answer in (True, False) if is_random(answer)]
        if len(random) != 1:
            return None
        return Exploration(not random[0], np.array(bounds), [each == random[0] for each in below])

    @cached_property
    def greedy_picks(self) -> list[Pick]:
        found = self.exploration
        return [pick for pick in self.picks if found and not found.explored[pick.place]]

    @cached_property
    def ties_go_first(self) -> bool | None:
        """Whether a tie always goes to the first action, or None if it is not at random either."""
        ties = [pick for pick in self.greedy_picks if len(pick.best) > 1]
        places = Counter(pick.best.index(pick.action) for pick in ties if pick.is_best)
        if len(ties) < ENOUGH / 3:
            return None
        return True if set(places) == {0} else False if 0 in places else None

    @cached_property
    def alpha(self) -> float | None:
        """The learner's step size α, or None if it is not constant."""
        first = self.updates[0].alpha
        return round(first, 6) if all(is_close(u.alpha, first) for u in self.updates) else None

    @cached_property
    def table(self) -> dict[int, list[float]]:
        """The final action values by state, without the states that lack an action's value."""
        rows: dict[int, dict[int, float]] = {}
        for key, value in entries(self.recording.final.get(self.learner.tables[0], {})).items():
            if len(key) == 2 and isinstance(value, int | float):
                rows.setdefault(self.learner.state(key)[0], {})[self.learner.action(key)] = value
        whole = (state for state, row in rows.items() if set(row) == set(range(len(row))))
        return {state: [rows[state][a] for a in range(len(rows[state]))] for state in whole}

    def follows(self, table: Mapping[int, Mapping[int, Sequence[Any]]]) -> bool:
        """Whether its moves, and the rewards that it learns from, are those of a table P."""
        outcomes = {(s, a, *o[1:3]) for s, row in table.items() for a in row for o in row[a]}
        made = {(move.state, move.action, move.next_state, move.reward) for move in self.moves}
        paid = {(u.move.reward, u.move.terminated) for u in self.updates if u.move}
        return (
            self.learner.is_direct
            and made <= outcomes
            and all(u.move and is_close(u.reward, u.move.reward) for u in self.updates)
            and {(move.reward, move.terminated) for move in self.moves} <= paid
        )

    @cached_property
    def settings(self) -> TrainingSettings | None:
        """Returns the settings that repeat this training, or None if any is unknown.

        Each must also be known up to the last episode, and not only for those that were recorded.
        """
        first_values = {u.key: u.old for u in reversed(self.updates) if u.stretch == 1}
        initial, found, ties = set(first_values.values()), self.exploration, self.ties_go_first
        if not (found and self.alpha and self.planned and len(initial) == 1) or ties is None:
            return None
        is_greedy = all(pick.is_best for pick in self.greedy_picks)
        if self.rule.algo == "expected-sarsa" or not (is_greedy and found.is_schedule):
            return None
        rates, firsts = found.rates, np.array([move.number == 1 for move in self.moves])
        by_move = bool(np.any(np.diff(rates)[~firsts[1:] & ~firsts[:-1]]))
        halves_to_come = 2 * (self.planned / self.episodes - 1)
        if np.ptp(rates[len(rates) // 2 :]) * halves_to_come > rates[-1] / 10:  # ε still changes.
            return None
        lasts = [a for a, b in pairwise(self.moves) if b.number == 1]
        limits = {move.number for move in lasts if not move.terminated}
        longest = max(move.number for move in self.moves)
        if limits - {longest}:
            return None
        horizon, epsilons = longest if limits else 10 * longest, rates if by_move else rates[firsts]
        rule, value = self.rule, initial.pop() or 0.0
        return TrainingSettings(
            rule.algo, self.alpha, rule.gamma, value, self.planned, horizon, epsilons, by_move, ties
        )
