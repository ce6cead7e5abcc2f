"""The sentence under the cards."""

from engine.casino.deal import Deal, held
from tui.render.casino.state import TableState
from tui.render.casino.words import format_reward, result_style
from tui.render.palette import Palette
from tui.render.text import Line, line, wrapped


def draw_story(display: TableState, width: int, palette: Palette) -> list[Line]:
    table, deal = display.table, display.table.deal
    if display.remark:
        return wrapped(display.remark, width, palette.accent)
    if display.hidden:
        return [line("The dealer draws to 17…")]
    if deal and deal.over:
        reward = deal.reward(table.coach.rules)
        result = line((_result(reward, bool(table.seated)), result_style(reward, palette)))
        return [result + line(" ", _reason(deal, reward)), *wrapped(_next(display), width)]
    return wrapped(_next(display), width)


def _result(reward: float, by_policy: bool) -> str:
    if not reward:
        return "A draw:"
    verb = "win" if reward > 0 else "lose"
    subject = f"It {verb}s" if by_policy else f"You {verb}"
    return f"{subject} ({format_reward(reward)}):"


def _reason(deal: Deal, reward: float) -> str:
    player, dealer = held(deal.player), held(deal.dealer)
    if player.bust:
        return f"{player.total} is over 21."
    if player.natural and reward > 0:
        return "a natural!"
    if dealer.bust:
        return f"the dealer busts on {dealer.total}."
    if reward > 0:
        return f"{player.total} beats the dealer's {dealer.total}."
    return (
        f"the dealer's {dealer.total} beats {player.total}."
        if reward
        else f"both have {player.total}."
    )


def _next(display: TableState) -> str:
    table = display.table
    if table.seated:
        return (
            "Space pauses; esc gives you the seat."
            if display.running
            else "Paused: space plays on."
        )
    if table.in_play:
        question = "Hit (h) for another card, or stick (s)?"
        if table.returned and table.kind == "plain":
            return f"This hand was waiting for you. {question}"
        return question
    if table.deal:
        return "Press space for the next hand."
    if table.drill:
        return "Press space to deal a hand from the drill."
    return "Get nearer to 21 than the dealer, without going over. Press space to deal."
