"""What the coach says: hints, prices and the odds behind them."""

from engine.casino.coach import Coach
from engine.casino.deal import Decision
from engine.casino.options import COACHING
from engine.problems.blackjack import ACTIONS
from tui.render.casino.state import TableState
from tui.render.casino.words import DOING, signed
from tui.render.palette import Palette
from tui.render.text import Line, Part, columns, heading, line, wrapped

_ROOMY = 18
"""With so many rows the odds are shown unasked, once they can no longer help a plain hand."""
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


def draw_advice(scene: TableState, width: int, height: int, palette: Palette) -> list[Line]:
    """Paragraphs in order of need. Those that do not fit are left out."""
    table = scene.table
    state = scene.explained if scene.explained is not None else _unasked(scene, height)
    paragraphs = [
        _remarks(scene, width, palette),
        [] if state is None else draw_odds(table.coach, state, width, palette),
        wrapped(_standing(scene), width, palette.muted),
        *(wrapped(text, width, palette.muted) for text in _WELCOME if not table.deal),
    ]
    rows: list[Line] = []
    for paragraph in filter(None, paragraphs):
        if (spare := height - 1 - len(rows) - len(paragraph)) >= 0 or not rows:
            rows += ([[]] if rows and spare else []) + paragraph
    return [
        heading("Coach", width, palette, line((COACHING[scene.coaching], palette.muted))),
        *rows,
    ]


def _speaks(scene: TableState) -> bool:
    return scene.coaching != "silent" or scene.table.drill is not None


def _unasked(scene: TableState, height: int) -> int | None:
    deal = scene.table.deal
    if height < _ROOMY or not deal:
        return None
    if deal.over:
        return scene.table.coach.review(deal)[0].state if _speaks(scene) else None
    return deal.state if scene.hinting or scene.table.seated else None


def _remarks(scene: TableState, width: int, palette: Palette) -> list[Line]:
    coach, deal = scene.table.coach, scene.table.deal
    decisions = deal.decisions if deal else []
    if scene.explained is not None:
        decisions = [decision for decision in decisions if decision.state == scene.explained]
    elif not _speaks(scene):
        decisions = []
    rows = [row for d in decisions[-4:] for row in _verdict(coach, d, width, palette)]
    if deal and not deal.over and scene.hinting:
        best, margin = coach.best[deal.state], coach.costs[deal.state].max()
        hint = f"{ACTIONS[best].capitalize()}: it is better by {margin:.3f}."
        rows += _marked(("▶", palette.accent), hint, width)
    return rows or ([] if scene.explained is not None else _idle(scene, width))


def _idle(scene: TableState, width: int) -> list[Line]:
    if scene.table.seated:
        return wrapped("A policy has the seat. I price its moves as I do yours.", width)
    return wrapped(_INTRODUCTIONS["after" if scene.table.drill else scene.coaching], width)


def _verdict(coach: Coach, decision: Decision, width: int, palette: Palette) -> list[Line]:
    name, best = coach.problem.state_names[decision.state], coach.best[decision.state]
    if cost := coach.cost(decision):
        text = f"{name}: {ACTIONS[best]} was best; {DOING[decision.action]} cost {cost:.3f}."
        return _marked(("✗", palette.warning), text, width)
    return _marked(("✓", palette.good), f"{name}: {ACTIONS[best]} was best.", width)


def _marked(mark: Part, text: str, width: int) -> list[Line]:
    return [line(" " if n else mark, " ") + row for n, row in enumerate(wrapped(text, width - 2))]


def _standing(scene: TableState) -> str:
    """Whether the hand counts."""
    table = scene.table
    if drill := table.drill:
        source = "your mistakes" if drill.personal else "close calls"
        return f"Drill of {source}: {drill.right} of {drill.asked} right. It does not count."
    if table.will_return:
        return "You had help, so this is practice. These cards will come back."
    if table.kind == "hinted":
        return "A practice hand: it does not count."
    if table.in_play and not table.seated:
        return "Unsure? i gives a hint and e the odds, but the hand is then practice."
    return "e shows the odds behind a move." if table.deal and scene.explained is None else ""


def draw_odds(coach: Coach, state: int, width: int, palette: Palette) -> list[Line]:
    bust, dealer, odds = coach.explain(state)
    actions: list[list[Part]] = [
        [
            (f"{'▶' if best else ' '} {name}", style),
            *((f"{chance:.0%}", style) for chance in figures[:3]),
            (signed(figures.value), style),
        ]
        for action, (name, figures) in enumerate(zip(ACTIONS, odds, strict=True))
        for best in [action == coach.best[state]]
        for style in [palette.strong if best else None]
    ]
    header: list[Part] = [
        (word, palette.muted) for word in ("▶ best", "win", "draw", "loss", "value")
    ]
    totals: list[Part] = [(total, palette.muted) for total in ("dealer", *dealer)]
    probs: list[Part] = ["ends on", *(f"{chance:.0%}" for chance in dealer.values())]
    return [
        line((f"The odds on {coach.problem.state_names[state]}", palette.strong)),
        *columns([header, *actions], width),
        line(
            f"One more card busts {bust:.0%} of the time." if bust else "One more card cannot bust."
        ),
        *columns([totals, probs], width),
    ]
