"""What the coach says: hints, the costs of moves, and the odds behind them."""

from engine.casino.coach import Coach
from engine.casino.deal import Decision
from engine.casino.options import COACHING
from engine.problems.blackjack import ACTIONS
from tui.render.casino.state import TableState
from tui.render.casino.words import GERUNDS, signed
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, wrapped

_MIN_ROWS_FOR_ODDS = 18
"""With this many rows the odds appear by themselves, unless they would help a plain hand."""
_INTRODUCTIONS = {
    "after": "After each move I say what was best, and what your choice cost.",
    "hint": "Before each move I say what is best. Such hands are practice, and do not count.",
    "silent": "I keep quiet unless you ask.",
}


_WELCOME = (
    "Faces count 10. An ace counts 11 while that does not bust: the hand is then soft. "
    "The dealer draws to 17.",
    "c changes when I speak, and p lets a policy play.",
)


def draw_advice(display: TableState, width: int, height: int, palette: Palette) -> list[Line]:
    """Draws the coach's paragraphs, the most important first, and omits any that do not fit."""
    table = display.table
    state = (
        display.explained if display.explained is not None else _state_to_explain(display, height)
    )
    paragraphs = [
        _remarks(display, width, palette),
        [] if state is None else draw_odds(table.coach, state, width, palette),
        wrapped(_status(display), width, palette.muted),
        *(wrapped(text, width, palette.muted) for text in _WELCOME if not table.deal),
    ]
    rows: list[Line] = []
    for paragraph in filter(None, paragraphs):
        if (spare := height - 1 - len(rows) - len(paragraph)) >= 0 or not rows:
            rows += ([[]] if rows and spare else []) + paragraph
    return [
        heading("Coach", width, palette, line((COACHING[display.coaching], palette.muted))),
        *rows,
    ]


def _speaks(display: TableState) -> bool:
    return display.coaching != "silent" or display.table.drill is not None


def _state_to_explain(display: TableState, height: int) -> int | None:
    deal = display.table.deal
    if height < _MIN_ROWS_FOR_ODDS or not deal:
        return None
    if deal.over:
        return display.table.coach.review(deal)[0].state if _speaks(display) else None
    return deal.state if display.hinting or display.table.seated else None


def _remarks(display: TableState, width: int, palette: Palette) -> list[Line]:
    coach, deal = display.table.coach, display.table.deal
    decisions = deal.decisions if deal else []
    if display.explained is not None:
        decisions = [decision for decision in decisions if decision.state == display.explained]
    elif not _speaks(display):
        decisions = []
    rows = [row for d in decisions[-4:] for row in _verdict(coach, d, width, palette)]
    if deal and not deal.over and display.hinting:
        best, margin = coach.best[deal.state], coach.costs[deal.state].max()
        hint = f"{ACTIONS[best].capitalize()}: it is better by {margin:.3f}."
        rows += _marked(("▶", palette.accent), hint, width)
    return rows or ([] if display.explained is not None else _idle(display, width))


def _idle(display: TableState, width: int) -> list[Line]:
    if display.table.seated:
        return wrapped("A policy has the seat. I say what its moves cost, too.", width)
    return wrapped(_INTRODUCTIONS["after" if display.table.drill else display.coaching], width)


def _verdict(coach: Coach, decision: Decision, width: int, palette: Palette) -> list[Line]:
    name, best = coach.problem.state_names[decision.state], coach.best[decision.state]
    if cost := coach.cost(decision):
        text = f"{name}: {ACTIONS[best]} was best; {GERUNDS[decision.action]} cost {cost:.3f}."
        return _marked(("✗", palette.warning), text, width)
    return _marked(("✓", palette.good), f"{name}: {ACTIONS[best]} was best.", width)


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
        return "Unsure? i gives a hint and e the odds, but the hand is then practice."
    return "e shows the odds behind a move." if table.deal and display.explained is None else ""


def draw_odds(coach: Coach, state: int, width: int, palette: Palette) -> list[Line]:
    bust, dealer, odds = coach.explain(state)
    actions: list[list[Part]] = []
    for action, (win, draw, loss, value) in enumerate(odds):
        mark, style = ("▶", palette.strong) if action == coach.best[state] else (" ", None)
        cells = (f"{mark} {ACTIONS[action]}", f"{win:.0%}", f"{draw:.0%}", f"{loss:.0%}")
        actions.append([(cell, style) for cell in (*cells, signed(value))])
    header: list[Part] = [
        (word, palette.muted) for word in ("▶ best", "win", "draw", "loss", "value")
    ]
    totals: list[Part] = [(total, palette.muted) for total in ("dealer", *dealer)]
    probs: list[Part] = ["ends on", *(f"{p:.0%}" for p in dealer.values())]
    return [
        line((f"The odds on {coach.problem.state_names[state]}", palette.strong)),
        *columns([header, *actions], width),
        line(
            f"One more card busts {bust:.0%} of the time." if bust else "One more card cannot bust."
        ),
        *columns([totals, probs], width),
    ]
