"""Writes out the user's updates beside the right ones, once their rule and γ are known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.algorithms import ALGORITHMS
from engine.checking.causes import explanation
from engine.checking.learners.faults import OVERWRITES, Fault
from engine.checking.learners.steps import Steps
from engine.checking.learners.updates import AT_THE_END, RIGHT, initial_rows, usual_rate
from engine.checking.recording.records import Recording, Write
from engine.checking.report import RecordedUpdate, Replay, Report, at_move, unsure, written

USUAL_ALPHA = 0.1
"""Shown in the right update where the code has no α at all."""


@dataclass
class SideBySide:
    writes: Sequence[Write]
    steps: Steps
    recording: Recording
    algo: str
    gamma: Floats
    """One for each write."""

    def _terms(self, fault: Fault | None) -> tuple[Floats, Floats, Floats]:
        """Returns each update's α, the right next value, and the one that the user's code took."""
        steps, gamma = self.steps, self.gamma[self.steps.write]
        places, rights = np.arange(len(steps)), steps.next_values(self.algo)
        as_right = steps.fitting(RIGHT, rights, gamma)
        by_value = np.asarray(as_right.any(axis=2))
        usual = int(by_value[:, :2].sum(axis=0).argmax()) if self.algo == "q-learning" else 0
        keeps_usual = by_value[:, usual] | ~by_value.any(axis=1)
        right = rights[places, np.where(keeps_usual, usual, by_value.argmax(axis=1))]
        if fault is None:
            return usual_rate(steps.rates, np.asarray(as_right.any(axis=1))), right, right
        yours = fault.next_values(steps, self.algo)
        fitting = steps.fitting(fault.formula, yours, gamma)
        if fault is OVERWRITES:
            alpha = np.nan_to_num(steps.rates[:, 0], nan=USUAL_ALPHA)
        else:
            alpha = usual_rate(steps.rates, np.asarray(fitting.any(axis=1)))
        with_alpha = (fitting & (steps.rates == alpha[:, None])[:, None, :]).any(axis=2)
        return alpha, right, yours[places, with_alpha.argmax(axis=1)]

    def fault_report(self, cause: str, fault: Fault | None, wrong: Flags) -> Report:
        """Reports the first of the `wrong` updates. Without a fault, its own sum is not known."""
        steps = self.steps
        if not wrong.any():
            return unsure(f"Too few of its updates tell {ALGORITHMS[self.algo]} from a fault.")
        first, count = int(wrong.argmax()), len(np.unique(steps.write[wrong]))
        alpha, right_next, your_next = self._terms(fault)
        terms = {
            "old": steps.old[first],
            "alpha": alpha[first],
            "reward": steps.own_reward[first],
            "gamma": self.gamma[steps.write[first]],
        }
        right = float(RIGHT.apply(*terms.values(), right_next[first]))
        template = AT_THE_END if steps.terminated[first] else RIGHT.template
        update = at_move(
            self.recording.moves[steps.move[first]],
            steps.old[first],
            steps.new[first],
            right,
            written(fault.formula.template, **terms, next=your_next[first]) if fault else "",
            written(template, **terms, next=right_next[first]),
        )
        return Report(
            "wrong",
            explanation(cause, count),
            self.algo,
            cause,
            self.writes[steps.write[first]].site,
            update,
            len(np.unique(steps.write)),
            count,
            replay=self.replay(fault, wrong),
        )

    def replay(self, fault: Fault | None = None, wrong: Flags | None = None) -> Replay:
        steps, gamma = self.steps, self.gamma[self.steps.write]
        alpha, next_value, _ = self._terms(fault)
        right = steps.new
        if wrong is not None:
            should = RIGHT.apply(steps.old, alpha, steps.own_reward, gamma, next_value)
            right = np.where(wrong, should, steps.new)
        _, places = np.unique(steps.write, return_index=True)
        columns = (x[places].tolist() for x in (steps.write, steps.old, steps.new, right, alpha))
        changes = [
            RecordedUpdate(
                (w := self.writes[n]).move, w.state, w.action, old, new, should, rate, w.site
            )
            for n, old, new, should, rate in zip(*columns, strict=True)
        ]
        first = None if wrong is None else int(wrong[places].argmax())
        epsilons = {w.move: w.named.epsilon for w in self.writes if w.named.epsilon >= 0}
        moves = list(self.recording.moves)
        for place, reward in zip(steps.move.tolist(), steps.own_reward.tolist(), strict=True):
            if reward != moves[place].reward:
                moves[place] = moves[place]._replace(reward=reward)
        initial = initial_rows(self.writes)
        return Replay(float(gamma[0]), changes, moves, initial, epsilons, first_wrong=first)
