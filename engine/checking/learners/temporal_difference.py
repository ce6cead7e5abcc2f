"""Judges a table's updates as those of Q-learning, SARSA, Expected SARSA or TD(0)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.algorithms import ALGORITHMS, SPELLINGS, algorithm_in
from engine.checking.causes import explanation
from engine.checking.learners.doubts import Doubts
from engine.checking.learners.faults import FAULTS, OVERWRITES, TRUNCATES, Fault
from engine.checking.learners.misplaced import shared_row, skipped_ending, wrong_state
from engine.checking.learners.pairing import (
    UNKNOWN,
    in_own_states,
    pairs_of,
    updates_after_each_move,
)
from engine.checking.learners.steps import Steps, steps_of
from engine.checking.learners.updates import (
    AT_THE_END,
    MIN_EVIDENCE,
    RIGHT,
    discounts_of,
    initial_rows,
    is_deterministic,
    usual_rate,
)
from engine.checking.recording.records import Recording, Write
from engine.checking.report import Change, Replay, Report, at_move, unsure, written

_FOR_ACTIONS = ("q-learning", "sarsa", "expected-sarsa")
_SAMPLE = 120
"""Guesses are tried on about so many updates, before the best is tried on all."""
_FEW_REWARDS = 10
_USUAL_ALPHA = 0.1
"""Shown in the right update where the code has no α at all."""


class _Guess(NamedTuple):
    algo: str
    gamma: Floats


def judge(
    writes: Sequence[Write], recording: Recording, stated: str | None, hinted: str | None
) -> Report | None:
    """Returns None if the writes are not about the moves. `stated` is the user's word for it."""
    algos = ["td-evaluation"] if writes[0].action is None else list(_FOR_ACTIONS)
    algos.sort(key=lambda algo: algo != (stated or hinted))
    if report := wrong_state(writes, recording, algos[0]) or shared_row(
        writes, recording, algos[0]
    ):
        return report
    if pairs := pairs_of(writes, recording):
        return _Judge(writes, pairs, recording, stated, algos).report()
    if own := in_own_states(writes, recording):
        report = _Judge(own[0], pairs_of(*own), own[1], stated, algos).report()
        note = "Its table has states of its own, and the report names them as it does."
        return replace(report, notes=(*report.notes, note), replay=None)
    return None


class _Judge:
    def __init__(
        self,
        writes: Sequence[Write],
        pairs: Sequence[tuple[int, int]],
        recording: Recording,
        stated: str | None,
        algos: Sequence[str],
    ) -> None:
        """`algos` are those that it may be, the likeliest first."""
        self.writes, self.recording, self.stated = writes, recording, stated
        self.deterministic = is_deterministic(recording)
        self.steps = _without_overflow(steps_of(writes, pairs, recording, self.deterministic))
        self.discounts = discounts_of(writes, recording)
        self.algos = algos
        self.on_time = updates_after_each_move(writes, recording)

    def report(self) -> Report:
        steps = self.steps
        active = (steps.old != steps.new) | steps.telling | (steps.reward != 0)
        if not active.any():
            reason = "Every update turned 0 into 0, which any rule would do."
            return self._too_little(reason, _Guess(self.algos[0], self.discounts.acceptable[0]))
        sample = self._sample(active)
        guesses = [_Guess(algo, g) for algo in self.algos for g in self.discounts.acceptable]
        if not self._has_own_rewards(sample, guesses):
            self.steps = steps = replace(steps, own_reward=steps.reward)
            sample = replace(sample, own_reward=sample.reward)
        scores = [self._fits(sample, guess).sum() for guess in guesses]
        # Greedy SARSA is Q-learning, so several guesses may fit.
        best = [guess for guess, score in zip(guesses, scores, strict=True) if score == max(scores)]
        best = best if max(scores) == len(sample) else best[:1]
        wrong, guess = min(((self._wrong(g), g) for g in best[:3]), key=lambda x: x[0].sum())
        if not wrong.any():
            return self._all_fit(guess)
        sample = self._sample(active, wrong)
        doubts = Doubts(self.writes, steps, self.recording, self.discounts, self.algos)
        holds_integers = issubclass(self.writes[0].kind, np.integer)
        for fault in (TRUNCATES, *FAULTS) if holds_integers else FAULTS:
            for each in guesses:
                if self._explains(fault, each, sample) and self._explains(fault, each, steps):
                    doubt = None if self.stated else doubts.about(fault, each.gamma)
                    return unsure(doubt) if doubt else self._accusation(fault.cause, each, fault)
        if doubt := doubts.about_unknown_fault(bool(self.stated)):
            return unsure(doubt)
        if all(self.recording.moves[place].next_state == UNKNOWN for place in steps.move[wrong]):
            return self._accusation("terminal-bootstrap", guess, None)
        likeliest = guess._replace(algo=self.algos[0])
        is_clear = wrong.sum() <= 0.5 * self._wrong(likeliest).sum()
        return self._accusation("unknown", guess if is_clear else likeliest, None)

    def _too_little(self, reason: str, guess: _Guess) -> Report:
        report = unsure(reason, guess.algo)
        return replace(report, replay=self._replay(guess, None), lacks_evidence=True)

    def _has_own_rewards(self, sample: Steps, guesses: Sequence[_Guess]) -> bool:
        """A variable called `r` may hold something else, such as a random number."""
        if (sample.own_reward == sample.reward).all():
            return True
        if self.on_time and len(np.unique(self.steps.own_reward)) <= _FEW_REWARDS:
            return True
        plain = replace(sample, own_reward=sample.reward)
        with_own, without = (max(self._fits(s, g).sum() for g in guesses) for s in (sample, plain))
        return bool(with_own > without)

    def _sample(self, *kinds: Flags) -> Steps:
        """Returns updates from all over the run, of each kind."""
        writes = [np.unique(self.steps.write[kind]) for kind in kinds]
        chosen = np.concatenate([each[:: 1 + len(each) // _SAMPLE] for each in writes])
        return self.steps.take(np.isin(self.steps.write, chosen))

    def _fits(self, steps: Steps, guess: _Guess) -> Flags:
        return steps.fits(RIGHT, steps.next_values(guess.algo), guess.gamma)

    def _wrong(self, guess: _Guess) -> Flags:
        steps = self.steps
        wrong = ~self._fits(steps, guess)
        changed = np.flatnonzero(steps.old != steps.new)
        if len(changed) > MIN_EVIDENCE and not wrong[: changed[-1] + 1].any():
            wrong[:] = False  # α has decayed to 0.
        return wrong if (wrong & ~steps.guessed).any() else np.zeros_like(wrong)

    def _explains(self, fault: Fault, guess: _Guess, steps: Steps) -> bool:
        if fault.only and guess.algo not in fault.only:
            return False
        fits = steps.fits(fault.formula, fault.next_values(steps, guess.algo), guess.gamma)
        if fault is OVERWRITES:  # Some do so only at an ending.
            fits |= self._fits(steps, guess) & ~steps.terminated
        return bool((fits | steps.guessed).all() and fits.mean() > 0.5)

    def _all_fit(self, guess: _Guess) -> Report:
        steps = self.steps
        has_next_value = np.nan_to_num(steps.next_values(guess.algo)[:, :2]).any(axis=1)
        telling = len(np.unique(steps.write[has_next_value]))
        if telling < MIN_EVIDENCE:
            reason = f"No update is wrong, but only {telling} drew on a next value other than 0."
            return self._too_little(reason, guess)
        if not self.deterministic and self._overwrites(guess):
            return self._overwriting(guess)
        if (meant := self.stated or self._named(guess)) != guess.algo:
            return self._other_algorithm(guess, meant)
        report = self._right(guess)
        return skipped_ending(report, self.writes, steps, self.recording) or report

    def _named(self, guess: _Guess) -> str:
        """A function that is called after Q-learning must not be SARSA, nor the other way round."""
        named = algorithm_in(self.writes[0].site.function) or algorithm_in(self.recording.function)
        mixed_up = {named, guess.algo} == {"q-learning", "sarsa"}
        has_both = self.recording.program.mentions(SPELLINGS[guess.algo])
        return named if named and mixed_up and not has_both else guess.algo

    def _right(self, guess: _Guess) -> Report:
        steps, title = self.steps, ALGORITHMS[guess.algo]
        notes = []
        if (steps.own_reward != steps.reward).any():
            notes.append("It changes some rewards, and was checked against its own.")
        count = len(np.unique(steps.write))
        return Report(
            "right",
            f"All {count:,} updates are those of {title}.",
            guess.algo,
            site=self.writes[0].site,
            checked=count,
            notes=tuple(notes),
            replay=self._replay(guess, None),
        )

    def _overwrites(self, guess: _Guess) -> bool:
        """A factor of 1, such as `1 − done`, passes for α, which stays at 1 only by choice."""
        steps = self.steps
        if self.writes[0].named.alpha == 1:
            return False
        fits = steps.fits(OVERWRITES.formula, steps.next_values(guess.algo), guess.gamma)
        return bool(fits.all()) and len(steps) > 20 * len({w.entry for w in self.writes})

    def _overwriting(self, guess: _Guess) -> Report:
        rates = np.nan_to_num(self.steps.rates[:, :1], nan=_USUAL_ALPHA)
        self.steps = replace(self.steps, rates=rates)
        return self._accusation(OVERWRITES.cause, guess, OVERWRITES)

    def _other_algorithm(self, guess: _Guess, meant: str) -> Report:
        title = ALGORITHMS[guess.algo]
        if meant not in self.algos:
            return unsure(f"Its updates are those of {title}, which is not what --as says.")
        as_other = Fault("other-algorithm", lambda steps, algo: steps.next_values(guess.algo))
        report = self._accusation(as_other.cause, guess._replace(algo=meant), as_other)
        return replace(
            report, notes=(f"Its updates are those of {title}, not of {ALGORITHMS[meant]}.",)
        )

    def _terms(self, guess: _Guess, fault: Fault | None) -> tuple[Floats, Floats, Floats]:
        """Returns each update's α, the right next value, and the one that the user's code took."""
        steps, gamma = self.steps, guess.gamma[self.steps.write]
        places, rights = np.arange(len(steps)), steps.next_values(guess.algo)
        as_right = steps.fitting(RIGHT, rights, gamma)
        by_value = np.asarray(as_right.any(axis=2))
        usual = int(by_value[:, :2].sum(axis=0).argmax()) if guess.algo == "q-learning" else 0
        keeps_usual = by_value[:, usual] | ~by_value.any(axis=1)
        right = rights[places, np.where(keeps_usual, usual, by_value.argmax(axis=1))]
        if fault is None:
            return usual_rate(steps.rates, np.asarray(as_right.any(axis=1))), right, right
        yours = fault.next_values(steps, guess.algo)
        fitting = steps.fitting(fault.formula, yours, gamma)
        if fault is OVERWRITES:
            alpha = np.nan_to_num(steps.rates[:, 0], nan=_USUAL_ALPHA)
        else:
            alpha = usual_rate(steps.rates, np.asarray(fitting.any(axis=1)))
        with_alpha = (fitting & (steps.rates == alpha[:, None])[:, None, :]).any(axis=2)
        return alpha, right, yours[places, with_alpha.argmax(axis=1)]

    def _accusation(self, cause: str, guess: _Guess, fault: Fault | None) -> Report:
        steps, wrong = self.steps, self._wrong(guess)
        if not wrong.any():
            return unsure(f"Too few of its updates tell {ALGORITHMS[guess.algo]} from a fault.")
        first, count = int(wrong.argmax()), len(np.unique(steps.write[wrong]))
        alpha, right_next, your_next = self._terms(guess, fault)
        terms = {
            "old": steps.old[first],
            "alpha": alpha[first],
            "reward": steps.own_reward[first],
            "gamma": guess.gamma[steps.write[first]],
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
            guess.algo,
            cause,
            self.writes[steps.write[first]].site,
            update,
            len(np.unique(steps.write)),
            count,
            replay=self._replay(guess, fault, wrong),
        )

    def _replay(self, guess: _Guess, fault: Fault | None, wrong: Flags | None = None) -> Replay:
        steps, gamma = self.steps, guess.gamma[self.steps.write]
        alpha, next_value, _ = self._terms(guess, fault)
        right = steps.new
        if wrong is not None:
            should = RIGHT.apply(steps.old, alpha, steps.own_reward, gamma, next_value)
            right = np.where(wrong, should, steps.new)
        _, places = np.unique(steps.write, return_index=True)
        columns = (x[places].tolist() for x in (steps.write, steps.old, steps.new, right, alpha))
        changes = [
            Change((w := self.writes[n]).move, w.state, w.action, old, new, should, rate, w.site)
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


def _without_overflow(steps: Steps) -> Steps:
    """Returns the updates before the values grew too large to compare."""
    too_large = np.flatnonzero(np.abs(np.nan_to_num(steps.old, neginf=0)) > 1e25)
    return steps.take(slice(max(1, too_large[0]))) if len(too_large) else steps
