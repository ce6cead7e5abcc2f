"""The usual faults, by the names that reports give them."""

from engine.checking.report import Report, Site, WrongUpdate

CAUSES = {
    "terminal-bootstrap": "It draws on the next state after the episode has ended.",
    "truncation-as-terminal": (
        "It takes a time limit for an ending, although the next state still has its value."
    ),
    "argmax-for-max": "It uses argmax, the number of the best action, in place of max, its value.",
    "min-for-max": "It takes the value of the worst action in place of the best.",
    "mean-for-max": "It takes the plain mean of the actions' values.",
    "max-from-zero": "Its search for the best action starts at 0, so no value can be negative.",
    "sum-for-max": "It adds up the values of all the actions.",
    "wrong-row": "It reads the values of the state that it left, not of the next state.",
    "wrong-state-updated": "It updates the row of another state than the one that it left.",
    "same-action": "It reads the next state's value for the action just played.",
    "action-not-played": "It updates with one next action, and then plays another.",
    "wrong-weights": "Its probabilities of the next actions do not add up to 1.",
    "other-algorithm": "It follows the rule of another algorithm.",
    "gamma-on-reward": "It discounts the reward, but γ belongs on the next value alone.",
    "gamma-on-old-estimate": "It discounts the old estimate too: a bracket is misplaced.",
    "alpha-and-gamma-swapped": "It uses γ as the step size, and α as the discount.",
    "no-discount": "It leaves out the discount γ.",
    "no-reward": "It leaves out the reward.",
    "old-estimate-left-out": "It leaves out the old estimate.",
    "wrong-sign": "It moves the estimate away from its target.",
    "integer-table": "Its table holds integers, so every update loses its fraction.",
    "last-move-skipped": "It never learns from the move that ends an episode.",
    "returns-wrong-way": (
        "It sums the returns the wrong way: a return is the rewards after a move, "
        "discounted from that move on."
    ),
    "last-visit": "It keeps the return from the last visit in an episode, not from the first.",
    "max-over-outcomes": "It takes a max over an action's outcomes, where it should sum them.",
    "one-outcome": "It counts only one of an action's outcomes, where it should sum them.",
    "ignores-probabilities": "It does not weight each outcome by its probability.",
    "ignores-done": "It ignores done, and so draws on the next state after the episode has ended.",
    "alias-for-copy": (
        "Its old and new tables are one object under two names, so it sees no change and stops. "
        "Make a copy."
    ),
    "shared-row": (
        "Its states share one row, as after [[0] * n] * m, so an update changes them all. "
        "Make a copy for each."
    ),
    "stops-too-soon": "It stops too soon, while another sweep would still change the values.",
    "never-stops": "Its values settle, but its test for that never ends the loop.",
    "other-result": "It returns another table than the one that it computed.",
    "policy-not-greedy": "Its policy does not take the actions that its own values make best.",
    "raises": "It raises an exception before it has finished learning.",
}
"""Any other fault has the cause "unknown", and a sentence of its own."""


def fault_report(
    cause: str, site: Site | None, detail: str = "", update: WrongUpdate | None = None
) -> Report:
    """Returns a report that says the cause's sentence, and then the detail."""
    text = f"{CAUSES.get(cause, '')} {detail}".strip()
    return Report("wrong", text, cause=cause, site=site, update=update)


def explained_updates(count: int) -> str:
    return "the one wrong update" if count == 1 else f"all {count:,} wrong updates"
