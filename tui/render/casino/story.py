"""The sentence under the cards."""

from engine.casino.deal import Deal, held
from tui.render.casino.state import TableState
from tui.render.casino.words import result_style, stake
from tui.render.palette import Palette
from tui.render.text import Line, line, wrapped


def draw_story(scene: TableState, width: int, palette: Palette) -> list[Line]:
    table, deal = scene.table, scene.table.deal
    if scene.remark:
        return wrapped(scene.remark, width, palette.accent)
    if scene.hidden:
        return [line("The dealer draws to 17…")]
    if deal and deal.over:
        reward = deal.reward(table.coach.rules)
        result = line((_result(reward, bool(table.seated)), result_style(reward, palette)))
        return [result + line(" ", _reason(deal, reward)), *wrapped(_next(scene), width)]
    return wrapped(_next(scene), width)


def _result(reward: float, by_policy: bool) -> str:
    if not reward:
        return "A draw:"
    verb = "win" if reward > 0 else "lose"
    return f"It {verb}s ({stake(reward)}):" if by_policy else f"You {verb} ({stake(reward)}):"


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


def _next(scene: TableState) -> str:
    table = scene.table
    if table.seated:
        return (
            "Space pauses; esc gives you the seat." if scene.running else "Paused: space plays on."
        )
    if table.in_play:
        waited = "This hand was waiting for you. " * (table.returned and table.kind == "plain")
        return f"{waited}Hit (h) for another card, or stick (s)?"
    if table.deal:
        return "Press space for the next hand."
    if table.drill:
        return "Press space to deal a hand from the drill."
    return "Get nearer to 21 than the dealer, without going over. Press space to deal."
