"""Judges a planner's policy by the planner's own values."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.checking.causes import CAUSES
from engine.checking.planners.backups import FAULTS, RecordedBackup, Rule
from engine.checking.report import Report, Site, WrongUpdate


def _costliest(rule: Rule, values: Floats, policy: Floats) -> tuple[float, int]:
    """Returns the most that a state loses by the policy's likeliest action, and that state."""
    chosen = rule._replace(policy=np.eye(rule.mdp.actions)[policy.argmax(axis=1)])
    backups = (RecordedBackup(s, 0, values) for s in np.flatnonzero(rule.mdp.judged).tolist())
    return max((rule.value(backup) - chosen.value(backup), backup.state) for backup in backups)


def _causes(right: Rule, values: Floats, policy: Floats) -> set[str]:
    """Returns the faults by whose action values the policy would be greedy."""
    faults = (fault for fault in FAULTS if not fault.over_actions)
    return {
        fault.cause
        for fault in faults
        if _costliest(right._replace(formula=fault), values, policy)[0] < 1e-9
    }


def wrong_policy(
    right: Rule, values: Floats, policies: Sequence[Floats], site: Site, allowance: float
) -> Report | None:
    """Returns None if any of the policies is greedy. The last is the one that is reported."""
    if not policies or any(_costliest(right, values, p)[0] <= 2 * allowance for p in policies):
        return None
    policy = policies[-1]
    state, causes = _costliest(right, values, policy)[1], _causes(right, values, policy)
    cause, text = "policy-not-greedy", CAUSES["policy-not-greedy"]
    # On the cliff, ignoring done makes all actions tie, and then several formulas fit.
    if len(causes) == 1 or "ignores-done" in causes:
        cause = "ignores-done" if "ignores-done" in causes else causes.pop()
        text = f"{text} {CAUSES[cause]}"
    q, action = right.action_values(state, values), int(policy[state].argmax())
    update = WrongUpdate(
        state=state,
        action=action,
        old=float(values[state]),
        yours=q[min(action, len(q) - 1)],
        right=max(q),
        your_sum=f"the value of action {action}",
        right_sum=f"the value of action {np.argmax(q)}",
    )
    return Report("wrong", text, None, cause, site, update)
