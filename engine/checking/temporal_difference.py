"""Judges a table's updates as those of Q-learning, SARSA, Expected SARSA or TD(0)."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Flags, Floats
from engine.checking.causes import CAUSES, explanation
from engine.checking.one_step import FAULTS, OVERWRITES, Fault, Steps, steps_of
from engine.checking.recording import Recording, Write
from engine.checking.report import (
    ALGORITHMS,
    Change,
    Replay,
    Report,
    WrongUpdate,
    at_move,
    shown_state,
    unsure,
    written,
)
from engine.checking.updates import (
    MIN_EVIDENCE,
    RIGHT,
    discounts_of,
    initial_rows,
    is_deterministic,
    usual_rate,
)

_FOR_ACTIONS = ("q-learning", "sarsa", "expected-sarsa")
_SAMPLE = 120
"""Guesses are tried on about so many updates, before the best is tried on all."""
_FEW_REWARDS = 10
_USUAL_ALPHA = 0.1
"""Shown in the right update where the code has no α at all."""
_AT_THE_END = "{old} + {alpha} × ({reward} − {old})"


class _Guess(NamedTuple):
    algo: str
    gamma: Floats


def is_about_latest_move(write: Write, recording: Recording) -> bool:
    move = recording.moves[write.move]
    return write.state == move.state and write.action in (None, move.action)


def updates_after_each_move(writes: Sequence[Write], recording: Recording) -> bool:
    """Whether there is at most one update a move, and it is about that move."""
    on_time = {write.move for write in writes if is_about_latest_move(write, recording)}
    return len(on_time) >= 0.95 * len(writes)


def _pairs(writes: Sequence[Write], recording: Recording) -> list[tuple[int, int]]:
    """Returns each write's place with those of the moves that it may be about."""
    if updates_after_each_move(writes, recording):
        return [(n, w.move) for n, w in enumerate(writes) if is_about_latest_move(w, recording)]
    moves = recording.moves
    distinct: defaultdict[Any, dict[Any, int]] = defaultdict(dict)
    for place, move in enumerate(moves):
        next_action = moves[place + 1].action if place + 1 < len(moves) else None
        outcome = move.next_state, move.reward, move.terminated, move.truncated, next_action
        is_last = place + 1 == len(moves) or moves[place + 1].number == 1
        for action in (move.action, None):
            distinct[move.episode, move.state, action].setdefault((outcome, is_last), place)
    pairs = [
        (number, place)
        for number, write in enumerate(writes)
        for place in distinct[moves[write.move].episode, write.state, write.action].values()
        if place <= write.move
    ]
    return pairs if len({number for number, _ in pairs}) >= 0.95 * len(writes) else []


def judge(
    writes: Sequence[Write], recording: Recording, stated: str | None, hinted: str | None
) -> Report | None:
    """Returns None if the writes are not about the moves. `stated` is the user's word for it."""
    if misplaced := _misplaced(writes, recording, stated or hinted):
        return misplaced
    if not (pairs := _pairs(writes, recording)):
        return None
    return _Judge(writes, pairs, recording, stated, hinted).report()


def _possible(write: Write, hinted: str | None) -> list[str]:
    algos = ["td-evaluation"] if write.action is None else _FOR_ACTIONS
    return sorted(algos, key=lambda algo: algo != hinted)


class _Judge:
    def __init__(
        self,
        writes: Sequence[Write],
        pairs: Sequence[tuple[int, int]],
        recording: Recording,
        stated: str | None,
        hinted: str | None,
    ) -> None:
        self.writes, self.recording, self.stated = writes, recording, stated
        self.deterministic = is_deterministic(recording)
        self.steps = _without_overflow(steps_of(writes, pairs, recording, self.deterministic))
        self.discounts = discounts_of(writes, recording)
        self.algos = _possible(writes[0], stated or hinted)
        self.on_time = updates_after_each_move(writes, recording)

    def report(self) -> Report:
        steps = self.steps
        active = (steps.old != steps.new) | steps.telling | (steps.reward != 0)
        if not active.any():
            return unsure("Every update turned 0 into 0, which any rule would do.", self.algos[0])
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
        for fault in FAULTS:
            for each in guesses:
                if self._explains(fault, each, sample) and self._explains(fault, each, steps):
                    return self._accusation(fault.cause, each, fault)
        return self._unexplained(guess, wrong, sample)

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
        steps, title = self.steps, ALGORITHMS[guess.algo]
        telling = len(np.unique(steps.write[steps.telling]))
        if telling < MIN_EVIDENCE:
            reason = f"No update is wrong, but only {telling} drew on a next value other than 0."
            return replace(unsure(reason, guess.algo), replay=self._replay(guess, None))
        if not self.deterministic and self._overwrites(guess):
            return self._overwriting(guess)
        if self.stated and self.stated != guess.algo:
            return self._other_algorithm(guess)
        if skipped := self._skipped_ending(guess):
            return skipped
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
        """A factor of 1, such as `1 − done`, passes for α, but no right α stays at 1."""
        steps = self.steps
        fits = steps.fits(OVERWRITES.formula, steps.next_values(guess.algo), guess.gamma)
        return bool(fits.all()) and len(steps) > 20 * len({w[3:5] for w in self.writes})

    def _overwriting(self, guess: _Guess) -> Report:
        rates = np.nan_to_num(self.steps.rates[:, :1], nan=_USUAL_ALPHA)
        self.steps = replace(self.steps, rates=rates)
        return self._accusation(OVERWRITES.cause, guess, OVERWRITES)

    def _other_algorithm(self, guess: _Guess) -> Report:
        title = ALGORITHMS[guess.algo]
        if self.stated not in self.algos:
            return unsure(f"Its updates are those of {title}, which is not what --as says.")
        as_other = Fault("other-algorithm", lambda steps, algo: steps.next_values(guess.algo))
        report = self._accusation(as_other.cause, guess._replace(algo=self.stated), as_other)
        return replace(report, notes=(f"Its updates are those of {title}.",))

    def _skipped_ending(self, guess: _Guess) -> Report | None:
        moves = self.recording.moves
        learning = {moves[place].episode for place in self.steps.move}
        ends = [n for n, m in enumerate(moves[:-1]) if m.terminated and m.episode in learning]
        if self.steps.terminated.any() or len(ends) < MIN_EVIDENCE:
            return None
        elsewhere = {
            write.move
            for writes in self.recording.writes.values()
            for write in writes
            if write.table == self.writes[0].table and is_about_latest_move(write, self.recording)
        }
        if not elsewhere.isdisjoint(ends):
            return None
        place = next((end for end in ends if moves[end].reward), ends[0])
        move, first = moves[place], self.writes[0]
        key = move.state, None if first.action is None else move.action
        old = next((w.new for w in self.writes[::-1] if w[3:5] == key and w.move < place), 0.0)
        replay = self._replay(guess, None)
        alpha = replay.changes[0].alpha
        right = old + alpha * (move.reward - old)
        right_sum = written(_AT_THE_END, old=old, alpha=alpha, reward=move.reward)
        update = at_move(move, old, old, right, "no update", right_sum)
        missing = Change(place, *key, old, old, right, alpha, first.site)
        changes = sorted([*replay.changes, missing], key=lambda change: change.when)
        replay = replace(replay, changes=changes, first_wrong=changes.index(missing))
        cause = "last-move-skipped"
        counts = len(self.writes) + len(ends), len(ends)
        text = explanation(cause, len(ends))
        return Report("wrong", text, guess.algo, cause, first.site, update, *counts, replay=replay)

    def _unexplained(self, guess: _Guess, wrong: Flags, sample: Steps) -> Report:
        """Code is accused of a fault that is in no list only if it can be no other algorithm."""
        recording = self.recording
        if not self.on_time:
            return unsure("Its updates come some time after their moves, by no rule that it knows.")
        if self._shares_updates():
            return unsure("It shares its updates between tables, as double Q-learning does.")
        if recording.program.may_be_another_algorithm and not self.stated:
            return unsure("Its updates fit no rule that it knows, and it may be another algorithm.")
        if not recording.environments:
            return unsure("Its updates fit no rule that it knows, in an environment of its own.")
        for gamma in self.discounts.others if recording.gamma is None else []:
            if any(self._fits(sample, _Guess(algo, gamma)).all() for algo in self.algos):
                reason = f"Its updates are right for γ = {gamma[0]:g}, which it does not call γ."
                return unsure(reason, guess.algo)
        if self._weighs_next_actions():
            reason = "It averages the next state's values, with weights that are not ε-greedy."
            return unsure(reason, "expected-sarsa")
        likeliest = guess._replace(algo=self.algos[0])
        if wrong.sum() > 0.5 * self._wrong(likeliest).sum():
            guess = likeliest
        return self._accusation("unknown", guess, None)

    def _shares_updates(self) -> bool:
        """Whether episodes update several tables here, or this table after only some moves."""
        moves, episodes = self.recording.moves, self.recording.episodes()
        tables = {(moves[write.move].episode, write.table) for write in self.writes}
        learning = {episode for episode, _ in tables}
        played = sum(len(episodes[episode]) for episode in learning)
        return len(tables) > 1.2 * len(learning) or len(self.writes) < 0.7 * played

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
        right = float(RIGHT.apply(*terms.values(), right_next[first]))  # type: ignore[call-arg]
        template = _AT_THE_END if steps.terminated[first] else RIGHT.template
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


def _misplaced(writes: Sequence[Write], recording: Recording, hinted: str | None) -> Report | None:
    """Reports updates that all go to the next state, or all to the episode's first."""
    moves = recording.moves
    if len({write.move for write in writes}) < len(writes) or not recording.environments:
        return None
    if not all(w.action in (None, moves[w.move].action) for w in writes):
        return None
    to_next = all(w.state == moves[w.move].next_state for w in writes)
    to_first = all(w.state == moves[w.move + 1 - moves[w.move].number].state for w in writes)
    wrong = [write for write in writes if write.state != moves[write.move].state]
    only_at_ends = len({moves[write.move].episode for write in writes}) == len(writes)
    if not (to_next or to_first) or only_at_ends or len(wrong) < MIN_EVIDENCE:
        return None
    if not any(write.factors for write in writes):
        return None
    first, cause = wrong[0], "wrong-state-updated"
    move, algo = moves[first.move], _possible(first, hinted)[0]
    steps = steps_of([first], [(0, first.move)], recording, False)
    old, next_value = steps.row[0, steps.action[0]], steps.next_values(algo)[0, 0]
    alpha = float(usual_rate(steps.rates, np.zeros(steps.rates.shape, np.bool_))[0])
    gamma = discounts_of([first], recording).acceptable[0][0]
    terms = {"old": old, "alpha": alpha, "reward": move.reward, "gamma": gamma, "next": next_value}
    right = float(RIGHT.apply(*terms.values()))
    yours = f"unchanged, as it updates state {shown_state(first.state)}"
    update: WrongUpdate = at_move(move, old, old, right, yours, written(RIGHT.template, **terms))
    changes = [
        Change(w.move, w.state, w.action, w.old, w.new, w.new, alpha, w.site) for w in writes
    ]
    replay = Replay(
        float(gamma), changes, moves, initial_rows(writes), first_wrong=writes.index(first)
    )
    hint = "It never sets the state to the next one." if to_first else "It moves on too early."
    text = f"{CAUSES[cause]} {hint}"
    counts = len(writes), len(wrong)
    return Report("wrong", text, algo, cause, first.site, update, *counts, replay=replay)
