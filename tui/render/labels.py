"""Labels that the boards and the inspector share."""

from engine.debugger.run_view import RunView


def exact_label(run_view: RunView, letter: str = "V") -> str:
    """Returns the label of exact values. A target policy's are marked π, unlike optimal ones."""
    return "exact" if run_view.target_policy is None else f"{letter}π"
