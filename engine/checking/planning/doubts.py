"""Finds reasons why right backups do not show that a planner is right."""

import re
from itertools import pairwise

from engine.checking.child.names import PROSE
from engine.checking.planning.model import ActionValue, is_same, without_rewards
from engine.checking.planning.planner import RecordedPlanner
from engine.checking.planning.sweeps import Sweep
from engine.checking.report import Report, shown_state, unsure

_IMPROVING = r"(?i)argm(ax|in)|improv\w*\("


def unseen_improvement(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if one loop calls both a policy's evaluation and an improvement."""
    recording, evaluation = planner.recording, planner.site.function
    statements = dict(enumerate(recording.statements))
    code = {site: recording.site(site).statement.partition("#")[0] for site in statements}
    choosers = {statements[site].function for site in code if re.search(_IMPROVING, code[site])}
    for site, call in statements.items():
        if not (call.loop and site in recording.ran and _calls(code[site], {evaluation})):
            continue
        for other, each in statements.items():
            is_inside = each.file == call.file and call.loop[0] <= each.line <= call.loop[1]
            improves = re.search(_IMPROVING, code[other]) or _calls(code[other], choosers)
            if not (is_inside and other != site and improves):
                continue
            text = f"{recording.site(other).place} improves a policy, but"
            if other not in recording.ran:
                return unsure(f"{text} was not reached. Try a smaller problem.")
            return unsure(
                f"{text} {evaluation} was not seen to follow it. See that each evaluation uses "
                "the latest policy's action in every state."
            )
    return None


def _calls(statement: str, functions: set[str]) -> bool:
    return not functions.isdisjoint(re.findall(r"(\w+)\(", statement))


def lost_probabilities(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if a best action lacks an outcome, although the endings are in its table."""
    fit, series, backups = planner.fit, planner.series, planner.series.sweeps[-1].backups
    has_endings = series.sweeps[-1].reads.keys() - series.believed.keys()
    if fit.true or not (has_endings and series.writes[1:]):
        return None
    for state, backup in backups.items():
        best = max(backup.options, key=lambda action: action.at(backup.reads))
        if 0 < len(best.weights) < 9 and best.mass < 0.96 * fit.gamma:
            return unsure(
                f"{planner.site.place}: in state {shown_state(state)}, the probabilities add up "
                f"to {best.mass / fit.gamma:.3g}. That is right only if the rest ends the "
                "episode. See that a blocked move counts the value of staying put."
            )
    return None


def endless_prize(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if it is best to stay in a state for ever, in code that speaks of endings."""
    series, gamma = planner.series, planner.fit.gamma
    code = re.sub(PROSE, "", planner.recording.code)
    if planner.fit.true or planner.fit.moves or not re.search(r"(?i)terminal|done\b", code):
        return None
    prize = max(action.reward for row in series.believed.values() for action in row)
    for state, row in series.believed.items() if prize > 0 and not planner.minimises else ():
        others = (a for s, each in series.believed.items() if s != state for a in each)
        stays = any(map(ActionValue(prize, {state: gamma}).is_close, row))
        if stays and any(state in action.weights for action in others):
            return unsure(
                f"{planner.site.place}: state {shown_state(state)} can pay {prize:.4g} at every "
                "move, for ever. That is right only if no episode ends there. If one does, leave "
                "that state out of the sweeps."
            )
    return None


def changing_rewards(planner: RecordedPlanner) -> Report | None:
    """Returns a doubt if value iteration's rewards change in two sweeps in a row.

    A single change may be the start of another experiment.
    """
    changes = {b.number for a, b in pairwise(planner.series.sweeps) if _pays_otherwise(a, b)}
    if not (planner.choice and any(number + 1 in changes for number in changes)):
        return None
    return unsure(
        f"{planner.site.place} has rewards that change from sweep to sweep, so its values have no "
        "one model to settle on. Make each reward depend on the move alone."
    )


def _pays_otherwise(before: Sweep, after: Sweep) -> bool:
    """Whether the next sweep has the same moves, and other rewards."""
    unpaid = without_rewards(before.model), without_rewards(after.model)
    is_next = after.number == before.number + 1
    return is_next and not is_same(before.model, after.model) and is_same(*unpaid)
