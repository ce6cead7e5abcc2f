"""What the coach says: hints, and what each move cost."""

from rich.segment import Segment

from engine.casino.coach import Coach
from engine.casino.deal import Decision
from engine.casino.options import COACHING
from tui.render.casino.state import TableState
from tui.render.casino.words import dollars, gerund, hand_name, on_the_dollar
from tui.render.lesson import with_keys
from tui.render.palette import Palette
from tui.render.text import Line, Part, heading, line, sentence_case, wrapped

_INTRODUCTIONS = {
    "after": "After each move I say what was best, and what your choice cost.",
    "hint": "Before each move I say what is best. Such hands are practice, and do not count.",
    "silent": "I keep quiet unless you ask.",
}
_WELCOME = "Faces count 10. An ace counts 11 while that does not bust: the hand is then soft."


def draw_advice(display: TableState, width: int, height: int, palette: Palette) -> list[Line]:
    """Draws the coach's paragraphs, the most important first, and omits any that do not fit."""
    status = [
        list(Segment.apply_style(row, palette.muted))
        for row in with_keys(_status(display), width, palette)
    ]
    is_practice = display.table.kind in ("hinted", "drilled")
    rows = _remarks(display, width, height - 1 - (len(status) if is_practice else 0), palette)
    if status and (spare := height - 1 - len(rows) - len(status)) >= 0:
        rows += ([[]] if rows and spare else []) + status
    when = line((COACHING[display.coaching], palette.muted))
    return [heading("Coach", width, palette, when), *rows]


def _speaks(display: TableState) -> bool:
    return display.coaching != "silent" or display.table.drill is not None


def state_to_explain(display: TableState) -> int | None:
    """Returns the state whose odds may be shown unasked. Those never help a hand that counts."""
    if not (deal := display.table.deal):
        return None
    if not deal.over:
        return deal.state if display.hinting or display.table.seated else None
    review = display.table.coach.review(deal)
    return review[0].state if review and _speaks(display) else None


def _remarks(display: TableState, width: int, height: int, palette: Palette) -> list[Line]:
    coach, deal = display.table.coach, display.table.deal
    if not deal:
        return _idle(display, width)
    hint = _hint(coach, deal.state, width, palette) if display.hinting and not deal.over else []
    decisions = list(deal.decisions) if _speaks(display) else []
    while True:
        rows = [row for d in decisions for row in _verdict(coach, d, deal.bet, width, palette)]
        if len(rows) + len(hint) <= height or len(decisions) + bool(hint) <= 1:
            return rows + hint or _idle(display, width)
        # The remark that matters least goes first: the oldest of those on the cheapest moves.
        decisions.remove(min(decisions, key=coach.cost))


def _idle(display: TableState, width: int) -> list[Line]:
    table = display.table
    if display.shown and display.shown.settled and not display.shown.deal.decisions:
        return wrapped("There was nothing to decide: that was all luck.", width)
    if table.seated:
        return wrapped("A policy has the seat. I say what its moves cost, too.", width)
    return wrapped(_INTRODUCTIONS["after" if table.drill else display.coaching], width)


def _hint(coach: Coach, state: int, width: int, palette: Palette) -> list[Line]:
    best, second = coach.problem.action_names[coach.best[state]], coach.runner_up(state)
    margin = on_the_dollar(coach.cost(second))
    text = f"{best.capitalize()}: it beats {gerund(coach.rules, second.action)} by {margin}."
    return _marked(("▶", palette.accent), text, width)


def _verdict(
    coach: Coach, decision: Decision, bet: int, width: int, palette: Palette
) -> list[Line]:
    best = coach.problem.action_names[coach.best[decision.state]]
    text = f"{sentence_case(hand_name(coach.rules, decision.state))}: {best} was best."
    if not (cost := coach.cost(decision)):
        return _marked(("✓", palette.good), text, width)
    text += f" {gerund(coach.rules, decision.action).capitalize()} cost {on_the_dollar(cost)}"
    in_all = f" ({dollars(cost * bet)})" if bet > 1 and cost * bet >= 0.005 else ""
    return _marked(("✗", palette.warning), f"{text}{in_all}.", width)


def _marked(mark: Part, text: str, width: int) -> list[Line]:
    return [line(" " if n else mark, " ") + row for n, row in enumerate(wrapped(text, width - 2))]


def _status(display: TableState) -> str:
    """Returns a sentence on whether the hand counts, or on how to get help."""
    table = display.table
    if drill := table.drill:
        source = "your mistakes" if drill.personal else "close calls"
        return f"Drill of {source}: {drill.right} of {drill.asked} right. It does not count."
    if table.will_return:
        return "You had help, so this is practice. These cards will come back."
    if table.kind == "hinted":
        return "A practice hand: it does not count."
    if table.in_play and not table.seated:
        return "Unsure? `i` gives a hint and `e` the odds, but the hand is then practice."
    if not table.deal:
        return _WELCOME
    return "`e` shows the odds behind each move." if table.deal.decisions else ""
