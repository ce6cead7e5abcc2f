"""The table's words: money, cards, rules, and the terms that differ between the two games."""

import math
from collections.abc import Sequence
from itertools import groupby

from rich.style import Style

from engine.casino.cards import Card
from engine.casino.rules import HouseRules, Rules
from engine.casino.statistics import FEW_HANDS, HandStats
from engine.problems.blackjack import card_name
from engine.problems.casino.rules import UP_CARDS
from engine.typed_text import with_minus
from tui.render.palette import Palette

_GERUNDS = {
    "stick": "sticking",
    "stand": "standing",
    "hit": "hitting",
    "double": "doubling",
    "split": "splitting",
    "surrender": "surrendering",
}


def signed(value: float, decimals: int = 3) -> str:
    if math.isnan(value):
        return "–"
    sign = "+" if round(value, decimals) else "z"
    return with_minus(f"{value:{sign},.{decimals}f}")


def gain(amount: float) -> str:
    """Writes dollars and cents with a sign, as in −$3.10."""
    text = signed(amount, 2)
    return f"{text[0]}${text[1:]}" if text[0] in "+−" else f"${text}"


def short_gain(amount: float) -> str:
    return gain(amount).removesuffix(".00")


def dollars(amount: float) -> str:
    return short_gain(amount).removeprefix("+")


def on_the_dollar(cost: float) -> str:
    """Writes a cost for each unit of the bet. Even the smallest is not rounded to nothing."""
    cents = 100 * cost
    if cents >= 99.5:
        return f"{dollars(cost)} on the dollar"
    return f"{cents:.{0 if cents >= 9.5 else 1 if cents >= 0.95 else 2}f}¢ on the dollar"


def accuracy(stats: HandStats) -> str:
    """Returns the share of right decisions, as a percentage.

    One mistake in a thousand decisions is not rounded to 100%.
    """
    return f"{min(stats.accuracy, 0.99 if stats.mistakes else 1):.0%} right"


def average(stats: HandStats, palette: Palette) -> str:
    """Writes the average return, with its 95% margin once there are enough hands for one."""
    either = "+/-" if palette.ascii else "±"
    margin = f" {either} {stats.margin:.3f}" if stats.hands >= FEW_HANDS else ""
    return signed(stats.average) + margin


def result_style(reward: float, palette: Palette) -> Style:
    return palette.good if reward > 0 else palette.warning if reward < 0 else palette.strong


def gerund(rules: Rules, action: int) -> str:
    return _GERUNDS[rules.problem.action_names[action]]


def tie(rules: Rules) -> str:
    return "push" if isinstance(rules, HouseRules) else "draw"


def natural(rules: Rules) -> str:
    return "blackjack" if isinstance(rules, HouseRules) else "natural"


def hand_name(rules: Rules, state: int) -> str:
    """Names a state by the cards alone, as in `hard 16 v 10`."""
    situation, showing = rules.parts_of(state)
    return f"{situation.hand_name} v {card_name(showing)}"


def title(rules: Rules) -> str:
    if not isinstance(rules, HouseRules):
        return f"Blackjack · {rules.name} rules"
    return " · ".join(["Casino blackjack", *rules.name.split()[1:]])


def motto(rules: Rules) -> str:
    """Returns the rules as they are printed on the felt."""
    if not isinstance(rules, HouseRules):
        pays = {"sab": "A natural wins outright · ", "natural": "A natural pays 3 to 2 · "}
        return f"{pays.get(rules.name, '')}Dealer sticks on every 17"
    dealer = "hits soft 17" if rules.hits_soft_17 else "stands on every 17"
    return f"Blackjack pays {rules.house.pays.replace(':', ' to ')} · Dealer {dealer}"


def faces(cards: Sequence[Card]) -> str:
    return " ".join(card.face for card in cards)


def card_ranges(ranks: Sequence[int]) -> str:
    """Writes the dealer's cards as ranges, with the ace high: 1, 2, 3, 4 and 7 become 2–4,7,A."""
    places = enumerate(sorted(map(UP_CARDS.index, ranks)))
    runs = [[UP_CARDS[p] for _, p in run] for _, run in groupby(places, lambda p: p[1] - p[0])]
    ends = (dict.fromkeys((run[0], run[-1])) for run in runs)
    return ",".join("–".join(map(card_name, pair)) for pair in ends)
