"""Reasons not to accuse updates that fit no one-step rule: they may be right for another method."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from engine.arrays import Floats
from engine.checking.learners.faults import SWAPS, Fault
from engine.checking.learners.pairing import updates_after_each_move
from engine.checking.learners.steps import Steps
from engine.checking.learners.updates import RIGHT, Discounts
from engine.checking.recording.names import BOOKKEEPING, ESTIMATES, OF_OTHER_ALGORITHMS, is_named
from engine.checking.recording.records import Recording, Write

_NOT_GREEDY = 0.05
"""How far from chance the share of greedy moves may be, in a policy that ignores its table."""


@dataclass
class Doubts:
    writes: Sequence[Write]
    steps: Steps
    recording: Recording
    discounts: Discounts
    algos: Sequence[str]

    def about(self, fault: Fault, gamma: Floats) -> str | None:
        """Some of the usual faults are right in code that has another aim."""
        if fault.cause == "mean-for-max" and self._plays_at_random():
            return "It averages over the next actions, which is right for a random policy's values."
        if fault.cause == "action-not-played" and self._reads_fixed_actions(gamma):
            return "It reads one fixed action in each state, which is right for a policy's values."
        if fault is SWAPS and not self.writes[0].named.alpha < gamma[0]:
            but = "" if self.discounts.stated is None else ", although it calls that γ"
            return f"Its updates are right if {gamma[0]:g} is α{but}."
        return None

    def about_unknown_fault(self, is_stated: bool) -> str | None:
        """Code is accused of a fault that is in no list only if it can be nothing else."""
        site = self.writes[0].site
        if not updates_after_each_move(self.writes, self.recording):
            return "Its updates come some time after their moves, as in an n-step method."
        if self._shares_updates():
            return "It shares its updates between tables, as double Q-learning does."
        if self._learns_other_rewards():
            return f"Line {site.line} is right only for other rewards than the environment gives."
        if (gamma := self._other_discount()) is not None:
            return f"Its updates are right for γ = {gamma:g}, which it does not call γ."
        if self._weighs_next_actions():
            return "It averages the next state's values, with weights that are not ε-greedy."
        read = re.findall(r"([\w.]+)\[(?![\"'])", site.code)
        others = [name for name in read if name != site.target and not is_named(name, BOOKKEEPING)]
        if others:
            return f"Line {site.line} draws on a second table, {others[0]}."
        is_plain = is_named(site.target, ESTIMATES) and not site.mentions(OF_OTHER_ALGORITHMS)
        if not (is_stated or is_plain):
            return f"Line {site.line} fits no rule that it knows, and may be another algorithm."
        return None

    def _plays_at_random(self) -> bool:
        rows = self.steps.row
        is_best = rows == rows.max(axis=1, keepdims=True)
        took_best = is_best[np.arange(len(rows)), self.steps.action]
        three_deviations = 1.5 / np.sqrt(len(rows))
        return bool(abs(took_best.mean() - is_best.mean()) < _NOT_GREEDY + three_deviations)

    def _reads_fixed_actions(self, gamma: Floats) -> bool:
        steps = self.steps
        fits = np.any(steps.fitting(RIGHT, steps.next_row, gamma[steps.write]), axis=2)
        by_state = defaultdict(list)
        for place in np.flatnonzero(steps.telling & ~steps.cut_off):
            by_state[self.recording.moves[steps.move[place]].next_state].append(place)
        return all(np.take(fits, places, axis=0).all(axis=0).any() for places in by_state.values())

    def _shares_updates(self) -> bool:
        """Whether episodes update several tables here, or this table after only some moves."""
        moves, episodes = self.recording.moves, self.recording.episodes()
        tables = {(moves[write.move].episode, write.table) for write in self.writes}
        learning = {episode for episode, _ in tables}
        played = sum(len(episodes[episode]) for episode in learning)
        return len(tables) > 1.2 * len(learning) or len(self.writes) < 0.7 * played

    def _learns_other_rewards(self) -> bool:
        """Whether the updates are right with one reward for each transition, as after clipping."""
        steps = self.steps.take(~self.steps.cut_off & ~self.steps.guessed)
        moves = [self.recording.moves[place] for place in steps.move]
        first: dict[object, int] = {}
        like = [
            first.setdefault((move.state, move.action, move.next_state, move.reward), n)
            for n, move in enumerate(moves)
        ]
        constants = [np.full(len(steps), factor[0]) for factor in self.discounts.others]
        least_cost = np.where(steps.terminated, 0, steps.next_row.min(axis=1))
        next_values = [*(steps.next_values(algo)[:, 0] for algo in self.algos), least_cost]
        for next_value, gamma in product(next_values, self.discounts.acceptable):
            future = gamma[steps.write] * next_value
            for alpha in (steps.rates[:, 0], *constants):
                rewards = (steps.new - steps.old) / alpha + steps.old - future
                slack = (steps.tolerance + steps.tolerance[like]) / alpha
                if (np.abs(rewards - rewards[like]) <= slack).all():
                    return True
        return False

    def _other_discount(self) -> float | None:
        if self.recording.gamma is not None:
            return None
        steps = self.steps
        for gamma in self.discounts.others:
            if any(steps.fits(RIGHT, steps.next_values(algo), gamma).all() for algo in self.algos):
                return float(gamma[0])
        return None

    def _weighs_next_actions(self) -> bool:
        """Whether each next value lies between the worst and the best of its row."""
        steps = self.steps
        if steps.next_row.shape[1] == 1:
            return False
        low = np.where(steps.terminated, 0, steps.next_row.min(axis=1))
        high = np.where(steps.terminated, 0, steps.next_row.max(axis=1))
        for gamma in self.discounts.acceptable:
            terms = steps.old[:, None], steps.rates, steps.own_reward[:, None]
            ends = [RIGHT.apply(*terms, gamma[steps.write, None], x[:, None]) for x in (low, high)]
            new, slack = steps.new[:, None], steps.tolerance[:, None]
            between = ((ends[0] - slack <= new) & (new <= ends[1] + slack)).any(axis=1)
            if (between | steps.guessed).all():
                return True
        return False
