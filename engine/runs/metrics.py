"""The names of metrics and curves, and what they are called in a heading and on an axis."""

from collections.abc import Collection, Sequence
from typing import NamedTuple


class Title(NamedTuple):
    short: str
    long: str


_SHARED = {
    "policy_return": Title("return", "return of the policy"),
    "policy_steps": Title("steps", "steps of the policy"),
    "average_reward": Title("average reward", "average reward a move of the policy"),
    "policy_value": Title("value", "discounted value of the policy"),
    "average_return": Title("average return", "average return while training"),
    "total_return": Title("total return", "total return while training"),
    "start_value": Title("start V", "V at the start"),
    "mean_value": Title("mean V", "mean V over states"),
    "max_value": Title("max V", "max V over states"),
    "error": Title("error", "distance from the exact values"),
    "optimal_share": Title("optimal share", "share of optimal actions"),
    "action_share": Title("action share", "share of the tracked action"),
    "regret": Title("regret", "total regret while training"),
    "state_value": Title("state V", "V at the tracked state"),
    "squared_error": Title("squared error", "squared error of V at one state"),
    "total_updates": Title("updates", "updates made"),
    "seconds_per_iteration": Title("time per iteration", "seconds per iteration or episode"),
    "seconds": Title("total time", "seconds in all"),
}

CURVES = {
    **_SHARED,
    "return": Title("training return", "mean return of recent episodes"),
    "steps": Title("training steps", "mean steps of recent episodes"),
    "total_steps": Title("total steps", "total steps while training"),
    "largest_change": Title("largest change", "largest change of V or Q"),
    "arrows_changed": Title("actions changed", "states that changed their action"),
    "alpha": Title("α", "step size α"),
    "epsilon": Title("ε", "exploration ε"),
}
"""The columns of a run's curves."""

METRICS = {
    **_SHARED,
    "iterations": Title("iterations", "iterations or episodes run"),
    "settled_at": Title("settled at", "iterations or episodes to settle"),
    "good_at": Title("good at", "iterations or episodes to a good policy"),
    "solved_at": Title("solved at", "episodes to a short path"),
    "moves_to_solve": Title("moves to solve", "moves made until the path is short"),
    "updates_to_solve": Title("updates to solve", "updates made until the path is short"),
    "mean_error": Title("mean error", "error, averaged over the episodes"),
    "optimal_average_reward": Title("best average", "best possible average reward"),
    "optimal_value": Title("best value", "best possible discounted value"),
    "optimal_return": Title("best possible", "best possible return"),
    "shortfall": Title("short of best", "return short of the best possible"),
    "predicted_return": Title("model predicts", "return that the model predicts"),
    "policy_return_error": Title("standard error", "standard error of the return"),
    "policy_finishes": Title("finishes", "probability that an episode finishes"),
    "late_return": Title("late return", "return over the last tenth of training"),
    "steps": Title("moves made", "moves made while training"),
    "states": Title("states", "states"),
    "error_bound": Title("error bound", "bound on the error of V"),
    "tied_states": Title("tied states", "states with several best actions"),
    "wrong_states": Title("wrong states", "states whose action is not optimal"),
    "wrong_greedy_states": Title("wrong greedy", "states where a greedy action is not optimal"),
    "later_ties": Title("later ties", "states that take a best action but not the first"),
}
"""The metrics of a finished run. A problem may add its own."""

POLICY_CURVES = ("policy_return", "policy_steps")
"""The curves that come from evaluating the policy of each point."""
CONTINUING = ("average_reward", "policy_value")
"""What takes their place on a problem that never ends."""
SOLVED = ("solved_at", "moves_to_solve", "updates_to_solve")
RETURNS = ("policy_return", "return", "average_return")
"""The curves that the best possible return is drawn beside."""
ALWAYS_LOG = ("largest_change", "error", "seconds_per_iteration")

SYMBOLS = {"gamma": "γ", "alpha": "α", "epsilon": "ε", "theta": "θ", "lambda": "λ"}


def suited(names: Sequence[str], never_end: Collection[bool]) -> tuple[str, ...]:
    """Adapts the usual metrics or curves to problems, given whether each of them never ends."""
    replacements = dict(zip(POLICY_CURVES, CONTINUING, strict=True))
    if all(never_end):
        return tuple(replacements.get(name, name) for name in names)
    if any(never_end):
        return (*names, *(replacements[name] for name in names if name in replacements))
    return tuple(names)


def metric_title(name: str) -> Title:
    return METRICS.get(name, Title(name.replace("_", " "), name.replace("_", " ")))


def setting_title(name: str) -> str:
    if name == "initial_q":
        return "initial Q"
    return SYMBOLS.get(name, name.replace("_", " "))
