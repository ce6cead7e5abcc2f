"""Judges a planner's policy by the planner's own values."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats
from engine.checking.causes import CAUSES
from engine.checking.planners.backups import FAULTS, Backup, Rule
from engine.checking.report import Report, Site, WrongUpdate


def _costliest(rule: Rule, values: Floats, policy: Floats) -> tuple[float, int]:
    """Returns the most that a state loses by the policy's likeliest action, and that state."""
    chosen = rule._replace(policy=np.eye(rule.world.actions)[policy.argmax(axis=1)])
    backups = (Backup(s, 0, values) for s in np.flatnonzero(rule.world.judged).tolist())
    return max((rule.value(backup) - chosen.value(backup), backup.state) for backup in backups)


def wrong_policy(
    right: Rule, values: Floats, policies: Sequence[Floats], site: Site, allowance: float
) -> Report | None:
    """Returns None if any of the policies is greedy. The last is the one that is reported."""
    if not policies or any(_costliest(right, values, p)[0] <= 2 * allowance for p in policies):
        return None
    policy, cause = policies[-1], "policy-not-greedy"
    text, state = CAUSES[cause], _costliest(right, values, policy)[1]
    for fault in (fault for fault in FAULTS if not fault.over_actions):
        yours = right._replace(formula=fault)
        # Ties explain any policy, but on the cliff they are just what ignoring done leads to.
        tells = fault.cause == "ignores-done" or np.ptp(yours.action_values(state, values))
        if tells and _costliest(yours, values, policy)[0] < 1e-9:
            cause, text = fault.cause, f"{text} {CAUSES[fault.cause]}"
            break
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
