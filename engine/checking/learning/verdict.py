"""Gives each learner of a recording to its judge, and words what they find."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from engine.checking.algorithms import ALGORITHMS, PLANNERS, SPELLINGS, algorithm_in
from engine.checking.causes import CAUSES, explained_updates
from engine.checking.learning import monte_carlo, temporal_difference
from engine.checking.learning.findings import Doubt, Fault, Rule, Terms
from engine.checking.learning.line import ENOUGH, MIN_UPDATES, UpdateLine
from engine.checking.learning.pairing import follow, is_state, share
from engine.checking.learning.progress.notes import notes_on
from engine.checking.learning.replayed_moves import replay_of
from engine.checking.learning.updates import (
    RecordedLearner,
    Update,
    is_close,
    learners_of,
    value_tables,
)
from engine.checking.recorded import Judged, RecordedMove, Recording, flat, in_sweeps
from engine.checking.report import (
    ProgramRun,
    Report,
    WrongUpdate,
    shown_state,
    written,
)


def learners_in(recording: Recording) -> Iterator[RecordedLearner]:
    reader, groups = value_tables(recording)
    for learner in (*learners_of(reader, groups), *monte_carlo.listed_returns(reader)):
        follow(learner)
        yield learner


def verdicts_on_learners(recording: Recording, run: ProgramRun, stated: str | None) -> list[Judged]:
    """Returns a verdict on each recorded learner. `stated` is the algorithm that the user named."""
    verdicts: list[Judged] = []
    short: list[Judged] = []
    for learner in learners_in(recording):
        for updates, found, algo, title in _findings(learner, run.given, stated):
            if isinstance(found, Rule):
                names = (recording.statements[updates[0].store.site].function, run.function or "")
                hint = stated or algorithm_in(names[0]) or algorithm_in(names[1])
                if hint in found.also and title == ALGORITHMS[algo] and updates[0].ahead:
                    algo, title = hint, ALGORITHMS[hint]
                found = _held_to_name(learner, updates, found, stated, run.function) or found
            sites = frozenset(update.store.site for update in updates) | learner.sites
            report = _report(learner, updates, found, stated or algo, title, run)
            if isinstance(found, Rule):
                rule = found._replace(algo=algo, title=title)
                report = report.noting(*rule.notes, *notes_on(learner, updates, rule, run))
            is_short = isinstance(found, Doubt) and (found.is_short or len(updates) < ENOUGH)
            may_plan = isinstance(found, Doubt) and not _steps_along_moves(updates)
            judged = Judged(report, sites, learner.serving, may_plan)
            (short if is_short else verdicts).append(judged)
    verdicts.sort(key=lambda each: each.report.cause == "other-algorithm")
    # Traces that are computed from themselves, as dutch traces are, look like a table of returns.
    traces = {site for each in verdicts for site in each.serving - each.sites}
    verdicts = [each for each in verdicts if not each.sites <= traces]
    covered = traces | {site for each in verdicts for site in each.sites}
    return verdicts + [each for each in short if not each.sites <= covered]


def _steps_along_moves(updates: Sequence[Update]) -> bool:
    """Whether each update goes part of the way to one next value, in no sweep's order."""
    is_sampled = all(0 < update.alpha < 1 and len(update.ahead) == 1 for update in updates)
    return is_sampled and not in_sweeps([update.key for update in updates])


def _findings(
    learner: RecordedLearner, given: Mapping[str, float], stated: str | None
) -> Iterator[tuple[list[Update], Fault | Doubt | Rule, str, str]]:
    """Yields each group of a learner's updates, with its finding, algorithm and title.

    Each line that draws on a next value is judged with the lines that only end episodes.
    """
    drawing = list(dict.fromkeys(u.store.site for u in learner.updates if u.ahead))
    if not drawing:
        averaging = monte_carlo.Judge(learner, given)
        if found := averaging.finding():
            yield averaging.updates, found, averaging.algo, ALGORITHMS[averaging.algo]
    is_joint = learner.is_stacked or len(learner.tables) > 1
    lines, apart = [], set(drawing) | _edits(learner)
    # A line that only gives missing entries their first values has no old estimate to keep.
    updating = {u.store.site for u in learner.updates if u.own or u.old is not None}
    drawing = [site for site in drawing if site in updating] or drawing
    for sites in [drawing] if is_joint else [[site] for site in drawing]:
        others = apart - set(sites)
        updates = [update for update in learner.updates if update.store.site not in others]
        lines.append(UpdateLine(learner, updates, given, stated))
    learning = list(filter(temporal_difference.is_learning, lines))
    for line in lines:
        if line in learning or (learning and any(update.rewards for update in line.drawing)):
            found = temporal_difference.finding(line)
            yield line.updates, found, line.algo, temporal_difference.title(line)


def _edits(learner: RecordedLearner) -> set[int]:
    """Returns the lines that end no episode, but count visits or change entries for a picture."""
    after = defaultdict(list)
    for before, update in pairwise(learner.updates):
        after[update.store.site].append(before.ahead)
    edits = {site for site, each in after.items() if each[MIN_UPDATES:] and share(each) < 0.125}
    actions = {update.key[-1:] for update in learner.updates if update.ahead}
    values = (u for u in learner.updates if u.key[-1:] in actions or u.alpha or u.sample != 1)
    return edits | (after.keys() - {update.store.site for update in values})


def _held_to_name(
    learner: RecordedLearner,
    updates: list[Update],
    rule: Rule,
    stated: str | None,
    called: str | None,
) -> Fault | Doubt | None:
    """Returns a fault or a doubt if right updates are of another algorithm than was meant.

    That is the one that the user stated, or else the one in the function's name.
    """
    statement = learner.recording.statements[updates[0].store.site]
    meant = stated or algorithm_in(called or statement.function) or rule.algo
    code = learner.recording.code_of(statement).lower()
    if not stated:  # A function that speaks of both may do either.
        is_plain = rule.title == ALGORITHMS[rule.algo] and not re.search(SPELLINGS[rule.algo], code)
        if not is_plain or {meant, rule.algo} != {"q-learning", "sarsa"}:
            return None
    if meant in (rule.algo, *rule.also):
        return None
    if meant in PLANNERS:
        return Doubt(f"It learns from moves, which {ALGORITHMS[meant]} does not. Leave out --as.")

    def right(update: Update) -> Terms | None:
        if not (update.next_entries and update.following and meant in ("q-learning", "sarsa")):
            return None
        row = learner.row(learner.state(update.next_entries[0].key), update)
        played = row.get(learner.action(update.following.key))
        value = max(row.values(), default=None) if meant == "q-learning" else played
        return Terms(update.alpha, update.reward, rule.gamma, value)

    text = f"It follows the rule of {rule.title}, not that of {ALGORITHMS[meant]}."
    if not stated and called and re.search(r"\(.*polic", code.partition("\n")[0]):
        return Doubt(f"{text} That may be due to the policy that we gave it. Check a script.")
    if not stated and meant == "sarsa" and not any(update.choice for update in updates):
        return Doubt(f"{text} It may only seldom explore. Say which is meant, with --as.")
    return Fault("other-algorithm", [u for u in updates if u.next_weight] or updates, right, text)


def _report(
    learner: RecordedLearner,
    updates: list[Update],
    found: Fault | Doubt | Rule,
    algo: str,
    title: str,
    run: ProgramRun,
) -> Report:
    recording, first = learner.recording, next((u for u in updates if u.next_weight), updates[0])
    site = recording.site(first.store.site, first.sites)
    report = Report("right", "", algo, site=site, checked=len(updates), title=title)
    if isinstance(found, Doubt):
        report = replace(report, verdict="unsure", explanation=f"{site.place}: {found.reason}")
        return replace(report, needs_closer_look=found.is_short and bool(recording.cuts))
    terms: dict[Update, Terms] = {}
    rights: dict[Update, float] = {}
    shown = None
    if isinstance(found, Rule):
        explanation = f"{site.place} is {title}: {_what_was_checked(updates, found)}"
        report, gamma = replace(report, explanation=explanation), found.gamma
    else:
        terms = {u: each for u in found.updates if (each := found.right(u))}
        rights = {u: _right_value(learner, u, each, found) for u, each in terms.items()}
        rights = {u: right for u, right in rights.items() if not is_close(right, u.outcome)}
        shown = next(iter(rights), None)
        at = shown or found.updates[0]
        passed = at.choice and found.cause == f"{at.choice.name}-for-max" and at.choice.name
        line = found.site or (passed and recording.passing(passed, at.store)) or at.store.site
        count = len(rights or found.updates)
        explanation = found.text or CAUSES[found.cause]
        if rights:
            explanation += f" That explains {explained_updates(count)}."
        report = replace(
            report,
            verdict="wrong",
            cause=found.cause,
            explanation=explanation,
            site=recording.site(line, at.sites | {at.store.site}),
            update=_wrong_update(learner, shown, terms[shown], rights[shown]) if shown else None,
            wrong=count,
        )
        gamma = next((each.gamma for each in terms.values() if each.gamma), 1.0)
    if title != ALGORITHMS[algo] and isinstance(found, Rule):
        return report
    return replace(report, replay=replay_of(learner, updates, gamma, terms, rights, shown))


def _what_was_checked(updates: Sequence[Update], rule: Rule) -> str:
    """Returns the evidence for a right verdict, and what it leaves open."""
    checked, unchecked = f"all {len(updates):,} updates that were checked", rule.unchecked
    if not any(update.move for update in updates):
        unchecked += ("its rewards", "where its episodes end")
    if unchecked:
        return f"{checked} have the right form. Not checked: {'; '.join(unchecked)}."
    return f"{checked} are right, by its formula and the environment's moves."


def _right_value(learner: RecordedLearner, update: Update, terms: Terms, fault: Fault) -> float:
    if fault.cause == "wrong-state-updated":
        return update.old or 0.0
    return terms.reward if update.gathers else terms.applied_to(update.old or 0.0)


def _wrong_update(
    learner: RecordedLearner, update: Update, terms: Terms, right: float
) -> WrongUpdate:
    old = update.old or 0.0
    ahead = "" if terms.next_value is None else " + {gamma} × {next_value}"
    template = f"{{old}} + {{alpha}} × ({{reward}}{ahead} − {{old}})"
    numbers = {name: value or 0.0 for name, value in terms._asdict().items()}
    is_summed = not update.gathers and is_close(right, terms.applied_to(old)) and terms.alpha
    is_plain = not (update.gathers or update.is_linear)
    found = WrongUpdate(
        state=None if update.is_linear else shown_state(learner.state(update.key)),
        action=learner.action(update.key),
        old=old,
        yours=update.outcome,
        right=right,
        your_sum=learner.reader.text(update.part, learner.tables) if is_plain else "",
        right_sum=written(template, old=old, **numbers) if is_summed else "",
    )
    if not (move := update.move):
        return found
    if learner.is_direct and not (
        move.state is None or is_state(learner.state(update.key), move.state)
    ):
        # It wrote elsewhere, and so left the right entry as it was.
        state = flat(move.state) if len(learner.state(update.key)) > 1 else (move.state,)
        old = learner.row(state, update).get(learner.action(update.key), 0.0)
        if update.ahead and not is_close(old, right := terms.applied_to(old)):
            right_sum = written(template, old=old, **numbers)
            found = replace(
                found, old=old, yours=old, right=right, your_sum="", right_sum=right_sum
            )
    return replace(
        found,
        episode=_episode_number(learner.recording.moves, update.place),
        move=move.number,
        state=found.state if move.state is None else move.state,
        action=move.action,
        reward=move.reward,
        next_state=move.next_state,
        terminated=move.terminated,
        truncated=move.truncated,
    )


def _episode_number(moves: Sequence[RecordedMove], place: int) -> int:
    return sum(m.number == 1 and m.world == moves[place].world for m in moves[: place + 1])
