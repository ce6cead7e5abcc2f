"""Judges a table's updates as those of Q-learning, SARSA, Expected SARSA or TD(0)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.algorithms import ALGORITHMS, SPELLINGS, algorithm_in
from engine.checking.learners.doubts import Doubts
from engine.checking.learners.faults import FAULTS, OVERWRITES, TRUNCATES, Fault
from engine.checking.learners.misplaced import shared_row, skipped_ending, wrong_state
from engine.checking.learners.pairing import (
    UNKNOWN,
    in_own_states,
    pairs_of,
    updates_after_each_move,
)
from engine.checking.learners.side_by_side import USUAL_ALPHA, SideBySide
from engine.checking.learners.steps import Steps, steps_of
from engine.checking.learners.updates import (
    MIN_EVIDENCE,
    RIGHT,
    discounts_of,
    is_deterministic,
)
from engine.checking.recording.records import Recording, Write
from engine.checking.report import Report, unsure

_FOR_ACTIONS = ("q-learning", "sarsa", "expected-sarsa")
_SAMPLE = 120
"""Guesses are tried on about so many updates, before the best is tried on all."""
_FEW_REWARDS = 10


class _Guess(NamedTuple):
    algo: str
    gamma: Floats


def judge(
    writes: Sequence[Write], recording: Recording, stated: str | None, hinted: str | None
) -> Report | None:
    """Returns None if the writes are not about the moves. `stated` is the user's word for it."""
    algos = ["td-evaluation"] if writes[0].action is None else list(_FOR_ACTIONS)
    algos.sort(key=lambda algo: algo != (stated or hinted))
    for misplaced in (wrong_state, shared_row):
        if report := misplaced(writes, recording, algos[0]):
            return report
    if pairs := pairs_of(writes, recording):
        return _Judge(writes, pairs, recording, stated, algos).report()
    if own := in_own_states(writes, recording):
        report = _Judge(own[0], pairs_of(*own), own[1], stated, algos).report()
        note = "Its table has states of its own, and the report names them as it does."
        return replace(report.noting(note), replay=None)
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
        """Tries each rule with each γ, and keeps the pair that fits the most updates."""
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
        return self._diagnosis(guesses, guess, wrong, self._sample(active, wrong))

    def _diagnosis(
        self, guesses: Sequence[_Guess], guess: _Guess, wrong: Flags, sample: Steps
    ) -> Report:
        """Looks for one fault that explains every update. `guess` leaves the fewest `wrong`."""
        steps = self.steps
        doubts = Doubts(self.writes, steps, self.recording, self.discounts, self.algos)
        holds_integers = issubclass(self.writes[0].kind, np.integer)
        for fault in (TRUNCATES, *FAULTS) if holds_integers else FAULTS:
            for each in guesses:
                if self._explains(fault, each, sample) and self._explains(fault, each, steps):
                    doubt = None if self.stated else doubts.about(fault, each.gamma)
                    return unsure(doubt) if doubt else self._fault_report(fault.cause, each, fault)
        if doubt := doubts.about_unknown_fault(bool(self.stated)):
            return unsure(doubt)
        if all(self.recording.moves[place].next_state == UNKNOWN for place in steps.move[wrong]):
            return self._fault_report("terminal-bootstrap", guess, None)
        likeliest = guess._replace(algo=self.algos[0])
        is_clear = wrong.sum() <= 0.5 * self._wrong(likeliest).sum()
        return self._fault_report("unknown", guess if is_clear else likeliest, None)

    def _too_little(self, reason: str, guess: _Guess) -> Report:
        report = unsure(reason, guess.algo)
        return replace(report, replay=self._shown(guess).replay(), lacks_evidence=True)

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
            few = f"only {telling}" if telling else "none"
            reason = f"No update is wrong, but {few} drew on a next value other than 0."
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
            replay=self._shown(guess).replay(),
        )

    def _overwrites(self, guess: _Guess) -> bool:
        """A factor of 1, such as `1 − done`, passes for α, which stays at 1 only by choice."""
        steps = self.steps
        if self.writes[0].named.alpha == 1:
            return False
        fits = steps.fits(OVERWRITES.formula, steps.next_values(guess.algo), guess.gamma)
        return bool(fits.all()) and len(steps) > 20 * len({w.entry for w in self.writes})

    def _overwriting(self, guess: _Guess) -> Report:
        rates = np.nan_to_num(self.steps.rates[:, :1], nan=USUAL_ALPHA)
        self.steps = replace(self.steps, rates=rates)
        return self._fault_report(OVERWRITES.cause, guess, OVERWRITES)

    def _other_algorithm(self, guess: _Guess, meant: str) -> Report:
        title = ALGORITHMS[guess.algo]
        if meant not in self.algos:
            return unsure(f"Its updates are those of {title}, which is not what --as says.")
        as_other = Fault("other-algorithm", lambda steps, algo: steps.next_values(guess.algo))
        report = self._fault_report(as_other.cause, guess._replace(algo=meant), as_other)
        return replace(
            report, notes=(f"Its updates are those of {title}, not of {ALGORITHMS[meant]}.",)
        )

    def _fault_report(self, cause: str, guess: _Guess, fault: Fault | None) -> Report:
        return self._shown(guess).fault_report(cause, fault, self._wrong(guess))

    def _shown(self, guess: _Guess) -> SideBySide:
        return SideBySide(self.writes, self.steps, self.recording, *guess)


def _without_overflow(steps: Steps) -> Steps:
    """Returns the updates before the values grew too large to compare."""
    too_large = np.flatnonzero(np.abs(np.nan_to_num(steps.old, neginf=0)) > 1e25)
    return steps.take(slice(max(1, too_large[0]))) if len(too_large) else steps
