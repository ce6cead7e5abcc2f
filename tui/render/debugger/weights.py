"""The inspector's account of an estimate with features: the sum w · x, term by term."""

from collections.abc import Callable, Sequence

from engine.debugger.weights import ActiveFeature, Weights
from tui.render.numbers import aligned, counted, format_number
from tui.render.palette import Palette
from tui.render.table import fits, tabulated
from tui.render.text import Line, Part, heading, line

MIN_ROWS = 4
"""The heading, the columns' names, one feature, and a row for the rest."""
_MAX_TERMS = 200


def feature_lines(
    title: str,
    letter: str,
    active: Sequence[ActiveFeature],
    width: int,
    room: int,
    palette: Palette,
) -> list[Line]:
    """Returns a table of the active features, under a title that ends in their sum.

    `letter` stands for their weights. A table that is too wide loses a digit, and then the columns
    that matter least.
    """
    total = format_number(sum(feature.x * feature.weight for feature in active))
    top = heading(f"{title} {total}", width, palette, line((f"{letter} · x", palette.muted)))
    room = min(room - 2, _MAX_TERMS)
    shown = len(active) if len(active) <= room else max(0, room - 1)
    for digits, dropped in ((4, ()), (3, ()), (3, ("was",)), (3, ("was", "x"))):
        columns = _columns(letter, active[:shown], active[shown:], digits)
        names, *body = zip(*(texts for texts in columns if texts[0] not in dropped), strict=True)
        rows: list[list[Part]] = [[(name, palette.muted) for name in names]]
        rows += [list(row) for row in body[:shown]]
        if shown < len(active):
            rows.append([(text, palette.muted) for text in body[shown]])
        if fits(rows, width):
            break
    return [top, *tabulated(rows, width, spread=3)]


def _columns(
    letter: str, shown: Sequence[ActiveFeature], rest: Sequence[ActiveFeature], digits: int
) -> list[list[str]]:
    """Returns each column: its name, a row for each feature, and a row for the rest together.

    A weight that the last move changed also shows what it was. An x that is always 1 is left out.
    """
    is_binary = all(feature.x == 1 for feature in (*shown, *rest))

    def column(name: str, number: Callable[[ActiveFeature], float], adds_up: bool) -> list[str]:
        total = format_number(sum(map(number, rest)), digits) if adds_up else ""
        return [name, *aligned([number(feature) for feature in shown], digits), total]

    columns = [["feature", *(feature.name for feature in shown), f"{len(rest):,} more"]]
    if any(feature.before != feature.weight for feature in (*shown, *rest)):
        columns.append(column("was", lambda feature: feature.before, is_binary))
    columns.append(column(letter, lambda feature: feature.weight, is_binary))
    if not is_binary:
        columns.append(column("x", lambda feature: feature.x, adds_up=False))
        columns.append(column("adds", lambda feature: feature.x * feature.weight, adds_up=True))
    return columns


def what_moved(weights: Weights) -> str:
    """Returns a sentence on how far the last move's update reached, if that is known."""
    if not (changed := int((weights.step != 0).sum())):
        return ""
    moved = counted(int(weights.moved.sum()), "bin" if weights.reads_observations else "state")
    return f"{counted(changed, 'weight')} moved {moved}."


def with_weights(formula: str) -> str:
    """Returns a formula such as Q ← Q + α δ as it reads with features: w ← w + α δ x."""
    update, comma, definitions = formula.partition(", ")
    estimate, _, step = update.partition(" + ")
    if estimate.startswith("H"):
        return f"θ ← θ + {step.replace('(1 − π)', '∇ln π')}{comma}{definitions}"
    if not estimate.startswith(("Q", "V")):
        return formula
    gradient = "" if " z " in step else " x"  # A trace z is already a sum of x.
    return f"w ← w + {step}{gradient}{comma}{definitions}"
